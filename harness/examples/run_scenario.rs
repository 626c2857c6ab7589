//! Runs a scenario and asserts on its findings, as a test in another crate would.
//!
//! ```text
//! cargo build && PROVOKE_BIN=target/debug/provoke cargo run --example run_scenario
//! ```

use std::fs;

const MAIN: &str = r#"
provider "aws" { region = "us-east-1" }

resource "aws_eks_cluster" "main" {
  name     = "main"
  role_arn = "arn:aws:iam::123456789012:role/eks"
  vpc_config { subnet_ids = ["subnet-1", "subnet-2"] }
}
"#;

const SCENARIO: &str = r#"
title = "A cluster without createdAt crashes the provider"

provider "hashicorp/aws" { version = "6.46.0" }

step "create" { command = "apply" }

step "refresh" {
  command = "refresh"

  fault {
    operation = "eks.DescribeCluster"
    remove    = "$.cluster.createdAt"
  }

  expect "panic" {}
}
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A project keeps its scenarios in folders of its own, and passes one to `Run::new`.
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("main.tf"), MAIN)?;
    fs::write(folder.path().join("scenario.hcl"), SCENARIO)?;

    let outcome = provoke::Run::new(folder.path()).run()?;

    assert!(outcome.is_met(), "{}", outcome.problems().join("\n"));
    let crash = outcome.findings().find(|finding| finding.kind == provoke::Kind::Panic).ok_or("no crash")?;
    assert!(crash.signature.contains("resourceClusterFlatten"), "{}", crash.signature);
    print!("{}", outcome.snapshot());
    Ok(())
}
