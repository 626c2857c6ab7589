//! A case that plays a resource's life from a configuration, one operation at a time.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use serde_json::{Value, json};

use super::executor::{Executor, Interrupt};
use super::healthy::Healthy;
use super::history::History;
use super::resource::{End, Resource, Stored};
use crate::base::error::Result;
use crate::cloud::home_of;
use crate::fuzz::call_sites::CallSites;
use crate::fuzz::case::{Case, Operation, Verb};
use crate::fuzz::case_result::{CaseResult, Reach, TypeReach};
use crate::fuzz::survey::{Subject, Survey};
use crate::gateway::SavedPoint;
use crate::trace::Instance;
use crate::trace::value::has_unknown;

/// Updates come in runs from one or two starting points.
const MOST_CREATED: usize = 4;

/// A resource that was created and refreshed for an update, so that the next update need not do that again.
struct Created {
    aim: String,
    config: Value,
    stored: Stored,
    point: SavedPoint,
}

/// What a worker remembers from one case to the next.
pub(super) struct Lifecycles {
    created: VecDeque<Created>,
    call_sites: CallSites,
    /// The position of each subject in the survey.
    by_name: HashMap<String, usize>,
    /// Of a whole provider, the one type whose schema is kept decoded.
    last_subject: Option<Arc<Subject>>,
}

/// Whether an update follows straight on a create that has no faults.
fn is_update_of_a_plain_create(case: &Case) -> bool {
    matches!(&case.program[..], [create, Operation { verb: Verb::Update(_), .. }, ..] if create.faults.is_empty())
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
        Self { created: VecDeque::new(), call_sites: CallSites::new(survey), by_name, last_subject: None }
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
        // What follows from a request that provoke could not answer is not the provider's fault.
        if executor.is_unserved && !subject.is_written {
            result.is_incomplete |= !result.symptoms.is_empty();
            history.doubtful.extend(result.symptoms.drain(..).map(|symptom| symptom.finding));
        }
        Ok(CaseResult { type_reach: reach, is_unserved: executor.is_unserved, ..result })
    }

    async fn play(
        &mut self,
        resource: &mut Resource<'_>,
        case: &Case,
        history: &mut History,
    ) -> Result<CaseResult> {
        let mut result = CaseResult { reach: Reach::Done, ..CaseResult::default() };
        let (mut stored, mut takes_faults) = (Stored::default(), None);
        // A data source has no life after its read.
        let length = if resource.subject.is_data() { 1 } else { case.program.len() };
        for (at, operation) in case.program.iter().enumerate().take(length) {
            let done = self.operate(resource, case, at, std::mem::take(&mut stored)).await;
            let mut trace = resource.executor.take_trace(done.is_ok());
            if let Ok(stored) = &done {
                let resource_type = &resource.subject.resource_type;
                trace.state.push(Instance {
                    address: case.aim.clone(),
                    resource_type: resource_type.clone(),
                    attributes: json!({"id": stored.state["id"]}),
                    tainted: false,
                    home: home_of(resource_type),
                });
            }
            if let Some(applied) = resource.applied.take().filter(|_| at == case.faulted_position()) {
                takes_faults = Some(applied);
            }
            history.add(operation, trace);
            let symptoms = history.judge(&resource.executor.rig.job.scenario, at);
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
        if let Some(applied) = takes_faults.filter(|_| case.faults().is_empty()) {
            let exchanges = &history.traces[case.faulted_position()].traffic.exchanges[applied];
            result.new_call_sites = self.call_sites.discover(case, exchanges);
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
    ) -> Result<Stored, End> {
        let Operation { verb, faults } = &case.program[at];
        match verb {
            Verb::Replay => Ok(stored),
            Verb::Create(config) => self.create(resource, case, config).await,
            Verb::Import => resource.import(&stored).await,
            Verb::Update(config) => {
                let stored = match resource.refresh(stored).await {
                    Err(End::Refused(_, errors)) => return Err(End::NotBegun(errors)),
                    refreshed => refreshed?,
                };
                if is_update_of_a_plain_create(case) && self.recall(case).is_none() {
                    let (aim, point) = (case.aim.clone(), resource.executor.rig.gateway.save().await?);
                    let config = case.create().cloned().unwrap_or_default();
                    self.created.truncate(MOST_CREATED - 1);
                    self.created.push_front(Created { aim, config, stored: stored.clone(), point });
                }
                resource.validate(config).await?;
                resource.apply(&stored, config, faults).await
            }
            Verb::Plan => {
                let stored = resource.refresh(stored).await?;
                if let Some(config) =
                    case.program[..at].iter().rev().find_map(|earlier| earlier.verb.config())
                {
                    resource.show_plan(&stored, config).await?;
                }
                Ok(stored)
            }
            Verb::Destroy => {
                resource.destroy(&stored, faults).await?;
                Ok(Stored::default())
            }
        }
    }

    fn recall(&self, case: &Case) -> Option<&Created> {
        self.created.iter().find(|created| created.aim == case.aim && Some(&created.config) == case.create())
    }

    async fn create(&self, resource: &mut Resource<'_>, case: &Case, config: &Value) -> Result<Stored, End> {
        let (gateway, faults) = (resource.executor.rig.gateway.clone(), &case.program[0].faults);
        let goes_on = case.update().is_some() || case.has(&Verb::Import);
        if let Some(created) = self.recall(case).filter(|_| goes_on && faults.is_empty()) {
            gateway.restore(&created.point).await?;
            return Ok(created.stored.clone());
        }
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
