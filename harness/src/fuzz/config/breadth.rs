//! The first two rounds on a subject: finding a configuration to start from, and the few changes that crash
//! providers most often. Both need only a valid configuration, and so no cloud.

use serde_json::Value;

use super::explorer::{Explorer, Start};
use super::mend::Mender;
use super::repair::gist;
use super::tree::{get, parent_name, with};
use super::variants::hollow;
use crate::fuzz::case::{Case, Verb};
use crate::fuzz::case_result::{CaseResult, Reach, TypeReach};
use crate::fuzz::search::{Evaluator, Halt};

/// What the search for a valid configuration may cost, counted in validations.
const FOR_A_START: usize = 48;
const FOR_A_CHANGE: usize = 10;
const PLAN_COST: usize = 5;
/// How many ways are tried to fill the blocks of a start that crashes.
const FILLINGS: usize = 3;

struct Tried {
    config: Value,
    result: CaseResult,
}

impl Tried {
    fn is_valid(&self) -> bool {
        self.result.type_reach >= TypeReach::Validated
    }

    /// The greater is the better start.
    fn merit(&self) -> (bool, bool, TypeReach, Reach) {
        (self.is_valid(), !self.result.is_fatal(), self.result.type_reach, self.result.reach)
    }
}

impl Explorer {
    /// Mends `config` until the provider takes it, and gives the attempt that got furthest.
    fn mended(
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
            let may_go_on = budget > 0 && result.type_reach < TypeReach::Requested && !is_usual;
            let next = may_go_on.then(|| mender.mend(&config, &result.errors)).flatten();
            let tried = Tried { config, result };
            let tried = best.filter(|best| best.is_valid() && best.merit() >= tried.merit()).unwrap_or(tried);
            match next {
                Some(next) => (config, best) = (next, Some(tried)),
                None => return Ok(tried),
            }
        }
    }

    /// Finds the smallest configuration that gets as far as any, and plays its whole life if it has one. `learnt`
    /// is an earlier run's. Gives the configuration if it is valid.
    pub fn find_start(
        &self,
        learnt: Option<&Value>,
        evaluator: &mut dyn Evaluator,
    ) -> Result<Option<Value>, Halt> {
        let mut best = None;
        if let Some(learnt) = learnt.filter(|it| self.schema().accepts(it)) {
            let fitted = crate::plugin::value::sparse(self.schema(), learnt);
            best = Some(self.mended(fitted, &[], FOR_A_START, evaluator)?).filter(Tried::is_valid);
        }
        let mut best = match best {
            Some(learnt) if self.shown.is_empty() || learnt.result.reach == Reach::Done => learnt,
            learnt => {
                let fresh =
                    self.mended(self.guesses().required(self.schema()), &[], FOR_A_START, evaluator)?;
                learnt.filter(|learnt| learnt.merit() > fresh.merit()).unwrap_or(fresh)
            }
        };
        for nth in 0..FILLINGS {
            let filled = self.with_blocks_filled(&best.config, nth);
            if best.result.is_fatal() && filled != best.config {
                let tried = self.mended(filled, &[], FOR_A_CHANGE, evaluator)?;
                best = std::cmp::max_by_key(tried, best, Tried::merit);
            }
        }
        let mut works = best.result.reach == Reach::Done;
        if !works && best.result.type_reach == TypeReach::Requested && !best.result.is_unserved {
            let repaired = self.repair(self.with_names(&best.config), &[], 2 * FOR_A_START, evaluator)?;
            works = repaired.is_some();
            best.config = repaired.unwrap_or(best.config);
        }
        let mut unrest = None;
        if works && !self.subject.is_data() {
            let life = [Verb::Create(best.config.clone()), Verb::Plan, Verb::Destroy];
            unrest = evaluator.evaluate(&Case::new(&self.subject.name, life))?.unrest;
        }
        let is_valid = best.is_valid();
        let refusal = if works { String::new() } else { gist(&best.result.errors) };
        let obstacle = match best.result.errors.first() {
            _ if works => unrest,
            _ if best.result.is_fatal() => Some("the smallest configuration crashes or stalls".into()),
            _ if best.result.is_unserved => Some("provoke does not serve its API".into()),
            error => error.map(|error| error.text.clone()),
        };
        self.start.get_or_init(|| Start { config: best.config.clone(), works, refusal, obstacle });
        Ok(is_valid.then_some(best.config))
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

    /// `config` with a name in each block that can have one. Many APIs need a name that the schema leaves optional.
    fn with_names(&self, config: &Value) -> Value {
        let mut named = config.clone();
        for path in self.paths() {
            if let [block @ .., last] = &path[..]
                && last == "name"
                && (block.is_empty() || get(self.schema(), config, block).is_some())
            {
                named = self.with_guess(named.clone(), path).unwrap_or(named);
            }
        }
        named
    }

    /// `config` with the `nth` thing that can be set in each of its empty blocks.
    fn with_blocks_filled(&self, config: &Value, nth: usize) -> Value {
        let mut filled = config.clone();
        for (at, path) in self.paths().iter().enumerate() {
            let node = self.node(at);
            let first =
                get(self.schema(), config, path).and_then(|held| node.elements(held).first().copied());
            if first.and_then(Value::as_object).is_some_and(|fields| fields.is_empty())
                && let Some(child) = node.settable().nth(nth)
            {
                let path = [&path[..], std::slice::from_ref(&child.name)].concat();
                filled = self.with_guess(filled.clone(), &path).unwrap_or(filled);
            }
        }
        filled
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
