//! Makes calls to long-lived providers, as the CLI would, and records each as the tap would.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use nix::sys::signal::Signal;
use nix::unistd::Pid;

use super::blocks::AllBlocks;
use super::lessons;
use crate::base::error::{Error, Result};
use crate::fuzz::case_result::{ProviderError, RESTART_COST};
use crate::gateway::Alarm;
use crate::plugin::decodes::Decodes;
use crate::plugin::process::{Ended, Process, StartFailure};
use crate::plugin::protocol::messages::Diagnostic;
use crate::plugin::{grpc, prime, protocol, transition};
use crate::run::rig::{REPEATS, Rig, VIRTUAL_TIME};
use crate::scenario::{Fault, Step};
use crate::trace::method::{CONFIGURE, SCHEMA};
use crate::trace::{Death, Exchange, Limit, Server, StepTrace, Stop, Traffic};

/// A healthy call takes milliseconds, so one that takes this long will not end.
pub(crate) const REAL_TIME: Duration = Duration::from_secs(30);
/// Each costs memory, and a collection whenever the clock has jumped two minutes.
const MOST_PROCESSES: usize = 4;
/// A call that makes this many requests and then ends by itself has polled until its timeout. Once one has, the
/// next calls of its kind are given up on after this many repeats, since they mostly wait for the same.
const LONG_WAIT: u64 = 60;
const TIMEOUT: Duration = Duration::from_secs(59);

/// A provider with its configuration.
#[derive(Clone, Default)]
pub(super) struct ConfiguredProvider {
    pub plugin: usize,
    pub configure: Bytes,
    /// The step whose environment it has.
    pub step: usize,
    /// Whether it is the release of `--upgrade-from`.
    pub is_older: bool,
}

impl ConfiguredProvider {
    fn is_like(&self, other: &Self, steps: &[Step]) -> bool {
        self.plugin == other.plugin
            && self.configure == other.configure
            && steps[self.step].env == steps[other.step].env
            && steps[self.step].versions == steps[other.step].versions
            && self.is_older == other.is_older
    }
}

/// What ends a case early.
pub(super) enum Interrupt {
    /// The provider has died or been stopped, as the trace says.
    Ended,
    Failed(Error),
}

impl From<Error> for Interrupt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub(super) struct Response {
    pub message: Bytes,
    pub errors: Vec<ProviderError>,
    /// The positions of its exchanges in the trace.
    pub exchanges: Range<usize>,
}

pub(super) struct Executor {
    pub rig: Rig,
    pub blocks: AllBlocks,
    /// If it learns of guessed APIs, what shows their shapes, or why nothing does.
    pub decodes: Option<Result<Arc<Decodes>, String>>,
    /// That of the operation under way.
    pub trace: StepTrace,
    /// Whether some call of this case has had faults, each of which changed a reply.
    pub faults_took_effect: bool,
    /// Whether some call of this case was cut short.
    pub has_given_up: bool,
    /// Whether some call of this case has made a request, other than to configure its provider.
    pub has_requested: bool,
    /// The method and the URL of a request in the last such call that nothing serves.
    pub unserved: Option<(String, String)>,
    /// When this case's calls are given up on.
    pub deadline: Option<Instant>,
    /// The least recently used comes first.
    processes: Vec<(ConfiguredProvider, Arc<Process>)>,
    /// The labels of the calls that have been seen to time out.
    timing_out: BTreeSet<String>,
    cost: u64,
}

/// A provider spends much of a short call on logs that nobody reads.
fn quiet_logs(provider: &str) -> impl Iterator<Item = (String, String)> {
    let own = format!("PROVIDER_{}", provider.to_uppercase().replace('-', "_"));
    let loggers =
        ["SDK", "SDK_PROTO", "SDK_MUX", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "PROVIDER"].map(String::from);
    loggers.into_iter().chain([own]).map(|logger| (format!("TF_LOG_{logger}"), "OFF".into()))
}

impl Executor {
    pub fn new(rig: Rig) -> Self {
        Self {
            blocks: AllBlocks::default(),
            decodes: None,
            rig,
            trace: StepTrace::default(),
            faults_took_effect: false,
            has_given_up: false,
            has_requested: false,
            unserved: None,
            deadline: None,
            processes: Vec::new(),
            timing_out: BTreeSet::new(),
            cost: 0,
        }
    }

    /// Forgets what it has noted of the last case.
    pub fn begin_case(&mut self, deadline: Option<Instant>) {
        (self.faults_took_effect, self.has_given_up) = (false, false);
        (self.has_requested, self.unserved) = (false, None);
        self.deadline = deadline;
    }

    pub fn add_cost(&mut self, cost: u64) {
        self.cost += cost;
    }

    /// The step for which a provider is started.
    pub fn step_of(&self, provider: &ConfiguredProvider) -> Step {
        let mut step = self.rig.job.scenario.steps[provider.step].clone();
        if provider.is_older {
            step.versions.extend(self.rig.job.upgrade_from.clone());
        }
        step
    }

    /// A provider's answer to `GetProviderSchema`.
    pub async fn schema(&mut self, provider: &ConfiguredProvider) -> Result<Bytes> {
        let plugin = self.rig.plugins(&self.step_of(provider)).swap_remove(provider.plugin);
        if let Some(known) = plugin.schema_cache.answer(SCHEMA, SCHEMA) {
            return Ok(known);
        }
        let provider = ConfiguredProvider { configure: Bytes::new(), ..provider.clone() };
        let process = self.start(&provider).await?;
        let answer = self.watch(&provider, &process, SCHEMA, &Bytes::new(), &[]).await;
        self.retire(&provider).await;
        let refusal = match answer {
            Ok(Response { message, errors, .. }) if errors.is_empty() => {
                plugin.schema_cache.put(SCHEMA, &message);
                return Ok(message);
            }
            Ok(response) => response.errors[0].text.clone(),
            Err(Interrupt::Ended) => "it crashes or stalls".into(),
            Err(Interrupt::Failed(error)) => return Err(error),
        };
        Err(Error::input(format!("{} gives no schema: {refusal}", plugin.name)))
    }

    /// What the calls since the last time have cost.
    pub fn take_cost(&mut self) -> u64 {
        std::mem::take(&mut self.cost).max(1)
    }

    pub fn warnings(&self) -> Vec<String> {
        let uncovered = self.blocks.failures().map(|reason| format!("running without coverage: {reason}"));
        let slow =
            self.rig.clock.failure().map(|reason| format!("running without the virtual clock: {reason}"));
        let unwatched = self
            .decodes
            .as_ref()
            .and_then(|it| it.as_ref().map_or_else(|why| Some(why.clone()), |it| it.failure()));
        let shapeless =
            unwatched.map(|reason| format!("learning no shapes of replies from the provider: {reason}"));
        uncovered.chain(slow).chain(shapeless).collect()
    }

    pub fn live_cpu_time(&self) -> Duration {
        let cpu_time = |process: &Process| {
            nix::time::clock_getcpuclockid(Pid::from_raw(process.handle.pid as i32))?.now()
        };
        self.processes.iter().filter_map(|(_, process)| cpu_time(process).ok()).map(Duration::from).sum()
    }

    /// Ends the operation under way.
    pub fn take_trace(&mut self, succeeded: bool) -> StepTrace {
        StepTrace { succeeded, races: self.rig.take_races(), ..std::mem::take(&mut self.trace) }
    }

    fn name(&self, provider: &ConfiguredProvider) -> &str {
        &self.rig.job.providers[provider.plugin].source.name
    }

    fn death(&self, provider: &ConfiguredProvider, Ended { status, stderr }: Ended) -> Death {
        Death {
            provider: self.name(provider).into(),
            at: self.rig.clock.now(),
            status,
            stderr,
            ..Death::default()
        }
    }

    /// The end of a process that has died since it last answered, which is then out of use.
    pub async fn take_late_death(&mut self) -> Option<Death> {
        let at = self.processes.iter().position(|(_, process)| process.handle.has_ended())?;
        let (provider, process) = self.processes.remove(at);
        self.cost += RESTART_COST;
        Some(self.death(&provider, process.handle.ended().await))
    }

    /// Takes a provider's process out of use, so that its next call starts a new one.
    pub fn set_aside(&mut self, provider: &ConfiguredProvider) -> Option<(ConfiguredProvider, Arc<Process>)> {
        self.position(provider).map(|at| self.processes.remove(at))
    }

    pub fn take_back(&mut self, process: Option<(ConfiguredProvider, Arc<Process>)>) {
        self.processes.extend(process);
    }

    /// Ends a provider's process, so that its next call starts a new one.
    pub async fn retire(&mut self, provider: &ConfiguredProvider) {
        if let Some((_, process)) = self.set_aside(provider) {
            self.cost += RESTART_COST;
            process.handle.signal(Signal::SIGKILL);
            process.handle.ended().await;
        }
    }

    /// A process that the sandbox's end takes with it is left out of the CPU time that `time` shows.
    pub async fn retire_all(&mut self) {
        while let Some((provider, _)) = self.processes.last().cloned() {
            self.retire(&provider).await;
        }
    }

    pub fn is_running(&self, provider: &ConfiguredProvider) -> bool {
        self.position(provider).is_some()
    }

    fn position(&self, provider: &ConfiguredProvider) -> Option<usize> {
        self.processes.iter().position(|(other, _)| other.is_like(provider, &self.rig.job.scenario.steps))
    }

    async fn start(&mut self, provider: &ConfiguredProvider) -> Result<Arc<Process>> {
        let mut plugin = self.rig.plugins(&self.step_of(provider)).swap_remove(provider.plugin);
        plugin.launch.env.extend(quiet_logs(&plugin.name));
        // A case makes garbage and keeps nothing, so a larger heap buys speed.
        plugin.launch.env.push(("GOGC".into(), "400".into()));
        let is_under_test =
            plugin.launch.path == self.rig.plugins(&Step::default())[provider.plugin].launch.path;
        if let Some(coverage) = self.blocks.of_plugin(provider.plugin).filter(|_| is_under_test) {
            plugin.launch.probes.0.push(coverage);
        }
        if let (Some(Ok(decodes)), true) = (&self.decodes, is_under_test) {
            plugin.launch.probes.0.push(decodes.clone());
        }
        // Go preempts with signals, and each one stops a traced thread until the tracer has passed it on.
        plugin.launch.env.push(("GODEBUG".into(), "asyncpreemptoff=1".into()));
        let process =
            Process::start(&plugin.launch, &self.rig.clock, None).await.map_err(|failure| match failure {
                StartFailure::Crashed(ended) => {
                    Error::machine(format!("{} crashes as it starts:\n{}", plugin.name, ended.stderr))
                }
                StartFailure::Unusable(error) => error,
            })?;
        prime(&process, &plugin.schema_cache).await;
        if self.processes.len() >= MOST_PROCESSES {
            self.processes.remove(0);
        }
        let process = Arc::new(process);
        self.processes.push((provider.clone(), process.clone()));
        Ok(process)
    }

    /// Calls a configured provider, with `faults` in force. `ConfigureProvider` itself takes a new process.
    pub async fn call(
        &mut self,
        provider: &ConfiguredProvider,
        method: &str,
        request: &Bytes,
        faults: &[Fault],
    ) -> Result<Response, Interrupt> {
        if let Some(death) = self.take_late_death().await {
            self.trace.deaths.push(death);
            return Err(Interrupt::Ended);
        }
        if method == CONFIGURE {
            self.retire(provider).await;
        }
        let process = match self.position(provider) {
            Some(at) => {
                self.processes[at..].rotate_left(1);
                self.processes[self.processes.len() - 1].1.clone()
            }
            None => {
                let process = self.start(provider).await?;
                if method != CONFIGURE && !provider.configure.is_empty() {
                    self.watch(provider, &process, CONFIGURE, &provider.configure, &[]).await?;
                }
                process
            }
        };
        self.watch(provider, &process, method, request, faults).await
    }

    async fn watch(
        &mut self,
        provider: &ConfiguredProvider,
        process: &Process,
        method: &str,
        request: &Bytes,
        faults: &[Fault],
    ) -> Result<Response, Interrupt> {
        let (clock, gateway) = (self.rig.clock.clone(), self.rig.gateway.clone());
        let mut call = transition::begin(self.name(provider), method, request);
        // An error status is the usual cause of a loop that no timeout ends.
        let is_patient = !self.timing_out.contains(&call.label()) || faults.iter().any(Fault::refuses);
        gateway.begin(faults, if is_patient { REPEATS } else { LONG_WAIT });
        let _announced = gateway.announce(&call);
        let (start, in_flight, path) = (clock.now(), clock.call(), protocol::path(process.protocol, method));
        let time_left = self.deadline.map_or(REAL_TIME, |it| it.saturating_duration_since(Instant::now()));
        let ended = tokio::select! {
            biased;
            answer = process.client.call(&path, grpc::frame(request)) => Ok(answer),
            () = clock.sleep(VIRTUAL_TIME) => Err(Limit::VirtualTime(VIRTUAL_TIME)),
            () = tokio::time::sleep(time_left.min(REAL_TIME)) => Err(Limit::RealTime(REAL_TIME)),
            alarm = gateway.alarm() => match alarm {
                Alarm::Repeats(count) => Err(Limit::Repeats(count)),
                Alarm::Failed(error) => return Err(error.into()),
            },
        };
        drop(in_flight);
        (call.start, call.end) = (start, clock.now());
        let exchanges = self.record_traffic(gateway.end());
        let requests = exchanges.len() as u64;
        self.cost += requests / 2;
        if method != CONFIGURE {
            let own = &self.trace.traffic.exchanges[exchanges.clone()];
            self.has_requested |= requests > 0;
            let unserved = own.iter().find(|exchange| exchange.served_by == Server::Nobody);
            self.unserved = unserved.map(|it| (it.request.method.clone(), it.request.url()));
        }
        let outcome = match ended {
            Ok(Some(response)) => {
                if requests > LONG_WAIT && call.end - start > TIMEOUT {
                    self.timing_out.insert(call.label());
                }
                let message = response.message();
                transition::answer(&mut call, &message);
                let mut errors =
                    if call.errors.is_empty() { Vec::new() } else { errors_in(method, &message) };
                if response.code() != Some(0) {
                    let text = "the call failed".to_string();
                    call.errors.push(text.clone());
                    errors.push(ProviderError { text, attribute: Vec::new() });
                }
                if self.decodes.is_some()
                    && faults.is_empty()
                    && !self.faults_took_effect
                    && !errors.is_empty()
                {
                    let own = &self.trace.traffic.exchanges[exchanges.clone()];
                    lessons::learn(&gateway.catalogue(), &call, own);
                }
                self.trace.calls.push(call);
                return Ok(Response { message, errors, exchanges });
            }
            Ok(None) => {
                let death = self.death(provider, process.handle.await_end().await);
                self.trace.deaths.push(death);
                Err(Interrupt::Ended)
            }
            Err(Limit::Repeats(_)) if !is_patient => {
                self.has_given_up = true;
                let error = ProviderError { text: "it waits for its timeout".into(), attribute: Vec::new() };
                Ok(Response { message: Bytes::new(), errors: vec![error], exchanges })
            }
            Err(Limit::RealTime(_)) if time_left < REAL_TIME => {
                self.has_given_up = true;
                self.retire(provider).await;
                return Err(Interrupt::Ended);
            }
            Err(limit) => {
                // A stall on a guessed API is only a note, so it is not worth waiting for again.
                if self.trace.traffic.exchanges[exchanges].iter().any(Exchange::is_guessed) {
                    self.timing_out.insert(call.label());
                }
                self.trace.stop = Some(Stop { limit, at: call.end, cli_dump: None });
                Err(Interrupt::Ended)
            }
        };
        self.trace.calls.push(call);
        self.retire(provider).await;
        outcome
    }

    /// Adds a call's traffic to the trace, and gives the positions of its exchanges.
    fn record_traffic(&mut self, mut traffic: Traffic) -> Range<usize> {
        let all = &mut self.trace.traffic;
        let first = all.exchanges.len();
        all.exchanges.append(&mut traffic.exchanges);
        all.dials.append(&mut traffic.dials);
        if !traffic.faults.is_empty() {
            self.faults_took_effect |=
                traffic.faults.iter().all(|used| used.fired > 0 && used.idle_paths.is_empty());
            all.faults = traffic.faults;
        }
        first..all.exchanges.len()
    }
}

fn errors_in(method: &str, response: &Bytes) -> Vec<ProviderError> {
    let error = |diagnostic: Diagnostic| ProviderError {
        text: diagnostic.text(),
        attribute: diagnostic.attribute.unwrap_or_default().names(),
    };
    protocol::errors(method, response).into_iter().map(error).collect()
}
