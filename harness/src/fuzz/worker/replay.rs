//! A case that makes one recorded call again, with changed replies.

use super::executor::{Executor, Interrupt, Response};
use super::healthy::{Healthy, Recorded};
use super::history::History;
use crate::base::error::Result;
use crate::cloud::home_of;
use crate::fuzz::case::Case;
use crate::fuzz::case_result::{CaseResult, Reach};
use crate::fuzz::survey::RecordedExchange;
use crate::scenario::{Fault, Step};
use crate::trace::method::{CONFIGURE, READ};
use crate::trace::value::{Packed, as_stored};
use crate::trace::{Action, Call, Instance, StepTrace};

/// A refresh that makes this many times its healthy requests is a finding.
pub(crate) const SLOW_FACTOR: usize = 10;

async fn call(executor: &mut Executor, recorded: &Recorded, faults: &[Fault]) -> Result<Response, Interrupt> {
    executor.rig.gateway.restore(&recorded.point).await?;
    executor.call(&recorded.provider, &recorded.call.method, &recorded.request, faults).await
}

/// A new process makes requests that a warm one skips, which would pass for a slow path.
async fn call_when_warm(
    executor: &mut Executor,
    recorded: &Recorded,
    faults: &[Fault],
) -> Result<Response, Interrupt> {
    if !executor.is_running(&recorded.provider) {
        call(executor, recorded, &[]).await?;
        executor.take_trace(true);
    }
    call(executor, recorded, faults).await
}

/// Drops the targets that do not work without the CLI, and marks the exchanges that a warm process skips.
pub(super) async fn calibrate(executor: &mut Executor, healthy: &mut Healthy) -> Result<()> {
    let mut kept = Vec::new();
    for (mut target, recorded) in healthy.survey.targets.drain(..).zip(healthy.targets.drain(..)) {
        let mut works = true;
        for _ in 0..2 {
            executor.take_trace(true);
            works &= match call(executor, &recorded, &[]).await {
                Ok(response) => response.errors.is_empty(),
                Err(Interrupt::Ended) => false,
                Err(Interrupt::Failed(error)) => return Err(error),
            };
        }
        let last = executor.take_trace(works);
        let is_warm =
            |operation: &str| last.traffic.exchanges.iter().any(|exchange| exchange.operation == operation);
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

pub(super) async fn run(
    executor: &mut Executor,
    healthy: &Healthy,
    case: &Case,
    history: &mut History,
) -> Result<CaseResult> {
    let Some(at) = healthy.survey.targets.iter().position(|target| target.name == case.aim) else {
        return Ok(CaseResult::default());
    };
    let (target, recorded) = (&healthy.survey.targets[at], &healthy.targets[at]);
    let is_faulted =
        |exchange: &RecordedExchange| case.faults().iter().any(|fault| fault.target == exchange.target());
    let cold = target.exchanges.iter().any(|exchange| exchange.cold && is_faulted(exchange));
    let warm = if cold { executor.set_aside(&recorded.provider) } else { None };
    let response = match cold {
        true => call(executor, recorded, case.faults()).await,
        false => call_when_warm(executor, recorded, case.faults()).await,
    };
    let reach = match response {
        Ok(response) if response.errors.is_empty() => Reach::Done,
        Ok(_) | Err(Interrupt::Ended) => Reach::Apply,
        Err(Interrupt::Failed(error)) => return Err(error),
    };
    let mut trace = executor.take_trace(reach == Reach::Done);
    // A process that has kept a changed reply, or that fails before it gets to one, would spoil later cases.
    let is_spoilt = reach != Reach::Done && trace.traffic.exchanges.iter().all(|it| it.faults.is_empty());
    let has_ended = !trace.deaths.is_empty() || trace.stop.is_some();
    let may_make_another = recorded.call.action == Some(Action::Create)
        && case.faults().iter().any(|it| it.effect.lapse.is_some());
    if may_make_another || trace.calls.last().is_some_and(leaves_no_state) {
        let before = look_at_objects(executor, recorded, &mut trace).await?;
        history.steps.push(Step::default());
        history.traces.push(before);
    }
    history.add(&case.program[0], trace);
    if let Some(step) =
        history.steps.last_mut().filter(|_| recorded.call.method == READ && reach == Reach::Done && !cold)
    {
        step.budget.requests = Some((SLOW_FACTOR * target.exchanges.len() - 1) as u64);
    }
    let symptoms = history.judge(&executor.rig, 0);
    if cold || is_spoilt {
        executor.retire(&recorded.provider).await;
    }
    executor.take_back(warm);
    Ok(CaseResult {
        reach,
        is_incomplete: has_ended && symptoms.is_empty(),
        symptoms,
        ..CaseResult::default()
    })
}

/// Whether state holds no resource after the call. After any error but a create's, the CLI keeps what it had.
fn leaves_no_state(call: &Call) -> bool {
    (call.method == READ || call.action.is_some())
        && call.answered
        && call.transition.as_ref().is_some_and(|transition| transition.new.is_null())
        && (call.errors.is_empty() || call.action == Some(Action::Create))
}

/// Adds the objects after the call to its trace, and gives state and the objects as they were before it.
async fn look_at_objects(
    executor: &Executor,
    recorded: &Recorded,
    trace: &mut StepTrace,
) -> Result<StepTrace> {
    let (gateway, call) = (&executor.rig.gateway, &recorded.call);
    gateway.settle_clouds();
    trace.objects = Some(gateway.objects().await);
    gateway.restore(&recorded.point).await?;
    let mut before = StepTrace { objects: Some(gateway.objects().await), ..StepTrace::default() };
    let held = |state: &Packed| {
        let resource_type = call.resource_type.clone().filter(|_| !state.is_null())?;
        let (address, home) = (resource_type.clone(), home_of(&resource_type));
        Some(Instance {
            address,
            resource_type,
            attributes: as_stored(&state.decode()),
            home,
            ..Instance::default()
        })
    };
    before.state.extend(call.transition.as_ref().and_then(|it| held(&it.prior)));
    trace.state.extend(trace.calls.last().and_then(|call| held(&call.transition.as_ref()?.new)));
    Ok(before)
}
