//! What every cloud has in common: JSON documents in a tree of keys, which change state over time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use sha2::{Digest, Sha256};

/// How many polls see a change under way. Counting polls keeps the requests the same on every run.
const POLLS: u32 = 2;
/// How long a change takes when nobody polls it.
const UNWATCHED: Duration = Duration::from_secs(600);

/// The collections in which clouds file the progress of a change.
const PROGRESS: [&str; 4] = ["operations", "requests", "updates", "events"];

/// How a change that is under way ends.
#[derive(Clone)]
pub(super) enum Outcome {
    /// Applies a JSON merge patch to the record at the key.
    Patch(String, Value),
    /// Removes the record at the key, and everything under it.
    Remove(String),
}

#[derive(Clone)]
struct Pending {
    watched: Vec<String>,
    polls_left: u32,
    due: Duration,
    outcomes: Vec<Outcome>,
}

/// Keys are paths, such as `clusters/a/node-groups/b`. Documents are shared between clones until written.
#[derive(Clone, Default)]
pub(super) struct Records {
    documents: BTreeMap<String, Arc<Value>>,
    generations: BTreeMap<String, u32>,
    pending: Vec<Pending>,
    now: Duration,
    /// Grows whenever a record may have changed.
    pub writes: u64,
}

impl Records {
    /// A fresh id for `name`, which should include its parent. It is the same on every run, whatever the
    /// order of requests, and differs each time that the name is used again.
    pub fn next_id(&mut self, name: &str) -> Id {
        let generation = self.generations.entry(name.into()).or_default();
        *generation += 1;
        Id::of(&format!("{name}#{generation}"))
    }

    pub fn insert(&mut self, key: &str, document: Value) {
        self.writes += 1;
        self.documents.insert(key.into(), Arc::new(document));
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.documents.get(key).map(Arc::as_ref)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        self.writes += 1;
        self.documents.get_mut(key).map(Arc::make_mut)
    }

    /// Applies a JSON merge patch at once, and returns the result: `null` if there is no such record.
    pub fn patch(&mut self, key: &str, patch: &Value) -> Value {
        let Some(document) = self.get_mut(key) else { return Value::Null };
        merge(document, patch);
        document.clone()
    }

    /// Reads as a client does: each look brings a change that is watched at `key` nearer to its end.
    pub fn poll(&mut self, key: &str) -> Option<&Value> {
        let watches = |pending: &Pending| pending.watched.iter().any(|watched| watched == key);
        self.finish(|pending| watches(pending) && pending.polls_left == 0);
        for pending in self.pending.iter_mut().filter(|pending| watches(pending)) {
            pending.polls_left -= 1;
        }
        self.get(key)
    }

    /// Every record, in key order.
    pub fn all(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.documents.iter().map(|(key, document)| (key.as_str(), document.as_ref()))
    }

    /// Every record under `prefix`, at any depth, in key order.
    pub fn under(&self, prefix: &str) -> impl Iterator<Item = (&str, &Value)> + use<'_> {
        let range = self.documents.range(format!("{prefix}/")..format!("{prefix}0"));
        range.map(|(key, document)| (key.as_str(), document.as_ref()))
    }

    /// The records directly under `collection`, in key order.
    pub fn list(&self, collection: &str) -> impl Iterator<Item = (&str, &Value)> + use<'_> {
        let name_starts = collection.len() + 1;
        self.under(collection).filter(move |(key, _)| !key[name_starts..].contains('/'))
    }

    /// Removes a record and everything under it.
    pub fn remove(&mut self, key: &str) {
        let under = format!("{key}/");
        self.writes += 1;
        self.documents.retain(|other, _| other != key && !other.starts_with(&under));
    }

    /// Starts a change that ends after a few polls of any of the `watched` keys. A change that was under
    /// way at one of them ends first, so set the record's interim state after this call.
    pub fn begin(&mut self, watched: &[&str], outcomes: Vec<Outcome>) {
        self.finish(|pending| pending.watched.iter().any(|key| watched.contains(&key.as_str())));
        let watched = watched.iter().map(|key| key.to_string()).collect();
        self.pending.push(Pending { watched, polls_left: POLLS, due: self.now + UNWATCHED, outcomes });
    }

    /// Adds an outcome to the change that is watched at `key`.
    pub fn extend(&mut self, key: &str, outcome: Outcome) {
        if let Some(pending) =
            self.pending.iter_mut().find(|pending| pending.watched.iter().any(|k| k == key))
        {
            pending.outcomes.push(outcome);
        }
    }

    /// Whether a change that is under way ends in the record's removal.
    pub fn is_being_removed(&self, key: &str) -> bool {
        let mut outcomes = self.pending.iter().flat_map(|pending| &pending.outcomes);
        outcomes.any(|outcome| matches!(outcome, Outcome::Remove(removed) if removed == key))
    }

    pub fn advance(&mut self, now: Duration) {
        self.now = now;
        self.finish(|pending| pending.due <= now);
    }

    /// Carries on from a saved point as if no time had passed since.
    pub fn resume(&mut self, now: Duration) {
        let away = now.saturating_sub(std::mem::replace(&mut self.now, now));
        for pending in &mut self.pending {
            pending.due += away;
        }
    }

    /// Takes back what one write has done since `before`. What it has filed about its own progress stays and ends as usual,
    /// because the client goes on to poll that.
    pub fn undo_since(&mut self, before: &Self) {
        // These file no progress, and may have a service or a collection with such a name.
        let without_progress = ["aws", super::model::openapi::NAME, crate::trace::GUESSED];
        let is_progress = |key: &str| {
            !without_progress.contains(&key.split('/').next().unwrap_or_default())
                && key.split('/').any(|part| PROGRESS.contains(&part))
        };
        self.documents.retain(|key, _| is_progress(key));
        let earlier = before.documents.iter().filter(|(key, _)| !is_progress(key));
        self.documents.extend(earlier.map(|(key, document)| (key.clone(), document.clone())));
        let mut begun = std::mem::replace(&mut self.pending, before.pending.clone());
        begun.retain(|pending| before.pending.iter().all(|other| other.watched != pending.watched));
        for pending in &mut begun {
            pending.outcomes.retain(|(Outcome::Patch(key, _) | Outcome::Remove(key))| is_progress(key));
        }
        self.pending.append(&mut begun);
    }

    pub fn settle(&mut self) {
        self.finish(|_| true);
    }

    fn finish(&mut self, ended: impl Fn(&Pending) -> bool) {
        let ended: Vec<Pending> = self.pending.extract_if(.., |pending| ended(pending)).collect();
        for outcome in ended.into_iter().flat_map(|pending| pending.outcomes) {
            match outcome {
                Outcome::Patch(key, patch) => {
                    if let Some(to) = self.get_mut(&key) {
                        merge(to, &patch);
                    }
                }
                Outcome::Remove(key) => self.remove(&key),
            }
        }
    }
}

/// Bytes that stand for an object, in the shapes that clouds give their ids.
#[derive(Clone, Copy)]
pub(super) struct Id([u8; 32]);

impl Id {
    pub fn of(text: &str) -> Self {
        Self(Sha256::digest(text).into())
    }

    pub fn hex(&self, digits: usize) -> String {
        hex::encode(self.0)[..digits].into()
    }

    pub fn uuid(&self) -> String {
        let hex = self.hex(32);
        format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
    }

    /// A number of exactly `digits` digits, at most 18.
    pub fn number(&self, digits: u32) -> u64 {
        let least = 10u64.pow(digits - 1);
        least + self.0[..8].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)) % (9 * least)
    }
}

/// RFC 7386: objects merge, `null` removes, and anything else replaces.
pub(super) fn merge(target: &mut Value, patch: &Value) {
    let Value::Object(patch) = patch else {
        *target = patch.clone();
        return;
    };
    if !target.is_object() {
        *target = Value::Object(Default::default());
    }
    let Value::Object(fields) = target else { return };
    for (name, value) in patch {
        if value.is_null() {
            fields.shift_remove(name);
        } else {
            merge(fields.entry(name).or_insert(Value::Null), value);
        }
    }
}

/// What the client sent, over what the service fills in. A `null` that was sent leaves the default.
pub(super) fn with_defaults(mut defaults: Value, sent: &Value) -> Value {
    match (&mut defaults, sent) {
        (_, Value::Null) => {}
        (Value::Object(fields), Value::Object(sent)) => {
            for (name, value) in sent.iter().filter(|(_, value)| !value.is_null()) {
                let field = fields.entry(name).or_insert(Value::Null);
                *field = with_defaults(field.take(), value);
            }
        }
        _ => defaults = sent.clone(),
    }
    defaults
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn creating() -> Records {
        let mut records = Records::default();
        records.insert("things/a", json!({"status": "CREATING"}));
        records.begin(&["things/a"], vec![Outcome::Patch("things/a".into(), json!({"status": "ACTIVE"}))]);
        records
    }

    #[test]
    fn a_change_ends_on_the_third_poll() {
        let mut records = creating();
        let seen: Vec<Value> = (0..3).map(|_| records.poll("things/a").unwrap()["status"].clone()).collect();
        assert_eq!(seen, ["CREATING", "CREATING", "ACTIVE"]);
    }

    #[test]
    fn a_change_that_nobody_polls_ends_in_time_and_leaves_a_saved_point_alone() {
        let saved = creating();
        let mut records = saved.clone();
        records.advance(UNWATCHED);
        assert_eq!(records.get("things/a").unwrap()["status"], "ACTIVE");
        assert_eq!(saved.get("things/a").unwrap()["status"], "CREATING");
    }

    #[test]
    fn an_id_depends_on_name_and_generation_but_not_on_order() {
        let (mut one, mut other) = (Records::default(), Records::default());
        other.next_id("b");
        let first = one.next_id("a").uuid();
        assert_eq!(first, other.next_id("a").uuid());
        assert_ne!(first, one.next_id("a").uuid());
    }
}
