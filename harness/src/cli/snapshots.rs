//! `provoke run --snapshots`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Console;
use crate::base::error::Result;
use crate::oracle::outcome::Outcome;
use crate::report::snapshot_files::{Comparison, SnapshotFiles};
use crate::report::text;
use crate::scenario::Scenario;

#[derive(clap::Args)]
pub(super) struct Flags {
    /// Compare each met scenario with its snapshot in this folder. A difference makes it unmet
    #[arg(long, value_name = "DIR")]
    snapshots: Option<PathBuf>,
    /// Record the snapshots that differ or are missing
    #[arg(long, requires = "snapshots")]
    update: bool,
}

impl Flags {
    pub fn files(&self, scenarios: &[Scenario], fixed: bool) -> Result<Option<SnapshotFiles>> {
        self.snapshots.as_ref().map(|dir| SnapshotFiles::new(dir, scenarios, fixed, self.update)).transpose()
    }
}

/// Says whether a met scenario stays met, and notes the result in its JSON `entry`.
pub(super) fn check(
    files: &SnapshotFiles,
    outcome: &Outcome,
    entry: &mut Value,
    console: &Console,
) -> Result<bool> {
    let (file, comparison) = files.compare(outcome)?;
    let (status, diff) = match &comparison {
        Comparison::Same => ("same", ""),
        Comparison::Recorded => ("recorded", ""),
        Comparison::Missing => ("missing", ""),
        Comparison::Differs(diff) => ("differs", diff.as_str()),
    };
    let file = file.to_string_lossy();
    entry["snapshot"] = json!({"file": file, "status": status});
    let holds = matches!(comparison, Comparison::Same | Comparison::Recorded);
    if comparison != Comparison::Same {
        console.print(&format!("snapshot {}: {status}\n", text::line(&file, 4096)));
    }
    if !holds {
        entry["verdict"] = "unmet".into();
        let lines: String = diff.lines().map(|line| format!("  {}\n", text::line(line, 400))).collect();
        console.print(&format!("{lines}so the scenario is unmet; if the run is right, add --update\n"));
    }
    Ok(holds)
}
