//! `inconsistent`: the CLI or the provider's own framework rejects a plan or a result as a bug in the provider.

use std::sync::LazyLock;

use regex::Regex;

use super::output::{errors_by_address, split_address};
use super::{Driver, Evidence, Finding, blame};
use crate::scenario::Kind;
use crate::trace::StepTrace;
use crate::trace::method::APPLY;

/// How the CLI's own complaints start.
const SUMMARIES: [&str; 4] = [
    "Provider produced inconsistent",
    "Provider produced invalid",
    "Provider produced null object",
    "Provider returned invalid result object",
];

pub(super) fn find(evidence: &Evidence) -> Vec<Finding> {
    let trace = evidence.trace();
    let errors = errors_by_address(&trace.output);
    // What the CLI rejects is for the CLI to say, where there is one.
    let mut findings: Vec<Finding> = match evidence.driver {
        Driver::Cli => errors.iter().filter_map(|(_, error)| of_error(error)).collect(),
        // A changed reply is bound to depart from the plan.
        Driver::Executor if !evidence.step().faults.is_empty() => return Vec::new(),
        Driver::Executor => departures(trace),
    };
    for (index, call) in trace.calls.iter().enumerate() {
        let resource_type = call.resource_type.as_ref().unwrap_or(&call.provider);
        let admissions = call.errors.iter().filter_map(|error| of_admission(resource_type, error));
        findings.extend(admissions.map(|finding| Finding { call: Some(index), ..finding }));
    }
    // Without the tap there are no calls, and only the CLI tells what the provider said.
    for (address, error) in errors.iter().filter(|_| trace.calls.is_empty()) {
        findings.extend(address.and_then(|address| of_admission(&split_address(address).0, error)));
    }
    for finding in &mut findings {
        finding.excuse = finding.resource_type.as_ref().and_then(|it| blame::guessed_for_type(it, trace));
    }
    findings
}

fn finding(resource_type: &str, signature: String, evidence: Vec<String>) -> Finding {
    Finding {
        resource_type: Some(resource_type.into()),
        ..Finding::new(Kind::Inconsistent, signature, evidence, None)
    }
}

fn of_attribute(resource_type: &str, attribute: &str, evidence: Vec<String>) -> Finding {
    if attribute.is_empty() {
        return finding(resource_type, format!("{resource_type} (the whole resource)"), evidence);
    }
    let trigger = format!("{attribute} is not as planned");
    Finding { trigger, ..finding(resource_type, format!("{resource_type}.{attribute}"), evidence) }
}

fn departures(trace: &StepTrace) -> Vec<Finding> {
    let mut findings = Vec::new();
    for call in &trace.calls {
        if let (Some(resource_type), Some(transition)) = (&call.resource_type, call.transition_of(APPLY)) {
            findings.extend(
                transition.departures.iter().map(|it| of_attribute(resource_type, &it.path, Vec::new())),
            );
        }
    }
    findings
}

/// An error in which the provider's framework says that the provider has a bug.
fn of_admission(resource_type: &str, error: &str) -> Option<Finding> {
    static ADMISSION: LazyLock<Regex> = LazyLock::new(|| {
        let fault = "(issue|bug|error|problem)";
        let pattern =
            format!(r"(?i)is always an? ({fault} (in|with) the (terraform )?provider|provider {fault})");
        Regex::new(&pattern).expect("valid")
    });
    ADMISSION.find(error)?;
    let summary = error.split([':', '.', '\n']).next()?;
    Some(finding(resource_type, format!("{resource_type} ({summary})"), vec![error.into()]))
}

fn of_error(error: &str) -> Option<Finding> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:changes to|plan for|value for|object for|value during \w+ for|for) ((?:\w[\w-]*\.)+\w(?:[\w.-]|\["[^"]*"\]|\[[^\]]*\])*)"#)
            .expect("valid")
    });
    static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"value(?::| for) (\.(?:[\w.-]|\["[^"]*"\]|\[[^\]]*\])+)"#).expect("valid")
    });
    SUMMARIES.iter().find(|summary| error.starts_with(*summary))?;
    let address =
        ADDRESS.captures(error).map_or("unknown", |found| found.get(1).map_or("", |it| it.as_str()));
    let attribute = ATTRIBUTE.captures(error).map_or(String::new(), |found| found[1].into());
    let (resource_type, attribute) = split_address(&format!("{}{attribute}", address.trim_end_matches('.')));
    let complaint = error.split(" This is a bug in the provider").next().unwrap_or(error);
    Some(of_attribute(&resource_type, attribute.trim_end_matches('.'), vec![complaint.into()]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::testing::{alone, call, signatures, trace};
    use crate::trace::Call;

    #[test]
    fn each_complaint_gives_the_resource_type_and_attribute() {
        for (error, signature) in [
            (
                r#"Provider produced inconsistent result after apply: When applying changes to module.m.helm_release.r["a"], provider "provider[\"x/y/helm\"]" produced an unexpected new value: .metadata[0].version: was 1, but now 2."#,
                "helm_release.metadata.version",
            ),
            (
                r#"Provider produced inconsistent result after apply: When applying changes to a_b.c, provider "x" produced an unexpected new value: Root object was present, but now absent."#,
                "a_b (the whole resource)",
            ),
            (
                r#"Provider produced inconsistent final plan: When expanding the plan for a_b.c to include new values learned so far during apply, provider "x" produced an invalid new value for .tags["k"]: was null."#,
                "a_b.tags",
            ),
            (
                r#"Provider produced invalid plan: Provider "x" planned an invalid value for a_b.c.rule[0].size: planned value 1 does not match config value 2."#,
                "a_b.rule.size",
            ),
            (
                "Provider returned invalid result object after apply: After the apply operation, the provider still indicated an unknown value for a_b.c.arn. All values must be known after apply.",
                "a_b.arn",
            ),
        ] {
            assert_eq!(of_error(error).unwrap().signature, signature);
        }
        assert_eq!(of_error("creating a_b.c: refused"), None);
    }

    #[test]
    fn an_error_that_calls_itself_the_providers_bug_is_found_with_the_tap_and_without() {
        let (summary, detail) =
            ("Identity Is Missing", "None came back. This is always a problem with the provider.");
        let errors =
            vec![format!("{summary}: {detail}"), "Refused: the provider has a problem with the quota".into()];
        let tapped = trace(vec![Call { errors, ..call("ApplyResourceChange", "a_b", 0, 1) }], Vec::new());
        let output =
            format!("Error: {summary}\n\n  with module.m.a_b.c[0],\n  on main.tf line 1:\n\n{detail}\n");
        for trace in [tapped, StepTrace { output, ..StepTrace::default() }] {
            assert_eq!(signatures(alone(find, trace)), ["a_b (Identity Is Missing)"]);
        }
    }
}
