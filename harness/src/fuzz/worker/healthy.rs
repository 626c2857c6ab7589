//! The run without faults, through the real CLI, from which every case starts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::executor::ConfiguredProvider;
use crate::base::error::{Error, ErrorKind, Result};
use crate::fuzz::case_result::TypeReach;
use crate::fuzz::survey::{RecordedExchange, Subject, Survey, Target};
use crate::gateway::{Gateway, SavedPoint};
use crate::oracle::hints::{hints, is_forbidden};
use crate::oracle::verdict::judge;
use crate::plugin::protocol::messages::{ApplyRequest, DataRequest, read};
use crate::plugin::schema::LazyNode;
use crate::plugin::tap::Observer;
use crate::plugin::value::sparse;
use crate::run::rig::Rig;
use crate::scenario::{Command, Kind, Scenario, Step};
use crate::trace::method::{CONFIGURE, READ, READ_DATA, SCHEMA};
use crate::trace::{Action, Call, StepTrace};

/// A call as the CLI made it, and the world just before.
#[derive(Clone)]
pub(super) struct Recorded {
    pub call: Call,
    pub provider: ConfiguredProvider,
    pub request: Bytes,
    pub point: SavedPoint,
}

/// What a subject is created or read in.
pub(super) struct Setting {
    pub provider: ConfiguredProvider,
    /// The provider's metadata, as the CLI sends it.
    pub meta: Option<Bytes>,
    pub point: SavedPoint,
}

#[derive(Default)]
pub(super) struct Healthy {
    pub survey: Survey,
    /// One for each of the survey's targets.
    pub targets: Vec<Recorded>,
    /// One for each of the survey's subjects.
    pub subjects: Vec<Arc<Setting>>,
}

struct Observed {
    plugin: usize,
    request: Bytes,
    response: Bytes,
    point: Result<SavedPoint>,
}

struct Recorder {
    gateway: Arc<Gateway>,
    notes: Mutex<BTreeMap<usize, Observed>>,
}

impl Observer for Recorder {
    fn before(&self, call: usize, plugin: usize, request: Bytes) -> BoxFuture<'_, ()> {
        let saving =
            self.gateway.save().map(move |point| Observed { plugin, request, response: Bytes::new(), point });
        saving.map(move |note| drop(self.notes.lock().map(|mut notes| notes.insert(call, note)))).boxed()
    }

    fn after(&self, call: usize, response: Bytes) {
        if let Some(note) = self.notes.lock().ok().as_mut().and_then(|notes| notes.get_mut(&call)) {
            note.response = response;
        }
    }
}

/// The scenario's steps without their faults, with a refresh and a destroy if it has none.
fn healthy_steps(scenario: &Scenario) -> Vec<Step> {
    let bare = |step: &Step| Step {
        faults: Vec::new(),
        expects: Vec::new(),
        plans: Vec::new(),
        parallelism: None,
        ..step.clone()
    };
    let mut steps: Vec<Step> = scenario.steps.iter().map(bare).collect();
    let Some(last) = steps.iter().rposition(|step| step.command == Command::Apply) else { return steps };
    for (command, at) in [(Command::Destroy, steps.len()), (Command::Plan, last + 1)] {
        if steps[last..].iter().all(|step| step.command != command) {
            let taken = steps.iter().any(|step| step.name == command.to_string());
            steps.insert(
                at,
                steps[last].followed_by(&format!("{command}{}", if taken { " again" } else { "" }), command),
            );
        }
    }
    steps
}

impl Healthy {
    pub async fn run(rig: &mut Rig) -> Result<Self> {
        let steps = healthy_steps(&rig.job.scenario);
        let imports_itself = steps.iter().any(|step| step.command == Command::Import);
        let last_apply = steps.iter().rposition(|step| step.command == Command::Apply);
        let own: Vec<String> = rig.job.scenario.steps.drain(..).map(|step| step.name).collect();
        let mut healthy = Self::default();
        // The added imports are undone, so no later step is judged by what they left.
        let mut history = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let trace = healthy.step(rig, step.clone()).await?;
            let is_recording = rig.job.scenario.recording.is_some();
            let is_added = !own.contains(&step.name) || rig.job.is_plain_folder;
            history.push((step.clone(), trace.clone()));
            let has_findings = healthy.note_findings(&rig.job.scenario, &history, is_added);
            if !trace.succeeded && has_findings {
                healthy
                    .survey
                    .warnings
                    .push(format!("step {:?} fails with no fault, so it is not fuzzed", step.name));
                // The later steps need what it would have made.
                if step.command != Command::Plan {
                    break;
                }
            } else if !trace.succeeded {
                // A recording may hold nothing for a step that the fuzzer has added, and a destroy may be forbidden.
                let error = refusal(&rig.job.scenario, step, &trace);
                if !is_added || !(is_recording || is_forbidden(&trace)) {
                    return Err(error);
                }
                if !is_recording {
                    healthy.survey.warnings.push(format!("leaving out a step: {error}"));
                }
            }
            if Some(index) == last_apply && !imports_itself {
                healthy.import_each_type(rig, &mut history).await?;
            }
        }
        healthy.survey.steps.clone_from(&rig.job.scenario.steps);
        healthy.drop_alike_targets();
        healthy.note_settled(&history);
        Ok(healthy)
    }

    fn note_settled(&mut self, history: &[(Step, StepTrace)]) {
        let last =
            |command| history.iter().rfind(|(step, _)| step.command == command).map(|(_, trace)| trace);
        let (Some(plan), Some(destroy)) = (last(Command::Plan), last(Command::Destroy)) else { return };
        for subject in self.survey.subjects.iter_mut().filter(|_| plan.succeeded && destroy.succeeded) {
            if plan.plan.iter().all(|change| change.address != subject.name) {
                Arc::make_mut(subject).reach = TypeReach::Settled;
            }
        }
    }

    /// Imports one resource of each type that the last step of `history` has left in state.
    async fn import_each_type(&mut self, rig: &mut Rig, history: &mut Vec<(Step, StepTrace)>) -> Result<()> {
        let Some((apply, trace)) = history.last() else { return Ok(()) };
        let mut imports = BTreeMap::new();
        for instance in &trace.state {
            imports.entry(instance.resource_type.clone()).or_insert_with(|| Step {
                address: Some(instance.address.clone()),
                ..apply.followed_by(&format!("import {}", instance.resource_type), Command::Import)
            });
        }
        for import in imports.into_values() {
            // The later steps need the state as it was.
            let state = std::fs::read(rig.state_file()).unwrap_or_default();
            match self.step(rig, import.clone()).await {
                Ok(trace) => {
                    history.push((import, trace));
                    self.note_findings(&rig.job.scenario, history, true);
                    history.pop();
                }
                // Not every resource has an id to import it by.
                Err(error) if error.kind() == ErrorKind::Input => {}
                Err(error) => {
                    self.survey.warnings.push(format!("leaving out step {:?}: {error}", import.name))
                }
            }
            std::fs::write(rig.state_file(), state).map_err(Error::machine)?;
        }
        Ok(())
    }

    /// Keeps the findings of the last step of `history`, and says whether it has any.
    fn note_findings(&mut self, scenario: &Scenario, history: &[(Step, StepTrace)], is_added: bool) -> bool {
        // A recording answers a step that it never saw with the replies of other steps.
        if is_added && scenario.recording.is_some() {
            return false;
        }
        let (steps, traces): (Vec<Step>, Vec<StepTrace>) = history.iter().cloned().unzip();
        let mut verdict = judge(&Scenario { steps, ..scenario.clone() }, &traces, false);
        let (step, trace) = &history[history.len() - 1];
        if trace.succeeded || (verdict.findings.is_empty() && verdict.gaps.is_empty() && trace.stop.is_none())
        {
            self.survey.start.judged_steps.push(step.name.clone());
        }
        // The other kinds follow from a failure, or tell of a configuration that does not work.
        if !trace.succeeded {
            verdict.findings.retain(|it| matches!(it.kind, Kind::Panic | Kind::Stall | Kind::Inconsistent));
        }
        let has_findings = !verdict.findings.is_empty();
        self.survey.start.add(verdict.findings);
        has_findings
    }

    async fn step(&mut self, rig: &mut Rig, step: Step) -> Result<StepTrace> {
        let index = rig.job.scenario.steps.len();
        rig.job.scenario.steps.push(step.clone());
        self.survey.requests.push(0);
        let recorder = Arc::new(Recorder { gateway: rig.gateway.clone(), notes: Mutex::default() });
        let trace = rig.step(index, Some(recorder.clone())).await?;
        self.survey.requests[index] = trace.traffic.exchanges.len();
        if !trace.succeeded {
            return Ok(trace);
        }
        let notes = std::mem::take(&mut *recorder.notes.lock().expect("the step has ended"));
        // The CLI's order of independent resources varies. The order of their requests' bytes does not.
        let mut noted: Vec<(&Call, &Observed)> =
            notes.iter().map(|(at, note)| (&trace.calls[*at], note)).collect();
        noted.sort_by_cached_key(|(call, note)| (call.label(), note.request.clone()));
        let exchanges = &trace.traffic.exchanges;
        let schema_of = |plugin| {
            let asked = noted.iter().find(|(call, note)| call.method == SCHEMA && note.plugin == plugin);
            asked.map(|(_, note)| note.response.clone()).unwrap_or_default()
        };
        let schemas: Vec<Bytes> = (0..rig.job.providers.len()).map(schema_of).collect();
        for (call, note) in &noted {
            let configuring =
                noted.iter().find(|(other, _)| other.instance == call.instance && other.method == CONFIGURE);
            let Some((_, configure)) = configuring else { continue };
            let first = exchanges.partition_point(|exchange| exchange.start < call.start);
            let own = &exchanges[first..exchanges.partition_point(|exchange| exchange.start <= call.end)];
            let recorded = Recorded {
                call: (*call).clone(),
                provider: ConfiguredProvider {
                    plugin: note.plugin,
                    configure: configure.request.clone(),
                    step: index,
                    is_older: false,
                },
                request: note.request.clone(),
                point: note.point.clone()?,
            };
            let seen = RecordedExchange::list(own, &exchanges[..first]);
            let schema = &schemas[note.plugin];
            let label = format!("{}: {}", step.name, call.label());
            let alike = self
                .targets
                .iter()
                .filter(|it| it.provider.step == index && it.call.label() == call.label())
                .count();
            let name = if alike == 0 { label } else { format!("{label} #{}", alike + 1) };
            let prefix = if call.method == READ_DATA { "data." } else { "" };
            // An ephemeral resource may share its type's name with a resource that has no part in the call.
            let resource_type = call.resource_type.as_ref().filter(|_| !call.method.contains("Ephemeral"));
            let reference = resource_type.map(|resource_type| format!("{prefix}{resource_type}"));
            let target = Target { name, step: index, reference, exchanges: seen };
            self.add_subject(&recorded, schema, &target, &trace);
            // A call that makes no request has no reply to change, but may have a configuration.
            if !target.exchanges.is_empty() {
                self.survey.targets.push(target);
                self.targets.push(recorded);
            }
        }
        Ok(trace)
    }

    /// Takes the first resource, and the first data source, of each type.
    fn add_subject(
        &mut self,
        recorded: &Recorded,
        schema: &Bytes,
        target: &Target,
        trace: &StepTrace,
    ) -> Option<()> {
        let (is_data, resource_type) =
            (recorded.call.method == READ_DATA, recorded.call.resource_type.clone()?);
        let is_new = |it: &Arc<Subject>| (it.is_data(), &it.resource_type) != (is_data, &resource_type);
        if !(is_data || recorded.call.action == Some(Action::Create))
            || !self.survey.subjects.iter().all(is_new)
        {
            return None;
        }
        let transition = recorded.call.transition.as_ref()?;
        let name = if is_data {
            format!("data.{resource_type}")
        } else {
            let (id, of_type) =
                (transition.id(), trace.state.iter().filter(|it| it.resource_type == resource_type));
            of_type
                .min_by_key(|instance| instance.attributes["id"].as_str() != id.as_deref())?
                .address
                .clone()
        };
        let schema = LazyNode::of_type(schema, &resource_type, is_data)?;
        let config = sparse(&schema, &transition.config.decode());
        let operations = target
            .exchanges
            .iter()
            .map(|seen| seen.operation.clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        self.survey.subjects.push(Arc::new(Subject {
            name,
            resource_type,
            step: target.step,
            target: target.name.clone(),
            schema,
            is_written: true,
            config,
            reach: if is_data { TypeReach::Settled } else { TypeReach::Created },
            operations,
        }));
        let Recorded { provider, request, point, .. } = recorded.clone();
        let meta =
            if is_data { read::<DataRequest>(request).meta } else { read::<ApplyRequest>(request).meta };
        self.subjects.push(Arc::new(Setting { provider, meta, point }));
        Some(())
    }

    /// Keeps one of the calls that do the same thing with replies of the same form. One in a plan is best,
    /// because its finding makes the shortest scenario.
    fn drop_alike_targets(&mut self) {
        let steps = &self.survey.steps;
        let mut all: Vec<_> = self.survey.targets.drain(..).zip(self.targets.drain(..)).collect();
        all.sort_by_key(|(target, _)| steps[target.step].command != Command::Plan);
        let mut forms = BTreeSet::new();
        all.retain(|(target, recorded)| {
            let form = |seen: &RecordedExchange| {
                (seen.operation.clone(), seen.document.as_ref().map(crate::fuzz::replies::form))
            };
            let after_import = steps[target.step].command == Command::Import && recorded.call.method == READ;
            forms.insert((
                recorded.call.label(),
                after_import,
                target.exchanges.iter().map(form).collect::<BTreeSet<_>>(),
            ))
        });
        (self.survey.targets, self.targets) = all.into_iter().unzip();
    }

    /// Only the campaign needs them.
    pub fn forget_documents(&mut self) {
        for seen in self.survey.targets.iter_mut().flat_map(|target| &mut target.exchanges) {
            seen.document = None;
        }
    }
}

fn refusal(scenario: &Scenario, step: &Step, trace: &StepTrace) -> Error {
    let verdict = judge(
        &Scenario { steps: vec![step.clone()], ..Scenario::default() },
        std::slice::from_ref(trace),
        false,
    );
    let usual = "the fuzzer starts from a configuration that works; `provoke run -v` shows more";
    let remedies = [hints(scenario, &verdict), vec![usual.into()]].concat();
    let findings = verdict.findings.iter().map(|finding| format!("{}: {}", finding.kind, finding.signature));
    let gaps = verdict.gaps.iter().map(|gap| format!("provoke does not serve {gap}"));
    let causes: Vec<String> = findings.chain(gaps).chain(verdict.errors).take(8).collect();
    Error::input(format!("step {:?} fails with no fault:\n{}", step.name, causes.join("\n")))
        .remedy(remedies.join("\n"))
}
