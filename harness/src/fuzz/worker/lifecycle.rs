//! A case that plays a resource's life from a configuration, one operation at a time.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use serde_json::Value;

use super::aftermath::{allowance, note_state, take_harmless_losses};
use super::events::OlderReleases;
use super::executor::{Executor, Interrupt};
use super::healthy::Healthy;
use super::history::History;
use super::resource::{End, Resource, Stored};
use crate::base::error::Result;
use crate::fuzz::call_sites::CallSites;
use crate::fuzz::case::{Case, Event, Operation, Verb};
use crate::fuzz::case_result::{CaseResult, Reach, TypeReach};
use crate::fuzz::survey::{Subject, Survey};
use crate::gateway::SavedPoint;
use crate::oracle::cause::some_of;
use crate::scenario::Step;
use crate::trace::StepTrace;
use crate::trace::value::has_unknown;

/// Updates come in runs from one or two starting points.
const MOST_CREATED: usize = 4;

/// A resource that was created for an update or a fault, so that the next need not do that again.
struct Created {
    aim: String,
    config: Value,
    stored: Stored,
    point: SavedPoint,
    /// Later operations are judged by what the create has sent.
    trace: StepTrace,
}

/// How a case gets its resource.
enum Beginning {
    /// Its own first operation creates it.
    Afresh,
    Made(Stored),
    /// The older release cannot make it.
    Misfit,
}

/// What a worker remembers from one case to the next.
pub(super) struct Lifecycles {
    created: VecDeque<Created>,
    call_sites: CallSites,
    older: OlderReleases,
    /// The position of each subject in the survey.
    by_name: HashMap<String, usize>,
    /// Of a whole provider, the one type whose schema is kept decoded.
    last_subject: Option<Arc<Subject>>,
}

/// Whether many cases begin as this one does: with a create that has no faults, and then an update, an event or a fault.
fn builds_on_a_plain_create(case: &Case) -> bool {
    let is_varied = |next: &Operation| {
        matches!(next.verb, Verb::Update(_) | Verb::PlanAfter(_)) || !next.faults.is_empty()
    };
    matches!(&case.program[..], [create, next, ..] if create.faults.is_empty() && is_varied(next))
}

/// What keeps a resource that was created from settling, for a person to read.
fn unrest(history: &History) -> Option<String> {
    let of_step = |(step, trace): (&Step, &StepTrace)| {
        let error = trace.calls.iter().flat_map(|call| &call.errors).next();
        let changes =
            trace.calls.last().and_then(|call| call.transition.as_ref()).filter(|_| !trace.plan.is_empty());
        let paths = changes.map(|it| Vec::from_iter(it.changes.iter().map(|change| change.path.clone())));
        match (error, paths) {
            (Some(error), _) => Some(format!("the {} fails: {error}", step.command)),
            (_, Some(paths)) => Some(format!("the plan changes {}", some_of(&paths, ", "))),
            _ => (!trace.succeeded).then(|| format!("the {} crashes, stalls or finds it gone", step.command)),
        }
    };
    history.steps.iter().zip(&history.traces).find_map(of_step)
}

/// Whether the case ends with a plan that shows no change and a destroy, with no fault and no error.
fn has_settled(case: &Case, history: &History) -> bool {
    let ends_so = matches!(
        &case.program[..],
        [.., Operation { verb: Verb::Plan, .. }, Operation { verb: Verb::Destroy, .. }]
    );
    let mut calls = history.traces.iter().flat_map(|trace| &trace.calls);
    ends_so
        && case.faults().is_empty()
        && history.traces.iter().all(|trace| trace.plan.is_empty())
        && calls.all(|call| call.errors.is_empty())
}

impl Lifecycles {
    pub fn new(survey: &Survey) -> Self {
        let by_name = survey.subjects.iter().enumerate().map(|(at, it)| (it.name.clone(), at)).collect();
        Self {
            created: VecDeque::new(),
            call_sites: CallSites::new(survey),
            older: OlderReleases::default(),
            by_name,
            last_subject: None,
        }
    }

    /// They were made with other replies than the cloud now gives.
    pub fn forget_creates(&mut self) {
        self.created.clear();
    }

    pub async fn run(
        &mut self,
        executor: &mut Executor,
        healthy: &Healthy,
        case: &Case,
        history: &mut History,
    ) -> Result<CaseResult> {
        let Some(&at) = self.by_name.get(&case.aim) else {
            return Ok(CaseResult::default());
        };
        let mut subject = healthy.survey.subjects[at].clone();
        if !subject.is_written {
            let last = self.last_subject.take().filter(|last| last.name == case.aim);
            subject =
                self.last_subject.insert(last.unwrap_or_else(|| Subject::clone(&subject).into())).clone();
            let created = (!subject.is_data()).then(|| subject.resource_type.clone());
            executor.rig.gateway.expect_creates_of(created.into_iter().collect());
        }
        let mut resource = Resource::new(executor, &subject, &healthy.subjects[at]);
        let mut result = self.play(&mut resource, case, history).await?;
        let Resource { executor, subject, mut reach, .. } = resource;
        if executor.has_requested && reach == TypeReach::Validated {
            reach = TypeReach::Requested;
        }
        if result.reach == Reach::Done && has_settled(case, history) {
            reach = TypeReach::Settled;
        }
        if case.has(&Verb::Destroy) && case.faults().is_empty() {
            result.unrest = unrest(history);
        }
        // What follows from a request that provoke could not answer is not the provider's fault.
        if executor.unserved.is_some() && !subject.is_written {
            result.is_incomplete |= !result.symptoms.is_empty();
            history.doubtful.extend(result.symptoms.drain(..).map(|symptom| symptom.finding));
        }
        let is_guessed = history.traces.iter().flat_map(|it| &it.traffic.exchanges).any(|it| it.is_guessed());
        Ok(CaseResult { is_guessed, type_reach: reach, unserved: executor.unserved.clone(), ..result })
    }

    async fn play(
        &mut self,
        resource: &mut Resource<'_>,
        case: &Case,
        history: &mut History,
    ) -> Result<CaseResult> {
        let mut result = CaseResult { reach: Reach::Done, ..CaseResult::default() };
        let (mut stored, mut take_faults) = (Stored::default(), Vec::new());
        // A data source has no life after its read.
        let length = if resource.subject.is_data() { 1 } else { case.program.len() };
        let only_updates = matches!(case.program[..], [_, Operation { verb: Verb::Update(_), .. }]);
        match self.begin_without_judging(resource, case, history).await? {
            Beginning::Afresh => {}
            Beginning::Made(made) => stored = made,
            Beginning::Misfit => return Ok(CaseResult::default()),
        }
        for (at, operation) in case.program.iter().enumerate().take(length).skip(history.traces.len()) {
            if only_updates && at == 1 {
                result.objects.push(resource.object(&stored).await);
            }
            let done = self.operate(resource, case, at, stored.clone(), history).await;
            let mut trace = resource.executor.take_trace(done.is_ok());
            note_state(resource, operation, done.as_ref().unwrap_or(&stored), &mut trace).await;
            let most_requests = match &done {
                Ok(_) => allowance(resource, operation, &stored, &trace).await?,
                Err(_) => None,
            };
            // A folder's refreshes, imports and destroys are targets already.
            let is_swept = at == case.faulted_position() || (at > 0 && !resource.subject.is_written);
            take_faults.extend(resource.applied.take().filter(|_| is_swept).map(|applied| (at, applied)));
            history.add(operation, trace);
            history.steps[at].budget.requests = most_requests;
            let mut symptoms = history.judge(&resource.executor.rig, at);
            if let (Ok(updated), Some(config)) = (&done, operation.verb.config()) {
                history
                    .doubtful
                    .extend(take_harmless_losses(resource, updated, config, &mut symptoms).await?);
            }
            let has_symptoms = !symptoms.is_empty();
            result.symptoms.extend(symptoms);
            match done {
                Ok(after) => stored = after,
                Err(End::Refused(reach, errors)) => {
                    // To reject a configuration is one way to fix its crash. An apply may fail for the cloud's reasons.
                    result.is_incomplete = reach == Reach::Apply && at + 1 < length;
                    return Ok(CaseResult { reach, errors, ..result });
                }
                Err(End::NotBegun(errors)) => {
                    return Ok(CaseResult { reach: Reach::Apply, errors, is_incomplete: true, ..result });
                }
                Err(End::Interrupted(Interrupt::Ended)) => {
                    return Ok(CaseResult { reach: Reach::Apply, is_incomplete: !has_symptoms, ..result });
                }
                Err(End::Interrupted(Interrupt::Failed(error))) => return Err(error),
            }
        }
        if only_updates {
            result.objects.push(resource.object(&stored).await);
        }
        let is_final = !resource.executor.rig.gateway.catalogue().guessed().has_news();
        for (at, applied) in take_faults.into_iter().filter(|_| case.faults().is_empty() && is_final) {
            let exchanges = &history.traces[at].traffic.exchanges[applied];
            result.new_call_sites.extend(self.call_sites.discover(
                case,
                at,
                resource.subject.is_written,
                exchanges,
            ));
        }
        Ok(result)
    }

    /// Carries out the operation at a position in the program, and gives what state then holds.
    async fn operate(
        &mut self,
        resource: &mut Resource<'_>,
        case: &Case,
        at: usize,
        stored: Stored,
        history: &History,
    ) -> Result<Stored, End> {
        let Operation { verb, faults } = &case.program[at];
        if at == 1 && verb.config().is_none() && case.event() != Some(&Event::Upgraded) {
            self.remember(resource, case, &stored, history).await?;
        }
        match verb {
            Verb::Replay => Ok(stored),
            Verb::Create(config) => self.create(resource, case, config).await,
            Verb::Import => resource.import(&stored, faults).await,
            Verb::Update(config) => {
                let stored = match resource.refresh(stored, &[]).await {
                    Err(End::Refused(_, errors)) => return Err(End::NotBegun(errors)),
                    refreshed => refreshed?,
                };
                if at == 1 {
                    self.remember(resource, case, &stored, history).await?;
                }
                resource.validate(config).await?;
                resource.apply(&stored, config, faults).await
            }
            Verb::Plan => {
                let stored = resource.refresh(stored, faults).await?;
                if let Some(config) =
                    case.program[..at].iter().rev().find_map(|earlier| earlier.verb.config())
                {
                    resource.show_plan(&stored, config).await?;
                }
                Ok(stored)
            }
            Verb::PlanAfter(event) => {
                let planned = self.plan_after(resource, event, case, stored).await;
                // Its calls are those of a refresh, whose replies other cases change.
                resource.applied = None;
                planned
            }
            // The CLI never asks to destroy what a refresh has found gone.
            Verb::Destroy if stored.state.is_null() => Err(End::Refused(Reach::Apply, Vec::new())),
            Verb::Destroy => {
                resource.destroy(&stored, faults).await?;
                Ok(Stored::default())
            }
        }
    }

    async fn plan_after(
        &mut self,
        resource: &mut Resource<'_>,
        event: &Event,
        case: &Case,
        stored: Stored,
    ) -> Result<Stored, End> {
        let config = case.update().or(case.create()).unwrap_or(&Value::Null);
        if let Some(change) = event.outside() {
            resource.change_outside(&stored, &change).await?;
        }
        match event {
            Event::Multiplied => resource.multiply(stored, config).await,
            Event::Upgraded => {
                let older = self.older.of(resource.executor, resource.subject, resource.setting).await?;
                resource.note_release();
                resource.validate(config).await?;
                let stored = resource.upgrade(stored, older.map_or(0, |(it, _)| it.schema.version)).await?;
                resource.refresh_and_plan(stored, config).await
            }
            Event::Changed { .. } | Event::Deleted => resource.refresh_and_plan(stored, config).await,
        }
    }

    /// Adds the create to the history if an earlier case has made and judged it, or if the older release makes it, whose
    /// own bugs are no news.
    async fn begin_without_judging(
        &mut self,
        resource: &mut Resource<'_>,
        case: &Case,
        history: &mut History,
    ) -> Result<Beginning> {
        let (create, config) = (&case.program[0], case.create().unwrap_or(&Value::Null));
        if case.event() == Some(&Event::Upgraded) {
            let older = self.older.of(resource.executor, resource.subject, resource.setting).await?;
            let Some((subject, setting)) = older else { return Ok(Beginning::Misfit) };
            let mut older = Resource::new(resource.executor, &subject, &setting);
            older.note_release();
            let created = older.create_and_settle(config).await;
            let mut trace = older.executor.take_trace(true);
            return match created {
                Ok(stored) => {
                    note_state(&older, create, &stored, &mut trace).await;
                    history.add(create, trace);
                    Ok(Beginning::Made(stored))
                }
                Err(End::Interrupted(Interrupt::Failed(error))) => Err(error),
                Err(_) => Ok(Beginning::Misfit),
            };
        }
        let goes_on = case.faulted_position() > 0 || case.has(&Verb::Import) || case.event().is_some();
        let Some(created) = self.recall(case).filter(|_| goes_on && create.faults.is_empty()) else {
            return Ok(Beginning::Afresh);
        };
        resource.executor.rig.gateway.restore(&created.point).await?;
        history.add(create, created.trace.clone());
        Ok(Beginning::Made(created.stored.clone()))
    }

    async fn remember(
        &mut self,
        resource: &Resource<'_>,
        case: &Case,
        stored: &Stored,
        history: &History,
    ) -> Result<()> {
        if builds_on_a_plain_create(case) && self.recall(case).is_none() {
            let (aim, point) = (case.aim.clone(), resource.executor.rig.gateway.save().await?);
            let config = case.create().cloned().unwrap_or_default();
            self.created.truncate(MOST_CREATED - 1);
            self.created.push_front(Created {
                aim,
                config,
                stored: stored.clone(),
                point,
                trace: history.traces[0].clone(),
            });
        }
        Ok(())
    }

    fn recall(&self, case: &Case) -> Option<&Created> {
        self.created.iter().find(|created| created.aim == case.aim && Some(&created.config) == case.create())
    }

    async fn create(&self, resource: &mut Resource<'_>, case: &Case, config: &Value) -> Result<Stored, End> {
        let (gateway, faults) = (resource.executor.rig.gateway.clone(), &case.program[0].faults);
        // Most refusals come here, before the cloud has to be put back.
        resource.validate(config).await?;
        gateway.restore(&resource.setting.point).await?;
        if resource.subject.is_data() {
            resource.read_data(config, faults).await?;
            return Ok(Stored::default());
        }
        // Once its values are known, it is applied like any other configuration.
        if case.program.len() == 1 && has_unknown(config) {
            resource.plan(&Stored::default(), config).await?;
            return Err(End::Refused(Reach::Unapplied, Vec::new()));
        }
        resource.apply(&Stored::default(), config, faults).await
    }
}
