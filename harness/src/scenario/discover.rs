//! Finds the scenarios under the paths that a user names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::FILE_NAME;
use super::declarations::has_configuration;
use super::files::entries;
use super::load::is_scenario;
use super::names::nearest_file;
use crate::base::error::{Context, Error, Result};

/// The scenario folders at or under `paths`, sorted, each once. A plain folder counts only if it is named.
pub(crate) fn discover(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        let (folder, before) = (folder_of(path)?, found.len());
        if has_configuration(&folder) {
            found.push(folder);
        } else {
            search(folder, &mut BTreeSet::new(), &mut found)?;
        }
        if found.len() == before {
            return Err(Error::input(format!("found no scenario in {}", path.display())).remedy(format!(
                "name a folder that holds .tf files, or that has a {FILE_NAME} at or under it"
            )));
        }
    }
    if found.is_empty() {
        return Err(Error::input("no scenario was named").remedy("name a scenario's folder"));
    }
    found.sort();
    let mut seen = BTreeSet::new();
    found.retain(|folder| seen.insert(folder.canonicalize().unwrap_or_else(|_| folder.clone())));
    Ok(found)
}

fn search(dir: PathBuf, visited: &mut BTreeSet<PathBuf>, found: &mut Vec<PathBuf>) -> Result<()> {
    // Links are followed, so a folder can turn up again.
    if !visited.insert(dir.canonicalize().or_input(format_args!("cannot read {}", dir.display()))?) {
        return Ok(());
    }
    if is_scenario(&dir) {
        found.push(dir);
        return Ok(());
    }
    for name in entries(&dir)? {
        if !name.as_encoded_bytes().starts_with(b".") && name != "target" && dir.join(&name).is_dir() {
            search(dir.join(name), visited, found)?;
        }
    }
    Ok(())
}

/// The folder that `path` stands for, without a trailing slash.
pub(super) fn folder_of(path: &Path) -> Result<PathBuf> {
    let metadata = path.metadata().or_input(format_args!("cannot read {}", path.display()));
    if metadata.map_err(|error| error.remedy(nearest_file(path)))?.is_dir() {
        return Ok(path.components().collect());
    }
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if !path.ends_with(FILE_NAME) {
        return Err(Error::input(format!("{} is neither a folder nor a {FILE_NAME}", path.display()))
            .remedy(format!("name its folder: {}", parent.display())));
    }
    Ok(parent.into())
}
