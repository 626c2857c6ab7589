//! What the first release wrote still opens. Every file under `tests/released` was written or shipped by commit ad1201e,
//! and is never edited. The bundle is without its logs, its timeline and its zip.

use std::fs;

use serde_json::json;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::support::{Folder, in_repository};

const CRASH: &str = "nil dereference in eks.resourceClusterFlatten < eks.resourceClusterRead";

fn released() -> Folder {
    let (folder, root) = (Folder::with(&[]), in_repository("harness/tests/released"));
    for file in WalkDir::new(&root).into_iter().map(Result::unwrap).filter(|it| it.file_type().is_file()) {
        folder.write(
            file.path().strip_prefix(&root).unwrap().to_str().unwrap(),
            fs::read(file.path()).unwrap(),
        );
    }
    folder
}

#[test]
fn its_scenarios_give_its_snapshots() {
    let run = ["run", "scenarios", "--snapshots", "snapshots", "--json"];
    let statuses = |flags: &[&str]| {
        let json = released().provoke(&[&run, flags].concat()).exits(0).json();
        json!([0, 1].map(|at| &json["scenarios"][at]["snapshot"]["status"]))
    };
    assert_eq!(statuses(&[]), json!(["same", "same"]));
    assert_eq!(statuses(&["--fixed"]), json!([null, "same"]));
}

#[test]
fn its_bundle_its_import_and_its_findings_reproduce() {
    let folder = released();
    for scenario in ["bundle/scenario", "imported"] {
        assert_eq!(
            folder.provoke(&["run", scenario, "--json"]).exits(0).findings(),
            [format!("panic: {CRASH}")]
        );
    }
    folder.provoke(&["run", "fuzzed/findings"]).exits(0).says("2 met, 0 unmet");
    let merged = folder.provoke(&["merge", "fuzzed", "--out", "merged", "--json"]).exits(1).json();
    assert_eq!(merged["findings"].as_array().unwrap().len(), 2);
}

#[test]
fn its_corpus_knows_its_findings() {
    let folder = released();
    let fuzz = "fuzz scenarios/cluster-without-created-at --only replies --step refresh --cases 13 --jobs 1 --corpus corpus --json";
    let summary = folder.provoke(&Vec::from_iter(fuzz.split(' '))).exits(0).never_says("corrupt").json();
    let findings = summary["findings"].as_array().unwrap();
    assert_eq!(Vec::from_iter(findings.iter().map(|it| &it["new"])), [false, false]);
    assert!(findings.iter().any(|it| it["signature"] == CRASH));
    assert_eq!([&summary["fixed"], &summary["unchecked"]], [&json!([]); 2]);
}

/// `cargo test` builds the examples, and `.ci/run` runs them.
#[test]
fn its_examples_are_unchanged() {
    for (example, sha256) in [
        ("run_scenario", "9efa5c12c964fe9f540b2d3a1464b8bd574446f5ff9a9cd744925d101a61717f"),
        ("wiremock_cloud", "bcf72b85b006bf9f8db15394956e34db731c00f8ae2410eeda7de6f8bb31c7dc"),
    ] {
        let code = fs::read(in_repository(&format!("harness/examples/{example}.rs"))).unwrap();
        assert_eq!(
            hex::encode(Sha256::digest(code)),
            sha256,
            "leave {example} as it is, and add another example"
        );
    }
}
