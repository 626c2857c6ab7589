//! `missed-drift`: a field that the provider wrote, and that the API gives back, is changed outside, and the plan stays
//! empty.

use std::cell::LazyCell;

use base64::prelude::*;
use serde_json::Value;

use super::wire::{Wire, are_alike, is_distinctive};
use super::{Evidence, Finding, blame, plan_lines};
use crate::base::json::{leaves, scalar_text};
use crate::scenario::{Command, Kind};
use crate::trace::method::{APPLY, PLAN, READ};
use crate::trace::transition::Transition;
use crate::trace::{ChangedField, Drift, Instance, Server, StepTrace};

pub(super) fn find(evidence: &Evidence) -> Vec<Finding> {
    let (step, trace) = (evidence.step(), evidence.trace());
    // A refresh takes a change into state, and the plan after it has to show that.
    let refreshes = evidence.steps[..evidence.traces.len() - 1].iter().rev();
    let first = evidence.traces.len() - 1 - refreshes.take_while(|it| it.command == Command::Refresh).count();
    let (earlier, since) = evidence.traces.split_at(first);
    let has_faults = evidence.steps[first..evidence.traces.len()].iter().any(|it| !it.faults.is_empty());
    if !step.plans_after_a_refresh() || !trace.succeeded || has_faults {
        return Vec::new();
    }
    let (mut findings, wires) = (Vec::new(), LazyCell::new(|| Wires::new(earlier, since)));
    for drift in since.iter().flat_map(|it| &it.drifts) {
        let Some(instance) = trace.state.iter().find(|it| Some(&it.address) == drift.address.as_ref()) else {
            continue;
        };
        if drift.fields.is_empty() || plan_lines::names(step, trace, &instance.address) {
            continue;
        }
        let watched = Watched::new(instance, &wires, earlier, since);
        let missed = drift.fields.iter().filter(|field| watched.has_missed(drift, field, since));
        findings.extend(missed.map(|field| watched.finding(drift, field)));
    }
    findings
}

/// What the providers wrote before the change, and what they were given back before and after it.
struct Wires {
    written: Wire,
    given_before: Wire,
    given_since: Wire,
}

impl Wires {
    fn new(earlier: &[StepTrace], since: &[StepTrace]) -> Self {
        let before = earlier.iter().flat_map(|it| &it.traffic.exchanges);
        Self {
            written: Wire::of_requests(before.clone().filter(|it| !it.is_read())),
            given_before: Wire::of_replies(before.filter(|it| it.is_read())),
            given_since: Wire::of_replies(since.iter().flat_map(|it| &it.traffic.exchanges)),
        }
    }
}

/// A resource whose object was changed.
struct Watched<'a> {
    instance: &'a Instance,
    wires: &'a Wires,
    /// Its state before and after the refresh, and the configuration of its plan. Null without the tap.
    prior: Value,
    refreshed: Value,
    config: Value,
    /// Whether that configuration is not the last that was applied. `ignore_changes` gives it the refreshed values.
    is_reconfigured: bool,
}

impl<'a> Watched<'a> {
    fn new(instance: &'a Instance, wires: &'a Wires, earlier: &[StepTrace], since: &[StepTrace]) -> Self {
        let own = |method: &str| -> Vec<Transition> {
            let calls = since.iter().flat_map(|it| &it.calls);
            let of_type = calls.filter(|call| call.resource_type.as_ref() == Some(&instance.resource_type));
            let all = of_type.filter_map(|call| call.transition_of(method));
            let mut all = Vec::from_iter(
                all.filter(|it| it.id().as_deref() == instance.attributes["id"].as_str()).cloned(),
            );
            // Resources with no id are told apart by the rest of their state.
            all.sort_by_cached_key(|it| {
                std::cmp::Reverse(likeness(&it.prior.decode(), &instance.attributes))
            });
            all
        };
        let (read, plan) = (
            own(READ).into_iter().next().unwrap_or_default(),
            own(PLAN).into_iter().next().unwrap_or_default(),
        );
        let calls = earlier
            .iter()
            .flat_map(|it| &it.calls)
            .filter(|call| call.resource_type.as_ref() == Some(&instance.resource_type));
        let applied = Vec::from_iter(
            calls.filter_map(|call| call.transition_of(APPLY)).filter(|it| it.new.id() == plan.id()),
        );
        let (config, is_reconfigured) =
            (plan.config.decode(), applied.iter().all(|it| it.config != plan.config));
        Self {
            is_reconfigured: is_reconfigured && !applied.is_empty() && !config.is_null(),
            instance,
            wires,
            prior: read.prior.decode(),
            refreshed: read.new.decode(),
            config,
        }
    }

    /// The path of the configured attribute that holds what the field held.
    fn attribute(&self, field: &ChangedField) -> Option<Vec<&str>> {
        let mut holders = leaves(&self.config);
        holders.retain(|(_, value)| is_same(value, &field.before));
        let named =
            holders.iter().find(|(keys, _)| keys.last().is_some_and(|key| are_alike(key, &field.name)));
        let only = holders.first().filter(|_| holders.len() == 1 && is_distinctive(&field.before));
        named.or(only).map(|(keys, _)| keys.clone())
    }

    fn has_missed(&self, drift: &Drift, field: &ChangedField, since: &[StepTrace]) -> bool {
        let ChangedField { name, before, after, .. } = field;
        let is_written =
            !before.is_null() && (self.wires.written.shows(name, before) || self.attribute(field).is_some());
        let is_given_back = match after {
            _ if drift.held_by == Server::Cluster => true,
            Value::Null => {
                self.wires.given_before.shows(name, before) && !self.wires.given_since.shows(name, before)
            }
            // A derived reply may have one value in several fields, and the provider may read another of them.
            _ if drift.is_reply_described && self.wires.given_since.shows(name, before) => false,
            _ => self.wires.given_since.shows(name, after),
        };
        // Another change may have put it back.
        let mut later =
            since.iter().flat_map(|it| &it.drifts).filter(|it| it.key == drift.key).flat_map(|it| &it.fields);
        let is_undone = later.any(|other| other.path == field.path && other.after == *before);
        // State holds nothing of a write-only attribute to compare with.
        let is_write_only = self
            .attribute(field)
            .is_some_and(|keys| leaves(&self.prior).iter().all(|(held, _)| *held != keys));
        let is_wanted = match &self.noticed(before)[..] {
            [] => !self.is_reconfigured,
            paths => {
                leaves(&self.config).iter().any(|(keys, value)| paths.contains(keys) && holds(value, before))
            }
        };
        is_written && is_given_back && !is_undone && !is_write_only && is_wanted
    }

    /// The attributes from which the refresh has taken an old value. A provider is right to plan nothing for those that the
    /// configuration does not set.
    fn noticed(&self, before: &Value) -> Vec<Vec<&str>> {
        let holders =
            |value| leaves(value).into_iter().filter(|(_, it)| holds(it, before)).map(|(keys, _)| keys);
        let mut noticed = Vec::from_iter(holders(&self.prior));
        for kept in holders(&self.refreshed) {
            if let Some(at) = noticed.iter().position(|it| *it == kept) {
                noticed.remove(at);
            }
        }
        noticed
    }

    fn finding(&self, drift: &Drift, field: &ChangedField) -> Finding {
        let (Instance { resource_type, address, .. }, path) = (self.instance, &field.path);
        let site = match self.attribute(field) {
            Some(keys) => format!("{resource_type}.{}", keys.join(".")),
            None => format!("{resource_type} ({path})"),
        };
        let seen = format!("{path} of {} was changed, and the plan has nothing for {address}", drift.key);
        let excuse = blame::guessed_by(&drift.held_by).filter(|_| !drift.is_reply_described);
        let excuse = excuse.map(|it| it + ", which gives back all that it is sent");
        let is_deliberate = !self.noticed(&field.before).is_empty();
        let excuse = excuse.or(is_deliberate
            .then(|| "the provider has read the change, and may hold it to mean the same".into()));
        let excuse = excuse
            .or(self.config.is_null().then(|| "without the tap, provoke cannot see `ignore_changes`".into()));
        Finding {
            trigger: format!("{path} is changed outside"),
            resource_type: Some(resource_type.clone()),
            excuse,
            ..Finding::new(Kind::MissedDrift, site, vec![seen], None)
        }
    }
}

/// Whether a field holds an attribute's value, as it is or in base64.
fn is_same(attribute: &Value, field: &Value) -> bool {
    let (attribute, field) = (scalar_text(attribute), scalar_text(field));
    attribute == field || BASE64_STANDARD.encode(attribute) == field
}

fn holds(attribute: &Value, field: &Value) -> bool {
    is_same(attribute, field)
        || (is_distinctive(field) && scalar_text(attribute).contains(&scalar_text(field)))
}

/// How many plain values two states share.
fn likeness(one: &Value, other: &Value) -> usize {
    let others = leaves(other);
    leaves(one).iter().filter(|(_, value)| others.iter().any(|(_, it)| it == value)).count()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::oracle::testing::{findings_of, judge, on_resource, replying, sending, trace};
    use crate::scenario::Step;
    use crate::trace::PlannedChange;
    use crate::trace::value::Packed;

    type Steps = [(Step, StepTrace); 2];

    /// `colour` was blue, and is red now. Nothing plans a change, and state stays blue.
    fn missed() -> Steps {
        let blue = Packed::of(&json!({"id": "1", "colour": "blue"}));
        let same =
            Transition { config: blue.clone(), prior: blue.clone(), new: blue, ..Transition::default() };
        let calls = [READ, PLAN].map(|method| on_resource(method, None, same.clone()));
        let field = ChangedField {
            path: "$.colour".into(),
            name: "colour".into(),
            before: "blue".into(),
            after: "red".into(),
        };
        let plan = StepTrace {
            succeeded: true,
            drifts: vec![Drift { address: Some("a_b.c".into()), fields: vec![field], ..Drift::default() }],
            state: vec![Instance {
                address: "a_b.c".into(),
                resource_type: "a_b".into(),
                attributes: json!({"id": "1"}),
                ..Instance::default()
            }],
            ..trace(calls.into(), vec![replying(&json!({"colour": "red"}), 2)])
        };
        let create = trace(Vec::new(), vec![sending("POST", r#"{"colour": "blue"}"#, 1)]);
        [(Step::default(), create), (Step { command: Command::Plan, ..Step::default() }, plan)]
    }

    fn colour(call: &mut crate::trace::Call, value: fn(&mut Transition) -> &mut Packed, to: Value) {
        *value(call.transition.as_mut().unwrap()) = Packed::of(&json!({"id": "1", "colour": to}));
    }

    #[test]
    fn a_change_that_the_refresh_passes_over_is_missed_and_one_that_the_plan_does_is_a_note() {
        let mut steps = missed();
        assert_eq!(judge(find, &steps), ["a_b.colour"]);
        colour(&mut steps[1].1.calls[0], |it| &mut it.new, "red".into());
        assert!(findings_of(&steps)[0].excuse.as_ref().unwrap().contains("has read the change"));
    }

    #[test]
    fn nothing_is_missed_that_the_provider_could_not_or_need_not_plan() {
        let excuses: [fn(&mut Steps); 5] = [
            |steps| steps[1].0.skip_refresh = true,
            |steps| steps[1].1.traffic.exchanges.clear(),
            |steps| {
                steps[1].1.plan.push(PlannedChange { address: "a_b.c".into(), ..PlannedChange::default() })
            },
            // It has never written the field.
            |steps| {
                steps[0].1.traffic.exchanges.clear();
                colour(&mut steps[1].1.calls[1], |it| &mut it.config, Value::Null);
            },
            // `ignore_changes`.
            |steps| {
                colour(&mut steps[1].1.calls[0], |it| &mut it.new, "red".into());
                colour(&mut steps[1].1.calls[1], |it| &mut it.config, "red".into());
            },
        ];
        for (nth, excuse) in excuses.into_iter().enumerate() {
            let mut steps = missed();
            excuse(&mut steps);
            assert!(judge(find, &steps).is_empty(), "{nth}");
        }
    }
}
