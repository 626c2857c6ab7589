//! Creates, updates and deletes.

use serde_json::{Value, json};

use super::held::{Clue, Held, clues, same, texts};
use super::kind::Kind;
use super::view::View;
use super::{identity, tags};
use crate::base::http::Reply;
use crate::base::json::{items, text};
use crate::cloud::codec::is_not_found;
use crate::cloud::derived::Call;
use crate::cloud::derived::correction::{Correction, Effect, at};
use crate::cloud::records::{Records, with_defaults};
use crate::cloud::words::{stem, words};

/// Fields of which a write sends only the entries that change.
const PATCHED: [&str; 2] = ["attribute", "parameter"];

/// One effect on one kind of object. An operation has several only by a correction.
struct Write<'a> {
    call: Call<'a>,
    rule: &'a Correction,
    kind: Kind,
    input: Value,
}

pub(super) fn answer(call: Call, records: &mut Records, input: &Value) -> Result<Value, Reply> {
    let mut input = input.clone();
    if let (Some(shape), Some(fields)) = (call.request_shape(), input.as_object_mut()) {
        fields.retain(|name, _| !shape.fields().iter().any(|it| it.wire.is_token && it.name == *name));
    }
    let (intent, mut written) = (call.intent(), Vec::<String>::new());
    for (nth, rule) in [call.correction()].into_iter().chain(&call.correction().also).enumerate() {
        let kind = rule.kind.as_deref().map_or_else(|| intent.kind.clone(), Kind::named);
        // A further write may refer to the object of the first.
        if let Some(first) = written.first().and_then(|key| records.get(key)).filter(|_| nth > 0) {
            input["first"] = json!({"id": first["id"], "arn": first["arn"]});
        }
        for mut input in each(rule, &input) {
            if let Some(fields) = input.as_object_mut().filter(|_| nth > 0) {
                fields.retain(|name, _| !rule.omit.contains(name));
            }
            let write = Write { call, rule, kind: kind.clone(), input };
            let key = write.carry_out(rule.effect.unwrap_or(intent.effect), records)?;
            written.extend(key.filter(|_| nth == 0 || rule.list.is_some()));
        }
    }
    let Some(shape) = call.reply_type() else { return Ok(json!({})) };
    let all = call.held(records);
    let passing = json!({"kind": intent.kind.words.join(" "), "seed": input.to_string(), "id": "none", "fields": input});
    let mut subjects: Vec<Held> =
        written.iter().filter_map(|key| all.iter().find(|it| it.key == key)).cloned().collect();
    if subjects.is_empty() {
        subjects.push(Held::new(("", &passing)));
    }
    let mut output = View::new(call, &all, &subjects[0], &input).whole(shape);
    if let Some((name, element)) = listed(call) {
        let own = subjects.iter().filter(|it| it.kind.key == subjects[subjects.len() - 1].kind.key);
        output[name] = own.map(|it| View::new(call, &all, it, &input).element(element)).collect();
    }
    if let (Effect::Create | Effect::Put, Some(key)) = (intent.effect, written.first()) {
        remember(records, key, &output);
    }
    Ok(output)
}

/// The list in the reply that a correction says to hold the written objects, and the type of its elements.
fn listed<'a>(call: Call<'a>) -> Option<(&'a str, crate::cloud::model::Type<'a>)> {
    let correction = call.correction();
    let name = [correction].into_iter().chain(&correction.also).find_map(|rule| rule.list.as_deref())?;
    Some((name, call.reply_type()?.field(name)?.element()?))
}

/// The inputs of the writes that a rule makes of one request. An element's fields stand beside the request's.
fn each(rule: &Correction, input: &Value) -> Vec<Value> {
    let mut inputs = match &rule.each {
        None => vec![input.clone()],
        Some(path) => {
            let mut rest = input.clone();
            rest[path.split('.').next().unwrap_or_default()] = Value::Null;
            let own = |it: &Value| if it.is_object() { it.clone() } else { json!({"each": it}) };
            at(input, path)
                .map_or(&[][..], items)
                .iter()
                .map(|it| with_defaults(rest.clone(), &own(it)))
                .collect()
        }
    };
    inputs.retain(|input| rule.applies_to(input));
    inputs
}

/// Keeps the identifiers that a reply has made up, by which later requests find the object.
fn remember(records: &mut Records, key: &str, output: &Value) {
    let inner = output.as_object().into_iter().flat_map(|fields| fields.values());
    let objects = [output].into_iter().chain(inner.map(|it| items(it).first().unwrap_or(it)));
    let Some(record) = records.get_mut(key) else { return };
    for (name, value) in objects.filter_map(Value::as_object).flatten().filter(|(_, value)| value.is_string())
    {
        let own = words(name);
        let is_identifier =
            own.last().is_some_and(|last| ["id", "arn", "name", "url", "version"].contains(&&**last));
        let held = Held::new((key, record));
        if is_identifier && held.facts.find(&own, &held.kind, &|_| false).is_none() {
            let is_copy = held.facts.0.iter().any(|(_, it)| *it == value) || *value == record["arn"];
            record["fields"][name] = value.clone();
            if let (false, Some(made_up)) = (is_copy, record["made_up"].as_array_mut()) {
                made_up.push(value.clone());
            }
        }
    }
}

/// Whether two elements of a list are the same entry: they have one key, or agree in all that both say.
fn is_same_entry(one: &Value, other: &Value) -> bool {
    let key = |entry: &Value| {
        let is_key = |name: &str| words(name).last().is_some_and(|last| last == "key" || last == "name");
        entry.as_object()?.iter().find(|(name, _)| is_key(name)).map(|(_, key)| key.clone())
    };
    match (key(one), key(other), one.as_object()) {
        (Some(one), Some(other), _) => one == other,
        (.., Some(fields)) => fields.iter().all(|(name, it)| other[name].is_null() || other[name] == *it),
        _ => one == other,
    }
}

fn without(list: &Value, others: &Value) -> Vec<Value> {
    items(list)
        .iter()
        .filter(|it| !items(others).iter().any(|other| is_same_entry(it, other)))
        .cloned()
        .collect()
}

/// An entry is removed by setting it to nothing.
fn patched(held: Value, sent: &Value) -> Value {
    let mut all = with_defaults(held, sent);
    if let Some(entries) = all.as_object_mut() {
        entries.retain(|name, _| sent[name] != "");
    }
    all
}

fn change(fields: &mut Value, effect: Effect, sent: &Value) {
    for (name, value) in sent.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        // `NewName` renames. The other spellings of a field give way to the latest.
        let own = stem(
            name.strip_prefix("New").filter(|rest| rest.starts_with(char::is_uppercase)).unwrap_or(name),
        );
        let known =
            fields.as_object().and_then(|fields| fields.keys().find(|known| stem(known) == own).cloned());
        let held = &mut fields[known.as_ref().unwrap_or(name)];
        let is_patched = PATCHED.iter().any(|word| own.ends_with(word));
        *held = match effect {
            Effect::Remove if value.is_array() => without(held, value).into(),
            Effect::Add | Effect::Remove if !value.is_array() => continue,
            _ if value.is_array() && (is_patched || effect == Effect::Add) => {
                [without(held, value), items(value).into()].concat().into()
            }
            _ if is_patched => patched(held.take(), value),
            _ => value.clone(),
        };
    }
}

impl Write<'_> {
    fn carry_out(&self, effect: Effect, records: &mut Records) -> Result<Option<String>, Reply> {
        match effect {
            Effect::Create => {
                self.presume_holders(records);
                Ok(Some(self.already_attached(records).unwrap_or_else(|| self.create(records))))
            }
            Effect::Put | Effect::Update | Effect::Add | Effect::Remove => {
                self.update(effect, records).map(Some)
            }
            Effect::Delete => self.delete(records).map(Some),
            _ => Ok(None),
        }
    }

    /// What nothing reads by itself is read through the objects that it refers to, so those must be there.
    fn presume_holders(&self, records: &mut Records) {
        let plan = self.call.derived.plan();
        if !self.call.presumes || plan.usage(&self.kind).is_read {
            return;
        }
        for clue in self.clues() {
            let kind = Kind::named(&clue.words[..clue.words.len().saturating_sub(1)].join(" "));
            let usage = plan.usage(&kind);
            let is_holder = usage.is_created && usage.is_read && kind.naming(&clue.words).is_some();
            let is_meant = |it: &Held| it.kind.key == kind.key && it.is_known_as(&clue.values[0]);
            if is_holder && !self.call.held(records).iter().any(is_meant) {
                let fields = json!({&clue.name: clue.values[0]});
                let key = identity::insert(self.call, records, &kind, &Correction::default(), fields);
                records.patch(&key, &json!({"presumed": true, "verb": "create"}));
            }
        }
    }

    /// Attaching the same thing again changes nothing.
    fn already_attached(&self, records: &Records) -> Option<String> {
        let sent = self.input.as_object().filter(|_| self.call.intent().verb == "attach")?;
        let is_same = |it: &Held| {
            it.kind.key == self.kind.key
                && !it.is("gone")
                && sent.iter().all(|(name, value)| it.record["fields"][name] == *value)
        };
        self.call.held(records).into_iter().find(is_same).map(|it| it.key.into())
    }

    fn create(&self, records: &mut Records) -> String {
        let key = identity::insert(self.call, records, &self.kind, self.rule, self.input.clone());
        tags::take_from_fields(records, &key);
        key
    }

    /// The request's fields, as a correction has them.
    fn sent(&self, record: &Value) -> Value {
        with_defaults(self.input.clone(), &identity::expand(self.call, &self.rule.set, record, &self.input))
    }

    fn clues(&self) -> Vec<Clue> {
        let shape = self.call.request_shape().filter(|_| self.rule.each.is_none());
        let mut found = clues(shape, &self.sent(&Value::Null), &self.rule.ignore);
        if shape.is_none() {
            let inner = self
                .input
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(name, _)| self.kind.is_called(&words(name)));
            found.extend(inner.flat_map(|(_, inner)| clues(None, inner, &self.rule.ignore)));
        }
        found
    }

    /// Most of an update's fields are new values. The others are those by which the object is read.
    fn keys(&self) -> Vec<Clue> {
        let (usage, mut found) = (self.call.derived.plan().usage(&self.kind), self.clues());
        let is_key = |clue: &Clue| usage.keys.contains(&clue.words.concat());
        let has_keys = found.iter().any(is_key);
        let is_required = |clue: &Clue| {
            let mut fields = self.call.request_shape().into_iter().flat_map(|shape| shape.fields());
            fields.any(|it| it.required && it.name == clue.name)
                && clue.words.last().is_some_and(|last| ["id", "arn", "name", "url"].contains(&last.as_str()))
        };
        found.retain(|it| {
            if has_keys { is_key(it) } else { self.kind.naming(&it.words).is_some() || is_required(it) }
        });
        found
    }

    /// The object that this write is a setting of: the one that all its keys name.
    fn owner<'r>(&self, all: &'r [Held<'r>]) -> Option<&'r Held<'r>> {
        let (plan, keys, clues) = (self.call.derived.plan(), self.keys(), self.clues());
        let owners = all
            .iter()
            .filter(|it| it.record["of"].is_null() && !it.is("gone") && it.kind.key != self.kind.key);
        let mut named = owners.filter(|owner| {
            let names = |clue: &Clue| {
                let is_own =
                    owner.kind.naming(&clue.words).is_some() || self.kind.includes(&owner.kind.words);
                clue.values.iter().any(|it| owner.has_made_up(it) || (is_own && owner.is_known_as(it)))
            };
            let is_shared = |clue: &Clue| names(clue) || owner.facts.exactly(&clue.words).is_some();
            clues.iter().any(names) && keys.iter().all(is_shared) && owner.fit(&keys, &owner.kind).is_some()
        });
        named.next().filter(|_| !plan.usage(&self.kind).is_created)
    }

    fn update(&self, effect: Effect, records: &mut Records) -> Result<String, Reply> {
        let (all, keys) = (self.call.held(records), self.keys());
        let own = |it: &&Held| it.kind.key == self.kind.key && it.fit(&keys, &self.kind).is_some();
        let is_meant =
            |it: &&Held| it.fit(&keys, &self.kind).is_some_and(|fit| fit.is_certain && fit.is_named);
        let usage = self.call.derived.plan().usage(&self.kind);
        let found = all.iter().filter(|it| !it.is("gone")).find(own);
        // An object may have been made under another name, as a copy is.
        let found = found.or_else(|| {
            all.iter().filter(|it| usage.is_created && it.kind.includes(&self.kind.words)).find(is_meant)
        });
        let Some(found) = found else {
            let must_exist = usage.is_created
                && effect == Effect::Update
                && self.call.operation().errors.iter().any(is_not_found);
            if must_exist && (!self.call.presumes || all.iter().any(|it| own(&it))) && !keys.is_empty() {
                return Err(self.call.not_found());
            }
            let (owner, key) = (self.owner(&all).map(|owner| owner.key.to_string()), self.create(records));
            records.patch(&key, &json!({"of": owner, "presumed": usage.is_created && effect != Effect::Put}));
            return Ok(key);
        };
        let (key, sent) = (found.key.to_string(), self.sent(found.record));
        // A key may be an ARN where the object has a name.
        let is_new = |name: &String| {
            !keys.iter().any(|key| key.name == *name && found.kind.naming(&key.words).is_some())
        };
        let sent: Value = sent
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| is_new(name))
            .map(|(name, it)| (name, it.clone()))
            .collect();
        if let Some(record) = records.get_mut(&key) {
            change(&mut record["fields"], effect, &sent);
            record["verb"] = self.call.intent().verb.as_str().into();
            if let Some(status) = &self.rule.status {
                record["status"] = status.as_str().into();
            }
        }
        tags::take_from_fields(records, &key);
        Ok(key)
    }

    fn delete(&self, records: &mut Records) -> Result<String, Reply> {
        let (all, clues, keys) = (self.call.held(records), self.clues(), self.keys());
        let fitting = |clues: &[Clue], is_candidate: &dyn Fn(&Held) -> bool| -> Vec<&Held> {
            let fits = |it: &Held| {
                it.fit(clues, &self.kind)
                    .is_some_and(|fit| fit.agreements > 0 || it.kind.key == self.kind.key)
            };
            all.iter().filter(|it| is_candidate(it) && fits(it)).collect()
        };
        let is_own = |it: &Held| it.kind.key == self.kind.key && !it.is("gone");
        let is_written = self.call.derived.plan().usage(&self.kind).is_written;
        let is_alike = |it: &Held| {
            let is_named = |clue: &Clue| {
                self.kind.naming(&clue.words).is_some()
                    && clue.values.iter().any(|value| {
                        it.has_made_up(value) || (it.is_known_as(value) && it.kind.includes(&self.kind.words))
                    })
            };
            !it.is("gone")
                && (clues.iter().any(is_named)
                    || (!is_written
                        && !it.is("presumed")
                        && it.kind.shared(&self.kind.words) > 0
                        && !self.kind.includes(&it.kind.words)))
        };
        let mut found = fitting(&clues, &is_own);
        if found.is_empty() && !keys.is_empty() && self.rule.each.is_none() {
            found = fitting(&keys, &is_own);
            found.truncate(1);
        }
        if found.is_empty() {
            found = fitting(&clues, &is_alike);
            found.truncate(1);
        }
        let mut ended: Vec<String> = found.iter().map(|it| it.key.into()).collect();
        if ended.is_empty() {
            let was_deleted = !fitting(&clues, &|it| it.kind.key == self.kind.key).is_empty();
            let is_created = self.call.derived.plan().usage(&self.kind).is_created;
            let is_named = clues.iter().any(|clue| self.kind.naming(&clue.words).is_some());
            if is_created
                && is_named
                && (was_deleted || !self.call.presumes)
                && self.rule.not_found.as_deref() != Some("")
                && self.call.operation().errors.iter().any(is_not_found)
            {
                return Err(self.call.not_found());
            }
            ended.push(self.create(records));
        }
        let all = self.call.held(records);
        let is_part = |it: &&Held| {
            ended.iter().any(|key| it.record["of"] == *key)
                || (it.is("presumed")
                    && ended.iter().filter_map(|key| records.get(key)).any(|gone| stands_for(it, gone)))
        };
        let parts: Vec<String> = all.iter().filter(is_part).map(|it| it.key.into()).collect();
        for key in ended.iter().chain(&parts) {
            records.patch(key, &json!({"gone": true, "verb": self.call.intent().verb, "deleted": self.rule.deleted.clone().or_else(|| records.get(key)?["deleted"].as_str().map(String::from))}));
        }
        Ok(ended.swap_remove(0))
    }
}

/// Whether an object was presumed for a read of the one that is now `gone`.
fn stands_for(presumed: &Held, gone: &Value) -> bool {
    let own = texts(&gone["made_up"]);
    presumed.facts.0.iter().any(|(_, value)| own.iter().any(|own| same(own, text(value))))
}
