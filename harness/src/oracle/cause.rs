//! What sets a finding off, and how likely that is to happen to a user.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Evidence, Finding, blame};
use crate::scenario::{Change, Edit, Fault, Kind, Step};
use crate::trace::{Call, Drift, Exchange, GUESSED, Lapse, Server, StepTrace};

const MOST_NAMED: usize = 3;

/// What a finding needs, from what a maintainer would act on first to what last.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Likelihood {
    /// Only a configuration, an upgrade or an outside change.
    #[default]
    Certain,
    /// What every cloud does now and then, such as an error status or a lost reply.
    Transient,
    /// A reply without a field that is plausibly left out, or with another value that is allowed.
    Optional,
    /// A reply without its payload, its identifier or a required field, or with a wrong type.
    Unlikely,
}

impl fmt::Display for Likelihood {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Certain => "certain",
            Self::Transient => "transient",
            Self::Optional => "optional",
            Self::Unlikely => "unlikely",
        })
    }
}

/// Fills in what the finding's oracle has left open. A fault that has fired is taken to be the trigger.
pub(super) fn explain(finding: &mut Finding, evidence: &Evidence) {
    let trace = evidence.trace();
    let call = finding.call.map(|index| &trace.calls[index]).or_else(|| call_behind(finding, trace));
    if finding.resource_type.is_none() {
        finding.resource_type = call.and_then(|call| call.resource_type.clone());
    }
    let last_reply = finding.exchange.map(|index| &trace.traffic.exchanges[index]);
    finding.derived_cloud = match (last_reply, &finding.resource_type) {
        (Some(exchange), _) => exchange.derived_service(),
        // State carries what an earlier reply has said.
        (None, Some(resource_type)) => {
            let mut own = evidence.traces.iter().rev().flat_map(|it| blame::exchanges_of(resource_type, it));
            own.find_map(Exchange::derived_service)
        }
        (None, None) => None,
    }
    .map(String::from);
    // A guess does not say which POST makes an object, or which field a real reply would give back.
    let holds_anyway = matches!(finding.kind, Kind::Panic | Kind::Race | Kind::Misdirected);
    if finding.derived_cloud.as_deref() == Some(GUESSED) && !holds_anyway {
        finding.excuse.get_or_insert_with(|| format!("it rests on the derived {GUESSED}"));
    }
    let may_be_the_replys =
        finding.kind == Kind::Panic && !call.is_some_and(|it| trace.has_only_looked_before(it));
    let earlier = || if finding.trigger.is_empty() { of_earlier_faults(evidence) } else { None };
    if let Some(cause) = of_faults(evidence.step(), trace).or_else(earlier) {
        (finding.trigger, finding.likelihood) = cause;
    } else if let Some(cause) = last_reply.filter(|_| may_be_the_replys).and_then(of_stand_in) {
        (finding.trigger, finding.likelihood) = cause;
    } else if finding.trigger.is_empty() {
        let drifts = Vec::from_iter(trace.drifts.iter().map(of_drift));
        finding.trigger = match drifts.is_empty() {
            true => call.map_or("the configuration".into(), of_configuration),
            false => format!("outside, {}", some_of(&drifts, "; ")),
        };
    }
}

pub(crate) fn of_drift(drift: &Drift) -> String {
    let paths = Vec::from_iter(drift.fields.iter().map(|field| field.path.clone()));
    match paths.len() {
        _ if drift.is_deleted => "the object is deleted".into(),
        0 => "the object is written".into(),
        1 => format!("{} is changed", paths[0]),
        _ => format!("{} are changed", some_of(&paths, ", ")),
    }
}

/// The call that made the finding's request, if all that were under way are of one type.
fn call_behind<'a>(finding: &Finding, trace: &'a StepTrace) -> Option<&'a Call> {
    let at = trace.traffic.exchanges[finding.exchange?].start;
    let mut calls = trace.calls.iter().filter(|call| call.spans(at));
    let first = calls.next()?;
    calls.all(|call| call.resource_type == first.resource_type).then_some(first)
}

fn of_faults(step: &Step, trace: &StepTrace) -> Option<(String, Likelihood)> {
    let faulted = trace.traffic.exchanges.iter().filter(|exchange| !exchange.faults.is_empty());
    let likelihood = faulted.map(likelihood_of).max()?;
    let fired = step.faults.iter().zip(&trace.traffic.faults).filter(|(_, used)| used.fired > 0);
    let named: Vec<String> = fired.map(|(fault, _)| describe(fault)).collect();
    Some((some_of(&named, "; "), likelihood))
}

/// The faults of the last earlier step whose effect may live on in state. A delay or an error that the provider got
/// over leaves nothing behind.
fn of_earlier_faults(evidence: &Evidence) -> Option<(String, Likelihood)> {
    for (step, trace) in evidence.steps.iter().zip(evidence.traces).rev().skip(1) {
        let Some((trigger, likelihood)) = of_faults(step, trace) else { continue };
        let lives_on =
            |it: &Exchange| it.lapse.is_some() || (!it.faults.is_empty() && it.status() == Some(404));
        if likelihood != Likelihood::Transient
            || !trace.succeeded
            || trace.traffic.exchanges.iter().any(lives_on)
        {
            return Some((trigger, likelihood));
        }
    }
    None
}

fn likelihood_of(faulted: &Exchange) -> Likelihood {
    match faulted.alteration {
        None => Likelihood::Transient,
        Some(alteration) if alteration.is_allowed && !alteration.lacks_essentials => Likelihood::Optional,
        _ => Likelihood::Unlikely,
    }
}

/// Nothing says what the service would have sent in place of this reply.
fn of_stand_in(exchange: &Exchange) -> Option<(String, Likelihood)> {
    let whose = match exchange.served_by {
        Server::Stub => "a stub's",
        Server::Moto => "moto's",
        Server::Recording => "the recorded",
        Server::Derived { .. } if exchange.is_guessed() => "the guessed",
        Server::Derived { .. } => "the derived",
        _ => return None,
    };
    let is_success = exchange.status().is_some_and(|status| status < 400);
    let likelihood = if is_success { Likelihood::Optional } else { Likelihood::Transient };
    let lacks = if exchange.lacks.is_empty() {
        String::new()
    } else {
        format!(", which lacks {}", some_of(&exchange.lacks, ", "))
    };
    Some((format!("{whose} reply to {}{lacks}", exchange.operation), likelihood))
}

fn of_configuration(call: &Call) -> String {
    let transition = call.transition.clone().unwrap_or_default();
    let changed = transition.changes.iter().filter(|change| !change.kind.follows_from_others());
    let mut named = transition.oddities.clone();
    named.extend(changed.map(|change| format!("{} changes", change.path)));
    if named.is_empty() { format!("the configuration, at {}", call.label()) } else { some_of(&named, ", ") }
}

/// The first few, and how many more there are.
pub(crate) fn some_of(all: &[String], separator: &str) -> String {
    let first = all[..all.len().min(MOST_NAMED)].join(separator);
    if all.len() > MOST_NAMED { format!("{first}, and {} more", all.len() - MOST_NAMED) } else { first }
}

fn describe(fault: &Fault) -> String {
    let effect = &fault.effect;
    let mut parts: Vec<String> = effect.edits.iter().map(describe_edit).collect();
    if let Some(status) = effect.status {
        parts.push(format!("status {status}"));
    }
    if let Some(body) = &effect.body {
        parts.push(if body.is_empty() { "no body" } else { "another body" }.into());
    }
    let of_connection = [
        (effect.delay.is_some(), "a late reply"),
        (effect.hang, "no reply"),
        (effect.truncate.is_some(), "a cut reply"),
        (effect.reset, "a reset connection"),
        (effect.lapse == Some(Lapse::CarriedOut), "though it is carried out"),
        (effect.lapse == Some(Lapse::Ignored), "a success with no effect"),
        (effect.lapse == Some(Lapse::Stale), "a stale reply"),
    ];
    parts.extend(of_connection.into_iter().filter(|(is_set, _)| *is_set).map(|(_, words)| words.into()));
    format!("{}: {}", fault.target, some_of(&parts, ", "))
}

/// A value is shown whole or not at all, because a part of a secret would escape redaction.
fn describe_edit(Edit { path, change }: &Edit) -> String {
    let is_short = |value: &Value| value.to_string().len() <= 24;
    match change {
        Change::Null => format!("{path} is null"),
        Change::Remove => format!("{path} is missing"),
        Change::Empty => format!("{path} is empty"),
        Change::Set(value) if is_short(value) => format!("{path} is {value}"),
        Change::Set(_) => format!("{path} has another value"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::http::Reply;
    use crate::oracle::Driver;
    use crate::oracle::testing::{call, exchange, findings_of, trace};
    use crate::scenario::{Scenario, parse_faults};
    use crate::trace::transition::Transition;
    use crate::trace::{Action, Alteration, Death, FaultUse};

    fn crashing(exchanges: Vec<Exchange>) -> StepTrace {
        let transition = Some(Transition { oddities: vec!["ids = [null]".into()], ..Transition::default() });
        let dying = Call { answered: false, transition, ..call("ReadResource", "a_b", 0, 1) };
        StepTrace { deaths: vec![Death::default()], ..trace(vec![dying], exchanges) }
    }

    fn cause(steps: &[(Step, StepTrace)]) -> String {
        let finding = findings_of(steps).remove(0);
        format!("{}, {}, {}", finding.resource_type.unwrap(), finding.likelihood, finding.trigger)
    }

    fn faulted(effect: &str, alteration: Option<Alteration>) -> (Step, StepTrace) {
        let faults = parse_faults("test", &format!("fault {{\noperation = \"x.Get\"\n{effect}\n}}")).unwrap();
        let mut trace =
            crashing(vec![Exchange { faults: vec![0], alteration, ..exchange("GET", "x.Get", 0) }]);
        trace.traffic.faults.push(FaultUse { fired: 1, ..FaultUse::default() });
        (Step { faults, ..Step::default() }, trace)
    }

    #[test]
    fn a_fault_is_the_trigger_and_what_it_does_to_the_reply_gives_the_likelihood() {
        let altered = |is_allowed, lacks_essentials| {
            Some(Alteration { is_described: true, is_allowed, lacks_essentials })
        };
        for (effect, alteration, expected) in [
            ("status = 500", None, "a_b, transient, x.Get: status 500"),
            ("remove = \"$.a.b\"", altered(true, false), "a_b, optional, x.Get: $.a.b is missing"),
            ("body = \"\"", altered(false, true), "a_b, unlikely, x.Get: no body"),
            ("null = \"$.a\"", altered(true, true), "a_b, unlikely, x.Get: $.a is null"),
            ("set = { \"$.a\" = 1 }", altered(false, false), "a_b, unlikely, x.Get: $.a is 1"),
        ] {
            assert_eq!(cause(&[faulted(effect, alteration)]), expected);
        }
    }

    fn guessed(method: &str, status: u16) -> Exchange {
        let served_by =
            Server::Derived { service: GUESSED.into(), only_asks: method == "GET", takes_over: false };
        Exchange {
            served_by,
            reply: Some(Reply::empty(status)),
            ..exchange(method, &format!("{method} /a/*"), 0)
        }
    }

    #[test]
    fn a_crash_after_a_guessed_reply_is_the_configurations_only_if_the_reply_cannot_be_the_cause() {
        let asserts = "panic: interface conversion: interface {} is nil, not string";
        for (exchange, stderr, expected) in [
            (guessed("GET", 404), "", "a_b, certain, ids = [null]"),
            (guessed("GET", 200), asserts, "a_b, certain, ids = [null]"),
            (guessed("GET", 200), "", "a_b, optional, the guessed reply to GET /a/*"),
            (guessed("PUT", 404), "", "a_b, transient, the guessed reply to PUT /a/*"),
        ] {
            let mut trace = crashing(vec![exchange]);
            (trace.calls[0].action, trace.deaths[0].stderr) = (Some(Action::Create), stderr.into());
            assert_eq!(cause(&[(Step::default(), trace)]), expected);
        }
    }

    #[test]
    fn on_a_guessed_api_a_crash_is_a_finding_and_a_lost_update_is_a_note() {
        let (scenario, traces) = (Scenario::default(), [crashing(vec![guessed("GET", 200)])]);
        let evidence =
            Evidence { scenario: &scenario, driver: Driver::Cli, steps: &[Step::default()], traces: &traces };
        for (kind, is_excused) in
            [(Kind::Panic, false), (Kind::LostUpdate, true), (Kind::StateMismatch, true)]
        {
            let mut finding = Finding { call: Some(0), ..Finding::new(kind, "a_b".into(), Vec::new(), None) };
            explain(&mut finding, &evidence);
            assert_eq!(finding.excuse.is_some(), is_excused, "{kind}");
        }
    }

    #[test]
    fn an_earlier_steps_fault_is_no_trigger_if_the_provider_got_over_it() {
        let mut earlier = faulted("delay = \"1s\"", None);
        earlier.1.succeeded = true;
        assert_eq!(cause(&[earlier, (Step::default(), crashing(Vec::new()))]), "a_b, certain, ids = [null]");
    }

    #[test]
    fn with_no_fault_in_any_step_it_is_the_configuration_or_a_stubs_reply() {
        let unfaulted = || (Step::default(), crashing(Vec::new()));
        assert_eq!(cause(&[unfaulted()]), "a_b, certain, ids = [null]");
        assert_eq!(
            cause(&[faulted("reset = true", None), unfaulted()]),
            "a_b, transient, x.Get: a reset connection"
        );
        let stubbed = crashing(vec![Exchange { served_by: Server::Stub, ..exchange("GET", "x.Get", 0) }]);
        assert_eq!(cause(&[(Step::default(), stubbed)]), "a_b, optional, a stub's reply to x.Get");
    }
}
