//! The engine behind every service that has no hand-written handler. It keeps what was written, answers reads from
//! that, and makes up from the description what the real service would add.
//!
//! An AWS operation says in its name what it works on, and any other says so in its path.

mod by_name;
mod by_path;
pub(crate) mod correction;
mod invent;
mod outside;
pub(crate) mod paging;
mod status;
#[cfg(test)]
mod tests;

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
            lookups: &[],
        }
    }

    fn is_aws(&self) -> bool {
        matches!(self.service().dialect, Dialect::Aws(_))
    }

    /// Whether it only asks. Many reads are POSTs.
    pub fn is_read(&self) -> bool {
        match self.is_aws() {
            true => self.derived.plan().is_read(self.at),
            false => by_path::is_read(self.operation()),
        }
    }

    /// Whether it is the read with which a data source finds its object.
    pub fn serves(&self, lookup: &Lookup) -> bool {
        let is_named = || match self.is_aws() {
            true => self.derived.plan().is_for(self.at, lookup),
            false => by_path::is_for(self.operation(), lookup),
        };
        self.is_read() && (self.derived.correction(self.at).lookup.contains(&lookup.data_type) || is_named())
    }

    /// The reply with which the service refuses the request.
    pub fn error(&self, request: &Request, status: u16) -> Reply {
        let call = self.call(request, false);
        if self.is_aws() { by_name::error(call, status) } else { by_path::error(call, status) }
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
        let answer = match called.is_aws() {
            true => by_name::serve(call, &mut self.records),
            false => by_path::serve(call, &mut self.records),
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
