//! Verdicts that are easy to get wrong, on real providers.

use crate::support::{CREATE, EKS_CLUSTER, Folder, ON_AWS, ON_NULL, Ran, step_with_fault};

const IN_DEV: &str = "env = { TF_WORKSPACE = \"dev\" }";
const HIDE_CLUSTER: &str = "operation = \"eks.DescribeCluster\"\nnull = \"$.cluster\"";
const EXPECT_LOSS: &str = "expect \"state-mismatch\" { matches = \"lost from state\" }";

/// Each note's signature and excuse.
fn notes(ran: &Ran) -> Vec<String> {
    let notes = ran.scenario()["notes"].as_array().unwrap().clone();
    let text = |value: &serde_json::Value| value.as_str().unwrap_or("no excuse").to_string();
    notes.iter().map(|note| format!("{}: {}", text(&note["signature"]), text(&note["excuse"]))).collect()
}

#[test]
fn a_change_that_the_configuration_asks_for_is_a_note() {
    for function in ["timestamp()", "uuid()"] {
        let main = EKS_CLUSTER.replace("name     =", &format!("tags = {{ at = {function} }}\nname ="));
        let ran = Folder::scenario(&main, &[ON_AWS]).run(&[]).exits(0);
        assert_eq!(notes(&ran), ["aws_eks_cluster.tags: the configuration asks for this change"]);
    }
}

#[test]
fn neither_a_check_block_nor_many_data_sources_are_a_finding() {
    let lookups = r#"
data "aws_eks_cluster" "first" {
  count = 10
  name  = aws_eks_cluster.main[0].id
}

check "up" {
  data "aws_eks_cluster" "last" { name = aws_eks_cluster.main[4].id }

  assert {
    condition     = data.aws_eks_cluster.last.status == "ACTIVE"
    error_message = "It is not active."
  }
}
"#;
    let main = EKS_CLUSTER.replace("name     = \"main\"", "count = 5\nname = \"c${count.index}\"") + lookups;
    assert_eq!(notes(&Folder::scenario(&main, &[ON_AWS]).run(&[]).exits(0)), [""; 0]);
}

#[test]
fn the_start_of_a_plan_that_is_longer_than_the_kept_output_is_read() {
    let main = r#"
resource "null_resource" "first" { triggers = { at = timestamp() } }

resource "terraform_data" "noise" {
  count            = 3
  triggers_replace = [timestamp(), join("\n", [for line in range(1000) : format("%04000d", line)])]
}
"#;
    let folder = Folder::scenario(main, &[ON_NULL, CREATE, "step \"plan\" { command = \"plan\" }"]);
    let notes = notes(&folder.run(&[]).exits(0));
    assert!(notes.iter().any(|note| note.starts_with("null_resource.triggers")), "{notes:?}");
}

#[test]
fn state_is_read_in_the_steps_workspace_and_another_workspace_loses_nothing() {
    let steps = [
        format!("step \"create\" {{\ncommand = \"apply\"\n{IN_DEV}\n}}"),
        "step \"elsewhere\" { command = \"refresh\" }".into(),
        format!("step \"import\" {{\ncommand = \"import\"\naddress = \"aws_eks_cluster.main\"\n{IN_DEV}\n}}"),
        step_with_fault("lose", "refresh", HIDE_CLUSTER, &format!("{IN_DEV}\n{EXPECT_LOSS}")),
    ];
    let ran = Folder::scenario(EKS_CLUSTER, &[ON_AWS, &steps.join("\n")]).run(&[]).exits(0);
    assert_eq!(notes(&ran), [""; 0]);
}

#[test]
fn encrypted_state_is_read() {
    let encryption = r#"
variable "passphrase" { default = "not-a-real-passphrase" }

terraform {
  encryption {
    key_provider "pbkdf2" "main" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "main" { keys = key_provider.pbkdf2.main }
    state { method = method.aes_gcm.main }
  }
}
"#;
    let lose = step_with_fault("lose", "refresh", HIDE_CLUSTER, EXPECT_LOSS);
    let ran =
        Folder::scenario(&format!("{EKS_CLUSTER}{encryption}"), &[ON_AWS, CREATE, &lose]).run(&[]).exits(0);
    assert_eq!(ran.findings(), ["state-mismatch: aws_eks_cluster lost from state"]);
}

#[test]
fn a_loss_that_a_404_announced_is_a_note_unless_it_is_expected() {
    let gone = "operation = \"eks.DescribeCluster\"\nstatus = 404";
    let run = |rest| {
        let lose = step_with_fault("lose", "refresh", gone, rest);
        Folder::scenario(EKS_CLUSTER, &[ON_AWS, CREATE, &lose]).run(&[]).exits(0)
    };
    assert_eq!(
        notes(&run("")),
        ["aws_eks_cluster lost from state: a 404 to eks.DescribeCluster said that it is gone"]
    );
    assert_eq!(run(EXPECT_LOSS).findings(), ["state-mismatch: aws_eks_cluster lost from state"]);
}

#[test]
fn a_stall_that_names_no_call_is_no_fix() {
    let stuck = "operation = \"eks.DescribeCluster\"\nset = { \"$.cluster.status\" = \"CREATING\" }";
    let rest = "expect \"stall\" { matches = \"create aws_eks_cluster\" }\nbudget { stop_after_repeats = 5 }";
    let folder = Folder::scenario(EKS_CLUSTER, &[ON_AWS, &step_with_fault("create", "apply", stuck, rest)]);
    folder.run(&["--fixed", "--plain", "--provider", "aws=3.22.0"]).exits(1).says("has an unexpected stall");
}
