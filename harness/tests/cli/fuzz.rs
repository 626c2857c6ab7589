//! `provoke fuzz` and `provoke merge`, on real providers.

use std::collections::BTreeSet;
use std::fs::File;
use std::process::{Child, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::support::{
    CREATE, EKS_CLUSTER, Folder, OLD_AWS_WITHOUT_AN_ACCOUNT, ON_AWS, ON_NULL, Ran, family, in_repository,
    process_status, wait_until,
};

const REFRESH: [&str; 6] = ["--only", "replies", "--step", "plan", "--seed", "1"];

fn fuzz(folder: &Folder, path: &str, flags: &[&[&str]]) -> Ran {
    folder.provoke(&[&["fuzz", path, "--json", "--jobs", "1"], &flags.concat()[..]].concat())
}

fn on_old_aws() -> Folder {
    Folder::with(&[("config/main.tf", EKS_CLUSTER), ("config/scenario.hcl", ON_AWS)])
}

fn confirmed(summary: &Value) -> BTreeSet<String> {
    let findings = summary["findings"].as_array().unwrap().iter().filter(|it| it["confirmed"] == true);
    findings.map(|it| format!("{} {}", it["signature"], it["location"])).collect()
}

fn signatures(findings: &Value) -> Vec<&str> {
    findings.as_array().unwrap().iter().map(|it| it["signature"].as_str().unwrap()).collect()
}

/// Sorted, and none if there is no such folder.
fn names_in(folder: &Folder, path: &str) -> Vec<String> {
    let entries = std::fs::read_dir(folder.path().join(path)).into_iter().flatten();
    let mut names: Vec<String> = entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_crash_on_a_reply_is_found_unaided_and_written_as_a_scenario_that_is_met() {
    let (folder, start) = (Folder::with(&[]), in_repository("scenarios/starts/eks-cluster"));
    let summary =
        fuzz(&folder, &start, &[&REFRESH, &["--hunt", "in eks.resourceClusterFlatten <"]]).exits(1).json();
    let finding = &summary["findings"][0];
    assert_eq!(
        (&finding["kind"], &finding["confirmed"], &finding["belief"]),
        (&"panic".into(), &true.into(), &"allowed".into())
    );
    let scenario = finding["scenario"].as_str().unwrap();
    assert_eq!(finding["site"], "eks.resourceClusterFlatten (cluster.go:954)");
    assert_eq!((&finding["likelihood"], &finding["described"]), (&json!("optional"), &json!(true)));
    assert!(finding["trigger"].as_str().unwrap().contains("$.cluster.createdAt"), "{finding}");
    let written = folder.read(&format!("{scenario}/scenario.hcl"));
    for field in ["site", "trigger", "resource_type", "likelihood"] {
        let comment = format!("# {}: {}\n", field.replace('_', " "), finding[field].as_str().unwrap());
        assert!(written.contains(&comment), "{comment:?} is not in:\n{written}");
    }
    assert!(
        !folder.read(&format!("{scenario}/main.tf")).contains("data \""),
        "the data source is not needed"
    );
    folder.provoke(&["run", scenario]).exits(0);
}

#[test]
fn a_second_night_starts_from_the_first_and_speaks_only_of_what_is_new() {
    let folder = on_old_aws();
    let night =
        |out| fuzz(&folder, "config", &[&REFRESH, &["--cases", "120", "--corpus", "corpus", "--out", out]]);
    let first = night("first").exits(1).json();
    folder.write("corpus/cases/cut.json", "{\"format\": 1, \"ai");
    let gone = r#"{"format": 1, "finding": {"kind": "panic", "signature": "gone"}, "aim": "plan: refresh aws_eks_cluster"}"#;
    folder.write("corpus/known/gone.json", gone);
    folder.write(
        "corpus/known/elsewhere.json",
        gone.replace("gone", "elsewhere").replace("eks_cluster", "vpc"),
    );
    let known = first["findings"].as_array().unwrap().len();
    let inherited = std::fs::read_dir(folder.path().join("corpus/cases")).unwrap().count() + known + 1;
    let flags = ["--cases", &inherited.to_string(), "--corpus", "corpus", "--out", "second"];
    let second = fuzz(&folder, "config", &[&REFRESH, &flags]).exits(0).says("cut.json is corrupt").json();
    assert_eq!(confirmed(&second), confirmed(&first));
    assert_eq!(second["fixed"][0]["signature"], "gone");
    assert_eq!(second["unchecked"][0]["signature"], "elsewhere");
    let blocks = |summary: &Value, which: &str| summary["coverage"][which].as_u64().unwrap();
    // Starting a process and shrinking reach a few blocks that no kept case does.
    assert!(blocks(&second, "from_corpus") * 10 >= blocks(&first, "reached") * 9, "{first}\n{second}");
}

#[test]
fn a_recording_is_fuzzed_though_it_holds_no_destroy() {
    let start = in_repository("scenarios/recorded/digitalocean-cluster");
    let summary = fuzz(&Folder::with(&[]), &start, &[&REFRESH, &["--cases", "20", "--hunt", "nothing"]])
        .exits(0)
        .json();
    assert_eq!(summary["cases"], 20);
}

#[test]
fn a_configuration_that_fails_without_a_fault_is_refused_with_the_providers_error() {
    let folder = on_old_aws();
    folder.write("config/main.tf", EKS_CLUSTER.replace("arn:aws:iam::123456789012:role/eks", "no-arn"));
    fuzz(&folder, "config", &[]).exits(2).says("fails with no fault").says("no-arn");
    assert!(!folder.path().join("provoke-out").exists());
}

#[test]
fn an_interrupt_ends_the_search_and_keeps_its_results() {
    let folder = on_old_aws();
    let mut command = folder.command(&["fuzz", "config", "--time", "1h", "--jobs", "1", "--hunt", "nothing"]);
    command.args(["--provider", "aws=3.22.0"]);
    let mut provoke = command.stdout(Stdio::null()).spawn().unwrap();
    wait_until("a case is kept", || folder.path().join("provoke-out/corpus/cases").exists());
    kill(Pid::from_raw(provoke.id() as i32), Signal::SIGINT).unwrap();
    assert_eq!(provoke.wait().unwrap().code(), Some(0));
    let summary: Value = serde_json::from_str(&folder.read("provoke-out/summary.json")).unwrap();
    assert!(summary["cases"].as_u64() > Some(0));
    assert_eq!(summary["interrupted"], true);

    let merged =
        folder.provoke(&["merge", "provoke-out", "provoke-out", "--out", "merged", "--json"]).exits(0).json();
    assert_eq!(merged["cases"].as_u64(), summary["cases"].as_u64().map(|cases| 2 * cases));
    assert_eq!(merged["coverage"]["reached"], summary["coverage"]["reached"]);
    assert_eq!(merged["flags"], json!(["--provider", "aws=3.22.0"]));
    folder.provoke(&["merge", "config", "--out", "other"]).exits(2).says("has no summary.json");
}

#[test]
fn a_known_crash_is_fixed_only_if_its_fault_took_effect() {
    let folder = on_old_aws();
    let know = |signature: &str, operation: &str, path: &str| {
        let entry = json!({
            "format": 1,
            "finding": {"kind": "panic", "signature": signature},
            "aim": "plan: refresh aws_eks_cluster",
            "faults": [format!("fault {{\noperation = {operation:?}\nremove = {path:?}\n}}\n")],
        });
        folder.write(&format!("corpus/known/{signature}.json"), entry.to_string());
    };
    know("never-called", "eks.ListClusters", "$.clusters");
    know("never-sent", "eks.DescribeCluster", "$.cluster.noSuchField");
    know("survived", "eks.DescribeCluster", "$.cluster.platformVersion");
    let ran = fuzz(&folder, "config", &[&REFRESH, &["--cases", "3", "--corpus", "corpus"]]);
    let summary = ran.exits(0).says("not checked").json();
    assert_eq!(signatures(&summary["unchecked"]), ["never-called", "never-sent"]);
    assert_eq!(signatures(&summary["fixed"]), ["survived"]);
    assert_eq!(names_in(&folder, "corpus/known"), ["never-called.json", "never-sent.json"]);
}

#[test]
fn a_known_finding_is_not_fixed_if_its_update_never_ran_or_it_only_has_an_excuse_now() {
    let resources = r#"
resource "aws_api_gateway_method" "main" {
  rest_api_id   = "open"
  resource_id   = "r"
  http_method   = "GET"
  authorization = "NONE"
}

resource "aws_s3_bucket_policy" "main" {
  bucket = "logs"
  policy = "{}"
}
"#;
    let stubs = r#"
stub {
  request = "GET /restapis/closed/**"
  status  = 403
}
stub {
  request = "* /restapis/**"
  body    = { authorizationType = "NONE", apiKeyRequired = false }
}
stub {
  request = "* /logs"
  body    = "{}"
}
"#;
    let main = [OLD_AWS_WITHOUT_AN_ACCOUNT, resources].concat();
    let folder =
        Folder::with(&[("config/main.tf", &main), ("config/scenario.hcl", &[ON_AWS, stubs].concat())]);
    let method = |authorization| json!({"rest_api_id": "closed", "resource_id": "r", "http_method": "GET", "authorization": authorization});
    let crash = json!({
        "format": 1,
        "finding": {"kind": "panic", "signature": "a crash in the update"},
        "aim": "aws_api_gateway_method.main",
        "create": method("NONE"),
        "update": method("AWS_IAM"),
    });
    let diff = json!({
        "format": 1,
        "finding": {"kind": "perpetual-diff", "signature": "aws_s3_bucket_policy.policy"},
        "aim": "aws_s3_bucket_policy.main",
        "create": {"bucket": "logs", "policy": "{\"Id\": \"another\"}"},
        "replan": true,
    });
    folder.write("corpus/known/crash.json", crash.to_string());
    folder.write("corpus/known/diff.json", diff.to_string());
    let ran = fuzz(&folder, "config", &[&["--only", "configs", "--cases", "2", "--corpus", "corpus", "-v"]]);
    let summary = ran.exits(0).says(" ms Apply ").says(" ms Done ").json();
    assert_eq!(signatures(&summary["unchecked"]), ["a crash in the update", "aws_s3_bucket_policy.policy"]);
    assert_eq!(names_in(&folder, "corpus/known"), ["crash.json", "diff.json"]);
}

pub fn on_old_aws_without_an_account() -> Folder {
    let folder = on_old_aws();
    let provider = "provider \"aws\" { region = \"us-east-1\" }";
    folder.write("config/main.tf", EKS_CLUSTER.replace(provider, OLD_AWS_WITHOUT_AN_ACCOUNT));
    folder
}

#[test]
fn what_a_hunt_passes_over_is_found_by_the_next_run_on_its_corpus() {
    let folder = on_old_aws_without_an_account();
    let hunt =
        |flags: &[&str]| fuzz(&folder, "config", &[&REFRESH, &["--corpus", "corpus", "--hunt"], flags]);
    hunt(&["nothing", "--cases", "4", "-v"]).exits(0).says("empty $; state-mismatch");
    let kept = names_in(&folder, "corpus/cases");
    let is_the_loss = |name: &String| folder.read(&format!("corpus/cases/{name}")).contains(r#" = \"$\""#);
    assert!(kept.iter().any(is_the_loss), "a case that reaches new code is kept, though it has a finding");
    let next = hunt(&["lost from state", "--cases", "10", "-v"]).exits(1).says("empty $; state-mismatch");
    assert_eq!(signatures(&next.json()["findings"]), ["aws_eks_cluster lost from state"]);
}

#[test]
fn what_a_killed_run_found_is_new_to_the_next() {
    let folder = on_old_aws_without_an_account();
    let start = ["fuzz", "config", "--time", "1h", "--jobs", "1", "--corpus", "corpus"];
    let mut provoke = folder.command(&start).args(REFRESH).stdout(Stdio::null()).spawn().unwrap();
    let summary = || {
        let text =
            std::fs::read_to_string(folder.path().join("provoke-out/summary.json")).unwrap_or_default();
        serde_json::from_str::<Value>(&text).unwrap_or_default()
    };
    wait_until("a finding is confirmed", || summary()["findings"][0]["confirmed"] == true);
    provoke.kill().unwrap();
    provoke.wait().unwrap();
    let killed = summary();
    assert_eq!(killed["partial"], true);
    folder.provoke(&["merge", "provoke-out", "--out", "merged"]).exits(1).says("partial");

    let held = names_in(&folder, "corpus/unreported");
    let flags = ["--corpus", "corpus", "--cases", &held.len().to_string()];
    let next = fuzz(&folder, "config", &[&REFRESH, &flags]).exits(1).json();
    assert!(confirmed(&next).is_superset(&confirmed(&killed)), "{next}");
    assert_eq!(next["partial"], false);
    assert_eq!(names_in(&folder, "corpus/known"), held);
}

/// After the apply, the provider gets the cluster from a stub that crashes it, unless a step says otherwise.
fn crashing_after_the_apply(steps: &str) -> Folder {
    let endpoint = r#"
  region = "us-east-1"
  endpoints { eks = var.stubbed && fileexists("made") ? "https://stub.test" : null }
}
variable "stubbed" { default = true "#;
    let provisioner = "provisioner \"local-exec\" { command = \": > made\" }\n  vpc_config";
    let main = EKS_CLUSTER
        .replace(" region = \"us-east-1\" }", &format!("{endpoint}}}"))
        .replace("vpc_config", provisioner);
    let stub = r#"stub {
  host    = "stub.test"
  request = "GET /clusters/main"
  body    = { cluster = { name = "main", encryptionConfig = [null] } }
}
"#;
    Folder::with(&[
        ("config/main.tf", &main),
        ("config/scenario.hcl", &[ON_AWS, stub, CREATE, steps].concat()),
    ])
}

#[test]
fn a_crash_in_an_added_import_is_a_finding_and_then_a_known_one() {
    let step =
        |name| format!("step {name:?} {{\ncommand = {name:?}\nvariables = {{ stubbed = false }}\n}}\n");
    let folder = crashing_after_the_apply(&(step("plan") + &step("destroy")));
    let night = || fuzz(&folder, "config", &[&["--only", "configs", "--cases", "1", "--corpus", "corpus"]]);
    let first = night().exits(1).json();
    assert_eq!(
        signatures(&first["findings"]),
        ["nil dereference in aws.flattenEksEncryptionConfig < aws.resourceAwsEksClusterRead"]
    );
    let finding = &first["findings"][0];
    assert_eq!(
        (&finding["step"], &finding["belief"]),
        (&json!("import aws_eks_cluster"), &json!("no-fault"))
    );

    let second = night().exits(0).json();
    assert_eq!(confirmed(&second), confirmed(&first));
    assert_eq!((&second["fixed"], &second["unchecked"]), (&json!([]), &json!([])));
}

#[test]
fn a_start_that_crashes_in_its_first_step_is_a_finding() {
    let folder = crashing_after_the_apply("");
    folder.write("config/made", "");
    let scenario = folder.read("config/scenario.hcl").replace("GET /clusters/main", "GET /clusters/*");
    let create = "stub {\nhost = \"stub.test\"\nrequest = \"POST /clusters\"\nbody = { cluster = {} }\n}\n";
    folder.write("config/scenario.hcl", scenario.replace("name = \"main\"", "status = \"ACTIVE\"") + create);
    let summary = fuzz(&folder, "config", &[]).exits(1).says("so it is not fuzzed").json();
    let finding = &summary["findings"][0];
    assert_eq!((&finding["kind"], &finding["step"]), (&json!("panic"), &json!("create")));
    assert_eq!(summary["cases"], 0);
}

/// A long search on a provider that never crashes. It ends with the test.
struct NullSearch {
    folder: Folder,
    provoke: Child,
}

impl NullSearch {
    fn start(jobs: &str) -> Self {
        let main = "resource \"null_resource\" \"a\" {}";
        let folder = Folder::with(&[("config/main.tf", main), ("config/scenario.hcl", ON_NULL)]);
        let log = File::create(folder.path().join("log")).unwrap();
        let mut command = folder.command(&["fuzz", "config", "--time", "1h", "--jobs", jobs, "-v"]);
        let provoke = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let mut search = Self { folder, provoke };
        search.wait_for_log("a case has run", |log| log.contains(" ms Done "));
        search
    }

    fn wait_for_log(&mut self, what: &str, holds: impl Fn(&str) -> bool) {
        wait_until(what, || {
            assert_eq!(self.provoke.try_wait().unwrap(), None, "{}", self.folder.read("log"));
            holds(&self.folder.read("log"))
        });
    }

    /// Its own processes whose command lines hold `part`.
    fn processes(&self, part: &str) -> Vec<u32> {
        let command = |pid: &u32| std::fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        family(self.provoke.id()).into_iter().filter(|pid| command(pid).contains(part)).collect()
    }

    fn workers(&self) -> Vec<u32> {
        let is_child = |pid: &u32| process_status(*pid, "PPid") == Some(self.provoke.id().to_string());
        self.processes("__sandbox\0fuzz").into_iter().filter(is_child).collect()
    }

    fn interrupt(&mut self) -> Value {
        send(self.provoke.id(), Signal::SIGINT);
        assert_eq!(self.provoke.wait().unwrap().code(), Some(0), "{}", self.folder.read("log"));
        serde_json::from_str(&self.folder.read("provoke-out/summary.json")).unwrap()
    }
}

impl Drop for NullSearch {
    fn drop(&mut self) {
        let _ = self.provoke.kill();
        let _ = self.provoke.wait();
    }
}

fn send(pid: u32, signal: Signal) {
    kill(Pid::from_raw(pid as i32), signal).unwrap();
}

#[test]
fn a_provider_that_dies_between_two_cases_is_reported() {
    let mut search = NullSearch::start("1");
    // With the search stopped, the worker ends its case and gets no other.
    send(search.provoke.id(), Signal::SIGSTOP);
    let provider = search.processes("terraform-provider-null")[0];
    let mut before = String::new();
    wait_until("the provider is idle", || {
        let now = std::fs::read_to_string(format!("/proc/{provider}/stat")).unwrap();
        std::mem::replace(&mut before, now) == before
    });
    send(provider, Signal::SIGKILL);
    wait_until("the provider is gone", || process_status(provider, "State").is_none());
    send(search.provoke.id(), Signal::SIGCONT);
    wait_until("the death is examined", || search.folder.path().join("provoke-out/unconfirmed").exists());
    let summary = search.interrupt();
    assert_eq!(signatures(&summary["findings"]), ["null ended: SIGKILL"]);
    assert_eq!(summary["findings"][0]["confirmed"], false);
}

#[test]
fn a_worker_that_is_killed_is_started_again() {
    let mut search = NullSearch::start("2");
    let killed = search.workers();
    assert_eq!(killed.len(), 2);
    for worker in &killed {
        send(*worker, Signal::SIGKILL);
    }
    search.wait_for_log("a case has run after a restart", |log| {
        log.split_once("is started again").is_some_and(|(_, rest)| rest.contains(" ms Done "))
    });
    wait_until("both workers are new", || {
        search.workers().iter().filter(|it| !killed.contains(it)).count() == 2
    });
    assert_eq!(search.interrupt()["partial"], false);
}

#[test]
fn a_worker_that_cannot_start_again_leaves_the_work_to_the_other() {
    let mut search = NullSearch::start("2");
    // A new worker copies the folder anew, and its run without faults now fails.
    search.folder.write("config/main.tf", "resource \"null_resource\" \"a\" { unknown = 1 }");
    send(search.workers()[0], Signal::SIGKILL);
    search.wait_for_log("a case has run after the loss", |log| {
        log.split_once("a worker is lost, and the others go on")
            .is_some_and(|(_, rest)| rest.contains(" ms Done "))
    });
    assert_eq!(search.interrupt()["partial"], false);
}
