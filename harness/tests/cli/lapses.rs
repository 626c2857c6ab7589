//! Replies that are untrue to what a cloud holds: one that is lost, a write that is ignored and a read that is stale.

use crate::support::{
    CREATE, EKS_CLUSTER, Folder, ON_AWS, ON_CLUSTER, ON_NEW_AWS, ON_NEW_GOOGLE, step_with_fault,
};

const SETTINGS: &str = r#"
provider "kubernetes" { config_path = "~/.kube/config" }
variable "colour" { default = "blue" }

resource "kubernetes_config_map_v1" "a" {
  metadata { name = "settings" }
  data = { colour = var.colour }
}
"#;
const GKE_CLUSTER: &str = r#"
provider "google" { project = "example" }
variable "team" { default = "first" }

resource "google_container_cluster" "main" {
  name               = "main"
  location           = "us-central1-a"
  initial_node_count = 1
  resource_labels    = { team = var.team }
}
"#;

fn plans(pattern: &str, rest: &str) -> String {
    format!("step \"then\" {{\ncommand = \"plan\"\n{rest}\nexpect \"plan\" {{ matches = {pattern:?} }}\n}}\n")
}

#[test]
fn a_create_whose_reply_is_lost_leaves_an_object_only_if_it_was_carried_out() {
    let run = |effect: &str, rest: &str| {
        let step = step_with_fault(
            "create",
            "apply",
            &format!("operation = \"kube.create.configmaps\"\n{effect}"),
            rest,
        );
        Folder::scenario(SETTINGS, &[ON_CLUSTER, &step]).run(&[])
    };
    assert_eq!(
        run("status = 503", "expect \"error\" {}").exits(0).scenario()["notes"],
        serde_json::json!([])
    );
    for loss in ["status = 503", "reset = true"] {
        let ran = run(&format!("{loss}\ncarried_out = true"), "expect \"state-mismatch\" {}").exits(0);
        assert_eq!(ran.findings(), ["state-mismatch: kubernetes_config_map_v1 lost from state"]);
        assert_eq!(ran.scenario()["findings"][0]["likelihood"], "transient");
    }
}

#[test]
fn a_retry_makes_a_second_object_unless_it_has_a_token() {
    let lost =
        |operation: &str| format!("operation = {operation:?}\nstatus = 503\ntimes = 1\ncarried_out = true");
    let key = "provider \"aws\" { region = \"us-east-1\" }\nresource \"aws_kms_key\" \"a\" {}";
    let twice = step_with_fault("create", "apply", &lost("kms.CreateKey"), "expect \"state-mismatch\" {}");
    assert_eq!(
        Folder::scenario(key, &[ON_NEW_AWS, &twice]).run(&[]).exits(0).findings(),
        ["state-mismatch: aws_kms_key lost from state, and made again by a retry"]
    );
    let once = step_with_fault("create", "apply", &lost("eks.CreateCluster"), "");
    let ran = Folder::scenario(EKS_CLUSTER, &[ON_NEW_AWS, &once]).run(&[]).exits(0);
    assert_eq!(ran.scenario()["notes"], serde_json::json!([]));
}

#[test]
fn an_ignored_write_succeeds_and_its_diff_is_no_finding() {
    let cases = [
        (SETTINGS, ON_CLUSTER, "kube.patch.configmaps", "colour", "data"),
        (GKE_CLUSTER, ON_NEW_GOOGLE, "gke.clusters.setResourceLabels", "team", "resource_labels"),
    ];
    for (main, head, operation, variable, attribute) in cases {
        let variables = format!("variables = {{ {variable} = \"changed\" }}");
        let change = step_with_fault(
            "change",
            "apply",
            &format!("operation = {operation:?}\nignore = true"),
            &variables,
        );
        let then = plans(&format!("^update .*{attribute}"), &variables);
        assert!(
            Folder::scenario(main, &[head, CREATE, &change, &then]).run(&[]).exits(0).findings().is_empty()
        );
    }
}

#[test]
fn a_stale_read_finds_no_object_after_a_create_and_the_old_one_after_an_update() {
    let stale = |operation: &str| format!("fault {{\noperation = {operation:?}\nstale = true\n}}");
    let group =
        "provider \"aws\" { region = \"us-east-1\" }\nresource \"aws_iam_group\" \"a\" { name = \"a\" }";
    let cases = [
        (SETTINGS, ON_CLUSTER.into(), "kube.get.configmaps"),
        (EKS_CLUSTER, format!("format = 2\n{ON_AWS}"), "eks.DescribeCluster"),
        (group, ON_NEW_AWS.into(), "iam.GetGroup"),
    ];
    for (main, head, read) in cases {
        Folder::scenario(main, &[&head, CREATE, &plans("^create ", &stale(read))]).run(&[]).exits(0);
    }
    let red = "variables = { colour = \"red\" }";
    let change = format!("step \"change\" {{\ncommand = \"apply\"\n{red}\n}}");
    let then = plans("^update .*: data$", &format!("{red}\n{}", stale("kube.get.configmaps")));
    Folder::scenario(SETTINGS, &[ON_CLUSTER, CREATE, &change, &then]).run(&[]).exits(0);
}
