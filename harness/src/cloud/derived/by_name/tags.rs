//! Tags, which every service spells in its own way. A record holds them as a map.

use serde_json::{Map, Value, json};

use super::held::{Held, clues, texts};
use super::identity;
use super::kind::{Kind, subject};
use super::view::View;
use crate::base::http::Reply;
use crate::base::json::items;
use crate::cloud::derived::Call;
use crate::cloud::derived::correction::Effect;
use crate::cloud::model::{Shape, Type};
use crate::cloud::records::Records;
use crate::cloud::words::{Memo, words};

pub(super) fn is_tags(name: &str) -> bool {
    thread_local!(static KNOWN: Memo<bool> = Memo::default());
    let is_tags = |name: &str| {
        matches!(&subject(name).join(" ")[..], "tag" | "resource tag" | "add tag" | "tag to add")
    };
    KNOWN.with(|known| known.get(name, is_tags))
}

fn ending<'a>(entry: &'a Value, word: &str) -> Option<&'a Value> {
    let ends = |name: &str| words(name).last().is_some_and(|last| last == word);
    entry.as_object()?.iter().find(|(name, _)| ends(name)).map(|(_, value)| value)
}

/// The tags in a map, in a list of keys and values, or in something that holds one of those.
pub(super) fn gathered(value: &Value) -> Map<String, Value> {
    match value {
        Value::Array(entries) => entries
            .iter()
            .flat_map(|entry| match ending(entry, "key").and_then(Value::as_str) {
                Some(key) => {
                    Map::from_iter([(key.into(), ending(entry, "value").cloned().unwrap_or("".into()))])
                }
                None => gathered(entry),
            })
            .collect(),
        Value::Object(entries) => match entries.values().find(|it| it.is_array() || it.is_object()) {
            Some(inner) => gathered(inner),
            None => entries.clone(),
        },
        _ => Map::new(),
    }
}

/// Tags in the form that `shape` gives them.
pub(super) fn shaped(shape: Type, tags: &Map<String, Value>) -> Value {
    match (shape.shape(), shape.element()) {
        (_, Some(entry)) => {
            let name = |word| {
                entry.fields().iter().find(|it| words(&it.name).last().is_some_and(|last| last == word))
            };
            let (Some(key), Some(value)) = (name("key"), name("value")) else { return json!([]) };
            tags.iter().map(|(own, it)| json!({&key.name: own, &value.name: it})).collect()
        }
        (Shape::Object(fields), _) => {
            fields.iter().take(1).map(|it| (&it.name, shaped(shape.of(it), tags))).collect()
        }
        (Shape::Map(_), _) => tags.clone().into(),
        _ => Value::Null,
    }
}

/// Moves the tags that a write has sent to where the operations on tags find them.
pub(super) fn take_from_fields(records: &mut Records, key: &str) {
    let Some(record) = records.get_mut(key) else { return };
    let Some(fields) = record["fields"].as_object_mut() else { return };
    let names: Vec<String> = fields.keys().filter(|name| is_tags(name)).cloned().collect();
    let sent: Vec<Value> = names.iter().filter_map(|name| fields.shift_remove(name)).collect();
    for (name, value) in sent.iter().flat_map(gathered) {
        record["tags"][name] = value;
    }
}

pub(super) fn answer(call: Call, records: &mut Records, input: &Value) -> Result<Value, Reply> {
    let mut clues = clues(call.request_shape(), input, &call.correction().ignore);
    clues.retain(|clue| !clue.words.iter().any(|word| ["tag", "type", "owner"].contains(&word.as_str())));
    let names: Vec<String> =
        clues.iter().flat_map(|clue| clue.values.clone()).chain(super::filters::values(input)).collect();
    let all = call.held(records);
    let owners = || all.iter().filter(|it| it.record["of"].is_null() && !it.is("gone"));
    let is_exactly = |it: &&Held| names.iter().any(|name| it.has_made_up(name) || it.record["arn"] == **name);
    let mut tagged: Vec<String> = owners().filter(is_exactly).map(|it| it.key.into()).collect();
    if tagged.is_empty() {
        let named = owners().filter(|it| names.iter().any(|name| it.is_known_as(name)));
        let likeliest =
            named.rev().max_by_key(|it| (!it.is("presumed"), call.intent().kind.shared(&it.kind.words)));
        tagged.extend(likeliest.map(|it| it.key.into()));
    }
    let effect = call.intent().effect;
    if tagged.is_empty() && effect == Effect::Tag {
        let fields = json!({"Name": names.first()});
        tagged.push(identity::insert(call, records, &Kind::named("tagged"), call.correction(), fields));
    }
    let sent = || {
        input.as_object().into_iter().flatten().filter(|(name, _)| words(name).iter().any(|it| it == "tag"))
    };
    for key in tagged.iter().filter(|_| effect != Effect::ListTags) {
        let Some(record) = records.get_mut(key) else { continue };
        let mut tags = record["tags"].as_object().cloned().filter(|_| sent().count() > 0).unwrap_or_default();
        for (name, value) in sent() {
            if effect == Effect::Untag || name.starts_with("Remove") {
                let keys = [
                    texts(value),
                    gathered(value).into_iter().map(|(key, _)| key).collect(),
                    texts(&value["Items"]),
                ]
                .concat();
                tags.retain(|key, _| !keys.contains(key));
            } else {
                // S3 replaces them all.
                tags.retain(|_, _| call.intent().verb != "put");
                tags.extend(gathered(value));
            }
        }
        record["tags"] = tags.into();
    }
    let Some(shape) = call.reply_type() else { return Ok(json!({})) };
    let tags = tagged.first().and_then(|key| records.get(key)).map(|it| &it["tags"]);
    if call.correction().not_found.is_some() && tags.and_then(Value::as_object).is_none_or(Map::is_empty) {
        return Err(call.not_found());
    }
    let mut tags = tags.and_then(Value::as_object).cloned();
    if let Some(tags) = &mut tags {
        tags.retain(|key, _| super::filters::pass_key(input, key));
    }
    let record =
        json!({"kind": "tag", "id": names.first(), "arn": names.first(), "tags": tags, "fields": input});
    let held = Held::new(("", &record));
    let view = View::new(call, &[], &held, input);
    let mut output = view.whole(shape);
    // Some services list the tags of several objects at once.
    for field in shape.fields().iter().filter(|_| effect == Effect::ListTags) {
        let element = shape.of(field).element().unwrap_or(shape.of(field));
        if element.fields().iter().any(|it| is_tags(&it.name)) && items(&output[&field.name]).is_empty() {
            let own = view.element(element);
            output[&field.name] = if shape.of(field).is_object() { own } else { json!([own]) };
        }
    }
    Ok(output)
}
