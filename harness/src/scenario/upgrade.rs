//! The steps that `--upgrade-from` stands for.

use std::collections::BTreeMap;

use super::{Choice, Command, Format, Override, Scenario, Step};
use crate::base::error::{Error, Result};

/// Reads the value of `--upgrade-from`.
pub(crate) fn older_release(text: &str) -> Result<(String, String), String> {
    match text.parse().map_err(|why: String| why.replace(" or NAME=PATH", ""))? {
        Override { name, choice: Choice::Version(version) } => Ok((name, version)),
        _ => Err("the older provider must be a release, such as aws=5.100.0".into()),
    }
}

impl Step {
    /// Another command with the same inputs, and nothing else of this step.
    pub fn followed_by(&self, name: &str, command: Command) -> Self {
        let Self { variables, var_files, env, .. } = self.clone();
        Self { name: name.into(), command, variables, var_files, env, ..Self::default() }
    }
}

impl Scenario {
    /// Its steps up to the last apply on the `older` releases, with no fault, and then a plan on its own.
    pub fn upgraded_from(mut self, older: &BTreeMap<String, String>) -> Result<Self> {
        if older.is_empty() {
            return Ok(self);
        }
        let last = self.steps.iter().rposition(|step| step.command == Command::Apply).ok_or_else(|| {
            Error::input(format!("--upgrade-from needs a step that applies, and {} has none", self.name))
                .remedy("add one, or give each step its `versions`")
        })?;
        self.steps.truncate(last + 1);
        for step in &mut self.steps {
            step.faults.clear();
            step.expects.clear();
            step.plans.clear();
            step.versions.extend(older.clone());
        }
        let mut plan = self.steps[last].followed_by("plan", Command::Plan);
        plan.targets.clone_from(&self.steps[last].targets);
        while self.steps.iter().any(|step| step.name == plan.name) {
            plan.name += " again";
        }
        self.steps.push(plan);
        let releases = Vec::from_iter(older.iter().map(|(name, version)| format!("{name} {version}")));
        let title = format!("Upgrade from {}", releases.join(" and "));
        Ok(Self { format: Format::Two, title, scale: None, ..self })
    }
}
