//! The list of addresses that may reach a cluster's control plane.

use std::net::IpAddr;

use serde_json::{Value, json};

use super::clusters::find;
use super::errors::{body, done, ensure, invalid};
use crate::base::http::Reply;
use crate::cloud::records::{Id, Records, with_defaults};
use crate::cloud::route::{Answer, Call};

pub(super) fn key(cluster: &Value) -> String {
    format!("acls/{}", cluster["id"])
}

/// An address or a range in a family of `bits` bits, written as the service gives it back: always as a range.
fn range(sent: &Value, bits: u8) -> Option<String> {
    let sent = sent.as_str()?;
    let (address, prefix) = match sent.split_once('/') {
        Some((address, prefix)) => (address, prefix.parse().ok()?),
        None => (sent, bits),
    };
    let in_family = address.parse::<IpAddr>().ok()?.is_ipv4() == (bits == 32);
    (in_family && prefix <= bits).then(|| format!("{address}/{prefix}"))
}

/// Replaces a cluster's ACL. One that is sent without addresses has null in their place.
pub(super) fn set(records: &mut Records, cluster: &Value, sent: &Value) -> Result<(), Reply> {
    let mut acl = with_defaults(json!({"enabled": false, "revision-id": "", "addresses": null}), sent);
    ensure(acl["enabled"].is_boolean(), "acl.enabled", "Must be a boolean")?;
    if !acl["addresses"].is_null() {
        let mut addresses = with_defaults(json!({"ipv4": [], "ipv6": []}), &acl["addresses"]);
        for (family, bits) in [("ipv4", 32), ("ipv6", 128)] {
            let list = addresses[family].as_array();
            let ranges: Option<Vec<_>> =
                list.and_then(|list| list.iter().map(|it| range(it, bits)).collect());
            let refusal =
                || invalid(&format!("acl.addresses.{family}"), "Must be a list of addresses or CIDR ranges");
            addresses[family] = json!(ranges.ok_or_else(refusal)?);
        }
        acl["addresses"] = addresses;
    }
    if acl["revision-id"] == "" {
        acl["revision-id"] = json!(Id::of(&acl.to_string()).hex(32));
    }
    records.insert(&key(cluster), acl);
    Ok(())
}

pub(super) fn get(records: &mut Records, call: &Call) -> Answer {
    let (_, cluster) = find(records, call)?;
    let unset = json!({"enabled": false, "addresses": {"ipv4": [], "ipv6": []}});
    Ok(Reply::json(200, &json!({"acl": records.get(&key(&cluster)).unwrap_or(&unset)})))
}

pub(super) fn update(records: &mut Records, call: &Call) -> Answer {
    let (_, cluster) = find(records, call)?;
    set(records, &cluster, &body(call)?["acl"])?;
    get(records, call)
}

pub(super) fn delete(records: &mut Records, call: &Call) -> Answer {
    let (_, cluster) = find(records, call)?;
    records.remove(&key(&cluster));
    done()
}
