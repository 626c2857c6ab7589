//! What a run did, as plain data. Times are virtual, and count from the start of the sandbox.

mod call;
mod drift;
pub(crate) mod har;
pub(crate) mod method;
mod state;
mod traffic;
pub(crate) mod transition;
pub(crate) mod value;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

pub(crate) use call::*;
pub(crate) use drift::*;
pub(crate) use state::*;
pub(crate) use traffic::*;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Trace {
    /// The CLI first, then the providers, then any servers.
    pub binaries: Vec<Binary>,
    pub isolation: Isolation,
    /// One for each step that ran, in the scenario's order.
    pub steps: Vec<StepTrace>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct StepTrace {
    pub succeeded: bool,
    /// What the CLI printed, without colour: its standard output, then its standard error.
    pub output: String,
    /// The `TF_LOG` debug log, if the run asked for one.
    pub debug_log: String,
    /// With a debug log, the state file as the step found it.
    pub state_before: String,
    /// What the step's plan wants to change.
    pub plan: Vec<PlannedChange>,
    pub stop: Option<Stop>,
    pub calls: Vec<Call>,
    pub deaths: Vec<Death>,
    /// What the race detector has written, a report each.
    pub races: Vec<String>,
    /// What was changed outside, before the command.
    pub drifts: Vec<Drift>,
    /// The providers that it ran on.
    pub providers: Vec<Binary>,
    pub traffic: Traffic,
    /// The managed resources in state afterwards, in every workspace.
    pub state: Vec<Instance>,
    /// What the clouds and clusters hold afterwards. The fuzzer looks only when a resource has left state.
    pub objects: Option<Vec<Object>>,
    pub start: Duration,
    pub virtual_time: Duration,
    pub wall_time: Duration,
    /// Of the CLI, the providers and provoke together.
    pub cpu_time: Duration,
    /// Why the clock ran in real time, though it was asked to jump.
    pub clock_failure: Option<String>,
}

impl StepTrace {
    /// Whether a call that has crashed had only looked at a guessed API, in a way that cannot be the cause. Nearly every
    /// create there starts with a read that finds nothing. And a provider's replies have types of their own, so an assertion
    /// that fails on nil, in a configuration with a hole, is about the configuration.
    pub fn has_only_looked_before(&self, call: &Call) -> bool {
        let own = || {
            self.traffic
                .exchanges
                .iter()
                .filter(|it| it.start >= call.start && it.derived_service().is_some())
        };
        let has_hole = call.transition.as_ref().is_some_and(|it| !it.oddities.is_empty());
        let asserts =
            self.deaths.iter().any(|it| it.stderr.contains("interface conversion: interface {} is nil"));
        let is_not_there = call.action == Some(Action::Create) || self.drifts.iter().any(|it| it.is_deleted);
        let has_found_nothing = is_not_there && own().all(|it| it.is_read() && it.status() == Some(404));
        own().next().is_some()
            && own().all(|it| it.is_guessed() && it.faults.is_empty())
            && (has_found_nothing || (has_hole && asserts))
    }
}

/// A managed resource that a plan changes, as the CLI prints it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlannedChange {
    pub address: String,
    /// Such as `will be updated in-place`.
    pub action: String,
    /// The path of each changed attribute or block, and the line that shows it, with sensitive values hidden.
    pub lines: Vec<(String, String)>,
    /// The paths of the collections and blocks that become unknown as a whole.
    pub unknown: Vec<String>,
}

/// Why provoke stopped a step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stop {
    pub limit: Limit,
    pub at: Duration,
    /// The goroutines of the CLI, if it was the CLI that did not end.
    pub cli_dump: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Limit {
    VirtualTime(Duration),
    RealTime(Duration),
    Repeats(u64),
}

/// An executable on this machine, and where it came from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Binary {
    /// `opentofu`, `terraform`, `etcd`, `kube-apiserver`, or a provider's type such as `aws`.
    pub name: String,
    pub version: String,
    pub path: PathBuf,
    /// `path`, `plugin directory`, `registry`, `conda-forge` or `release site`.
    pub origin: String,
    pub sha256: String,
}

impl Binary {
    /// What results say of the binaries that ran. A path would mean nothing on another machine.
    pub(crate) fn in_results(binaries: &[Self]) -> serde_json::Value {
        let one = |it: &Self| json!({"name": it.name, "version": it.version, "origin": it.origin, "sha256": it.sha256});
        binaries.iter().map(one).collect()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Isolation {
    #[default]
    Namespaces,
    /// Only `HTTPS_PROXY` steers requests to the gateway.
    Proxy,
}
