//! `provoke fuzz` and `provoke merge`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use super::fuzz_output::{Terminal, conclude};
use super::result_files::ResultFiles;
use super::{Binaries, Console, Exit};
use crate::base::error::{Error, Result};
use crate::fuzz::config::examples::Examples;
use crate::fuzz::provider_block::ProviderBlock;
use crate::fuzz::selection::{Hunt, Selection};
use crate::fuzz::whole::WholeProvider;
use crate::fuzz::{Only, Settings, Shard, campaign, merge};
use crate::scenario::{Format, Scenario};

const LEAST_CONFIRM_TIME: Duration = Duration::from_secs(5 * 60);

const EXAMPLES: &str = "\
Examples:
  provoke fuzz --provider aws=6.46.0 --time 10m --out out
  provoke fuzz --provider google=./terraform-provider-google --types 'google_container_*' --examples website
  provoke fuzz --provider kubernetes=3.1.0 --upgrade-from kubernetes=2.38.0 --only history
  provoke fuzz my/terraform/folder --time 10m --out out
  provoke fuzz scenarios/eks/healthy --only replies --step plan --out out
  provoke fuzz scenarios/eks/healthy --corpus corpus --shard 2/4 --out out";

/// Search for replies and configurations that break a provider, and write each finding as a scenario
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// A scenario or a plain Terraform folder that works. Without one, the whole of --provider is fuzzed
    #[arg(required_unless_present = "providers")]
    path: Option<PathBuf>,
    /// With no folder, fuzz only the types that match, such as 'aws_s3_*'. May be repeated
    #[arg(long, value_name = "GLOB", conflicts_with = "path")]
    types: Vec<String>,
    /// With no folder, only find how far each type gets
    #[arg(long, conflicts_with_all = ["path", "hunt"])]
    survey: bool,
    /// With no folder, a file with the provider's block, in place of the settings that provoke would guess
    #[arg(long, value_name = "FILE", conflicts_with = "path")]
    provider_block: Option<PathBuf>,
    /// Take values from the .tf and Markdown files in this folder
    #[arg(long, value_name = "DIR")]
    examples: Option<PathBuf>,
    /// Where the findings go
    #[arg(long, value_name = "DIR", default_value = "provoke-out")]
    out: PathBuf,
    /// How long to search. Shrinking and confirming come on top
    #[arg(long, default_value = "10m", value_parser = humantime::parse_duration)]
    time: Duration,
    /// How long shrinking and confirming may take; by default a quarter more than --time, and at least 5m
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    confirm_time: Option<Duration>,
    /// Stop after this many cases
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// Makes the combinations repeatable; by default a random one, which the summary gives
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Change only the cloud's replies, only the configuration, or only what happens to a resource over time
    #[arg(long)]
    only: Option<Only>,
    /// Change only what happens in this step
    #[arg(long, value_name = "NAME", requires = "path")]
    step: Option<String>,
    /// Stop at the first finding whose signature contains this, and report no other. A whole stack trace will do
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
    let options = arguments.binaries.options();
    let whole;
    let mut scenario = match &arguments.path {
        Some(path) => Scenario::load_with(path, &options.variables)?,
        None => {
            whole = WholeProvider::new(&options)?;
            whole.scenario.clone()
        }
    };
    if !options.upgrade_from.is_empty() || arguments.only == Some(Only::History) {
        scenario.format = Format::Two;
    }
    options.check(std::slice::from_ref(&scenario))?;
    arguments.results.check()?;
    if std::path::absolute(&arguments.out).is_ok_and(|out| out == scenario.dir) {
        return Err(
            Error::input("--out is the folder that is fuzzed").remedy("give --out a folder of its own")
        );
    }
    console.warn_if_unsandboxed()?;
    let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let usual_confirm_time = arguments.time.saturating_add(arguments.time / 4).max(LEAST_CONFIRM_TIME);
    let examples =
        arguments.examples.as_ref().map(|dir| Examples::read(dir, &|warning| console.warn(warning)));
    let settings = Settings {
        time: arguments.time,
        confirm_time: arguments.confirm_time.unwrap_or(usual_confirm_time),
        cases: arguments.cases,
        seed: arguments.seed.unwrap_or_else(|| fastrand::u32(..).into()),
        out: arguments.out.clone(),
        corpus: arguments.corpus.clone(),
        only: arguments.only,
        step: arguments.step.clone(),
        hunt: arguments.hunt.as_deref().map(Hunt::new).transpose()?,
        shard: arguments.shard,
        jobs: arguments.jobs.unwrap_or(cores).get(),
        sweep_only: arguments.sweep_only,
        no_coverage: arguments.no_coverage,
        no_guidance: arguments.no_guidance,
        options,
        whole: arguments
            .path
            .is_none()
            .then(|| Selection::new(arguments.types.clone(), arguments.hunt.as_deref())),
        provider_block: arguments.provider_block.as_deref().map(ProviderBlock::read).transpose()?,
        survey: arguments.survey,
        examples: examples.transpose()?.unwrap_or_default(),
    };
    let terminal = Terminal::new(console)?;
    let summary = campaign::run(&scenario, &settings, &console.store()?, &terminal)?;
    drop(terminal);
    conclude(
        &summary,
        &arguments.out,
        &format!("provoke fuzz {}", scenario.name),
        &arguments.results,
        console,
    )
}

pub(super) fn merge(arguments: &MergeArguments, console: &Console) -> Result<Exit> {
    arguments.results.check()?;
    let summary = merge::merge(&arguments.inputs, &arguments.out, &|warning| console.warn(warning))?;
    conclude(&summary, &arguments.out, "provoke fuzz", &arguments.results, console)
}
