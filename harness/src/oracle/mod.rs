//! From a trace to findings. Each oracle is a function of plain data, and is tested without a process.

pub(crate) mod belief;
pub(crate) mod blame;
pub(crate) mod bug;
pub(crate) mod cause;
pub(crate) mod crash;
mod diff;
mod expected_plan;
pub(crate) mod hints;
mod inconsistent;
mod leak;
mod lost_update;
mod misdirected;
mod missed_drift;
mod ordinary;
pub(crate) mod outcome;
pub(crate) mod output;
mod panic;
pub(crate) mod plan_lines;
mod printed_plan;
mod progress;
mod race;
mod slow_path;
mod stall;
mod state_mismatch;
#[cfg(test)]
mod testing;
pub(crate) mod verdict;
pub(crate) mod wire;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::scenario::{Format, Kind, Scenario, Step};
use crate::trace::{Call, StepTrace};
pub use cause::Likelihood;

/// The oracles. They judge a step of the CLI and an operation of the fuzzer's executor alike.
const ORACLES: [fn(&Evidence) -> Vec<Finding>; 7] = [
    panic::find,
    stall::find,
    slow_path::find,
    misdirected::find,
    diff::perpetual,
    inconsistent::find,
    state_mismatch::find,
];
/// Those that a scenario of format 1 does without.
const OF_FORMAT_2: [fn(&Evidence) -> Vec<Finding>; 5] =
    [diff::of_upgrade, lost_update::find, missed_drift::find, leak::find, race::find];

/// One way in which a provider or the CLI misbehaved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// Which kind of misbehaviour it is.
    pub kind: Kind,
    /// The name of the step in which it happened.
    pub step: String,
    /// Names the bug, and stays the same across builds of the provider.
    pub signature: String,
    /// For a panic, the file and line, which tell apart two crashes in one function of one build.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// Where the bug is: a function with its file and line, or a resource type and attribute. Findings of one kind
    /// with one site are one bug.
    #[serde(default)]
    pub site: String,
    /// What sets it off, in one line: an attribute or a reply's field, and what was done to it.
    #[serde(default)]
    pub trigger: String,
    /// The type of the resource or data source, unless the finding is about none or it cannot be told which.
    #[serde(default)]
    pub resource_type: Option<String>,
    /// How likely its trigger is.
    #[serde(default)]
    pub likelihood: Likelihood,
    /// The service behind it, if provoke has derived that from its description, or `REST API` if it has guessed
    /// it. The real one may answer otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub derived_cloud: Option<String>,
    /// What was seen, for a person to read. Its wording may change.
    #[serde(default)]
    pub evidence: Vec<String>,
    /// Why it is not the provider's doing, if it is not. It is then a note, unless the scenario expects it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excuse: Option<String>,
    /// The position of the exchange that shows it, among those of the step.
    #[serde(skip)]
    pub(crate) exchange: Option<usize>,
    /// The position of the call that shows it, among those of the step.
    #[serde(skip)]
    pub(crate) call: Option<usize>,
    /// A pattern for its signature that holds across releases, if the signature itself does not.
    #[serde(skip)]
    pub(crate) lasting_pattern: Option<String>,
}

impl Finding {
    /// One whose site is its signature.
    pub(crate) fn new(kind: Kind, signature: String, evidence: Vec<String>, exchange: Option<usize>) -> Self {
        Self {
            kind,
            step: String::new(),
            site: signature.clone(),
            signature,
            location: None,
            trigger: String::new(),
            resource_type: None,
            likelihood: Likelihood::Certain,
            derived_cloud: None,
            evidence,
            excuse: None,
            exchange,
            call: None,
            lasting_pattern: None,
        }
    }

    /// Whether its excuse only doubts it, and does not show that the provider is right.
    pub(crate) fn is_doubtful(&self) -> bool {
        self.excuse.as_deref().is_some_and(|excuse| ![blame::ASKED_FOR, blame::OWN_TIMEOUT].contains(&excuse))
    }

    pub(crate) fn is_same_bug(&self, other: &Self) -> bool {
        // Stored results may have no site.
        if self.site.is_empty() || other.site.is_empty() {
            return (self.kind, &self.signature, &self.location)
                == (other.kind, &other.signature, &other.location);
        }
        (self.kind, &self.site) == (other.kind, &other.site)
    }
}

/// Who has made the calls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Driver {
    Cli,
    /// The fuzzer's executor. No person has vouched for its faults and configurations, so more is excused.
    Executor,
}

/// The steps so far and their traces. The last is the one to judge.
pub(crate) struct Evidence<'a> {
    pub scenario: &'a Scenario,
    pub driver: Driver,
    pub steps: &'a [Step],
    pub traces: &'a [StepTrace],
}

impl<'a> Evidence<'a> {
    fn step(&self) -> &'a Step {
        &self.steps[self.traces.len() - 1]
    }

    fn trace(&self) -> &'a StepTrace {
        &self.traces[self.traces.len() - 1]
    }

    /// Those of all steps so far.
    fn calls(&self) -> impl Iterator<Item = &'a Call> + Clone + use<'a> {
        self.traces.iter().flat_map(|trace| &trace.calls)
    }

    fn previous(&self) -> Option<(&'a Step, &'a StepTrace)> {
        let at = self.traces.len().checked_sub(2)?;
        Some((&self.steps[at], &self.traces[at]))
    }
}

/// The findings of the last step, one for each site, in a fixed order. Of several signatures for one site, those
/// that are expected stay, and otherwise the first without an excuse.
pub(crate) fn findings(evidence: &Evidence, is_expected: impl Fn(&Finding) -> bool) -> Vec<Finding> {
    let further = OF_FORMAT_2.iter().filter(|_| evidence.scenario.format == Format::Two);
    let mut all: Vec<Finding> = ORACLES.iter().chain(further).flat_map(|oracle| oracle(evidence)).collect();
    all.sort_by_cached_key(|it| (!is_expected(it), it.excuse.is_some(), it.signature.clone()));
    let mut kept: Vec<Finding> = Vec::new();
    for mut finding in all {
        let stands_for_it = |other: &Finding| {
            other.is_same_bug(&finding) && (other.signature == finding.signature || !is_expected(&finding))
        };
        if !kept.iter().any(stands_for_it) {
            finding.step.clone_from(&evidence.step().name);
            cause::explain(&mut finding, evidence);
            kept.push(finding);
        }
    }
    kept.sort_by_cached_key(|it| (it.kind, it.signature.clone(), it.location.clone()));
    kept
}

/// Such as `0.4s`, `73s` or `30m 2s`.
pub(crate) fn show_time(time: Duration) -> String {
    match time.as_secs() {
        0..10 => format!("{:.1}s", time.as_secs_f64()),
        seconds @ 10..120 => format!("{seconds}s"),
        seconds => humantime::format_duration(Duration::from_secs(seconds)).to_string(),
    }
}
