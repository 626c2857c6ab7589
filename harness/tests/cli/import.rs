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

#[test]
fn a_pasted_trace_of_the_beta_provider_gives_a_scenario_that_shows_it_on_the_mock_clouds() {
    let package = "github.com/hashicorp/terraform-provider-google-beta/google-beta/services/container";
    let trace = format!(
        "Stack trace from the terraform-provider-google-beta_v7.33.0_x5 plugin:\n\n\
         panic: interface conversion: interface {{}} is nil, not map[string]interface {{}}\n\n\
         {package}.expandIdentityServiceConfig({{0x1, 0x2}})\n    {package}/cluster.go:6419 +0x1d\n\
         {package}.resourceContainerClusterCreate(0xc0)\n    {package}/cluster.go:2900 +0x2e\n"
    );
    let main = "# Zq1\nresource \"google_container_cluster\" \"a\" {\n  name = \"a\"\n  location = \"us-central1\"\n  identity_service_config {}\n}\n";
    let pasted = trace.replace('\n', "\r").replace(' ', "\u{a0}");
    let folder = Folder::with(&[("trace.txt", &pasted), ("a/main.tf", main), ("a/.env", "A=Zq2")]);
    let import = |flags: &[&str]| {
        folder.provoke(&[&["import", "trace.txt", "--config", "a", "--out"], flags].concat())
    };
    import(&["b"])
        .exits(0)
        .says("failed type assertion in container.expandIdentityServiceConfig < container.resource");
    folder.provoke(&["run", "b"]).exits(0).says("google 7.33.0");
    assert!(!folder.read("b/main.tf").contains("Zq") && !folder.path().join("b/.env").exists());

    import(&["c", "--provider", "gogle=6.10.0"]).exits(2).says("did you mean `google`");
    import(&["c", "--provider", "google=6.10.0"]).exits(0);
    assert!(folder.read("c/scenario.hcl").contains("version = \"6.10.0\""));
}
