//! The first round on a subject: finding the configuration that its cases depart from.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::breadth::{FOR_A_CHANGE, Tried};
use super::explorer::{Explorer, Start};
use super::guesses::stem;
use super::repair::gist;
use super::thicken::thicken;
use super::tree::{get, with};
use crate::base::http::Request;
use crate::cloud::derived::NEVER_PRESUMED;
use crate::fuzz::case::{Case, Verb};
use crate::fuzz::case_result::{Reach, TypeReach};
use crate::fuzz::search::{Evaluator, Halt};
use crate::plugin::schema::Node;

/// What the search for a valid configuration may cost, counted in validations.
pub(super) const FOR_A_START: usize = 48;
/// How many ways are tried to fill the blocks of a start that crashes.
const FILLINGS: usize = 3;
/// How often a request that fits no route, or an object that is there already, is answered with a change.
const REDIRECTIONS: usize = 4;

impl Explorer {
    /// Finds the smallest configuration that gets as far as any, and plays its whole life if it has one. `learnt`
    /// is an earlier run's. Gives the configuration if it is valid.
    pub fn find_start(
        &self,
        learnt: Option<&Value>,
        evaluator: &mut dyn Evaluator,
    ) -> Result<Option<Value>, Halt> {
        let (mut start, mut is_valid) = self.search(learnt, evaluator)?;
        // What an earlier release settled with, this one may not.
        if learnt.is_some() && start.works && start.obstacle.is_some() {
            let fresh = self.search(None, evaluator)?;
            if fresh.0.works && fresh.0.obstacle.is_none() {
                (start, is_valid) = fresh;
            }
        }
        let config = start.config.clone();
        self.start.get_or_init(|| start);
        Ok(is_valid.then_some(config))
    }

    /// A start, and whether its configuration is valid.
    fn search(&self, learnt: Option<&Value>, evaluator: &mut dyn Evaluator) -> Result<(Start, bool), Halt> {
        let mut best = self.furthest(learnt, evaluator)?;
        for _ in 0..REDIRECTIONS {
            let Some(next) = self.rerouted(&best).or_else(|| self.renamed(&best)) else { break };
            let tried = self.mended(next, &[], FOR_A_CHANGE, evaluator)?;
            if tried.merit() < best.merit() {
                break;
            }
            best = tried;
        }
        let mut works = best.result.reach == Reach::Done;
        if !works && best.result.type_reach == TypeReach::Requested && best.result.unserved.is_none() {
            let repaired = self.repair(self.with_names(&best.config), &[], 2 * FOR_A_START, evaluator)?;
            works = repaired.is_some();
            best.config = repaired.unwrap_or(best.config);
        }
        let mut unrest = None;
        if works && !self.subject.is_data() {
            (best.config, unrest) = self.settled(best.config, evaluator)?;
        }
        let is_valid = best.is_valid();
        let refusal = if works { String::new() } else { gist(&best.result.errors) };
        let obstacle = match best.result.errors.first() {
            _ if works => unrest,
            _ if best.result.is_fatal() => Some("the smallest configuration crashes or stalls".into()),
            _ if best.result.unserved.is_some() => Some("provoke does not serve its API".into()),
            error => error.map(|error| error.text.clone()),
        };
        Ok((Start { config: best.config, works, refusal, obstacle }, is_valid))
    }

    /// The attempt that gets furthest by the provider's own refusals.
    fn furthest(&self, learnt: Option<&Value>, evaluator: &mut dyn Evaluator) -> Result<Tried, Halt> {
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
        best = self.thickened(best, evaluator)?;
        for nth in 0..FILLINGS {
            let filled = self.with_blocks_filled(&best.config, nth);
            // A vendor's SDK refuses to send the nothing that an empty block becomes.
            let is_unsent =
                best.result.type_reach == TypeReach::Validated && best.result.reach == Reach::Apply;
            if (best.result.is_fatal() || is_unsent) && filled != best.config {
                let tried = self.mended(filled, &[], FOR_A_CHANGE, evaluator)?;
                let tried = self.thickened(tried, evaluator)?;
                best = std::cmp::max_by_key(tried, best, Tried::merit);
            }
        }
        Ok(best)
    }

    /// A configuration like `config` that settles. Failing that, `config` and why it does not.
    fn settled(&self, config: Value, evaluator: &mut dyn Evaluator) -> Result<(Value, Option<String>), Halt> {
        let mut live = |config: &Value| {
            let life = [Verb::Create(config.clone()), Verb::Plan, Verb::Destroy];
            let case = Case::new(&self.subject.name, life);
            let result = evaluator.evaluate(&case)?;
            if thicken(&case, &result, evaluator)? { evaluator.evaluate(&case) } else { Ok(result) }
        };
        let Some(first) = live(&config)?.unrest else { return Ok((config, None)) };
        let (mut held, mut unrest) = (config.clone(), first.clone());
        for attempt in 0..2 * FILLINGS {
            let next = match (self.unprotected(&held, &unrest), attempt) {
                (Some(next), _) => next,
                (None, 0) => self.with_names(&held),
                (None, _) => self.with_blocks_filled(&held, 0),
            };
            if next == held {
                continue;
            }
            let result = live(&next)?;
            match result.unrest {
                _ if result.type_reach == TypeReach::Settled => return Ok((next, None)),
                Some(other) if result.type_reach == TypeReach::Created => (held, unrest) = (next, other),
                _ if attempt > 0 => break,
                _ => {}
            }
        }
        Ok((config, Some(first)))
    }

    fn top_texts(&self) -> impl Iterator<Item = &Node> {
        self.schema().settable().filter(|node| node.leaf.as_ref().is_some_and(|kind| kind == "string"))
    }

    fn with_top(&self, config: &Value, name: &str, value: Value) -> Value {
        with(self.schema(), config, &[name.into()], Some(value))
    }

    /// `config` with the setting that a refusal to destroy asks for.
    fn unprotected(&self, config: &Value, unrest: &str) -> Option<Value> {
        static ASKED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"setting (\w+)="?(\w+)|when (\w+) is false"#).expect("valid"));
        let asked = ASKED.captures(unrest)?;
        let node = self.schema().at(&[asked.get(1).or(asked.get(3))?.as_str().into()])?;
        let value = asked.get(2).map_or("true", |value| value.as_str());
        let value = if *node.leaf.as_ref()? == "bool" { (value == "true").into() } else { value.into() };
        Some(self.with_top(config, &node.name, value)).filter(|next| next != config)
    }

    /// A provider may first make sure that its object is not there, and the cloud then presumes that it is.
    fn renamed(&self, Tried { config, result }: &Tried) -> Option<Value> {
        let says_so = |text: &str| text.to_lowercase().replace(' ', "").contains("alreadyexists");
        result.errors.iter().find(|error| says_so(&error.text))?;
        let is_own = |node: &&Node| {
            let noun = node.name.trim_end_matches("_name").trim_end_matches("_id");
            noun == "name" || self.subject.resource_type.ends_with(noun)
        };
        let own = self.top_texts().filter(is_own).max_by_key(|node| (node.required, node.name == "name"))?;
        Some(self.with_top(config, &own.name, NEVER_PRESUMED.into())).filter(|next| next != config)
    }

    /// A path fits no route if an attribute that is part of it is not set, or is short for a longer one.
    fn rerouted(&self, Tried { config, result }: &Tried) -> Option<Value> {
        let (method, url) = result.unserved.as_ref().filter(|_| result.reach != Reach::Done)?;
        let request = Request::new(method, url, "");
        let path = percent_encoding::percent_decode_str(&request.path).decode_utf8_lossy();
        let completed = |node: &Node, start: usize, end: usize| {
            let middle = self.catalogue.completion(&request, &path[..start], &path[end..])?;
            Some(self.with_top(config, &node.name, middle.into())).filter(|next| next != config)
        };
        let unset = || self.top_texts().filter(|node| config[&node.name].is_null());
        if let Some(gap) = path.find("//").or(path.strip_suffix('/').map(str::len)) {
            let collection = stem(path[..gap].rsplit('/').next()?);
            let is_named = |node: &&Node| {
                collection.starts_with(stem(node.name.trim_end_matches("_id")).trim_end_matches('y'))
            };
            let named = unset().find(is_named);
            let node = named.or_else(|| unset().find(|node| ["parent", "name"].contains(&&*node.name)));
            if let Some(node) = node.or_else(|| unset().find(|node| node.description.contains('/'))) {
                let plain = || self.with_guess(config.clone(), std::slice::from_ref(&node.name));
                return completed(node, gap + 1, gap + 1).or_else(plain);
            }
        }
        let mut set: Vec<&Node> = self.top_texts().collect();
        set.sort_by_key(|node| (node.name != "parent", ["name", "location"].contains(&&*node.name)));
        set.into_iter().find_map(|node| {
            let held = config[&node.name].as_str()?;
            let start = path.find(&format!("/{held}"))? + 1;
            completed(node, start, start + held.len())
        })
    }

    /// `config` with a name in each block that can have one. Many APIs need a name that the schema leaves optional.
    fn with_names(&self, config: &Value) -> Value {
        let is_own = |attribute: &str| {
            let noun = attribute.strip_suffix("_name").or(attribute.strip_suffix("_id"));
            noun.is_some_and(|noun| self.subject.resource_type.ends_with(noun))
        };
        let mut named = config.clone();
        for path in self.paths() {
            if let [block @ .., last] = &path[..]
                && (last == "name" || (block.is_empty() && is_own(last)))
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
}
