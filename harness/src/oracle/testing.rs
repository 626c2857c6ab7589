//! Small traces for the oracles' tests. Times are in seconds.

use std::time::Duration;

use serde_json::Value;

use super::{Driver, Evidence, Finding, findings};
use crate::base::http::{Reply, Request};
use crate::scenario::{Format, Scenario, Step};
use crate::trace::Action;
use crate::trace::transition::Transition;
use crate::trace::{Call, Exchange, Server, StepTrace, Traffic};

pub(super) fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

pub(super) fn call(method: &str, resource_type: &str, start: u64, end: u64) -> Call {
    let (method, resource_type) = (method.into(), Some(resource_type.into()));
    Call {
        method,
        resource_type,
        start: seconds(start),
        end: seconds(end),
        answered: true,
        ..Call::default()
    }
}

pub(super) fn exchange(method: &str, operation: &str, at: u64) -> Exchange {
    Exchange {
        request: Request::new(method, &format!("https://api.test/{operation}"), ""),
        operation: operation.into(),
        served_by: Server::Cloud("test".into()),
        reply: Some(Reply::empty(200)),
        start: seconds(at),
        end: seconds(at),
        ..Exchange::default()
    }
}

pub(super) fn sending(method: &str, body: &str, at: u64) -> Exchange {
    Exchange {
        request: Request::new(method, "https://api.test/things", body.to_string()),
        ..exchange(method, "things", at)
    }
}

pub(super) fn replying(body: &Value, at: u64) -> Exchange {
    Exchange { reply: Some(Reply::json(200, body)), ..exchange("GET", "things", at) }
}

/// A call about a resource of the type `a_b`, from the first second to the ninth.
pub(super) fn on_resource(method: &str, action: Option<Action>, transition: Transition) -> Call {
    Call { action, transition: Some(transition), ..call(method, "a_b", 1, 9) }
}

pub(super) fn trace(calls: Vec<Call>, exchanges: Vec<Exchange>) -> StepTrace {
    StepTrace { calls, traffic: Traffic { exchanges, ..Traffic::default() }, ..StepTrace::default() }
}

pub(super) fn signatures(findings: Vec<Finding>) -> Vec<String> {
    findings.into_iter().map(|finding| finding.signature).collect()
}

fn with_evidence<T>(driver: Driver, steps: &[(Step, StepTrace)], judge: impl Fn(&Evidence) -> T) -> T {
    let (steps, traces): (Vec<Step>, Vec<StepTrace>) = steps.iter().cloned().unzip();
    judge(&Evidence {
        scenario: &Scenario { format: Format::Two, ..Scenario::default() },
        driver,
        steps: &steps,
        traces: &traces,
    })
}

/// The signatures that an oracle finds in the last of some steps.
pub(super) fn judge(oracle: fn(&Evidence) -> Vec<Finding>, steps: &[(Step, StepTrace)]) -> Vec<String> {
    signatures(with_evidence(Driver::Cli, steps, oracle))
}

/// What an oracle finds in a step that stands alone.
pub(super) fn alone(oracle: fn(&Evidence) -> Vec<Finding>, trace: StepTrace) -> Vec<Finding> {
    with_evidence(Driver::Cli, &[(Step::default(), trace)], oracle)
}

/// What all the oracles find in the last of some steps.
pub(super) fn findings_of(steps: &[(Step, StepTrace)]) -> Vec<Finding> {
    with_evidence(Driver::Cli, steps, |evidence| findings(evidence, |_| false))
}

/// The signatures that the fuzzer would take up from the last of some operations.
pub(super) fn for_the_fuzzer(steps: &[(Step, StepTrace)]) -> Vec<String> {
    let mut found = with_evidence(Driver::Executor, steps, |evidence| findings(evidence, |_| false));
    found.retain(|finding| finding.excuse.is_none());
    signatures(found)
}
