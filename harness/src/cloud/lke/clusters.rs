//! Creating, reading, changing and deleting clusters.

use serde_json::{Value, json};

use super::errors::{body, done, ensure, ensure_strings, not_found};
use super::listing::page;
use super::{TIME, acl, catalogue, ensure_enterprise, nodes, pools, shown};
use crate::base::http::Reply;
use crate::cloud::records::{Outcome, Records, with_defaults};
use crate::cloud::route::{Answer, Call};

const ENTERPRISE: [&str; 4] = ["/vpc_id", "/subnet_id", "/stack_type", "/control_plane/audit_logs_enabled"];
const BETA: [&str; 6] =
    ["/tier", "/locks", "/vpc_id", "/subnet_id", "/stack_type", "/control_plane/audit_logs_enabled"];

/// The key and the record of the cluster that `call` names.
pub(super) fn find(records: &Records, call: &Call) -> Result<(String, Value), Reply> {
    let id: u64 = call.segment("clusterId").parse().map_err(|_| not_found())?;
    let key = format!("clusters/{id}");
    let cluster = records.get(&key).ok_or_else(not_found)?.clone();
    Ok((key, cluster))
}

/// The minor number of a version such as `1.33` or `v1.31.9+lke7`. Versions that are no longer on offer
/// are allowed, because the configuration in an old report names an old version.
fn minor(version: &Value) -> Option<u32> {
    version.as_str()?.trim_start_matches('v').strip_prefix("1.")?.split('.').next()?.parse().ok()
}

fn check(records: &Records, cluster: &Value) -> Result<(), Reply> {
    let label = cluster["label"].as_str().unwrap_or_default();
    ensure((1..=32).contains(&label.len()), "label", "Length must be 1-32 characters")?;
    let plain = label.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    ensure(plain, "label", "Label may only contain letters, numbers, dashes, underscores and periods")?;
    let taken =
        records.list("clusters").any(|(_, other)| other["label"] == label && other["id"] != cluster["id"]);
    ensure(!taken, "label", "Label must be unique among your clusters")?;
    ensure(minor(&cluster["k8s_version"]).is_some(), "k8s_version", "k8s_version is not valid")?;
    ensure(catalogue::is_region(&cluster["region"]), "region", "region is not valid")?;
    ensure(cluster["tier"] == "standard" || cluster["tier"] == "enterprise", "tier", "tier is not valid")?;
    ensure(cluster["control_plane"]["high_availability"].is_boolean(), "control_plane", "Must be an object")?;
    ensure_enterprise(cluster, cluster, &ENTERPRISE)?;
    ensure_strings(&cluster["tags"], "tags")
}

/// Stores a cluster, and apart from it the ACL that it carries, which only its own endpoint shows.
fn store(records: &mut Records, call: &Call, key: &str, mut cluster: Value) -> Answer {
    check(records, &cluster)?;
    let asked = cluster["control_plane"].take();
    if !asked["acl"].is_null() {
        acl::set(records, &cluster, &asked["acl"])?;
    }
    cluster["control_plane"] = json!({"high_availability": asked["high_availability"]});
    if cluster["tier"] == "enterprise" {
        cluster["control_plane"]["audit_logs_enabled"] = json!(asked["audit_logs_enabled"] == true);
    }
    let reply = Reply::json(200, &shown(call, &cluster, &BETA));
    records.insert(key, cluster);
    Ok(reply)
}

pub(super) fn create(records: &mut Records, call: &Call) -> Answer {
    let mut sent = body(call)?;
    let asked = sent["node_pools"].take();
    let asked = asked.as_array().map_or(&[][..], Vec::as_slice);
    let enterprise = sent["tier"] == "enterprise";
    ensure(enterprise || !asked.is_empty(), "node_pools", "node_pools is required")?;
    let defaults = json!({
        "id": null,
        "status": null,
        "tier": "standard",
        "control_plane": {"high_availability": false},
        "apl_enabled": false,
        "tags": [],
        "locks": [],
    });
    let mut cluster = with_defaults(defaults, &sent);
    if enterprise || cluster["apl_enabled"] == true {
        cluster = with_defaults(cluster, &json!({"control_plane": {"high_availability": true}}));
    }

    // A refusal must leave nothing behind, not even a used generation.
    let mut draft = records.clone();
    let (id, key) = loop {
        let id = draft.next_id(&format!("clusters/{}", sent["label"]));
        let key = format!("clusters/{}", id.number(6));
        if draft.get(&key).is_none() {
            break (id, key);
        }
    };
    if enterprise {
        let subnet = sent["vpc_id"].is_null().then(|| id.number(7));
        let network = json!({"vpc_id": id.number(5), "subnet_id": subnet, "stack_type": "ipv4"});
        cluster = with_defaults(network, &cluster);
    }
    let assigned = json!({"id": id.number(6), "status": "ready", "created": TIME, "updated": TIME});
    cluster = with_defaults(cluster, &assigned);
    cluster["mock"] =
        json!({"uuid": id.uuid(), "reachable": false, "token": id.hex(40), "firewall_id": id.number(8)});
    let reply = store(&mut draft, call, &key, cluster.clone())?;
    draft.begin(&[&key], vec![Outcome::Patch(key.clone(), json!({"mock": {"reachable": true}}))]);
    for pool in asked {
        pools::add(&mut draft, call, &key, &cluster, pool)?;
    }
    *records = draft;
    Ok(reply)
}

pub(super) fn get(records: &mut Records, call: &Call) -> Answer {
    Ok(Reply::json(200, &shown(call, &find(records, call)?.1, &BETA)))
}

pub(super) fn list(records: &mut Records, call: &Call) -> Answer {
    page(call, records.list("clusters").map(|(_, cluster)| shown(call, cluster, &BETA)))
}

pub(super) fn update(records: &mut Records, call: &Call) -> Answer {
    let (key, before) = find(records, call)?;
    let sent = body(call)?;
    let writable = ["label", "tags", "k8s_version", "control_plane"].map(|name| (name, sent[name].clone()));
    let cluster = with_defaults(before.clone(), &Value::from_iter(writable));
    let available = |cluster: &Value| cluster["control_plane"]["high_availability"] == true;
    let reason = "High availability cannot be disabled once it is enabled";
    ensure(available(&cluster) || !available(&before), "control_plane.high_availability", reason)?;
    let forward = minor(&cluster["k8s_version"]) >= minor(&before["k8s_version"]);
    ensure(forward, "k8s_version", "k8s_version is not a valid upgrade")?;
    store(records, call, &key, cluster)
}

pub(super) fn delete(records: &mut Records, call: &Call) -> Answer {
    let (key, cluster) = find(records, call)?;
    for (_, pool) in pools::in_order(records, &key) {
        nodes::remove_all(records, &pool);
    }
    records.remove(&key);
    records.remove(&acl::key(&cluster));
    done()
}
