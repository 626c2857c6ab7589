//! The cases that there are to try: a sweep of single changes, in tasks, and combinations of them.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::case::{Case, Outline};
use super::case_result::{CaseResult, Reach};
use super::config::explorer::Explorer;
use super::replies::Tier;
use super::survey::{Subject, Survey, Target};
use super::tasks::{Layout, Task, Work, fault_digest};
use super::{Only, Settings, digest};
use crate::base::error::Error;
use crate::cloud::catalogue::Catalogue;
use crate::cloud::model::learnt::AllLearnt;
use crate::scenario::{Fault, Format};

/// Why a worker stops searching.
pub(crate) enum Halt {
    /// The time or the cases are used up, or the user has interrupted.
    Over,
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Runs a case, and deals with whatever it finds.
pub(crate) trait Evaluator {
    fn evaluate(&mut self, case: &Case) -> Result<CaseResult, Halt>;

    /// Runs a case whose crashes are of no interest.
    fn try_out(&mut self, case: &Case) -> Result<CaseResult, Halt> {
        self.evaluate(case)
    }

    /// Tells all workers what has been found out about guessed operations.
    fn teach(&mut self, _learnt: &AllLearnt) -> Result<(), Halt> {
        Ok(())
    }
}

/// A target, and the single changes that are cheap enough to combine.
struct CombinableTarget {
    name: String,
    faults: Vec<Fault>,
}

pub(super) struct Search {
    pub explorers: Vec<Explorer>,
    /// The position of each subject's explorer.
    by_name: HashMap<String, usize>,
    /// The starts that earlier runs have found, by subject.
    pub learnt: HashMap<String, Value>,
    combinable: Vec<CombinableTarget>,
    /// The digests of the faults that find something alone, and would again in any combination.
    fruitful: Mutex<HashSet<u64>>,
    pub layout: Layout,
}

impl CombinableTarget {
    fn of(target: &Target, tasks: &[Task]) -> Option<Self> {
        let mut faults = Vec::new();
        for task in tasks {
            if let Work::Replies(_, group) = &task.work
                && !matches!(group.tier, Tier::Costly | Tier::Refused | Tier::History)
            {
                faults.extend_from_slice(&group.faults);
            }
        }
        (!faults.is_empty()).then(|| Self { name: target.name.clone(), faults })
    }
}

impl Search {
    /// Also gives this shard's part of the sweep, with a lane of tasks for each target and subject. A folder's
    /// tasks are shared out one by one, and a whole provider's by type.
    pub fn new(
        survey: &Survey,
        settings: &Settings,
        format: Format,
        catalogue: Arc<Catalogue>,
    ) -> (Self, Vec<Vec<Task>>) {
        let in_step =
            |step: usize| settings.step.as_ref().is_none_or(|name| *name == survey.steps[step].name);
        let all: Vec<&Subject> = survey.subjects.iter().map(|it| &**it).collect();
        let chosen = settings.whole.clone().unwrap_or_default().choose(&all);
        let is_ours = |it: &Subject| match it.is_written {
            true => settings.only != Some(Only::Replies) && in_step(it.step),
            false => settings.shard.owns(digest(&it.resource_type)),
        };
        let subjects = survey.subjects.iter().zip(chosen).filter(|(it, is_chosen)| *is_chosen && is_ours(it));
        let explorers: Vec<_> = subjects
            .map(|(it, _)| Explorer::new(it.clone(), &settings.examples, catalogue.clone()))
            .collect();
        let mut search = Self {
            by_name: explorers.iter().enumerate().map(|(at, it)| (it.subject.name.clone(), at)).collect(),
            explorers,
            learnt: HashMap::new(),
            combinable: Vec::new(),
            fruitful: Mutex::default(),
            layout: Layout::new(settings, format, catalogue),
        };
        let mut lanes = Vec::new();
        for target in survey.targets.iter().filter(|it| search.layout.changes_replies() && in_step(it.step)) {
            let tasks = search.layout.target_tasks(target);
            search.combinable.extend(CombinableTarget::of(target, &tasks));
            lanes.push(tasks);
        }
        for (index, explorer) in search.explorers.iter().enumerate() {
            lanes.push(match explorer.has_start() {
                true => search.layout.config_tasks(index, explorer),
                false => vec![Task {
                    digest: digest(&explorer.subject.name),
                    work: Work::Start { explorer: index },
                }],
            });
        }
        let is_early = |task: &mut Task| matches!(task.work, Work::Follow { is_early: true, .. });
        let early: Vec<Vec<Task>> =
            lanes.iter_mut().map(|lane| lane.extract_if(.., is_early).collect()).collect();
        lanes.extend(early.into_iter().filter(|lane| !lane.is_empty()));
        for lane in lanes.iter_mut().filter(|_| settings.whole.is_none()) {
            lane.retain(|task| settings.shard.owns(task.digest));
        }
        (search, lanes)
    }

    pub fn explorer(&self, name: &str) -> Option<&Explorer> {
        self.by_name.get(name).map(|at| &self.explorers[*at])
    }

    /// Gives a lane for each new call site. One shard alone discovers it, and so has all its replies to sweep.
    pub fn learn(&self, case: &Case, result: &CaseResult) -> Vec<Vec<Task>> {
        let explorer = self.explorer(&case.aim);
        if let Some(explorer) = explorer {
            explorer.note_reach(result.type_reach);
        }
        if let Some(explorer) = explorer.filter(|_| result.reach == Reach::Done) {
            for config in case.program.iter().filter_map(|operation| operation.verb.config()) {
                explorer.note_applied(config);
            }
        }
        self.layout.lanes_of_new_call_sites(case, result)
    }

    pub fn can_combine(&self) -> bool {
        !self.combinable.is_empty() || (self.layout.changes_configs && !self.explorers.is_empty())
    }

    /// Finds a subject's start. Gives that if it is valid, and the tasks that build on it.
    pub fn start(
        &self,
        index: usize,
        evaluator: &mut dyn Evaluator,
    ) -> Result<(Option<Case>, Vec<Task>), Halt> {
        let explorer = &self.explorers[index];
        let start = explorer.find_start(self.learnt.get(&explorer.subject.name), evaluator)?;
        let tasks = if start.is_some() { self.layout.config_tasks(index, explorer) } else { Vec::new() };
        Ok((start.map(|config| explorer.case(&config, None)), tasks))
    }

    /// Runs the case of a finding from an earlier run.
    pub fn rerun(&self, case: &Case, evaluator: &mut dyn Evaluator) -> Result<CaseResult, Halt> {
        match self.explorer(&case.aim).filter(|it| !it.subject.is_written) {
            Some(explorer) => explorer.rerun(case, evaluator),
            None => evaluator.evaluate(case),
        }
    }

    pub fn sweep(&self, task: &Task, evaluator: &mut dyn Evaluator) -> Result<(), Halt> {
        match &task.work {
            Work::Start { explorer } => self.start(*explorer, evaluator).map(drop),
            Work::Events { explorer } => {
                self.explorers[*explorer].sweep_events(self.layout.upgrades(), evaluator)
            }
            Work::Follow { explorer, path, .. } => {
                self.explorers[*explorer].follow(*path, self.layout.upgrades(), evaluator)
            }
            Work::Hollows { explorer, path } => self.explorers[*explorer].sweep_hollows(*path, evaluator),
            Work::Config { explorer, stage, path } => {
                self.explorers[*explorer].sweep(*stage, *path, evaluator)
            }
            Work::Unfold(..) => {
                self.layout.unfold(task).iter().try_for_each(|task| self.sweep(task, evaluator))
            }
            Work::Replies(place, group) => {
                for fault in &group.faults {
                    let case = place.case.clone().with_faults_at(place.operation, vec![fault.clone()]);
                    if !evaluator.evaluate(&case)?.symptoms.is_empty() {
                        self.note_fruitful(&case);
                    }
                }
                Ok(())
            }
        }
    }

    /// Runs a combination, and keeps later ones from paying for the same finding. If no fault gives that alone,
    /// the last one added has completed it.
    pub fn combine(&self, case: Case, evaluator: &mut dyn Evaluator) -> Result<(), Halt> {
        let case = self.resolve(case);
        if evaluator.evaluate(&case)?.symptoms.is_empty() {
            return Ok(());
        }
        for (nth, fault) in case.faults().iter().enumerate() {
            let alone = case.clone().with_faults(vec![fault.clone()]);
            if nth + 1 == case.faults().len() || !evaluator.evaluate(&alone)?.symptoms.is_empty() {
                self.note_fruitful(&alone);
                break;
            }
        }
        Ok(())
    }

    /// Hears of a case that finds something. It says nothing of a fault that has had company.
    pub fn note_fruitful(&self, case: &Case) {
        if let ([fault], Ok(mut fruitful)) = (case.faults(), self.fruitful.lock()) {
            fruitful.insert(fault_digest(&case.aim, fault));
        }
    }

    /// Makes the choices that `picks` stand for, on top of what `case` holds. The first is the aim, if it has none.
    pub fn resolve(&self, case: Case) -> Case {
        let mut outline = Outline { event: None, ..Outline::of(&case) };
        let (mut aim, mut picks) = (case.aim, case.picks.into_iter());
        if aim.is_empty() {
            let targets = self.combinable.iter().map(|it| &it.name);
            let aims: Vec<&String> =
                targets.chain(self.explorers.iter().map(|it| &it.subject.name)).collect();
            let chosen = picks.next().and_then(|pick| aims.get(pick as usize % aims.len().max(1)));
            aim = chosen.map(|aim| aim.to_string()).unwrap_or_default();
        }
        let target_named = |name: &str| self.combinable.iter().find(|target| target.name == name);
        let Some(explorer) = self.explorer(&aim) else {
            if let Some(target) = target_named(&aim) {
                for pick in picks {
                    self.add_fault(&mut outline.faults, target, pick);
                }
            }
            return outline.case(&aim);
        };
        let subject = &explorer.subject;
        let mut create = outline.create.take().unwrap_or_else(|| explorer.base().clone());
        for pick in picks {
            match (pick % 8, pick / 8, target_named(&subject.target)) {
                (0, pick, Some(target)) if outline.update.is_none() => {
                    self.add_fault(&mut outline.faults, target, pick)
                }
                (1..4, pick, _) if !subject.is_data() && explorer.works() => {
                    outline.update = Some(explorer.vary(outline.update.as_ref().unwrap_or(&create), pick));
                    outline.import |= pick % 11 == 0;
                }
                (_, pick, _) => {
                    create = explorer.vary(&create, pick);
                    outline.update = outline.update.map(|update| explorer.vary(&update, pick));
                }
            }
        }
        Outline { create: Some(create), replan: !subject.is_data(), ..outline }.case(&aim)
    }

    fn add_fault(&self, faults: &mut Vec<Fault>, target: &CombinableTarget, pick: u32) {
        let fault = &target.faults[pick as usize % target.faults.len()];
        let is_fruitful =
            self.fruitful.lock().is_ok_and(|all| all.contains(&fault_digest(&target.name, fault)));
        if !is_fruitful && !faults.contains(fault) {
            faults.push(fault.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use arbitrary::Unstructured;
    use serde_json::json;

    use super::*;
    use crate::fuzz::call_sites::CallSite;
    use crate::fuzz::case::Verb;
    use crate::fuzz::case_result::Symptom;
    use crate::fuzz::combine::Combiner;
    use crate::fuzz::survey::RecordedExchange;
    use crate::plugin::schema::example;
    use crate::scenario::{Kind, Step};

    /// Keeps each case's first fault, and gives every case the same symptoms.
    struct Recorder(Vec<String>, Vec<Symptom>);

    impl Evaluator for Recorder {
        fn evaluate(&mut self, case: &Case) -> Result<CaseResult, Halt> {
            self.0.push(case.faults()[0].to_string());
            Ok(CaseResult { symptoms: self.1.clone(), ..CaseResult::default() })
        }
    }

    fn exchanges() -> Vec<RecordedExchange> {
        let document = Some(json!({"a": [1], "b": {"c": "d"}}));
        vec![RecordedExchange { operation: "op".into(), document, ..RecordedExchange::default() }]
    }

    fn search(shard: &str) -> (Search, Vec<Vec<Task>>) {
        let targets = vec![Target { name: "t".into(), exchanges: exchanges(), ..Target::default() }];
        let survey = Survey { steps: vec![Step::default()], targets, ..Survey::default() };
        Search::new(
            &survey,
            &Settings { shard: shard.parse().unwrap(), ..Settings::default() },
            Format::One,
            Arc::default(),
        )
    }

    fn swept(shard: &str, symptoms: Vec<Symptom>) -> Vec<String> {
        let ((search, lanes), mut recorder) = (search(shard), Recorder(Vec::new(), symptoms));
        assert!(lanes.iter().flatten().all(|task| search.sweep(task, &mut recorder).is_ok()));
        recorder.0
    }

    #[test]
    fn shards_split_the_sweep_without_overlap() {
        let [mut whole, first, second, third] =
            ["1/1", "1/3", "2/3", "3/3"].map(|shard| swept(shard, Vec::new()));
        assert!(second.len() < whole.len());
        let mut parts = [first, second, third].concat();
        whole.sort();
        parts.sort();
        assert_eq!(parts, whole);
    }

    #[test]
    fn one_seed_gives_the_same_combinations() {
        let (search, _) = search("1/1");
        let cases = |seed| {
            let mut combiner = Combiner::new(seed);
            (0..20).map(|_| search.resolve(combiner.next(&[]))).collect::<Vec<_>>()
        };
        assert_eq!(cases(1), cases(1));
        assert_ne!(cases(1), cases(2));
    }

    #[test]
    fn the_bytes_of_another_engine_can_add_an_attribute() {
        let subject = Subject {
            name: "a_b.c".into(),
            schema: example().into(),
            is_written: true,
            config: json!({"name": "a"}),
            ..Subject::default()
        };
        let survey =
            Survey { steps: vec![Step::default()], subjects: vec![subject.into()], ..Survey::default() };
        let (search, _) = Search::new(&survey, &Settings::default(), Format::One, Arc::default());
        let adds_a_zone = |pick: u16| {
            let bytes = [&[0][..], &pick.to_le_bytes()].concat();
            let case = search.resolve(Unstructured::new(&bytes).arbitrary().unwrap());
            case.create().unwrap()["rule"][0]["zone"].is_string()
        };
        assert!((0..500).any(adds_a_zone));
    }

    #[test]
    fn a_fault_that_finds_something_hides_no_other_of_its_group() {
        assert_eq!(swept("1/1", vec![Symptom::example(Kind::Panic)]), swept("1/1", Vec::new()));
    }

    #[test]
    fn each_call_site_of_an_operation_has_tasks_of_its_own() {
        let (search, _) = search("1/1");
        let update = Case::new("a_b.c", [Verb::Create(json!({})), Verb::Update(json!({"n": 1}))]);
        let digests = |name: &str| {
            let new_call_sites = vec![CallSite { name: name.into(), operation: 1, exchanges: exchanges() }];
            let lanes = search.learn(&update, &CaseResult { new_call_sites, ..CaseResult::default() });
            HashSet::<u64>::from_iter(lanes[0].iter().map(|task| task.digest))
        };
        assert_eq!(digests("logs"), digests("logs"));
        assert!(digests("logs").is_disjoint(&digests("vpc")));
    }
}
