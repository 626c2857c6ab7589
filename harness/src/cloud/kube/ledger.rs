//! The objects that have been written to a cluster. Every write passes through provoke, so this stands in
//! for the informers with which real controllers find a namespace's contents or an owner's dependents.

use std::collections::BTreeMap;

use serde_json::Value;

use super::target::Id;
pub(super) use crate::base::json::{items, text};
use crate::cloud::System;

/// Ties a token Secret to its ServiceAccount, as an owner reference would.
pub(super) const ACCOUNT_UID: &str = "kubernetes.io/service-account.uid";

#[derive(Debug, Clone)]
pub(super) struct Entry {
    pub id: Id,
    pub kind: String,
    pub uid: String,
    /// The uids of its owners.
    pub owners: Vec<String>,
    pub deleting: bool,
    pub by_client: bool,
    /// The Helm release of which it stores a revision.
    pub release: Option<String>,
    /// For a volume, the uid of its claim. For a claim, the name of its volume.
    pub bound_to: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Ledger {
    entries: BTreeMap<String, Entry>,
    /// The cloud's nodes that have been registered.
    pub nodes: Vec<String>,
    /// What the cloud has installed so far.
    pub system: System,
}

impl Ledger {
    /// Records how an object looks now. Once a client's, it stays a client's.
    pub fn note(&mut self, id: &Id, object: &Value, by_client: bool) {
        let metadata = &object["metadata"];
        let references = items(&metadata["ownerReferences"]).iter().map(|owner| &owner["uid"]);
        let owners = references.chain([&metadata["annotations"][ACCOUNT_UID]]).filter_map(Value::as_str);
        let is_revision = metadata["labels"]["owner"] == "helm" && id.name.starts_with("sh.helm.release.");
        let spec = &object["spec"];
        let entry = Entry {
            id: id.clone(),
            kind: text(&object["kind"]).into(),
            uid: text(&metadata["uid"]).into(),
            owners: owners.map(String::from).collect(),
            deleting: metadata["deletionTimestamp"].is_string(),
            by_client: by_client || self.get(id).is_some_and(|entry| entry.by_client),
            release: is_revision.then(|| text(&metadata["labels"]["name"]).into()),
            bound_to: spec["claimRef"]["uid"].as_str().or(spec["volumeName"].as_str()).map(String::from),
        };
        self.entries.insert(id.key(), entry);
    }

    pub fn get(&self, id: &Id) -> Option<&Entry> {
        self.entries.get(&id.key())
    }

    pub fn mark_deleting(&mut self, id: &Id) {
        self.entries.entry(id.key()).and_modify(|entry| entry.deleting = true);
    }

    pub fn remove(&mut self, id: &Id) -> Option<Entry> {
        self.entries.remove(&id.key())
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    pub fn select(&self, wanted: impl Fn(&Entry) -> bool) -> Vec<Id> {
        self.entries().filter(|entry| wanted(entry)).map(|entry| entry.id.clone()).collect()
    }

    pub fn dependents(&self, uid: &str) -> Vec<Id> {
        self.select(|entry| entry.owners.iter().any(|owner| owner == uid))
    }

    /// The volumes of the claim with this uid, or the claims on the volume of this name.
    pub fn bound_to(&self, other: &str) -> Vec<Id> {
        self.select(|entry| entry.bound_to.as_deref() == Some(other))
    }

    /// The dependents of `uid` that no other owner keeps alive.
    pub fn garbage(&self, uid: &str) -> Vec<Id> {
        let lives = |owner: &String| self.entries().any(|entry| entry.uid == *owner && !entry.deleting);
        self.select(|entry| entry.owners.iter().any(|owner| owner == uid) && !entry.owners.iter().any(lives))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_dependent_is_garbage_once_its_last_owner_is_gone() {
        let mut ledger = Ledger::default();
        let id = |name| Id::core("configmaps", Some("default"), name);
        for (name, owners) in [("a", json!([])), ("b", json!([])), ("c", json!([{"uid": "a"}, {"uid": "b"}]))]
        {
            ledger.note(&id(name), &json!({"metadata": {"uid": name, "ownerReferences": owners}}), true);
        }
        ledger.remove(&id("a"));
        assert_eq!((ledger.dependents("a"), ledger.garbage("a")), (vec![id("c")], vec![]));
        ledger.mark_deleting(&id("b"));
        assert_eq!(ledger.garbage("b"), [id("c")]);
    }

    #[test]
    fn a_claim_and_its_volume_find_each_other_among_many() {
        let mut ledger = Ledger::default();
        let claim = |n| Id::core("persistentvolumeclaims", Some("default"), &format!("claim-{n}"));
        let volume = |n| Id::core("persistentvolumes", None, &format!("volume-{n}"));
        for n in 0..20 {
            ledger.note(&claim(n), &json!({"spec": {"volumeName": format!("volume-{n}")}}), true);
            ledger.note(&volume(n), &json!({"spec": {"claimRef": {"uid": format!("uid-{n}")}}}), true);
        }
        assert_eq!(
            (ledger.bound_to("volume-7"), ledger.bound_to("uid-7")),
            (vec![claim(7)], vec![volume(7)])
        );
    }
}
