//! A message as a flat list of named values, whether they come from a query, a form, JSON or XML.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::base::http::Request;
use crate::gateway::edit;

/// By query or form name, or by JSON pointer.
pub(crate) type Fields = BTreeMap<String, String>;

pub(crate) fn of_body(body: &[u8]) -> Fields {
    let mut fields = Fields::new();
    match edit::document(body) {
        Some(document) => flatten(&document, String::new(), &mut fields),
        None if body.iter().all(u8::is_ascii_graphic) => {
            fields.extend(form_urlencoded::parse(body).into_owned())
        }
        None => {}
    }
    fields
}

pub(crate) fn of_request(request: &Request) -> Fields {
    let mut fields = of_body(&request.body);
    for (name, value) in form_urlencoded::parse(request.query.as_bytes()) {
        let repeated = |values: &mut String| *values += &format!(",{value}");
        fields.entry(name.into()).and_modify(repeated).or_insert_with(|| value.to_string());
    }
    fields
}

fn flatten(value: &Value, pointer: String, fields: &mut Fields) {
    match value {
        Value::Null => {}
        Value::Object(members) => {
            for (name, member) in members {
                flatten(member, format!("{pointer}/{name}"), fields);
            }
        }
        Value::Array(items) => {
            for (at, item) in items.iter().enumerate() {
                flatten(item, format!("{pointer}/{at}"), fields);
            }
        }
        Value::String(text) => drop(fields.insert(pointer, text.clone())),
        Value::Bool(_) | Value::Number(_) => drop(fields.insert(pointer, value.to_string())),
    }
}

/// The parts of the path, decoded.
pub(crate) fn segments(request: &Request) -> Vec<String> {
    let parts = request.path.split('/').filter(|part| !part.is_empty());
    parts.map(|part| percent_decode_str(part).decode_utf8_lossy().into()).collect()
}

/// The method, and the call's name if the path does not give it.
pub(super) fn verb(request: &Request) -> String {
    request
        .call_name()
        .map_or_else(|| request.method.clone(), |action| format!("{} {action}", request.method))
}

/// Whether a field says nothing of what is asked for: it differs on every run, or with the client's version.
pub(super) fn is_incidental(name: &str) -> bool {
    const NAMES: [&str; 15] = [
        "_",
        "action",
        "alt",
        "expires",
        "nonce",
        "pretty",
        "prettyprint",
        "requestid",
        "resourceversion",
        "signature",
        "signaturenonce",
        "timeout",
        "timeoutseconds",
        "timestamp",
        "ts",
    ];
    let lower = name.to_lowercase();
    NAMES.contains(&&*lower) || lower.starts_with("x-amz-") || name == "Version"
}
