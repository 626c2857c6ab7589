//! Sweeps one resource's schema. For each attribute and block it first finds a configuration that sets it and
//! works, and then varies that.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value;

use super::examples::{Examples, Shown, without_secrets};
use super::guesses::Guesses;
use super::repair::{Attempt, gist};
use super::tree::{get, merge, parent_name, with};
use super::variants::{edges, others};
use crate::cloud::catalogue::Catalogue;
use crate::fuzz::case::{Case, Verb};
use crate::fuzz::case_result::{Reach, TypeReach};
use crate::fuzz::search::{Evaluator, Halt};
use crate::fuzz::survey::Subject;
use crate::plugin::schema::Node;

/// What the search for one working configuration may cost. Validation is cheaper than the rest.
const BUDGET: usize = 48;
const APPLY_COST: usize = 4;
/// How many of the user's own attributes are changed while each block stands unchanged.
const BYSTANDERS: usize = 16;
/// A few schemas nest the same blocks into hundreds of thousands of paths. The shallowest stand for all.
const MOST_PATHS: usize = 4000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Stage {
    Create,
    Update,
    /// With every other attribute set that can be.
    Full,
}

/// Computed by whichever worker needs it first.
#[derive(Default)]
pub(super) struct Memo<T>(Mutex<Option<T>>);

impl<T: Clone> Memo<T> {
    pub fn get(&self, compute: impl FnOnce() -> Result<T, Halt>) -> Result<T, Halt> {
        let mut slot = self.0.lock().map_err(|_| Halt::Over)?;
        if slot.is_none() {
            *slot = Some(compute()?);
        }
        slot.clone().ok_or(Halt::Over)
    }

    fn peek(&self) -> Option<T> {
        self.0.try_lock().ok()?.clone()
    }
}

/// The configuration that a subject's cases depart from.
pub(super) struct Start {
    pub config: Value,
    /// Whether it applies. If not, the sweep goes as far as it can without.
    pub works: bool,
    /// The gist of its errors.
    pub refusal: String,
    /// Why it gets no further, for a person to read.
    pub obstacle: Option<String>,
}

/// The configurations that set one path.
#[derive(Default)]
pub(super) struct Memos {
    pub valid: Memo<Option<Value>>,
    working: Memo<Option<Value>>,
}

/// Nothing of a subject's schema is decoded before its first task.
pub(crate) struct Explorer {
    pub subject: Arc<Subject>,
    pub(super) start: OnceLock<Start>,
    pub(super) shown: Arc<Shown>,
    pub(super) catalogue: Arc<Catalogue>,
    guesses: OnceLock<Guesses>,
    paths: OnceLock<(Vec<Vec<String>>, Vec<Memos>)>,
    full: Memo<Value>,
    /// For each path that was applied, the configuration with the fewest paths that did so, and their number.
    applied: Mutex<BTreeMap<usize, (Arc<Value>, usize)>>,
    reach: Mutex<TypeReach>,
}

impl Explorer {
    pub fn new(subject: Arc<Subject>, examples: &Examples, catalogue: Arc<Catalogue>) -> Self {
        let (guesses, paths, full, applied) = Default::default();
        let mut start = OnceLock::new();
        if subject.is_written {
            start =
                Start { config: subject.config.clone(), works: true, refusal: String::new(), obstacle: None }
                    .into();
        }
        let (shown, reach) = (examples.of(&subject.resource_type), subject.reach.into());
        Self { subject, start, shown, catalogue, guesses, paths, full, applied, reach }
    }

    pub(super) fn schema(&self) -> &Node {
        &self.subject.schema
    }

    pub(super) fn guesses(&self) -> &Guesses {
        self.guesses.get_or_init(|| {
            let operations = self.subject.operations.iter().filter_map(|it| self.catalogue.describe(it));
            Guesses::new(&Vec::from_iter(operations), without_secrets(&self.shown, self.schema()).into())
        })
    }

    pub fn has_start(&self) -> bool {
        self.start.get().is_some()
    }

    /// Whether its start applies, so that there is something to update.
    pub fn works(&self) -> bool {
        self.start.get().is_some_and(|start| start.works)
    }

    /// Whether it is a resource that can be created.
    pub fn has_life(&self) -> bool {
        self.works() && !self.subject.is_data()
    }

    /// Changes with the start that it has found and with its examples, either of which may open more of the schema.
    pub fn name_of_its_sweep(&self) -> String {
        let mut name = self.subject.name.clone();
        if !self.subject.is_written {
            name += &self.base().to_string();
        }
        if !self.shown.is_empty() {
            name += &serde_json::json!(self.shown).to_string();
        }
        name
    }

    pub fn obstacle(&self) -> Option<&str> {
        self.start.get()?.obstacle.as_deref()
    }

    /// The start's configuration.
    pub fn base(&self) -> &Value {
        self.start.get().map_or(&self.subject.config, |start| &start.config)
    }

    fn paths_and_memos(&self) -> &(Vec<Vec<String>>, Vec<Memos>) {
        self.paths.get_or_init(|| {
            let mut paths = self.schema().paths(MOST_PATHS);
            // Most crashes are about a whole block, so a search that is cut short should have seen every one.
            paths.sort_by_cached_key(|path| self.schema().at(path).is_some_and(|node| node.leaf.is_some()));
            let memos = paths.iter().map(|_| Memos::default()).collect();
            (paths, memos)
        })
    }

    pub fn paths(&self) -> &[Vec<String>] {
        &self.paths_and_memos().0
    }

    pub(super) fn memos(&self, at: usize) -> &Memos {
        &self.paths_and_memos().1[at]
    }

    pub fn node(&self, at: usize) -> &Node {
        self.schema().at(&self.paths()[at]).expect("the path came from the schema")
    }

    /// The block that holds it.
    pub(super) fn parent(&self, at: usize) -> Option<usize> {
        let (_, above) = self.paths()[at].split_last().filter(|(_, above)| !above.is_empty())?;
        self.paths().iter().position(|other| other == above)
    }

    /// Hears how far a case got, and gives the furthest that any has.
    pub fn note_reach(&self, reach: TypeReach) -> TypeReach {
        let mut furthest = self.reach.lock().expect("nothing panics while it holds the reach");
        *furthest = reach.max(*furthest);
        *furthest
    }

    pub fn case(&self, create: &Value, update: Option<&Value>) -> Case {
        let mut verbs = vec![Verb::Create(create.clone())];
        if let Some(update) = update {
            verbs.extend([Verb::Update(update.clone()), Verb::Plan]);
        }
        Case::new(&self.subject.name, verbs)
    }

    /// How many of the schema's attributes have been applied, and the names of the rest.
    pub fn applied(&self) -> (usize, Vec<String>) {
        let applied = self.applied.lock().map(|applied| applied.clone()).unwrap_or_default();
        let attributes = (0..self.paths().len()).filter(|at| self.node(*at).leaf.is_some());
        let (applied, rest): (Vec<usize>, Vec<usize>) = attributes.partition(|at| applied.contains_key(at));
        (applied.len(), rest.into_iter().map(|at| self.paths()[at].join(".")).collect())
    }

    /// Notes what a configuration that was applied sets.
    pub fn note_applied(&self, config: &Value) {
        let is_set = |at: &usize| get(self.schema(), config, &self.paths()[*at]).is_some();
        let set: Vec<usize> = (0..self.paths().len()).filter(is_set).collect();
        let Ok(mut applied) = self.applied.lock() else { return };
        let config = Arc::new(config.clone());
        for at in &set {
            if applied.get(at).is_none_or(|(_, fewest)| set.len() < *fewest) {
                applied.insert(*at, (config.clone(), set.len()));
            }
        }
    }

    /// `config` with a first guess for the path, and for each block on the way that it lacks.
    pub(super) fn with_guess(&self, mut config: Value, path: &[String]) -> Option<Value> {
        for depth in 1..=path.len() {
            let prefix = &path[..depth];
            if get(self.schema(), &config, prefix).is_none() {
                let values = self.guesses().values(self.schema().at(prefix)?, parent_name(prefix), "");
                config = with(self.schema(), &config, prefix, Some(values.into_iter().next()?));
            }
        }
        Some(config)
    }

    pub(super) fn context(&self, at: usize, evaluator: &mut dyn Evaluator) -> Result<Option<Value>, Halt> {
        let (path, base) = (&self.paths()[at], self.base());
        if get(self.schema(), base, path).is_some() {
            return Ok(Some(base.clone()));
        }
        if !self.works() {
            return self.valid(at, evaluator);
        }
        self.memos(at).working.get(|| {
            let (mut start, mut budget) = (base.clone(), BUDGET);
            if let Some(parent) = self.parent(at) {
                match self.context(parent, evaluator)? {
                    Some(context) => start = context,
                    None => budget /= 4,
                }
            }
            let Some(start) = self.with_guess(start, path) else { return Ok(None) };
            self.repair(start, path, budget, evaluator)
        })
    }

    /// Follows each refusal that is new, depth first, until a configuration gets through.
    pub(super) fn repair(
        &self,
        start: Value,
        focus: &[String],
        mut budget: usize,
        evaluator: &mut dyn Evaluator,
    ) -> Result<Option<Value>, Halt> {
        let attempt = Attempt { schema: self.schema(), guesses: self.guesses(), base: self.base(), focus };
        let mut pending = VecDeque::from([(start, (Reach::Nowhere, Reverse(0)))]);
        let (mut tried, mut gists) = (HashSet::new(), HashSet::new());
        while let Some((config, before)) = pending.pop_front().filter(|_| budget > 0) {
            if !tried.insert(config.to_string()) {
                continue;
            }
            let result = evaluator.evaluate(&self.case(&config, None))?;
            if result.reach == Reach::Done {
                return Ok(Some(config));
            }
            let cost = match result.reach {
                Reach::Validation => 1,
                // No change to the configuration ends a wait for what a guessed API never says.
                _ if result.is_guessed => APPLY_COST.max(result.cost as usize),
                _ => APPLY_COST,
            };
            budget = budget.saturating_sub(cost);
            let gist = gist(&result.errors);
            let progress = (result.reach, Reverse(gist.matches(": ").count()));
            if gists.insert(gist) {
                // A step back is worth a short look, since what was added may only need another value.
                let width = if progress >= before { BUDGET } else { 2 };
                let moves = attempt.moves(&config, &result.errors).into_iter().take(width);
                for it in moves.rev() {
                    pending.push_front((it, progress.max(before)));
                }
            }
        }
        Ok(None)
    }

    /// As many of the working configurations together as still work.
    fn full(&self, evaluator: &mut dyn Evaluator) -> Result<Value, Halt> {
        self.full.get(|| {
            let mut contexts = Vec::new();
            for at in 0..self.paths().len() {
                contexts.extend(self.context(at, evaluator)?.filter(|context| context != self.base()));
            }
            let mut full = self.base().clone();
            let mut pending: Vec<&[Value]> = contexts.chunks(8).rev().collect();
            while let Some(some) = pending.pop() {
                let merged = some.iter().fold(full.clone(), |all, context| self.merge(&all, context));
                if merged == full || evaluator.evaluate(&self.case(&merged, None))?.reach == Reach::Done {
                    full = merged;
                } else if some.len() > 1 {
                    let (first, second) = some.split_at(some.len() / 2);
                    pending.extend([second, first]);
                }
            }
            Ok(full)
        })
    }

    pub fn merge(&self, config: &Value, other: &Value) -> Value {
        merge(self.schema(), self.base(), config, other)
    }

    /// A configuration that sets an attribute for which no value has worked. An empty one may still get through.
    pub(super) fn guess(&self, at: usize, evaluator: &mut dyn Evaluator) -> Result<Option<Value>, Halt> {
        let path = &self.paths()[at];
        let around = match self.parent(at) {
            Some(parent) => self.context(parent, evaluator)?,
            None => Some(self.base().clone()),
        };
        let value = self.guesses().values(self.node(at), parent_name(path), "").into_iter().next();
        Ok(around.zip(value).map(|(around, value)| with(self.schema(), &around, path, Some(value))))
    }

    /// Runs the single changes to one path.
    pub fn sweep(&self, stage: Stage, at: usize, evaluator: &mut dyn Evaluator) -> Result<(), Halt> {
        let (path, node, base) = (&self.paths()[at], self.node(at), self.base());
        let context =
            if stage == Stage::Full { Some(self.full(evaluator)?) } else { self.context(at, evaluator)? };
        let context = match context {
            None if stage == Stage::Create => self.guess(at, evaluator)?,
            context => context,
        };
        let Some((context, value)) =
            context.as_ref().and_then(|it| Some((it, get(self.schema(), it, path)?)))
        else {
            return Ok(());
        };
        let changed = |value| with(self.schema(), context, path, value);
        let mut varied: Vec<Value> = edges(node, value, self.guesses(), parent_name(path))
            .into_iter()
            .map(|it| changed(Some(it)))
            .collect();
        let without = changed(None);
        if !node.required && (stage != Stage::Create || context == base) {
            varied.push(without.clone());
        }
        if stage != Stage::Update {
            varied.iter().try_for_each(|config| evaluator.evaluate(&self.case(config, None)).map(drop))?;
        }
        if stage == Stage::Create {
            return Ok(());
        }
        let mut updates: Vec<(&Value, &Value)> = varied.iter().map(|config| (context, config)).collect();
        if stage == Stage::Update && context != base {
            evaluator
                .evaluate(&Case::new(&self.subject.name, [Verb::Create(context.clone()), Verb::Plan]))?;
            updates.extend([(context, base), (base, context)]);
            updates.extend(varied.iter().filter(|_| node.leaf.is_none()).map(|config| (base, config)));
        }
        // It comes into a block that exists already.
        if stage == Stage::Update && !node.required && without != *base {
            updates.push((&without, context));
        }
        updates
            .into_iter()
            .try_for_each(|(from, to)| evaluator.evaluate(&self.case(from, Some(to))).map(drop))?;
        self.change_value(context, at, evaluator)?;
        if stage == Stage::Update && node.leaf.is_none() {
            let verbs =
                [Verb::Create(context.clone()), Verb::Import, Verb::Update(context.clone()), Verb::Destroy];
            evaluator.evaluate(&Case::new(&self.subject.name, verbs))?;
            let is_own =
                |at: &usize| self.paths()[*at].len() == 1 && base.get(&self.paths()[*at][0]).is_some();
            let mut own = (0..self.paths().len())
                .filter(is_own)
                .filter(|_| path.len() == 1 && context != base)
                .take(BYSTANDERS);
            own.try_for_each(|other| self.change_value(context, other, evaluator))?;
        }
        Ok(())
    }

    /// Updates one attribute to another value that is accepted.
    fn change_value(&self, config: &Value, at: usize, evaluator: &mut dyn Evaluator) -> Result<(), Halt> {
        let (path, node) = (&self.paths()[at], self.node(at));
        let held = get(self.schema(), config, path).into_iter();
        for other in held.flat_map(|value| others(node, value, self.guesses(), parent_name(path))) {
            let result = evaluator
                .evaluate(&self.case(config, Some(&with(self.schema(), config, path, Some(other)))))?;
            if result.reach >= Reach::Unapplied || !result.symptoms.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// `config` with a path set. Only this run's sweep finds contexts, so where the sweep was an earlier run's, or
    /// there is none, an inherited case or a guess has to do.
    fn with_path(&self, config: &Value, at: usize) -> Value {
        if let Some(context) = self.memos(at).working.peek().flatten() {
            return self.merge(config, &context);
        }
        let path = &self.paths()[at];
        if get(self.schema(), config, path).is_some() {
            return config.clone();
        }
        let applied = self.applied.lock().ok().and_then(|applied| applied.get(&at).cloned());
        let config = applied.map_or(config.clone(), |(applied, _)| self.merge(config, &applied));
        self.with_guess(config.clone(), path).unwrap_or(config)
    }

    /// `config` with one more change, chosen by a number from what is known to work and what lies next to it.
    pub fn vary(&self, config: &Value, pick: u32) -> Value {
        let (at, how) =
            (pick as usize % self.paths().len().max(1), pick as usize / self.paths().len().max(1));
        let Some(path) = self.paths().get(at) else { return config.clone() };
        let merged = self.with_path(config, at);
        let Some(value) = get(self.schema(), &merged, path).filter(|_| how % 2 == 0 || merged == *config)
        else {
            return merged;
        };
        let (node, parent) = (self.node(at), parent_name(path));
        let values = edges(node, value, self.guesses(), parent).into_iter().chain(others(
            node,
            value,
            self.guesses(),
            parent,
        ));
        let mut choices: Vec<Option<Value>> =
            values.map(Some).chain((!node.required).then_some(None)).collect();
        if choices.is_empty() {
            return merged;
        }
        with(self.schema(), &merged, path, choices.swap_remove(how / 2 % choices.len()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::plugin::schema::example;

    fn unswept() -> Explorer {
        let (schema, config) = (example().into(), json!({"name": "a"}));
        Explorer::new(
            Subject { schema, config, is_written: true, ..Subject::default() }.into(),
            &Examples::default(),
            Arc::default(),
        )
    }

    /// The start, varied by the pick that sets `rule.zone`.
    fn with_zone(explorer: &Explorer) -> Value {
        let at = explorer.paths().iter().position(|path| *path == ["rule", "zone"]).unwrap();
        explorer.vary(&explorer.subject.config, (explorer.paths().len() + at) as u32)
    }

    #[test]
    fn a_combination_adds_an_attribute_with_no_sweep_before_it() {
        assert_eq!(
            with_zone(&unswept()),
            json!({"name": "a", "rule": [{"mode": "0644", "zone": "example"}]})
        );
    }

    #[test]
    fn it_takes_the_attribute_from_the_smallest_case_that_applied_it() {
        let explorer = unswept();
        let small = json!({"name": "a", "rule": [{"mode": "FAST", "zone": "z"}]});
        let large = json!({"name": "a", "tags": ["t"], "rule": [{"mode": "SLOW", "zone": "y"}]});
        for config in [&large, &small, &large] {
            explorer.note_applied(config);
        }
        assert_eq!(with_zone(&explorer), small);
    }
}
