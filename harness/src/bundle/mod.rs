//! What a vendor gets: one finding, reduced, run again and written down.

pub(crate) mod bisect;
pub(crate) mod family;
mod files;
mod flat;
mod form;
mod issue;
mod most;
mod neutral;
mod opening;
mod pin;
mod plain;
mod reduce;
mod repro;
mod schemas;
mod secrets;
mod shrink;
mod steps;
mod trial;

use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::bundle::bisect::Bisection;
use crate::oracle::Finding;
use crate::oracle::belief::Grounds;
use crate::oracle::bug::Bug;
use crate::oracle::outcome::Outcome;
use crate::report::terminal;
use crate::run::drive::drive;
use crate::scenario::Options;
use crate::store::Store;
pub(crate) use files::Destination;
pub(crate) use form::Form;
use plain::Plain;
use reduce::Reduced;
pub(crate) use reduce::reduce;
use repro::Repro;

/// The scenario's folder within a bundle.
const SCENARIO: &str = "scenario";

pub(crate) struct Settings {
    pub runs: usize,
    /// Zero keeps every block.
    pub shrink_time: Duration,
    /// For each step of the plain run.
    pub plain_time: Duration,
}

pub(crate) struct Bundle {
    pub reduced: Reduced,
    /// A run of the bundle's own scenario, whose last step shows the finding. Both are redacted.
    pub outcome: Outcome,
    pub finding: Finding,
    pub bug: Bug,
    plain: Plain,
    repro: Repro,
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
        let mut reduced = reduce(first, finding, settings.shrink_time, out, store, tell)?;
        let Reduced { scenario, finding, options, secrets, .. } = &mut reduced;
        let (scenario, finding, options) = (&*scenario, &*finding, &*options);
        let bug = Bug::of(finding, scenario);

        // The plain run mostly sleeps, so the others run meanwhile.
        let (outcomes, plain) = std::thread::scope(|scope| {
            let plain = scope.spawn(|| Plain::run(scenario, options, store, settings.plain_time));
            let run = |number| {
                tell(&format!("confirming, run {number} of {}", settings.runs));
                drive(scenario, options, store, &())
            };
            let outcomes: Result<Vec<Outcome>> = (1..=settings.runs).map(run).collect();
            tell("running plain, in real time");
            (outcomes, plain.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let (outcomes, mut plain) = (outcomes?, plain?);
        let (shown, missed): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(Outcome::is_met);
        let reproduced = shown.len();
        let lost = || {
            secrets.does_not_reproduce(&missed.first().map(Outcome::problems).unwrap_or_default().join("; "))
        };
        let mut outcome = shown.into_iter().next().ok_or_else(lost)?;

        tell("redacting");
        let (all, is_alike) =
            (outcome.reportable(), |it: &Finding| it.step == bug.step && it.kind == finding.kind);
        let same = all.iter().position(|it| is_alike(it) && it.is_same_bug(finding));
        let position = same.or_else(|| all.iter().position(is_alike));
        for outcome in [&outcome, &plain.outcome] {
            secrets.learn(outcome);
        }
        for outcome in [&mut outcome, &mut plain.outcome] {
            secrets.scrub(outcome);
        }
        let finding = position.and_then(|position| outcome.reportable().into_iter().nth(position));
        let finding =
            finding.ok_or_else(|| Error::internal("the bundle's scenario is met without its finding"))?;
        let repro = repro::make(&plain.outcome, &finding, plain.verdict(&finding, &outcome).0, store)?;
        Ok(Self {
            reduced,
            outcome,
            finding,
            bug,
            plain,
            repro,
            runs: settings.runs,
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

    /// Why the bundle has no program in Go, if it has none.
    pub fn repro_obstacle(&self) -> Option<&str> {
        self.repro.as_ref().err().map(String::as_str)
    }

    /// Whether the plain run showed the finding, and what it did.
    pub fn plain_verdict(&self) -> (bool, String) {
        self.plain.verdict(&self.finding, &self.outcome)
    }
}
