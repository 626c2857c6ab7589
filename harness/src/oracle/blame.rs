//! Says when a finding is not the provider's doing: the configuration asked for it, or it rests on a reply from
//! something that only stands in for the service.

use std::collections::BTreeMap;

use super::Finding;
use crate::cloud::APIS;
use crate::kube;
use crate::trace::{Exchange, Server, StepTrace};

/// Whether provoke knows which objects the resources of a type stand for.
pub(super) fn is_modelled(resource_type: &str) -> bool {
    kube::tracks(resource_type) || APIS.iter().any(|api| (api.resource_types)().contains(&resource_type))
}

fn stand_in(exchange: &Exchange) -> Option<String> {
    let server = match exchange.served_by {
        Server::Stub => "a stub",
        Server::Moto => "moto",
        _ => return None,
    };
    Some(format!("it rests on {server}, which answered {}", exchange.operation))
}

/// Excuses a finding about a request that a stand-in answered.
pub(super) fn stand_in_for_request(finding: Finding, trace: &StepTrace) -> Finding {
    let excuse = finding.exchange.and_then(|index| stand_in(&trace.traffic.exchanges[index]));
    Finding { excuse, ..finding }
}

/// The excuse for a type that a stand-in answered for in this step. Calls run in parallel, so a request is known
/// to be a call's only by its time. That is too little to excuse a type that provoke models.
pub(super) fn stand_in_for_type(resource_type: &str, trace: &StepTrace) -> Option<String> {
    if is_modelled(resource_type) {
        return None;
    }
    let calls =
        Vec::from_iter(trace.calls.iter().filter(|it| it.resource_type.as_deref() == Some(resource_type)));
    let is_its_own = |it: &&Exchange| trace.calls.is_empty() || calls.iter().any(|call| call.spans(it.start));
    trace.traffic.exchanges.iter().filter(is_its_own).find_map(stand_in)
}

/// What a step's calls ask of the resources of a type that have this id, or that have none.
fn settings<'a>(
    trace: &'a StepTrace,
    resource_type: &'a str,
    id: Option<&'a str>,
) -> impl Iterator<Item = &'a BTreeMap<String, u64>> {
    let calls = trace.calls.iter().filter(move |call| call.resource_type.as_deref() == Some(resource_type));
    let asked = calls.filter_map(|call| call.asked.as_ref()).filter(move |asked| asked.id.as_deref() == id);
    asked.map(|asked| &asked.settings)
}

/// Whether the configuration asks for the change to a resource's `attribute`, as `timestamp()` does. It does when
/// the provider gets other settings than at the apply: for this attribute, or for any if it computes this one.
pub(super) fn is_asked_for(
    address: &str,
    resource_type: &str,
    attribute: &str,
    (applied, planned): (&StepTrace, &StepTrace),
) -> bool {
    // No provider has a say in the CLI's own resources.
    if resource_type.starts_with("terraform_") {
        return true;
    }
    let held = applied.state.iter().filter(|instance| instance.address == address);
    held.map(|instance| instance.attributes["id"].as_str()).any(|id| {
        let before = Vec::from_iter(settings(applied, resource_type, id));
        let mut changed = settings(planned, resource_type, id).filter(|now| !before.contains(now));
        changed.any(|now| {
            let differs = |before: &&BTreeMap<_, _>| before.get(attribute) != now.get(attribute);
            before.last().is_some_and(|last| !now.contains_key(attribute) || differs(last))
        })
    })
}
