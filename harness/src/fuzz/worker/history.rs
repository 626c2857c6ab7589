//! The operations of one case as the steps and traces that the oracles judge.

use crate::fuzz::case::Operation;
use crate::fuzz::case_result::Symptom;
use crate::gateway::{alteration, thinness};
use crate::oracle::belief::Grounds;
use crate::oracle::{Driver, Evidence, Finding, findings};
use crate::run::rig::Rig;
use crate::scenario::{Effect, Fault, Scenario, Step, Target};
use crate::trace::StepTrace;

#[derive(Default)]
pub(super) struct History {
    pub steps: Vec<Step>,
    pub traces: Vec<StepTrace>,
    /// The findings that have an excuse, and may yet be real.
    pub doubtful: Vec<Finding>,
}

impl History {
    pub fn add(&mut self, operation: &Operation, trace: StepTrace) {
        self.steps.push(Step {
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
        let filling = |finding: &Finding| {
            let exchange = &self.traces.last()?.traffic.exchanges[finding.exchange?];
            let is_unfaulted = self.steps.iter().all(|step| step.faults.is_empty());
            let edits = (is_unfaulted && !exchange.lacks.is_empty())
                .then(|| thinness::fillings(exchange, &catalogue))?;
            let effect = Effect { edits, ..Effect::default() };
            Some(Fault {
                target: Target::Operation(exchange.operation.clone()),
                after: 0,
                times: None,
                effect,
            })
        };
        unexcused.map(|finding| Symptom { filling: filling(&finding), finding, grounds, operation }).collect()
    }
}
