//! The faults that make a reply untrue to what a cloud holds: a reply that is lost, a write that is ignored, and a
//! read that is stale.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::backends::{Backend, Backends};
use super::{Alarm, Gateway};
use crate::base::error::Error;
use crate::base::http::{Reply, Request};
use crate::cloud::Cloud;
use crate::cloud::derived::DerivedCloud;
use crate::cloud::kube::{self, Served};
use crate::trace::Lapse;

/// A stale read looks back over this many writes.
const MOST_REMEMBERED: usize = 256;

/// What the clouds held at one moment.
#[derive(Clone)]
pub(super) struct Contents {
    clouds: Vec<Cloud>,
    derived: DerivedCloud,
}

/// The contents before each of the last writes, the oldest first.
pub(super) type Past = VecDeque<Contents>;

impl Contents {
    /// The answer to a read, once the changes that are under way have ended.
    fn read(&self, backend: &Backend, request: &Request, presumes: bool) -> Option<Reply> {
        match backend {
            Backend::Cloud(index) => {
                let mut cloud = self.clouds[*index].clone();
                cloud.settle();
                cloud.serve(request, Duration::ZERO)
            }
            Backend::Derived(called, _) => Some(self.derived.clone().serve(called, request, presumes)),
            _ => None,
        }
    }
}

impl Backends {
    fn contents(&self) -> Contents {
        Contents { clouds: self.clouds.clone(), derived: self.derived.clone() }
    }

    /// It comes before each write to a cloud.
    pub(super) fn remember(&mut self) {
        if let Some(mut past) = self.past.take() {
            if past.len() == MOST_REMEMBERED {
                past.pop_front();
            }
            past.push_back(self.contents());
            self.past = Some(past);
        }
    }

    /// A service answers a token that it has seen as it did the first time, and does nothing more.
    pub(super) fn lost_reply_to(&self, request: &Request) -> Option<Reply> {
        let keys = |it: &Request| {
            Vec::from_iter(it.headers.iter().filter(|(name, _)| name.contains("idempotency")).cloned())
        };
        let is_it = |lost: &Request| {
            (&lost.method, lost.url(), &lost.body) == (&request.method, request.url(), &request.body)
                && keys(lost) == keys(request)
        };
        self.lost.iter().find(|(lost, _)| is_it(lost)).map(|(_, reply)| reply.clone())
    }

    /// The answer from before the last write that has made a difference to it.
    fn stale(&self, backend: &Backend, request: &Request) -> Option<Reply> {
        let present = self.contents().read(backend, request, self.presumes)?;
        // An object that the client has made did not exist before, whatever is presumed of others.
        let mut earlier = self.past.iter().flatten().rev().filter_map(|it| it.read(backend, request, false));
        earlier.find(|reply| *reply != present)
    }
}

impl Gateway {
    /// Whether stale reads may be asked for from now on, which takes a copy at each write. Earlier writes are forgotten.
    pub(super) fn keep_the_past(&self, keeps: bool) {
        self.state().backends.past = keeps.then(Past::new);
        if let Some(kube) = &self.kube {
            kube.keep_the_past(keeps);
        }
    }

    /// Serves a request, and gives the reply that its client never gets.
    pub(super) async fn carry_out(self: &Arc<Self>, backend: &Backend, request: &Request) -> Option<Reply> {
        let Served::Whole(reply) = self.serve(backend, request).await else { return None };
        let backends = &mut self.state().backends;
        if reply.is_success() && request.has_idempotency_token() && backends.lost_reply_to(request).is_none()
        {
            backends.lost.push((request.clone(), reply.clone()));
        }
        Some(reply)
    }

    /// Serves a write that is ignored, or a read that is stale.
    pub(super) async fn serve_untruly(
        self: &Arc<Self>,
        lapse: Lapse,
        backend: &Backend,
        request: &Request,
    ) -> Served {
        match (lapse, backend) {
            (_, Backend::Moto(_) | Backend::Recording { .. }) => {
                let (name, operation) = (lapse.name(), request.describe());
                let error = Error::input(format!(
                    "`{name}` cannot apply to {operation}: moto and recordings keep no past"
                ));
                self.raise(Alarm::Failed(
                    error.remedy("use the derived clouds, or write the reply as a `body`"),
                ));
                Served::Whole(backend.error(request, 503))
            }
            (Lapse::Ignored, Backend::Cluster(..)) => self.serve(backend, &kube::as_dry_run(request)).await,
            (Lapse::Ignored, _) => Served::Whole(self.ignore(backend, request)),
            _ => match (self.serve(backend, request).await, backend, &self.kube) {
                (Served::Whole(present), Backend::Cluster(_, cluster), Some(kube)) => {
                    Served::Whole(kube.stale(cluster, request, present))
                }
                (present, ..) => self.state().backends.stale(backend, request).map_or(present, Served::Whole),
            },
        }
    }

    /// Nothing else is served meanwhile, so no other write is undone.
    fn ignore(&self, backend: &Backend, request: &Request) -> Reply {
        let (now, backends) = (self.clock.now(), &mut self.state().backends);
        match backend {
            Backend::Cloud(index) => {
                backends.clouds[*index].ignore(request, now).expect("it was routed to an operation")
            }
            Backend::Derived(called, _) => backends.derived.ignore(called, request, backends.presumes),
            Backend::Canned(_, reply) => reply.clone(),
            _ => backend.error(request, 500),
        }
    }
}
