//! A Terraform folder as its owner keeps it, with no `scenario.hcl`.

use std::process::Command;

use crate::support::{Folder, Ran};

const ROOT: &str = r#"
terraform {
  backend "s3" {
    bucket = "state"
    key    = "live"
    region = "us-east-1"
  }
  required_providers {
    aws  = { source = "hashicorp/aws", version = "3.22.0" }
    null = { source = "hashicorp/null", version = "3.3.0" }
  }
}

provider "aws" { region = "us-east-1" }
provider "aws" {
  alias  = "ireland"
  region = "eu-west-1"
}

module "local" {
  source   = "./marker"
  for_each = toset(["a", "b"])
}
module "virginia" {
  source = "../modules/cluster"
  name   = "virginia"
}
module "ireland" {
  source    = "../modules/cluster"
  name      = "ireland"
  providers = { aws = aws.ireland }
}
module "remote" { source = "git::file://REPOSITORY" }

output "seen" { value = "${module.virginia.arn} ${module.ireland.arn} ${module.remote.word}" }
"#;

const CLUSTER: &str = r#"
variable "name" {}
resource "aws_eks_cluster" "main" {
  name     = var.name
  role_arn = "arn:aws:iam::123456789012:role/eks"
  vpc_config { subnet_ids = ["subnet-1", "subnet-2"] }
}
output "arn" { value = aws_eks_cluster.main.arn }
"#;

const WRITES_A_FILE: &str = r#"
resource "null_resource" "marker" {
  provisioner "local-exec" { command = "touch written ${path.module}/written" }
}
"#;

fn git_repository() -> Folder {
    let repository = Folder::with(&[("main.tf", "output \"word\" { value = \"remote\" }\n")]);
    for arguments in ["init", "add .", "-c user.name=test -c user.email=test@example.com commit -m module"] {
        let mut git = Command::new("git");
        git.args(arguments.split(' ')).current_dir(repository.path()).env("GIT_CONFIG_GLOBAL", "/dev/null");
        Ran::of(&mut git).exits(0);
    }
    repository
}

fn runs_untouched(flags: &[&str]) {
    let repository = git_repository();
    let folder = Folder::with(&[
        ("live/main.tf", &ROOT.replace("REPOSITORY", repository.path().to_str().unwrap())),
        ("live/terraform.tfstate", "the user's own state, which is not even read"),
        ("live/marker/main.tf", WRITES_A_FILE),
        ("modules/cluster/main.tf", CLUSTER),
    ]);
    let before = folder.contents();
    let ran = folder.provoke(&[&["run", "live", "--json", "-vv"], flags].concat()).exits(0);
    let steps = ran.scenario()["steps"].take();
    let commands: Vec<_> = steps.as_array().unwrap().iter().map(|step| &step["command"]).collect();
    assert_eq!(commands, ["apply", "plan", "destroy"]);
    assert_eq!(ran.summaries(), ["4 added, 0 changed, 0 destroyed.", "4 destroyed."]);
    let arn = |region, name| format!("arn:aws:eks:{region}:123456789012:cluster/{name}");
    let seen = format!("{} {} remote", arn("us-east-1", "virginia"), arn("eu-west-1", "ireland"));
    assert_eq!(ran.outputs("seen"), [seen]);
    assert_eq!(folder.contents(), before);
}

#[test]
fn modules_aliases_and_a_remote_backend_run_and_the_folder_is_not_written_to() {
    runs_untouched(&[]);
}

#[test]
fn the_same_holds_under_terraform_0_13() {
    runs_untouched(&["--cli", "terraform=0.13.7"]);
}

#[test]
fn the_same_holds_under_the_newest_terraform() {
    runs_untouched(&["--cli", "terraform=1.15.5"]);
}
