//! Derived clouds, with real providers.

use serde_json::Value;

use crate::support::{CREATE, Folder, Ran};

const ON_AWS: &str = "title = \"A test\"\nprovider \"hashicorp/aws\" { version = \"6.46.0\" }";
const QUEUE: &str =
    "provider \"aws\" { region = \"eu-west-1\" }\nresource \"aws_sqs_queue\" \"a\" { name = \"a\" }";
const PLAN: &str = "step \"plan\" { command = \"plan\" }";

fn findings(summary: &Value) -> &[Value] {
    summary["findings"].as_array().unwrap()
}

#[test]
fn a_scenario_of_format_1_keeps_its_gap_and_is_told_of_format_2() {
    let folder = Folder::scenario(QUEUE, &[ON_AWS, CREATE]);
    Ran::of(folder.command(&["run", "."]).env("PROVOKE_MOTO", "off"))
        .says("`format = 2`")
        .says("does not serve");
}

#[test]
fn a_diff_that_a_users_correction_causes_is_a_note() {
    let folder = Folder::scenario(QUEUE, &["format = 2", "corrections = \"own.hcl\"", ON_AWS, CREATE, PLAN]);
    folder.write("own.hcl", "");
    folder.run(&[]).exits(0).never_says("perpetual-diff");
    folder.write("own.hcl", "operation \"sqs.ListQueueTags\" { reply = { Tags = { stray = \"a\" } } }");
    folder
        .run(&[])
        .exits(0)
        .says("note: perpetual-diff: aws_sqs_queue.tags")
        .says("rests on the derived sqs");
    folder.write("own.hcl", "operation \"sqs.*\" { colour = 1 }");
    folder.run(&[]).exits(2).says("own.hcl").says("unknown field `colour`");
}

fn fuzz(types: &str, flags: &[&str]) -> (Folder, Value) {
    let (folder, usual) =
        (Folder::with(&[]), ["fuzz", "--provider", "aws=6.46.0", "--json", "--jobs", "1", "--seed", "1"]);
    let summary =
        folder.provoke(&[&usual[..], &["--types", types, "--sweep-only"], flags].concat()).exits(1).json();
    (folder, summary)
}

#[test]
fn a_crash_on_a_changed_reply_says_that_its_cloud_was_derived_and_runs_again() {
    let (folder, summary) =
        fuzz("aws_appstream_stack", &["--only", "replies", "--hunt", "resourceStackCreate"]);
    let finding = &findings(&summary)[0];
    assert_eq!(
        (&finding["confirmed"], &finding["derived_cloud"]),
        (&true.into(), &"appstream".into()),
        "{finding}"
    );
    folder.provoke(&["run", finding["scenario"].as_str().unwrap()]).exits(0);
}

#[test]
fn a_crash_on_the_engines_own_thin_reply_names_the_field_and_is_not_without_fault() {
    // The second crash comes after further replies, which lack nothing.
    for (resource_type, function, lack) in [
        ("aws_datazone_domain", "domainResource.Read", "datazone.GetDomain, which lacks $.singleSignOn"),
        ("aws_elb", "resourceLoadBalancerFlatten", "elb.DescribeLoadBalancers, which lacks $."),
    ] {
        let (_, summary) = fuzz(resource_type, &["--only", "replies", "--hunt", function]);
        let finding = &findings(&summary)[0];
        assert!(finding["trigger"].as_str().unwrap().contains(lack), "{finding}");
        assert_eq!(finding["belief"], "allowed", "{finding}");
    }
}

#[test]
fn a_plain_folder_gets_no_finding_from_a_thin_reply() {
    let main = r#"
        provider "aws" { region = "eu-west-1" }
        resource "aws_datazone_domain" "a" {
          name                  = "a"
          domain_execution_role = "arn:aws:iam::123456789012:role/a"
        }"#;
    let folder = Folder::with(&[("main.tf", main)]);
    let ran = folder.run(&["--provider", "aws=6.46.0"]).says("datazone.GetDomain, which lacks");
    assert_eq!(ran.findings(), [""; 0]);
    folder.write("scenario.hcl", ["format = 2", ON_AWS].join("\n"));
    assert!(folder.run(&[]).exits(1).findings()[0].starts_with("panic"));
}
