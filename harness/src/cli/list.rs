//! `provoke list`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::run::load_all;
use super::{Console, Exit};
use crate::base::error::{ErrorKind, Result};
use crate::base::json::FORMAT;
use crate::report::text;
use crate::run::Wanted;
use crate::scenario::{Options, Scenario};
use crate::store::Store;

const EXAMPLES: &str = "\
Examples:
  provoke list scenarios";

/// List scenarios, and say which of them this machine cannot run
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Scenarios, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// Why a run would be skipped.
fn obstacle(scenario: &Scenario, options: &Options, store: &Store) -> Result<Option<String>> {
    match Wanted::of(scenario, options)?.check(scenario, store) {
        Ok(()) => Ok(None),
        Err(error) if error.kind() == ErrorKind::Machine => Ok(Some(error.summary())),
        Err(error) => Err(error),
    }
}

pub(super) fn main(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let store = console.store()?;
    let mut entries = Vec::new();
    for scenario in load_all(&arguments.paths, &Options::default())? {
        console.print(&format!(
            "{}: {}\n",
            text::line(&scenario.name, 400),
            text::line(&scenario.title, 400)
        ));
        let mut runs: Vec<Value> = Vec::new();
        for fixed in [false, true] {
            let options = Options { fixed, ..Options::default() };
            if fixed && !options.has_fix_for(&scenario) {
                continue;
            }
            let skipped = obstacle(&scenario, &options, &store)?;
            if let Some(reason) = &skipped {
                let flag = if fixed { " with --fixed" } else { "" };
                console.print(&format!("  cannot run{flag}: {}\n", text::line(reason, 600)));
            }
            runs.push(json!({"fixed": fixed, "skipped": skipped}));
        }
        let wanted = Wanted::of(&scenario, &Options::default())?;
        entries.push(json!({
            "name": scenario.name,
            "title": scenario.title,
            "report": scenario.report,
            "nightly": scenario.nightly,
            "providers": wanted.providers.iter().map(|(source, _)| source.to_string()).collect::<Vec<_>>(),
            "runs": runs,
        }));
    }
    console.json(&json!({"format": FORMAT, "scenarios": entries}));
    Ok(Exit::Fine)
}
