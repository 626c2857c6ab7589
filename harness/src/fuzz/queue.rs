//! What a worker does next. The whole order of the fuzzer's work is in this file.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};

use super::case::Case;
use super::case_result::CaseResult;
use super::claims::{Candidate, ClaimId};
use super::corpus::Known;
use super::replies::Tier;
use super::tasks::{Task, Work};
use crate::oracle::{Finding, Likelihood};
use crate::scenario::Kind;

/// What one lane may cost in the broad round, in ordinary cases. The rest of its tasks wait for the deep one.
const BROAD_BUDGET: u64 = 1500;
/// How much a type of a whole provider may cost in one turn. Each change of type has a cost of its own.
pub(super) const WHOLE_SLICE: u64 = 48;

pub(super) enum Job {
    /// Runs a shrunk finding through the CLI, and reports it.
    Confirm(ClaimId, Box<Candidate>),
    /// Shrinks the best case that a claim has by then.
    Shrink(ClaimId, Priority),
    /// Runs a known finding's case, by its position in the baseline.
    RerunKnown(usize),
    /// Runs the case of a finding whose run did not end.
    RerunUnreported(Known),
    /// Runs a case that reached new code in an earlier run.
    RerunInherited(Case, Priority),
    Sweep {
        lane: usize,
        task: Task,
    },
    Combine,
}

/// The order in which jobs are taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Priority {
    Confirm,
    /// A finding that needs no fault.
    Shrink,
    ShrinkFaulted,
    Known,
    Unreported,
    Inherited,
    /// Finding the configuration that a type starts from.
    Start,
    /// The changes that find the most, as far as each lane's budget goes.
    Broad,
    /// A folder's attributes through their history. A whole provider has too many, and does that in the deep round.
    Follow,
    /// A whole provider's corpus is too large to go first.
    InheritedLate,
    Deep,
    Combine,
    // Diffs are many and seldom urgent, so they wait until the search is over.
    Inconsistent,
    PerpetualDiff,
    /// A finding of the baseline, which must take no time from a new one.
    ShrinkKnown,
}

impl Priority {
    /// That of a finding which the search has just come upon.
    pub fn of_new(finding: &Finding) -> Self {
        match finding.kind {
            Kind::Inconsistent => Self::Inconsistent,
            Kind::PerpetualDiff => Self::PerpetualDiff,
            // They are many, and a crash is more urgent.
            Kind::LostUpdate | Kind::MissedDrift | Kind::Leak => Self::ShrinkFaulted,
            _ if finding.likelihood == Likelihood::Certain => Self::Shrink,
            _ => Self::ShrinkFaulted,
        }
    }

    pub fn waits_for_the_search(self) -> bool {
        self > Self::Combine
    }
}

/// How far a worker is through its budget.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// It examines the findings up to this priority as they come.
    Searching(Priority),
    /// The search is over, and the diffs have their time.
    Diffs,
    /// The diffs have had their time.
    Finishing,
    /// The time for findings is used up, the user has interrupted, or the hunt is over.
    Stopping,
}

impl Phase {
    fn takes(self, priority: Priority) -> bool {
        match self {
            Self::Searching(last) => priority <= last || priority > Priority::ShrinkFaulted,
            Self::Diffs => priority <= Priority::ShrinkFaulted || priority.waits_for_the_search(),
            Self::Finishing => priority <= Priority::ShrinkFaulted || priority == Priority::ShrinkKnown,
            Self::Stopping => priority == Priority::Confirm,
        }
    }
}

impl Job {
    pub fn priority(&self) -> Priority {
        match self {
            Self::Confirm(..) => Priority::Confirm,
            Self::Shrink(_, priority) | Self::RerunInherited(_, priority) => *priority,
            Self::RerunKnown(_) => Priority::Known,
            Self::RerunUnreported(_) => Priority::Unreported,
            Self::Sweep { task, .. } => task.work.priority(),
            Self::Combine => Priority::Combine,
        }
    }
}

impl Work {
    fn priority(&self) -> Priority {
        match self {
            Self::Start { .. } => Priority::Start,
            Self::Follow { is_early: true, .. } => Priority::Follow,
            Self::Events { .. } | Self::Hollows { .. } => Priority::Broad,
            Self::Replies(_, group) if group.tier == Tier::Missing => Priority::Broad,
            Self::Unfold(.., Tier::Missing) => Priority::Broad,
            Self::Replies(..) | Self::Unfold(..) | Self::Follow { .. } | Self::Config { .. } => {
                Priority::Deep
            }
        }
    }
}

/// The tasks of one target or subject. Lanes take turns, so that a short run looks at all of them.
struct Lane {
    tasks: VecDeque<Task>,
    /// The lane with the least has the next turn.
    cost: u64,
    /// What is left for its part of the broad round.
    budget: u64,
    /// How many workers are at its tasks. One would often wait for what another is finding out.
    workers: usize,
}

/// The least has the next turn: by priority, then by workers, then by cost.
type Turn = (Priority, usize, u64);

impl Lane {
    fn turn(&self, slice: u64) -> Option<Turn> {
        let priority = self.tasks.front()?.work.priority();
        Some((
            if self.budget == 0 && priority != Priority::Follow { Priority::Deep } else { priority },
            self.workers,
            self.cost / slice.max(1),
        ))
    }
}

#[derive(Default)]
pub(super) struct Queue {
    /// All but the sweep's tasks and the combinations. No list is empty.
    jobs: BTreeMap<Priority, VecDeque<Job>>,
    lanes: Vec<Lane>,
    /// The lanes that have tasks. A whole provider has thousands.
    turns: BTreeSet<(Turn, usize)>,
    /// The tasks that an earlier run has finished or that have been in a lane, which several workers may discover.
    taken: HashSet<u64>,
    /// Whether combinations follow the sweep. They never run out.
    combines: bool,
    /// Whether a lane has more turns while it reaches new code.
    is_guided: bool,
    /// How much a lane may cost before its turn ends.
    slice: u64,
}

impl Queue {
    /// `swept` are the digests of the tasks that an earlier run has finished.
    pub fn new(swept: HashSet<u64>, combines: bool, is_guided: bool, slice: u64) -> Self {
        Self { taken: swept, combines, is_guided, slice, ..Self::default() }
    }

    /// Adds a job, or takes back one that was cut short.
    pub fn push(&mut self, job: Job) {
        match job {
            Job::Sweep { lane, task } => self.change(lane, |lane| lane.tasks.push_front(task)),
            Job::Combine => {}
            job => self.jobs.entry(job.priority()).or_default().push_back(job),
        }
    }

    /// A late lane starts level with the one whose turn it is, and so does not take every turn to catch up.
    pub fn add_lane(&mut self, tasks: Vec<Task>) {
        let cost = self.next_lane().map_or(0, |(_, lane)| self.lanes[lane].cost);
        self.lanes.push(Lane { tasks: VecDeque::new(), cost, budget: BROAD_BUDGET, workers: 0 });
        self.extend(self.lanes.len() - 1, tasks);
    }

    pub fn extend(&mut self, lane: usize, mut tasks: Vec<Task>) {
        tasks.retain(|task| !self.taken.contains(&task.digest));
        self.taken.extend(tasks.iter().map(|task| task.digest));
        self.change(lane, |lane| lane.tasks.extend(tasks));
    }

    /// Every change to a lane goes through this, which keeps the turns in order.
    fn change<T>(&mut self, at: usize, change: impl FnOnce(&mut Lane) -> T) -> T {
        let lane = &mut self.lanes[at];
        if let Some(turn) = lane.turn(self.slice) {
            self.turns.remove(&(turn, at));
        }
        let result = change(lane);
        self.turns.extend(lane.turn(self.slice).map(|turn| (turn, at)));
        result
    }

    fn next_lane(&self) -> Option<(Priority, usize)> {
        self.turns.first().map(|&((priority, ..), at)| (priority, at))
    }

    pub fn next(&mut self, phase: Phase) -> Option<Job> {
        let lane = self.next_lane();
        let endless = [lane.map(|(priority, _)| priority), self.combines.then_some(Priority::Combine)];
        let ready = self.jobs.keys().copied().chain(endless.into_iter().flatten());
        match ready.filter(|priority| phase.takes(*priority)).min()? {
            Priority::Start | Priority::Broad | Priority::Follow | Priority::Deep => {
                let (_, lane) = lane?;
                let task = self.change(lane, |lane| {
                    lane.workers += 1;
                    lane.tasks.pop_front()
                });
                Some(Job::Sweep { lane, task: task? })
            }
            Priority::Combine => Some(Job::Combine),
            priority => {
                let job = self.jobs.get_mut(&priority)?.pop_front();
                self.jobs.retain(|_, jobs| !jobs.is_empty());
                job
            }
        }
    }

    /// Hears that a worker is no longer at the task that it has taken.
    pub fn leave(&mut self, lane: usize) {
        self.change(lane, |lane| lane.workers -= 1);
    }

    /// Charges a lane for a case. Even one that reaches new code costs something, so no other lane starves.
    pub fn charge(&mut self, lane: usize, result: &CaseResult) {
        let is_rewarded = self.is_guided && !result.new_blocks.is_empty();
        self.change(lane, |lane| {
            lane.cost += if is_rewarded { result.cost.div_ceil(2) } else { 2 * result.cost };
            lane.budget = lane.budget.saturating_sub(result.cost);
        });
    }

    pub fn tasks_left(&self) -> usize {
        self.lanes.iter().map(|lane| lane.tasks.len()).sum()
    }

    /// Whether some configuration has yet to be swept at create.
    pub fn has_creates_left(&self) -> bool {
        self.lanes.iter().filter_map(|lane| lane.tasks.front()).any(|task| Work::is_at_create(&task.work))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::config::explorer::Stage;

    const SEARCHING: Phase = Phase::Searching(Priority::ShrinkFaulted);

    fn tasks(digests: impl IntoIterator<Item = u64>) -> Vec<Task> {
        let task =
            |digest| Task { digest, work: Work::Config { explorer: 0, stage: Stage::Create, path: 0 } };
        digests.into_iter().map(task).collect()
    }

    /// One job of each priority, pushed in the wrong order.
    fn with_every_job(combines: bool) -> Queue {
        let mut queue = Queue::new(HashSet::new(), combines, true, 1);
        for kind in [Kind::PerpetualDiff, Kind::Inconsistent] {
            queue.push(Job::Shrink(0, Priority::of_new(&Candidate::example(kind).symptom.finding)));
        }
        queue.add_lane(tasks([1]));
        queue.push(Job::RerunInherited(Case::default(), Priority::Inherited));
        queue.push(Job::RerunKnown(0));
        queue.push(Job::Shrink(0, Priority::Shrink));
        queue.push(Job::Confirm(0, Candidate::example(Kind::Panic).into()));
        queue
    }

    fn order(mut queue: Queue, phase: Phase) -> Vec<Priority> {
        std::iter::from_fn(|| queue.next(phase)).take(7).map(|job| job.priority()).collect()
    }

    #[test]
    fn findings_come_before_the_corpus_and_that_before_the_search_and_diffs_last() {
        use Priority::*;
        let first = [Confirm, Shrink, Known, Inherited, Deep];
        assert_eq!(order(with_every_job(true), SEARCHING), [&first[..], &[Combine, Combine]].concat());
        assert_eq!(
            order(with_every_job(false), SEARCHING),
            [&first[..], &[Inconsistent, PerpetualDiff]].concat()
        );
    }

    #[test]
    fn each_later_phase_takes_less() {
        use Priority::*;
        assert_eq!(order(with_every_job(true), Phase::Diffs), [Confirm, Shrink, Inconsistent, PerpetualDiff]);
        assert_eq!(order(with_every_job(true), Phase::Finishing), [Confirm, Shrink]);
        assert_eq!(order(with_every_job(true), Phase::Stopping), [Confirm]);
    }

    #[test]
    fn known_findings_come_after_all_new_ones() {
        use Priority::*;
        let with_known = |phase| {
            let mut queue = with_every_job(false);
            queue.push(Job::Shrink(0, ShrinkKnown));
            order(queue, phase)
        };
        assert_eq!(with_known(Phase::Diffs), [Confirm, Shrink, Inconsistent, PerpetualDiff, ShrinkKnown]);
        assert_eq!(with_known(Phase::Finishing), [Confirm, Shrink, ShrinkKnown]);
    }

    /// The lanes of the next tasks, of which only those of lane 0 reach new code.
    fn turns(queue: &mut Queue, count: usize) -> Vec<usize> {
        let turn = |_| {
            let Some(Job::Sweep { lane, .. }) = queue.next(SEARCHING) else { panic!("no task is left") };
            let new_blocks = if lane == 0 { vec![0] } else { Vec::new() };
            queue.charge(lane, &CaseResult { cost: 2, new_blocks, ..CaseResult::default() });
            queue.leave(lane);
            lane
        };
        (0..count).map(turn).collect()
    }

    #[test]
    fn lanes_take_turns_and_one_that_reaches_new_code_gets_more_but_not_all() {
        for (is_guided, expected) in [(false, [0, 1, 0, 1, 0, 1, 0]), (true, [0, 1, 0, 0, 0, 0, 1])] {
            let mut queue = Queue::new(HashSet::new(), false, is_guided, 1);
            queue.add_lane(tasks(0..10));
            queue.add_lane(tasks(10..20));
            assert_eq!(turns(&mut queue, 7), expected);
        }
    }

    fn hollows(digests: std::ops::Range<u64>) -> Vec<Task> {
        digests.map(|digest| Task { digest, work: Work::Hollows { explorer: 0, path: 0 } }).collect()
    }

    #[test]
    fn every_lanes_broad_round_comes_before_any_deep_one_until_its_budget_is_spent() {
        let mut queue = Queue::default();
        queue.add_lane(hollows(0..1).into_iter().chain(tasks(1..9)).collect());
        queue.add_lane(hollows(10..19));
        assert_eq!(turns(&mut queue, 5), [0, 1, 1, 1, 1]);
        queue.charge(1, &CaseResult { cost: BROAD_BUDGET, ..CaseResult::default() });
        assert_eq!(turns(&mut queue, 2), [0, 0]);
    }

    #[test]
    fn a_lane_keeps_its_turn_for_a_slice_and_another_worker_takes_another_lane() {
        let mut queue = Queue { slice: 12, ..Queue::default() };
        queue.add_lane(tasks(0..10));
        queue.add_lane(tasks(10..20));
        assert_eq!(turns(&mut queue, 7), [0, 0, 0, 1, 1, 1, 0]);
        queue.next(SEARCHING);
        assert_eq!(turns(&mut queue, 1), [1]);
    }

    #[test]
    fn findings_wait_for_the_end_of_the_search_as_their_time_runs_out() {
        use Priority::*;
        let first = |last| {
            let mut queue = Queue::new(HashSet::new(), true, true, 1);
            queue.push(Job::Shrink(0, ShrinkFaulted));
            queue.push(Job::Shrink(1, Shrink));
            order(queue, Phase::Searching(last))[..2].to_vec()
        };
        assert_eq!(
            [ShrinkFaulted, Shrink, Confirm].map(first),
            [[Shrink, ShrinkFaulted], [Shrink, Combine], [Combine; 2]]
        );
    }

    #[test]
    fn a_late_lane_does_not_take_every_turn() {
        let mut queue = Queue::default();
        queue.add_lane(tasks(0..20));
        turns(&mut queue, 10);
        queue.add_lane(tasks(20..30));
        assert_eq!(turns(&mut queue, 4), [0, 1, 0, 1]);
    }

    #[test]
    fn a_task_is_queued_once_and_not_at_all_if_an_earlier_run_has_finished_it() {
        let mut queue = Queue::new([1].into(), false, false, 1);
        queue.add_lane(tasks([1, 2]));
        queue.add_lane(tasks([2, 3]));
        assert_eq!(queue.tasks_left(), 2);
    }

    #[test]
    fn a_task_that_is_cut_short_is_the_next_of_its_lane() {
        let mut queue = Queue::default();
        queue.add_lane(tasks([1, 2]));
        let job = queue.next(SEARCHING).unwrap();
        queue.push(job);
        assert!(matches!(queue.next(SEARCHING), Some(Job::Sweep { task: Task { digest: 1, .. }, .. })));
    }
}
