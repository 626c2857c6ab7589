//! A configuration folder with its modules, and where they go in the sandbox.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::base::error::{Context, Result};
use crate::base::scratch::Scratch;
use crate::scenario::{CliName, Config, Format, Scenario, code_in, copy_entry, files_above};
use crate::store::Store;
use crate::trace::Binary;

/// A configuration folder, read.
pub(super) struct Folder {
    pub name: PathBuf,
    dir: PathBuf,
    pub config: Config,
    modules: Option<PathBuf>,
    /// The local modules, and the other files and folders that it reads, as far as they are outside it.
    above: Vec<PathBuf>,
}

pub(super) fn read_folders(scenario: &Scenario, cli: CliName) -> Result<Vec<Folder>> {
    let mut names = vec![PathBuf::new()];
    for name in scenario.steps.iter().filter_map(|step| step.config.clone()) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let read = |name: PathBuf| {
        let dir =
            scenario.dir.join(&name).canonicalize().or_input(format!("cannot read {}", name.display()))?;
        let config = Config::read_as(cli, &dir, None)?;
        let mut above = config.local_modules.clone();
        for module in config.local_modules.iter().chain([&dir]).filter(|_| scenario.format == Format::Two) {
            above.extend(files_above(&dir, module)?.into_iter().flat_map(|reference| reference.paths));
        }
        above.retain(|path| !path.starts_with(&dir));
        above.sort();
        // A folder brings all that is within it.
        above.dedup_by(|later, earlier| {
            later.starts_with(&*earlier) && !later.iter().any(|it| it == ".terraform")
        });
        Ok(Folder { config, name, dir, modules: None, above })
    };
    names.into_iter().map(read).collect()
}

impl Folder {
    /// How many folders above itself its local modules and its files reach.
    pub(super) fn reach(&self) -> usize {
        let above = |module: &PathBuf| self.dir.ancestors().position(|ancestor| module.starts_with(ancestor));
        self.above.iter().filter_map(above).max().unwrap_or(0)
    }

    /// Where it and its modules go, for it to stand at `work`.
    pub(super) fn copies(&self, work: &Path) -> Vec<(PathBuf, PathBuf)> {
        let place = |module: &PathBuf| {
            let mut pairs = self.dir.ancestors().zip(work.ancestors()).skip(1);
            pairs.find_map(|(real, copy)| Some((module.clone(), copy.join(module.strip_prefix(real).ok()?))))
        };
        let installed =
            self.modules.iter().map(|modules| (modules.clone(), work.join(super::rig::STAGED_MODULES)));
        self.above
            .iter()
            .filter_map(place)
            .chain([(self.dir.clone(), work.into())])
            .chain(installed)
            .collect()
    }

    /// Its own code and that of all its modules.
    pub(super) fn code(&self) -> Result<String> {
        let installed = self.modules.iter().flat_map(|modules| {
            // A module's package has examples and tests that no call reaches.
            let is_used = |entry: &walkdir::DirEntry| {
                entry.file_type().is_dir()
                    && !["examples", "test", "tests"].iter().any(|it| entry.file_name() == *it)
            };
            WalkDir::new(modules).into_iter().filter_entry(is_used).flatten().map(|entry| entry.into_path())
        });
        let mut all = String::new();
        for dir in installed.chain(self.config.local_modules.clone()).chain([self.dir.clone()]) {
            all.extend(code_in(&dir)?.into_iter().map(|(_, code)| code + "\n"));
        }
        Ok(all)
    }

    pub(super) fn install_modules(
        &mut self,
        store: &Store,
        cli: &Binary,
        name: CliName,
        work: &Path,
    ) -> Result<()> {
        if self.config.remote_modules.is_empty() {
            return Ok(());
        }
        let key = format!("{} {:?} {:?}", cli.sha256, self.config.remote_modules, self.config.module_calls);
        let modules = match store.cached_modules(&key) {
            Some(modules) => modules,
            None => {
                let scratch = Scratch::new()?;
                let root = scratch.path().join(work);
                self.copies(&root).iter().try_for_each(|(from, to)| copy_entry(from, to))?;
                store.modules(cli, &root, &key)?
            }
        };
        self.config = Config::read_as(name, &self.dir, Some(&modules))?;
        self.modules = Some(modules);
        Ok(())
    }
}
