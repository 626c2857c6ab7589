//! Smithy's RPC v2 protocol. Its documents are those of the JSON protocols, with types of their own for bytes and times.

use base64::prelude::*;
use ciborium::Value as Cbor;
use serde_json::Value;

use crate::base::http::Reply;
use crate::cloud::model::{Shape, Type};

const MEDIA_TYPE: &str = "application/cbor";
const EPOCH_TAG: u64 = 1;

/// A document is a map, whose first byte starts no text.
pub(crate) fn is_cbor(body: &[u8]) -> bool {
    matches!(body, [0xa0..=0xbf, ..])
}

/// `None` unless `body` is CBOR.
pub(crate) fn document(body: &[u8]) -> Option<Value> {
    Some(as_json(&ciborium::from_reader(body).ok()?))
}

/// `document` in CBOR, with bytes and times wherever `original` has them.
pub(crate) fn rewritten(original: &[u8], document: &Value) -> Vec<u8> {
    bytes(&like(ciborium::from_reader(original).ok().as_ref(), document))
}

pub(super) fn reply(status: u16, shape: Option<Type>, value: &Value) -> Reply {
    Reply::text(status, MEDIA_TYPE, bytes(&of_shape(shape, value)))
        .with_header("smithy-protocol", "rpc-v2-cbor")
}

fn bytes(document: &Cbor) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(document, &mut bytes).expect("a vector takes any value");
    bytes
}

fn as_json(cbor: &Cbor) -> Value {
    match cbor {
        Cbor::Bytes(bytes) => BASE64_STANDARD.encode(bytes).into(),
        Cbor::Tag(_, inner) => as_json(inner),
        Cbor::Array(items) => items.iter().map(as_json).collect(),
        Cbor::Map(entries) => {
            entries.iter().filter_map(|(key, it)| Some((key.as_text()?, as_json(it)))).collect()
        }
        plain => plain.deserialized().unwrap_or_default(),
    }
}

fn plain(value: &Value) -> Cbor {
    Cbor::serialized(value).unwrap_or(Cbor::Null)
}

fn binary(text: &str) -> Cbor {
    Cbor::Bytes(BASE64_STANDARD.decode(text).unwrap_or_default())
}

fn of_shape(shape: Option<Type>, value: &Value) -> Cbor {
    let inner = |name: &str| shape?.field(name).or_else(|| shape?.inner(name));
    match (shape.map(Type::shape), value) {
        (_, Value::Object(fields)) => Cbor::Map(
            fields.iter().map(|(name, it)| (name.as_str().into(), of_shape(inner(name), it))).collect(),
        ),
        (_, Value::Array(items)) => Cbor::Array(items.iter().map(|item| of_shape(inner(""), item)).collect()),
        (Some(Shape::Blob), Value::String(text)) => binary(text),
        (Some(Shape::Timestamp(_)), Value::Number(_)) => Cbor::Tag(EPOCH_TAG, plain(value).into()),
        (Some(Shape::Number), Value::Number(number)) => Cbor::Float(number.as_f64().unwrap_or_default()),
        _ => plain(value),
    }
}

fn like(original: Option<&Cbor>, value: &Value) -> Cbor {
    match (original, value) {
        (Some(Cbor::Map(entries)), Value::Object(fields)) => {
            let before =
                |name: &str| entries.iter().find(|(key, _)| key.as_text() == Some(name)).map(|it| &it.1);
            Cbor::Map(
                fields.iter().map(|(name, it)| (name.as_str().into(), like(before(name), it))).collect(),
            )
        }
        (Some(Cbor::Array(before)), Value::Array(items)) => Cbor::Array(
            items.iter().enumerate().map(|(at, it)| like(before.get(at).or(before.first()), it)).collect(),
        ),
        (Some(Cbor::Bytes(_)), Value::String(text)) => binary(text),
        (Some(Cbor::Tag(tag, _)), Value::Number(_)) => Cbor::Tag(*tag, plain(value).into()),
        _ => plain(value),
    }
}
