//! A scenario run and judged.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::base::profile::{self, KubernetesUse};
use crate::oracle::Finding;
use crate::oracle::verdict::StepVerdict;
use crate::scenario::{Options, Scenario, Step};
use crate::trace::method::{CALL_FUNCTION, READ, is_validation};
use crate::trace::{Call, StepTrace, Trace};

/// What a run of a scenario showed.
#[derive(Debug, Clone)]
pub struct Outcome {
    pub(crate) scenario: Scenario,
    pub(crate) options: Options,
    pub(crate) trace: Trace,
    /// One for each step that ran.
    pub(crate) verdicts: Vec<StepVerdict>,
    /// A sentence for each thing that was done in another way than was asked.
    pub(crate) cautions: Vec<String>,
    /// For a scenario that names a variable to scale: each operation's count at each size.
    pub(crate) growth: BTreeMap<String, Vec<usize>>,
    pub(crate) wall_time: Duration,
}

/// Whether every resource that a cloud or a cluster was asked about has turned out to be gone.
fn has_lost_all(trace: &StepTrace) -> bool {
    let is_remote = |call: &&Call| {
        let profile = profile::of(&call.provider);
        !profile.descriptions.is_empty() || profile.kubernetes != KubernetesUse::None
    };
    let reads = trace.calls.iter().filter(|call| call.answered && call.errors.is_empty()).filter(is_remote);
    let reads = Vec::from_iter(reads.filter_map(|call| call.transition_of(READ)));
    !reads.is_empty() && reads.iter().all(|read| read.new.is_null())
}

impl Outcome {
    pub(crate) fn steps(&self) -> impl Iterator<Item = (&Step, &StepTrace, &StepVerdict)> {
        let judged = self.trace.steps.iter().zip(&self.verdicts);
        self.scenario.steps.iter().zip(judged).map(|(step, (trace, verdict))| (step, trace, verdict))
    }

    /// The first step whose configuration was refused before a provider did any work on it.
    pub(crate) fn refused_unasked(&self) -> Option<&Step> {
        let is_idle = |trace: &StepTrace| {
            trace.traffic.exchanges.is_empty()
                && trace.calls.iter().all(|call| {
                    call.resource_type.is_none()
                        || is_validation(&call.method)
                        || call.method == CALL_FUNCTION
                })
        };
        self.steps()
            .find(|(_, trace, _)| !trace.succeeded && is_idle(trace))
            .map(|(step, ..)| step)
            .filter(|_| !self.options.plain)
    }

    /// What may make the verdict mean less than it seems to.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let before_any_change = self.steps().take_while(|(step, ..)| !step.has_drift());
        let emptied =
            before_any_change.filter(|(step, trace, _)| step.faults.is_empty() && has_lost_all(trace));
        let emptied = emptied.map(|(step, ..)| {
            format!(
                "step {:?} finds none of its state's objects in the mock clouds, which start empty; apply first, \
                 in place of giving a `state`",
                step.name
            )
        });
        self.cautions.iter().cloned().chain(emptied).collect()
    }

    pub(crate) fn virtual_time(&self) -> Duration {
        self.trace.steps.iter().map(|step| step.virtual_time).sum()
    }

    /// Whether the scenario did what it says, or on a fixed release, no longer does.
    pub fn is_met(&self) -> bool {
        self.problems().is_empty()
    }

    /// Why the scenario is unmet, in sentences for a person.
    pub fn problems(&self) -> Vec<String> {
        let of_step = |(step, _, verdict): (&Step, _, &StepVerdict)| {
            verdict
                .problems
                .iter()
                .map(|problem| format!("step {:?} {problem}", step.name))
                .collect::<Vec<_>>()
        };
        self.steps().flat_map(of_step).collect()
    }

    /// The findings, expected or not, in the order of the steps.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.verdicts.iter().flat_map(|verdict| &verdict.findings)
    }

    /// The findings that do not count: those with an excuse, and the further ones of steps that went wrong as
    /// expected.
    pub fn notes(&self) -> impl Iterator<Item = &Finding> {
        self.verdicts.iter().flat_map(|verdict| &verdict.notes)
    }
}
