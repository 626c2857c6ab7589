//! A case that makes one recorded call again, with changed replies.

use prost::Message;

use super::executor::{Executor, Interrupt, Response};
use super::healthy::{Healthy, Recorded};
use super::messages::{ReadResponse, is_null};
use crate::error::Result;
use crate::fuzz::case::{Case, Phase, Ran, Reach, Symptom};
use crate::fuzz::survey::Target;
use crate::oracle::Finding;
use crate::oracle::belief::Belief;
use crate::plugin::protocol::{CONFIGURE, READ};
use crate::scenario::{Change, Fault, Kind, Target as About};
use crate::trace::{Action, Exchange};

/// A refresh that makes this many times its healthy requests is a finding.
pub(crate) const SLOW_FACTOR: usize = 10;

async fn call(executor: &mut Executor, recorded: &Recorded, faults: &[Fault]) -> Result<Response, Interrupt> {
    executor.rig.gateway.restore(&recorded.point).await?;
    executor.call(&recorded.instance, &recorded.call.method, &recorded.request, faults).await
}

/// Drops the targets that do not work without the CLI, and marks the exchanges that a warm process skips.
pub(super) async fn calibrate(executor: &mut Executor, healthy: &mut Healthy) -> Result<()> {
    let mut kept = Vec::new();
    for (mut target, recorded) in healthy.survey.targets.drain(..).zip(healthy.targets.drain(..)) {
        let mut works = true;
        for _ in 0..2 {
            works &= match call(executor, &recorded, &[]).await {
                Ok(response) => response.refusals.is_empty(),
                Err(Interrupt::Found(_)) => false,
                Err(Interrupt::Failed(error)) => return Err(error),
            };
        }
        let is_warm = |operation: &str| {
            executor.traffic.exchanges.iter().any(|exchange| exchange.operation == operation)
        };
        for seen in &mut target.exchanges {
            seen.cold = recorded.call.method == CONFIGURE || !is_warm(&seen.operation);
        }
        match works {
            true => kept.push((target, recorded)),
            false => healthy
                .survey
                .warnings
                .push(format!("{:?} is left out, because it fails when repeated", target.name)),
        }
    }
    (healthy.survey.targets, healthy.targets) = kept.into_iter().unzip();
    Ok(())
}

pub(super) async fn run(executor: &mut Executor, healthy: &Healthy, case: &Case) -> Result<Ran> {
    let Some(at) = healthy.survey.targets.iter().position(|target| target.name == case.aim) else {
        return Ok(Ran::default());
    };
    let (target, recorded) = (&healthy.survey.targets[at], &healthy.targets[at]);
    let is_about =
        |fault: &Fault, name: &str| matches!(&fault.target, About::Operation(operation) if operation == name);
    let cold = target
        .exchanges
        .iter()
        .any(|seen| seen.cold && case.faults.iter().any(|it| is_about(it, &seen.operation)));
    let warm = if cold { executor.set_aside(&recorded.instance) } else { None };
    let (reach, finding) = match call(executor, recorded, &case.faults).await {
        Ok(response) if response.given_up => (Reach::Apply, None),
        Ok(response) => {
            let reach = if response.refusals.is_empty() { Reach::Done } else { Reach::Apply };
            let slow = is_slow(target, recorded, &response, &executor.traffic.exchanges);
            (reach, lost(executor, recorded, case, &response).await?.or(slow))
        }
        Err(Interrupt::Found(finding)) => (Reach::Apply, Some(*finding)),
        Err(Interrupt::Failed(error)) => return Err(error),
    };
    let symptom = finding.map(|finding| Symptom {
        finding,
        belief: Belief::of(&executor.traffic.exchanges),
        phase: Phase::Create,
    });
    // A process that has kept a changed reply, or that fails before it gets to one, would spoil later cases.
    let spoilt =
        reach != Reach::Done && executor.traffic.exchanges.iter().all(|exchange| exchange.faults.is_empty());
    if cold || spoilt {
        executor.retire(&recorded.instance).await;
    }
    executor.take_back(warm);
    Ok(Ran { reach, symptom, ..Ran::default() })
}

fn is_slow(
    target: &Target,
    recorded: &Recorded,
    response: &Response,
    exchanges: &[Exchange],
) -> Option<Finding> {
    let slow = recorded.call.method == READ && response.refusals.is_empty();
    (slow && exchanges.len() >= SLOW_FACTOR * target.exchanges.len()).then(|| {
        Finding::new(
            Kind::SlowPath,
            format!("{} multiplies its requests", recorded.call.label()),
            Vec::new(),
            None,
        )
    })
}

/// Whether the changed replies say that the object is gone or going, or hide that it was ever made.
fn excuses_loss(case: &Case, exchanges: &[Exchange]) -> bool {
    let sets_text = |fault: &Fault| {
        fault.effect.edits.iter().any(|edit| matches!(&edit.change, Change::Set(to) if to.is_string()))
    };
    let excuses = |exchange: &Exchange| match exchange.status() {
        Some(404 | 410) => true,
        Some(400..) => false,
        _ => !exchange.is_read() || exchange.operation.to_lowercase().contains("list"),
    };
    case.faults.iter().any(sets_text)
        || exchanges.iter().any(|exchange| !exchange.faults.is_empty() && excuses(exchange))
}

/// A live object that the call drops from state.
async fn lost(
    executor: &mut Executor,
    recorded: &Recorded,
    case: &Case,
    response: &Response,
) -> Result<Option<Finding>> {
    let (call, gateway) = (&recorded.call, &executor.rig.gateway);
    // An apply's new state has the same field number as a read's.
    let dropped = (call.method == READ || call.action.is_some())
        && ReadResponse::decode(crate::plugin::protocol::only(&response.message, 1))
            .is_ok_and(|it| is_null(&it.state))
        && (response.refusals.is_empty() || call.action == Some(Action::Create));
    let (true, Some(resource_type)) =
        (dropped && !excuses_loss(case, &executor.traffic.exchanges), &call.resource_type)
    else {
        return Ok(None);
    };
    let count =
        async || gateway.objects().await.iter().filter(|it| it.resource_type == *resource_type).count();
    gateway.settle_clouds();
    let after = count().await;
    gateway.restore(&recorded.point).await?;
    let before = count().await;
    let is_lost =
        if call.action == Some(Action::Create) { after > before } else { after == before && after > 0 };
    Ok(is_lost.then(|| {
        Finding::new(Kind::StateMismatch, format!("{resource_type} lost from state"), Vec::new(), None)
    }))
}
