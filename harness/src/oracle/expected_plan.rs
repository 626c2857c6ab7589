//! `expect "plan"`, which is no finding.

use regex::Regex;

use super::cause::some_of;
use super::plan_lines;
use crate::scenario::{Scenario, Step};
use crate::trace::StepTrace;

/// The last step's `expect "plan"` blocks that do not hold. What a scenario expects from its bug on need not hold once
/// that is fixed. If it expects nothing but plans and names a fix, its last plan is the bug.
pub(super) fn unmet(scenario: &Scenario, steps: &[Step], trace: &StepTrace, fixed: bool) -> Vec<String> {
    let (step, later) = (&steps[steps.len() - 1], &scenario.steps[steps.len()..]);
    if step.plans.is_empty() || (fixed && steps.iter().any(|it| !it.expects.is_empty())) {
        return Vec::new();
    }
    let lines = plan_lines::lines(step, trace);
    let holds = |pattern: &&String| {
        let found =
            Regex::new(&format!("(?m){pattern}")).is_ok_and(|regex| regex.is_match(&lines.join("\n")));
        found && !lines.is_empty()
    };
    let names_a_fix = scenario.providers.iter().any(|it| it.fixed_in.is_some());
    if fixed && names_a_fix && later.iter().all(|it| it.plans.is_empty() && it.expects.is_empty()) {
        let is_still_there = step.plans.iter().all(|it| holds(&it));
        return Vec::from_iter(
            is_still_there.then(|| format!("still has the plan that matches /{}/", step.plans[0])),
        );
    }
    let shown =
        if lines.is_empty() { "it made none".into() } else { format!("it has: {}", some_of(&lines, "; ")) };
    step.plans
        .iter()
        .filter(|it| !holds(it))
        .map(|it| format!("has no plan that matches /{it}/; {shown}"))
        .collect()
}
