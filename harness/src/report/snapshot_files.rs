//! Checks and records the files that insta keeps for [`Outcome::snapshot`], without cargo.

use std::collections::BTreeMap;
use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use similar::TextDiff;

use crate::base::error::{Context, Error, Result};
use crate::oracle::outcome::Outcome;
use crate::scenario::Scenario;

/// insta needs a header, and compares only what follows it.
const NEW_HEADER: &str = "---\nsource: provoke run --snapshots\n---\n";

/// The snapshot file of each scenario's folder.
pub(crate) struct SnapshotFiles {
    files: BTreeMap<PathBuf, PathBuf>,
    update: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Comparison {
    Same,
    Recorded,
    Missing,
    /// A unified diff from the file to the run.
    Differs(String),
}

impl SnapshotFiles {
    pub fn new(dir: &Path, scenarios: &[Scenario], fixed: bool, update: bool) -> Result<Self> {
        if dir.exists() && !dir.is_dir() {
            return Err(Error::input(format!("--snapshots names {}, which is not a folder", dir.display())));
        }
        let absolute = std::path::absolute(dir).or_input("--snapshots names no folder")?;
        let beside = absolute.parent().and_then(|parent| parent.canonicalize().ok());
        let mut owners = BTreeMap::new();
        for scenario in scenarios {
            let mut file = dir.join(name(&scenario.dir, beside.as_deref())).into_os_string();
            file.push(if fixed { "@fixed.snap" } else { ".snap" });
            if let Some(other) = owners.insert(PathBuf::from(&file), scenario) {
                let (first, second, file) = (&other.name, &scenario.name, file.display());
                return Err(Error::input(format!("{first} and {second} would share the snapshot {file}"))
                    .remedy("rename one, or give each its own --snapshots"));
            }
        }
        Ok(Self { files: owners.into_iter().map(|(file, it)| (it.dir.clone(), file)).collect(), update })
    }

    pub fn compare(&self, outcome: &Outcome) -> Result<(&Path, Comparison)> {
        let file = &self.files[&outcome.scenario.dir];
        Ok((file, compare(file, &outcome.snapshot(), self.update)?))
    }
}

/// The path below the nearest `scenarios` folder, or else below the folder that holds the snapshots, or else
/// the last name. It does not depend on how the scenario was named on the command line.
fn name<'a>(scenario: &'a Path, beside: Option<&Path>) -> &'a Path {
    let parents = || scenario.ancestors().skip(1);
    let is_above_snapshots = |dir: &Path| beside.is_some_and(|it| it != dir && it.starts_with(dir));
    let root = parents()
        .find(|dir| dir.ends_with("scenarios") && !is_above_snapshots(dir))
        .or_else(|| parents().find(|dir| Some(*dir) == beside))
        .or_else(|| parents().next());
    root.and_then(|root| scenario.strip_prefix(root).ok()).unwrap_or(Path::new("root"))
}

fn compare(file: &Path, new: &str, update: bool) -> Result<Comparison> {
    let stored = match fs::read_to_string(file) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => None,
        read => Some(read.or_input(format!("cannot read {}", file.display()))?),
    };
    let stored = stored.map(|text| text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
    let (header, old) = match &stored {
        None if !update => return Ok(Comparison::Missing),
        None => (NEW_HEADER, ""),
        Some(text) => {
            let end = text.find("\n---\n").filter(|_| text.starts_with("---\n")).ok_or_else(|| {
                Error::input(format!("{} is not a snapshot: it has no header", file.display()))
                    .remedy("remove it, and record it again with --update")
            })?;
            text.split_at(end + "\n---\n".len())
        }
    };
    if old.trim_end() == new.trim_end() {
        return Ok(Comparison::Same);
    }
    if !update {
        return Ok(Comparison::Differs(TextDiff::from_lines(old, new).unified_diff().to_string()));
    }
    replace(file, &format!("{header}{new}")).or_machine(format!("cannot write {}", file.display()))?;
    Ok(Comparison::Recorded)
}

/// In one step, so that a full disk leaves the old snapshot whole.
fn replace(file: &Path, text: &str) -> std::io::Result<()> {
    let dir = file.parent().unwrap_or(file);
    fs::create_dir_all(dir)?;
    let mut staged =
        tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(dir)?;
    staged.write_all(text.as_bytes())?;
    staged.persist(file).map(drop).map_err(|failure| failure.error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_follows_the_scenarios_folder_or_else_the_snapshots_folder() {
        for (scenario, beside, expected) in [
            ("/repo/scenarios/eks/v1.2", "/repo", "eks/v1.2"),
            ("/repo/scenarios/eks/a", "/elsewhere", "eks/a"),
            ("/repo/crashes/a", "/repo", "crashes/a"),
            ("/scenarios/repo/crashes/a", "/scenarios/repo", "crashes/a"),
            ("/repo/a", "/repo/a", "a"),
        ] {
            assert_eq!(name(Path::new(scenario), Some(Path::new(beside))), Path::new(expected));
        }
    }

    #[test]
    fn an_update_keeps_the_header_and_line_ends_make_no_difference() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("a.snap");
        fs::write(&file, "---\r\nsource: tests/scenarios.rs\r\n---\r\nold\r\n").unwrap();
        assert_eq!(compare(&file, "old\n", false).unwrap(), Comparison::Same);
        assert_eq!(compare(&file, "new\n", true).unwrap(), Comparison::Recorded);
        assert_eq!(fs::read_to_string(&file).unwrap(), "---\nsource: tests/scenarios.rs\n---\nnew\n");
    }

    #[test]
    fn a_file_that_is_no_snapshot_is_never_replaced() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("a.snap");
        fs::write(&file, "notes\n").unwrap();
        assert!(compare(&file, "new\n", true).unwrap_err().to_string().contains("no header"));
        assert_eq!(fs::read_to_string(&file).unwrap(), "notes\n");
    }
}
