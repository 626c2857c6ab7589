//! A provider that is built with `-race`.

use crate::support::{CREATE, Folder, ON_CLUSTER, ON_NULL};

#[test]
#[ignore = "needs PROVOKE_RACE_BUILD, the path of kubernetes 2.12.0 built with -race"]
fn parallel_reads_race_and_reads_in_turn_do_not() {
    let main = r#"
provider "kubernetes" { config_path = "~/.kube/config" }
resource "kubernetes_config_map_v1" "each" {
  count = 60
  metadata { name = "map-${count.index}" }
  data = { index = count.index }
}"#;
    let steps = r#"
step "create" {
  command     = "apply"
  parallelism = 1
}
step "refresh" {
  command = "plan"
  expect "race" {}
}"#;
    let build = format!("kubernetes={}", std::env::var("PROVOKE_RACE_BUILD").unwrap());
    for mode in [&[][..], &["--plain"]] {
        let ran = Folder::scenario(main, &[ON_CLUSTER, steps])
            .run(&[mode, &["--provider", &build]].concat())
            .exits(0);
        assert_eq!(ran.findings(), ["race: data race in kubernetes.flattenMetadata"]);
        assert_eq!(ran.scenario()["notes"], serde_json::json!([]));
    }
}

#[test]
fn a_run_says_when_no_provider_could_report_a_race() {
    let expecting =
        CREATE.replace("{ command = \"apply\" }", "{\ncommand = \"apply\"\nexpect \"race\" {}\n}");
    let folder =
        Folder::scenario("resource \"null_resource\" \"a\" {}", &["format = 2", ON_NULL, &expecting]);
    folder.run(&[]).exits(1).says("no provider is built with -race");
}
