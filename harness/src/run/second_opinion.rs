//! Keeps a derived cloud's thin replies from showing as crashes in a plain folder, whose owner has asked for none.
//!
//! The folder runs again with every described field in those replies. A crash that comes again is the provider's.

use std::collections::BTreeSet;

use super::Prepared;
use crate::base::error::Result;
use crate::gateway::thinness::Filled;
use crate::oracle::Finding;
use crate::oracle::outcome::Outcome;
use crate::scenario::Kind;

/// Each run may get as far as the next thin reply.
const MOST_RERUNS: usize = 3;
const EXCUSE: &str = "it did not come again when the derived replies had every described field";

/// The first crash that follows a thin reply, and the derived reads that its call may have made.
fn thin_crash(outcome: &Outcome) -> Option<(Finding, BTreeSet<String>)> {
    outcome.steps().find_map(|(_, trace, verdict)| {
        let exchanges = &trace.traffic.exchanges;
        let thin = Vec::from_iter(exchanges.iter().filter(|it| !it.lacks.is_empty()));
        let crash =
            verdict.findings.iter().find(|it| it.kind == Kind::Panic && it.derived_cloud.is_some())?;
        let call = crash.call.and_then(|at| trace.calls.get(at));
        let reads = exchanges.iter().filter(|it| {
            it.is_read()
                && it.derived_service() == crash.derived_cloud.as_deref()
                && call.is_some_and(|call| call.spans(it.start))
        });
        let operations = reads.chain(thin.iter().copied()).map(|it| it.operation.clone()).collect();
        (!thin.is_empty()).then(|| (crash.clone(), operations))
    })
}

/// Makes notes of the crash, and of what else its step has found, since a crash ends the other calls too. The step stays
/// unmet.
fn excuse(outcome: &mut Outcome, crash: &Finding) {
    for verdict in outcome.verdicts.iter_mut().filter(|it| it.findings.contains(crash)) {
        let excused = |finding| Finding { excuse: Some(EXCUSE.into()), ..finding };
        verdict.notes.extend(verdict.findings.drain(..).map(excused));
        verdict.problems =
            vec![format!("crashed on {}; a correction can add what is missing", crash.trigger)];
    }
}

/// What is made up may itself be more than a provider can take, so a further run counts only if it is met.
pub(super) fn run(prepared: &mut Prepared, once: impl Fn(&Prepared) -> Result<Outcome>) -> Result<Outcome> {
    let mut first = once(prepared)?;
    let Some((crash, operations)) = thin_crash(&first) else { return Ok(first) };
    prepared.job.filled = Filled { operations, lists: crash.signature.contains("out of range") };
    for _ in 0..MOST_RERUNS {
        let mut again = once(prepared)?;
        first.wall_time += again.wall_time;
        if again.findings().chain(again.notes()).any(|it| it.is_same_bug(&crash)) {
            return Ok(first);
        }
        if again.is_met() {
            let (site, trigger) = (&crash.site, &crash.trigger);
            again.cautions.push(format!(
                "a first run crashed at {site} on {trigger}, so this run has made up more fields"
            ));
            return Ok(Outcome { wall_time: first.wall_time, ..again });
        }
        let filled = &mut prepared.job.filled.operations;
        match thin_crash(&again) {
            Some((_, further)) if !further.is_subset(filled) => filled.extend(further),
            _ => break,
        }
    }
    excuse(&mut first, &crash);
    Ok(first)
}
