//! A configuration folder with its modules, and where they go in the sandbox.

use std::path::{Path, PathBuf};

use crate::base::error::{Context, Result};
use crate::base::scratch::Scratch;
use crate::scenario::{CliName, Config, Scenario, copy_folder};
use crate::store::Store;
use crate::trace::Binary;

/// A configuration folder, read.
pub(super) struct Folder {
    pub name: PathBuf,
    dir: PathBuf,
    pub config: Config,
    modules: Option<PathBuf>,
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
        Ok(Folder { config: Config::read_as(cli, &dir, None)?, name, dir, modules: None })
    };
    names.into_iter().map(read).collect()
}

impl Folder {
    /// How many folders above itself its local modules reach.
    pub(super) fn reach(&self) -> usize {
        let above = |module: &PathBuf| self.dir.ancestors().position(|ancestor| module.starts_with(ancestor));
        self.config.local_modules.iter().filter_map(above).max().unwrap_or(0)
    }

    /// Where it and its modules go, for it to stand at `work`.
    pub(super) fn copies(&self, work: &Path) -> Vec<(PathBuf, PathBuf)> {
        let place = |module: &PathBuf| {
            let mut pairs = self.dir.ancestors().zip(work.ancestors()).skip(1);
            pairs.find_map(|(real, copy)| Some((module.clone(), copy.join(module.strip_prefix(real).ok()?))))
        };
        let outside = self.config.local_modules.iter().filter(|module| !module.starts_with(&self.dir));
        let installed =
            self.modules.iter().map(|modules| (modules.clone(), work.join(super::rig::STAGED_MODULES)));
        outside.filter_map(place).chain([(self.dir.clone(), work.into())]).chain(installed).collect()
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
                self.copies(&root).iter().try_for_each(|(from, to)| copy_folder(from, to))?;
                store.modules(cli, &root, &key)?
            }
        };
        self.config = Config::read_as(name, &self.dir, Some(&modules))?;
        self.modules = Some(modules);
        Ok(())
    }
}
