//! Replays what ionoscloud and linode really sent, so that their clouds are tested where neither can be had.
//!
//! To record `tests/requests/` again, where both can:
//!
//! ```text
//! cargo build && RECORD_REQUESTS=1 PROVOKE_BIN=$PWD/target/debug/provoke cargo test --lib kept_requests
//! ```

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::api::Run;
use crate::base::http::Request;
use crate::cloud::checked_client::violations;
use crate::cloud::{APIS, Cloud};
use crate::trace::{Exchange, Server, StepTrace};

/// One line of a file.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Kept {
    /// The virtual second, the method, the URL, the body, and the status of the reply.
    Exchange(u64, String, String, String, u16),
    /// The end of a step, and the objects that the cloud then held.
    Step { objects: Vec<String> },
}

fn record(scenario: &Path, api: &str) -> String {
    let outcome = Run::new(scenario).run().unwrap();
    assert_eq!(outcome.problems(), [""; 0]);
    let exchange = |it: &Exchange| {
        let body = String::from_utf8(it.request.body.to_vec()).unwrap();
        Kept::Exchange(
            it.start.as_secs(),
            it.request.method.clone(),
            it.request.url(),
            body,
            it.status().unwrap(),
        )
    };
    let step = |step: &StepTrace| {
        let own = step.traffic.exchanges.iter().filter(|it| it.served_by == Server::Cloud(api.into()));
        let objects = step.objects.iter().flatten().map(|object| object.key.clone()).collect();
        own.map(exchange).chain([Kept::Step { objects }]).collect::<Vec<_>>()
    };
    outcome
        .trace
        .steps
        .iter()
        .flat_map(step)
        .map(|kept| serde_json::to_string(&kept).unwrap() + "\n")
        .collect()
}

fn replay(api: &str, scenario: &str) {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let file = package.join(format!("tests/requests/{api}-{scenario}.jsonl"));
    if std::env::var_os("RECORD_REQUESTS").is_some() {
        fs::write(&file, record(&package.join("../scenarios").join(api).join(scenario), api)).unwrap();
    }
    let mut cloud = Cloud::new(APIS.iter().find(|known| known.name == api).unwrap());
    let mut most_objects = 0;
    for line in fs::read_to_string(file).unwrap().lines() {
        match serde_json::from_str(line).unwrap() {
            Kept::Exchange(second, method, url, body, status) => {
                let request = Request::new(&method, &url, body);
                let reply = cloud.serve(&request, Duration::from_secs(second)).expect(line);
                assert_eq!(reply.status, status, "{line}");
                assert_eq!(violations(cloud.api.operation(&request).unwrap(), &reply), [""; 0], "{line}");
            }
            Kept::Step { objects } => {
                cloud.settle();
                assert_eq!(cloud.objects().into_iter().map(|object| object.key).collect::<Vec<_>>(), objects);
                most_objects = most_objects.max(objects.len());
            }
        }
    }
    assert!(most_objects > 0 && cloud.objects().is_empty(), "the file holds a whole life cycle");
}

#[test]
fn ionos_answers_an_old_and_a_new_provider_as_it_did() {
    replay("ionos", "healthy-old");
    replay("ionos", "healthy");
}

#[test]
fn lke_answers_an_old_and_a_new_provider_as_it_did() {
    for scenario in ["healthy-old", "healthy", "healthy-node-pool", "healthy-enterprise"] {
        replay("lke", scenario);
    }
}
