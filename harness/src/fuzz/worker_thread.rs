//! The thread that gives one worker its cases, and books what comes of them.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::campaign::Campaign;
use super::case::{Case, RESTART_COST, Ran, Symptom};
use super::digest;
use super::search::{Combiner, Halt, Try};
use super::worker::{RestartingWorker, Usage};
use crate::error::Result;
use crate::oracle::Finding;

/// The findings that waited get this share of the search's time on top of it, and at least one each worker.
const SHARE_FOR_WAITING: u32 = 4;

/// A worker, and its share of the budget.
pub(super) struct WorkerThread<'a> {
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

impl<'a> WorkerThread<'a> {
    pub fn new(campaign: &'a Campaign<'a>, worker: RestartingWorker<'a>) -> Self {
        Self {
            campaign,
            worker,
            started: Instant::now(),
            paused: Duration::ZERO,
            is_lost: false,
            has_left_out: false,
            inheriting: true,
            shown: Vec::new(),
            late_crashes: Vec::new(),
        }
    }

    fn searched(&self) -> Duration {
        self.started.elapsed().saturating_sub(self.paused)
    }

    pub fn work(mut self, index: usize) -> Result<(Usage, Duration)> {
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

impl Try for WorkerThread<'_> {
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
