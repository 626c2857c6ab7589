//! Says when a finding is not the provider's doing: the configuration asked for it, a reply announced it, or it
//! rests on a reply from something that only stands in for the service.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::base::json::leaves;
use crate::scenario::{Change, Step};
use crate::trace::method::READ;
use crate::trace::transition::{AttributeChange, ChangeKind, Transition};
use crate::trace::value::has_unknown;
use crate::trace::{Action, Exchange, Lapse, Object, Server, StepTrace};

pub(super) const ASKED_FOR: &str = "the configuration asks for this change";
pub(crate) const OLDER_RELEASE_TOO: &str = "the older release plans this change too";
pub(super) const SHOWN_BEFORE: &str = "an earlier step has shown it";
pub(super) const OWN_TIMEOUT: &str = "a timeout is the right answer to a change that does not end";

pub(super) fn stand_in(exchange: &Exchange) -> Option<String> {
    let server = match &exchange.served_by {
        Server::Stub => "a stub".into(),
        Server::Moto => "moto".into(),
        Server::Derived { service, .. } => format!("the derived {service}"),
        _ => return None,
    };
    Some(format!("it rests on {server}, which answered {}", exchange.operation))
}

pub(super) fn guessed_by(holder: &Server) -> Option<String> {
    match holder {
        Server::Derived { service, .. } => Some(format!("it rests on the derived {service}")),
        _ => None,
    }
}

/// The exchanges of a type that provoke does not model. Calls run in parallel, so a request is known to be a call's
/// only by its time. That is too little to say of a type that provoke models, unless the engine has taken over from its
/// hand-written cloud.
pub(super) fn exchanges_of<'a>(resource_type: &str, trace: &'a StepTrace) -> Vec<&'a Exchange> {
    let is_modelled = trace.state.iter().any(|it| it.resource_type == resource_type && it.home.is_some());
    let is_presumed = |it: &Exchange| matches!(it.served_by, Server::Derived { takes_over: true, .. });
    let calls =
        Vec::from_iter(trace.calls.iter().filter(|it| it.resource_type.as_deref() == Some(resource_type)));
    let is_its_own = |it: &&Exchange| trace.calls.is_empty() || calls.iter().any(|call| call.spans(it.start));
    let mut own = Vec::from_iter(
        trace.traffic.exchanges.iter().filter(is_its_own).filter(|it| !is_modelled || is_presumed(it)),
    );
    // The likeliest to be its own comes first.
    own.sort_by_cached_key(|it| {
        let operation = it.operation.to_lowercase();
        resource_type.split('_').filter(|word| !operation.contains(word)).count()
    });
    own
}

/// The excuse for a type that a stand-in answered for in this step.
pub(super) fn stand_in_for_type(resource_type: &str, trace: &StepTrace) -> Option<String> {
    exchanges_of(resource_type, trace).into_iter().find_map(stand_in)
}

/// The excuse for a result that departs from its plan, where the engine has guessed what to answer.
pub(super) fn guessed_for_type(resource_type: &str, trace: &StepTrace) -> Option<String> {
    exchanges_of(resource_type, trace)
        .into_iter()
        .find(|it| it.derived_service().is_some())
        .and_then(stand_in)
}

/// Whether the configuration asks for a change to `path`, as `timestamp()` does. It does when the provider gets other
/// settings than in the step that applied: for this attribute, or for any if the provider computes this one.
pub(super) fn is_asked_for(
    path: &str,
    applied: &[&Transition],
    planned: &Transition,
    is_upgrade: bool,
) -> bool {
    let Some(last) = applied.last() else { return false };
    if applied.iter().any(|transition| transition.config == planned.config) {
        return false;
    }
    let (before, now) = (last.config.decode(), planned.config.decode());
    let name = path.split('.').next().unwrap_or_default();
    // A block that is not written arrives as an empty list.
    let is_computed = now[name].is_null() || now[name].as_array().is_some_and(Vec::is_empty);
    let differ =
        |one: &Value, other: &Value| if is_upgrade { written(one) != written(other) } else { one != other };
    differ(&before, &now) && (is_computed || differ(&before[name], &now[name]))
}

/// The values in a configuration. Two releases give one configuration different attributes that are null.
fn written(config: &Value) -> (Vec<String>, bool) {
    let mut values = Vec::from_iter(leaves(config).into_iter().map(|(_, value)| value.to_string()));
    values.sort();
    (values, has_unknown(config))
}

/// A provider that has just made an object knows that it exists, whatever a read says.
fn is_stale_after_create(exchange: &Exchange, trace: &StepTrace) -> bool {
    let mut creates = trace.calls.iter().filter(|call| call.action == Some(Action::Create));
    exchange.lapse == Some(Lapse::Stale) && creates.any(|call| call.spans(exchange.start))
}

/// A provider cannot know that a write which has succeeded had no effect.
pub(super) fn ignored_write(trace: &StepTrace) -> Option<String> {
    let ignored = trace.traffic.exchanges.iter().find(|it| it.lapse == Some(Lapse::Ignored))?;
    Some(format!("a fault has made {} succeed with no effect", ignored.operation))
}

/// Nor can it know that a delete which has failed was carried out.
pub(super) fn lost_reply(trace: &StepTrace) -> Option<String> {
    let lost = trace.traffic.exchanges.iter().find(|it| it.lapse == Some(Lapse::CarriedOut))?;
    Some(format!("the reply to {} was lost", lost.operation))
}

/// The excuse for a read that comes again for each of the fuzzer's copies of a resource. One object may be their parent, and
/// a list may be the only way to read them. A whole list that is read beside each resource's own object could be read once.
pub(super) fn needed_by_each(read: &Exchange, trace: &StepTrace) -> Option<String> {
    let mut urls: HashMap<&str, HashSet<String>> = HashMap::new();
    for exchange in &trace.traffic.exchanges {
        urls.entry(&exchange.operation).or_default().insert(exchange.request.url());
    }
    let refreshes = trace.calls.iter().filter(|call| call.method == READ).count();
    let has_own_read = urls.values().any(|of_one_operation| of_one_operation.len() >= refreshes);
    let is_filtered = read.request.header("x-filter").is_some() || read.request.param("filter").is_some();
    (!has_own_read || is_filtered || !read.operation.to_lowercase().contains("list"))
        .then(|| "each resource may need it".into())
}

/// The same request, sent again after `lost`.
pub(super) fn retry_of<'a>(lost: &Exchange, trace: &'a StepTrace) -> Option<&'a Exchange> {
    let later = trace.traffic.exchanges.iter().skip_while(|it| !std::ptr::eq(*it, lost)).skip(1);
    later
        .into_iter()
        .find(|it| it.counting_key() == lost.counting_key() && it.request.body == lost.request.body)
}

/// A provider is right to drop an object that a fault or a stub has told it is gone.
pub(super) fn announced_gone(object: &Object, trace: &StepTrace) -> Option<String> {
    let is_made_up = |it: &Exchange| {
        (!it.faults.is_empty() || it.served_by == Server::Stub) && !is_stale_after_create(it, trace)
    };
    let mut exchanges = trace.traffic.exchanges.iter();
    let told = exchanges.find(|it| it.status() == Some(404) && is_made_up(it) && object.is_named_in(it))?;
    Some(format!("a 404 to {} said that it is gone", told.operation))
}

/// The excuse for a loss in one of the fuzzer's cases, whose replies may say that the object is gone or going, or
/// hide that it was ever made.
pub(super) fn misled_by_the_fuzzer(step: &Step, trace: &StepTrace) -> Option<String> {
    let mut edits = step.faults.iter().flat_map(|fault| &fault.effect.edits);
    let sets_text = edits.any(|edit| matches!(&edit.change, Change::Set(to) if to.is_string()));
    let misleads = |exchange: &Exchange| match exchange.status() {
        // A provider that does not ask again has no way to know better.
        status if exchange.lapse == Some(Lapse::CarriedOut) => {
            status.is_none() || retry_of(exchange, trace).is_none()
        }
        // A cluster's reads are never stale.
        _ if is_stale_after_create(exchange, trace) => exchange.served_by == Server::Cluster,
        Some(404 | 410) => true,
        Some(400..) => false,
        _ => !exchange.is_read() || exchange.operation.to_lowercase().contains("list"),
    };
    let is_misled =
        sets_text || trace.traffic.exchanges.iter().any(|it| !it.faults.is_empty() && misleads(it));
    is_misled.then(|| "a changed reply may have said that it is gone".into())
}

/// The excuse for a diff in a configuration that the fuzzer has made up, where a mock may lack a default. The diff is
/// surely the provider's if the plan wants a string that the provider never sent, or one that the cloud gives back.
/// Other values leave no such trail.
pub(super) fn default_that_a_mock_lacks(
    change: &AttributeChange,
    applied: &StepTrace,
    planned: &StepTrace,
) -> Option<String> {
    let (sent, read) = (&applied.traffic.exchanges, &planned.traffic.exchanges);
    let is_mocked = sent.iter().chain(read).any(|exchange| exchange.served_by != Server::Cluster);
    let shows_the_provider = |text: &str| {
        let holds = |body: &[u8]| body.windows(text.len()).any(|window| window == text.as_bytes());
        sent.iter().all(|exchange| !holds(&exchange.request.body))
            || read.iter().any(|exchange| exchange.reply.as_ref().is_some_and(|reply| holds(&reply.body)))
    };
    let is_excused = is_mocked
        && change.kind != ChangeKind::Order
        && !any_text(&change.value.decode(), &shows_the_provider);
    is_excused.then(|| "it may be a default that the mock lacks".into())
}

/// A very short string turns up anywhere, so it does not count.
fn any_text(value: &Value, holds: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => text.len() > 3 && holds(text),
        Value::Array(items) => items.iter().any(|item| any_text(item, holds)),
        Value::Object(fields) => fields.values().any(|field| any_text(field, holds)),
        _ => false,
    }
}
