//! Workloads roll out in full.

use serde_json::{Value, json};

use super::{Control, Id, Result, explained, now, suffix, text};

const REVISION: &str = "deployment.kubernetes.io/revision";
const HASH: &str = "pod-template-hash";

pub(super) async fn deployment(control: &mut Control<'_>, id: &Id, deployment: &Value) -> Result<()> {
    if deployment["spec"]["paused"] == true {
        return control.set_status(id, counts(deployment, 0, &[])).await;
    }
    let hash = template_hash(deployment);
    let name = format!("{}-{hash}", &id.name[..id.name.floor_char_boundary(240)]);
    let current = Id::new("apps/v1", "replicasets", id.namespace.as_deref(), &name);
    let (mut revision, mut exists) = (0, false);
    let owned = control.ledger.dependents(text(&deployment["metadata"]["uid"]));
    for set in owned.iter().filter(|set| set.resource == current.resource) {
        let Some(found) = control.get(set).await? else { continue };
        let number: u64 = text(&found["metadata"]["annotations"][REVISION]).parse().unwrap_or(0);
        if *set == current {
            (revision, exists) = (revision.max(number), true);
        } else {
            revision = revision.max(number + 1);
            if replicas(&found) > 0 {
                control.patch(set, json!({"spec": {"replicas": 0}})).await?;
            }
        }
    }
    let annotations = json!({REVISION: revision.max(1).to_string()});
    let mut set = replica_set_of(deployment, &hash);
    set["metadata"]["annotations"] = annotations.clone();
    if exists {
        control.patch(&current, set).await?;
    } else {
        control.create(&current, set).await?;
    }

    let fields = ["replicas", "updatedReplicas", "readyReplicas", "availableReplicas"];
    let mut status = counts(deployment, replicas(deployment), &fields);
    let conditions = [
        ("Available", "MinimumReplicasAvailable", "Deployment has minimum availability."),
        (
            "Progressing",
            "NewReplicaSetAvailable",
            &format!("ReplicaSet \"{name}\" has successfully progressed."),
        ),
    ];
    status["conditions"] = json!(conditions.map(|(kind, reason, message)| {
        let mut condition = explained(kind, reason, message);
        condition["lastUpdateTime"] = now().into();
        condition
    }));
    // Through the status, an annotation does not count as a new generation.
    control.patch_status(id, json!({"metadata": {"annotations": annotations}, "status": status})).await
}

/// Also serves for a ReplicationController.
pub(super) async fn replica_set(control: &Control<'_>, id: &Id, set: &Value) -> Result<()> {
    let fields = ["replicas", "fullyLabeledReplicas", "readyReplicas", "availableReplicas"];
    control.set_status(id, counts(set, replicas(set), &fields)).await
}

pub(super) async fn stateful_set(control: &Control<'_>, id: &Id, set: &Value) -> Result<()> {
    let fields = ["replicas", "currentReplicas", "updatedReplicas", "readyReplicas", "availableReplicas"];
    let mut status = counts(set, replicas(set), &fields);
    for field in ["currentRevision", "updateRevision"] {
        status[field] = format!("{}-{}", id.name, template_hash(set)).into();
    }
    control.set_status(id, status).await
}

pub(super) async fn daemon_set(control: &Control<'_>, id: &Id, set: &Value) -> Result<()> {
    let fields = [
        "desiredNumberScheduled",
        "currentNumberScheduled",
        "updatedNumberScheduled",
        "numberReady",
        "numberAvailable",
    ];
    control.set_status(id, counts(set, control.ledger.nodes.len() as u64, &fields)).await
}

fn replicas(workload: &Value) -> u64 {
    workload["spec"]["replicas"].as_u64().unwrap_or(1)
}

fn template_hash(workload: &Value) -> String {
    suffix(&workload["spec"]["template"].to_string(), 10)
}

/// A status that is up to date, with `count` in each of `fields`.
fn counts(workload: &Value, count: u64, fields: &[&str]) -> Value {
    let mut status: Value = fields.iter().map(|&field| (field, count)).collect();
    status["observedGeneration"] = workload["metadata"]["generation"].clone();
    status
}

/// Helm finds it by its owner, its selector and its template.
fn replica_set_of(deployment: &Value, hash: &str) -> Value {
    let (metadata, spec) = (&deployment["metadata"], &deployment["spec"]);
    let (mut selector, mut template) = (spec["selector"].clone(), spec["template"].clone());
    selector["matchLabels"][HASH] = hash.into();
    template["metadata"]["labels"][HASH] = hash.into();
    let owner = json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "name": metadata["name"], "uid": metadata["uid"],
        "controller": true, "blockOwnerDeletion": true,
    });
    json!({
        "metadata": {"labels": template["metadata"]["labels"], "ownerReferences": [owner]},
        "spec": {"replicas": replicas(deployment), "selector": selector, "template": template},
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replica_set_differs_from_its_deployment_only_by_the_hash() {
        let labels = json!({"app": "a"});
        let spec = json!({"replicas": 3, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}});
        let set = replica_set_of(&json!({"metadata": {"uid": "u"}, "spec": spec}), "h");
        let labels = json!({"app": "a", HASH: "h"});
        assert_eq!(set["spec"]["selector"]["matchLabels"], labels);
        assert_eq!(set["spec"]["template"], json!({"metadata": {"labels": labels}}));
        assert_eq!(
            (&set["spec"]["replicas"], &set["metadata"]["ownerReferences"][0]["uid"]),
            (&json!(3), &json!("u"))
        );
    }
}
