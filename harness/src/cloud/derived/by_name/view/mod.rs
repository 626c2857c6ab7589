//! An object in the shape of a reply: what was written, what refers to it, and what the service would add.

mod converted;
mod made_up;
mod referring;

use serde_json::{Map, Value, json};

use super::held::{Facts, Held};
use super::kind::{Kind, subject};
use super::{identity, tags};
use crate::base::json::{items, text};
use crate::cloud::derived::{Call, invent, paging, status};
use crate::cloud::model::{Field, Shape, Type};
use crate::cloud::words::{Words, words};

/// How many objects deep fields are made up, and how deep those that the description requires.
const MADE_UP_DEPTH: usize = 3;
const DEEPEST: usize = 8;
const NAMINGS: [&str; 3] = ["id", "name", "arn"];

pub(super) struct View<'a> {
    call: Call<'a>,
    all: &'a [Held<'a>],
    held: &'a Held<'a>,
    /// The request's fields.
    input: &'a Value,
    /// A correction's fields over those of the object, and beneath them.
    set: Value,
    defaults: Value,
}

/// A place in a reply.
#[derive(Clone, Copy)]
struct At<'a> {
    shape: Type<'a>,
    /// The name of the field that holds it.
    name: &'a str,
    depth: usize,
    /// Whether it stands for the object itself, and not for one of its settings.
    is_whole: bool,
}

impl<'a> At<'a> {
    fn inner(self, field: &'a Field, is_whole: bool) -> Self {
        Self { shape: self.shape.of(field), name: &field.name, depth: self.depth + 1, is_whole }
    }
}

impl<'a> View<'a> {
    pub fn new(call: Call<'a>, all: &'a [Held<'a>], held: &'a Held<'a>, input: &'a Value) -> Self {
        let (rule, is_read) = (call.correction(), call.derived.plan().is_read(call.at));
        let own = |template| {
            if is_read { identity::expand(call, template, held.record, input) } else { Value::Null }
        };
        Self { call, all, held, input, set: own(&rule.set), defaults: own(&rule.defaults) }
    }

    fn kind(&self) -> &Kind {
        &self.held.kind
    }

    fn owner(&self) -> &Held<'a> {
        self.all.iter().find(|it| self.held.record["of"] == it.key).unwrap_or(self.held)
    }

    /// Those of the object, with its settings over them. A setting has its owner's beneath its own.
    fn facts(&self) -> Facts<'_> {
        let (mut facts, owner) = (Facts::of(&self.set, self.kind()), self.owner());
        let settings = self.all.iter().filter(|it| it.record["of"] == owner.key && !it.is("gone"));
        let own = [self.held].into_iter().filter(|_| owner.key != self.held.key);
        for held in own.chain(settings) {
            // A setting has identifiers of its own, which the owner must not take.
            let is_own = |name: &[String]| held.key == self.held.key || owner.kind.naming(name).is_none();
            facts.0.extend(held.facts.0.iter().filter(|(name, _)| is_own(name)).cloned());
        }
        facts.0.extend(owner.facts.0.iter().cloned());
        facts.add(&self.defaults, self.kind(), 1);
        facts
    }

    pub fn whole(&self, shape: Type) -> Value {
        self.object(At { shape, name: "", depth: 0, is_whole: true }, &self.facts())
    }

    /// The object as an element of a list, which may be only its name.
    pub fn element(&self, shape: Type) -> Value {
        let list = self.call.reply_type().into_iter().flat_map(Type::fields).find(|it| {
            self.call
                .reply_type()
                .and_then(|reply| reply.of(it).element())
                .is_some_and(|it| it.id == shape.id)
        });
        let name = list.map_or("", |list| &list.name);
        if shape.is_object() {
            return self.object(At { shape, name, depth: 1, is_whole: true }, &self.facts());
        }
        let (own, record) = (words(&format!("{name} {}", shape.name())), self.held.record);
        let written =
            self.facts().find(&subject(name), self.kind(), &|_| false).filter(|it| it.is_string()).cloned();
        // An object that only links others is listed as the one that the request does not name.
        let linked = || {
            let asked = Facts::of(self.input, self.kind());
            let is_link =
                record["name"].is_null() && !self.call.derived.plan().usage(self.kind()).is_read_alone;
            let mut others =
                self.held.facts.0.iter().filter(|(name, it)| it.is_string() && asked.exactly(name).is_none());
            others
                .next()
                .filter(|(_, it)| is_link && !self.held.has_made_up(text(it)))
                .map(|(_, it)| (*it).clone())
        };
        written.or_else(linked).unwrap_or_else(|| {
            match ["arn", "id"].into_iter().find(|word| own.iter().any(|it| it == word)) {
                Some(naming) => record[naming].clone(),
                None => [&record["name"], &record["id"]]
                    .into_iter()
                    .find(|it| it.is_string())
                    .cloned()
                    .unwrap_or_default(),
            }
        })
    }

    /// The list that a write has sent whole, if the object is no more than a holder of it.
    pub fn own_list(&self, field: &Field, element: Type) -> Option<Vec<Value>> {
        let is_made = self.call.derived.plan().usage(self.kind()).is_created
            && self.kind().is_called(&subject(&field.name));
        let facts = self.facts();
        let list = facts.exactly(&words(&field.name)).or_else(|| {
            let is_holder = |(name, value): &&(Words, &Value)| {
                value.is_array() && self.kind().is_called(name) && !is_made
            };
            facts.0.iter().find(is_holder).map(|(_, value)| *value)
        });
        let list = list.filter(|it| it.is_array() && !(is_made && items(it).len() == 1))?;
        let at = At { shape: element, name: &field.name, depth: 1, is_whole: false };
        Some(items(list).iter().filter_map(|item| self.converted(at, item)).collect())
    }

    /// The fields beside a list.
    pub fn around_list(&self, shape: Type) -> Value {
        let mut facts = self.facts();
        facts.0.retain(|(name, value)| {
            !value.is_array() || Facts::of(&self.defaults, self.kind()).exactly(name).is_some()
        });
        self.object(At { shape, name: "", depth: 0, is_whole: false }, &facts)
    }

    fn object(&self, at: At, facts: &Facts) -> Value {
        let names: Vec<Words> = at.shape.fields().iter().map(|field| words(&field.name)).collect();
        let mut object = Map::new();
        for (field, name) in at.shape.fields().iter().zip(&names) {
            let value = self.field(at, field, name, facts, &|fact| names.iter().any(|it| **it == *fact));
            object.extend(value.filter(|value| !value.is_null()).map(|value| (field.name.clone(), value)));
        }
        if at.shape.is_union() {
            let written = object.keys().position(|name| facts.exactly(&words(name)).is_some());
            return object.into_iter().skip(written.unwrap_or(0)).take(1).collect();
        }
        object.into()
    }

    fn field(
        &self,
        at: At,
        field: &Field,
        name: &[String],
        facts: &Facts,
        is_taken: &dyn Fn(&[String]) -> bool,
    ) -> Option<Value> {
        let inner = at.inner(field, false);
        if paging::is_token(&field.name) || at.depth > DEEPEST {
            return None;
        }
        let is_gathered =
            || self.call.correction().gather.iter().any(|it| it.list.as_ref() == Some(&field.name));
        if tags::is_tags(&field.name) && at.is_whole && !is_gathered() {
            let own = self.owner().record["tags"].as_object().cloned();
            let tags = own.or_else(|| facts.exactly(name).map(tags::gathered)).unwrap_or_default();
            return Some(tags::shaped(inner.shape, &tags));
        }
        let is_status = status::is_status(name);
        let is_overruled = is_status && at.is_whole && self.held.is("gone");
        let kind = if at.is_whole { self.kind().clone() } else { Kind::named(at.name) };
        let written = facts.find(name, &kind, is_taken).filter(|_| !is_overruled).or_else(|| {
            // `Subnets` has objects for what was sent as `SubnetIds`.
            let subject = Some(subject(&field.name)).filter(|it| !is_status && !it.is_empty())?;
            let mut name = [&subject[..], &[String::new()]].concat();
            NAMINGS.into_iter().find_map(|word| {
                word.clone_into(&mut name[subject.len()]);
                facts.exactly(&name).filter(|_| !is_taken(&name))
            })
        });
        if written.is_none() && self.call.correction().omit.contains(&field.name) {
            return None;
        }
        let element = inner.shape.element().unwrap_or(inner.shape);
        if at.is_whole && element.is_object() && self.wraps(at, field, element, facts) {
            let mut within = Facts::default();
            within.add(written.map_or(&Value::Null, |it| items(it).first().unwrap_or(it)), self.kind(), 1);
            within.0.extend(
                facts
                    .0
                    .iter()
                    .filter(|(own, _)| **own != *name || written.is_some_and(Value::is_string))
                    .cloned(),
            );
            if items(written.unwrap_or(&Value::Null)).len() < 2 {
                let whole = self.object(At { shape: element, ..at.inner(field, true) }, &within);
                return Some(if inner.shape.is_object() { whole } else { json!([whole]) });
            }
        }
        let referring = if at.is_whole { self.referring(field, inner.shape) } else { Vec::new() };
        match written.and_then(|value| self.converted(inner, value)) {
            Some(Value::Array(own)) => Some([own, referring].concat().into()),
            None if !referring.is_empty() => Some(referring.into()),
            None => self.made_up(at, field, name, facts, is_taken),
            converted => converted,
        }
    }

    /// Whether a field holds the object itself.
    fn wraps(&self, at: At, field: &Field, element: Type, facts: &Facts) -> bool {
        let asked = &self.call.intent().head;
        let is_called = |name: &str| {
            let name = subject(name);
            let config = name.split_last().filter(|(last, _)| *last == "config" || *last == "status");
            [self.kind(), asked].iter().any(|kind| {
                kind.is_called(&name) || config.is_some_and(|(_, it)| kind.is_called(it) && at.depth == 0)
            })
        };
        let objects = at
            .shape
            .fields()
            .iter()
            .filter(|it| at.shape.of(it).is_object() && !invent::is_unhealthy(&words(&it.name)));
        let has_own = |shape: Type| {
            let mut texts = shape.fields().iter().filter(|it| matches!(shape.of(it).shape(), Shape::Text(_)));
            texts.any(|it| self.kind().naming(&words(&it.name)).is_some())
        };
        let is_alone = at.depth == 0
            && at.shape.of(field).is_object()
            && objects.count() == 1
            && at.shape.fields().len() < 5;
        let is_unwritten = || facts.exactly(&words(&field.name)).is_none();
        let is_form = subject(&field.name).is_empty() || *words(&field.name) == ["config"];
        let is_only_list = at.depth == 0 && at.shape.fields().len() < 4 && has_own(element);
        at.depth < 3
            && !invent::is_unhealthy(
                &subject(&field.name).iter().filter(|it| !self.kind().has(it)).cloned().collect::<Vec<_>>(),
            )
            && (at.depth == 0 || !has_own(at.shape) || (at.shape.of(field).is_object() && is_unwritten()))
            && (is_called(&field.name)
                || (is_unwritten()
                    && ((is_called(element.name()) && at.depth == 0)
                        || is_alone
                        || is_only_list
                        || (is_form && at.depth == 0))))
    }
}
