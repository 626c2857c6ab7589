//! The `provoke` command: arguments, terminal output and exit codes.

mod bisect;
mod cache;
mod completions;
mod console;
mod doctor;
mod fuzz;
mod fuzz_output;
mod hidden;
mod import;
mod init;
mod list;
mod report;
mod report_families;
mod result_files;
mod run;
mod serve;
mod snapshots;
mod subject;
mod variables;

use std::io::Write;
use std::panic::AssertUnwindSafe;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use crate::base::error::Result;
use crate::base::text::{escaped, is_unsafe};
use crate::scenario::{Options, Override};
use console::Console;

const EXAMPLES: &str = "\
Examples:
  provoke run scenarios/eks/cluster-without-created-at   Reproduce a crash
  provoke run my/terraform/folder                        Apply, plan and destroy against the mocks
  provoke run scenarios --fixed --provider aws=./build   Check a fix

Exit status: 0 met, or nothing found; 1 unmet, or something found; 2 bad arguments or scenario;
3 this machine cannot run it; 4 provoke itself failed.";

/// Reproduces and finds crashes in Terraform and OpenTofu providers, against mock clouds that misbehave on
/// purpose.
#[derive(Parser)]
#[command(name = "provoke", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    console: Console,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Arguments),
    Fuzz(fuzz::Arguments),
    Merge(fuzz::MergeArguments),
    Import(import::Arguments),
    Report(report::Arguments),
    Bisect(bisect::Arguments),
    List(list::Arguments),
    Serve(serve::Arguments),
    Init(init::Arguments),
    Doctor(doctor::Arguments),
    Cache(cache::Arguments),
    Completions(completions::Arguments),
}

/// The flags that replace a binary, a cloud or a variable.
#[derive(Args, Default)]
struct Binaries {
    /// Use another release of a provider, or a local build
    #[arg(long = "provider", value_name = "NAME=VERSION|PATH")]
    providers: Vec<Override>,
    /// Use another CLI: opentofu or terraform
    #[arg(long, value_name = "NAME=VERSION|PATH")]
    cli: Option<Override>,
    /// Apply on this release of a provider, then plan on the one under test
    #[arg(long, value_name = "NAME=VERSION", value_parser = crate::scenario::older_release)]
    upgrade_from: Vec<(String, String)>,
    /// Take the nearest release of each binary that cannot be had
    #[arg(long)]
    nearest: bool,
    #[command(flatten)]
    variables: variables::Variables,
    /// Serve the API that an OpenAPI 3 document describes, in JSON or YAML
    #[arg(long, value_name = "FILE")]
    openapi: Option<std::path::PathBuf>,
}

impl Binaries {
    fn options(&self) -> Options {
        Options {
            providers: self.providers.clone(),
            cli: self.cli.clone(),
            openapi: self.openapi.clone(),
            nearest: self.nearest,
            upgrade_from: self.upgrade_from.iter().cloned().collect(),
            variables: self.variables.0.clone(),
            ..Options::default()
        }
    }
}

/// How a command ends when it has said all that there is to say.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Fine = 0,
    /// Unmet, or the fuzzer found something.
    Found = 1,
    BadInput = 2,
    /// This machine cannot run it.
    Skipped = 3,
    /// provoke itself failed.
    Broken = 4,
    /// What tells `git bisect run` to skip a commit.
    Untestable = 125,
}

fn dispatch(Arguments { command, console }: &Arguments) -> Result<Exit> {
    match command {
        Command::Run(arguments) => run::main(arguments, console),
        Command::Fuzz(arguments) => fuzz::main(arguments, console),
        Command::Merge(arguments) => fuzz::merge(arguments, console),
        Command::Import(arguments) => import::main(arguments, console),
        Command::Report(arguments) => report::main(arguments, console),
        Command::Bisect(arguments) => bisect::main(arguments, console),
        Command::List(arguments) => list::main(arguments, console),
        Command::Serve(arguments) => serve::main(arguments, console),
        Command::Init(arguments) => init::main(arguments, console),
        Command::Doctor(_) => Ok(doctor::main(console)),
        Command::Cache(arguments) => cache::main(arguments, console),
        Command::Completions(arguments) => Ok(completions::main(arguments, console)),
    }
}

/// The object of a command that has no result.
fn failure(error: &str) -> serde_json::Value {
    serde_json::json!({"format": crate::base::json::FORMAT, "error": error})
}

/// The whole of the `provoke` command.
pub fn main() -> ExitCode {
    if let Some(code) = hidden::main() {
        return code;
    }
    if let Ok(own) = std::env::current_exe() {
        crate::sandbox::set_own_binary(&own);
    }
    let arguments = Arguments::try_parse().unwrap_or_else(|refusal| {
        if refusal.use_stderr() && std::env::args_os().any(|word| word == "--json") {
            let text = refusal.to_string();
            let cause: Vec<_> =
                text.split("\n\n").next().unwrap_or_default().split_whitespace().skip(1).collect();
            let _ = writeln!(std::io::stdout(), "{}", failure(&cause.join(" ")));
        }
        // The refusal quotes the arguments, and in colour it would pass their escape sequences on.
        if refusal.use_stderr() && std::env::args_os().any(|word| word.to_string_lossy().contains(is_unsafe))
        {
            let _ = write!(std::io::stderr(), "{}", escaped(&refusal.to_string()));
            std::process::exit(refusal.exit_code());
        }
        refusal.exit()
    });
    arguments.console.install();
    // A panic has printed its message by now, and is provoke's own failure.
    match std::panic::catch_unwind(AssertUnwindSafe(|| {
        dispatch(&arguments).and_then(|exit| arguments.console.check_printed().map(|()| exit))
    })) {
        Ok(Ok(exit)) => ExitCode::from(exit as u8),
        Ok(Err(error)) => {
            arguments.console.error(&error);
            arguments.console.json(&failure(&error.summary()));
            ExitCode::from(error.exit_code())
        }
        Err(_) => {
            arguments.console.json(&failure("provoke itself failed, as standard error shows"));
            ExitCode::from(Exit::Broken as u8)
        }
    }
}
