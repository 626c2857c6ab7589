//! From what the executor saw to findings: each is grouped, shrunk, confirmed and written as it comes.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use super::baseline::Baseline;
use super::campaign::Watcher;
use super::case::{Case, Symptom};
use super::confirm::confirm;
use super::corpus::{Corpus, Identity};
use super::draft::Draft;
use super::shrink::shrink;
use super::summary::{Reported, Summary};
use super::survey::Survey;
use super::{Settings, start_findings};
use crate::error::{Error, Result};
use crate::oracle::Finding;
use crate::oracle::belief::Belief;
use crate::run::Job;
use crate::scenario::Kind;
use crate::store::Store;

/// How many of its cases may fail to confirm before a finding is left alone.
const MOST_FAILURES: u32 = 2;

/// One bug as the executor sees it.
struct Claim {
    finding: Finding,
    /// That of its best confirmed case.
    belief: Option<Belief>,
    /// The aims of the cases that did not confirm.
    failures: Vec<String>,
    under_way: bool,
    /// Whether one of its cases has had its verdict.
    is_examined: bool,
    /// Why the last of its cases got no verdict.
    error: Option<Error>,
}

#[derive(Default)]
struct State {
    claims: Vec<Claim>,
    /// Diffs are many and seldom urgent, so they wait until the search is over.
    waiting: Vec<(Case, Symptom)>,
    summary: Summary,
    /// The scenarios that this run has written. It deletes no others.
    written: HashSet<PathBuf>,
    /// Those that have had their warning.
    late_crashes: BTreeSet<Identity>,
}

impl State {
    fn claim_on(&mut self, finding: &Finding) -> Option<&mut Claim> {
        self.claims.iter_mut().find(|claim| claim.finding.is_same_bug(finding))
    }
}

pub(super) struct Triage<'a> {
    pub job: &'a Job,
    pub survey: &'a Survey,
    pub settings: &'a Settings,
    pub store: &'a Store,
    pub corpus: &'a Corpus,
    pub baseline: &'a Baseline,
    pub watcher: &'a dyn Watcher,
    state: Mutex<State>,
}

impl<'a> Triage<'a> {
    pub fn new(
        job: &'a Job,
        survey: &'a Survey,
        settings: &'a Settings,
        store: &'a Store,
        corpus: &'a Corpus,
        baseline: &'a Baseline,
        watcher: &'a dyn Watcher,
    ) -> Self {
        let summary = Summary {
            partial: true,
            seed: settings.seed,
            flags: settings.options.flags(),
            ..Summary::default()
        };
        let state = Mutex::new(State { summary, ..State::default() });
        Self { job, survey, settings, store, corpus, baseline, watcher, state }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it holds the findings")
    }

    /// Warns of the crashes that came after their cases had ended, and gives those that have a case to examine.
    pub fn announce_late(&self, mut crashes: Vec<(Case, Symptom)>) -> Vec<(Case, Symptom)> {
        for (_, Symptom { finding, .. }) in &crashes {
            if self.state().late_crashes.insert(Identity::of(finding)) {
                self.watcher
                    .warn(&format!("a provider crashed after it had answered: {}", finding.signature));
            }
        }
        crashes.retain(|(case, _)| !case.aim.is_empty());
        crashes
    }

    /// Whether this case is worth examining now. If so, the caller must.
    pub fn claim(&self, case: &Case, symptom: &Symptom) -> bool {
        let (finding, mut state) = (&symptom.finding, self.state());
        if self.settings.hunt.as_ref().is_some_and(|wanted| !finding.signature.contains(wanted)) {
            return false;
        }
        let waits = matches!(finding.kind, Kind::PerpetualDiff | Kind::Inconsistent)
            && start_findings::step_of(case).is_none()
            && self.baseline.cases().all(|known| known != case);
        match state.claim_on(finding) {
            Some(claim) => {
                let is_better = claim.belief.is_none_or(|best| symptom.belief < best);
                let has_hope =
                    claim.failures.len() < MOST_FAILURES as usize && !claim.failures.contains(&case.aim);
                let worth_it = is_better && has_hope && !claim.under_way && !waits;
                claim.under_way |= worth_it;
                worth_it
            }
            None => {
                state.claims.push(Claim {
                    finding: finding.clone(),
                    belief: None,
                    failures: Vec::new(),
                    under_way: true,
                    is_examined: false,
                    error: None,
                });
                state.waiting.extend(waits.then(|| (case.clone(), symptom.clone())));
                !waits
            }
        }
    }

    /// The next of the findings that waited. Those that the CLI calls a bug come first.
    pub fn next_waiting(&self) -> Option<(Case, Symptom)> {
        let waiting = &mut self.state().waiting;
        let at =
            waiting.iter().position(|(_, symptom)| symptom.finding.kind == Kind::Inconsistent).unwrap_or(0);
        (!waiting.is_empty()).then(|| waiting.remove(at))
    }

    pub fn is_examined(&self, finding: &Finding) -> bool {
        self.state().claim_on(finding).is_some_and(|claim| claim.is_examined)
    }

    /// Whether it was examined, and the CLI has not confirmed it.
    pub fn is_refuted(&self, finding: &Finding) -> bool {
        self.state().claim_on(finding).is_some_and(|claim| claim.is_examined && claim.belief.is_none())
    }

    /// Takes an earlier run's word that the CLI does not confirm a finding that waited.
    pub fn dismiss(&self, finding: &Finding) {
        if let Some(claim) = self.state().claim_on(finding) {
            (claim.under_way, claim.is_examined) = (false, true);
        }
    }

    fn is_valid(&self, case: &Case) -> bool {
        let subject = self.survey.subjects.iter().find(|subject| subject.name == case.aim);
        subject.is_none_or(|subject| {
            case.create.iter().chain(&case.update).all(|config| subject.schema.accepts(config))
        })
    }

    /// Leaves a finding to another of its cases, or to the next run.
    fn give_up(&self, case: &Case, finding: &Finding, error: &Error) {
        self.watcher.warn(&format!("cannot examine {}: {}: {error}", finding.kind, finding.signature));
        if let Some(claim) = self.state().claim_on(finding) {
            (claim.under_way, claim.error) = (false, Some(error.clone()));
            claim.failures.push(case.aim.clone());
        }
    }

    /// The error that has left some finding with no verdict at all.
    pub fn error_in_examining(&self) -> Option<Error> {
        self.state().claims.iter().filter(|claim| !claim.is_examined).find_map(|claim| claim.error.clone())
    }

    /// Shrinks, confirms and reports a finding. Returns the shrunk case.
    pub fn examine(
        &self,
        case: Case,
        symptom: Symptom,
        run: impl FnMut(&Case) -> Result<Option<Symptom>>,
    ) -> Result<Case> {
        let target = self.survey.targets.iter().find(|target| target.name == case.aim);
        let healthy = target.map_or(&[][..], |target| &target.exchanges);
        let is_known = self.baseline.cases().any(|known| *known == case);
        let (case, symptom) = if is_known {
            (case, symptom)
        } else {
            shrink(case.clone(), symptom.clone(), healthy, |case| self.is_valid(case), run)
                .inspect_err(|error| self.give_up(&case, &symptom.finding, error))?
        };
        let draft = Draft { job: self.job, survey: self.survey, case: &case, symptom: &symptom };
        let confirmation = match confirm(&draft, &self.settings.options, self.store, &self.settings.out) {
            Ok(confirmation) => confirmation,
            Err(error) => {
                self.give_up(&case, &symptom.finding, &error);
                return Ok(case);
            }
        };
        let mut state = self.state();
        let confirmed = confirmation.as_ref().is_some_and(|it| it.reproduced == it.runs);
        if let Some(claim) = state.claim_on(&symptom.finding) {
            (claim.under_way, claim.is_examined) = (false, true);
            if confirmed {
                claim.belief = Some(symptom.belief)
            } else {
                claim.failures.push(case.aim.clone())
            }
        }
        let Some(confirmation) = confirmation else {
            let Finding { kind, signature, .. } = &symptom.finding;
            self.watcher.warn(&format!(
                "{kind}: {signature} cannot be written as a scenario: {} is in no .tf file here",
                case.aim
            ));
            return Ok(case);
        };
        let mut reported = Reported {
            finding: confirmation.finding,
            confirmed,
            scenario: Default::default(),
            belief: confirmation.belief,
            new: true,
            runs: confirmation.runs,
            reproduced: confirmation.reproduced,
        };
        reported.new = !self.baseline.holds(&reported.identity());
        let State { summary: Summary { findings, .. }, written, .. } = &mut *state;
        if let Some(at) = findings.iter().position(|other| other.finding.is_same_bug(&reported.finding)) {
            if findings[at].rank() <= reported.rank() {
                return Ok(case);
            }
            let worse = findings.remove(at).scenario;
            if written.remove(&worse) {
                let _ = fs::remove_dir_all(worse);
            }
        }
        if reported.place(confirmation.folder.path(), &self.settings.out)? {
            written.insert(reported.scenario.clone());
        }
        if confirmed {
            self.corpus.hold(reported.identity(), &case)?;
        }
        self.watcher.found(&reported);
        findings.push(reported);
        state.summary.write(&self.settings.out)?;
        Ok(case)
    }

    pub fn confirmed(&self) -> usize {
        self.state().summary.findings.iter().filter(|reported| reported.confirmed).count()
    }

    pub fn summary(&self) -> Summary {
        let state = self.state();
        let mut summary = Summary { unexamined: state.waiting.len(), ..state.summary.clone() };
        // A finding may have come before the known ones had all been run again.
        summary
            .findings
            .iter_mut()
            .for_each(|reported| reported.new = !self.baseline.holds(&reported.identity()));
        summary
    }
}
