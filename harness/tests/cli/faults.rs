//! What a real provider makes of each kind of fault.

use crate::support::{CREATE, EKS_CLUSTER, Folder, ON_AWS, Ran, step_with_fault};

const SEEN: &str = r#"
output "seen" {
  value = join(" ", [
    "status=${aws_eks_cluster.main.status}",
    "platform=${aws_eks_cluster.main.platform_version != ""}",
  ])
}"#;

/// A refresh with a fault on the one request that reads the cluster.
fn refresh(name: &str, effect: &str, rest: &str) -> String {
    step_with_fault(name, "refresh", &format!("request = \"GET /clusters/*\"\n{effect}"), rest)
}

fn expect_error(text: &str) -> String {
    format!("expect \"error\" {{ matches = {text:?} }}")
}

fn after_create(steps: &[String]) -> Ran {
    Folder::scenario(&[EKS_CLUSTER, SEEN].concat(), &[ON_AWS, CREATE, &steps.concat()]).run(&["-vv"])
}

#[test]
fn each_edit_reaches_the_state_and_lasts_for_its_step_alone() {
    let ran = after_create(&[
        refresh("set", r#"set = { "$.cluster.status" = "FAILED" }"#, ""),
        refresh("null", r#"null = "$.cluster.status""#, ""),
        refresh("empty", r#"empty = "$.cluster.platformVersion""#, ""),
        refresh("remove", r#"remove = ["$.cluster.status", "$..platformVersion"]"#, ""),
    ]);
    assert_eq!(
        ran.exits(0).outputs("seen"),
        [
            "status=ACTIVE platform=true",
            "status=FAILED platform=true",
            "status= platform=true",
            "status=ACTIVE platform=false",
            "status= platform=false"
        ]
    );
}

#[test]
fn a_status_comes_with_the_clouds_own_error_or_with_the_given_body() {
    let ran = after_create(&[
        refresh("own", "status = 403", &expect_error("AccessDeniedException")),
        refresh("given", "status = 400\nbody = { message = \"not today\" }", &expect_error("not today")),
    ]);
    assert_eq!(ran.exits(0).step("given")["succeeded"], false);
}

#[test]
fn a_reset_or_a_cut_reply_breaks_the_request_and_times_bounds_the_retries() {
    let ran = after_create(&[
        refresh("reset", "reset = true", &expect_error("connection reset by peer")),
        refresh("cut", "truncate = 10", &expect_error("unexpected EOF")),
        refresh("cut-twice", "truncate = 10\ntimes = 2", ""),
    ])
    .exits(0);
    assert_eq!(ran.step("cut-twice")["requests"], ran.step("reset")["requests"].as_u64().unwrap() + 2);
}

#[test]
fn a_fault_that_never_fires_or_selects_nothing_fails_the_scenario() {
    after_create(&[refresh("late", "status = 500\nafter = 1", ""), refresh("idle", "null = \"$.nope\"", "")])
        .exits(1)
        .says("step \"late\" has a fault that never fired")
        .says("step \"idle\" has a fault whose path $.nope selected nothing");
}
