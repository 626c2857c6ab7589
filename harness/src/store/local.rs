//! Binaries that are on this machine already: explicit paths and the plugin directory.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Store, Tool, cache, command, digest, version};
use crate::base::error::{Context, Error, Result};
use crate::trace::Binary;

const UNKNOWN_VERSION: &str = "0.0.0-local";
const VERSION_PATIENCE: Duration = Duration::from_secs(30);

/// What is known of a local file for as long as it keeps its stamp.
#[derive(Serialize, Deserialize)]
struct Memo {
    stamp: Stamp,
    sha256: String,
    /// What a CLI says its version is.
    version: Option<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Stamp {
    size: u64,
    inode: u64,
    modified: (i64, i64),
}

impl Store {
    /// The executable at `path`, which the user names in place of a release of `tool`.
    #[expect(clippy::wrong_self_convention, reason = "it is the binary that comes from the path")]
    pub(crate) fn from_path(&self, tool: &Tool, path: &Path) -> Result<Binary> {
        self.local(tool, path, "path")
    }

    pub(super) fn local(&self, tool: &Tool, path: &Path, origin: &str) -> Result<Binary> {
        let file = executable(tool, path)?;
        let real = path.canonicalize().or_input(format!("cannot resolve {}", path.display()))?;
        let memo = self.memo(tool, &real, &file)?;
        let version = version_in_name(path).or_else(|| version_in_name(&real)).or(memo.version);
        Ok(Binary {
            name: tool.name().into(),
            version: version.unwrap_or_else(|| UNKNOWN_VERSION.into()),
            path: real,
            origin: origin.into(),
            sha256: memo.sha256,
        })
    }

    /// The builds of `tool` in the plugin directory, each with its version.
    pub(super) fn plugins(&self, tool: &Tool) -> Vec<(String, PathBuf)> {
        let (Some(dir), Tool::Provider(_) | Tool::Cli(_)) = (&self.settings.plugin_dir, tool) else {
            return Vec::new();
        };
        let builds = cache::children(dir).into_iter().filter(|path| tool.is_program(&file_name(path)));
        builds.filter_map(|path| Some((version_in_name(&path)?, path))).collect()
    }

    fn memo(&self, tool: &Tool, path: &Path, file: &Metadata) -> Result<Memo> {
        let stamp =
            Stamp { size: file.len(), inode: file.ino(), modified: (file.mtime(), file.mtime_nsec()) };
        let place = self.cache.root().join("hashes").join(digest::name(path.as_os_str().as_encoded_bytes()));
        if let Some(memo) = cache::read_json::<Memo>(&place).filter(|memo| memo.stamp == stamp) {
            cache::touch(&place);
            return Ok(memo);
        }
        let sha256 = File::open(path)
            .and_then(|file| digest::copy(file, io::sink()))
            .or_input(format!("cannot read {}", path.display()))?;
        let version = if matches!(tool, Tool::Cli(_)) { self.ask_version(path)? } else { None };
        let memo = Memo { stamp, sha256, version };
        // The memo only saves time, so a cache that cannot take it is no failure.
        let _ = self.cache.write_json(&place, &memo);
        Ok(memo)
    }

    fn ask_version(&self, cli: &Path) -> Result<Option<String>> {
        let mut command = self.cli_command(cli, Path::new("/"));
        let ended = command::run(command.arg("version"), |_, elapsed| elapsed < VERSION_PATIENCE).map_err(
            |cause| {
                Error::input(format!("cannot run {}: {cause}", cli.display()))
                    .remedy("name an OpenTofu or Terraform executable that is built for this machine")
            },
        )?;
        let mut versions = ended.output.split_whitespace().filter_map(|word| word.strip_prefix('v'));
        Ok(versions.find(|text| ended.succeeded() && version::is_version(text)).map(String::from))
    }
}

/// The file's metadata, if it can be run.
pub(super) fn executable(tool: &Tool, path: &Path) -> Result<Metadata> {
    let shown = path.display();
    let name_the_file = format!("name the {} executable itself", tool.program());
    match path.metadata() {
        Err(cause) => Err(Error::input(format!("cannot find {shown}: {cause}")).remedy(name_the_file)),
        Ok(file) if !file.is_file() => {
            Err(Error::input(format!("{shown} is not a file")).remedy(name_the_file))
        }
        Ok(file) if !is_executable(&file) => {
            Err(Error::input(format!("{shown} is not executable")).remedy(format!("run chmod +x '{shown}'")))
        }
        Ok(file) => Ok(file),
    }
}

pub(super) fn is_executable(file: &Metadata) -> bool {
    file.is_file() && file.mode() & 0o111 != 0
}

pub(super) fn memoised_sha256(memo: &Path) -> Option<String> {
    cache::read_json::<Memo>(memo).map(|memo| memo.sha256)
}

pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The version in `NAME_vVERSION`, which may end in a protocol such as `_x5`.
fn version_in_name(path: &Path) -> Option<String> {
    let name = file_name(path);
    let (_, rest) = name.rsplit_once("_v")?;
    let version = rest.split_once("_x").map_or(rest, |(version, _)| version);
    version::is_version(version).then(|| version.into())
}
