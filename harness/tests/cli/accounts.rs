//! The ways in which real configurations choose an AWS account.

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
