//! The executor and the triage, for an engine that makes its own cases.

use std::path::{Path, PathBuf};

use super::baseline::Baseline;
use super::campaign::Watcher;
use super::case::Case;
use super::claims::Examined;
use super::corpus::Corpus;
use super::queue::{Job, Phase, Queue};
use super::search::Search;
use super::triage::Triage;
use super::worker::{Brief, Covering, Terms, Worker};
use super::{CORPUS, Settings};
use crate::base::error::Result;
use crate::cloud::catalogue::Catalogue;
use crate::run::Prepared;
use crate::scenario::{Scenario, create_output_folder};
use crate::store::Store;

/// One worker, whose coverage is the same each time that it gets the same case.
pub struct Engine {
    search: Search,
    triage: Triage<'static>,
    worker: Worker,
    /// The findings that are still to be examined, since one case hands over only one scenario.
    queue: Queue,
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
        let (worker, survey) = Worker::start(
            prepared,
            &Brief { covering: Covering::Always, whole: None, provider_block: None },
        )?;
        for warning in &survey.warnings {
            Warnings.warn(warning);
        }
        create_output_folder(out)?;
        let (survey, corpus) = (for_ever(survey), for_ever(Corpus::at(&out.join(CORPUS))));
        let baseline = for_ever(Baseline::new(Vec::new()));
        let triage = Triage::new(&prepared.job, survey, settings, store, corpus, baseline, &Warnings);
        let mut queue = Queue::default();
        for job in triage.first_jobs() {
            queue.push(job);
        }
        Ok(Self {
            search: Search::new(
                survey,
                settings,
                prepared.job.scenario.format,
                Catalogue::new(prepared.job.descriptions.clone()),
            )
            .0,
            triage,
            worker,
            queue,
        })
    }

    /// Runs a case. A new finding is shrunk, confirmed and written before this returns.
    pub fn run(&mut self, case: Case) -> Result<Features> {
        let case = self.search.resolve(case);
        let result = self.worker.run(&case, Default::default(), Terms::default())?;
        for job in
            self.triage.jobs_for(&case, &result).into_iter().chain(self.triage.jobs_for_late_crashes(&result))
        {
            self.queue.push(job);
        }
        let mut features = Features { blocks: result.new_blocks, scenario: None };
        while features.scenario.is_none()
            && let Some(Job::Shrink(id, _)) = self.queue.next(Phase::Finishing)
        {
            let Some(candidate) = self.triage.claims().take(id) else { continue };
            let shrunk = self.triage.shrink(candidate, |case| {
                Ok(self.worker.run(case, Default::default(), Terms::default())?.symptoms)
            })?;
            let (examined, scenario) =
                shrunk.map_or(Ok((Examined::Refuted, None)), |it| self.triage.confirm(&it))?;
            if let Some(job) = self.triage.close(id, examined) {
                self.queue.push(job);
            }
            if let Some(error) = self.triage.error_in_examining() {
                return Err(error);
            }
            self.triage.corpus.mark_reported(&self.triage.summary().findings)?;
            features.scenario = scenario;
        }
        Ok(features)
    }
}
