//! Makes a case as small as it can be while it shows the same finding.

use std::collections::BTreeSet;

use serde_json::Value;

use super::case::{Case, Outline};
use super::case_result::Symptom;
use super::claims::Candidate;
use super::config::tree::pointers;
use super::replies::form;
use super::survey::RecordedExchange;
use crate::base::error::Result;
use crate::gateway::edit::remove;
use crate::scenario::{Change, Edit, Effect, Fault, Kind};
use crate::trace::value::known;

/// Each attempt that still crashes costs a restart, and each that still stalls costs the whole stall.
const ATTEMPTS: usize = 150;
const ATTEMPTS_ON_A_STALL: usize = 4;

fn without(value: &Value, pointer: &str) -> Value {
    let mut value = value.clone();
    if value.pointer(pointer).is_some() {
        remove(&mut value, pointer);
    }
    value
}

/// The paths directly under the one that an edit takes away or empties, of which one may be enough.
fn narrower(fault: &Fault, edit: &Edit, healthy: &[RecordedExchange]) -> BTreeSet<String> {
    let is_about = |seen: &&RecordedExchange| fault.target == seen.target();
    let is_child = |path: &String| {
        path.strip_prefix(&edit.path)
            .and_then(|rest| rest.strip_prefix('.'))
            .is_some_and(|name| !name.contains(['.', '[']))
    };
    healthy
        .iter()
        .filter(is_about)
        .filter_map(|seen| seen.document.as_ref())
        .flat_map(form)
        .filter(is_child)
        .collect()
}

/// Faults one step simpler than `fault`.
fn simpler_faults(fault: &Fault, healthy: &[RecordedExchange]) -> Vec<Fault> {
    let mut all =
        vec![Fault { after: 0, times: None, ..fault.clone() }, Fault { times: None, ..fault.clone() }];
    let (first, second) = fault.effect.edits.split_at(fault.effect.edits.len() / 2);
    for half in [first, second].into_iter().filter(|_| !first.is_empty()) {
        all.push(Fault { effect: Effect { edits: half.into(), ..fault.effect.clone() }, ..fault.clone() });
    }
    // Many edits are halved first.
    for (nth, edit) in fault.effect.edits.iter().enumerate().filter(|_| first.len() < 2) {
        let edits: Vec<Edit> = match &edit.change {
            Change::Set(value) => {
                let smaller =
                    |pointer: &String| Edit { change: Change::Set(without(value, pointer)), ..edit.clone() };
                pointers(value).iter().map(smaller).collect()
            }
            _ => narrower(fault, edit, healthy)
                .into_iter()
                .map(|path| Edit { path, change: Change::Remove })
                .collect(),
        };
        for edit in edits {
            let mut simpler = fault.clone();
            simpler.effect.edits[nth] = edit;
            all.push(simpler);
        }
    }
    all
}

/// Cases one step simpler than `case`, the largest steps first.
fn simpler(case: &Case, healthy: &[RecordedExchange]) -> Vec<Case> {
    let mut all = Vec::new();
    for at in (1..case.program.len()).rev() {
        let mut shorter = case.clone();
        shorter.program.remove(at);
        all.push(shorter);
    }
    let outline = Outline::of(case);
    if outline.update.is_some() {
        all.push(Outline { create: outline.update.clone(), update: None, ..outline.clone() }.case(&case.aim));
    }
    for at in 0..outline.faults.len() {
        let mut fewer = outline.faults.clone();
        fewer.remove(at);
        all.push(case.clone().with_faults(fewer));
    }
    for (at, fault) in outline.faults.iter().enumerate() {
        for simpler in simpler_faults(fault, healthy) {
            let mut faults = outline.faults.clone();
            faults[at] = simpler;
            all.push(case.clone().with_faults(faults));
        }
    }
    all.extend(simpler_configs(case));
    all.retain(|simpler| simpler != case);
    all.dedup();
    all
}

fn simpler_configs(case: &Case) -> Vec<Case> {
    let Some(create) = case.create() else { return Vec::new() };
    // Changes the configurations from the one at this position on.
    let changed = |from: usize, change: &dyn Fn(&mut Value)| {
        let mut simpler = case.clone();
        simpler.configs_mut().skip(from).for_each(change);
        simpler
    };
    let mut all = [0, 1].map(|from| changed(from, &|config| *config = known(config))).to_vec();
    for pointer in pointers(case.update().unwrap_or(create)).into_iter().chain(pointers(create)) {
        all.push(changed(0, &|config| *config = without(config, &pointer)));
        // Leave this part as it was, so that the update changes less.
        all.push(changed(1, &|update| {
            if let (Some(updated), Some(was)) = (update.pointer_mut(&pointer), create.pointer(&pointer)) {
                updated.clone_from(was);
            }
        }));
    }
    all
}

/// `healthy` are the exchanges that its faults change. `run` says what a case shows, and `is_valid` whether the CLI
/// would accept it at all.
pub(super) fn shrink(
    mut best: Candidate,
    healthy: &[RecordedExchange],
    is_valid: impl Fn(&Case) -> bool,
    mut run: impl FnMut(&Case) -> Result<Vec<Symptom>>,
) -> Result<Candidate> {
    let mut left = if best.symptom.finding.kind == Kind::Stall { ATTEMPTS_ON_A_STALL } else { ATTEMPTS };
    // What did not work before a step is unlikely to after it, so each round goes on from the same place.
    let (mut from, mut shrank) = (0, false);
    while left > 0 {
        let mut cases = simpler(&best.case, healthy).into_iter().enumerate().skip(from);
        let Some((at, case)) = cases.find(|(_, case)| is_valid(case)) else {
            if !std::mem::take(&mut shrank) {
                break;
            }
            from = 0;
            continue;
        };
        left -= 1;
        let is_as_good = |shown: &Symptom| {
            shown.finding.is_same_bug(&best.symptom.finding) && shown.rank() <= best.symptom.rank()
        };
        match run(&case)?.into_iter().find(is_as_good) {
            Some(symptom) => (best, from, shrank) = (Candidate { case, symptom }, at, true),
            None => from = at + 1,
        }
    }
    Ok(best)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fuzz::case::Verb;

    #[test]
    fn only_what_the_finding_needs_is_left() {
        let symptom = Symptom::example(Kind::Panic);
        let create = json!({"count": 1, "name": "a", "scaling": [{"min": 1, "max": 5}], "tags": {"a": "b"}});
        let update = json!({"count": 2, "name": "b", "scaling": [{"min": 1, "max": 5}], "extra": true});
        let case = Case::new("a", [Verb::Create(create), Verb::Import, Verb::Update(update), Verb::Destroy]);
        let crashes = |case: &Case| {
            let (Some(create), Some(update)) = (case.create(), case.update()) else { return false };
            create["count"].is_number()
                && update["count"] != create["count"]
                && update["scaling"][0]["max"] == 5
        };
        let has_name =
            |case: &Case| case.create().iter().chain(&case.update()).all(|config| config["name"].is_string());
        let run = |case: &Case| Ok(if crashes(case) { vec![symptom.clone()] } else { Vec::new() });
        let shrunk = shrink(Candidate { case, symptom: symptom.clone() }, &[], has_name, run).unwrap();
        let left = |count| json!({"count": count, "name": "a", "scaling": [{"max": 5}]});
        assert_eq!(shrunk.case, Case::new("a", [Verb::Create(left(1)), Verb::Update(left(2))]));
    }
}
