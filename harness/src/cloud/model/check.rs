//! JSON documents that fit a shape, and how others depart from it.

use serde_json::{Value, json};

use super::{Dialect, Field, Place, Shape, TimeFormat, Type};

/// When everything happens in a mock cloud, so that replies are the same on every run.
pub(in crate::cloud) const EPOCH_SECONDS: u64 = 1_767_225_600;
pub(in crate::cloud) const RFC_3339: &str = "2026-01-01T00:00:00Z";
/// A description may require an object within itself.
const DEEPEST_REQUIRED: isize = -8;
/// It may also have a list of itself, or require itself many times over.
const DEEPEST_LIST: usize = 4;
const LARGEST_EXAMPLE: usize = 20_000;

impl<'a> Type<'a> {
    /// The fields that travel in the body's document.
    pub fn body_fields(self) -> impl Iterator<Item = &'a Field> {
        // In a provider's own type, such a field has a decoder of its own, which refuses nearly any made-up value.
        let is_opaque = move |field: &Field| {
            matches!(self.service.dialect, Dialect::Convention(_))
                && matches!(self.of(field).element().unwrap_or(self.of(field)).shape(), Shape::Any)
        };
        self.fields().iter().filter(move |field| field.wire.place == Place::Body && !is_opaque(field))
    }

    /// The type of the body's document, which may be that of one field.
    pub fn body(self) -> Self {
        self.fields().iter().find(|field| field.wire.place == Place::Payload).map_or(self, |it| self.of(it))
    }

    /// What a document of this type holds under `name`, or in each element.
    pub fn inner(self, name: &str) -> Option<Self> {
        match self.shape() {
            Shape::List(element) => Some(self.of(element)),
            Shape::Map(entry) => Some(self.of(&entry[1])),
            _ => self.body_fields().find(|field| field.wire_name() == name).map(|field| self.of(field)),
        }
    }

    /// The type of `value` where this one is expected. XML shows a list of one as its element.
    pub fn as_in(self, value: &Value) -> Self {
        self.element().filter(|_| self.is_xml() && !value.is_array()).unwrap_or(self)
    }

    /// XML shows an object with nothing in it as empty text.
    pub fn is_bare_element(self, value: &Value) -> bool {
        self.is_xml() && self.is_object() && value == ""
    }

    fn is_xml(self) -> bool {
        matches!(self.service.dialect, Dialect::Xml)
    }

    /// A plausible value, with every field down to `depth` objects deep and only required ones below.
    pub fn example(self, depth: isize) -> Value {
        self.example_within(depth, 0, &mut { LARGEST_EXAMPLE })
    }

    /// `lists` counts the lists and maps directly around it, and `left` the values that may still be made.
    fn example_within(self, depth: isize, lists: usize, left: &mut usize) -> Value {
        *left = left.saturating_sub(1);
        let is_last = *left == 0 || lists == DEEPEST_LIST;
        match self.shape() {
            Shape::Object(_) if *left == 0 => json!({}),
            Shape::Map(_) if is_last => json!({}),
            Shape::List(_) if is_last => json!([]),
            Shape::Object(_) => {
                let shown =
                    self.body_fields().filter(|it| depth > 0 || (it.required && depth > DEEPEST_REQUIRED));
                let first =
                    self.body_fields().take(1).filter(|_| self.is_union() && depth > DEEPEST_REQUIRED);
                let shown = shown.filter(|it| !it.is_alternative).chain(first);
                shown
                    .map(|field| (field.wire_name(), self.of(field).example_within(depth - 1, 0, left)))
                    .collect()
            }
            Shape::List(element) => json!([self.of(element).example_within(depth, lists + 1, left)]),
            Shape::Map(entry) => json!({"key": self.of(&entry[1]).example_within(depth, lists + 1, left)}),
            Shape::Text(text) => {
                // Google's enums begin with a value that stands for none.
                let meaningful = text.values.iter().find(|value| !value.ends_with("UNSPECIFIED"));
                json!(meaningful.or(text.values.first()).map_or("example", String::as_str))
            }
            Shape::Digits => json!("1"),
            Shape::Integer | Shape::Number => json!(1),
            Shape::Bool => json!(true),
            Shape::Timestamp(None | Some(TimeFormat::EpochSeconds)) => json!(EPOCH_SECONDS),
            Shape::Timestamp(Some(_)) => json!(RFC_3339),
            Shape::Blob => json!("ZXhhbXBsZQ=="),
            Shape::Any => json!("example"),
        }
    }

    /// Each way in which `value` departs from the description, after its JSONPath. A field that is `null`
    /// counts as absent.
    pub fn check(self, value: &Value) -> Vec<String> {
        let mut violations = Vec::new();
        self.check_at("$", value, &mut violations);
        violations
    }

    fn check_at(self, path: &str, value: &Value, found: &mut Vec<String>) {
        match (self.shape(), value) {
            _ if self.as_in(value).id != self.id => self.as_in(value).check_at(path, value, found),
            _ if self.is_bare_element(value) => self.check_at(path, &json!({}), found),
            (Shape::Object(_), Value::Object(given)) => {
                if self.is_union() && given.values().filter(|it| !it.is_null()).count() != 1 {
                    found.push(format!("{path}: not exactly one alternative"));
                }
                let required = self.body_fields().filter(|field| field.required).map(Field::wire_name);
                for name in required.filter(|name| value[name].is_null()) {
                    found.push(format!("{path}.{name}: missing required field"));
                }
                for (name, value) in given.iter().filter(|(name, it)| !it.is_null() && !name.starts_with('@'))
                {
                    match self.inner(name) {
                        Some(inner) => inner.check_at(&format!("{path}.{name}"), value, found),
                        None => found.push(format!("{path}.{name}: unknown field")),
                    }
                }
            }
            (Shape::List(element), Value::Array(given)) => {
                for (index, value) in given.iter().enumerate() {
                    self.of(element).check_at(&format!("{path}[{index}]"), value, found);
                }
            }
            (Shape::Map(entry), Value::Object(given)) => {
                for (key, value) in given {
                    self.of(&entry[1]).check_at(&format!("{path}[{key:?}]"), value, found);
                }
            }
            (Shape::Text(text), Value::String(given)) => {
                if !text.values.is_empty() && !text.values.contains(given) {
                    found.push(format!("{path}: unknown enum value {value}"));
                }
            }
            (Shape::Digits, Value::String(given)) if given.parse::<i128>().is_ok() => {}
            (Shape::Integer, Value::Number(given)) if !given.is_f64() => {}
            (Shape::Timestamp(Some(TimeFormat::Rfc3339)), Value::String(given)) if is_rfc3339(given) => {}
            (Shape::Number | Shape::Timestamp(None | Some(TimeFormat::EpochSeconds)), Value::Number(_))
            | (Shape::Blob | Shape::Timestamp(Some(TimeFormat::Http)), Value::String(_))
            | (Shape::Bool, Value::Bool(_))
            | (Shape::Any, _) => {}
            _ => found.push(format!("{path}: wrong type")),
        }
    }
}

fn is_rfc3339(text: &str) -> bool {
    text.get(..19).is_some_and(|date_and_time| humantime::parse_rfc3339_weak(date_and_time).is_ok())
}
