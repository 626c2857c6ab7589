//! What a service adds to an object, and an object in the shape of a reply.

use serde_json::{Value, json};

use super::google;
use super::objects::PRESUMED;
use super::spot::{Spot, last_of};
use crate::cloud::derived::{Call, invent, status};
use crate::cloud::model::{Field, RFC_3339, Shape, Type};
use crate::cloud::records::{Id, Records};
use crate::cloud::words::{stem, words};

const DEEPEST: usize = 4;
/// How many fields are looked at for one object. A type may hold itself in each of its fields.
const MOST_FIELDS: usize = 200_000;
/// Fields that only wrap an object.
const ENVELOPES: [&str; 3] = ["data", "result", "item"];
/// Objects that hold more of the object's own fields.
const PARTS: [&str; 2] = ["metadata", "properties"];
/// Fields that a service sets, although descriptions often fail to say so.
const SERVICES_OWN: [&str; 9] =
    ["id", "etag", "fingerprint", "labelFingerprint", "selfLink", "href", "created", "updated", "createTime"];

/// The field in which a body wraps the object at `spot`, as in `{"droplet": {…}}`.
pub(super) fn envelope<'a>(body: Type<'a>, spot: &Spot) -> Option<&'a Field> {
    let collection = stem(last_of(&spot.parent().key));
    let wraps = |field: &&Field| ENVELOPES.contains(&&*field.name) || stem(&field.name) == collection;
    let is_object = ["id", "name"].iter().any(|own| body.field(own).is_some());
    body.fields().iter().filter(|it| body.of(it).is_object() && !is_object).find(wraps)
}

/// The type of the object at `spot`, which is that of its read or of an element of its collection's list.
pub(super) fn type_at<'a>(call: Call<'a>, spot: &Spot) -> Option<Type<'a>> {
    let reply = |spot: &Spot| call.service().reply(spot.operation(call, "GET")?);
    let read = reply(spot).map(|body| envelope(body, spot).map_or(body, |field| body.of(field)));
    let listed = || {
        let (collection, body) = (spot.parent(), reply(&spot.parent())?);
        collection.list_in(body)?.map_or(body, |field| body.of(field)).element()
    };
    read.or_else(listed).or_else(|| call.reply_type().filter(|it| !google::is_operation(*it)))
}

/// How much of an object is made up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fullness {
    /// What a client cannot have set. More would look like drift.
    Added,
    All,
}

/// Gives `object` the fields that it lacks.
pub(super) fn fill(call: Call, shape: Type, object: &mut Value, seed: &str, fullness: Fullness) {
    Filling { call, seed, left: MOST_FIELDS }.object(shape, object, fullness, 0);
}

struct Filling<'a> {
    call: Call<'a>,
    seed: &'a str,
    left: usize,
}

impl Filling<'_> {
    fn object(&mut self, shape: Type, object: &mut Value, fullness: Fullness, depth: usize) {
        if !object.is_object() || depth > DEEPEST {
            return;
        }
        let Some(left) = self.left.checked_sub(shape.fields().len()) else { return };
        self.left = left;
        let rule = self.call.correction();
        for field in shape.fields().iter().filter(|field| !rule.omit.contains(&field.name)) {
            let (inner, name) = (shape.of(field), words(&field.name));
            let is_part = PARTS.contains(&&*field.name) && !self.call.is_google() && depth == 0;
            let is_status = status::is_status(&name) && name.len() == 1;
            let is_added =
                field.is_read_only || (depth == 0 && (is_status || SERVICES_OWN.contains(&&*field.name)));
            let is_wanted = is_added
                || is_part
                || fullness == Fullness::All
                || rule.fill.iter().any(|it| *it == field.name || it == "*");
            let is_metadata = is_part && field.name == "metadata";
            let within = if field.is_read_only || is_metadata { Fullness::All } else { fullness };
            if object[&field.name].is_null() {
                let made_up = match &field.default {
                    // It would make an empty part look set.
                    Some(_) if depth > 0 && field.name == "kind" => None,
                    Some(default) => Some((**default).clone()),
                    None if field.required || (is_wanted && !invent::is_unhealthy(&name)) => {
                        self.value(inner, &name, is_added || within == Fullness::All, depth)
                    }
                    None => None,
                };
                let Some(made_up) = made_up else { continue };
                object[&field.name] = made_up;
            }
            match (&mut object[&field.name], inner.element()) {
                (Value::Array(items), Some(element)) => {
                    items.iter_mut().for_each(|it| self.object(element, it, fullness, depth + 1))
                }
                (value, _) => self.object(inner, value, within, depth + 1),
            }
        }
    }

    /// `is_telling` is false for a field that a client could set, which gets its type's zero.
    fn value(&self, shape: Type, name: &[String], is_telling: bool, depth: usize) -> Option<Value> {
        let corrected = || status::spelt(shape.values(), self.call.correction().status.as_ref()?);
        match shape.shape() {
            Shape::Object(_) => (depth < 2).then(|| json!({})),
            // Google leaves out what is empty.
            Shape::List(_) | Shape::Map(_) if self.call.is_google() => None,
            Shape::List(_) => Some(json!([])),
            Shape::Map(_) => Some(json!({})),
            Shape::Timestamp(_) => Some(RFC_3339.into()),
            Shape::Text(_) if status::is_status(name) && corrected().is_some() => Some(corrected().into()),
            Shape::Text(text) if !is_telling && text.values.is_empty() => Some("".into()),
            Shape::Integer | Shape::Number if !is_telling => Some(0.into()),
            _ => {
                let seed = Id::of(&format!("{} {}", self.seed, name.concat()));
                let is_doubtful = |value: &Value| self.call.correction().loose && *value == seed.hex(12);
                let value = invent::scalar(shape, name, seed).filter(|value| !is_doubtful(value))?;
                let time = self.call.correction().time.as_deref().filter(|_| value == RFC_3339);
                Some(time.map_or(value, Value::from))
            }
        }
    }
}

/// `value` without what the type does not allow. A request may spell a field differently from the reply, and a client
/// that is sent its own spelling back fails to parse it.
fn pruned(shape: Type, value: &Value) -> Option<Value> {
    match (shape.shape(), value) {
        (Shape::Any, _) | (_, Value::Null) => Some(value.clone()),
        (Shape::Object(fields), _) if fields.is_empty() => Some(value.clone()),
        (Shape::Object(_) | Shape::Map(_), Value::Object(fields)) => Some(
            fields.iter().filter_map(|(name, it)| Some((name, pruned(shape.inner(name)?, it)?))).collect(),
        ),
        (Shape::List(_), Value::Array(items)) => {
            Some(items.iter().filter_map(|it| pruned(shape.element()?, it)).collect())
        }
        (Shape::Text(_) | Shape::Digits | Shape::Blob | Shape::Timestamp(_), Value::String(_))
        | (Shape::Integer | Shape::Number, Value::Number(_))
        | (Shape::Bool, Value::Bool(_)) => Some(value.clone()),
        (Shape::Text(_), Value::Number(number)) => Some(number.to_string().into()),
        (Shape::Integer, Value::String(text)) => text.parse::<i64>().ok().map(Value::from),
        _ => None,
    }
}

/// A stored object as a client sees it.
pub(super) fn shown(call: Call, shape: Option<Type>, object: &Value) -> Value {
    // Google's providers know fields before the description does, and its messages are the same both ways.
    let mut shown = shape
        .filter(|_| !call.is_google() && !call.correction().loose)
        .and_then(|it| pruned(it, object))
        .unwrap_or_else(|| object.clone());
    if let Some(fields) = shown.as_object_mut() {
        fields.shift_remove(PRESUMED);
    }
    shown
}

/// The body that answers a call about the `object` at `spot`.
pub(super) fn reply(call: Call, records: &mut Records, spot: &Spot, object: &Value) -> Value {
    let Some(shape) = call.reply_type() else { return json!({}) };
    if google::is_operation(shape) {
        return google::finished(call, records, spot, &shown(call, None, object));
    }
    let envelope = envelope(shape, spot);
    let own = envelope.map_or(shape, |field| shape.of(field));
    let is_object = !call.is_google() || type_at(call, spot).is_none_or(|it| it.id == own.id);
    let mut document =
        if is_object { shown(call, Some(own), object) } else { pruned(own, object).unwrap_or_default() };
    if !document.is_object() && own.is_object() {
        document = json!({});
    }
    fill(call, own, &mut document, &spot.key, Fullness::Added);
    envelope.map_or_else(|| document.clone(), |field| json!({&field.name: document}))
}
