//! `provoke fuzz` with no folder, on real providers.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::{CREATE, Folder, ON_RANDOM, Ran};

const DEPLOYMENT_GROUP: &str = "aws_codedeploy_deployment_group";

fn fuzz(folder: &Folder, provider: &str, flags: &[&str]) -> Ran {
    let usual = ["fuzz", "--provider", provider, "--json", "--jobs", "1", "--seed", "1"];
    folder.provoke(&[&usual, flags].concat())
}

fn all<'a>(summary: &'a Value, field: &str) -> impl Iterator<Item = &'a Value> {
    summary[field].as_array().unwrap().iter()
}

fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value[field].as_str().unwrap_or_else(|| panic!("no {field} in {value}"))
}

/// By `MODE NAME`.
fn reaches(summary: &Value) -> BTreeMap<String, &str> {
    let reach = |it| (format!("{} {}", text(it, "mode"), text(it, "name")), text(it, "reach"));
    all(summary, "types").map(reach).collect()
}

#[track_caller]
fn at_site<'a>(summary: &'a Value, function: &str) -> &'a Value {
    let finding = all(summary, "findings").find(|it| text(it, "site").contains(function));
    finding.filter(|it| it["confirmed"] == true).unwrap_or_else(|| panic!("no {function} in {summary}"))
}

#[test]
fn a_survey_says_how_far_each_type_gets_and_reports_nothing() {
    let folder = Folder::with(&[]);
    let types =
        ["aws_eks_cluster", "aws_sqs_queue", "aws_qldb_ledger"].map(|name| ["--types", name]).concat();
    let summary = fuzz(&folder, "aws=6.46.0", &[&["--survey"], &types[..]].concat()).exits(0).json();
    let expected = [
        ("data aws_eks_cluster", "settled"),
        ("data aws_qldb_ledger", "requested"),
        ("data aws_sqs_queue", "settled"),
        ("resource aws_eks_cluster", "settled"),
        ("resource aws_qldb_ledger", "requested"),
        ("resource aws_sqs_queue", "settled"),
    ];
    assert_eq!(reaches(&summary), expected.map(|(name, reach)| (name.to_string(), reach)).into());
    assert_eq!(summary["findings"], json!([]));
    assert!(folder.read("provoke-out/index.html").contains("provoke does not serve its API"));
}

#[test]
fn crashes_are_found_from_the_schema_alone_and_are_known_the_next_night() {
    let folder = Folder::with(&[]);
    let types = ["--types", DEPLOYMENT_GROUP, "--types", "aws_ram_resource_share_associations_exclusive"];
    let night = |flags: &[&str]| {
        fuzz(
            &folder,
            "aws=6.46.0",
            &[&types[..], &["--only", "configs", "--corpus", "corpus"], flags].concat(),
        )
    };
    let first =
        night(&["--cases", "120", "--junit", "junit.xml"]).exits(1).says("certain: an empty block").json();
    let (empty, null) = (at_site(&first, "expandAutoRollbackConfiguration"), at_site(&first, "ram."));
    assert_eq!((text(empty, "family"), text(null, "family")), ("empty-block", "null-element"));
    assert!(text(empty, "hcl").contains("auto_rollback_configuration {}"), "{empty}");
    assert_eq!((text(empty, "resource_type"), text(empty, "belief")), (DEPLOYMENT_GROUP, "no-fault"));
    folder.provoke(&["run", text(empty, "scenario")]).exits(0);
    for file in ["provoke-out/index.html", "junit.xml"] {
        assert!(folder.read(file).contains(text(empty, "site")), "{file}");
    }

    let known = first["findings"].as_array().unwrap().len();
    let second = night(&["--cases", &known.to_string(), "--out", "second"]).exits(0).json();
    assert_eq!(at_site(&second, "expandAutoRollbackConfiguration")["new"], false);
    assert_eq!((&second["fixed"], &second["unchecked"]), (&json!([]), &json!([])));
}

#[test]
fn a_pasted_stack_trace_chooses_the_types_and_the_crash() {
    let service = "github.com/hashicorp/terraform-provider-aws/internal/service/deploy";
    let trace = format!(
        "panic: interface conversion: interface {{}} is nil, not map[string]interface {{}}\r\n\r\n\
         goroutine 91 [running]:\r\n\
         {service}.expandAutoRollbackConfiguration({{0xc0041, 0x1, 0x1}})\r\n\t{service}/deployment_group.go:1 +0x1d4\r\n"
    );
    let summary = fuzz(&Folder::with(&[]), "aws=6.46.0", &["--hunt", &trace]).exits(1).json();
    assert_eq!(at_site(&summary, "expandAutoRollbackConfiguration"), &summary["findings"][0]);
    let types: Vec<&str> = all(&summary, "types").map(|it| text(it, "name")).collect();
    assert!(types.contains(&DEPLOYMENT_GROUP) && types.len() < 30, "{types:?}");
}

#[test]
fn what_one_release_has_taught_spares_cases_on_the_next() {
    let folder = Folder::with(&[]);
    let survey = |provider, corpus| {
        fuzz(&folder, provider, &["--survey", "--types", "aws_sagemaker_*", "--corpus", corpus])
            .exits(0)
            .json()
    };
    survey("aws=3.22.0", "corpus");
    let (taught, untaught) = (survey("aws=3.29.1", "corpus"), survey("aws=3.29.1", "empty"));
    assert_eq!(reaches(&taught), reaches(&untaught));
    assert!(taught["cases"].as_u64() < untaught["cases"].as_u64(), "{taught}\n{untaught}");
}

#[test]
fn shards_of_a_local_build_share_no_type_and_merge_into_the_whole() {
    let folder = Folder::scenario("resource \"random_pet\" \"a\" {}", &[ON_RANDOM, CREATE]);
    folder.run(&[]).exits(0);
    let cache = folder.provoke(&["cache", "list", "--json"]).exits(0).json();
    let is_it = |it: &&Value| text(it, "name").contains("random") && it["version"] == "3.7.2";
    std::fs::copy(text(all(&cache, "binaries").find(is_it).unwrap(), "path"), folder.path().join("build"))
        .unwrap();

    let survey = |shard, out| {
        fuzz(&folder, "random=./build", &["--survey", "--shard", shard, "--out", out]).exits(0).json()
    };
    let (whole, one, two) = (survey("1/1", "whole"), survey("1/2", "one"), survey("2/2", "two"));
    assert_eq!(reaches(&whole)["resource random_pet"], "settled");
    let names = |summary: &Value| BTreeSet::from_iter(reaches(summary).into_keys());
    assert!(names(&one).is_disjoint(&names(&two)) && !names(&one).is_empty() && !names(&two).is_empty());
    let merged = folder.provoke(&["merge", "one", "two", "--out", "all", "--json"]).exits(0).json();
    assert_eq!(reaches(&merged), reaches(&whole));
    assert!(folder.read("all/index.html").contains("random_pet"));
}

#[test]
fn a_finding_that_its_shard_sees_fixed_does_not_come_back_from_the_other() {
    let folder = Folder::with(&[]);
    let known = json!({"format": 1, "finding": {"kind": "panic", "signature": "gone"}, "aim": "random_pet.main", "create": {}});
    for (shard, out) in [("1/2", "one"), ("2/2", "two")] {
        let corpus = format!("{out}/corpus");
        folder.write(&format!("{corpus}/known/gone.json"), known.to_string());
        fuzz(&folder, "random=3.7.2", &["--cases", "1", "--shard", shard, "--corpus", &corpus, "--out", out])
            .exits(0);
    }
    let merged = folder.provoke(&["merge", "one", "two", "--out", "all", "--json"]).exits(0).json();
    assert_eq!((&merged["fixed"][0]["signature"], &merged["unchecked"]), (&json!("gone"), &json!([])));
    assert!(!folder.path().join("all/corpus/known").exists());
}

#[test]
fn a_crash_for_which_there_is_no_time_comes_first_in_the_next_run() {
    let folder = Folder::with(&[]);
    let night = |flags: &[&str]| {
        fuzz(&folder, "aws=6.46.0", &[&["--types", DEPLOYMENT_GROUP, "--corpus", "corpus"], flags].concat())
    };
    let first =
        night(&["--cases", "60", "--confirm-time", "0s"]).exits(0).says("findings are unexamined").json();
    assert_eq!(first["findings"], json!([]));
    let second = night(&["--cases", &first["unexamined"].to_string()]).exits(1).json();
    assert_eq!(at_site(&second, "expandAutoRollbackConfiguration")["new"], true);
}

#[test]
fn an_example_gives_its_values_to_the_start() {
    let page = "\u{feff}# random_integer\r\n```hcl\r\nresource \"random_integer\" \"a\" {\r\n  min = 4711\r\n  max = 4712\r\n}\r\n```\r\n";
    let folder = Folder::with(&[("docs/integer.md", page), ("other/notes.md", "no code")]);
    let survey =
        |dir| fuzz(&folder, "random=3.7.2", &["--survey", "--types", "random_integer", "--examples", dir]);
    survey("docs").exits(0);
    let starts = folder.contents().into_iter().filter(|(path, _)| path.parent().unwrap().ends_with("starts"));
    let starts: Vec<Value> =
        starts.map(|(_, bytes)| serde_json::from_slice(&bytes.unwrap()).unwrap()).collect();
    assert_eq!(Vec::from_iter(starts.iter().map(|it| &it["create"])), [&json!({"min": 4711, "max": 4712})]);
    survey("other").exits(2).says("has no example");
}

#[test]
fn a_command_that_names_nothing_to_fuzz_is_refused() {
    let folder = Folder::with(&[]);
    fuzz(&folder, "random=3.7.2", &["--types", "random_pett"])
        .exits(2)
        .says("matches no type")
        .says("random_pet");
    fuzz(&folder, "random=3.7.2", &["--provider", "null=3.3.0"]).exits(2).says("exactly one --provider");
    folder.provoke(&["fuzz"]).exits(2);
    assert!(!folder.path().join("provoke-out").exists());
}
