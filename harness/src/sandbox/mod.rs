//! The process that holds a run: its namespaces, its lifetime and its clock.
//!
//! A process that has threads cannot enter a user namespace, so a hidden subcommand of `provoke` does it
//! before any runtime starts. The two sides exchange one JSON value per line.

pub(crate) mod clock;
mod enter;
mod mounts;
pub(crate) mod processes;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::error::{Context, Error, Result};
use crate::trace::Isolation;
pub(crate) use enter::{Inside, enter, reply};
pub(crate) use mounts::MOST_BYTES;

/// The hidden subcommand.
pub(crate) const SUBCOMMAND: &str = "__sandbox";
/// The role of a sandbox that only shows that it can start.
pub(crate) const PROBE: &str = "probe";

pub(crate) const HOW_TO_GET_NAMESPACES: &str = "to get the sandbox, run `sudo sysctl \
    kernel.apparmor_restrict_unprivileged_userns=0` on Ubuntu, or start Docker with `--security-opt \
    seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`";

/// What the sandbox holds when it starts. Destinations are relative to its root.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub isolation: Isolation,
    /// Executables, which appear read-only in `bin/` under the given names.
    pub binaries: Vec<(String, PathBuf)>,
    /// Folders and files that are copied in.
    pub copies: Vec<(PathBuf, PathBuf)>,
    /// Folders of the cache that the sandbox may write to.
    pub shared: Vec<(PathBuf, PathBuf)>,
    /// Files and folders that appear read-only at their own absolute paths.
    pub lent: Vec<PathBuf>,
}

/// A running sandbox. Dropping it ends everything inside.
pub(crate) struct Sandbox {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Sandbox {
    /// Starts the sandbox, whose main function is named by `role`.
    pub fn start(role: &str, layout: &Layout) -> Result<Self> {
        let provoke = own_binary()?;
        let mut child = Command::new(&provoke)
            .args([SUBCOMMAND, role])
            .env_clear()
            .envs(std::env::var_os("TMPDIR").map(|dir| ("TMPDIR", dir)))
            // The mocks free many small values at once, which overflow the usual seven of each size that malloc keeps.
            .env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=512")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .or_machine(format!("cannot start {}", provoke.display()))?;
        let replies = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let mut sandbox = Self { child, replies };
        let mut layout = layout.clone();
        layout.binaries.push(("provoke".into(), provoke));
        sandbox.ask::<()>(&(env!("CARGO_PKG_VERSION"), layout))?;
        Ok(sandbox)
    }

    /// Sends a request and waits for its answer.
    pub fn ask<T: DeserializeOwned>(&mut self, request: &impl Serialize) -> Result<T> {
        let mut line = serde_json::to_string(request).or_input("cannot pass this run to the sandbox")?;
        line.push('\n');
        let sent = self.child.stdin.as_mut().expect("stdin is piped").write_all(line.as_bytes());
        line.clear();
        if sent.and_then(|()| self.replies.read_line(&mut line)).is_err() || !line.ends_with('\n') {
            drop(self.child.stdin.take());
            let status = self.child.wait().or_internal("cannot wait for the sandbox")?;
            if status.signal() == Some(libc::SIGKILL) || status.code() == Some(128 + libc::SIGKILL) {
                return Err(processes::killed("the sandbox"));
            }
            return Err(Error::internal(format!("the sandbox ended unexpectedly ({status})")));
        }
        serde_json::from_str::<Result<T>>(&line).or_internal("cannot read the sandbox's answer")?
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // The sandbox ends when its input does, which also covers a provoke that is killed outright.
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}

/// Why this machine forbids the sandbox, if it does.
pub(crate) fn namespaces_forbidden() -> Result<Option<&'static str>> {
    static CAUSE: OnceLock<Option<String>> = OnceLock::new();
    own_binary()?;
    let probe = || Sandbox::start(PROBE, &Layout::default()).err().map(|error| error.to_string());
    Ok(CAUSE.get_or_init(probe).as_deref())
}

/// What to tell the user, if runs will go without the sandbox.
pub(crate) fn warning() -> Result<Option<String>> {
    Ok(namespaces_forbidden()?.map(|cause| {
        format!(
            "there is no sandbox here ({cause}), so requests are steered by HTTPS_PROXY. That does not contain \
             requests to localhost, programs that ignore the proxy, or access to your files; {HOW_TO_GET_NAMESPACES}"
        )
    }))
}

static OWN_BINARY: OnceLock<PathBuf> = OnceLock::new();

/// Declares which executable is `provoke`, for a program that knows.
pub(crate) fn set_own_binary(path: &Path) {
    OWN_BINARY.get_or_init(|| path.into());
}

fn own_binary() -> Result<PathBuf> {
    let on_path = || {
        let dirs = std::env::var_os("PATH")?;
        std::env::split_paths(&dirs).map(|dir| dir.join("provoke")).find(|path| path.is_file())
    };
    let found = OWN_BINARY.get().cloned().or_else(|| std::env::var_os("PROVOKE_BIN").map(Into::into));
    let path = found.or_else(on_path).ok_or_else(|| {
        Error::machine("the `provoke` command is not on PATH")
            .remedy("install it with `cargo install`, or set PROVOKE_BIN to its path")
    })?;
    path.canonicalize().or_machine(format!("cannot find the provoke command at {}", path.display()))
}
