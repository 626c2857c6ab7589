//! Ordinary configurations on which the oracles for a history must speak, and others on which they must not.

use crate::support::{
    CREATE, EKS_CLUSTER, Folder, ON_CLUSTER, ON_NEW_AWS, ON_NEW_GOOGLE, in_repository, step_with_fault,
};

const KUBERNETES: &str = "provider \"kubernetes\" { config_path = \"~/.kube/config\" }\nvariable \"changed\" { default = false }\n";
const CHANGE: &str = "step \"change\" {\ncommand = \"apply\"\nvariables = { changed = true }\n}\n";

fn outside(command: &str, block: &str) -> String {
    format!("step \"outside\" {{\ncommand = {command:?}\noutside {{\n{block}\n}}\n}}\n")
}

#[test]
fn an_empty_patch_loses_an_update_and_a_quantity_in_another_unit_does_not() {
    let main = r#"
resource "kubernetes_resource_quota_v1" "a" {
  metadata { name = "a" }
  spec { hard = { "limits.memory" = var.changed ? "2048Mi" : "1536Mi" } }
}
resource "kubernetes_job_v1" "a" {
  metadata { name = "a" }
  # Nothing else is written while the job is, so it is known what its update has sent.
  depends_on = [kubernetes_resource_quota_v1.a]
  spec {
    ttl_seconds_after_finished = var.changed ? 7200 : 3600
    template {
      metadata {}
      spec {
        container {
          name  = "a"
          image = "a"
        }
      }
    }
  }
}"#;
    let head = ON_CLUSTER.replace("3.1.0", "2.38.0");
    let ran = Folder::scenario(&[KUBERNETES, main].concat(), &[&head, CREATE, CHANGE]).run(&[]).exits(1);
    assert_eq!(ran.findings(), ["lost-update: kubernetes_job_v1.spec.ttl_seconds_after_finished"]);
}

#[test]
fn a_secret_that_is_ignored_or_write_only_has_no_drift_to_miss() {
    let main = r#"
resource "kubernetes_secret_v1" "ignored" {
  metadata { name = "ignored" }
  data = { password = "first-password" }
  lifecycle { ignore_changes = [data] }
}
resource "kubernetes_secret_v1" "write_only" {
  metadata { name = "write-only" }
  data_wo          = { password = "second-password" }
  data_wo_revision = 1
}"#;
    let edit = |name: &str| {
        format!("resource = \"kubernetes_secret_v1.{name}\"\nset = {{ \"$.data.password\" = \"b3RoZXI=\" }}")
    };
    let step = outside("plan", &[edit("ignored"), edit("write_only")].join("\n}\noutside {\n"));
    Folder::scenario(&[KUBERNETES, main].concat(), &[ON_CLUSTER, CREATE, &step])
        .run(&[])
        .exits(0)
        .never_says("missed-drift");
}

#[test]
fn a_generated_password_that_a_release_prints_leaks_through_it() {
    let scenario = in_repository("scenarios/history/sensitive-value-in-metadata");
    let read = |file: &str| std::fs::read_to_string(format!("{scenario}/{file}")).unwrap();
    let main = r#"
provider "helm" {
  kubernetes { config_path = "~/.kube/config" }
}
variable "changed" { default = false }
resource "random_password" "a" {
  length  = 20
  special = false
}
resource "helm_release" "a" {
  name   = "a"
  chart  = "./chart"
  values = [yamlencode({ password = random_password.a.result, changed = var.changed })]
}"#;
    let head = crate::support::ON_RANDOM.to_string()
        + "format = 2\ncluster {}\nprovider \"hashicorp/helm\" { version = \"2.14.0\" }";
    let folder = Folder::scenario(main, &[&head, CREATE, CHANGE]);
    for file in ["chart/Chart.yaml", "chart/templates/config.yaml"] {
        folder.write(file, read(file));
    }
    let ran = folder.run(&[]).exits(1);
    assert_eq!(
        ran.findings(),
        ["leak: random_password.result shows in the CLI's output, through helm_release"]
    );
}

#[test]
fn an_add_on_that_is_deleted_outside_takes_its_associations_with_it() {
    let addon = r#"
resource "aws_eks_addon" "a" {
  cluster_name = aws_eks_cluster.main.name
  addon_name   = "vpc-cni"
  pod_identity_association {
    role_arn        = "arn:aws:iam::123456789012:role/cni"
    service_account = "aws-node"
  }
}"#;
    let step = outside("apply", "resource = \"aws_eks_addon.a\"\ndelete = true");
    let ran =
        Folder::scenario(&[EKS_CLUSTER, addon].concat(), &[ON_NEW_AWS, CREATE, &step]).run(&[]).exits(0);
    assert_eq!(ran.step("outside")["plan"][0], "create aws_eks_addon.a");
}

#[test]
fn a_create_that_believes_a_stale_read_loses_its_object_on_a_derived_cloud_too() {
    let main = "provider \"google\" { project = \"example\" }\nresource \"google_pubsub_topic\" \"a\" { name = \"events\" }";
    let fault = "request = \"GET /**/topics/events\"\nstale = true";
    let step = step_with_fault("create", "apply", fault, "expect \"state-mismatch\" {}");
    let ran = Folder::scenario(main, &[ON_NEW_GOOGLE, &step]).run(&[]);
    assert_eq!(ran.findings(), ["state-mismatch: google_pubsub_topic lost from state"]);
}
