//! Finds the field whose absence from a derived reply has crashed a provider, by putting fields in.

use super::case::Case;
use super::case_result::Symptom;
use super::claims::Candidate;
use crate::base::error::Result;
use crate::scenario::Edit;

/// Names that field in the finding's trigger. It is the one without which the provider crashes although it has all
/// the others of that reply. `None` if there is no such field: the cause may then be a value that the engine made up.
pub(super) fn with_the_field_named(
    mut candidate: Candidate,
    mut run: impl FnMut(&Case) -> Result<Vec<Symptom>>,
) -> Result<Option<Candidate>> {
    let Candidate { case, symptom } = &mut candidate;
    if symptom.fillings.is_empty() {
        return Ok(Some(candidate));
    }
    for filling in &symptom.fillings {
        let mut crashes_without = |left_out: &[Edit]| -> Result<bool> {
            let mut fault = filling.clone();
            fault.effect.edits.retain(|edit| !left_out.contains(edit));
            let filled = case.clone().with_faults_at(symptom.operation, vec![fault]);
            Ok(run(&filled)?.iter().any(|shown| shown.finding.is_same_bug(&symptom.finding)))
        };
        let mut suspects = &filling.effect.edits[..];
        if suspects.is_empty() || crashes_without(&[])? {
            continue;
        }
        while suspects.len() > 1 {
            let (first, second) = suspects.split_at(suspects.len() / 2);
            suspects = if crashes_without(first)? { first } else { second };
        }
        if crashes_without(suspects)? {
            let whose = if symptom.grounds.guessed { "guessed" } else { "derived" };
            symptom.finding.trigger =
                format!("the {whose} reply to {}, which lacks {}", filling.target, suspects[0].path);
            return Ok(Some(candidate));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fuzz::case::Verb;
    use crate::scenario::{Kind, parse_faults};

    /// The trigger for a provider that crashes unless some reply has `needed`.
    fn trigger(needed: &str) -> Option<String> {
        let faults = "fault {\noperation = \"x.List\"\nset = { \"$.z\" = 1 }\n}\n\
                      fault {\noperation = \"x.Get\"\nset = { \"$.a\" = 1, \"$.b\" = 1, \"$.c\" = 1 }\n}";
        let symptom =
            Symptom { fillings: parse_faults("test", faults).unwrap(), ..Symptom::example(Kind::Panic) };
        let candidate = Candidate { case: Case::new("a_b.c", [Verb::Create(json!({}))]), symptom };
        let run = |case: &Case| {
            let has_it = case.faults()[0].effect.edits.iter().any(|edit| edit.path == needed);
            Ok(Vec::from_iter((!has_it).then(|| Symptom::example(Kind::Panic))))
        };
        Some(with_the_field_named(candidate, run).unwrap()?.symptom.finding.trigger)
    }

    #[test]
    fn the_field_is_the_one_without_which_the_provider_crashes_in_whichever_reply() {
        for (operation, field) in [("Get", "$.a"), ("Get", "$.b"), ("Get", "$.c"), ("List", "$.z")] {
            assert_eq!(
                trigger(field).unwrap(),
                format!("the derived reply to x.{operation}, which lacks {field}")
            );
        }
    }

    #[test]
    fn a_crash_that_no_field_ends_is_no_finding() {
        assert_eq!(trigger("$.undescribed"), None);
    }
}
