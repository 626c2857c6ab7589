//! A pool's nodes, which start as `not_ready`, and the events that tell of their removal.

use serde_json::{Value, json};

use super::errors::{done, ensure, not_found};
use super::listing::page;
use super::{TIME, clusters, pools};
use crate::base::http::Reply;
use crate::base::json::items;
use crate::cloud::records::{Outcome, Records};
use crate::cloud::route::{Answer, Call};

pub(super) fn of(pool: &Value) -> &[Value] {
    items(&pool["nodes"])
}

/// What Kubernetes calls the node, which is also its Linode's label.
pub(super) fn name(cluster_id: &Value, node: &Value) -> String {
    format!("lke{cluster_id}-{}", node["id"].as_str().unwrap_or_default())
}

/// Removes the `unwanted` nodes, brings their number to the pool's count, and stores the pool.
pub(super) fn reconcile(
    records: &mut Records,
    key: &str,
    mut pool: Value,
    unwanted: impl Fn(&Value) -> bool,
) -> Value {
    let count = pool["count"].as_u64().unwrap_or(0) as usize;
    let mut nodes = Vec::new();
    for node in of(&pool) {
        if unwanted(node) || nodes.len() == count {
            record_removal(records, &pool, node);
        } else {
            nodes.push(node.clone());
        }
    }
    nodes.resize_with(count, || {
        let id = records.next_id(key);
        json!({"id": format!("{}-{}", pool["id"], id.hex(12)), "instance_id": id.number(8), "status": "not_ready"})
    });
    pool["nodes"] = json!(nodes);
    for node in &mut nodes {
        node["status"] = json!("ready");
    }
    records.begin(&[key], vec![Outcome::Patch(key.into(), json!({"nodes": nodes}))]);
    records.insert(key, pool.clone());
    pool
}

/// Tells of the end of each node in a pool that is about to be removed.
pub(super) fn remove_all(records: &mut Records, pool: &Value) {
    for node in of(pool) {
        record_removal(records, pool, node);
    }
}

fn record_removal(records: &mut Records, pool: &Value, node: &Value) {
    let id = 100_000_000 + records.list("events").count();
    let instance = &node["instance_id"];
    let event = json!({
        "id": id,
        "created": TIME,
        "action": "linode_delete",
        "status": "finished",
        "percent_complete": 100,
        "time_remaining": null,
        "rate": null,
        "duration": 1,
        "seen": false,
        "read": false,
        "username": "lke-service-account",
        "entity": {
            "id": instance,
            "label": name(&pool["mock"]["cluster"], node),
            "type": "linode",
            "url": format!("/v4/linode/instances/{instance}"),
        },
        "secondary_entity": null,
        "message": "",
        "details": {},
    });
    records.insert(&format!("events/{id}"), event);
}

pub(super) fn events(records: &mut Records, call: &Call) -> Answer {
    let mut events: Vec<Value> = records.list("events").map(|(_, event)| event.clone()).collect();
    // They all have the same time, so a filter that orders by it must find them in their true order.
    if !call.request.header("x-filter").is_some_and(|filter| filter.contains("+order_by")) {
        events.reverse();
    }
    page(call, events)
}

fn is_named(node: &Value, call: &Call) -> bool {
    node["id"] == call.segment("nodeId")
}

/// The key and the record of the pool that has the node which `call` names.
fn owner(records: &Records, call: &Call) -> Result<(String, Value), Reply> {
    let mut pools = pools::in_order(records, &clusters::find(records, call)?.0).into_iter();
    pools.find(|(_, pool)| of(pool).iter().any(|node| is_named(node, call))).ok_or_else(not_found)
}

pub(super) fn get(records: &mut Records, call: &Call) -> Answer {
    let (key, _) = owner(records, call)?;
    let node = records.poll(&key).and_then(|pool| of(pool).iter().find(|node| is_named(node, call)));
    Ok(Reply::json(200, node.ok_or_else(not_found)?))
}

pub(super) fn delete(records: &mut Records, call: &Call) -> Answer {
    let (key, mut pool) = owner(records, call)?;
    let left = of(&pool).len() - 1;
    ensure(left > 0, "count", "A node pool must have at least one node")?;
    pool["count"] = json!(left);
    reconcile(records, &key, pool, |node| is_named(node, call));
    done()
}

pub(super) fn recycle(records: &mut Records, call: &Call) -> Answer {
    let (key, pool) = owner(records, call)?;
    reconcile(records, &key, pool, |node| is_named(node, call));
    done()
}

pub(super) fn recycle_pool(records: &mut Records, call: &Call) -> Answer {
    let (key, pool) = pools::find(records, call)?;
    reconcile(records, &key, pool, |_| true);
    done()
}

pub(super) fn recycle_cluster(records: &mut Records, call: &Call) -> Answer {
    for (key, pool) in pools::in_order(records, &clusters::find(records, call)?.0) {
        reconcile(records, &key, pool, |_| true);
    }
    done()
}
