//! The Linodes behind the nodes. They are read from the pools, and have no records of their own.

use serde_json::{Value, json};

use super::errors::not_found;
use super::listing::page;
use super::{TIME, catalogue, nodes, pools};
use crate::base::http::Reply;
use crate::base::json::text;
use crate::cloud::records::{Id, Records};
use crate::cloud::route::{Answer, Call};

fn instance(cluster: &Value, pool: &Value, node: &Value) -> Value {
    let machine = catalogue::node_type(text(&pool["type"])).unwrap_or_default();
    let specs = ["disk", "memory", "vcpus", "gpus", "transfer", "accelerated_devices"];
    let id = Id::of(text(&node["id"]));
    json!({
        "id": node["instance_id"],
        "label": nodes::name(&cluster["id"], node),
        "group": "",
        "status": if node["status"] == "ready" { "running" } else { "offline" },
        "created": TIME,
        "updated": TIME,
        "type": pool["type"],
        "ipv4": [format!("203.0.113.{}", id.number(2)), format!("192.168.128.{}", id.number(2))],
        "ipv6": format!("2001:db8::{}/128", id.number(4)),
        "image": null,
        "region": cluster["region"],
        "site_type": "core",
        "specs": Value::from_iter(specs.map(|name| (name, machine[name].clone()))),
        "alerts": {
            "cpu": 90 * machine["vcpus"].as_u64().unwrap_or(1),
            "network_in": 10,
            "network_out": 10,
            "transfer_quota": 80,
            "io": 10_000,
        },
        "backups": {
            "enabled": false,
            "available": false,
            "schedule": {"day": null, "window": null},
            "last_successful": null,
        },
        "hypervisor": "kvm",
        "watchdog_enabled": true,
        "tags": [],
        "host_uuid": id.hex(40),
        "has_user_data": false,
        "placement_group": null,
        "disk_encryption": pool["disk_encryption"],
        "lke_cluster_id": cluster["id"],
        "capabilities": ["Block Storage Encryption", "Maintenance Policy"],
        "interface_generation": "legacy_config",
        "maintenance_policy": "linode/power_off_on",
        "locks": [],
    })
}

fn all(records: &Records) -> Vec<Value> {
    let mut instances = Vec::new();
    for (key, cluster) in records.list("clusters") {
        for (_, pool) in pools::in_order(records, key) {
            instances.extend(nodes::of(&pool).iter().map(|node| instance(cluster, &pool, node)));
        }
    }
    instances
}

fn find(records: &Records, call: &Call) -> Result<Value, Reply> {
    let id: u64 = call.segment("linodeId").parse().map_err(|_| not_found())?;
    all(records).into_iter().find(|instance| instance["id"] == id).ok_or_else(not_found)
}

pub(super) fn list(records: &mut Records, call: &Call) -> Answer {
    page(call, all(records))
}

pub(super) fn get(records: &mut Records, call: &Call) -> Answer {
    Ok(Reply::json(200, &find(records, call)?))
}

pub(super) fn addresses(records: &mut Records, call: &Call) -> Answer {
    let instance = find(records, call)?;
    let address = |address: &str, gateway: Option<&str>, mask: &str, prefix: u8, public: bool| {
        json!({
            "address": address,
            "gateway": gateway,
            "subnet_mask": mask,
            "prefix": prefix,
            "type": if address.contains(':') { "ipv6" } else { "ipv4" },
            "public": public,
            "rdns": null,
            "linode_id": instance["id"],
            "region": instance["region"],
        })
    };
    let ipv4 = json!({
        "public": [address(text(&instance["ipv4"][0]), Some("203.0.113.1"), "255.255.255.0", 24, true)],
        "private": [address(text(&instance["ipv4"][1]), None, "255.255.128.0", 17, false)],
        "shared": [],
        "reserved": [],
        "vpc": [],
    });
    let global = text(&instance["ipv6"]).trim_end_matches("/128");
    let local = global.replace("2001:db8", "fe80");
    let ipv6 = json!({
        "slaac": address(global, Some("fe80::1"), "ffff:ffff:ffff:ffff::", 64, true),
        "link_local": address(&local, Some("fe80::1"), "ffff:ffff:ffff:ffff::", 64, false),
        "global": [],
    });
    Ok(Reply::json(200, &json!({"ipv4": ipv4, "ipv6": ipv6})))
}

/// The id of a Linode's one disk, or of its one configuration.
fn part_id(instance: &Value, part: &str) -> u64 {
    Id::of(&format!("{}/{part}", instance["id"])).number(9)
}

pub(super) fn disks(records: &mut Records, call: &Call) -> Answer {
    let instance = find(records, call)?;
    let disk = json!({
        "id": part_id(&instance, "disk"),
        "status": "ready",
        "label": "Boot",
        "created": TIME,
        "updated": TIME,
        "filesystem": "ext4",
        "size": instance["specs"]["disk"],
        "disk_encryption": instance["disk_encryption"],
    });
    page(call, [disk])
}

pub(super) fn configs(records: &mut Records, call: &Call) -> Answer {
    let instance = find(records, call)?;
    let helpers = ["updatedb_disabled", "distro", "modules_dep", "network", "devtmpfs_automount"];
    let config = json!({
        "id": part_id(&instance, "config"),
        "label": "Boot",
        "helpers": Value::from_iter(helpers.map(|name| (name, true))),
        "kernel": "linode/grub2",
        "comments": "",
        "memory_limit": 0,
        "root_device": "/dev/sda",
        "devices": {"sda": {"disk_id": part_id(&instance, "disk"), "volume_id": null}},
        "run_level": "default",
        "virt_mode": "paravirt",
        "interfaces": [],
    });
    page(call, [config])
}
