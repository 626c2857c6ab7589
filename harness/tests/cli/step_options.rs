//! What a step can ask for, besides its command.

use crate::support::{CREATE, EKS_CLUSTER, Folder, ON_AWS, ON_NULL};

const TWO: &str = "resource \"null_resource\" \"a\" {}\nresource \"null_resource\" \"b\" {}\n";

fn step(name: &str, command: &str, options: &str) -> String {
    format!("step {name:?} {{\ncommand = {command:?}\n{options}\n}}")
}

#[test]
fn targets_and_replace_choose_what_changes() {
    let steps = [
        step("only-a", "apply", r#"targets = ["null_resource.a"]"#),
        step("new-a", "apply", r#"replace = ["null_resource.a"]"#),
    ];
    let ran = Folder::scenario(TWO, &[ON_NULL, &steps.join("\n")]).run(&["-vv"]).exits(0);
    assert_eq!(ran.summaries(), ["1 added, 0 changed, 0 destroyed.", "2 added, 0 changed, 1 destroyed."]);
}

#[test]
fn variables_come_from_the_step_its_files_and_its_environment_and_do_not_carry_over() {
    let main = "variable \"word\" { default = \"default\" }\noutput \"word\" { value = var.word }\n";
    let steps = [
        step("inline", "apply", r#"variables = { word = "inline" }"#),
        step("file", "apply", r#"var_files = ["values/a.tfvars"]"#),
        step("env", "apply", r#"env = { TF_VAR_word = "env" }"#),
        step("both", "apply", "var_files = [\"values/a.tfvars\"]\nvariables = { word = \"inline\" }"),
        step("none", "apply", ""),
    ];
    let folder = Folder::scenario(main, &["title = \"A test\"", &steps.join("\n")]);
    folder.write("values/a.tfvars", "word = \"file\"\n");
    assert_eq!(folder.run(&["-vv"]).exits(0).outputs("word"), ["inline", "file", "env", "inline", "default"]);
}

#[test]
fn another_configuration_takes_over_the_state_from_its_step_on() {
    let steps = [step("drop-b", "apply", "config = \"later\""), step("again", "apply", "")];
    let folder = Folder::scenario(TWO, &[ON_NULL, CREATE, &steps.join("\n")]);
    folder.write("later/other.tf", "resource \"null_resource\" \"a\" {}\n");
    assert_eq!(
        folder.run(&["-vv"]).exits(0).summaries(),
        [
            "2 added, 0 changed, 0 destroyed.",
            "0 added, 0 changed, 1 destroyed.",
            "0 added, 0 changed, 0 destroyed."
        ]
    );
}

#[test]
fn a_plan_can_skip_its_refresh_and_an_import_finds_its_own_id() {
    let steps = [
        step("stale", "plan", "refresh = false"),
        step("show", "show", ""),
        step("import", "import", "address = \"aws_eks_cluster.main\""),
        step("absent", "import", "address = \"aws_eks_cluster.main\"\nid = \"absent\"\nexpect \"error\" {}"),
    ];
    let ran = Folder::scenario(EKS_CLUSTER, &[ON_AWS, CREATE, &steps.join("\n")]).run(&["-vv"]).exits(0);
    let requests = |step| ran.step(step)["requests"].as_u64().unwrap();
    assert_eq!(requests("show"), requests("stale") + 1);
    ran.says("Importing from ID \"main\"").says("Import successful").says("/clusters/absent");
}
