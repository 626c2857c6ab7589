//! One test for each scenario and version, which compares its account of the run with `snapshots/`.
//!
//! `cargo test --test scenarios -- --include-ignored` adds the nightly ones, and `INSTA_UPDATE=always` records.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use serde::Deserialize;
use walkdir::WalkDir;

const PROVOKE: &str = env!("CARGO_BIN_EXE_provoke");
/// Only the provider registry has these, and CI may be unable to reach it.
const OPTIONAL_IN_CI: [&str; 3] = ["ionoscloud", "linode", "kubernetes-alpha"];

#[derive(Deserialize)]
struct Listing {
    scenarios: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    name: PathBuf,
    nightly: bool,
    runs: Vec<Version>,
}

#[derive(Deserialize)]
struct Version {
    fixed: bool,
    skipped: Option<String>,
}

fn list() -> Vec<Listed> {
    let arguments = ["list", "--json", "--quiet", "scenarios"];
    let output = Command::new(PROVOKE).args(arguments).stdin(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<Listing>(&output.stdout).unwrap().scenarios
}

fn skip(reason: String) -> Result<Completion, Failed> {
    // What follows the first colon lists the places that were searched.
    let subject = reason.split(':').next().unwrap_or_default();
    let excused = reason.contains("there is no sandbox here")
        || OPTIONAL_IN_CI.iter().any(|provider| subject.contains(provider));
    if std::env::var("CI").is_ok_and(|ci| ci == "true") && !excused {
        return Err(format!("CI must have this binary: {reason}").into());
    }
    Ok(Completion::ignored_with(reason.split_whitespace().collect::<Vec<_>>().join(" ")))
}

fn check(folder: &Path, fixed: bool, name: &Path) -> Result<Completion, Failed> {
    let outcome = provoke::Run::new(folder).fixed(fixed).run()?;
    if !outcome.is_met() {
        let again = format!("cargo run -- run {}{}", folder.display(), if fixed { " --fixed" } else { "" });
        return Err(format!("{}\nsee it with: {again}", outcome.problems().join("\n")).into());
    }
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(Path::new("../../snapshots").join(name.parent().unwrap()));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name.file_name().unwrap().to_str(), outcome.snapshot()));
    Ok(Completion::Completed)
}

fn trial(scenario: &Listed, Version { fixed, skipped }: Version) -> Trial {
    let suffix = if fixed { "@fixed" } else { "" };
    let name = format!("{}{suffix}", scenario.name.strip_prefix("scenarios").unwrap().display());
    let folder = scenario.name.clone();
    Trial::ignorable_test(name.clone(), move || match skipped {
        Some(reason) => skip(reason),
        None => check(&folder, fixed, Path::new(&name)),
    })
    .with_kind(if scenario.nightly { "nightly" } else { "" })
    .with_ignored_flag(scenario.nightly)
}

fn no_snapshot_is_left_over(names: &[String]) -> Result<(), Failed> {
    let files = WalkDir::new("snapshots").into_iter().flatten();
    let name = |path: &str| Some(path.strip_prefix("snapshots/")?.strip_suffix(".snap")?.to_string());
    let strays: Vec<String> =
        files.filter_map(|file| name(file.path().to_str()?)).filter(|name| !names.contains(name)).collect();
    if strays.is_empty() { Ok(()) } else { Err(format!("no scenario has these names: {strays:?}").into()) }
}

fn main() -> ExitCode {
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).unwrap();
    provoke::use_command(PROVOKE);
    let mut trials = Vec::new();
    for mut scenario in list() {
        let runs = std::mem::take(&mut scenario.runs);
        trials.extend(runs.into_iter().map(|version| trial(&scenario, version)));
    }
    let names: Vec<String> = trials.iter().map(|trial| trial.name().into()).collect();
    trials.push(Trial::test("no_snapshot_is_left_over", move || no_snapshot_is_left_over(&names)));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
