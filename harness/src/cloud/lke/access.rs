//! Reaching a cluster's control plane: kubeconfig, endpoints, dashboard and ACL.

use std::net::IpAddr;

use base64::prelude::*;
use serde_json::{Value, json};

use super::clusters::find;
use super::errors::{body, done, ensure, error, not_found};
use super::listing::page;
use crate::cloud::pki;
use crate::cloud::records::{Id, Records, with_defaults};
use crate::cloud::route::{Answer, Call};
use crate::http::Reply;
use crate::json::text;

pub(super) fn host(cluster: &Value) -> String {
    format!("{}.{}.linodelke.net", text(&cluster["mock"]["uuid"]), text(&cluster["region"]))
}

/// The cluster, once its control plane is up. Until then `what` is unavailable.
fn reachable(records: &mut Records, call: &Call, what: &str) -> Result<Value, Reply> {
    let (key, _) = find(records, call)?;
    let cluster = records.poll(&key).ok_or_else(not_found)?;
    if cluster["mock"]["reachable"] != true {
        return Err(error(503, &format!("Cluster {what} not yet available. Please try again later.")));
    }
    Ok(cluster.clone())
}

pub(super) fn kubeconfig(records: &mut Records, call: &Call) -> Answer {
    let cluster = reachable(records, call, "kubeconfig is")?;
    let (name, host) = (format!("lke{}", cluster["id"]), host(&cluster));
    let (authority, token) = (pki::cluster_ca_data(&host), text(&cluster["mock"]["token"]));
    let yaml = format!(
        "
apiVersion: v1
kind: Config
preferences: {{}}

clusters:
- cluster:
    certificate-authority-data: {authority}
    server: https://{host}:443
  name: {name}

users:
- name: {name}-admin
  user:
    as-user-extra: {{}}
    token: provoke-{token}

contexts:
- context:
    cluster: {name}
    namespace: default
    user: {name}-admin
  name: {name}-ctx

current-context: {name}-ctx
"
    );
    Ok(Reply::json(200, &json!({"kubeconfig": BASE64_STANDARD.encode(yaml)})))
}

/// Gives the kubeconfig a new token.
pub(super) fn revoke(records: &mut Records, call: &Call) -> Answer {
    let (key, mut cluster) = find(records, call)?;
    cluster["mock"]["token"] = json!(Id::of(text(&cluster["mock"]["token"])).hex(40));
    records.insert(&key, cluster);
    done()
}

pub(super) fn regenerate(records: &mut Records, call: &Call) -> Answer {
    let sent = body(call)?;
    let asked = sent["kubeconfig"] == true || sent["servicetoken"] == true;
    ensure(asked, "kubeconfig", "At least one of kubeconfig and servicetoken is required")?;
    revoke(records, call)
}

pub(super) fn api_endpoints(records: &mut Records, call: &Call) -> Answer {
    let host = host(&reachable(records, call, "API Endpoints are")?);
    page(call, [json!({"endpoint": format!("https://{host}:443")})])
}

pub(super) fn dashboard(records: &mut Records, call: &Call) -> Answer {
    let (_, cluster) = find(records, call)?;
    let url = format!("https://{}.dashboard.linodelke.net", text(&cluster["mock"]["uuid"]));
    Ok(Reply::json(200, &json!({"url": url})))
}

pub(super) fn acl_key(cluster: &Value) -> String {
    format!("acls/{}", cluster["id"])
}

fn no_acl() -> Value {
    json!({"enabled": false, "addresses": {"ipv4": [], "ipv6": []}})
}

/// Replaces a cluster's ACL.
pub(super) fn set_acl(records: &mut Records, cluster: &Value, sent: &Value) -> Result<(), Reply> {
    let acl = with_defaults(no_acl(), sent);
    ensure(acl["enabled"].is_boolean(), "acl.enabled", "Must be a boolean")?;
    for (family, bits) in [("ipv4", 32), ("ipv6", 128)] {
        let in_family = |range: &Value| {
            let (address, prefix) = text(range).split_once('/').unwrap_or((text(range), "0"));
            address.parse::<IpAddr>().is_ok_and(|address| address.is_ipv4() == (bits == 32))
                && prefix.parse::<u8>().is_ok_and(|prefix| prefix <= bits)
        };
        let valid = acl["addresses"][family].as_array().is_some_and(|ranges| ranges.iter().all(in_family));
        ensure(valid, &format!("acl.addresses.{family}"), "Must be a list of addresses or CIDR ranges")?;
    }
    let revision = json!({"revision-id": Id::of(&acl.to_string()).hex(32)});
    records.insert(&acl_key(cluster), with_defaults(revision, &acl));
    Ok(())
}

pub(super) fn get_acl(records: &mut Records, call: &Call) -> Answer {
    let (_, cluster) = find(records, call)?;
    Ok(Reply::json(200, &json!({"acl": records.get(&acl_key(&cluster)).unwrap_or(&no_acl())})))
}

pub(super) fn update_acl(records: &mut Records, call: &Call) -> Answer {
    let (_, cluster) = find(records, call)?;
    set_acl(records, &cluster, &body(call)?["acl"])?;
    get_acl(records, call)
}

pub(super) fn delete_acl(records: &mut Records, call: &Call) -> Answer {
    let (_, cluster) = find(records, call)?;
    records.remove(&acl_key(&cluster));
    done()
}
