//! What every IONOS operation shares: links, `depth`, filters, paging and errors.

use serde_json::{Value, json};

use crate::base::http::Reply;
use crate::cloud::route::Call;

/// Every timestamp: replies must be the same on every run.
pub(super) const TIMESTAMP: &str = "2026-01-01T00:00:00Z";
pub(super) const USER: &str = "provoke@example.com";

pub(super) fn href(call: &Call, key: &str) -> String {
    format!("{}/cloudapi/v6/{key}", call.request.origin)
}

/// The last segment of a key.
pub(super) fn id_in(key: &str) -> &str {
    key.rsplit('/').next().unwrap_or(key)
}

pub(super) fn error(status: u16, code: &str, message: &str) -> Reply {
    Reply::json(status, &json!({"httpStatus": status, "messages": [{"errorCode": code, "message": message}]}))
}

pub(super) fn error_for_status(status: u16) -> Reply {
    let (code, message) = match status {
        400 => ("123", "The request body could not be parsed."),
        401 => ("315", "Unauthorized"),
        403 => ("316", "Access Denied"),
        404 => ("309", "Resource does not exist"),
        429 => ("429", "Too many requests: the rate limit is exceeded."),
        503 => ("503", "The service is in maintenance."),
        500.. => ("300", "An internal error occurred."),
        _ => ("100", "The request could not be processed."),
    };
    error(status, code, message)
}

pub(super) fn invalid(property: &str, problem: &str) -> Reply {
    error(422, "100", &format!("[(root).properties.{property}] {problem}"))
}

/// The `properties` of the body. A PATCH sends them bare.
pub(super) fn properties(call: &Call, required: &[&str]) -> Result<Value, Reply> {
    let mut sent = call.json().ok_or_else(|| error_for_status(400))?;
    if call.request.method != "PATCH" {
        sent = sent["properties"].take();
    }
    if !sent.is_object() {
        return Err(error(422, "100", "[(root).properties] Attribute is required"));
    }
    match required.iter().find(|property| sent[**property].is_null()) {
        Some(missing) => Err(invalid(missing, "Attribute is required")),
        None => Ok(sent),
    }
}

fn number(call: &Call, name: &str, default: u32) -> Result<usize, Reply> {
    let given = call.request.param(name).map_or(Ok(default), |given| given.parse());
    given
        .map(|given| given as usize)
        .map_err(|_| error(400, "100", &format!("{name} must be a whole number")))
}

pub(super) fn depth(call: &Call) -> Result<usize, Reply> {
    number(call, "depth", 0)
}

/// What a reply has in place of an object that is deeper than `depth`.
pub(super) fn reference(call: &Call, key: &str, kind: &str) -> Value {
    json!({"id": id_in(key), "type": kind, "href": href(call, key)})
}

pub(super) fn collection(call: &Call, key: &str, items: Vec<Value>) -> Value {
    let id = key.split_once('/').map_or(key, |(_, rest)| rest);
    json!({"id": id, "type": "collection", "href": href(call, key), "items": items})
}

/// Whether each `filter.NAME` of the query is part of the property or the metadata of that name.
pub(super) fn passes_filters(call: &Call, document: &Value) -> bool {
    form_urlencoded::parse(call.request.query.as_bytes()).all(|(parameter, wanted)| {
        let Some(name) = parameter.strip_prefix("filter.") else { return true };
        ["properties", "metadata"].iter().filter_map(|part| document[part].get(name)).any(|value| {
            let text = value.as_str().map_or_else(|| value.to_string(), String::from);
            text.to_lowercase().contains(&wanted.to_lowercase())
        })
    })
}

/// The part of a collection that `offset` and `limit` ask for, with links to its neighbours.
pub(super) fn page(call: &Call, key: &str, items: Vec<Value>) -> Result<Value, Reply> {
    let (offset, limit) = (number(call, "offset", 0)?, number(call, "limit", 1000)?.max(1));
    let depth = depth(call)?;
    let link = |offset| format!("{}?depth={depth}&offset={offset}&limit={limit}", href(call, key));
    let mut links = json!({"self": link(offset)});
    if offset > 0 {
        links["prev"] = link(offset.saturating_sub(limit)).into();
    }
    if offset + limit < items.len() {
        links["next"] = link(offset + limit).into();
    }
    let mut page = collection(call, key, items.into_iter().skip(offset).take(limit).collect());
    (page["offset"], page["limit"], page["_links"]) = (offset.into(), limit.into(), links);
    Ok(page)
}
