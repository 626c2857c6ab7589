//! An API that nothing describes. The path and the method say what is meant, as REST's conventions have it, and the
//! provider's own types may say what a reply looks like.
//!
//! A key is the host and the path. An operation is the method and the path, with a star for each name.

mod arm;
mod fitting;
pub(crate) mod oauth;
mod path;
mod rest;

use serde_json::{Value, json};

use super::by_path::{PRESUMED, is_gone};
use super::{Call, NEVER_PRESUMED};
use crate::base::http::{Reply, Request};
use crate::cloud::Lookup;
use crate::cloud::derived::correction::plain;
use crate::cloud::model::Dialect;
use crate::cloud::model::learnt::Learnt;
use crate::cloud::records::{Records, with_defaults};
use crate::cloud::route::Answer;
use crate::cloud::words::words;
use crate::trace::{GUESSED, Instance};
use path::Path;

/// The field in which an object keeps the name of what its client has wrapped it in.
const WRAPPER: &str = "$wrapper";

impl<'a> Call<'a> {
    fn learnt(self) -> Option<&'a Learnt> {
        match &self.service().dialect {
            Dialect::Convention(learnt) => Some(learnt),
            _ => None,
        }
    }
}

/// The name of the operation that a request calls.
pub(crate) fn operation(request: &Request) -> String {
    format!("{} {}", request.method, Path::of(request).pattern())
}

fn is_read(request: &Request, path: &Path) -> bool {
    matches!(&*request.method, "GET" | "HEAD" | "OPTIONS") || (request.method == "POST" && path.only_asks())
}

pub(super) fn only_asks(request: &Request) -> bool {
    is_read(request, &Path::of(request))
}

/// Whether a data source may seek its object with this read: it is named after the collection, or has a name that the
/// path has too.
pub(super) fn is_for(request: &Request, lookup: &Lookup) -> bool {
    let path = Path::of(request);
    let mut values = lookup.fields.as_object().into_iter().flatten().map(|(_, value)| plain(value));
    let noun = words(path.collection());
    noun.last().is_some_and(|last| words(&lookup.data_type).contains(last))
        || values
            .any(|value| path.parts().contains(&&*value) || request.path.starts_with(&format!("{value}/")))
}

/// Its body has a message wherever the usual clients look for one.
pub(super) fn error(call: Call, status: u16) -> Reply {
    let reason =
        http::StatusCode::from_u16(status).ok().and_then(|it| it.canonical_reason()).unwrap_or("Error");
    match Path::of(call.request).is_arm {
        true if status == 404 => {
            Reply::json(404, &json!({"error": {"code": "ResourceNotFound", "message": reason}}))
        }
        true => Reply::json(status, &json!({"error": {"code": reason.replace(' ', ""), "message": reason}})),
        false => Reply::json(status, &json!({"message": reason})),
    }
}

/// A reply with no body has no content type, or a client would try to decode it.
fn success(call: Call, document: Option<Value>) -> Reply {
    let status = call.operation().status.unwrap_or(200);
    let Some(mut document) = document.filter(|_| status != 204) else { return Reply::empty(status) };
    if let Some((shape, learnt)) = call.reply_type().zip(call.learnt()) {
        for path in &learnt.needs {
            fitting::supply(shape, &mut document, &Vec::from_iter(path.split('.')));
        }
    }
    Reply::json(status, &with_defaults(document, &call.correction().reply))
}

/// A stored object as a client sees it, before it is given a shape.
fn corrected(call: Call, object: &Value) -> Value {
    let (rule, mut object) = (call.correction(), object.clone());
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|name, _| ![PRESUMED, WRAPPER].contains(&name.as_str()));
        let (defaults, set) = (call.expanded(&rule.defaults, &object), call.expanded(&rule.set, &object));
        object = with_defaults(with_defaults(defaults, &object), &set);
    }
    object
}

/// Whether an object that nobody has made is taken to exist. A setting always is.
fn may_presume(call: Call, records: &Records, path: &Path, is_setting: bool) -> bool {
    !is_gone(records, &path.key())
        && !call.is_a_check
        && call.correction().presume != Some(false)
        && path.last() != NEVER_PRESUMED
        && (is_setting || call.presumes)
}

pub(super) fn serve(call: Call, records: &mut Records) -> Answer {
    let sent = &call.request.body;
    let body = match call.request.header("content-type") {
        Some(kind) if kind.contains("urlencoded") => form_urlencoded::parse(sent).into_owned().collect(),
        // An upload has a body that is no document.
        _ => serde_json::from_slice(sent).ok().filter(|it: &Value| !it.is_null()).unwrap_or(json!({})),
    };
    let path = Path::of(call.request);
    if path.is_arm {
        arm::serve(call, records, &path, &body)
    } else {
        rest::serve(call, records, &path, &body)
    }
}

/// The key of the object that has a resource's id. An id may be several names, of which the object's own is the last.
pub(super) fn find(records: &Records, instance: &Instance) -> Option<String> {
    let id = plain(&instance.attributes["id"]);
    let own = id.rsplit(['/', ':', ',']).next().unwrap_or_default();
    let made = || records.under(GUESSED).filter(|(_, object)| object[PRESUMED].is_null());
    let has = |field: &str, value: &str| made().find(|(_, it)| plain(&it[field]).eq_ignore_ascii_case(value));
    // Only its whole path says which of ARM's objects is meant.
    let by_its_end = || has("id", own).or_else(|| has("name", own)).filter(|_| !id.starts_with('/'));
    has("id", &id).or_else(by_its_end).map(|(key, _)| key.into())
}
