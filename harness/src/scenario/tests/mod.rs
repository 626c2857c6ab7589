mod config;
mod folders;
mod loading;
mod mistakes;
mod writing;

use std::fs;
use std::path::Path;

use miette::{Diagnostic, SourceSpan};
use tempfile::TempDir;

use super::Scenario;
use crate::base::error::{Error, ErrorKind, Result};

const MAIN: &str = "variable \"node_count\" {}\nvariable \"labels\" {}\n";

fn put(dir: &Path, name: &str, contents: impl AsRef<[u8]>) {
    let path = dir.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let dir = tempfile::Builder::new().prefix("scénario un ").tempdir().unwrap();
    for (name, text) in files {
        put(dir.path(), name, text);
    }
    dir
}

/// A folder with a file for everything that a scenario can name.
fn furnished() -> TempDir {
    folder(&[
        ("main.tf", MAIN),
        ("next/main.tf", "variable \"size\" {}"),
        ("big.tfvars", ""),
        ("terraform.tfstate", "{}"),
        ("log.har", "{}"),
    ])
}

fn load_in(dir: &TempDir, text: impl AsRef<[u8]>) -> Result<Scenario> {
    put(dir.path(), "scenario.hcl", text);
    Scenario::load(dir.path())
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

/// The line of an input error, counted from 1, and the text that it underlines.
fn place(error: &Error) -> (usize, String) {
    assert_eq!(error.kind(), ErrorKind::Input, "{error}");
    let span: SourceSpan =
        *error.labels().unwrap_or_else(|| panic!("no place: {error}")).next().unwrap().inner();
    let contents = error.source_code().unwrap().read_span(&span, 0, 0).unwrap();
    (contents.line() + 1, String::from_utf8_lossy(contents.data()).into())
}
