//! What the sandbox needs to know. Paths are relative to its root.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::cloud::catalogue::Sources;
use crate::cloud::moto::Installation;
use crate::gateway::charts::Repository;
use crate::gateway::thinness::Filled;
use crate::scenario::{Scenario, Source, Step};
use crate::trace::{Binary, Exchange};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    pub scenario: Scenario,
    /// The folder has no `scenario.hcl`, so the steps are provoke's own choice.
    pub is_plain_folder: bool,
    pub cli: Binary,
    pub providers: Vec<ProviderJob>,
    /// The other releases that steps or `--upgrade-from` name, each after the version that was asked for.
    pub other_releases: Vec<(String, ProviderJob)>,
    pub upgrade_from: BTreeMap<String, String>,
    /// The version of the API server, if there is one to start.
    pub kubernetes: Option<String>,
    pub moto: Option<Installation>,
    pub descriptions: Sources,
    pub filled: Filled,
    pub charts: Vec<Repository>,
    /// The configuration folders: the scenario's own under the empty path, then the steps'.
    pub stages: BTreeMap<PathBuf, Stage>,
    /// Where the CLI runs, within each stage and within the tree that they are copied to.
    pub work: PathBuf,
    /// What each folder of an `outside` stands for.
    pub outside: BTreeMap<PathBuf, OutsideJob>,
    /// Those of all its configurations.
    pub resource_types: BTreeSet<String>,
    pub data_types: BTreeSet<String>,
    pub initial_state: Option<String>,
    pub recording: Option<Vec<Exchange>>,
    pub plain: bool,
    pub real_time: bool,
    pub debug_log: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum OutsideJob {
    /// A job of one step, which runs on the clouds and the servers of the scenario's own.
    Apply {
        job: Box<Job>,
        /// The variables that it takes from the step: those that it declares, and has no file of its own for.
        takes: BTreeSet<String>,
    },
    /// The text of a state that has only outputs.
    State(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Stage {
    pub dir: PathBuf,
    pub has_backend: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ProviderJob {
    pub source: Source,
    pub binary: Binary,
    /// The versions under which the CLI finds it: its own, or one that the configuration accepts.
    pub published_as: Vec<String>,
    /// The name of its folder in `bin/` and in `memory/`.
    pub slot: usize,
}

impl Job {
    /// Each provider in the release that a step runs on.
    pub fn providers_in<'a>(&'a self, step: &'a Step) -> impl Iterator<Item = &'a ProviderJob> {
        self.providers.iter().map(|own| {
            let asked =
                step.versions.iter().find(|(name, _)| own.source.is_called(name)).map(|(_, version)| version);
            let is_it = |(version, other): &&(String, ProviderJob)| {
                Some(version) == asked && other.source == own.source
            };
            self.other_releases.iter().find(is_it).map_or(own, |(_, other)| other)
        })
    }
}

impl ProviderJob {
    /// Its path within `bin/`.
    pub fn file_name(&self) -> String {
        format!("{}/terraform-provider-{}_v{}", self.slot, self.source.name, self.binary.version)
    }

    pub fn memory(&self) -> PathBuf {
        ["memory", &self.slot.to_string()].iter().collect()
    }
}
