//! How to run a scenario, beyond what it says itself.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;

use super::{Constraints, Given, Scenario, Source};

#[derive(Debug, Clone, Default)]
pub(crate) struct Options {
    /// Run each `fixed_in`, and ask whether the bug is gone.
    pub fixed: bool,
    /// No tap and no clock.
    pub plain: bool,
    pub real_time: bool,
    /// Keep a `TF_LOG` debug log of each step.
    pub debug_log: bool,
    pub providers: Vec<Override>,
    pub cli: Option<Override>,
    /// An OpenAPI document to serve, in place of any that the scenario names.
    pub openapi: Option<PathBuf>,
    /// Take the nearest release of a binary that cannot be had.
    pub nearest: bool,
    /// What the scenario's steps were given as it was loaded.
    pub variables: Vec<Given>,
    /// For some providers, by type or address, the release from which they are upgraded.
    pub upgrade_from: BTreeMap<String, String>,
}

/// `NAME=VERSION` or `NAME=PATH`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Override {
    pub name: String,
    pub choice: Choice,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Choice {
    Version(String),
    Path(PathBuf),
}

impl Source {
    /// Whether `name` is its type or its address.
    pub fn is_called(&self, name: &str) -> bool {
        name == self.name || Self::parse(name).as_ref() == Some(self)
    }
}

impl Override {
    /// Whether it names this provider, by type or by address.
    pub fn names(&self, source: &Source) -> bool {
        source.is_called(&self.name)
    }
}

impl FromStr for Override {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text
            .split_once('=')
            .filter(|(name, value)| !name.is_empty() && !value.is_empty())
            .ok_or("write NAME=VERSION or NAME=PATH, such as aws=6.46.0")?;
        let version = value.strip_prefix('v').unwrap_or(value);
        let choice = match semver::Version::parse(version) {
            Ok(_) => Choice::Version(version.into()),
            Err(_) if !value.contains('/') && Constraints::parse(version).is_some() => {
                return Err(format!("{value} is not a whole version: write three numbers, such as 6.46.0"));
            }
            Err(_) => Choice::Path(value.into()),
        };
        Ok(Self { name: name.into(), choice })
    }
}

impl std::fmt::Display for Override {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.choice {
            Choice::Version(version) => write!(f, "{}={version}", self.name),
            Choice::Path(path) => write!(f, "{}={}", self.name, path.display()),
        }
    }
}

impl Options {
    /// The words that ask `provoke run` for the same, but for the variables, which may be secrets.
    pub fn flags(&self) -> Vec<String> {
        let switches = [
            (self.fixed, "--fixed"),
            (self.plain, "--plain"),
            (self.real_time, "--real-time"),
            (self.nearest, "--nearest"),
        ];
        let switches = switches.into_iter().filter(|(given, _)| *given).map(|(_, flag)| flag.into());
        let cli = self.cli.iter().flat_map(|it| ["--cli".into(), it.to_string()]);
        let openapi = self.openapi.iter().flat_map(|it| ["--openapi".into(), it.display().to_string()]);
        let older =
            self.upgrade_from.iter().flat_map(|(name, it)| ["--upgrade-from".into(), format!("{name}={it}")]);
        switches
            .chain(older)
            .chain(cli)
            .chain(openapi)
            .chain(self.providers.iter().flat_map(|it| ["--provider".into(), it.to_string()]))
            .collect()
    }

    /// Whether `--fixed` has another build to run for this scenario.
    pub fn has_fix_for(&self, scenario: &Scenario) -> bool {
        scenario.providers.iter().any(|provider| provider.fixed_in.is_some())
            || scenario.cli.as_ref().is_some_and(|cli| cli.fixed_in.is_some())
            || !self.providers.is_empty()
            || self.cli.is_some()
    }
}
