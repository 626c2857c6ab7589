//! Compares what a step did with what the scenario expects of it.

use std::collections::BTreeSet;

use regex::Regex;

use super::{Driver, Evidence, Finding, expected_plan, findings, output};
use crate::base::http::header;
use crate::scenario::{Expect, Kind, Scenario, Step};
use crate::trace::{Call, Exchange, MISMATCH_HEADER, Server, StepTrace};

/// How the CLIs report a provider that has died, which is no ordinary diagnostic.
const SIGNS_OF_DEATH: [&str; 4] = ["Plugin did not respond", "rpc error", "plugin crashed", "Plugin error"];

#[derive(Debug, Clone, Default)]
pub(crate) struct StepVerdict {
    pub findings: Vec<Finding>,
    /// Findings that do not count, because they have an excuse or the step was expected to go wrong.
    pub notes: Vec<Finding>,
    /// The ordinary diagnostics.
    pub errors: Vec<String>,
    /// The requests that nothing in provoke serves.
    pub gaps: BTreeSet<String>,
    /// Why the step is unmet. Empty if it is met.
    pub problems: Vec<String>,
    /// Whether the later steps are still worth running.
    pub go_on: bool,
}

impl Expect {
    pub(crate) fn accepts(&self, text: &str) -> bool {
        self.matches
            .as_ref()
            .is_none_or(|pattern| Regex::new(pattern).is_ok_and(|regex| regex.is_match(text)))
    }

    pub(crate) fn is_finding(&self, finding: &Finding) -> bool {
        match self.kind {
            Some(kind) => kind == finding.kind && self.accepts(&finding.signature),
            None => finding.kind == Kind::Error && finding.evidence.iter().any(|error| self.accepts(error)),
        }
    }

    fn is_met(&self, verdict: &StepVerdict) -> bool {
        match self.kind {
            Some(_) => verdict.findings.iter().any(|finding| self.is_finding(finding)),
            None => verdict.errors.iter().any(|error| self.accepts(error)),
        }
    }

    fn describe(&self) -> String {
        let kind = self.kind.map_or("error".into(), |kind| kind.to_string());
        self.matches.as_ref().map_or(kind.clone(), |pattern| format!("{kind} that matches /{pattern}/"))
    }
}

/// Judges the last step in `traces`. With `fixed`, the question is whether the bug is gone.
pub(crate) fn judge(scenario: &Scenario, traces: &[StepTrace], fixed: bool) -> StepVerdict {
    let (steps, trace) = (&scenario.steps[..traces.len()], &traces[traces.len() - 1]);
    let step = &steps[steps.len() - 1];
    let expected: Vec<&Expect> = match fixed {
        true => scenario.steps.iter().flat_map(|step| &step.expects).collect(),
        false => step.expects.iter().collect(),
    };
    let is_expected = |finding: &Finding| expected.iter().any(|expect| expect.is_finding(finding));
    let mut verdict = StepVerdict {
        findings: findings(&Evidence { scenario, driver: Driver::Cli, steps, traces }, is_expected),
        errors: output::errors(&trace.output),
        gaps: trace.unserved().map(gap).collect(),
        ..StepVerdict::default()
    };
    if !trace.deaths.is_empty() {
        verdict.errors.retain(|error| !SIGNS_OF_DEATH.iter().any(|sign| error.contains(sign)));
    }
    // Where a scenario expects no finding, the error that it expects is its bug.
    let bug_is_error =
        scenario.steps.iter().flat_map(|step| &step.expects).all(|expect| expect.kind.is_none());
    let bug_is_due =
        steps.iter().flat_map(|step| &step.expects).any(|expect| expect.kind.is_some() || bug_is_error);
    let expects_stall = step.expects.iter().any(|expect| expect.kind == Some(Kind::Stall));
    let blamed_on_gap = !trace.succeeded && needs_a_gap(traces);

    let as_expected = !step.expects.is_empty() && step.expects.iter().all(|expect| expect.is_met(&verdict));
    if fixed && bug_is_due {
        verdict.go_on = true;
        let remaining = step.expects.iter().filter(|expect| bug_is_error && expect.is_met(&verdict));
        verdict.problems = remaining.map(|expect| format!("still has the {}", expect.describe())).collect();
        verdict.problems.extend(not_reached(step, trace));
    } else {
        let unmatched = step.expects.iter().filter(|expect| !expect.is_met(&verdict));
        verdict.problems = unmatched.map(|expect| format!("found no {}", expect.describe())).collect();
        verdict.problems.extend(idle_faults(step, trace));
        verdict.go_on = trace.succeeded || as_expected;
    }
    verdict.problems.extend(expected_plan::unmet(scenario, steps, trace, fixed));

    let all_expects = || scenario.steps.iter().flat_map(|step| &step.expects);
    let counts = |finding: &Finding| match () {
        () if is_expected(finding) => true,
        // A secret stays in state, and a race may come in any step.
        () if matches!(finding.kind, Kind::Leak | Kind::Race)
            && all_expects().any(|it| it.is_finding(finding)) =>
        {
            false
        }
        // What follows from a request that provoke could not answer is not the provider's fault.
        () if blamed_on_gap || finding.excuse.is_some() => false,
        // Under `--plain` a stall names no call, so the expected one may have another signature.
        () if fixed => finding.kind == Kind::Panic || (finding.kind == Kind::Stall && expects_stall),
        () => !as_expected,
    };
    (verdict.findings, verdict.notes) = std::mem::take(&mut verdict.findings).into_iter().partition(counts);
    for finding in verdict.findings.iter().filter(|finding| fixed || !is_expected(finding)) {
        let how = if fixed && is_expected(finding) { "still has the" } else { "has an unexpected" };
        verdict.problems.push(format!("{how} {}: {}", finding.kind, finding.signature));
    }
    if blamed_on_gap && (fixed || !as_expected) {
        let gaps = Vec::from_iter(verdict.gaps.iter().map(String::as_str)).join(", ");
        let mut problem =
            format!("needs what provoke does not serve (its own gap; a `stub` fills it): {gaps}");
        if let Some(remedy) = &trace.traffic.gap_remedy {
            problem += &format!(". {remedy}");
        }
        verdict.problems.insert(0, problem);
    } else if !verdict.go_on && verdict.findings.is_empty() {
        let stall =
            verdict.notes.iter().find(|note| note.kind == Kind::Stall).and_then(|note| note.excuse.as_ref());
        let problem = match (&trace.stop, stall) {
            (Some(_), Some(excuse)) => format!("was stopped in a stall that is no finding, because {excuse}"),
            (Some(_), None) => {
                "ran out of time while it made progress: give it a `budget` with a later `stop_after_time` or `stop_after_real_time`".into()
            }
            (None, _) => "failed".into(),
        };
        verdict.problems.insert(0, problem);
    }
    verdict
}

/// Why a step that has a bug shows nothing of a fix: it ended before it came to the place of the bug. A step that
/// succeeds has come to the end, even if the fix is not to make the request that a fault is on.
fn not_reached(step: &Step, trace: &StepTrace) -> Option<String> {
    if step.expects.is_empty() || trace.succeeded {
        return None;
    }
    let idle = step.faults.iter().zip(&trace.traffic.faults).find(|(_, used)| used.fired == 0);
    match idle {
        Some((fault, _)) => Some(format!("ended before its fault fired, and so shows no fix: {fault}")),
        None if trace.stop.is_some() && step.faults.is_empty() => {
            Some("was stopped before it ended, and so shows no fix".into())
        }
        None => None,
    }
}

/// Whether the last step may have failed for want of a request. A provider can do without one that went unserved
/// in a step or in a call that succeeded.
fn needs_a_gap(traces: &[StepTrace]) -> bool {
    let tolerated: BTreeSet<String> =
        traces.iter().filter(|trace| trace.succeeded).flat_map(StepTrace::unserved).map(gap).collect();
    let trace = &traces[traces.len() - 1];
    let failed: Vec<&Call> =
        trace.calls.iter().filter(|call| !call.answered || !call.errors.is_empty()).collect();
    let may_matter =
        |exchange: &Exchange| failed.is_empty() || failed.iter().any(|call| call.spans(exchange.start));
    trace.unserved().any(|exchange| may_matter(exchange) && !tolerated.contains(&gap(exchange)))
}

impl StepTrace {
    fn unserved(&self) -> impl Iterator<Item = &Exchange> {
        self.traffic.exchanges.iter().filter(|exchange| exchange.served_by == Server::Nobody)
    }
}

fn gap(exchange: &Exchange) -> String {
    let name = format!("{} on {}", exchange.operation, exchange.request.host());
    let mismatch = exchange.reply.as_ref().and_then(|reply| header(&reply.headers, MISMATCH_HEADER));
    mismatch.map_or(name.clone(), |why| format!("{name} ({why})"))
}

fn idle_faults(step: &Step, trace: &StepTrace) -> Vec<String> {
    let idle = step.faults.iter().zip(&trace.traffic.faults).filter_map(|(fault, used)| match used.fired {
        0 => Some(format!("has a fault that never fired: {fault}")),
        _ if used.idle_paths.is_empty() => None,
        _ => Some(format!("has a fault whose path {} selected nothing: {fault}", used.idle_paths.join(", "))),
    });
    idle.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::testing::{call, exchange};
    use crate::scenario::parse_faults;
    use crate::trace::{Death, Decoy, Dial, Exchange, FaultUse, Limit, Stop};

    fn expecting(kind: Option<Kind>, matches: &str) -> Scenario {
        let expects = vec![Expect { kind, matches: Some(matches.into()) }];
        Scenario { steps: vec![Step { expects, ..Step::default() }], ..Scenario::default() }
    }

    fn crashed() -> StepTrace {
        let death = Death { provider: "aws".into(), status: "SIGSEGV".into(), ..Death::default() };
        StepTrace {
            deaths: vec![death],
            output: "Error: Plugin did not respond\n".into(),
            ..StepTrace::default()
        }
    }

    fn failed() -> StepTrace {
        StepTrace { output: "Error: it is refused\n".into(), ..StepTrace::default() }
    }

    #[test]
    fn a_step_whose_expect_matches_may_fail_and_its_other_findings_are_notes() {
        let mut trace = crashed();
        trace.traffic.dials.push(Dial {
            place: Decoy::Localhost,
            address: "a".into(),
            at: Default::default(),
        });
        let verdict = judge(&expecting(Some(Kind::Panic), "SIGSEGV"), &[trace], false);
        assert_eq!(verdict.problems, [""; 0]);
        assert_eq!((verdict.findings[0].kind, verdict.notes[0].kind), (Kind::Panic, Kind::Misdirected));
    }

    #[test]
    fn a_crash_is_no_ordinary_error() {
        assert_eq!(judge(&expecting(None, "refused"), &[failed()], false).problems, [""; 0]);
        assert_eq!(
            judge(&expecting(None, "."), &[crashed()], false).problems[0],
            "found no error that matches /./"
        );
    }

    #[test]
    fn a_fixed_provider_may_give_an_error_but_no_panic_of_any_kind() {
        let scenario = expecting(Some(Kind::Panic), "somewhereElse");
        assert_eq!(judge(&scenario, &[failed()], true).problems, [""; 0]);
        assert_eq!(
            judge(&scenario, &[crashed()], true).problems,
            ["has an unexpected panic: aws ended: SIGSEGV"]
        );
    }

    #[test]
    fn a_bug_that_is_an_ordinary_error_is_fixed_when_the_error_is_gone() {
        let (scenario, passed) =
            (expecting(None, "refused"), StepTrace { succeeded: true, ..StepTrace::default() });
        assert_eq!(judge(&scenario, &[passed], true).problems, [""; 0]);
        assert_eq!(
            judge(&scenario, &[failed()], true).problems,
            ["still has the error that matches /refused/"]
        );
    }

    #[test]
    fn a_fixed_provider_must_get_through_the_steps_before_the_bug() {
        let mut scenario = expecting(Some(Kind::Panic), ".");
        scenario.steps.insert(0, Step::default());
        assert_eq!(judge(&scenario, &[failed()], true).problems, ["failed"]);
    }

    #[test]
    fn a_step_that_ends_before_the_place_of_the_bug_shows_no_fix() {
        let mut scenario = expecting(Some(Kind::Panic), ".");
        let stop = Some(Stop { limit: Limit::Repeats(6), at: Default::default(), cli_dump: None });
        let verdict = judge(&scenario, &[StepTrace { stop, ..failed() }], true);
        assert_eq!(verdict.problems, ["was stopped before it ended, and so shows no fix"]);

        scenario.steps[0].faults =
            parse_faults("test", "fault {\nrequest = \"GET /a\"\nstatus = 500\n}").unwrap();
        for (succeeded, fired, is_met) in [(false, 0, false), (false, 1, true), (true, 0, true)] {
            let mut trace = StepTrace { succeeded, ..failed() };
            trace.traffic.faults.push(FaultUse { fired, ..FaultUse::default() });
            assert_eq!(judge(&scenario, &[trace], true).problems.is_empty(), is_met);
        }
    }

    #[test]
    fn a_fault_that_never_fires_fails_the_scenario() {
        let faults = parse_faults("test", "fault {\nrequest = \"GET /a\"\nstatus = 500\n}").unwrap();
        let scenario = Scenario { steps: vec![Step { faults, ..Step::default() }], ..Scenario::default() };
        let mut trace = StepTrace { succeeded: true, ..StepTrace::default() };
        trace.traffic.faults.push(FaultUse::default());
        assert!(
            judge(&scenario, &[trace], false).problems[0].starts_with("has a fault that never fired: GET /a")
        );
    }

    #[test]
    fn a_gap_that_the_provider_has_done_without_hides_no_crash() {
        let mut traces = [StepTrace { succeeded: true, ..StepTrace::default() }, crashed()];
        for trace in &mut traces {
            trace.traffic.exchanges.push(Exchange { served_by: Server::Nobody, ..exchange("GET", "op", 0) });
        }
        let scenario = Scenario { steps: vec![Step::default(); 2], ..Scenario::default() };
        assert_eq!(judge(&scenario, &traces, false).findings[0].kind, Kind::Panic);
        traces[1].calls =
            vec![call("ConfigureProvider", "a", 0, 1), Call { answered: false, ..call("Apply", "a", 2, 3) }];
        assert_eq!(judge(&scenario, &traces[1..], false).findings[0].kind, Kind::Panic);
    }

    #[test]
    fn a_crash_after_an_unserved_request_is_reported_as_a_gap() {
        let mut trace = crashed();
        trace
            .traffic
            .exchanges
            .push(Exchange { served_by: Server::Nobody, ..exchange("GET", "iam.GetRole", 0) });
        let verdict =
            judge(&Scenario { steps: vec![Step::default()], ..Scenario::default() }, &[trace], false);
        assert_eq!(verdict.findings, []);
        assert!(verdict.problems[0].ends_with("iam.GetRole on api.test"), "{:?}", verdict.problems);
    }
}
