//! Managed Kubernetes clusters, their versions and their kubeconfig files.

use serde_json::{Value, json};

use super::kind::{Kind, States};
use super::node_pool::{NODE, POOL};
use super::protocol::{error, invalid, properties};
use crate::base::http::Reply;
use crate::cloud::records::{Id, Records, with_defaults};
use crate::cloud::route::{Answer, Call, Route, route};
use crate::cloud::{ClusterEndpoint, pki};

pub(super) const STATES: States =
    States { creating: "DEPLOYING", updating: "UPDATING", deleting: "DESTROYING", ready: "ACTIVE" };

pub(super) static CLUSTER: Kind = Kind {
    name: "k8s",
    variable: "k8sClusterId",
    parent: None,
    collection: "k8s",
    paged: false,
    states: STATES,
    resource_type: Some("ionoscloud_k8s_cluster"),
};

/// The versions come first, because `/k8s/{k8s}` would match them too.
pub(super) const ROUTES: &[Route] = &[
    route("ionos.K8sVersionsGet", |_, _| Ok(Reply::json(200, &json!(VERSIONS)))),
    route("ionos.K8sVersionsDefaultGet", |_, _| Ok(Reply::json(200, &json!(DEFAULT_VERSION)))),
    route("ionos.K8sPost", create),
    route("ionos.K8sGet", |records, call| CLUSTER.list(records, call)),
    route("ionos.K8sFindByClusterId", |records, call| CLUSTER.read(records, call)),
    route("ionos.K8sPut", |records, call| {
        let updated = CLUSTER.updated(records, call, &properties(call, &["name"])?)?;
        CLUSTER.update(records, call, with_versions(updated)?)
    }),
    route("ionos.K8sDelete", delete),
    route("ionos.K8sKubeconfigGet", kubeconfig),
];

const VERSIONS: [&str; 4] = ["1.31.10", "1.32.7", "1.33.3", "1.34.2"];
const DEFAULT_VERSION: &str = VERSIONS[2];

/// Versions that are not listed pass too, so that a configuration from any year runs as written.
pub(super) fn minor(version: &Value) -> Result<u8, Reply> {
    let minor =
        version.as_str().and_then(|version| version.strip_prefix("1.")?.split('.').next()?.parse().ok());
    minor.ok_or_else(|| invalid("k8sVersion", "Invalid Kubernetes version"))
}

/// The listed versions whose minor number passes.
pub(super) fn versions(passes: impl Fn(u8) -> bool) -> Vec<Value> {
    VERSIONS.into_iter().map(Value::from).filter(|version| minor(version).is_ok_and(&passes)).collect()
}

pub(super) fn default_maintenance_window() -> Value {
    json!({"dayOfTheWeek": "Sunday", "time": "03:00:00Z"})
}

fn with_versions(mut cluster: Value) -> Result<Value, Reply> {
    let own = minor(&cluster["k8sVersion"])?;
    let mut viable = versions(|other| other < own && own - other <= 2);
    viable.push(cluster["k8sVersion"].clone());
    cluster["availableUpgradeVersions"] = versions(|other| other - 1 == own).into();
    cluster["viableNodePoolVersions"] = viable.into_iter().rev().collect();
    Ok(cluster)
}

fn create(records: &mut Records, call: &Call) -> Answer {
    let sent = properties(call, &["name"])?;
    if sent["public"] == false {
        properties(call, &["location", "natGatewayIp"])?;
    }
    let added = json!({"k8sVersion": DEFAULT_VERSION, "maintenanceWindow": default_maintenance_window(), "public": true});
    let cluster = with_versions(with_defaults(added, &sent))?;
    let key = CLUSTER.new_key(records, call, &sent)?;
    CLUSTER.create(records, call, &key, cluster)
}

fn delete(records: &mut Records, call: &Call) -> Answer {
    if records.list(&POOL.collection(records, call)?).next().is_some() {
        return Err(error(
            422,
            "200",
            "The cluster cannot be deleted, because it still contains node pools.",
        ));
    }
    CLUSTER.delete(records, call)
}

fn host(key: &str) -> String {
    format!("cp-{}.cluster.ionos.com", Id::of(key).hex(12))
}

fn kubeconfig(records: &mut Records, call: &Call) -> Answer {
    let (key, cluster) = CLUSTER.find(records, call)?;
    let name = cluster["properties"]["name"].as_str().unwrap_or_default();
    let config = pki::kubeconfig(name, &host(&key), &Id::of(&format!("{key}/token")).hex(64));
    Ok(Reply::text(200, "application/yaml", config.to_string()))
}

pub(super) fn endpoints(records: &Records) -> Vec<ClusterEndpoint> {
    let endpoint = |(key, _): (&str, _)| {
        let nodes = NODE.everywhere(records).filter(|(node, _)| node.starts_with(key));
        let names = nodes.filter_map(|(_, node)| node["properties"]["name"].as_str().map(String::from));
        ClusterEndpoint { host: host(key), nodes: names.collect(), ..ClusterEndpoint::default() }
    };
    CLUSTER.everywhere(records).map(endpoint).collect()
}
