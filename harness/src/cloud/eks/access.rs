//! Access entries, and the policies that are associated with them.

use serde_json::{Value, json};

use super::cluster::CLUSTER;
use super::kind::{Kind, claim, dated};
use super::protocol::{
    ACCOUNT, TIMESTAMP, body, in_use, invalid, invalid_request, not_found, ok, only, page, required, text,
};
use crate::cloud::records::{Records, with_defaults};
use crate::cloud::route::{Answer, Call, Route, route};

pub(super) static ENTRY: Kind = Kind {
    noun: "access entry",
    parent: Some(&CLUSTER),
    collection: "access-entries",
    wrapper: "accessEntry",
    name: "principalArn",
    arn: "accessEntryArn",
    resource_type: "aws_eks_access_entry",
    separator: ":",
    name_attribute: None,
};

pub(super) static ASSOCIATION: Kind = Kind {
    noun: "associated access policy",
    parent: Some(&ENTRY),
    collection: "access-policies",
    wrapper: "associatedAccessPolicy",
    name: "policyArn",
    arn: "",
    resource_type: "aws_eks_access_policy_association",
    separator: "#",
    name_attribute: None,
};

pub(super) const ROUTES: &[Route] = &[
    route("eks.CreateAccessEntry", create),
    route("eks.ListAccessEntries", list),
    route("eks.DescribeAccessEntry", describe),
    route("eks.UpdateAccessEntry", |records, call| {
        let key = ENTRY.find(records, call)?.0;
        ENTRY.reply(&records.patch(&key, &only(&body(call)?, &["kubernetesGroups", "username"])))
    }),
    route("eks.DeleteAccessEntry", |records, call| ENTRY.delete(records, call).and(ok(json!({})))),
    route("eks.AssociateAccessPolicy", associate),
    route("eks.ListAssociatedAccessPolicies", list_policies),
    route("eks.DisassociateAccessPolicy", |records, call| {
        ASSOCIATION.delete(records, call).and(ok(json!({})))
    }),
];

fn create(records: &mut Records, call: &Call) -> Answer {
    let sent = body(call)?;
    if CLUSTER.find(records, call)?.1["accessConfig"]["authenticationMode"] == "CONFIG_MAP" {
        return Err(invalid_request(
            "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform \
             this operation.",
        ));
    }
    let principal = required(&sent, "principalArn")?;
    let (Some(class), Some((_, name))) = (principal.split([':', '/']).nth(5), principal.rsplit_once('/'))
    else {
        return Err(invalid("The principalArn parameter format is not valid"));
    };
    if ENTRY.find_named(records, call, principal).is_ok() && !ENTRY.is_retry(records, call, principal, &sent)
    {
        return Err(in_use("The specified access entry resource is already in use on this cluster."));
    }
    let (username, groups): (String, &[&str]) = match (text(&sent["type"]), class) {
        ("EC2_LINUX" | "EC2_WINDOWS", _) => ("system:node:{{EC2PrivateDNSName}}".into(), &["system:nodes"]),
        ("EC2" | "FARGATE_LINUX" | "HYBRID_LINUX", _) => {
            ("system:node:{{SessionName}}".into(), &["system:nodes"])
        }
        (_, "role") => (format!("arn:aws:sts::{ACCOUNT}:assumed-role/{name}/{{{{SessionName}}}}"), &[]),
        _ => (principal.into(), &[]),
    };
    let added = |id| {
        let entry = dated(json!({
            "kubernetesGroups": groups,
            "accessEntryArn": ENTRY.arn(call, "access-entry", &format!("{class}/{ACCOUNT}/{name}"), id),
            "username": username,
            "type": "STANDARD",
        }));
        (entry, Value::Null)
    };
    ENTRY.reply(&ENTRY.create(records, call, principal, &sent, added)?)
}

/// An import starts with this read, so from here on a resource may stand for the creator's entry.
fn describe(records: &mut Records, call: &Call) -> Answer {
    let key = ENTRY.find(records, call)?.0;
    claim(records, &key);
    ENTRY.describe(records, call)
}

/// This is the only read of an association, so it claims them as `describe` claims an entry.
fn list_policies(records: &mut Records, call: &Call) -> Answer {
    let associations: Vec<Value> = ASSOCIATION.all(records, call)?.cloned().collect();
    for association in &associations {
        let key = ASSOCIATION.key(records, call, text(&association["policyArn"]))?;
        claim(records, &key);
    }
    about_entry(call, page(call, "associatedAccessPolicies", associations)?)
}

fn list(records: &mut Records, call: &Call) -> Answer {
    let policy = call.request.param("associatedPolicyArn");
    let has_policy = |principal: &Value| {
        let key = ENTRY.key(records, call, text(principal)).unwrap_or_default();
        policy.as_ref().is_none_or(|policy| records.under(&key).any(|(_, held)| held["policyArn"] == *policy))
    };
    let principals = ENTRY.all(records, call)?.map(|entry| entry["principalArn"].clone());
    ok(page(call, "accessEntries", principals.filter(has_policy))?)
}

/// Associating a policy again replaces its scope.
fn associate(records: &mut Records, call: &Call) -> Answer {
    let sent = body(call)?;
    let policy = required(&sent, "policyArn")?;
    required(&sent["accessScope"], "type")?;
    let key = ASSOCIATION.key(records, call, policy)?;
    if !policy.contains(":cluster-access-policy/") {
        return Err(not_found("The specified policyArn could not be found."));
    }
    let association = association(policy, &sent["accessScope"]);
    records.insert(&key, association.clone());
    claim(records, &key);
    about_entry(call, json!({ASSOCIATION.wrapper: association}))
}

pub(super) fn association(policy: &str, scope: &Value) -> Value {
    json!({
        "policyArn": policy,
        "accessScope": with_defaults(json!({"namespaces": []}), scope),
        "associatedAt": TIMESTAMP,
        "modifiedAt": TIMESTAMP,
    })
}

fn about_entry(call: &Call, fields: Value) -> Answer {
    let entry = json!({"clusterName": call.segment(CLUSTER.name), "principalArn": call.segment(ENTRY.name)});
    ok(with_defaults(entry, &fields))
}
