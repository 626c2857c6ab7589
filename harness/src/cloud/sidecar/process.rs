//! A server's process: its log, its readiness and its end.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::Signal;
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep, timeout_at};

use crate::base::error::{Context, Error, Result};

pub(crate) type OnSpawn = Box<dyn Fn(u32) + Send + Sync>;

const START_LIMIT: Duration = Duration::from_secs(120);
const TAIL_LINES: usize = 12;
const TAIL_WIDTH: usize = 400;

/// Dropping it kills the process.
pub(crate) struct Process {
    name: &'static str,
    child: Mutex<Child>,
    log: File,
    log_path: PathBuf,
}

impl Process {
    /// Runs `binary` in `dir` with an empty environment.
    pub fn spawn(
        name: &'static str,
        binary: &Path,
        args: &[String],
        dir: &Path,
        told: &OnSpawn,
    ) -> Result<Self> {
        let log_path = dir.join(format!("{name}.log"));
        let start = || {
            fs::create_dir_all(dir)?;
            let log = File::options().create(true).append(true).open(&log_path)?;
            let mut command = Command::new(std::path::absolute(binary)?);
            command.args(args).current_dir(dir).env_clear().kill_on_drop(true);
            command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
            // SAFETY: `prctl` is safe between fork and exec. It ends the server when provoke is killed outright.
            unsafe { command.pre_exec(|| Ok(set_pdeathsig(Signal::SIGKILL)?)) };
            command.spawn().map(|child| (child, log))
        };
        let (child, log) = start().or_machine(format_args!("cannot start {name} ({})", binary.display()))?;
        if let Some(pid) = child.id() {
            told(pid);
        }
        Ok(Self { name, child: Mutex::new(child), log, log_path })
    }

    /// Asks `probe` until it says yes.
    pub async fn ready<F: Future<Output = bool>>(&self, probe: impl Fn() -> F) -> Result<()> {
        let deadline = Instant::now() + START_LIMIT;
        while timeout_at(deadline, probe()).await != Ok(true) {
            if self.exit().is_some() || Instant::now() >= deadline {
                return Err(self.failure(format!("it was not ready in {} s", START_LIMIT.as_secs())).await);
            }
            sleep(Duration::from_millis(25)).await;
        }
        Ok(())
    }

    /// Waits until the process has stopped, and says how.
    pub async fn stopped(&self) -> Error {
        while self.exit().is_none() {
            sleep(Duration::from_millis(200)).await;
        }
        self.failure(String::new()).await
    }

    /// Adds a line of provoke's own to the log.
    pub fn note(&self, line: impl Display) {
        // A line that is lost does less harm than a request that fails for it.
        let _ = writeln!(&self.log, "provoke: {line}");
    }

    /// Explains why the server did not answer: by its exit if it has stopped, and else by `symptom`.
    pub async fn failure(&self, symptom: String) -> Error {
        // A process closes its sockets a moment before its exit can be seen.
        if self.exit().is_none() {
            sleep(Duration::from_millis(50)).await;
        }
        let what = match self.exit() {
            Some(status) => format!("stopped ({status})"),
            None => format!("does not answer: {symptom}"),
        };
        let log = fs::read(&self.log_path).unwrap_or_default();
        Error::machine(format!(
            "{} {what}. Its log ends:\n{}",
            self.name,
            tail(&String::from_utf8_lossy(&log))
        ))
        .remedy("each cluster needs about 300 MB of free memory and Kubernetes 1.20 or later")
    }

    fn exit(&self) -> Option<ExitStatus> {
        self.child.lock().ok()?.try_wait().ok()?
    }
}

/// Distinct loopback ports that nothing listens on.
pub(crate) fn free_ports<const N: usize>() -> Result<[u16; N]> {
    let (mut ports, mut held) = ([0; N], Vec::new());
    for port in &mut ports {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).or_machine("cannot listen on loopback")?;
        *port = listener.local_addr().or_machine("cannot listen on loopback")?.port();
        held.push(listener);
    }
    Ok(ports)
}

fn tail(log: &str) -> String {
    let lines = log.lines().skip(log.lines().count().saturating_sub(TAIL_LINES));
    lines.map(|line| &line[..line.floor_char_boundary(TAIL_WIDTH)]).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_of_a_log_is_short_both_ways() {
        let tail = tail(&format!("first\n{}a{}\n", "line\n".repeat(20), "é".repeat(500)));
        assert_eq!(tail.lines().count(), TAIL_LINES);
        assert_eq!(tail.lines().last().unwrap().len(), TAIL_WIDTH - 1);
    }
}
