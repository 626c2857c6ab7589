//! What is on offer: locations, and a few public images in each.

use serde_json::{Value, json};

use super::protocol::{TIMESTAMP, collection, depth, error_for_status, href, passes_filters};
use crate::base::http::Reply;
use crate::base::json::text;
use crate::cloud::records::{Id, Records, merge};
use crate::cloud::route::{Answer, Call, Route, route};

pub(super) const ROUTES: &[Route] = &[
    route("ionos.LocationsGet", |_, call| list(call, "locations", locations(call))),
    route("ionos.LocationsFindByRegionId", list_region),
    route("ionos.LocationsFindByRegionIdAndId", |_, call| {
        one(locations(call), &format!("{}/{}", call.segment("regionId"), call.segment("locationId")))
    }),
    route("ionos.ImagesGet", |_, call| list(call, "images", images(call))),
    route("ionos.ImagesFindById", |_, call| one(images(call), call.segment("imageId"))),
];

const LOCATIONS: [(&str, &str); 10] = [
    ("de/fkb", "karlsruhe"),
    ("de/fra", "frankfurt"),
    ("de/txl", "berlin"),
    ("es/vit", "logrono"),
    ("fr/par", "paris"),
    ("gb/bhx", "worcester"),
    ("gb/lhr", "london"),
    ("us/ewr", "newark"),
    ("us/las", "lasvegas"),
    ("us/mci", "lenexa"),
];

/// Each image's name and aliases.
const IMAGES: [(&str, [&str; 2]); 2] = [
    ("ubuntu-24.04-server-cloudimg-amd64", ["ubuntu:24.04", "ubuntu:latest"]),
    ("debian-12-genericcloud-amd64", ["debian:12", "debian:latest"]),
];

/// What every location offers, and so every data center.
pub(super) fn offer() -> Value {
    let cpu =
        |family, vendor| json!({"cpuFamily": family, "maxCores": 62, "maxRam": 235_520, "vendor": vendor});
    json!({
        "features": ["acronis-api-v2", "cloud-init", "flow-logs", "k8s", "ssd", "ssd-storage-zoning"],
        "cpuArchitecture": [cpu("INTEL_SKYLAKE", "GenuineIntel"), cpu("AMD_EPYC", "AuthenticAMD")],
    })
}

fn item(call: &Call, kind: &str, id: &str, properties: Value) -> Value {
    let metadata = json!({"createdDate": TIMESTAMP, "lastModifiedDate": TIMESTAMP, "state": "AVAILABLE"});
    let href = href(call, &format!("{kind}s/{id}"));
    json!({"id": id, "type": kind, "href": href, "metadata": metadata, "properties": properties})
}

fn locations(call: &Call) -> Vec<Value> {
    let aliases = IMAGES.map(|(_, aliases)| aliases).concat();
    let location = |(id, name)| {
        let mut properties = json!({"name": name, "imageAliases": aliases});
        merge(&mut properties, &offer());
        item(call, "location", id, properties)
    };
    LOCATIONS.map(location).into()
}

fn images(call: &Call) -> Vec<Value> {
    let mut all = Vec::new();
    for (location, _) in LOCATIONS {
        for (name, aliases) in IMAGES {
            let mut properties = json!({
                "name": name,
                "location": location,
                "size": 4.0,
                "licenceType": "LINUX",
                "imageType": "HDD",
                "public": true,
                "imageAliases": aliases,
                "cloudInit": "V1",
            });
            for part in ["cpu", "ram", "nic", "discVirtio", "discScsi"] {
                properties[format!("{part}HotPlug")] = json!(part != "discScsi");
                properties[format!("{part}HotUnplug")] = json!(["nic", "discVirtio"].contains(&part));
            }
            all.push(item(call, "image", &Id::of(&format!("{location}/{name}")).uuid(), properties));
        }
    }
    all
}

fn list(call: &Call, key: &str, mut items: Vec<Value>) -> Answer {
    items.retain(|item| passes_filters(call, item));
    if depth(call)? == 0 {
        for item in &mut items {
            merge(item, &json!({"metadata": null, "properties": null}));
        }
    }
    Ok(Reply::json(200, &collection(call, key, items)))
}

fn list_region(_: &mut Records, call: &Call) -> Answer {
    let region = call.segment("regionId");
    let mut locations = locations(call);
    locations.retain(|location| text(&location["id"]).split('/').next() == Some(region));
    if locations.is_empty() {
        return Err(error_for_status(404));
    }
    list(call, &format!("locations/{region}"), locations)
}

fn one(items: Vec<Value>, id: &str) -> Answer {
    let found = items.iter().find(|item| item["id"] == id);
    Ok(Reply::json(200, found.ok_or_else(|| error_for_status(404))?))
}
