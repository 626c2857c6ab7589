//! What the run without faults shows by itself. Such a finding's case is one whole step, with nothing changed.

use serde::{Deserialize, Serialize};

use super::case::{Case, Phase, Ran, Reach, Symptom};
use crate::oracle::Finding;
use crate::oracle::belief::Belief;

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
    Symptom { finding: finding.clone(), belief: Belief::NoFault, phase: Phase::Create }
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

    pub fn cases(&self) -> Vec<(Case, Symptom)> {
        let case = |finding| Case { aim: aim(finding), ..Case::default() };
        self.findings.iter().map(|finding| (case(finding), symptom(finding))).collect()
    }

    /// What came of a case that is one whole step. `None` for any other case.
    pub fn result_of(&self, case: &Case) -> Option<Ran> {
        let step = step_of(case)?;
        let symptom = self.findings.iter().find(|finding| aim(finding) == case.aim).map(symptom);
        let is_judged = self.judged_steps.iter().any(|name| name == step);
        let reach = if is_judged { Reach::Done } else { Reach::Nowhere };
        Some(Ran { reach, symptom, ..Ran::default() })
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
        let (case, _) = crashing.cases().remove(0);
        assert_eq!(crashing.result_of(&case).unwrap().symptom.unwrap().finding, finding);
        let is_clean = |step: &str| {
            let start = StartFindings { findings: Vec::new(), judged_steps: vec![step.into()] };
            start.result_of(&case).unwrap().is_clean()
        };
        assert_eq!((is_clean("import a_b"), is_clean("plan")), (true, false));
        assert!(crashing.result_of(&Case { aim: "plan: refresh a_b".into(), ..Case::default() }).is_none());
    }
}
