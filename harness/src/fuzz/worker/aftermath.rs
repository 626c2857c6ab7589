//! What the oracles need to know after an operation, beyond its calls.

use serde_json::{Value, json};

use super::executor::Interrupt;
use super::replay::SLOW_FACTOR;
use super::resource::{End, Resource, Stored};
use crate::base::error::Result;
use crate::fuzz::case::{Event, Operation, Verb};
use crate::fuzz::case_result::Symptom;
use crate::oracle::Finding;
use crate::scenario::{Change, Kind};
use crate::trace::StepTrace;
use crate::trace::method::{APPLY, READ};

/// Adds what state holds after an operation to its trace. Only a create with a lost or stale reply and an outside delete can
/// leave state and the cloud apart, so only they pay for a look at the objects.
pub(super) async fn note_state(
    resource: &Resource<'_>,
    operation: &Operation,
    stored: &Stored,
    trace: &mut StepTrace,
) {
    let is_spoilt_create = matches!(operation.verb, Verb::Create(_))
        && operation.faults.iter().any(|it| it.effect.lapse.is_some());
    if is_spoilt_create || operation.verb == Verb::PlanAfter(Event::Deleted) {
        let gateway = &resource.executor.rig.gateway;
        gateway.settle_clouds();
        trace.objects = Some(gateway.objects().await);
        // A create that fails may still leave a resource in state.
        let applied = trace.calls.last().and_then(|call| call.transition_of(APPLY)).map(|it| it.new.decode());
        let state = applied.as_ref().unwrap_or(&stored.state);
        if !state.is_null() {
            trace.state.push(resource.instance(state));
        }
    } else if trace.succeeded {
        trace.state.push(resource.instance(&json!({"id": stored.state["id"]})));
    }
}

/// The most requests for a refresh whose replies were given other values, such as longer lists or more pages. Few make enough
/// to be worth counting the healthy ones.
pub(super) async fn allowance(
    resource: &mut Resource<'_>,
    operation: &Operation,
    before: &Stored,
    trace: &StepTrace,
) -> Result<Option<u64>> {
    let mut edits = operation.faults.iter().flat_map(|fault| &fault.effect.edits);
    let sets = edits.any(|edit| matches!(edit.change, Change::Set(_)));
    if operation.verb != Verb::Plan || !sets || trace.traffic.exchanges.len() < SLOW_FACTOR {
        return Ok(None);
    }
    let applied = resource.applied.take();
    let refreshed = resource.refresh(before.clone().outdated(), &[]).await;
    let healthy = resource.executor.take_trace(true).traffic.exchanges.len();
    resource.applied = applied;
    // The plan's own requests are not the refresh's.
    let read = trace.calls.iter().find(|call| call.method == READ);
    let others =
        trace.traffic.exchanges.iter().filter(|it| read.is_none_or(|call| !call.spans(it.start))).count();
    match refreshed {
        Err(End::Interrupted(Interrupt::Failed(error))) => Err(error),
        refreshed => {
            Ok((refreshed.is_ok() && healthy > 0).then(|| (SLOW_FACTOR * healthy + others - 1) as u64))
        }
    }
}

/// Takes out the lost updates after which the resource plans no change. A setting that the provider never reads back may be meant for
/// the create alone, as one that sends a welcome mail is.
pub(super) async fn take_harmless_losses(
    resource: &mut Resource<'_>,
    updated: &Stored,
    config: &Value,
    symptoms: &mut Vec<Symptom>,
) -> Result<Vec<Finding>> {
    let is_loss = |symptom: &Symptom| symptom.finding.kind == Kind::LostUpdate;
    if !symptoms.iter().any(is_loss) {
        return Ok(Vec::new());
    }
    if let Err(End::Interrupted(Interrupt::Failed(error))) =
        resource.refresh_and_plan(updated.clone(), config).await
    {
        return Err(error);
    }
    let is_settled = resource.executor.take_trace(true).plan.is_empty();
    Ok(symptoms.extract_if(.., |it| is_settled && is_loss(it)).map(|it| it.finding).collect())
}
