//! The engine behind every service that has no hand-written handler. It keeps what was written, answers reads from
//! that, and makes up from the description what the real service would add.
//!
//! An AWS operation says in its name what it works on, and any other says so in its path. With no description, the
//! request itself is all there is.

pub(crate) mod by_convention;
mod by_name;
mod by_path;
pub(crate) mod correction;
mod invent;
mod outside;
pub(crate) mod paging;
mod status;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::codec::Codec;
use super::model::route::Segments;
use super::model::{Dialect, Operation, Service, Type};
use super::records::Records;
use super::{Api, Lookup};
use crate::base::http::{Reply, Request};
pub(crate) use by_name::Companion;
use correction::{Correction, Corrections};

/// No object with this name is presumed to exist.
pub(crate) const NEVER_PRESUMED: &str = "missing";

/// A service, with what the engine has worked out about it.
pub(crate) struct Derived {
    pub service: Service,
    corrections: Arc<Corrections>,
    /// For each operation, all the corrections that are about it.
    corrected: Vec<OnceLock<Correction>>,
    plan: OnceLock<by_name::Plan>,
    xml_view: OnceLock<Service>,
}

/// An operation that a request calls.
#[derive(Clone)]
pub(crate) struct Called {
    derived: Arc<Derived>,
    at: usize,
    segments: Segments,
}

/// A request, with all that the engine needs to answer it.
#[derive(Clone, Copy)]
struct Call<'a> {
    derived: &'a Derived,
    at: usize,
    request: &'a Request,
    segments: &'a Segments,
    /// Whether an object that was never made is taken to exist.
    presumes: bool,
    /// Whether it makes sure that an object is not there, so that none may be presumed.
    is_a_check: bool,
    /// The data sources that may have sent it.
    lookups: &'a [Lookup],
}

impl Derived {
    pub(super) fn new(service: Service, corrections: Arc<Corrections>) -> Arc<Self> {
        let corrected = service.operations.iter().map(|_| OnceLock::new()).collect();
        Arc::new(Self { service, corrections, corrected, plan: OnceLock::new(), xml_view: OnceLock::new() })
    }

    fn correction(&self, at: usize) -> &Correction {
        self.corrected[at].get_or_init(|| self.corrections.of(&self.service.operations[at].name))
    }

    fn plan(&self) -> &by_name::Plan {
        self.plan.get_or_init(|| by_name::Plan::new(self))
    }

    /// The operation whose route fits the request, were its path `path`.
    pub(super) fn at_path(self: &Arc<Self>, request: &Request, path: &str) -> Option<Called> {
        let (at, segments) = self.service.route(request, path)?;
        Some(Called { derived: self.clone(), at, segments })
    }

    pub(super) fn named(self: &Arc<Self>, name: &str) -> Option<Called> {
        let at = self.service.position(name)?;
        Some(Called { derived: self.clone(), at, segments: Segments::new() })
    }
}

impl Called {
    pub fn service(&self) -> &Service {
        &self.derived.service
    }

    pub fn operation(&self) -> &Operation {
        &self.service().operations[self.at]
    }

    /// The type of the reply's document, were that XML.
    pub(super) fn reply_in_xml(&self) -> Option<Type<'_>> {
        let view = self.derived.xml_view.get_or_init(|| self.service().xml_view());
        view.reply(&view.operations[self.at])
    }

    fn call<'a>(&'a self, request: &'a Request, presumes: bool) -> Call<'a> {
        let presumes = self.derived.correction(self.at).presume.unwrap_or(presumes);
        Call {
            derived: &self.derived,
            at: self.at,
            request,
            segments: &self.segments,
            presumes,
            is_a_check: false,
            lookups: &[],
        }
    }

    fn is_aws(&self) -> bool {
        matches!(self.service().dialect, Dialect::Aws(_))
    }

    /// Whether nothing describes it.
    pub fn is_guessed(&self) -> bool {
        matches!(self.service().dialect, Dialect::Convention(_))
    }

    /// Whether it only asks. Many reads are POSTs.
    pub fn is_read(&self, request: &Request) -> bool {
        match self.service().dialect {
            Dialect::Aws(_) => self.derived.plan().is_read(self.at),
            Dialect::Convention(_) => by_convention::only_asks(request),
            _ => by_path::is_read(self.operation()),
        }
    }

    /// Whether it is the read with which a data source finds its object.
    pub fn serves(&self, request: &Request, lookup: &Lookup) -> bool {
        let is_named = || match self.service().dialect {
            Dialect::Aws(_) => self.derived.plan().is_for(self.at, lookup),
            Dialect::Convention(_) => by_convention::is_for(request, lookup),
            _ => by_path::is_for(self.operation(), lookup),
        };
        self.is_read(request)
            && (self.derived.correction(self.at).lookup.contains(&lookup.data_type) || is_named())
    }

    /// Whether one of these resource types makes sure with it that its object is not there yet.
    pub fn is_a_check_of(&self, resource_types: &BTreeSet<String>) -> bool {
        matches!(&self.service().dialect, Dialect::Convention(learnt) if !learnt.checked_by.is_disjoint(resource_types))
    }

    /// The reply with which the service refuses the request.
    pub fn error(&self, request: &Request, status: u16) -> Reply {
        let call = self.call(request, false);
        match self.service().dialect {
            Dialect::Aws(_) => by_name::error(call, status),
            Dialect::Convention(_) => by_convention::error(call, status),
            _ => by_path::error(call, status),
        }
    }
}

impl<'a> Call<'a> {
    fn service(self) -> &'a Service {
        &self.derived.service
    }

    fn operation(self) -> &'a Operation {
        &self.service().operations[self.at]
    }

    fn correction(self) -> &'a Correction {
        self.derived.correction(self.at)
    }

    fn reply_type(self) -> Option<Type<'a>> {
        self.service().reply(self.operation())
    }

    /// A correction's template, filled in from an object and else from the request's path and query.
    fn expanded(self, template: &Value, object: &Value) -> Value {
        correction::expand(template, &|name| {
            let in_path =
                || self.segments.iter().find(|(own, _)| own == name).map(|(_, it)| it.as_str().into());
            let in_query = || self.request.param(name).map(Value::from);
            correction::at(object, name).cloned().or_else(in_path).or_else(in_query)
        })
    }

    fn codec(self) -> Codec<'a> {
        Codec { service: self.service(), operation: self.operation(), request: self.request }
    }
}

/// What all derived services hold. A clone is a saved point.
#[derive(Clone, Default)]
pub(crate) struct DerivedCloud {
    records: Records,
}

impl DerivedCloud {
    pub fn serve(&mut self, called: &Called, request: &Request, presumes: bool) -> Reply {
        self.answer(called, called.call(request, presumes))
    }

    /// Serves a read that makes sure that an object is not there.
    pub fn check(&mut self, called: &Called, request: &Request) -> Reply {
        self.answer(called, Call { is_a_check: true, ..called.call(request, false) })
    }

    /// Answers a write, and keeps nothing of it but the record of its progress.
    pub fn ignore(&mut self, called: &Called, request: &Request, presumes: bool) -> Reply {
        let before = self.records.clone();
        let reply = self.serve(called, request, presumes);
        self.records.undo_since(&before);
        reply
    }

    /// Serves a read for data sources, and says whether it has made an object up for them.
    pub fn look_up(&mut self, called: &Called, request: &Request, lookups: &[Lookup]) -> (Reply, bool) {
        let before = self.records.writes;
        let reply = self.answer(called, Call { lookups, ..called.call(request, true) });
        // What is always presumed, as an image is, belongs to the service and not to the configuration's owner.
        (reply, self.records.writes != before && called.derived.correction(called.at).presume.is_none())
    }

    /// Makes these the objects that AWS's services hold for the hand-written cloud.
    pub(super) fn keep(&mut self, companions: &[Companion]) {
        by_name::keep(&mut self.records, companions);
    }

    /// What a client has written to a field of an object on AWS.
    pub(super) fn field(&self, service: &str, id: &str, name: &str) -> Option<&Value> {
        let (_, record) = self.records.list(&format!("aws/{service}")).find(|(_, it)| it["id"] == id)?;
        record["fields"].get(name)
    }

    fn answer(&mut self, called: &Called, call: Call) -> Reply {
        let answer = match called.service().dialect {
            Dialect::Aws(_) => by_name::serve(call, &mut self.records),
            Dialect::Convention(_) => by_convention::serve(call, &mut self.records),
            _ => by_path::serve(call, &mut self.records),
        };
        answer.unwrap_or_else(|refusal| refusal)
    }

    /// Whether anything was made here that `api` could be asked for. AWS's operations are served by one or the other.
    pub fn has_any_of(&self, api: &Api) -> bool {
        self.records.under(api.shared_service).next().is_some()
    }

    /// Whether the request is about something that was made here. A hand-written handler would not know of it.
    pub fn holds(&self, called: &Called, request: &Request) -> bool {
        !called.is_aws() && by_path::holds(called.call(request, false), &self.records)
    }
}
