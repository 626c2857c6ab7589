//! `lost-update`: an update in place succeeds, and never sends a changed value that a create would have sent.
//!
//! Only a value shows which field an attribute becomes. So the attribute's old value must be seen in the create.

use std::collections::BTreeSet;

use serde_json::Value;

use super::wire::{Wire, is_distinctive};
use super::{Driver, Evidence, Finding};
use crate::base::json::{leaves, scalar_text};
use crate::scenario::Kind;
use crate::trace::method::APPLY;
use crate::trace::transition::{ChangeKind, Transition};
use crate::trace::value::untyped;
use crate::trace::{Action, Call, Exchange, StepTrace};

/// An update that has succeeded.
struct Update<'a> {
    evidence: &'a Evidence<'a>,
    call: &'a Call,
    transition: &'a Transition,
    exchanges: Vec<&'a Exchange>,
}

pub(super) fn find(evidence: &Evidence) -> Vec<Finding> {
    let (trace, mut findings) = (evidence.trace(), Vec::new());
    for (index, call) in trace.calls.iter().enumerate() {
        let is_good = call.action == Some(Action::Update) && call.answered && call.errors.is_empty();
        let Some(transition) = call.transition_of(APPLY).filter(|_| is_good) else { continue };
        let update = Update { evidence, call, transition, exchanges: during(call, trace).collect() };
        let changes = transition.changes.iter().filter(|change| change.kind == ChangeKind::Value);
        for path in changes.map(|change| &change.path).filter(|path| update.has_lost(path)) {
            findings.push(Finding { call: Some(index), ..update.finding(path) });
        }
    }
    findings
}

fn during<'a>(call: &'a Call, trace: &'a StepTrace) -> impl Iterator<Item = &'a Exchange> {
    trace.traffic.exchanges.iter().filter(|it| call.spans(it.start))
}

/// The plain values at a path of attributes, in every block on the way. Each has the name that is nearest to it.
fn values_at<'a>(value: &'a Value, path: &str) -> Vec<(&'a str, &'a Value)> {
    let names = Vec::from_iter(path.split('.'));
    let is_within = |keys: &[&str]| keys.starts_with(&names) && !keys.iter().any(|key| key.starts_with('$'));
    let within = leaves(untyped(value)).into_iter().filter(|(keys, value)| is_within(keys) && **value != "");
    within.map(|(keys, value)| (keys[keys.len() - 1], value)).collect()
}

fn words(value: &Value) -> BTreeSet<String> {
    let text = value.as_str().unwrap_or_default();
    text.split(|it: char| !it.is_alphanumeric()).filter(|word| word.len() >= 4).map(String::from).collect()
}

impl Update<'_> {
    fn writes(&self) -> impl Iterator<Item = &Exchange> {
        let is_empty_patch = |it: &Exchange| it.request.method == "PATCH" && *it.request.body == *b"[]";
        self.exchanges.iter().copied().filter(move |it| !it.is_read() && !is_empty_patch(it))
    }

    fn has_lost(&self, path: &str) -> bool {
        let Transition { prior, planned, config, new, .. } = self.transition;
        let [prior, planned, config, new] = [prior, planned, config, new].map(|it| it.decode());
        let (old, configured) = (values_at(&prior, path), values_at(&config, path));
        let mut changed = values_at(&planned, path);
        changed.retain(|it| !old.contains(it) && configured.contains(it));
        if changed.is_empty() || !self.is_unsent(&changed, &old, true) {
            return false;
        }
        let gone = Vec::from_iter(old.iter().copied().filter(|it| !configured.contains(it)));
        if self.is_as_created(path, &changed, &gone) {
            return false;
        }
        // A provider that reads the attribute back from the API knows a field for it. The fuzzer can ask for more proof.
        let is_read_back = self.evidence.driver == Driver::Cli
            && !self.exchanges.is_empty()
            && changed.iter().all(|it| !values_at(&new, path).contains(it))
            && self.is_unsent(&changed, &old, false);
        let replaced = old.iter().filter(|(name, _)| changed.iter().any(|(other, _)| other == name));
        let mut witnesses = Vec::from_iter(replaced);
        // A new entry of a map goes where the others went. A new attribute of a block need not.
        if witnesses.is_empty()
            && values_at(&planned, path).iter().all(|(_, it)| it.is_string())
            && is_map(&planned, path)
        {
            witnesses.extend(&old);
        }
        is_read_back || witnesses.into_iter().any(|(name, value)| self.was_sent_at_create(path, name, value))
    }

    /// A write may say "off" or "DISABLED" in many ways, and a name only by its words. A number may be sent in
    /// another unit, unless the create has sent it as it is.
    fn is_unsent(&self, changed: &[(&str, &Value)], old: &[(&str, &Value)], takes_numbers: bool) -> bool {
        let replies = Wire::of_replies(self.exchanges.iter().copied());
        // The object may have the value already.
        if changed.iter().any(|(name, value)| replies.shows(name, value)) {
            return false;
        }
        if self.writes().next().is_none() {
            return true;
        }
        let is_left_out = |it: &Exchange| {
            it.request.body.is_empty()
                && it.request.header("content-length").is_some_and(|length| length != "0")
        };
        let requests = Wire::of_requests(self.exchanges.iter().copied());
        let known = BTreeSet::from_iter(old.iter().flat_map(|(_, value)| words(value)));
        // `paused` may be sent as `Pause`. A start that the resource has anyway shows nothing.
        let may_be_sent = |word: &String| {
            let start = String::from_iter(word.chars().take(4));
            requests.holds_whole(word) || (requests.holds(&start) && !self.transition.prior.holds(&start))
        };
        let is_absent = |(_, value): &(&str, &Value)| {
            // Zero is often sent by leaving the field out.
            if value.as_f64().is_some_and(|number| number != 0.0) {
                return takes_numbers && !requests.may_have_number(&value.to_string());
            }
            let novel = &words(value) - &known;
            // `2048Mi` may be sent as `2Gi`.
            let is_free_text = novel
                .iter()
                .any(|word| word.starts_with(char::is_alphabetic) && word.contains(char::is_lowercase));
            is_free_text && !novel.iter().any(may_be_sent)
        };
        !self.writes().any(is_left_out) && changed.iter().all(is_absent)
    }

    fn creates(&self) -> impl Iterator<Item = (&Call, &StepTrace)> {
        let calls =
            self.evidence.traces.iter().flat_map(|trace| trace.calls.iter().map(move |it| (it, trace)));
        calls.filter(|(call, _)| {
            call.action == Some(Action::Create)
                && call.resource_type == self.call.resource_type
                && call.transition.as_ref().is_some_and(|it| it.new.id() == self.transition.prior.id())
        })
    }

    /// Whether the create was given the new values, and made the old ones of them. The two are then spellings of one
    /// thing, as a name and its link are.
    fn is_as_created(&self, path: &str, changed: &[(&str, &Value)], gone: &[(&str, &Value)]) -> bool {
        let has_made_them = |(create, trace): (&Call, &StepTrace)| {
            let Some(Transition { config, new, .. }) = create.transition_of(APPLY) else { return false };
            let (config, new) = (config.decode(), new.decode());
            let (given, made) = (values_at(&config, path), values_at(&new, path));
            let sent = Wire::of_requests(during(create, trace));
            changed.iter().all(|it| given.contains(it))
                && gone.iter().all(|it| made.contains(it) || sent.shows(it.0, it.1))
        };
        !gone.is_empty() && self.creates().any(has_made_them)
    }

    /// The value must also be part of the object. What a read never gives back may only have steered the create, unless it
    /// is a secret.
    fn was_sent_at_create(&self, path: &str, name: &str, value: &Value) -> bool {
        let attribute = path.rsplit('.').next().unwrap_or_default();
        let has_field = |wire: &Wire| wire.has_field(attribute, value) || wire.has_field(name, value);
        let is_secret = self.transition.secrets.iter().any(|secret| secret.path == path);
        self.creates().any(|(create, trace)| {
            let is_marker =
                is_distinctive(value) && times_configured(&scalar_text(value), create, trace) == 1;
            let shows = |wire: &Wire| has_field(wire) || (is_marker && wire.holds(&scalar_text(value)));
            let reads = during(create, trace)
                .chain(&self.evidence.trace().traffic.exchanges)
                .filter(|it| it.is_read());
            shows(&Wire::of_requests(during(create, trace).filter(|it| !it.is_read())))
                && (is_secret || shows(&Wire::of_replies(reads)))
        })
    }

    fn finding(&self, path: &str) -> Finding {
        let resource_type = self.call.resource_type.clone().unwrap_or_default();
        let operations = BTreeSet::from_iter(self.writes().map(|it| it.operation.as_str()));
        let seen = match Vec::from_iter(operations).join(", ") {
            none if none.is_empty() => "the update succeeded, and wrote nothing".into(),
            writes => format!("the update succeeded, and the new value is in none of its requests: {writes}"),
        };
        Finding {
            trigger: format!("{path} changes"),
            ..Finding::new(Kind::LostUpdate, format!("{resource_type}.{path}"), vec![seen], None)
        }
    }
}

/// Whether the value at a path is one object, as a map is. Blocks come as lists.
fn is_map(value: &Value, path: &str) -> bool {
    path.split('.').fold(value, |held, name| &held.get(0).unwrap_or(held)[name]).is_object()
}

/// In how many values the text is, of the configurations that were applied together with `create`.
fn times_configured(text: &str, create: &Call, trace: &StepTrace) -> usize {
    let beside = trace.calls.iter().filter(|it| it.start <= create.end && create.start <= it.end);
    let count = |transition: &Transition| {
        let config = transition.config.decode();
        leaves(&config).iter().filter(|(_, it)| it.as_str().is_some_and(|it| it.contains(text))).count()
    };
    beside.filter_map(|call| call.transition_of(APPLY)).map(count).sum()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::oracle::testing::{judge, on_resource, replying, sending, trace};
    use crate::scenario::Step;
    use crate::trace::transition::AttributeChange;
    use crate::trace::value::Packed;

    /// `mode` goes from `old` to `new`. The create sends `created`, and the cloud gives that back if it `echoes`.
    fn is_lost(old: Value, new: Value, created: Value, echoes: bool, update: &[&str]) -> bool {
        is_lost_after(old.clone(), old, new, created, echoes, update)
    }

    /// The create was configured with `given`.
    fn is_lost_after(
        given: Value,
        old: Value,
        new: Value,
        created: Value,
        echoes: bool,
        update: &[&str],
    ) -> bool {
        let [given, old, new] = [given, old, new].map(|mode| Packed::of(&json!({"id": "1", "mode": mode})));
        let create = Transition { config: given, new: old.clone(), ..Transition::default() };
        let change =
            AttributeChange { path: "mode".into(), kind: ChangeKind::Value, value: Packed::default() };
        let changed = Transition {
            config: new.clone(),
            prior: old,
            planned: new.clone(),
            new,
            changes: vec![change],
            ..Transition::default()
        };
        let read = replying(&if echoes { created.clone() } else { json!({}) }, 3);
        let first = trace(
            vec![on_resource(APPLY, Some(Action::Create), create)],
            vec![sending("POST", &created.to_string(), 2), read],
        );
        let writes = update.iter().map(|body| sending("PATCH", body, 2)).collect();
        let second = trace(vec![on_resource(APPLY, Some(Action::Update), changed)], writes);
        judge(find, &[(Step::default(), first), (Step::default(), second)]) == ["a_b.mode"]
    }

    #[test]
    fn a_word_is_lost_if_no_request_has_it_in_any_form() {
        let lost = |update: &[&str]| {
            is_lost(json!("quince"), json!("walnuts"), json!({"other": "quince"}), true, update)
        };
        assert!(lost(&[]) && lost(&[r#"{"other": "quince"}"#]));
        for sent in [r#"{"a": "walnuts"}"#, r#"{"a": "d2FsbnV0cw=="}"#, "Action=EnableWalnut"] {
            assert!(!lost(&[sent]), "{sent}");
        }
    }

    #[test]
    fn a_word_that_is_like_the_old_one_is_told_from_it() {
        for new in ["quincy", "quinc"] {
            let lost =
                |sent: &str| is_lost(json!("quince"), json!(new), json!({"a": "quince"}), true, &[sent]);
            assert!(lost(r#"{"a": "quince"}"#) && !lost(&json!({"a": new}).to_string()), "{new}");
        }
    }

    #[test]
    fn a_value_that_the_create_has_spelled_in_another_way_is_not_lost() {
        let (name, link) = (json!("https://quince"), json!("maps/quince"));
        let lost = |given: &Value| {
            let sent = json!({"mode": link});
            is_lost_after(given.clone(), link.clone(), name.clone(), sent.clone(), true, &[&sent.to_string()])
        };
        assert!(!lost(&name) && lost(&link));
    }

    #[test]
    fn a_flag_or_a_constant_is_lost_only_if_nothing_is_written() {
        for (old, new) in [(json!(true), json!(false)), (json!("RUNNING"), json!("TERMINATED"))] {
            assert!(is_lost(old.clone(), new.clone(), json!({"mode": old}), true, &[]));
            assert!(!is_lost(old.clone(), new, json!({"mode": old}), true, &["{}"]));
        }
    }

    #[test]
    fn a_number_is_lost_if_no_request_has_it_and_a_quantity_may_be_sent_in_any_unit() {
        let lost = |update: &[&str]| is_lost(json!(3600), json!(7200), json!({"mode": 3600}), true, update);
        assert!(lost(&["[]"]) && lost(&[r#"{"a": 72000}"#]) && !lost(&[r#"{"a": "7200s"}"#]));
        assert!(!is_lost(
            json!("1536Mi"),
            json!("2048Mi"),
            json!({"mode": "1536Mi"}),
            true,
            &[r#"{"mode": "2Gi"}"#]
        ));
    }

    #[test]
    fn an_attribute_that_is_no_field_of_the_object_has_nothing_to_lose() {
        assert!(!is_lost(json!("quince"), json!("walnut"), json!({}), true, &[]));
        assert!(!is_lost(json!(true), json!(false), json!({"other": true}), true, &[]));
        assert!(!is_lost(json!(true), json!(false), json!({"mode": true}), false, &[]));
    }
}
