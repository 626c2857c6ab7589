//! Decides who answers a request.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;
use std::sync::Arc;

use serde_json::json;

use super::charts::Repository;
use super::recording::Recording;
use super::thinness::Filled;
use super::{alone, decoy, fault};
use crate::base::http::{Reply, Request, glob};
use crate::cloud::catalogue::{self, Catalogue};
use crate::cloud::derived::by_convention::{self, oauth};
use crate::cloud::derived::{Called, DerivedCloud};
use crate::cloud::moto::{self, Moto};
use crate::cloud::{APIS, Cloud, ClusterEndpoint, Lookup, System, gap, issuer, kube};
use crate::scenario::{DecoyMode, Format, Scenario, Stub};
use crate::trace::{Decoy, OAUTH, Server};

/// The host of the cluster that a `cluster {}` block stands for.
pub(crate) const CLUSTER_HOST: &str = "cluster.provoke.test";
/// Where a pod finds the cluster that it runs in.
pub(crate) const POD_ADDRESS: Ipv4Addr = Ipv4Addr::new(127, 96, 0, 1);
/// The ports that Kubernetes clients fall back to.
pub(super) const LOCALHOST_PORTS: [u16; 3] = [80, 443, 8080];

pub(super) enum Backend {
    /// By its position in [`APIS`].
    Cloud(usize),
    /// With whether it takes an operation over from a hand-written cloud.
    Derived(Called, bool),
    Recording {
        is_cluster: bool,
    },
    Cluster(Server, ClusterEndpoint),
    Canned(Server, Reply),
    Moto(Arc<Moto>),
}

impl Backend {
    pub fn server(&self, request: &Request) -> Server {
        match self {
            Self::Cloud(index) => Server::Cloud(APIS[*index].name.into()),
            Self::Derived(called, takes_over) => Server::Derived {
                service: called.service().name.clone(),
                only_asks: called.is_read(request),
                takes_over: *takes_over,
            },
            Self::Recording { .. } => Server::Recording,
            Self::Cluster(server, _) | Self::Canned(server, _) => server.clone(),
            Self::Moto(_) => Server::Moto,
        }
    }

    pub fn is_read(&self, request: &Request) -> bool {
        match self {
            Self::Derived(called, _) => called.is_read(request),
            _ => request.is_read(),
        }
    }

    /// The reply with which this service refuses a request.
    pub fn error(&self, request: &Request, status: u16) -> Reply {
        let api = match self {
            Self::Cloud(index) => Some(&APIS[*index]),
            Self::Derived(called, _) => return called.error(request, status),
            Self::Moto(_) => return moto::error(request, status),
            Self::Cluster(..) | Self::Recording { is_cluster: true } | Self::Canned(Server::Decoy(_), _) => {
                return kube::error(request, status);
            }
            Self::Canned(..) | Self::Recording { .. } => {
                APIS.iter().find(|api| api.answers_on(request.host()))
            }
        };
        let reason = http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
        api.map_or_else(|| Reply::json(status, &json!({"message": reason})), |api| api.error(request, status))
    }
}

/// Which of the requests that nothing else serves are answered by REST's conventions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Conventions {
    None,
    /// Not those that a described service would refuse. The fuzzer mends a configuration by such a gap.
    Undescribed,
    All,
}

pub(super) struct Backends {
    pub clouds: Vec<Cloud>,
    pub catalogue: Arc<Catalogue>,
    /// Kept only for stale reads.
    pub past: Option<super::lapses::Past>,
    pub derived: DerivedCloud,
    /// The requests with an idempotency token whose replies were lost, and those replies.
    pub lost: Vec<(Request, Reply)>,
    pub conventions: Conventions,
    pub presumes: bool,
    pub presumes_for_lookups: bool,
    /// The data sources that are being read, and those that were given a made-up object.
    pub lookups: Vec<Lookup>,
    pub presumed: Vec<String>,
    /// Those of the configuration.
    pub resource_types: BTreeSet<String>,
    pub charts: Vec<Repository>,
    pub filled: Filled,
    format: Format,
    pub clusters: Vec<ClusterEndpoint>,
    pub recording: Option<Recording>,
    /// Every host that has been a cluster's.
    known_hosts: BTreeSet<String>,
    has_own_cluster: bool,
    stubs: Vec<Stub>,
    localhost: DecoyMode,
    pod: DecoyMode,
    pub moto: Option<Arc<Moto>>,
    /// Whether the gateway's own address stands for every cloud.
    pub alone: bool,
}

fn one_node_cluster(host: &str) -> ClusterEndpoint {
    ClusterEndpoint { host: host.into(), nodes: vec!["node-1".into()], system: System::Bare }
}

impl Backends {
    pub fn new(scenario: &Scenario) -> Self {
        let mut backends = Self {
            clouds: APIS.iter().map(|api| Cloud::new(api)).collect(),
            catalogue: Arc::default(),
            past: None,
            lost: Vec::new(),
            derived: DerivedCloud::default(),
            conventions: if scenario.conventions { Conventions::All } else { Conventions::None },
            presumes: scenario.presume == Some(true),
            presumes_for_lookups: scenario.presumes_for_lookups(),
            lookups: Vec::new(),
            presumed: Vec::new(),
            resource_types: BTreeSet::new(),
            charts: Vec::new(),
            filled: Filled::default(),
            format: scenario.format,
            clusters: Vec::new(),
            recording: None,
            known_hosts: BTreeSet::new(),
            has_own_cluster: scenario.cluster.is_some() && scenario.recording.is_none(),
            stubs: scenario.stubs.clone(),
            localhost: scenario.localhost.unwrap_or_default(),
            pod: scenario.pod.unwrap_or_default(),
            moto: None,
            alone: false,
        };
        backends.find_clusters();
        backends
    }

    pub fn find_clusters(&mut self) {
        let own = self.has_own_cluster.then(|| one_node_cluster(CLUSTER_HOST));
        self.clusters = self.clouds.iter().flat_map(Cloud::clusters).chain(own).collect();
        if self.format == Format::One {
            self.clusters.iter_mut().for_each(|cluster| cluster.system = System::Bare);
        } else if !self.presumes {
            self.clouds.iter_mut().for_each(|cloud| cloud.surround(&mut self.derived));
        }
        for cluster in &self.clusters {
            if !self.known_hosts.contains(&cluster.host) {
                self.known_hosts.insert(cluster.host.clone());
            }
        }
    }

    /// The hosts whose API servers must keep running.
    pub fn cluster_hosts(&self) -> Vec<String> {
        let hosts = self.clusters.iter().map(|cluster| cluster.host.clone());
        hosts.chain([decoy::host(Decoy::Localhost), decoy::host(Decoy::Pod)]).collect()
    }

    /// The live cluster at `host`. Host names are the same in any case.
    pub fn cluster(&self, host: &str) -> Option<&ClusterEndpoint> {
        self.clusters.iter().find(|cluster| cluster.host.eq_ignore_ascii_case(host))
    }

    pub fn is_deleted(&self, host: &str) -> bool {
        self.cluster(host).is_none() && self.known_hosts.iter().any(|known| known.eq_ignore_ascii_case(host))
    }

    /// A decoy that refuses does not listen at all.
    pub fn decoy_addresses(&self) -> Vec<(Ipv4Addr, u16)> {
        let localhost = LOCALHOST_PORTS.map(|port| (self.localhost, (Ipv4Addr::LOCALHOST, port)));
        let decoys = localhost.into_iter().chain([(self.pod, (POD_ADDRESS, 443))]);
        decoys.filter(|(answer, _)| *answer != DecoyMode::Refuse).map(|(_, address)| address).collect()
    }

    /// How the user can have a request served that nothing does.
    pub fn gap_remedy(&self, request: &Request) -> Option<String> {
        if let Some(repository) = self.charts.iter().find(|it| it.is_asked(request)) {
            return repository.failure();
        }
        match self.format {
            _ if self.recording.is_some() => None,
            Format::Two => match self.catalogue.lacking() {
                Some(why) => Some(format!("Some APIs are not derived: {why}")),
                None => (!catalogue::is_derivable(request))
                    .then(|| "With `conventions = true` in scenario.hcl, provoke guesses the API".into()),
            },
            Format::One => catalogue::is_derivable(request).then(|| {
                let moto =
                    if moto::takes(request) { format!("; or {}", moto::HOW_TO_GET) } else { String::new() };
                format!(
                    "With `format = 2` in scenario.hcl, provoke derives the API from its description{moto}"
                )
            }),
        }
    }

    /// Who answers, and the name of the operation.
    pub fn route(&self, request: &Request, at_localhost: bool) -> (Backend, String) {
        let (backend, operation) = self.route_past_stubs(request, at_localhost);
        let stub = self.stubs.iter().find(|stub| {
            stub.host.as_ref().is_none_or(|host| glob(host, request.host()))
                && fault::is_about(&stub.target, request, &operation)
        });
        let Some(stub) = stub else { return (backend, operation) };
        let mut reply = Reply { status: stub.status, headers: Vec::new(), body: stub.body.clone().into() };
        reply.headers.extend(stub.headers.iter().map(|(name, value)| (name.to_lowercase(), value.clone())));
        if crate::base::http::header(&reply.headers, "content-type").is_none() {
            let is_xml = stub.body.trim_start().starts_with('<');
            reply = reply.with_header("content-type", if is_xml { "text/xml" } else { "application/json" });
        }
        (Backend::Canned(Server::Stub, reply), operation)
    }

    fn route_past_stubs(&self, request: &Request, at_localhost: bool) -> (Backend, String) {
        let host = request.host();
        let mut repositories = self.charts.iter().filter(|it| it.is_asked(request)).peekable();
        if repositories.peek().is_some() {
            let backend = match repositories.find_map(|it| it.reply(request)) {
                Some(reply) => Backend::Canned(Server::Cloud("charts".into()), reply),
                None => Backend::Canned(Server::Nobody, gap(request, "provoke has not fetched this")),
            };
            return (backend, request.describe());
        }
        let decoy = match host.parse() {
            _ if at_localhost => Some((Decoy::Localhost, self.localhost)),
            Ok(POD_ADDRESS) => Some((Decoy::Pod, self.pod)),
            _ if self.is_deleted(host) => Some((Decoy::Deleted, DecoyMode::Refuse)),
            _ => None,
        };
        if let Some(recording) =
            self.recording.as_ref().filter(|it| decoy.is_none() || it.has_host_of(request))
        {
            let backend = match recording.has(request) {
                true => Backend::Recording { is_cluster: recording.is_cluster(request) },
                false => Backend::Canned(Server::Nobody, recording.mismatch(request)),
            };
            return (backend, recording.operation(request));
        }
        if let Some((place, answer)) = decoy {
            let backend = match decoy::reply(answer, request) {
                Some(reply) => Backend::Canned(Server::Decoy(place), reply),
                None => Backend::Cluster(Server::Decoy(place), one_node_cluster(&decoy::host(place))),
            };
            return (backend, kube::operation(request));
        }
        if let Some(cluster) = self.cluster(host) {
            return (Backend::Cluster(Server::Cluster, cluster.clone()), kube::operation(request));
        }
        if let Some(reply) = issuer::reply(request).filter(|_| self.format == Format::Two) {
            return (Backend::Canned(Server::Cloud("eks".into()), reply), issuer::OPERATION.into());
        }
        let direct = self.alone && alone::is_direct(request);
        let mut apis = APIS.iter().enumerate().filter(|(_, api)| direct || api.answers_on(host));
        let by_hand = apis.find_map(|(index, api)| Some((index, api.operation(request)?)));
        // moto tells its accounts apart by the keys that it has issued.
        let by_hand =
            by_hand.filter(|(_, operation)| !(*operation == "sts.AssumeRole" && self.moto.is_some()));
        if let Some(moto) = self.moto.as_ref().filter(|_| by_hand.is_none() && moto::takes(request)) {
            return (Backend::Moto(moto.clone()), request.describe());
        }
        // Looking a request up loads its service, which a run on the built-in clouds alone should not pay for.
        let is_presumed =
            by_hand.is_some_and(|(index, _)| self.presumes && self.clouds[index].never_had(request));
        let may_be_derived =
            is_presumed || by_hand.is_none_or(|(index, _)| self.derived.has_any_of(APIS[index]));
        let called = may_be_derived.then(|| self.catalogue.find(request, direct)).flatten();
        match (by_hand, called) {
            (Some((_, operation)), Some(called)) if is_presumed || self.derived.holds(&called, request) => {
                return (Backend::Derived(called, true), operation.into());
            }
            (Some((index, operation)), _) => return (Backend::Cloud(index), operation.into()),
            (None, Some(called)) => {
                let operation = called.operation().name.clone();
                return (Backend::Derived(called, false), operation);
            }
            (None, None) => {}
        }
        let is_guessed = match self.conventions {
            Conventions::None => false,
            Conventions::Undescribed => !self.catalogue.knows_better_than_to_guess(request),
            Conventions::All => true,
        };
        if is_guessed {
            let backend = match oauth::reply(request) {
                Some(reply) => Backend::Canned(Server::Cloud(OAUTH.into()), reply),
                None => Backend::Derived(self.catalogue.guess(request), false),
            };
            return (backend, by_convention::operation(request));
        }
        let operation = request.describe();
        let reply = gap(request, &format!("provoke does not serve {operation} on {host}"));
        (Backend::Canned(Server::Nobody, reply), operation)
    }
}
