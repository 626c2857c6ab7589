//! Terraform's values as JSON, and as the MessagePack that the plugin protocol carries.

use rmpv::Value as Packed;
use serde_json::{Map, Value, json};

use super::schema::{Nesting, Node};

/// An object with only this key is unknown during the plan. Under the key is what it turns out to be.
const UNKNOWN: &str = "$unknown";
/// An object with only this key stands for bytes, in which a dynamic value carries its type.
const BYTES: &str = "$bytes";

pub(crate) fn unknown(later: Value) -> Value {
    json!({UNKNOWN: later})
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

pub(crate) fn decode(mut bytes: &[u8]) -> Value {
    rmpv::decode::read_value(&mut bytes).map_or(Value::Null, |packed| unpack(&packed))
}

fn unpack(packed: &Packed) -> Value {
    match packed {
        Packed::Nil => Value::Null,
        Packed::Boolean(flag) => (*flag).into(),
        Packed::Integer(number) => number.as_i64().map_or_else(|| number.as_u64().into(), Value::from),
        Packed::F32(number) => (*number).into(),
        Packed::F64(number) => (*number).into(),
        Packed::String(text) => String::from_utf8_lossy(text.as_bytes()).into(),
        Packed::Binary(bytes) => json!({BYTES: String::from_utf8_lossy(bytes)}),
        Packed::Array(items) => items.iter().map(unpack).collect(),
        Packed::Map(entries) => {
            entries.iter().map(|(key, it)| (key.as_str().unwrap_or_default(), unpack(it))).collect()
        }
        Packed::Ext(..) => unknown(Value::Null),
    }
}

pub(crate) fn encode(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, &pack(value)).expect("a vector grows");
    bytes
}

fn pack(value: &Value) -> Packed {
    match value {
        Value::Null => Packed::Nil,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or(0.0).into(), Packed::from)
        }
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => Packed::Array(items.iter().map(pack).collect()),
        Value::Object(_) if is_unknown(value) => Packed::Ext(0, vec![0]),
        Value::Object(fields) => match fields.get(BYTES).and_then(Value::as_str) {
            Some(bytes) => Packed::Binary(bytes.into()),
            None => {
                Packed::Map(fields.iter().map(|(name, value)| (name.as_str().into(), pack(value))).collect())
            }
        },
    }
}

/// A dynamic value without the type that it carries.
pub(crate) fn untyped(value: &Value) -> &Value {
    if value[0].get(BYTES).is_some() { &value[1] } else { value }
}

/// Fills in what the CLI would for all that a sparse configuration leaves out.
pub(crate) fn whole(schema: &Node, sparse: &Value) -> Value {
    let of_child = |child: &Node| match (&sparse[&child.name], child.nesting) {
        (value, _) if child.leaf.is_some() => value.clone(),
        (Value::Null, Nesting::List | Nesting::Set) if child.is_block => json!([]),
        (Value::Null, Nesting::Map) if child.is_block => json!({}),
        (value, _) => child.map_elements(value, |element| whole(child, element)),
    };
    schema.children.iter().map(|child| (child.name.clone(), of_child(child))).collect()
}

/// The inverse of [`whole`].
pub(crate) fn sparse(schema: &Node, whole: &Value) -> Value {
    let mut kept = Map::new();
    for child in &schema.children {
        let value = &whole[&child.name];
        if child.leaf.is_some() && !value.is_null() {
            kept.insert(child.name.clone(), value.clone());
        } else if !child.is_absent(value) {
            kept.insert(child.name.clone(), child.map_elements(value, |element| sparse(child, element)));
        }
    }
    kept.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::config::schema::example;

    #[test]
    fn a_sparse_configuration_survives_the_wire() {
        let config =
            json!({"name": "a", "rule": [{"mode": "x", "port": 1.5}, {"mode": unknown(Value::Null)}]});
        let sent = whole(&example(), &config);
        assert_eq!(sent["rule"][0], json!({"mode": "x", "port": 1.5, "zone": null}));
        assert_eq!(sparse(&example(), &decode(&encode(&sent))), config);
        assert_eq!(whole(&example(), &json!({}))["rule"], json!([]));
    }

    #[test]
    fn an_unknown_is_the_extension_that_terraform_uses() {
        assert_eq!(encode(&unknown("later".into())), [0xd4, 0, 0]);
        assert_eq!(known(&json!([unknown("later".into())])), json!(["later"]));
    }
}
