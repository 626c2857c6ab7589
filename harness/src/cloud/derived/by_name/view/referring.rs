//! The lists of an object that hold other objects.

use serde_json::{Value, json};

use super::{At, MADE_UP_DEPTH, View};
use crate::cloud::derived::by_name::held::{Held, has_text};
use crate::cloud::derived::by_name::identity;
use crate::cloud::derived::by_name::kind::{Kind, subject};
use crate::cloud::derived::correction::Correction;
use crate::cloud::model::{Field, Type};
use crate::cloud::words::Words;

const MOST_COUNTED: u64 = 100;

impl View<'_> {
    /// The objects that belong in a list of this one, as a route does in its table's `Routes`.
    pub(super) fn referring(&self, field: &Field, list: Type) -> Vec<Value> {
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
                    has_text(value, &|it| {
                        self.held.has_made_up(it) || (is_reference && self.held.is_known_as(it))
                    })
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
                        |(own, value): &&(Words, &Value)| own.starts_with(&name) && value.is_string();
                    vec![other.facts.0.iter().find(is_other).map_or(&other.record["id"], |it| it.1).clone()]
                }
            })
        };
        self.all.iter().rev().filter(belongs).flat_map(shown).collect()
    }
}
