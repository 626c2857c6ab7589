//! What the libFuzzer targets in `fuzz/` call. It is not for other crates, and may change in any release.

use std::time::Duration;

use crate::base::http::Request;
use crate::cloud::{APIS, Cloud};
pub use crate::fuzz::case::Case;
pub use crate::fuzz::engine::{Engine, Features};
use crate::oracle::crash::Crash;
use crate::oracle::output;
use crate::scenario::{FILE_NAME, Scenario};

/// A `scenario.hcl`. One that loads must be written back as one that loads.
pub fn scenario(bytes: &[u8]) {
    let dir = tempfile::tempdir().expect("a temporary folder");
    let load = |text: &[u8]| {
        std::fs::write(dir.path().join("main.tf"), "variable \"n\" {}\n").expect("a temporary file");
        std::fs::write(dir.path().join(FILE_NAME), text).expect("a temporary file");
        Scenario::load(dir.path())
    };
    if let Ok(scenario) = load(bytes) {
        load(scenario.to_hcl().as_bytes()).expect("what provoke writes, it reads");
    }
}

/// What a provider or a CLI prints.
pub fn output(text: &str) {
    if let Some(crash) = Crash::parse(text) {
        assert!(crash.signature().starts_with(&crash.class));
    }
    output::errors(text);
    for change in crate::run::rig::planned_changes(text.as_bytes()) {
        output::split_address(&change.address);
    }
}

/// A debug log or a HAR file.
pub fn log(bytes: &[u8]) {
    let _ = crate::import::read("log", bytes);
}

/// An entry of a corpus.
pub fn corpus_entry(text: &str) {
    let _ = crate::fuzz::corpus::parse_entry("entry", text);
}

/// Requests to the clouds, each a route by its number, a name for the route's segments, and a body.
pub fn clouds(requests: &[(u8, u8, &str, &str)]) {
    let mut clouds = APIS.map(Cloud::new);
    for (cloud, route, name, body) in requests {
        let cloud = &mut clouds[usize::from(*cloud) % APIS.len()];
        let routes: Vec<_> = cloud.api.routes().collect();
        let pattern = routes[usize::from(*route) % routes.len()].pattern();
        let Some((method, pattern)) = pattern.split_once(' ') else {
            continue;
        };
        let path: String = pattern
            .split(['{', '}'])
            .zip([false, true].into_iter().cycle())
            .map(|(part, is_name)| if is_name { name } else { part })
            .collect();
        cloud.serve(
            &Request::new(method, &format!("https://eks.us-east-1.amazonaws.com{path}"), body.to_string()),
            Duration::ZERO,
        );
        cloud.objects();
        cloud.clusters();
    }
}

/// An OpenAPI document, a file of shapes or of corrections, or a vendor's description.
pub fn description(bytes: &[u8]) {
    crate::cloud::fuzzing::description(bytes);
}

/// A request in one of AWS's protocols.
pub fn codecs(bytes: &[u8]) {
    crate::cloud::fuzzing::codecs(bytes);
}
