//! Creating, reading and deleting node pools, and what the service adds to them.

use serde_json::{Value, json};

use super::errors::{already_exists, invalid, not_found};
use super::locations::{Location, child, cluster_key, pool_key, self_link};
use super::message::{at, body, checked_name, fill, integer, ok, overlay, pruned, required, shown, text};
use super::{client_library, instance_groups, operations, recent_defaults, versions};
use crate::base::http::Reply;
use crate::cloud::records::Records;
use crate::cloud::route::{Answer, Call};

pub(super) const DEFAULT_SCOPES: [&str; 6] = [
    "https://www.googleapis.com/auth/devstorage.read_only",
    "https://www.googleapis.com/auth/logging.write",
    "https://www.googleapis.com/auth/monitoring",
    "https://www.googleapis.com/auth/service.management.readonly",
    "https://www.googleapis.com/auth/servicecontrol",
    "https://www.googleapis.com/auth/trace.append",
];
const MOST_NODES_IN_A_ZONE: i64 = 1000;

/// The key and the record of a pool that a client asks for.
pub(super) fn new(
    records: &mut Records,
    place: Location,
    cluster_key: &str,
    cluster: &Value,
    sent: Value,
) -> Result<(String, Value), Reply> {
    let key = child(cluster_key, "nodePools", checked_name(&sent, "node_pool")?);
    if records.get(&key).is_some() {
        return Err(already_exists(&key));
    }
    let mut pool = pruned(sent);
    pool["version"] = json!(versions::resolve(&pool["version"], text(&cluster["currentMasterVersion"]))?);
    pool["_size"] = node_count(&pool["initialNodeCount"])?;
    let mut pool = complete(pool, place, cluster)?;
    let last = in_order(records, cluster_key).last().and_then(|(_, last)| last["_order"].as_u64());
    let assigned = json!({
        "status": "PROVISIONING",
        "_id": records.next_id(&key).hex(8),
        "_opensReadonlyPort": recent_defaults::opens_readonly_port(cluster),
        "_order": last.unwrap_or(0) + 1,
    });
    overlay(&mut pool, &assigned);
    Ok((key, pool))
}

pub(super) fn node_count(sent: &Value) -> Result<Value, Reply> {
    let count = integer(sent).filter(|count| (0..=MOST_NODES_IN_A_ZONE).contains(count));
    let refusal =
        || invalid(&format!("The node count must be between 0 and {MOST_NODES_IN_A_ZONE} per zone."));
    count.map(Value::from).ok_or_else(refusal)
}

/// Checks a pool and fills in what it lacks. Doing so twice changes nothing.
pub(super) fn complete(pool: Value, place: Location, cluster: &Value) -> Result<Value, Reply> {
    let mut pool = pruned(pool);
    place.check_zones(&pool["locations"])?;
    let defaults = json!({
        "locations": cluster["locations"],
        "management": {"autoUpgrade": true, "autoRepair": true},
        "maxPodsConstraint": cluster["defaultMaxPodsConstraint"],
        "podIpv4CidrSize": 24,
        "upgradeSettings": {"maxSurge": 1},
    });
    fill(&mut pool, defaults);
    fill(at(&mut pool, "upgradeSettings"), json!({"strategy": "SURGE"}));
    let network = json!({
        "podRange": cluster["ipAllocationPolicy"]["clusterSecondaryRangeName"],
        "podIpv4CidrBlock": cluster["ipAllocationPolicy"]["clusterIpv4CidrBlock"],
        "networkTierConfig": cluster["ipAllocationPolicy"]["networkTierConfig"],
        "enablePrivateNodes": cluster["networkConfig"]["defaultEnablePrivateNodes"],
        "subnetwork": cluster["networkConfig"]["subnetwork"],
    });
    fill(at(&mut pool, "networkConfig"), network);
    if pool["autoscaling"]["enabled"] == true {
        let limit = |name| integer(&pool["autoscaling"][name]);
        if limit("minNodeCount") > limit("maxNodeCount")
            || limit("totalMinNodeCount") > limit("totalMaxNodeCount")
        {
            return Err(invalid("The minimum node count of autoscaling must not exceed the maximum."));
        }
        fill(at(&mut pool, "autoscaling"), json!({"locationPolicy": "BALANCED"}));
    }
    complete_config(at(&mut pool, "config"), cluster)?;
    Ok(pruned(pool))
}

fn complete_config(config: &mut Value, cluster: &Value) -> Result<(), Reply> {
    let disk = &config["bootDisk"];
    let from_boot_disk = json!({"diskSizeGb": disk["sizeGb"], "diskType": disk["diskType"]});
    fill(config, from_boot_disk);
    let defaults = json!({
        "machineType": "e2-medium",
        "diskSizeGb": 100,
        "diskType": "pd-balanced",
        "oauthScopes": DEFAULT_SCOPES,
        "imageType": versions::DEFAULT_IMAGE,
        "serviceAccount": "default",
        "shieldedInstanceConfig": {"enableIntegrityMonitoring": true},
        "workloadMetadataConfig": cluster.get("workloadIdentityConfig").map(|_| json!({"mode": "GKE_METADATA"})),
        "effectiveCgroupMode": "EFFECTIVE_CGROUP_MODE_V2",
    });
    fill(config, defaults);
    fill(at(config, "metadata"), json!({"disable-legacy-endpoints": "true"}));
    config["imageType"] = json!(text(&config["imageType"]).to_uppercase());
    let size = integer(&config["diskSizeGb"]).filter(|size| (10..=65536).contains(size));
    let size = size.ok_or_else(|| invalid("The boot disk size must be between 10 and 65536 GB."))?;
    config["diskSizeGb"] = json!(size);
    let disk = json!({"diskType": config["diskType"], "sizeGb": size.to_string()});
    overlay(at(config, "bootDisk"), &disk);
    Ok(())
}

/// A cluster's pools and their keys, oldest first. Providers match nested blocks to them by position.
pub(super) fn in_order(records: &Records, cluster_key: &str) -> Vec<(String, Value)> {
    let mut pools: Vec<_> =
        records.under(cluster_key).map(|(key, pool)| (key.into(), pool.clone())).collect();
    pools.sort_by_key(|(_, pool)| pool["_order"].as_u64());
    pools
}

fn view(call: &Call, key: &str, pool: &Value) -> Value {
    let mut view = shown(pool);
    view["selfLink"] = json!(self_link(call, key));
    view["instanceGroupUrls"] = instance_groups::of(key, pool).map(|group| group.manager_url("v1")).collect();
    if !client_library::predates_recent_defaults(call) {
        recent_defaults::add_to_pool(&mut view, pool);
    }
    view
}

pub(super) fn views(records: &Records, call: &Call, cluster_key: &str) -> Vec<Value> {
    in_order(records, cluster_key).iter().map(|(key, pool)| view(call, key, pool)).collect()
}

pub(super) fn create(records: &mut Records, call: &Call) -> Answer {
    let cluster_key = cluster_key(call);
    let cluster = operations::idle(records, &cluster_key)?;
    let sent = required(&body(call)?, "nodePool")?;
    let (key, pool) = new(records, Location::of(call), &cluster_key, &cluster, sent)?;
    operations::start(records, call, "CREATE_NODE_POOL", &key, pool)
}

pub(super) fn get(records: &mut Records, call: &Call) -> Answer {
    let key = pool_key(call);
    ok(view(call, &key, records.poll(&key).ok_or_else(|| not_found(&key))?))
}

pub(super) fn list(records: &mut Records, call: &Call) -> Answer {
    let key = cluster_key(call);
    records.get(&key).ok_or_else(|| not_found(&key))?;
    ok(json!({"nodePools": views(records, call, &key)}))
}

pub(super) fn delete(records: &mut Records, call: &Call) -> Answer {
    operations::idle(records, &cluster_key(call))?;
    let key = pool_key(call);
    let pool = operations::idle(records, &key)?;
    operations::start(records, call, "DELETE_NODE_POOL", &key, pool)
}
