//! Makes a case as small as it can be while it shows the same finding.

use std::collections::BTreeSet;

use serde_json::Value;

use super::case::{Case, Symptom};
use super::config::tree::pointers;
use super::config::value::known;
use super::replies::form;
use super::survey::Seen;
use crate::error::Result;
use crate::gateway::edit::remove;
use crate::scenario::{Change, Edit, Fault, Kind, Target};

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
fn narrower(fault: &Fault, edit: &Edit, healthy: &[Seen]) -> BTreeSet<String> {
    let is_about = |seen: &&Seen| matches!(&fault.target, Target::Operation(name) if *name == seen.operation);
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

/// Cases one step simpler than `case`, the largest steps first.
fn simpler(case: &Case, healthy: &[Seen]) -> Vec<Case> {
    let mut all = Vec::new();
    let mut offer = |change: &dyn Fn(&mut Case)| {
        let mut simpler = case.clone();
        change(&mut simpler);
        all.extend((simpler != *case).then_some(simpler));
    };
    offer(&|case| case.destroy = false);
    offer(&|case| case.replan = false);
    offer(&|case| case.import = false);
    offer(&|case| case.update = None);
    offer(&|case| case.create = case.update.take().or(case.create.take()));
    (0..case.faults.len()).for_each(|at| offer(&|case| drop(case.faults.remove(at))));
    for (at, fault) in case.faults.iter().enumerate() {
        offer(&|case| (case.faults[at].after, case.faults[at].times) = (0, None));
        offer(&|case| case.faults[at].times = None);
        for (nth, edit) in fault.effect.edits.iter().enumerate() {
            let Change::Set(value) = &edit.change else {
                for path in narrower(fault, edit, healthy) {
                    offer(&|case| {
                        case.faults[at].effect.edits[nth] =
                            Edit { path: path.clone(), change: Change::Remove }
                    });
                }
                continue;
            };
            for pointer in pointers(value) {
                offer(&|case| {
                    case.faults[at].effect.edits[nth].change = Change::Set(without(value, &pointer))
                });
            }
        }
    }
    let Some(create) = &case.create else { return all };
    offer(&|case| case.create = Some(known(create)));
    offer(&|case| case.update = case.update.as_ref().map(known));
    for pointer in pointers(case.update.as_ref().unwrap_or(create)).into_iter().chain(pointers(create)) {
        offer(&|case| {
            case.create = Some(without(create, &pointer));
            case.update = case.update.as_ref().map(|update| without(update, &pointer));
        });
        // Leave this part as it was, so that the update changes less.
        offer(&|case| {
            let updated = case.update.as_mut().and_then(|update| update.pointer_mut(&pointer));
            updated
                .into_iter()
                .zip(create.pointer(&pointer))
                .for_each(|(updated, was)| updated.clone_from(was));
        });
    }
    all.dedup();
    all
}

/// `healthy` are the exchanges that its faults change. `run` says what a case shows. `is_valid` whether the CLI would accept it at all.
pub(super) fn shrink(
    mut case: Case,
    mut symptom: Symptom,
    healthy: &[Seen],
    is_valid: impl Fn(&Case) -> bool,
    mut run: impl FnMut(&Case) -> Result<Option<Symptom>>,
) -> Result<(Case, Symptom)> {
    let mut left = if symptom.finding.kind == Kind::Stall { ATTEMPTS_ON_A_STALL } else { ATTEMPTS };
    // What did not work before a step is unlikely to after it, so each round goes on from the same place.
    let (mut from, mut shrank) = (0, false);
    while left > 0 {
        let mut candidates =
            simpler(&case, healthy).into_iter().enumerate().skip(from).filter(|(_, it)| is_valid(it));
        let Some((at, candidate)) = candidates.next() else {
            if !std::mem::take(&mut shrank) {
                break;
            }
            from = 0;
            continue;
        };
        left -= 1;
        match run(&candidate)?
            .filter(|shown| shown.finding.is_same_bug(&symptom.finding) && shown.belief <= symptom.belief)
        {
            Some(shown) => (case, symptom, from, shrank) = (candidate, shown, at, true),
            None => from = at + 1,
        }
    }
    Ok((case, symptom))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::oracle::Finding;
    use crate::oracle::belief::Belief;

    #[test]
    fn only_what_the_finding_needs_is_left() {
        let finding = Finding::new(Kind::Panic, "crash".into(), Vec::new(), None);
        let symptom = Symptom { finding, belief: Belief::NoFault, phase: Default::default() };
        let create = json!({"count": 1, "name": "a", "scaling": [{"min": 1, "max": 5}], "tags": {"a": "b"}});
        let update = json!({"count": 2, "name": "b", "scaling": [{"min": 1, "max": 5}], "extra": true});
        let case = Case { create: Some(create), update: Some(update), destroy: true, ..Case::default() };
        let crashes = |case: &Case| {
            let (Some(create), Some(update)) = (&case.create, &case.update) else { return false };
            create["count"].is_number()
                && update["count"] != create["count"]
                && update["scaling"][0]["max"] == 5
        };
        let has_name =
            |case: &Case| case.create.iter().chain(&case.update).all(|config| config["name"].is_string());
        let (case, _) =
            shrink(case, symptom.clone(), &[], has_name, |case| Ok(crashes(case).then(|| symptom.clone())))
                .unwrap();
        assert_eq!(case.create.unwrap(), json!({"count": 1, "name": "a", "scaling": [{"max": 5}]}));
        assert_eq!(case.update.unwrap(), json!({"count": 2, "name": "a", "scaling": [{"max": 5}]}));
        assert!(!case.destroy);
    }
}
