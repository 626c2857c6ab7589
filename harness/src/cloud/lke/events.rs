//! Linode tells of every change in an event, and its clients wait for that.

use serde_json::json;

use super::TIME;
use crate::base::http::{Reply, Request};
use crate::cloud::records::Records;
use crate::cloud::words::singular;

const EVENTS: &str = "linode/account/events";

/// Adds a finished event for a write to the derived object or collection at `key`.
pub(super) fn tell_of_derived(records: &mut Records, request: &Request, key: &str, reply: &mut Reply) {
    let steps: Vec<&str> = key.split('/').skip(1).collect();
    let body: serde_json::Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let mut ids = steps.iter().filter_map(|step| step.parse::<u64>().ok()).chain(body["id"].as_u64());
    let (kind, last) = (singular(steps.first().unwrap_or(&"")), steps.last().unwrap_or(&""));
    let action = match &*request.method {
        "POST" if !last.ends_with('s') => format!("{kind}_{last}"),
        "POST" if *last == "disks" => "disk_create".into(),
        "POST" => format!("{kind}_create"),
        "DELETE" => format!("{kind}_delete"),
        _ => format!("{kind}_update"),
    };
    let id = 200_000_000 + records.list(EVENTS).count();
    let event = json!({
        "id": id,
        "action": action,
        "created": TIME,
        "status": "finished",
        "percent_complete": 100,
        "entity": {"id": ids.next(), "type": kind},
        "secondary_entity": ids.next().map(|id| json!({"id": id})),
    });
    records.insert(&format!("{EVENTS}/{id}"), event);
}
