//! Fargate profiles.

use serde_json::{Value, json};

use super::cluster::CLUSTER;
use super::kind::Kind;
use super::protocol::{TIMESTAMP, body, items, required};
use crate::cloud::records::{Records, with_defaults};
use crate::cloud::route::{Answer, Call, Route, route};

pub(super) static PROFILE: Kind = Kind {
    noun: "Fargate Profile",
    parent: Some(&CLUSTER),
    collection: "fargate-profiles",
    wrapper: "fargateProfile",
    name: "fargateProfileName",
    arn: "fargateProfileArn",
    resource_type: "aws_eks_fargate_profile",
    separator: ":",
    name_attribute: None,
};

pub(super) const ROUTES: &[Route] = &[
    route("eks.CreateFargateProfile", create),
    route("eks.ListFargateProfiles", |records, call| {
        PROFILE.list_names(records, call, "fargateProfileNames")
    }),
    route("eks.DescribeFargateProfile", |records, call| PROFILE.describe(records, call)),
    route("eks.DeleteFargateProfile", |records, call| PROFILE.reply(&PROFILE.delete(records, call)?)),
];

fn create(records: &mut Records, call: &Call) -> Answer {
    let mut sent = body(call)?;
    let labelled = |selector| with_defaults(json!({"labels": {}}), selector);
    sent["selectors"] = items(&sent["selectors"]).iter().map(labelled).collect();
    let name = required(&sent, "fargateProfileName")?;
    required(&sent, "podExecutionRoleArn")?;
    let subnets = CLUSTER.find(records, call)?.1["resourcesVpcConfig"]["subnetIds"].clone();
    let added = |id| {
        let profile = json!({
            "fargateProfileArn": PROFILE.arn(call, "fargateprofile", name, id),
            "createdAt": TIMESTAMP,
            "subnets": subnets,
            "status": "CREATING",
            "health": {"issues": []},
        });
        (profile, Value::Null)
    };
    PROFILE.reply(&PROFILE.create(records, call, name, &sent, added)?)
}
