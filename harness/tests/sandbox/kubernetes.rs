//! The commands on the kubernetes provider, which runs only in the sandbox.

use serde_json::json;

use crate::support::{Folder, in_repository};

pub fn the_release_that_fixed_a_public_crash_is_found() {
    let scenario = in_repository("scenarios/kubernetes/empty-env-name");
    let ran = Folder::with(&[]).provoke(&["bisect", &scenario, "--releases", ">= 2.6.1, <= 2.7.0", "--json"]);
    let found = ran.exits(0).says("First fixed: kubernetes 2.7.0").says("--releases leaves out").json();
    assert_eq!((&found["first_bad"], &found["first_fixed"]), (&json!("2.6.1"), &json!("2.7.0")));
}

pub fn a_crash_on_a_configuration_is_found_unaided_and_is_gone_from_the_fixed_release() {
    let main =
        std::fs::read_to_string(in_repository("scenarios/starts/kubernetes-deployment/main.tf")).unwrap();
    let scenario =
        "title = \"A test\"\ncluster {}\nprovider \"hashicorp/kubernetes\" { version = \"2.6.1\" }\n";
    let folder =
        Folder::with(&[("config/main.tf", &main.replace("_v1", "")), ("config/scenario.hcl", scenario)]);
    let hunt = "in kubernetes.expandContainerEnv <";
    let fuzz = ["fuzz", "config", "--json", "--jobs", "1", "--only", "configs", "--hunt", hunt];
    let summary = folder.provoke(&fuzz).exits(1).json();
    assert_eq!(summary["findings"][0]["belief"], "no-fault");
    let scenario = summary["findings"][0]["scenario"].as_str().unwrap();
    folder.provoke(&["run", scenario, "--fixed", "--provider", "kubernetes=2.7.0"]).exits(0);
}

pub fn a_folder_that_reads_a_kubeconfig_gets_a_cluster_under_its_contexts_name() {
    let main = r#"
        provider "kubernetes" {
          config_path    = "~/.kube/config"
          config_context = "arn:aws:eks:us-east-1:210987654321:cluster/acme"
        }
        resource "kubernetes_namespace_v1" "a" {
          metadata { name = "apps" }
        }"#;
    let folder = Folder::with(&[("main.tf", main)]);
    let run = || folder.run(&["--provider", "kubernetes=3.1.0"]);
    run().exits(0);
    folder.provoke(&["init", "."]).exits(0);
    assert!(folder.read("scenario.hcl").contains("\ncluster {}\n"));
    folder.write("scenario.hcl", "title = \"No cluster\"");
    run().exits(1).says("misdirected").says("\n  cluster {}\n");
    let expects =
        "step \"plan\" {\ncommand = \"plan\"\nexpect \"error\" { matches = \"acme. does not exist\" }\n}";
    folder.write("scenario.hcl", format!("title = \"No context\"\ncluster {{}}\n{expects}"));
    run().exits(0);
}
