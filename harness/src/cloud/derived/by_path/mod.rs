//! Google, and any other API in which a path says which object is meant and the method what to do with it.
//!
//! A key is the service's name and the path after the version, so that all versions share their objects.

mod actions;
mod entities;
mod google;
mod objects;
mod shaping;
mod spot;

pub(super) use objects::{PRESUMED, bury, find, is_gone};

use serde_json::{Value, json};

use super::Call;
use super::correction::Effect;
use crate::base::http::Reply;
use crate::cloud::model::route::Part;
use crate::cloud::model::{Dialect, Operation, Type};
use crate::cloud::records::{Records, with_defaults};
use crate::cloud::route::Answer;
use crate::cloud::words::words;
use crate::cloud::{APIS, Lookup, gke};
use spot::Spot;

/// The verbs of the POSTs that only ask.
const ASKING: [&str; 6] = ["get", "list", "search", "test", "query", "lookup"];

pub(super) fn is_read(operation: &Operation) -> bool {
    let own_name = operation.name.rsplit('.').next().unwrap_or_default();
    ["GET", "HEAD"].contains(&&*operation.route.method)
        || ASKING.iter().any(|verb| own_name.starts_with(verb))
}

/// Whether a data source is named after the collection that the operation reads.
pub(super) fn is_for(operation: &Operation, lookup: &Lookup) -> bool {
    match &operation.route.parts[..] {
        [.., Part::Fixed(collection)] | [.., Part::Fixed(collection), Part::Variable { .. }] => {
            lookup.is_for(&words(collection))
        }
        _ => false,
    }
}

impl<'a> Call<'a> {
    fn is_google(self) -> bool {
        matches!(self.service().dialect, Dialect::Google)
    }

    /// The parameters in the query.
    fn parameters(self) -> Value {
        form_urlencoded::parse(self.request.query.as_bytes()).into_owned().collect()
    }
}

pub(super) fn error(call: Call, status: u16) -> Reply {
    let vendor = call.service().name.split('-').next().unwrap_or_default();
    let reason = http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    match APIS.iter().find(|api| api.shared_service == vendor) {
        _ if call.is_google() => gke::API.error(call.request, status),
        Some(api) => api.error(call.request, status),
        None => Reply::json(status, &json!({"message": reason})),
    }
}

pub(super) fn holds(call: Call, records: &Records) -> bool {
    let key = Spot::of(call, records).key;
    let mut above = key.match_indices('/').map(|(at, _)| &key[..at]).chain([&*key]);
    above.any(|key| records.get(key).is_some_and(|it| it[objects::PRESUMED].is_null()))
        || records.list(&key).next().is_some()
}

/// Why a value is none of those that the description allows. Google's providers know values before its documents do.
fn unlisted(shape: Type, name: &str, sent: &Value) -> Option<String> {
    let allowed = shape.values();
    match sent {
        _ if matches!(shape.service.dialect, Dialect::Google) => None,
        Value::Object(fields) => fields.iter().find_map(|(name, it)| unlisted(shape.field(name)?, name, it)),
        Value::Array(items) => items.iter().find_map(|it| unlisted(shape.element()?, name, it)),
        Value::String(text)
            if !allowed.is_empty() && !allowed.iter().any(|it| it.eq_ignore_ascii_case(text)) =>
        {
            Some(format!("{name} must be one of [{}], got {text}", allowed.join(" ")))
        }
        _ => None,
    }
}

pub(super) fn serve(call: Call, records: &mut Records) -> Answer {
    let mut body: Value = match &call.request.body[..] {
        [] => json!({}),
        // An upload has a body that is no document.
        _ if call.request.header("content-type").is_some_and(|it| !it.contains("json")) => json!({}),
        sent => serde_json::from_slice(sent).map_err(|_| error(call, 400))?,
    };
    if let Some(reason) = call.service().request(call.operation()).and_then(|it| unlisted(it, "", &body)) {
        return Err(Reply::json(400, &json!({"message": reason, "messages": [{"message": reason}]})));
    }
    if call.is_google() {
        google::drop_null_elements(&mut body);
    }
    let spot = Spot::of(call, records);
    let effect = call.correction().effect.or_else(|| spot.effect(call));
    let document = match effect {
        _ if google::is_poll(call) => google::poll(call, records, &spot),
        _ if google::is_about_policy(call) => google::policy(records, &spot, &body),
        Some(Effect::Create) => objects::create(call, records, &spot, &body)?,
        Some(Effect::Put | Effect::Update) => objects::update(call, records, &spot, &body)?,
        Some(Effect::Delete) => objects::delete(call, records, &spot)?,
        Some(Effect::Read) => objects::read(call, records, &spot)?,
        Some(Effect::List) => objects::list(call, records, &spot),
        Some(Effect::Add) => objects::add_each(call, records, &spot, &body),
        Some(Effect::Nothing) => shaping::reply(call, records, &spot, &body),
        _ => actions::answer(call, records, &spot, &body)?,
    };
    let fixed = call.expanded(&call.correction().reply, &document);
    let status = call.operation().status.unwrap_or(200);
    let mut reply = match status {
        204 => Reply::empty(status),
        _ => Reply::json(status, &with_defaults(document, &fixed)),
    };
    let shared = APIS.iter().find(|api| api.shared_service == call.service().name);
    if let Some(api) = shared.filter(|_| !is_read(call.operation())) {
        (api.after_derived_write)(records, call.request, &spot.key, &mut reply);
    }
    Ok(reply)
}
