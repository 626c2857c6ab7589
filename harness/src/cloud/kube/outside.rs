//! A cluster's objects, for someone who changes them as `kubectl` would.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::ledger::{items, text};
use super::target::Id;
use super::{Kube, Served};
use crate::base::error::{Error, Result};
use crate::base::http::{Reply, Request};
use crate::cloud::ClusterEndpoint;

/// Where an object is.
#[derive(Debug, Clone)]
pub(crate) struct ObjectAddress {
    pub(super) cluster: ClusterEndpoint,
    pub(super) id: Id,
}

impl ObjectAddress {
    pub fn key(&self) -> String {
        format!("{}/{}", self.cluster.host, self.id.key())
    }

    /// The key of the Helm release that the object at this address belongs to.
    pub fn release_key(&self, object: &Value) -> Option<String> {
        let annotation =
            |name: &str| object["metadata"]["annotations"][format!("meta.helm.sh/{name}")].as_str();
        Some(super::objects::release_key(
            &self.cluster.host,
            annotation("release-namespace")?,
            annotation("release-name")?,
        ))
    }
}

impl Kube {
    /// Makes a request of provoke's own. The content type is that of `body`.
    pub(super) async fn ask(
        &self,
        cluster: &ClusterEndpoint,
        (method, path): (&str, &str),
        body: Option<(&str, &Value)>,
    ) -> Result<Reply> {
        let mut request = Request::new(method, path, body.map(|(_, it)| it.to_string()).unwrap_or_default());
        let content_type = body.map_or("application/json", |(content_type, _)| content_type);
        let headers =
            [("authorization", "outside"), ("user-agent", "outside"), ("content-type", content_type)];
        request.headers = headers.map(|(name, value)| (name.into(), value.into())).into();
        match self.serve(cluster, &request).await? {
            Served::Whole(reply) | Served::Stream { head: reply, .. } => Ok(reply),
        }
    }

    async fn write(
        &self,
        at: &ObjectAddress,
        method: &str,
        rest: &str,
        body: Option<(&str, &Value)>,
    ) -> Result<()> {
        let reply = self.ask(&at.cluster, (method, &format!("{}{rest}", at.id.path())), body).await?;
        if reply.is_success() {
            return Ok(());
        }
        let status: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        Err(Error::input(format!("the cluster refuses it: {}", text(&status["message"]))))
    }

    /// The objects at an [`Object`](crate::trace::Object)'s key. A Helm release has one for each of its revisions.
    pub async fn addresses(&self, cluster: &ClusterEndpoint, key: &str) -> Vec<ObjectAddress> {
        let slot = self.slots().get(&cluster.host).cloned();
        let Some(slot) = slot else { return Vec::new() };
        let ledger = match (slot.server.get(), &slot.seed) {
            (Some(server), _) => server.ledger().await,
            (None, Some(seed)) => seed.ledger.clone(),
            (None, None) => return Vec::new(),
        };
        let ids = ledger.select(|entry| super::objects::key(&cluster.host, entry) == key);
        ids.into_iter().map(|id| ObjectAddress { cluster: cluster.clone(), id }).collect()
    }

    /// Where the object of a manifest is, or would be.
    pub async fn address_of(&self, cluster: &ClusterEndpoint, manifest: &Value) -> Result<ObjectAddress> {
        let (api_version, kind) = (text(&manifest["apiVersion"]), text(&manifest["kind"]));
        let path = format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" });
        let unknown = || Error::input(format!("the cluster has no kind {kind} in {api_version}"));
        path.parse::<http::uri::PathAndQuery>().map_err(|_| unknown())?;
        let listed = self.ask(cluster, ("GET", &path), None).await?;
        let listed: Value = serde_json::from_slice(&listed.body).unwrap_or_default();
        let is_it = |it: &&Value| it["kind"] == kind && !text(&it["name"]).contains('/');
        let resource = items(&listed["resources"]).iter().find(is_it).ok_or_else(unknown)?;
        let metadata = &manifest["metadata"];
        let namespace =
            (resource["namespaced"] == true).then(|| metadata["namespace"].as_str().unwrap_or("default"));
        let id = Id::new(api_version, text(&resource["name"]), namespace, text(&metadata["name"]));
        Ok(ObjectAddress { cluster: cluster.clone(), id })
    }

    /// Null if there is none.
    pub async fn get(&self, at: &ObjectAddress) -> Result<Value> {
        self.get_at(&at.cluster, &at.id.path()).await
    }

    pub(super) async fn get_at(&self, cluster: &ClusterEndpoint, path: &str) -> Result<Value> {
        let reply = Some(self.ask(cluster, ("GET", path), None).await?).filter(Reply::is_success);
        Ok(reply.and_then(|it| serde_json::from_slice(&it.body).ok()).unwrap_or_default())
    }

    /// Each manifest has a field manager of its own, so that it leaves alone what an earlier one has set.
    pub async fn apply(&self, at: &ObjectAddress, manifest: &Value) -> Result<()> {
        let manager = &hex::encode(Sha256::digest(manifest.to_string()))[..8];
        let query = format!("?force=true&fieldManager=outside-{manager}");
        self.write(at, "PATCH", &query, Some(("application/apply-patch+yaml", manifest))).await?;
        self.write_status(at, manifest).await
    }

    pub async fn replace(&self, at: &ObjectAddress, object: &Value) -> Result<()> {
        let is_status_changed = self.get(at).await?["status"] != object["status"];
        self.write(at, "PUT", "?fieldValidation=Strict", Some(("application/json", object))).await?;
        if is_status_changed { self.write_status(at, object).await } else { Ok(()) }
    }

    /// Most kinds take their status only at an address of its own.
    async fn write_status(&self, at: &ObjectAddress, object: &Value) -> Result<()> {
        if object["status"].is_null() || self.get(at).await?["status"] == object["status"] {
            return Ok(());
        }
        let patch = json!({"status": object["status"]});
        self.write(at, "PATCH", "/status", Some(("application/merge-patch+json", &patch))).await
    }

    pub async fn delete(&self, at: &ObjectAddress) -> Result<()> {
        self.write(at, "DELETE", "?gracePeriodSeconds=0", None).await
    }
}
