//! What a run did, as plain data. Times are virtual, and count from the start of the sandbox.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cloud::Object;
use crate::http::{Reply, Request};
use crate::sandbox::Isolation;
use crate::store::Binary;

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
    pub traffic: Traffic,
    /// The managed resources in state afterwards, in every workspace.
    pub state: Vec<Instance>,
    /// What the clouds and clusters hold afterwards.
    pub objects: Vec<Object>,
    pub start: Duration,
    pub virtual_time: Duration,
    pub wall_time: Duration,
    /// Of the CLI, the providers and provoke together.
    pub cpu_time: Duration,
    /// Why the clock ran in real time, though it was asked to jump.
    pub clock_failure: Option<String>,
}

/// What a plan wants to do to one managed resource.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PlannedChange {
    pub address: String,
    /// Such as `will be updated in-place`.
    pub action: String,
    /// The path of each changed attribute or block, and the line that shows it.
    pub attributes: Vec<(String, String)>,
    /// The paths of the collections and blocks that become unknown as a whole.
    pub unknown: Vec<String>,
}

/// What the gateway saw.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Traffic {
    pub exchanges: Vec<Exchange>,
    pub dials: Vec<Dial>,
    /// One for each of the step's faults.
    pub faults: Vec<FaultUse>,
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

/// A call from the CLI to a provider.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    pub provider: String,
    /// Which of the step's provider instances took it.
    pub instance: usize,
    /// Its name in plugin protocol 6, whichever protocol carried it.
    pub method: String,
    pub resource_type: Option<String>,
    pub action: Option<Action>,
    /// For a plan or an apply, what the configuration asks of the resource.
    pub asked: Option<Asked>,
    pub start: Duration,
    pub end: Duration,
    /// Whether the provider answered. If not, it died or was stopped.
    pub answered: bool,
    pub errors: Vec<String>,
}

impl Call {
    pub fn spans(&self, time: Duration) -> bool {
        (self.start..=self.end).contains(&time)
    }

    /// Such as `create aws_eks_cluster` or `ConfigureProvider`.
    pub fn label(&self) -> String {
        let verb = match (self.action, &*self.method) {
            (Some(Action::Create), _) => "create",
            (Some(Action::Update), _) => "update",
            (Some(Action::Delete), _) => "delete",
            (None, "ReadResource") => "refresh",
            (None, "PlanResourceChange") => "plan",
            (None, "ImportResourceState") => "import",
            (None, "ReadDataSource") => "read data",
            (None, method) => method,
        };
        format!("{verb} {}", self.resource_type.as_ref().unwrap_or(&self.provider)).trim_end().into()
    }
}

/// A resource's configuration, as the provider got it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Asked {
    /// The resource's `id`, if it has one and the call shows it.
    pub id: Option<String>,
    /// A digest of each top-level attribute or block that is set. The values may be secret.
    pub settings: BTreeMap<String, u64>,
}

/// What an `ApplyResourceChange` does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Action {
    Create,
    Update,
    Delete,
}

/// The end of a provider process that nobody had asked to shut down.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Death {
    pub provider: String,
    pub instance: usize,
    pub at: Duration,
    /// Such as `exit status 2` or `SIGKILL`.
    pub status: String,
    /// From the start of the crash text, or else the last lines.
    pub stderr: String,
    /// Whether provoke ended it, to get its goroutines.
    pub stopped: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Exchange {
    pub request: Request,
    /// The operation's name, or else the method and path.
    pub operation: String,
    pub served_by: Server,
    /// As the client got it. `None` if it never came. A long body is left out.
    pub reply: Option<Reply>,
    /// As it would have been, if a fault changed it.
    pub healthy: Option<Reply>,
    /// The length of the reply's body.
    pub size: usize,
    /// Equal for equal replies.
    pub digest: u64,
    /// The step's faults that fired on it, by position.
    pub faults: Vec<usize>,
    pub start: Duration,
    pub end: Duration,
}

impl Exchange {
    pub fn status(&self) -> Option<u16> {
        self.reply.as_ref().map(|reply| reply.status)
    }

    pub fn is_read(&self) -> bool {
        self.request.is_read()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Server {
    /// A built-in cloud, by name.
    Cloud(String),
    Cluster,
    Decoy(Place),
    Moto,
    Stub,
    Recording,
    /// Nothing in provoke serves it.
    #[default]
    Nobody,
}

/// Somewhere that no request should go.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Place {
    Localhost,
    Pod,
    Deleted,
}

/// A connection that was refused, or a name that did not resolve.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Dial {
    pub place: Place,
    pub address: String,
    pub at: Duration,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FaultUse {
    pub fired: u64,
    /// The paths that selected nothing in any reply.
    pub idle_paths: Vec<String>,
}

/// A managed resource in state.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Instance {
    pub address: String,
    pub resource_type: String,
    pub attributes: Value,
    pub tainted: bool,
}

impl Instance {
    /// The id under which the object that it stands for is imported.
    pub fn import_id(&self, objects: &[Object]) -> Option<String> {
        let known = objects.iter().find(|object| self.is(object)).map(|object| object.import_id.clone());
        known.or_else(|| self.attributes["id"].as_str().map(String::from))
    }

    pub fn is(&self, object: &Object) -> bool {
        self.resource_type == object.resource_type
            && object.identity.iter().all(|(pointer, value)| self.attributes.pointer(pointer) == Some(value))
    }
}
