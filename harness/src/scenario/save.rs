//! Writes a scenario as a folder that needs nothing outside itself.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::config::local_module;
use super::declarations::Module;
use super::files::{copy_file, copy_folder, copy_into, create_folder};
use super::{CliName, FILE_NAME, LOCK_FILE, Scenario, hcl_value, read_text};
use crate::base::error::{Context, Result};

/// Where a saved scenario keeps the local modules that lay outside the original.
const OUTSIDE: &str = "outside-modules";

/// Where a saved scenario has a file, which may have lain outside the original.
pub(super) fn place(file: &Path) -> &Path {
    file.file_name().filter(|_| file.is_absolute()).map_or(file, Path::new)
}

impl Scenario {
    /// Writes a folder that loads as this scenario, with its state, its lock file and all its local modules.
    pub fn save(&self, to: &Path) -> Result<()> {
        copy_folder(&self.dir, to)?;
        let lock = Some(Path::new(LOCK_FILE)).filter(|lock| self.dir.join(lock).is_file());
        for file in [self.state.as_deref(), self.openapi.as_deref(), lock].into_iter().flatten() {
            let copy = to.join(place(file));
            create_folder(copy.parent().unwrap_or(to))?;
            copy_file(&self.dir.join(file), &copy)?;
        }
        let mut modules = Modules {
            to,
            cli: self.cli.as_ref().map(|cli| cli.name).unwrap_or_default(),
            copies: vec![(canonical(&self.dir)?, PathBuf::new())],
            visited: BTreeSet::new(),
        };
        for root in self.steps.iter().filter_map(|step| step.config.as_deref()).chain([Path::new("")]) {
            modules.gather(&canonical(&self.dir.join(root))?, &tidy(root))?;
        }
        write(&to.join(FILE_NAME), &self.to_hcl())
    }
}

struct Modules<'a> {
    to: &'a Path,
    cli: CliName,
    /// Each folder copied so far, and its place within `to`.
    copies: Vec<(PathBuf, PathBuf)>,
    visited: BTreeSet<PathBuf>,
}

impl Modules<'_> {
    /// Copies the modules that `dir` calls, and points its own copy, at `place`, to them.
    fn gather(&mut self, dir: &Path, place: &Path) -> Result<()> {
        if !self.visited.insert(place.into()) {
            return Ok(());
        }
        let module = Module::read(dir, self.cli)?;
        for source in module.of_kind("module").filter_map(|call| call.get("source")) {
            let Some(called) = local_module(dir, source)? else { continue };
            let called_place = self.place_of(&called)?;
            let path = relative(place, &called_place);
            if tidy(Path::new(&path)) != tidy(Path::new(&source.text)) {
                let file = self.to.join(place).join(source.file_name());
                let (old, new) = (hcl_value(&source.text.as_str().into()), hcl_value(&path.into()));
                write(&file, &read_text(&file)?.replace(&old, &new))?;
            }
            self.gather(&called, &called_place)?;
        }
        Ok(())
    }

    fn place_of(&mut self, dir: &Path) -> Result<PathBuf> {
        let mut places =
            self.copies.iter().filter_map(|(from, place)| Some(place.join(dir.strip_prefix(from).ok()?)));
        // A module under `.terraform` is within a copied folder, and yet was left out.
        if let Some(place) = places.find(|place| self.to.join(place).is_dir()) {
            return Ok(tidy(&place));
        }
        let name = dir.file_name().unwrap_or_default().to_string_lossy();
        let place = Path::new(OUTSIDE).join(format!("{}-{name}", self.copies.len()));
        copy_into(dir, self.to, &place)?;
        self.copies.push((dir.into(), place.clone()));
        Ok(place)
    }
}

/// The module source that leads from one folder to another.
fn relative(from: &Path, to: &Path) -> String {
    let shared = from.iter().zip(to).take_while(|(left, right)| left == right).count();
    let down: PathBuf = to.iter().skip(shared).collect();
    match from.iter().count() - shared {
        0 => format!("./{}", down.display()),
        up => format!("{}{}", "../".repeat(up), down.display()),
    }
}

fn tidy(path: &Path) -> PathBuf {
    path.iter().filter(|part| *part != ".").collect()
}

fn canonical(path: &Path) -> Result<PathBuf> {
    path.canonicalize().or_input(format_args!("cannot read {}", path.display()))
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).or_machine(format_args!("cannot write {}", path.display()))
}
