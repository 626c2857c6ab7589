//! Gets a start past the crashes that come only of a guessed reply's having too little.

use super::breadth::Tried;
use super::explorer::Explorer;
use super::start::FOR_A_START;
use crate::cloud::model::learnt::Learnt;
use crate::fuzz::case::Case;
use crate::fuzz::case_result::{CaseResult, Symptom};
use crate::fuzz::search::{Evaluator, Halt};
use crate::scenario::{Change, Edit, Effect, Fault};

/// Each field costs several crashes to find.
const MOST_FIELDS: usize = 12;

/// The edit that ends the crash by itself. A made-up value may also end it by failing the call earlier, so a group that leads
/// to an error or to another crash is searched further, and no error counts as an end.
fn needed_field<'a>(
    case: &Case,
    symptom: &Symptom,
    filling: &'a Fault,
    evaluator: &mut dyn Evaluator,
) -> Result<Option<&'a Edit>, Halt> {
    let mut pending = vec![&filling.effect.edits[..]];
    while let Some(edits) = pending.pop().filter(|edits| !edits.is_empty()) {
        let fault = Fault { effect: Effect { edits: edits.into(), ..Effect::default() }, ..filling.clone() };
        let result = evaluator.try_out(&case.clone().with_faults_at(symptom.operation, vec![fault]))?;
        match edits {
            _ if result.symptoms.iter().any(|shown| shown.finding.is_same_bug(&symptom.finding)) => {}
            [edit] if result.errors.is_empty() => return Ok(Some(edit)),
            [_] => {}
            _ => {
                let (first, second) = edits.split_at(edits.len() / 2);
                pending.extend([second, first]);
            }
        }
    }
    Ok(None)
}

/// Finds the field for want of which the case has crashed, and has it sent from now on. The crash is a finding all the
/// same, so it is shown again by a fault that takes the field out. Says whether there was such a field.
pub(super) fn thicken(case: &Case, result: &CaseResult, evaluator: &mut dyn Evaluator) -> Result<bool, Halt> {
    let Some(symptom) = result.symptoms.iter().find(|it| it.follows_a_thin_guess()) else { return Ok(false) };
    for filling in &symptom.fillings {
        if let Some(Edit { path, .. }) = needed_field(case, symptom, filling, evaluator)? {
            evaluator.teach(&[(filling.target.to_string(), Learnt::needing(path).into())].into())?;
            let edits = vec![Edit { path: path.clone(), change: Change::Remove }];
            let fault = Fault { effect: Effect { edits, ..Effect::default() }, ..filling.clone() };
            evaluator.evaluate(&case.clone().with_faults_at(symptom.operation, vec![fault]))?;
            return Ok(true);
        }
    }
    Ok(false)
}

impl Explorer {
    pub(super) fn thickened(&self, mut tried: Tried, evaluator: &mut dyn Evaluator) -> Result<Tried, Halt> {
        let mut sites = Vec::new();
        for _ in 0..MOST_FIELDS {
            let site = tried.result.symptoms.first().map(|it| it.finding.site.clone());
            // One line may need an object, and then a field of that.
            if sites.iter().filter(|it| **it == site).count() > 2
                || !thicken(&self.case(&tried.config, None), &tried.result, evaluator)?
            {
                break;
            }
            sites.push(site);
            tried = self.mended(tried.config, &[], FOR_A_START, evaluator)?;
        }
        Ok(tried)
    }
}
