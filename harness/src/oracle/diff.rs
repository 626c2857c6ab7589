//! A plan after a good apply is not empty, with the same inputs and no fault. Straight after the apply that is a
//! `perpetual-diff`, and on another release of a provider it is an `upgrade-diff`.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::output::split_address;
use super::{Driver, Evidence, Finding, blame};
use crate::scenario::{Command, Kind, Step};
use crate::trace::method::{APPLY, PLAN};
use crate::trace::transition::{AttributeChange, Transition, overlap};
use crate::trace::{PlannedChange, StepTrace};

/// A resource that the plan changes.
struct Diff<'a> {
    kind: Kind,
    printed: &'a PlannedChange,
    resource_type: String,
    /// Its plan. Resources of one type that have no id cannot be told apart, so there may be several.
    plans: Vec<&'a Transition>,
    /// Its plans and applies in the step before.
    applied: Vec<&'a Transition>,
}

pub(super) fn perpetual(evidence: &Evidence) -> Vec<Finding> {
    match comparable_apply(evidence) {
        Some([applied]) if upgrades(applied, evidence.trace()).is_empty() => {
            find(Kind::PerpetualDiff, applied, evidence)
        }
        _ => Vec::new(),
    }
}

/// Only the first plan on the new release is judged.
pub(super) fn of_upgrade(evidence: &Evidence) -> Vec<Finding> {
    let Some([applied, between @ ..]) = comparable_apply(evidence) else { return Vec::new() };
    let changed = upgrades(applied, evidence.trace());
    let (older, newer): (Vec<_>, Vec<_>) = between.iter().partition(|it| upgrades(applied, it).is_empty());
    if changed.is_empty() || newer.iter().any(|it| !it.plan.is_empty()) {
        return Vec::new();
    }
    let mut findings = find(Kind::UpgradeDiff, applied, evidence);
    for finding in &mut findings {
        let mut old = older.iter().flat_map(|it| &it.plan);
        if old.any(|change| has_line_for(change, &finding.site)) {
            finding.excuse = Some(blame::OLDER_RELEASE_TOO.into());
        }
        let parts =
            [format!("an upgrade from {}", changed.join(" and ")), std::mem::take(&mut finding.trigger)];
        finding.trigger = parts.join("; ").trim_end_matches("; ").into();
    }
    findings
}

fn has_line_for(change: &PlannedChange, site: &str) -> bool {
    let (resource_type, _) = split_address(&change.address);
    site.starts_with(&format!("{resource_type} ("))
        || change.lines.iter().any(|(path, _)| overlap(&format!("{resource_type}.{path}"), site))
}

/// Each release of one step that a later step does not run on, such as `aws 5.100.0`.
fn upgrades(earlier: &StepTrace, later: &StepTrace) -> Vec<String> {
    let changed =
        earlier.providers.iter().zip(&later.providers).filter(|(old, new)| old.sha256 != new.sha256);
    changed.map(|(old, _)| format!("{} {}", old.name, old.version)).collect()
}

fn find(kind: Kind, applied: &StepTrace, evidence: &Evidence) -> Vec<Finding> {
    let trace = evidence.trace();
    let (now, before) = (transitions(trace), transitions(applied));
    let diff = |printed| Diff::new(kind, printed, applied, &now, &before);
    let diffs: Vec<Diff> = trace.plan.iter().map(diff).collect();
    let mut findings: Vec<_> = diffs.iter().map(|diff| diff.findings(false, applied, evidence)).collect();
    // What is unknown until apply mostly follows from another change, in this resource or in another.
    if findings.iter().flatten().all(|finding| finding.excuse.is_some()) {
        for (found, diff) in findings.iter_mut().zip(&diffs).filter(|(found, _)| found.is_empty()) {
            *found = diff.findings(true, applied, evidence);
        }
    }
    findings.concat()
}

/// The traces from the last apply up to the last step, if that apply was good, and the last step plans a change though
/// nothing but a release can have made one.
fn comparable_apply<'a>(evidence: &Evidence<'a>) -> Option<&'a [StepTrace]> {
    let (step, last) = (evidence.step(), evidence.traces.len() - 1);
    if evidence.trace().plan.is_empty()
        || !matches!(step.command, Command::Plan | Command::Apply | Command::Show)
    {
        return None;
    }
    let only_looks = |it: &Step| matches!(it.command, Command::Plan | Command::Show | Command::Refresh);
    let at = evidence.steps[..last].iter().rposition(|it| !only_looks(it))?;
    let apply = &evidence.steps[at];
    let config = evidence.steps[..=at].iter().rev().find_map(|it| it.config.as_ref());
    let is_alike = |it: &Step| {
        (&it.variables, &it.var_files, &it.env, &it.targets)
            == (&apply.variables, &apply.var_files, &apply.env, &apply.targets)
            && it.config.as_ref().is_none_or(|other| Some(other) == config)
            && it.replace.is_empty()
            && it.faults.is_empty()
            && it.outside.is_empty()
    };
    let is_good = apply.command == Command::Apply
        && evidence.traces[at].succeeded
        && apply.faults.is_empty()
        && !apply.has_drift();
    (is_good && evidence.steps[at + 1..=last].iter().all(is_alike)).then(|| &evidence.traces[at..last])
}

/// Whether any block on the way sets what is at a path. A block that is not written arrives as an empty list.
fn is_set(config: &Value, path: &str) -> bool {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    match config {
        Value::Null => false,
        Value::Array(items) => items.iter().any(|item| is_set(item, path)),
        Value::Object(fields) if fields.contains_key(name) => is_set(&fields[name], rest),
        _ => true,
    }
}

/// The plans and applies of a step, by their resource's type and id.
type Transitions<'a> = HashMap<(String, Option<String>), Vec<&'a Transition>>;

fn transitions(trace: &StepTrace) -> Transitions<'_> {
    let mut all = Transitions::new();
    for call in &trace.calls {
        if let Some(transition) = call.transition_of(PLAN).or(call.transition_of(APPLY)) {
            all.entry((call.resource_type.clone().unwrap_or_default(), transition.id()))
                .or_default()
                .push(transition);
        }
    }
    all
}

impl<'a> Diff<'a> {
    fn new(
        kind: Kind,
        printed: &'a PlannedChange,
        applied: &StepTrace,
        now: &Transitions<'a>,
        before: &Transitions<'a>,
    ) -> Self {
        let (resource_type, _) = split_address(&printed.address);
        // A provider hears of no address, and each workspace may hold a resource at this one.
        let held = applied.state.iter().filter(|instance| instance.address == printed.address);
        let mut keys = held.map(|it| (resource_type.clone(), it.attributes["id"].as_str().map(String::from)));
        let key = keys.find(|key| now.contains_key(key));
        let among =
            |all: &Transitions<'a>| key.as_ref().and_then(|key| all.get(key)).cloned().unwrap_or_default();
        Self { kind, printed, plans: among(now), applied: among(before), resource_type }
    }

    fn findings(&self, unknowns_too: bool, applied: &StepTrace, evidence: &Evidence) -> Vec<Finding> {
        if self.printed.is_create_or_delete() {
            let mut finding = self.of_whole("the whole resource", evidence);
            // A resource that was made without an id is dropped with no request.
            finding.excuse = finding.excuse.or_else(|| blame::guessed_for_type(&self.resource_type, applied));
            return vec![finding];
        }
        let is_shown = |change: &AttributeChange| {
            evidence.driver == Driver::Executor
                || self.printed.lines.iter().any(|(path, _)| overlap(path, &change.path))
        };
        let mut plans = self.plans.clone();
        plans.retain(|plan| plan.changes.iter().any(is_shown));
        let stand_in = self.printed.as_transition();
        if plans.is_empty() {
            plans.push(&stand_in);
        }
        let mut found = Vec::new();
        for plan in plans {
            let shown = Vec::from_iter(plan.changes.iter().filter(|change| is_shown(change)));
            let forces = |change: &AttributeChange| {
                // SDKv2 names `id` whenever it replaces.
                change.path != "id" && plan.replacing.iter().any(|path| overlap(path, &change.path))
            };
            let any_forces = shown.iter().any(|change| forces(change));
            for change in shown {
                if (unknowns_too || !change.kind.follows_from_others()) && (forces(change) || !any_forces) {
                    found.extend(self.of_attribute(change, plan, applied, evidence));
                }
            }
        }
        if found.is_empty() && unknowns_too {
            found.push(self.of_whole("nothing that the plan shows", evidence));
        }
        found
    }

    fn finding(&self, signature: String, path: &str, evidence: &Evidence) -> Finding {
        // No provider has a say in the CLI's own resources.
        let is_asked_for = self.printed.is_triggered_by_another()
            || self.resource_type.starts_with("terraform_")
            || self
                .plans
                .iter()
                .any(|plan| blame::is_asked_for(path, &self.applied, plan, self.kind == Kind::UpgradeDiff));
        let excuse = match is_asked_for {
            true => Some(blame::ASKED_FOR.into()),
            false => blame::stand_in_for_type(&self.resource_type, evidence.trace()),
        };
        let heading = format!("{} {}", self.printed.address, self.printed.action);
        let resource_type = Some(self.resource_type.clone());
        Finding { excuse, resource_type, ..Finding::new(self.kind, signature, vec![heading], None) }
    }

    fn of_whole(&self, what: &str, evidence: &Evidence) -> Finding {
        self.finding(format!("{} ({what})", self.resource_type), "", evidence)
    }

    /// A signature has the path that the CLI prints, which may go on into a string of JSON or stop at a block.
    fn of_attribute(
        &self,
        change: &AttributeChange,
        plan: &Transition,
        applied: &StepTrace,
        evidence: &Evidence,
    ) -> Vec<Finding> {
        let (resource_type, path) = (&self.resource_type, &change.path);
        let mut finding = self.finding(format!("{resource_type}.{path}"), path, evidence);
        if !plan.config.is_null() {
            finding.trigger = match is_set(&plan.config.decode(), path) {
                true => format!("{path}, as configured"),
                false => format!("{path} is left out"),
            };
        }
        if evidence.driver == Driver::Executor {
            finding.excuse = finding
                .excuse
                .or_else(|| blame::default_that_a_mock_lacks(change, applied, evidence.trace()));
            return vec![finding];
        }
        let printed_paths = self.printed.lines.iter().map(|(path, _)| path).filter(|it| overlap(it, path));
        let as_printed = |printed: &String| Finding {
            signature: format!("{resource_type}.{printed}"),
            evidence: finding.evidence.iter().chain(self.printed.line_for(printed)).cloned().collect(),
            ..finding.clone()
        };
        BTreeSet::from_iter(printed_paths).into_iter().map(as_printed).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::blame::ASKED_FOR;
    use super::*;
    use crate::oracle::testing::{call, exchange, findings_of, for_the_fuzzer, trace};
    use crate::scenario::Step;
    use crate::trace::transition::ChangeKind::{self, Order, Unknown};
    use crate::trace::value::Packed;
    use crate::trace::{Call, Exchange, Instance, Server};

    const VALUE: ChangeKind = ChangeKind::Value;

    /// A step in which the provider plans `a_b.c` with this configuration, and the CLI prints what it changes.
    fn planning(config: Value, changes: &[(&str, ChangeKind)]) -> StepTrace {
        let (attributes, value) = (json!({"id": "1"}), Packed::of(&json!("wanted")));
        let change = |(path, kind): &(&str, _)| AttributeChange {
            path: path.to_string(),
            kind: *kind,
            value: value.clone(),
        };
        let transition = Some(Transition {
            config: Packed::of(&config),
            prior: Packed::of(&attributes),
            changes: changes.iter().map(change).collect(),
            ..Transition::default()
        });
        let lines = changes.iter().map(|(path, _)| (path.to_string(), "~ it = 1 -> 2".into())).collect();
        let printed = PlannedChange { address: "a_b.c".into(), lines, ..PlannedChange::default() };
        StepTrace {
            succeeded: true,
            plan: if changes.is_empty() { Vec::new() } else { vec![printed] },
            state: vec![Instance { address: "a_b.c".into(), attributes, ..Instance::default() }],
            ..trace(vec![Call { transition, ..call(PLAN, "a_b", 0, 1) }], Vec::new())
        }
    }

    fn same() -> Value {
        json!({"version": 1, "tags": 1})
    }

    fn steps(apply: Step, plan: Step, planned: StepTrace) -> [(Step, StepTrace); 2] {
        [(apply, planning(same(), &[])), (Step { command: Command::Plan, ..plan }, planned)]
    }

    /// Each signature, and its excuse.
    fn found(apply: Step, plan: Step, planned: StepTrace) -> Vec<String> {
        let show =
            |it: Finding| it.excuse.map_or(it.signature.clone(), |why| format!("{}: {why}", it.signature));
        findings_of(&steps(apply, plan, planned)).into_iter().map(show).collect()
    }

    fn found_in(planned: StepTrace) -> Vec<String> {
        found(Step::default(), Step::default(), planned)
    }

    fn version_differs() -> StepTrace {
        planning(same(), &[("id", Unknown), ("version", VALUE)])
    }

    #[test]
    fn the_attribute_that_causes_the_diff_is_named_and_those_that_follow_are_not() {
        assert_eq!(found_in(version_differs()), ["a_b.version"]);
        assert_eq!(found_in(planning(same(), &[("id", Unknown)])), ["a_b.id"]);
        let mut replaced = planning(same(), &[("id", Unknown), ("tags", VALUE), ("version", VALUE)]);
        replaced.calls[0].transition.as_mut().unwrap().replacing = vec!["id".into(), "tags".into()];
        assert_eq!(found_in(replaced), ["a_b.tags"]);
    }

    #[test]
    fn the_trigger_says_whether_the_configuration_sets_the_attribute() {
        let config = json!({"pool": [{"size": 1, "zone": null}], "rule": []});
        for trigger in ["pool.size, as configured", "pool.zone is left out", "rule is left out"] {
            let path = trigger.split([',', ' ']).next().unwrap();
            let planned = planning(config.clone(), &[(path, VALUE)]);
            assert_eq!(findings_of(&steps(Step::default(), Step::default(), planned))[0].trigger, trigger);
        }
    }

    #[test]
    fn without_the_tap_the_printed_plan_tells_the_same() {
        let mut plain = StepTrace { calls: Vec::new(), ..version_differs() };
        plain.plan[0].lines[0].1 = "~ id = \"1\" -> (known after apply)".into();
        plain.plan[0].lines.push(("meta.x".into(), "- x = 1".into()));
        plain.plan[0].unknown.push("meta".into());
        assert_eq!(found_in(plain), ["a_b.version"]);
    }

    #[test]
    fn a_change_that_the_cli_ignores_is_none() {
        let mut planned = planning(same(), &[("tags", VALUE), ("version", VALUE)]);
        planned.plan[0].lines.remove(0);
        assert_eq!(found_in(planned.clone()), ["a_b.version"]);
        assert!(found_in(StepTrace { plan: Vec::new(), ..planned }).is_empty());
    }

    #[test]
    fn two_changes_within_one_string_are_one_finding() {
        let mut planned = planning(same(), &[("version", VALUE)]);
        planned.plan[0].lines = ["version.a", "version.b"].map(|path| (path.into(), "~".into())).into();
        let found = findings_of(&steps(Step::default(), Step::default(), planned));
        assert_eq!(
            Vec::from_iter(found.iter().map(|it| (&*it.site, &*it.signature))),
            [("a_b.version", "a_b.version.a")]
        );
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
        let changes = ["tags", "tags_all", "version"].map(|name| (name, VALUE));
        assert_eq!(
            found_in(planning(json!({"version": 1, "tags": 2}), &changes)),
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
        assert_eq!(found_in(planned), ["a_b.version: it rests on moto, which answered ec2.Describe"]);
    }

    #[test]
    fn the_fuzzer_leaves_a_value_that_a_mock_did_not_give_back_but_takes_a_reordered_list() {
        let taken = |kind, sent: &'static str| {
            let mut steps = steps(Step::default(), Step::default(), planning(same(), &[("tags", kind)]));
            let mut write = exchange("POST", "create", 0);
            write.request.body = sent.into();
            steps[0].1.traffic.exchanges.push(write);
            for_the_fuzzer(&steps).len()
        };
        assert_eq!([taken(VALUE, "wanted"), taken(VALUE, "other"), taken(Order, "wanted")], [0, 1, 1]);
    }
}
