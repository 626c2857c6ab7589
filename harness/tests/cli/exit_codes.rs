//! The exit status and the JSON of `provoke run`.

use serde_json::json;

use crate::support::{CREATE, Folder, ON_NULL, Ran};

const NULL: &str = "resource \"null_resource\" \"a\" {}\n";
const EXPECTS_A_PANIC: &str = "step \"create\" {\ncommand = \"apply\"\nexpect \"panic\" {}\n}";

#[test]
fn a_met_scenario_exits_0_and_names_the_binaries_that_ran() {
    let ran = Folder::scenario(NULL, &[ON_NULL, CREATE]).run(&[]).exits(0);
    let scenario = ran.scenario();
    assert_eq!(ran.json()["format"], 1);
    assert_eq!((&scenario["verdict"], &scenario["findings"]), (&json!("met"), &json!([])));
    assert!(scenario["name"].is_string());
    assert!(["wall_seconds", "virtual_seconds"].iter().all(|time| scenario[time].as_f64() > Some(0.0)));
    let provider = &scenario["binaries"][1];
    assert_eq!(provider["version"], "3.3.0");
    assert!(provider["origin"].is_string());
    assert_eq!(provider["sha256"].as_str().map(str::len), Some(64));
}

#[test]
fn an_unmet_scenario_exits_1_and_gives_the_command_that_runs_it_again() {
    let ran = Folder::scenario(NULL, &[ON_NULL, EXPECTS_A_PANIC]).run(&[]).exits(1);
    assert_eq!(ran.scenario()["verdict"], "unmet");
    ran.says("step \"create\" found no panic").says("run it again: provoke run .");
}

#[test]
fn a_misspelt_name_exits_2_at_its_line_with_a_suggestion() {
    let folder = Folder::scenario(NULL, &["title = \"A test\"", "step \"a\" {", "comand = \"apply\"", "}"]);
    let ran = folder.provoke(&["run", "."]).exits(2).says("scenario.hcl:3:1");
    let help = ran.stderr.lines().find(|line| line.contains("help:"));
    assert!(help.is_some_and(|help| help.contains("command")), "{}", ran.stderr);
}

#[test]
fn bad_arguments_exit_2_with_the_cause() {
    let folder = Folder::scenario(NULL, &[ON_NULL, CREATE]);
    folder.provoke(&["run", "nowhere"]).exits(2).says("nowhere");
    folder.run(&["--fixed"]).exits(2).says("fixed_in");
    folder.run(&["--provider", "nul=3.3.0"]).exits(2).says("the providers in use are: null");
    folder.run(&["--provider", "null=3.3"]).exits(2).says("three numbers");
    assert_eq!(folder.run(&["--fast"]).exits(2).json()["error"], "unexpected argument '--fast' found");
}

#[test]
fn a_binary_that_cannot_be_had_exits_3_with_the_reason() {
    let folder = Folder::scenario(NULL, &[ON_NULL, CREATE]);
    let mut command = folder.command(&["run", ".", "--json"]);
    command.env("PROVOKE_OFFLINE", "1").env("PROVOKE_CACHE_DIR", folder.path().join(".cache"));
    let scenario = Ran::of(&mut command).exits(3).scenario();
    assert_eq!(scenario["verdict"], "skipped");
    assert!(scenario["reason"].as_str().unwrap().contains("PROVOKE_OFFLINE"), "{scenario}");
}

#[test]
fn a_folder_is_searched_and_one_unmet_scenario_decides_the_status() {
    let folder = Folder::with(&[
        ("a/main.tf", NULL),
        ("a/scenario.hcl", &[ON_NULL, CREATE].concat()),
        ("deep/b/main.tf", NULL),
        ("deep/b/scenario.hcl", &[ON_NULL, EXPECTS_A_PANIC].concat()),
    ]);
    let json = folder.run(&["--jobs", "2"]).exits(1).says("1 met, 1 unmet, 0 skipped").json();
    let verdicts: Vec<_> = json["scenarios"].as_array().unwrap().iter().map(|it| &it["verdict"]).collect();
    assert_eq!(verdicts, ["met", "unmet"]);
}

#[test]
fn a_fix_that_is_met_only_because_the_configuration_is_refused_gets_a_warning() {
    let folder =
        Folder::scenario("resource \"null_resource\" \"a\" { gone = 1 }\n", &[ON_NULL, EXPECTS_A_PANIC]);
    let fixed = || folder.run(&["--fixed", "--provider", "null=3.3.0", "-q"]).exits(0);
    fixed().says("may say nothing of the bug");
    folder.write("main.tf", NULL);
    fixed().never_says("warning");
}

#[test]
fn a_scenario_that_does_not_load_is_a_failed_case_and_the_others_still_run() {
    let good = [ON_NULL, CREATE].concat();
    let folder = Folder::with(&[
        ("a/main.tf", NULL),
        ("a/scenario.hcl", "half {"),
        ("b/main.tf", NULL),
        ("b/scenario.hcl", &good),
    ]);
    let json = folder.run(&["--junit", "all.xml"]).exits(2).says("1 met, 0 unmet, 1 skipped").json();
    assert!(json["error"].as_str().unwrap().contains("a/scenario.hcl is not valid HCL"), "{json}");
    assert_eq!([0, 1].map(|at| json["scenarios"][at]["verdict"].clone()), ["skipped", "met"]);
    let alone = folder.provoke(&["run", "a", "--junit", "one.xml", "--json"]).exits(2).json();
    assert_eq!(alone["scenarios"], json!(null));
    for (file, count) in [("all.xml", r#"tests="2""#), ("one.xml", r#"tests="1""#)] {
        let xml = folder.read(file);
        assert!(
            [count, r#"failures="1""#, "is not valid HCL"].iter().all(|part| xml.contains(part)),
            "{xml}"
        );
    }
}

#[test]
fn expressions_that_are_each_small_enough_share_their_files_limit() {
    let hundred = format!("{:?}", Vec::from_iter(0..100));
    let large = format!("jsonencode([for a in {hundred} : [for b in {hundred} : \"{}\"]])", "x".repeat(40));
    let step = |at| format!("step \"s{at}\" {{\ncommand = \"apply\"\nenv = {{ a = {large} }}\n}}\n");
    let list = |steps| {
        let steps = String::from_iter((0..steps).map(step));
        Folder::scenario(
            &format!("variable \"a\" {{ default = {large} }}\n"),
            &["title = \"A test\"", &steps],
        )
        .provoke(&["list", "."])
    };
    list(1).exits(0);
    list(10).exits(2).says("`env` is too large").says("limit of 4 MiB");
}
