//! `provoke fuzz` and `provoke merge`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ::console::style;
use indicatif::ProgressBar;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::console::{self, Console};
use super::result_files::ResultFiles;
use super::{Binaries, Exit};
use crate::error::{Context, Error, Result};
use crate::fuzz::campaign::{self, Watcher};
use crate::fuzz::case::Ran;
use crate::fuzz::corpus::Identity;
use crate::fuzz::summary::{Reported, Summary};
use crate::fuzz::{self, Only, Settings, Shard, merge};
use crate::oracle::show_time;
use crate::report::cases::{Case, Status};
use crate::report::terminal::{self, Verbosity};
use crate::report::text::line;
use crate::run::Options;
use crate::scenario::Scenario;

const EXAMPLES: &str = "\
Examples:
  provoke fuzz my/terraform/folder --time 10m --out out
  provoke fuzz scenarios/eks/healthy --only replies --step plan --out out
  provoke fuzz scenarios/eks/healthy --corpus corpus --shard 2/4 --out out";

/// Search for replies and configurations that break a provider, and write each finding as a scenario
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// A scenario or a plain Terraform folder that works
    path: PathBuf,
    /// Where the findings go
    #[arg(long, value_name = "DIR", default_value = "provoke-out")]
    out: PathBuf,
    /// How long to search. Shrinking and confirming come on top
    #[arg(long, default_value = "10m", value_parser = humantime::parse_duration)]
    time: Duration,
    /// Stop after this many cases
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// Makes the combinations repeatable; by default a random one, which the summary gives
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Change only the cloud's replies, or only the configuration
    #[arg(long)]
    only: Option<Only>,
    /// Change only what happens in this step
    #[arg(long, value_name = "NAME")]
    step: Option<String>,
    /// Stop at the first finding whose signature contains this, and report no other
    #[arg(long, value_name = "SIGNATURE")]
    hunt: Option<String>,
    /// A corpus to start from and add to. Its known findings are the baseline, and do not fail the run
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Do only the Kth of N parts of the work
    #[arg(long, value_name = "K/N", default_value_t)]
    shard: Shard,
    /// How many workers to run; by default one for each core
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Stop when the sweep of single changes is over
    #[arg(long)]
    sweep_only: bool,
    /// Do not trace the provider's coverage
    #[arg(long)]
    no_coverage: bool,
    /// Measure coverage, but do not build on the cases that add to it
    #[arg(long)]
    no_guidance: bool,
    #[command(flatten)]
    binaries: Binaries,
    #[command(flatten)]
    results: ResultFiles,
}

const MERGE_EXAMPLES: &str = "\
Examples:
  provoke merge shard-1 shard-2 --out all --junit fuzz.xml";

/// Join the findings and corpora of several runs of `provoke fuzz`
#[derive(clap::Args)]
#[command(after_help = MERGE_EXAMPLES)]
pub(super) struct MergeArguments {
    /// The runs' --out folders
    #[arg(required = true, value_name = "DIR")]
    inputs: Vec<PathBuf>,
    /// Where the joined results go
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    results: ResultFiles,
}

struct Terminal<'a> {
    console: &'a Console,
    status: ProgressBar,
    interrupted: Arc<AtomicBool>,
}

impl Watcher for Terminal<'_> {
    fn status(&self, status: &str) {
        console::show(&self.status, status);
    }

    fn tried(&self, case: &fuzz::case::Case, ran: &Ran, took: Duration) {
        if self.console.verbosity() < Verbosity::Exchanges {
            return;
        }
        let faults = case.faults.iter().map(|fault| format!("; {fault}"));
        let configs = [("create", &case.create), ("update", &case.update)];
        let configs =
            configs.into_iter().filter_map(|(verb, config)| Some(format!("; {verb} {}", config.as_ref()?)));
        let refusals =
            ran.refusals.iter().take(2).map(|refusal| format!("; error: {}", line(&refusal.text, 400)));
        let found = ran.symptom.iter().map(|it| format!("; {}: {}", it.finding.kind, it.finding.signature));
        let rest: String = faults.chain(configs).chain(refusals).chain(found).collect();
        let text = format!("{:5} ms {:?} {}{rest}", took.as_millis(), ran.reach, case.aim);
        self.status.suspend(|| self.console.print(&(line(&text, 4000) + "\n")));
    }

    fn found(&self, reported: &Reported) {
        if reported.confirmed && self.console.verbosity() > Verbosity::Quiet {
            self.status.suspend(|| self.console.print(&format!("found {}\n", title(&reported.identity()))));
        }
    }

    fn warn(&self, warning: &str) {
        self.status.suspend(|| self.console.warn(warning));
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}

/// Only the search stops at the first interrupt, so that the results are written. The second ends provoke.
fn catch_interrupts() -> Result<Arc<AtomicBool>> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, interrupted.clone())
            .and_then(|_| signal_hook::flag::register(signal, interrupted.clone()))
            .or_internal("cannot catch Ctrl-C")?;
    }
    Ok(interrupted)
}

pub(super) fn main(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let (scenario, options) = (Scenario::load(&arguments.path)?, arguments.binaries.options());
    options.check(std::slice::from_ref(&scenario))?;
    arguments.results.check()?;
    if std::path::absolute(&arguments.out).is_ok_and(|out| out == scenario.dir) {
        return Err(
            Error::input("--out is the folder that is fuzzed").remedy("give --out a folder of its own")
        );
    }
    console.warn_if_unsandboxed()?;
    let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let settings = Settings {
        time: arguments.time,
        cases: arguments.cases,
        seed: arguments.seed.unwrap_or_else(|| fastrand::u32(..).into()),
        out: arguments.out.clone(),
        corpus: arguments.corpus.clone(),
        only: arguments.only,
        step: arguments.step.clone(),
        hunt: arguments.hunt.clone(),
        shard: arguments.shard,
        jobs: arguments.jobs.unwrap_or(cores).get(),
        sweep_only: arguments.sweep_only,
        no_coverage: arguments.no_coverage,
        no_guidance: arguments.no_guidance,
        options,
    };
    let terminal = Terminal { console, status: console.status_line(), interrupted: catch_interrupts()? };
    let summary = campaign::run(&scenario, &settings, &console.store()?, &terminal)?;
    drop(terminal);
    conclude(
        &summary,
        &format!("provoke fuzz {}", scenario.name),
        &settings.options,
        &arguments.results,
        console,
    )
}

pub(super) fn merge(arguments: &MergeArguments, console: &Console) -> Result<Exit> {
    arguments.results.check()?;
    let summary = merge::merge(&arguments.inputs, &arguments.out, &|warning| console.warn(warning))?;
    conclude(&summary, "provoke fuzz", &Options::default(), &arguments.results, console)
}

fn title(Identity { kind, signature, location }: &Identity) -> String {
    let place = location.as_ref().map(|place| format!(" ({place})")).unwrap_or_default();
    line(&format!("{kind}: {signature}{place}"), 400)
}

fn figures(summary: &Summary) -> Vec<String> {
    let time = show_time(Duration::from_secs_f64(summary.search_seconds));
    let rate = summary.cases as f64 / summary.search_seconds.max(0.001);
    let mut lines =
        vec![format!("{} cases in {time}, {rate:.0} a second, with seed {}", summary.cases, summary.seed)];
    lines.extend(
        (summary.sweep_left > 0).then(|| format!("{} tasks of the sweep are left", summary.sweep_left)),
    );
    lines.extend(
        summary
            .coverage
            .iter()
            .map(|it| format!("reached {} of {} blocks; see coverage.tsv", it.reached, it.blocks)),
    );
    let shares = summary.schemas.iter().filter(|share| share.attributes > 0);
    lines.extend(
        shares.map(|it| format!("applied {} of {} attributes of {}", it.applied, it.attributes, it.resource)),
    );
    lines.extend(
        (summary.unexamined > 0)
            .then(|| format!("{} diffs are unexamined; a longer run takes more", summary.unexamined)),
    );
    lines
}

fn conclude(
    summary: &Summary,
    name: &str,
    options: &Options,
    results: &ResultFiles,
    console: &Console,
) -> Result<Exit> {
    let figures = figures(summary);
    let mut cases = vec![Case::new("search", Status::Passed, &figures.join("; "))];
    let mut text = String::new();
    for reported in &summary.findings {
        let (status, standing) = match (reported.confirmed, reported.new) {
            (true, true) => (Status::Failed, reported.belief.to_string()),
            (true, false) => (Status::Passed, format!("known; {}", reported.belief)),
            (false, _) => (
                Status::Skipped,
                format!("unconfirmed: shown in {} of {} runs", reported.reproduced, reported.runs),
            ),
        };
        let command = terminal::command(&reported.scenario.display().to_string(), options);
        if status == Status::Failed || console.verbosity() > Verbosity::Quiet {
            let title = if status == Status::Failed {
                style(title(&reported.identity())).magenta().bold()
            } else {
                style(title(&reported.identity()))
            };
            text += &format!("\n{title}\n  {standing}\n  {}\n", line(&command, 1000));
        }
        let details = [&reported.finding.evidence[..], &[command]].concat().join("\n");
        cases.push(Case { details, ..Case::new(&title(&reported.identity()), status, &standing) });
    }
    for fixed in &summary.fixed {
        let title = title(fixed);
        text += &format!("\n{} {title}\n", style("fixed").green());
        cases.push(Case::new(&title, Status::Passed, "fixed: its case no longer shows it"));
    }
    let count = |wanted: Status| cases[1..].iter().filter(|case| case.status == wanted).count();
    if console.verbosity() > Verbosity::Quiet {
        text += &figures.iter().map(|figure| format!("\n{}", line(figure, 400))).collect::<String>();
    }
    let known = count(Status::Passed) - summary.fixed.len();
    console.print(&format!(
        "{text}\n{} new, {known} known, {} unconfirmed\n",
        count(Status::Failed),
        count(Status::Skipped)
    ));
    console.json(&serde_json::to_value(summary).or_internal("cannot write the summary")?);
    results.write(name, &cases)?;
    Ok(if summary.has_news() { Exit::Found } else { Exit::Fine })
}
