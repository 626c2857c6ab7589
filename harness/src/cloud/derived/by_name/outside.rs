//! An AWS object, for someone who changes it with no request.

use serde_json::{Map, Value, json};

use super::held::{Held, has_text, same};
use crate::base::json::{leaves, text};
use crate::cloud::records::Records;
use crate::cloud::words::words;
use crate::trace::Instance;

pub(in crate::cloud::derived) const ROOT: &str = "aws";
const TAGS: &str = "Tags";

/// The key of the object that a resource stands for. An id is often the names of an object and its parents, joined, so
/// several objects fit it. The one whose kind the resource's type is named after is meant.
pub(in crate::cloud::derived) fn find(records: &Records, instance: &Instance) -> Option<String> {
    let (attributes, type_words) = (&instance.attributes, words(&instance.resource_type));
    let wholes = ["id", "arn", "name"].map(|name| text(&attributes[name]));
    let parts = wholes[0].split([':', '/', ',', '|', '_']).filter(|_| !wholes[0].starts_with("arn:"));
    let names = Vec::from_iter(wholes.into_iter().chain(parts).filter(|name| !name.is_empty()));
    let values = leaves(attributes);
    let rank = |held: Held| {
        let holds = |value: &str| held.facts.0.iter().any(|(_, it)| has_text(it, &|it| same(it, value)));
        let is_known = names.iter().any(|name| held.is_known_as(name) || held.has_made_up(name));
        let is_of_kind = held.kind.words.iter().all(|word| type_words.contains(word));
        let shared = values.iter().filter_map(|(_, it)| it.as_str()).filter(|it| !it.is_empty() && holds(it));
        let is_named = is_known || names.iter().any(|name| holds(name));
        let is_meant = is_of_kind && is_named && held.kind.words.contains(type_words.last()?);
        let is_whole = wholes[..2].iter().any(|name| held.has_made_up(name) || held.record["arn"] == *name);
        let kind_words = if is_meant { held.kind.words.len() } else { 0 };
        (is_meant || is_whole).then(|| {
            ((kind_words, !held.is("presumed"), is_whole, shared.count(), is_known), held.key.to_string())
        })
    };
    let live = records.under(ROOT).map(Held::new).filter(|held| !held.is("gone"));
    live.filter_map(rank).max().map(|(_, key)| key)
}

/// The keys of an object's record and then of its settings, each of which a write of its own has made.
fn parts(records: &Records, key: &str) -> Vec<String> {
    let settings = records.under(ROOT).filter(|(_, record)| record["of"] == key && record["gone"] != true);
    [key].into_iter().chain(settings.map(|(key, _)| key)).map(String::from).collect()
}

/// The fields as they were written, and the tags as a map.
pub(in crate::cloud::derived) fn document(records: &Records, key: &str) -> Option<Value> {
    let tags = records.get(key)?["tags"].as_object().cloned().unwrap_or_default();
    let parts = parts(records, key);
    let fields = parts.iter().filter_map(|part| records.get(part)?["fields"].as_object().cloned());
    Some(fields.flatten().chain([(TAGS.into(), tags.into())]).collect())
}

/// A changed field goes to each part that has it, and a new one to the object itself.
pub(in crate::cloud::derived) fn replace(records: &mut Records, key: &str, new: &Value) {
    let (old, parts) = (document(records, key).unwrap_or_default(), parts(records, key));
    let names = [&old, new].into_iter().filter_map(Value::as_object).flat_map(Map::keys);
    for name in names.filter(|name| old[name] != new[name]) {
        for part in &parts {
            let Some(record) = records.get_mut(part) else { continue };
            if name == TAGS && part == key {
                record["tags"] = new[name].clone();
            } else if !record["fields"][name].is_null() || (old[name].is_null() && part == key) {
                record["fields"][name] = new[name].clone();
            }
        }
    }
}

pub(in crate::cloud::derived) fn delete(records: &mut Records, key: &str) {
    for part in parts(records, key) {
        records.patch(&part, &json!({"gone": true, "verb": "delete"}));
    }
}
