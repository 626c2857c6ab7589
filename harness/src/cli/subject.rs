//! What `provoke report` and `provoke bisect` begin with: one scenario, run until it shows a finding.

use std::path::PathBuf;

use indicatif::ProgressBar;
use regex::Regex;

use super::Binaries;
use super::console::{self, Console};
use crate::base::error::{Error, Result};
use crate::oracle::Finding;
use crate::oracle::bug::Bug;
use crate::oracle::outcome::Outcome;
use crate::report::terminal;
use crate::run::drive::drive;
use crate::scenario::{Options, Scenario};
use crate::store::Store;

/// How often a scenario is run for a finding that it expects, which may be a race.
const ATTEMPTS: usize = 3;

#[derive(clap::Args)]
pub(super) struct Subject {
    /// A scenario, or a plain Terraform folder
    pub path: PathBuf,
    /// Take the finding whose `kind: signature` matches, if there are several
    #[arg(long, value_name = "REGEX")]
    pub finding: Option<Regex>,
    #[command(flatten)]
    pub binaries: Binaries,
}

impl Subject {
    pub fn load(&self, console: &Console) -> Result<(Scenario, Options)> {
        let options = self.binaries.options();
        let mut scenarios = super::run::load_all(std::slice::from_ref(&self.path), &options)?;
        // A scenario may have others in folders of its own.
        if scenarios.len() > 1 {
            let several =
                Error::input(format!("{} holds {} scenarios", self.path.display(), scenarios.len()))
                    .remedy(format!("name one, such as {}", scenarios[0].name));
            scenarios = vec![super::run::load(&self.path, &options).map_err(|_| several)?];
        }
        options.check(&scenarios)?;
        console.warn_if_unsandboxed()?;
        let real_time = crate::sandbox::clock::unavailable().is_some();
        Ok((scenarios.remove(0), Options { real_time, ..options }))
    }

    /// Shows the run, and gives it with its finding. `otherwise` says what follows if there is none.
    pub fn find(
        &self,
        console: &Console,
        store: &Store,
        status: &ProgressBar,
        otherwise: &str,
    ) -> Result<Option<(Outcome, Finding)>> {
        let (scenario, options) = self.load(console)?;
        console::show(status, &format!("running {}", scenario.name));
        let run = || drive(&scenario, &options, store, &());
        let mut outcome = run()?;
        for _ in 1..Bug::expected(&scenario).map_or(1, |_| ATTEMPTS) {
            if outcome.main_finding(None).is_none() {
                outcome = run()?;
            }
        }
        let finding = outcome.main_finding(self.finding.as_ref());
        status.suspend(|| {
            console.print(&terminal::render(&outcome, console.verbosity()));
            if finding.is_none() {
                let such = if self.finding.is_some() { " that matches --finding" } else { "" };
                console.print(&format!("The scenario found nothing{such}, so {otherwise}.\n"));
            }
        });
        Ok(finding.map(|finding| (outcome, finding)))
    }
}
