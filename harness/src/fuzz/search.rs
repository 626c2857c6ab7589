//! What to try next: a sweep of single changes, then combinations of them.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex};

use proptest::collection::vec;
use proptest::prelude::{Strategy, any};
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::case::{Case, Ran};
use super::config::explorer::{Explorer, Stage};
use super::replies::{Group, Tier, singles};
use super::survey::{Seen, Survey, Target};
use super::{Only, Settings, Shard, digest};
use crate::error::Error;
use crate::scenario::Fault;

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
pub(crate) trait Try {
    fn try_case(&mut self, case: &Case) -> Result<Ran, Halt>;
}

/// A piece of the sweep.
pub(super) enum Task {
    /// Each of these faults on this case.
    Replies(Arc<Case>, Group),
    Config {
        explorer: usize,
        stage: Stage,
        path: usize,
    },
}

/// The tasks of one target or subject. Lanes take turns, so that a short run looks at all of them.
struct Lane {
    tasks: VecDeque<(u64, Task)>,
    cost: u64,
}

/// A target, and the single changes that are cheap enough to combine.
struct Aimed {
    target: Target,
    faults: Vec<Fault>,
}

pub(super) struct Search {
    pub explorers: Vec<Explorer>,
    aimed: Vec<Aimed>,
    lanes: Mutex<Vec<Lane>>,
    /// The digests of the faults that find something alone, and would again in any combination.
    fruitful: Mutex<HashSet<u64>>,
    shard: Shard,
    /// The tasks that an earlier run has finished or that have been in a lane, which several workers may discover.
    taken: Mutex<HashSet<u64>>,
    changes_replies: bool,
    is_guided: bool,
}

fn fault_digest(aim: &str, fault: &Fault) -> u64 {
    digest(format!("{aim} {fault}"))
}

impl Search {
    /// `swept` are the digests of the tasks that an earlier run has finished.
    pub fn new(survey: &Survey, settings: &Settings, swept: HashSet<u64>) -> Self {
        let in_step =
            |step: usize| settings.step.as_ref().is_none_or(|name| *name == survey.steps[step].name);
        let subjects =
            survey.subjects.iter().filter(|it| settings.only != Some(Only::Replies) && in_step(it.step));
        let mut search = Self {
            explorers: subjects.cloned().map(Explorer::new).collect(),
            aimed: Vec::new(),
            lanes: Mutex::default(),
            fruitful: Mutex::default(),
            shard: settings.shard,
            taken: Mutex::new(swept),
            is_guided: !settings.no_guidance,
            changes_replies: settings.only != Some(Only::Configs),
        };
        for target in survey.targets.iter().filter(|target| search.changes_replies && in_step(target.step)) {
            let groups = search.add_replies(
                &Case { aim: target.name.clone(), ..Case::default() },
                "",
                &target.exchanges,
            );
            let cheap =
                groups.into_iter().filter(|group| !matches!(group.tier, Tier::Costly | Tier::Refused));
            let faults: Vec<Fault> = cheap.flat_map(|group| group.faults).collect();
            search.aimed.extend((!faults.is_empty()).then(|| Aimed { target: target.clone(), faults }));
        }
        for (index, explorer) in search.explorers.iter().enumerate() {
            let stages = if explorer.subject.is_data() {
                &[Stage::Create][..]
            } else {
                &[Stage::Create, Stage::Update, Stage::Full]
            };
            let tasks = stages.iter().flat_map(|&stage| {
                explorer.paths.iter().enumerate().map(move |(path, names)| {
                    (
                        digest(format!("{} {stage:?} {names:?}", explorer.subject.name)),
                        Task::Config { explorer: index, stage, path },
                    )
                })
            });
            search.add_lane(tasks.filter(|(digest, _)| search.shard.owns(*digest)));
        }
        search
    }

    fn add_lane(&self, tasks: impl Iterator<Item = (u64, Task)>) {
        let Ok(mut taken) = self.taken.lock() else { return };
        let tasks: VecDeque<_> = tasks.filter(|(digest, _)| !taken.contains(digest)).collect();
        taken.extend(tasks.iter().map(|(digest, _)| *digest));
        if let Ok(mut lanes) = self.lanes.lock() {
            let cost =
                lanes.iter().filter(|lane| !lane.tasks.is_empty()).map(|lane| lane.cost).min().unwrap_or(0);
            lanes.push(Lane { tasks, cost });
        }
    }

    /// Adds the sweep of the replies that `case` gets at a call site.
    fn add_replies(&self, case: &Case, site: &str, exchanges: &[Seen]) -> Vec<Group> {
        let mut groups = singles(exchanges);
        groups.sort_by_key(|group| group.tier);
        let case = Arc::new(case.clone());
        let place = format!("{}{site}", case.aim);
        let task = |group: &Group| {
            (fault_digest(&place, &group.faults[0]), Task::Replies(case.clone(), group.clone()))
        };
        // An update is discovered by one shard alone, which then has all its replies to sweep.
        self.add_lane(
            groups.iter().map(task).filter(|(digest, _)| case.create.is_some() || self.shard.owns(*digest)),
        );
        groups
    }

    pub fn learn(&self, case: &Case, ran: &Ran) {
        if self.changes_replies {
            for site in &ran.new_call_sites {
                self.add_replies(case, &site.name, &site.exchanges);
            }
        }
        let explorer = self.explorers.iter().find(|explorer| explorer.subject.name == case.aim);
        if let Some(explorer) = explorer.filter(|_| ran.reach == super::case::Reach::Done) {
            case.create.iter().chain(&case.update).for_each(|config| explorer.note_applied(config));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.aimed.is_empty() && self.explorers.is_empty() && self.tasks_left() == 0
    }

    pub fn tasks_left(&self) -> usize {
        self.lanes.lock().map_or(0, |lanes| lanes.iter().map(|lane| lane.tasks.len()).sum())
    }

    /// Whether some configuration has yet to be swept at create.
    pub fn has_creates_left(&self) -> bool {
        let is_create =
            |lane: &Lane| matches!(lane.tasks.front(), Some((_, Task::Config { stage: Stage::Create, .. })));
        self.lanes.lock().is_ok_and(|lanes| lanes.iter().any(is_create))
    }

    /// Runs the next task of the sweep, and gives its digest. `None` when the sweep is over. A task that
    /// is cut short stays in its lane.
    pub fn sweep(&self, runner: &mut dyn Try) -> Result<Option<u64>, Halt> {
        let next = self.lanes.lock().ok().and_then(|mut lanes| {
            let waiting = lanes.iter_mut().enumerate().filter(|(_, lane)| !lane.tasks.is_empty());
            let (at, lane) = waiting.min_by_key(|(_, lane)| lane.cost)?;
            Some((at, lane.tasks.pop_front()?))
        });
        let Some((lane, (digest, task))) = next else { return Ok(None) };
        if let Err(halt) = self.run_task(&task, &mut Counting { runner, search: self, lane }) {
            if let Ok(mut lanes) = self.lanes.lock() {
                lanes[lane].tasks.push_front((digest, task));
            }
            return Err(halt);
        }
        Ok(Some(digest))
    }

    fn run_task(&self, task: &Task, runner: &mut dyn Try) -> Result<(), Halt> {
        match task {
            Task::Config { explorer, stage, path } => self.explorers[*explorer].sweep(*stage, *path, runner),
            Task::Replies(case, group) => {
                for fault in &group.faults {
                    let case = Case { faults: vec![fault.clone()], ..Case::clone(case) };
                    if runner.try_case(&case)?.symptom.is_some() {
                        self.note_fruitful(&case.aim, &case.faults);
                    }
                }
                Ok(())
            }
        }
    }

    pub fn note_fruitful(&self, aim: &str, faults: &[Fault]) {
        let _ = self
            .fruitful
            .lock()
            .map(|mut all| all.extend(faults.iter().map(|fault| fault_digest(aim, fault))));
    }

    /// Makes the choices that `picks` stand for, on top of what `case` holds. The first is the aim, if it has none.
    pub fn resolve(&self, mut case: Case) -> Case {
        let mut picks = std::mem::take(&mut case.picks).into_iter();
        if case.aim.is_empty() {
            let targets = self.aimed.iter().map(|it| &it.target.name);
            let aims: Vec<&String> =
                targets.chain(self.explorers.iter().map(|it| &it.subject.name)).collect();
            let chosen = picks.next().and_then(|pick| aims.get(pick as usize % aims.len().max(1)));
            case.aim = chosen.map(|aim| aim.to_string()).unwrap_or_default();
        }
        let Some(explorer) = self.explorers.iter().find(|explorer| explorer.subject.name == case.aim) else {
            if let Some(aimed) = self.aimed.iter().find(|aimed| aimed.target.name == case.aim) {
                picks.for_each(|pick| self.add_fault(&mut case, aimed, pick));
            }
            return case;
        };
        let subject = &explorer.subject;
        let mut create = case.create.take().unwrap_or_else(|| subject.config.clone());
        let own_call = self.aimed.iter().find(|it| it.target.name == subject.target);
        for pick in picks {
            match (pick % 8, pick / 8, own_call) {
                (0, pick, Some(aimed)) if case.update.is_none() => self.add_fault(&mut case, aimed, pick),
                (1..4, pick, _) if !subject.is_data() => {
                    case.update = Some(explorer.vary(case.update.as_ref().unwrap_or(&create), pick));
                    case.import |= pick % 11 == 0;
                }
                (_, pick, _) => {
                    create = explorer.vary(&create, pick);
                    case.update = case.update.map(|update| explorer.vary(&update, pick));
                }
            }
        }
        Case { create: Some(create), replan: true, ..case }
    }

    fn add_fault(&self, case: &mut Case, aimed: &Aimed, pick: u32) {
        let fault = &aimed.faults[pick as usize % aimed.faults.len()];
        let is_fruitful =
            self.fruitful.lock().is_ok_and(|all| all.contains(&fault_digest(&aimed.target.name, fault)));
        if !is_fruitful && !case.faults.contains(fault) {
            case.faults.push(fault.clone());
        }
    }
}

/// Charges a lane for its cases.
struct Counting<'a> {
    runner: &'a mut dyn Try,
    search: &'a Search,
    lane: usize,
}

impl Try for Counting<'_> {
    fn try_case(&mut self, case: &Case) -> Result<Ran, Halt> {
        let ran = self.runner.try_case(case)?;
        // A lane has more turns while it reaches new code. Each still costs something, so no other lane starves.
        let cost = if self.search.is_guided && !ran.new_blocks.is_empty() { 1 } else { 2 * ran.cost };
        let _ = self.search.lanes.lock().map(|mut lanes| lanes[self.lane].cost += cost);
        Ok(ran)
    }
}

/// A seeded stream of combinations.
pub(super) struct Combiner(TestRunner);

impl Combiner {
    pub fn new(seed: u64) -> Self {
        Self(TestRunner::new(Config {
            rng_seed: RngSeed::Fixed(seed),
            failure_persistence: None,
            ..Config::default()
        }))
    }

    fn draw<S: Strategy<Value: Default>>(&mut self, strategy: S) -> S::Value {
        strategy.new_tree(&mut self.0).map(|tree| tree.current()).unwrap_or_default()
    }

    /// A case with picks still to be resolved. Given cases that reached new code, it mostly builds on those.
    pub fn next(&mut self, kept: &[Case]) -> Case {
        let (first, second, how) = self.draw((any::<usize>(), any::<usize>(), 0..4));
        let Some(mut case) = kept.get(first % kept.len().max(1)).filter(|_| how > 0).cloned() else {
            return Case { picks: self.draw(vec(any::<u32>(), 3..=6)), ..Case::default() };
        };
        let mates: Vec<&Case> = kept.iter().filter(|other| other.aim == case.aim).collect();
        if how == 1 {
            let new = mates[second % mates.len()].faults.iter().filter(|fault| !case.faults.contains(fault));
            case.faults.extend(new.cloned().collect::<Vec<_>>());
        }
        case.faults.truncate(super::case::MOST_PICKS);
        Case { picks: self.draw(vec(any::<u32>(), 1..=2)), ..case }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fuzz::call_sites::CallSite;
    use crate::fuzz::case::Symptom;
    use crate::scenario::{Kind, Step};

    impl Try for Vec<Case> {
        fn try_case(&mut self, case: &Case) -> Result<Ran, Halt> {
            self.push(case.clone());
            Ok(Ran::default())
        }
    }

    fn search(shard: &str) -> Search {
        let seen = Seen {
            operation: "op".into(),
            document: Some(json!({"a": [1], "b": {"c": "d"}})),
            ..Seen::default()
        };
        let targets = vec![Target { name: "t".into(), exchanges: vec![seen], ..Target::default() }];
        let survey = Survey { steps: vec![Step::default()], targets, ..Survey::default() };
        Search::new(
            &survey,
            &Settings { shard: shard.parse().unwrap(), ..Settings::default() },
            HashSet::new(),
        )
    }

    fn swept(shard: &str) -> Vec<String> {
        let (search, mut cases) = (search(shard), Vec::new());
        while let Ok(Some(_)) = search.sweep(&mut cases) {}
        cases.iter().map(|case| case.faults[0].to_string()).collect()
    }

    #[test]
    fn shards_split_the_sweep_without_overlap() {
        let (mut whole, mut parts) = (swept("1/1"), ["1/3", "2/3", "3/3"].map(swept).concat());
        assert!(swept("2/3").len() < whole.len());
        whole.sort();
        parts.sort();
        assert_eq!(parts, whole);
    }

    #[test]
    fn a_lane_that_keeps_reaching_new_code_gets_more_turns_but_not_all() {
        struct Fertile(Vec<String>);
        impl Try for Fertile {
            fn try_case(&mut self, case: &Case) -> Result<Ran, Halt> {
                self.0.push(case.aim.clone());
                Ok(Ran {
                    cost: 2,
                    new_blocks: Vec::from_iter((case.aim == "t").then_some(0)),
                    ..Ran::default()
                })
            }
        }
        let (search, mut tried) = (search("1/1"), Fertile(Vec::new()));
        search.add_replies(
            &Case { aim: "barren".into(), ..Case::default() },
            "",
            &search.aimed[0].target.exchanges,
        );
        while tried.0.len() < 20 && matches!(search.sweep(&mut tried), Ok(Some(_))) {}
        let barren = tried.0.iter().filter(|aim| *aim == "barren").count();
        assert!((2..10).contains(&barren), "{:?}", tried.0);
    }

    #[test]
    fn one_seed_gives_the_same_combinations() {
        let search = search("1/1");
        let cases = |seed| {
            let mut combiner = Combiner::new(seed);
            (0..20).map(|_| search.resolve(combiner.next(&[]))).collect::<Vec<_>>()
        };
        assert_eq!(cases(1), cases(1));
        assert_ne!(cases(1), cases(2));
    }

    #[test]
    fn a_fault_that_finds_something_hides_no_other_of_its_group() {
        struct Crashing(Vec<String>);
        impl Try for Crashing {
            fn try_case(&mut self, case: &Case) -> Result<Ran, Halt> {
                self.0.push(case.faults[0].to_string());
                Ok(Ran { symptom: Some(Symptom::example(Kind::Panic)), ..Ran::default() })
            }
        }
        let (search, mut tried) = (search("1/1"), Crashing(Vec::new()));
        while let Ok(Some(_)) = search.sweep(&mut tried) {}
        assert_eq!(tried.0, swept("1/1"));
    }

    #[test]
    fn a_task_that_is_cut_short_is_still_left() {
        struct Late;
        impl Try for Late {
            fn try_case(&mut self, _: &Case) -> Result<Ran, Halt> {
                Err(Halt::Over)
            }
        }
        let search = search("1/1");
        let all = search.tasks_left();
        assert!(matches!(search.sweep(&mut Late), Err(Halt::Over)));
        assert_eq!(search.tasks_left(), all);
    }

    #[test]
    fn each_call_site_of_an_operation_is_swept_once() {
        let search = search("1/1");
        let for_one = search.tasks_left();
        let update = Case { aim: "a_b.c".into(), create: Some(json!({})), ..Case::default() };
        for name in ["logs", "vpc", "logs"] {
            let site = CallSite { name: name.into(), exchanges: search.aimed[0].target.exchanges.clone() };
            search.learn(&update, &Ran { new_call_sites: vec![site], ..Ran::default() });
        }
        assert_eq!(search.tasks_left(), 3 * for_one);
    }
}
