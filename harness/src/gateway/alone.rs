//! The gateway outside a sandbox, as `provoke serve` runs it. One port is a proxy, every cloud's
//! endpoint, and the place to set faults and read the journal.

use std::net::SocketAddr;
use std::sync::Arc;

use serde_json::{Value, json};

use super::Gateway;
use super::fault::Faults;
use crate::base::error::{Context, Result};
use crate::base::http::{Reply, Request};
use crate::cloud::Cloud;
use crate::scenario::{Fault, parse_faults};
use crate::trace::{Exchange, Server};

const CONTROL: &str = "/_provoke/";
/// At this many exchanges, the journal forgets its older half.
const MOST_EXCHANGES: usize = 10_000;

/// Whether a client was given the gateway's own address as its endpoint.
pub(super) fn is_direct(request: &Request) -> bool {
    matches!(request.host(), "127.0.0.1" | "localhost")
}

/// The origin of the AWS service that a request is signed for. Only the signature tells apart the services
/// that share one endpoint.
fn signed_origin(request: &Request) -> Option<String> {
    let scope = request.header("authorization")?.split_once("Credential=")?.1;
    let [_, _, region, service] = scope.split('/').take(4).collect::<Vec<_>>()[..] else { return None };
    Some(format!("https://{service}.{region}.amazonaws.com"))
}

impl Gateway {
    /// Listens on loopback for good. Port 0 takes any free one.
    pub fn serve_alone(self: &Arc<Self>, port: u16, faults: &[Fault]) -> Result<SocketAddr> {
        self.begin(faults, u64::MAX);
        self.keep_the_past(true);
        self.state().backends.alone = true;
        self.serve_proxy(port)
    }

    /// The exchanges from number `first` on, each with its number.
    pub fn exchanges(&self, first: usize) -> Vec<(usize, Exchange)> {
        self.state().journal.since(first).map(|(number, exchange)| (number, exchange.clone())).collect()
    }

    /// Answers a request that is meant for provoke itself, and readies any other for routing.
    pub(super) fn receive_alone(&self, request: &mut Request) -> Option<Reply> {
        if is_direct(request) {
            if let Some(name) = request.path.strip_prefix(CONTROL) {
                let refusal = |error: crate::Error| Reply::json(400, &json!({"error": error.summary()}));
                return Some(self.control(name, request).unwrap_or_else(refusal));
            }
            if let Some(origin) = signed_origin(request) {
                request.origin = origin;
            }
        }
        let mut state = self.state();
        state.journal.make_room(MOST_EXCHANGES);
        if let Some(kube) = &self.kube {
            kube.retain(&state.backends.cluster_hosts());
        }
        None
    }

    /// Nothing here is a POST, which any web page could send to loopback.
    fn control(&self, name: &str, request: &Request) -> Result<Reply> {
        match (&*request.method, name) {
            ("GET", "faults") => {}
            ("PUT", "faults") => {
                let text = str::from_utf8(&request.body).or_input("the faults are not UTF-8")?;
                self.state().faults = Faults::new(&parse_faults("faults", text)?);
            }
            ("DELETE", "faults") => self.state().faults = Faults::default(),
            ("GET", "journal") => {
                let since = request.param("since").map_or(Ok(0), |since| since.parse());
                return Ok(Reply::json(200, &self.journal(since.or_input("`since` is not a number")?)));
            }
            ("DELETE", "journal") => {
                self.state().journal.forget(usize::MAX);
                return Ok(Reply::empty(204));
            }
            ("DELETE", "clouds") => {
                let backends = &mut self.state().backends;
                for cloud in &mut backends.clouds {
                    *cloud = Cloud::new(cloud.api);
                }
                backends.derived = Default::default();
                backends.lost.clear();
                if let Some(past) = &mut backends.past {
                    past.clear();
                }
                backends.find_clusters();
                return Ok(Reply::empty(204));
            }
            _ => {
                let error = format!(
                    "under {CONTROL} there are faults (GET, PUT, DELETE), journal (GET, DELETE) and clouds (DELETE)"
                );
                return Ok(Reply::json(404, &json!({"error": error})));
            }
        }
        let state = self.state();
        let entry = |(fault, used): (&Fault, crate::trace::FaultUse)| json!({"fault": fault.to_string(), "fired": used.fired, "idle_paths": used.idle_paths});
        let faults: Vec<Value> = state.faults.all().zip(state.faults.uses()).map(entry).collect();
        Ok(Reply::json(200, &json!({"faults": faults})))
    }

    fn journal(&self, since: usize) -> Value {
        let journal = &self.state().journal;
        let exchanges: Vec<Value> = journal.since(since).map(entry).collect();
        let kept = journal.numbers();
        json!({"oldest": kept.start, "next": kept.end, "exchanges": exchanges})
    }
}

/// Headers are left out, because a client may have been given real credentials.
fn entry((number, exchange): (usize, &Exchange)) -> Value {
    let served_by = match &exchange.served_by {
        Server::Cloud(name) => name.clone(),
        Server::Derived { .. } => "derived".into(),
        other => format!("{other:?}").to_lowercase(),
    };
    json!({
        "number": number,
        "operation": exchange.operation,
        "served_by": served_by,
        "method": exchange.request.method,
        "url": exchange.request.url(),
        "request_body": String::from_utf8_lossy(&exchange.request.body),
        "status": exchange.status(),
        "reply_body": exchange.reply.as_ref().map(|reply| String::from_utf8_lossy(&reply.body)),
        "faults": exchange.faults,
        "seconds": exchange.start.as_secs_f64(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gateway::Delivery;
    use crate::sandbox::clock::Clock;

    #[tokio::test]
    async fn the_journal_stays_bounded_and_keeps_the_newest_exchanges_whole() {
        let gateway = Gateway::new(&Default::default(), Clock::real(), None).unwrap();
        gateway.state().backends.alone = true;
        let large = "x".repeat(500_000);
        let bodies = std::iter::repeat_n("", MOST_EXCHANGES + 5).chain(std::iter::repeat_n(&*large, 60));
        for (number, body) in bodies.enumerate() {
            let request = Request::new("GET", "http://127.0.0.1:1/clusters", body.to_string());
            assert!(matches!(
                gateway.respond(request, false).await,
                Delivery::Whole(Reply { status: 200, .. })
            ));
            assert!(gateway.state().journal.numbers().len() <= MOST_EXCHANGES);
            let [(_, newest)] = &gateway.exchanges(number)[..] else { panic!("{number} is not the newest") };
            assert_eq!((newest.request.body.len(), newest.status()), (body.len(), Some(200)));
        }
    }
}
