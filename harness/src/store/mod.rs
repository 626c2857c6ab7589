//! Finds, downloads and caches the binaries that a run needs.

mod archive;
mod cache;
mod charts;
mod claim;
mod cli_config;
mod command;
mod conda;
mod descriptions;
mod digest;
mod download;
mod hcl1;
mod index;
mod listing;
mod local;
mod modules;
mod names;
mod patience;
mod progress;
mod registry;
mod releases;
mod routes;
mod search;
mod settings;
mod site;
#[cfg(test)]
mod tests;
mod version;

use std::path::Path;
use std::time::Duration;

use self::cache::Cache;
pub(crate) use self::cache::Cached;
use self::download::Client;
use self::index::Indexer;
use self::progress::Progress;
use self::settings::Settings;
use crate::base::error::Result;
use crate::scenario::{CliName, Source};

/// A program that provoke can fetch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Tool {
    Cli(CliName),
    Provider(Source),
    Etcd,
    ApiServer,
}

/// The places that binaries come from. Threads may share one, and processes may share its cache.
pub(crate) struct Store {
    settings: Settings,
    cache: Cache,
    client: Client,
    indexer: Indexer,
    progress: Progress,
}

impl Store {
    /// The store that the environment describes.
    pub(crate) fn open() -> Result<Self> {
        Self::with(Settings::from_variables(|name| std::env::var_os(name))?)
    }

    fn with(settings: Settings) -> Result<Self> {
        Ok(Self {
            cache: Cache::open(&settings.cache_dir)?,
            client: Client::new(settings.retry_pause),
            indexer: Indexer::default(),
            progress: Progress::Shown,
            settings,
        })
    }

    /// Hides progress.
    pub(crate) fn quiet(self) -> Self {
        Self { progress: Progress::Hidden, ..self }
    }

    pub(crate) fn cache_dir(&self) -> &Path {
        self.cache.root()
    }

    /// The folder in which runs keep what a provider has said of its schemas.
    pub(crate) fn schemas_of(&self, provider: &crate::trace::Binary) -> std::path::PathBuf {
        self.cache_dir().join("schemas").join(&provider.sha256)
    }

    /// Every binary in the cache, by name and version.
    pub(crate) fn list(&self) -> Result<Vec<Cached>> {
        self.cache.list()
    }

    /// Removes what no run has asked for in `unused_for`, and returns the binaries among it.
    pub(crate) fn prune(&self, unused_for: Duration) -> Result<Vec<Cached>> {
        self.cache.prune(unused_for)
    }
}
