//! One crash has one signature, however the provider is run.

use crate::support::{EKS_CLUSTER, Folder, ON_AWS, Ran, step_with_fault};

fn crash(flags: &[&str]) -> Ran {
    let fault = "operation = \"eks.DescribeCluster\"\nset = { \"$.cluster.encryptionConfig\" = [null] }";
    let step = step_with_fault("create", "apply", fault, "expect \"panic\" {}");
    let ran = Folder::scenario(EKS_CLUSTER, &[ON_AWS, &step]).run(flags).exits(0);
    assert_eq!(
        ran.findings(),
        ["panic: nil dereference in aws.flattenEksEncryptionConfig < aws.resourceAwsEksClusterRead < \
          aws.resourceAwsEksClusterCreate"]
    );
    ran
}

#[test]
fn a_crash_is_shown_with_its_fault_its_exchange_and_its_frames() {
    crash(&[])
        .says("fault, fired")
        .says("after: GET https://eks.us-east-1.amazonaws.com/clusters/main → 200")
        .says("aws.flattenEksEncryptionConfig  resource_aws_eks_cluster.go:");
}

#[test]
fn it_reproduces_without_the_tap_and_the_clock() {
    crash(&["--plain"]).says("run it again: provoke run . --plain");
}

#[test]
fn it_reproduces_under_the_oldest_and_the_newest_terraform() {
    for version in ["0.13.7", "1.15.5"] {
        let ran = crash(&["--cli", &format!("terraform={version}")]);
        assert_eq!(ran.scenario()["binaries"][0]["version"], version);
    }
}
