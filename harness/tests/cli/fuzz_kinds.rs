//! For each kind of finding, `provoke fuzz` finds one in a real provider and writes a scenario that is met.

use serde_json::Value;

use crate::fuzz::on_old_aws_without_an_account;
use crate::support::{Folder, OLD_AWS_WITHOUT_AN_ACCOUNT, ON_AWS, ON_RANDOM, in_repository};

const SWEEP_REPLIES: [&str; 5] = ["--only", "replies", "--step", "plan", "--sweep-only"];
/// A diff or an inconsistent result is examined only after the search, so the search has to end by itself.
const SWEEP_CONFIGS: [&str; 3] = ["--only", "configs", "--sweep-only"];

fn start(main: &str, scenario: &str) -> Folder {
    Folder::with(&[("config/main.tf", main), ("config/scenario.hcl", scenario)])
}

/// Gives the one finding whose signature contains `signature`.
#[track_caller]
fn hunt(folder: &Folder, path: &str, flags: &[&str], signature: &str) -> Value {
    let common = ["fuzz", path, "--json", "--jobs", "1", "--seed", "1", "--time", "1h", "--hunt", signature];
    let summary = folder.provoke(&[&common[..], flags].concat()).exits(1).json();
    assert_eq!(summary["findings"].as_array().unwrap().len(), 1, "{summary}");
    summary["findings"][0].clone()
}

#[track_caller]
fn assert_confirmed_and_met(folder: &Folder, finding: &Value, kind: &str) {
    assert_eq!(finding["kind"], kind, "{finding}");
    assert_eq!(finding["confirmed"], true, "{finding}");
    assert_written(folder, finding, "scenario.hcl", &[&format!("expect {kind:?}")]);
    folder.provoke(&["run", finding["scenario"].as_str().unwrap()]).exits(0);
}

/// Asserts that a file of the finding's scenario holds each part. Any run of white space counts as one space.
#[track_caller]
fn assert_written(folder: &Folder, finding: &Value, file: &str, parts: &[&str]) {
    let text = folder.read(&format!("{}/{file}", finding["scenario"].as_str().unwrap()));
    let unaligned = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in parts {
        assert!(unaligned.contains(*part), "{part:?} is not in {file}:\n{text}");
    }
}

/// The data source has no timeout, so only the number of retries limits its read.
#[test]
fn a_stall_is_found_where_a_throttled_read_has_no_timeout() {
    let main = r#"
provider "aws" {
  region                      = "us-east-1"
  max_retries                 = 1000
  skip_credentials_validation = true
  skip_requesting_account_id  = true
}

data "aws_eks_clusters" "all" {}
"#;
    let folder = start(main, "title = \"A test\"\nprovider \"hashicorp/aws\" { version = \"6.46.0\" }\n");
    let finding = hunt(&folder, "config", &SWEEP_REPLIES, "repeats");
    assert_eq!(finding["signature"], "read data aws_eks_clusters repeats eks.ListClusters");
    let fault = r#"fault { operation = "eks.ListClusters" status = 429 }"#;
    assert_written(&folder, &finding, "scenario.hcl", &[fault]);
    assert_confirmed_and_met(&folder, &finding, "stall");
}

/// The SDK retries the read 25 times. The provider then ignores the error, so the refresh succeeds.
#[test]
fn a_slow_path_is_found_where_a_refresh_ignores_that_its_retries_failed() {
    let policy = r#"
resource "aws_s3_bucket_policy" "main" {
  bucket = "logs"
  policy = "{}"
}
"#;
    let stub = r#"
stub {
  host    = "s3.amazonaws.com"
  request = "* /logs"
  body    = "{}"
}
"#;
    let folder = start(&[OLD_AWS_WITHOUT_AN_ACCOUNT, policy].concat(), &[ON_AWS, stub].concat());
    let finding = hunt(&folder, "config", &SWEEP_REPLIES, "requests");
    assert_eq!(finding["signature"], "over its budget of requests, mostly in GET /logs");
    let fault = r#"fault { request = "GET /logs" status = 429 }"#;
    assert_written(&folder, &finding, "scenario.hcl", &[fault, "budget { requests ="]);
    assert_confirmed_and_met(&folder, &finding, "slow-path");
}

#[test]
fn a_perpetual_diff_is_found_where_an_update_does_not_take_effect() {
    let main = r#"
provider "kubernetes" { config_path = "~/.kube/config" }

resource "kubernetes_storage_class" "main" {
  metadata { name = "disk" }
  storage_provisioner = "example.com/disk"
}
"#;
    let scenario = r#"
title = "A test"
provider "hashicorp/kubernetes" { version = "2.6.1" }
cluster {}
"#;
    let folder = start(main, scenario);
    let finding = hunt(&folder, "config", &SWEEP_CONFIGS, "allow_volume_expansion");
    assert_eq!(finding["signature"], "kubernetes_storage_class.allow_volume_expansion");
    assert_eq!(finding["belief"], "no-fault");
    assert_written(&folder, &finding, "main.tf", &["allow_volume_expansion = var.changed ?"]);
    assert_written(&folder, &finding, "scenario.hcl", &["variables = { changed = true }"]);
    assert_confirmed_and_met(&folder, &finding, "perpetual-diff");
}

#[test]
fn an_inconsistent_result_is_found_where_an_empty_string_is_not_kept() {
    let folder = start("resource \"random_pet\" \"main\" {}\n", ON_RANDOM);
    let finding = hunt(&folder, "config", &SWEEP_CONFIGS, "random_pet.prefix");
    assert_eq!(finding["belief"], "no-fault");
    assert_written(&folder, &finding, "main.tf", &["prefix = \"\""]);
    assert_confirmed_and_met(&folder, &finding, "inconsistent");
}

#[test]
fn a_state_mismatch_is_found_where_an_empty_reply_is_taken_for_a_deletion() {
    let folder = on_old_aws_without_an_account();
    let finding = hunt(&folder, "config", &SWEEP_REPLIES, "lost from state");
    assert_eq!(finding["signature"], "aws_eks_cluster lost from state");
    let fault = r#"fault { operation = "eks.DescribeCluster" remove = "$.cluster" }"#;
    // A plan writes no state, so the scenario has a refresh in its place.
    assert_written(&folder, &finding, "scenario.hcl", &[fault, "command = \"refresh\""]);
    assert_confirmed_and_met(&folder, &finding, "state-mismatch");
}

/// A case is one resource's calls, and never changes a provider's configuration. So it takes the run without
/// faults to send a provider to the wrong server.
#[test]
fn a_misdirected_request_is_found_in_the_run_without_faults() {
    let folder = Folder::with(&[]);
    let path = in_repository("scenarios/reports/kubernetes-fallback/localhost");
    let finding = hunt(&folder, &path, &["--only", "configs", "--cases", "1"], "localhost");
    assert_eq!(finding["signature"], "localhost, without credentials");
    assert_eq!(finding["belief"], "no-fault");
    assert_eq!(finding["step"], "retag");
    let parts = ["decoy \"localhost\"", "variables = { tag = \"new\" }"];
    assert_written(&folder, &finding, "scenario.hcl", &parts);
    assert_confirmed_and_met(&folder, &finding, "misdirected");
}

/// Several replies make the provider drop the cluster, which is one bug. A null in any of three lists crashes one
/// helper, which three lines call, so those are three. There is no `--hunt`, since that would end the search early.
#[test]
fn two_workers_report_each_site_once() {
    let folder = on_old_aws_without_an_account();
    let common = ["fuzz", "config", "--json", "-v", "--jobs", "2", "--seed", "1", "--time", "1h"];
    let ran = folder.provoke(&[&common[..], &SWEEP_REPLIES[..], &["--cases", "110"][..]].concat()).exits(1);
    assert!(ran.stderr.matches("; state-mismatch").count() > 1, "{}", ran.text());

    let summary = ran.json();
    let findings = summary["findings"].as_array().unwrap();
    let sites: Vec<&str> = findings.iter().map(|it| it["site"].as_str().unwrap()).collect();
    let callers = [695, 696, 697]
        .map(|line| format!("aws.flattenEksVpcConfigResponse (resource_aws_eks_cluster.go:{line})"));
    for site in callers.iter().map(String::as_str).chain(["aws_eks_cluster lost from state"]) {
        assert_eq!(sites.iter().filter(|other| **other == site).count(), 1, "{site} in {sites:?}");
    }
    let scenarios = std::fs::read_dir(folder.path().join("provoke-out/findings")).unwrap();
    assert_eq!(scenarios.count(), findings.len(), "{summary}");
    let crash = findings.iter().find(|it| it["site"] == callers[1]).unwrap();
    assert_written(&folder, crash, "scenario.hcl", &["$.cluster.resourcesVpcConfig.subnetIds"]);
    assert_confirmed_and_met(&folder, crash, "panic");
}
