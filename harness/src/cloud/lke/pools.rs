//! Node pools and their autoscalers.

use serde_json::{Value, json};

use super::errors::{body, done, ensure, ensure_strings, not_found};
use super::listing::page;
use super::{catalogue, clusters, ensure_enterprise, nodes, shown};
use crate::base::http::Reply;
use crate::base::json::text;
use crate::cloud::records::{Records, merge, with_defaults};
use crate::cloud::route::{Answer, Call};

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

const ENTERPRISE: [&str; 2] = ["/k8s_version", "/update_strategy"];
const BETA: [&str; 4] = ["/locks", "/firewall_id", "/k8s_version", "/update_strategy"];

/// The key and the record of the pool that `call` names.
pub(super) fn find(records: &Records, call: &Call) -> Result<(String, Value), Reply> {
    let key = format!("{}/pools/{}", clusters::find(records, call)?.0, call.segment("poolId"));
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
    let offered = catalogue::node_type(text(&pool["type"])).is_some();
    ensure(offered, "type", "A valid plan type by that ID was not found")?;
    let encryption = text(&pool["disk_encryption"]);
    ensure(["enabled", "disabled"].contains(&encryption), "disk_encryption", "Must be enabled or disabled")?;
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

/// Keeps the settings that the cluster's tier has. An enterprise pool with no firewall gets its cluster's. A
/// standard pool that names a firewall is made without it, and with no complaint.
fn fit_to_tier(cluster: &Value, pool: &mut Value) -> Result<(), Reply> {
    ensure_enterprise(cluster, pool, &ENTERPRISE)?;
    let defaults = [
        ("k8s_version", cluster["k8s_version"].clone()),
        ("update_strategy", json!("on_recycle")),
        ("firewall_id", cluster["mock"]["firewall_id"].clone()),
    ];
    for (name, default) in defaults {
        if cluster["tier"] != "enterprise" {
            merge(pool, &json!({name: null}));
        } else if pool[name].is_null() || pool[name] == "" || pool[name] == 0 {
            pool[name] = default;
        }
    }
    Ok(())
}

fn store(records: &mut Records, call: &Call, key: &str, cluster: &Value, mut pool: Value) -> Answer {
    check(&pool)?;
    fit_to_tier(cluster, &mut pool)?;
    if pool["autoscaler"]["enabled"] == false {
        pool["autoscaler"] = json!({"enabled": false, "min": pool["count"], "max": pool["count"]});
    }
    let before = nodes::of(&pool).len();
    let mut pool = nodes::reconcile(records, key, pool, |_| false);
    // The reply comes before the new nodes have their Linodes, and for an enterprise cluster before they exist.
    if let Value::Array(nodes) = &mut pool["nodes"] {
        if cluster["tier"] == "enterprise" {
            nodes.truncate(before);
        }
        for node in nodes.iter_mut().skip(before) {
            node["instance_id"] = Value::Null;
        }
    }
    Ok(Reply::json(200, &shown(call, &pool, &BETA)))
}

pub(super) fn add(
    records: &mut Records,
    call: &Call,
    cluster_key: &str,
    cluster: &Value,
    sent: &Value,
) -> Answer {
    ensure(sent.is_object(), "node_pools", "Must be a list of objects")?;
    let defaults = json!({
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
    let mut pool = with_defaults(defaults, sent);
    check(&pool)?;
    ensure_enterprise(cluster, &pool, &ENTERPRISE)?;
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
    store(records, call, &key, cluster, pool)
}

pub(super) fn create(records: &mut Records, call: &Call) -> Answer {
    let (key, cluster) = clusters::find(records, call)?;
    add(records, call, &key, &cluster, &body(call)?)
}

pub(super) fn get(records: &mut Records, call: &Call) -> Answer {
    let (key, _) = find(records, call)?;
    Ok(Reply::json(200, &shown(call, records.poll(&key).ok_or_else(not_found)?, &BETA)))
}

pub(super) fn list(records: &mut Records, call: &Call) -> Answer {
    let pools = in_order(records, &clusters::find(records, call)?.0);
    page(call, pools.iter().filter_map(|(key, _)| Some(shown(call, records.poll(key)?, &BETA))))
}

pub(super) fn update(records: &mut Records, call: &Call) -> Answer {
    let (key, mut pool) = find(records, call)?;
    let sent = body(call)?;
    for name in WRITABLE.into_iter().filter(|name| !sent[name].is_null()) {
        pool[name] = sent[name].clone();
    }
    let (_, cluster) = clusters::find(records, call)?;
    store(records, call, &key, &cluster, pool)
}

pub(super) fn delete(records: &mut Records, call: &Call) -> Answer {
    let (key, pool) = find(records, call)?;
    nodes::remove_all(records, &pool);
    records.remove(&key);
    done()
}
