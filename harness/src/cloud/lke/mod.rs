//! Linode Kubernetes Engine.
//!
//! Keys are `clusters/ID`, `clusters/ID/pools/ID`, `acls/ID` by cluster, and `events/ID`.

mod access;
mod acl;
mod catalogue;
mod clusters;
mod errors;
mod events;
mod instances;
mod listing;
mod nodes;
mod pools;
#[cfg(test)]
mod tests;

use serde_json::{Value, json};

use super::records::Records;
use super::route::{Call, Route, route};
use super::{Api, ClusterEndpoint};
use crate::base::http::{Reply, Request};
use crate::trace::Object;

/// The time of everything that happens, so that replies are the same on every run.
const TIME: &str = "2026-01-01T00:00:00";

pub(super) static API: Api = Api {
    name: "lke",
    shared_service: "linode",
    hosts: &["api.linode.com"],
    routes: &[ROUTES],
    other_roots: &[("/v4beta/", "/v4/")],
    error: errors::for_status,
    after_derived_write: events::tell_of_derived,
    owned_by: |_, _| Vec::new(),
    creates_for: |_, _| Vec::new(),
    surround: |_, _| {},
    resource_types: || vec!["linode_lke_cluster", "linode_lke_node_pool"],
    objects,
    clusters: endpoints,
};

const ROUTES: &[Route] = &[
    route("lke.CreateLKECluster", clusters::create),
    route("lke.ListLKEClusters", clusters::list),
    route("lke.GetLKECluster", clusters::get),
    route("lke.UpdateLKECluster", clusters::update),
    route("lke.DeleteLKECluster", clusters::delete),
    route("lke.GetLKEClusterKubeconfig", access::kubeconfig),
    route("lke.DeleteLKEClusterKubeconfig", access::revoke),
    route("lke.DeleteLKEClusterServiceToken", access::revoke),
    route("lke.RegenerateLKECluster", access::regenerate),
    route("lke.ListLKEClusterAPIEndpoints", access::api_endpoints),
    route("lke.GetLKEClusterDashboard", access::dashboard),
    route("lke.GetLKEClusterControlPlaneACL", acl::get),
    route("lke.UpdateLKEClusterControlPlaneACL", acl::update),
    route("lke.DeleteLKEClusterControlPlaneACL", acl::delete),
    route("lke.CreateLKENodePool", pools::create),
    route("lke.ListLKENodePools", pools::list),
    route("lke.GetLKENodePool", pools::get),
    route("lke.UpdateLKENodePool", pools::update),
    route("lke.DeleteLKENodePool", pools::delete),
    route("lke.GetLKENodePoolNode", nodes::get),
    route("lke.DeleteLKENodePoolNode", nodes::delete),
    route("lke.RecycleLKEClusterNodes", nodes::recycle_cluster),
    route("lke.RecycleLKENodePool", nodes::recycle_pool),
    route("lke.RecycleLKENodePoolNode", nodes::recycle),
    route("lke.ListEvents", nodes::events),
    route("lke.ListInstances", instances::list),
    route("lke.GetInstance", instances::get),
    route("lke.GetInstanceIPAddresses", instances::addresses),
    route("lke.ListInstanceDisks", instances::disks),
    route("lke.ListInstanceConfigs", instances::configs),
    route("lke.ListLKEVersions", catalogue::list_versions),
    route("lke.GetLKEVersion", catalogue::get_version),
    route("lke.ListLKETierVersions", catalogue::list_versions),
    route("lke.GetLKETierVersion", catalogue::get_version),
    route("lke.ListLKETypes", catalogue::list_cluster_types),
    route("lke.ListTypes", catalogue::list_types),
    route("lke.GetType", catalogue::get_type),
    route("lke.ListRegions", catalogue::list_regions),
    route("lke.GetRegion", catalogue::get_region),
    route("lke.ListImages", catalogue::list_images),
];

/// Whether a request may be for Linode. With `LINODE_URL` it comes to another host, and only its path tells.
pub(super) fn is_meant(request: &Request) -> bool {
    API.answers_on(request.host()) || ["/v4/", "/v4beta/"].iter().any(|root| request.path.starts_with(root))
}

fn is_beta(call: &Call) -> bool {
    call.request.path.starts_with("/v4beta/")
}

/// A record as a client sees it. The field `mock` holds what only the mock knows, and only `/v4beta` shows the
/// fields at the JSON pointers in `beta`.
fn shown(call: &Call, record: &Value, beta: &[&str]) -> Value {
    let mut record = record.clone();
    let hidden = if is_beta(call) { &[] } else { beta };
    for (parent, name) in hidden.iter().chain(&["/mock"]).filter_map(|pointer| pointer.rsplit_once('/')) {
        if let Some(Value::Object(fields)) = record.pointer_mut(parent) {
            fields.shift_remove(name);
        }
    }
    record
}

/// Refuses the settings at these JSON pointers unless the cluster is an enterprise one. The service would not keep
/// them, and dropping them in silence would make up a diff. Providers send `false` and `""` for what is not set.
fn ensure_enterprise(cluster: &Value, sent: &Value, settings: &[&str]) -> Result<(), Reply> {
    for pointer in settings {
        let is_set = sent.pointer(pointer).is_some_and(|it| !it.is_null() && it != false && it != "");
        let reason = "Only available to LKE Enterprise clusters";
        errors::ensure(!is_set || cluster["tier"] == "enterprise", &pointer[1..].replace('/', "."), reason)?;
    }
    Ok(())
}

fn objects(records: &Records) -> Vec<Object> {
    let mut objects = Vec::new();
    for (key, cluster) in records.list("clusters") {
        let object = |key: &str, resource_type: &str, record: &Value, import_id| Object {
            key: key.into(),
            resource_type: resource_type.into(),
            identity: [("/id".into(), json!(record["id"].to_string()))].into(),
            import_id,
        };
        objects.push(object(key, "linode_lke_cluster", cluster, cluster["id"].to_string()));
        for (key, pool) in records.under(key) {
            objects.push(object(
                key,
                "linode_lke_node_pool",
                pool,
                format!("{},{}", cluster["id"], pool["id"]),
            ));
        }
    }
    objects
}

fn endpoints(records: &Records) -> Vec<ClusterEndpoint> {
    let endpoint = |(key, cluster): (&str, &Value)| {
        let nodes = records.under(key).flat_map(|(_, pool)| nodes::of(pool));
        ClusterEndpoint {
            host: access::host(cluster),
            nodes: nodes.map(|node| nodes::name(&cluster["id"], node)).collect(),
            ..ClusterEndpoint::default()
        }
    };
    records.list("clusters").map(endpoint).collect()
}
