//! Managed node groups.

use serde_json::{Value, json};

use super::cluster::CLUSTER;
use super::kind::{Kind, dated};
use super::protocol::{body, invalid, items, only, required, text};
use super::update;
use crate::base::http::Reply;
use crate::cloud::records::{Id, Records, with_defaults};
use crate::cloud::route::{Answer, Call, Route, route};

pub(super) static NODE_GROUP: Kind = Kind {
    noun: "node group",
    parent: Some(&CLUSTER),
    collection: "node-groups",
    wrapper: "nodegroup",
    name: "nodegroupName",
    arn: "nodegroupArn",
    resource_type: "aws_eks_node_group",
    separator: ":",
    name_attribute: None,
};

pub(super) const ROUTES: &[Route] = &[
    route("eks.CreateNodegroup", create),
    route("eks.ListNodegroups", |records, call| NODE_GROUP.list_names(records, call, "nodegroups")),
    route("eks.DescribeNodegroup", |records, call| NODE_GROUP.describe(records, call)),
    route("eks.DeleteNodegroup", |records, call| NODE_GROUP.reply(&NODE_GROUP.delete(records, call)?)),
    route("eks.UpdateNodegroupConfig", update_config),
    route("eks.UpdateNodegroupVersion", update_version),
];

/// The default quota of nodes in a group.
const MOST_NODES: u64 = 450;

fn create(records: &mut Records, call: &Call) -> Answer {
    let mut sent = body(call)?;
    let cluster_version = CLUSTER.find(records, call)?.1["version"].clone();
    sent["scalingConfig"] = scaling(&json!({"minSize": 1, "maxSize": 2, "desiredSize": 2}), &sent)?;
    sent["launchTemplate"] = launch_template(&sent["launchTemplate"]);
    let name = required(&sent, "nodegroupName")?;
    required(&sent, "nodeRole")?;
    if items(&sent["subnets"]).is_empty() {
        return Err(invalid("subnets is required."));
    }
    let version = sent["version"].as_str().unwrap_or(text(&cluster_version));
    let added = |id: Id| {
        let mut group = dated(json!({
            "nodegroupArn": NODE_GROUP.arn(call, "nodegroup", name, id),
            "version": version,
            "releaseVersion": release(version),
            "status": "CREATING",
            "capacityType": "ON_DEMAND",
            "amiType": "AL2023_x86_64_STANDARD",
            "labels": {},
            "health": {"issues": []},
        }));
        if sent["updateConfig"]["maxUnavailablePercentage"].is_null() {
            group["updateConfig"] = json!({"maxUnavailable": 1});
        }
        if sent["launchTemplate"].is_null() {
            group = with_defaults(group, &json!({"instanceTypes": ["t3.medium"], "diskSize": 20}));
        }
        let mut resources = json!({"autoScalingGroups": [{"name": format!("eks-{name}-{}", id.uuid())}]});
        if sent["remoteAccess"].is_object() {
            resources["remoteAccessSecurityGroup"] = format!("sg-0{}", id.hex(16)).into();
        }
        (group, json!({"resources": resources}))
    };
    NODE_GROUP.reply(&NODE_GROUP.create(records, call, name, &sent, added)?)
}

fn release(version: &str) -> String {
    format!("{version}.0-20260101")
}

/// A client gives a template's name or its id, and the service reports both.
fn launch_template(sent: &Value) -> Value {
    let Some(given) = sent["name"].as_str().or(sent["id"].as_str()) else { return Value::Null };
    with_defaults(
        json!({"name": given, "version": "1", "id": format!("lt-0{}", Id::of(given).hex(16))}),
        sent,
    )
}

fn scaling(current: &Value, sent: &Value) -> Result<Value, Reply> {
    let config = with_defaults(current.clone(), &sent["scalingConfig"]);
    match ["minSize", "desiredSize", "maxSize"].map(|field| config[field].as_u64()) {
        [Some(min), Some(desired), _] if min > desired => {
            Err(invalid(&format!("Minimum capacity {min} can't be greater than desired size {desired}")))
        }
        [_, Some(desired), Some(max)] if desired > max => {
            Err(invalid(&format!("Desired capacity {desired} can't be greater than max size {max}")))
        }
        [Some(_), Some(_), Some(1..=MOST_NODES)] => Ok(config),
        _ => Err(invalid(&format!("Sizes must not be negative, and maxSize must be from 1 to {MOST_NODES}"))),
    }
}

fn update_config(records: &mut Records, call: &Call) -> Answer {
    let sent = body(call)?;
    let group = NODE_GROUP.find(records, call)?.1;
    let mut patch = only(&sent, &["nodeRepairConfig", "warmPoolConfig"]);
    if !sent["scalingConfig"].is_null() {
        patch["scalingConfig"] = scaling(&group["scalingConfig"], &sent)?;
    }
    if sent["updateConfig"].is_object() {
        // The two limits exclude each other, so the one that is not sent goes.
        let neither = json!({"maxUnavailable": null, "maxUnavailablePercentage": null});
        patch["updateConfig"] = with_defaults(neither, &sent["updateConfig"]);
    }
    if sent["labels"].is_object() {
        let removed = items(&sent["labels"]["removeLabels"]).iter().map(|key| (text(key), Value::Null));
        patch["labels"] = with_defaults(removed.collect(), &sent["labels"]["addOrUpdateLabels"]);
    }
    if sent["taints"].is_object() {
        let [added, removed] =
            ["addOrUpdateTaints", "removeTaints"].map(|field| items(&sent["taints"][field]));
        let untouched = |taint: &&Value| {
            !added.iter().chain(removed).any(|t| t["key"] == taint["key"] && t["effect"] == taint["effect"])
        };
        patch["taints"] = items(&group["taints"]).iter().filter(untouched).chain(added).cloned().collect();
    }
    update::start(&NODE_GROUP, records, call, "ConfigUpdate", patch)
}

fn update_version(records: &mut Records, call: &Call) -> Answer {
    let sent = body(call)?;
    let version = sent["version"].as_str().unwrap_or(text(&CLUSTER.find(records, call)?.1["version"]));
    let latest = json!({"version": version, "releaseVersion": release(version)});
    let patch = with_defaults(latest, &only(&sent, &["releaseVersion", "launchTemplate"]));
    update::start(&NODE_GROUP, records, call, "VersionUpdate", patch)
}

/// The names of the nodes in the groups of the cluster at `cluster_key`.
pub(super) fn nodes(records: &Records, cluster_key: &str) -> Vec<String> {
    let of_group = |(key, group): (&str, &Value)| {
        let subnet = Id::of(key).number(4);
        let (a, b) = (subnet / 100, subnet % 100 * 2);
        let size = group["scalingConfig"]["desiredSize"].as_u64().unwrap_or(0);
        (0..size).map(move |n| format!("ip-10-{a}-{}-{}.ec2.internal", b + n / 250, n % 250 + 4))
    };
    records.list(&format!("{cluster_key}/{}", NODE_GROUP.collection)).flat_map(of_group).collect()
}
