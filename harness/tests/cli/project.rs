//! What the manual and the design say of the code, checked against it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

use crate::support::{flags, in_repository};

/// A module imports only from the rows below its own.
const LAYERS: [&[&str]; 14] = [
    &["lib", "main"],
    &["cli", "fuzzing", "kept_requests"],
    &["api", "fuzz", "import", "mock_cloud", "report"],
    &["bisect"],
    &["drive", "redact", "shrink"],
    &["oracle"],
    &["run"],
    &["gateway", "har", "plugin"],
    &["kube", "moto", "trace"],
    &["sidecar", "store"],
    &["sandbox"],
    &["scenario"],
    &["cloud", "scratch"],
    &["error", "http", "json"],
];

fn files(dir: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let paths = WalkDir::new(in_repository(dir)).into_iter().map(|entry| entry.unwrap().into_path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|it| it == extension));
    wanted.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn manual() -> Vec<(PathBuf, String)> {
    let pages = [files("docs", "md"), files("README.md", "md")].concat();
    pages.into_iter().filter(|(path, _)| !path.to_string_lossy().contains("example-bundle")).collect()
}

#[test]
fn imports_point_one_way() {
    let layer = |module: &str| LAYERS.iter().position(|row| row.contains(&module));
    let import = Regex::new(r"crate::(?:([a-z_]+)|\{([^}]*)\})").unwrap();
    for (path, text) in files("harness/src", "rs") {
        let within = path.strip_prefix(in_repository("harness/src")).unwrap();
        let module = Path::new(within.iter().next().unwrap()).file_stem().unwrap().to_str().unwrap();
        let own = layer(module).unwrap_or_else(|| panic!("give {module} a row in LAYERS"));
        for found in import.captures_iter(&text) {
            let mut others = found.extract::<1>().1[0].split(',').map(str::trim).filter(|it| *it != module);
            let above = others.find(|other| layer(other).is_some_and(|other| other <= own));
            assert_eq!(above, None, "{} imports upwards", within.display());
        }
    }
}

#[test]
fn every_link_in_the_manual_leads_to_a_file_or_a_heading() {
    let link = Regex::new(r"\]\(([^):#]*)#?([^):]*)\)").unwrap();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        words.replace(|it: char| !it.is_alphanumeric() && !" -_".contains(it), "").replace(' ', "-")
    };
    for (page, text) in manual() {
        for (whole, [file, heading]) in link.captures_iter(&text).map(|found| found.extract()) {
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{}: {whole}", page.display());
        }
    }
}

#[test]
fn the_manual_names_every_flag_and_setting() {
    let manual: String = manual().into_iter().map(|(_, text)| text).collect();
    let words: BTreeSet<_> = manual.split(|it: char| !it.is_alphanumeric() && !"-_".contains(it)).collect();
    let sources =
        files("harness/src", "rs").into_iter().filter(|(path, _)| !path.iter().any(|it| it == "tests"));
    let code: String = sources.map(|(_, text)| text).collect();
    let setting = Regex::new(r#""(PROVOKE_[A-Z_]+)""#).unwrap();
    let settings = setting.captures_iter(&code).map(|found| found[1].to_string());
    let names = flags().into_iter().filter_map(|flag| Some(flag[flag.find("--")?..].to_string()));
    let missing: BTreeSet<_> = names.chain(settings).filter(|name| !words.contains(&**name)).collect();
    assert_eq!(missing, BTreeSet::new());
}

#[test]
fn no_released_flag_is_gone() {
    let released: BTreeSet<_> = include_str!("released_flags.txt").lines().map(String::from).collect();
    assert_eq!(released.difference(&flags()).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(flags().difference(&released).collect::<Vec<_>>(), [""; 0], "add these to released_flags.txt");
}
