//! `provoke run`.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use indicatif::ProgressBar;
use serde_json::{Value, json};

use super::console::{self, Console};
use super::result_files::ResultFiles;
use super::{Binaries, Exit, snapshots};
use crate::base::error::{Context, Error, ErrorKind, Result};
use crate::base::json::FORMAT;
use crate::oracle::outcome::Outcome;
use crate::report::cases::{self, Case};
use crate::report::snapshot_files::SnapshotFiles;
use crate::report::{json, terminal, text};
use crate::run::drive::{Progress, drive};
use crate::sandbox::clock;
use crate::scenario::{Options, Scenario, Step, discover};
use crate::store::Store;

const EXAMPLES: &str = "\
Examples:
  provoke run my/terraform/folder                    Apply, plan and destroy against the mocks
  provoke run folder --upgrade-from aws=5.100.0      See what an upgrade would plan
  provoke run crash --fixed --provider aws=./build   Check a fix
  provoke run scenarios -j 2 --snapshots snapshots   Check a suite against its snapshots";

/// Run scenarios, and say whether each does what it expects
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Scenarios, folders to search for them, or plain Terraform folders
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Ask whether the bug is gone, on each `fixed_in` or on the build that --provider names
    #[arg(long)]
    fixed: bool,
    /// Leave out the tap and the clock, to show that a finding is not provoke's doing
    #[arg(long)]
    plain: bool,
    /// Wait out the providers' sleeps
    #[arg(long)]
    real_time: bool,
    /// Write each step's TF_LOG debug log, and the state from before it, to this folder
    #[arg(long, value_name = "DIR")]
    debug_log: Option<PathBuf>,
    #[command(flatten)]
    binaries: Binaries,
    #[command(flatten)]
    files: ResultFiles,
    #[command(flatten)]
    snapshots: snapshots::Flags,
    /// How many scenarios to run at once
    #[arg(short, long, default_value = "1", value_name = "N")]
    jobs: std::num::NonZeroUsize,
}

/// How one scenario went. Its trace is not kept.
enum ScenarioResult {
    Judged {
        met: bool,
        json: Value,
        case: Case,
    },
    /// It has no fixed release for `--fixed` to run.
    NotAsked,
    Failed(Error),
}

const NO_FIX: &str = "it names no fixed release";

struct Status<'a>(&'a ProgressBar, &'a str);

impl Progress for Status<'_> {
    fn step_begins(&self, step: &Step) {
        console::show(self.0, &format!("{}: {}", self.1, step.name));
    }
}

pub(super) fn load_all(paths: &[PathBuf], options: &Options) -> Result<Vec<Scenario>> {
    discover(paths)?.iter().map(|dir| load(dir, options)).collect()
}

pub(super) fn load(path: &Path, options: &Options) -> Result<Scenario> {
    Scenario::load_with(path, &options.variables)?.upgraded_from(&options.upgrade_from)
}

/// A scenario that does not load, by its name.
type Unloaded = (String, Error);

/// One bad scenario does not keep the others from running.
fn load_each(arguments: &Arguments) -> Result<(Vec<Scenario>, Vec<Unloaded>)> {
    let (mut scenarios, mut unloaded) = (Vec::new(), Vec::new());
    for dir in discover(&arguments.paths)? {
        match load(&dir, &arguments.binaries.options()) {
            Ok(scenario) => scenarios.push(scenario),
            Err(error) => unloaded.push((dir.display().to_string(), error)),
        }
    }
    Ok((scenarios, unloaded))
}

pub(super) fn main(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let (scenarios, unloaded) = load_each(arguments)?;
    let mut results =
        Vec::from_iter(unloaded.iter().map(|(name, error)| (&**name, ScenarioResult::Failed(error.clone()))));
    let write_files = |results: &[(&str, ScenarioResult)]| {
        arguments.files.check()?;
        arguments
            .files
            .write("provoke run", &Vec::from_iter(results.iter().map(|(name, ran)| case(name, ran))))
    };
    if let (true, Some((_, first))) = (scenarios.is_empty(), unloaded.first()) {
        unloaded.iter().skip(1).for_each(|(_, error)| console.error(error));
        return write_files(&results).and(Err(first.clone()));
    }
    unloaded.iter().for_each(|(_, error)| console.error(error));
    results.extend(scenarios.iter().map(|it| &*it.name).zip(run_all(&scenarios, arguments, console)?));
    let exit = summarise(&results, unloaded.first().map(|(_, error)| error), console);
    write_files(&results).map(|()| exit)
}

/// The results, in the order of the scenarios.
fn run_all(scenarios: &[Scenario], arguments: &Arguments, console: &Console) -> Result<Vec<ScenarioResult>> {
    let Arguments { fixed, plain, real_time, .. } = *arguments;
    let logs = arguments.debug_log.as_deref();
    if logs.is_some() && scenarios.len() > 1 {
        return Err(Error::input("--debug-log keeps the logs of one scenario").remedy("name only one"));
    }
    let mut options =
        Options { fixed, plain, real_time, debug_log: logs.is_some(), ..arguments.binaries.options() };
    options.check(scenarios)?;
    arguments.files.check()?;
    let snapshots = arguments.snapshots.files(scenarios, fixed)?;
    console.warn_if_unsandboxed()?;
    if let Some(reason) = clock::unavailable().filter(|_| !plain && !real_time) {
        warn_of_real_time(console, &reason);
        options.real_time = true;
    }
    let store = console.store()?;
    let (queue, results) = (Mutex::new(scenarios.iter().enumerate()), Mutex::new(Vec::new()));
    let status = console.status_line();
    std::thread::scope(|scope| {
        for _ in 0..arguments.jobs.get().min(scenarios.len()) {
            scope.spawn(|| {
                while let Some((index, scenario)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                    let ran = run_one(scenario, &options, &store, console, &status, logs, snapshots.as_ref());
                    results.lock().expect("pushing does not panic").push((index, ran));
                }
            });
        }
    });
    drop(status);
    let mut results = results.into_inner().expect("pushing does not panic");
    results.sort_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, ran)| ran).collect())
}

fn case(name: &str, ran: &ScenarioResult) -> Case {
    match ran {
        ScenarioResult::Judged { case, .. } => case.clone(),
        ScenarioResult::NotAsked => Case::new(name, cases::Status::Skipped, NO_FIX),
        ScenarioResult::Failed(error) if error.kind() == ErrorKind::Machine => {
            Case::new(name, cases::Status::Skipped, &error.summary())
        }
        ScenarioResult::Failed(error) => Case::new(name, cases::Status::Failed, &error.summary()),
    }
}

fn warn_of_real_time(console: &Console, reason: &str) {
    console.warn(&format!("running in real time, without the virtual clock: {reason}"));
}

fn run_one(
    scenario: &Scenario,
    options: &Options,
    store: &Store,
    console: &Console,
    status: &ProgressBar,
    logs: Option<&Path>,
    snapshots: Option<&SnapshotFiles>,
) -> ScenarioResult {
    if options.fixed && !options.has_fix_for(scenario) {
        return ScenarioResult::NotAsked;
    }
    let outcome = drive(scenario, options, store, &Status(status, &scenario.name))
        .and_then(|outcome| logs.map_or(Ok(()), |dir| write_logs(&outcome, dir)).map(|()| outcome));
    status.disable_steady_tick();
    status.suspend(|| match outcome {
        Ok(outcome) => {
            if let Some(reason) = outcome.trace.steps.iter().find_map(|step| step.clock_failure.as_ref()) {
                warn_of_real_time(console, reason);
            }
            if let Some(step) = outcome.refused_unasked().filter(|_| options.fixed && outcome.is_met()) {
                console.warn(&format!(
                    "{}: step {:?} fails before any resource is planned or read, so this may say nothing of the bug",
                    scenario.name, step.name
                ));
            }
            console.print(&terminal::render(&outcome, console.verbosity()));
            let mut json = json::scenario(&outcome);
            let met = match snapshots.filter(|_| outcome.is_met()) {
                Some(files) => snapshots::check(files, &outcome, &mut json, console),
                None => Ok(outcome.is_met()),
            };
            met.inspect_err(|error| console.error(error)).map_or_else(ScenarioResult::Failed, |met| {
                let mut case = Case::of(&outcome);
                if met != outcome.is_met() {
                    (case.status, case.message) =
                        (cases::Status::Failed, "its snapshot differs or is missing".into());
                }
                ScenarioResult::Judged { met, json, case }
            })
        }
        Err(error) => {
            console.print(&format!("{}: skipped\n", text::line(&scenario.name, 400)));
            console.error(&error);
            ScenarioResult::Failed(error)
        }
    })
}

/// Writes `1-create.log`, `2-resize.log` with `2-resize.tfstate`, and so on.
fn write_logs(outcome: &Outcome, dir: &Path) -> Result<()> {
    let failed = format!("cannot write the debug logs to {}", dir.display());
    std::fs::create_dir_all(dir).or_machine(&failed)?;
    for (index, (step, trace, _)) in outcome.steps().enumerate() {
        let name = step.name.replace(|c: char| !c.is_alphanumeric(), "-");
        for (ending, text) in [("log", &trace.debug_log), ("tfstate", &trace.state_before)] {
            if !text.is_empty() {
                std::fs::write(dir.join(format!("{}-{name}.{ending}", index + 1)), text)
                    .or_machine(&failed)?;
            }
        }
    }
    Ok(())
}

/// `unloaded` is the error of the first scenario that did not load.
fn summarise(results: &[(&str, ScenarioResult)], unloaded: Option<&Error>, console: &Console) -> Exit {
    let entry = |(name, ran): &(&str, ScenarioResult)| match ran {
        ScenarioResult::Judged { json, .. } => json.clone(),
        ScenarioResult::NotAsked => json::skipped(name, NO_FIX),
        ScenarioResult::Failed(error) => json::skipped(name, &error.summary()),
    };
    let mut object = json!({"format": FORMAT, "scenarios": Value::from_iter(results.iter().map(entry))});
    if let Some(error) = unloaded {
        object["error"] = error.summary().into();
    }
    console.json(&object);
    let count = |wanted| {
        results
            .iter()
            .filter(|(_, ran)| matches!(ran, ScenarioResult::Judged { met, .. } if *met == wanted))
            .count()
    };
    let (met, unmet) = (count(true), count(false));
    if results.len() > 1 {
        console.print(&format!("{met} met, {unmet} unmet, {} skipped\n", results.len() - met - unmet));
    }
    let failed = |kind| {
        results.iter().any(|(_, ran)| matches!(ran, ScenarioResult::Failed(error) if error.kind() == kind))
    };
    match () {
        () if failed(ErrorKind::Internal) => Exit::Broken,
        () if failed(ErrorKind::Input) => Exit::BadInput,
        () if unmet > 0 => Exit::Found,
        () if failed(ErrorKind::Machine) => Exit::Skipped,
        () => Exit::Fine,
    }
}
