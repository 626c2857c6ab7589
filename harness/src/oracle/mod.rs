//! From a trace to findings. Each oracle is a function of plain data, and is tested without a process.

pub(crate) mod belief;
mod blame;
pub(crate) mod bug;
pub(crate) mod crash;
pub(crate) mod hints;
mod inconsistent;
mod misdirected;
pub(crate) mod outcome;
pub(crate) mod output;
pub(crate) mod panic;
mod perpetual_diff;
mod slow_path;
pub(crate) mod stall;
mod state_mismatch;
#[cfg(test)]
mod testing;
pub(crate) mod verdict;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::scenario::{Kind, Scenario, Step};
use crate::trace::StepTrace;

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
    /// What was seen, for a person to read. Its wording may change.
    #[serde(default)]
    pub evidence: Vec<String>,
    /// Why it is not the provider's doing, if it is not. It is then a note, unless the scenario expects it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excuse: Option<String>,
    /// The position of the exchange that shows it, among those of the step.
    #[serde(skip)]
    pub(crate) exchange: Option<usize>,
}

impl Finding {
    pub(crate) fn new(kind: Kind, signature: String, evidence: Vec<String>, exchange: Option<usize>) -> Self {
        Self { kind, step: String::new(), signature, location: None, evidence, excuse: None, exchange }
    }

    pub(crate) fn is_same_bug(&self, other: &Self) -> bool {
        (self.kind, &self.signature, &self.location) == (other.kind, &other.signature, &other.location)
    }
}

/// A step and its trace, with what came before.
pub(crate) struct Evidence<'a> {
    scenario: &'a Scenario,
    step: &'a Step,
    trace: &'a StepTrace,
    previous: Option<(&'a Step, &'a StepTrace)>,
}

/// The findings of the last step in `traces`, each once, in a fixed order.
pub(crate) fn findings(scenario: &Scenario, traces: &[StepTrace]) -> Vec<Finding> {
    let mut steps = scenario.steps.iter().zip(traces).rev();
    let Some((step, trace)) = steps.next() else { return Vec::new() };
    let evidence = Evidence { scenario, step, trace, previous: steps.next() };
    let mut findings = [
        panic::find(trace),
        stall::find(trace).into_iter().map(|finding| blame::stand_in_for_request(finding, trace)).collect(),
        slow_path::find(&evidence),
        misdirected::find(trace),
        perpetual_diff::find(&evidence),
        inconsistent::find(trace),
        state_mismatch::find(&evidence),
    ]
    .concat();
    findings.iter_mut().for_each(|finding| finding.step.clone_from(&step.name));
    // Of two that are the same bug, the one with no excuse stays.
    findings
        .sort_by_cached_key(|it| (it.kind, it.signature.clone(), it.location.clone(), it.excuse.is_some()));
    findings.dedup_by(|a, b| a.is_same_bug(b));
    findings
}

/// Such as `0.4s`, `73s` or `30m 2s`.
pub(crate) fn show_time(time: Duration) -> String {
    match time.as_secs() {
        0..10 => format!("{:.1}s", time.as_secs_f64()),
        seconds @ 10..120 => format!("{seconds}s"),
        seconds => humantime::format_duration(Duration::from_secs(seconds)).to_string(),
    }
}
