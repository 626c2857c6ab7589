//! Sits on the plugin protocol for the length of one step, and records the calls and the deaths.

mod instance;
mod plain;
mod schemas;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use nix::sys::signal::Signal;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::Notify;
use tokio::task::{JoinHandle, JoinSet};

use super::SchemaCache;
use super::launcher::Order;
use super::process::{Ended, Launch, Process};
use crate::base::error::{Context, Error, Result};
use crate::sandbox::clock::{Clock, Role};
use crate::sandbox::processes::{MORE_FILES, parent, signal};
use crate::trace::{Call, Death};
use schemas::Schemas;

/// A provider, as the tap starts it.
#[derive(Clone)]
pub(crate) struct Plugin {
    pub name: String,
    pub launch: Launch,
    pub schema_cache: SchemaCache,
}

/// Sees the bytes of each call. Calls are numbered as in the step's trace.
pub(crate) trait Observer: Send + Sync {
    fn before(&self, call: usize, plugin: usize, request: Bytes) -> BoxFuture<'_, ()>;
    fn after(&self, call: usize, response: Bytes);
}

/// Hears of a call that begins, and gives what is kept until its end.
type Announce = Box<dyn Fn(&Call) -> Box<dyn Send> + Send + Sync>;

pub(crate) struct Settings {
    pub announce: Announce,
    pub plugins: Vec<Plugin>,
    /// Where the launchers connect. The instances' sockets go beside it.
    pub socket: PathBuf,
    /// Every word of the configuration and the state, which covers the resource types in use.
    pub words: BTreeSet<String>,
    /// Only copy standard error.
    pub plain: bool,
    /// Pass the providers' logs on to the CLI.
    pub logs: bool,
    /// The CLI will ask for each provider twice, to plan and to apply.
    pub applies: bool,
    pub observer: Option<Arc<dyn Observer>>,
}

pub(crate) struct Tap {
    settings: Settings,
    clock: Clock,
    record: Mutex<Record>,
    schemas: Mutex<Schemas>,
    failed: Notify,
}

#[derive(Default)]
struct Record {
    calls: Vec<Call>,
    deaths: Vec<Death>,
    /// The process that stands for each instance, while it runs.
    pids: Vec<Option<u32>>,
    /// For each provider, a process that has only validated, and that the next instance may take over.
    spares: BTreeMap<usize, Arc<Process>>,
    /// For each provider that has started, the process that is starting for its apply, until that takes it.
    ahead: BTreeMap<usize, Option<JoinHandle<Option<Process>>>>,
    stopped: bool,
    failure: Option<Error>,
    hosts: JoinSet<()>,
}

/// Marks a call that has not ended.
const IN_FLIGHT: Duration = Duration::MAX;

impl Tap {
    pub fn new(settings: Settings, clock: Clock) -> Arc<Self> {
        Arc::new(Self {
            settings,
            clock,
            record: Mutex::default(),
            schemas: Mutex::default(),
            failed: Notify::new(),
        })
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().expect("nothing panics while it holds the tap")
    }

    fn schemas(&self) -> MutexGuard<'_, Schemas> {
        self.schemas.lock().expect("nothing panics while it holds the schemas")
    }

    /// Takes launchers until [`Self::close`].
    pub fn open(self: &Arc<Self>) -> Result<tokio::task::AbortHandle> {
        let (listener, tap) = (bind(&self.settings.socket)?, self.clone());
        let accepting = tokio::spawn(async move {
            loop {
                let host = match accept(&listener).await {
                    Ok(launcher) => tap.clone().host(launcher),
                    Err(error) => return tap.fail(error),
                };
                tap.record().hosts.spawn(host);
            }
        });
        Ok(accepting.abort_handle())
    }

    async fn host(self: Arc<Self>, launcher: UnixStream) {
        let pid = launcher.peer_cred().ok().and_then(|peer| peer.pid()).unwrap_or_default() as u32;
        self.clock.watch(pid, Role::Bystander);
        // Before 1.1, the Terraform that starts providers is a child of the one that provoke started.
        if let Some(cli) = parent(pid) {
            self.clock.watch(cli, Role::Bystander);
        }
        let (mut launcher, mut line) = (BufReader::new(launcher), String::new());
        let _ = launcher.read_line(&mut line).await;
        let Some(plugin) = line.trim().parse().ok().filter(|index| *index < self.settings.plugins.len())
        else {
            return;
        };
        let number = {
            let pids = &mut self.record().pids;
            pids.push(None);
            pids.len() - 1
        };
        if self.settings.plain {
            plain::host(&self, plugin, number, pid, launcher.into_inner()).await;
        } else if let Err(error) = instance::host(self.clone(), plugin, number, launcher.into_inner()).await {
            self.fail(error);
        }
    }

    fn fail(&self, error: Error) {
        self.record().failure.get_or_insert(error);
        self.failed.notify_one();
    }

    /// Waits until the tap cannot go on.
    pub async fn failure(&self) {
        self.failed.notified().await;
    }

    fn died(&self, plugin: usize, instance: usize, ended: Ended) {
        let at = self.clock.now();
        let mut record = self.record();
        record.pids[instance] = None;
        if record.deaths.iter().all(|death| death.instance != instance) {
            let provider = self.settings.plugins[plugin].name.clone();
            let stopped =
                record.stopped && (ended.stderr.starts_with("SIGQUIT") || ended.status == "SIGKILL");
            record.deaths.push(Death {
                provider,
                instance,
                at,
                status: ended.status,
                stderr: ended.stderr,
                stopped,
            });
        }
    }

    /// Makes each provider that may be at work dump its goroutines and end, and starts no more. Says whether
    /// there was one.
    pub fn stop(&self) -> bool {
        let mut record = self.record();
        record.stopped = true;
        let at_work =
            |instance| record.calls.iter().any(|call| call.instance == instance && call.end == IN_FLIGHT);
        let running = record.pids.iter().enumerate().filter_map(|(instance, pid)| Some((instance, (*pid)?)));
        let mut any = false;
        for (_, pid) in running.filter(|(instance, _)| self.settings.plain || at_work(*instance)) {
            any = true;
            if self.settings.plain { plain::quit(pid) } else { signal(pid, Signal::SIGQUIT) }
        }
        any
    }

    /// Waits for the instances to end, which they do with the CLI.
    pub async fn close(&self, accepting: tokio::task::AbortHandle) -> Result<(Vec<Call>, Vec<Death>)> {
        accepting.abort();
        let hosts = std::mem::take(&mut self.record().hosts);
        let _ = tokio::time::timeout(Duration::from_secs(30), hosts.join_all()).await;
        for starting in std::mem::take(&mut self.record().ahead).into_values().flatten() {
            starting.abort();
        }
        let spares = std::mem::take(&mut self.record().spares);
        for spare in spares.values() {
            spare.handle.signal(Signal::SIGKILL);
            spare.handle.ended().await;
        }
        let now = self.clock.now();
        let mut record = self.record();
        for call in &mut record.calls {
            call.end = call.end.min(now);
        }
        record.failure.take().map_or_else(|| Ok((record.calls.clone(), record.deaths.clone())), Err)
    }
}

fn bind(socket: &Path) -> Result<UnixListener> {
    let _ = std::fs::remove_file(socket);
    UnixListener::bind(socket).or_machine(format!("cannot listen at {}", socket.display()))
}

async fn accept(listener: &UnixListener) -> Result<UnixStream> {
    let accepted = listener.accept().await.or_machine("cannot take a connection from the CLI");
    Ok(accepted.map_err(|error| error.remedy(MORE_FILES))?.0)
}

async fn give(launcher: &mut UnixStream, order: Order) {
    let line = serde_json::to_string(&order).unwrap_or_default() + "\n";
    // A launcher that is gone already is noticed by the read that follows.
    let _ = launcher.write_all(line.as_bytes()).await;
}
