//! An object in the shape of a reply: what was written, what refers to it, and what the service would add.

use serde_json::{Map, Value, json};

use super::held::{Facts, Held, texts};
use super::kind::{Kind, Naming, subject};
use super::{identity, tags};
use crate::base::json::{items, text};
use crate::cloud::derived::correction::{Correction, Effect};
use crate::cloud::derived::{Call, invent, paging, status};
use crate::cloud::model::{Field, Shape, Type};
use crate::cloud::records::Id;
use crate::cloud::words::words;

/// How many objects deep fields are made up, and how deep those that the description requires.
const MADE_UP_DEPTH: usize = 3;
const DEEPEST: usize = 8;
const MOST_COUNTED: u64 = 100;
/// Fields that providers need, although some write of the service takes them too.
const ALWAYS_MADE_UP: [&str; 7] =
    ["ownerid", "owneraccountid", "etag", "version", "versionnumber", "policyversion", "configversion"];

/// Switches that are on unless a client has turned them off.
const IS_ON: [&str; 3] = ["enabled", "isenabled", "active"];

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
        let list = self.call.reply_shape().into_iter().flat_map(Type::fields).find(|it| {
            self.call
                .reply_shape()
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
            let is_holder = |(name, value): &&(Vec<String>, &Value)| {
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
        let names: Vec<Vec<String>> = at.shape.fields().iter().map(|field| words(&field.name)).collect();
        let mut object = Map::new();
        for (field, name) in at.shape.fields().iter().zip(&names) {
            let value = self.field(at, field, name, facts, &|fact| names.iter().any(|it| it == fact));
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
        if tags::is_tags(&field.name) && at.is_whole {
            let own = self.owner().record["tags"].as_object().cloned();
            let tags = own.or_else(|| facts.exactly(name).map(tags::gathered)).unwrap_or_default();
            return Some(tags::shaped(inner.shape, &tags));
        }
        let is_status = status::is_status(name);
        let is_overruled = is_status && at.is_whole && self.held.is("gone");
        let kind = if at.is_whole { self.kind().clone() } else { Kind::named(at.name) };
        let written = facts.find(name, &kind, is_taken).filter(|_| !is_overruled).or_else(|| {
            // `Subnets` has objects for what was sent as `SubnetIds`.
            let by = |word: &str| {
                Some([&subject(&field.name)[..], &[word.into()]].concat()).filter(|it| !is_taken(it))
            };
            ["id", "name", "arn"]
                .into_iter()
                .filter(|_| !is_status && !subject(&field.name).is_empty())
                .find_map(|word| facts.exactly(&by(word)?))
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
                    .filter(|(own, _)| own != name || written.is_some_and(Value::is_string))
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
            let config =
                name.strip_suffix(&["config".to_string()]).or(name.strip_suffix(&["status".to_string()]));
            [self.kind(), asked].iter().any(|kind| {
                kind.is_called(&name) || config.is_some_and(|it| kind.is_called(it) && at.depth == 0)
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
        let is_form = subject(&field.name).is_empty() || words(&field.name) == ["config"];
        let is_only_list = at.depth == 0 && at.shape.fields().len() < 4 && has_own(element);
        at.depth < 3
            && !invent::is_unhealthy(
                &subject(&field.name).into_iter().filter(|it| !self.kind().has(it)).collect::<Vec<_>>(),
            )
            && (at.depth == 0 || !has_own(at.shape) || (at.shape.of(field).is_object() && is_unwritten()))
            && (is_called(&field.name)
                || (is_unwritten()
                    && ((is_called(element.name()) && at.depth == 0)
                        || is_alone
                        || is_only_list
                        || (is_form && at.depth == 0))))
    }

    /// The objects that belong in a list of this one, as a route does in its table's `Routes`.
    fn referring(&self, field: &Field, list: Type) -> Vec<Value> {
        let (Some(element), false) = (list.element(), self.held.key.is_empty()) else { return Vec::new() };
        let name = subject(&field.name);
        let known =
            Kind::named(&format!("{} {} {}", field.name, element.name(), self.kind().words.join(" ")));
        let gathered = self.call.correction().gather.iter().find(|it| it.list.as_ref() == Some(&field.name));
        if let Some(rule) = gathered.filter(|it| !it.count.is_null()) {
            let expand = |template, nth| {
                identity::expand(self.call, template, self.held.record, &json!({"each": nth}))
            };
            let at = At { shape: element, name: &field.name, depth: 2, is_whole: false };
            let count = expand(&rule.count, 0).as_u64().unwrap_or(0).min(MOST_COUNTED);
            return (0..count).filter_map(|nth| self.converted(at, &expand(&rule.set, nth))).collect();
        }
        let belongs = |other: &&Held| {
            let is_listed = !name.is_empty()
                && other.kind.includes(&name[name.len() - 1..])
                // A table's `Routes` are not its route table associations.
                && (other.kind.is_called(&name[name.len() - 1..]) || !self.kind().has(&name[name.len() - 1]))
                && other.kind.key != self.kind().key;
            let is_close = known.includes(&other.kind.words)
                || other.kind.includes(&name) && other.kind.includes(&self.kind().words);
            let refers = || {
                other.facts.0.iter().any(|(own, value)| {
                    let is_reference =
                        own.len() > 1 && self.kind().naming(own).is_some() || self.kind().is_called(own);
                    texts(value)
                        .iter()
                        .any(|it| self.held.has_made_up(it) || (is_reference && self.held.is_known_as(it)))
                })
            };
            let is_gathered = |rule: &Correction| {
                rule.kind.as_ref().is_some_and(|kind| Kind::named(kind).key == other.kind.key)
                    && rule.applies_to(&other.record["fields"])
            };
            gathered.map_or(is_listed && is_close, is_gathered)
                && !other.is("gone")
                && !other.is("presumed")
                && other.record["of"].is_null()
                && refers()
        };
        let shown = |other: &Held| {
            let view = View { held: other, set: Value::Null, defaults: Value::Null, ..*self };
            let at = At { shape: element, name: &field.name, depth: 2, is_whole: true };
            view.own_list(field, element).unwrap_or_else(|| match element.is_object() {
                true => vec![view.object(At { depth: MADE_UP_DEPTH - 1, ..at }, &view.facts())],
                false => {
                    let is_other =
                        |(own, value): &&(Vec<String>, &Value)| own.starts_with(&name) && value.is_string();
                    vec![other.facts.0.iter().find(is_other).map_or(&other.record["id"], |it| it.1).clone()]
                }
            })
        };
        self.all.iter().rev().filter(belongs).flat_map(shown).collect()
    }

    /// A written value in the type that the reply has for it.
    fn converted(&self, at: At, value: &Value) -> Option<Value> {
        let each = |field, values: &[Value]| {
            let at = At { shape: at.shape.of(field), ..at };
            values.iter().filter_map(|item| self.converted(at, item)).collect::<Vec<_>>()
        };
        let holder =
            || at.shape.fields().iter().find(|it| ["Value", "Options", "Items"].contains(&&*it.name));
        match (at.shape.shape(), value) {
            (_, Value::Null) => None,
            // A request may have as text what the reply has as a document.
            (Shape::Any, Value::String(text)) if text.starts_with(['{', '[']) => {
                serde_json::from_str(text).ok()
            }
            (Shape::Any, _) => Some(value.clone()),
            (Shape::Object(fields), Value::Object(given))
                if holder().is_none() || fields.iter().any(|it| given.contains_key(&it.name)) =>
            {
                Some(self.object(at, &Facts::of(value, &Kind::default())))
            }
            (Shape::Object(fields), _) => {
                let is_identifier = |it: &&Field| {
                    let own = words(&it.name);
                    let wanted = if text(value).starts_with("arn:") { "arn" } else { "id" };
                    own.last().is_some_and(|last| last == wanted)
                };
                let is_named = |it: &&Field| {
                    ["name", "code", "state", "status"]
                        .iter()
                        .any(|word| words(&it.name).last().is_some_and(|last| last == word))
                };
                let into = holder()
                    .or_else(|| fields.iter().find(is_identifier))
                    .or_else(|| fields.iter().find(is_named))?;
                Some(self.object(at, &Facts(vec![(words(&into.name), value)])))
            }
            (Shape::List(element), Value::Array(given)) => Some(each(element, given).into()),
            (Shape::List(element), Value::Object(given))
                if at.shape.of(element).fields().iter().any(|it| it.name.ends_with("alue")) =>
            {
                Some(tags::shaped(at.shape, given))
            }
            (Shape::List(element), _) if self.held.is("presumed") => {
                Some(each(element, std::slice::from_ref(value)).into())
            }
            (Shape::Map(entry), Value::Object(given)) => {
                let inner = At { shape: at.shape.of(&entry[1]), ..at };
                Some(given.iter().filter_map(|(key, it)| Some((key, self.converted(inner, it)?))).collect())
            }
            (Shape::Map(_), Value::Array(_)) => Some(tags::gathered(value).into()),
            (Shape::List(_) | Shape::Map(_), _) => None,
            (_, Value::Object(given)) => self.converted(at, given.get("Value")?),
            (_, Value::Array(given)) => self.converted(at, given.first().filter(|_| given.len() == 1)?),
            (Shape::Text(_) | Shape::Blob, Value::String(_)) | (Shape::Bool, Value::Bool(_)) => {
                Some(value.clone())
            }
            (Shape::Integer | Shape::Number | Shape::Timestamp(_), Value::Number(_)) => Some(value.clone()),
            (Shape::Text(_), _) => Some(value.to_string().into()),
            (Shape::Bool, _) => text(value).parse::<bool>().ok().map(Value::from),
            (Shape::Integer | Shape::Number, _) => text(value).parse::<i64>().ok().map(Value::from),
            _ => None,
        }
    }

    fn status(&self, at: At, field: &Field, name: &[String]) -> String {
        let (values, record) = (at.shape.of(field).values(), self.held.record);
        let is_own = self.kind().includes(&name[..name.len() - 1]) || status::is_status(&words(at.name));
        let spelt = |wanted: &Value| Some(status::spelt(values, wanted.as_str()?)?.to_string());
        let service = self.call.service();
        let related =
            self.call.derived.plan().usage(self.kind()).operations.iter().map(|at| &service.operations[*at]);
        let waits = [self.call.operation()].into_iter().chain(related).flat_map(|it| &it.waits);
        let fitting = waits.filter(|wait| {
            wait.fields[1] == field.name
                && wait.is_for_deletion == self.held.is("gone")
                && status::spelt(values, &wait.expected).is_some()
        });
        let awaited: Vec<String> = fitting.map(|wait| wait.expected.clone()).collect();
        let awaited = (!awaited.is_empty()).then(|| status::settled(&awaited));
        // A verb such as `Start` is a setting of the object that it acts on.
        let settings =
            self.all.iter().filter(|it| it.record["of"] == self.held.key && it.kind.key == self.kind().key);
        let asked = || {
            // What only `Start` makes is a job.
            let is_job = !self.call.derived.plan().usage(self.kind()).is_created && record["verb"] == "start";
            let own = [self.held].into_iter().filter(|_| !is_job);
            settings.chain(own).find_map(|it| status::asked_by(text(&it.record["verb"]), values))
        };
        let chosen = match self.held.is("gone") {
            true => spelt(&record["deleted"]).or(awaited).or_else(asked).or_else(|| status::ended(values)),
            false => {
                let corrected =
                    spelt(&record["status"]).or_else(|| spelt(&json!(self.call.correction().status)));
                let is_stopped = ["stop", "pause", "suspend"].contains(&text(&record["verb"]));
                let corrected = corrected.filter(|_| (is_own || values.is_empty()) && !is_stopped);
                corrected.or(awaited.filter(|_| !is_stopped)).or_else(asked)
            }
        };
        chosen.unwrap_or_else(|| status::settled(values))
    }

    /// Whether a client could have set a field, so that a value of the engine's own would look like drift.
    fn is_settable(&self, at: At, field: &Field, name: &[String]) -> bool {
        let (plan, stem) = (self.call.derived.plan(), name.concat());
        let is_in_request = || {
            self.call
                .request_shape()
                .is_some_and(|request| request.fields().iter().any(|it| words(&it.name) == name))
        };
        let is_new_identifier = match at.depth {
            0 => matches!(self.call.intent().effect, Effect::Create | Effect::Put) && !is_in_request(),
            _ => stem == "id" && !plan.is_read(self.call.at),
        };
        let is_usual = ALWAYS_MADE_UP.contains(&&*stem)
            && at.is_whole
            && (stem != "version" || !plan.is_set_at_first(self.kind(), name));
        let is_taken = |name: &[String]| {
            [self.kind(), &self.call.intent().kind].iter().any(|it| plan.is_settable(it, name))
        };
        (is_taken(name) || is_taken(&[self.kind().core(name)]))
            && !is_new_identifier
            && !is_usual
            && !self.call.correction().fill.contains(&field.name)
            && !self.held.is("presumed")
    }

    fn made_up(
        &self,
        at: At,
        field: &Field,
        name: &[String],
        facts: &Facts,
        is_taken: &dyn Fn(&[String]) -> bool,
    ) -> Option<Value> {
        let (inner, record) = (at.inner(field, false), self.held.record);
        let is_text = matches!(inner.shape.shape(), Shape::Text(_));
        let foreign: Vec<String> = name.iter().filter(|word| !self.kind().has(word)).cloned().collect();
        if invent::is_unhealthy(&foreign) && !field.required {
            return None;
        }
        let is_status = status::is_status(name)
            || (status::is_status(&words(at.name)) && ["code", "name", "value"].contains(&&*name.concat()));
        let is_own_status = at.is_whole
            || !self.call.derived.plan().is_settable(self.kind(), &words(at.name))
            || status::is_status(&words(at.name));
        let is_set_apart = name.len() > 1
            && !self.kind().includes(&name[..name.len() - 1])
            && self.is_settable(at, field, name);
        if is_status && is_text && ((is_own_status && !is_set_apart) || field.required) {
            return Some(self.status(at, field, name).into());
        }
        let naming =
            |held: &Held| held.kind.naming(name).filter(|_| is_text && inner.shape.values().is_empty());
        let named = [self.owner(), self.held]
            .into_iter()
            .filter(|_| at.is_whole)
            .find_map(|it| Some((it, naming(it)?)));
        match named {
            Some((held, Naming::Arn)) => return Some(held.record["arn"].clone()),
            Some((held, Naming::Id)) => return Some(held.record["id"].clone()),
            // A name that a client may leave out stays out.
            Some((held, Naming::Name))
                if (field.required || !self.is_settable(at, field, name))
                    && !name.last().is_some_and(|last| ["policy", "schema"].contains(&last.as_str())) =>
            {
                return Some(
                    if held.record["name"].is_string() { &held.record["name"] } else { &held.record["id"] }
                        .clone(),
                );
            }
            _ => {}
        }
        if at.is_whole
            && let Some(value) = self.referred(name, inner, facts)
        {
            return Some(value);
        }
        if let (Shape::Bool, true) =
            (inner.shape.shape(), ["enable", "disable"].contains(&text(&record["verb"])) && at.is_whole)
        {
            return Some((!self.held.is("gone")).into());
        }
        if matches!(inner.shape.shape(), Shape::Bool)
            && at.is_whole
            && IS_ON.contains(&&*name.concat())
            && !self.call.derived.plan().is_set_at_first(self.kind(), name)
        {
            return Some(true.into());
        }
        // A write to many objects at once lists their ids.
        if at.depth == 0
            && inner.shape.element().is_some_and(|it| !it.is_object())
            && !self.call.derived.plan().is_read(self.call.at)
            && self.kind().naming(name) == Some(Naming::Id)
        {
            return Some(json!([record["id"]]));
        }
        if inner.shape.is_object() && at.is_whole {
            // A reply may group what the request had side by side.
            let is_free =
                |own: &[String]| !is_taken(own) && own.len() > 1 && self.kind().naming(own).is_none();
            let grouped = Facts(facts.0.iter().filter(|(own, _)| is_free(own)).cloned().collect());
            if inner.shape.fields().iter().any(|it| grouped.exactly(&words(&it.name)).is_some()) {
                return Some(self.object(inner, &grouped));
            }
        }
        let is_time = matches!(inner.shape.shape(), Shape::Timestamp(_))
            && name.iter().any(|it| ["creat", "updat", "modif"].iter().any(|start| it.starts_with(start)));
        let is_wanted = field.required
            || is_time
            || is_status && !is_text && at.is_whole
            || (at.depth < MADE_UP_DEPTH && !self.is_settable(at, field, name));
        match inner.shape.shape() {
            _ if !is_wanted => None,
            Shape::Object(_) => Some(self.object(inner, &Facts::default())),
            Shape::List(_) => Some(json!([])),
            Shape::Map(_) => Some(json!({})),
            Shape::Text(text)
                if text.values.is_empty() && text.least == 0 && self.is_settable(at, field, name) =>
            {
                Some("".into())
            }
            Shape::Text(_) if name.last().is_some_and(|last| last == "region") => {
                Some(identity::region(self.call).into())
            }
            _ => invent::scalar(inner.shape, name, Id::of(&format!("{} {}", record["seed"], name.concat()))),
        }
    }

    /// A reply may give the ARN of an object that the request named, or the name where it gave an ARN.
    fn referred(&self, name: &[String], at: At, facts: &Facts) -> Option<Value> {
        let (last, owner) = name
            .split_last()
            .filter(|(last, owner)| ["id", "arn", "name"].contains(&last.as_str()) && !owner.is_empty())?;
        let spellings = ["", "id", "name", "arn"].map(|word| [owner, &words(word)].concat());
        let given = spellings.iter().find_map(|it| facts.exactly(it)?.as_str().or(None));
        let given = given.or_else(|| {
            Facts::of(self.input, self.kind())
                .exactly(name)?
                .as_str()
                .filter(|_| self.call.derived.plan().is_read(self.call.at))
        })?;
        let other = self.all.iter().find(|it| it.kind.is_called(owner) && it.is_known_as(given));
        let own = other.map(|it| it.record[last].clone()).filter(Value::is_string);
        let value = own.unwrap_or_else(|| match (last.as_str(), given.starts_with("arn:")) {
            ("arn", false) => {
                let start =
                    text(&self.held.record["arn"]).splitn(6, ':').take(5).collect::<Vec<_>>().join(":");
                format!("{start}:{}/{given}", owner.join("-")).into()
            }
            ("id" | "name", true) => given.rsplit(['/', ':']).next().into(),
            _ => given.into(),
        });
        self.converted(at, &value)
    }
}
