//! Someone else changes an object, on each kind of cloud.

use crate::support::{CREATE, EKS_CLUSTER, Folder, ON_AWS, ON_CLUSTER, ON_NEW_AWS, ON_NEW_GOOGLE, Ran};

const SETTINGS: &str = r#"
provider "kubernetes" { config_path = "~/.kube/config" }

resource "kubernetes_config_map_v1" "a" {
  metadata { name = "settings" }
  data = { colour = "blue", size = "large" }
}

resource "kubernetes_config_map_v1" "ignoring" {
  metadata { name = "ignoring" }
  data = { colour = "blue" }
  lifecycle { ignore_changes = [data] }
}
"#;

/// A step that does one thing outside, and expects a plan.
fn after(name: &str, command: &str, outside: &str, plan: &str) -> String {
    format!(
        "step {name:?} {{\ncommand = {command:?}\noutside {{\n{outside}\n}}\nexpect \"plan\" {{ matches = {plan:?} }}\n}}\n"
    )
}

fn of(resource: &str, change: &str) -> String {
    format!("resource = {resource:?}\n{change}")
}

#[track_caller]
fn is_quiet(ran: Ran) {
    let scenario = ran.exits(0).scenario();
    assert_eq!((&scenario["findings"], &scenario["notes"]), (&serde_json::json!([]), &serde_json::json!([])));
}

#[test]
fn a_change_in_a_cluster_lasts_and_is_planned_back() {
    let own = |change| of("kubernetes_config_map_v1.a", change);
    let manifest = r#"manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "settings" }, data = { size = "small" } }"#;
    let update = "^update kubernetes_config_map_v1.a: data$";
    let steps = [
        after("set", "plan", &own(r#"set = { "$.data.colour" = "red" }"#), update),
        "step \"lasts\" {\ncommand = \"apply\"\nexpect \"plan\" { matches = \"data\" }\n}\n".into(),
        after("remove", "apply", &own(r#"remove = "$.data.size""#), update),
        after("first label", "apply", &own(r#"set = { "$.metadata.labels.team" = "a" }"#), "metadata.labels"),
        after("manifest", "apply", manifest, update),
        after(
            "ignored",
            "plan",
            &of("kubernetes_config_map_v1.ignoring", r#"set = { "$.data.colour" = "red" }"#),
            "no changes",
        ),
        after(
            "deleted manifest",
            "apply",
            &format!("{manifest}\ndelete = true"),
            "^create kubernetes_config_map_v1.a$",
        ),
        after("delete", "plan", &own("delete = true"), "^create kubernetes_config_map_v1.a$"),
    ];
    is_quiet(Folder::scenario(SETTINGS, &[ON_CLUSTER, CREATE, &steps.concat()]).run(&[]));
}

#[test]
fn a_hand_written_clouds_object_is_changed_by_its_own_paths_or_by_those_of_a_reply() {
    let own = |change| of("aws_eks_cluster.main", change);
    let steps = [
        after("own", "apply", &own(r#"set = { "$.tags.team" = "a" }"#), "update aws_eks_cluster.main: tags"),
        after(
            "reply",
            "apply",
            &own(r#"set = { "$.cluster.tags.team" = "b" }"#),
            "update aws_eks_cluster.main: tags",
        ),
        after("delete", "apply", &own("delete = true"), "^create aws_eks_cluster.main$"),
    ];
    is_quiet(Folder::scenario(EKS_CLUSTER, &["format = 2", ON_AWS, CREATE, &steps.concat()]).run(&[]));
}

#[test]
fn of_the_derived_objects_that_share_a_name_the_one_of_the_resource_is_changed() {
    let main = r#"
provider "aws" { region = "us-east-1" }
resource "aws_cloudwatch_log_group" "a" {
  name              = "shared"
  retention_in_days = 7
}
resource "aws_iam_user" "a" { name = "shared" }
resource "aws_iam_user" "b" { name = "other" }
resource "aws_iam_group" "a" { name = "shared" }
"#;
    let steps = [
        after(
            "set",
            "apply",
            &of("aws_cloudwatch_log_group.a", r#"set = { "$.retentionInDays" = 14 }"#),
            "^update aws_cloudwatch_log_group.a: retention_in_days$",
        ),
        after(
            "tag",
            "apply",
            &of("aws_iam_user.b", r#"set = { "$.Tags.team" = "a" }"#),
            "^update aws_iam_user.b: tags",
        ),
        after("delete", "plan", &of("aws_iam_user.a", "delete = true"), r"\Acreate aws_iam_user.a\z"),
    ];
    is_quiet(Folder::scenario(main, &[ON_NEW_AWS, CREATE, &steps.concat()]).run(&[]));
}

#[test]
fn an_object_that_has_a_path_is_changed_and_deleted() {
    let main = r#"
provider "google" { project = "example" }
resource "google_pubsub_topic" "a" {
  name                       = "events"
  message_retention_duration = "86400s"
}
resource "google_pubsub_subscription" "a" {
  name  = "events"
  topic = google_pubsub_topic.a.id
}
"#;
    let steps = [
        after(
            "set",
            "apply",
            &of("google_pubsub_topic.a", r#"set = { "$.messageRetentionDuration" = "600s" }"#),
            "^update google_pubsub_topic.a: message_retention",
        ),
        after(
            "delete",
            "plan",
            &of("google_pubsub_subscription.a", "delete = true"),
            r"\Acreate google_pubsub_subscription.a\z",
        ),
    ];
    is_quiet(Folder::scenario(main, &[ON_NEW_GOOGLE, CREATE, &steps.concat()]).run(&[]));
}

#[test]
fn a_change_that_cannot_be_made_is_refused_with_its_cause() {
    let own = |change| of("kubernetes_config_map_v1.a", change);
    let mistakes = [
        (of("kubernetes_config_map_v1.b", "delete = true"), "did you mean `kubernetes_config_map_v1.a`?"),
        (own(r#"remove = "$.data.color""#), "$.data.color selects no field"),
        (own(r#"set = { "$.dta.colour" = "red" }"#), "unknown field"),
        (
            r#"manifest = { apiVersion = "v1", kind = "Thing", metadata = { name = "a" } }"#.into(),
            "no kind Thing in v1",
        ),
    ];
    for (outside, cause) in mistakes {
        Folder::scenario(SETTINGS, &[ON_CLUSTER, CREATE, &after("b", "plan", &outside, "")])
            .run(&[])
            .exits(2)
            .says(cause);
    }
}

#[test]
fn a_plan_that_is_not_as_expected_is_shown_and_excuses_nothing() {
    let step = |plan: &str| {
        format!("step \"a\" {{\ncommand = \"apply\"\nexpect \"plan\" {{ matches = {plan:?} }}\n}}")
    };
    let run = |plan| {
        Folder::scenario(
            crate::support::EMPTY_PREFIX,
            &["format = 2", crate::support::ON_RANDOM, &step(plan)],
        )
        .run(&[])
    };
    run("no changes").exits(1).says("has no plan that matches /no changes/; it has: create random_pet.b");
    run("create random_pet.b").exits(1).never_says("has no plan").says("unexpected inconsistent");
}
