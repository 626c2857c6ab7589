//! Runs a changed scenario, to see whether it still shows the finding.

use std::time::Duration;

use super::most::Attempt;
use crate::base::error::{ErrorKind, Result};
use crate::oracle::Finding;
use crate::run::drive::drive;
use crate::scenario::{Options, Scenario};
use crate::store::Store;

pub(super) struct Trial<'a> {
    /// The finding as the first run showed it.
    pub wanted: Finding,
    /// The finding as the last scenario that held has shown it.
    pub shown: Finding,
    /// The real time for a step that a change makes hang.
    pub patience: Duration,
    pub options: &'a Options,
    pub store: &'a Store,
    pub tell: &'a dyn Fn(&str),
    pub runs: usize,
}

impl Trial<'_> {
    pub fn holds(&mut self, doing: &str, candidate: &Scenario) -> Result<bool> {
        Ok(matches!(self.run(doing, candidate, &str::to_string)?, Attempt::Holds))
    }

    /// It holds if it is met, with the very same finding. A site may hold a name, which `original` gives as it first was.
    pub fn run(
        &mut self,
        doing: &str,
        candidate: &Scenario,
        original: &dyn Fn(&str) -> String,
    ) -> Result<Attempt> {
        self.runs += 1;
        (self.tell)(&format!("{doing}, run {}", self.runs));
        let mut candidate = candidate.clone();
        for step in &mut candidate.steps {
            step.budget.stop_after_real_time.get_or_insert(self.patience);
        }
        let outcome = match drive(&candidate, self.options, self.store, &()) {
            Ok(outcome) => outcome,
            Err(error) if error.kind() == ErrorKind::Internal => return Err(error),
            // A change may leave what the CLI refuses, or what asks for a provider that cannot be had.
            Err(error) => return Ok(Attempt::Fails(error.to_string())),
        };
        let is_wanted = |it: &Finding| {
            (it.kind, &it.step) == (self.wanted.kind, &self.wanted.step)
                && (it.is_same_bug(&self.wanted) || original(&it.site) == self.wanted.site)
        };
        let found = outcome.reportable().into_iter().find(is_wanted);
        let Some(found) = found.filter(|_| outcome.is_met()) else {
            let output = outcome.trace.steps.last().map_or("", |step| &step.output);
            let errors = output.find("Error: ").map_or("", |start| &output[start..]);
            return Ok(Attempt::Fails(format!("{}\n{errors}", outcome.problems().join("; "))));
        };
        self.shown = found;
        Ok(Attempt::Holds)
    }
}
