//! An object in the shape that the provider decodes it into, with what a service would add.

use serde_json::{Value, json};

use crate::cloud::derived::correction::plain;
use crate::cloud::derived::{Call, invent, status};
use crate::cloud::model::learnt::{UUID, WORD};
use crate::cloud::model::{RFC_3339, Shape, Type};
use crate::cloud::records::Id;
use crate::cloud::words::words;

/// How many objects deep fields are made up, and how many at most. Some types hold each other many times over.
const DEEPEST: usize = 3;
const MOST_MADE_UP: usize = 400;
/// The last words of the flags that are true in a healthy reply.
const ALL_IS_WELL: [&str; 6] = ["success", "ok", "valid", "available", "active", "ready"];

/// `value` without what would fail to decode. A request often names an object where the reply holds all of it. Fields that
/// the shape lacks stay, because a decoder passes them over, and another type for the same reply may want them.
fn fitted(shape: Type, value: &Value) -> Option<Value> {
    let has_fields = |value: &Value| value.as_object().is_some_and(|fields| !fields.is_empty());
    match (shape.shape(), value) {
        (Shape::Any, _) | (_, Value::Null) => Some(value.clone()),
        (Shape::Object(_) | Shape::Map(_), Value::Object(fields)) => {
            let fit =
                |name: &str, it: &Value| shape.inner(name).map_or(Some(it.clone()), |own| fitted(own, it));
            Some(fields.iter().filter_map(|(name, it)| Some((name, fit(name, it)?))).collect())
        }
        (Shape::Object(_), Value::String(_) | Value::Number(_)) => {
            let named = ["id", "slug", "name"]
                .into_iter()
                .filter_map(|it| Some((it, fitted(shape.field(it).filter(|own| !own.is_object())?, value)?)));
            Some(named.collect()).filter(has_fields)
        }
        (Shape::List(element), Value::Array(items)) => {
            Some(items.iter().filter_map(|it| fitted(shape.of(element), it)).collect())
        }
        (Shape::Text(_), _) if shape.name() == UUID => {
            value.as_str().filter(|it| it.len() == 36).map(Value::from)
        }
        (Shape::Text(_), Value::String(_) | Value::Number(_)) => Some(plain(value).into()),
        (Shape::Digits, _) => plain(value).parse::<i64>().ok().map(|number| number.to_string().into()),
        (Shape::Integer, _) => plain(value).parse::<i64>().ok().map(Value::from),
        (Shape::Timestamp(_), Value::String(text)) if text.contains('T') => Some(value.clone()),
        (Shape::Number, Value::Number(_)) | (Shape::Bool, Value::Bool(_)) => Some(value.clone()),
        _ => None,
    }
}

/// The least value of a shape that is something.
fn least(shape: Type, name: &str) -> Value {
    let (words, seed) = (words(name), Id::of(name));
    match shape.shape() {
        Shape::Object(_) | Shape::Map(_) | Shape::Any => json!({}),
        Shape::List(element) => json!([least(shape.of(element), name)]),
        Shape::Timestamp(_) => RFC_3339.into(),
        _ if shape.name() == UUID => seed.uuid().into(),
        _ => invent::scalar(shape, &words, seed).unwrap_or_default(),
    }
}

/// Puts in the field at `path`, wherever its object is there and lacks it.
pub(super) fn supply(shape: Type, value: &mut Value, path: &[&str]) {
    match (value, path) {
        (Value::Array(items), _) => {
            for item in items {
                supply(shape.element().unwrap_or(shape), item, path);
            }
        }
        (Value::Object(fields), [name, rest @ ..]) => {
            let Some(inner) = shape.inner(name) else { return };
            let held = fields.get(*name).filter(|it| !it.is_null() && **it != json!([]));
            if held.is_none() && rest.is_empty() {
                fields.insert(name.to_string(), least(inner, name));
            }
            if let Some(held) = fields.get_mut(*name) {
                supply(inner, held, rest);
            }
        }
        _ => {}
    }
}

/// How much of an object is made up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fullness {
    /// Only the state for which the provider waits, and what corrections ask for.
    Bare,
    /// Every field but the lists and maps.
    Fields,
    /// Each list has an element too.
    Lists,
}

/// A stored object as a client sees it. `seed` decides what is made up.
pub(super) fn shaped(
    call: Call,
    shape: Option<Type>,
    object: &Value,
    seed: &str,
    fullness: Fullness,
) -> Value {
    let object = super::corrected(call, object);
    let Some(shape) = shape else { return object };
    let mut shown = fitted(shape, &object).unwrap_or_else(|| shape.example(0));
    Filling { call, seed, left: MOST_MADE_UP }.object(shape, &mut shown, fullness, 0);
    shown
}

struct Filling<'a> {
    call: Call<'a>,
    seed: &'a str,
    left: usize,
}

impl Filling<'_> {
    fn object(&mut self, shape: Type, object: &mut Value, fullness: Fullness, depth: usize) {
        let Some(fields) = object.as_object_mut().filter(|_| depth <= DEEPEST) else { return };
        let (call, rule, mut inner) = (self.call, self.call.correction(), Vec::new());
        let is_left_out = |name: &String| {
            rule.omit.contains(name) || call.learnt().is_some_and(|it| it.refuses.contains(name))
        };
        for field in shape.fields().iter().filter(|field| !is_left_out(&field.name)) {
            // Go takes a field's name in any case.
            let held =
                fields.iter().find(|(name, it)| name.eq_ignore_ascii_case(&field.name) && !it.is_null());
            let fullness = if rule.fill.contains(&field.name) { Fullness::Lists } else { fullness };
            if held.is_none()
                && let Some(made_up) = self.value(shape.of(field), &words(&field.name), fullness, depth)
            {
                self.left = self.left.saturating_sub(1);
                fields.insert(field.name.clone(), made_up);
            }
            inner.push((field, fullness));
        }
        for (field, fullness) in inner {
            match (fields.get_mut(&field.name), shape.of(field).element()) {
                (Some(Value::Array(items)), Some(element)) => {
                    items.iter_mut().for_each(|it| self.object(element, it, fullness, depth + 1));
                }
                (Some(value), _) => self.object(shape.of(field), value, fullness, depth + 1),
                (None, _) => {}
            }
        }
    }

    fn value(&self, shape: Type, name: &[String], fullness: Fullness, depth: usize) -> Option<Value> {
        let is_status = status::is_status(name) && matches!(shape.shape(), Shape::Text(_));
        let awaited = self.call.correction().status.as_ref().or(self.call.learnt()?.state.as_ref());
        let seed = || Id::of(&format!("{} {depth} {}", self.seed, name.concat()));
        match shape.shape() {
            _ if is_status && awaited.is_some() => Some(json!(awaited)),
            _ if fullness == Fullness::Bare
                || invent::is_unhealthy(name)
                || (self.left == 0 && depth > 0) =>
            {
                None
            }
            _ if is_status => Some("active".into()),
            // Nothing tells an enum's values, and some decoders refuse any other.
            _ if shape.name() == WORD => None,
            _ if shape.name() == UUID => Some(seed().uuid().into()),
            Shape::Object(_) => (depth < DEEPEST).then(|| json!({})),
            Shape::List(element) if fullness == Fullness::Lists => {
                Some(json!([self.value(shape.of(element), name, fullness, depth)?]))
            }
            Shape::Timestamp(_) => Some(RFC_3339.into()),
            // A provider may turn a feature off for an old server.
            Shape::Text(_) if name == ["version"] => Some("99.0.0".into()),
            Shape::Bool => Some(name.last().is_some_and(|last| ALL_IS_WELL.contains(&last.as_str())).into()),
            _ => invent::scalar(shape, name, seed()),
        }
    }
}
