//! From a run to the least scenario that shows its finding, with nothing of the user's that the finding can do without.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::most::{Attempt, most};
use super::neutral::{neutralise, words_in};
use super::secrets::Secrets;
use super::shrink::{Shrinking, shrink};
use super::trial::Trial;
use super::{Destination, SCENARIO, flat, pin};
use crate::base::error::{Context, Result};
use crate::base::scratch::Scratch;
use crate::oracle::Finding;
use crate::oracle::bug::Bug;
use crate::oracle::outcome::Outcome;
use crate::run::Prepared;
use crate::scenario::{FILE_NAME, Options, Scenario, copy_entry, files_under, plain_text};
use crate::store::Store;

/// A change that makes a step hang gets this long, or five times the whole first run.
const LEAST_PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Reduced {
    /// Holds the scenario.
    _folder: Scratch,
    /// It expects the finding in its last step.
    pub scenario: Scenario,
    pub finding: Finding,
    pub options: Options,
    pub(super) secrets: Secrets,
    pub shrinking: Option<Shrinking>,
    /// The user's literals that had to stay, as they now stand.
    pub kept: Vec<String>,
}

/// `finding` is one of `first`. A `shrink_time` of zero keeps every block. `out` is left out of the scenario.
pub(crate) fn reduce(
    first: &Outcome,
    finding: &Finding,
    shrink_time: Duration,
    out: &Destination,
    store: &Store,
    tell: &dyn Fn(&str),
) -> Result<Reduced> {
    let (folder, options) = (Scratch::new()?, pin::local_builds(&first.options));
    let job = Prepared::new(&first.scenario, &first.options, store)?.job;
    let mut scenario = pin::expectations(first, finding);
    pin::versions(&mut scenario, &job);
    let whole = folder.path().join("whole");
    scenario.save(&whole)?;
    out.remove_copy(&scenario.dir, &whole)?;
    let mut scenario = Scenario::load(&whole)?;
    let mut secrets = Secrets::of(&scenario, first, store)?;

    let step = scenario.steps.last().map(|last| last.name.clone()).unwrap_or_default();
    let (wanted, patience) = (Finding { step, ..finding.clone() }, LEAST_PATIENCE.max(first.wall_time * 5));
    let mut trial =
        Trial { shown: wanted.clone(), wanted, patience, options: &options, store, tell, runs: 0 };
    let mut shrinking = None;
    if !shrink_time.is_zero() {
        let flat = flat::flatten(first, finding, &scenario, &job, store, folder.path(), &mut trial)?;
        let mut holds = |candidate: &Scenario| trial.holds("shrinking", candidate);
        let from = flat.as_ref().unwrap_or(&scenario);
        let (shrunk, result) = shrink(from, &folder.path().join("shrunk"), shrink_time, &mut holds)?;
        (scenario, shrinking) =
            (shrunk, Some(Shrinking { flattened: flat.is_some(), runs: trial.runs, ..result }));
    }
    let mut scenario = without_needless_files(&scenario, &folder.path().join("needed"), &mut trial)?;
    let job = Prepared::new(&scenario, &options, store)?.job;
    pin::versions(&mut scenario, &job);
    save_steps(&scenario)?;

    secrets.scrub_folder(&scenario.dir)?;
    trial.wanted.site = secrets.redactor.text(&trial.wanted.site);
    let scenario =
        Scenario::load(&scenario.dir).map_err(|error| secrets.does_not_reproduce(&error.to_string()))?;
    let (to, mut complaint) = (folder.path().join(SCENARIO), String::new());
    let kept = neutralise(&scenario, &to, &mut |candidate, original| {
        let attempt = trial.run("replacing literals", candidate, original)?;
        if let Attempt::Fails(why) = &attempt {
            complaint.clone_from(why);
        }
        Ok(attempt)
    })?;
    let kept = kept.ok_or_else(|| secrets.does_not_reproduce(&complaint))?;

    let (mut scenario, shown) = (Scenario { name: SCENARIO.into(), ..Scenario::load(&to)? }, trial.shown);
    scenario.title = format!("{}: {}", shown.kind, shown.signature);
    let stated = Bug::of(&Finding { step: finding.step.clone(), ..shown.clone() }, &first.scenario).expect;
    // The user's pattern stays only if it says no more than the signature does.
    let words = words_in(stated.matches.as_deref().unwrap_or_default());
    let is_neutral = words.iter().all(|word| shown.signature.contains(word.as_str()));
    let expect = if is_neutral { stated } else { Bug::of(&shown, &scenario).expect };
    if let Some(last) = scenario.steps.last_mut() {
        last.expects = vec![expect];
    }
    save_steps(&scenario)?;
    let mut options = options.clone();
    options.providers.retain(|given| job.providers.iter().any(|used| given.names(&used.source)));
    Ok(Reduced { _folder: folder, scenario, finding: shown, options, secrets, shrinking, kept })
}

fn save_steps(scenario: &Scenario) -> Result<()> {
    fs::write(scenario.dir.join(FILE_NAME), scenario.to_hcl()).or_machine("cannot write a scenario")
}

/// Leaves out every file but the code that the finding can do without. One that has to stay and is no text cannot be made
/// neutral, so it is emptied if it can be.
fn without_needless_files(scenario: &Scenario, to: &Path, trial: &mut Trial) -> Result<Scenario> {
    let (files, code) = (files_under(&scenario.dir)?, scenario.code_files()?);
    let write = |gone: &BTreeSet<PathBuf>, emptied: &BTreeSet<PathBuf>, to: &Path| {
        for file in files.iter().filter(|file| !gone.contains(*file)) {
            copy_entry(&scenario.dir.join(file), &to.join(file))?;
            if emptied.contains(file) {
                fs::write(to.join(file), "").or_machine("cannot write a scenario")?;
            }
        }
        Ok(Scenario { dir: to.into(), ..scenario.clone() })
    };
    let unread = BTreeSet::from_iter(scenario.unread_files()?);
    let is_named = |file: &PathBuf, complaint: &str| complaint.contains(&*file.to_string_lossy());
    let mut search = |changes: Vec<PathBuf>,
                      write: &dyn Fn(&BTreeSet<PathBuf>, &Path) -> Result<Scenario>| {
        let mut attempt = |made: &BTreeSet<PathBuf>| {
            let folder = Scratch::new()?;
            trial.run("leaving out files", &write(made, folder.path())?, &str::to_string)
        };
        if changes.is_empty() { Ok(Some(BTreeSet::new())) } else { most(changes, &mut attempt, &is_named) }
    };
    let own =
        [&scenario.state, &scenario.recording, &scenario.openapi, &scenario.corrections, &scenario.shapes];
    let is_own = |file: &PathBuf| own.iter().copied().flatten().any(|it| to.join(it) == to.join(file));
    let mut others = files.clone();
    others.retain(|file| !code.contains(file) && !is_own(file) && file.as_os_str() != FILE_NAME);
    // Those that are likely to be needed stand together.
    others.sort_by_key(|file| !unread.contains(file));
    // If the finding comes and goes, the later runs say so.
    let gone = search(others.clone(), &|gone, to| write(gone, &BTreeSet::new(), to))?.unwrap_or(unread);
    let is_text =
        |file: &PathBuf| fs::read(scenario.dir.join(file)).ok().and_then(|it| plain_text(&it)).is_some();
    others.retain(|file| !gone.contains(file) && !is_text(file));
    let emptied = search(others, &|emptied, to| write(&gone, emptied, to))?;
    write(&gone, &emptied.unwrap_or_default(), to)
}
