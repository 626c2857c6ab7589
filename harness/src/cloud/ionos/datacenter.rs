//! Data centers and their LANs.

use serde_json::{Value, json};

use super::catalogue;
use super::kind::{Kind, States};
use super::node_pool::POOL;
use super::protocol::{error, id_in, invalid, page, properties};
use crate::base::http::Reply;
use crate::cloud::records::{Id, Records, with_defaults};
use crate::cloud::route::{Answer, Call, Route, route};

pub(super) const STATES: States =
    States { creating: "BUSY", updating: "BUSY", deleting: "BUSY", ready: "AVAILABLE" };

pub(super) static DATACENTER: Kind = Kind {
    name: "datacenter",
    variable: "datacenterId",
    parent: None,
    collection: "datacenters",
    paged: true,
    states: STATES,
    resource_type: Some("ionoscloud_datacenter"),
};

pub(super) static LAN: Kind = Kind {
    name: "lan",
    variable: "lanId",
    parent: Some(&DATACENTER),
    collection: "lans",
    paged: true,
    states: STATES,
    resource_type: Some("ionoscloud_lan"),
};

pub(super) const ROUTES: &[Route] = &[
    route("ionos.DatacentersPost", create),
    route("ionos.DatacentersGet", |records, call| DATACENTER.list(records, call)),
    route("ionos.DatacentersFindById", |records, call| DATACENTER.read(records, call)),
    route("ionos.DatacentersPatch", update),
    route("ionos.DatacentersPut", update),
    route("ionos.DatacentersDelete", |records, call| {
        delete_unless_used(&DATACENTER, records, call, |_| true)
    }),
    route("ionos.DatacentersLansPost", create_lan),
    route("ionos.DatacentersLansGet", |records, call| LAN.list(records, call)),
    route("ionos.DatacentersLansFindById", |records, call| LAN.read(records, call)),
    route("ionos.DatacentersLansPatch", update_lan),
    route("ionos.DatacentersLansPut", update_lan),
    route("ionos.DatacentersLansDelete", delete_lan),
    route("ionos.DatacentersLansNicsGet", |records, call| {
        let key = format!("{}/nics", LAN.find(records, call)?.0);
        Ok(Reply::json(200, &page(call, &key, Vec::new())?))
    }),
];

fn create(records: &mut Records, call: &Call) -> Answer {
    let sent = properties(call, &["location"])?;
    let key = DATACENTER.new_key(records, call, &sent)?;
    let offer = catalogue::offer();
    let added = json!({
        "version": 1,
        "features": offer["features"],
        "secAuthProtection": false,
        "cpuArchitecture": offer["cpuArchitecture"],
        "ipv6CidrBlock": format!("{}00::/56", ipv6_prefix(id_in(&key))),
    });
    DATACENTER.create(records, call, &key, with_defaults(added, &sent))
}

/// The first 56 bits of a data center's addresses, in the range that is kept for documentation.
fn ipv6_prefix(datacenter: &str) -> String {
    let id = Id::of(datacenter);
    format!("2001:db8:{}:{}", id.number(4), id.number(2))
}

fn update(records: &mut Records, call: &Call) -> Answer {
    let mut updated = DATACENTER.updated(records, call, &properties(call, &[])?)?;
    let current = &DATACENTER.find(records, call)?.1["properties"];
    if updated["location"] != current["location"] {
        return Err(invalid("location", "Attribute is not allowed in update requests"));
    }
    updated["version"] = current["version"].as_u64().unwrap_or(0).saturating_add(1).into();
    DATACENTER.update(records, call, updated)
}

/// The real service counts LANs from 1, which would make an id depend on the order of parallel requests.
fn create_lan(records: &mut Records, call: &Call) -> Answer {
    let sent = properties(call, &[])?;
    let collection = LAN.collection(records, call)?;
    let mut number = records.next_id(&format!("{collection}/{}", sent["name"])).number(3);
    while records.get(&format!("{collection}/{number}")).is_some() {
        number += 1;
    }
    let lan = with_defaults(json!({"ipFailover": [], "public": false}), &sent);
    LAN.create(records, call, &format!("{collection}/{number}"), with_addresses(call, number, lan))
}

fn update_lan(records: &mut Records, call: &Call) -> Answer {
    let sent = properties(call, &[])?;
    let mut lan = LAN.updated(records, call, &sent)?;
    if sent.get("ipv6CidrBlock").is_some_and(Value::is_null) {
        lan["ipv6CidrBlock"] = Value::Null;
    }
    LAN.update(records, call, with_addresses(call, call.segment("lanId").parse().unwrap_or(0), lan))
}

fn with_addresses(call: &Call, number: u64, mut lan: Value) -> Value {
    let subnet = number % 256;
    lan["ipv4CidrBlock"] = (lan["public"] != true).then(|| format!("10.{subnet}.222.0/23")).into();
    match lan["ipv6CidrBlock"].as_str() {
        Some("AUTO") => {
            lan["ipv6CidrBlock"] =
                format!("{}{subnet:02x}::/64", ipv6_prefix(call.segment("datacenterId"))).into();
        }
        Some("") => lan["ipv6CidrBlock"] = Value::Null,
        _ => {}
    }
    lan
}

fn delete_lan(records: &mut Records, call: &Call) -> Answer {
    let number = call.segment("lanId").parse().ok();
    delete_unless_used(&LAN, records, call, |pool| {
        pool["lans"].as_array().is_some_and(|lans| lans.iter().any(|lan| lan["id"].as_u64() == number))
    })
}

/// `uses` is asked about the properties of each node pool in the data center.
fn delete_unless_used(
    kind: &Kind,
    records: &mut Records,
    call: &Call,
    uses: impl Fn(&Value) -> bool,
) -> Answer {
    kind.find(records, call)?;
    let is_user = |pool: &Value| pool["datacenterId"] == call.segment("datacenterId") && uses(pool);
    if let Some((key, _)) = POOL.everywhere(records).find(|(_, pool)| is_user(&pool["properties"])) {
        let message =
            format!("Access Denied: the {} is delete-protected by node pool {}", kind.name, id_in(key));
        return Err(error(403, "316", &message));
    }
    kind.delete(records, call)
}
