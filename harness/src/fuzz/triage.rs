//! From what the executor saw to findings: each is claimed, shrunk, confirmed and written as it comes.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use super::baseline::Baseline;
use super::campaign::Watcher;
use super::case::Case;
use super::case_result::{CaseResult, Symptom};
use super::claims::{Candidate, ClaimId, Claims, Examined};
use super::confirm::confirm;
use super::corpus::{Corpus, Identity};
use super::draft::Draft;
use super::family::Family;
use super::queue::{Job, Priority};
use super::shrink::shrink;
use super::summary::{Portrait, Reported, Summary};
use super::survey::Survey;
use super::{Settings, excerpt, listed, start_findings, thin_reply};
use crate::base::error::{Error, Result};
use crate::oracle::Finding;
use crate::run;
use crate::store::Store;

#[derive(Default)]
struct Results {
    summary: Summary,
    /// The scenarios that this run has written. It deletes no others.
    written: HashSet<PathBuf>,
    /// Those that have had their warning.
    late_crashes: BTreeSet<Identity>,
}

pub(super) struct Triage<'a> {
    pub job: &'a run::Job,
    pub survey: &'a Survey,
    pub settings: &'a Settings,
    pub store: &'a Store,
    pub corpus: &'a Corpus,
    pub baseline: &'a Baseline,
    pub watcher: &'a dyn Watcher,
    claims: Mutex<Claims>,
    results: Mutex<Results>,
}

impl<'a> Triage<'a> {
    pub fn new(
        job: &'a run::Job,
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
            whole_provider: settings.whole.is_some(),
            provider_block: settings.provider_block.is_some(),
            examples: !settings.examples.is_empty(),
            flags: settings.options_of_findings().flags(),
            ..Summary::default()
        };
        let results = Mutex::new(Results { summary, ..Results::default() });
        Self { job, survey, settings, store, corpus, baseline, watcher, claims: Mutex::default(), results }
    }

    pub fn claims(&self) -> MutexGuard<'_, Claims> {
        self.claims.lock().expect("nothing panics while it holds the claims")
    }

    fn results(&self) -> MutexGuard<'_, Results> {
        self.results.lock().expect("nothing panics while it holds the findings")
    }

    fn is_hunted(&self, symptom: &Symptom) -> bool {
        self.settings.hunt.as_ref().is_none_or(|hunt| hunt.is_after(&symptom.finding))
    }

    fn is_known(&self, case: &Case) -> bool {
        self.baseline.cases().any(|known| known == case)
    }

    /// The jobs for the findings of the run without faults.
    pub fn first_jobs(&self) -> Vec<Job> {
        self.survey.start.candidates().iter().filter_map(|it| self.claim(&it.case, &it.symptom)).collect()
    }

    /// The jobs for what a case has shown.
    pub fn jobs_for(&self, case: &Case, result: &CaseResult) -> Vec<Job> {
        result.symptoms.iter().filter_map(|symptom| self.claim(case, symptom)).collect()
    }

    /// Also warns of each, since it may have no case.
    pub fn jobs_for_late_crashes(&self, result: &CaseResult) -> Vec<Job> {
        let mut jobs = Vec::new();
        for Candidate { case, symptom } in &result.late_crashes {
            if self.results().late_crashes.insert(Identity::of(&symptom.finding)) {
                self.watcher.warn(&format!(
                    "a provider crashed after it had answered: {}",
                    symptom.finding.signature
                ));
            }
            if !case.aim.is_empty() {
                jobs.extend(self.claim(case, symptom));
            }
        }
        jobs
    }

    fn claim(&self, case: &Case, symptom: &Symptom) -> Option<Job> {
        if self.settings.survey || !self.is_hunted(symptom) {
            return None;
        }
        let id = self.claims().offer(case, symptom)?;
        Some(Job::Shrink(id, self.priority(case, symptom)))
    }

    /// A finding whose case needs no shrinking does not wait, unless it is no news.
    fn priority(&self, case: &Case, symptom: &Symptom) -> Priority {
        if self.settings.hunt.is_none()
            && self.is_known(case)
            && self.baseline.holds(&Identity::of(&symptom.finding))
        {
            return Priority::ShrinkKnown;
        }
        if start_findings::step_of(case).is_some() || self.is_known(case) {
            return Priority::Shrink;
        }
        Priority::of_new(&symptom.finding)
    }

    /// Ends an examination. Gives the job for the claim's next case, if it has one.
    pub fn close(&self, id: ClaimId, examined: Examined) -> Option<Job> {
        let mut claims = self.claims();
        if let Examined::Failed(error) = &examined {
            let Finding { kind, signature, .. } = claims.finding(id);
            self.watcher.warn(&format!("cannot examine {kind}: {signature}: {error}"));
        }
        let next = claims.close(id, examined)?;
        Some(Job::Shrink(id, self.priority(&next.case, &next.symptom)))
    }

    fn is_valid(&self, case: &Case) -> bool {
        let Some(subject) = self.survey.subject(&case.aim) else { return true };
        case.program
            .iter()
            .filter_map(|operation| operation.verb.config())
            .all(|it| subject.schema.accepts(it))
    }

    /// A known case is shrunk already. `None` for a crash that may be the doing of a derived cloud.
    pub fn shrink(
        &self,
        candidate: Candidate,
        mut run: impl FnMut(&Case) -> Result<Vec<Symptom>>,
    ) -> Result<Option<Candidate>> {
        let target = self.survey.targets.iter().find(|target| target.name == candidate.case.aim);
        let healthy = target.map_or(&[][..], |target| &target.exchanges);
        let mut hunted =
            |case: &Case| Ok(run(case)?.into_iter().filter(|symptom| self.is_hunted(symptom)).collect());
        let shrunk = match self.is_known(&candidate.case) {
            true => candidate,
            false => shrink(candidate, healthy, |case| self.is_valid(case), &mut hunted)?,
        };
        thin_reply::with_the_field_named(shrunk, hunted)
    }

    /// Runs a candidate through the CLI and reports it. Also gives its scenario, if that is confirmed and the best
    /// for its bug. Only a failure to write the results is an error.
    pub fn confirm(&self, Candidate { case, symptom }: &Candidate) -> Result<(Examined, Option<PathBuf>)> {
        let draft = Draft { job: self.job, survey: self.survey, case, symptom };
        let confirmation =
            match confirm(&draft, &self.settings.options_of_findings(), self.store, &self.settings.out) {
                Ok(Some(confirmation)) => confirmation,
                Ok(None) => {
                    let (Finding { kind, signature, .. }, aim) = (&symptom.finding, &case.aim);
                    self.watcher.warn(&format!(
                        "{kind}: {signature} cannot be written as a scenario: {aim} is in no .tf file here"
                    ));
                    return Ok((Examined::Refuted, None));
                }
                Err(error) => return Ok((Examined::Failed(error), None)),
            };
        let confirmed = confirmation.reproduced == confirmation.runs;
        let identity = Identity::of(&symptom.finding);
        // An earlier case of this bug may have confirmed, and the held entry is then that case's.
        let is_held = self
            .results()
            .summary
            .findings
            .iter()
            .any(|it| it.confirmed && it.identity().is_entry(&identity));
        if !confirmed && !is_held {
            self.corpus.release(&identity);
        }
        let (subject, finding) = (self.survey.subject(&case.aim), &confirmation.finding);
        let mut providers = self.job.providers.iter().map(|provider| provider.source.name.as_str());
        let reported = Reported {
            portrait: Portrait {
                family: Family::of(finding, case, subject),
                hcl: excerpt::of(case, subject),
                listed: providers.any(|provider| listed::holds(provider, finding)),
            },
            new: !self.baseline.holds(&Identity::of(&confirmation.finding)),
            finding: confirmation.finding,
            confirmed,
            scenario: PathBuf::new(),
            grounds: confirmation.grounds,
            runs: confirmation.runs,
            reproduced: confirmation.reproduced,
        };
        let scenario = self.report(reported, case, confirmation.folder.path())?;
        Ok(if confirmed {
            (Examined::Confirmed(symptom.rank()), scenario)
        } else {
            (Examined::Refuted, None)
        })
    }

    /// Puts a finding in the place of a worse one for the same bug, and gives its scenario unless there is a better.
    fn report(&self, mut reported: Reported, case: &Case, folder: &Path) -> Result<Option<PathBuf>> {
        let Results { summary, written, .. } = &mut *self.results();
        let mut is_news = true;
        if let Some(at) =
            summary.findings.iter().position(|other| other.finding.is_same_bug(&reported.finding))
        {
            if summary.findings[at].rank() <= reported.rank() {
                return Ok(None);
            }
            let worse = summary.findings.remove(at);
            is_news = !worse.confirmed;
            self.corpus.release(&worse.identity());
            if written.remove(&worse.scenario) {
                let _ = fs::remove_dir_all(worse.scenario);
            }
        }
        if reported.place(folder, &self.settings.out)? {
            written.insert(reported.scenario.clone());
        }
        if reported.confirmed {
            self.corpus.hold(reported.identity(), case)?;
        }
        if is_news {
            self.watcher.found(&reported);
        }
        let scenario = reported.scenario.clone();
        summary.findings.push(reported);
        summary.write(&self.settings.out)?;
        Ok(Some(scenario))
    }

    /// Keeps the crashes for which there was no time. A combination has no task that would show one again.
    pub fn hold_unexamined(&self) -> Result<()> {
        for Candidate { case, symptom } in self.claims().waiting() {
            let identity = Identity::of(&symptom.finding);
            if symptom.is_fatal() && !self.baseline.holds(&identity) {
                self.corpus.hold(identity, case)?;
            }
        }
        Ok(())
    }

    /// The error that has left some finding with no verdict at all.
    pub fn error_in_examining(&self) -> Option<Error> {
        self.claims().error()
    }

    pub fn confirmed(&self) -> usize {
        self.results().summary.findings.iter().filter(|reported| reported.confirmed).count()
    }

    pub fn summary(&self) -> Summary {
        let mut summary = self.results().summary.clone();
        summary.unexamined = self.claims().unexamined();
        // A finding may have come before the known ones had all been run again.
        for reported in &mut summary.findings {
            reported.new = !self.baseline.holds(&reported.identity());
        }
        summary
    }
}
