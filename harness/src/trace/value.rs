//! Terraform's values as JSON, and as the MessagePack that the plugin protocol carries.

use bytes::Bytes;
use rmpv::{Value as Wire, ValueRef};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::http::text_or_base64;

/// An object with only this key is unknown during the plan. Under the key is what it turns out to be.
const UNKNOWN: &str = "$unknown";
/// An object with only this key stands for bytes, in which a dynamic value carries its type.
const BYTES: &str = "$bytes";

pub(crate) fn unknown(later: Value) -> Value {
    json!({UNKNOWN: known(&later)})
}

pub(crate) fn is_unknown(value: &Value) -> bool {
    later(value).is_some()
}

/// What an unknown value turns out to be.
pub(crate) fn later(value: &Value) -> Option<&Value> {
    value.as_object().filter(|fields| fields.len() == 1)?.get(UNKNOWN)
}

pub(crate) fn has_unknown(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_unknown),
        Value::Object(fields) => is_unknown(value) || fields.values().any(has_unknown),
        _ => false,
    }
}

/// The value as it is at apply.
pub(crate) fn known(value: &Value) -> Value {
    match (value, later(value)) {
        (_, Some(later)) => later.clone(),
        (Value::Array(items), _) => items.iter().map(known).collect(),
        (Value::Object(fields), _) => {
            fields.iter().map(|(name, value)| (name.clone(), known(value))).collect()
        }
        _ => value.clone(),
    }
}

/// A value as it is on the wire. Few are ever looked into, so it is decoded on demand.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Packed(#[serde(with = "text_or_base64")] pub Bytes);

impl Packed {
    pub fn of(value: &Value) -> Self {
        let mut bytes = Vec::new();
        rmpv::encode::write_value(&mut bytes, &pack(value)).expect("a vector grows");
        Self(bytes.into())
    }

    pub fn decode(&self) -> Value {
        rmpv::decode::read_value(&mut &*self.0).map_or(Value::Null, |wire| unpack(&wire))
    }

    pub fn is_null(&self) -> bool {
        matches!(*self.0, [] | [0xc0])
    }

    /// Whether the text is in any of its strings, which takes no decoding.
    pub fn holds(&self, text: &str) -> bool {
        self.0.windows(text.len().max(1)).any(|part| part == text.as_bytes())
    }

    /// The `id` of a resource's value.
    pub fn id(&self) -> Option<String> {
        let ValueRef::Map(entries) = rmpv::decode::read_value_ref(&mut &*self.0).ok()? else { return None };
        match entries.into_iter().find(|(name, _)| *name == ValueRef::from("id"))? {
            (_, ValueRef::String(id)) => id.into_string(),
            _ => None,
        }
    }
}

fn unpack(packed: &Wire) -> Value {
    match packed {
        Wire::Nil => Value::Null,
        Wire::Boolean(flag) => (*flag).into(),
        Wire::Integer(number) => number.as_i64().map_or_else(|| number.as_u64().into(), Value::from),
        Wire::F32(number) => (*number).into(),
        Wire::F64(number) => (*number).into(),
        Wire::String(text) => String::from_utf8_lossy(text.as_bytes()).into(),
        Wire::Binary(bytes) => json!({BYTES: String::from_utf8_lossy(bytes)}),
        Wire::Array(items) => items.iter().map(unpack).collect(),
        Wire::Map(entries) => {
            entries.iter().map(|(key, it)| (key.as_str().unwrap_or_default(), unpack(it))).collect()
        }
        Wire::Ext(..) => unknown(Value::Null),
    }
}

fn pack(value: &Value) -> Wire {
    match value {
        Value::Null => Wire::Nil,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or(0.0).into(), Wire::from)
        }
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => Wire::Array(items.iter().map(pack).collect()),
        Value::Object(_) if is_unknown(value) => Wire::Ext(0, vec![0]),
        Value::Object(fields) => match fields.get(BYTES).and_then(Value::as_str) {
            Some(bytes) => Wire::Binary(bytes.into()),
            None => {
                Wire::Map(fields.iter().map(|(name, value)| (name.as_str().into(), pack(value))).collect())
            }
        },
    }
}

/// A dynamic value without the type that it carries.
pub(crate) fn untyped(value: &Value) -> &Value {
    if value[0].get(BYTES).is_some() { &value[1] } else { value }
}

/// The type that a dynamic value carries, as Terraform writes types in JSON.
pub(crate) fn carried_type(value: &Value) -> Option<Value> {
    serde_json::from_str(value[0].get(BYTES)?.as_str()?).ok()
}

/// A value as a state file holds it, which writes a dynamic value in another way.
pub(crate) fn as_stored(value: &Value) -> Value {
    match (value, carried_type(value)) {
        (_, Some(carried)) => json!({"value": as_stored(&value[1]), "type": carried}),
        (Value::Array(items), _) => items.iter().map(as_stored).collect(),
        (Value::Object(fields), _) => fields.iter().map(|(name, it)| (name.clone(), as_stored(it))).collect(),
        _ => value.clone(),
    }
}
