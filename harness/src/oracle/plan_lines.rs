//! A step's plan as a result: a line for each change, and their counts.

use std::sync::LazyLock;

use regex::Regex;

use crate::scenario::{Command, Step};
use crate::trace::{PlannedChange, StepTrace};

const NO_CHANGES: &str = "no changes";
const VERBS: [&str; 4] = ["create", "update", "replace", "delete"];

/// `None` for what changes only state, as an import or a `removed` block does.
fn line(change: &PlannedChange) -> Option<String> {
    let verb = match &*change.action {
        action if action.contains("be replaced") => "replace",
        action if action.contains("be created") => "create",
        action if action.contains("be updated") => "update",
        action if action.contains("will be destroyed") => "delete",
        _ => return None,
    };
    let mut paths = Vec::new();
    for (path, line) in &change.lines {
        let counts = verb == "update" || (verb == "replace" && line.ends_with("# forces replacement"));
        if counts && !path.is_empty() && !paths.contains(&path.as_str()) {
            paths.push(path.as_str());
        }
    }
    let colon = if paths.is_empty() { "" } else { ": " };
    Some(format!("{verb} {}{colon}{}", change.address, paths.join(", ")))
}

/// Before 0.14 an apply prints no plan, and only says what it does.
fn done(output: &str) -> Vec<String> {
    static DOING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^(\S.*?): (Creating|Modifying|Destroying)\.\.\.").expect("valid"));
    let mut verbs = std::collections::BTreeMap::new();
    for (_, [address, doing]) in DOING.captures_iter(output).map(|found| found.extract()) {
        let verb = match doing {
            "Creating" => "create",
            "Modifying" => "update",
            _ => "delete",
        };
        verbs.entry(address).and_modify(|verb| *verb = "replace").or_insert(verb);
    }
    verbs.into_iter().map(|(address, verb)| format!("{verb} {address}")).collect()
}

/// Empty if the step has made no plan.
pub(crate) fn lines(step: &Step, trace: &StepTrace) -> Vec<String> {
    let lines = match trace.plan.is_empty() {
        true => done(&trace.output),
        false => trace.plan.iter().filter_map(line).collect(),
    };
    let has_planned = trace.succeeded && !matches!(step.command, Command::Refresh | Command::Import);
    if lines.is_empty() && has_planned { vec![NO_CHANGES.into()] } else { lines }
}

/// Such as `2 to create, 1 to replace`.
pub(crate) fn counts(lines: &[String]) -> Option<String> {
    let counted = VERBS.map(|verb| (lines.iter().filter(|line| line.starts_with(verb)).count(), verb));
    let parts = Vec::from_iter(
        counted.iter().filter(|(count, _)| *count > 0).map(|(n, verb)| format!("{n} to {verb}")),
    );
    if parts.is_empty() { lines.first().cloned() } else { Some(parts.join(", ")) }
}

/// Whether the step's plan has a change for the resource at an address.
pub(super) fn names(step: &Step, trace: &StepTrace, address: &str) -> bool {
    let is_about = |line: &String| {
        let rest = line.split_once(' ').and_then(|(_, rest)| rest.strip_prefix(address));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
    };
    trace.plan.iter().any(|change| change.address == address) || lines(step, trace).iter().any(is_about)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_that_is_only_forgotten_is_no_change() {
        let of = |action: &str| {
            line(&PlannedChange { address: "a.b".into(), action: action.into(), ..Default::default() })
        };
        assert_eq!(of("will be removed from the OpenTofu state but will not be destroyed"), None);
        assert_eq!(of("will be destroyed").unwrap(), "delete a.b");
    }
}
