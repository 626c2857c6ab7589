//! A finding's site, trigger, resource type and likelihood, on real providers.

use serde_json::{Value, json};

use crate::support::{CREATE, EKS_CLUSTER, EMPTY_PREFIX, Folder, ON_AWS, ON_RANDOM, Ran, step_with_fault};

const ON_NEW_AWS: &str = "title = \"A test\"\nprovider \"hashicorp/aws\" { version = \"6.46.0\" }\n";

/// That of the only finding.
#[track_caller]
fn cause(ran: &Ran) -> Value {
    assert_eq!(ran.findings().len(), 1, "{}", ran.text());
    let finding = &ran.scenario()["findings"][0];
    ["site", "trigger", "resource_type", "likelihood"].map(|field| finding[field].clone()).into()
}

#[test]
fn a_missing_field_is_optional_and_a_missing_payload_is_unlikely() {
    let without = |path: &str| {
        let fault = format!("operation = \"eks.DescribeCluster\"\nremove = {path:?}");
        Folder::scenario(EKS_CLUSTER, &[ON_NEW_AWS, CREATE, &step_with_fault("read", "refresh", &fault, "")])
            .run(&[])
            .exits(1)
    };
    let ran = without("$.cluster.createdAt")
        .says("site: eks.resourceClusterFlatten (cluster.go:954)")
        .says("trigger: eks.DescribeCluster: $.cluster.createdAt is missing")
        .says("resource type: aws_eks_cluster")
        .says("likelihood: optional");
    assert_eq!(
        cause(&ran),
        json!([
            "eks.resourceClusterFlatten (cluster.go:954)",
            "eks.DescribeCluster: $.cluster.createdAt is missing",
            "aws_eks_cluster",
            "optional"
        ])
    );
    assert_eq!(
        cause(&without("$.cluster")),
        json!([
            "aws_eks_cluster lost from state",
            "eks.DescribeCluster: $.cluster is missing",
            "aws_eks_cluster",
            "unlikely"
        ])
    );
}

#[test]
fn a_success_with_no_body_is_unlikely_however_the_fault_says_it() {
    let main =
        "provider \"aws\" { region = \"us-east-1\" }\nresource \"aws_iam_user\" \"a\" { name = \"a\" }";
    for effect in ["empty = \"$\"", "remove = \"$.CreateUserResponse\"", "body = \"\""] {
        let fault = format!("operation = \"iam.CreateUser\"\n{effect}");
        let create = step_with_fault("create", "apply", &fault, "");
        let ran = Folder::scenario(main, &["format = 2", ON_NEW_AWS, &create]).run(&[]).exits(1);
        assert_eq!(cause(&ran)[3], "unlikely", "{effect}");
    }
}

#[test]
fn the_site_of_a_crash_in_a_helper_is_its_caller_and_the_signature_keeps_the_helper() {
    let main = r#"
provider "aws" { region = "us-east-1" }

resource "aws_ram_resource_share_associations_exclusive" "main" {
  resource_share_arn = "arn:aws:ram:us-east-1:123456789012:resourceshare/main"
  principals         = [null]
}
"#;
    let ran = Folder::scenario(main, &[ON_NEW_AWS, CREATE]).run(&[]).exits(1);
    assert_eq!(
        cause(&ran),
        json!([
            "ram.resourceShareAssociationsExclusiveResource.ValidateConfig \
             (resource_share_associations_exclusive.go:121)",
            "principals = [null]",
            "aws_ram_resource_share_associations_exclusive",
            "certain"
        ])
    );
    assert!(ran.findings()[0].contains(" in flex."), "{}", ran.text());
}

#[test]
fn endless_retries_of_an_error_status_are_transient_and_the_clients_doing() {
    let throttled = "operation = \"eks.DescribeCluster\"\nstatus = 429";
    let read = step_with_fault("read", "refresh", throttled, "budget { stop_after_repeats = 8 }");
    assert_eq!(
        cause(&Folder::scenario(EKS_CLUSTER, &[ON_AWS, CREATE, &read]).run(&[]).exits(1)),
        json!(["aws retries status 429", "eks.DescribeCluster: status 429", "aws_eks_cluster", "transient"])
    );
}

#[test]
fn the_site_of_an_inconsistent_result_is_its_type_and_attribute() {
    assert_eq!(
        cause(&Folder::scenario(EMPTY_PREFIX, &[ON_RANDOM, CREATE]).run(&[]).exits(1)),
        json!(["random_pet.prefix", "prefix is not as planned", "random_pet", "certain"])
    );
}
