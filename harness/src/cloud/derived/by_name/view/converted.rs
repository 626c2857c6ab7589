//! A request and a reply often give one value different types.

use serde_json::Value;

use super::{At, View};
use crate::base::json::text;
use crate::cloud::derived::by_name::held::Facts;
use crate::cloud::derived::by_name::kind::Kind;
use crate::cloud::derived::by_name::tags;
use crate::cloud::model::{Field, Shape};
use crate::cloud::words::words;

impl View<'_> {
    /// A written value in the type that the reply has for it.
    pub(super) fn converted(&self, at: At, value: &Value) -> Option<Value> {
        let each = |field, values: &[Value]| {
            let at = At { shape: at.shape.of(field), ..at };
            values.iter().filter_map(|item| self.converted(at, item)).collect::<Vec<_>>()
        };
        let holder =
            || at.shape.fields().iter().find(|it| ["Value", "Options", "Items"].contains(&&*it.name));
        match (at.shape.shape(), value) {
            (_, Value::Null) => None,
            // A request may have as text what the reply has as a document.
            (Shape::Any, Value::String(text)) if text.starts_with(['{', '[']) => {
                serde_json::from_str(text).ok()
            }
            (Shape::Any, _) => Some(value.clone()),
            (Shape::Object(fields), Value::Object(given))
                if holder().is_none() || fields.iter().any(|it| given.contains_key(&it.name)) =>
            {
                Some(self.object(at, &Facts::of(value, &Kind::default())))
            }
            (Shape::Object(fields), _) => {
                let is_identifier = |it: &&Field| {
                    let own = words(&it.name);
                    let wanted = if text(value).starts_with("arn:") { "arn" } else { "id" };
                    own.last().is_some_and(|last| last == wanted)
                };
                let is_named = |it: &&Field| {
                    ["name", "code", "state", "status"]
                        .iter()
                        .any(|word| words(&it.name).last().is_some_and(|last| last == word))
                };
                let into = holder()
                    .or_else(|| fields.iter().find(is_identifier))
                    .or_else(|| fields.iter().find(is_named))?;
                Some(self.object(at, &Facts(vec![(words(&into.name), value)])))
            }
            (Shape::List(element), Value::Array(given)) => Some(each(element, given).into()),
            (Shape::List(element), Value::Object(given))
                if at.shape.of(element).fields().iter().any(|it| it.name.ends_with("alue")) =>
            {
                Some(tags::shaped(at.shape, given))
            }
            (Shape::List(element), _) if self.held.is("presumed") => {
                Some(each(element, std::slice::from_ref(value)).into())
            }
            (Shape::Map(entry), Value::Object(given)) => {
                let inner = At { shape: at.shape.of(&entry[1]), ..at };
                Some(given.iter().filter_map(|(key, it)| Some((key, self.converted(inner, it)?))).collect())
            }
            (Shape::Map(_), Value::Array(_)) => Some(tags::gathered(value).into()),
            (Shape::List(_) | Shape::Map(_), _) => None,
            (_, Value::Object(given)) => self.converted(at, given.get("Value")?),
            (_, Value::Array(given)) => self.converted(at, given.first().filter(|_| given.len() == 1)?),
            (Shape::Text(_) | Shape::Blob, Value::String(_)) | (Shape::Bool, Value::Bool(_)) => {
                Some(value.clone())
            }
            (Shape::Integer | Shape::Number | Shape::Timestamp(_), Value::Number(_)) => Some(value.clone()),
            (Shape::Text(_), _) => Some(value.to_string().into()),
            (Shape::Bool, _) => text(value).parse::<bool>().ok().map(Value::from),
            (Shape::Integer | Shape::Number, _) => text(value).parse::<i64>().ok().map(Value::from),
            _ => None,
        }
    }
}
