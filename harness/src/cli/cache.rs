//! `provoke cache`.

use std::time::Duration;

use clap::Subcommand;
use indicatif::HumanBytes;
use serde_json::{Value, json};

use super::{Console, Exit};
use crate::base::error::Result;
use crate::base::json::FORMAT;
use crate::store::Cached;

const EXAMPLES: &str = "\
Examples:
  provoke cache list
  provoke cache prune --unused-for 2weeks";

/// List or prune the downloaded binaries
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List each binary with its size and its last use
    List,
    /// Remove the binaries, modules and schemas that no run has used lately
    Prune {
        /// How long they must have gone unused, such as 12h or 2weeks
        #[arg(long, default_value = "30days", value_name = "DURATION")]
        unused_for: humantime::Duration,
        /// Remove them however recently they were used
        #[arg(long, conflicts_with = "unused_for")]
        all: bool,
    },
}

pub(super) fn main(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let store = console.store()?;
    let (binaries, field, place) = match arguments.action {
        Action::List => (store.list()?, "binaries", "in"),
        Action::Prune { unused_for, all } => {
            (store.prune(if all { Duration::ZERO } else { *unused_for })?, "removed", "removed from")
        }
    };
    let width = |of: fn(&Cached) -> &String| binaries.iter().map(|it| of(it).len()).max().unwrap_or(0);
    let (names, versions) = (width(|it| &it.binary.name), width(|it| &it.binary.version));
    for cached @ Cached { binary, size, .. } in &binaries {
        let (size, day) = (HumanBytes(*size).to_string(), &last_use(cached)[..10]);
        let (name, version, origin) = (&binary.name, &binary.version, &binary.origin);
        console.print(&format!("{name:names$}  {version:versions$}  {size:>10}  used {day}  {origin}\n"));
    }
    let bytes = binaries.iter().map(|cached| cached.size).sum();
    let (count, dir) = (binaries.len(), store.cache_dir().display());
    let noun = if count == 1 { "binary" } else { "binaries" };
    console.print(&format!("{count} {noun}, {}, {place} {dir}\n", HumanBytes(bytes)));
    let entries: Vec<Value> = binaries.iter().map(entry).collect();
    console.json(&json!({"format": FORMAT, "dir": dir.to_string(), "bytes": bytes, field: entries}));
    Ok(Exit::Fine)
}

fn last_use(cached: &Cached) -> String {
    humantime::format_rfc3339_seconds(cached.last_used.max(std::time::UNIX_EPOCH)).to_string()
}

fn entry(cached @ Cached { binary, size, .. }: &Cached) -> Value {
    json!({
        "name": binary.name,
        "version": binary.version,
        "origin": binary.origin,
        "sha256": binary.sha256,
        "path": binary.path.to_string_lossy(),
        "bytes": size,
        "last_used": last_use(cached),
    })
}
