//! One resource or data source, and the calls that the CLI would make to work on it.

use std::ops::Range;

use bytes::Bytes;
use prost::Message;
use serde_json::Value;

use super::executor::{Executor, Interrupt};
use super::healthy::Setting;
use crate::cloud::home_of;
use crate::fuzz::case_result::{ProviderError, Reach, TypeReach};
use crate::fuzz::survey::Subject;
use crate::plugin::plan::{changes, proposed};
use crate::plugin::protocol::messages::*;
use crate::plugin::transition;
use crate::plugin::value::whole;
use crate::scenario::Fault;
use crate::trace::method::{APPLY, IMPORT, PLAN, READ, READ_DATA, UPGRADE, VALIDATE, VALIDATE_DATA};
use crate::trace::value::{Packed, as_stored, has_unknown, known};
use crate::trace::{Instance, PlannedChange};

/// A call on a type with this much schema takes as long as a whole case on an ordinary one.
const BYTES_FOR_A_COST: usize = 12_000;

/// A resource as state holds it.
#[derive(Clone, Default)]
pub(super) struct Stored {
    pub state: Value,
    private: Option<Bytes>,
    identity: Option<Bytes>,
    /// Whether it has been read since it was last written.
    is_fresh: bool,
}

impl Stored {
    /// Something else may have written it.
    pub fn outdated(self) -> Self {
        Self { is_fresh: false, ..self }
    }
}

/// Why an operation did not come to its end.
pub(super) enum End {
    Refused(Reach, Vec<ProviderError>),
    /// The refresh that comes before it has failed.
    NotBegun(Vec<ProviderError>),
    Interrupted(Interrupt),
}

impl<T: Into<Interrupt>> From<T> for End {
    fn from(interrupt: T) -> Self {
        Self::Interrupted(interrupt.into())
    }
}

pub(super) struct Resource<'a> {
    pub executor: &'a mut Executor,
    pub subject: &'a Subject,
    pub setting: &'a Setting,
    /// The furthest that its calls have taken it, apart from its requests.
    pub reach: TypeReach,
    /// The positions of the exchanges of the last apply or read in the operation under way.
    pub applied: Option<Range<usize>>,
}

fn wire(value: &Value) -> Option<Dynamic> {
    dynamic(&Packed::of(value))
}

impl<'a> Resource<'a> {
    pub fn new(executor: &'a mut Executor, subject: &'a Subject, setting: &'a Setting) -> Self {
        Self { executor, subject, setting, applied: None, reach: TypeReach::None }
    }

    async fn call<R: Message + Default>(
        &mut self,
        method: &str,
        request: impl Message,
        faults: &[Fault],
    ) -> Result<R, End> {
        let request = request.encode_to_vec().into();
        self.executor.add_cost((self.subject.schema.bytes() / BYTES_FOR_A_COST) as u64);
        let response = self.executor.call(&self.setting.provider, method, &request, faults).await?;
        let reach = match method {
            VALIDATE | VALIDATE_DATA => Reach::Validation,
            PLAN => Reach::Plan,
            _ => Reach::Apply,
        };
        if self.subject.schema.has_secrets
            && (!response.errors.is_empty() || [READ, READ_DATA].contains(&method))
        {
            self.interpret();
        }
        if !response.errors.is_empty() {
            return Err(End::Refused(reach, response.errors));
        }
        self.reach =
            self.reach.max(if method == READ_DATA { TypeReach::Settled } else { TypeReach::Validated });
        if method == APPLY {
            self.reach = self.reach.max(TypeReach::Created);
        }
        if [APPLY, READ, READ_DATA].contains(&method) {
            self.applied = Some(response.exchanges);
        }
        Ok(read(response.message))
    }

    /// Has the last call's values compared. That takes time, and only some calls are judged by them.
    fn interpret(&mut self) {
        if let Some(call) = self.executor.trace.calls.last_mut() {
            transition::interpret(call, || Some(&*self.subject.schema));
        }
    }

    fn type_name(&self) -> String {
        self.subject.resource_type.clone()
    }

    /// The resource as state would hold it.
    pub fn instance(&self, state: &Value) -> Instance {
        Instance {
            address: self.subject.name.clone(),
            resource_type: self.type_name(),
            attributes: as_stored(state),
            home: home_of(&self.subject.resource_type),
            ..Instance::default()
        }
    }

    /// Reads what another release has stored under a `version` of the schema. An identity is optional, and is left out.
    pub async fn upgrade(&mut self, stored: Stored, version: u64) -> Result<Stored, End> {
        let state = Some(RawState { json: as_stored(&stored.state).to_string() });
        let request = UpgradeRequest { type_name: self.type_name(), version, state };
        let response: UpgradeResponse = self.call(UPGRADE, request, &[]).await?;
        Ok(Stored { state: packed(response.state).decode(), identity: None, ..stored })
    }

    pub async fn validate(&mut self, config: &Value) -> Result<(), End> {
        let (method, capabilities) = match self.subject.is_data() {
            true => (VALIDATE_DATA, None),
            false => (VALIDATE, Some(ClientCapabilities { knows_write_only: true })),
        };
        let config = wire(&whole(&self.subject.schema, config));
        self.call(method, ValidateRequest { type_name: self.type_name(), config, capabilities }, &[]).await
    }

    pub async fn read_data(&mut self, config: &Value, faults: &[Fault]) -> Result<(), End> {
        let config = wire(&whole(&self.subject.schema, &known(config)));
        self.call(
            READ_DATA,
            DataRequest { type_name: self.type_name(), config, meta: self.setting.meta.clone() },
            faults,
        )
        .await
    }

    pub async fn plan(&mut self, prior: &Stored, config: &Value) -> Result<PlanResponse, End> {
        let config = whole(&self.subject.schema, config);
        let request = PlanRequest {
            type_name: self.type_name(),
            prior: wire(&prior.state),
            proposed: wire(&proposed(&self.subject.schema, &prior.state, &config)),
            config: wire(&config),
            private: prior.private.clone(),
            meta: self.setting.meta.clone(),
            identity: prior.identity.clone(),
        };
        self.call(PLAN, request, &[]).await
    }

    /// Plans, and lists the resource in the trace's plan if it would change, as the CLI does.
    pub async fn show_plan(&mut self, prior: &Stored, config: &Value) -> Result<(), End> {
        self.plan(prior, &known(config)).await?;
        self.interpret();
        let trace = &mut self.executor.trace;
        let differs = trace
            .calls
            .last()
            .and_then(|call| call.transition.as_ref())
            .is_some_and(|it| !it.changes.is_empty());
        // A scenario makes a value unknown with `timestamp()`, which asks for a change in every plan.
        if differs && !has_unknown(config) {
            trace.plan.push(PlannedChange {
                address: self.subject.name.clone(),
                action: "changes".into(),
                ..Default::default()
            });
        }
        Ok(())
    }

    pub async fn apply(&mut self, prior: &Stored, config: &Value, faults: &[Fault]) -> Result<Stored, End> {
        self.applied = None;
        let mut plan = self.plan(prior, config).await?;
        let (had_unknown, config) = (has_unknown(config), known(config));
        if had_unknown {
            self.validate(&config).await?;
            plan = self.plan(prior, &config).await?;
        }
        let planned = packed(plan.planned.clone()).decode();
        if !prior.state.is_null() && plan.replace.iter().any(|path| changes(path, &prior.state, &planned)) {
            return Err(End::Refused(Reach::Unapplied, Vec::new()));
        }
        if planned == prior.state {
            return Ok(prior.clone());
        }
        let response = self.send_apply(prior, plan, &whole(&self.subject.schema, &config), faults).await?;
        self.interpret();
        let ApplyResponse { state, private, identity, .. } = response;
        Ok(Stored { state: packed(state).decode(), private, identity, is_fresh: false })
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
            prior: wire(&prior.state),
            planned: plan.planned,
            config: wire(config),
            private: plan.private,
            meta: self.setting.meta.clone(),
            identity: plan.identity,
        };
        let response = self.call(APPLY, request, faults).await?;
        self.executor.rig.gateway.settle_clouds();
        Ok(response)
    }

    pub async fn destroy(&mut self, prior: &Stored, faults: &[Fault]) -> Result<(), End> {
        let (private, identity) = (prior.private.clone(), prior.identity.clone());
        let plan = PlanResponse { planned: wire(&Value::Null), private, identity, ..PlanResponse::default() };
        // That the configuration was applied stands, whether or not it can be destroyed.
        match self.send_apply(prior, plan, &Value::Null, faults).await {
            Err(End::Interrupted(interrupt)) => Err(interrupt.into()),
            _ => Ok(()),
        }
    }

    pub async fn refresh(&mut self, stored: Stored, faults: &[Fault]) -> Result<Stored, End> {
        if stored.is_fresh && faults.is_empty() {
            return Ok(stored);
        }
        let Stored { state, private, identity, .. } = stored;
        if state.is_null() {
            return Err(End::Refused(Reach::Apply, Vec::new()));
        }
        let request = ReadRequest {
            type_name: self.type_name(),
            state: wire(&state),
            private,
            meta: self.setting.meta.clone(),
            identity,
        };
        let ReadResponse { state, private, identity } = self.call(READ, request, faults).await?;
        Ok(Stored { state: packed(state).decode(), private, identity, is_fresh: true })
    }

    pub async fn import(&mut self, stored: &Stored, faults: &[Fault]) -> Result<Stored, End> {
        let held = self.instance(&stored.state);
        let id = held.import_id(&self.executor.rig.gateway.objects().await).unwrap_or_default();
        let response: ImportResponse =
            self.call(IMPORT, ImportRequest { type_name: self.type_name(), id }, &[]).await?;
        let Some(Imported { state, private, identity }) = response.resources.into_iter().next() else {
            return Err(End::Refused(Reach::Apply, Vec::new()));
        };
        self.refresh(Stored { state: packed(state).decode(), private, identity, is_fresh: false }, faults)
            .await
    }
}
