//! Updates: the changes to a cluster, or to a part of one, that a client follows by their id.

use serde_json::{Value, json};

use super::addon::ADDON;
use super::capability::CAPABILITY;
use super::cluster::CLUSTER;
use super::kind::Kind;
use super::node_group::NODE_GROUP;
use super::protocol::{TIMESTAMP, in_use, not_found, ok, page, text};
use crate::base::http::Reply;
use crate::cloud::records::{Outcome, Records, with_defaults};
use crate::cloud::route::{Answer, Call, Route, route};

pub(super) const ROUTES: &[Route] = &[route("eks.ListUpdates", list), route("eks.DescribeUpdate", describe)];

/// Where a change is in a patch, and what an update's `params` call it.
const PARAMS: [(&str, &str); 19] = [
    ("/version", "Version"),
    ("/releaseVersion", "ReleaseVersion"),
    ("/logging", "ClusterLogging"),
    ("/resourcesVpcConfig/endpointPublicAccess", "EndpointPublicAccess"),
    ("/resourcesVpcConfig/endpointPrivateAccess", "EndpointPrivateAccess"),
    ("/resourcesVpcConfig/publicAccessCidrs", "PublicAccessCidrs"),
    ("/resourcesVpcConfig/subnetIds", "Subnets"),
    ("/accessConfig/authenticationMode", "AuthenticationMode"),
    ("/upgradePolicy", "UpgradePolicy"),
    ("/encryptionConfig", "EncryptionConfig"),
    ("/kubeApiServerConfig", "KubeApiServerConfig"),
    ("/kubeSchedulerConfig", "KubeSchedulerConfig"),
    ("/kubeControllerManagerConfig", "KubeControllerManagerConfig"),
    ("/scalingConfig/minSize", "MinSize"),
    ("/scalingConfig/maxSize", "MaxSize"),
    ("/scalingConfig/desiredSize", "DesiredSize"),
    ("/addonVersion", "AddonVersion"),
    ("/serviceAccountRoleArn", "ServiceAccountRoleArn"),
    ("/configurationValues", "ConfigurationValues"),
];

/// Starts to apply a merge patch to the object that the call names, which is UPDATING meanwhile.
pub(super) fn start(
    kind: &Kind,
    records: &mut Records,
    call: &Call,
    update_type: &str,
    patch: Value,
) -> Answer {
    let (key, document) = kind.find(records, call)?;
    let status = text(&document["status"]);
    if status != "ACTIVE" {
        return Err(in_use(&format!("Cannot {update_type} because the {} is {status}", kind.noun)));
    }
    let param = |(pointer, name): &(&str, &str)| {
        let value = patch.pointer(pointer).filter(|value| !value.is_null())?;
        Some(json!({"type": name, "value": value.as_str().map_or_else(|| value.to_string(), String::from)}))
    };
    let params = PARAMS.iter().filter_map(param).collect();
    let patch = with_defaults(patch, &json!({"status": "ACTIVE"}));
    let update = record(records, &key, &key, update_type, params, Outcome::Patch(key.clone(), patch));
    records.patch(&key, &json!({"status": "UPDATING"}));
    ok(json!({"update": update}))
}

/// Files an update under `owner`. Polling either it or `subject` brings about `outcome`.
pub(super) fn record(
    records: &mut Records,
    owner: &str,
    subject: &str,
    update_type: &str,
    params: Vec<Value>,
    outcome: Outcome,
) -> Value {
    let id = records.next_id(&format!("{subject}/updates")).uuid();
    let key = format!("{owner}/updates/{id}");
    let update = json!({
        "id": id,
        "status": "InProgress",
        "type": update_type,
        "params": params,
        "createdAt": TIMESTAMP,
        "errors": [],
    });
    records
        .begin(&[&key, subject], vec![outcome, Outcome::Patch(key.clone(), json!({"status": "Successful"}))]);
    records.insert(&key, update.clone());
    update
}

/// The collection of the node group, add-on or capability that the query names, or else of the cluster.
fn collection(records: &Records, call: &Call) -> Result<String, Reply> {
    let named = [&NODE_GROUP, &ADDON, &CAPABILITY]
        .into_iter()
        .find_map(|kind| Some((kind, call.request.param(kind.name)?)));
    let (owner, _) = match named {
        Some((kind, name)) => kind.find_named(records, call, &name)?,
        None => CLUSTER.find(records, call)?,
    };
    Ok(format!("{owner}/updates"))
}

fn list(records: &mut Records, call: &Call) -> Answer {
    let ids = records.list(&collection(records, call)?).map(|(_, update)| update["id"].clone());
    ok(page(call, "updateIds", ids)?)
}

fn describe(records: &mut Records, call: &Call) -> Answer {
    let id = call.segment("updateId");
    let key = format!("{}/{id}", collection(records, call)?);
    let update = records.poll(&key).ok_or_else(|| not_found(&format!("No update found for ID: {id}")))?;
    ok(json!({"update": update}))
}
