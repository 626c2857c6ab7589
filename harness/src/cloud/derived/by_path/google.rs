//! What Google's services share: resource names, operations, update masks and IAM policies.

use serde_json::{Value, json};

use super::shaping;
use super::spot::{Spot, last_of};
use crate::cloud::derived::Call;
use crate::cloud::derived::invent::ACCOUNT;
use crate::cloud::model::{RFC_3339, Shape, Type};
use crate::cloud::records::{Id, Records, merge};
use crate::cloud::words::stem;

/// Compute Engine's links have this host, whichever the client has called.
const COMPUTE_ROOT: (&str, &str) = ("https://compute.googleapis.com", "https://www.googleapis.com");
const DEEPEST_MASK: usize = 40;
const ETAG: &str = "BwXhqDb9AAA=";

fn link(url: String) -> String {
    url.replace(COMPUTE_ROOT.0, COMPUTE_ROOT.1)
}

/// Gives an object its name, its link, and the project and place that are in its path.
pub(super) fn identify(call: Call, shape: Type, spot: &Spot, object: &mut Value, seed: Id) {
    let path = spot.path();
    // A path's variables are named after their collections in the APIs whose names are whole paths.
    let has_long_name = spot.variable().is_none_or(|variable| {
        stem(variable).strip_suffix("id").is_some_and(|it| stem(it) == stem(last_of(&spot.parent().key)))
            && shape.field("kind").is_none()
    });
    // A client that gives the name only in the body gets it back as it gave it.
    let keeps_name = object["name"].as_str().is_some_and(|name| !name.is_empty() && !name.contains('/'))
        && !call.request.query.split('&').any(|it| it.contains("Id=") || it.contains("_id="));
    let has_long_name = has_long_name && !keeps_name;
    let steps: Vec<&str> = path.split('/').collect();
    let after = |collection: &str| {
        steps.iter().position(|step| *step == collection).filter(|at| at + 2 < steps.len())
    };
    let is_compute = spot.key.starts_with("compute/");
    for field in shape.fields() {
        let is_unset = object[&field.name].is_null();
        let value = match (&*field.name, shape.of(field).shape()) {
            ("name", Shape::Text(_)) if has_long_name && shape.field("kind").is_none() => Some(path.clone()),
            ("name", Shape::Text(_)) if is_unset => Some(last_of(&path).into()),
            ("selfLink", _) => Some(link(spot.url())),
            ("id", Shape::Digits) if is_unset => Some(seed.number(18).to_string()),
            ("id", Shape::Text(_)) if is_unset => Some(last_of(&path).into()),
            ("projectNumber", Shape::Text(_) | Shape::Digits) => Some(ACCOUNT.into()),
            ("project" | "projectId", Shape::Text(_)) if is_unset => {
                after("projects").map(|at| steps[at + 1].into())
            }
            ("region" | "zone", Shape::Text(_)) if is_compute => after(&format!("{}s", field.name))
                .map(|at| link(format!("{}/{}", spot.root, steps[..at + 2].join("/")))),
            _ => None,
        };
        if let Some(value) = value {
            object[&field.name] = value.into();
        }
    }
}

/// Most services have `google.longrunning.Operation`. The older ones have a `status` in place of its `done`.
pub(super) fn is_operation(shape: Type) -> bool {
    shape.name().ends_with("Operation") && ["done", "status"].iter().any(|field| shape.field(field).is_some())
}

pub(super) fn is_poll(call: Call) -> bool {
    let is_about_one = call.operation().name.to_lowercase().contains("operations.");
    call.is_google() && is_about_one && call.reply_type().is_some_and(is_operation)
}

fn key_of_operation(name: &str) -> String {
    format!("operations/{}", last_of(name))
}

/// An operation that has ended well, with `object` for its result.
pub(super) fn finished(call: Call, records: &mut Records, spot: &Spot, object: &Value) -> Value {
    let id = format!("operation-{}", records.next_id(&format!("operation {}", spot.key)).hex(16));
    let (path, shape) = (spot.path(), call.reply_type());
    let steps: Vec<&str> = path.split('/').collect();
    let operation = if shape.is_some_and(|it| it.field("done").is_some()) {
        let place =
            steps.iter().position(|step| *step == "locations").map_or(0, |at| (at + 2).min(steps.len()));
        let name = [&steps[..place], &["operations", &id]].concat().join("/");
        let mut response =
            if call.request.method == "DELETE" || !object.is_object() { json!({}) } else { object.clone() };
        response["@type"] = format!(
            "type.googleapis.com/{}",
            shaping::type_at(call, spot).map_or("google.protobuf.Empty", Type::name)
        )
        .into();
        json!({"name": name, "done": true, "metadata": {"target": path, "createTime": RFC_3339}, "response": response})
    } else {
        let scope = steps
            .iter()
            .position(|step| ["regions", "zones"].contains(step))
            .filter(|at| at + 1 < steps.len());
        let place = scope.map_or(steps.len().min(3), |at| at + 2);
        let mut operation = json!({
            "name": id,
            "status": shape.and_then(|it| it.field("status")).and_then(|it| crate::cloud::derived::status::spelt(it.values(), "DONE")),
            "targetLink": link(spot.url()),
            "targetId": Some(&object["id"]).filter(|id| id.is_string()),
            "selfLink": link(format!("{}/{}/operations/{id}", spot.root, steps[..place].join("/"))),
        });
        if let Some(at) = scope {
            operation[steps[at].trim_end_matches('s')] =
                link(format!("{}/{}", spot.root, steps[..place].join("/"))).into();
        }
        let mut known = json!({});
        merge(&mut known, &operation);
        known
    };
    records.insert(&key_of_operation(&id), operation.clone());
    operation
}

pub(super) fn poll(call: Call, records: &mut Records, spot: &Spot) -> Value {
    let name = spot.key.trim_end_matches("/wait");
    records.get(&key_of_operation(name)).cloned().unwrap_or_else(|| finished(call, records, spot, &json!({})))
}

/// Providers send `[null]` for an empty block, and no reply has a null in a list.
pub(super) fn drop_null_elements(value: &mut Value) {
    match value {
        Value::Array(elements) => {
            elements.retain(|it| !it.is_null());
            elements.iter_mut().for_each(drop_null_elements);
        }
        Value::Object(fields) => fields.values_mut().for_each(drop_null_elements),
        _ => {}
    }
}

/// The paths that an update is limited to, if it has any.
pub(super) fn mask(call: Call, body: &Value) -> Option<String> {
    let given = ["updateMask", "update_mask"].iter().find_map(|name| call.request.param(name));
    given
        .or_else(|| body["updateMask"].as_str().map(String::from))
        .filter(|it| !["", "*"].contains(&&**it) && call.is_google())
}

/// Sets each path in `mask` to what was sent, or clears it. A mask may spell a field in either case.
pub(super) fn apply(mask: &str, sent: &Value, object: &mut Value) {
    for path in mask.split(',') {
        let (mut from, mut steps) = (sent, Vec::new());
        let mut held: &Value = object;
        for step in path.trim().splitn(DEEPEST_MASK, '.') {
            let is_spelling =
                |name: &&String| name.to_lowercase() == step.replace('_', "").to_lowercase() || *name == step;
            let name = [from, held]
                .iter()
                .filter_map(|it| it.as_object())
                .find_map(|it| it.keys().find(is_spelling))
                .map_or(step, |it| it)
                .to_string();
            (from, held) = (&from[&name], &held[&name]);
            steps.push(name);
        }
        for leaf in [Value::Null, from.clone()] {
            merge(object, &steps.iter().rev().fold(leaf, |inner, name| json!({name: inner})));
        }
    }
}

pub(super) fn is_about_policy(call: Call) -> bool {
    call.is_google()
        && [".getIamPolicy", ".setIamPolicy"].iter().any(|end| call.operation().name.ends_with(end))
}

/// Every object has a policy, which starts empty.
pub(super) fn policy(records: &mut Records, spot: &Spot, body: &Value) -> Value {
    let owner = if spot.verb.is_some() { spot.key.clone() } else { spot.parent().key };
    let key = format!("policies/{owner}");
    let is_set = spot.verb.as_deref().unwrap_or(last_of(&spot.key)) == "setIamPolicy"
        || body["bindings"].is_array()
        || body["etag"].is_string();
    if is_set {
        let mut policy = Some(&body["policy"]).filter(|it| it.is_object()).unwrap_or(body).clone();
        merge(&mut policy, &json!({"etag": ETAG}));
        records.insert(&key, policy);
    }
    records.get(&key).cloned().unwrap_or_else(|| json!({"version": 1, "etag": ETAG}))
}
