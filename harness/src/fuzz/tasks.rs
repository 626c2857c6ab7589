//! Lays the sweep of single changes out in tasks.

use std::sync::Arc;

use super::call_sites::CallSite;
use super::case::{Case, Operation, Verb};
use super::case_result::CaseResult;
use super::config::explorer::{Explorer, Stage};
use super::replies::{Group, Tier, singles};
use super::survey::{RecordedExchange, Target};
use super::{Only, Settings, digest};
use crate::cloud::catalogue::Catalogue;
use crate::scenario::{Fault, Format};

/// A piece of the sweep.
pub(super) struct Task {
    /// The same in every run, so that the corpus can say which are done.
    pub digest: u64,
    pub work: Work,
}

pub(super) enum Work {
    /// Each of these faults at this place.
    Replies(Arc<FaultedOperation>, Group),
    /// Gives the tasks of one tier. A whole provider has too many to list them beforehand.
    Unfold(Arc<FaultedOperation>, Vec<RecordedExchange>, Tier),
    /// Finds the configuration that the subject's other tasks depart from. Every run does it again.
    Start { explorer: usize },
    /// Deletes the start outside, multiplies it and upgrades it.
    Events { explorer: usize },
    /// Follows one attribute through an update, an outside change and an upgrade.
    Follow { explorer: usize, path: usize, is_early: bool },
    /// Gives one block or collection nothing to hold.
    Hollows { explorer: usize, path: usize },
    /// Finds a working configuration that sets one path, and varies it.
    Config { explorer: usize, stage: Stage, path: usize },
}

/// An operation of a case, whose replies are changed.
pub(super) struct FaultedOperation {
    pub case: Case,
    pub operation: usize,
    /// The same in every run.
    name: String,
}

impl Work {
    pub fn is_at_create(&self) -> bool {
        matches!(
            self,
            Self::Start { .. }
                | Self::Events { .. }
                | Self::Follow { .. }
                | Self::Hollows { .. }
                | Self::Config { stage: Stage::Create, .. }
        )
    }
}

/// Says which tasks a run has.
pub(super) struct Layout {
    catalogue: Arc<Catalogue>,
    /// Those of the changes to replies that it makes.
    tiers: Vec<Tier>,
    pub changes_configs: bool,
    has_history: bool,
    /// The releases of `--upgrade-from`, as text.
    older: Option<String>,
}

pub(super) fn fault_digest(aim: &str, fault: &Fault) -> u64 {
    digest(format!("{aim} {fault}"))
}

fn unfolding(place: Arc<FaultedOperation>, exchanges: Vec<RecordedExchange>, tier: Tier) -> Task {
    let operations: String = exchanges.iter().map(|seen| seen.operation.as_str()).collect();
    Task {
        digest: digest(format!("{} {operations} {tier:?}", place.name)),
        work: Work::Unfold(place, exchanges, tier),
    }
}

impl Layout {
    pub fn new(settings: &Settings, format: Format, catalogue: Arc<Catalogue>) -> Self {
        let is_format_2 = format == Format::Two;
        let has_tier = |tier: &Tier| match settings.only {
            _ if settings.survey || (*tier == Tier::History && !is_format_2) => false,
            None | Some(Only::Replies) => true,
            Some(Only::Configs) => false,
            Some(Only::History) => *tier == Tier::History,
        };
        let older = &settings.options.upgrade_from;
        Self {
            catalogue,
            tiers: Tier::ALL.into_iter().filter(has_tier).collect(),
            changes_configs: matches!(settings.only, None | Some(Only::Configs)) && !settings.survey,
            has_history: is_format_2 && settings.only != Some(Only::Replies) && !settings.survey,
            older: (!older.is_empty()).then(|| older.values().cloned().collect()),
        }
    }

    pub fn changes_replies(&self) -> bool {
        !self.tiers.is_empty()
    }

    pub fn upgrades(&self) -> bool {
        self.older.is_some()
    }

    pub fn target_tasks(&self, target: &Target) -> Vec<Task> {
        let place =
            FaultedOperation { case: Case::replay(&target.name), operation: 0, name: target.name.clone() };
        self.reply_tasks(&place.into(), &target.exchanges, &self.tiers)
    }

    /// Those of a subject that has its start. `explorer` is the position of `own`.
    pub fn config_tasks(&self, explorer: usize, own: &Explorer) -> Vec<Task> {
        if !self.changes_configs && !self.has_history {
            return Vec::new();
        }
        let (name, paths, older) =
            (own.name_of_its_sweep(), own.paths(), self.older.as_deref().unwrap_or_default());
        let has_life = own.has_life();
        let mut tasks = Vec::new();
        let mut add = |is_wanted: bool, what: String, work| {
            if is_wanted {
                tasks.push(Task { digest: digest(format!("{name} {what}")), work });
            }
        };
        add(self.has_history && has_life, format!("Events {older}"), Work::Events { explorer });
        for (path, names) in paths.iter().enumerate() {
            let is_wanted = self.changes_configs && own.can_be_hollow(path);
            add(is_wanted, format!("Hollow {names:?}"), Work::Hollows { explorer, path });
        }
        // A plain attribute at the top takes the fewest cases to set.
        let mut followed =
            Vec::from_iter((0..paths.len()).filter(|at| own.is_worth_following(*at, self.upgrades())));
        followed.sort_by_key(|at| (!own.node(*at).sensitive, paths[*at].len()));
        for stage in
            [Stage::Create, Stage::Update, Stage::Full].into_iter().take(if has_life { 3 } else { 1 })
        {
            for (path, names) in paths.iter().enumerate() {
                add(
                    self.changes_configs,
                    format!("{stage:?} {names:?}"),
                    Work::Config { explorer, stage, path },
                );
                if let Some(&path) = followed.get(path).filter(|_| stage == Stage::Create) {
                    add(
                        self.has_history,
                        format!("Follow {:?} {older}", paths[path]),
                        Work::Follow { explorer, path, is_early: own.subject.is_written },
                    );
                }
            }
        }
        tasks
    }

    pub fn lanes_of_new_call_sites(&self, case: &Case, result: &CaseResult) -> Vec<Vec<Task>> {
        let lane = |CallSite { name, operation, exchanges }: &CallSite| {
            // No diff counts after a fault, so a plan is there only to take faults itself.
            let is_kept =
                |(at, it): &(usize, &Operation)| at == operation || (at < operation && it.verb != Verb::Plan);
            let program: Vec<Operation> =
                case.program.iter().enumerate().filter(is_kept).map(|(_, it)| it.clone()).collect();
            let place = FaultedOperation {
                operation: program.len() - 1,
                name: format!("{}{name}", case.aim),
                case: Case { program, ..case.clone() },
            };
            vec![unfolding(place.into(), exchanges.clone(), self.tiers[0])]
        };
        result.new_call_sites.iter().filter(|_| self.changes_replies()).map(lane).collect()
    }

    fn reply_tasks(
        &self,
        place: &Arc<FaultedOperation>,
        exchanges: &[RecordedExchange],
        tiers: &[Tier],
    ) -> Vec<Task> {
        let mut groups = singles(exchanges, tiers, &self.catalogue);
        groups.sort_by_key(|group| group.tier);
        let task = |group: Group| Task {
            digest: fault_digest(&place.name, &group.faults[0]),
            work: Work::Replies(place.clone(), group),
        };
        groups.into_iter().map(task).collect()
    }

    /// The tasks that an unfolding stands for, and then the unfolding of the next tier.
    pub fn unfold(&self, task: &Task) -> Vec<Task> {
        let Work::Unfold(place, exchanges, tier) = &task.work else { return Vec::new() };
        let mut tasks = self.reply_tasks(place, exchanges, &[*tier]);
        let next = self.tiers.iter().copied().find(|next| next > tier);
        tasks.extend(next.map(|next| unfolding(place.clone(), exchanges.clone(), next)));
        tasks
    }
}
