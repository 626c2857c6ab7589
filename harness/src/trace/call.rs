//! The calls to providers, and the deaths of their processes.

use std::cmp::Reverse;
use std::sync::LazyLock;
use std::time::Duration;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::method::{IMPORT, PLAN, READ, READ_DATA};
use super::transition::Transition;

/// A call to a provider, from the CLI or from the fuzzer's executor.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    pub provider: String,
    /// Which of the step's provider instances took it.
    pub instance: usize,
    /// Its name in plugin protocol 6, whichever protocol carried it.
    pub method: String,
    pub resource_type: Option<String>,
    pub action: Option<Action>,
    /// For a call about one resource or data source, its values.
    pub transition: Option<Transition>,
    pub start: Duration,
    pub end: Duration,
    /// Whether the provider answered. If not, it died or was stopped.
    pub answered: bool,
    pub errors: Vec<String>,
}

/// How many words of a resource type a text has, and how many it lacks.
pub(crate) fn affinity(resource_type: &str, text: &str) -> (usize, Reverse<usize>) {
    let text = text.to_lowercase();
    let (found, lacking): (Vec<&str>, Vec<&str>) =
        resource_type.split('_').partition(|word| text.contains(word));
    (found.len(), Reverse(lacking.len()))
}

impl Call {
    pub fn spans(&self, time: Duration) -> bool {
        (self.start..=self.end).contains(&time)
    }

    /// The values of this call, if it is one of `method`.
    pub fn transition_of(&self, method: &str) -> Option<&Transition> {
        self.transition.as_ref().filter(|_| self.method == method)
    }

    /// That of its resource type. Calls run in parallel, and nothing
    /// says which of them made a request or crashed.
    pub fn affinity(&self, text: &str) -> (usize, Reverse<usize>) {
        affinity(self.resource_type.as_deref().unwrap_or(&self.provider), text)
    }

    /// Such as `create aws_eks_cluster` or `ConfigureProvider`.
    pub fn label(&self) -> String {
        let verb = match (self.action, &*self.method) {
            (Some(Action::Create), _) => "create",
            (Some(Action::Update), _) => "update",
            (Some(Action::Delete), _) => "delete",
            (None, READ) => "refresh",
            (None, PLAN) => "plan",
            (None, IMPORT) => "import",
            (None, READ_DATA) => "read data",
            (None, method) => method,
        };
        format!("{verb} {}", self.resource_type.as_ref().unwrap_or(&self.provider)).trim_end().into()
    }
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

/// Where the Go runtime's account of a crash starts.
pub(crate) fn crash_start(text: &[u8]) -> Option<usize> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(panic: |fatal error: |runtime: goroutine stack exceeds|SIG[A-Z]+: )")
            .expect("valid")
    });
    START.find(text).map(|found| found.start())
}
