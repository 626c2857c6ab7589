//! The right to do one piece of work in the cache, and a scratch folder for it.
//!
//! Each claim locks one byte of a single file. The kernel ties such a lock to the open file, so it excludes
//! threads as well as processes, ends with its holder however that dies, and leaves no file per lock behind.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};

use super::digest;

pub(super) struct Claim {
    scratch: PathBuf,
    _lock: File,
}

impl Claim {
    /// Waits until nobody else holds the claim on `work`.
    pub(super) fn wait(root: &Path, work: &str) -> io::Result<Self> {
        sweep(root);
        let claim = Self::take(root, &digest::name(work), true)?;
        claim.clear();
        Ok(claim)
    }

    fn take(root: &Path, name: &str, wait: bool) -> io::Result<Self> {
        let byte = name.get(..15).and_then(|digits| i64::from_str_radix(digits, 16).ok()).unwrap_or(0);
        let range = libc::flock {
            l_type: libc::F_WRLCK as _,
            l_whence: libc::SEEK_SET as _,
            l_start: byte,
            l_len: 1,
            l_pid: 0,
        };
        let lock = File::options().create(true).append(true).open(root.join("lock"))?;
        loop {
            let request = if wait { FcntlArg::F_OFD_SETLKW(&range) } else { FcntlArg::F_OFD_SETLK(&range) };
            match fcntl(&lock, request) {
                Ok(_) => return Ok(Self { scratch: root.join("tmp").join(name), _lock: lock }),
                Err(Errno::EINTR) => {}
                Err(errno) => return Err(errno.into()),
            }
        }
    }

    /// A folder on the cache's file system that lasts as long as the claim.
    pub(super) fn scratch(&self, name: &str) -> io::Result<PathBuf> {
        let dir = self.scratch.join(name);
        fs::create_dir_all(&dir)?;
        Ok(dir)
    }

    fn clear(&self) {
        // Most claims make no folder, and one that resists is left to the next sweep.
        let _ = fs::remove_dir_all(&self.scratch);
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.clear();
    }
}

/// Removes the scratch folders of processes that were killed.
pub(super) fn sweep(root: &Path) {
    for entry in fs::read_dir(root.join("tmp")).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if digest::is_name(&name) {
            drop(Claim::take(root, &name, false));
        }
    }
}
