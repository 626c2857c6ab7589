//! What a vendor gets: one finding, shrunk, redacted, run again and written down.

pub(crate) mod bisect;
mod files;
mod form;
mod issue;
mod pin;
mod plain;
mod secrets;
mod shrink;
mod steps;

use std::path::Path;
use std::time::Duration;

use crate::base::error::{Context, Error, ErrorKind, Result};
use crate::base::scratch::Scratch;
use crate::bundle::bisect::Bisection;
use crate::bundle::shrink::{Shrinking, shrink};
use crate::oracle::Finding;
use crate::oracle::belief::Grounds;
use crate::oracle::bug::Bug;
use crate::oracle::outcome::Outcome;
use crate::report::terminal;
use crate::run::Prepared;
use crate::run::drive::drive;
use crate::scenario::{FILE_NAME, Options, Scenario};
use crate::store::Store;
pub(crate) use files::Destination;
pub(crate) use form::Form;
use plain::Plain;
use secrets::Secrets;

/// The scenario's folder within a bundle.
const SCENARIO: &str = "scenario";
/// A cut that makes a step hang gets this long, or five times the whole first run.
const LEAST_PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Settings {
    pub runs: usize,
    /// Zero leaves the scenario whole.
    pub shrink_time: Duration,
    /// For each step of the plain run.
    pub plain_time: Duration,
}

pub(crate) struct Bundle {
    /// Holds the scenario.
    _folder: Scratch,
    /// A run of the bundle's own scenario, whose last step shows the finding. Both are redacted.
    pub outcome: Outcome,
    pub finding: Finding,
    pub bug: Bug,
    plain: Plain,
    secrets: Secrets,
    pub shrinking: Option<Shrinking>,
    pub runs: usize,
    pub reproduced: usize,
    pub bisection: Option<Bisection>,
}

impl Bundle {
    /// `finding` is one of `first`. `out` is left out of the scenario, and `tell` hears what is being done.
    pub fn make(
        first: &Outcome,
        finding: &Finding,
        settings: &Settings,
        out: &Destination,
        store: &Store,
        tell: &dyn Fn(&str),
    ) -> Result<Self> {
        let (folder, options) = (Scratch::new()?, pin::local_builds(&first.options));
        let mut scenario = pin::expectations(first, finding);
        pin::versions(&mut scenario, &Prepared::new(&first.scenario, &first.options, store)?.job);
        let whole = folder.path().join("whole");
        scenario.save(&whole)?;
        out.remove_copy(&scenario.dir, &whole)?;
        let mut scenario = Scenario::load(&whole)?;
        let mut secrets = Secrets::of(&scenario, first, store)?;

        let mut shrinking = None;
        if !settings.shrink_time.is_zero() {
            let (patience, mut runs) = (LEAST_PATIENCE.max(first.wall_time * 5), 0);
            let mut holds = |candidate: &Scenario| {
                runs += 1;
                tell(&format!("shrinking, run {runs}"));
                shows(candidate, finding, patience, &options, store)
            };
            let shrunk = shrink(&scenario, &folder.path().join(SCENARIO), settings.shrink_time, &mut holds)?;
            (scenario, shrinking) = (shrunk.0, Some(shrunk.1));
            let job = Prepared::new(&scenario, &options, store)?.job;
            pin::versions(&mut scenario, &job);
            std::fs::write(scenario.dir.join(FILE_NAME), scenario.to_hcl())
                .or_machine("cannot write a scenario")?;
        }
        secrets.scrub_folder(&scenario.dir)?;
        let scenario = load_redacted(&scenario.dir, &secrets)?;
        let bug = Bug::of(finding, &scenario);

        // The plain run mostly sleeps, so the others run meanwhile.
        let (outcomes, plain) = std::thread::scope(|scope| {
            let plain = scope.spawn(|| Plain::run(&scenario, &options, store, settings.plain_time));
            let run = |number| {
                tell(&format!("confirming, run {number} of {}", settings.runs));
                drive(&scenario, &options, store, &())
            };
            let outcomes: Result<Vec<Outcome>> = (1..=settings.runs).map(run).collect();
            tell("running plain, in real time");
            (outcomes, plain.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let (outcomes, mut plain) = (outcomes?, plain?);
        let (shown, missed): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(Outcome::is_met);
        let reproduced = shown.len();
        let lost = || {
            does_not_reproduce(
                &missed.first().map(Outcome::problems).unwrap_or_default().join("; "),
                &secrets,
            )
        };
        let mut outcome = shown.into_iter().next().ok_or_else(lost)?;

        tell("redacting");
        let is_alike = |it: &Finding| it.step == bug.step && it.kind == finding.kind;
        let same = outcome.findings().position(|it| is_alike(it) && it.is_same_bug(finding));
        // Redaction may have changed a name in its signature.
        let finding = same.or_else(|| outcome.findings().position(is_alike));
        for outcome in [&outcome, &plain.outcome] {
            secrets.learn(outcome);
        }
        for outcome in [&mut outcome, &mut plain.outcome] {
            secrets.scrub(outcome);
        }
        let finding = finding.and_then(|position| outcome.findings().nth(position)).cloned();
        let finding =
            finding.ok_or_else(|| Error::internal("the bundle's scenario is met without its finding"))?;
        let runs = settings.runs;
        Ok(Self {
            _folder: folder,
            outcome,
            finding,
            bug,
            plain,
            secrets,
            shrinking,
            runs,
            reproduced,
            bisection: None,
        })
    }

    pub fn grounds(&self) -> Grounds {
        Grounds::of(&self.outcome.trace.steps)
    }

    /// Reproduces the finding, from within the bundle.
    pub fn command(&self) -> String {
        terminal::command(SCENARIO, &Options { real_time: false, ..self.outcome.options.clone() }.flags())
    }

    /// Whether the plain run showed the finding, and what it did.
    pub fn plain_verdict(&self) -> (bool, String) {
        self.plain.verdict(&self.finding, &self.outcome)
    }
}

/// Whether a shrunk scenario is met, with the very same finding.
fn shows(
    candidate: &Scenario,
    finding: &Finding,
    patience: Duration,
    options: &Options,
    store: &Store,
) -> Result<bool> {
    let mut candidate = candidate.clone();
    for step in &mut candidate.steps {
        step.budget.stop_after_real_time.get_or_insert(patience);
    }
    match drive(&candidate, options, store, &()) {
        Ok(outcome) => Ok(outcome.is_met() && outcome.findings().any(|it| it.is_same_bug(finding))),
        Err(error) if error.kind() == ErrorKind::Internal => Err(error),
        // A cut may leave what the CLI refuses, or what asks for a provider that cannot be had.
        Err(_) => Ok(false),
    }
}

fn load_redacted(dir: &Path, secrets: &Secrets) -> Result<Scenario> {
    let scenario = Scenario::load(dir).map_err(|error| does_not_reproduce(&error.to_string(), secrets))?;
    Ok(Scenario { name: SCENARIO.into(), ..scenario })
}

fn does_not_reproduce(why: &str, secrets: &Secrets) -> Error {
    let replaced: Vec<String> = secrets.redactor.replaced().into_iter().map(|it| it.what).collect();
    let error = Error::input(format!(
        "no bundle is written, because its scenario does not show the finding again: {}",
        crate::report::text::line(why, 600)
    ));
    let chance = "a finding that comes and goes needs more --runs, or --shrink-time 0s";
    match &replaced[..] {
        [] => error.remedy(chance),
        _ => error.remedy(format!(
            "redaction replaced {}: if the finding needs one of these values, give it under a name that is not \
             sensitive; {chance}",
            crate::report::text::line(&replaced.join(", "), 600)
        )),
    }
}
