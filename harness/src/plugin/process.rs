//! One provider process, from its handshake to its end.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use http_body_util::BodyExt;
use nix::sys::signal::Signal;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::unix::pipe;
use tokio::sync::{mpsc, oneshot, watch};

use super::grpc::{self, Client};
use super::probes::Probes;
use super::stderr::Tail;
use crate::base::error::{Context, Error};
use crate::sandbox::clock::{Clock, Role};
use crate::sandbox::processes::{private_memory, signal};
use crate::trace::crash_start;

/// Not a secret: it tells a provider that it was not started by hand.
const MAGIC_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
/// As long as the CLIs wait, less a margin in which provoke's own message gets through.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(50);
/// Above the 2 GiB that Go needs to detect a stack overflow.
const MOST_MEMORY: u64 = 4 << 30;

/// How to start a provider.
#[derive(Clone)]
pub(crate) struct Launch {
    pub path: PathBuf,
    pub dir: PathBuf,
    pub env: Vec<(String, String)>,
    /// They watch the process after its handshake.
    pub probes: Probes,
}

#[derive(Debug, Clone)]
pub(crate) struct Ended {
    pub status: String,
    pub stderr: String,
}

pub(crate) enum StartFailure {
    Crashed(Ended),
    Unusable(Error),
}

impl From<Error> for StartFailure {
    fn from(error: Error) -> Self {
        Self::Unusable(error)
    }
}

/// Dropping it kills the process.
pub(crate) struct Process {
    pub protocol: u8,
    pub client: Client,
    pub handle: Handle,
}

pub(crate) struct Handle {
    pub pid: u32,
    ended: watch::Receiver<Option<Ended>>,
}

impl Handle {
    pub fn has_ended(&self) -> bool {
        self.ended.borrow().is_some()
    }

    pub async fn ended(&self) -> Ended {
        let mut ended = self.ended.clone();
        let known = ended.wait_for(Option::is_some).await.ok().and_then(|ended| ended.clone());
        known.unwrap_or(Ended { status: "unknown".into(), stderr: String::new() })
    }

    pub fn signal(&self, which: Signal) {
        if !self.has_ended() {
            signal(self.pid, which);
        }
    }

    /// Waits for the end that a broken connection announces, and brings it about if it does not come.
    pub async fn await_end(&self) -> Ended {
        if tokio::time::timeout(Duration::from_secs(10), self.ended()).await.is_err() {
            self.signal(Signal::SIGKILL);
        }
        self.ended().await
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
    }
}

pub(crate) fn describe(status: ExitStatus) -> String {
    match (status.code(), status.signal().and_then(|number| Signal::try_from(number).ok())) {
        (Some(code), _) => format!("exit status {code}"),
        (None, Some(signal)) => signal.to_string(),
        (None, None) => status.to_string(),
    }
}

/// Kills a provider once it holds too much memory, and returns the status to report for it.
pub(super) async fn kill_when_too_large(provider: impl Fn() -> Option<u32>) -> String {
    let (mut weighing, mut pid) = (tokio::time::interval(Duration::from_millis(250)), None);
    loop {
        weighing.tick().await;
        pid = pid.or_else(&provider);
        if let Some(pid) = pid.filter(|pid| private_memory(*pid).is_some_and(|bytes| bytes > MOST_MEMORY)) {
            signal(pid, Signal::SIGKILL);
            return format!("killed at {} GiB of memory", MOST_MEMORY >> 30);
        }
    }
}

impl Process {
    /// `log` gets a copy of the provider's standard error.
    pub async fn start(
        launch: &Launch,
        clock: &Clock,
        log: Option<mpsc::Sender<Vec<u8>>>,
    ) -> Result<Self, StartFailure> {
        let _starting = clock.hold();
        let name = launch.path.file_name().unwrap_or_default().display();
        let (attached, traced) = oneshot::channel();
        let (handle, stdout) = spawn(launch, log, attached).or_machine(format!("cannot start {name}"))?;
        clock.watch(handle.pid, Role::Provider);
        let (mut stdout, mut line) = (BufReader::new(stdout), String::new());
        let greeting =
            tokio::time::timeout(HANDSHAKE_TIMEOUT, (&mut stdout).take(4096).read_line(&mut line)).await;
        let Some((protocol, socket)) = parse_handshake(&line) else {
            if greeting.is_err() || !line.is_empty() {
                handle.signal(Signal::SIGKILL);
            }
            let ended = handle.await_end().await;
            if crash_start(ended.stderr.as_bytes()).is_some() {
                return Err(StartFailure::Crashed(ended));
            }
            let what = match greeting {
                Err(_) => format!("it said nothing for {} s", HANDSHAKE_TIMEOUT.as_secs()),
                Ok(_) if line.is_empty() => format!("it ended with {}", ended.status),
                Ok(_) => format!("it said {:?}", line.trim()),
            };
            let error =
                Error::machine(format!("{name} did not shake hands: {what}\n{}", ended.stderr).trim());
            return Err(error
                .remedy("it must be a provider for this machine, of plugin protocol 5 or 6")
                .into());
        };
        if traced.await.is_ok() {
            launch.probes.arm(handle.pid);
        }
        let client = Client::connect(socket).await.or_machine(format!("cannot connect to {name}"))?;
        tokio::spawn(async move { tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await });
        tokio::spawn(drain_stdio(client.clone()));
        Ok(Self { protocol, client, handle })
    }
}

/// `CORE|PROTOCOL|unix|SOCKET|grpc|`
fn parse_handshake(line: &str) -> Option<(u8, &Path)> {
    match line.trim().split('|').collect::<Vec<_>>()[..] {
        ["1", protocol @ ("5" | "6"), "unix", socket, "grpc", ..] => {
            Some((protocol.parse().ok()?, Path::new(socket)))
        }
        _ => None,
    }
}

/// A provider's `os.Stdout` and `os.Stderr` lead to this stream, and block when nobody reads it.
async fn drain_stdio(client: Client) {
    if let Some(mut response) = client.open("/plugin.GRPCStdio/StreamStdio", grpc::frame(&[])).await {
        while let Some(Ok(_)) = response.frame().await {}
    }
}

/// `attached` hears when the process is traced, if it ever is.
fn spawn(
    launch: &Launch,
    log: Option<mpsc::Sender<Vec<u8>>>,
    attached: oneshot::Sender<()>,
) -> std::io::Result<(Handle, pipe::Receiver)> {
    let mut child = Command::new(&launch.path)
        .current_dir(&launch.dir)
        .env_clear()
        .envs(launch.env.iter().cloned())
        .envs([("TF_PLUGIN_MAGIC_COOKIE", MAGIC_COOKIE), ("PLUGIN_PROTOCOL_VERSIONS", "6,5")])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let pid = child.id();
    let stdout = pipe::Receiver::from_owned_fd(child.stdout.take().expect("stdout is piped").into())?;
    let stderr = pipe::Receiver::from_owned_fd(child.stderr.take().expect("stderr is piped").into())?;
    let (exited, exit) = oneshot::channel();
    let probes = launch.probes.clone();
    std::thread::spawn(move || {
        let status = probes.follow(&mut child, || attached.send(()).unwrap_or_default());
        exited.send(status.map_or_else(|cause| cause.to_string(), describe))
    });
    let (announce, ended) = watch::channel(None);
    tokio::spawn(async move { announce.send_replace(Some(follow(pid, stderr, exit, log).await)) });
    Ok((Handle { pid, ended }, stdout))
}

/// Reads standard error until the process has ended. A child of its own may hold the pipe open for longer.
async fn follow(
    pid: u32,
    mut stderr: pipe::Receiver,
    mut exit: oneshot::Receiver<String>,
    log: Option<mpsc::Sender<Vec<u8>>>,
) -> Ended {
    let (mut tail, mut chunk) = (Tail::default(), vec![0; 64 << 10]);
    let mut weighing = std::pin::pin!(kill_when_too_large(|| Some(pid)));
    let (mut open, mut too_large) = (true, None);
    let mut keep = async |bytes: &[u8]| {
        tail.push(bytes);
        if let Some(log) = &log {
            let _ = log.send(bytes.into()).await;
        }
    };
    let status = loop {
        tokio::select! {
            read = stderr.read(&mut chunk), if open => match read {
                Ok(length @ 1..) => keep(&chunk[..length]).await,
                _ => open = false,
            },
            status = &mut weighing, if too_large.is_none() => too_large = Some(status),
            status = &mut exit => break status.unwrap_or_default(),
        }
    };
    // All that it wrote is in the pipe by now, whether or not the runtime has heard so.
    while let Ok(length @ 1..) = nix::unistd::read(&stderr, &mut chunk) {
        keep(&chunk[..length]).await;
    }
    Ended { status: too_large.unwrap_or(status), stderr: tail.explanation() }
}
