//! JSON as Google's APIs treat it: a protobuf message, in which a default value and no value are the same.

use serde_json::{Map, Value, json};

use super::errors::invalid;
use crate::base::http::Reply;
pub(super) use crate::base::json::{items, text};
use crate::cloud::records::Id;
use crate::cloud::route::{Answer, Call};

/// The time of everything that happens, so that replies are the same on every run.
pub(super) const TIME: &str = "2026-01-01T00:00:00+00:00";

/// Fields that hold a map from string to string, whose entries count even when they are empty.
const MAPS: [&str; 5] = ["labels", "metadata", "resourceLabels", "sysctls", "tags"];

/// Fields that tell their default value from absent, each with the field that holds it.
const OPTIONAL: [(&str, &str); 14] = [
    ("ipEndpointsConfig", "enabled"),
    ("ipEndpointsConfig", "enablePublicEndpoint"),
    ("dnsEndpointConfig", "allowExternalTraffic"),
    ("dnsEndpointConfig", "enableK8sCertsViaDns"),
    ("dnsEndpointConfig", "enableK8sTokensViaDns"),
    ("authorizedNetworksConfig", "gcpPublicCidrsAccessEnabled"),
    ("masterAuthorizedNetworksConfig", "gcpPublicCidrsAccessEnabled"),
    ("networkConfig", "enablePrivateNodes"),
    ("protectConfig", "workloadVulnerabilityMode"),
    ("securityPostureConfig", "vulnerabilityMode"),
    ("swapConfig", "enabled"),
    ("kubeletConfig", "cpuCfsQuota"),
    ("kubeletConfig", "insecureKubeletReadonlyPortEnabled"),
    ("nodeKubeletConfig", "insecureKubeletReadonlyPortEnabled"),
];

/// Drops default values at every depth. An empty message stays, as it does on the wire.
pub(super) fn pruned(mut message: Value) -> Value {
    prune("", &mut message);
    message
}

fn prune(parent: &str, value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| prune(parent, item)),
        Value::Object(fields) => fields.retain(|name, value| match value {
            Value::Null => false,
            Value::Bool(_) | Value::String(_) if OPTIONAL.contains(&(parent, name)) => *value != "",
            Value::Bool(set) => *set,
            Value::Number(number) => number.as_f64() != Some(0.0),
            Value::String(text) => {
                !(text.is_empty() || text == "UNSPECIFIED" || text.ends_with("_UNSPECIFIED"))
            }
            Value::Array(items) if items.is_empty() => false,
            Value::Object(entries) if MAPS.contains(&name.as_str()) => !entries.is_empty(),
            _ => {
                prune(name, value);
                true
            }
        }),
        _ => {}
    }
}

/// A cluster or a node pool as a client sees it. Fields that start with `_` are the mock's own.
pub(super) fn shown(record: &Value) -> Value {
    let mut view = record.clone();
    fields(&mut view).retain(|name, _| !name.starts_with('_'));
    view["etag"] = json!(Id::of(&record.to_string()).uuid());
    view
}

pub(super) fn ok(message: Value) -> Answer {
    Ok(Reply::json(200, &pruned(message)))
}

/// The request's body, with the default values that it spells out.
pub(super) fn body(call: &Call) -> Result<Value, Reply> {
    if call.request.body.is_empty() {
        return Ok(json!({}));
    }
    call.json().ok_or_else(|| invalid("Invalid JSON payload received. Root element must be a message."))
}

/// The message that the body must have in its field `name`.
pub(super) fn required(body: &Value, name: &str) -> Result<Value, Reply> {
    let message = body.get(name).filter(|message| message.is_object()).cloned();
    message.ok_or_else(|| invalid(&format!("Request must specify {name}.")))
}

/// The fields of a message. Whatever else a client put in its place gives way to an empty one.
pub(super) fn fields(message: &mut Value) -> &mut Map<String, Value> {
    if !message.is_object() {
        *message = json!({});
    }
    message.as_object_mut().expect("it is an object by now")
}

/// The field at a dotted path, with the messages on the way to it made as needed.
pub(super) fn at<'a>(message: &'a mut Value, path: &str) -> &'a mut Value {
    path.split('.').fold(message, |message, name| fields(message).entry(name).or_insert(Value::Null))
}

/// Gives `message` those fields of `defaults` that it lacks. A field that it has stays whole, because an
/// empty message means "off".
pub(super) fn fill(message: &mut Value, mut defaults: Value) {
    for (name, default) in std::mem::take(fields(&mut defaults)) {
        let field = fields(message).entry(name).or_insert(Value::Null);
        if field.is_null() {
            *field = default;
        }
    }
}

/// Replaces those fields of `message` that `changes` has.
pub(super) fn overlay(message: &mut Value, changes: &Value) {
    fields(message).extend(changes.as_object().cloned().unwrap_or_default());
}

/// An integer, which may be written as a string. An absent one is zero.
pub(super) fn integer(value: &Value) -> Option<i64> {
    match value {
        Value::Null => Some(0),
        Value::String(digits) => digits.parse().ok(),
        other => other.as_i64(),
    }
}

/// The last segment of a resource name.
pub(super) fn short_name(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// The name of a new cluster or node pool, if it is allowed.
pub(super) fn checked_name<'a>(message: &'a Value, kind: &str) -> Result<&'a str, Reply> {
    let name = text(&message["name"]);
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let well_formed = name.starts_with(|c: char| c.is_ascii_lowercase()) && !name.ends_with('-');
    if well_formed && name.len() <= 40 && name.chars().all(allowed) {
        return Ok(name);
    }
    Err(invalid(&format!(
        "Invalid value for field \"{kind}.name\": {name:?}. Must be a match of regex \
         '(?:[a-z](?:[-a-z0-9]{{0,38}}[a-z0-9])?)'."
    )))
}
