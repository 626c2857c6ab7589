//! Temporary folders that are gone however provoke ends.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::base::error::{Context, Result};

/// Waits for its input to close. A process that dies with provoke may still be writing, hence the second try.
const SWEEP: &str = r#"read -r _; rm -rf -- "$0" || { sleep 1; rm -rf -- "$0"; }"#;

/// A folder that is removed when this is dropped. No destructor runs on Ctrl-C or `kill -9`, so a shell waits on
/// a pipe from provoke and removes the folder then.
pub(crate) struct Scratch {
    // Dropped first, which leaves the sweeper nothing to do.
    dir: TempDir,
    _sweeper: Sweeper,
}

struct Sweeper(Child);

impl Scratch {
    /// In the system's temporary folder.
    pub fn new() -> Result<Self> {
        let parent = std::env::temp_dir();
        Self::within(&parent)
            .or_machine(format_args!("cannot create a temporary folder in {}", parent.display()))
            .map_err(|error| error.remedy("set TMPDIR to a folder that you can write to"))
    }

    /// On the file system of `parent`, so that it or its contents can be renamed into place.
    pub fn within(parent: &Path) -> std::io::Result<Self> {
        let dir = tempfile::Builder::new().prefix(".provoke-").tempdir_in(parent)?;
        let sweeper = Command::new("/bin/sh")
            .args(["-c", SWEEP])
            .arg(dir.path())
            // A terminal sends Ctrl-C to the whole of provoke's group.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { dir, _sweeper: Sweeper(sweeper) })
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
