//! The IONOS Cloud API, version 6: data centers, LANs, IP blocks and managed Kubernetes.
//!
//! A record's key is its path below `/cloudapi/v6`, such as `k8s/ID/nodepools/ID`.

mod catalogue;
mod cluster;
mod datacenter;
mod ip_block;
mod kind;
mod node_pool;
mod protocol;
mod request;
#[cfg(test)]
mod tests;

use super::{Api, Lookup, lookup};
use crate::base::http::Request;

/// A data source finds a name in the whole list.
fn creates_for(lookup: &Lookup, read: &Request) -> Vec<Request> {
    let collection = match &*lookup.data_type {
        "ionoscloud_k8s_cluster" => "/k8s",
        "ionoscloud_datacenter" => "/datacenters",
        _ => return Vec::new(),
    };
    let name =
        lookup.fields["name"].as_str().filter(|_| read.method == "GET" && read.path.ends_with(collection));
    let location = lookup.fields["location"].as_str().unwrap_or("de/fra");
    let object = |name| serde_json::json!({"properties": {"name": name, "location": location}});
    Vec::from_iter(name.map(|name| lookup::create(read, &read.path, &object(name))))
}

pub(super) static API: Api = Api {
    name: "ionos",
    shared_service: "ionos",
    hosts: &["api.ionos.com"],
    routes: &[
        datacenter::ROUTES,
        cluster::ROUTES,
        node_pool::ROUTES,
        ip_block::ROUTES,
        catalogue::ROUTES,
        request::ROUTES,
    ],
    other_roots: &[],
    error: |_, status| protocol::error_for_status(status),
    after_derived_write: request::finish_derived,
    owned_by: |_, _| Vec::new(),
    creates_for,
    surround: |_, _| {},
    resource_types: || KINDS.iter().filter_map(|kind| kind.resource_type).collect(),
    objects: |records| KINDS.iter().flat_map(|kind| kind.objects(records)).collect(),
    clusters: cluster::endpoints,
};

static KINDS: [&kind::Kind; 6] = [
    &datacenter::DATACENTER,
    &datacenter::LAN,
    &cluster::CLUSTER,
    &node_pool::POOL,
    &node_pool::NODE,
    &ip_block::IP_BLOCK,
];
