//! The mock clouds. Each is a stateful function from request to reply that knows nothing of sockets or
//! faults, and that can be cloned to save a point.

mod aws_services;
pub(crate) mod catalogue;
#[cfg(test)]
pub(crate) mod checked_client;
pub(crate) mod codec;
pub(crate) mod derived;
mod eks;
pub(crate) mod fuzzing;
mod gke;
pub(crate) mod guessed;
mod ionos;
pub(crate) mod kube;
mod lke;
mod lookup;
pub(crate) mod model;
pub(crate) mod moto;
#[cfg(test)]
mod operations_page;
pub(crate) mod pki;
mod records;
mod route;
pub(crate) mod sidecar;
mod words;

use std::borrow::Cow;
use std::time::Duration;

use serde_json::{Value, json};

use crate::base::http::{Reply, Request, glob};
use crate::trace::{Home, Object};
use derived::DerivedCloud;
pub(crate) use eks::issuer;
pub(crate) use lookup::Lookup;
use records::Records;
use route::{Call, Route};

/// Every API that provoke models.
pub(crate) static APIS: [&Api; 4] = [&eks::API, &ionos::API, &gke::API, &lke::API];

/// A cluster's API answers on the first. LKE's clusters also name the second.
pub(crate) const CLUSTER_PORTS: [u16; 2] = [443, 6443];

/// One cloud's behaviour. Its contents are in [`Records`].
pub(crate) struct Api {
    pub name: &'static str,
    /// The derived service of which it serves some operations itself. Each side answers for its own objects.
    shared_service: &'static str,
    /// Globs over the host names that it answers on.
    hosts: &'static [&'static str],
    routes: &'static [&'static [Route]],
    /// Other starts of a path, each with the one that the description has in its place.
    other_roots: &'static [(&'static str, &'static str)],
    /// The body that the real service sends with an error status.
    error: fn(&Request, u16) -> Reply,
    /// Does what the vendor's API does beside each write, for a write to the derived object at a key.
    after_derived_write: fn(&mut Records, &Request, &str, &mut Reply),
    /// The keys of what goes with an object when that is deleted, beside what is under its own key.
    owned_by: fn(&Records, &Value) -> Vec<String>,
    /// The creates that make what a data source seeks with this read, the object itself first.
    creates_for: fn(&Lookup, &Request) -> Vec<Request>,
    /// Keeps what the vendor's other services hold for its objects.
    surround: fn(&mut Records, &mut DerivedCloud),
    /// The resource types that stand for its objects.
    pub resource_types: fn() -> Vec<&'static str>,
    objects: fn(&Records) -> Vec<Object>,
    /// The hosts of its live Kubernetes clusters: names, or addresses within 127.0.0.0/8.
    clusters: fn(&Records) -> Vec<ClusterEndpoint>,
}

impl Api {
    pub fn answers_on(&self, host: &str) -> bool {
        self.hosts.iter().any(|pattern| glob(pattern, host))
    }

    pub fn routes(&self) -> impl Iterator<Item = &'static Route> {
        self.routes.iter().copied().flatten()
    }

    fn route<'a>(&self, request: &'a Request) -> Option<(&'static Route, Call<'a>)> {
        let path = self.other_roots.iter().fold(Cow::from(&request.path), |path, (other, described)| {
            path.strip_prefix(other).map(|rest| format!("{described}{rest}").into()).unwrap_or(path)
        });
        self.routes().find_map(|route| Some((route, route.call(request, &path)?)))
    }

    /// Whether its derived service may have an operation of this name. IONOS's table has only the parts that are
    /// written by hand.
    pub fn may_derive(&self, operation: &str) -> bool {
        operation.split('.').next() == Some(self.shared_service)
            && (self.name == ionos::API.name || model::table::operation(operation).is_some())
    }

    /// The name of the operation that serves `request`, if one does.
    pub fn operation(&self, request: &Request) -> Option<&'static str> {
        self.route(request).map(|(route, _)| route.operation)
    }

    pub fn error(&self, request: &Request, status: u16) -> Reply {
        (self.error)(request, status)
    }
}

/// Refuses a request that nothing serves. 400 is the one status that no client retries.
pub(crate) fn gap(request: &Request, message: &str) -> Reply {
    let mut body = json!({"message": message});
    // Linode's Go client takes any reply without `errors` for a success, whatever its status.
    if lke::is_meant(request) {
        body["errors"] = json!([{"reason": message}]);
    }
    Reply::json(400, &body)
}

/// Where the objects are that the resources of a type stand for, if provoke knows.
pub(crate) fn home_of(resource_type: &str) -> Option<Home> {
    if kube::tracks(resource_type) {
        return Some(Home::Cluster);
    }
    APIS.iter().any(|api| (api.resource_types)().contains(&resource_type)).then_some(Home::Cloud)
}

/// Where a live cluster's Kubernetes API is, on port 443. Its CA is [`pki::cluster_ca`] of the host.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct ClusterEndpoint {
    pub host: String,
    /// The nodes that the cloud runs for it.
    pub nodes: Vec<String>,
    pub system: System,
}

/// Says what a cloud has installed in a cluster.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum System {
    #[default]
    Bare,
    Eks {
        /// Those that `aws-auth` admits as nodes.
        node_roles: Vec<String>,
        has_auto_mode: bool,
    },
    Gke,
}

/// An API and what it holds.
#[derive(Clone)]
pub(crate) struct Cloud {
    pub api: &'static Api,
    records: Records,
}

impl Cloud {
    pub fn new(api: &'static Api) -> Self {
        Self { api, records: Records::default() }
    }

    /// Answers at the virtual time `now`, or returns `None` if no operation serves the request.
    pub fn serve(&mut self, request: &Request, now: Duration) -> Option<Reply> {
        let (route, call) = self.api.route(request)?;
        self.records.advance(now);
        Some((route.handler)(&mut self.records, &call).unwrap_or_else(|refusal| refusal))
    }

    /// Answers a write, and keeps nothing of it but the record of its progress.
    pub fn ignore(&mut self, request: &Request, now: Duration) -> Option<Reply> {
        self.records.advance(now);
        let before = self.records.clone();
        let reply = self.serve(request, now);
        self.records.undo_since(&before);
        reply
    }

    /// What it holds at the key of one of its [`objects`](Self::objects).
    pub fn document(&self, key: &str) -> Option<&Value> {
        self.records.get(key)
    }

    /// Changes an object with no request. `None` removes it, and all that it holds.
    pub fn store(&mut self, key: &str, document: Option<Value>) {
        match document {
            Some(document) => self.records.insert(key, document),
            None => {
                let owned = self.records.get(key).map(|it| (self.api.owned_by)(&self.records, it));
                for key in owned.iter().flatten().map(String::as_str).chain([key]) {
                    self.records.remove(key);
                }
            }
        }
    }

    /// Whether nothing was ever made in it, and the request is about something that would have to be.
    pub fn never_had(&self, request: &Request) -> bool {
        self.revision() == 0
            && self.clone().serve(request, Duration::ZERO).is_some_and(|reply| reply.status == 404)
    }

    /// Makes the object that `lookup` seeks with this read, if it is not there. Says whether it did.
    pub fn presume(&mut self, lookup: &Lookup, read: &Request, now: Duration) -> bool {
        let creates = (self.api.creates_for)(lookup, read);
        let lacks = |reply: Reply| {
            let is_listed = |name| String::from_utf8_lossy(&reply.body).contains(&json!(name).to_string());
            reply.status == 404 || !lookup.name().is_none_or(is_listed)
        };
        let is_exempt = creates.is_empty() || lookup.name() == Some(derived::NEVER_PRESUMED);
        if is_exempt || !self.clone().serve(read, now).is_some_and(lacks) {
            return false;
        }
        creates.iter().all(|create| {
            let is_made = self.serve(create, now).is_some_and(|reply| reply.is_success());
            self.settle();
            is_made
        })
    }

    /// Brings what the vendor's other services hold for its objects up to date.
    pub fn surround(&mut self, derived: &mut DerivedCloud) {
        (self.api.surround)(&mut self.records, derived);
    }

    /// Carries on from a saved point at the virtual time `now`.
    pub fn resume(&mut self, now: Duration) {
        self.records.resume(now);
    }

    /// Finishes whatever is under way, as the time between two commands does.
    pub fn settle(&mut self) {
        self.records.settle();
    }

    /// Stays the same for as long as what it holds does.
    pub fn revision(&self) -> u64 {
        self.records.writes
    }

    pub fn objects(&self) -> Vec<Object> {
        (self.api.objects)(&self.records)
    }

    pub fn clusters(&self) -> Vec<ClusterEndpoint> {
        (self.api.clusters)(&self.records)
    }
}
