//! Azure's Resource Manager. A PUT names its object, an id is the object's path, and an object is ready at once.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::fitting::{Fullness, shaped};
use super::path::Path;
use super::{PRESUMED, error, may_presume};
use crate::base::http::Reply;
use crate::base::json::{items, text};
use crate::cloud::derived::Call;
use crate::cloud::derived::by_path::bury;
use crate::cloud::model::Type;
use crate::cloud::records::{Id, Records, merge, with_defaults};
use crate::cloud::route::Answer;
use crate::cloud::words::stem;

const DONE: &str = "Succeeded";
/// Where a client polls a write that is only accepted.
const PROGRESS: &str = "/providers/Provoke.Operations/operations/done";

/// Gives ids to the objects in an object's lists, such as the rules of a load balancer.
fn identify_parts(object: &mut Value) {
    let id = text(&object["id"]).to_string();
    for (list, parts) in object["properties"].as_object_mut().into_iter().flatten() {
        for part in parts.as_array_mut().into_iter().flatten() {
            if part["name"].is_string() && part["properties"].is_object() && part["id"].is_null() {
                part["id"] = format!("{id}/{list}/{}", text(&part["name"])).into();
                identify_parts(part);
            }
        }
    }
}

/// `object` with what the service adds.
fn completed(path: &Path, object: &Value) -> Value {
    let parts = Vec::from_iter(path.parts().into_iter().map(|it| percent_decode_str(it).decode_utf8_lossy()));
    let namespace = parts.iter().rposition(|it| it == "providers").map_or(0, |at| at + 1);
    let kinds = parts[namespace..].iter().take(1).chain(parts[namespace..].iter().skip(1).step_by(2));
    // A client may write this path in lower case, and then expect it back as the service spells it.
    let id = format!("/{}", parts.join("/")).replace("/resourcegroups/", "/resourceGroups/");
    let own = json!({"name": parts.last(), "etag": Id::of(&id).hex(12), "type": Vec::from_iter(kinds.cloned()).join("/"), "properties": {}});
    let mut object = with_defaults(with_defaults(own, object), &json!({"id": id}));
    if object["properties"].is_object() {
        object["properties"]["provisioningState"] = DONE.into();
    }
    if text(&object["identity"]["type"]).contains("SystemAssigned") {
        object["identity"]["principalId"] = Id::of(&id).uuid().into();
        object["identity"]["tenantId"] = Id::of("tenant").uuid().into();
    }
    identify_parts(&mut object);
    object
}

/// The list in which an object also holds those of a collection below it, as `agentPoolProfiles` holds `agentPools`.
fn list_for<'a>(owner: &'a Value, collection: &str) -> &'a [Value] {
    let mut lists = owner["properties"].as_object().into_iter().flatten();
    lists
        .find(|(name, it)| it.is_array() && stem(name).starts_with(&stem(collection)))
        .map_or(&[], |(_, it)| items(it))
}

/// An element of such a list as an object of its own.
fn apart(element: &Value) -> Value {
    if element["properties"].is_object() { element.clone() } else { json!({"properties": element}) }
}

fn above(key: &str) -> &str {
    key.rsplit_once('/').map_or("", |(above, _)| above)
}

fn held(records: &Records, path: &Path) -> Option<Value> {
    let key = path.key();
    let in_owner = || {
        let list = list_for(records.get(above(above(&key)))?, path.collection());
        let element = list.iter().find(|it| text(&it["name"]).eq_ignore_ascii_case(path.last()))?;
        Some(completed(path, &apart(element))).filter(|_| !super::is_gone(records, &key))
    };
    records.get(&key).cloned().or_else(in_owner)
}

fn existing(call: Call, records: &mut Records, path: &Path) -> Result<Value, Reply> {
    if let Some(object) = held(records, path) {
        return Ok(object);
    }
    // What nobody names is a setting, which its owner has from the start.
    let owner = records.get(above(above(&path.key()))).filter(|it| it[PRESUMED].is_null());
    let is_setting = !path.ends_in_a_name()
        || (owner.is_some()
            && (path.collection() == "config"
                || ["default", "current"].contains(&&*path.last().to_lowercase())));
    if !may_presume(call, records, path, is_setting) {
        return Err(error(call, 404));
    }
    let object = completed(path, &json!({"location": "westeurope", PRESUMED: true}));
    records.insert(&path.key(), object.clone());
    Ok(object)
}

fn shown(call: Call, shape: Option<Type>, object: &Value, fullness: Fullness) -> Value {
    shaped(call, shape, object, text(&object["id"]), fullness)
}

fn list(call: Call, records: &Records, path: &Path) -> Value {
    let (key, shape) = (path.key(), call.reply_type().and_then(|it| it.field("value")?.element()));
    let bare = call.reply_type().and_then(Type::element);
    let in_owner = records.get(above(&key)).map_or(&[][..], |owner| list_for(owner, path.last()));
    let own = |name: &str, object: &Value| {
        let mut request = call.request.clone();
        request.path = format!("{}/{name}", request.path.trim_end_matches('/'));
        completed(&Path::of(&request), object)
    };
    let mut all = Vec::from_iter(in_owner.iter().map(|it| own(text(&it["name"]), &apart(it))));
    // A subscription lists the objects of all its groups.
    let (scope, kind) = key.rsplit_once("/providers/").unwrap_or((&key, ""));
    let is_listed =
        |other: &str| above(other) == key || above(other).ends_with(&format!("/providers/{kind}"));
    all.extend(records.under(scope).filter(|(other, _)| is_listed(other)).map(|(_, it)| it.clone()));
    if let Some(lookup) = call.lookups.first().filter(|_| all.is_empty()) {
        all.push(own(lookup.name().unwrap_or("example"), &json!({"location": "westeurope"})));
    }
    let all = Value::from_iter(all.iter().map(|it| shown(call, shape.or(bare), it, Fullness::Bare)));
    if bare.is_some() { all } else { json!({"value": all}) }
}

pub(super) fn serve(call: Call, records: &mut Records, path: &Path, body: &Value) -> Answer {
    if call.request.path == PROGRESS {
        return Ok(Reply::json(200, &json!({"status": DONE})));
    }
    let (key, shape) = (path.key(), call.reply_type());
    let is_list = !path.ends_in_a_name()
        && records.get(&key).is_none()
        && shape.is_none_or(|it| it.field("value").unwrap_or(it).element().is_some());
    let document = match &*call.request.method {
        "GET" if is_list => Some(list(call, records, path)),
        "GET" | "HEAD" => Some(shown(call, shape, &existing(call, records, path)?, Fullness::Bare)),
        "POST" => {
            // A site's settings are written with a PUT, and read with a POST to `list` below them.
            let setting = (path.last() == "list").then(|| records.get(above(&key))).flatten();
            let fullness = if path.last() == "list" { Fullness::Bare } else { Fullness::Lists };
            let blank = if path.last() == "list" { json!({"properties": {}}) } else { json!({}) };
            Some(shown(call, shape, setting.unwrap_or(&blank), fullness))
        }
        "DELETE" => {
            bury(records, &key);
            None
        }
        method => {
            let mut object = body.clone();
            if method == "PATCH" {
                object = existing(Call { presumes: true, ..call }, records, path)?;
                merge(&mut object, body);
            }
            let object =
                if object.is_object() { completed(path, &object) } else { completed(path, &json!({})) };
            records.insert(&key, object.clone());
            Some(shown(call, shape, &object, Fullness::Bare))
        }
    };
    let reply = super::success(call, document);
    if reply.status != 202 {
        return Ok(reply);
    }
    let progress = format!("{}{PROGRESS}?api-version=1", call.request.origin);
    Ok(reply.with_header("azure-asyncoperation", &progress).with_header("location", progress))
}
