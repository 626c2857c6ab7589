//! Deletions run to their end: dependents, a namespace's contents, and Kubernetes' own finalizers.
//! Any other finalizer stays and blocks, as it does on a cluster where its controller is missing.

use serde_json::{Value, json};

use super::{Control, Id, Result, accounts, definitions, items, text};

const PROTECTIONS: [&str; 3] =
    ["kubernetes.io/pv-protection", "kubernetes.io/pvc-protection", "kubernetes.io/vac-protection"];

/// Takes the next step for an object that is being deleted.
pub(super) async fn finalize(control: &mut Control<'_>, id: &Id, object: &Value) -> Result<()> {
    let metadata = &object["metadata"];
    let (uid, finalizers) = (text(&metadata["uid"]), items(&metadata["finalizers"]));
    let mut kept = Vec::new();
    for finalizer in finalizers {
        let done = match text(finalizer) {
            "orphan" => orphan(control, uid).await.map(|()| true)?,
            "foregroundDeletion" => clear(control, control.ledger.garbage(uid)).await?,
            other => PROTECTIONS.contains(&other),
        };
        if !done {
            kept.push(finalizer);
        }
    }
    if kept.len() < finalizers.len() {
        return control.patch(id, json!({"metadata": {"finalizers": kept}})).await;
    }
    match &*id.group_resource() {
        "namespaces" => empty_namespace(control, id, object).await,
        "pods" if metadata["deletionGracePeriodSeconds"].as_u64() > Some(0) => control.delete(id).await,
        definitions::RESOURCE => definitions::retire(control, id, object).await,
        _ => Ok(()),
    }
}

/// Does what follows from an object being gone.
pub(super) async fn gone(control: &mut Control<'_>, id: &Id) -> Result<()> {
    let Some(entry) = control.ledger.remove(id) else { return Ok(()) };
    clear(control, control.ledger.garbage(&entry.uid)).await?;
    let namespace = id.namespace.as_deref().map(|name| Id::core("namespaces", None, name));
    let waiting = control.ledger.select(|other| {
        other.deleting && (entry.owners.contains(&other.uid) || Some(&other.id) == namespace.as_ref())
    });
    for id in waiting {
        control.revisit(id);
    }

    let lasts = |namespace: &Id| control.ledger.get(namespace).is_some_and(|entry| !entry.deleting);
    match (&*id.group_resource(), namespace.filter(lasts)) {
        (definitions::RESOURCE, _) => control.revisit_all(&id.name),
        ("persistentvolumeclaims", _) => control.revisit_bound_to(&entry.uid),
        ("configmaps" | "serviceaccounts", Some(namespace)) => {
            accounts::furnish(control, &namespace.name).await?
        }
        _ => {}
    }
    Ok(())
}

/// Deletes those of `ids` that are not on their way out already, and says whether there are none at all.
async fn clear(control: &mut Control<'_>, ids: Vec<Id>) -> Result<bool> {
    for id in &ids {
        if control.ledger.get(id).is_some_and(|entry| !entry.deleting) {
            control.delete(id).await?;
        }
    }
    Ok(ids.is_empty())
}

async fn orphan(control: &mut Control<'_>, uid: &str) -> Result<()> {
    for id in control.ledger.dependents(uid) {
        let Some(dependent) = control.get(&id).await? else { continue };
        let owners =
            items(&dependent["metadata"]["ownerReferences"]).iter().filter(|owner| owner["uid"] != uid);
        let patch = json!({"metadata": {"ownerReferences": owners.collect::<Vec<_>>()}});
        control.patch(&id, patch).await?;
    }
    Ok(())
}

async fn empty_namespace(control: &mut Control<'_>, id: &Id, namespace: &Value) -> Result<()> {
    let contents = control.ledger.select(|entry| entry.id.namespace.as_ref() == Some(&id.name));
    let finalizers = items(&namespace["spec"]["finalizers"]);
    if clear(control, contents).await? && finalizers.iter().any(|finalizer| finalizer == "kubernetes") {
        let mut emptied = namespace.clone();
        emptied["spec"]["finalizers"] =
            finalizers.iter().filter(|&other| other != "kubernetes").cloned().collect();
        if control.request("PUT", &format!("{}/finalize", id.path()), &emptied).await?.is_some() {
            control.revisit(id.clone());
        }
    }
    Ok(())
}
