//! Takes out of a scenario whatever its finding does not need.

mod cuts;
mod parts;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::base::error::{Error, Result};
use crate::base::scratch::Scratch;
use crate::scenario::Scenario;
use cuts::{Cut, Original};

/// Fewer cuts than this cost no more runs one at a time than together.
const WORTH_GROUPING: usize = 4;

#[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
pub(crate) struct Shrinking {
    /// How many steps, faults, resources and so on have gone.
    pub dropped: BTreeMap<&'static str, usize>,
    /// Whether the configuration was first written anew, as one file.
    pub flattened: bool,
    pub runs: usize,
    /// Whether every cut was tried before the time ran out.
    pub finished: bool,
}

impl Shrinking {
    /// Such as `1 step, 3 resources`.
    pub fn list(&self) -> String {
        let items = self.dropped.iter().map(|(noun, count)| match count {
            1 => format!("1 {noun}"),
            _ => format!("{count} {noun}s"),
        });
        items.reduce(|all, item| format!("{all}, {item}")).unwrap_or("nothing".into())
    }
}

/// Writes to the new folder `to` the least of `scenario` for which `holds`. The finding is in the last step.
/// Only the run without what nothing uses may begin after `time`.
pub(crate) fn shrink(
    scenario: &Scenario,
    to: &Path,
    time: Duration,
    holds: &mut dyn FnMut(&Scenario) -> Result<bool>,
) -> Result<(Scenario, Shrinking)> {
    let copy = Scratch::new()?;
    scenario.save(copy.path())?;
    let original = Original::new(Scenario { dir: copy.path().into(), ..scenario.clone() })?;
    let result = Shrinking { finished: true, ..Shrinking::default() };
    let (made, refuted) = Default::default();
    let mut search =
        Search { original: &original, holds, started: Instant::now(), time, made, refuted, result };
    // One run does this, however short the time.
    let unused = original.unused();
    if !unused.is_empty() {
        search.run(&unused)?;
    }
    let mut ranks: BTreeMap<cuts::Rank, Vec<Cut>> = BTreeMap::new();
    for cut in original.cuts() {
        ranks.entry(cut.rank()).or_default().push(cut);
    }
    // A cut can free another, as an attribute does the resource that it refers to.
    loop {
        let before = search.made.len();
        ranks.values().try_for_each(|cuts| search.try_all(cuts))?;
        if search.made.len() == before {
            break;
        }
    }
    let Search { made, mut result, .. } = search;
    for cut in made.iter().filter(|cut| !made.iter().any(|other| other != *cut && other.includes(cut))) {
        *result.dropped.entry(cut.noun()).or_default() += 1;
    }
    let shrunk = original.write_without(&made, to)?;
    Ok((shrunk.ok_or_else(|| Error::internal("the shrunk scenario does not load"))?, result))
}

struct Search<'a> {
    original: &'a Original,
    holds: &'a mut dyn FnMut(&Scenario) -> Result<bool>,
    started: Instant,
    time: Duration,
    made: Vec<Cut>,
    /// The cuts that a run has shown to lose the finding. They are not worth a second run.
    refuted: BTreeSet<Cut>,
    result: Shrinking,
}

impl Search<'_> {
    /// Makes as many of `cuts` as it can: all at once, or else half by half.
    fn try_all(&mut self, cuts: &[Cut]) -> Result<()> {
        let is_open =
            |cut: &&Cut| !self.refuted.contains(cut) && !self.made.iter().any(|it| it.includes(cut));
        let cuts: Vec<Cut> = cuts.iter().filter(is_open).cloned().collect();
        let together = cuts.len() == 1 || cuts.len() >= WORTH_GROUPING;
        if cuts.is_empty() || (together && self.attempt(&cuts)?) || cuts.len() == 1 {
            return Ok(());
        }
        let (first, second) = cuts.split_at(cuts.len() / 2);
        self.try_all(second)?;
        self.try_all(first)
    }

    fn attempt(&mut self, cuts: &[Cut]) -> Result<bool> {
        if self.started.elapsed() >= self.time {
            self.result.finished = false;
            return Ok(false);
        }
        self.run(cuts)
    }

    fn run(&mut self, cuts: &[Cut]) -> Result<bool> {
        let (all, folder) = ([&self.made, cuts].concat(), Scratch::new()?);
        let Some(candidate) = self.original.write_without(&all, folder.path())? else { return Ok(false) };
        self.result.runs += 1;
        let holds = (self.holds)(&candidate)?;
        match cuts {
            _ if holds => self.made = all,
            [only] => drop(self.refuted.insert(only.clone())),
            _ => {}
        }
        Ok(holds)
    }
}
