//! The operations of one case as the steps and traces that the oracles judge.

use std::collections::HashSet;

use crate::cloud::catalogue::Catalogue;
use crate::fuzz::case::{Operation, Verb};
use crate::fuzz::case_result::Symptom;
use crate::fuzz::survey::target_of;
use crate::gateway::{alteration, thinness};
use crate::oracle::belief::Grounds;
use crate::oracle::{Driver, Evidence, Finding, Likelihood, findings};
use crate::run::rig::Rig;
use crate::scenario::{Effect, Fault, Kind, Outside, Scenario, Step};
use crate::trace::{Exchange, StepTrace};

#[derive(Default)]
pub(super) struct History {
    pub steps: Vec<Step>,
    pub traces: Vec<StepTrace>,
    /// The findings that have an excuse, and may yet be real.
    pub doubtful: Vec<Finding>,
}

impl History {
    pub fn add(&mut self, operation: &Operation, trace: StepTrace) {
        let change = if let Verb::PlanAfter(event) = &operation.verb { event.outside() } else { None };
        self.steps.push(Step {
            outside: Vec::from_iter(change.map(|change| Outside::Object { resource: String::new(), change })),
            command: operation.verb.command(),
            faults: operation.faults.clone(),
            ..Step::default()
        });
        self.traces.push(trace);
    }

    fn findings(&self, scenario: &Scenario) -> Vec<Finding> {
        let evidence =
            Evidence { scenario, driver: Driver::Executor, steps: &self.steps, traces: &self.traces };
        findings(&evidence, |_| false)
    }

    /// What the last trace shows. `operation` is the position of its operation in the program.
    pub fn judge(&mut self, rig: &Rig, operation: usize) -> Vec<Symptom> {
        let scenario = &rig.job.scenario;
        let found = self.findings(scenario);
        self.doubtful.extend(found.iter().filter(|finding| finding.is_doubtful()).cloned());
        // Only a finding's cause needs the changed replies assessed, and nearly all cases have no finding.
        if found.iter().all(|finding| finding.excuse.is_some()) {
            return Vec::new();
        }
        let catalogue = rig.gateway.catalogue();
        for trace in &mut self.traces {
            alteration::assess(&mut trace.traffic.exchanges, &catalogue);
            thinness::assess(trace, &catalogue);
        }
        let grounds = Grounds::of(&self.traces);
        let unexcused = self.findings(scenario).into_iter().filter(|finding| finding.excuse.is_none());
        let guessed =
            self.traces.iter().flat_map(|it| &it.traffic.exchanges).filter(|it| it.needs_conventions());
        let guessed = catalogue.guessed().of(guessed.map(|it| it.operation.as_str()));
        let symptom = |finding| Symptom {
            fillings: self.fillings(&finding, &catalogue),
            guessed: guessed.clone(),
            finding,
            grounds,
            operation,
            most_requests: self.steps.last().and_then(|it| it.budget.requests),
        };
        unexcused.map(symptom).collect()
    }

    /// What would fill each derived reply before a crash that no fault explains.
    fn fillings(&self, finding: &Finding, catalogue: &Catalogue) -> Vec<Fault> {
        let exchanges = self.traces.last().map_or(&[][..], |trace| &trace.traffic.exchanges);
        let is_unfaulted = self.steps.iter().all(|step| step.faults.is_empty());
        let is_the_replys = finding.kind == Kind::Panic && finding.likelihood != Likelihood::Certain;
        let last = finding.exchange.filter(|_| is_unfaulted && is_the_replys);
        let before = last.and_then(|last| exchanges.get(..=last)).unwrap_or_default();
        let mut seen = HashSet::new();
        let derived =
            before.iter().rev().filter(|it| it.derived_service().is_some() && seen.insert(&it.operation));
        let filling = |exchange: &Exchange| Fault {
            target: target_of(&exchange.operation),
            after: 0,
            times: None,
            effect: Effect { edits: thinness::fillings(exchange, catalogue), ..Effect::default() },
        };
        derived.map(filling).collect()
    }
}
