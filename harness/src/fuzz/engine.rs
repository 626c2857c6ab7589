//! The executor and the triage, for an engine that makes its own cases.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::baseline::Baseline;
use super::campaign::Watcher;
use super::case::{Case, Symptom};
use super::corpus::Corpus;
use super::search::Search;
use super::triage::Triage;
use super::worker::{Covering, Worker};
use super::{CORPUS, Settings};
use crate::error::Result;
use crate::run::Prepared;
use crate::scenario::{Scenario, create_output_folder};
use crate::store::Store;

/// One worker, whose coverage is the same each time that it gets the same case.
pub struct Engine {
    search: Search,
    triage: Triage<'static>,
    worker: Worker,
    /// The findings that are still to be examined, since one case hands over only one scenario.
    pending: Vec<(Case, Symptom)>,
}

/// What one case did.
pub struct Features {
    /// The blocks of the provider that it reached.
    pub blocks: Vec<u32>,
    /// The scenario that was written, if it showed a new finding which the CLI confirms.
    pub scenario: Option<PathBuf>,
}

struct Warnings;

impl Watcher for Warnings {
    fn warn(&self, warning: &str) {
        eprintln!("warning: {warning}");
    }
}

/// An engine lives as long as its process.
fn for_ever<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

impl Engine {
    /// Runs the scenario at `path` without faults. Findings go under `out`, as those of `provoke fuzz` do.
    pub fn start(path: &Path, out: &Path) -> Result<Self> {
        let (settings, store) =
            (for_ever(Settings { out: out.into(), ..Settings::default() }), for_ever(Store::open()?));
        let prepared = for_ever(Prepared::new(&Scenario::load(path)?, &settings.options, store)?);
        let (worker, survey) = Worker::start(prepared, Covering::Always)?;
        survey.warnings.iter().for_each(|warning| Warnings.warn(warning));
        create_output_folder(out)?;
        let (survey, corpus) = (for_ever(survey), for_ever(Corpus::at(&out.join(CORPUS))));
        let baseline = for_ever(Baseline::new(Vec::new()));
        let triage = Triage::new(&prepared.job, survey, settings, store, corpus, baseline, &Warnings);
        let search = Search::new(survey, settings, HashSet::new());
        Ok(Self { search, triage, worker, pending: survey.start.cases() })
    }

    /// Runs a case. A new finding is shrunk, confirmed and written before this returns.
    pub fn run(&mut self, case: Case) -> Result<Features> {
        let case = self.search.resolve(case);
        let ran = self.worker.run(&case, Vec::new())?;
        let mut features = Features { blocks: ran.new_blocks, scenario: None };
        self.pending.extend(self.triage.announce_late(ran.late_crashes));
        if let Some(symptom) = ran.symptom {
            self.pending.push((case, symptom));
        }
        while features.scenario.is_none()
            && let Some((case, symptom)) = self.pending.pop()
        {
            if !self.triage.claim(&case, &symptom) {
                continue;
            }
            let finding = symptom.finding.clone();
            self.triage
                .examine(case, symptom, |case| self.worker.run(case, Vec::new()).map(|ran| ran.symptom))?;
            if let Some(error) = self.triage.error_in_examining() {
                return Err(error);
            }
            let findings = self.triage.summary().findings;
            self.triage.corpus.mark_reported(&findings)?;
            let mut confirmed = findings.into_iter().filter(|reported| reported.confirmed);
            features.scenario = confirmed.find(|it| it.finding.is_same_bug(&finding)).map(|it| it.scenario);
        }
        Ok(features)
    }
}
