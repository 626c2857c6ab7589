//! rest-json and rest-xml, which spread a value over the path, the query, the headers and the body.

use base64::prelude::*;
use serde_json::Value;

use super::{Codec, json, scalar, tree};
use crate::base::http::{Reply, Request};
use crate::base::json::text;
use crate::base::xml;
use crate::cloud::model::route::Segments;
use crate::cloud::model::{Field, Place, Protocol, Shape, TimeFormat, Type};

fn of_texts(shape: Type, texts: Vec<String>) -> Option<Value> {
    match shape.element() {
        _ if texts.is_empty() => None,
        Some(element) => Some(texts.iter().filter_map(|text| scalar::parse(element, text)).collect()),
        None => scalar::parse(shape, &texts[0]),
    }
}

fn parameter(shape: Type, field: &Field, request: &Request, segments: &Segments) -> Option<Value> {
    let name = field.wire_name();
    match field.wire.place {
        Place::Path => scalar::parse(shape, &segments.iter().find(|(own, _)| own == name)?.1),
        Place::Query => of_texts(shape, request.params(name)),
        Place::Header => {
            let given = request.header(&name.to_lowercase())?;
            let parts = given.splitn(if shape.element().is_some() { usize::MAX } else { 1 }, ',');
            of_texts(shape, parts.map(|part| part.trim().into()).collect())
        }
        Place::Headers => {
            let prefix = name.to_lowercase();
            let own =
                request.headers.iter().filter_map(|(name, it)| Some((name.strip_prefix(&prefix)?, &**it)));
            Some(own.collect())
        }
        Place::Body | Place::Payload | Place::Status => None,
    }
}

fn document(codec: &Codec, shape: Type) -> Option<Value> {
    let body = &codec.request.body;
    Some(match shape.shape() {
        Shape::Blob => BASE64_STANDARD.encode(body).into(),
        Shape::Text(_) => String::from_utf8_lossy(body).into(),
        _ if codec.protocol() == Protocol::RestJson => {
            json::decode(shape, &serde_json::from_slice(body).ok()?)
        }
        _ => tree::decode(shape, xml::read(body)?.as_object()?.values().next()?, Protocol::RestXml),
    })
}

pub(super) fn decode(codec: &Codec, shape: Type, segments: &Segments) -> Option<Value> {
    let mut value = match shape.fields().iter().find(|field| field.wire.place == Place::Payload) {
        _ if codec.request.body.is_empty() => json!({}),
        Some(payload) => json!({&payload.name: document(codec, shape.of(payload))?}),
        None => document(codec, shape).filter(Value::is_object)?,
    };
    for field in shape.fields() {
        if let Some(given) = parameter(shape.of(field), field, codec.request, segments) {
            value[&field.name] = given;
        }
    }
    Some(value)
}

fn body(codec: &Codec, status: u16, shape: Type, value: &Value) -> Reply {
    let root = codec.operation.root.as_deref().unwrap_or_default();
    match shape.shape() {
        _ if value.is_null() || status == 204 || codec.request.method == "HEAD" => Reply::empty(status),
        Shape::Blob => Reply {
            body: BASE64_STANDARD.decode(text(value)).unwrap_or_default().into(),
            ..Reply::empty(status)
        },
        Shape::Text(_) => Reply::text(status, "application/json", text(value).to_string()),
        _ if codec.protocol() == Protocol::RestJson => Reply::json(status, &json::encode(shape, value)),
        _ => match shape.body_fields().collect::<Vec<_>>()[..] {
            [] => Reply::empty(status),
            // S3 sends a bucket's location as the root's own text.
            [only] if codec.action() == "GetBucketLocation" => {
                codec.xml(status, &only.name, text(&value[&only.name]).into())
            }
            _ => codec.xml(status, root, tree::encode(shape, value)),
        },
    }
}

pub(super) fn encode(codec: &Codec, shape: Option<Type>, value: &Value) -> Reply {
    let status = codec.operation.status.unwrap_or(200);
    let Some(shape) = shape else { return Reply::empty(status) };
    let mut reply = match shape.fields().iter().find(|field| field.wire.place == Place::Payload) {
        Some(payload) => body(codec, status, shape.of(payload), &value[&payload.name]),
        None => body(codec, status, shape, value),
    };
    for field in shape.fields() {
        let (name, held) = (field.wire_name().to_lowercase(), &value[&field.name]);
        let headers = match field.wire.place {
            // The server counts the body itself.
            Place::Header if !held.is_null() && name != "content-length" => {
                vec![(name, scalar::text(&scalar::timed(shape.of(field), field, held, TimeFormat::Http)))]
            }
            Place::Headers => {
                let entries = held.as_object().into_iter().flatten();
                entries.map(|(key, value)| (format!("{name}{key}"), scalar::text(value))).collect()
            }
            _ => Vec::new(),
        };
        for (name, value) in headers.into_iter().filter(|(_, value)| !value.contains(char::is_control)) {
            reply.headers.retain(|(other, _)| *other != name);
            reply.headers.push((name, value));
        }
    }
    reply
}
