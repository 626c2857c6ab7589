//! Finds and reads the files of the user's CLI configuration.

use std::path::{Path, PathBuf};

use super::hcl1::{self, Value};
use super::settings::Settings;
use super::{cache, local};
use crate::base::error::{Error, Result};
use crate::scenario::{CliName, read_text};

/// Each file's contents, in the order in which `cli` reads them.
pub(super) fn read(settings: &Settings, cli: CliName) -> Result<Vec<Value>> {
    let mut files = files(settings, cli);
    // The CLI goes on without a file that is missing, and `/dev/null` is a way to have none.
    files.retain(|file| file.is_file());
    files.iter().map(|file| parse(file)).collect()
}

fn parse(file: &Path) -> Result<Value> {
    // Only an error's message passes, because the lines around the mistake may hold a token.
    let text = read_text(file).map_err(|error| error.to_string());
    let parsed = text.and_then(|text| hcl1::parse(&text).map_err(|why| format!("{}: {why}", file.display())));
    parsed.map_err(|why| {
        Error::input(format!("cannot read the CLI's configuration ({why})"))
            .remedy("mend that file, or name another in TF_CLI_CONFIG_FILE")
    })
}

fn files(settings: &Settings, cli: CliName) -> Vec<PathBuf> {
    let path = |name| settings.cli_variable(name).map(PathBuf::from);
    if let Some(only) = path("TF_CLI_CONFIG_FILE").or_else(|| path("TERRAFORM_CONFIG")) {
        return vec![only];
    }
    let Some(home) = path("HOME").or_else(std::env::home_dir) else { return Vec::new() };
    let (mut mains, mut folders) = (vec![home.join(".terraformrc")], vec![home.join(".terraform.d")]);
    if cli == CliName::OpenTofu {
        mains.insert(0, home.join(".tofurc"));
        if let Some(xdg) = path("XDG_CONFIG_HOME") {
            mains.push(xdg.join("opentofu/tofurc"));
            folders.push(xdg.join("opentofu"));
        }
    }

    let first = |candidates: Vec<PathBuf>| candidates.into_iter().find(|path| path.exists());
    let mut files = Vec::from_iter(first(mains));
    for file in first(folders).map(|folder| cache::children(&folder)).unwrap_or_default() {
        let name = local::file_name(&file);
        if name.ends_with(".tfrc") || name.ends_with(".tfrc.json") {
            files.push(file);
        }
    }
    files
}
