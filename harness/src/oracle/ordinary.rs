//! An ordinary error is no finding, and yet it can be the subject of a report or of a bisection.

use std::sync::LazyLock;

use regex::Regex;

use super::outcome::Outcome;
use super::{Driver, Evidence, Finding, cause};
use crate::scenario::Kind;

const MOST_WORDS: usize = 30;
const GAP: &str = "…";

/// The error without what changes from run to run: names in quotes or brackets, ids and numbers. A status stays.
fn signature(error: &str) -> String {
    static VARYING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#""[^"]*"|\([^()]*\)|\[[^\[\]]*\]|[^\s:,]*([0-9]{4}|[0-9][A-Za-z./-]|[./-][0-9])[^\s:,]*"#,
        )
        .expect("valid")
    });
    let lasting = VARYING.replace_all(error, GAP);
    Vec::from_iter(lasting.split_whitespace().take(MOST_WORDS)).join(" ")
}

impl Outcome {
    /// The findings, and then the ordinary errors in the form of findings.
    pub(crate) fn reportable(&self) -> Vec<Finding> {
        let mut all = Vec::from_iter(self.findings().cloned());
        for (index, (step, trace, verdict)) in self.steps().enumerate() {
            let (steps, traces) = (&self.scenario.steps[..=index], &self.trace.steps[..=index]);
            let evidence = Evidence { scenario: &self.scenario, driver: Driver::Cli, steps, traces };
            for error in &verdict.errors {
                let signature = signature(error);
                let space = if error.contains("  ") || error.contains('\t') { r"\s+" } else { " " };
                let parts =
                    Vec::from_iter(signature.split(GAP).map(|it| regex::escape(it).replace(' ', space)));
                let start = Vec::from_iter(error.split([' ', ':']).take(3)).join(" ");
                let gives_it = |text: &String| text.replace(':', " ").starts_with(start.trim_end());
                let mut finding = Finding {
                    step: step.name.clone(),
                    call: trace.calls.iter().position(|call| call.errors.iter().any(gives_it)),
                    lasting_pattern: Some(format!("^{}", parts.join(".*"))),
                    ..Finding::new(Kind::Error, signature, vec![error.clone()], None)
                };
                if !verdict.gaps.is_empty() {
                    finding.excuse = Some("the step made a request that provoke does not serve".into());
                }
                cause::explain(&mut finding, &evidence);
                all.push(finding);
            }
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_of_an_error_has_no_name_and_no_id() {
        let error =
            "creating EC2 Thing (prod): StatusCode: 500, RequestID: 3f2a-77, \"eu\" is bad: at subnet-12";
        assert_eq!(signature(error), "creating EC2 Thing …: StatusCode: 500, RequestID: …, … is bad: at …");
    }
}
