//! Writes a scenario as a folder that needs nothing outside itself.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

use super::config::local_module;
use super::declarations::Module;
use super::files::{copy_entry, copy_file, copy_folder, copy_into, create_folder};
use super::{
    CliName, FILE_NAME, Format, LOCK_FILE, OutsideFolder, Scenario, Step, code_in, files_above, hcl_value,
    outputs_in, read_text,
};
use crate::base::error::{Context, Result};

/// Where a saved scenario keeps the local modules that lay outside the original.
const OUTSIDE: &str = "outside-modules";
/// The same for the files that the configuration reads, and for the folders whose state it reads.
const OUTSIDE_FILES: &str = "outside-files";
const OUTSIDE_FOLDERS: &str = "outside-folders";

/// Where a saved scenario has a file, which may have lain outside the original.
pub(super) fn place(file: &Path) -> &Path {
    file.file_name().filter(|_| file.is_absolute()).map_or(file, Path::new)
}

pub(super) fn place_of_outside(outside: &OutsideFolder) -> PathBuf {
    if !outside.has_state && !outside.config.starts_with("..") {
        return outside.config.clone();
    }
    let named = outside.config.components().filter(|part| matches!(part, Component::Normal(_)));
    let named = Some(PathBuf::from_iter(named)).filter(|it| it.file_name().is_some());
    Path::new(OUTSIDE_FOLDERS).join(named.unwrap_or("above".into()))
}

/// A configuration with those outputs of a state that `code` names. Their values are variables, which a bundle's
/// redaction knows how to judge.
fn outputs_alone(state: &Path, code: &str) -> Result<String> {
    let words = BTreeSet::from_iter(code.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it)));
    let blocks = |(name, output): (String, Value)| {
        let value = hcl_value(&output["value"]).replace('\n', "\n  ");
        let sensitive = if output["sensitive"] == true { "  sensitive = true\n" } else { "" };
        format!(
            "variable \"stored_{name}\" {{\n  default = {value}\n{sensitive}}}\n\n\
             output \"{name}\" {{\n  value = var.stored_{name}\n{sensitive}}}\n\n"
        )
    };
    Ok(outputs_in(state)?.into_iter().filter(|(name, _)| words.contains(name.as_str())).map(blocks).collect())
}

impl Scenario {
    /// The values that the steps are given, as text.
    pub(crate) fn inputs(&self) -> String {
        let of_step = |step: &Step| {
            let files = step.var_files.iter().filter_map(|file| read_text(&self.dir.join(file)).ok());
            format!("{:#}\n{}\n", json!([step.variables, step.env]), String::from_iter(files))
        };
        self.steps.iter().map(of_step).collect()
    }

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
            takes_files: self.format == Format::Two,
            code: self.inputs(),
        };
        let (stored, applied): (Vec<_>, Vec<_>) =
            self.steps.iter().flat_map(Step::outside_folders).partition(|outside| outside.has_state);
        for outside in applied {
            modules.add_outside(&canonical(&self.dir.join(&outside.config))?, outside)?;
        }
        for root in self.steps.iter().filter_map(|step| step.config.as_deref()).chain([Path::new("")]) {
            let (dir, place) = (canonical(&self.dir.join(root))?, tidy(root));
            modules.gather(&dir, &place, (&dir, &place))?;
        }
        for outside in stored {
            let place = to.join(place_of_outside(outside));
            create_folder(&place)?;
            write(
                &place.join("outputs.tf"),
                &outputs_alone(&self.dir.join(&outside.config), &modules.code)?,
            )?;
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
    /// Whether a run has the files above the folder.
    takes_files: bool,
    /// The steps' inputs, and the code of the modules so far.
    code: String,
}

impl Modules<'_> {
    fn add_outside(&mut self, dir: &Path, outside: &OutsideFolder) -> Result<()> {
        let place = tidy(&place_of_outside(outside));
        if self.copies[0].0.starts_with(dir) {
            // A folder above the scenario holds all its other folders too.
            for (file, _) in code_in(dir)? {
                copy_entry(&file, &self.to.join(&place).join(file.file_name().unwrap_or_default()))?;
            }
        } else if outside.config.starts_with("..") {
            copy_into(dir, self.to, &place)?;
            self.copies.push((dir.into(), place.clone()));
        }
        if dir.join(LOCK_FILE).is_file() {
            copy_file(&dir.join(LOCK_FILE), &self.to.join(&place).join(LOCK_FILE))?;
        }
        self.gather(dir, &place, (dir, &place))
    }

    /// Copies the files that `dir` reads from above its root module, and points its own copy to them.
    fn gather_files(&self, dir: &Path, place: &Path, (root, root_place): (&Path, &Path)) -> Result<()> {
        for reference in files_above(root, dir)? {
            let placed = |path: &Path| {
                Path::new(OUTSIDE_FILES)
                    .join(path.strip_prefix(&reference.repository).unwrap_or(Path::new("")))
            };
            // What is within a copied folder stays where it is.
            if reference.top.starts_with(&self.copies[0].0) {
                continue;
            }
            reference
                .paths_named_in(&self.code)
                .into_iter()
                .try_for_each(|path| copy_entry(path, &self.to.join(placed(path))))?;
            let start = if reference.is_from_module { place } else { root_place };
            let ascent = format!("{}/", relative(start, &tidy(&placed(&reference.top))));
            let file = self.to.join(place).join(reference.file.file_name().unwrap_or_default());
            let moved = reference.written.replacen(&reference.ascent, &ascent, 1);
            write(&file, &read_text(&file)?.replace(&reference.written, &moved))?;
        }
        Ok(())
    }

    /// Copies the modules that `dir` calls, and points its own copy, at `place`, to them. `root` is the same pair for
    /// the root module.
    fn gather(&mut self, dir: &Path, place: &Path, root: (&Path, &Path)) -> Result<()> {
        if !self.visited.insert(place.into()) {
            return Ok(());
        }
        if self.takes_files {
            self.code.extend(code_in(dir)?.into_iter().map(|(_, code)| code));
            self.gather_files(dir, place, root)?;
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
            self.gather(&called, &called_place, root)?;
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
