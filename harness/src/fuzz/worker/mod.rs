//! A sandbox that runs cases: first the healthy run through the CLI, then calls straight to the providers.

mod aftermath;
mod blocks;
mod configure;
mod events;
mod executor;
mod from_schema;
mod healthy;
mod history;
mod lessons;
mod lifecycle;
mod replay;
mod resource;
mod restarting;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use nix::sys::resource::UsageWho;
use serde::{Deserialize, Serialize};

use super::case::Case;
use super::case_result::CaseResult;
use super::claims::Candidate;
use super::provider_block::ProviderBlock;
use super::selection::Selection;
use super::survey::{Subject, Survey};
use crate::base::error::Result;
use crate::cloud::model::learnt::AllLearnt;
use crate::plugin::coverage::Service;
use crate::run::Prepared;
use crate::run::rig::Rig;
use crate::sandbox::processes::{cpu_time, release_memory, run_as_batch};
use crate::sandbox::{Inside, Sandbox, reply};
use crate::scenario::Step;
use crate::trace::StepTrace;
use blocks::AllBlocks;
use executor::Executor;
pub(super) use executor::REAL_TIME;
use healthy::Healthy;
use history::History;
use lifecycle::Lifecycles;
pub(super) use replay::SLOW_FACTOR;
pub(super) use restarting::RestartingWorker;

/// Names [`serve`] as a sandbox's main function.
pub(crate) const ROLE: &str = "fuzz";
/// How often one case is run again for what it has taught.
const MOST_LESSONS: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Covering {
    Off,
    /// Report each block for the first case that reaches it.
    Once,
    /// Report each block for every case that reaches it.
    Always,
}

/// How a worker starts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Brief {
    pub covering: Covering,
    /// With no folder, the types whose code is covered.
    pub whole: Option<Selection>,
    /// With no folder, the user's own `provider` block.
    pub provider_block: Option<ProviderBlock>,
}

/// How one case is run.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Terms {
    /// A case that takes longer is cut short, and is incomplete.
    pub time_left: Option<Duration>,
    /// The services whose code it is known to run. Without them, all code is watched.
    pub services: Option<Vec<Service>>,
}

/// What other workers have found since a worker's last case.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct News {
    pub reached: Vec<u32>,
    pub learnt: AllLearnt,
}

#[derive(Serialize, Deserialize)]
enum Request<C> {
    Run { case: C, news: News, terms: Terms },
    Usage,
}

/// CPU time since the survey.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Usage {
    pub providers: Duration,
    pub own: Duration,
}

pub(crate) struct Worker(Sandbox);

impl Worker {
    /// Fails if the configuration does not work without faults.
    pub fn start(prepared: &Prepared, brief: &Brief) -> Result<(Self, Survey)> {
        let mut sandbox = Sandbox::start(ROLE, &prepared.layout)?;
        let survey = sandbox.ask(&(&prepared.job, brief))?;
        Ok((Self(sandbox), survey))
    }

    pub fn run(&mut self, case: &Case, news: News, terms: Terms) -> Result<CaseResult> {
        self.0.ask(&Request::Run { case, news, terms })
    }

    pub fn finish(mut self) -> Result<Usage> {
        self.0.ask(&Request::<()>::Usage)
    }
}

/// A provider's goroutine may crash it after its answer. The case that it last ran is the likeliest cause.
async fn late_crashes(executor: &mut Executor, case: &Case, history: &mut History) -> Vec<Candidate> {
    let mut crashes = Vec::new();
    while let Some(death) = executor.take_late_death().await {
        history.steps.push(Step::default());
        history.traces.push(StepTrace { deaths: vec![death], ..StepTrace::default() });
        let symptoms = history.judge(&executor.rig, case.program.len().saturating_sub(1));
        crashes.extend(symptoms.into_iter().map(|symptom| Candidate { case: case.clone(), symptom }));
    }
    crashes
}

async fn from_folder(mut rig: Rig, covering: Covering) -> Result<(Executor, Healthy)> {
    let mut healthy = Healthy::run(&mut rig).await?;
    let plugins = rig.plugins(&Step::default());
    let types_of = |plugin| {
        let own = healthy.targets.iter().filter(|it| it.provider.plugin == plugin);
        let types: BTreeSet<String> = own.filter_map(|it| it.call.resource_type.clone()).collect();
        (!types.is_empty()).then(|| Vec::from_iter(types))
    };
    let mut executor = Executor::new(rig);
    executor.blocks = AllBlocks::new(&plugins, &Vec::from_iter((0..plugins.len()).map(types_of)), covering);
    replay::calibrate(&mut executor, &mut healthy).await?;
    Ok((executor, healthy))
}

async fn from_provider(rig: Rig, brief: &Brief, selection: &Selection) -> Result<(Executor, Healthy)> {
    let mut executor = Executor::new(rig);
    let healthy = from_schema::survey(&mut executor, brief.provider_block.as_ref()).await?;
    let all: Vec<&Subject> = healthy.survey.subjects.iter().map(|it| &**it).collect();
    selection.check(&all)?;
    let chosen = all.iter().zip(selection.choose(&all)).filter(|(_, is_chosen)| *is_chosen);
    let mut types: Vec<String> = chosen.map(|(subject, _)| subject.resource_type.clone()).collect();
    if types.len() == all.len() {
        types.clear();
    }
    // The process that has been configured has no breakpoints for coverage.
    executor.retire_all().await;
    executor.blocks = AllBlocks::new(&executor.rig.plugins(&Step::default()), &[Some(types)], brief.covering);
    Ok((executor, healthy))
}

/// What a case has taught of a guessed API would have changed its replies, so only a run that teaches nothing counts.
async fn run_until_it_teaches_nothing(
    executor: &mut Executor,
    lifecycles: &mut Lifecycles,
    healthy: &Healthy,
    case: &Case,
    history: &mut History,
    deadline: Option<Instant>,
) -> Result<CaseResult> {
    let catalogue = executor.rig.gateway.catalogue();
    let (mut learnt, mut lessons) = (catalogue.guessed().take_news(), 0);
    loop {
        *history = History::default();
        executor.begin_case(deadline);
        let result = match case.create() {
            Some(_) => lifecycles.run(executor, healthy, case, history).await?,
            None => replay::run(executor, healthy, case, history).await?,
        };
        let news = catalogue.guessed().take_news();
        let is_final = news.is_empty() || lessons == MOST_LESSONS;
        learnt.extend(news);
        if is_final {
            return Ok(CaseResult { learnt, ..result });
        }
        lessons += 1;
        lifecycles.forget_creates();
    }
}

/// The sandbox's side of a [`Worker`].
pub(crate) async fn serve(mut inside: Inside) -> Result<()> {
    let (job, brief): (_, Brief) = inside.request().await?;
    run_as_batch();
    let rig = Rig::new(&inside, job)?;
    let (mut executor, mut healthy) = match &brief.whole {
        Some(selection) => from_provider(rig, &brief, selection).await?,
        None => from_folder(rig, brief.covering).await?,
    };
    healthy.survey.functions = executor.blocks.take_functions();
    healthy.survey.warnings.extend(executor.warnings());
    reply(&Ok(&healthy.survey));
    healthy.forget_documents();
    healthy.survey.functions = Vec::new();
    release_memory();
    let usage = |executor: &Executor| Usage {
        providers: cpu_time(UsageWho::RUSAGE_CHILDREN) + executor.live_cpu_time(),
        own: cpu_time(UsageWho::RUSAGE_SELF),
    };
    let before = usage(&executor);
    executor.take_cost();
    let mut lifecycles = Lifecycles::new(&healthy.survey);
    let (mut previous, mut history) = (Case::default(), History::default());
    loop {
        match inside.request::<Request<Case>>().await? {
            Request::Run { case, news, terms } => {
                executor.blocks.mark_reached(&news.reached);
                executor.rig.gateway.catalogue().guessed().hear(&news.learnt);
                let late_crashes = late_crashes(&mut executor, &previous, &mut history).await;
                executor.blocks.focus(terms.services.as_deref());
                let deadline = terms.time_left.and_then(|left| Instant::now().checked_add(left));
                let result = run_until_it_teaches_nothing(
                    &mut executor,
                    &mut lifecycles,
                    &healthy,
                    &case,
                    &mut history,
                    deadline,
                )
                .await;
                let has_idle_fault = !case.faults().is_empty() && !executor.faults_took_effect;
                reply(&result.map(|mut result| {
                    // What the start shows without any change, every case would show.
                    let start = &healthy.survey.start.findings;
                    result
                        .symptoms
                        .retain(|it| it.is_fatal() || !start.iter().any(|own| own.is_same_bug(&it.finding)));
                    result.is_incomplete |= has_idle_fault || executor.has_given_up;
                    (result.new_blocks, result.cost) = (executor.blocks.take_new(), executor.take_cost());
                    result.services = executor.blocks.services_of(&result.new_blocks);
                    CaseResult { late_crashes, doubtful: std::mem::take(&mut history.doubtful), ..result }
                }));
                previous = case;
            }
            Request::Usage => {
                executor.retire_all().await;
                let now = usage(&executor);
                reply(&Ok(Usage {
                    providers: now.providers.saturating_sub(before.providers),
                    own: now.own - before.own,
                }));
            }
        }
    }
}
