//! Runs a CLI outside the sandbox, for commands that start no provider: `version`, `init` and `get`.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::Signal;

use super::Store;
use crate::sandbox::processes::{descendants, signal};

const POLL: Duration = Duration::from_millis(25);
const COMPLAINT_WORDS: usize = 80;
const OUTPUT_LIMIT: u64 = 1 << 20;

/// Variables that are meant for the user's own configuration, and would derail a command in a scratch folder.
const IGNORED_VARIABLES: &[&str] = &[
    "TF_CLI_ARGS",
    "TF_CLI_ARGS_get",
    "TF_CLI_ARGS_init",
    "TF_CLI_ARGS_version",
    "TF_DATA_DIR",
    "TF_LOG",
    "TF_LOG_CORE",
    "TF_LOG_PATH",
    "TF_REATTACH_PROVIDERS",
    "TF_WORKSPACE",
];

pub(super) struct Ended {
    /// `None` when the command was stopped for taking too long.
    pub status: Option<ExitStatus>,
    /// stdout and stderr together.
    pub output: String,
}

impl Ended {
    pub(super) fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// Whether the output holds `words`, wherever the CLI has wrapped its lines.
    pub(super) fn says(&self, words: &str) -> bool {
        self.output.split_whitespace().collect::<Vec<_>>().join(" ").contains(words)
    }

    /// The CLI's first error, on one line.
    pub(super) fn complaint(&self) -> String {
        let error = self.output.split("Error: ").nth(1).unwrap_or(&self.output);
        let words: Vec<_> = error.split_whitespace().take(COMPLAINT_WORDS).collect();
        match self.status {
            Some(status) if words.is_empty() => format!("the CLI ended with {status}"),
            _ => words.join(" "),
        }
    }
}

impl Store {
    /// A command for `cli` in `dir`, with the user's environment.
    pub(super) fn cli_command(&self, cli: &Path, dir: &Path) -> Command {
        let mut command = Command::new(cli);
        for name in IGNORED_VARIABLES {
            command.env_remove(name);
        }
        command.current_dir(dir).env("CHECKPOINT_DISABLE", "1").env("TF_IN_AUTOMATION", "1");
        command.envs(self.settings.cli_variables.iter().cloned());
        command
    }
}

/// Runs `command` for as long as `may_go_on`, given the output and the time so far, allows.
pub(super) fn run(
    command: &mut Command,
    mut may_go_on: impl FnMut(&str, Duration) -> bool,
) -> io::Result<Ended> {
    let log = File::from(memfd_create("output", MFdFlags::MFD_CLOEXEC)?);
    // The file's offset is shared with the child, and appending keeps its writers from racing on it.
    fcntl(&log, FcntlArg::F_SETFL(OFlag::O_APPEND))?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    // SAFETY: the closure makes one system call, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(|| Ok(set_pdeathsig(Signal::SIGKILL)?)) };

    let mut child = spawn(command)?;
    let started = Instant::now();
    loop {
        let status = child.try_wait()?;
        let output = read(&log)?;
        if status.is_some() {
            return Ok(Ended { status, output });
        }
        if !may_go_on(&output, started.elapsed()) {
            for pid in descendants(child.id()) {
                signal(pid, Signal::SIGKILL);
            }
            child.kill()?;
            child.wait()?;
            return Ok(Ended { status: None, output });
        }
        sleep(POLL);
    }
}

/// A new executable is busy while a child that another thread forked still holds it open for writing.
fn spawn(command: &mut Command) -> io::Result<Child> {
    for _ in 0..40 {
        match command.spawn() {
            Err(cause) if cause.kind() == io::ErrorKind::ExecutableFileBusy => sleep(POLL),
            result => return result,
        }
    }
    command.spawn()
}

/// The end of the log, where errors are.
fn read(log: &File) -> io::Result<String> {
    let length = log.metadata()?.len();
    let start = length.saturating_sub(OUTPUT_LIMIT);
    let mut bytes = vec![0; (length - start) as usize];
    log.read_exact_at(&mut bytes, start)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
