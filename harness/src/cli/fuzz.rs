//! `provoke fuzz` and `provoke merge`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use super::fuzz_output::{Terminal, conclude};
use super::result_files::ResultFiles;
use super::{Binaries, Console, Exit};
use crate::base::error::{Error, Result};
use crate::fuzz::{Only, Settings, Shard, campaign, merge};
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
    let terminal = Terminal::new(console)?;
    let summary = campaign::run(&scenario, &settings, &console.store()?, &terminal)?;
    drop(terminal);
    conclude(&summary, &format!("provoke fuzz {}", scenario.name), &arguments.results, console)
}

pub(super) fn merge(arguments: &MergeArguments, console: &Console) -> Result<Exit> {
    arguments.results.check()?;
    let summary = merge::merge(&arguments.inputs, &arguments.out, &|warning| console.warn(warning))?;
    conclude(&summary, "provoke fuzz", &arguments.results, console)
}
