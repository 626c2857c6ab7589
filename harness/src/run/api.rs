//! Running a scenario from another crate's tests.

use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::oracle::outcome::Outcome;
use crate::run::drive::drive;
use crate::scenario::{Options, Override, Scenario};
use crate::store::Store;

/// One run of a scenario, as `provoke run` makes it.
///
/// The sandbox is a subcommand of the `provoke` command, which is found through `PROVOKE_BIN` or PATH.
///
/// ```no_run
/// let outcome = provoke::Run::new("scenarios/eks/cluster-without-created-at").run()?;
/// assert!(outcome.findings().any(|finding| finding.kind == provoke::Kind::Panic));
/// # Ok::<(), provoke::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Run {
    path: PathBuf,
    options: Options,
    providers: Vec<String>,
    cli: Option<String>,
}

impl Run {
    /// A run of the scenario, or the plain configuration, in the folder `path`.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().into(), options: Options::default(), providers: Vec::new(), cli: None }
    }

    /// Asks whether the bug is gone, as `--fixed` does.
    pub fn fixed(mut self, fixed: bool) -> Self {
        self.options.fixed = fixed;
        self
    }

    /// Leaves out the tap and the clock, as `--plain` does.
    pub fn plain(mut self, plain: bool) -> Self {
        self.options.plain = plain;
        self
    }

    /// Leaves out the clock, as `--real-time` does.
    pub fn real_time(mut self, real_time: bool) -> Self {
        self.options.real_time = real_time;
        self
    }

    /// Replaces a provider with another version, or with the build at a path.
    pub fn provider(mut self, name: &str, version_or_path: &str) -> Self {
        self.providers.push(format!("{name}={version_or_path}"));
        self
    }

    /// Replaces the CLI. The name is `opentofu` or `terraform`.
    pub fn cli(mut self, name: &str, version_or_path: &str) -> Self {
        self.cli = Some(format!("{name}={version_or_path}"));
        self
    }

    /// Fetches what the scenario needs, and runs it. An unmet scenario is an [`Outcome`], not an error.
    pub fn run(&self) -> Result<Outcome> {
        let parse = |text: &String| text.parse::<Override>().map_err(Error::input);
        let options = Options {
            providers: self.providers.iter().map(parse).collect::<Result<_>>()?,
            cli: self.cli.as_ref().map(parse).transpose()?,
            ..self.options.clone()
        };
        let scenario = Scenario::load(&self.path)?;
        options.check(std::slice::from_ref(&scenario))?;
        if let Some(warning) = crate::sandbox::warning()? {
            static SAID: std::sync::Once = std::sync::Once::new();
            SAID.call_once(|| eprintln!("provoke: {warning}"));
        }
        drive(&scenario, &options, &Store::open()?, &())
    }
}

/// Names the `provoke` command for this process, in place of `PROVOKE_BIN` and PATH. The first call counts.
pub fn use_command(path: impl AsRef<Path>) {
    crate::sandbox::set_own_binary(path.as_ref());
}
