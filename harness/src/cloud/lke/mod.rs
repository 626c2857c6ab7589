//! Linode Kubernetes Engine.
//!
//! Keys are `clusters/ID`, `clusters/ID/pools/ID`, `acls/ID` by cluster, and `events/ID`.

mod access;
mod acl;
mod catalogue;
mod clusters;
mod errors;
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
    vendor: "linode",
    shared_service: "linode",
    hosts: &["api.linode.com"],
    routes: &[ROUTES],
    error: errors::for_status,
    after_derived_write: |_, _, _, _| {},
    resource_types: || vec!["linode_lke_cluster", "linode_lke_node_pool"],
    objects,
    clusters: endpoints,
};

macro_rules! in_v4_and_beta {
    ($($name:literal $method:literal $path:literal $handler:path;)*) => {
        &[
            $(route(concat!("lke.", $name), concat!($method, " /v4", $path), $handler),)*
            $(route(concat!("lke.", $name), concat!($method, " /v4beta", $path), $handler),)*
        ]
    };
}

const ROUTES: &[Route] = in_v4_and_beta! {
    "CreateLKECluster" "POST" "/lke/clusters" clusters::create;
    "ListLKEClusters" "GET" "/lke/clusters" clusters::list;
    "GetLKECluster" "GET" "/lke/clusters/{cluster}" clusters::get;
    "UpdateLKECluster" "PUT" "/lke/clusters/{cluster}" clusters::update;
    "DeleteLKECluster" "DELETE" "/lke/clusters/{cluster}" clusters::delete;
    "GetLKEClusterKubeconfig" "GET" "/lke/clusters/{cluster}/kubeconfig" access::kubeconfig;
    "DeleteLKEClusterKubeconfig" "DELETE" "/lke/clusters/{cluster}/kubeconfig" access::revoke;
    "DeleteLKEClusterServiceToken" "DELETE" "/lke/clusters/{cluster}/servicetoken" access::revoke;
    "RegenerateLKECluster" "POST" "/lke/clusters/{cluster}/regenerate" access::regenerate;
    "ListLKEClusterAPIEndpoints" "GET" "/lke/clusters/{cluster}/api-endpoints" access::api_endpoints;
    "GetLKEClusterDashboard" "GET" "/lke/clusters/{cluster}/dashboard" access::dashboard;
    "GetLKEClusterControlPlaneACL" "GET" "/lke/clusters/{cluster}/control_plane_acl" acl::get;
    "UpdateLKEClusterControlPlaneACL" "PUT" "/lke/clusters/{cluster}/control_plane_acl" acl::update;
    "DeleteLKEClusterControlPlaneACL" "DELETE" "/lke/clusters/{cluster}/control_plane_acl" acl::delete;
    "CreateLKENodePool" "POST" "/lke/clusters/{cluster}/pools" pools::create;
    "ListLKENodePools" "GET" "/lke/clusters/{cluster}/pools" pools::list;
    "GetLKENodePool" "GET" "/lke/clusters/{cluster}/pools/{pool}" pools::get;
    "UpdateLKENodePool" "PUT" "/lke/clusters/{cluster}/pools/{pool}" pools::update;
    "DeleteLKENodePool" "DELETE" "/lke/clusters/{cluster}/pools/{pool}" pools::delete;
    "GetLKENodePoolNode" "GET" "/lke/clusters/{cluster}/nodes/{node}" nodes::get;
    "DeleteLKENodePoolNode" "DELETE" "/lke/clusters/{cluster}/nodes/{node}" nodes::delete;
    "RecycleLKEClusterNodes" "POST" "/lke/clusters/{cluster}/recycle" nodes::recycle_cluster;
    "RecycleLKENodePool" "POST" "/lke/clusters/{cluster}/pools/{pool}/recycle" nodes::recycle_pool;
    "RecycleLKENodePoolNode" "POST" "/lke/clusters/{cluster}/nodes/{node}/recycle" nodes::recycle;
    "ListEvents" "GET" "/account/events" nodes::events;
    "ListInstances" "GET" "/linode/instances" instances::list;
    "GetInstance" "GET" "/linode/instances/{instance}" instances::get;
    "GetInstanceIPAddresses" "GET" "/linode/instances/{instance}/ips" instances::addresses;
    "ListInstanceDisks" "GET" "/linode/instances/{instance}/disks" instances::disks;
    "ListInstanceConfigs" "GET" "/linode/instances/{instance}/configs" instances::configs;
    "ListLKEVersions" "GET" "/lke/versions" catalogue::list_versions;
    "GetLKEVersion" "GET" "/lke/versions/{id}" catalogue::get_version;
    "ListLKETierVersions" "GET" "/lke/tiers/{tier}/versions" catalogue::list_versions;
    "GetLKETierVersion" "GET" "/lke/tiers/{tier}/versions/{id}" catalogue::get_version;
    "ListLKETypes" "GET" "/lke/types" catalogue::list_cluster_types;
    "ListTypes" "GET" "/linode/types" catalogue::list_types;
    "GetType" "GET" "/linode/types/{id}" catalogue::get_type;
    "ListRegions" "GET" "/regions" catalogue::list_regions;
    "GetRegion" "GET" "/regions/{id}" catalogue::get_region;
    "ListImages" "GET" "/images" catalogue::list_images;
};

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
        }
    };
    records.list("clusters").map(endpoint).collect()
}
