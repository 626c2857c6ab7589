//! Long-running operations. Every write starts one.

use serde_json::{Value, json};

use super::errors::{failed_precondition, not_found};
use super::instance_groups;
use super::locations::{Location, child, self_link};
use super::message::{TIME, ok, text};
use crate::base::http::Reply;
use crate::cloud::records::{Outcome, Records};
use crate::cloud::route::{Answer, Call};

/// The cluster or node pool at `key`, if it exists and no operation is under way on it. A refusal counts
/// as a poll, so that a client which retries gets through.
pub(super) fn idle(records: &mut Records, key: &str) -> Result<Value, Reply> {
    let record = records.poll(key).ok_or_else(|| not_found(key))?;
    if record["status"] != "RUNNING" {
        let operation = text(&record["_operation"]);
        return Err(failed_precondition(&format!("Cluster is running incompatible operation {operation}.")));
    }
    Ok(record.clone())
}

/// Stores `record` at `key`, and starts an operation of the type `kind` that makes it run or removes it.
pub(super) fn start(records: &mut Records, call: &Call, kind: &str, key: &str, mut record: Value) -> Answer {
    let place = Location::of(call);
    let id = records.next_id(&format!("{key}:{kind}"));
    let name = format!("operation-1767225600000-{}", id.uuid());
    let operation_key = child(&place.key(), "operations", &name);
    let done = json!({"status": "DONE", "endTime": TIME, "progress": final_progress(kind, key, &record)});
    let mut outcomes = vec![Outcome::Patch(operation_key.clone(), done)];
    let running = |key: &str| Outcome::Patch(key.into(), json!({"status": "RUNNING"}));
    record["_operation"] = json!(name);
    record["status"] = json!(if kind.starts_with("DELETE") {
        outcomes.push(Outcome::Remove(key.into()));
        "STOPPING"
    } else if kind.starts_with("CREATE") {
        outcomes.push(running(key));
        outcomes.extend(records.under(key).map(|(pool, _)| running(pool)));
        "PROVISIONING"
    } else {
        outcomes.push(running(key));
        "RECONCILING"
    });
    records.begin(&[&operation_key, key], outcomes);
    records.insert(key, record);
    let operation = json!({
        "name": name,
        "zone": place.location,
        "operationType": kind,
        "status": "RUNNING",
        "selfLink": self_link(call, &operation_key),
        "targetLink": self_link(call, key),
        "startTime": TIME,
    });
    records.insert(&operation_key, operation.clone());
    ok(operation)
}

/// The counts that an operation of the type `kind` ends with. Most types have none.
fn final_progress(kind: &str, key: &str, record: &Value) -> Option<Value> {
    let counts = match kind {
        // The service ends the operation before its last health check.
        "CREATE_CLUSTER" => vec![
            ("CLUSTER_CONFIGURING", 9),
            ("CLUSTER_CONFIGURING_TOTAL", 9),
            ("CLUSTER_DEPLOYING", 10),
            ("CLUSTER_DEPLOYING_TOTAL", 10),
            ("CLUSTER_HEALTHCHECKING", 1),
            ("CLUSTER_HEALTHCHECKING_TOTAL", 2),
        ],
        "UPGRADE_NODES" => {
            let nodes: u64 = instance_groups::of(key, record).map(|group| group.size).sum();
            vec![
                ("NODES_TOTAL", nodes),
                ("NODES_FAILED", 0),
                ("NODES_COMPLETE", nodes),
                ("NODES_DONE", nodes),
                ("NODE_PDB_DELAY_SECONDS", 0),
            ]
        }
        _ => return None,
    };
    let metrics: Vec<Value> =
        counts.iter().map(|(name, count)| json!({"name": name, "intValue": count.to_string()})).collect();
    Some(json!({"metrics": metrics}))
}

pub(super) fn get(records: &mut Records, call: &Call) -> Answer {
    let key = child(&Location::of(call).key(), "operations", call.segment("operationsId"));
    ok(records.poll(&key).ok_or_else(|| not_found(&key))?.clone())
}

pub(super) fn list(records: &mut Records, call: &Call) -> Answer {
    let found = Location::of(call).list(records, "operations");
    ok(json!({"operations": found.into_iter().map(|(_, operation)| operation).collect::<Vec<_>>()}))
}
