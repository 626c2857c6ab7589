//! A write that has no effect, and a read that answers from before the last write.

use serde_json::Value;

use super::target::{Id, Target};
use super::{Kube, Served, wire};
use crate::base::error::Result;
use crate::base::http::{Reply, Request};
use crate::base::json::text;
use crate::cloud::ClusterEndpoint;

/// An object as it was before a client wrote it. It is null if that write has made it.
pub(super) struct Earlier {
    host: String,
    id: Id,
    object: Value,
}

/// The request, for the server to check and answer, but not to carry out.
pub(crate) fn as_dry_run(request: &Request) -> Request {
    let mut request = request.clone();
    request.query += if request.query.is_empty() { "dryRun=All" } else { "&dryRun=All" };
    // A delete takes its options from the query only if it has no body.
    if request.method == "DELETE" {
        request.body.clear();
        request.headers.retain(|(name, _)| name != "content-length");
    }
    request
}

impl Kube {
    /// From now on it keeps each object as it was before its last write, or does not. What it has kept goes.
    pub fn keep_the_past(&self, keeps: bool) {
        *self.past() = keeps.then(Vec::new);
    }

    /// Serves a request, and keeps what it overwrites.
    pub(super) async fn remembering(
        &self,
        cluster: &ClusterEndpoint,
        request: &Request,
        serving: impl Future<Output = Result<Served>>,
    ) -> Result<Served> {
        let is_kept = !request.is_read() && request.param("dryRun").is_none() && self.past().is_some();
        let Some(target) = Target::of(request).filter(|_| is_kept) else { return serving.await };
        let object = match &target.name {
            Some(name) => Box::pin(self.get_at(cluster, &target.id(name).path())).await?,
            None => Value::Null,
        };
        let served = serving.await?;
        if let Served::Whole(reply) = &served
            && reply.is_success()
            && let Some(past) = &mut *self.past()
        {
            let written: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
            let id = target.id(target.name.as_deref().unwrap_or(text(&written["metadata"]["name"])));
            past.retain(|it| (&it.host, it.id.key()) != (&cluster.host, id.key()));
            past.push(Earlier { host: cluster.host.clone(), id, object });
        }
        Ok(served)
    }

    /// `present`, as it was before the last write to its object, or to an object of its list.
    pub fn stale(&self, cluster: &ClusterEndpoint, request: &Request, present: Reply) -> Reply {
        let past = self.past();
        let Some(target) = Target::of(request).filter(|it| matches!(it.verb, "get" | "list")) else {
            return present;
        };
        let asked = target.id(target.name.as_deref().unwrap_or_default());
        let is_meant = |it: &&Earlier| match target.name {
            Some(_) => it.id.key() == asked.key(),
            None => {
                it.id.group_resource() == asked.group_resource()
                    && (asked.namespace.is_none() || asked.namespace == it.id.namespace)
            }
        };
        let mut own = past.iter().flatten().filter(|it| it.host == cluster.host);
        let Some(Earlier { id, object, .. }) = own.rfind(is_meant) else { return present };
        if target.name.is_some() {
            return if object.is_null() { wire::error(request, 404) } else { Reply::json(200, object) };
        }
        let mut list: Value = serde_json::from_slice(&present.body).unwrap_or_default();
        let Some(listed) = list.get_mut("items").and_then(Value::as_array_mut) else { return present };
        let is_it = |it: &Value| {
            it["metadata"]["name"] == id.name
                && it["metadata"]["namespace"].as_str() == id.namespace.as_deref()
        };
        let was_listed = listed.extract_if(.., |it| is_it(it)).count() > 0;
        // Only the server could say whether a selector takes an object that is gone.
        if !object.is_null() && (was_listed || !request.query.contains("Selector=")) {
            listed.push(object.clone());
        }
        Reply::json(200, &list)
    }
}
