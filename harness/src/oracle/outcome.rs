//! A scenario run and judged.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::oracle::Finding;
use crate::oracle::verdict::{StepVerdict, judge};
use crate::run::{Options, Prepared, Runner};
use crate::scenario::{Scenario, Step};
use crate::store::Store;
use crate::trace::{StepTrace, Trace};

/// What a run of a scenario showed.
#[derive(Debug, Clone)]
pub struct Outcome {
    pub(crate) scenario: Scenario,
    pub(crate) options: Options,
    pub(crate) trace: Trace,
    /// One for each step that ran.
    pub(crate) verdicts: Vec<StepVerdict>,
    /// For a scenario that names a variable to scale: each operation's count at each size.
    pub(crate) growth: BTreeMap<String, Vec<usize>>,
    pub(crate) wall_time: Duration,
}

/// Hears how a run goes.
pub(crate) trait Progress {
    fn step_begins(&self, _step: &Step) {}
}

impl Progress for () {}

impl Outcome {
    /// Fetches what the scenario needs, and runs it. One that scales is run at each size, and judged at the last.
    pub(crate) fn of(
        scenario: &Scenario,
        options: &Options,
        store: &Store,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let mut prepared = Prepared::new(scenario, options, store)?;
        let Some(scale) = &scenario.scale else { return Self::of_prepared(&prepared, options, progress) };
        let (started, mut growth, mut last) = (Instant::now(), BTreeMap::new(), None);
        for (column, size) in scale.sizes.iter().enumerate() {
            for step in &mut prepared.job.scenario.steps {
                step.variables.insert(scale.variable.clone(), (*size).into());
            }
            let outcome = last.insert(Self::of_prepared(&prepared, options, progress)?);
            for (step, trace, _) in outcome.steps() {
                for exchange in &trace.traffic.exchanges {
                    let row = growth.entry(format!("{}: {}", step.name, exchange.operation));
                    row.or_insert_with(|| vec![0; scale.sizes.len()])[column] += 1;
                }
            }
        }
        let last = last.map_or_else(|| Self::of_prepared(&prepared, options, progress), Ok)?;
        Ok(Self { scenario: scenario.clone(), growth, wall_time: started.elapsed(), ..last })
    }

    pub(crate) fn of_prepared(
        prepared: &Prepared,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let (started, scenario) = (Instant::now(), &prepared.job.scenario);
        let mut runner = Runner::start(prepared)?;
        let (mut steps, mut verdicts) = (Vec::new(), Vec::<StepVerdict>::new());
        for (index, step) in scenario.steps.iter().enumerate() {
            if verdicts.last().is_some_and(|verdict| !verdict.go_on) {
                break;
            }
            progress.step_begins(step);
            steps.push(runner.step(index)?);
            verdicts.push(judge(scenario, &steps, options.fixed));
        }
        Ok(Self {
            scenario: scenario.clone(),
            options: options.clone(),
            trace: Trace { binaries: prepared.binaries.clone(), isolation: prepared.layout.isolation, steps },
            verdicts,
            growth: BTreeMap::new(),
            wall_time: started.elapsed(),
        })
    }

    pub(crate) fn steps(&self) -> impl Iterator<Item = (&Step, &StepTrace, &StepVerdict)> {
        let judged = self.trace.steps.iter().zip(&self.verdicts);
        self.scenario.steps.iter().zip(judged).map(|(step, (trace, verdict))| (step, trace, verdict))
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

    /// The further findings of steps that went wrong as expected.
    pub fn notes(&self) -> impl Iterator<Item = &Finding> {
        self.verdicts.iter().flat_map(|verdict| &verdict.notes)
    }
}
