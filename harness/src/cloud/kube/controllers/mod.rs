//! What controllers and kubelets would do, done at once after each write, so that a provider on a fast
//! clock never waits on real time. Workloads report success without pods of their own.

mod accounts;
mod addresses;
mod certificates;
mod definitions;
mod jobs;
mod nodes;
mod pods;
mod quotas;
mod removal;
mod rollouts;
mod system;
mod volumes;

use std::collections::VecDeque;
use std::time::SystemTime;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::api::Api;
use super::ledger::{Ledger, items, text};
use super::target::{Id, Target};
use crate::base::error::Result;
use crate::base::http::Reply;
use crate::cloud::ClusterEndpoint;

/// One round of controller work on one cluster.
pub(super) struct Control<'a> {
    host: &'a str,
    api: &'a Api,
    ledger: &'a mut Ledger,
    /// The objects to look at, with their contents if they were just created.
    queue: VecDeque<(Id, Option<Value>)>,
}

impl<'a> Control<'a> {
    pub fn new(host: &'a str, api: &'a Api, ledger: &'a mut Ledger) -> Self {
        Self { host, api, ledger, queue: VecDeque::new() }
    }

    /// Follows up a client's write.
    pub async fn after_write(mut self, target: &Target, reply: &Reply) -> Result<()> {
        if reply.status == 201 && !target.is_subresource() {
            let object: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
            // Reviews are created too, but not stored, and so have no uid.
            if object["metadata"]["uid"].is_string() {
                let id = target.id(text(&object["metadata"]["name"]));
                // The release stands for the objects of its chart, and no resource of their own does.
                self.ledger.note(&id, &object, !target.from_chart);
                self.queue.push_back((id, Some(object)));
            }
        } else if let Some(name) = &target.name {
            self.revisit(target.id(name));
        } else {
            self.revisit_all(&target.id("").group_resource());
        }
        self.settle().await
    }

    /// Gives the cluster the nodes and the objects that its cloud has for it.
    pub async fn follow(mut self, cluster: &ClusterEndpoint) -> Result<()> {
        nodes::register(&mut self, &cluster.nodes).await?;
        system::install(&mut self, &cluster.system).await?;
        self.settle().await
    }

    /// Waits until the API server has caught up with a restore, before which the ledger was `before`.
    pub async fn after_restore(self, before: &Ledger) -> Result<()> {
        definitions::catch_up(&self, before).await
    }

    /// Has the object's controller look at it.
    pub fn revisit(&mut self, id: Id) {
        self.queue.retain(|(queued, _)| *queued != id);
        self.queue.push_back((id, None));
    }

    fn revisit_all(&mut self, group_resource: &str) {
        for id in self.ledger.select(|entry| entry.id.group_resource() == group_resource) {
            self.revisit(id);
        }
    }

    fn revisit_bound_to(&mut self, other: &str) {
        for id in self.ledger.bound_to(other) {
            self.revisit(id);
        }
    }

    async fn settle(&mut self) -> Result<()> {
        while let Some((id, created)) = self.queue.pop_front() {
            let found = match created {
                Some(object) => (200, object),
                None => self.api.call("GET", &id.path(), &Value::Null).await?,
            };
            match found {
                (200, object) => self.reconcile(&id, &object).await?,
                (404, _) => removal::gone(self, &id).await?,
                _ => {}
            }
        }
        Ok(())
    }

    async fn reconcile(&mut self, id: &Id, object: &Value) -> Result<()> {
        self.ledger.note(id, object, false);
        if object["metadata"]["deletionTimestamp"].is_string() {
            return removal::finalize(self, id, object).await;
        }
        match &*id.group_resource() {
            "certificatesigningrequests.certificates.k8s.io" => certificates::issue(self, id, object).await,
            definitions::RESOURCE => definitions::establish(self, id).await,
            "daemonsets.apps" => rollouts::daemon_set(self, id, object).await,
            "deployments.apps" => rollouts::deployment(self, id, object).await,
            "ingresses.networking.k8s.io" | "services" => addresses::assign(self, id, object).await,
            "jobs.batch" => jobs::complete(self, id, object).await,
            "namespaces" => accounts::furnish(self, &id.name).await,
            "persistentvolumeclaims" => volumes::claim(self, id, object).await,
            "persistentvolumes" => volumes::volume(self, id, object).await,
            "pods" => pods::run(self, id, object).await,
            "replicasets.apps" | "replicationcontrollers" => rollouts::replica_set(self, id, object).await,
            "resourcequotas" => quotas::enforce(self, id, object).await,
            "secrets" => accounts::fill_token(self, id, object).await,
            "serviceaccounts" => accounts::add_token(self, id, object).await,
            "statefulsets.apps" => rollouts::stateful_set(self, id, object).await,
            _ => Ok(()),
        }
    }

    /// The body of the reply, unless the request was refused.
    async fn request(&self, method: &str, path: &str, body: &Value) -> Result<Option<Value>> {
        let (status, body) = self.api.call(method, path, body).await?;
        Ok((status < 300).then_some(body))
    }

    async fn get(&self, id: &Id) -> Result<Option<Value>> {
        self.request("GET", &id.path(), &Value::Null).await
    }

    /// Creates the object, and has its own controller look at it.
    async fn create(&mut self, id: &Id, mut object: Value) -> Result<()> {
        object["metadata"]["name"] = id.name.as_str().into();
        if let Some(object) = self.request("POST", &id.collection(), &object).await? {
            self.ledger.note(id, &object, false);
            self.queue.push_back((id.clone(), Some(object)));
        }
        Ok(())
    }

    /// Merges `patch` into the object, and has its own controller look at it.
    async fn patch(&mut self, id: &Id, patch: Value) -> Result<()> {
        if self.request("PATCH", &id.path(), &patch).await?.is_some() {
            self.revisit(id.clone());
        }
        Ok(())
    }

    async fn set_status(&self, id: &Id, status: Value) -> Result<()> {
        self.patch_status(id, json!({"status": status})).await
    }

    async fn patch_status(&self, id: &Id, patch: Value) -> Result<()> {
        self.request("PATCH", &format!("{}/status", id.path()), &patch).await.map(drop)
    }

    /// Deletes the object with no grace period, and leaves its dependents to the next look at it.
    async fn delete(&mut self, id: &Id) -> Result<()> {
        let path = format!("{}?gracePeriodSeconds=0&propagationPolicy=Background", id.path());
        if matches!(self.api.call("DELETE", &path, &Value::Null).await?, (..300 | 404, _)) {
            self.ledger.mark_deleting(id);
            self.revisit(id.clone());
        }
        Ok(())
    }
}

fn now() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}

/// A condition that has just become true.
fn condition(kind: &str) -> Value {
    json!({"type": kind, "status": "True", "lastTransitionTime": now()})
}

fn explained(kind: &str, reason: &str, message: &str) -> Value {
    let mut condition = condition(kind);
    condition["reason"] = reason.into();
    condition["message"] = message.into();
    condition
}

fn has_condition(object: &Value, kind: &str, status: &str) -> bool {
    items(&object["status"]["conditions"])
        .iter()
        .any(|found| found["type"] == kind && found["status"] == status)
}

/// Stands in for the random part of a name, so that it is the same on every run.
fn suffix(seed: &str, length: usize) -> String {
    hex::encode(Sha256::digest(seed))[..length].into()
}

/// An address that is the same on every run, and on loopback in case anything dials it.
fn address(seed: &str) -> String {
    let digest = Sha256::digest(seed);
    format!("127.200.{}.{}", digest[0], digest[1].clamp(1, 254))
}
