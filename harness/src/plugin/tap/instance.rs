//! One provider instance that the CLI asked for. Its process starts with the first call that needs one, and
//! a dead one stays dead. The CLI validates with an instance that it never configures, and whose process is
//! therefore as good as new for the next.

use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use nix::sys::signal::Signal;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::sync::{Notify, OnceCell, mpsc};
use tokio::task::JoinHandle;

use super::{IN_FLIGHT, Plugin, Tap, bind, give};
use crate::base::error::Result;
use crate::plugin::grpc::{self, Response};
use crate::plugin::launcher::Order;
use crate::plugin::process::{Process, StartFailure};
use crate::plugin::schema_cache::{SchemaCache, prime};
use crate::plugin::{protocol, transition};
use crate::trace::Call;
use crate::trace::method::{IDENTITY_SCHEMAS, SCHEMA, STOP, is_validation};

struct Instance {
    tap: Arc<Tap>,
    plugin: usize,
    number: usize,
    /// `None` inside once it has failed to start, or may no longer.
    process: OnceCell<Option<Arc<Process>>>,
    log: mpsc::Sender<Vec<u8>>,
    shutdown: Notify,
    /// Whether the process is being ended on purpose.
    closing: OnceCell<()>,
}

pub(super) async fn host(
    tap: Arc<Tap>,
    plugin: usize,
    number: usize,
    mut launcher: UnixStream,
) -> Result<()> {
    let socket = tap.settings.socket.with_extension(number.to_string());
    let listener = bind(&socket)?;
    let (log, mut logged) = mpsc::channel(16);
    let (process, closing) = (OnceCell::new(), OnceCell::new());
    let instance = Arc::new(Instance { tap, plugin, number, process, log, shutdown: Notify::new(), closing });
    let protocol = match instance.plugin().schema_cache.protocol() {
        Some(protocol) => protocol,
        None => {
            // What it logs before the CLI has been told of it has nowhere to go.
            let discarding = async { while logged.recv().await.is_some() {} };
            let started = tokio::select! {
                process = instance.process() => process,
                () = discarding => None,
            };
            let Some(process) = started else { return Ok(()) };
            instance.plugin().schema_cache.set_protocol(process.protocol);
            process.protocol
        }
    };
    give(&mut launcher, Order::Announce(format!("1|{protocol}|unix|{}|grpc|", socket.display()))).await;
    let (mut from_launcher, mut to_launcher) = launcher.split();
    loop {
        tokio::select! {
            biased;
            Some(text) = logged.recv() => drop(to_launcher.write_all(&text).await),
            stream = super::accept(&listener) => {
                let (stream, instance) = (stream?, instance.clone());
                // A task of its own sees a call through, even when the CLI no longer waits for it.
                let service = service_fn(move |request| {
                    let answering = tokio::spawn(instance.clone().answer(request));
                    async { Ok::<_, Infallible>(answering.await.unwrap_or_else(|_| gone()).into_response()) }
                });
                tokio::spawn(http2::Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(stream), service));
            }
            () = instance.shutdown.notified() => break,
            _ = from_launcher.read_u8() => break,
        }
    }
    drop((logged, launcher));
    instance.close().await;
    Ok(())
}

fn gone() -> Response {
    Response::status(grpc::UNAVAILABLE, "the provider's process has ended")
}

impl Instance {
    fn plugin(&self) -> &Plugin {
        &self.tap.settings.plugins[self.plugin]
    }

    async fn process(&self) -> Option<&Process> {
        self.process.get_or_init(|| self.start()).await.as_deref()
    }

    async fn start(&self) -> Option<Arc<Process>> {
        if self.tap.record().stopped {
            return None;
        }
        let mut spare = self.tap.record().spares.remove(&self.plugin);
        if spare.is_none()
            && let Some(starting) = self.start_ahead()
        {
            spare = starting.await.ok().flatten().map(Arc::new);
        }
        if let Some(spare) = spare {
            self.tap.record().pids[self.number] = Some(spare.handle.pid);
            return Some(spare);
        }
        let log = self.tap.settings.logs.then(|| self.log.clone());
        let process = match Process::start(&self.plugin().launch, &self.tap.clock, log).await {
            Ok(process) => process,
            Err(failure) => {
                match failure {
                    StartFailure::Crashed(ended) => self.tap.died(self.plugin, self.number, ended),
                    StartFailure::Unusable(error) => self.tap.fail(error),
                }
                return None;
            }
        };
        self.tap.record().pids[self.number] = Some(process.handle.pid);
        prime(&process, &self.plugin().schema_cache).await;
        Some(Arc::new(process))
    }

    /// Starting a large provider is most of a short step. So the first instance also starts the process for
    /// the apply, and a later one gets that.
    fn start_ahead(&self) -> Option<JoinHandle<Option<Process>>> {
        let (settings, mut record) = (&self.tap.settings, self.tap.record());
        if let Some(starting) = record.ahead.get_mut(&self.plugin) {
            return starting.take();
        }
        let (plugin, clock) = (self.plugin().clone(), self.tap.clock.clone());
        let start = async move {
            let process = Process::start(&plugin.launch, &clock, None).await.ok()?;
            prime(&process, &plugin.schema_cache).await;
            Some(process)
        };
        // Without the schema in the cache it could not be primed.
        let wanted = settings.applies && !settings.logs && self.plugin().schema_cache.protocol().is_some();
        record.ahead.insert(self.plugin, wanted.then(|| tokio::spawn(start)));
        None
    }

    /// Leaves the process for the next instance, if it is fit for that.
    fn hand_on(&self, process: &Arc<Process>) -> bool {
        let mut record = self.tap.record();
        let is_stateless =
            |call: &Call| call.answered && (is_validation(&call.method) || call.method.starts_with("Get"));
        // A process's log leads to the launcher of the instance that started it.
        let fit = !self.tap.settings.logs
            && !process.handle.has_ended()
            && !record.spares.contains_key(&self.plugin)
            && record.calls.iter().filter(|call| call.instance == self.number).all(is_stateless);
        if fit {
            record.pids[self.number] = None;
            record.spares.insert(self.plugin, process.clone());
        }
        fit
    }

    async fn close(&self) {
        let Some(process) = self.process.get_or_init(async || None).await else { return };
        if self.hand_on(process) {
            return;
        }
        let died_between_calls = process.handle.has_ended();
        let _ = self.closing.set(());
        process.handle.signal(Signal::SIGKILL);
        let ended = process.handle.ended().await;
        self.tap.record().pids[self.number] = None;
        if died_between_calls || ended.status != "SIGKILL" {
            self.tap.died(self.plugin, self.number, ended);
        }
    }

    async fn answer(self: Arc<Self>, request: http::Request<Incoming>) -> Response {
        let path = request.uri().path().to_string();
        let Some(method) = protocol::method(&path) else {
            if path != "/plugin.GRPCController/Shutdown" {
                return Response::status(grpc::UNIMPLEMENTED, "");
            }
            self.shutdown.notify_one();
            return Response::ok(&[]);
        };
        let Ok(body) = request.into_body().collect().await.map(|body| body.to_bytes()) else { return gone() };
        let (message, tap) = (grpc::unframe(&body), &self.tap);
        let mut call = Call {
            instance: self.number,
            start: tap.clock.now(),
            end: IN_FLIGHT,
            ..transition::begin(&self.plugin().name, method, &message)
        };
        let index = {
            let calls = &mut tap.record().calls;
            calls.push(call.clone());
            calls.len() - 1
        };
        if let Some(observer) = &tap.settings.observer {
            observer.before(index, self.plugin, message.clone()).await;
        }
        let _announced = (tap.settings.announce)(&call);
        let answer = match SchemaCache::key(method, &message, &self.plugin().launch.env) {
            Some(key) => self.recall(&key, method, &path, body).await,
            None if method == STOP && !self.process.initialized() => Some(Response::ok(&[])),
            None => self.forward(&path, body).await,
        };
        let response = answer.as_ref().map(Response::message).unwrap_or_default();
        if answer.is_some() {
            transition::answer(&mut call, &response);
        }
        let resource_type = call.resource_type.clone().unwrap_or_default();
        transition::interpret(&mut call, || tap.schemas().of(self.plugin, &resource_type, method));
        if let Some(observer) = &tap.settings.observer {
            observer.after(index, response);
        }
        call.end = tap.clock.now();
        tap.record().calls[index] = call;
        answer.unwrap_or_else(gone)
    }

    async fn recall(&self, key: &str, method: &str, path: &str, body: Bytes) -> Option<Response> {
        let cache = &self.plugin().schema_cache;
        let message = match cache.answer(key, method) {
            Some(message) => message,
            None => {
                let answer = self.forward(path, body).await?;
                let message = match answer.code() {
                    Some(0) if protocol::errors(method, &answer.message()).is_empty() => answer.message(),
                    // To the CLI, a provider that predates identities is one that has none.
                    Some(grpc::UNIMPLEMENTED) if method == IDENTITY_SCHEMAS => Bytes::new(),
                    _ => return Some(answer),
                };
                cache.put(key, &message);
                message
            }
        };
        let trimmed = Bytes::from(protocol::trim(method, &message, &self.tap.settings.words));
        if method == SCHEMA {
            self.tap.schemas().add(self.plugin, trimmed.clone());
        }
        Some(Response::ok(&trimmed))
    }

    async fn forward(&self, path: &str, body: Bytes) -> Option<Response> {
        let process = self.process().await?;
        let in_flight = self.tap.clock.call();
        let answer = process.client.call(path, body).await;
        drop(in_flight);
        if answer.is_none() && !self.closing.initialized() {
            let _real_wait = self.tap.clock.hold();
            let ended = process.handle.await_end().await;
            self.tap.died(self.plugin, self.number, ended);
        }
        answer
    }
}
