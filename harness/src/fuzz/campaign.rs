//! One run of the fuzzer: its workers, its budget and its results.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use nix::sys::resource::UsageWho;

use super::baseline::Baseline;
use super::case::Case;
use super::case_result::CaseResult;
use super::corpus::Corpus;
use super::queue::{Job, Priority, Queue, WHOLE_SLICE};
use super::search::Search;
use super::summary::{Coverage, Mode, Reported, SchemaShare, Summary, TypeSummary};
use super::survey::{Subject, Survey};
use super::sweep_log::SweepLog;
use super::triage::Triage;
use super::worker::{Brief, Covering, RestartingWorker, Usage, Worker};
use super::worker_thread::WorkerThread;
use super::{CORPUS, Settings, digest, reached};
use crate::base::error::{Error, Result};
use crate::cloud::catalogue::Catalogue;
use crate::cloud::model::learnt::{AllLearnt, Learnt};
use crate::plugin::coverage::Service;
use crate::report::text::line;
use crate::run::Prepared;
use crate::sandbox::processes::{cpu_time, release_memory};
use crate::scenario::{Scenario, create_output_folder};
use crate::store::Store;
use crate::trace::Binary;

const LONGEST_OBSTACLE: usize = 300;

/// Hears how a campaign goes.
pub(crate) trait Watcher: Sync {
    fn warn(&self, warning: &str);
    fn status(&self, _status: &str) {}
    fn tried(&self, _case: &Case, _result: &CaseResult, _took: Duration) {}
    fn found(&self, _reported: &Reported) {}
    fn is_interrupted(&self) -> bool {
        false
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    /// Every block reached, in the order of reaching, so that each worker can catch up from where it was.
    pub reached: Vec<u32>,
    pub is_reached: Vec<bool>,
    /// The same for what has been learnt of guessed operations.
    pub learnt: Vec<(String, Arc<Learnt>)>,
    pub from_corpus: usize,
    /// The cases that reached new blocks, and are quick enough to build on.
    pub kept: Vec<Case>,
    /// For each type of a whole provider, the services in which its cases have reached new blocks.
    pub services: HashMap<String, BTreeSet<Service>>,
    pub create_sweep: Option<Duration>,
}

pub(super) struct Campaign<'a> {
    pub settings: &'a Settings,
    catalogue: Arc<Catalogue>,
    pub search: Search,
    pub triage: Triage<'a>,
    queue: Mutex<Queue>,
    ledger: Mutex<Ledger>,
    pub sweep_log: SweepLog,
    pub cases: AtomicU64,
    /// How many workers are not lost.
    pub workers_left: AtomicUsize,
    failed: AtomicBool,
}

/// A value that changes with the binaries and with the configuration, either of which starts the sweep anew.
fn build(prepared: &Prepared, survey: &Survey) -> u64 {
    let binaries = prepared.binaries.iter().map(|binary| binary.sha256.clone());
    let configs = survey.subjects.iter().map(|subject| subject.config.to_string());
    digest(binaries.chain(configs).chain(survey.provider_settings.iter().cloned()).collect::<String>())
}

/// Fails only if no worker starts.
fn start_workers<'a>(
    prepared: &'a Prepared,
    brief: &'a Brief,
    jobs: usize,
    watcher: &'a dyn Watcher,
) -> Result<(Vec<RestartingWorker<'a>>, Survey)> {
    let started: Vec<_> = std::thread::scope(|scope| {
        let starting: Vec<_> = (0..jobs).map(|_| scope.spawn(|| Worker::start(prepared, brief))).collect();
        starting
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|_| Err(Error::internal("a worker failed"))))
            .collect()
    });
    let (mut workers, mut surveys, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for result in started {
        match result {
            Ok((worker, survey)) => {
                workers.push(RestartingWorker::new(worker, prepared, brief, watcher));
                surveys.push(survey);
            }
            Err(error) => errors.push(error),
        }
    }
    if workers.is_empty() {
        return Err(errors.swap_remove(0));
    }
    for error in errors {
        watcher.warn(&format!("a worker did not start, and the others go on: {error}"));
    }
    let mut survey = surveys.swap_remove(0);
    // A bug that comes only now and then may have come to one worker alone.
    for other in surveys {
        survey.start.add(other.start.findings);
    }
    Ok((workers, survey))
}

pub(crate) fn run(
    scenario: &Scenario,
    settings: &Settings,
    store: &Store,
    watcher: &dyn Watcher,
) -> Result<Summary> {
    let started = Instant::now();
    let warn = |warning: &str| watcher.warn(warning);
    let corpus = Corpus::at(&settings.corpus.clone().unwrap_or(settings.out.join(CORPUS)));
    let (known, unreported, inherited) = match settings.corpus {
        Some(_) => (corpus.known(&warn)?, corpus.unreported(&warn)?, corpus.cases(&warn)?),
        None => Default::default(),
    };
    let baseline = Baseline::new(known);
    let mut prepared = Prepared::new(scenario, &settings.options, store)?;
    let is_whole = settings.whole.is_some();
    if is_whole && settings.corpus.is_some() {
        prepared.job.descriptions.learnt = corpus.shapes(&warn)?;
    }
    let catalogue = Catalogue::new(prepared.job.descriptions.clone());
    if let Some(why) = &prepared.job.descriptions.lacking {
        watcher.warn(&format!("some APIs are not derived: {why}"));
    }
    watcher.status(if is_whole {
        "configuring the provider"
    } else {
        "running the configuration without faults"
    });
    let covering = if settings.no_coverage || settings.survey { Covering::Off } else { Covering::Once };
    let brief =
        Brief { covering, whole: settings.whole.clone(), provider_block: settings.provider_block.clone() };
    let (workers, survey) = start_workers(&prepared, &brief, settings.jobs, watcher)?;
    for warning in &survey.warnings {
        watcher.warn(warning);
    }
    release_memory();
    let build = build(&prepared, &survey);
    let swept = if settings.corpus.is_some() { corpus.swept(build) } else { HashSet::new() };
    let (mut search, lanes) = Search::new(&survey, settings, prepared.job.scenario.format, catalogue.clone());
    if settings.corpus.is_some() {
        let starts = corpus.starts(&warn)?.into_iter();
        search.learnt = starts.filter_map(|case| Some((case.aim.clone(), case.create()?.clone()))).collect();
    }
    let (combines, slice) =
        (search.can_combine() && !settings.sweep_only, if is_whole { WHOLE_SLICE } else { 1 });
    let mut queue = Queue::new(swept.clone(), combines, !settings.no_guidance, slice);
    for lane in lanes {
        queue.add_lane(lane);
    }
    if !is_whole && !search.can_combine() && queue.tasks_left() == 0 && survey.start.findings.is_empty() {
        let steps: Vec<String> = survey.steps.iter().map(|step| format!("{:?}", step.name)).collect();
        return Err(Error::input(
            "there is nothing to fuzz: no resource, and no provider call that makes a request, is left",
        )
        .remedy(format!("check --only and --step; the steps are {}", steps.join(", "))));
    }
    settings.corpus.iter().chain([&settings.out]).try_for_each(|dir| create_output_folder(dir))?;
    let blocks = survey.functions.last().map_or(0, |(_, end)| *end);
    let triage = Triage::new(&prepared.job, &survey, settings, store, &corpus, &baseline, watcher);
    // A case on a type that the provider no longer has is run, so that it is told of as unchecked.
    let is_ours = |case: &Case| {
        !settings.survey
            && (!is_whole || search.explorer(&case.aim).is_some() || survey.subject(&case.aim).is_none())
    };
    let (known, left_out): (Vec<usize>, _) =
        (0..baseline.cases().count()).partition(|at| is_ours(baseline.case(*at)));
    for at in left_out {
        baseline.leave_out(at);
    }
    let inherit = |case| {
        Job::RerunInherited(case, if is_whole { Priority::InheritedLate } else { Priority::Inherited })
    };
    let reruns = (known.into_iter().map(Job::RerunKnown))
        .chain(unreported.into_iter().filter(|it| is_ours(&it.case)).map(Job::RerunUnreported))
        .chain(inherited.into_iter().filter(is_ours).map(inherit));
    for job in reruns.chain(triage.first_jobs()) {
        queue.push(job);
    }
    let campaign = Campaign {
        settings,
        catalogue,
        search,
        triage,
        queue: Mutex::new(queue),
        ledger: Mutex::new(Ledger { is_reached: vec![false; blocks as usize], ..Ledger::default() }),
        sweep_log: SweepLog::new(corpus.sweep_log(build)?, swept),
        cases: AtomicU64::new(0),
        workers_left: AtomicUsize::new(workers.len()),
        failed: AtomicBool::new(false),
    };
    // An earlier summary in a reused folder must not pass for that of this run.
    campaign.triage.summary().publish(&settings.out)?;
    let cpu_before = cpu_time(UsageWho::RUSAGE_SELF);
    let ended: Vec<Result<(Usage, Duration)>> = std::thread::scope(|scope| {
        let campaign = &campaign;
        let threads = workers.into_iter().enumerate().map(|(index, worker)| {
            let thread = WorkerThread::new(campaign, worker, index);
            scope.spawn(move || thread.work().inspect_err(|_| campaign.failed.store(true, Relaxed)))
        });
        let threads: Vec<_> = threads.collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|_| Err(Error::internal("a worker failed"))))
            .collect()
    });

    let (ledger, usages) = (campaign.ledger(), || ended.iter().flatten());
    let mut summary = Summary {
        cases: campaign.cases.load(Relaxed),
        wall_seconds: started.elapsed().as_secs_f64(),
        search_seconds: usages().map(|(_, searched)| searched.as_secs_f64()).fold(0.0, f64::max),
        provider_cpu_seconds: usages().map(|(usage, _)| usage.providers.as_secs_f64()).sum(),
        harness_cpu_seconds: (usages().map(|(usage, _)| usage.own).sum::<Duration>()
            + cpu_time(UsageWho::RUSAGE_SELF)
            - cpu_before)
            .as_secs_f64(),
        binaries: Binary::in_results(&prepared.binaries),
        interrupted: watcher.is_interrupted(),
        sweep_left: campaign.queue().tasks_left() + campaign.sweep_log.open_tasks(),
        create_sweep_seconds: ledger.create_sweep.map(|time| time.as_secs_f64()),
        coverage: (blocks > 0).then(|| Coverage {
            blocks,
            reached: ledger.reached.len() as u32,
            from_corpus: ledger.from_corpus as u32,
        }),
        schemas: campaign.schema_shares(),
        types: campaign.types(),
        ..campaign.triage.summary()
    };
    campaign.triage.hold_unexamined()?;
    summary.unchecked = baseline.unchecked(&summary.findings);
    let mut failure = ended.iter().find_map(|ended| ended.as_ref().err()).cloned();
    // A run must not pass when it could not examine what may be a new finding.
    if failure.is_none() && !summary.has_news() {
        failure = campaign.triage.error_in_examining();
    }
    summary.partial = failure.is_some();
    if failure.is_none() {
        summary.fixed = baseline.settle(&summary.findings);
    }
    if blocks > 0 {
        reached::write(&settings.out, &survey.functions, &ledger.is_reached)?;
    }
    summary.publish(&settings.out)?;
    if let Some(error) = failure {
        return Err(error);
    }
    corpus.mark_reported(&summary.findings)?;
    Ok(summary)
}

impl Campaign<'_> {
    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().expect("nothing panics while it holds the ledger")
    }

    /// Keeps what a worker has learnt, and passes it on to the others.
    pub fn learn(&self, learnt: &AllLearnt) -> Result<()> {
        if learnt.is_empty() {
            return Ok(());
        }
        let mut guessed = self.catalogue.guessed();
        guessed.hear(learnt);
        let all = guessed.of(learnt.keys().map(String::as_str));
        self.triage.corpus.keep_shapes(&all)?;
        self.ledger().learnt.extend(all);
        Ok(())
    }

    fn schema_shares(&self) -> Vec<SchemaShare> {
        let share = |explorer: &super::config::explorer::Explorer| {
            let (applied, never_applied) = explorer.applied();
            SchemaShare {
                resource: explorer.subject.name.clone(),
                attributes: applied + never_applied.len(),
                applied,
                never_applied,
            }
        };
        self.search.explorers.iter().filter(|explorer| explorer.works()).map(share).collect()
    }

    fn types(&self) -> Vec<TypeSummary> {
        let of = |subject: &Arc<Subject>| {
            let explorer = self.search.explorer(&subject.name);
            let reach = explorer
                .map(|it| it.note_reach(subject.reach))
                .or(subject.is_written.then_some(subject.reach))?;
            let obstacle = explorer.and_then(|it| match it.has_start() {
                true => it.obstacle().map(|text| line(text, LONGEST_OBSTACLE)),
                false => Some("the time was over before its turn".into()),
            });
            let mode = if subject.is_data() { Mode::Data } else { Mode::Resource };
            Some(TypeSummary { name: subject.resource_type.clone(), mode, reach, obstacle })
        };
        self.triage.survey.subjects.iter().filter_map(of).collect()
    }

    pub fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().expect("nothing panics while it holds the queue")
    }

    pub fn must_stop(&self) -> bool {
        let is_hunt_over = self.settings.hunt.is_some() && self.triage.confirmed() > 0;
        is_hunt_over || self.failed.load(Relaxed) || self.triage.watcher.is_interrupted()
    }
}

impl Ledger {
    /// Says how many of the blocks are new.
    pub fn reach(&mut self, blocks: &[u32]) -> usize {
        let before = self.reached.len();
        for &block in blocks {
            if !std::mem::replace(&mut self.is_reached[block as usize], true) {
                self.reached.push(block);
            }
        }
        self.reached.len() - before
    }
}
