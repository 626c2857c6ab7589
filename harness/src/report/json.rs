//! The JSON of `provoke run`. Fields are only ever added.

use serde_json::{Value, json};

use crate::oracle::outcome::Outcome;
use crate::oracle::{output, plan_lines};
use crate::trace::Binary;

pub(crate) fn scenario(outcome: &Outcome) -> Value {
    let steps = outcome.steps().map(|(step, trace, verdict)| {
        json!({
            "name": step.name,
            "command": step.command,
            "succeeded": trace.succeeded,
            "wall_seconds": trace.wall_time.as_secs_f64(),
            "virtual_seconds": trace.virtual_time.as_secs_f64(),
            "cpu_seconds": trace.cpu_time.as_secs_f64(),
            "requests": trace.traffic.exchanges.len(),
            "errors": verdict.errors,
            "error_places": output::places(&trace.output, &verdict.errors),
            "gaps": verdict.gaps,
            "plan": plan_lines::lines(step, trace),
            "presumed": trace.traffic.presumed,
        })
    });
    let mut scenario = json!({
        "name": outcome.scenario.name,
        "title": outcome.scenario.title,
        "verdict": if outcome.is_met() { "met" } else { "unmet" },
        "wall_seconds": outcome.wall_time.as_secs_f64(),
        "virtual_seconds": outcome.virtual_time().as_secs_f64(),
        "findings": outcome.findings().collect::<Vec<_>>(),
        "notes": outcome.notes().collect::<Vec<_>>(),
        "problems": outcome.problems(),
        "isolation": outcome.trace.isolation,
        "binaries": Binary::in_results(&outcome.trace.binaries),
        "steps": steps.collect::<Vec<_>>(),
    });
    if !outcome.warnings().is_empty() {
        scenario["warnings"] = outcome.warnings().into();
    }
    if let Some(scale) = &outcome.scenario.scale {
        scenario["scale"] =
            json!({"variable": scale.variable, "sizes": scale.sizes, "requests": outcome.growth});
    }
    scenario
}

pub(crate) fn skipped(name: &str, reason: &str) -> Value {
    json!({"name": name, "verdict": "skipped", "reason": reason, "wall_seconds": 0.0, "virtual_seconds": 0.0, "findings": []})
}
