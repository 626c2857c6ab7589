//! What the manual and the design say of the code, checked against it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

use crate::support::{flags, in_repository};

/// A module imports only from the rows below its own.
const LAYERS: [&[&str]; 12] = [
    &["lib", "main"],
    &["cli", "fuzzing"],
    &["bundle", "fuzz", "import"],
    &["report", "run"],
    &["oracle", "redact"],
    &["gateway", "plugin"],
    &["store"],
    &["sandbox"],
    &["scenario"],
    &["cloud"],
    &["trace"],
    &["base"],
];

/// All that `oracle` may import.
const PLAIN_DATA: [&str; 3] = ["base", "scenario", "trace"];

fn files(dir: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let paths = WalkDir::new(in_repository(dir)).into_iter().map(|entry| entry.unwrap().into_path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|it| it == extension));
    wanted.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn manual() -> Vec<(PathBuf, String)> {
    let pages = [files("docs", "md"), files("README.md", "md")].concat();
    pages.into_iter().filter(|(path, _)| !path.to_string_lossy().contains("example-bundle")).collect()
}

/// Each source file, its module, and every other module that it names.
fn imports() -> Vec<(PathBuf, String, String)> {
    let import = Regex::new(r"crate::(?:([a-z_]+)|\{([^}]*)\})").unwrap();
    let mut imports = Vec::new();
    for (path, text) in files("harness/src", "rs") {
        let within = path.strip_prefix(in_repository("harness/src")).unwrap();
        let module = Path::new(within.iter().next().unwrap()).file_stem().unwrap().to_str().unwrap();
        assert!(layer(module).is_some(), "give {module} a row in LAYERS");
        for found in import.captures_iter(&text) {
            let others = found.extract::<1>().1[0].split(',').map(str::trim);
            for other in others.filter(|other| *other != module && layer(other).is_some()) {
                imports.push((within.to_path_buf(), module.to_string(), other.to_string()));
            }
        }
    }
    imports
}

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|row| row.contains(&module))
}

#[test]
fn imports_point_one_way() {
    for (path, module, other) in imports() {
        assert!(layer(&module) < layer(&other), "{} imports {other}, which is not below it", path.display());
    }
}

#[test]
fn the_oracles_import_only_plain_data() {
    let of_oracles = imports().into_iter().filter(|(_, module, _)| module == "oracle");
    assert_eq!(
        BTreeSet::from_iter(of_oracles.map(|(_, _, other)| other)),
        PLAIN_DATA.map(String::from).into()
    );
}

#[test]
fn the_design_has_a_line_for_each_folder() {
    let design = fs::read_to_string(in_repository("docs/design.md")).unwrap();
    for entry in fs::read_dir(in_repository("harness/src")).unwrap().map(Result::unwrap) {
        let row = format!("| `{}/` |", entry.file_name().display());
        assert!(!entry.path().is_dir() || design.contains(&row), "{row}");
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
