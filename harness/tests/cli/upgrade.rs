//! A scenario that runs on two releases of a provider.

use crate::support::{CREATE, Folder, ON_RANDOM, in_repository};

const CRON_JOB: &str = "scenarios/history/cron-job-after-upgrade";
const SITE: &str = "kubernetes_cron_job_v1.spec.job_template.metadata.namespace";

fn plain_cron_job() -> Folder {
    Folder::with(&[(
        "main.tf",
        &std::fs::read_to_string(in_repository(&format!("{CRON_JOB}/main.tf"))).unwrap(),
    )])
}

#[test]
fn a_plain_folder_is_applied_on_the_older_release_and_planned_on_its_own() {
    let to =
        |release: &str| plain_cron_job().run(&["--upgrade-from", "kubernetes=2.24.0", "--provider", release]);
    let ran = to("kubernetes=2.25.0").exits(1).says("--upgrade-from kubernetes=2.24.0");
    assert_eq!(ran.findings(), [format!("upgrade-diff: {SITE}")]);
    assert_eq!(to("kubernetes=2.25.2").exits(0).step("plan")["plan"][0], "no changes");
}

#[test]
fn a_diff_that_the_older_release_has_too_is_not_the_upgrades() {
    let main =
        std::fs::read_to_string(in_repository("scenarios/kubernetes/well-known-toleration/main.tf")).unwrap();
    let flags = ["--upgrade-from", "kubernetes=2.24.0", "--provider", "kubernetes=2.25.2"];
    let scenario = Folder::with(&[("main.tf", &main)]).run(&flags).exits(0).scenario();
    assert_eq!(scenario["notes"][0]["excuse"], "the older release plans this change too");
}

#[test]
fn a_release_of_a_provider_that_is_not_in_use_is_refused() {
    let folder = Folder::scenario("resource \"random_pet\" \"a\" {}", &[ON_RANDOM, CREATE]);
    folder.run(&["--upgrade-from", "aws=5.0.0"]).exits(2).says("the providers in use are: random");
    folder.run(&["--upgrade-from", "random=./build"]).exits(2).says("must be a release");
}

#[test]
fn a_bisection_keeps_the_earlier_steps_release_and_tries_no_older_one() {
    let arguments = ["bisect", &in_repository(CRON_JOB), "--json", "--releases", "<= 2.25.2"];
    let found = Folder::with(&[]).provoke(&arguments).exits(0).json();
    let edges =
        ["last_good", "first_bad", "first_fixed"].map(|edge| found[edge].as_str().unwrap().to_string());
    assert_eq!(edges, ["2.24.0", "2.25.0", "2.25.2"]);
}

#[test]
fn a_bundle_names_both_releases_and_runs_with_no_flag() {
    let folder = plain_cron_job();
    let flags = ["--upgrade-from", "kubernetes=2.24.0", "--provider", "kubernetes=2.25.0"];
    let arguments = ["report", ".", "--out", "out", "--runs", "1", "--shrink-time", "0s"];
    folder.provoke(&[&arguments[..], &flags].concat()).exits(0);
    assert!(folder.read("out/report.md").contains("on kubernetes 2.24.0"));
    assert_eq!(
        folder.provoke(&["run", "out/scenario", "--json"]).exits(0).findings(),
        [format!("upgrade-diff: {SITE}")]
    );
}
