//! The thread that takes jobs from the queue for one worker, and books what comes of them.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::campaign::Campaign;
use super::case::Case;
use super::case_result::{CaseResult, RESTART_COST, Symptom};
use super::claims::{Candidate, ClaimId, Examined};
use super::combine::Combiner;
use super::digest;
use super::queue::{Job, Phase, Priority};
use super::search::{Evaluator, Halt};
use super::tasks::{Task, Work};
use super::worker::{RestartingWorker, Terms, Usage};
use crate::base::error::Result;
use crate::cloud::model::learnt::AllLearnt;
use crate::oracle::{Finding, show_time};

/// The diffs get this share of the search's time on top of it, and at least one each worker.
const SHARE_FOR_DIFFS: u32 = 4;
/// How long a case may go on when its time is over.
const GRACE: Duration = Duration::from_secs(2);

/// What the task in hand has come to.
struct Sweeping {
    lane: usize,
    shown: Vec<Finding>,
    has_left_out: bool,
}

/// A worker, and its share of the budget.
pub(super) struct WorkerThread<'a> {
    campaign: &'a Campaign<'a>,
    worker: RestartingWorker<'a>,
    combiner: Combiner,
    started: Instant,
    /// The time that went to shrinking and confirming, which comes on top of the budget.
    paused: Duration,
    /// How long the search took, once it is over.
    search_time: Option<Duration>,
    /// When it took its first diff after that.
    first_diff: Option<Instant>,
    /// Whether the worker has failed for good. The other workers go on.
    is_lost: bool,
    /// Whether it is still at the cases of earlier runs.
    is_inheriting: bool,
    sweeping: Option<Sweeping>,
}

impl<'a> WorkerThread<'a> {
    pub fn new(campaign: &'a Campaign<'a>, worker: RestartingWorker<'a>, index: usize) -> Self {
        let settings = campaign.settings;
        Self {
            campaign,
            worker,
            combiner: Combiner::new(digest(format!("{} {} {index}", settings.seed, settings.shard))),
            started: Instant::now(),
            paused: Duration::ZERO,
            search_time: None,
            first_diff: None,
            is_lost: false,
            is_inheriting: true,
            sweeping: None,
        }
    }

    /// Gives the CPU time, and the time that went to the search.
    pub fn work(mut self) -> Result<(Usage, Duration)> {
        let (campaign, ended) = (self.campaign, self.take_jobs());
        let searched = self.searched();
        match ended {
            Ok(()) => Ok((self.worker.finish(), searched)),
            Err(error) if self.is_lost && campaign.workers_left.fetch_sub(1, Relaxed) > 1 => {
                campaign.triage.watcher.warn(&format!("a worker is lost, and the others go on: {error}"));
                Ok((Usage::default(), searched))
            }
            Err(error) => Err(error),
        }
    }

    fn take_jobs(&mut self) -> Result<()> {
        loop {
            let phase = self.phase();
            let job = self.campaign.queue().next(phase);
            let is_search_over = job.as_ref().is_none_or(|job| job.priority().waits_for_the_search());
            if is_search_over && self.search_time.is_none() {
                self.push(job);
                self.end_search()?;
                continue;
            }
            let Some(job) = job else { return Ok(()) };
            let lane = if let Job::Sweep { lane, .. } = job { Some(lane) } else { None };
            let taken = self.take(job);
            if let Some(lane) = lane {
                self.campaign.queue().leave(lane);
            }
            match taken {
                Ok(()) => {}
                Err(Halt::Over) => self.end_search()?,
                Err(Halt::Failed(error)) => return Err(error),
            }
        }
    }

    fn searched(&self) -> Duration {
        self.search_time.unwrap_or_else(|| self.started.elapsed().saturating_sub(self.paused))
    }

    fn phase(&self) -> Phase {
        let allowed = self.campaign.settings.confirm_time;
        match (self.search_time, self.first_diff) {
            _ if self.campaign.must_stop() => Phase::Stopping,
            (None, _) if self.paused >= allowed => Phase::Searching(Priority::Confirm),
            // The second half of the time is kept for the findings that need no fault.
            (None, _) if self.paused >= allowed / 2 => Phase::Searching(Priority::Shrink),
            (None, _) => Phase::Searching(Priority::ShrinkFaulted),
            _ if self.paused >= allowed => Phase::Stopping,
            (Some(searched), Some(first)) if first.elapsed() > searched / SHARE_FOR_DIFFS => Phase::Finishing,
            (Some(_), _) => Phase::Diffs,
        }
    }

    fn end_search(&mut self) -> Result<()> {
        self.search_time = Some(self.searched());
        // An empty case asks for a crash that has come after the last one.
        if self.campaign.must_stop() { Ok(()) } else { self.run(&Case::default(), GRACE).map(drop) }
    }

    fn push(&self, jobs: impl IntoIterator<Item = Job>) {
        for job in jobs {
            self.campaign.queue().push(job);
        }
    }

    fn take(&mut self, job: Job) -> Result<(), Halt> {
        let (campaign, started) = (self.campaign, Instant::now());
        let is_on_top = matches!(job, Job::Shrink(..) | Job::Confirm(..));
        if !is_on_top {
            self.is_inheriting =
                matches!(job, Job::RerunKnown(_) | Job::RerunUnreported(_) | Job::RerunInherited(..));
        }
        match job {
            Job::Confirm(id, candidate) => self.confirm(id, &candidate)?,
            Job::Shrink(id, priority) => self.shrink(id, priority)?,
            Job::RerunKnown(at) => {
                let baseline = campaign.triage.baseline;
                baseline.note(at, &campaign.search.rerun(baseline.case(at), self)?);
            }
            Job::RerunUnreported(finding) => {
                if campaign.search.rerun(&finding.case, self)?.is_clean() {
                    finding.forget();
                }
            }
            Job::RerunInherited(case, _) => {
                self.evaluate(&case)?;
            }
            Job::Sweep { lane, task: task @ Task { work: Work::Start { explorer }, .. } } => {
                let (start, tasks) = campaign
                    .search
                    .start(explorer, self)
                    .inspect_err(|_| self.push([Job::Sweep { lane, task }]))?;
                start.map_or(Ok(()), |start| campaign.triage.corpus.keep_start(&start))?;
                campaign.queue().extend(lane, tasks);
            }
            Job::Sweep { lane, task: task @ Task { work: Work::Unfold(..), .. } } => {
                let tasks = campaign.search.layout.unfold(&task);
                campaign.queue().extend(lane, tasks);
            }
            Job::Sweep { lane, task } => self.sweep(lane, task)?,
            Job::Combine => {
                let case = match campaign.settings.no_guidance {
                    true => self.combiner.next(&[]),
                    false => self.combiner.next(&campaign.ledger().kept),
                };
                campaign.search.combine(case, self)?;
            }
        }
        if is_on_top {
            self.paused += started.elapsed();
        }
        Ok(())
    }

    fn sweep(&mut self, lane: usize, task: Task) -> Result<(), Halt> {
        let campaign = self.campaign;
        self.sweeping = Some(Sweeping { lane, shown: Vec::new(), has_left_out: false });
        match (campaign.search.sweep(&task, self), self.sweeping.take()) {
            (Err(halt), _) => {
                self.push([Job::Sweep { lane, task }]);
                return Err(halt);
            }
            (Ok(()), Some(Sweeping { shown, has_left_out: false, .. })) => {
                campaign
                    .sweep_log
                    .finish(task.digest, shown, |finding| campaign.triage.claims().has_verdict(finding))?;
            }
            (Ok(()), _) => campaign.sweep_log.leave_open(),
        }
        let is_noted = campaign.ledger().create_sweep.is_some();
        if !is_noted && !campaign.search.explorers.is_empty() && !campaign.queue().has_creates_left() {
            campaign.ledger().create_sweep.get_or_insert(self.searched());
        }
        Ok(())
    }

    fn shrink(&mut self, id: ClaimId, priority: Priority) -> Result<()> {
        let campaign = self.campaign;
        let Some(candidate) = campaign.triage.claims().take(id) else { return Ok(()) };
        let Finding { kind, signature, .. } = &candidate.symptom.finding;
        if priority.waits_for_the_search() && priority != Priority::ShrinkKnown {
            if campaign.sweep_log.was_dismissed(&candidate.symptom.finding) {
                return self.close(id, Examined::Refuted);
            }
            self.first_diff.get_or_insert_with(Instant::now);
        }
        let (allowed, started) = (campaign.settings.confirm_time.saturating_sub(self.paused), Instant::now());
        let (waiting, most) = (campaign.triage.claims().unexamined(), show_time(allowed));
        let status =
            format!("confirming, with {waiting} more waiting and at most {most} left: {kind}: {signature}");
        campaign.triage.watcher.status(&status);
        let run = |case: &Case| match allowed.checked_sub(started.elapsed()) {
            Some(left) if !campaign.must_stop() => Ok(self.run(case, left)?.symptoms),
            _ => Ok(Vec::new()),
        };
        match campaign.triage.shrink(candidate.clone(), run) {
            // A case that was not run refutes nothing, so the candidate waits again.
            Ok(None) if campaign.must_stop() || started.elapsed() >= allowed => {
                campaign.triage.claims().offer(&candidate.case, &candidate.symptom);
                Ok(())
            }
            Ok(None) => self.close(id, Examined::Refuted),
            Ok(Some(shrunk)) => {
                campaign.search.note_fruitful(&shrunk.case);
                self.push([Job::Confirm(id, shrunk.into())]);
                Ok(())
            }
            Err(error) => self.close(id, Examined::Failed(error.clone())).and(Err(error)),
        }
    }

    fn confirm(&mut self, id: ClaimId, candidate: &Candidate) -> Result<()> {
        let (campaign, finding) = (self.campaign, &candidate.symptom.finding);
        let (examined, _) = campaign.triage.confirm(candidate)?;
        self.close(id, examined)?;
        let is_refuted = campaign.triage.claims().is_refuted(id);
        if is_refuted && Priority::of_new(finding).waits_for_the_search() {
            campaign.sweep_log.dismiss(finding)?;
        }
        Ok(())
    }

    fn close(&self, id: ClaimId, examined: Examined) -> Result<()> {
        let triage = &self.campaign.triage;
        self.push(triage.close(id, examined));
        self.campaign.sweep_log.release(|finding| triage.claims().has_verdict(finding))
    }

    /// Runs a case, and books the blocks that it reaches.
    fn run(&mut self, case: &Case, time_left: Duration) -> Result<CaseResult> {
        let campaign = self.campaign;
        if let Some(result) = campaign.triage.survey.start.result_of(case) {
            return Ok(result);
        }
        // A type's first cases show which services it runs.
        let is_new =
            campaign.search.explorer(&case.aim).is_some_and(|it| !it.has_start()) && !self.is_inheriting;
        let services = || campaign.ledger().services.get(&case.aim).into_iter().flatten().copied().collect();
        let terms = Terms {
            time_left: Some(time_left.saturating_add(GRACE)),
            services: (campaign.settings.whole.is_some() && !is_new).then(services),
        };
        self.worker.catch_up(&campaign.ledger());
        let Some(result) = self.worker.run(case, &terms).inspect_err(|_| self.is_lost = true)? else {
            if let Some(sweeping) = &mut self.sweeping {
                sweeping.has_left_out = true;
            }
            return Ok(CaseResult::default());
        };
        campaign.learn(&result.learnt)?;
        self.push(campaign.triage.jobs_for_late_crashes(&result));
        let mut ledger = campaign.ledger();
        let gained = ledger.reach(&result.new_blocks);
        if !result.services.is_empty() {
            ledger.services.entry(case.aim.clone()).or_default().extend(&result.services);
        }
        if self.is_inheriting {
            ledger.from_corpus += gained;
        }
        let has_new_code = gained > 0 && !result.is_fatal() && !case.program.is_empty();
        if has_new_code && result.cost < RESTART_COST && !case.has_error_status() {
            ledger.kept.push(case.clone());
        }
        drop(ledger);
        // The task that leads to new call sites is soon swept, and only this case leads a later run to them.
        if has_new_code || !result.new_call_sites.is_empty() {
            campaign.triage.corpus.keep(case)?;
        }
        Ok(result)
    }

    fn show_status(&self, cases: u64) {
        let (campaign, searched) = (self.campaign, self.searched());
        let (blocks, findings) = (campaign.ledger().reached.len(), campaign.triage.confirmed());
        let rate = cases as f64 / searched.as_secs_f64().max(1.0);
        let left = show_time(campaign.settings.time.saturating_sub(searched));
        let status =
            format!("{cases} cases, {rate:.0} a second, {blocks} blocks, {findings} findings, {left} left");
        campaign.triage.watcher.status(&status);
    }
}

impl Evaluator for WorkerThread<'_> {
    fn teach(&mut self, learnt: &AllLearnt) -> Result<(), Halt> {
        Ok(self.campaign.learn(learnt)?)
    }

    fn try_out(&mut self, case: &Case) -> Result<CaseResult, Halt> {
        let (campaign, settings) = (self.campaign, self.campaign.settings);
        let (cases, searched) = (campaign.cases.load(Relaxed), self.searched());
        if searched >= settings.time
            || settings.cases.is_some_and(|most| cases >= most)
            || campaign.must_stop()
        {
            return Err(Halt::Over);
        }
        campaign.cases.fetch_add(1, Relaxed);
        if cases % 32 == 0 {
            self.show_status(cases);
        }
        let result = self.run(case, settings.time - searched)?;
        // It may have been cut short, and then says nothing.
        if result.is_incomplete && result.symptoms.is_empty() && self.searched() >= settings.time {
            return Err(Halt::Over);
        }
        campaign.triage.watcher.tried(case, &result, self.searched() - searched);
        Ok(result)
    }

    fn evaluate(&mut self, case: &Case) -> Result<CaseResult, Halt> {
        let (campaign, result) = (self.campaign, self.try_out(case)?);
        // The search for a start thickens such a reply, and then shows the crash with a fault.
        let starting = campaign.search.explorer(&case.aim).filter(|it| !it.has_start());
        if let Some(explorer) = starting.filter(|_| result.symptoms.iter().any(Symptom::follows_a_thin_guess))
        {
            explorer.note_reach(result.type_reach);
            return Ok(result);
        }
        for lane in campaign.search.learn(case, &result) {
            campaign.queue().add_lane(lane);
        }
        if let Some(sweeping) = &mut self.sweeping {
            campaign.queue().charge(sweeping.lane, &result);
            let late = result.late_crashes.iter().map(|candidate| &candidate.symptom);
            sweeping.shown.extend(result.symptoms.iter().chain(late).map(|symptom| symptom.finding.clone()));
        }
        self.push(campaign.triage.jobs_for(case, &result));
        Ok(result)
    }
}
