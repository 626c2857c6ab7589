//! Finds the field whose absence from a derived reply has crashed a provider, by putting fields in.

use super::case::Case;
use super::case_result::Symptom;
use super::claims::Candidate;
use crate::base::error::Result;
use crate::scenario::Edit;

/// Names that field in the finding's trigger. It is the one without which the provider crashes although it has all
/// the others. If the provider crashes with them all, the trigger no longer speaks of any.
pub(super) fn name_the_field(
    Candidate { case, symptom }: &mut Candidate,
    mut run: impl FnMut(&Case) -> Result<Vec<Symptom>>,
) -> Result<()> {
    let Some(filling) = symptom.filling.clone() else { return Ok(()) };
    let mut crashes_without = |left_out: &[Edit]| -> Result<bool> {
        let mut fault = filling.clone();
        fault.effect.edits.retain(|edit| !left_out.contains(edit));
        let filled = case.clone().with_faults_at(symptom.operation, vec![fault]);
        Ok(run(&filled)?.iter().any(|shown| shown.finding.is_same_bug(&symptom.finding)))
    };
    let (reply, mut suspects) =
        (format!("the derived reply to {}", filling.target), &filling.effect.edits[..]);
    if crashes_without(&[])? {
        symptom.finding.trigger = reply;
        return Ok(());
    }
    while suspects.len() > 1 {
        let (first, second) = suspects.split_at(suspects.len() / 2);
        suspects = if crashes_without(first)? { first } else { second };
    }
    if crashes_without(suspects)? {
        symptom.finding.trigger = format!("{reply}, which lacks {}", suspects[0].path);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fuzz::case::Verb;
    use crate::scenario::{Kind, parse_faults};

    /// The trigger for a provider that crashes unless its reply has `needed`.
    fn trigger(needed: &str) -> String {
        let fault = "fault {\noperation = \"x.Get\"\nset = { \"$.a\" = 1, \"$.b\" = 1, \"$.c\" = 1 }\n}";
        let symptom =
            Symptom { filling: parse_faults("test", fault).unwrap().pop(), ..Symptom::example(Kind::Panic) };
        let mut candidate = Candidate { case: Case::new("a_b.c", [Verb::Create(json!({}))]), symptom };
        let run = |case: &Case| {
            let has_it = case.faults()[0].effect.edits.iter().any(|edit| edit.path == needed);
            Ok(Vec::from_iter((!has_it).then(|| Symptom::example(Kind::Panic))))
        };
        name_the_field(&mut candidate, run).unwrap();
        candidate.symptom.finding.trigger
    }

    #[test]
    fn the_field_is_the_one_without_which_the_provider_crashes() {
        for field in ["$.a", "$.b", "$.c"] {
            assert_eq!(trigger(field), format!("the derived reply to x.Get, which lacks {field}"));
        }
        assert_eq!(trigger("$.undescribed"), "the derived reply to x.Get");
    }
}
