//! Changing a node pool.

use serde_json::{Value, json};

use super::cluster_updates::changes;
use super::errors::invalid;
use super::locations::{Location, cluster_key, pool_key};
use super::message::{at, body, overlay, required, text};
use super::{node_pools, operations, versions};
use crate::cloud::records::Records;
use crate::cloud::route::{Answer, Call};

/// Applies the fields of an update request to the pool at `key`, in an operation of the type `kind`.
pub(super) fn apply(records: &mut Records, call: &Call, kind: &str, key: &str, request: &Value) -> Answer {
    let cluster = operations::idle(records, &cluster_key(call))?;
    let mut pool = operations::idle(records, key)?;
    if changes(request).next().is_none() {
        return Err(invalid("At least one field of the node pool must be specified."));
    }
    for (name, value) in changes(request) {
        match name {
            "nodeVersion" => {
                pool["version"] = json!(versions::resolve(value, text(&cluster["currentMasterVersion"]))?);
            }
            "nodeCount" => pool["_size"] = node_pools::node_count(value)?,
            "nodeNetworkConfig" => overlay(at(&mut pool, "networkConfig"), value),
            "autoscaling" | "locations" | "maintenancePolicy" | "management" | "nodeDrainConfig"
            | "queuedProvisioning" | "upgradeSettings" => pool[name] = value.clone(),
            _ => configure(at(&mut pool, "config"), name, value),
        }
    }
    let pool = node_pools::complete(pool, Location::of(call), &cluster)?;
    operations::start(records, call, kind, key, pool)
}

fn configure(config: &mut Value, name: &str, value: &Value) {
    let changed = match name {
        // These come wrapped in a message, so that a client can empty them.
        "labels" | "tags" | "taints" => json!({name: value[name]}),
        "resourceLabels" => json!({name: value["labels"]}),
        "bootDisk" => json!({
            name: value,
            "diskSizeGb": value.get("sizeGb").unwrap_or(&config["diskSizeGb"]),
            "diskType": value.get("diskType").unwrap_or(&config["diskType"]),
        }),
        _ => json!({name: value}),
    };
    overlay(config, &changed);
}

pub(super) fn update(records: &mut Records, call: &Call) -> Answer {
    apply(records, call, "UPGRADE_NODES", &pool_key(call), &body(call)?)
}

pub(super) fn set_autoscaling(records: &mut Records, call: &Call) -> Answer {
    let request = json!({"autoscaling": required(&body(call)?, "autoscaling")?});
    apply(records, call, "UPDATE_CLUSTER", &pool_key(call), &request)
}

pub(super) fn set_management(records: &mut Records, call: &Call) -> Answer {
    let request = json!({"management": required(&body(call)?, "management")?});
    apply(records, call, "SET_NODE_POOL_MANAGEMENT", &pool_key(call), &request)
}

pub(super) fn set_size(records: &mut Records, call: &Call) -> Answer {
    let request = json!({"nodeCount": body(call)?.get("nodeCount").unwrap_or(&json!(0))});
    apply(records, call, "SET_NODE_POOL_SIZE", &pool_key(call), &request)
}
