//! One cluster: its API server, its controllers and its saved points.

use std::sync::Arc;

use tokio::sync::Mutex;

use super::api::Api;
use super::controllers::Control;
use super::etcd::{Contents, Store};
use super::launch::SYSTEM_NAMESPACES;
use super::ledger::Ledger;
use super::target::{Id, Target};
use super::{Served, objects};
use crate::base::error::{Context, Result};
use crate::base::http::{Reply, Request};
use crate::cloud::ClusterEndpoint;
use crate::trace::Object;

/// All that a cluster held at one moment.
pub(super) struct Point {
    contents: Contents,
    pub ledger: Ledger,
}

struct State {
    ledger: Ledger,
    /// The last reading of the store.
    contents: Contents,
    /// The point that the cluster is at, until the next write.
    at: Option<Arc<Point>>,
}

pub(super) struct Server {
    host: String,
    api: Api,
    store: Store,
    fresh: Arc<Point>,
    /// Held across a write and all that follows from it, so that controllers never race a client.
    state: Mutex<State>,
}

impl Server {
    /// Gives a server that has just started what a new cluster has.
    pub async fn new(cluster: &ClusterEndpoint, api: Api, store: Store) -> Result<Self> {
        let (mut ledger, mut contents) = (Ledger::default(), Contents::default());
        let mut control = Control::new(&cluster.host, &api, &mut ledger);
        for name in SYSTEM_NAMESPACES {
            control.revisit(Id::core("namespaces", None, name));
        }
        control.follow(cluster).await?;
        store.refresh(&mut contents).await?;
        let fresh = Arc::new(Point { contents: contents.clone(), ledger: ledger.clone() });
        let state = Mutex::new(State { ledger, contents, at: Some(fresh.clone()) });
        Ok(Self { host: cluster.host.clone(), api, store, fresh, state })
    }

    pub async fn serve(self: &Arc<Self>, cluster: &ClusterEndpoint, request: &Request) -> Result<Served> {
        self.follow(cluster).await?;
        match Target::of(request) {
            Some(Target { verb: "watch", .. }) => self.api.watch(request).await,
            Some(target) if !matches!(target.verb, "get" | "list") && request.param("dryRun").is_none() => {
                // In a task of its own, so that a client that hangs up leaves no write half followed up.
                let write = tokio::spawn(self.clone().write(target, request.clone()));
                write.await.or_internal("a Kubernetes controller failed")?.map(Served::Whole)
            }
            _ => self.api.send(request).await.map(Served::Whole),
        }
    }

    pub async fn objects(&self) -> Vec<Object> {
        objects::list(&self.host, &self.state.lock().await.ledger)
    }

    pub async fn ledger(&self) -> Ledger {
        self.state.lock().await.ledger.clone()
    }

    pub async fn save(&self) -> Result<Arc<Point>> {
        let state = &mut *self.state.lock().await;
        if let Some(point) = &state.at {
            return Ok(point.clone());
        }
        self.store.refresh(&mut state.contents).await?;
        let point = Point { contents: state.contents.clone(), ledger: state.ledger.clone() };
        Ok(state.at.insert(Arc::new(point)).clone())
    }

    /// Goes back to `point`, or to the state of a new cluster.
    pub async fn restore(&self, point: Option<&Arc<Point>>) -> Result<()> {
        let point = point.unwrap_or(&self.fresh);
        let state = &mut *self.state.lock().await;
        if !state.at.take().is_some_and(|at| Arc::ptr_eq(&at, point)) {
            self.store.rewrite(&mut state.contents, &point.contents).await?;
            let before = std::mem::replace(&mut state.ledger, point.ledger.clone());
            Control::new(&self.host, &self.api, &mut state.ledger).after_restore(&before).await?;
        }
        state.at = Some(point.clone());
        Ok(())
    }

    async fn follow(&self, cluster: &ClusterEndpoint) -> Result<()> {
        let state = &mut *self.state.lock().await;
        if state.ledger.nodes != cluster.nodes || state.ledger.system != cluster.system {
            state.at = None;
            Control::new(&self.host, &self.api, &mut state.ledger).follow(cluster).await?;
        }
        Ok(())
    }

    /// The reply is the server's own, from before the controllers acted, as on a real cluster.
    async fn write(self: Arc<Self>, target: Target, request: Request) -> Result<Reply> {
        let state = &mut *self.state.lock().await;
        let reply = self.api.send(&request).await?;
        // A server error leaves it open whether the write took place.
        if !(400..500).contains(&reply.status) {
            state.at = None;
            Control::new(&self.host, &self.api, &mut state.ledger).after_write(&target, &reply).await?;
        }
        Ok(reply)
    }
}
