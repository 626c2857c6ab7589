//! Keeps `scenarios/starts` in step with what is served.

use std::fs;
use std::path::Path;

use crate::cloud::{APIS, kube};
use crate::scenario::files_under;

/// Kubernetes has removed it.
const WITHOUT_A_START: [&str; 1] = ["kubernetes_pod_security_policy"];

#[test]
fn every_resource_type_that_is_served_has_a_start() {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("scenarios").join("starts");
    let all: String =
        files_under(&dir).unwrap().iter().flat_map(|file| fs::read_to_string(dir.join(file))).collect();
    let served =
        APIS.iter().flat_map(|api| (api.resource_types)()).map(String::from).chain(kube::unversioned_types());
    let has_start =
        |name: &String| ["\"", "_v"].iter().any(|end| all.contains(&format!("resource \"{name}{end}")));
    let lacking = served.filter(|name| !has_start(&name.replace("daemonset", "daemon_set")));
    assert_eq!(Vec::from_iter(lacking), WITHOUT_A_START);
}
