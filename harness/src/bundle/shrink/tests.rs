use std::fs;

use super::*;

const MAIN: &str = r#"provider "aws" { region = "us-east-1" }

variable "size" {}

# Only the tags refer to it.
resource "aws_vpc" "net" {
  cidr_block = "10.0.0.0/8"
}

resource "aws_eks_cluster" "main" {
  name = "main" # any will do
  tags = { net = aws_vpc.net.id, size = var.size }

  vpc_config {
    needed = true
    extra  = 1
  }

  timeouts { create = "1m" }
}
"#;
const SCENARIO: &str = r#"title = "A test"
step "create" {
  command   = "apply"
  variables = { size = 1 }
}
step "idle" { command = "plan" }
step "crash" {
  command = "plan"
  fault {
    request = "GET /a"
    status  = 500
  }
  fault {
    request = "GET /b"
    null    = ["$.x", "$.needed"]
  }
}
"#;

/// Shrinks while the folder's files hold each of `needed`, and gives the text of `file`.
fn shrunk(file: &str, text: &str, needed: &[&str], time: Duration) -> (String, Scenario, Shrinking) {
    let (from, to) = (Scratch::new().unwrap(), Scratch::new().unwrap());
    for (name, text) in [(file, text), ("scenario.hcl", SCENARIO), ("notes.txt", "private")] {
        fs::write(from.path().join(name), text).unwrap();
    }
    let mut holds = |it: &Scenario| {
        let all = it.to_hcl() + &fs::read_to_string(it.dir.join(file)).unwrap();
        Ok(needed.iter().all(|part| all.contains(part)))
    };
    let (scenario, result) =
        shrink(&Scenario::load(from.path()).unwrap(), to.path(), time, &mut holds).unwrap();
    (fs::read_to_string(to.path().join(file)).unwrap(), scenario, result)
}

#[test]
fn steps_faults_resources_attributes_and_files_go_while_the_finding_stays() {
    let needed = ["\"create\"", "$.needed", "needed = true"];
    let (main, scenario, result) = shrunk("main.tf", MAIN, &needed, Duration::MAX);
    let cluster = "resource \"aws_eks_cluster\" \"main\" {\n  vpc_config {\n    needed = true\n  }\n}\n";
    assert_eq!(main, format!("provider \"aws\" {{ region = \"us-east-1\" }}\n\n{cluster}"));
    let [_, crash] = &scenario.steps[..] else { panic!("{scenario:?}") };
    assert_eq!(crash.faults.iter().map(ToString::to_string).collect::<Vec<_>>(), ["GET /b: null $.needed"]);
    assert_eq!(
        result.list(),
        "4 attributes, 2 faults, 1 file, 1 other block, 1 resource, 1 step, 1 variable"
    );
    assert!(result.finished);
}

#[test]
fn lists_and_objects_lose_their_elements_and_the_rest_is_lined_up() {
    let text = "variable \"size\" {}\nresource \"a_b\" \"c\" {\n  a_long_name = 1\n  ids         = [\"x\", \"kept\", \"y\"]\n  \
                tags        = { k = [1], wanted = 2, l = 3 }\n}\n";
    let (main, ..) = shrunk("main.tf", text, &["kept", "wanted"], Duration::MAX);
    assert_eq!(main, "resource \"a_b\" \"c\" {\n  ids  = [\"kept\"]\n  tags = { wanted = 2 }\n}\n");
}

#[test]
fn however_short_the_time_what_nothing_uses_goes_in_one_run() {
    let unused = "variable \"a\" {}\nlocals {\n  b = var.a\n}\noutput \"c\" { value = local.b }\n";
    let (main, _, result) = shrunk("main.tf", &format!("{MAIN}{unused}"), &[], Duration::ZERO);
    assert_eq!((main.strip_prefix(MAIN), result.runs), (Some(""), 1));
}

#[test]
fn a_configuration_in_json_shrinks_too() {
    let text =
        r#"{"variable": {"size": {}}, "resource": {"a_b": {"c": {"needed": 1, "x": 2}}, "a_d": {"e": {}}}}"#;
    let (main, ..) = shrunk("main.tf.json", text, &["needed"], Duration::MAX);
    let main: serde_json::Value = serde_json::from_str(&main).unwrap();
    assert_eq!(main["resource"], serde_json::json!({"a_b": {"c": {"needed": 1}}}));
}

#[test]
fn with_no_time_the_scenario_stays_whole_and_the_result_says_so() {
    let (main, _, result) = shrunk("main.tf", MAIN, &[], Duration::ZERO);
    assert_eq!((&*main, result.runs, result.finished), (MAIN, 0, false));
}
