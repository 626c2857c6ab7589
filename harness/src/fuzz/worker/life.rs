//! A case that plays a resource's life from a configuration, with the calls that the CLI would make.

use std::collections::VecDeque;

use bytes::Bytes;
use prost::Message;
use serde_json::Value;

use super::executor::{Executor, Interrupt};
use super::healthy::{Healthy, Recorded};
use super::messages::*;
use crate::error::{Error, Result};
use crate::fuzz::call_sites::CallSites;
use crate::fuzz::case::{Case, Phase, Ran, Reach, Refusal, Symptom};
use crate::fuzz::config::plan::{changes, differences, proposed};
use crate::fuzz::config::value::{has_unknown, known, whole};
use crate::fuzz::survey::{Subject, Survey};
use crate::gateway::SavedPoint;
use crate::oracle::Finding;
use crate::oracle::belief::Belief;
use crate::plugin::protocol::{self, APPLY, IMPORT, PLAN, READ, READ_DATA, VALIDATE, VALIDATE_DATA};
use crate::scenario::{Fault, Kind};
use crate::trace::{Exchange, Instance};

/// Updates come in runs from one or two starting points.
const MOST_CREATED: usize = 4;
/// Tells a provider that the client knows of write-only attributes.
const CAPABILITIES: Bytes = Bytes::from_static(&[0x10, 1]);

/// A resource as state holds it.
#[derive(Clone, Default)]
struct Stored {
    state: Value,
    private: Option<Bytes>,
    identity: Option<Bytes>,
}

/// What a worker remembers from one life to the next.
pub(super) struct Lives {
    /// The resources last created for an update, so that the next update need not create them again.
    created: VecDeque<(String, Value, Stored, SavedPoint)>,
    call_sites: CallSites,
}

enum End {
    Refused(Reach, Vec<Refusal>),
    Interrupted(Interrupt),
}

impl<T: Into<Interrupt>> From<T> for End {
    fn from(interrupt: T) -> Self {
        Self::Interrupted(interrupt.into())
    }
}

struct Life<'a> {
    executor: &'a mut Executor,
    subject: &'a Subject,
    recorded: &'a Recorded,
    /// The provider's metadata, as the CLI sent it.
    meta: Option<Bytes>,
    phase: Phase,
    /// The exchanges of the last apply.
    applied: Vec<Exchange>,
    /// The phase of that apply.
    applied_in: Phase,
    /// A finding after which the life can go on.
    finding: Option<(Finding, Phase)>,
}

impl Lives {
    pub fn new(survey: &Survey) -> Self {
        Self { created: VecDeque::new(), call_sites: CallSites::new(survey) }
    }

    pub async fn run(
        &mut self,
        executor: &mut Executor,
        healthy: &Healthy,
        case: &Case,
        config: &Value,
    ) -> Result<Ran> {
        let Some(at) = healthy.survey.subjects.iter().position(|subject| subject.name == case.aim) else {
            return Ok(Ran::default());
        };
        let (subject, recorded) = (&healthy.survey.subjects[at], &healthy.subjects[at]);
        let meta = protocol::field(&recorded.request, if subject.is_data() { 3 } else { 6 });
        let mut life = Life {
            executor,
            subject,
            recorded,
            meta,
            phase: Phase::Create,
            applied: Vec::new(),
            applied_in: Phase::Create,
            finding: None,
        };
        let played = if subject.is_data() {
            life.read_data(config, &case.faults).await
        } else {
            self.play(&mut life, case, config).await
        };
        let mut ran = Ran { reach: Reach::Done, ..Ran::default() };
        match played {
            Ok(()) => {}
            Err(End::Refused(reach, refusals)) => {
                // To reject a configuration is one way to fix its crash. An apply may fail for the cloud's reasons.
                ran.is_incomplete = reach == Reach::Apply && life.phase < case.last_phase();
                (ran.reach, ran.refusals) = (reach, refusals);
            }
            Err(End::Interrupted(Interrupt::Failed(error))) => return Err(error),
            Err(End::Interrupted(Interrupt::Found(finding))) => {
                life.applied.append(&mut life.executor.traffic.exchanges);
                (ran.reach, life.finding) = (Reach::Apply, Some((*finding, life.phase)));
            }
        }
        ran.symptom = life.finding.map(|(finding, phase)| Symptom {
            finding,
            belief: Belief::of(&life.applied),
            phase,
        });
        // A fault reaches only this apply. An update that changes nothing has none.
        let takes_faults = if case.update.is_some() { Phase::Update } else { Phase::Create };
        if ran.reach == Reach::Done && case.faults.is_empty() && life.applied_in == takes_faults {
            ran.new_call_sites = self.call_sites.discover(case, &life.applied);
        }
        Ok(ran)
    }

    async fn play(&mut self, life: &mut Life<'_>, case: &Case, config: &Value) -> Result<(), End> {
        let gateway = life.executor.rig.gateway.clone();
        let goes_on = case.update.is_some() || case.import;
        let cached =
            self.created.iter().find(|(aim, created, ..)| goes_on && (aim, created) == (&case.aim, config));
        let mut stored = if let Some((_, _, stored, point)) = cached {
            gateway.restore(point).await?;
            stored.clone()
        } else {
            // Most refusals come here, before the cloud has to be put back.
            life.validate(config).await?;
            gateway.restore(&life.recorded.point).await?;
            let faults = if case.update.is_none() { &case.faults[..] } else { &[] };
            let is_all = !(goes_on || case.replan || case.destroy);
            // Once its values are known, it is applied like any other configuration.
            if is_all && has_unknown(config) {
                life.plan(&Stored::default(), config).await?;
                return Err(End::Refused(Reach::Unapplied, Vec::new()));
            }
            let created = life.apply(&Stored::default(), config, faults).await?;
            if is_all {
                return Ok(());
            }
            life.phase = Phase::PlanAfterCreate;
            let stored = life.refresh(&created).await?;
            if goes_on {
                self.created.truncate(MOST_CREATED - 1);
                self.created.push_front((
                    case.aim.clone(),
                    config.clone(),
                    stored.clone(),
                    gateway.save().await?,
                ));
            } else if case.replan && faults.is_empty() {
                life.expect_no_changes(&stored, config).await?;
            }
            stored
        };
        if case.import {
            life.phase = Phase::Import;
            stored = life.import(&stored).await?;
        }
        if goes_on {
            life.phase = Phase::Update;
            let config = case.update.as_ref().unwrap_or(config);
            life.validate(config).await?;
            stored = life.apply(&stored, config, &case.faults).await?;
            if case.replan && case.faults.is_empty() {
                life.phase = Phase::PlanAfterUpdate;
                stored = life.refresh(&stored).await?;
                life.expect_no_changes(&stored, config).await?;
            }
        }
        if case.destroy {
            life.phase = Phase::Destroy;
            life.destroy(&stored).await?;
        }
        Ok(())
    }
}

impl Life<'_> {
    async fn call<R: Message + Default>(
        &mut self,
        method: &str,
        request: impl Message,
        faults: &[Fault],
    ) -> Result<R, End> {
        let response = self
            .executor
            .call(&self.recorded.instance, method, &request.encode_to_vec().into(), faults)
            .await?;
        let reach = match method {
            VALIDATE | VALIDATE_DATA => Reach::Validation,
            PLAN => Reach::Plan,
            _ => Reach::Apply,
        };
        if !response.refusals.is_empty() {
            return Err(End::Refused(reach, response.refusals));
        }
        Ok(R::decode(response.message)
            .map_err(|cause| Error::internal(format!("cannot read {method}'s response: {cause}")))?)
    }

    fn type_name(&self) -> String {
        self.subject.resource_type.clone()
    }

    async fn validate(&mut self, config: &Value) -> Result<(), End> {
        let (method, capabilities) =
            if self.subject.is_data() { (VALIDATE_DATA, None) } else { (VALIDATE, Some(CAPABILITIES)) };
        let config = dynamic(&whole(&self.subject.schema, config));
        self.call(method, ValidateRequest { type_name: self.type_name(), config, capabilities }, &[]).await
    }

    async fn read_data(&mut self, config: &Value, faults: &[Fault]) -> Result<(), End> {
        self.validate(config).await?;
        self.executor.rig.gateway.restore(&self.recorded.point).await?;
        let config = dynamic(&whole(&self.subject.schema, &known(config)));
        self.call(
            READ_DATA,
            DataRequest { type_name: self.type_name(), config, meta: self.meta.clone() },
            faults,
        )
        .await
    }

    async fn plan(&mut self, prior: &Stored, config: &Value) -> Result<PlanResponse, End> {
        let config = whole(&self.subject.schema, config);
        let request = PlanRequest {
            type_name: self.type_name(),
            prior: dynamic(&prior.state),
            proposed: dynamic(&proposed(&self.subject.schema, &prior.state, &config)),
            config: dynamic(&config),
            private: prior.private.clone(),
            meta: self.meta.clone(),
            identity: prior.identity.clone(),
        };
        self.call(PLAN, request, &[]).await
    }

    async fn apply(&mut self, prior: &Stored, config: &Value, faults: &[Fault]) -> Result<Stored, End> {
        let mut plan = self.plan(prior, config).await?;
        let (had_unknown, config) = (has_unknown(config), known(config));
        if had_unknown {
            self.validate(&config).await?;
            plan = self.plan(prior, &config).await?;
        }
        let planned = value(&plan.planned);
        if !prior.state.is_null() && plan.replace.iter().any(|path| changes(path, &prior.state, &planned)) {
            return Err(End::Refused(Reach::Unapplied, Vec::new()));
        }
        if planned == prior.state {
            return Ok(prior.clone());
        }
        let response = self.send_apply(prior, plan, &whole(&self.subject.schema, &config), faults).await?;
        let state = value(&response.state);
        if let Some(difference) = differences(&self.subject.schema, &planned, &state)
            .first()
            .filter(|_| !response.legacy && faults.is_empty())
        {
            self.note(Kind::Inconsistent, &difference.path);
        }
        Ok(Stored { state, private: response.private, identity: response.identity })
    }

    async fn send_apply(
        &mut self,
        prior: &Stored,
        plan: PlanResponse,
        config: &Value,
        faults: &[Fault],
    ) -> Result<ApplyResponse, End> {
        let request = ApplyRequest {
            type_name: self.type_name(),
            prior: dynamic(&prior.state),
            planned: plan.planned,
            config: dynamic(config),
            private: plan.private,
            meta: self.meta.clone(),
            identity: plan.identity,
        };
        let response = self.call(APPLY, request, faults).await?;
        self.applied = std::mem::take(&mut self.executor.traffic.exchanges);
        self.applied_in = self.phase;
        self.executor.rig.gateway.settle_clouds();
        Ok(response)
    }

    async fn destroy(&mut self, prior: &Stored) -> Result<(), End> {
        let (private, identity) = (prior.private.clone(), prior.identity.clone());
        let plan =
            PlanResponse { planned: dynamic(&Value::Null), private, identity, ..PlanResponse::default() };
        // That the configuration was applied stands, whether or not it can be destroyed.
        match self.send_apply(prior, plan, &Value::Null, &[]).await {
            Err(End::Interrupted(interrupt)) => Err(interrupt.into()),
            _ => Ok(()),
        }
    }

    async fn refresh(&mut self, stored: &Stored) -> Result<Stored, End> {
        let Stored { state, private, identity } = stored.clone();
        if state.is_null() {
            return Err(End::Refused(Reach::Apply, Vec::new()));
        }
        let request = ReadRequest {
            type_name: self.type_name(),
            state: dynamic(&state),
            private,
            meta: self.meta.clone(),
            identity,
        };
        let response: ReadResponse = self.call(READ, request, &[]).await?;
        Ok(Stored { state: value(&response.state), private: response.private, identity: response.identity })
    }

    async fn import(&mut self, stored: &Stored) -> Result<Stored, End> {
        let instance = Instance {
            resource_type: self.type_name(),
            attributes: stored.state.clone(),
            ..Instance::default()
        };
        let id = instance.import_id(&self.executor.rig.gateway.objects().await).unwrap_or_default();
        let request = ImportRequest { type_name: self.type_name(), id }.encode_to_vec().into();
        let response = self.executor.call(&self.recorded.instance, IMPORT, &request, &[]).await?;
        let imported = protocol::field(&response.message, 1).and_then(|first| Imported::decode(first).ok());
        let imported = imported.ok_or(End::Refused(Reach::Apply, response.refusals))?;
        self.refresh(&Stored {
            state: value(&imported.state),
            private: imported.private,
            identity: imported.identity,
        })
        .await
    }

    async fn expect_no_changes(&mut self, stored: &Stored, config: &Value) -> Result<(), End> {
        let read = std::mem::take(&mut self.executor.traffic.exchanges);
        let planned = value(&self.plan(stored, &known(config)).await?.planned);
        let found = differences(&self.subject.schema, &planned, &stored.state);
        let blamed = found
            .iter()
            .find(|it| self.recorded.on_real_server || mock_is_innocent(it.expected, &self.applied, &read));
        if let Some(difference) = blamed.filter(|_| !has_unknown(config) && !stored.state.is_null()) {
            self.note(Kind::PerpetualDiff, &difference.path);
        }
        Ok(())
    }

    fn note(&mut self, kind: Kind, attribute: &str) {
        let signature = format!("{}.{attribute}", self.subject.resource_type);
        self.finding.get_or_insert((Finding::new(kind, signature, Vec::new(), None), self.phase));
    }
}

/// Whether a diff is the provider's doing, and not that of a default which the mock lacks: the plan wants a
/// string that the provider never sent, or one that the cloud gives back. Other values leave no such trail.
fn mock_is_innocent(wanted: &Value, applied: &[Exchange], read: &[Exchange]) -> bool {
    match wanted {
        Value::String(text) if text.len() > 3 => {
            let holds = |body: &Bytes| body.windows(text.len()).any(|window| window == text.as_bytes());
            applied.iter().all(|exchange| !holds(&exchange.request.body))
                || read.iter().any(|exchange| exchange.reply.as_ref().is_some_and(|reply| holds(&reply.body)))
        }
        Value::Array(items) => items.iter().any(|item| mock_is_innocent(item, applied, read)),
        Value::Object(fields) => fields.values().any(|field| mock_is_innocent(field, applied, read)),
        _ => false,
    }
}
