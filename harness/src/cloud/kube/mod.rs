//! Kubernetes: one real `kube-apiserver` for each cluster, all on one `etcd`, started on first use.

mod api;
mod controllers;
mod etcd;
mod lapses;
mod launch;
mod ledger;
mod objects;
mod outside;
mod server;
mod target;
mod wire;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hyper::body::Incoming;
use tokio::sync::OnceCell;

use crate::base::error::Result;
use crate::base::http::{Reply, Request};
use crate::cloud::ClusterEndpoint;
use crate::cloud::sidecar::{client, process};
use crate::trace::Object;
use etcd::Etcd;
pub(crate) use lapses::as_dry_run;
pub(crate) use objects::tracks;
#[cfg(test)]
pub(crate) use objects::unversioned_types;
pub(crate) use outside::ObjectAddress;
use process::OnSpawn;
use server::{Point, Server};
pub(crate) use target::operation;
pub(crate) use wire::error;

/// The binaries to run, and where they keep their files.
#[derive(Debug, Clone)]
pub(crate) struct Servers {
    pub etcd: PathBuf,
    pub api_server: PathBuf,
    /// The API server's, such as `1.34.3`.
    pub version: String,
    pub dir: PathBuf,
}

pub(crate) enum Served {
    Whole(Reply),
    /// A watch, which lasts until either side ends it.
    Stream {
        head: Reply,
        body: Incoming,
    },
}

/// What every cluster held at one moment, by host. A cluster that is absent was as good as new.
#[derive(Clone, Default)]
pub(crate) struct Saved(BTreeMap<String, Arc<Point>>);

#[derive(Default)]
struct Slot {
    server: OnceCell<Arc<Server>>,
    /// What the server holds when it starts, if a point was restored while it was not running.
    seed: Option<Arc<Point>>,
}

/// Dropping it kills the servers.
pub(crate) struct Kube {
    servers: Servers,
    on_spawn: OnSpawn,
    slots: Mutex<BTreeMap<String, Arc<Slot>>>,
    etcd: OnceCell<Arc<Etcd>>,
    /// Kept only for stale reads. The last write comes last.
    past: Mutex<Option<Vec<lapses::Earlier>>>,
}

impl Kube {
    /// Starts nothing. `on_spawn` is told the process id of each server.
    pub fn new(servers: Servers, on_spawn: Box<dyn Fn(u32) + Send + Sync>) -> Self {
        Self { servers, on_spawn, slots: Mutex::default(), etcd: OnceCell::new(), past: Mutex::default() }
    }

    /// Answers as the cluster's API does. When a write returns, the controllers have done their part.
    pub async fn serve(&self, cluster: &ClusterEndpoint, request: &Request) -> Result<Served> {
        if !request.has_credentials() {
            return Ok(Served::Whole(error(request, 401)));
        }
        let slot = self.slots().entry(cluster.host.clone()).or_default().clone();
        let server = slot.server.get_or_try_init(|| self.start(cluster, slot.seed.as_ref())).await?;
        // Without its etcd an API server goes on, with errors and waits that would be blamed on the provider.
        tokio::select! {
            biased;
            error = self.etcd.get().expect("a server runs on it").stopped() => Err(error),
            served = self.remembering(cluster, request, server.serve(cluster, request)) => served,
        }
    }

    /// Stops the servers of all other clusters, and forgets what they held.
    pub fn retain(&self, live_hosts: &[String]) {
        self.slots().retain(|host, _| live_hosts.contains(host));
    }

    /// What clients created and is still there, once for each resource type that can stand for it.
    pub async fn objects(&self) -> Vec<Object> {
        let mut all = Vec::new();
        for (host, slot) in self.each_slot() {
            match (slot.server.get(), &slot.seed) {
                (Some(server), _) => all.extend(server.objects().await),
                (None, Some(seed)) => all.extend(objects::list(&host, &seed.ledger)),
                (None, None) => {}
            }
        }
        all
    }

    pub async fn save(&self) -> Result<Saved> {
        let mut saved = Saved::default();
        for (host, slot) in self.each_slot() {
            match slot.server.get() {
                Some(server) => saved.0.extend([(host, server.save().await?)]),
                None => saved.0.extend(slot.seed.clone().map(|seed| (host, seed))),
            }
        }
        Ok(saved)
    }

    /// Puts every cluster back as it was. No server starts or stops.
    pub async fn restore(&self, saved: &Saved) -> Result<()> {
        {
            let mut slots = self.slots();
            slots.retain(|_, slot| slot.server.initialized());
            for (host, point) in &saved.0 {
                let seeded = || Arc::new(Slot { server: OnceCell::new(), seed: Some(point.clone()) });
                slots.entry(host.clone()).or_insert_with(seeded);
            }
        }
        for (host, slot) in self.each_slot() {
            if let Some(server) = slot.server.get() {
                server.restore(saved.0.get(&host)).await?;
            }
        }
        Ok(())
    }

    async fn start(&self, cluster: &ClusterEndpoint, seed: Option<&Arc<Point>>) -> Result<Arc<Server>> {
        let start_etcd = || async { Etcd::start(&self.servers, &self.on_spawn).await.map(Arc::new) };
        let store = self.etcd.get_or_try_init(start_etcd).await?.new_store();
        let api = launch::api_server(&self.servers, &store, &self.on_spawn).await?;
        let server = Server::new(cluster, api, store).await?;
        server.restore(seed).await?;
        Ok(Arc::new(server))
    }

    fn slots(&self) -> MutexGuard<'_, BTreeMap<String, Arc<Slot>>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn past(&self) -> MutexGuard<'_, Option<Vec<lapses::Earlier>>> {
        self.past.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn each_slot(&self) -> BTreeMap<String, Arc<Slot>> {
        self.slots().clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    async fn serve_with(etcd: &str, headers: &[(&str, &str)]) -> Result<Served> {
        let dir = tempfile::tempdir().unwrap();
        let (api_server, version) = ("/nonexistent".into(), "1.34.3".into());
        let servers = Servers { etcd: etcd.into(), api_server, version, dir: dir.path().into() };
        let mut request = Request::new("GET", "https://a.example/api", "");
        request.headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let cluster = ClusterEndpoint { host: "a.example".into(), ..ClusterEndpoint::default() };
        let kube = Kube::new(servers, Box::new(drop));
        tokio::spawn(async move { kube.serve(&cluster, &request).await }).await.unwrap()
    }

    #[tokio::test]
    async fn a_request_without_credentials_is_refused_and_starts_nothing() {
        let served = serve_with("/nonexistent", &[]).await;
        assert!(matches!(served, Ok(Served::Whole(Reply { status: 401, .. }))));
    }

    #[tokio::test]
    async fn a_server_that_exits_is_reported_with_its_last_words() {
        let Err(error) = serve_with("/bin/cat", &[("authorization", "Bearer a")]).await else {
            panic!("cat served a request");
        };
        assert_eq!(error.kind(), ErrorKind::Machine);
        assert!(error.to_string().starts_with("etcd stopped"), "{error}");
        assert!(error.to_string().contains("unrecognized option"), "{error}");
    }
}
