//! Creates, reads, lists, updates and deletes.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::shaping::{self, Fullness};
use super::spot::{Spot, last_of};
use super::{entities, error, google};
use crate::base::http::Reply;
use crate::base::json::{items, text};
use crate::cloud::Lookup;
use crate::cloud::derived::correction::{Effect, plain};
use crate::cloud::derived::{Call, NEVER_PRESUMED, paging};
use crate::cloud::model::{Shape, Type};
use crate::cloud::records::{Id, Records, merge, with_defaults};
use crate::cloud::words::{stem, words};
use crate::trace::{GUESSED, Instance};

/// The field that marks an object that nobody has made.
pub(in crate::cloud::derived) const PRESUMED: &str = "$presumed";

/// The key of the record that says that an object was deleted.
fn grave(key: &str) -> String {
    format!("gone/{key}")
}

pub(in crate::cloud::derived) fn is_gone(records: &Records, key: &str) -> bool {
    let mut above = key.match_indices('/').map(|(at, _)| &key[..at]).chain([key]);
    above.any(|key| records.get(key).is_none() && records.get(&grave(key)).is_some())
}

/// The object in a request's body, which may wrap it.
fn sent(call: Call, spot: &Spot, body: &Value) -> Value {
    let (request, own) = (call.service().request(call.operation()), shaping::type_at(call, spot));
    let Some((request, own)) = request.zip(own).filter(|(request, own)| request.id != own.id) else {
        return body.clone();
    };
    let wrapper = request
        .fields()
        .iter()
        .find(|field| field.shape == own.id)
        .or_else(|| shaping::envelope(request, spot));
    match wrapper.filter(|field| body[&field.name].is_object()) {
        Some(wrapper) => {
            let beside = own
                .fields()
                .iter()
                .filter(|it| it.name != wrapper.name)
                .map(|it| (&it.name, body[&it.name].clone()));
            with_defaults(body[&wrapper.name].clone(), &beside.collect())
        }
        // IONOS's PATCH sends an object's properties bare.
        None if own.field("properties").is_some()
            && request.field("properties").is_none()
            && !call.is_google() =>
        {
            json!({"properties": body})
        }
        None => body.clone(),
    }
}

/// Stores `object` at `spot`, with what the service adds.
fn store(
    call: Call,
    records: &mut Records,
    spot: &Spot,
    mut object: Value,
    seed: Id,
    fullness: Fullness,
) -> Value {
    let (shape, rule) = (shaping::type_at(call, spot), call.correction());
    if let (Some(shape), true) = (shape, object.is_object()) {
        match call.is_google() {
            true => google::identify(call, shape, spot, &mut object, seed),
            false => identify(call, shape, spot, &mut object),
        }
    }
    let (defaults, set) = (call.expanded(&rule.defaults, &object), call.expanded(&rule.set, &object));
    object = with_defaults(with_defaults(defaults, &object), &set);
    for further in &rule.also {
        if further.applies_to(&object) {
            let set = call.expanded(&further.set, &object);
            object = with_defaults(object, &set);
        }
    }
    if let Some(shape) = shape {
        shaping::fill(call, shape, &mut object, &seed.hex(16), fullness);
    }
    records.insert(&spot.key, object.clone());
    object
}

/// Gives an object its id and those of its parents, which are in its path.
fn identify(call: Call, shape: Type, spot: &Spot, object: &mut Value) {
    let own = spot.variable().map(|variable| (variable, last_of(&spot.key)));
    let id = own.filter(|(variable, _)| shape.field(variable).is_none()).map(|(_, id)| ("id", id));
    let url = spot.url();
    let in_path =
        call.segments.iter().map(|(name, value)| (&**name, &**value)).filter(|(name, _)| *name != "id");
    for (name, value) in in_path.chain(own).chain(id).chain([("href", &*url)]) {
        if let Some(field) = shape.fields().iter().find(|field| stem(&field.name) == stem(name)) {
            let number =
                value.parse::<i64>().ok().filter(|_| matches!(shape.of(field).shape(), Shape::Integer));
            object[&field.name] = number.map_or(value.into(), Value::from);
        }
    }
}

/// The last segment of a new object's path, if the request gives it.
fn given_name(call: Call, spot: &Spot, body: &Value, object: &Value) -> Option<String> {
    let text = |value: &Value| {
        Some(plain(value)).filter(|text| !text.is_empty() && (value.is_string() || value.is_number()))
    };
    if let Some(template) = &call.correction().id {
        return text(&call.expanded(&json!(template), body));
    }
    let (variable, collection) = (spot.variable().unwrap_or("id"), words(last_of(&spot.parent().key)));
    if !call.is_google() {
        return text(&object[variable])
            .or_else(|| text(&object["id"]))
            .or_else(|| text(&object["properties"][variable]));
    }
    let is_own_id =
        |name: &str| matches!(&words(name)[..], [.., noun, id] if id == "id" && collection.contains(noun));
    let parameters = call.parameters();
    let is_id =
        |name: &str| stem(name).ends_with("id") && !["requestid", "projectid"].contains(&&*stem(name));
    let in_query = parameters.as_object()?.iter().find(|(name, _)| is_id(name)).map(|(_, it)| it);
    let references =
        object.as_object()?.iter().filter(|(name, _)| name.ends_with("Reference")).map(|(_, it)| it);
    let in_body = [body]
        .into_iter()
        .chain(references)
        .filter_map(Value::as_object)
        .flatten()
        .find(|(name, _)| is_own_id(name));
    let name = [&object["name"], &body["name"], &parameters["name"]].into_iter().find_map(text);
    let is_numbered = matches!(
        shaping::type_at(call, spot).and_then(|it| it.field("id")).map(Type::shape),
        Some(Shape::Text(_))
    ) && variable.ends_with("Id")
        && !variable.ends_with("sId");
    let given = in_query.or(in_body.map(|(_, it)| it)).and_then(text).or_else(|| text(&object[variable]));
    given.or_else(|| Some(last_of(&name.filter(|_| !is_numbered)?).into())).or_else(|| text(&object["id"]))
}

pub(super) fn create(
    call: Call,
    records: &mut Records,
    collection: &Spot,
    body: &Value,
) -> Result<Value, Reply> {
    let unnamed = collection.child(call, "");
    let object = sent(call, &unnamed, body);
    let seed = records.next_id(&format!("{} {object}", collection.key));
    // A correction may name a field that stands beside the wrapped object.
    let mut object = with_defaults(object, &call.expanded(&call.correction().set, body));
    let name = given_name(call, &unnamed, body, &object).unwrap_or_else(|| {
        match shaping::type_at(call, &unnamed).and_then(|shape| shape.field("id")).map(Type::shape) {
            _ if call.is_google() => seed.number(12).to_string(),
            Some(Shape::Integer) => seed.number(8).to_string(),
            _ => seed.uuid(),
        }
    });
    let spot = collection.child(call, &name);
    if records.get(&spot.key).is_some_and(|other| other[PRESUMED].is_null()) {
        return Err(error(call, 409));
    }
    entities::create(call, records, &spot, &mut object)?;
    let object = store(call, records, &spot, object, seed, Fullness::Added);
    Ok(shaping::reply(call, records, &spot, &object))
}

/// Puts an object into the collection for each name in the list that a correction points to.
pub(super) fn add_each(call: Call, records: &mut Records, collection: &Spot, body: &Value) -> Value {
    for name in call.correction().each.iter().flat_map(|list| items(&body[list])) {
        let spot = collection.child(call, &plain(name));
        store(call, records, &spot, json!({}), Id::of(&spot.key), Fullness::Added);
    }
    shaping::reply(call, records, collection, &json!({}))
}

/// The object at `spot`. A setting always exists, and any other object that was never made may be presumed to.
pub(super) fn existing(call: Call, records: &mut Records, spot: &Spot) -> Result<Value, Reply> {
    if let Some(object) = records.get(&spot.key) {
        return Ok(object.clone());
    }
    let is_setting = spot.variable().is_none();
    let is_catalogued = || {
        spot.parent().operation(call, "POST").is_none()
            && ["PUT", "DELETE"].iter().all(|it| spot.operation(call, it).is_none())
    };
    if is_gone(records, &spot.key)
        || call.correction().presume == Some(false)
        || last_of(&spot.key) == NEVER_PRESUMED
        || !(is_setting || call.presumes || is_catalogued())
    {
        return Err(error(call, 404));
    }
    let owner = records.get(&spot.parent().key).filter(|_| is_setting);
    let mut object =
        owner.map(|owner| owner[last_of(&spot.key)].clone()).filter(Value::is_object).unwrap_or(json!({}));
    object[PRESUMED] = true.into();
    let fullness =
        if is_setting || !super::is_read(call.operation()) { Fullness::Added } else { Fullness::All };
    Ok(store(call, records, spot, object, Id::of(&spot.key), fullness))
}

pub(super) fn read(call: Call, records: &mut Records, spot: &Spot) -> Result<Value, Reply> {
    let mut object = existing(call, records, spot)?;
    entities::show(call, records, spot, &mut object);
    Ok(shaping::reply(call, records, spot, &object))
}

/// Google's `name = "a"` and `state:ENABLED`, and parameters that are called like a field.
fn passes(call: Call, object: &Value) -> bool {
    let filter = call.request.param("filter").unwrap_or_default().replace("state:", "state=");
    let term = filter.split_once('=').filter(|(_, value)| !value.contains('=')).map(|(name, value)| {
        (name.trim_matches([' ', '(']).into(), value.trim_matches([' ', '"', '\'', ')']).into())
    });
    let mut terms = form_urlencoded::parse(call.request.query.as_bytes()).into_owned().chain(term);
    terms.all(|(name, wanted): (String, String)| {
        object[&name].as_str().is_none_or(|held| held == wanted || last_of(held) == wanted)
    })
}

/// Makes up the object that a data source picks from a list by its name.
fn presume_listed(call: Call, records: &mut Records, collection: &Spot, lookup: &Lookup) {
    let name = ["name", "label"].into_iter().find_map(|field| Some((field, lookup.fields[field].as_str()?)));
    let Some((field, name)) = name.filter(|(_, name)| *name != NEVER_PRESUMED) else { return };
    let is_it =
        |object: &Value| [object, &object["properties"]].iter().any(|it| last_of(text(&it[field])) == name);
    let seed = Id::of(&format!("{} {name}", collection.key));
    let spot =
        collection.child(call, &if call.is_google() { name.into() } else { seed.number(8).to_string() });
    if !records.list(&collection.key).any(|(_, it)| is_it(it)) && !is_gone(records, &spot.key) {
        let is_wrapped = shaping::type_at(call, &spot).is_some_and(|it| it.field("properties").is_some());
        let mut object =
            if is_wrapped { json!({"properties": lookup.fields}) } else { lookup.fields.clone() };
        object[PRESUMED] = true.into();
        store(call, records, &spot, object, seed, Fullness::All);
    }
}

pub(super) fn list(call: Call, records: &mut Records, spot: &Spot) -> Value {
    let Some(shape) = call.reply_type() else { return json!({}) };
    let field = spot.list_in(shape).flatten();
    let element = field.map_or(shape, |field| shape.of(field)).element();
    let catalogue = call.correction().catalogued(&call.parameters());
    let catalogue = Vec::from_iter(
        catalogue.into_iter().map(|(template, each)| call.expanded(template, &json!({"each": each}))),
    );
    if catalogue.is_empty() {
        call.lookups.iter().for_each(|lookup| presume_listed(call, records, spot, lookup));
    }
    if call.presumes
        && catalogue.is_empty()
        && records.all().all(|(_, it)| it[PRESUMED] == true)
        && records.list(&spot.key).next().is_none()
    {
        let name = if call.is_google() { "example" } else { "1" };
        let _ = existing(call, records, &spot.child(call, name));
    }
    let held = records
        .list(&spot.key)
        .map(|(_, object)| object)
        .chain(&catalogue)
        .filter(|object| passes(call, object));
    let is_made = |object: &&Value| object[PRESUMED].is_null();
    let has_made = held.collect::<Vec<_>>();
    let held = has_made
        .iter()
        .copied()
        .filter(|it| is_made(it) || !call.lookups.is_empty() || !has_made.iter().any(is_made));
    let (elements, next) =
        paging::page(held.map(|it| shaping::shown(call, element, it)).collect(), &call.parameters());
    let Some(field) = field else { return elements.into() };
    let mut document = json!({});
    for sibling in shape.fields() {
        match &*sibling.name {
            name if paging::is_token(name) && next.is_some() => document[name] = json!(next),
            name @ ("page" | "pages") => document[name] = 1.into(),
            name @ ("results" | "total" | "count") => document[name] = elements.len().into(),
            _ => {}
        }
    }
    if !elements.is_empty() || !call.is_google() {
        document[&field.name] = elements.into();
    }
    shaping::fill(call, shape, &mut document, &spot.key, Fullness::Added);
    document
}

pub(super) fn update(call: Call, records: &mut Records, spot: &Spot, body: &Value) -> Result<Value, Reply> {
    let (sent, is_patch) = (sent(call, spot, body), call.operation().route.method == "PATCH");
    let may_make = !is_patch || spot.variable().is_none() || call.request.param("allowMissing").is_some();
    let is_new =
        may_make && records.get(&spot.key).is_none_or(|it| it[PRESUMED] == true && spot.variable().is_some());
    let mut object = if is_new { json!({}) } else { existing(call, records, spot)? };
    match google::mask(call, body) {
        Some(mask) => google::apply(&mask, &sent, &mut object),
        None if is_patch => merge(&mut object, &sent),
        None if !sent.is_object() || !object.is_object() => object = sent,
        None => {
            // Google's PUT replaces the whole. Other APIs keep what it leaves out.
            let replaces = call.is_google() && call.correction().effect != Some(Effect::Update);
            let shape = shaping::type_at(call, spot).filter(|_| replaces);
            for field in
                shape.iter().flat_map(|it| it.fields()).filter(|it| !it.is_read_only && it.name != "id")
            {
                merge(&mut object, &json!({&field.name: null}));
            }
            for (name, value) in sent.as_object().into_iter().flatten() {
                object[name] = value.clone();
            }
        }
    }
    let object = store(call, records, spot, object, Id::of(&spot.key), Fullness::Added);
    Ok(shaping::reply(call, records, spot, &object))
}

pub(super) fn delete(call: Call, records: &mut Records, spot: &Spot) -> Result<Value, Reply> {
    let object = existing(call, records, spot)?;
    match spot.variable().is_some() || spot.operation(call, "POST").is_some() {
        true => bury(records, &spot.key),
        false => records.remove(&spot.key),
    }
    let is_empty = call.reply_type().is_none_or(|it| it.fields().is_empty());
    Ok(if is_empty { json!({}) } else { shaping::reply(call, records, spot, &object) })
}

/// Removes an object, and keeps it from being presumed again under any of its names.
pub(in crate::cloud::derived) fn bury(records: &mut Records, key: &str) {
    let (object, parent) =
        (records.get(key).cloned().unwrap_or_default(), key.rsplit_once('/').unwrap_or_default().0);
    records.remove(key);
    let aliases =
        ["id", "name", "email"].map(|field| format!("{parent}/{}", last_of(&plain(&object[field]))));
    for key in aliases.iter().map(String::as_str).chain([key]) {
        records.insert(&grave(key), json!({}));
    }
}

/// The key of the object that a resource stands for: one with its name, in a collection that its type is named after.
pub(in crate::cloud::derived) fn find(records: &Records, instance: &Instance) -> Option<String> {
    let (id, type_words) = (text(&instance.attributes["id"]), words(&instance.resource_type));
    let parts = Vec::from_iter(id.split(['/', ':', ',']));
    let names = [parts[parts.len() - 1], last_of(text(&instance.attributes["name"]))];
    let rank = |(key, object): (&str, &Value)| {
        let (parent, name) = key.rsplit_once('/')?;
        let is_whole = id.contains('/') && key.ends_with(&format!("/{id}"));
        let is_of_kind = words(last_of(parent)).last().is_some_and(|noun| type_words.contains(noun));
        let shared = key.split('/').filter(|segment| parts.contains(segment)).count();
        let is_named = names.contains(&name) || (!id.is_empty() && plain(&object["id"]) == id);
        (is_whole || (is_of_kind && is_named))
            .then(|| ((is_whole, object[PRESUMED].is_null(), shared, Reverse(key.len())), key.to_string()))
    };
    let is_own = |key: &str| !key.starts_with(&grave("")) && !key.starts_with(GUESSED);
    records.all().filter(|(key, _)| is_own(key)).filter_map(rank).max().map(|(_, key)| key)
}
