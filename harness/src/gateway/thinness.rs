//! What a derived reply leaves out of its description. A provider that crashes on such a reply may never do so on the
//! real one.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::edit;
use crate::base::http::Reply;
use crate::cloud::catalogue::Catalogue;
use crate::cloud::derived::paging;
use crate::cloud::model::Type;
use crate::scenario::{Change, Edit};
use crate::trace::{Exchange, StepTrace};

/// How many objects deep a field that is put in has fields of its own.
const DEPTH: isize = 3;

/// For each described field that the reply lacks, the edit that puts it in. An empty list lacks an element.
pub(crate) fn fillings(exchange: &Exchange, catalogue: &Catalogue) -> Vec<Edit> {
    exchange
        .reply
        .as_ref()
        .map(|reply| fillings_of(&exchange.operation, reply, catalogue))
        .unwrap_or_default()
}

/// The derived replies that get every field that is described.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Filled {
    pub operations: BTreeSet<String>,
    /// Whether an empty list gets an element, which a provider takes for a further object.
    pub lists: bool,
}

fn empty_lists(value: &mut Value) {
    match value {
        Value::Array(items) => items.clear(),
        Value::Object(fields) => fields.values_mut().for_each(empty_lists),
        _ => {}
    }
}

impl Filled {
    pub(super) fn apply(&self, operation: &str, reply: &mut Reply, catalogue: &Catalogue) {
        let Some(mut document) = edit::document(&reply.body) else { return };
        for mut filling in fillings_of(operation, reply, catalogue) {
            if let (Change::Set(value), false) = (&mut filling.change, self.lists) {
                empty_lists(value);
            }
            edit::apply(&filling, &mut document);
        }
        reply.body = edit::body(&document, &reply.body).into();
    }
}

fn fillings_of(operation: &str, reply: &Reply, catalogue: &Catalogue) -> Vec<Edit> {
    let (mut edits, described) = (Vec::new(), catalogue.describe(operation).filter(|_| reply.is_success()));
    let shape = described.as_ref().and_then(|it| it.reply(edit::is_xml(&reply.body)));
    edit::walk("$", &edit::document(&reply.body).unwrap_or_default(), shape, &mut |path, value, shape| {
        let fill = |(path, shape): (String, Type)| Edit { path, change: Change::Set(shape.example(DEPTH)) };
        // A token for a next page would keep the client asking.
        let is_token = |path: &str| paging::is_token(path.rsplit('.').next().unwrap_or_default());
        edits.extend(absent(path, value, shape).into_iter().filter(|(path, _)| !is_token(path)).map(fill));
    });
    edits
}

/// The path and the type of each thing that the description has at one place in a reply, and the reply does not.
pub(crate) fn absent<'a>(path: &str, value: &Value, shape: Option<Type<'a>>) -> Vec<(String, Type<'a>)> {
    match (shape, value) {
        (Some(shape), Value::Object(_)) => {
            let absent = shape.body_fields().filter(|field| value[field.wire_name()].is_null());
            absent.map(|field| (edit::member(path, field.wire_name()), shape.of(field))).collect()
        }
        (Some(shape), Value::Array(items)) if items.is_empty() => vec![(path.into(), shape)],
        (Some(shape), _) if shape.is_bare_element(value) => vec![(path.into(), shape)],
        _ => Vec::new(),
    }
}

/// Notes what is lacking from the last derived reply that lacks anything, before each crash that follows a derived reply.
pub(crate) fn assess(trace: &mut StepTrace, catalogue: &Catalogue) {
    if trace.calls.iter().any(|call| !call.answered && trace.has_only_looked_before(call)) {
        return;
    }
    let since = trace.calls.iter().filter(|call| !call.answered).map(|call| call.start).min();
    for death in &trace.deaths {
        let before = trace.traffic.exchanges.iter_mut().rev().filter(|exchange| exchange.end <= death.at);
        // A provider asks a guessed API about its account as it is configured, which says nothing of a later call.
        let is_earlier = |it: &Exchange| it.is_guessed() && since.is_some_and(|since| it.start < since);
        for exchange in before.take_while(|it| it.derived_service().is_some() && !is_earlier(it)) {
            exchange.lacks = fillings(exchange, catalogue).into_iter().map(|edit| edit.path).collect();
            if !exchange.lacks.is_empty() {
                break;
            }
        }
    }
}
