//! Makes calls to long-lived providers, as the CLI would, and watches each for a crash or a stall.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use nix::sys::signal::Signal;
use nix::unistd::Pid;

use super::Covering;
use super::blocks::AllBlocks;
use super::healthy::Healthy;
use crate::error::{Error, Result};
use crate::fuzz::case::{RESTART_COST, Refusal};
use crate::gateway::Alarm;
use crate::oracle::{Finding, panic, stall};
use crate::plugin::process::{Process, StartFailure};
use crate::plugin::protocol::{self, CONFIGURE};
use crate::plugin::{grpc, prime};
use crate::run::rig::{REPEATS, Rig, VIRTUAL_TIME};
use crate::scenario::{Fault, Step};
use crate::trace::{Call, Death, Limit, StepTrace, Stop, Traffic};

/// A healthy call takes milliseconds, so one that takes this long will not end.
pub(crate) const REAL_TIME: Duration = Duration::from_secs(30);
/// Each costs memory, and a collection whenever the clock has jumped two minutes.
const MOST_PROCESSES: usize = 4;
/// A call that makes this many requests and then ends by itself has polled until its timeout. Once one has, the
/// next calls of its kind are given up on after this many repeats, since they mostly wait for the same.
const LONG_WAIT: u64 = 60;
const TIMEOUT: Duration = Duration::from_secs(59);

/// A provider with its configuration.
#[derive(Clone)]
pub(super) struct Instance {
    pub plugin: usize,
    pub configure: Bytes,
    /// The step whose environment it has.
    pub step: usize,
}

impl Instance {
    fn is_like(&self, other: &Self, steps: &[Step]) -> bool {
        self.plugin == other.plugin
            && self.configure == other.configure
            && steps[self.step].env == steps[other.step].env
    }
}

/// What ends a case early.
pub(super) enum Interrupt {
    Found(Box<Finding>),
    Failed(Error),
}

impl From<Error> for Interrupt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub(super) struct Response {
    pub message: Bytes,
    pub refusals: Vec<Refusal>,
    /// Whether the call was cut short, so that nothing is known of its result.
    pub given_up: bool,
}

pub(super) struct Executor {
    pub rig: Rig,
    pub blocks: AllBlocks,
    /// That of the last call.
    pub traffic: Traffic,
    /// Whether some call of this case has had faults, each of which changed a reply.
    pub faults_took_effect: bool,
    /// Whether some call of this case was cut short.
    pub has_given_up: bool,
    /// The least recently used comes first.
    processes: Vec<(Instance, Arc<Process>)>,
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
    pub fn new(rig: Rig, healthy: &Healthy, covering: Covering) -> Self {
        let plugins = rig.plugins(&Step::default());
        let mut types = vec![Vec::new(); plugins.len()];
        healthy.targets.iter().for_each(|it| types[it.instance.plugin].extend(it.call.resource_type.clone()));
        for types in &mut types {
            types.sort();
            types.dedup();
        }
        Self {
            blocks: AllBlocks::new(&plugins, &types, covering),
            rig,
            traffic: Traffic::default(),
            faults_took_effect: false,
            has_given_up: false,
            processes: Vec::new(),
            timing_out: BTreeSet::new(),
            cost: 0,
        }
    }

    /// What the calls since the last time have cost.
    pub fn take_cost(&mut self) -> u64 {
        std::mem::take(&mut self.cost).max(1)
    }

    pub fn warnings(&self) -> Vec<String> {
        let uncovered = self.blocks.failures().map(|reason| format!("running without coverage: {reason}"));
        let slow =
            self.rig.clock.failure().map(|reason| format!("running without the virtual clock: {reason}"));
        uncovered.chain(slow).collect()
    }

    pub fn live_cpu_time(&self) -> Duration {
        let cpu_time =
            |process: &Process| nix::time::clock_getcpuclockid(Pid::from_raw(process.life.pid as i32))?.now();
        self.processes.iter().filter_map(|(_, process)| cpu_time(process).ok()).map(Duration::from).sum()
    }

    /// The crash of a process that has died since it last answered, which is then out of use.
    pub async fn take_late_crash(&mut self) -> Option<Finding> {
        let at = self.processes.iter().position(|(_, process)| process.life.has_ended())?;
        let (instance, process) = self.processes.remove(at);
        self.cost += RESTART_COST;
        let ended = process.life.ended().await;
        Some(panic::of_death(
            &self.rig.job.providers[instance.plugin].source.name,
            &ended.status,
            &ended.stderr,
        ))
    }

    /// Takes an instance's process out of use, so that its next call starts a new one.
    pub fn set_aside(&mut self, instance: &Instance) -> Option<(Instance, Arc<Process>)> {
        self.position(instance).map(|at| self.processes.remove(at))
    }

    pub fn take_back(&mut self, process: Option<(Instance, Arc<Process>)>) {
        self.processes.extend(process);
    }

    /// Ends an instance's process, so that its next call starts a new one.
    pub async fn retire(&mut self, instance: &Instance) {
        if let Some((_, process)) = self.set_aside(instance) {
            self.cost += RESTART_COST;
            process.life.signal(Signal::SIGKILL);
            process.life.ended().await;
        }
    }

    /// A process that the sandbox's end takes with it is left out of the CPU time that `time` shows.
    pub async fn retire_all(&mut self) {
        while let Some((instance, _)) = self.processes.last().cloned() {
            self.retire(&instance).await;
        }
    }

    fn position(&self, instance: &Instance) -> Option<usize> {
        self.processes.iter().position(|(other, _)| other.is_like(instance, &self.rig.job.scenario.steps))
    }

    async fn start(&mut self, instance: &Instance) -> Result<Arc<Process>, Interrupt> {
        let mut plugin =
            self.rig.plugins(&self.rig.job.scenario.steps[instance.step]).swap_remove(instance.plugin);
        plugin.launch.env.extend(quiet_logs(&plugin.name));
        // A case makes garbage and keeps nothing, so a larger heap buys speed.
        plugin.launch.env.push(("GOGC".into(), "400".into()));
        plugin.launch.coverage = self.blocks.of_plugin(instance.plugin);
        // Go preempts with signals, and each one stops a traced thread until the tracer has passed it on.
        plugin.launch.env.push(("GODEBUG".into(), "asyncpreemptoff=1".into()));
        let process =
            Process::start(&plugin.launch, &self.rig.clock, None).await.map_err(|failure| match failure {
                StartFailure::Crashed(ended) => {
                    Error::machine(format!("{} crashes as it starts:\n{}", plugin.name, ended.stderr))
                }
                StartFailure::Unusable(error) => error,
            })?;
        prime(&process, &plugin.memory).await;
        if self.processes.len() >= MOST_PROCESSES {
            self.processes.remove(0);
        }
        let process = Arc::new(process);
        self.processes.push((instance.clone(), process.clone()));
        Ok(process)
    }

    /// Calls a configured provider, with `faults` in force. `ConfigureProvider` itself takes a new process.
    pub async fn call(
        &mut self,
        instance: &Instance,
        method: &str,
        request: &Bytes,
        faults: &[Fault],
    ) -> Result<Response, Interrupt> {
        if let Some(crash) = self.take_late_crash().await {
            return Err(Interrupt::Found(crash.into()));
        }
        if method == CONFIGURE {
            self.retire(instance).await;
        }
        let process = match self.position(instance) {
            Some(at) => {
                self.processes[at..].rotate_left(1);
                self.processes[self.processes.len() - 1].1.clone()
            }
            None => {
                let process = self.start(instance).await?;
                if method != CONFIGURE {
                    self.watch(instance, &process, CONFIGURE, &instance.configure, &[]).await?;
                }
                process
            }
        };
        self.watch(instance, &process, method, request, faults).await
    }

    async fn watch(
        &mut self,
        instance: &Instance,
        process: &Process,
        method: &str,
        request: &Bytes,
        faults: &[Fault],
    ) -> Result<Response, Interrupt> {
        let (clock, gateway) = (self.rig.clock.clone(), self.rig.gateway.clone());
        let call = Call {
            provider: self.rig.job.providers[instance.plugin].source.name.clone(),
            method: method.into(),
            resource_type: protocol::resource_type(method, request),
            action: protocol::action(method, request),
            ..Call::default()
        };
        // An error status is the usual cause of a loop that no timeout ends.
        let is_patient = !self.timing_out.contains(&call.label()) || faults.iter().any(Fault::refuses);
        gateway.begin(faults, if is_patient { REPEATS } else { LONG_WAIT });
        let (start, in_flight, path) = (clock.now(), clock.call(), protocol::path(process.protocol, method));
        let ended = tokio::select! {
            biased;
            answer = process.client.call(&path, grpc::frame(request)) => Ok(answer),
            () = clock.sleep(VIRTUAL_TIME) => Err(Limit::VirtualTime(VIRTUAL_TIME)),
            () = tokio::time::sleep(REAL_TIME) => Err(Limit::RealTime(REAL_TIME)),
            alarm = gateway.alarm() => match alarm {
                Alarm::Repeats(count) => Err(Limit::Repeats(count)),
                Alarm::Failed(error) => return Err(error.into()),
            },
        };
        drop(in_flight);
        let end = clock.now();
        self.traffic = gateway.end();
        self.faults_took_effect |= !faults.is_empty()
            && self.traffic.faults.iter().all(|used| used.fired > 0 && used.idle_paths.is_empty());
        let requests = self.traffic.exchanges.len() as u64;
        self.cost += requests / 2;
        let finding = match ended {
            Ok(Some(answer)) => {
                self.timing_out.extend((requests > LONG_WAIT && end - start > TIMEOUT).then(|| call.label()));
                let message = answer.message();
                let refusal = |error: protocol::Diagnostic| Refusal {
                    text: error.text(),
                    attribute: error
                        .attribute
                        .into_iter()
                        .flat_map(|path| path.steps)
                        .filter_map(|step| step.attribute)
                        .collect(),
                };
                let mut refusals: Vec<Refusal> =
                    protocol::errors(method, &message).into_iter().map(refusal).collect();
                if answer.code() != Some(0) {
                    refusals.push(Refusal { text: "the call failed".into(), attribute: Vec::new() });
                }
                return Ok(Response { message, refusals, given_up: false });
            }
            Ok(None) => {
                let ended = process.life.await_end().await;
                Some(panic::of_death(&call.provider, &ended.status, &ended.stderr))
            }
            Err(Limit::Repeats(_)) if !is_patient => {
                self.has_given_up = true;
                self.retire(instance).await;
                let refusal = Refusal { text: "it waits for its timeout".into(), attribute: Vec::new() };
                return Ok(Response { message: Bytes::new(), refusals: vec![refusal], given_up: true });
            }
            Err(limit) => {
                let call = Call { start, end, ..call };
                let stop = Some(Stop { limit, at: end, cli_dump: None });
                let (deaths, traffic) =
                    (vec![Death { stopped: true, ..Death::default() }], self.traffic.clone());
                stall::find(&StepTrace { stop, calls: vec![call], deaths, traffic, ..StepTrace::default() })
                    .pop()
            }
        };
        self.retire(instance).await;
        Err(finding.map_or_else(
            || Error::internal("a stopped call gave no stall").into(),
            |it| Interrupt::Found(it.into()),
        ))
    }
}
