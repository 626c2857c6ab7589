//! One run of the fuzzer: its workers, its budget and its results.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use nix::sys::resource::UsageWho;

use super::baseline::Baseline;
use super::case::{Case, RESTART_COST, Ran, Symptom};
use super::corpus::{Corpus, Known};
use super::search::{Combiner, Halt, Search, Try};
use super::summary::{Coverage, Reported, SchemaShare, Summary};
use super::survey::Survey;
use super::sweep_log::SweepLog;
use super::triage::Triage;
use super::worker::{Covering, RestartingWorker, Usage, Worker};
use super::{CORPUS, Settings, digest, reached};
use crate::error::{Error, Result};
use crate::oracle::Finding;
use crate::run::Prepared;
use crate::sandbox::processes::cpu_time;
use crate::scenario::{Scenario, create_output_folder};
use crate::store::{Binary, Store};

/// The findings that waited get this share of the search's time on top of it, and at least one each worker.
const SHARE_FOR_WAITING: u32 = 4;

/// Hears how a campaign goes.
pub(crate) trait Watcher: Sync {
    fn warn(&self, warning: &str);
    fn status(&self, _status: &str) {}
    fn tried(&self, _case: &Case, _ran: &Ran, _took: Duration) {}
    fn found(&self, _reported: &Reported) {}
    fn is_interrupted(&self) -> bool {
        false
    }
}

#[derive(Default)]
struct Ledger {
    /// Every block reached, in the order of reaching, so that each worker can catch up from where it was.
    reached: Vec<u32>,
    is_reached: Vec<bool>,
    from_corpus: usize,
    /// The cases that reached new blocks, and are quick enough to build on.
    kept: Vec<Case>,
    /// The corpus of earlier runs that is still to be run again.
    inherited: Vec<Case>,
    /// The findings of runs that did not end, which are still to be run again.
    unreported: Vec<Known>,
    create_sweep: Option<Duration>,
}

struct Campaign<'a> {
    settings: &'a Settings,
    search: Search,
    triage: Triage<'a>,
    ledger: Mutex<Ledger>,
    sweep_log: SweepLog,
    cases: AtomicU64,
    /// How many workers have started, and how many of those are not lost.
    workers: usize,
    workers_left: AtomicUsize,
    failed: AtomicBool,
}

/// A worker, and its share of the budget.
struct Seat<'a> {
    campaign: &'a Campaign<'a>,
    worker: RestartingWorker<'a>,
    started: Instant,
    /// The time that went to shrinking and confirming, which comes on top of the budget.
    paused: Duration,
    /// Whether the worker has failed for good. The other workers go on.
    is_lost: bool,
    /// Whether a case was left out since the task in hand began.
    has_left_out: bool,
    inheriting: bool,
    /// What the cases have shown since the task in hand began.
    shown: Vec<Finding>,
    /// The crashes that came after their cases had ended, and are still to be examined.
    late_crashes: Vec<(Case, Symptom)>,
}

/// A value that changes with the binaries and with the configuration, either of which starts the sweep anew.
fn build(prepared: &Prepared, survey: &Survey) -> u64 {
    let binaries = prepared.binaries.iter().map(|binary| binary.sha256.clone());
    digest(
        binaries.chain(survey.subjects.iter().map(|subject| subject.config.to_string())).collect::<String>(),
    )
}

/// Fails only if no worker starts.
fn start_workers<'a>(
    prepared: &'a Prepared,
    settings: &Settings,
    watcher: &'a dyn Watcher,
) -> Result<(Vec<RestartingWorker<'a>>, Survey)> {
    let covering = if settings.no_coverage { Covering::Off } else { Covering::Once };
    let started: Vec<_> = std::thread::scope(|scope| {
        let starting: Vec<_> =
            (0..settings.jobs).map(|_| scope.spawn(|| Worker::start(prepared, covering))).collect();
        starting
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|_| Err(Error::internal("a worker failed"))))
            .collect()
    });
    let (mut workers, mut surveys, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for result in started {
        match result {
            Ok((worker, survey)) => {
                workers.push(RestartingWorker::new(worker, prepared, covering, watcher));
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
    let prepared = Prepared::new(scenario, &settings.options, store)?;
    watcher.status("running the configuration without faults");
    let (workers, survey) = start_workers(&prepared, settings, watcher)?;
    survey.warnings.iter().for_each(|warning| watcher.warn(warning));
    let build = build(&prepared, &survey);
    let swept = if settings.corpus.is_some() { corpus.swept(build) } else { HashSet::new() };
    let search = Search::new(&survey, settings, swept.clone());
    if search.is_empty() && survey.start.findings.is_empty() {
        let steps: Vec<String> = survey.steps.iter().map(|step| format!("{:?}", step.name)).collect();
        return Err(Error::input(
            "there is nothing to fuzz: no resource, and no provider call that makes a request, is left",
        )
        .remedy(format!("check --only and --step; the steps are {}", steps.join(", "))));
    }
    settings.corpus.iter().chain([&settings.out]).try_for_each(|dir| create_output_folder(dir))?;
    let blocks = survey.functions.last().map_or(0, |(_, end)| *end);
    let campaign = Campaign {
        settings,
        search,
        triage: Triage::new(&prepared.job, &survey, settings, store, &corpus, &baseline, watcher),
        ledger: Mutex::new(Ledger {
            is_reached: vec![false; blocks as usize],
            inherited,
            unreported,
            ..Ledger::default()
        }),
        sweep_log: SweepLog::new(corpus.sweep_log(build)?, swept),
        cases: AtomicU64::new(0),
        workers: workers.len(),
        workers_left: AtomicUsize::new(workers.len()),
        failed: AtomicBool::new(false),
    };
    // An earlier summary in a reused folder must not pass for that of this run.
    campaign.triage.summary().write(&settings.out)?;
    let cpu_before = cpu_time(UsageWho::RUSAGE_SELF);
    let ended: Vec<Result<(Usage, Duration)>> = std::thread::scope(|scope| {
        let campaign = &campaign;
        let seats = workers.into_iter().enumerate().map(|(index, worker)| {
            let seat = Seat {
                campaign,
                worker,
                started: Instant::now(),
                paused: Duration::ZERO,
                is_lost: false,
                has_left_out: false,
                inheriting: true,
                shown: Vec::new(),
                late_crashes: Vec::new(),
            };
            scope.spawn(move || seat.work(index).inspect_err(|_| campaign.failed.store(true, Relaxed)))
        });
        let seats: Vec<_> = seats.collect();
        seats
            .into_iter()
            .map(|seat| seat.join().unwrap_or_else(|_| Err(Error::internal("a worker failed"))))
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
        sweep_left: campaign.search.tasks_left() + campaign.sweep_log.open_tasks(),
        create_sweep_seconds: ledger.create_sweep.map(|time| time.as_secs_f64()),
        coverage: (blocks > 0).then(|| Coverage {
            blocks,
            reached: ledger.reached.len() as u32,
            from_corpus: ledger.from_corpus as u32,
        }),
        schemas: campaign.schema_shares(),
        ..campaign.triage.summary()
    };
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
    summary.write(&settings.out)?;
    if let Some(error) = failure {
        return Err(error);
    }
    corpus.mark_reported(&summary.findings)?;
    Ok(summary)
}

impl Campaign<'_> {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().expect("nothing panics while it holds the ledger")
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
        self.search.explorers.iter().map(share).collect()
    }

    fn next_unreported(&self) -> Option<Known> {
        self.ledger().unreported.pop()
    }

    fn must_stop(&self) -> bool {
        self.failed.load(Relaxed) || self.triage.watcher.is_interrupted()
    }
}

impl Seat<'_> {
    fn searched(&self) -> Duration {
        self.started.elapsed().saturating_sub(self.paused)
    }

    fn work(mut self, index: usize) -> Result<(Usage, Duration)> {
        let campaign = self.campaign;
        match self.search_and_examine(index) {
            Ok(searched) => Ok((self.worker.finish(), searched)),
            Err(error) if self.is_lost && campaign.workers_left.fetch_sub(1, Relaxed) > 1 => {
                campaign.triage.watcher.warn(&format!("a worker is lost, and the others go on: {error}"));
                Ok((Usage::default(), self.searched()))
            }
            Err(error) => Err(error),
        }
    }

    /// Gives the time that went to the search.
    fn search_and_examine(&mut self, index: usize) -> Result<Duration> {
        let campaign = self.campaign;
        // They are found already, so they come first and take nothing from the budget.
        for (case, symptom) in campaign.triage.survey.start.cases() {
            if !campaign.must_stop() && campaign.triage.claim(&case, &symptom) {
                self.examine(case, symptom)?;
            }
        }
        if let Err(Halt::Failed(error)) = self.search(index) {
            return Err(error);
        }
        let searched = self.searched();
        self.examine_waiting(searched / SHARE_FOR_WAITING)?;
        campaign.sweep_log.release(|finding| campaign.triage.is_examined(finding))?;
        Ok(searched)
    }

    fn examine_waiting(&mut self, time: Duration) -> Result<()> {
        let (campaign, started) = (self.campaign, Instant::now());
        while !campaign.must_stop()
            && let Some((case, symptom)) = campaign.triage.next_waiting()
        {
            let finding = symptom.finding.clone();
            if campaign.sweep_log.was_dismissed(&finding) {
                campaign.triage.dismiss(&finding);
                continue;
            }
            self.examine(case, symptom)?;
            if campaign.triage.is_refuted(&finding) {
                campaign.sweep_log.dismiss(&finding)?;
            }
            if started.elapsed() > time {
                break;
            }
        }
        Ok(())
    }

    /// Runs the next task of the sweep, and says whether there was one.
    fn sweep(&mut self) -> Result<bool, Halt> {
        let campaign = self.campaign;
        self.shown.clear();
        self.has_left_out = false;
        let Some(task) = campaign.search.sweep(self)? else { return Ok(false) };
        let shown = std::mem::take(&mut self.shown);
        if self.has_left_out {
            campaign.sweep_log.leave_open();
        } else {
            campaign.sweep_log.finish(task, shown, |finding| campaign.triage.is_examined(finding))?;
        }
        if !campaign.search.explorers.is_empty() && !campaign.search.has_creates_left() {
            campaign.ledger().create_sweep.get_or_insert(self.searched());
        }
        Ok(true)
    }

    fn search(&mut self, index: usize) -> Result<(), Halt> {
        let (campaign, settings) = (self.campaign, self.campaign.settings);
        let baseline = campaign.triage.baseline;
        for (at, case) in baseline.cases().enumerate().skip(index).step_by(campaign.workers) {
            baseline.note(at, &self.try_case(case)?);
        }
        while let Some(finding) = campaign.next_unreported() {
            if self.try_case(&finding.case)?.is_clean() {
                finding.forget();
            }
        }
        while let Some(case) = { campaign.ledger().inherited.pop() } {
            self.try_case(&case)?;
        }
        self.inheriting = false;
        let mut combiner = Combiner::new(digest(format!("{} {} {index}", settings.seed, settings.shard)));
        loop {
            // A combination, or another worker, may add tasks after the sweep has run dry.
            while self.sweep()? {}
            if settings.sweep_only || campaign.search.is_empty() {
                return Ok(());
            }
            let case = if settings.no_guidance {
                combiner.next(&[])
            } else {
                combiner.next(&campaign.ledger().kept)
            };
            let case = campaign.search.resolve(case);
            if self.try_case(&case)?.symptom.is_some() {
                self.rule_out_cause(&case)?;
            }
        }
    }

    /// Keeps later combinations from paying for the same finding. If no fault gives it alone, the last one
    /// added has completed it.
    fn rule_out_cause(&mut self, case: &Case) -> Result<(), Halt> {
        for (nth, fault) in case.faults.iter().enumerate() {
            let alone = Case { faults: vec![fault.clone()], ..case.clone() };
            if nth + 1 == case.faults.len() || self.try_case(&alone)?.symptom.is_some() {
                self.campaign.search.note_fruitful(&case.aim, &alone.faults);
                break;
            }
        }
        Ok(())
    }

    /// Runs a case, and books the blocks that it reaches.
    fn run(&mut self, case: &Case) -> Result<Ran> {
        let campaign = self.campaign;
        if let Some(ran) = campaign.triage.survey.start.result_of(case) {
            return Ok(ran);
        }
        self.worker.catch_up(&campaign.ledger().reached);
        let Some(mut ran) = self.worker.run(case).inspect_err(|_| self.is_lost = true)? else {
            self.has_left_out = true;
            return Ok(Ran::default());
        };
        self.late_crashes.extend(campaign.triage.announce_late(std::mem::take(&mut ran.late_crashes)));
        let mut ledger = campaign.ledger();
        let before = ledger.reached.len();
        for &block in &ran.new_blocks {
            if !std::mem::replace(&mut ledger.is_reached[block as usize], true) {
                ledger.reached.push(block);
            }
        }
        let gained = ledger.reached.len() - before;
        ledger.from_corpus += if self.inheriting { gained } else { 0 };
        let has_new_code = gained > 0 && !ran.is_fatal();
        if has_new_code && ran.cost < RESTART_COST && !case.is_refused() {
            ledger.kept.push(case.clone());
        }
        drop(ledger);
        // The task that leads to new call sites is soon swept, and only this case leads a later run to them.
        if has_new_code || !ran.new_call_sites.is_empty() {
            campaign.triage.corpus.keep(case)?;
        }
        Ok(ran)
    }

    fn examine(&mut self, case: Case, symptom: Symptom) -> Result<()> {
        let (campaign, started) = (self.campaign, Instant::now());
        campaign.triage.watcher.status(&format!(
            "shrinking and confirming {}: {}",
            symptom.finding.kind, symptom.finding.signature
        ));
        let run =
            |case: &Case| if campaign.must_stop() { Ok(None) } else { self.run(case).map(|ran| ran.symptom) };
        let shrunk = campaign.triage.examine(case, symptom, run)?;
        if let [_] = &shrunk.faults[..] {
            campaign.search.note_fruitful(&shrunk.aim, &shrunk.faults);
        }
        self.paused += started.elapsed();
        Ok(())
    }
}

impl Try for Seat<'_> {
    fn try_case(&mut self, case: &Case) -> Result<Ran, Halt> {
        let (campaign, settings) = (self.campaign, self.campaign.settings);
        let (cases, searched) = (campaign.cases.load(Relaxed), self.searched());
        let hunt_is_over = settings.hunt.is_some() && campaign.triage.confirmed() > 0;
        if searched >= settings.time
            || settings.cases.is_some_and(|most| cases >= most)
            || hunt_is_over
            || campaign.must_stop()
        {
            return Err(Halt::Over);
        }
        campaign.cases.fetch_add(1, Relaxed);
        if cases % 32 == 0 {
            campaign.triage.watcher.status(&format!(
                "{cases} cases, {:.0} a second, {} blocks, {} findings, {} left",
                cases as f64 / searched.as_secs_f64().max(1.0),
                campaign.ledger().reached.len(),
                campaign.triage.confirmed(),
                crate::oracle::show_time(settings.time - searched),
            ));
        }
        let ran = self.run(case)?;
        campaign.triage.watcher.tried(case, &ran, self.searched() - searched);
        campaign.search.learn(case, &ran);
        if let Some(symptom) = &ran.symptom {
            self.shown.push(symptom.finding.clone());
            if campaign.triage.claim(case, symptom) {
                self.examine(case.clone(), symptom.clone())?;
            }
        }
        for (case, symptom) in std::mem::take(&mut self.late_crashes) {
            self.shown.push(symptom.finding.clone());
            if campaign.triage.claim(&case, &symptom) {
                self.examine(case, symptom)?;
            }
        }
        Ok(ran)
    }
}
