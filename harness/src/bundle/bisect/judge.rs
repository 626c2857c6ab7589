//! Whether one build has a bug, lacks it, or cannot say.

use super::Verdict;
use crate::oracle::bug::Bug;
use crate::oracle::outcome::Outcome;
use crate::scenario::Kind;
use crate::trace::method::is_validation;

/// The verdict and its reason. A newer build that refuses the input has been fixed, whereas an older one does
/// not know it yet.
pub(crate) fn judge(outcome: &Outcome, bug: &Bug, is_newer: bool) -> (Verdict, String) {
    if let Some(finding) = outcome.finding_of(bug) {
        return (Verdict::Bad, finding.signature);
    }
    let reached = outcome.steps().find(|(step, ..)| step.name == bug.step);
    let Some((step, trace, verdict)) = reached.or_else(|| outcome.steps().last()) else {
        return (Verdict::Skipped, "no step ran".into());
    };
    let error = verdict.errors.first().map_or("no diagnostic", String::as_str);
    let is_idle = trace.traffic.faults.iter().any(|fault| fault.fired == 0);
    let mut findings = verdict.findings.iter().chain(&verdict.notes);
    let mut refusals =
        trace.calls.iter().filter(|call| call.resource_type.is_some() && !call.errors.is_empty());
    let refused = refusals.any(|call| is_newer || !is_validation(&call.method));
    let skip = |why: String| (Verdict::Skipped, format!("step {:?} {why}", step.name));
    if let Some(other) = findings.find(|it| matches!(it.kind, Kind::Panic | Kind::Stall) && !trace.succeeded)
    {
        skip(format!("has another {}: {}", other.kind, other.signature))
    } else if let Some(gap) = verdict.gaps.first().filter(|_| !trace.succeeded) {
        skip(format!("needs {gap}, which provoke does not serve"))
    } else if step.name != bug.step || (!trace.succeeded && (!refused || is_idle)) {
        skip(format!("fails: {error}"))
    } else if !trace.succeeded && bug.expect.kind.is_none() {
        skip(format!("has another error: {error}"))
    } else if !trace.succeeded {
        (Verdict::Good, format!("it gives an ordinary error: {error}"))
    } else if is_idle {
        (Verdict::Good, "it never makes the request that the fault is on".into())
    } else {
        (Verdict::Good, "it succeeds".into())
    }
}
