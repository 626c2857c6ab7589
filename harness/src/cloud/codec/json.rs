//! Documents of rest-json, and of JSON 1.0 and 1.1.

use serde_json::Value;

use super::scalar;
use crate::cloud::model::{Field, Shape, TimeFormat, Type};

pub(super) fn decode(shape: Type, sent: &Value) -> Value {
    match (shape.shape(), sent) {
        (Shape::Object(_), Value::Object(_)) => {
            let given = shape.body_fields().filter(|field| !sent[field.wire_name()].is_null());
            given.map(|field| (&field.name, decode(shape.of(field), &sent[field.wire_name()]))).collect()
        }
        (Shape::List(element), Value::Array(items)) => {
            items.iter().map(|it| decode(shape.of(element), it)).collect()
        }
        (Shape::Map(entry), Value::Object(entries)) => {
            entries.iter().map(|(key, value)| (key, decode(shape.of(&entry[1]), value))).collect()
        }
        (Shape::Timestamp(_), Value::String(text)) => scalar::seconds(text).unwrap_or_default(),
        _ => sent.clone(),
    }
}

pub(super) fn encode(shape: Type, value: &Value) -> Value {
    let inner = |field: &Field, value: &Value| match shape.of(field).shape() {
        Shape::Timestamp(_) => scalar::timed(shape.of(field), field, value, TimeFormat::EpochSeconds),
        _ => encode(shape.of(field), value),
    };
    match (shape.shape(), value) {
        (Shape::Object(_), Value::Object(_)) => {
            let held = shape.body_fields().filter(|field| !value[&field.name].is_null());
            held.map(|field| (field.wire_name(), inner(field, &value[&field.name]))).collect()
        }
        (Shape::List(element), Value::Array(items)) => {
            items.iter().map(|item| inner(element, item)).collect()
        }
        (Shape::Map(entry), Value::Object(entries)) => {
            entries.iter().map(|(key, value)| (key, inner(&entry[1], value))).collect()
        }
        _ => value.clone(),
    }
}
