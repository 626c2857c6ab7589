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

use serde_json::{Value, json};

use super::records::Records;
use super::route::{Route, route};
use super::{Api, ClusterEndpoint, Lookup, System, lookup};
use crate::base::http::Request;
use crate::trace::Object;
use message::text;

pub(super) static API: Api = Api {
    name: "gke",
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
    // Providers from around 3.51 say `projects` twice, and Compute Engine lets them.
    other_roots: &[
        ("/v1beta1/", "/v1/"),
        ("/compute/beta/", "/compute/v1/"),
        ("/compute/alpha/", "/compute/v1/"),
        ("/compute/v1/projects/projects/", "/compute/v1/projects/"),
    ],
    error: errors::for_status,
    after_derived_write: |_, _, _, _| {},
    owned_by: |_, _| Vec::new(),
    creates_for,
    surround: |_, _| {},
    resource_types: || vec!["google_container_cluster", "google_container_node_pool"],
    objects,
    clusters: endpoints,
};

const CONTAINER: &[Route] = &[
    route("gke.locations.getServerConfig", versions::server_config),
    route("gke.operations.list", operations::list),
    route("gke.operations.get", operations::get),
    route("gke.clusters.create", clusters::create),
    route("gke.clusters.list", clusters::list),
    route("gke.clusters.get", clusters::get),
    route("gke.clusters.delete", clusters::delete),
    route("gke.clusters.update", cluster_updates::update),
    route("gke.clusters.updateMaster", cluster_updates::update_master),
    route("gke.clusters.setAddons", cluster_updates::set_addons),
    route("gke.clusters.setLegacyAbac", cluster_updates::set_legacy_abac),
    route("gke.clusters.setLocations", cluster_updates::set_locations),
    route("gke.clusters.setLogging", cluster_updates::set_logging),
    route("gke.clusters.setMaintenancePolicy", cluster_updates::set_maintenance_policy),
    route("gke.clusters.setMasterAuth", cluster_updates::set_master_auth),
    route("gke.clusters.setMonitoring", cluster_updates::set_monitoring),
    route("gke.clusters.setNetworkPolicy", cluster_updates::set_network_policy),
    route("gke.clusters.setResourceLabels", cluster_updates::set_labels),
    route("gke.nodePools.create", node_pools::create),
    route("gke.nodePools.list", node_pools::list),
    route("gke.nodePools.get", node_pools::get),
    route("gke.nodePools.delete", node_pools::delete),
    route("gke.nodePools.update", node_pool_updates::update),
    route("gke.nodePools.setAutoscaling", node_pool_updates::set_autoscaling),
    route("gke.nodePools.setManagement", node_pool_updates::set_management),
    route("gke.nodePools.setSize", node_pool_updates::set_size),
];

/// The records of one collection, such as `clusters`, at any depth under `prefix`.
fn all<'a>(
    records: &'a Records,
    prefix: &str,
    collection: &'static str,
) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
    records.under(prefix).filter(move |(key, _)| key.rsplit('/').nth(1) == Some(collection))
}

fn creates_for(lookup: &Lookup, read: &Request) -> Vec<Request> {
    match read.path.rsplit_once('/') {
        Some((clusters, name))
            if lookup.data_type == "google_container_cluster"
                && read.method == "GET"
                && clusters.ends_with("/clusters") =>
        {
            vec![lookup::create(read, clusters, &json!({"cluster": {"name": name, "initialNodeCount": 1}}))]
        }
        _ => Vec::new(),
    }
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
        system: System::Gke,
    };
    all(records, "projects", "clusters").map(endpoint).collect()
}
