//! `perpetual-diff`: a plan straight after a good apply is not empty, with the same inputs and no fault.

use super::output::{PlannedChange, planned_changes, split_address};
use super::{Evidence, Finding};
use crate::scenario::{Command, Kind};

pub(super) fn find(evidence: &Evidence) -> Vec<Finding> {
    let (step, Some((apply, applied))) = (evidence.step, evidence.previous) else { return Vec::new() };
    let comparable = apply.command == Command::Apply
        && applied.succeeded
        && matches!(step.command, Command::Plan | Command::Apply | Command::Show)
        && (&step.variables, &step.var_files, &step.env, &step.targets)
            == (&apply.variables, &apply.var_files, &apply.env, &apply.targets)
        && step.config.is_none()
        && step.replace.is_empty()
        && step.faults.is_empty()
        && apply.faults.is_empty();
    if !comparable {
        return Vec::new();
    }
    let changes = planned_changes(&evidence.trace.output);
    // What is unknown until apply mostly follows from another change, in this resource or in another.
    let known: Vec<Finding> = changes.iter().flat_map(|change| of_change(change, false)).collect();
    if known.is_empty() { changes.iter().flat_map(|change| of_change(change, true)).collect() } else { known }
}

fn of_change(change: &PlannedChange, unknowns_too: bool) -> Vec<Finding> {
    let (resource_type, _) = split_address(&change.address);
    let heading = format!("{} {}", change.address, change.action);
    let finding = |attribute: &str, evidence| {
        Finding::new(Kind::PerpetualDiff, format!("{resource_type}{attribute}"), evidence, None)
    };
    if change.action.starts_with("will be created") || change.action.starts_with("will be destroyed") {
        return vec![finding(" (the whole resource)", vec![heading])];
    }
    let forces = |line: &str| line.ends_with("# forces replacement");
    let any_forces = change.attributes.iter().any(|(_, line)| forces(line));
    let follows = |path: &str| {
        let lines = change.attributes.iter().filter(|(other, _)| other == path);
        change.unknown.iter().any(|outer| path == outer || path.starts_with(&format!("{outer}.")))
            || lines.into_iter().all(|(_, line)| {
                // SDKv2 turns null into empty wherever a resource has some other change.
                line.contains("(known after apply)") || line.ends_with("= {}") || line.ends_with("= []")
            })
    };
    let causes = change
        .attributes
        .iter()
        .filter(|(path, line)| (unknowns_too || !follows(path)) && (forces(line) || !any_forces));
    let mut found: Vec<Finding> = causes
        .map(|(path, line)| finding(&format!(".{path}"), vec![heading.clone(), line.clone()]))
        .collect();
    if found.is_empty() && unknowns_too {
        found.push(finding(" (nothing that the plan shows)", vec![heading]));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::testing::judge;
    use crate::scenario::Step;
    use crate::trace::StepTrace;

    fn after_apply(plan: Step) -> Vec<String> {
        let output = "will perform the following actions:\n  # a_b.c will be updated in-place\n  ~ resource \"a_b\" \"c\" {\n      \
                      ~ meta = [\n          - {\n              - x = 1\n            },\n        ] -> (known after apply)\n      \
                      ~ id = \"1\" -> (known after apply)\n      ~ version = \"v1\" -> \"1\"\n    }\nPlan: 1";
        let applied = StepTrace { succeeded: true, ..StepTrace::default() };
        judge(
            find,
            &[
                (Step::default(), applied),
                (plan, StepTrace { output: output.into(), ..StepTrace::default() }),
            ],
        )
    }

    #[test]
    fn the_attribute_that_causes_the_diff_is_named_and_those_that_follow_are_not() {
        assert_eq!(after_apply(Step { command: Command::Plan, ..Step::default() }), ["a_b.version"]);
    }

    #[test]
    fn a_plan_with_other_inputs_may_have_changes() {
        let variables = [("n".into(), 2.into())].into();
        assert!(after_apply(Step { command: Command::Plan, variables, ..Step::default() }).is_empty());
    }
}
