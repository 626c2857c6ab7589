//! The fields of a reply that no client has written.

use std::cell::LazyCell;

use serde_json::{Value, json};

use super::{At, MADE_UP_DEPTH, View};
use crate::base::json::text;
use crate::cloud::derived::by_name::held::{Facts, Held};
use crate::cloud::derived::by_name::identity;
use crate::cloud::derived::by_name::kind::Naming;
use crate::cloud::derived::correction::Effect;
use crate::cloud::derived::{invent, status};
use crate::cloud::model::{Field, Shape};
use crate::cloud::records::Id;
use crate::cloud::words::words;

/// Fields that providers need, although some write of the service takes them too.
const ALWAYS_MADE_UP: [&str; 7] =
    ["ownerid", "owneraccountid", "etag", "version", "versionnumber", "policyversion", "configversion"];

/// Switches that are on unless a client has turned them off.
const IS_ON: [&str; 3] = ["enabled", "isenabled", "active"];

impl View<'_> {
    fn status(&self, at: At, field: &Field, name: &[String]) -> String {
        let (values, record) = (at.shape.of(field).values(), self.held.record);
        let is_own = self.kind().includes(&name[..name.len() - 1]) || status::is_status(&words(at.name));
        let spelt = |wanted: &Value| Some(status::spelt(values, wanted.as_str()?)?.to_string());
        let service = self.call.service();
        let related =
            self.call.derived.plan().usage(self.kind()).operations.iter().map(|at| &service.operations[*at]);
        let waits = [self.call.operation()].into_iter().chain(related).flat_map(|it| &it.waits);
        let fitting = waits.filter(|wait| {
            wait.field == field.name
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
                .is_some_and(|request| request.fields().iter().any(|it| *words(&it.name) == *name))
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
        (is_taken(name) || is_taken(&[self.kind().core(name).cloned().collect()]))
            && !is_new_identifier
            && !is_usual
            && !self.call.correction().fill.contains(&field.name)
            && !self.held.is("presumed")
    }

    pub(super) fn made_up(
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
        let is_own_status = || {
            at.is_whole
                || !self.call.derived.plan().is_settable(self.kind(), &words(at.name))
                || status::is_status(&words(at.name))
        };
        let is_settable = LazyCell::new(|| self.is_settable(at, field, name));
        let is_set_apart =
            || name.len() > 1 && !self.kind().includes(&name[..name.len() - 1]) && *is_settable;
        if is_status && is_text && ((is_own_status() && !is_set_apart()) || field.required) {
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
                if (field.required || !*is_settable)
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
            || (at.depth < MADE_UP_DEPTH && !*is_settable);
        match inner.shape.shape() {
            _ if !is_wanted => None,
            Shape::Object(_) => Some(self.object(inner, &Facts::default())),
            Shape::List(_) => Some(json!([])),
            Shape::Map(_) => Some(json!({})),
            Shape::Text(text) if text.values.is_empty() && text.least == 0 && *is_settable => Some("".into()),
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
        let given = spellings.iter().find_map(|it| facts.exactly(it)?.as_str());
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
