//! Amazon EKS, with the STS and EC2 calls that the aws provider makes when it is configured.
//!
//! Records are keyed by region and path, such as `us-east-1/clusters/a/node-groups/b`.

mod access;
mod account;
mod addon;
mod capability;
mod catalogue;
mod cluster;
mod components;
mod creator;
mod fargate;
mod identity_provider;
pub(crate) mod issuer;
mod kind;
mod node_group;
mod pod_identity;
mod protocol;
mod surroundings;
mod tags;
#[cfg(test)]
mod tests;
mod update;

use super::Api;

pub(super) static API: Api = Api {
    name: "eks",
    shared_service: "eks",
    hosts: &[
        "eks.*.amazonaws.com",
        "eks.*.api.aws",
        "fips.eks.*.amazonaws.com",
        "sts.amazonaws.com",
        "sts.*.amazonaws.com",
        "ec2.*.amazonaws.com",
    ],
    routes: &[
        cluster::ROUTES,
        node_group::ROUTES,
        addon::ROUTES,
        capability::ROUTES,
        fargate::ROUTES,
        access::ROUTES,
        pod_identity::ROUTES,
        identity_provider::ROUTES,
        update::ROUTES,
        tags::ROUTES,
        catalogue::ROUTES,
        account::ROUTES,
    ],
    other_roots: &[],
    error: protocol::error_for_status,
    after_derived_write: |_, _, _, _| {},
    owned_by: addon::owned_by,
    creates_for: cluster::creates_for,
    surround: surroundings::keep,
    resource_types: || KINDS.iter().map(|kind| kind.resource_type).collect(),
    objects: |records| KINDS.iter().flat_map(|kind| kind.objects(records)).collect(),
    clusters: cluster::endpoints,
};

static KINDS: [&kind::Kind; 9] = [
    &cluster::CLUSTER,
    &node_group::NODE_GROUP,
    &addon::ADDON,
    &capability::CAPABILITY,
    &fargate::PROFILE,
    &access::ENTRY,
    &access::ASSOCIATION,
    &pod_identity::ASSOCIATION,
    &identity_provider::CONFIG,
];
