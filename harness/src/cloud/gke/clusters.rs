//! Creating, reading and deleting clusters.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::errors::{already_exists, invalid, not_found};
use super::locations::{Location, api_version, child, cluster_key, self_link};
use super::message::{
    TIME, at, body, checked_name, fields, fill, items, ok, overlay, pruned, required, shown,
};
use super::{
    all, client_library, cluster_defaults, cluster_network, instance_groups, node_pools, operations,
    recent_defaults, versions,
};
use crate::base::http::Reply;
use crate::cloud::records::{Id, Records};
use crate::cloud::route::{Answer, Call};

/// From this minor version on, a cluster has routes only if its client says `useRoutes`.
const FIRST_VPC_NATIVE: u32 = 21;

pub(super) fn create(records: &mut Records, call: &Call) -> Answer {
    let place = Location::of(call).check()?;
    let sent = required(&body(call)?, "cluster")?;
    let key = child(&place.key(), "clusters", checked_name(&sent, "cluster")?);
    if records.get(&key).is_some() {
        return Err(already_exists(&key));
    }
    let declines_aliases = sent["ipAllocationPolicy"]["useIpAliases"] == false;
    let mut cluster = pruned(sent);
    let pools = first_pools(&mut cluster)?;
    let version = versions::resolve(&cluster["initialClusterVersion"], versions::DEFAULT)?;
    let defaults_to_routes = versions::minor(&json!(version)) < FIRST_VPC_NATIVE
        || client_library::predates_vpc_native_default(call);
    if declines_aliases && defaults_to_routes {
        *at(&mut cluster, "ipAllocationPolicy.useRoutes") = json!(true);
    }

    // A refusal must leave nothing behind, not even a used generation.
    let mut draft = records.clone();
    let id = draft.next_id(&key);
    let assigned = json!({
        "id": id.hex(64),
        "zone": place.location,
        "location": place.location,
        "endpoint": free_address(records, id),
        "initialClusterVersion": version,
        "currentMasterVersion": version,
        "createTime": TIME,
    });
    overlay(&mut cluster, &assigned);
    fill(&mut cluster, json!({"locations": place.default_zones()}));
    cluster_network::adopt_older_fields(&mut cluster);
    let cluster = cluster_defaults::complete(cluster, place)?;
    for pool in pools {
        let (pool_key, pool) = node_pools::new(&mut draft, place, &key, &cluster, pool)?;
        draft.insert(&pool_key, pool);
    }
    *records = draft;
    operations::start(records, call, "CREATE_CLUSTER", &key, cluster)
}

/// Takes out of a new cluster the node pools that it starts with.
fn first_pools(cluster: &mut Value) -> Result<Vec<Value>, Reply> {
    let mut take = |name| fields(cluster).shift_remove(name).unwrap_or_default();
    let (pools, config) = (take("nodePools"), take("nodeConfig"));
    let count = &cluster["initialNodeCount"];
    let default_pool =
        |count| vec![json!({"name": "default-pool", "initialNodeCount": count, "config": config})];
    match (items(&pools), count.is_null()) {
        ([], true) if cluster["autopilot"]["enabled"] == true => Ok(default_pool(&json!(1))),
        ([], true) => Err(invalid("Cluster.initial_node_count must be greater than zero.")),
        ([], false) => Ok(default_pool(count)),
        (pools, true) => Ok(pools.into()),
        (_, false) => {
            Err(invalid("It's invalid to specify both cluster.initial_node_count and a node pool."))
        }
    }
}

/// An address in 127.64.0.0/11 that no live cluster has.
fn free_address(records: &Records, mut id: Id) -> String {
    loop {
        let offset = (id.number(9) % (1 << 21)) as u32;
        let address = Ipv4Addr::from(u32::from(Ipv4Addr::new(127, 64, 0, 0)) + offset).to_string();
        if all(records, "projects", "clusters").all(|(_, cluster)| cluster["endpoint"] != address) {
            return address;
        }
        id = Id::of(&id.hex(64));
    }
}

/// A cluster with its node pools, and the fields that follow from them.
fn view(records: &Records, call: &Call, key: &str, cluster: &Value) -> Value {
    let pools = node_pools::views(records, call, key);
    let groups: Vec<&Value> = pools.iter().flat_map(|pool| items(&pool["instanceGroupUrls"])).collect();
    let first = pools.first().unwrap_or(&Value::Null);
    let mut view = shown(cluster);
    let derived = json!({
        "selfLink": self_link(call, key),
        "nodeConfig": first["config"],
        "currentNodeVersion": first.get("version").unwrap_or(&cluster["currentMasterVersion"]),
        "currentNodeCount": instance_groups::under(records, key).map(|group| group.size).sum::<u64>(),
        "instanceGroupUrls": groups,
        "nodePools": pools,
    });
    overlay(&mut view, &derived);
    if !client_library::predates_recent_defaults(call) {
        recent_defaults::add_to_cluster(&mut view);
    }
    if api_version(call) == "v1beta1" {
        cluster_defaults::add_beta_fields(&mut view);
    }
    view
}

pub(super) fn get(records: &mut Records, call: &Call) -> Answer {
    let key = cluster_key(call);
    records.poll(&key);
    ok(view(records, call, &key, records.get(&key).ok_or_else(|| not_found(&key))?))
}

pub(super) fn list(records: &mut Records, call: &Call) -> Answer {
    let found = Location::of(call).list(records, "clusters").into_iter();
    ok(json!({"clusters": found.map(|(key, cluster)| view(records, call, key, cluster)).collect::<Vec<_>>()}))
}

pub(super) fn delete(records: &mut Records, call: &Call) -> Answer {
    let key = cluster_key(call);
    let cluster = operations::idle(records, &key)?;
    operations::start(records, call, "DELETE_CLUSTER", &key, cluster)
}
