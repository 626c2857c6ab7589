//! What is on offer: Kubernetes versions, machine types, regions and images.
//!
//! The figures in `types.tsv` and `regions.tsv` are those in linodego's recordings of the service. Only regions that
//! offer Kubernetes are listed.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::TIME;
use super::errors::not_found;
use super::listing::page;
use crate::base::http::Reply;
use crate::cloud::records::Records;
use crate::cloud::route::{Answer, Call};

static TYPES: LazyLock<Vec<Value>> = LazyLock::new(|| read_table(include_str!("types.tsv"), machine_type));
static REGIONS: LazyLock<Vec<Value>> = LazyLock::new(|| read_table(include_str!("regions.tsv"), region));

/// Families of types that are newer than the recordings. A pool may have any size of them.
const UNLISTED_FAMILIES: [&str; 5] =
    ["g1-accelerated-", "g2-gpu-", "g3-gpu-", "g7-dedicated-", "g8-dedicated-"];

/// One item for each row under the heading.
fn read_table(table: &str, item: fn(&[&str]) -> Value) -> Vec<Value> {
    table.lines().skip(1).map(|row| item(&Vec::from_iter(row.split('\t')))).collect()
}

fn machine_type(cells: &[&str]) -> Value {
    let number = |column: usize| cells[column].parse::<Value>().expect("the table of types holds numbers");
    let price = |column| json!({"hourly": number(column), "monthly": number(column + 1)});
    json!({
        "id": cells[0],
        "label": cells[1],
        "price": price(9),
        "region_prices": [],
        "addons": {"backups": {"price": price(11), "region_prices": []}},
        "memory": number(4),
        "disk": number(5),
        "transfer": number(6),
        "vcpus": number(3),
        "gpus": number(8),
        "network_out": number(7),
        "class": cells[2],
        "successor": null,
        "accelerated_devices": 0,
    })
}

fn region(cells: &[&str]) -> Value {
    let mut capabilities =
        vec!["Linodes", "NodeBalancers", "Block Storage", "Kubernetes", "Cloud Firewall", "Disk Encryption"];
    capabilities.extend(cells[3].split(','));
    json!({
        "id": cells[0],
        "label": cells[1],
        "country": cells[2],
        "capabilities": capabilities,
        "monitors": {"alerts": [], "metrics": []},
        "status": "ok",
        "resolvers": {"ipv4": "192.0.2.53", "ipv6": "2001:db8::53"},
        "placement_group_limits": {
            "maximum_pgs_per_customer": null,
            "maximum_linodes_per_pg": 5,
            "maximum_linodes_per_flexible_pg": 5,
        },
        "site_type": "core",
    })
}

pub(super) fn is_region(id: &Value) -> bool {
    REGIONS.iter().any(|region| region["id"] == *id)
}

/// The machine type that a pool's nodes have, if a pool may ask for `id`. An unlisted size has the figures of a
/// small dedicated machine.
pub(super) fn node_type(id: &str) -> Option<&'static Value> {
    let is_unlisted = UNLISTED_FAMILIES.iter().any(|family| id.starts_with(family));
    let id = if is_unlisted { "g6-dedicated-4" } else { id };
    TYPES.iter().find(|known| known["id"] == id && known["class"] != "nanode")
}

fn versions(call: &Call) -> Result<Vec<Value>, Reply> {
    let standard = ["1.35", "1.34", "1.33"];
    let in_tier = |ids: &[&str], tier| ids.iter().map(|id| json!({"id": id, "tier": tier})).collect();
    match call.segment("tier") {
        "" => Ok(standard.map(|id| json!({"id": id})).into()),
        tier @ "standard" => Ok(in_tier(&standard, tier)),
        tier @ "enterprise" => Ok(in_tier(&["v1.33.6+lke7", "v1.32.9+lke1", "v1.31.9+lke7"], tier)),
        _ => Err(not_found()),
    }
}

fn one(call: &Call, all: &[Value]) -> Answer {
    let found = all.iter().find(|item| item["id"] == call.last_segment());
    Ok(Reply::json(200, found.ok_or_else(not_found)?))
}

pub(super) fn list_versions(_: &mut Records, call: &Call) -> Answer {
    page(call, versions(call)?)
}

pub(super) fn get_version(_: &mut Records, call: &Call) -> Answer {
    one(call, &versions(call)?)
}

pub(super) fn list_types(_: &mut Records, call: &Call) -> Answer {
    page(call, TYPES.iter().cloned())
}

pub(super) fn get_type(_: &mut Records, call: &Call) -> Answer {
    one(call, &TYPES)
}

pub(super) fn list_regions(_: &mut Records, call: &Call) -> Answer {
    page(call, REGIONS.iter().cloned())
}

pub(super) fn get_region(_: &mut Records, call: &Call) -> Answer {
    one(call, &REGIONS)
}

pub(super) fn list_cluster_types(_: &mut Records, call: &Call) -> Answer {
    let standard = json!({
        "id": "lke-sa",
        "label": "LKE Standard Availability",
        "price": {"hourly": 0.0, "monthly": 0.0},
        "region_prices": [],
        "transfer": 0,
    });
    let high = json!({
        "id": "lke-ha",
        "label": "LKE High Availability",
        "price": {"hourly": 0.09, "monthly": 60.0},
        "region_prices": [
            {"id": "id-cgk", "hourly": 0.108, "monthly": 72.0},
            {"id": "br-gru", "hourly": 0.126, "monthly": 84.0},
        ],
        "transfer": 0,
    });
    page(call, [standard, high])
}

/// LKE uses no image of these, but the provider's acceptance tests do not start without two of Alpine.
pub(super) fn list_images(_: &mut Records, call: &Call) -> Answer {
    let images = ["3.21", "3.22"].map(|release| {
        json!({
            "id": format!("linode/alpine{release}"),
            "label": format!("Alpine {release}"),
            "vendor": "Alpine",
            "description": "",
            "type": "manual",
            "status": "available",
            "size": 500,
            "created": TIME,
            "updated": TIME,
            "created_by": "linode",
            "deprecated": false,
            "is_public": true,
            "is_shared": false,
            "expiry": null,
            "eol": null,
            "regions": null,
            "image_sharing": null,
            "capabilities": ["cloud-init"],
            "tags": [],
        })
    });
    page(call, images)
}
