//! Reaching a cluster's control plane: kubeconfig, endpoints and dashboard.

use base64::prelude::*;
use serde_json::{Value, json};

use super::clusters::find;
use super::errors::{body, done, ensure, error, not_found};
use super::listing::page;
use crate::base::http::Reply;
use crate::base::json::text;
use crate::cloud::records::{Id, Records};
use crate::cloud::route::{Answer, Call};
use crate::cloud::{CLUSTER_PORTS, pki};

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
    page(call, CLUSTER_PORTS.map(|port| json!({"endpoint": format!("https://{host}:{port}")})))
}

pub(super) fn dashboard(records: &mut Records, call: &Call) -> Answer {
    let (_, cluster) = find(records, call)?;
    let url = format!("https://{}.dashboard.linodelke.net", text(&cluster["mock"]["uuid"]));
    Ok(Reply::json(200, &json!({"url": url})))
}
