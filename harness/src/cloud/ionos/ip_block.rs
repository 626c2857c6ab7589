//! Blocks of public addresses, which node pools and private clusters take theirs from.

use serde_json::json;

use super::datacenter::STATES;
use super::kind::Kind;
use super::protocol::{invalid, properties};
use crate::cloud::records::{Id, Records, with_defaults};
use crate::cloud::route::{Answer, Call, Route, route};

pub(super) static IP_BLOCK: Kind = Kind {
    name: "ipblock",
    variable: "ipblockId",
    parent: None,
    collection: "ipblocks",
    paged: true,
    states: STATES,
    resource_type: Some("ionoscloud_ipblock"),
};

pub(super) const ROUTES: &[Route] = &[
    route("ionos.IpblocksPost", create),
    route("ionos.IpblocksGet", |records, call| IP_BLOCK.list(records, call)),
    route("ionos.IpblocksFindById", |records, call| IP_BLOCK.read(records, call)),
    route("ionos.IpblocksPatch", update),
    route("ionos.IpblocksPut", update),
    route("ionos.IpblocksDelete", |records, call| IP_BLOCK.delete(records, call)),
];

const LARGEST: u64 = 254;

fn create(records: &mut Records, call: &Call) -> Answer {
    let sent = properties(call, &["location", "size"])?;
    let size = sent["size"].as_u64().filter(|size| (1..=LARGEST).contains(size));
    let size = size.ok_or_else(|| invalid("size", &format!("Must be from 1 to {LARGEST}")))?;
    let key = IP_BLOCK.new_key(records, call, &sent)?;
    // One of the 512 networks in 198.18.0.0/15, which is kept for tests.
    let network = Id::of(&key).number(9) % 512;
    let address = |host| format!("198.{}.{}.{host}", 18 + network / 256, network % 256);
    let added = json!({"ips": Vec::from_iter((1..=size).map(address)), "ipConsumers": []});
    IP_BLOCK.create(records, call, &key, with_defaults(sent, &added))
}

fn update(records: &mut Records, call: &Call) -> Answer {
    let updated = IP_BLOCK.updated(records, call, &properties(call, &[])?)?;
    let current = &IP_BLOCK.find(records, call)?.1["properties"];
    if let Some(changed) = ["location", "size", "ips"].iter().find(|name| updated[name] != current[name]) {
        return Err(invalid(changed, "Attribute is not allowed in update requests"));
    }
    IP_BLOCK.update(records, call, updated)
}
