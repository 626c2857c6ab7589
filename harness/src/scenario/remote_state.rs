//! The other configurations whose outputs a configuration reads through `terraform_remote_state`.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::declarations::{Module, has_configuration};
use super::syntax::File;
use super::{CliName, Format, Outside, OutsideFolder, Scenario};
use crate::base::error::{Error, Result};

const STATE: &str = "terraform.tfstate";

/// A `terraform_remote_state` block.
pub(crate) struct RemoteState {
    pub name: String,
    is_local: bool,
    /// The text of its `config`.
    config: String,
}

impl RemoteState {
    pub fn all_in(dir: &Path, cli: CliName) -> Result<Vec<Self>> {
        let module = Module::read(dir, cli)?;
        let blocks = module.of_kind("data").filter(|data| data.name() == "terraform_remote_state");
        let text = |data: &super::declarations::Declaration, name| data.get(name).map(|it| it.text.clone());
        let read = blocks.map(|data| Self {
            name: data.own_name().into(),
            is_local: text(data, "backend").is_some_and(|backend| backend == "local"),
            config: text(data, "config").unwrap_or_default(),
        });
        Ok(read.collect())
    }

    /// The folder whose own state it reads, from its module, or else a state file above the module.
    fn source(&self) -> Option<PathBuf> {
        static PATH: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"path"?\s*[=:]\s*"(?:\$\{path\.(?:module|root|cwd)\}/)?([^"$/][^"$]*)""#)
                .expect("valid")
        });
        let file = shortened(Path::new(&PATH.captures(&self.config).filter(|_| self.is_local)?[1]));
        if file.ends_with(STATE) {
            file.parent().map(Into::into)
        } else {
            Some(file).filter(|it| it.starts_with(".."))
        }
    }

    pub(super) fn names(&self, text: &str) -> bool {
        self.config.contains(text)
    }

    /// Which of these folders it reads: the one that it names most fully. If it names none, it reads the last
    /// that a step has named, unless it has a file of its own.
    pub fn reads(&self, folders: &[&Path]) -> Option<usize> {
        let likeness = |folder: &Path| {
            let parts = Vec::from_iter(folder.iter().map(|part| part.to_string_lossy()));
            let is_named = |count: &usize| {
                let ending = parts[parts.len() - count..].join("/");
                self.name == ending || self.config.replace('"', "/").contains(&format!("/{ending}/"))
            };
            (1..=parts.len()).rfind(is_named)
        };
        let scored = folders.iter().enumerate().filter_map(|(at, folder)| Some((likeness(folder)?, at)));
        let has_own_file = self.is_local && !self.config.contains(STATE);
        scored
            .max()
            .map(|(_, at)| at)
            .or(folders.iter().rposition(|it| !it.starts_with("..")).filter(|_| !has_own_file))
    }
}

/// The outputs in a state file or a folder's own state, each with its `value` and `type`, and perhaps `sensitive`.
pub(crate) fn outputs_in(path: &Path) -> Result<Map<String, Value>> {
    let file = File::read(&state_file(path))?;
    match file.parse_json()?.get_mut("outputs").map(Value::take) {
        Some(Value::Object(outputs)) => Ok(outputs),
        _ => Err(Error::input(format!("{} has no outputs that provoke can read", file.name))
            .remedy("if it is encrypted, move it away, so that provoke applies its folder")),
    }
}

fn state_file(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(STATE) } else { path.into() }
}

/// `a/../../b` as `../b`.
fn shortened(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && short.file_name().is_some() {
            short.pop();
        } else {
            short.push(part);
        }
    }
    short
}

impl Scenario {
    /// Has the first step bring the folders whose local state the configuration reads, unless steps name their own.
    pub(super) fn imply_siblings(&mut self) -> Result<()> {
        let has_own = self.steps.iter().any(|step| step.outside_folders().next().is_some());
        if self.format == Format::Two && !has_own && has_configuration(&self.dir) {
            let mut siblings = Vec::new();
            self.add_siblings(Path::new(""), &mut vec![self.dir.clone()], &mut siblings)?;
            self.steps[0].outside.splice(..0, siblings.into_iter().map(Outside::Folder));
        }
        Ok(())
    }

    /// A folder comes after those that it reads itself.
    fn add_siblings(
        &self,
        reader: &Path,
        seen: &mut Vec<PathBuf>,
        siblings: &mut Vec<OutsideFolder>,
    ) -> Result<()> {
        let cli = self.cli.as_ref().map(|cli| cli.name).unwrap_or_default();
        for folder in RemoteState::all_in(&self.dir.join(reader), cli)?.iter().filter_map(RemoteState::source)
        {
            let config = shortened(&reader.join(folder));
            let Some(dir) = self.dir.join(&config).canonicalize().ok().filter(|dir| !seen.contains(dir))
            else {
                continue;
            };
            seen.push(dir.clone());
            let has_state = state_file(&dir).metadata().is_ok_and(|file| file.len() > 0)
                && !(outputs_in(&dir)?.is_empty() && has_configuration(&dir));
            if !has_state && has_configuration(&dir) {
                self.add_siblings(&config, seen, siblings)?;
            }
            if has_state || has_configuration(&dir) {
                siblings.push(OutsideFolder { config, has_state });
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_reads_the_folder_that_it_names_most_fully() {
        let folders =
            ["../a/prod", "outside-folders/b/prod", "network", "last", "../c/x.tfstate"].map(Path::new);
        for (name, is_local, config, expected) in [
            ("x", true, r#"{"path":"../../b/prod/terraform.tfstate"}"#, Some(1)),
            ("x", true, r#"{"path":"../a/prod/terraform.tfstate"}"#, Some(0)),
            ("x", false, r#"{"key":"network/main.tfstate"}"#, Some(2)),
            ("network", false, "", Some(2)),
            ("x", false, r#"{"key":"subnetwork/main.tfstate"}"#, Some(3)),
            ("x", true, r#"{"path":"../c/x.tfstate"}"#, Some(4)),
            ("x", true, r#"{"path":"kept.tfstate"}"#, None),
        ] {
            let block = RemoteState { name: name.into(), is_local, config: config.into() };
            assert_eq!(block.reads(&folders), expected, "{config}");
        }
    }

    #[test]
    fn siblings_come_once_and_after_those_that_they_read_even_in_a_circle() {
        let dir = tempfile::tempdir().unwrap();
        for (folder, read) in
            [("app", "cluster network dns none"), ("cluster", "network app"), ("network", ""), ("dns", "")]
        {
            let block = |name| {
                let path = format!("${{path.module}}/../{name}/terraform.tfstate");
                format!(
                    "data \"terraform_remote_state\" \"{name}\" {{\nbackend = \"local\"\nconfig = {{ path = \"{path}\" }}\n}}\n"
                )
            };
            std::fs::create_dir(dir.path().join(folder)).unwrap();
            let main = String::from_iter(read.split_whitespace().map(block));
            std::fs::write(dir.path().join(folder).join("main.tf"), main).unwrap();
        }
        std::fs::write(dir.path().join("dns").join(STATE), r#"{"outputs": {"a": {"value": 1}}}"#).unwrap();
        let expected = [("../network", false), ("../cluster", false), ("../dns", true)];
        assert_eq!(
            Scenario::load(&dir.path().join("app")).unwrap().steps[0].outside,
            expected.map(|(config, has_state)| Outside::Folder(OutsideFolder {
                config: config.into(),
                has_state
            }))
        );
    }
}
