//! Add-ons.

use serde_json::{Value, json};

use super::cluster::CLUSTER;
use super::kind::{Kind, dated};
use super::protocol::{body, invalid, items, only, required, text, without};
use super::{catalogue, pod_identity, update};
use crate::base::http::Reply;
use crate::cloud::records::Records;
use crate::cloud::route::{Answer, Call, Route, route};

pub(super) static ADDON: Kind = Kind {
    noun: "addon",
    parent: Some(&CLUSTER),
    collection: "addons",
    wrapper: "addon",
    name: "addonName",
    arn: "addonArn",
    resource_type: "aws_eks_addon",
    separator: ":",
    name_attribute: None,
};

pub(super) const ROUTES: &[Route] = &[
    route("eks.CreateAddon", create),
    route("eks.ListAddons", |records, call| ADDON.list_names(records, call, "addons")),
    route("eks.DescribeAddon", |records, call| ADDON.describe(records, call)),
    route("eks.UpdateAddon", change),
    route("eks.DeleteAddon", |records, call| {
        let addon = ADDON.delete(records, call)?;
        pod_identity::replace_owned(records, call, &addon, &[])?;
        ADDON.reply(&addon)
    }),
];

fn create(records: &mut Records, call: &Call) -> Answer {
    let sent = body(call)?;
    let name = required(&sent, "addonName")?;
    check_identities(&sent)?;
    let added = |id| {
        let addon = dated(json!({
            "status": "CREATING",
            "addonVersion": catalogue::default_addon_version(name),
            "health": {"issues": []},
            "addonArn": ADDON.arn(call, "addon", name, id),
            "namespaceConfig": {"namespace": catalogue::default_addon_namespace(name)},
        }));
        (addon, Value::Null)
    };
    let kept = without(&sent, &["resolveConflicts", "podIdentityAssociations"]);
    let before = records.clone();
    ADDON.create(records, call, name, &kept, added)?;
    // An association that is refused leaves no add-on behind.
    ADDON.reply(&associate(records, call, name, &sent).inspect_err(|_| *records = before)?)
}

fn change(records: &mut Records, call: &Call) -> Answer {
    let sent = body(call)?;
    check_identities(&sent)?;
    let mut patch = only(&sent, &["addonVersion", "serviceAccountRoleArn", "configurationValues"]);
    if sent["serviceAccountRoleArn"] == "" {
        patch["serviceAccountRoleArn"] = Value::Null;
    }
    let reply = update::start(&ADDON, records, call, "AddonUpdate", patch)?;
    associate(records, call, call.segment(ADDON.name), &sent)?;
    Ok(reply)
}

/// The keys of the associations that an object owns, if it is an add-on.
pub(super) fn owned_by(records: &Records, object: &Value) -> Vec<String> {
    let owned =
        records.all().filter(|(_, it)| it["ownerArn"].is_string() && it["ownerArn"] == object["addonArn"]);
    owned.map(|(key, _)| key.into()).collect()
}

fn check_identities(sent: &Value) -> Result<(), Reply> {
    let incomplete =
        |wanted: &Value| text(&wanted["serviceAccount"]).is_empty() || !wanted["roleArn"].is_string();
    if items(&sent["podIdentityAssociations"]).iter().any(incomplete) {
        return Err(invalid("Each pod identity association needs a serviceAccount and a roleArn."));
    }
    Ok(())
}

/// The client sends service accounts and roles. The add-on reports the ARNs of associations that it owns.
fn associate(records: &mut Records, call: &Call, name: &str, sent: &Value) -> Result<Value, Reply> {
    let (key, addon) = ADDON.find_named(records, call, name)?;
    let addon = addon.clone();
    let Some(wanted) = sent["podIdentityAssociations"].as_array() else { return Ok(addon) };
    let arns = pod_identity::replace_owned(records, call, &addon, wanted)?;
    Ok(records.patch(&key, &json!({"podIdentityAssociations": arns})))
}
