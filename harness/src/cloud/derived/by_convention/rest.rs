//! Any other API: a POST to a collection creates, a PUT stores, a GET reads or lists, and a DELETE removes.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::fitting::{Fullness, shaped};
use super::path::Path;
use super::{PRESUMED, WRAPPER, error, may_presume, success};
use crate::base::http::Reply;
use crate::cloud::derived::by_path::bury;
use crate::cloud::derived::correction::plain;
use crate::cloud::derived::{Call, NEVER_PRESUMED, invent};
use crate::cloud::model::{Field, Shape, Type};
use crate::cloud::records::{Id, Records, merge, with_defaults};
use crate::cloud::route::Answer;
use crate::cloud::words::{stem, words};
use crate::trace::GUESSED;

const IN_A_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
/// Fields that only wrap an object or a list.
const ENVELOPES: [&str; 7] = ["data", "result", "item", "value", "response", "resource", "entry"];
/// Fields that stand beside one, and say something of the reply.
const BESIDE: [&str; 8] =
    ["meta", "metadata", "link", "pagination", "resultinfo", "error", "message", "included"];
/// Fields by which a path may name an object.
const NAMES: [&str; 9] = ["id", "uuid", "uid", "name", "slug", "key", "login", "number", "ip"];

fn is_a_name(field: &str) -> bool {
    words(field).last().is_some_and(|last| NAMES.contains(&&**last))
}

fn is_named_after(field: &str, collection: &str) -> bool {
    ENVELOPES.contains(&&*stem(field)) || words(field).last() == words(collection).last()
}

/// The field in which a reply has its object or its list. A reply with a name or an id of its own is the object.
fn envelope<'a>(reply: Type<'a>, path: &Path, wants_a_list: bool) -> Option<&'a Field> {
    let is_own = |field: &Field| NAMES.iter().any(|name| field.name.eq_ignore_ascii_case(name));
    let contents = reply.fields().iter().filter(|it| !BESIDE.contains(&&*stem(&it.name)));
    let is_plain = |field: &Field| !reply.of(field).is_object() && reply.of(field).element().is_none();
    let fitting = Vec::from_iter(contents.clone().filter(|field| match reply.of(field).shape() {
        Shape::Any => ENVELOPES.contains(&&*stem(&field.name)),
        Shape::List(_) => wants_a_list,
        Shape::Object(_) => !wants_a_list,
        _ => false,
    }));
    let named = fitting.iter().find(|field| is_named_after(&field.name, path.collection()));
    let is_alone = fitting.len() == 1
        && (contents.clone().count() == 1
            || (wants_a_list && path.ends_in_a_plural() && contents.filter(|it| !is_plain(it)).count() == 1));
    // Some clients have one type for an object and for its envelope.
    let is_envelope = |field: &&Field| {
        !reply.fields().iter().any(is_own) || reply.of(field).fields().iter().any(|it| it.name == field.name)
    };
    named.or(fitting.first().filter(|_| is_alone)).copied().filter(is_envelope)
}

/// The object in a request's body, which remembers how it was wrapped.
fn sent(path: &Path, body: &Value) -> Value {
    match body.as_object().map(|fields| Vec::from_iter(fields.iter())).as_deref() {
        Some([(name, inner @ Value::Object(_))]) if is_named_after(name, path.collection()) => {
            with_defaults(Value::clone(inner), &json!({WRAPPER: name}))
        }
        _ => body.clone(),
    }
}

fn name_in(path: &Path) -> String {
    percent_decode_str(path.last()).decode_utf8_lossy().into()
}

/// The key of the object that a path names. Many APIs make an object in one collection, and read it in another.
fn key_of(records: &Records, path: &Path) -> String {
    let (key, name) = (path.key(), name_in(path));
    if records.get(&key).is_some() {
        return key;
    }
    let collection = key.rsplit_once('/').unwrap_or_default().0;
    let is_it = |(other, object): &(&str, &Value)| {
        let own = other.rsplit_once('/').unwrap_or_default().0;
        let is_near =
            own == collection || stem(own.rsplit('/').next().unwrap_or_default()) == stem(path.collection());
        let mut fields = object.as_object().into_iter().flatten().filter(|(_, it)| plain(it) == name);
        fields.any(
            |(field, _)| if is_near { is_a_name(field) } else { field == "id" && object[PRESUMED].is_null() },
        )
    };
    records.under(GUESSED).find(is_it).map_or(key.clone(), |(other, _)| other.into())
}

fn shown(call: Call, shape: Option<Type>, object: &Value, key: &str) -> Value {
    let fullness = if object[PRESUMED].is_null() { Fullness::Fields } else { Fullness::Lists };
    shaped(call, shape, object, key, fullness)
}

/// `contents` within an envelope that says that all is well, and that there is no further page.
fn wrapped(reply: Type, field: &Field, contents: Value) -> Value {
    let mut document = json!({&field.name: contents});
    for other in reply.fields().iter().filter(|it| it.name != field.name) {
        let name = words(&other.name);
        match reply.of(other).shape() {
            Shape::Bool if name[..] == ["success"] || name[..] == ["ok"] => {
                document[&other.name] = true.into()
            }
            Shape::Integer if !invent::is_unhealthy(&name) && name[..] != ["offset"] => {
                document[&other.name] = 1.into()
            }
            Shape::Object(_) if !invent::is_unhealthy(&name) => document[&other.name] = json!({}),
            _ => {}
        }
    }
    document
}

/// The type of the object in the reply, and the field that wraps it.
fn object_in<'a>(call: Call<'a>, path: &Path) -> (Option<Type<'a>>, Option<&'a Field>) {
    let Some(reply) = call.reply_type() else { return (None, None) };
    let field = envelope(reply, path, false).or_else(|| envelope(reply, path, true));
    (Some(field.map_or(reply, |field| reply.of(field))), field)
}

/// The body that answers a call about one object. The names that are made up for a new object are kept, since the client
/// may use any of them.
fn reply(call: Call, records: &mut Records, path: &Path, key: &str, object: Value) -> Value {
    let (shape, field) = object_in(call, path);
    let element = shape.and_then(Type::element).filter(|_| !object.is_array());
    let shown = shown(call, element.or(shape), &object, key);
    if call.request.method == "POST" && records.get(key).is_some() && shown.is_object() {
        let made_up = shown.as_object().into_iter().flatten().filter(|(name, _)| is_a_name(name));
        records.insert(key, with_defaults(made_up.map(|(name, it)| (name, it.clone())).collect(), &object));
    }
    let shown = if element.is_some() { json!([shown]) } else { shown };
    match (call.reply_type().zip(field), object[WRAPPER].as_str()) {
        (Some((reply, field)), _) => wrapped(reply, field, shown),
        (None, Some(wrapper)) if shape.is_none() => json!({wrapper: shown}),
        _ => shown,
    }
}

fn new_id(call: Call, path: &Path, seed: Id) -> Value {
    let (shape, _) = object_in(call, path);
    match shape.and_then(|it| it.element().unwrap_or(it).field("id")).map(Type::shape) {
        Some(Shape::Text(_)) => seed.uuid().into(),
        _ => seed.number(8).into(),
    }
}

fn create(call: Call, records: &mut Records, path: &Path, body: &Value) -> Reply {
    let object = sent(path, if body.is_array() { &body[0] } else { body });
    let seed = records.next_id(&format!("{} {object}", path.key()));
    let object = if object.is_object() { object } else { json!({}) };
    let is_given = object["id"].as_str().is_some_and(|id| !id.is_empty());
    let id = if is_given { object["id"].clone() } else { new_id(call, path, seed) };
    let key = format!("{}/{}", path.key(), plain(&id).replace('/', "%2F"));
    let object = with_defaults(object, &json!({"id": id}));
    records.insert(&key, object.clone());
    // Some APIs tell a new object's id in no other way.
    let location = format!(
        "{}{}/{}",
        call.request.origin,
        call.request.path.trim_end_matches('/'),
        utf8_percent_encode(&plain(&id), IN_A_SEGMENT)
    );
    success(call, Some(reply(call, records, path, &key, object))).with_header("location", location)
}

/// What the path says of its object.
fn identity(path: &Path) -> Value {
    let name = name_in(path);
    if path.ends_in_a_name() { json!({"id": name, "name": name}) } else { json!({}) }
}

fn existing(call: Call, records: &mut Records, path: &Path, key: &str) -> Result<Value, Reply> {
    // A setting may have been made with a POST.
    let posted = || records.list(key).last().filter(|_| !path.ends_in_a_name()).map(|(_, it)| it);
    if let Some(object) = records.get(key).or_else(posted) {
        return Ok(object.clone());
    }
    if !may_presume(call, records, path, !path.ends_in_a_name()) {
        return Err(error(call, 404));
    }
    let object = with_defaults(identity(path), &json!({PRESUMED: true}));
    if path.ends_in_a_name() && !call.lookups.is_empty() {
        records.insert(key, object.clone());
    }
    Ok(object)
}

/// A client may ask for pages until one is empty.
fn is_past_the_first_page(call: Call) -> bool {
    let parameters = form_urlencoded::parse(call.request.query.as_bytes());
    parameters.into_iter().any(|(name, value)| match (&*stem(&name), value.parse::<u64>()) {
        ("page" | "pagenumber", Ok(page)) => page > 1,
        ("offset" | "start" | "skip" | "pageoffset", Ok(offset)) => offset > 0,
        _ => false,
    })
}

/// `None` if the reply is no list. With no shape an empty list is `null`, which decodes into any type.
fn list(call: Call, records: &mut Records, path: &Path) -> Option<Value> {
    let (key, reply) = (path.key(), call.reply_type());
    let field = reply.and_then(|reply| envelope(reply, path, true));
    let shape = reply.map(|reply| field.map_or(reply, |field| reply.of(field)));
    let element = shape.and_then(Type::element);
    let is_unknown = shape.is_none_or(|it| matches!(it.shape(), Shape::Any));
    let is_collection = path.ends_in_a_plural() && !path.ends_in_a_name() && records.get(&key).is_none();
    if (element.is_none() && !(is_unknown && is_collection)) || records.get(&key).is_some() {
        return None;
    }
    if let Some(lookup) = call
        .lookups
        .first()
        .filter(|it| records.list(&key).next().is_none() && it.name() != Some(NEVER_PRESUMED))
    {
        let object = with_defaults(json!({"id": Id::of(&key).number(8), PRESUMED: true}), &lookup.fields);
        records.insert(&format!("{key}/{}", plain(&object["id"]).replace('/', "%2F")), object);
    }
    let mut all = Vec::from_iter(records.list(&key).map(|(key, object)| shown(call, element, object, key)));
    if is_past_the_first_page(call) {
        all.clear();
    }
    let all = if all.is_empty() && reply.is_none() { Value::Null } else { all.into() };
    Some(match reply.zip(field) {
        Some((reply, field)) => wrapped(reply, field, all),
        None => all,
    })
}

pub(super) fn serve(call: Call, records: &mut Records, path: &Path, body: &Value) -> Answer {
    let wants_json = call.request.header("accept").is_some_and(|it| it.contains("json"));
    if path.parts() == ["ping"] && !wants_json {
        return Ok(Reply::text(200, "text/plain", "pong"));
    }
    let key = key_of(records, path);
    let is_read = super::is_read(call.request, path);
    if let Some(list) = is_read.then(|| list(call, records, path)).flatten() {
        return Ok(success(call, Some(list)).with_header("x-page", "1").with_header("x-total-pages", "1"));
    }
    let object = match &*call.request.method {
        _ if is_read => existing(call, records, path, &key)?,
        "POST" if !path.ends_in_a_name() => return Ok(create(call, records, path, body)),
        "DELETE" => {
            let object = existing(Call { presumes: true, ..call }, records, path, &key)?;
            bury(records, &key);
            bury(records, &path.key());
            object
        }
        _ => {
            let mut object = records.get(&key).cloned().unwrap_or_else(|| identity(path));
            let id = object["id"].clone();
            merge(&mut object, &sent(path, body));
            // A client often sends back an empty id.
            if object.is_object() && !id.is_null() {
                object["id"] = id;
            }
            records.insert(&key, object.clone());
            object
        }
    };
    Ok(success(call, Some(reply(call, records, path, &key, object))))
}
