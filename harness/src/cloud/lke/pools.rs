//! Node pools and their autoscalers.

use serde_json::{Value, json};

use super::errors::{body, done, ensure, ensure_strings, not_found};
use super::listing::page;
use super::{catalogue, clusters, nodes, shown};
use crate::cloud::records::{Records, with_defaults};
use crate::cloud::route::{Answer, Call};
use crate::http::Reply;

const WRITABLE: [&str; 9] = [
    "count",
    "autoscaler",
    "tags",
    "labels",
    "taints",
    "label",
    "firewall_id",
    "k8s_version",
    "update_strategy",
];

/// The key and the record of the pool that `call` names.
pub(super) fn find(records: &Records, call: &Call) -> Result<(String, Value), Reply> {
    let key = format!("{}/pools/{}", clusters::find(records, call)?.0, call.segment("pool"));
    let pool = records.get(&key).ok_or_else(not_found)?.clone();
    Ok((key, pool))
}

/// A cluster's pools and their keys, oldest first.
pub(super) fn in_order(records: &Records, cluster_key: &str) -> Vec<(String, Value)> {
    let mut pools = Vec::from_iter(records.under(cluster_key).map(|(key, pool)| (key.into(), pool.clone())));
    pools.sort_by_key(|(_, pool)| pool["mock"]["order"].as_u64());
    pools
}

fn check(pool: &Value) -> Result<(), Reply> {
    let size = |value: &Value| value.as_u64().filter(|size| (1..=100).contains(size));
    ensure(size(&pool["count"]).is_some(), "count", "Must be 1-100")?;
    let offered = catalogue::types().any(|known| known["id"] == pool["type"] && known["class"] != "nanode");
    ensure(offered, "type", "A valid plan type by that ID was not found")?;
    let autoscaler = &pool["autoscaler"];
    ensure(autoscaler["enabled"].is_boolean(), "autoscaler.enabled", "Must be a boolean")?;
    if autoscaler["enabled"] == true {
        let limits = size(&autoscaler["min"]).zip(size(&autoscaler["max"]));
        ensure(
            limits.is_some_and(|(min, max)| min <= max),
            "autoscaler",
            "Must have 1 <= min <= max <= 100",
        )?;
    }
    let labels = pool["labels"].as_object().is_some_and(|labels| labels.values().all(Value::is_string));
    ensure(labels, "labels", "Must be an object of strings")?;
    let valid = |taint: &Value| {
        let effects = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
        taint["key"].as_str().is_some_and(|key| !key.is_empty())
            && effects.iter().any(|e| taint["effect"] == *e)
    };
    let taints = pool["taints"].as_array().is_some_and(|taints| taints.iter().all(valid));
    ensure(taints, "taints", "Each taint must have a key and a valid effect")?;
    ensure_strings(&pool["tags"], "tags")
}

fn store(records: &mut Records, key: &str, mut pool: Value) -> Answer {
    check(&pool)?;
    if pool["autoscaler"]["enabled"] == false {
        pool["autoscaler"] = json!({"enabled": false, "min": pool["count"], "max": pool["count"]});
    }
    Ok(Reply::json(200, &shown(&nodes::reconcile(records, key, pool, |_| false))))
}

pub(super) fn add(records: &mut Records, cluster_key: &str, cluster: &Value, sent: &Value) -> Answer {
    ensure(sent.is_object(), "node_pools", "Must be a list of objects")?;
    let mut defaults = json!({
        "id": null,
        "label": "",
        "autoscaler": {"enabled": false},
        "disks": [],
        "disk_encryption": "enabled",
        "labels": {},
        "taints": [],
        "tags": [],
        "locks": [],
    });
    if cluster["tier"] == "enterprise" {
        defaults["k8s_version"] = cluster["k8s_version"].clone();
        defaults["update_strategy"] = json!("on_recycle");
    }
    let mut pool = with_defaults(defaults, sent);
    check(&pool)?;
    // A pool need have no name, so what was asked for tells it from those made at the same time.
    let key = loop {
        pool["id"] = json!(records.next_id(&format!("{cluster_key}/{sent}")).number(7));
        let key = format!("{cluster_key}/pools/{}", pool["id"]);
        if records.get(&key).is_none() {
            break key;
        }
    };
    let last = records.under(cluster_key).filter_map(|(_, other)| other["mock"]["order"].as_u64()).max();
    pool["mock"] = json!({"cluster": cluster["id"], "order": last.unwrap_or(0) + 1});
    pool["nodes"] = json!([]);
    store(records, &key, pool)
}

pub(super) fn create(records: &mut Records, call: &Call) -> Answer {
    let (key, cluster) = clusters::find(records, call)?;
    add(records, &key, &cluster, &body(call)?)
}

pub(super) fn get(records: &mut Records, call: &Call) -> Answer {
    let (key, _) = find(records, call)?;
    Ok(Reply::json(200, &shown(records.poll(&key).ok_or_else(not_found)?)))
}

pub(super) fn list(records: &mut Records, call: &Call) -> Answer {
    let pools = in_order(records, &clusters::find(records, call)?.0);
    page(call, pools.iter().filter_map(|(key, _)| records.poll(key).map(shown)))
}

pub(super) fn update(records: &mut Records, call: &Call) -> Answer {
    let (key, mut pool) = find(records, call)?;
    let sent = body(call)?;
    for name in WRITABLE.into_iter().filter(|name| !sent[name].is_null()) {
        pool[name] = sent[name].clone();
    }
    store(records, &key, pool)
}

pub(super) fn delete(records: &mut Records, call: &Call) -> Answer {
    let (key, mut pool) = find(records, call)?;
    pool["count"] = json!(0);
    nodes::reconcile(records, &key, pool, |_| true);
    records.remove(&key);
    done()
}
