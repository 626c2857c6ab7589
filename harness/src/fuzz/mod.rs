//! Searches for the replies and configurations that break a provider, and writes each as a scenario.

mod baseline;
mod call_sites;
pub(crate) mod campaign;
pub(crate) mod case;
pub(crate) mod case_result;
mod claims;
mod combine;
pub(crate) mod config;
mod confirm;
mod copies;
pub(crate) mod corpus;
mod draft;
pub(crate) mod engine;
mod excerpt;
pub(crate) mod family;
mod listed;
pub(crate) mod merge;
mod page;
pub(crate) mod provider_block;
mod queue;
mod reached;
mod replies;
mod search;
pub(crate) mod selection;
mod shrink;
mod sources;
mod start_findings;
#[cfg(test)]
mod starts;
pub(crate) mod summary;
mod survey;
mod sweep_log;
mod tasks;
mod thin_reply;
mod triage;
mod trigger;
pub(crate) mod whole;
pub(crate) mod worker;
mod worker_thread;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::scenario::Options;
use config::examples::Examples;
use selection::Selection;

/// The corpus's folder within an output folder.
const CORPUS: &str = "corpus";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Only {
    Replies,
    Configs,
    History,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Settings {
    pub time: Duration,
    /// How long shrinking and confirming may take, on top of `time`.
    pub confirm_time: Duration,
    pub cases: Option<u64>,
    pub seed: u64,
    pub out: PathBuf,
    /// A corpus to start from and add to, whose known findings are the baseline.
    pub corpus: Option<PathBuf>,
    pub only: Option<Only>,
    pub step: Option<String>,
    /// Stop at the first finding whose signature contains this, and report no other.
    pub hunt: Option<selection::Hunt>,
    pub shard: Shard,
    pub jobs: usize,
    pub sweep_only: bool,
    pub no_coverage: bool,
    pub no_guidance: bool,
    pub options: Options,
    /// With no folder, the types to fuzz.
    pub whole: Option<Selection>,
    /// With no folder, the user's own settings for the provider.
    pub provider_block: Option<provider_block::ProviderBlock>,
    /// Only find how far each type gets.
    pub survey: bool,
    pub examples: Examples,
}

impl Settings {
    /// A finding's scenario names its older releases itself.
    fn options_of_findings(&self) -> Options {
        Options { upgrade_from: Default::default(), ..self.options.clone() }
    }
}

/// One of several parts of the work, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Shard {
    part: u64,
    of: u64,
}

impl Default for Shard {
    fn default() -> Self {
        Self { part: 1, of: 1 }
    }
}

impl Shard {
    fn owns(self, digest: u64) -> bool {
        digest % self.of + 1 == self.part
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.part, self.of)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(part, of): (&str, &str)| Some(Self { part: part.parse().ok()?, of: of.parse().ok()? });
        let shard = text.split_once('/').and_then(parse).filter(|shard| (1..=shard.of).contains(&shard.part));
        shard.ok_or("write K/N with K from 1 to N, such as 2/4")
    }
}

/// The same on every machine and in every release, because corpora and shards depend on it.
fn digest(text: impl AsRef<[u8]>) -> u64 {
    Sha256::digest(text)[..8].iter().fold(0, |digest, &byte| digest << 8 | u64::from(byte))
}
