//! Fetches and keeps the remote modules of a configuration, since the sandbox has no route out.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use walkdir::WalkDir;

use super::{Store, cache, command, digest, local};
use crate::base::error::{Context, Error, Result};
use crate::trace::Binary;

const PATIENCE: Duration = Duration::from_secs(10 * 60);

/// The file in which a CLI lists the modules that it installed.
const MANIFEST: &str = "modules.json";

impl Store {
    /// The folder that [`Store::modules`] kept for `key`.
    pub(crate) fn cached_modules(&self, key: &str) -> Option<PathBuf> {
        let dir = self.modules_dir(key);
        dir.join(MANIFEST).is_file().then(|| {
            cache::touch(&dir);
            dir
        })
    }

    /// A folder to use as `.terraform/modules` for the configuration in `root`, which is a scratch copy.
    /// `key` stands for the configuration's module calls: they are fetched once for each key.
    pub(crate) fn modules(&self, cli: &Binary, root: &Path, key: &str) -> Result<PathBuf> {
        if let Some(dir) = self.cached_modules(key) {
            return Ok(dir);
        }
        if self.settings.offline {
            return Err(Error::machine("the configuration's remote modules are not in the cache")
                .remedy("run once without PROVOKE_OFFLINE"));
        }
        let claim = self.cache.claim(&format!("modules {key}"))?;
        if let Some(dir) = self.cached_modules(key) {
            return Ok(dir);
        }

        let disk = |cause| self.cache.error(&cause);
        self.fetch_modules(cli, root, &claim.scratch("tmp").map_err(disk)?)?;
        let (staged, dir) = (claim.scratch("new").map_err(disk)?, self.modules_dir(key));
        let keep = || {
            copy_modules(&root.join(".terraform/modules"), &staged)?;
            cache::discard(&claim, &dir)?;
            fs::create_dir_all(self.cache.root().join("modules"))?;
            fs::rename(&staged, &dir)
        };
        keep().map_err(disk)?;
        Ok(dir)
    }

    fn fetch_modules(&self, cli: &Binary, root: &Path, tmp: &Path) -> Result<()> {
        let bar = self.progress.start(format!("Downloading modules with {}", cli.name), None);
        let mut get = self.cli_command(&cli.path, root);
        get.args(["get", "-no-color"]).env("TMPDIR", tmp).env("GIT_TERMINAL_PROMPT", "0");
        let ended = command::run(&mut get, |_, elapsed| {
            bar.set_position(cache::size(&root.join(".terraform")));
            elapsed < PATIENCE
        });
        let ended = ended.or_machine(format!("cannot run {}", cli.path.display()))?;
        if ended.succeeded() {
            return Ok(());
        }
        let why = match ended.status {
            Some(_) => ended.complaint(),
            None => format!("it took more than {}", humantime::format_duration(PATIENCE)),
        };
        let program = local::file_name(&cli.path);
        Err(Error::machine(format!("cannot fetch the configuration's modules: {why}"))
            .remedy(format!("check each module's source, and that `{program} get` works in the folder")))
    }

    fn modules_dir(&self, key: &str) -> PathBuf {
        self.cache.root().join("modules").join(digest::name(key))
    }
}

fn copy_modules(from: &Path, to: &Path) -> io::Result<()> {
    // A CLI may write nothing for a configuration that calls no module.
    if !from.join(MANIFEST).exists() {
        return fs::write(to.join(MANIFEST), r#"{"Modules":[]}"#);
    }
    copy_tree(from, to, true)
}

/// Copies a folder without the history of git repositories. A CLI installs a module that has an absolute path
/// as a link, which would lead nowhere in the sandbox, so the links in a folder `of_modules` are followed.
fn copy_tree(from: &Path, to: &Path, of_modules: bool) -> io::Result<()> {
    let is_wanted =
        |entry: &walkdir::DirEntry| entry.file_name() != ".git" && entry.file_name() != ".terraform";
    for entry in WalkDir::new(from).min_depth(1).into_iter().filter_entry(is_wanted) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir(target)?;
        } else if !entry.file_type().is_symlink() {
            fs::copy(entry.path(), target)?;
        } else if of_modules && entry.depth() == 1 {
            fs::create_dir(&target)?;
            copy_tree(entry.path(), &target, false)?;
        } else {
            std::os::unix::fs::symlink(fs::read_link(entry.path())?, target)?;
        }
    }
    Ok(())
}
