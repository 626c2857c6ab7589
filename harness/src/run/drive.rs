//! Runs a scenario a step at a time, and judges each step before the next.

use std::collections::BTreeMap;
use std::time::Instant;

use crate::base::error::Result;
use crate::oracle::hints::is_forbidden;
use crate::oracle::outcome::Outcome;
use crate::oracle::verdict::{StepVerdict, judge};
use crate::run::rig::races::has_detector;
use crate::run::{Prepared, Runner, older_release, second_opinion};
use crate::scenario::{Command, Kind, Options, Scenario, Step, check_variable_files};
use crate::store::Store;
use crate::trace::Trace;

const TRIES_FOR_A_RACE: usize = 25;
const NO_DETECTOR: &str = "no race can show, because no provider is built with -race; build one with `go build -race`, and name it with --provider";

/// Hears how a run goes.
pub(crate) trait Progress {
    fn step_begins(&self, _step: &Step) {}
}

impl Progress for () {}

/// Fetches what the scenario needs, and runs it. One that scales is run at each size, and judged at the last.
pub(crate) fn drive(
    scenario: &Scenario,
    options: &Options,
    store: &Store,
    progress: &dyn Progress,
) -> Result<Outcome> {
    let mut prepared = Prepared::new(scenario, options, store)?;
    let Some(scale) = &scenario.scale else {
        let run = |prepared: &Prepared| once(prepared, options, progress);
        let mut outcome = if prepared.job.is_plain_folder {
            second_opinion::run(&mut prepared, run)?
        } else {
            run(&prepared)?
        };
        if !options.upgrade_from.is_empty() {
            older_release::excuse_its_diffs(&mut outcome, &prepared, run)?;
        }
        return Ok(outcome);
    };
    let (started, mut growth, mut last) = (Instant::now(), BTreeMap::new(), None);
    for (column, size) in scale.sizes.iter().enumerate() {
        for step in &mut prepared.job.scenario.steps {
            step.variables.insert(scale.variable.clone(), (*size).into());
        }
        let outcome = last.insert(once(&prepared, options, progress)?);
        for (step, trace, _) in outcome.steps() {
            for exchange in &trace.traffic.exchanges {
                let row = growth.entry(format!("{}: {}", step.name, exchange.operation));
                row.or_insert_with(|| vec![0; scale.sizes.len()])[column] += 1;
            }
        }
    }
    let last = last.map_or_else(|| once(&prepared, options, progress), Ok)?;
    Ok(Outcome { scenario: scenario.clone(), growth, wall_time: started.elapsed(), ..last })
}

fn once(prepared: &Prepared, options: &Options, progress: &dyn Progress) -> Result<Outcome> {
    let (started, scenario) = (Instant::now(), &prepared.job.scenario);
    let mut runner = Runner::start(prepared)?;
    let (mut steps, mut verdicts) = (Vec::new(), Vec::<StepVerdict>::new());
    let mut cautions = prepared.substitutes.clone();
    let expects_race =
        scenario.steps.iter().flat_map(|step| &step.expects).any(|it| it.kind == Some(Kind::Race));
    let detects = expects_race && prepared.job.providers.iter().any(|it| has_detector(&it.binary.path));
    if expects_race && !detects {
        cautions.push(NO_DETECTOR.into());
    }
    for (index, step) in scenario.steps.iter().enumerate() {
        if verdicts.last().is_some_and(|verdict| !verdict.go_on) {
            break;
        }
        progress.step_begins(step);
        steps.push(runner.step(index)?);
        let mut verdict = judge(scenario, &steps, options.fixed);
        // The detector sees only the accesses that happen to overlap, and a plan changes nothing.
        let may_repeat = detects && step.command == Command::Plan && step.outside.is_empty();
        let tries = if may_repeat { TRIES_FOR_A_RACE } else { 1 };
        for _ in 1..tries {
            let mut races = step.expects.iter().filter(|it| it.kind == Some(Kind::Race));
            if races.all(|race| verdict.findings.iter().any(|it| race.is_finding(it)))
                || !steps[index].succeeded
            {
                break;
            }
            steps[index] = runner.step(index)?;
            verdict = judge(scenario, &steps, options.fixed);
        }
        // Nobody has asked for a plain folder's destroy.
        if prepared.job.is_plain_folder
            && step.command == Command::Destroy
            && verdict.findings.is_empty()
            && is_forbidden(&steps[index])
        {
            verdict.problems.clear();
            cautions
                .push("the configuration protects some of its resources, so they were not destroyed".into());
        }
        verdicts.push(verdict);
        if !steps[index].succeeded && !verdicts[index].problems.is_empty() {
            check_variable_files(scenario, index, &steps[index].output)?;
        }
    }
    Ok(Outcome {
        scenario: scenario.clone(),
        options: options.clone(),
        trace: Trace { binaries: prepared.binaries.clone(), isolation: prepared.layout.isolation, steps },
        verdicts,
        cautions,
        growth: BTreeMap::new(),
        wall_time: started.elapsed(),
    })
}
