//! `provoke report`, from a scenario to a zip that reproduces.

use std::fs::File;

use base64::prelude::*;
use regex::Regex;

use crate::support::{CREATE, EMPTY_PREFIX, Folder, ON_AWS, ON_NULL, ON_RANDOM, Ran, in_repository};

const NULL: &str = "resource \"null_resource\" \"a\" {}\n";
const SECRETS: [&str; 6] = [
    "Var1ableSecret77",
    "Def4ultSecret88",
    "HEADERSECRETKEY99",
    "S3ssionSecret11",
    "B0dySecret22",
    "F1leSecret33",
];

/// Has a secret in variables, in the provider's credentials, in a tag and in base64.
const WITH_SECRETS: &str = r#"
variable "phrase" { sensitive = true }
variable "other" {
  sensitive = true
  default   = "Def4ultSecret88"
}

provider "aws" {
  region     = "us-east-1"
  access_key = "HEADERSECRETKEY99"
  secret_key = "F1leSecret33"
  token      = "S3ssionSecret11"
}

resource "aws_eks_cluster" "main" {
  name     = "main"
  role_arn = "arn:aws:iam::123456789012:role/eks"
  vpc_config { subnet_ids = ["subnet-1", "subnet-2"] }
  tags = { a = var.phrase, b = base64encode("x=${var.other}"), password = "B0dySecret22" }
}
"#;
const CRASH: &str = r#"
step "create" {
  command   = "apply"
  variables = { phrase = "Var1ableSecret77" }
  fault {
    request = "GET /clusters/*"
    set     = { "$.cluster.encryptionConfig" = [null] }
  }
}
"#;

/// `text`, and what each run of base64 in it holds.
fn with_base64_decoded(text: &str) -> String {
    let runs = Regex::new("[A-Za-z0-9+/]{12,}=*").unwrap();
    let decoded = runs.find_iter(text).filter_map(|run| BASE64_STANDARD.decode(run.as_str()).ok());
    decoded.fold(text.into(), |all, bytes| all + &String::from_utf8_lossy(&bytes))
}

/// A new folder that holds only what is in `out/bundle.zip`.
fn unzip(folder: &Folder) -> Folder {
    let elsewhere = Folder::with(&[]);
    let mut zip = zip::ZipArchive::new(File::open(folder.path().join("out/bundle.zip")).unwrap()).unwrap();
    zip.extract(elsewhere.path()).unwrap();
    elsewhere
}

/// Runs the command in a bundle's report.
fn reproduce(bundle: &Folder) -> Ran {
    let report = bundle.read("report.md");
    let command = report.lines().find_map(|line| line.strip_prefix("provoke ")).unwrap();
    bundle.provoke(&command.split(' ').collect::<Vec<_>>()).exits(0)
}

#[test]
fn a_bundle_holds_no_planted_secret_and_its_zip_reproduces_with_the_command_in_its_report() {
    let folder = Folder::scenario(WITH_SECRETS, &[ON_AWS, CRASH]);
    let home = std::env::home_dir().unwrap().display().to_string();
    folder.write("notes.txt", format!("{home}/infra {}", BASE64_STANDARD.encode("key: Var1ableSecret77")));
    let ran =
        folder.provoke(&["report", ".", "--out", "out", "--runs", "1", "--shrink-time", "0s", "--json"]);
    let facts = ran.exits(0).json();
    assert_eq!((&facts["finding"]["kind"], &facts["reproduced_plain"]), (&"panic".into(), &true.into()));

    let elsewhere = unzip(&folder);
    for bytes in elsewhere.contents().into_values().flatten() {
        let text = with_base64_decoded(str::from_utf8(&bytes).unwrap());
        for secret in SECRETS.iter().chain([&&*format!("{home}/infra")]) {
            assert!(!text.contains(secret), "{secret} is in:\n{text}");
        }
    }
    assert!(elsewhere.read("debug.log").contains("CreateCluster"));
    assert!(elsewhere.read("exchanges.har").contains("Credential=redacted-"));
    assert!(elsewhere.read("panic.txt").starts_with("panic: "));
    let report = elsewhere.read("report.md");
    for part in
        ["The API was a mock", "1 of 1 runs", "variable phrase: 1 value", "+    \"encryptionConfig\": ["]
    {
        assert!(report.contains(part), "{part:?} is not in:\n{report}");
    }
    reproduce(&elsewhere).says("panic: nil dereference");
}

#[test]
fn a_plain_folder_is_shrunk_to_its_finding_and_an_earlier_bundle_is_replaced_only_when_asked() {
    let main = format!("resource \"random_pet\" \"a\" {{}}\n{EMPTY_PREFIX}");
    let folder = Folder::scenario(&main, &[ON_RANDOM]);
    folder.write("out/bundle.json", "{}");
    folder.write("out/mine.txt", "kept");
    let report =
        |flags: &[&str]| -> Ran { folder.provoke(&[&["report", ".", "--out", "out"], flags].concat()) };
    report(&[]).exits(2).says("holds a bundle already").says("--force");
    report(&["--force", "--runs", "1"]).exits(0).says("inconsistent").says("took out 1 resource");
    assert_eq!(folder.read("out/scenario/main.tf"), EMPTY_PREFIX);
    let scenario = folder.read("out/scenario/scenario.hcl");
    assert!(
        scenario.contains("cli \"opentofu\" {\n  version") && !scenario.contains("destroy"),
        "{scenario}"
    );
    assert_eq!(folder.read("out/mine.txt"), "kept");
}

/// The bug is within a module. No name of the planted values tells that they are secret.
const WITH_A_MODULE: [(&str, &str); 6] = [
    (
        "main.tf",
        "# Zq01\nmodule \"zq\" {\n  source = \"./Zq02\"\n  word = var.word\n}\nvariable \"word\" {}\noutput \"o\" { value = \"Zq03\" }\n",
    ),
    ("terraform.tfvars", "word = \"Zq04\"\n"),
    (
        "Zq02/main.tf",
        "variable \"word\" {}\nresource \"random_id\" \"a\" { byte_length = 4 }\nresource \"random_pet\" \"b\" {\n  \
                      prefix = \"\"\n  keepers = { Zq05 = var.word, b = random_id.a.id, c = file(\"${path.module}/read.txt\") }\n}\n",
    ),
    ("Zq02/read.txt", "Zq06"),
    ("unread.txt", "Zq07"),
    (
        "scenario.hcl",
        "title = \"Zq08\"\nprovider \"hashicorp/random\" { version = \"VERSION\" }\nstep \"Zq09\" { command = \"apply\" }\n",
    ),
];

fn with_a_module() -> Folder {
    let folder = Folder::with(&WITH_A_MODULE);
    folder
        .write("scenario.hcl", WITH_A_MODULE[5].1.replace("VERSION", ON_RANDOM.rsplit('"').nth(1).unwrap()));
    folder
}

fn assert_nothing_planted(bundle: &Folder) {
    for (name, bytes) in bundle.contents() {
        let text = format!("{} {}", name.display(), String::from_utf8_lossy(&bytes.unwrap_or_default()));
        assert!(!with_base64_decoded(&text).contains("Zq0"), "{text}");
    }
}

#[test]
fn a_module_becomes_one_flat_file_and_with_no_shrinking_every_block_stays_and_no_literal() {
    let folder = with_a_module();
    let report = |flags: &[&str]| {
        folder.provoke(&[&["report", ".", "--out", "out", "--runs", "1", "--force"], flags].concat())
    };
    report(&[]).exits(0).says("wrote one flat file").says("None of your literals had to stay");
    assert_eq!(
        folder.read("out/scenario/main.tf"),
        "resource \"random_pet\" \"main\" {\n  prefix = \"\"\n}\n"
    );
    let opening = Vec::from_iter(folder.read("out/report.md").lines().take(10).map(String::from)).join("\n");
    assert!(opening.contains("The trigger is `prefix") && opening.contains("  prefix = \"\""), "{opening}");
    assert_nothing_planted(&unzip(&folder));

    report(&["--shrink-time", "0s"]).exits(0);
    let whole = unzip(&folder);
    assert!(
        whole.read("scenario/main.tf").contains("output \"o\"")
            && !whole.path().join("scenario/unread.txt").exists()
    );
    assert_nothing_planted(&whole);
    reproduce(&whole);
}

#[test]
fn the_findings_of_a_family_are_one_report_with_a_table_and_hold_only_the_files_that_are_read() {
    let folder = with_a_module();
    folder.write("Zq02/main.tf", WITH_A_MODULE[2].1.replace("prefix = \"\"", ""));
    folder.write("A-sibling/main.tf", "resource \"random_pet\" \"b\" {}");
    let fuzz =
        ["fuzz", ".", "--only", "configs", "--sweep-only", "--time", "20s", "--out", "found", "--json"];
    let summary = folder.provoke(&fuzz).exits(1).json();
    let findings = summary["findings"].as_array().unwrap();
    assert!(findings.iter().all(|it| it["confirmed"] == true), "{summary:#}");
    let first = folder.path().join(findings[0]["scenario"].as_str().unwrap());
    assert!(first.join("terraform.tfvars").exists() && !first.join("unread.txt").exists());

    let family = findings[0]["family"].as_str().unwrap();
    let report = ["report", "found", "--out", "out", "--runs", "1", "--family"];
    folder.provoke(&[&report[..], &["none"]].concat()).exits(2).says(family);
    folder.provoke(&[&report[..], &[family]].concat()).exits(0);
    let bundle = unzip(&folder);
    let rows = bundle.read("report.md").lines().filter(|line| line.starts_with("| `random_")).count();
    assert_eq!(rows, findings.iter().filter(|it| it["family"] == family && it["confirmed"] == true).count());
    bundle.provoke(&["run", "scenarios"]).exits(0);
    assert_nothing_planted(&bundle);
}

#[test]
fn an_ordinary_error_is_reported_and_judged_for_a_bisection() {
    let main = "resource \"random_uuid\" \"a\" {}\nresource \"random_integer\" \"b\" {\n  min = 54321\n  max = 12\n  seed = \"Zq01\"\n}\n";
    let folder = Folder::scenario(main, &[ON_RANDOM]);
    let facts = folder.provoke(&["report", ".", "--out", "out", "--runs", "1", "--json"]).exits(0).json();
    assert_eq!(
        (&facts["finding"]["kind"], &facts["finding"]["resource_type"]),
        (&"error".into(), &"random_integer".into())
    );
    let bundle = unzip(&folder);
    assert_eq!(
        bundle.read("scenario/main.tf"),
        "resource \"random_integer\" \"b\" {\n  min = 10001\n  max = 12\n}\n"
    );
    reproduce(&bundle);
    bundle.provoke(&["bisect", "scenario", "--git"]).exits(1).says("bad: ");
    bundle.write("scenario/main.tf", bundle.read("scenario/main.tf").replace("10001", "1"));
    bundle.provoke(&["bisect", "scenario", "--git"]).exits(0).says("good: ");
}

#[test]
fn a_scenario_that_finds_nothing_gives_no_bundle() {
    let folder = Folder::scenario(NULL, &[ON_NULL, CREATE]);
    folder.provoke(&["report", ".", "--out", "out"]).exits(1).says("found nothing, so no bundle is written");
    assert!(!folder.path().join("out").exists());
}

#[test]
fn a_folder_that_is_no_bundle_is_never_written_to() {
    let folder = Folder::scenario(NULL, &[ON_NULL, CREATE]);
    let before = folder.contents();
    folder.provoke(&["report", ".", "--out", ".", "--force"]).exits(2).says("something other than a bundle");
    assert_eq!(folder.contents(), before);
}

#[test]
fn run_writes_junit_and_a_summary() {
    let expects = "step \"create\" {\ncommand = \"apply\"\nexpect \"panic\" { matches = \"<b>\" }\n}";
    let folder = Folder::scenario(NULL, &[ON_NULL, expects]);
    folder.run(&["--junit", "ci/junit.xml", "--summary", "summary.md"]).exits(1);
    let (junit, summary) = (folder.read("ci/junit.xml"), folder.read("summary.md"));
    assert!(junit.contains("failures=\"1\"") && junit.contains("/&lt;b&gt;/"), "{junit}");
    assert!(summary.starts_with("## provoke run: 0 passed, 1 failed, 0 skipped"), "{summary}");
}

#[test]
#[ignore = "nightly: it takes several minutes"]
fn a_bundle_for_each_kind_of_finding_reproduces_from_its_zip() {
    for (kind, scenario) in [
        ("panic", "kubernetes/empty-env-name"),
        ("stall", "reports/plan-never-ends/endless-refresh"),
        ("slow-path", "reports/plan-never-ends/cost-per-manifest"),
        ("misdirected", "reports/kubernetes-fallback/in-cluster"),
        ("perpetual-diff", "kubernetes/well-known-toleration"),
        ("inconsistent", "helm/local-chart-version-raised"),
        ("state-mismatch", "helm/failed-read-drops-release"),
    ] {
        let (folder, path) = (Folder::with(&[]), in_repository(&format!("scenarios/{scenario}")));
        let limits = ["--runs", "1", "--shrink-time", "10s", "--plain-time", "15s"];
        let facts = folder
            .provoke(&[&["report", &path, "--out", "out", "--json"][..], &limits].concat())
            .exits(0)
            .json();
        assert_eq!(facts["finding"]["kind"], kind);
        reproduce(&unzip(&folder)).says(&format!("{kind}: "));
    }
}

#[test]
fn a_pattern_that_names_something_of_the_users_is_not_in_the_bundle() {
    let step = "step \"create\" {\ncommand = \"apply\"\nexpect \"inconsistent\" { matches = \"zqprod-db|prefix\" }\n}";
    let folder = Folder::scenario(EMPTY_PREFIX, &[ON_RANDOM, step]);
    folder.provoke(&["report", ".", "--out", "bundle", "--shrink-time", "0s", "--runs", "1"]).exits(0);
    let written = folder.read("bundle/scenario/scenario.hcl");
    assert!(written.contains("expect \"inconsistent\"") && !written.contains("zqprod"), "{written}");
}
