//! The files that a configuration reads from above its folder, such as `file("../common.yaml")`.
//!
//! Nothing is evaluated. A string that starts with `../` is taken for a path, and an interpolation in it for any text.

use std::cell::LazyCell;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::files::{code_in, entries};
use super::load::is_scenario;
use super::{CliName, RemoteState};
use crate::base::error::Result;
use crate::base::http::glob;

/// A string in a configuration that leads out of the root module's folder.
pub(crate) struct Reference {
    pub(super) file: PathBuf,
    /// The string as it is written, with its quotes.
    pub(super) written: String,
    /// The `../../` in it.
    pub(super) ascent: String,
    /// Whether it starts at its own module, and not at the root module.
    pub(super) is_from_module: bool,
    /// The folder that its ascent leads to.
    pub(super) top: PathBuf,
    pub(super) repository: PathBuf,
    /// The files and folders that it may name.
    pub paths: Vec<PathBuf>,
    /// The rest of the string, with `*` for each interpolation.
    pattern: String,
}

impl Reference {
    /// Those of its paths whose interpolated parts stand in `code` as strings of their own. The others are likely to be
    /// for another environment, and a saved scenario may be sent to a stranger.
    pub(super) fn paths_named_in(&self, code: &str) -> Vec<&PathBuf> {
        let parts = Vec::from_iter(self.pattern.trim_end_matches('/').split('*').map(regex::escape));
        let pattern = Regex::new(&format!("^{}$", parts.join("([^/]*)")));
        let is_named = |path: &&PathBuf| {
            let rest = path.strip_prefix(&self.top).unwrap_or(path).to_string_lossy();
            let found = pattern.as_ref().ok().and_then(|pattern| pattern.captures(&rest));
            found.is_some_and(|it| {
                it.iter().skip(1).flatten().all(|part| code.contains(&format!("\"{}\"", part.as_str())))
            })
        };
        self.paths.iter().filter(is_named).collect()
    }
}

fn matching(top: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut found = vec![top.to_path_buf()];
    for part in Path::new(pattern).components() {
        let Component::Normal(part) = part else { return Vec::new() };
        let fitting = |dir: &PathBuf| {
            let mut names = entries(dir).unwrap_or_default();
            names.retain(|name| name != ".git" && glob(&part.to_string_lossy(), &name.to_string_lossy()));
            Vec::from_iter(names.into_iter().map(|name| dir.join(name)))
        };
        found = found.iter().flat_map(fitting).collect();
    }
    found
}

/// What the files of `module` name outside `root`, within the repository of `root`. Both are canonical.
pub(crate) fn files_above(root: &Path, module: &Path) -> Result<Vec<Reference>> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        let string = r#""(?:\$\{path\.(module|root|cwd)\}/)?((?:\./)?(?:\.\./)+)((?:[^"$\n]|\$\{[^}]*\})+)""#;
        Regex::new(&format!(r#"(\bsource"?\s*[=:]\s*)?({string})"#)).expect("valid")
    });
    static INTERPOLATION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{[^}]*\}").expect("valid"));
    // A saved scenario keeps its folders together, wherever it is unpacked.
    let scenario = || root.ancestors().find(|dir| is_scenario(dir));
    let Some(repository) = root.ancestors().find(|dir| dir.join(".git").exists()).or_else(scenario) else {
        return Ok(Vec::new());
    };
    let mut references = Vec::new();
    let states = LazyCell::new(|| RemoteState::all_in(module, CliName::default()).unwrap_or_default());
    for (file, code) in code_in(module)? {
        for found in PATH.captures_iter(&code) {
            let is_from_module = found.get(3).is_some_and(|start| start.as_str() == "module");
            let start = if is_from_module { module } else { root };
            let Some(top) = start.ancestors().nth(found[4].matches("../").count()) else { continue };
            let pattern = INTERPOLATION.replace_all(&found[5], "*");
            // A name that is all interpolation would bring in everything beside the folder.
            if pattern.trim_matches(['*', '/']).is_empty() {
                continue;
            }
            let mut paths = matching(top, &pattern);
            paths.retain(|path| {
                let is_module = found.get(1).is_some() && path.is_dir();
                let is_state = path.to_string_lossy().contains(".tfstate")
                    || states.iter().any(|it| it.names(&found[5]));
                path.canonicalize().is_ok_and(|real| real.starts_with(repository) && !root.starts_with(real))
                    && path.starts_with(repository)
                    && !(path.starts_with(root) || is_module || is_state)
            });
            if !paths.is_empty() {
                references.push(Reference {
                    file: file.clone(),
                    written: found[2].into(),
                    ascent: found[4].into(),
                    is_from_module,
                    top: top.into(),
                    repository: repository.into(),
                    paths,
                    pattern: pattern.into(),
                });
            }
        }
    }
    Ok(references)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_what_is_named_and_lies_within_the_repository_is_taken() {
        let dir = tempfile::tempdir().unwrap();
        let top = dir.path().canonicalize().unwrap();
        let files = "secret r/.git/config r/a.yaml r/old.yaml r/env/dev.json r/env/x.txt r/src/a r/m/main.tf r/b/terraform.tfstate r/live/own";
        for file in files.split(' ').map(|file| top.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        std::os::unix::fs::symlink(top.join("secret"), top.join("r/link")).unwrap();
        let code = r#"locals {
            a = [file("../a.yaml"), file("${path.module}/../env/${var.env}.json"), "${path.root}/../src/"]
            # file("../old.yaml")
            b = ["../../secret", "../link", "../.git/config", "../${var.any}", "../live/own", "../../r", "../src/../../secret"]
            source = "../m"
            path = "../b/terraform.tfstate"
        }        "#;
        let root = top.join("r/live");
        fs::write(root.join("main.tf"), code).unwrap();
        let found = Vec::from_iter(files_above(&root, &root).unwrap().into_iter().flat_map(|it| it.paths));
        assert_eq!(found, ["r/a.yaml", "r/env/dev.json", "r/src"].map(|it| top.join(it)));
    }
}
