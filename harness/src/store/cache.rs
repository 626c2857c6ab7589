//! The cache on disk. An entry is a folder, `bin/SHELF/VERSION`, that appears and goes in one rename.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Seek};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use nix::fcntl::{AT_FDCWD, AtFlags};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::claim::{self, Claim};
use super::{Tool, digest, local, version};
use crate::base::descriptions;
use crate::base::error::{Error, Result};
use crate::trace::Binary;

/// The file in an entry that describes its executable. Its modification time is the entry's last use.
const RECORD: &str = "binary.json";

/// A binary in the cache.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(crate) struct Cached {
    pub binary: Binary,
    /// In bytes.
    pub size: u64,
    pub last_used: SystemTime,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// Its path is relative to the entry, so that the cache can be moved.
    binary: Binary,
    size: u64,
}

/// Where a new binary belongs.
pub(super) struct Label<'a> {
    pub tool: &'a Tool,
    pub shelf: &'a str,
    pub version: &'a str,
    pub origin: &'a str,
}

/// An executable's bytes in a file with no name, which vanishes if the process dies.
pub(super) struct Unnamed {
    file: File,
    sha256: String,
}

pub(super) struct Cache {
    root: PathBuf,
}

impl Cache {
    pub(super) fn open(root: &Path) -> Result<Self> {
        let made = fs::create_dir_all(root).and_then(|()| root.canonicalize());
        let root = made.map_err(|cause| Self { root: root.into() }.error(&cause))?;
        claim::sweep(&root);
        Ok(Self { root })
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    /// Explains a failure to read or write the cache.
    pub(super) fn error(&self, cause: &io::Error) -> Error {
        let root = self.root.display();
        if is_full(cause) {
            return Error::machine(format!("the disk that holds the cache, {root}, is full")).remedy(
                "free some space, prune the cache, or set PROVOKE_CACHE_DIR to a folder on a larger disk",
            );
        }
        Error::machine(format!("cannot use the cache in {root}: {cause}"))
            .remedy("set PROVOKE_CACHE_DIR to a folder that you can write to")
    }

    pub(super) fn claim(&self, work: &str) -> Result<Claim> {
        Claim::wait(&self.root, work).map_err(|cause| self.error(&cause))
    }

    pub(super) fn unnamed_file(&self) -> Result<File> {
        tempfile::tempfile_in(&self.root).map_err(|cause| self.error(&cause))
    }

    /// The whole entries on one shelf.
    pub(super) fn shelf(&self, shelf: &str) -> Vec<Cached> {
        children(&self.root.join("bin").join(shelf)).iter().filter_map(|dir| read_entry(dir)).collect()
    }

    /// Puts `executable` on its shelf, unless another run was quicker.
    pub(super) fn install(&self, label: &Label, executable: Unnamed) -> Result<Binary> {
        let claim = self.claim("entries")?;
        let shelf = self.root.join("bin").join(label.shelf);
        let entry = shelf.join(label.version);
        if let Some(cached) = read_entry(&entry) {
            return Ok(cached.binary);
        }
        let binary = Binary {
            name: label.tool.name().into(),
            version: label.version.into(),
            path: label.tool.file_name(label.version).into(),
            origin: label.origin.into(),
            sha256: executable.sha256.clone(),
        };
        let place = || {
            let staged = claim.scratch("new")?;
            let size = executable.name(&staged.join(&binary.path))?;
            fs::write(staged.join(RECORD), serde_json::to_vec(&Record { binary: binary.clone(), size })?)?;
            discard(&claim, &entry)?;
            fs::create_dir_all(&shelf)?;
            fs::rename(staged, &entry)
        };
        place().map_err(|cause| self.error(&cause))?;
        Ok(Binary { path: entry.join(&binary.path), ..binary })
    }

    /// Replaces the file at `path` in one step.
    pub(super) fn write_json(&self, path: &Path, value: &impl Serialize) -> Result<()> {
        let claim = self.claim("files")?;
        let write = || {
            let staged = claim.scratch("new")?.join("file");
            fs::write(&staged, serde_json::to_vec(value)?)?;
            fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
            fs::rename(staged, path)
        };
        write().map_err(|cause| self.error(&cause))
    }

    pub(super) fn list(&self) -> Result<Vec<Cached>> {
        fs::read_dir(&self.root).map_err(|cause| self.error(&cause))?;
        let mut all: Vec<_> = self.entries().iter().filter_map(|dir| read_entry(dir)).collect();
        all.sort_by_cached_key(|cached| (cached.binary.name.clone(), version::order(&cached.binary.version)));
        Ok(all)
    }

    pub(super) fn prune(&self, unused_for: Duration) -> Result<Vec<Cached>> {
        let claim = self.claim("entries")?;
        let is_old = |path: &Path| age(path).is_none_or(|age| age >= unused_for);
        let (removed, kept): (Vec<_>, Vec<_>) =
            self.list()?.into_iter().partition(|cached| is_old(&cached.binary.path.with_file_name(RECORD)));
        let (mut old_memos, memos): (Vec<_>, Vec<_>) =
            children(&self.root.join("hashes")).into_iter().partition(|memo| is_old(memo));

        let mut in_use: Vec<_> = memos.iter().filter_map(|memo| local::memoised_sha256(memo)).collect();
        in_use.extend(kept.iter().map(|cached| cached.binary.sha256.clone()));
        let mut schemas = children(&self.root.join("schemas"));
        schemas.retain(|dir| !in_use.iter().any(|sha256| dir.ends_with(sha256)));
        let mut entries = self.entries();
        entries.retain(|dir| !kept.iter().any(|cached| cached.binary.path.starts_with(dir)));
        // The cache's folder may hold the user's own `modules`, so only what has a name of provoke's is removed.
        let mut folders = ["modules", "charts"].map(|it| children(&self.root.join(it))).concat();
        folders.retain(|dir| digest::is_name(&local::file_name(dir)));
        let is_a_package = |dir: &PathBuf| {
            descriptions::all().any(|it| local::file_name(dir).starts_with(&format!("{}-", it.name)))
        };
        folders.extend(children(&self.root.join("descriptions")).into_iter().filter(is_a_package));
        folders.retain(|dir| is_old(dir));
        old_memos.retain(|memo| digest::is_name(&local::file_name(memo)));
        schemas.retain(|dir| hex::decode(local::file_name(dir)).is_ok_and(|it| it.len() == 32));
        entries.retain(|dir| version::is_version(&local::file_name(dir)));

        for path in [entries, schemas, folders, old_memos].concat() {
            discard(&claim, &path).map_err(|cause| self.error(&cause))?;
        }
        for shelf in children(&self.root.join("bin")) {
            // Only an empty shelf gives way.
            let _ = fs::remove_dir(shelf);
        }
        Ok(removed)
    }

    fn entries(&self) -> Vec<PathBuf> {
        children(&self.root.join("bin")).iter().flat_map(|shelf| children(shelf)).collect()
    }
}

impl Unnamed {
    /// Fills `file`, which came from [`Cache::unnamed_file`].
    pub(super) fn fill(file: File, contents: impl Read) -> io::Result<Self> {
        let sha256 = digest::copy(contents, &file)?;
        file.set_permissions(Permissions::from_mode(0o755))?;
        file.sync_all()?;
        Ok(Self { file, sha256 })
    }

    /// Gives the file a name, and returns its size.
    fn name(mut self, path: &Path) -> io::Result<u64> {
        let open = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        if nix::unistd::linkat(AT_FDCWD, open.as_str(), AT_FDCWD, path, AtFlags::AT_SYMLINK_FOLLOW).is_err() {
            // Some file systems, NFS among them, cannot name a file after the fact.
            self.file.rewind()?;
            Self::fill(File::create(path)?, &self.file)?;
        }
        Ok(self.file.metadata()?.len())
    }
}

/// The entry in `dir`, unless its executable is gone or has changed size.
fn read_entry(dir: &Path) -> Option<Cached> {
    let Record { mut binary, size } = read_json(&dir.join(RECORD))?;
    binary.path = dir.join(&binary.path);
    let file = binary.path.metadata().ok()?;
    let last_used = dir.join(RECORD).metadata().ok()?.modified().ok()?;
    (file.len() == size && local::is_executable(&file)).then_some(Cached { binary, size, last_used })
}

/// Moves `path` to the claim's scratch folder, so that nobody sees it half removed.
pub(super) fn discard(claim: &Claim, path: &Path) -> io::Result<()> {
    match fs::rename(path, claim.scratch("old")?.join(digest::name(path.as_os_str().as_encoded_bytes()))) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// Notes that a run asked for `cached`.
pub(super) fn used(cached: Cached) -> Binary {
    touch(&cached.binary.path.with_file_name(RECORD));
    cached.binary
}

pub(super) fn touch(path: &Path) {
    // A read-only cache still serves what it holds.
    let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
}

/// The time since `path` was modified.
pub(super) fn age(path: &Path) -> Option<Duration> {
    Some(path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

/// A missing or damaged file is `None`: everything in the cache can be made again.
pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub(super) fn children(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The bytes in the files under `dir`.
pub(super) fn size(dir: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(dir).into_iter().flatten();
    entries
        .filter_map(|entry| entry.metadata().ok())
        .filter(|file| file.is_file())
        .map(|file| file.len())
        .sum()
}

pub(super) fn is_full(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}
