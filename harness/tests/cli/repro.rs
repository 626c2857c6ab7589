//! The program in a bundle's `repro/`. It needs Go, and it runs real providers outside provoke's sandbox, so each run
//! gets a network namespace of its own.

use std::process::Command;

use crate::support::{Folder, Ran, in_repository};

/// Where provoke's cache has a binary of a run.
fn cached(binary: &serde_json::Value) -> String {
    let cache = Folder::with(&[]).provoke(&["cache", "list", "--json"]).exits(0).json();
    let same = cache["binaries"].as_array().unwrap().iter().find(|it| it["sha256"] == binary["sha256"]);
    same.unwrap()["path"].as_str().unwrap().into()
}

/// Writes the bundle of a scenario, and runs its program with these flags.
fn go_run(folder: &Folder, scenario: &str, flags: &[&str]) -> Ran {
    let facts =
        folder.provoke(&["report", scenario, "--out", "out", "--runs", "1", "--json"]).exits(0).json();
    assert_eq!(facts["go_repro"], true, "{}", folder.read("out/report.md"));
    let [cli, provider] = [0, 1].map(|position| &facts["binaries"][position]);
    let mut go = Command::new("unshare");
    go.args(["-Urn", "sh", "-c", "ip link set lo up && exec go run . \"$@\"", "sh"]).args(flags);
    go.arg("-cli").arg(cached(cli)).arg("-provider").arg(cached(provider));
    // Neither may come through to the provider.
    go.env("AWS_PROFILE", "real").env("GOOGLE_CREDENTIALS", "real");
    Ran::of(go.current_dir(folder.path().join("out/repro")))
}

fn on(provider: &str, version: &str, main: &str) -> Folder {
    Folder::scenario(
        main,
        &[&format!(
            "format = 2\ntitle = \"t\"\nprovider \"hashicorp/{provider}\" {{ version = \"{version}\" }}\n"
        )],
    )
}

const GOOGLE: &str = "resource \"google_container_cluster\" \"a\" {\n  name = \"a\"\n  location = \"us-central1\"\n  identity_service_config {}\n}\n";

#[test]
#[ignore = "it needs Go, and `ip` in a network namespace"]
fn a_reply_crash_on_aws_shows_through_the_proxy() {
    let scenario = in_repository("scenarios/eks/cluster-without-created-at");
    go_run(&Folder::with(&[]), &scenario, &[]).exits(0).says("panic: runtime error").says("the bug shows");
}

#[test]
#[ignore = "it needs Go, and `ip` in a network namespace"]
fn a_configuration_crash_on_google_shows_in_a_build_that_waits_for_a_debugger() {
    let ran = go_run(&on("google", "7.33.0", GOOGLE), ".", &["-debug"]);
    ran.exits(0).says("dlv attach").says("expandIdentityServiceConfig");
}

#[test]
#[ignore = "it needs Go, and `ip` in a network namespace"]
fn a_reply_crash_on_google_shows_through_its_endpoints() {
    let folder =
        on("google", "7.33.0", &GOOGLE.replace("identity_service_config {}", "initial_node_count = 1"));
    let fault = "fault {\noperation = \"gke.clusters.get\"\nremove = \"$.networkConfig\"\n}";
    let step = format!("step \"apply\" {{\ncommand = \"apply\"\n{fault}\n}}\n");
    folder.write("scenario.hcl", folder.read("scenario.hcl") + &step);
    go_run(&folder, ".", &[]).exits(0).says("panic: runtime error").says("the bug shows");
}

#[test]
fn a_configuration_that_could_reach_outside_gets_no_program_and_the_report_says_why() {
    let main = "resource \"random_pet\" \"b\" {\n  prefix = \"\"\n  provisioner \"local-exec\" { command = \"true\" }\n}\n";
    let folder = Folder::scenario(main, &[crate::support::ON_RANDOM]);
    folder.provoke(&["report", ".", "--out", "out", "--runs", "1", "--shrink-time", "0s"]).exits(0);
    assert!(
        folder
            .read("out/report.md")
            .contains("cannot be shown with Go alone, because its configuration has a `provisioner`")
    );
    assert!(!folder.path().join("out/repro").exists());
}
