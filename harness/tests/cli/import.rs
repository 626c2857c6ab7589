//! `provoke import`, on a log that a real provider has just written.

use crate::support::{CREATE, EKS_CLUSTER, Folder, in_repository, step_with_fault};

#[test]
fn a_crash_comes_back_from_its_debug_log_without_the_cloud() {
    let head = "title = \"A test\"\nprovider \"hashicorp/aws\" { version = \"3.29.1\" }\n";
    let fault = "request = \"GET /clusters/*\"\nset = { \"$.cluster.encryptionConfig\" = [null] }";
    let scenario = [head, CREATE, &step_with_fault("read", "plan", fault, "expect \"panic\" {}")].concat();
    let folder = Folder::with(&[
        ("a/main.tf", EKS_CLUSTER),
        ("a/scenario.hcl", &scenario),
        ("plain/main.tf", EKS_CLUSTER),
    ]);
    let first = folder.provoke(&["run", "a", "--json", "--debug-log", "logs"]).exits(0);
    let import = "import logs/2-read.log --state logs/2-read.tfstate --config plain --out b";
    folder.provoke(&import.split(' ').collect::<Vec<_>>()).exits(0);
    assert!(!folder.read("b/recording.har").contains("PROVOKEFAKEACCESSKEY"));
    assert_eq!(folder.provoke(&["run", "b", "--json"]).exits(0).findings(), first.findings());

    let mut state: serde_json::Value = serde_json::from_str(&folder.read("b/before.tfstate")).unwrap();
    state["resources"][0]["instances"][0]["attributes"]["id"] = "other".into();
    folder.write("b/before.tfstate", state.to_string());
    folder
        .provoke(&["run", "b"])
        .exits(1)
        .says("whose nearest is GET eks.us-east-1.amazonaws.com/clusters/main");
}

#[test]
fn a_stack_trace_names_its_signature_and_the_scenario_that_has_it() {
    let log = include_str!("../logs/aws-6.46.log");
    let trace =
        log.lines().filter_map(|line| line.split_once("[ERROR] provider.terraform-provider-aws_v6.46.0: "));
    let trace: String = trace.flat_map(|(_, line)| [line, "\n"]).collect();
    Folder::with(&[("trace.txt", &trace)])
        .provoke(&["import", "trace.txt", "--scenarios", &in_repository("scenarios/eks")])
        .exits(0)
        .says("cluster-without-created-at")
        .says("--hunt 'nil dereference in eks.resourceClusterFlatten < eks.resourceClusterRead'");
}
