//! An object as the records keep it, and whether a request means it.

use serde_json::{Map, Value};

use super::kind::{Kind, is_form, subject};
use crate::base::json::{items, text};
use crate::cloud::derived::correction::plain;
use crate::cloud::derived::paging;
use crate::cloud::model::{Shape, Type};
use crate::cloud::words::{Words, letters, words};

/// Last words of the fields of a request that say how to answer, or guard against a race.
const NOT_IDENTIFYING: [&str; 12] = [
    "token",
    "order",
    "by",
    "match",
    "etag",
    "format",
    "reason",
    "include",
    "attribute",
    "view",
    "language",
    "code",
];
const WRAPPERS: [&str; 6] = ["config", "definition", "tag", "setting", "payload", "with"];

/// A record holds `kind`, `id`, `arn`, `fields` and `tags`, and the `verb` that last wrote it. It may hold a `status`,
/// the key of the object that it is a setting `of`, and whether it is `presumed` or `gone`.
#[derive(Clone)]
pub(super) struct Held<'a> {
    pub key: &'a str,
    pub record: &'a Value,
    pub kind: Kind,
    pub facts: Facts<'a>,
}

/// An object's fields by the words of their names, with those of the objects that only wrap more of them.
#[derive(Clone, Default)]
pub(super) struct Facts<'a>(pub Vec<(Words, &'a Value)>);

/// A field of a request that may say which object is meant.
#[derive(Clone)]
pub(super) struct Clue {
    pub name: String,
    pub words: Words,
    pub values: Vec<String>,
}

/// How well an object fits the clues.
#[derive(Default, Clone, Copy)]
pub(super) struct Fit {
    pub agreements: usize,
    /// Whether a clue holds an identifier that the engine made up for this very object.
    pub is_certain: bool,
    /// Whether a clue names the object itself, and not one that it refers to.
    pub is_named: bool,
}

impl<'a> Facts<'a> {
    pub fn of(fields: &'a Value, kind: &Kind) -> Self {
        let mut facts = Self::default();
        facts.add(fields, kind, 2);
        facts
    }

    /// Earlier facts win.
    pub fn add(&mut self, fields: &'a Value, kind: &Kind, depth: usize) {
        let entries = fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        self.0.extend(entries.clone().map(|(name, value)| (words(name), value)));
        for (name, value) in entries.clone().filter(|_| depth > 0) {
            let inner = if let [only] = items(value) { only } else { value };
            if !inner.is_object() {
                continue;
            }
            let own = subject(name);
            let wraps = own.iter().all(|word| kind.has(word) || WRAPPERS.contains(&word.as_str()))
                || (kind.words.len() > 1 && kind.words.iter().all(|word| own.contains(word)));
            let is_alone = depth == 2 && !kind.words.is_empty() && entries.clone().count() == 1;
            if is_alone || (wraps && (value.is_object() || kind.is_called(&own))) {
                self.add(inner, kind, depth - 1);
            }
        }
    }

    pub fn exactly(&self, name: &[String]) -> Option<&'a Value> {
        self.0.iter().find(|(own, _)| letters(own.iter()).eq(letters(name))).map(|(_, value)| *value)
    }

    /// What it holds under a name that means the same. `is_taken` says that a fact has a better use.
    pub fn find(
        &self,
        name: &[String],
        kind: &Kind,
        is_taken: &dyn Fn(&[String]) -> bool,
    ) -> Option<&'a Value> {
        self.exactly(name).or_else(|| {
            // `RouteTableId` is not the `AssociationId` of a route table association.
            let is_as_own = |own: &[String]| kind.naming(name).is_none() || kind.naming(own).is_some();
            let core = Vec::from_iter(letters(kind.core(name)));
            let has_core = |own: &[String]| letters(kind.core(own)).eq(core.iter().copied());
            self.0
                .iter()
                .find(|(own, _)| has_core(own) && !is_taken(own) && is_as_own(own))
                .map(|(_, value)| *value)
        })
    }
}

/// An ARN or a URL stands for the name that it ends in, and a domain's last dot says nothing.
pub(super) fn same(one: &str, other: &str) -> bool {
    let ends_in = |long: &str, short: &str| {
        (long.starts_with("arn:") || long.starts_with("http") || long.starts_with('/'))
            && !short.is_empty()
            && long.strip_suffix(short).is_some_and(|rest| rest.ends_with(['/', ':']))
    };
    one.trim_end_matches('.').eq_ignore_ascii_case(other.trim_end_matches('.'))
        || ends_in(one, other)
        || ends_in(other, one)
}

/// The plain values in a value or a list.
pub(super) fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Null | Value::Object(_) => Vec::new(),
        plain_value => vec![plain(plain_value)],
    }
}

/// Whether one of the [`texts`] of a value passes a test.
pub(super) fn has_text(value: &Value, test: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| has_text(item, test)),
        Value::Null | Value::Object(_) => false,
        Value::String(text) => test(text),
        other => test(&other.to_string()),
    }
}

impl<'a> Held<'a> {
    pub fn new((key, record): (&'a str, &'a Value)) -> Self {
        let kind = Kind::named(text(&record["kind"]));
        Self { key, record, facts: Facts::of(&record["fields"], &kind), kind }
    }

    pub fn is(&self, flag: &str) -> bool {
        self.record[flag] == true
    }

    /// Whether `value` is its id, its ARN or its name.
    pub fn is_known_as(&self, value: &str) -> bool {
        let own = self.facts.0.iter().filter(|(name, _)| self.kind.naming(name).is_some()).map(|(_, it)| *it);
        let mut names = own.chain([&self.record["id"], &self.record["arn"]]).filter_map(Value::as_str);
        names.any(|name| same(name, value))
    }

    pub fn has_made_up(&self, value: &str) -> bool {
        items(&self.record["made_up"]).iter().any(|own| same(text(own), value) && value.len() > 7)
    }

    /// `None` if a clue says that another object is meant. `asked` is the kind that the request is about.
    pub fn fit(&self, clues: &[Clue], asked: &Kind) -> Option<Fit> {
        let mut fit = Fit::default();
        for Clue { words, values, .. } in clues {
            let any = |test: &dyn Fn(&str) -> bool| values.iter().any(|value| test(value));
            let held =
                self.facts.find(words, &self.kind, &|_| false).map(texts).filter(|held| !held.is_empty());
            let is_own = self.kind.naming(words).is_some();
            let is_named = (is_own || asked.naming(words).is_some()) && any(&|value| self.is_known_as(value));
            let is_certain = any(&|value| self.has_made_up(value));
            let refers = |value: &str| self.facts.0.iter().any(|(_, it)| has_text(it, &|it| same(it, value)));
            let agrees = match &held {
                _ if is_named || is_certain => true,
                Some(held) => any(&|value| held.iter().any(|held| same(held, value))),
                None => any(&refers),
            };
            if !agrees && (held.is_some() || is_own) {
                return None;
            }
            fit.agreements += usize::from(agrees);
            fit.is_named |= is_own && agrees;
            fit.is_certain |= is_certain;
        }
        Some(fit)
    }
}

/// The fields of `input` that may say which object is meant. `shape` is the request's, if `input` still has it.
pub(super) fn clues(shape: Option<Type>, input: &Value, ignored: &[String]) -> Vec<Clue> {
    let mut found = Vec::new();
    for (name, value) in input.as_object().map(Map::iter).into_iter().flatten() {
        let (own, inner) = (words(name), shape.and_then(|shape| shape.field(name)));
        let last = own.iter().rfind(|word| !is_form(word)).map_or("", String::as_str);
        let is_required =
            shape.is_some_and(|shape| shape.fields().iter().any(|it| it.required && it.name == *name));
        let is_text = |shape: Type| matches!(shape.element().unwrap_or(shape).shape(), Shape::Text(_));
        let is_guard = NOT_IDENTIFYING.contains(&last) && !(is_required && last == "code");
        if ignored.contains(name)
            || is_guard
            || last == "filter"
            || last == "tag"
            || paging::is_token(name)
            || paging::is_size(name)
        {
            continue;
        }
        if let [only @ Value::Object(_)] = items(value) {
            found.extend(clues(inner.and_then(Type::element), only, ignored));
        } else if value.is_object() && inner.is_some_and(Type::is_object) {
            found.extend(clues(inner, value, ignored));
        } else if inner.is_none_or(is_text) || is_required {
            let values: Vec<String> = texts(value).into_iter().filter(|it| !it.is_empty()).collect();
            if !values.is_empty() {
                found.push(Clue { name: name.clone(), words: own, values });
            }
        }
    }
    found
}
