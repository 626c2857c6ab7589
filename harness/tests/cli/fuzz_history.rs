//! From an ordinary configuration, `provoke fuzz` finds the bugs that take a history.

use serde_json::Value;

use crate::support::{Folder, in_repository};

/// Hunts in a plain folder, and runs the one finding's scenario.
#[track_caller]
fn hunt(main: &str, flags: &[&str], signature: &str) -> (Value, String) {
    let folder = Folder::with(&[("config/main.tf", main)]);
    let common = ["fuzz", "--json", "--jobs", "1", "--time", "1h", "--sweep-only", "--hunt", signature];
    let mut summary = folder.provoke(&[&common[..], flags].concat()).exits(1).json();
    let finding = summary["findings"][0].take();
    assert_eq!(finding["confirmed"], true, "{finding}");
    let scenario = finding["scenario"].as_str().unwrap();
    folder.provoke(&["run", scenario]).exits(0);
    let written =
        folder.read(&format!("{scenario}/main.tf")) + &folder.read(&format!("{scenario}/scenario.hcl"));
    (finding, written.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn main_of(scenario: &str) -> String {
    std::fs::read_to_string(in_repository(&format!("scenarios/{scenario}/main.tf"))).unwrap()
}

#[test]
fn a_type_is_made_on_one_release_and_planned_on_the_next() {
    let releases =
        ["--upgrade-from", "kubernetes=2.24.0", "--provider", "kubernetes=2.25.0", "--only", "history"];
    for start in [&["config"][..], &["--types", "kubernetes_cron_job_v1"]] {
        let (finding, written) = hunt(
            &main_of("history/cron-job-after-upgrade"),
            &[start, &releases].concat(),
            "metadata.namespace",
        );
        assert_eq!((&finding["kind"], &finding["family"]), (&"upgrade-diff".into(), &"upgrade".into()));
        assert!(written.contains(r#"versions = { kubernetes = "2.24.0" }"#), "{written}");
    }
}

#[test]
fn a_list_that_each_of_many_resources_reads_is_found_from_one_resource() {
    let flags = ["config", "--provider", "kubernetes=2.37.1", "--only", "history"];
    let (finding, written) =
        hunt(&main_of("starts/kubernetes-manifest"), &flags, "customresourcedefinitions repeats");
    assert_eq!(finding["kind"], "slow-path");
    assert!(written.contains("count = 10") && written.contains("app-${count.index}"), "{written}");
}

#[test]
fn a_marker_shows_an_update_that_is_never_sent() {
    let flags = ["config", "--provider", "google=5.42.0", "--only", "history"];
    let main = main_of("history/default-pool-labels").replace("resource_labels = { owner = var.owner }", "");
    let (finding, written) = hunt(&main, &flags, "node_config.resource_labels");
    assert_eq!(finding["kind"], "lost-update");
    assert!(written.contains("quincemarker") && written.contains("walnutmarker"), "{written}");
}

#[test]
fn a_marker_shows_a_secret_that_an_error_quotes() {
    let flags = ["--provider", "aws=6.46.0", "--types", "aws_api_gateway_api_key", "--only", "history"];
    assert_eq!(hunt("", &flags, "value shows in the CLI's output").0["kind"], "leak");
}

#[test]
fn a_refresh_that_fails_on_a_deleted_object_is_found() {
    let flags =
        ["--provider", "kubernetes=3.1.0", "--types", "kubernetes_endpoint_slice_v1", "--only", "history"];
    let (_, written) = hunt("", &flags, "missing from the cloud");
    assert!(written.contains("delete = true"), "{written}");
}

#[test]
fn a_retry_after_a_lost_reply_is_found() {
    let flags = ["--provider", "google=7.33.0", "--types", "google_container_cluster", "--only", "history"];
    let (finding, written) = hunt("", &flags, "lost from state");
    assert_eq!((&finding["family"], &finding["likelihood"]), (&"lost-reply".into(), &"transient".into()));
    assert!(written.contains("carried_out = true"), "{written}");
}
