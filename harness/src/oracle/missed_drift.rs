//! `missed-drift`: a field that the provider wrote, and that the API gives back, is changed outside, and the plan stays
//! empty.

use serde_json::Value;

use super::wire::{Wire, are_alike, is_distinctive};
use super::{Evidence, Finding, blame, plan_lines};
use crate::base::json::{leaves, scalar_text};
use crate::scenario::{Command, Kind};
use crate::trace::method::{PLAN, READ};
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
    let mut findings = Vec::new();
    for drift in since.iter().flat_map(|it| &it.drifts) {
        let Some(instance) = trace.state.iter().find(|it| Some(&it.address) == drift.address.as_ref()) else {
            continue;
        };
        if drift.fields.is_empty() || plan_lines::names(step, trace, &instance.address) {
            continue;
        }
        let watched = Watched::new(instance, earlier, since);
        let missed = drift.fields.iter().filter(|field| watched.has_missed(drift, field, since));
        findings.extend(missed.map(|field| watched.finding(drift, field)));
    }
    findings
}

/// A resource whose object was changed.
struct Watched<'a> {
    instance: &'a Instance,
    /// What the providers wrote before the change, and what they were given back before and after it.
    written: Wire,
    given_before: Wire,
    given_since: Wire,
    /// Its state before and after the refresh, and the configuration of its plan. Null without the tap.
    prior: Value,
    refreshed: Value,
    config: Value,
}

impl<'a> Watched<'a> {
    fn new(instance: &'a Instance, earlier: &[StepTrace], since: &[StepTrace]) -> Self {
        let exchanges = |traces: &'_ [StepTrace]| {
            Vec::from_iter(traces.iter().flat_map(|it| it.traffic.exchanges.clone()))
        };
        let (before, after) = (exchanges(earlier), exchanges(since));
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
        Self {
            instance,
            written: Wire::of_requests(before.iter().filter(|it| !it.is_read())),
            given_before: Wire::of_replies(before.iter().filter(|it| it.is_read())),
            given_since: Wire::of_replies(&after),
            prior: read.prior.decode(),
            refreshed: read.new.decode(),
            config: plan.config.decode(),
        }
    }

    /// The path of the configured attribute that holds what the field held.
    fn attribute(&self, field: &ChangedField) -> Option<Vec<&str>> {
        let mut holders = leaves(&self.config);
        holders.retain(|(_, value)| scalar_text(value) == scalar_text(&field.before));
        let named =
            holders.iter().find(|(keys, _)| keys.last().is_some_and(|key| are_alike(key, &field.name)));
        let only = holders.first().filter(|_| holders.len() == 1 && is_distinctive(&field.before));
        named.or(only).map(|(keys, _)| keys.clone())
    }

    fn has_missed(&self, drift: &Drift, field: &ChangedField, since: &[StepTrace]) -> bool {
        let ChangedField { name, before, after, .. } = field;
        let is_written =
            !before.is_null() && (self.written.shows(name, before) || self.attribute(field).is_some());
        let is_given_back = match after {
            _ if drift.held_by == Server::Cluster => true,
            Value::Null => self.given_before.shows(name, before) && !self.given_since.shows(name, before),
            // A derived reply may have one value in several fields, and the provider may read another of them.
            _ if drift.is_reply_described && self.given_since.shows(name, before) => false,
            _ => self.given_since.shows(name, after),
        };
        // Another change may have put it back.
        let mut later =
            since.iter().flat_map(|it| &it.drifts).filter(|it| it.key == drift.key).flat_map(|it| &it.fields);
        let is_undone = later.any(|other| other.path == field.path && other.after == *before);
        is_written && is_given_back && !is_undone && !self.is_seen_and_not_wanted(before)
    }

    /// A provider is right to plan nothing for a value that it has taken into state, if the configuration does not set
    /// that. `ignore_changes` gives the provider a configuration with the new value.
    fn is_seen_and_not_wanted(&self, before: &Value) -> bool {
        let holders = |value| {
            let holds = |it: &Value| match is_distinctive(before) {
                true => scalar_text(it).contains(&scalar_text(before)),
                false => scalar_text(it) == scalar_text(before),
            };
            Vec::from_iter(leaves(value).into_iter().filter(|(_, it)| holds(it)).map(|(keys, _)| keys))
        };
        let (mut seen, configured) = (holders(&self.prior), holders(&self.config));
        for kept in holders(&self.refreshed) {
            if let Some(at) = seen.iter().position(|it| *it == kept) {
                seen.remove(at);
            }
        }
        !seen.is_empty() && seen.iter().all(|keys| !configured.contains(keys))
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
        Finding {
            trigger: format!("{path} is changed outside"),
            resource_type: Some(resource_type.clone()),
            excuse,
            ..Finding::new(Kind::MissedDrift, site, vec![seen], None)
        }
    }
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
    use crate::oracle::testing::{judge, on_resource, replying, sending, trace};
    use crate::scenario::Step;
    use crate::trace::PlannedChange;
    use crate::trace::value::Packed;

    /// `colour` was blue, and is red now. Nothing plans a change, and state stays blue.
    fn missed() -> [(Step, StepTrace); 2] {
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
    fn a_change_is_missed_whether_the_refresh_or_the_plan_passes_over_it() {
        let mut steps = missed();
        assert_eq!(judge(find, &steps), ["a_b.colour"]);
        colour(&mut steps[1].1.calls[0], |it| &mut it.new, "red".into());
        assert_eq!(judge(find, &steps), ["a_b.colour"]);
    }

    #[test]
    fn nothing_is_missed_that_the_provider_could_not_or_need_not_plan() {
        let excuses: [fn(&mut [(Step, StepTrace); 2]); 5] = [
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
