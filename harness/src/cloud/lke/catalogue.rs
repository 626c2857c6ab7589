//! What is on offer: Kubernetes versions, machine types and regions. The prices are illustrative.

use serde_json::{Value, json};

use super::errors::not_found;
use super::listing::page;
use crate::cloud::records::Records;
use crate::cloud::route::{Answer, Call};
use crate::http::Reply;

/// Each family's prefix, class, label, gigabytes of memory for each CPU, and sizes in CPUs.
const FAMILIES: [(&str, &str, &str, u32, &[u32]); 5] = [
    ("g6-nanode", "nanode", "Nanode", 1, &[1]),
    ("g6-standard", "standard", "Linode", 2, &[1, 2, 4, 6, 8, 16, 20, 24, 32]),
    ("g6-dedicated", "dedicated", "Dedicated", 2, &[2, 4, 8, 16, 32, 48, 50, 56, 64]),
    ("g7-highmem", "highmem", "Linode", 24, &[1, 2, 4, 8, 16]),
    ("g7-premium", "premium", "Premium", 2, &[2, 4, 8, 16, 32, 48, 50, 56, 64]),
];

/// Each region's id, city and country.
const REGIONS: &str = "ap-northeast,Tokyo 2,jp;ap-south,Singapore,sg;ap-southeast,Sydney,au;ap-west,Mumbai,in;\
    au-mel,Melbourne,au;br-gru,Sao Paulo,br;ca-central,Toronto,ca;de-fra-2,Frankfurt 2,de;es-mad,Madrid,es;\
    eu-central,Frankfurt,de;eu-west,London,gb;fr-par,Paris,fr;gb-lon,London 2,gb;id-cgk,Jakarta,id;\
    in-bom-2,Mumbai 2,in;in-maa,Chennai,in;it-mil,Milan,it;jp-osa,Osaka,jp;jp-tyo-3,Tokyo 3,jp;\
    nl-ams,Amsterdam,nl;se-sto,Stockholm,se;sg-sin-2,Singapore 2,sg;us-central,Dallas,us;us-east,Newark,us;\
    us-iad,Washington,us;us-lax,Los Angeles,us;us-mia,Miami,us;us-ord,Chicago,us;us-sea,Seattle,us;\
    us-southeast,Atlanta,us;us-west,Fremont,us";

fn price(monthly: u32) -> Value {
    json!({"hourly": f64::from(monthly * 15) / 10_000.0, "monthly": f64::from(monthly)})
}

pub(super) fn types() -> impl Iterator<Item = Value> {
    FAMILIES.into_iter().flat_map(|(prefix, class, label, memory_per_cpu, sizes)| {
        sizes.iter().map(move |cpus| {
            let memory = cpus * memory_per_cpu;
            json!({
                "id": format!("{prefix}-{cpus}"),
                "label": format!("{label} {memory}GB"),
                "price": price(memory * 6),
                "region_prices": [],
                "addons": {"backups": {"price": price(memory), "region_prices": []}},
                "memory": memory * 1024,
                "disk": memory * 25_600,
                "transfer": cpus * 2000,
                "vcpus": cpus,
                "gpus": 0,
                "network_out": 4000,
                "class": class,
                "successor": null,
                "accelerated_devices": 0,
            })
        })
    })
}

pub(super) fn regions() -> impl Iterator<Item = Value> {
    REGIONS.split(';').map(|row| {
        let cells: Vec<&str> = row.split(',').collect();
        json!({
            "id": cells[0],
            "label": format!("{}, {}", cells[1], cells[2].to_uppercase()),
            "country": cells[2],
            "capabilities": ["Linodes", "NodeBalancers", "Block Storage", "Kubernetes", "Kubernetes Enterprise"],
            "monitors": {"alerts": [], "metrics": []},
            "status": "ok",
            "resolvers": {"ipv4": "192.0.2.53", "ipv6": "2001:db8::53"},
            "placement_group_limits": {"maximum_pgs_per_customer": 100, "maximum_linodes_per_pg": 5},
            "site_type": "core",
        })
    })
}

fn versions(call: &Call) -> Result<Vec<Value>, Reply> {
    let standard = ["1.35", "1.34", "1.33"];
    let in_tier = |ids: &[&str], tier| ids.iter().map(|id| json!({"id": id, "tier": tier})).collect();
    match call.segment("tier") {
        "" => Ok(standard.map(|id| json!({"id": id})).into()),
        tier @ "standard" => Ok(in_tier(&standard, tier)),
        tier @ "enterprise" => Ok(in_tier(&["v1.32.9+lke1", "v1.31.9+lke7"], tier)),
        _ => Err(not_found()),
    }
}

fn one(call: &Call, all: impl IntoIterator<Item = Value>) -> Answer {
    let found = all.into_iter().find(|item| item["id"] == call.segment("id"));
    Ok(Reply::json(200, &found.ok_or_else(not_found)?))
}

pub(super) fn list_versions(_: &mut Records, call: &Call) -> Answer {
    page(call, versions(call)?)
}

pub(super) fn get_version(_: &mut Records, call: &Call) -> Answer {
    one(call, versions(call)?)
}

pub(super) fn list_types(_: &mut Records, call: &Call) -> Answer {
    page(call, types())
}

pub(super) fn get_type(_: &mut Records, call: &Call) -> Answer {
    one(call, types())
}

pub(super) fn list_regions(_: &mut Records, call: &Call) -> Answer {
    page(call, regions())
}

pub(super) fn get_region(_: &mut Records, call: &Call) -> Answer {
    one(call, regions())
}

pub(super) fn list_cluster_types(_: &mut Records, call: &Call) -> Answer {
    let types = [("lke-sa", "LKE Standard Availability", 0), ("lke-ha", "LKE High Availability", 60)];
    let described = types.map(|(id, label, monthly)| {
        json!({"id": id, "label": label, "price": price(monthly), "region_prices": [], "transfer": 0})
    });
    page(call, described)
}
