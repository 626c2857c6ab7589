//! Capabilities: ACK, kro and Argo CD, run by EKS for a cluster.

use serde_json::{Value, json};

use super::cluster::CLUSTER;
use super::kind::{Kind, dated};
use super::protocol::{ACCOUNT, body, items, ok, only, page, region, required, without};
use super::update;
use crate::cloud::records::{Id, Records};
use crate::cloud::route::{Answer, Call, Route, route};

pub(super) static CAPABILITY: Kind = Kind {
    noun: "capability",
    parent: Some(&CLUSTER),
    collection: "capabilities",
    wrapper: "capability",
    name: "capabilityName",
    arn: "arn",
    resource_type: "aws_eks_capability",
    separator: ",",
    name_attribute: Some("/capability_name"),
};

pub(super) const ROUTES: &[Route] = &[
    route("eks.CreateCapability", create),
    route("eks.ListCapabilities", |records, call| {
        let summary = ["capabilityName", "arn", "type", "status", "version", "createdAt", "modifiedAt"];
        ok(page(call, "capabilities", CAPABILITY.all(records, call)?.map(|held| only(held, &summary)))?)
    }),
    route("eks.DescribeCapability", |records, call| CAPABILITY.describe(records, call)),
    route("eks.UpdateCapability", change),
    route("eks.DeleteCapability", |records, call| CAPABILITY.reply(&CAPABILITY.delete(records, call)?)),
];

fn create(records: &mut Records, call: &Call) -> Answer {
    let sent = body(call)?;
    let (name, class) = (required(&sent, "capabilityName")?, required(&sent, "type")?);
    required(&sent, "roleArn")?;
    let added = |id: Id| {
        let mut capability = dated(json!({
            "arn": CAPABILITY.arn(call, "capability", &format!("{}/{name}", class.to_lowercase()), id),
            "status": "CREATING",
            "version": "1.0.0-eks-1",
            "health": {"issues": []},
        }));
        if sent["configuration"]["argoCd"].is_object() {
            let (region, application) = (region(call.request), id.hex(16));
            capability["configuration"]["argoCd"] = json!({
                "namespace": "argocd",
                "awsIdc": {
                    "idcRegion": region,
                    "idcManagedApplicationArn": format!("arn:aws:sso::{ACCOUNT}:application/apl-{application}"),
                },
                "serverUrl": format!("https://{}.eks-capabilities.{region}.amazonaws.com", id.hex(48)),
            });
        }
        (capability, Value::Null)
    };
    CAPABILITY.reply(&CAPABILITY.create(records, call, name, &sent, added)?)
}

fn change(records: &mut Records, call: &Call) -> Answer {
    let sent = body(call)?;
    let current = &CAPABILITY.find(records, call)?.1["configuration"]["argoCd"];
    let mut patch = only(&sent, &["roleArn", "configuration", "deletePropagationPolicy"]);
    let argo = &sent["configuration"]["argoCd"];
    if argo.is_object() {
        let mut changed = without(argo, &["rbacRoleMappings"]);
        if argo["rbacRoleMappings"].is_object() {
            changed["rbacRoleMappings"] =
                role_mappings(&current["rbacRoleMappings"], &argo["rbacRoleMappings"]);
        }
        patch["configuration"]["argoCd"] = changed;
    }
    update::start(&CAPABILITY, records, call, "CapabilityUpdate", patch)
}

/// A role that is added replaces the one of its name. One that is removed loses the identities listed.
fn role_mappings(current: &Value, change: &Value) -> Value {
    let [added, removed] =
        ["addOrUpdateRoleMappings", "removeRoleMappings"].map(|field| items(&change[field]));
    let remaining = |mapping: &Value| {
        let same_role = |other: &&Value| other["role"] == mapping["role"];
        let gone: Vec<&Value> =
            removed.iter().filter(same_role).flat_map(|m| items(&m["identities"])).collect();
        let kept: Vec<&Value> =
            items(&mapping["identities"]).iter().filter(|id| !gone.contains(id)).collect();
        let stays = !kept.is_empty() && !added.iter().any(|other| same_role(&other));
        stays.then(|| json!({"role": mapping["role"], "identities": kept}))
    };
    items(current).iter().filter_map(remaining).chain(added.iter().cloned()).collect()
}
