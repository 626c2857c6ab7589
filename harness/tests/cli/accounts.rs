//! The ways in which real configurations choose an account.

use crate::support::{EKS_CLUSTER, Folder, Ran};

const PROVIDERS: &str = r#"
variable "profile" {}

provider "aws" {
  region  = "us-east-1"
  profile = var.profile
  assume_role { role_arn = "arn:aws:iam::210987654321:role/deploy" }
}"#;

#[test]
fn a_profile_from_a_variable_and_an_assumed_role_work_on_an_old_and_a_new_provider() {
    let main = EKS_CLUSTER.replace("provider \"aws\" { region = \"us-east-1\" }", PROVIDERS);
    let folder = Folder::with(&[("main.tf", &main), ("terraform.tfvars", "profile = \"acme-prod\"\n")]);
    for release in ["aws=3.22.0", "aws=6.46.0"] {
        let mut command = folder.command(&["run", ".", "-v", "--provider", release]);
        Ran::of(command.env("PROVOKE_MOTO", "off")).exits(0).says("sts.AssumeRole");
    }
}

const GKE: &str = r#"
provider "google" { impersonate_service_account = "deploy@acme.iam.gserviceaccount.com" }

resource "google_container_cluster" "main" {
  name               = "main"
  location           = "europe-west1-b"
  initial_node_count = 1
}"#;

#[test]
fn an_impersonated_account_works_and_a_protected_cluster_is_fuzzed_without_its_destroy() {
    let folder = Folder::with(&[("a/main.tf", GKE)]);
    let on_google = |words: &[&str]| folder.provoke(&[words, &["a", "--provider", "google=7.33.0"]].concat());
    on_google(&["run", "-v"])
        .exits(0)
        .says("generateAccessToken")
        .says("✓ plan")
        .says("warning: the configuration protects");
    let fuzz = ["fuzz", "--json", "--jobs", "1", "--cases", "3", "--only", "replies", "--hunt", "nothing"];
    assert_eq!(on_google(&fuzz).exits(0).says("leaving out a step").json()["cases"], 3);
}
