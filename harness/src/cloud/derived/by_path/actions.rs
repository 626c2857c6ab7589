//! Calls such as `…/instances/a/setLabels` and `…/jobs/a:pause`, which work on a part of an object.

use serde_json::{Value, json};

use super::spot::{Spot, last_of};
use super::{error, objects, shaping};
use crate::base::http::Reply;
use crate::base::json::items;
use crate::cloud::derived::correction::plain;
use crate::cloud::derived::{Call, status};
use crate::cloud::model::Type;
use crate::cloud::records::{Records, merge, with_defaults};
use crate::cloud::words::{split, stem, words};

const ADDING: [&str; 3] = ["add", "attach", "create"];
const REMOVING: [&str; 3] = ["remove", "detach", "delete"];
const SETTING: [&str; 3] = ["set", "update", "patch"];
const ASKING: [&str; 2] = ["get", "list"];
/// Fields by which a list's entries are told apart.
const KEYS: [&str; 5] = ["name", "priority", "keyName", "deviceName", "instance"];

/// Whether the last segment of a path is a verb and a noun.
pub(super) fn is_verb(segment: &str) -> bool {
    matches!(split(segment)[..], [verb, _, ..] if [&ADDING[..], &REMOVING, &SETTING, &ASKING].concat().contains(&verb))
}

/// The entries that a body holds: those of its one list, or its one object, or else itself.
fn entries(body: &Value) -> Vec<Value> {
    match body.as_object().map(|fields| Vec::from_iter(fields.values())).as_deref() {
        Some([Value::Array(entries)]) => entries.clone(),
        Some([entry @ Value::Object(_)]) => vec![(*entry).clone()],
        _ => vec![body.clone()],
    }
}

/// Whether `entry` is the one that `wanted` names, by a key or in whole.
fn is_meant(entry: &Value, wanted: &Value) -> bool {
    let named = wanted
        .as_object()
        .into_iter()
        .flatten()
        .find(|(name, _)| KEYS.contains(&name.as_str()) || stem(name).ends_with("name"));
    match named {
        Some((name, value)) => {
            [&entry[name], &entry["name"], entry].iter().any(|held| plain(held) == plain(value))
        }
        None => {
            entry == wanted
                || wanted.as_object().is_some_and(|it| it.len() == 1 && it.values().any(|it| it == entry))
        }
    }
}

/// The field of the object that `noun` stands for, and its type if the description has it.
fn part<'a>(shape: Option<Type<'a>>, noun: &[String]) -> (String, Option<Type<'a>>) {
    let fields = shape.into_iter().flat_map(|shape| shape.fields().iter().map(move |it| (it, shape.of(it))));
    let found = (0..noun.len())
        .find_map(|start| fields.clone().find(|(it, _)| stem(&it.name) == noun[start..].concat()));
    found.map_or((noun.concat(), None), |(field, inner)| (field.name.clone(), Some(inner)))
}

pub(super) fn answer(call: Call, records: &mut Records, spot: &Spot, body: &Value) -> Result<Value, Reply> {
    let (action, spot) = match &spot.verb {
        Some(verb) => (verb.clone(), spot.clone()),
        None => (last_of(&spot.key).into(), spot.parent()),
    };
    let name = words(&action);
    let (verb, noun) = name.split_first().map_or(("", &[][..]), |(verb, noun)| (verb.as_str(), noun));
    let shape = spot.operation(call, "GET").and_then(|_| shaping::type_at(call, &spot));
    let mut object =
        objects::existing(Call { presumes: call.presumes || shape.is_none(), ..call }, records, &spot)?;
    if !object.is_object() {
        object = json!({});
    }
    let (field, inner) = part(shape, &call.correction().list.as_deref().map_or(noun.into(), words));
    let (held, parameters) = (items(&object[&field]).to_vec(), call.parameters());
    let is_keyed = parameters
        .as_object()
        .into_iter()
        .flatten()
        .any(|(name, _)| KEYS.contains(&name.as_str()) || name.ends_with("Name"));
    let wanted = if is_keyed { vec![parameters] } else { entries(body) };
    let others = || held.iter().filter(|entry| !wanted.iter().any(|it| is_meant(entry, it))).cloned();
    let is_list = inner.is_none_or(|it| it.element().is_some()) && !held.is_empty();
    match verb {
        "get" if is_keyed => {
            return held.iter().find(|it| is_meant(it, &wanted[0])).cloned().ok_or_else(|| error(call, 404));
        }
        "list" => {
            let list = call
                .reply_type()
                .and_then(|reply| spot.list_in(reply).flatten().map(|it| (it, reply.of(it))));
            let Some((list, element)) = list.and_then(|(list, shape)| Some((list, shape.element()?))) else {
                return Ok(json!({}));
            };
            // An entry may be wrapped beside its status.
            let wrapper = element
                .fields()
                .iter()
                .find(|it| stem(&it.name) == noun.concat() && element.of(it).is_object());
            let shown = held.iter().map(|entry| wrapper.map_or(entry.clone(), |it| json!({&it.name: entry})));
            return Ok(json!({&list.name: Vec::from_iter(shown)}));
        }
        _ if super::is_read(call.operation()) => {
            let own = Some(&object[&field]).filter(|it| it.is_object()).cloned().unwrap_or(json!({}));
            return Ok(shaping::reply(call, records, &spot, &own));
        }
        _ if ADDING.contains(&verb) && !noun.is_empty() => {
            let plain_entry =
                |entry: Value| match inner.and_then(Type::element).is_some_and(|it| !it.is_object())
                    && entry.is_object()
                {
                    true => entry.as_object().and_then(|it| it.values().next().cloned()).unwrap_or_default(),
                    false => entry,
                };
            object[&field] = others().chain(entries(body).into_iter().map(plain_entry)).collect();
        }
        _ if REMOVING.contains(&verb) && !noun.is_empty() => object[&field] = others().collect(),
        _ if SETTING.contains(&verb) && verb != "set" && is_list => {
            object[&field] = others().chain(entries(body)).collect();
        }
        _ if SETTING.contains(&verb) && inner.is_some() && body[&field].is_null() => {
            let is_whole = inner.is_some_and(Type::is_object);
            let only = body.as_object().and_then(|fields| fields.values().next().cloned());
            object[&field] = if is_whole { body.clone() } else { only.unwrap_or_default() };
        }
        _ => {
            let own = shape
                .into_iter()
                .flat_map(Type::fields)
                .filter(|it| it.name != "name" && !body[&it.name].is_null());
            own.for_each(|it| object[&it.name] = body[&it.name].clone());
            if inner.is_none() && SETTING.contains(&verb) {
                object[&field] = body.clone();
            }
            for (name, values) in
                ["state", "status"].into_iter().filter_map(|it| Some((it, shape?.field(it)?.values())))
            {
                if let Some(asked) =
                    status::asked_by(verb, values).filter(|_| object[name].is_string() && noun.is_empty())
                {
                    object[name] = asked.into();
                }
            }
        }
    }
    let set = call.expanded(&call.correction().set, &with_defaults(object.clone(), body));
    if !set.is_null() {
        merge(&mut object, &set);
    }
    records.insert(&spot.key, object.clone());
    Ok(shaping::reply(call, records, &spot, &object))
}
