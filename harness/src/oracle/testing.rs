//! Small traces for the oracles' tests. Times are in seconds.

use std::time::Duration;

use super::{Evidence, Finding};
use crate::http::{Reply, Request};
use crate::scenario::{Scenario, Step};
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

pub(super) fn trace(calls: Vec<Call>, exchanges: Vec<Exchange>) -> StepTrace {
    StepTrace { calls, traffic: Traffic { exchanges, ..Traffic::default() }, ..StepTrace::default() }
}

pub(super) fn signatures(findings: Vec<Finding>) -> Vec<String> {
    findings.into_iter().map(|finding| finding.signature).collect()
}

/// The signatures that an oracle finds in the last of some steps.
pub(super) fn judge(oracle: fn(&Evidence) -> Vec<Finding>, steps: &[(Step, StepTrace)]) -> Vec<String> {
    let mut steps = steps.iter().rev().map(|(step, trace)| (step, trace));
    let (step, trace) = steps.next().expect("there is a step");
    signatures(oracle(&Evidence { scenario: &Scenario::default(), step, trace, previous: steps.next() }))
}
