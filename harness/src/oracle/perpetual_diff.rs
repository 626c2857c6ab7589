//! `perpetual-diff`: a plan straight after a good apply is not empty, with the same inputs and no fault.

use super::output::split_address;
use super::{Evidence, Finding, blame};
use crate::scenario::{Command, Kind};
use crate::trace::{PlannedChange, StepTrace};

const ASKED_FOR: &str = "the configuration asks for this change";

pub(super) fn find(evidence: &Evidence) -> Vec<Finding> {
    let (step, Some((apply, applied))) = (evidence.step, evidence.previous) else { return Vec::new() };
    let earlier = evidence.scenario.steps.iter().take_while(|other| other.name != step.name);
    let comparable = apply.command == Command::Apply
        && applied.succeeded
        && matches!(step.command, Command::Plan | Command::Apply | Command::Show)
        && (&step.variables, &step.var_files, &step.env, &step.targets)
            == (&apply.variables, &apply.var_files, &apply.env, &apply.targets)
        && step
            .config
            .as_ref()
            .is_none_or(|config| Some(config) == earlier.filter_map(|it| it.config.as_ref()).last())
        && step.replace.is_empty()
        && step.faults.is_empty()
        && apply.faults.is_empty();
    if !comparable {
        return Vec::new();
    }
    let (plan, steps) = (&evidence.trace.plan, (applied, evidence.trace));
    let mut findings: Vec<_> = plan.iter().map(|change| of_change(change, false, steps)).collect();
    // What is unknown until apply mostly follows from another change, in this resource or in another.
    if findings.iter().flatten().all(|finding| finding.excuse.is_some()) {
        for (found, change) in findings.iter_mut().zip(plan).filter(|(found, _)| found.is_empty()) {
            *found = of_change(change, true, steps);
        }
    }
    findings.concat()
}

fn of_change(change: &PlannedChange, unknowns_too: bool, steps: (&StepTrace, &StepTrace)) -> Vec<Finding> {
    let (resource_type, _) = split_address(&change.address);
    let heading = format!("{} {}", change.address, change.action);
    let finding = |attribute: &str, evidence| {
        let top = attribute.split('.').nth(1).unwrap_or_default();
        let is_asked_for = change.action.contains("replace_triggered_by")
            || blame::is_asked_for(&change.address, &resource_type, top, steps);
        let excuse = if is_asked_for {
            Some(ASKED_FOR.into())
        } else {
            blame::stand_in_for_type(&resource_type, steps.1)
        };
        Finding {
            excuse,
            ..Finding::new(Kind::PerpetualDiff, format!("{resource_type}{attribute}"), evidence, None)
        }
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
    use serde_json::json;

    use super::*;
    use crate::oracle::findings;
    use crate::oracle::testing::{call, exchange, trace};
    use crate::plugin::protocol::PLAN;
    use crate::scenario::{Scenario, Step};
    use crate::trace::{Asked, Call, Exchange, Instance, Server};

    /// A step in which the provider is asked for a resource `a_b.c` with these settings.
    fn asking(settings: &[(&str, u64)]) -> StepTrace {
        let settings = settings.iter().map(|(name, digest)| (name.to_string(), *digest)).collect();
        let asked = Some(Asked { id: Some("1".into()), settings });
        let attributes = json!({"id": "1"});
        let state = vec![Instance { address: "a_b.c".into(), attributes, ..Instance::default() }];
        StepTrace {
            succeeded: true,
            state,
            ..trace(vec![Call { asked, ..call(PLAN, "a_b", 0, 1) }], Vec::new())
        }
    }

    fn changing(lines: &[(&str, &str)], trace: StepTrace) -> StepTrace {
        let change = PlannedChange {
            address: "a_b.c".into(),
            action: "will be updated in-place".into(),
            attributes: lines.iter().map(|(path, line)| (path.to_string(), line.to_string())).collect(),
            unknown: vec!["meta".into()],
        };
        StepTrace { plan: vec![change], ..trace }
    }

    /// Each signature, and its excuse.
    fn found(apply: Step, plan: Step, planned: StepTrace) -> Vec<String> {
        let steps = vec![apply, Step { name: "plan".into(), command: Command::Plan, ..plan }];
        let traces = [asking(&[("version", 1), ("tags", 1)]), planned];
        let found = findings(&Scenario { steps, ..Scenario::default() }, &traces).into_iter();
        found
            .map(|it| it.excuse.map_or(it.signature.clone(), |why| format!("{}: {why}", it.signature)))
            .collect()
    }

    fn version_differs() -> StepTrace {
        let lines = [
            ("meta.x", "- x = 1"),
            ("id", "~ id = \"1\" -> (known after apply)"),
            ("version", "~ version = 1 -> 2"),
        ];
        changing(&lines, asking(&[("version", 1), ("tags", 1)]))
    }

    #[test]
    fn the_attribute_that_causes_the_diff_is_named_and_those_that_follow_are_not() {
        assert_eq!(found(Step::default(), Step::default(), version_differs()), ["a_b.version"]);
    }

    #[test]
    fn a_plan_with_other_inputs_may_have_changes() {
        let variables = [("n".into(), 2.into())].into();
        assert!(found(Step::default(), Step { variables, ..Step::default() }, version_differs()).is_empty());
    }

    #[test]
    fn naming_the_applys_configuration_again_is_no_other_input() {
        let with = |folder: &str| Step { config: Some(folder.into()), ..Step::default() };
        assert_eq!(found(with("next"), with("next"), version_differs()), ["a_b.version"]);
        assert!(found(with("next"), with("later"), version_differs()).is_empty());
    }

    #[test]
    fn a_setting_that_changes_excuses_itself_and_what_is_computed_but_no_other_setting() {
        let lines = ["tags", "tags_all", "version"].map(|name| (name, "~ it = 1 -> 2"));
        let planned = changing(&lines, asking(&[("version", 1), ("tags", 2)]));
        assert_eq!(
            found(Step::default(), Step::default(), planned),
            [&format!("a_b.tags: {ASKED_FOR}"), &format!("a_b.tags_all: {ASKED_FOR}"), "a_b.version"]
        );
    }

    #[test]
    fn a_diff_on_what_moto_answered_names_the_operation() {
        let mut planned = version_differs();
        planned
            .traffic
            .exchanges
            .push(Exchange { served_by: Server::Moto, ..exchange("GET", "ec2.Describe", 0) });
        assert_eq!(
            found(Step::default(), Step::default(), planned),
            ["a_b.version: it rests on moto, which answered ec2.Describe"]
        );
    }
}
