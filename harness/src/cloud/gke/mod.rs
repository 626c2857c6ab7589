//! Google Kubernetes Engine, with the parts of Compute Engine and OAuth that its clients need.
//!
//! A record's key is its resource name, such as `projects/p/locations/l/clusters/a/nodePools/b`.

mod client_library;
mod cluster_defaults;
mod cluster_network;
mod cluster_updates;
mod clusters;
mod errors;
mod instance_groups;
mod locations;
mod message;
mod node_pool_updates;
mod node_pools;
mod oauth;
mod operations;
mod recent_defaults;
#[cfg(test)]
mod tests;
mod versions;

use serde_json::Value;

use super::records::Records;
use super::route::{Route, route};
use super::{Api, ClusterEndpoint};
use crate::trace::Object;
use message::text;

pub(super) static API: Api = Api {
    name: "gke",
    vendor: "google",
    shared_service: "compute",
    hosts: &[
        "container.googleapis.com",
        "compute.googleapis.com",
        "www.googleapis.com",
        "oauth2.googleapis.com",
        "iamcredentials.googleapis.com",
        "openidconnect.googleapis.com",
        "accounts.google.com",
        // The gateway, where a run tells providers to look for a metadata server.
        "127.0.0.2",
    ],
    routes: &[CONTAINER, instance_groups::ROUTES, oauth::ROUTES],
    error: errors::for_status,
    after_derived_write: |_, _, _, _| {},
    resource_types: || vec!["google_container_cluster", "google_container_node_pool"],
    objects,
    clusters: endpoints,
};

/// Serves each path under a location, in both versions of the API.
macro_rules! in_both_versions {
    ($($name:literal $method:literal $path:literal $handler:path;)*) => {
        &[$(
            route(
                concat!("gke.", $name),
                concat!($method, " /v1/projects/{project}/locations/{location}", $path),
                $handler,
            ),
            route(
                concat!("gke.", $name),
                concat!($method, " /v1beta1/projects/{project}/locations/{location}", $path),
                $handler,
            ),
        )*]
    };
}

const CONTAINER: &[Route] = in_both_versions! {
    "locations.getServerConfig" "GET" "/serverConfig" versions::server_config;
    "operations.list" "GET" "/operations" operations::list;
    "operations.get" "GET" "/operations/{operation}" operations::get;
    "clusters.create" "POST" "/clusters" clusters::create;
    "clusters.list" "GET" "/clusters" clusters::list;
    "clusters.get" "GET" "/clusters/{cluster}" clusters::get;
    "clusters.delete" "DELETE" "/clusters/{cluster}" clusters::delete;
    "clusters.update" "PUT" "/clusters/{cluster}" cluster_updates::update;
    "clusters.updateMaster" "POST" "/clusters/{cluster}:updateMaster" cluster_updates::update_master;
    "clusters.setAddons" "POST" "/clusters/{cluster}:setAddons" cluster_updates::set_addons;
    "clusters.setLegacyAbac" "POST" "/clusters/{cluster}:setLegacyAbac" cluster_updates::set_legacy_abac;
    "clusters.setLocations" "POST" "/clusters/{cluster}:setLocations" cluster_updates::set_locations;
    "clusters.setLogging" "POST" "/clusters/{cluster}:setLogging" cluster_updates::set_logging;
    "clusters.setMaintenancePolicy" "POST" "/clusters/{cluster}:setMaintenancePolicy"
        cluster_updates::set_maintenance_policy;
    "clusters.setMasterAuth" "POST" "/clusters/{cluster}:setMasterAuth" cluster_updates::set_master_auth;
    "clusters.setMonitoring" "POST" "/clusters/{cluster}:setMonitoring" cluster_updates::set_monitoring;
    "clusters.setNetworkPolicy" "POST" "/clusters/{cluster}:setNetworkPolicy"
        cluster_updates::set_network_policy;
    "clusters.setResourceLabels" "POST" "/clusters/{cluster}:setResourceLabels" cluster_updates::set_labels;
    "nodePools.create" "POST" "/clusters/{cluster}/nodePools" node_pools::create;
    "nodePools.list" "GET" "/clusters/{cluster}/nodePools" node_pools::list;
    "nodePools.get" "GET" "/clusters/{cluster}/nodePools/{pool}" node_pools::get;
    "nodePools.delete" "DELETE" "/clusters/{cluster}/nodePools/{pool}" node_pools::delete;
    "nodePools.update" "PUT" "/clusters/{cluster}/nodePools/{pool}" node_pool_updates::update;
    "nodePools.setAutoscaling" "POST" "/clusters/{cluster}/nodePools/{pool}:setAutoscaling"
        node_pool_updates::set_autoscaling;
    "nodePools.setManagement" "POST" "/clusters/{cluster}/nodePools/{pool}:setManagement"
        node_pool_updates::set_management;
    "nodePools.setSize" "POST" "/clusters/{cluster}/nodePools/{pool}:setSize" node_pool_updates::set_size;
};

/// The records of one collection, such as `clusters`, at any depth under `prefix`.
fn all<'a>(
    records: &'a Records,
    prefix: &str,
    collection: &'static str,
) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
    records.under(prefix).filter(move |(key, _)| key.rsplit('/').nth(1) == Some(collection))
}

fn objects(records: &Records) -> Vec<Object> {
    let of_type = |collection, resource_type: &'static str| {
        all(records, "projects", collection).map(move |(key, _)| Object {
            key: key.into(),
            resource_type: resource_type.into(),
            identity: [("/id".into(), key.into())].into(),
            import_id: key.into(),
        })
    };
    of_type("clusters", "google_container_cluster")
        .chain(of_type("nodePools", "google_container_node_pool"))
        .collect()
}

fn endpoints(records: &Records) -> Vec<ClusterEndpoint> {
    let endpoint = |(key, cluster): (&str, &Value)| ClusterEndpoint {
        host: text(&cluster["endpoint"]).into(),
        nodes: instance_groups::under(records, key).flat_map(|group| group.nodes()).collect(),
    };
    all(records, "projects", "clusters").map(endpoint).collect()
}
