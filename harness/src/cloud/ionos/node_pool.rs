//! Node pools and their nodes.

use serde_json::{Value, json};

use super::cluster::{self, CLUSTER};
use super::datacenter::DATACENTER;
use super::kind::{Kind, States, state};
use super::protocol::{TIMESTAMP, invalid, properties};
use crate::base::http::Reply;
use crate::cloud::records::{Outcome, Records, with_defaults};
use crate::cloud::route::{Answer, Call, Route, route};

pub(super) static POOL: Kind = Kind {
    name: "nodepool",
    variable: "nodepoolId",
    parent: Some(&CLUSTER),
    collection: "nodepools",
    paged: false,
    states: cluster::STATES,
    resource_type: Some("ionoscloud_k8s_node_pool"),
};

pub(super) static NODE: Kind = Kind {
    name: "node",
    variable: "nodeId",
    parent: Some(&POOL),
    collection: "nodes",
    paged: false,
    states: States {
        creating: "PROVISIONING",
        updating: "REBUILDING",
        deleting: "TERMINATING",
        ready: "READY",
    },
    resource_type: None,
};

pub(super) const ROUTES: &[Route] = &[
    route("ionos.K8sNodepoolsPost", create),
    route("ionos.K8sNodepoolsGet", |records, call| POOL.list(records, call)),
    route("ionos.K8sNodepoolsFindById", |records, call| POOL.read(records, call)),
    route("ionos.K8sNodepoolsPut", update),
    route("ionos.K8sNodepoolsDelete", |records, call| POOL.delete(records, call)),
    route("ionos.K8sNodepoolsNodesGet", |records, call| NODE.list(records, call)),
    route("ionos.K8sNodepoolsNodesFindById", |records, call| NODE.read(records, call)),
    route("ionos.K8sNodepoolsNodesDelete", |records, call| NODE.delete(records, call)),
    route("ionos.K8sNodepoolsNodesReplacePost", replace_node),
];

const MOST_NODES: u64 = 100;

/// What a pool must be created with, and keeps for life.
const FIXED: [&str; 6] =
    ["datacenterId", "coresCount", "ramSize", "availabilityZone", "storageType", "storageSize"];

fn create(records: &mut Records, call: &Call) -> Answer {
    let version = &CLUSTER.find(records, call)?.1["properties"]["k8sVersion"];
    let sent = properties(call, &[&["name", "nodeCount"][..], &FIXED].concat())?;
    let datacenter =
        format!("{}/{}", DATACENTER.collection, sent["datacenterId"].as_str().unwrap_or_default());
    if records.get(&datacenter).is_none() {
        return Err(invalid("datacenterId", "The data center does not exist"));
    }
    let added = json!({
        "k8sVersion": version,
        "serverType": "DedicatedCore",
        "maintenanceWindow": cluster::default_maintenance_window(),
        "lans": [],
        "labels": {},
        "annotations": {},
    });
    let pool = complete(records, call, with_defaults(added, &sent))?;
    let key = POOL.new_key(records, call, &sent)?;
    let reply = POOL.create(records, call, &key, pool.clone())?;
    resize(records, &key, &pool);
    Ok(reply)
}

fn update(records: &mut Records, call: &Call) -> Answer {
    let pool = POOL.updated(records, call, &properties(call, &["nodeCount"])?)?;
    let (key, current) = POOL.find(records, call)?;
    if let Some(changed) = FIXED.iter().find(|name| pool[name] != current["properties"][name]) {
        return Err(invalid(changed, "Attribute is not allowed in update requests"));
    }
    let pool = complete(records, call, pool)?;
    let reply = POOL.update(records, call, pool.clone())?;
    resize(records, &key, &pool);
    Ok(reply)
}

/// Checks a pool's properties, and fills in those that follow from the others.
fn complete(records: &Records, call: &Call, mut pool: Value) -> Result<Value, Reply> {
    let count = pool["nodeCount"].as_u64().filter(|count| *count <= MOST_NODES);
    let count = count.ok_or_else(|| invalid("nodeCount", &format!("Must be from 0 to {MOST_NODES}")))?;
    // Two zeros mean that auto-scaling is off.
    pool["autoScaling"] = with_defaults(json!({"minNodeCount": 0, "maxNodeCount": 0}), &pool["autoScaling"]);
    match ["minNodeCount", "maxNodeCount"].map(|limit| pool["autoScaling"][limit].as_u64()) {
        [Some(0), Some(0)] => {}
        [Some(min), Some(max)] if (min..=max).contains(&count) => {}
        _ => return Err(invalid("autoScaling", "nodeCount must be between minNodeCount and maxNodeCount")),
    }
    let newest = cluster::minor(&CLUSTER.find(records, call)?.1["properties"]["k8sVersion"])?;
    let own = cluster::minor(&pool["k8sVersion"])?;
    if own > newest {
        return Err(invalid("k8sVersion", "The version must not be newer than that of the cluster"));
    }
    pool["availableUpgradeVersions"] = cluster::versions(|other| own < other && other <= newest).into();
    for lan in pool["lans"].as_array_mut().into_iter().flatten() {
        *lan = with_defaults(json!({"dhcp": true, "routes": []}), lan);
    }
    Ok(pool)
}

/// Gives the pool its number of nodes. They are ready when the pool is.
fn resize(records: &mut Records, pool_key: &str, pool: &Value) {
    let collection = format!("{pool_key}/{}", NODE.collection);
    let count = pool["nodeCount"].as_u64().unwrap_or(0) as usize;
    let mut keys: Vec<String> = records.list(&collection).map(|(key, _)| key.into()).collect();
    for surplus in keys.drain(count.min(keys.len())..) {
        records.remove(&surplus);
    }
    while keys.len() < count {
        let id = records.next_id(&collection);
        let key = format!("{collection}/{}", id.uuid());
        let name = pool["name"].as_str().unwrap_or_default().to_lowercase().replace('_', "-");
        let node = json!({
            "metadata": {
                "etag": id.hex(32),
                "createdDate": TIMESTAMP,
                "lastModifiedDate": TIMESTAMP,
                "state": NODE.states.creating,
                "lastSoftwareUpdatedDate": TIMESTAMP,
            },
            "properties": {
                "name": format!("{name}-{}", id.hex(10)),
                "publicIP": format!("203.0.113.{}", id.number(2)),
                "privateIP": format!("10.7.222.{}", id.number(2)),
            },
        });
        records.insert(&key, node);
        records.extend(pool_key, Outcome::Patch(key.clone(), state(NODE.states.ready)));
        keys.push(key);
    }
    for key in keys {
        records.patch(&key, &json!({"properties": {"k8sVersion": pool["k8sVersion"]}}));
    }
}

fn replace_node(records: &mut Records, call: &Call) -> Answer {
    let key = NODE.find(records, call)?.0;
    let ready = Outcome::Patch(key.clone(), state(NODE.states.ready));
    Ok(Reply::empty(202)
        .with_header("location", NODE.begin(records, call, &key, NODE.states.updating, ready)))
}
