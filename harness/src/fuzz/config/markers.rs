//! The cases that give a resource a history. A marker is a value that nothing else has, so wherever it turns up, it has
//! come from its attribute.

use serde_json::Value;

use super::explorer::Explorer;
use super::tree::{get, parent_name, with};
use super::variants::others;
use crate::base::json::{leaves, scalar_text};
use crate::fuzz::case::{Case, Event, Verb};
use crate::fuzz::case_result::Reach;
use crate::fuzz::search::{Evaluator, Halt};
use crate::gateway::edit::walk;
use crate::oracle::wire::{MARKERS, are_alike};

/// `value` with another text in its first string. A list keeps only that element.
fn with_text(value: &Value, change: &dyn Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(text).into(),
        Value::Array(items) => items.iter().take(1).map(|it| with_text(it, change)).collect(),
        Value::Object(entries) => {
            let first = entries.iter().take(1).map(|(key, it)| (key.clone(), with_text(it, change)));
            first.chain(entries.clone().into_iter().skip(1)).collect()
        }
        _ => value.clone(),
    }
}

/// A guess keeps its form, as an ARN or a URL must.
fn marked(value: &Value, (word, digits): (&str, &str)) -> Value {
    with_text(value, &|text| match text {
        _ if text.contains("example") => text.replacen("example", word, 1),
        _ if text.ends_with("12345678") => text.replacen("12345678", digits, 1),
        _ => word.into(),
    })
}

/// The change to the one field of `object` that an attribute's value has become. With no marker, the names must agree.
fn drift(object: &Value, attribute: &str, old: &Value, new: &Value, is_marked: bool) -> Option<Event> {
    let [old, new] = [old, new].map(|it| leaves(it).first().map(|(_, leaf)| Value::clone(leaf)));
    let (old, new) = (old?, new?);
    let mut found = Vec::new();
    walk("$", object, None, &mut |path, held, _| {
        let name = path.rsplit(['.', '[', ']', '\'']).find(|part| part.contains(char::is_alphabetic));
        let is_named = is_marked || name.is_some_and(|name| are_alike(name, attribute));
        if is_named && scalar_text(held) == scalar_text(&old) && old != new {
            let value = if held.is_string() { scalar_text(&new).into() } else { new.clone() };
            found.push(Event::Changed { path: path.into(), value });
        }
    });
    found.pop().filter(|_| found.is_empty())
}

impl Explorer {
    fn after(&self, config: &Value, event: Event) -> Case {
        Case::new(&self.subject.name, [Verb::Create(config.clone()), Verb::PlanAfter(event)])
    }

    /// What may happen to the start as a whole.
    pub fn sweep_events(&self, upgrades: bool, evaluator: &mut dyn Evaluator) -> Result<(), Halt> {
        let events =
            upgrades.then_some(Event::Upgraded).into_iter().chain([Event::Deleted, Event::Multiplied]);
        events.into_iter().try_for_each(|event| evaluator.evaluate(&self.after(self.base(), event)).map(drop))
    }

    /// Gives a sensitive attribute a marker that it may take, and two that a check may refuse and then quote.
    fn try_secrets(&self, at: usize, evaluator: &mut dyn Evaluator) -> Result<(), Halt> {
        let config = match self.context(at, evaluator)? {
            None => self.guess(at, evaluator)?,
            context => context,
        };
        let (path, (word, digits)) = (&self.paths()[at], MARKERS[0]);
        let Some((config, value)) = config.as_ref().and_then(|it| Some((it, get(self.schema(), it, path)?)))
        else {
            return Ok(());
        };
        let mut secrets = vec![
            marked(value, (word, digits)),
            with_text(value, &|_| word.into()),
            with_text(value, &|_| format!("{word}@/!")),
        ];
        secrets.dedup();
        for secret in secrets {
            evaluator.evaluate(&self.case(&with(self.schema(), config, path, Some(secret)), None))?;
        }
        Ok(())
    }

    pub fn is_worth_following(&self, at: usize, upgrades: bool) -> bool {
        self.node(at).sensitive || (self.has_life() && (upgrades || self.node(at).leaf.is_some()))
    }

    /// Follows one attribute through an upgrade, an update and an outside change.
    pub fn follow(&self, at: usize, upgrades: bool, evaluator: &mut dyn Evaluator) -> Result<(), Halt> {
        let (path, node) = (&self.paths()[at], self.node(at));
        if node.sensitive {
            self.try_secrets(at, evaluator)?;
        }
        let context = if self.has_life() { self.context(at, evaluator)? } else { None };
        let Some(context) = context else { return Ok(()) };
        if upgrades && context != *self.base() {
            evaluator.evaluate(&self.after(&context, Event::Upgraded))?;
        }
        let Some(value) = get(self.schema(), &context, path).filter(|_| node.leaf.is_some()) else {
            return Ok(());
        };
        let set = |value: &Value| with(self.schema(), &context, path, Some(value.clone()));
        let [first, second] = MARKERS.map(|marker| marked(value, marker));
        let with_markers = (first != second).then_some((first, second, true));
        let ordinary = others(node, value, self.guesses(), parent_name(path)).into_iter();
        for (old, new, is_marked) in
            with_markers.into_iter().chain(ordinary.map(|it| (value.clone(), it, false)))
        {
            let update = [Verb::Create(set(&old)), Verb::Update(set(&new))];
            let result = evaluator.evaluate(&Case::new(&self.subject.name, update))?;
            // Only a field that an update can change is one that somebody else can.
            if result.reach == Reach::Done
                && result.symptoms.is_empty()
                && !node.sensitive
                && let [created, updated] = &result.objects[..]
                && let Some(event) = drift(created, &node.name, &old, &new, is_marked)
                && drift(updated, &node.name, &new, &old, is_marked).is_some()
            {
                evaluator.evaluate(&self.after(&set(&old), event))?;
            }
            if result.reach >= Reach::Unapplied || result.is_fatal() {
                break;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_marker_keeps_the_form_of_a_guess() {
        let marker = MARKERS[0];
        assert_eq!(marked(&json!("arn:aws:s3:::example"), marker), "arn:aws:s3:::quincemarker");
        assert_eq!(marked(&json!(["subnet12345678"]), marker), json!(["subnet48151623"]));
        assert_eq!(marked(&json!({"a": "x", "b": "y"}), marker), json!({"a": "quincemarker", "b": "y"}));
        assert_eq!(marked(&json!(true), marker), true);
    }

    #[test]
    fn only_the_one_field_that_holds_the_value_is_changed() {
        let object = json!({"spec": {"maxSize": "3", "minSize": 3, "tags": ["quincemarker"]}, "a": true, "b": {"a": true}});
        let changed = |path: &str, value| Some(Event::Changed { path: path.into(), value });
        assert_eq!(
            drift(&object, "max_size", &json!(3), &json!(4), false),
            changed("$.spec.maxSize", json!("4"))
        );
        let [old, new] = MARKERS.map(|(word, _)| json!([word]));
        assert_eq!(
            drift(&object, "labels", &old, &new, true),
            changed("$.spec.tags[0]", json!("walnutmarker"))
        );
        assert_eq!(drift(&object, "size_limit", &json!(3), &json!(4), false), None);
        assert_eq!(drift(&object, "a", &json!(true), &json!(false), false), None);
    }
}
