//! The virtual clock. A step may take five real minutes, so one that gets through more has been on that clock.

use crate::support::{CREATE, EKS_CLUSTER, Folder, ON_AWS, Ran, in_repository, step_with_fault};

const STUCK: &str = "operation = \"eks.DescribeCluster\"\nset = { \"$.cluster.status\" = \"CREATING\" }";
const STALL: &str = "expect \"stall\" {}";

fn virtual_minutes(ran: &Ran, step: &str) -> u64 {
    ran.step(step)["virtual_seconds"].as_f64().unwrap() as u64 / 60
}

fn reaches_the_real_timeout(provider: &str) {
    let folder = Folder::scenario(EKS_CLUSTER, &[ON_AWS, &step_with_fault("create", "apply", STUCK, STALL)]);
    let ran = folder.run(&["--provider", provider]).exits(0);
    assert_eq!(ran.findings(), ["stall: create aws_eks_cluster repeats eks.DescribeCluster"]);
    assert!((30..36).contains(&virtual_minutes(&ran, "create")), "{}", ran.text());
    ran.says("times with no progress").says("then it gave up").says("timeout: 30m0s");
}

#[test]
fn a_provider_built_with_go_1_13_reaches_its_own_timeout() {
    reaches_the_real_timeout("aws=3.22.0");
}

#[test]
fn a_provider_built_with_go_1_26_reaches_its_own_timeout() {
    reaches_the_real_timeout("aws=6.46.0");
}

#[test]
fn one_providers_long_wait_times_out_no_other() {
    let gke = r#"
        resource "google_container_cluster" "main" {
          name               = "main"
          location           = "us-central1-a"
          initial_node_count = 1
          timeouts { create = "10m" }
        }"#;
    let google = "provider \"hashicorp/google\" { version = \"3.51.0\" }";
    let step = step_with_fault(
        "create",
        "apply",
        "operation = \"eks.DescribeCluster\"\ntimes = 1\ndelay = \"20m\"",
        "",
    );
    let ran = Folder::scenario(&[EKS_CLUSTER, gke].concat(), &[ON_AWS, google, &step]).run(&["-vv"]).exits(0);
    assert_eq!(ran.summaries(), ["2 added, 0 changed, 0 destroyed."]);
    assert!((20..26).contains(&virtual_minutes(&ran, "create")), "{}", ran.text());
}

#[test]
fn the_clock_waits_for_a_provisioner_that_sleeps() {
    let sleeper = r#"
        resource "terraform_data" "sleeper" {
          provisioner "local-exec" { command = "sleep 3" }
        }"#;
    let hang = "operation = \"eks.CreateCluster\"\nhang = true";
    let step =
        step_with_fault("create", "apply", hang, &format!("{STALL}\nbudget {{ stop_after_time = \"10m\" }}"));
    let ran = Folder::scenario(&[EKS_CLUSTER, sleeper].concat(), &[ON_AWS, &step]).run(&["-vv"]).exits(0);
    let place = |part| ran.stderr.find(part).unwrap_or_else(|| panic!("no {part:?} in {}", ran.stderr));
    assert!(place("terraform_data.sleeper: Creation complete") < place("| Error: "));
    assert!(virtual_minutes(&ran, "create") >= 10);
}

#[test]
fn the_idle_provisioner_of_an_old_terraform_does_not_stop_the_clock() {
    let provisioned =
        "resource \"null_resource\" \"a\" {\nprovisioner \"local-exec\" { command = \"true\" }\n}";
    let step = step_with_fault(
        "create",
        "apply",
        "operation = \"eks.DescribeCluster\"\ntimes = 1\ndelay = \"20m\"",
        "",
    );
    let null = "provider \"hashicorp/null\" { version = \"3.3.0\" }";
    let folder = Folder::scenario(&[EKS_CLUSTER, provisioned].concat(), &[ON_AWS, null, &step]);
    assert!(virtual_minutes(&folder.run(&["--cli", "terraform=0.13.7"]).exits(0), "create") >= 20);
}

#[test]
fn a_delay_passes_on_the_clock_and_a_hang_is_stopped_with_a_goroutine_dump() {
    let read = |effect| format!("operation = \"eks.DescribeCluster\"\n{effect}");
    let delayed = step_with_fault("delayed", "refresh", &read("delay = \"45m\""), "");
    let hung = step_with_fault("hung", "refresh", &read("hang = true"), STALL);
    let ran = Folder::scenario(EKS_CLUSTER, &[ON_AWS, CREATE, &delayed, &hung]).run(&[]).exits(0);
    assert!((45..51).contains(&virtual_minutes(&ran, "delayed")), "{}", ran.text());
    assert_eq!(ran.findings(), ["stall: refresh aws_eks_cluster waits for eks.DescribeCluster"]);
    ran.says("provoke stopped it after 2h").says("it was in:").says("aws.resourceAwsEksClusterRead");
}

#[test]
fn a_cli_that_burns_cpu_is_stopped_with_a_goroutine_dump() {
    let scenario = in_repository("scenarios/reports/plan-never-ends/deep-show");
    Folder::with(&[]).provoke(&["run", &scenario]).exits(0).says("it was in:");
}

#[test]
fn in_real_time_nothing_is_skipped() {
    let step = step_with_fault("create", "apply", "operation = \"eks.CreateCluster\"\ndelay = \"2s\"", "");
    let step = Folder::scenario(EKS_CLUSTER, &[ON_AWS, &step]).run(&["--real-time"]).exits(0).step("create");
    let [wall, simulated] = ["wall_seconds", "virtual_seconds"].map(|time| step[time].as_f64().unwrap());
    assert!(simulated >= 2.0 && simulated < wall + 1.0, "{step}");
}
