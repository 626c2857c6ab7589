//! Where every request in the sandbox ends up: TLS, routing, faults and the journal.

mod alone;
pub(crate) mod alteration;
mod backends;
pub(crate) mod charts;
pub(crate) mod clients;
mod decoy;
mod dns;
pub(crate) mod edit;
pub(crate) mod fault;
mod journal;
mod lapses;
mod learning;
mod lookups;
mod outside;
mod overdue;
pub(crate) mod recording;
mod refusals;
mod server;
pub(crate) mod thinness;
mod tls;
pub(crate) mod wiremock;

use std::collections::{BTreeMap, BTreeSet};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard};

use hyper::body::Incoming;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::base::error::{Context, Error, Result};
use crate::base::http::{Reply, Request};
use crate::cloud::catalogue::Catalogue;
use crate::cloud::derived::DerivedCloud;
use crate::cloud::kube::{self, Kube, Served};
use crate::cloud::moto::Moto;
use crate::cloud::{CLUSTER_PORTS, Cloud};
use crate::sandbox::clock::Clock;
use crate::scenario::{Fault, Scenario};
use crate::trace::{Decoy, Dial, Exchange, Lapse, Object, Server, Traffic};
use backends::{Backend, Backends};
pub(crate) use backends::{CLUSTER_HOST, POD_ADDRESS};
use fault::Faults;
use journal::Journal;
use recording::Recording;

/// Where the sandbox's DNS sends every name.
const ADDRESS: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 2);

pub(crate) struct Gateway {
    clock: Clock,
    tls: tls::Certificates,
    kube: Option<Kube>,
    state: Mutex<State>,
    alarm: watch::Sender<Option<Alarm>>,
}

struct State {
    backends: Backends,
    faults: Faults,
    journal: Journal,
    learner: Option<learning::Learner>,
    /// In a network namespace, the listeners of the clusters whose endpoint is an address.
    cluster_listeners: Option<BTreeMap<Ipv4Addr, JoinHandle<()>>>,
}

/// A reason to end the step at once.
#[derive(Debug, Clone)]
pub(crate) enum Alarm {
    /// One request came this many times.
    Repeats(u64),
    Failed(Error),
}

/// What to do with the connection.
enum Delivery {
    Whole(Reply),
    Stream(Reply, Incoming),
    /// Promise the whole body, send this many bytes of it, and hang up.
    Cut(Reply, usize),
    Reset,
}

/// The contents of the clouds and clusters at one moment.
#[derive(Clone)]
pub(crate) struct SavedPoint {
    clouds: Vec<Cloud>,
    derived: DerivedCloud,
    kube: kube::Saved,
    recording: Option<Recording>,
}

impl Gateway {
    pub fn new(scenario: &Scenario, clock: Clock, kube: Option<Kube>) -> Result<Arc<Self>> {
        let state = State {
            backends: Backends::new(scenario),
            faults: Faults::default(),
            journal: Journal::new(u64::MAX),
            learner: None,
            cluster_listeners: None,
        };
        let tls = tls::Certificates::new(scenario.recording.is_some())?;
        let alarm = watch::Sender::new(None);
        let gateway = Self { clock, tls, kube, state: state.into(), alarm };
        gateway.keep_the_past(scenario.steps.iter().flat_map(|step| &step.faults).any(Fault::is_stale));
        Ok(gateway.into())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it holds the gateway")
    }

    /// Hands moto the AWS services that no cloud serves. No saved point holds what it does.
    pub fn use_moto(&self, moto: Moto) {
        self.state().backends.moto = Some(moto.into());
    }

    /// Derives from these descriptions what no cloud serves.
    pub fn use_catalogue(&self, catalogue: Arc<Catalogue>) {
        self.state().backends.catalogue = catalogue;
    }

    /// It comes before any listening.
    pub fn use_charts(&self, repositories: Vec<charts::Repository>) {
        self.state().backends.charts = repositories;
    }

    pub fn fill(&self, filled: thinness::Filled) {
        self.state().backends.filled = filled;
    }

    /// Names the resource types of the configuration.
    pub fn expect_creates_of(&self, resource_types: BTreeSet<String>) {
        self.state().backends.resource_types = resource_types;
    }

    pub fn catalogue(&self) -> Arc<Catalogue> {
        self.state().backends.catalogue.clone()
    }

    /// The certificate that clients must trust, in PEM.
    pub fn authority(&self) -> String {
        self.tls.authority()
    }

    /// Answers from these exchanges, in place of the clouds and clusters. It comes before any listening.
    pub fn replay(&self, exchanges: &[Exchange]) {
        self.state().backends.recording = Some(Recording::new(exchanges));
    }

    /// Becomes the whole network of a namespace: its DNS, its HTTPS hosts and its decoys.
    pub fn serve_namespace(self: &Arc<Self>) -> Result<SocketAddr> {
        let mut addresses = BTreeSet::from([(ADDRESS, 80)]);
        addresses.extend(CLUSTER_PORTS.map(|port| (ADDRESS, port)));
        addresses.extend(self.state().backends.recording.iter().flat_map(Recording::addresses));
        addresses.extend(self.state().backends.decoy_addresses());
        addresses.extend(self.state().backends.charts.iter().filter_map(|it| it.address(ADDRESS)));
        for address in addresses {
            server::listen(self, address.into())?;
        }
        self.state().cluster_listeners = Some(BTreeMap::new());
        dns::serve(self).or_machine("cannot start the sandbox's DNS server")?;
        refusals::record(self).or_machine("cannot watch for refused connections")?;
        Ok((ADDRESS, 80).into())
    }

    /// Serves as an HTTP proxy on loopback. Port 0 takes any free one.
    pub fn serve_proxy(self: &Arc<Self>, port: u16) -> Result<SocketAddr> {
        server::listen(self, (Ipv4Addr::LOCALHOST, port).into()).map(|(address, _)| address)
    }

    /// Puts `faults` in force and starts an empty journal.
    pub fn begin(&self, faults: &[Fault], most_repeats: u64) {
        if faults.iter().any(Fault::is_stale) && self.state().backends.past.is_none() {
            self.keep_the_past(true);
        }
        let mut state = self.state();
        state.backends.lost.clear();
        state.faults = Faults::new(faults);
        state.journal = Journal::new(most_repeats);
        self.alarm.send_replace(None);
    }

    /// Lifts the faults and hands over the journal.
    pub fn end(&self) -> Traffic {
        let now = self.clock.now();
        let mut state = self.state();
        if let State { learner: Some(learner), backends, .. } = &mut *state {
            learner.end_call(&backends.catalogue);
        }
        let (exchanges, dials) = std::mem::replace(&mut state.journal, Journal::new(u64::MAX)).close(now);
        let mut gaps = exchanges.iter().filter(|it| it.served_by == Server::Nobody);
        let gap_remedy = gaps.find_map(|gap| state.backends.gap_remedy(&gap.request));
        let presumed = std::mem::take(&mut state.backends.presumed);
        Traffic { exchanges, dials, faults: std::mem::take(&mut state.faults).uses(), gap_remedy, presumed }
    }

    /// Waits for the first alarm since [`Self::begin`].
    pub async fn alarm(&self) -> Alarm {
        let mut alarms = self.alarm.subscribe();
        let raised = alarms.wait_for(Option::is_some).await.expect("the gateway holds the sender");
        raised.clone().expect("waited for one")
    }

    fn raise(&self, alarm: Alarm) {
        self.alarm.send_if_modified(|first| {
            let is_first = first.is_none();
            first.get_or_insert(alarm);
            is_first
        });
    }

    /// Lets the time between two commands pass.
    pub fn settle_clouds(self: &Arc<Self>) {
        let mut state = self.state();
        state.backends.clouds.iter_mut().for_each(Cloud::settle);
        self.follow_clusters(&mut state);
    }

    /// Also stops the API servers of the clusters that are gone.
    pub fn settle(self: &Arc<Self>) {
        self.settle_clouds();
        if let Some(kube) = &self.kube {
            kube.retain(&self.state().backends.cluster_hosts());
        }
    }

    pub async fn objects(&self) -> Vec<Object> {
        let mut objects: Vec<Object> = self.state().backends.clouds.iter().flat_map(Cloud::objects).collect();
        if let Some(kube) = &self.kube {
            objects.extend(kube.objects().await);
        }
        objects
    }

    pub async fn save(&self) -> Result<SavedPoint> {
        let kube = match &self.kube {
            Some(kube) => kube.save().await?,
            None => kube::Saved::default(),
        };
        let backends = &self.state().backends;
        Ok(SavedPoint {
            clouds: backends.clouds.clone(),
            derived: backends.derived.clone(),
            kube,
            recording: backends.recording.clone(),
        })
    }

    pub async fn restore(self: &Arc<Self>, point: &SavedPoint) -> Result<()> {
        if let Some(kube) = &self.kube {
            kube.restore(&point.kube).await?;
        }
        self.keep_the_past(false);
        let now = self.clock.now();
        let mut state = self.state();
        state.backends.recording.clone_from(&point.recording);
        state.backends.derived.clone_from(&point.derived);
        state.backends.clouds.clone_from(&point.clouds);
        for cloud in &mut state.backends.clouds {
            cloud.resume(now);
        }
        self.follow_clusters(&mut state);
        Ok(())
    }

    /// Listens at the address of each live cluster, and no longer at that of a deleted one.
    fn follow_clusters(self: &Arc<Self>, state: &mut State) {
        state.backends.find_clusters();
        let Some(listeners) = &mut state.cluster_listeners else { return };
        let live: BTreeSet<Ipv4Addr> =
            state.backends.clusters.iter().filter_map(|c| c.host.parse().ok()).collect();
        // A listener closes only when its task next runs, so an address that comes back may be taken still.
        for (_, task) in listeners.extract_if(.., |address, _| !live.contains(address)) {
            task.abort();
        }
        for address in live {
            if let std::collections::btree_map::Entry::Vacant(entry) = listeners.entry(address) {
                match server::listen(self, (address, 443).into()) {
                    Ok((_, task)) => drop(entry.insert(task)),
                    Err(error) => self.raise(Alarm::Failed(error)),
                }
            }
        }
    }

    fn record_dial(&self, place: Decoy, address: String) {
        let at = self.clock.now();
        self.state().journal.dial(Dial { place, address, at });
    }

    async fn respond(self: &Arc<Self>, mut request: Request, at_localhost: bool) -> Delivery {
        let alone = self.state().backends.alone;
        if alone && let Some(reply) = self.receive_alone(&mut request) {
            return Delivery::Whole(reply);
        }
        let now = self.clock.now();
        let (backend, firing, entry, filled) = {
            let mut state = self.state();
            if let Some(learner) = &state.learner {
                learner.catch_up(&state.backends.catalogue);
            }
            let (backend, operation) = state.backends.route(&request, at_localhost);
            let firing = state.faults.fire(&request, &operation, backend.is_read(&request));
            let filled = state.backends.filled.operations.get(&operation).cloned();
            let (entry, alarm) =
                state.journal.open(&request, operation, backend.server(&request), &firing.faults, now);
            if let Some(alarm) = alarm {
                self.raise(alarm);
            }
            (backend, firing, entry, filled)
        };
        if let Some(delay) = firing.delay {
            self.clock.sleep(delay).await;
        }
        if let Some(lapse) = firing.lapse {
            let lost =
                if lapse == Lapse::CarriedOut { self.carry_out(&backend, &request).await } else { None };
            self.state().journal.note_lapse(entry, lapse, lost);
        }
        if firing.hang {
            std::future::pending::<()>().await;
        }
        if firing.reset {
            let now = self.clock.now();
            self.state().journal.abandon(entry, now);
            return Delivery::Reset;
        }
        let served = match (firing.refusal(), firing.lapse) {
            (Some(status), _) => Served::Whole(backend.error(&request, status)),
            (None, Some(lapse @ (Lapse::Ignored | Lapse::Stale))) => {
                self.serve_untruly(lapse, &backend, &request).await
            }
            (None, _) => self.serve(&backend, &request).await,
        };
        let (mut reply, stream) = match served {
            Served::Whole(reply) => (reply, None),
            Served::Stream { head, body } => (head, Some(body)),
        };
        let now = self.clock.now();
        let mut state = self.state();
        if let (Some(operation), Backend::Derived(..)) = (&filled, &backend) {
            state.backends.filled.apply(operation, &mut reply, &state.backends.catalogue);
        }
        let healthy = (!firing.faults.is_empty() && firing.refusal().is_none()).then(|| reply.clone());
        state.faults.alter(&firing, &mut reply);
        let cut = firing.truncate.filter(|length| *length < reply.body.len());
        state.journal.finish(entry, &reply, healthy, cut, now);
        if let (Some(learner), Backend::Derived(called, _)) = (&mut state.learner, &backend)
            && called.is_guessed()
            && reply.is_success()
            && firing.faults.is_empty()
        {
            learner.mark(&called.operation().name, &mut reply);
        }
        match (cut, stream) {
            (Some(length), _) => Delivery::Cut(reply, length),
            (None, Some(body)) if reply.body.is_empty() => Delivery::Stream(reply, body),
            (None, _) => Delivery::Whole(reply),
        }
    }

    async fn serve(self: &Arc<Self>, backend: &Backend, request: &Request) -> Served {
        if matches!(backend, Backend::Cloud(_) | Backend::Derived(..)) && !backend.is_read(request) {
            let backends = &mut self.state().backends;
            if let Some(reply) = backends.lost_reply_to(request) {
                return Served::Whole(reply);
            }
            backends.remember();
        }
        Served::Whole(match backend {
            Backend::Canned(_, reply) => reply.clone(),
            Backend::Recording { .. } => {
                let reply = self.state().backends.recording.as_mut().map(|recording| recording.play(request));
                reply.expect("the request was routed to a recording")
            }
            Backend::Cloud(index) => {
                let now = self.clock.now();
                let mut state = self.state();
                let before = state.backends.clouds[*index].revision();
                state.backends.presume_by_hand(*index, request, now);
                let cloud = &mut state.backends.clouds[*index];
                let reply = cloud.serve(request, now);
                if cloud.revision() != before {
                    self.follow_clusters(&mut state);
                }
                reply.expect("the request was routed to an operation")
            }
            Backend::Derived(called, _) => self.state().backends.serve_derived(called, request),
            Backend::Moto(moto) => {
                let _real_work = self.clock.hold();
                moto.serve(request).await.unwrap_or_else(|error| {
                    self.raise(Alarm::Failed(error));
                    backend.error(request, 503)
                })
            }
            Backend::Cluster(_, cluster) => {
                let _real_work = self.clock.hold();
                let waiting = overdue::Waiting::on(self);
                let served = match &self.kube {
                    Some(kube) => kube.serve(cluster, request).await,
                    None => {
                        Err(Error::input(format!("a provider calls the Kubernetes API at {}", cluster.host))
                            .remedy(
                                "add `cluster {}` to scenario.hcl, so that provoke fetches an API server",
                            ))
                    }
                };
                waiting.answered();
                match served {
                    Ok(served) => return served,
                    Err(error) => {
                        self.raise(Alarm::Failed(error));
                        backend.error(request, 503)
                    }
                }
            }
        })
    }
}
