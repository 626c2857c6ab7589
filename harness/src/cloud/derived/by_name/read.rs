//! Reads and lists.

use serde_json::{Value, json};

use super::held::{Clue, Fit, Held, clues};
use super::kind::{Kind, is_form, subject};
use super::view::View;
use super::{filters, identity, presumed};
use crate::base::http::Reply;
use crate::base::json::items;
use crate::cloud::codec::is_not_found;
use crate::cloud::derived::correction::Effect;
use crate::cloud::derived::{Call, NEVER_PRESUMED, invent, paging};
use crate::cloud::model::{Field, Type};
use crate::cloud::records::{Records, with_defaults};
use crate::cloud::words::words;

/// Last words of kinds that are a view of another.
const ASPECTS: [&str; 4] = ["status", "attribute", "detail", "info"];
/// Kinds that tell how a write has gone. They outlive its object.
const PROGRESS: [&str; 4] = ["operation", "change", "request", "task"];

/// The list in a reply that holds the objects.
struct Listing<'a> {
    /// The fields on the way to it.
    path: Vec<&'a Field>,
    element: Type<'a>,
}

struct Read<'a> {
    call: Call<'a>,
    input: &'a Value,
    clues: Vec<Clue>,
    kind: &'a Kind,
    listing: Option<Listing<'a>>,
}

fn listing<'a>(call: Call<'a>, shape: Type<'a>, depth: usize) -> Option<Listing<'a>> {
    let kind = &call.intent().head;
    let healthy = shape
        .fields()
        .iter()
        .filter(|it| !invent::is_unhealthy(&words(&it.name)) || kind.shared(&words(&it.name)) > 1);
    let likeness = |field: &&Field| {
        let (name, element) = (subject(&field.name), shape.of(field).element());
        let is_corrected = call.correction().list.as_ref() == Some(&field.name);
        (is_corrected, kind.is_called(&name), element.is_some_and(Type::is_object), kind.shared(&name))
    };
    let lists = healthy
        .clone()
        .filter(|it| shape.of(it).element().is_some() && (likeness(it).0 || *words(&it.name) != ["tag"]));
    if let Some(list) = lists.rev().max_by_key(likeness) {
        return Some(Listing { path: vec![list], element: shape.of(list).element()? });
    }
    let [wrapper] = healthy.filter(|it| shape.of(it).is_object()).collect::<Vec<_>>()[..] else {
        return None;
    };
    let is_list = words(&wrapper.name).iter().any(|word| ["list", "result", "page"].contains(&word.as_str()));
    let mut inner = listing(call, shape.of(wrapper), depth.checked_sub(1).filter(|_| is_list)?)?;
    inner.path.insert(0, wrapper);
    Some(inner)
}

pub(super) fn answer(call: Call, records: &mut Records, input: &Value) -> Result<Value, Reply> {
    let (intent, plan) = (call.intent(), call.derived.plan());
    let kind = if plan.usage(&intent.kind).is_written { &intent.kind } else { &intent.head };
    let listing =
        call.reply_type().filter(|_| intent.effect == Effect::List).and_then(|it| listing(call, it, 1));
    // `GetAccountSettings` has lists in it, and is no list.
    let listing = listing.filter(|it| {
        let others =
            call.reply_type().into_iter().flat_map(Type::fields).filter(|it| !paging::is_token(&it.name));
        intent.verb == "list" || others.count() < 3 || kind.shared(&subject(&it.path[0].name)) > 0
    });
    let clues = clues(call.request_shape(), input, &call.correction().ignore);
    let read = Read { call, input, clues, kind, listing };
    let catalogue = presumed::catalogue(call, kind, input, &read.clues);
    if catalogue.is_empty() && call.presumes && read.clues.iter().all(|clue| clue.values != [NEVER_PRESUMED])
    {
        read.presume(records);
    }
    let mut all = call.held(records);
    all.extend(catalogue.iter().map(|record| Held::new(("", record))));
    match &read.listing {
        Some(listing) => read.list(&all, listing),
        None => read.one(&all),
    }
}

impl Read<'_> {
    fn is_named(&self) -> bool {
        self.clues.iter().any(|clue| self.kind.naming(&clue.words).is_some())
    }

    /// The objects that the request asks for, the likeliest first, with those that are gone.
    fn meant<'r>(&self, all: &'r [Held<'r>]) -> Vec<&'r Held<'r>> {
        let usage = self.call.derived.plan().usage(self.kind);
        let fitting = all.iter().filter_map(|it| Some((it, it.fit(&self.clues, self.kind)?)));
        let (own, others): (Vec<_>, Vec<_>) = fitting.partition(|(it, _)| it.kind.key == self.kind.key);
        let telling: Vec<String> = self.kind.words.iter().filter(|word| !is_form(word)).cloned().collect();
        // `DescribeFleetAttributes` shows fleets.
        let aspect = self.kind.words.split_last().filter(|(last, _)| ASPECTS.contains(&last.as_str()));
        let viewed = aspect.map(|(_, rest)| Kind::named(&rest.join(" ")));
        let is_alike = |(it, fit): &(&Held, Fit)| {
            let names_it = |clue: &Clue| {
                self.kind.naming(&clue.words).is_some()
                    && clue.values.iter().any(|value| {
                        it.has_made_up(value)
                            || (it.is_known_as(value)
                                && it.kind.includes(&self.kind.words)
                                && it.kind.naming(&clue.words).is_some())
                    })
            };
            let is_related = fit.agreements > 0 || (self.clues.is_empty() && it.kind.shared(&telling) > 0);
            let is_aspect = fit.is_named && viewed.as_ref().is_some_and(|kind| kind.key == it.kind.key);
            // `ListTargetsForPolicy` shows what `AttachPolicy` was sent.
            let is_link = || {
                let other = self.call.derived.plan().usage(&it.kind);
                let mut names =
                    it.facts.0.iter().filter(|(name, _)| self.clues.iter().all(|clue| clue.words != *name));
                self.listing.is_some()
                    && fit.agreements > 0
                    && other.is_created
                    && !other.is_read
                    && names.any(|(name, _)| self.call.intent().head.naming(name).is_some() && name.len() > 1)
            };
            match &self.listing {
                _ if self.clues.iter().any(names_it) || (is_aspect && !usage.is_created) || is_link() => true,
                _ if usage.is_created => false,
                None => is_related && (!usage.is_written || fit.is_named),
                Some(listing) => {
                    // A policy's own `PolicyName` is not the `PolicyNames` of a role with the same name.
                    let holds_list = || {
                        let name = words(&listing.path[listing.path.len() - 1].name);
                        it.facts.exactly(&name).is_some_and(|held| held.is_array() || !usage.is_written)
                    };
                    let is_parent = fit.is_named
                        && self.call.derived.plan().usage(&it.kind).is_read
                        && !it.kind.is_called(&telling);
                    let is_same = (it.kind.includes(&telling) && !is_parent)
                        || (it.kind.is_called(&telling[telling.len().saturating_sub(1)..]) && !fit.is_named);
                    (is_related && holds_list())
                        || (!usage.is_written && is_same && (is_related || self.clues.is_empty()))
                }
            }
        };
        let mut found = if own.is_empty() { others.into_iter().filter(is_alike).collect() } else { own };
        found.sort_by_key(|(it, fit)| {
            std::cmp::Reverse((
                !it.is("gone") && !it.is("presumed"),
                !it.is("presumed"),
                it.kind.shared(&self.kind.words),
                fit.agreements,
            ))
        });
        found.into_iter().map(|(it, _)| it).collect()
    }

    /// A configuration refers to objects that it does not make.
    fn presume(&self, records: &mut Records) {
        let mut fields: Value = self.clues.iter().map(|clue| (&clue.name, &*clue.values[0])).collect();
        filters::assume(self.input, &mut fields);
        if self.call.lookups.is_empty() && self.should_presume(records, &[]) {
            let key = identity::insert(self.call, records, self.kind, self.call.correction(), fields.clone());
            records.patch(&key, &json!({"presumed": true}));
        }
        for lookup in self.call.lookups.iter().filter(|it| it.name() != Some(NEVER_PRESUMED)) {
            // A provider that names none of them picks the one that its block describes.
            let picks = clues(None, &fields, &[]).iter().all(|it| self.kind.naming(&it.words).is_none());
            let described = if picks { &lookup.fields } else { &Value::Null };
            let mut names = clues(None, described, &[]);
            names.retain(|clue| self.kind.naming(&clue.words).is_some());
            if self.should_presume(records, &names) {
                let fields = with_defaults(fields.clone(), described);
                presumed::insert(self.call, records, self.kind, &fields, lookup.is_for_several());
            }
        }
    }

    /// What a configuration has made or deleted is never presumed. `names` are further clues.
    fn should_presume(&self, records: &Records, names: &[Clue]) -> bool {
        let (all, asked) = (self.call.held(records), filters::values(self.input));
        let values = || self.clues.iter().flat_map(|clue| &clue.values).chain(&asked);
        let is_about_own =
            all.iter().any(|it| !it.is("presumed") && values().any(|value| it.has_made_up(value)));
        let is_untouched = || records.all().all(|(_, record)| record["presumed"] == true);
        let is_looked_up = !self.call.lookups.is_empty();
        let is_sought = is_looked_up || self.listing.is_none() || self.is_named() || is_untouched();
        let is_forced = self.call.correction().presume == Some(true);
        if !is_forced && (!is_sought || is_about_own) {
            return false;
        }
        let mut meant = self.meant(&all);
        meant.retain(|it| it.fit(names, self.kind).is_some());
        if let (true, Some(listing)) = (is_forced || is_looked_up, &self.listing) {
            meant.retain(|it| {
                filters::pass(
                    self.input,
                    &View::new(self.call, &all, it, self.input).element(listing.element),
                )
            });
        }
        meant.is_empty()
    }

    /// Whether a deleted object is still shown, as the service's own waiters expect.
    fn is_shown(&self, held: &Held) -> bool {
        let is_awaited = self.call.operation().waits.iter().any(|wait| wait.is_for_deletion);
        !held.is("gone")
            || held.record["deleted"].as_str().map_or(is_awaited && self.is_named(), |it| !it.is_empty())
    }

    fn one(&self, all: &[Held]) -> Result<Value, Reply> {
        let (call, meant) = (self.call, self.meant(all));
        let usage = call.derived.plan().usage(self.kind);
        let corrected = call.correction().not_found.as_deref();
        let is_setting = |it: &Held| it.kind.key != self.kind.key && usage.is_written;
        let is_progress =
            !usage.is_written && self.kind.words.iter().any(|word| PROGRESS.contains(&word.as_str()));
        let meant: Vec<_> = meant.into_iter().filter(|it| !(is_progress && it.is("gone"))).collect();
        let found = meant.first().filter(|it| self.is_shown(it));
        // A setting that can be deleted can also be missing.
        let may_lack = usage.is_deleted && call.operation().errors.iter().any(is_not_found);
        let is_missing = match found {
            Some(found) => {
                // The object may have been made with it.
                let is_telling =
                    |word: &String| self.kind.has(word) && !found.kind.has(word) && word != "config";
                let is_held = || {
                    found.facts.0.iter().any(|(name, _)| {
                        name.iter().any(is_telling) && self.clues.iter().all(|clue| clue.words != *name)
                    })
                };
                is_setting(found) && !usage.is_created && (corrected.is_some() || (may_lack && !is_held()))
            }
            None if is_progress => false,
            None => {
                corrected.is_some()
                    || call.operation().errors.iter().any(is_not_found)
                    || (usage.is_created && !self.clues.is_empty())
            }
        };
        let is_optional =
            !usage.is_created && meant.is_empty() && corrected.is_none() && self.clues.is_empty();
        if is_missing && corrected != Some("") && !is_optional {
            return Err(call.not_found());
        }
        let Some(shape) = call.reply_type() else { return Ok(json!({})) };
        let verb = meant.first().map(|it| &it.record["verb"]);
        let blank = json!({"kind": self.kind.words.join(" "), "id": "none", "verb": verb, "gone": verb.is_some(), "fields": self.input});
        let blank = Held::new(("", &blank));
        Ok(View::new(call, all, found.unwrap_or(&&blank), self.input).whole(shape))
    }

    fn list(&self, all: &[Held], listing: &Listing) -> Result<Value, Reply> {
        let (call, field) = (self.call, listing.path[listing.path.len() - 1]);
        let mut meant = self.meant(all);
        meant.retain(|it| self.is_shown(it));
        // A presumed object gives way to one that was made, and of several with one name the newest is meant.
        if self.is_named()
            && self.clues.iter().all(|clue| clue.values.len() == 1)
            && meant.iter().any(|it| !it.is("presumed"))
        {
            meant.retain(|it| !it.is("presumed"));
        }
        meant.sort_by_key(|it| it.key);
        let mut elements = Vec::new();
        for held in &meant {
            let view = View::new(call, all, held, self.input);
            elements.extend(
                view.own_list(field, listing.element).unwrap_or_else(|| vec![view.element(listing.element)]),
            );
        }
        elements.retain(|element| {
            !element.is_null() && *element != json!({}) && filters::pass(self.input, element)
        });
        let corrected = call.correction().not_found.as_deref();
        // Of several ids those are left out that are not there, unless the service has an error for this very kind.
        let is_for_one = self
            .clues
            .iter()
            .all(|it| self.kind.naming(&it.words).is_none() || !self.input[&it.name].is_array());
        let mut errors = call.operation().errors.iter().filter(|it| is_not_found(it));
        let is_described = errors.any(|it| is_for_one || self.kind.shared(&words(&it.name)) > 0);
        let is_refused = corrected.map_or(is_described, |code| !code.is_empty());
        if meant.is_empty()
            && self.is_named()
            && is_refused
            && call.derived.plan().usage(self.kind).is_created
        {
            return Err(call.not_found());
        }
        let blank = json!({"kind": "", "id": "none", "fields": self.input});
        let blank = Held::new(("", &blank));
        let shape = call.reply_type().expect("a listing is in a reply");
        let view = View::new(call, all, meant.first().unwrap_or(&&blank), self.input);
        let (elements, next) = paging::page(elements, self.input);
        let mut output = view.around_list(shape);
        let (mut inner, mut holder) = (&mut output, shape);
        for step in &listing.path[..listing.path.len() - 1] {
            holder = holder.of(step);
            inner = &mut inner[&step.name];
            *inner = view.around_list(holder);
        }
        if elements.is_empty() && !items(&inner[&field.name]).is_empty() {
            return Ok(output);
        }
        for sibling in holder.fields() {
            match &*sibling.name {
                name if paging::is_token(name) && next.is_some() => inner[name] = json!(next),
                "IsTruncated" => inner["IsTruncated"] = next.is_some().into(),
                name @ ("Quantity" | "Count" | "KeyCount") => inner[name] = elements.len().into(),
                _ => {}
            }
        }
        inner[&field.name] = elements.into();
        Ok(output)
    }
}
