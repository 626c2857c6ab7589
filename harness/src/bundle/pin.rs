//! Turns a run into a scenario that expects its finding, on the very binaries that ran.

use super::neutral::words_in;
use crate::oracle::Finding;
use crate::oracle::outcome::Outcome;
use crate::run::Job;
use crate::scenario::{Choice, Cli, CliName, Expect, Kind, Options, Provider, Scenario};

/// The steps up to the finding, each expecting the kinds of things that it did. The user's title, patterns and names
/// for steps go, and so does a link to anywhere but GitHub.
pub(super) fn expectations(outcome: &Outcome, finding: &Finding) -> Scenario {
    let report = outcome.scenario.report.clone().filter(|link| link.starts_with("https://github.com/"));
    let title = "A finding".into();
    let mut scenario =
        Scenario { title, report, nightly: false, steps: Vec::new(), ..outcome.scenario.clone() };
    for (step, trace, verdict) in outcome.steps() {
        let is_last = step.name == finding.step;
        let wanted = if is_last { std::slice::from_ref(finding) } else { &verdict.findings };
        let expects_error = step.expects.iter().any(|it| it.kind.is_none()) && !is_last && !trace.succeeded;
        let kinds = wanted.iter().map(|it| it.kind).chain(expects_error.then_some(Kind::Error));
        let mut step = step.clone();
        step.expects = kinds.map(|kind| Expect::of(kind, None)).collect();
        step.expects.dedup();
        step.plans.clear();
        if !words_in(&step.name).is_empty() {
            step.name = step.command.to_string();
        }
        while scenario.steps.iter().any(|earlier| earlier.name == step.name) {
            step.name += " again";
        }
        // What had no effect would fail the scenario.
        let used = std::mem::take(&mut step.faults).into_iter().zip(&trace.traffic.faults);
        for (mut fault, used) in used.filter(|(_, used)| used.fired > 0) {
            fault.effect.edits.retain(|edit| !used.idle_paths.contains(&edit.path));
            if fault.effect != Default::default() {
                step.faults.push(fault);
            }
        }
        scenario.steps.push(step);
        if is_last {
            break;
        }
    }
    scenario
}

/// Names each binary of `job` by its version. A local build has none that could be fetched.
pub(super) fn versions(scenario: &mut Scenario, job: &Job) {
    let is_release = |origin: &str| origin != "path";
    let name = CliName::parse(&job.cli.name).unwrap_or_default();
    let stated = scenario.cli.take().filter(|cli| cli.name == name).unwrap_or_default();
    let version = Some(job.cli.version.clone()).filter(|_| is_release(&job.cli.origin)).or(stated.version);
    scenario.cli = Some(Cli { name, version, fixed_in: stated.fixed_in });
    let stated = std::mem::take(&mut scenario.providers);
    for used in &job.providers {
        let stated = stated.iter().find(|it| it.source == used.source).cloned();
        let fixed_in = stated.as_ref().and_then(|it| it.fixed_in.clone());
        let ran = Provider { source: used.source.clone(), version: used.binary.version.clone(), fixed_in };
        scenario.providers.extend(if is_release(&used.binary.origin) { Some(ran) } else { stated });
    }
    if let Some(cluster) = &mut scenario.cluster {
        cluster.version.clone_from(&job.kubernetes);
    }
}

/// What is left of `options` once the scenario has the versions, the variables and the OpenAPI document itself.
pub(super) fn local_builds(options: &Options) -> Options {
    let mut options =
        Options { openapi: None, variables: Vec::new(), upgrade_from: Default::default(), ..options.clone() };
    for given in options.providers.iter_mut().chain(&mut options.cli) {
        if let Choice::Path(path) = &mut given.choice {
            *path = std::path::absolute(&path).unwrap_or(path.clone());
        }
    }
    options.providers.retain(|given| matches!(given.choice, Choice::Path(_)));
    options.cli.take_if(|given| !matches!(given.choice, Choice::Path(_)));
    options
}
