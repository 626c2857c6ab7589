//! Claims are bound, to the volume that they name or else to a new one, and volumes follow their claims.

use serde_json::{Value, json};

use super::{Control, Id, Result, suffix, text};

const PROVISIONED_BY: &str = "pv.kubernetes.io/provisioned-by";

pub(super) async fn claim(control: &mut Control<'_>, id: &Id, claim: &Value) -> Result<()> {
    let (spec, uid) = (&claim["spec"], &claim["metadata"]["uid"]);
    let requested = json!({"storage": spec["resources"]["requests"]["storage"]});
    let reference = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "namespace": id.namespace, "name": id.name, "uid": uid});
    let Some(name) = spec["volumeName"].as_str() else {
        let name = format!("pvc-{}", suffix(&id.key(), 32));
        let volume = json!({
            "metadata": {"annotations": {PROVISIONED_BY: "provoke"}},
            "spec": {
                "accessModes": spec["accessModes"], "capacity": requested, "claimRef": reference,
                "storageClassName": spec["storageClassName"], "volumeMode": spec["volumeMode"],
                "persistentVolumeReclaimPolicy": "Delete", "csi": {"driver": "provoke", "volumeHandle": name},
            },
        });
        control.create(&Id::core("persistentvolumes", None, &name), volume).await?;
        return control.patch(id, json!({"spec": {"volumeName": name}})).await;
    };
    let volume_id = Id::core("persistentvolumes", None, name);
    let Some(volume) = control.get(&volume_id).await? else { return Ok(()) };
    let holder = &volume["spec"]["claimRef"]["uid"];
    if holder.is_null() {
        control.patch(&volume_id, json!({"spec": {"claimRef": reference}})).await?;
    } else if holder != uid {
        return Ok(());
    }
    let capacity = if is_provisioned(&volume) { &requested } else { &volume["spec"]["capacity"] };
    let status =
        json!({"phase": "Bound", "accessModes": volume["spec"]["accessModes"], "capacity": capacity});
    control.set_status(id, status).await
}

pub(super) async fn volume(control: &mut Control<'_>, id: &Id, volume: &Value) -> Result<()> {
    let holder = text(&volume["spec"]["claimRef"]["uid"]);
    let phase = if holder.is_empty() {
        "Available"
    } else if control.ledger.entries().any(|entry| entry.uid == holder) {
        "Bound"
    } else if is_provisioned(volume) && volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete" {
        return control.delete(id).await;
    } else {
        "Released"
    };
    if volume["status"]["phase"] == phase {
        return Ok(());
    }
    if phase == "Available" {
        // A claim may have named it before it existed.
        control.revisit_bound_to(&id.name);
    }
    control.set_status(id, json!({"phase": phase})).await
}

fn is_provisioned(volume: &Value) -> bool {
    volume["metadata"]["annotations"][PROVISIONED_BY] == "provoke"
}
