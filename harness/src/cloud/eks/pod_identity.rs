//! Pod identity associations.

use serde_json::{Value, json};

use super::cluster::CLUSTER;
use super::kind::{Kind, dated};
use super::protocol::{ACCOUNT, arn, body, in_use, ok, only, page, region, required, text};
use crate::base::http::Reply;
use crate::cloud::records::{Records, with_defaults};
use crate::cloud::route::{Answer, Call, Route, route};

pub(super) static ASSOCIATION: Kind = Kind {
    noun: "association",
    parent: Some(&CLUSTER),
    collection: "pod-identity-associations",
    wrapper: "association",
    name: "associationId",
    arn: "associationArn",
    resource_type: "aws_eks_pod_identity_association",
    separator: ",",
    name_attribute: None,
};

pub(super) const ROUTES: &[Route] = &[
    route("eks.CreatePodIdentityAssociation", |records, call| {
        ASSOCIATION.reply(&create(records, call, &body(call)?)?)
    }),
    route("eks.ListPodIdentityAssociations", list),
    route("eks.DescribePodIdentityAssociation", |records, call| ASSOCIATION.describe(records, call)),
    route("eks.UpdatePodIdentityAssociation", update),
    route("eks.DeletePodIdentityAssociation", |records, call| {
        ASSOCIATION.reply(&ASSOCIATION.delete(records, call)?)
    }),
];

fn create(records: &mut Records, call: &Call, sent: &Value) -> Result<Value, Reply> {
    let (namespace, account) = (required(sent, "namespace")?, required(sent, "serviceAccount")?);
    required(sent, "roleArn")?;
    let cluster_key = CLUSTER.find(records, call)?.0;
    let taken = ASSOCIATION
        .all(records, call)?
        .find(|other| other["namespace"] == namespace && other["serviceAccount"] == account);
    let name = match taken.map(|other| text(&other["associationId"])) {
        Some(id) if !ASSOCIATION.is_retry(records, call, id, sent) => {
            return Err(in_use(&format!("Association already exists: {id}")));
        }
        Some(id) => id.to_string(),
        None => format!("a-{}", records.next_id(&format!("{cluster_key}/{namespace}:{account}")).hex(17)),
    };
    let cluster = call.segment(CLUSTER.name);
    let added = dated(json!({
        "associationArn": arn(call, &format!("podidentityassociation/{cluster}/{name}")),
        "disableSessionTags": false,
        "externalId": format!("{}/{ACCOUNT}/{cluster}/{namespace}/{account}", region(call.request)),
    }));
    ASSOCIATION.create(records, call, &name, sent, |_| (added, Value::Null))
}

fn list(records: &mut Records, call: &Call) -> Answer {
    let filters = ["namespace", "serviceAccount"].map(|field| (field, call.request.param(field)));
    let wanted = |association: &&Value| {
        filters.iter().all(|(field, value)| value.as_ref().is_none_or(|value| association[field] == *value))
    };
    let summary =
        ["clusterName", "namespace", "serviceAccount", "associationArn", "associationId", "ownerArn"];
    let found = ASSOCIATION.all(records, call)?.filter(wanted).map(|association| only(association, &summary));
    ok(page(call, "associations", found)?)
}

fn update(records: &mut Records, call: &Call) -> Answer {
    let sent = body(call)?;
    let mut patch = only(&sent, &["roleArn", "disableSessionTags", "targetRoleArn", "policy"]);
    for cleared in ["targetRoleArn", "policy"].into_iter().filter(|field| sent[field] == "") {
        patch[cleared] = Value::Null;
    }
    let key = ASSOCIATION.find(records, call)?.0;
    ASSOCIATION.reply(&records.patch(&key, &patch))
}

/// Makes `wanted` the associations that an add-on owns, and returns their ARNs.
pub(super) fn replace_owned(
    records: &mut Records,
    call: &Call,
    addon: &Value,
    wanted: &[Value],
) -> Result<Vec<Value>, Reply> {
    let owned = ASSOCIATION.all(records, call)?.filter(|other| other["ownerArn"] == addon["addonArn"]);
    let keys = owned.map(|other| ASSOCIATION.key(records, call, text(&other["associationId"])));
    for key in keys.collect::<Result<Vec<_>, _>>()? {
        records.remove(&key);
    }
    let owner = json!({"ownerArn": addon["addonArn"], "namespace": addon["namespaceConfig"]["namespace"]});
    let arn = |sent| Ok(create(records, call, &with_defaults(owner.clone(), sent))?["associationArn"].take());
    wanted.iter().map(arn).collect()
}
