//! A cloud and its faults on a `wiremock` server.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use wiremock::{Match, Mock, MockServer, Respond, ResponseTemplate};

use crate::base::error::{Error, Result};
use crate::base::http::{Reply, Request, headers_of};
use crate::cloud::{APIS, Api, Cloud, gap};
use crate::gateway::fault::Faults;
use crate::scenario::parse_faults;
use crate::trace::Lapse;

/// How long a `hang` holds its reply.
const FOR_EVER: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// One of provoke's clouds, for a [`wiremock::MockServer`]. Clones share what the cloud holds, and its faults.
///
/// It matches only the requests that the cloud serves, so one server can carry several clouds and mocks of
/// your own. Time is real, and a cluster has no Kubernetes API behind it.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> provoke::Result<()> {
/// let server = wiremock::MockServer::start().await;
/// let eks = provoke::MockCloud::new("eks")?;
/// eks.mount(&server).await;
/// eks.set_faults("fault {\n operation = \"eks.ListClusters\"\n status = 429\n}")?;
/// // Point the client under test at `server.uri()`.
/// assert_eq!(eks.times_fired(), [0]);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct MockCloud {
    api: &'static Api,
    started: Instant,
    state: Arc<Mutex<(Cloud, Faults)>>,
}

impl MockCloud {
    /// An empty, healthy cloud: `eks`, `gke`, `ionos` or `lke`.
    pub fn new(name: &str) -> Result<Self> {
        let api = APIS.into_iter().find(|api| api.name == name).ok_or_else(|| {
            let names = APIS.map(|api| api.name).join(", ");
            Error::input(format!("there is no cloud called {name:?}, only {names}"))
        })?;
        let state = Arc::new(Mutex::new((Cloud::new(api), Faults::default())));
        Ok(Self { api, started: Instant::now(), state })
    }

    /// Answers on `server` from now on.
    pub async fn mount(&self, server: &MockServer) {
        Mock::given(self.clone()).respond_with(self.clone()).named(self.api.name).mount(server).await;
    }

    /// Replaces the faults with these `fault` blocks, written as in `scenario.hcl`. An empty text lifts them.
    ///
    /// `truncate` and `reset` are refused, because wiremock cannot cut a body or reset a connection. So is
    /// `stale`. With `delay`, the request is carried out at once and only its reply waits. After an error, the earlier
    /// faults stay in force.
    pub fn set_faults(&self, blocks: &str) -> Result<()> {
        let faults = parse_faults("faults", blocks)?;
        if let Some(fault) = faults.iter().find(|it| it.effect.reset || it.effect.truncate.is_some()) {
            return Err(Error::input(format!("wiremock cannot cut a body or reset a connection: {fault}"))
                .remedy("use `provoke serve` or a scenario for `truncate` and `reset`"));
        }
        if let Some(fault) = faults.iter().find(|it| it.is_stale()) {
            return Err(Error::input(format!("this cloud keeps no past: {fault}"))
                .remedy("use `provoke serve` or a scenario for `stale`"));
        }
        self.state().1 = Faults::new(&faults);
        Ok(())
    }

    /// How often each of the faults in force has fired, in the order written.
    pub fn times_fired(&self) -> Vec<u64> {
        self.state().1.uses().iter().map(|used| used.fired).collect()
    }

    fn state(&self) -> MutexGuard<'_, (Cloud, Faults)> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The reply, and how long it waits.
    fn answer(&self, request: &Request) -> Option<(Reply, Option<Duration>)> {
        let (cloud, faults) = &mut *self.state();
        let firing = faults.fire(request, self.api.operation(request)?, request.is_read());
        if firing.lapse == Some(Lapse::CarriedOut) {
            cloud.serve(request, self.started.elapsed());
        }
        let mut reply = match firing.refusal() {
            _ if firing.hang => return Some((Reply::empty(504), Some(FOR_EVER))),
            Some(status) => self.api.error(request, status),
            None if firing.lapse == Some(Lapse::Ignored) => cloud.ignore(request, self.started.elapsed())?,
            None => cloud.serve(request, self.started.elapsed())?,
        };
        faults.alter(&firing, &mut reply);
        Some((reply, firing.delay))
    }
}

fn plain(request: &wiremock::Request) -> Request {
    let mut plain = Request::new(request.method.as_str(), request.url.as_str(), request.body.clone());
    plain.headers = headers_of(&request.headers);
    // wiremock's URL has lost the port, which the links in a reply need.
    if let Some(host) = plain.header("host") {
        plain.origin = format!("http://{host}");
    }
    plain
}

impl Match for MockCloud {
    fn matches(&self, request: &wiremock::Request) -> bool {
        self.api.operation(&plain(request)).is_some()
    }
}

impl Respond for MockCloud {
    fn respond(&self, request: &wiremock::Request) -> ResponseTemplate {
        let request = plain(request);
        let (reply, delay) = self.answer(&request).unwrap_or_else(|| {
            let message = format!("provoke's {} does not serve {}", self.api.name, request.describe());
            (gap(&request, &message), None)
        });
        let template = ResponseTemplate::new(reply.status).append_headers(reply.headers);
        template.set_body_bytes(reply.body.to_vec()).set_delay(delay.unwrap_or_default())
    }
}

impl std::fmt::Debug for MockCloud {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("MockCloud").field(&self.api.name).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cloud::sidecar::client::Client;

    async fn send(server: &MockServer, method: &str, path: &str, body: &'static str) -> Reply {
        let client = Client::new(server.address().port(), None).keeping_hosts();
        let mut request = Request::new(method, &format!("{}{path}", server.uri()), body);
        request.headers.push(("authorization".into(), "Bearer fake".into()));
        client.send(&request).await.unwrap()
    }

    fn fault(effect: &str) -> String {
        format!("fault {{\nrequest = \"* /**\"\n{effect}\n}}")
    }

    #[tokio::test]
    async fn every_cloud_shares_one_server_and_refuses_in_its_own_words() {
        let server = MockServer::start().await;
        for (name, path, word) in [
            ("eks", "/clusters", "not authorized"),
            ("gke", "/v1/projects/p/locations/-/clusters", "PERMISSION_DENIED"),
            ("ionos", "/cloudapi/v6/k8s", "httpStatus"),
            ("lke", "/v4/lke/clusters", "reason"),
        ] {
            let cloud = MockCloud::new(name).unwrap();
            assert_eq!(send(&server, "GET", path, "").await.status, 404);
            cloud.mount(&server).await;
            cloud.set_faults(&fault("after = 1\nstatus = 403")).unwrap();
            assert_eq!(send(&server, "GET", path, "").await.status, 200, "{name}");
            let refusal = send(&server, "GET", path, "").await;
            assert!(String::from_utf8_lossy(&refusal.body).contains(word), "{refusal:?}");
            assert_eq!((refusal.status, cloud.times_fired()), (403, vec![1]));
        }
    }

    #[tokio::test]
    async fn a_link_in_a_reply_leads_back_to_the_server() {
        let server = MockServer::start().await;
        MockCloud::new("ionos").unwrap().mount(&server).await;
        let datacenter = r#"{"properties": {"name": "a", "location": "de/fra"}}"#;
        let reply = send(&server, "POST", "/cloudapi/v6/datacenters", datacenter).await;
        assert!(crate::base::http::header(&reply.headers, "location").unwrap().starts_with(&server.uri()));
    }

    #[test]
    fn a_hang_outlasts_any_test_and_a_delay_is_passed_on() {
        let cloud = MockCloud::new("eks").unwrap();
        for (effect, wait) in [("hang = true", FOR_EVER), ("delay = \"45s\"", Duration::from_secs(45))] {
            cloud.set_faults(&fault(effect)).unwrap();
            assert_eq!(cloud.answer(&Request::new("GET", "http://a/clusters", "")).unwrap().1, Some(wait));
        }
    }

    #[test]
    fn what_wiremock_cannot_do_is_refused_and_the_earlier_faults_stay() {
        let cloud = MockCloud::new("lke").unwrap();
        cloud.set_faults(&fault("status = 500")).unwrap();
        for effect in ["reset = true", "truncate = 3"] {
            let error = cloud.set_faults(&fault(effect)).unwrap_err();
            assert!(error.to_string().starts_with("wiremock cannot"), "{error}");
        }
        assert_eq!(cloud.times_fired(), [0]);
        assert!(MockCloud::new("aws").unwrap_err().to_string().contains("eks"));
    }
}
