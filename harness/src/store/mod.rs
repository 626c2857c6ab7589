//! Finds, downloads and caches the binaries that a run needs.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::scenario::{CliName, Source};

/// A program that provoke can fetch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Tool {
    Cli(CliName),
    Provider(Source),
    Etcd,
    ApiServer,
}

/// An executable on this machine, and where it came from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Binary {
    /// `opentofu`, `terraform`, `etcd`, `kube-apiserver`, or a provider's type such as `aws`.
    pub name: String,
    pub version: String,
    pub path: PathBuf,
    /// `path`, `plugin directory`, `registry` or `conda-forge`.
    pub origin: String,
    pub sha256: String,
}
