//! The objects that a hand-written cloud has made in a derived service, as EKS makes a cluster's security group.

use serde_json::{Value, json};

use crate::cloud::records::{Id, Records};

pub(crate) struct Companion {
    pub service: &'static str,
    pub kind: &'static str,
    pub id: String,
    pub arn: String,
    pub fields: Value,
    pub tags: Value,
}

impl Companion {
    /// It sorts before the keys of what clients have made.
    fn key(&self) -> String {
        format!("aws/{}/0-{}", self.service, self.id)
    }
}

/// What a client has written to one stays, until its maker changes it. Any other companion is gone.
pub(in crate::cloud::derived) fn keep(records: &mut Records, companions: &[Companion]) {
    let keys = Vec::from_iter(companions.iter().map(Companion::key));
    let held = records.under("aws").filter(|(_, it)| it["given"].is_object() && it["gone"] != true);
    for key in Vec::from_iter(held.map(|(key, _)| key.to_string()).filter(|key| !keys.contains(key))) {
        records.patch(&key, &json!({"gone": true, "deleted": ""}));
    }
    for (key, Companion { kind, id, arn, fields, tags, .. }) in keys.iter().zip(companions) {
        match records.get(key) {
            Some(held) if held["given"] == *fields => {}
            Some(_) => drop(records.patch(key, &json!({"fields": fields, "given": fields}))),
            None => records.insert(
                key,
                json!({
                    "kind": kind, "seed": Id::of(id).hex(32), "id": id, "arn": arn, "made_up": [id], "verb": "create",
                    "fields": fields, "given": fields, "tags": tags,
                }),
            ),
        }
    }
}
