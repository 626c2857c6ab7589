//! The search for a valid configuration, and the few changes to one that crash providers most often. Neither needs a
//! cloud.

use serde_json::Value;

use super::explorer::Explorer;
use super::mend::Mender;
use super::repair::gist;
use super::tree::{get, parent_name, with};
use super::variants::hollow;
use crate::fuzz::case::Case;
use crate::fuzz::case_result::{CaseResult, Reach, TypeReach};
use crate::fuzz::search::{Evaluator, Halt};

/// What the search for a valid configuration may cost, counted in validations.
pub(super) const FOR_A_CHANGE: usize = 10;
const PLAN_COST: usize = 5;

pub(super) struct Tried {
    pub config: Value,
    pub result: CaseResult,
}

impl Tried {
    pub fn is_valid(&self) -> bool {
        self.result.type_reach >= TypeReach::Validated
    }

    /// The greater is the better start.
    pub fn merit(&self) -> (bool, bool, TypeReach, Reach) {
        (self.is_valid(), !self.result.is_fatal(), self.result.type_reach, self.result.reach)
    }
}

impl Explorer {
    /// Mends `config` until the provider takes it, and gives the attempt that got furthest.
    pub(super) fn mended(
        &self,
        mut config: Value,
        focus: &[String],
        mut budget: usize,
        evaluator: &mut dyn Evaluator,
    ) -> Result<Tried, Halt> {
        let (mut mender, mut best) = (Mender::new(self.schema(), self.guesses(), focus), None::<Tried>);
        loop {
            let result = evaluator.evaluate(&self.case(&config, None))?;
            let cost =
                if result.reach == Reach::Validation { 1 } else { PLAN_COST.max(result.cost as usize) };
            budget = budget.saturating_sub(cost);
            // What the start is refused for, no change to it is to blame for.
            let is_usual = self.start.get().is_some_and(|start| start.refusal == gist(&result.errors));
            // A guessed API refuses nothing, so there every refusal is the provider's own.
            let is_the_providers = result.type_reach < TypeReach::Requested || result.is_guessed;
            let may_go_on = budget > 0 && is_the_providers && !is_usual;
            let next = may_go_on.then(|| mender.mend(&config, &result.errors)).flatten();
            let tried = Tried { config, result };
            let tried = best.filter(|best| best.is_valid() && best.merit() >= tried.merit()).unwrap_or(tried);
            match next {
                Some(next) => (config, best) = (next, Some(tried)),
                None => return Ok(tried),
            }
        }
    }

    /// Runs the case of an earlier finding. It is made of guesses, which a later release may refuse for a reason that
    /// has nothing to do with the finding. So a refusal is a fix only if the nearest valid configuration passes too.
    pub fn rerun(&self, case: &Case, evaluator: &mut dyn Evaluator) -> Result<CaseResult, Halt> {
        let mut result = evaluator.evaluate(case)?;
        if result.is_clean() && result.reach == Reach::Validation {
            if let Some(config) = case.create().filter(|config| *case == self.case(config, None)) {
                result = self.mended(config.clone(), &[], FOR_A_CHANGE, evaluator)?.result;
            }
            result.is_incomplete |= result.reach == Reach::Validation;
        }
        let mut configs = case.program.iter().filter_map(|operation| operation.verb.config());
        result.is_incomplete |= !configs.all(|it| self.schema().has_all_of(it));
        Ok(result)
    }

    /// A valid configuration that has the block which holds a path.
    fn around(&self, at: usize, evaluator: &mut dyn Evaluator) -> Result<Option<Value>, Halt> {
        self.parent(at).map_or(Ok(Some(self.base().clone())), |parent| self.valid(parent, evaluator))
    }

    /// A valid configuration that sets a path, and as little else as it can.
    pub(super) fn valid(&self, at: usize, evaluator: &mut dyn Evaluator) -> Result<Option<Value>, Halt> {
        let path = &self.paths()[at];
        self.memos(at).valid.get(|| {
            let Some(around) = self.around(at, evaluator)? else { return Ok(None) };
            if get(self.schema(), &around, path).is_some() {
                return Ok(Some(around));
            }
            let Some(guess) = self.with_guess(around, path) else { return Ok(None) };
            // An attribute's own value is a guess too, so only its block is the focus.
            let focus = if self.node(at).leaf.is_some() { &path[..path.len() - 1] } else { path };
            let tried = self.mended(guess, focus, FOR_A_CHANGE, evaluator)?;
            Ok((tried.is_valid() && get(self.schema(), &tried.config, path).is_some())
                .then_some(tried.config))
        })
    }

    /// Whether the broad round has anything for a path.
    pub fn can_be_hollow(&self, at: usize) -> bool {
        self.node(at).leaf.as_ref().is_none_or(|kind| ["list", "set", "map"].iter().any(|it| kind[0] == *it))
    }

    /// Tries a block with nothing in it and with empty values, and a collection with a null or empty element.
    pub fn sweep_hollows(&self, at: usize, evaluator: &mut dyn Evaluator) -> Result<(), Halt> {
        let (path, node) = (&self.paths()[at], self.node(at));
        let around =
            if node.leaf.is_none() { self.valid(at, evaluator)? } else { self.around(at, evaluator)? };
        let Some(around) = around else { return Ok(()) };
        let held = get(self.schema(), &around, path);
        for value in hollow(node, held, self.guesses(), parent_name(path)) {
            let config = with(self.schema(), &around, path, Some(value));
            // The block is valid, so only what has been emptied can be at fault.
            self.mended(config, path, if node.leaf.is_none() { 1 } else { FOR_A_CHANGE }, evaluator)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fuzz::case_result::{ProviderError, Symptom};
    use crate::fuzz::config::examples::Examples;
    use crate::fuzz::survey::Subject;
    use crate::plugin::schema::example;
    use crate::scenario::Kind;

    /// Refuses the values in `refused`, and crashes on an empty zone.
    struct Release {
        refused: Vec<(&'static str, Value)>,
    }

    impl Evaluator for Release {
        fn evaluate(&mut self, case: &Case) -> Result<CaseResult, Halt> {
            let config = case.create().unwrap();
            let refusals = self.refused.iter().filter(|(at, value)| config.pointer(at) == Some(value));
            let error = |(at, _): &(&str, Value)| ProviderError {
                text: "not so".into(),
                attribute: at.split('/').filter(|part| part.len() > 1).map(String::from).collect(),
            };
            let errors: Vec<_> = refusals.map(error).collect();
            if !errors.is_empty() {
                return Ok(CaseResult { reach: Reach::Validation, errors, ..CaseResult::default() });
            }
            let symptoms =
                Vec::from_iter((config["rule"][0]["zone"] == "").then(|| Symptom::example(Kind::Panic)));
            Ok(CaseResult {
                reach: Reach::Apply,
                type_reach: TypeReach::Validated,
                symptoms,
                ..CaseResult::default()
            })
        }
    }

    #[test]
    fn a_later_releases_refusal_is_a_fix_only_if_it_is_of_the_value_that_crashed() {
        let subject = Subject { schema: example().into(), ..Subject::default() };
        let explorer = Explorer::new(subject.into(), &Examples::default(), Default::default());
        let rerun = |config: Value, refused| {
            let result =
                explorer.rerun(&explorer.case(&config, None), &mut Release { refused }).ok().unwrap();
            (result.is_fatal(), result.is_clean())
        };
        let crashing = json!({"name": "example", "rule": [{"mode": "a", "zone": ""}]});
        assert_eq!(rerun(crashing.clone(), vec![("/name", json!("example"))]), (true, false));
        assert_eq!(rerun(crashing, vec![("/rule/0/zone", json!(""))]), (false, true));
        assert_eq!(rerun(json!({"name": "a", "renamed": [{}]}), vec![]), (false, false));
    }
}
