//! What the run without faults shows by itself. Such a finding's case is one whole step, with nothing changed.

use serde::{Deserialize, Serialize};

use super::case::Case;
use super::case_result::{CaseResult, Reach, Symptom};
use super::claims::Candidate;
use crate::oracle::Finding;
use crate::oracle::belief::Grounds;

/// In an aim, it stands between the step's name and the finding.
const UNCHANGED: &str = ": as it is: ";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct StartFindings {
    pub findings: Vec<Finding>,
    /// The steps that would have shown a finding, had there been one.
    pub judged_steps: Vec<String>,
}

fn aim(finding: &Finding) -> String {
    format!("{}{UNCHANGED}{} {}", finding.step, finding.kind, finding.signature)
}

fn symptom(finding: &Finding) -> Symptom {
    Symptom {
        guessed: Default::default(),
        finding: finding.clone(),
        grounds: Grounds::default(),
        operation: 0,
        fillings: Vec::new(),
        most_requests: None,
    }
}

/// The name of the step, if the case is one whole step.
pub(super) fn step_of(case: &Case) -> Option<&str> {
    case.aim.split_once(UNCHANGED).map(|(step, _)| step)
}

impl StartFindings {
    /// Of the steps that show one bug, the first makes the shortest scenario.
    pub fn add(&mut self, findings: Vec<Finding>) {
        for finding in findings {
            if !self.findings.iter().any(|other| other.is_same_bug(&finding)) {
                self.findings.push(finding);
            }
        }
    }

    pub fn candidates(&self) -> Vec<Candidate> {
        let candidate = |finding| Candidate { case: Case::replay(&aim(finding)), symptom: symptom(finding) };
        self.findings.iter().map(candidate).collect()
    }

    /// What came of a case that is one whole step. `None` for any other case.
    pub fn result_of(&self, case: &Case) -> Option<CaseResult> {
        let step = step_of(case)?;
        let symptoms = self.findings.iter().filter(|finding| aim(finding) == case.aim).map(symptom).collect();
        let is_judged = self.judged_steps.iter().any(|name| name == step);
        let reach = if is_judged { Reach::Done } else { Reach::Nowhere };
        Some(CaseResult { reach, symptoms, ..CaseResult::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Kind;

    #[test]
    fn a_known_finding_is_gone_only_if_its_step_was_judged_without_it() {
        let mut finding = Symptom::example(Kind::Panic).finding;
        finding.step = "import a_b".into();
        let crashing = StartFindings { findings: vec![finding.clone()], judged_steps: Vec::new() };
        let case = crashing.candidates().remove(0).case;
        assert_eq!(crashing.result_of(&case).unwrap().symptoms[0].finding, finding);
        let is_clean = |step: &str| {
            let start = StartFindings { findings: Vec::new(), judged_steps: vec![step.into()] };
            start.result_of(&case).unwrap().is_clean()
        };
        assert_eq!((is_clean("import a_b"), is_clean("plan")), (true, false));
        assert!(crashing.result_of(&Case::replay("plan: refresh a_b")).is_none());
    }
}
