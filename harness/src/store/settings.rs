//! What the environment tells the store.

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rattler_conda_types::{Channel, ChannelConfig};

use super::site::Site;
use crate::base::error::{Context, Error, Result};
use crate::scenario::CliName;

#[derive(Debug, Clone)]
pub(super) struct Settings {
    pub cache_dir: PathBuf,
    pub plugin_dir: Option<PathBuf>,
    /// The URL of conda-forge or of its mirror, with no slash at the end. It may hold a token, so no
    /// message shows it.
    pub channel: String,
    /// The URL of a Python package index, with no slash at the end. No message shows it either.
    pub python_index: Option<String>,
    /// A site that is turned off is `None`.
    pub terraform_site: Option<Site>,
    pub opentofu_site: Option<Site>,
    pub offline: bool,
    /// Variables that a CLI gets on top of the user's own.
    pub cli_variables: Vec<(&'static str, OsString)>,
    /// How long a registry or a release site may take to answer one small request.
    pub patience: Duration,
    /// The wait before the second attempt at a download. It doubles after that.
    pub retry_pause: Duration,
}

impl Settings {
    pub(super) fn from_variables(variable: impl Fn(&str) -> Option<OsString>) -> Result<Self> {
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        let path = |name: &str| variable(name).map(PathBuf::from);
        let text = |name: &str| variable(name).map(|value| value.to_string_lossy().into_owned());

        let cache_dir = path("PROVOKE_CACHE_DIR")
            .or_else(|| Some(path("XDG_CACHE_HOME").filter(|dir| dir.is_absolute())?.join("provoke")))
            .or_else(|| Some(path("HOME").or_else(std::env::home_dir)?.join(".cache/provoke")))
            .ok_or_else(|| {
                Error::machine("there is no home folder to keep the cache in").remedy("set PROVOKE_CACHE_DIR")
            })?;
        let site = |cli| site(cli, text(Site::variable(cli)).as_deref());
        Ok(Self {
            cache_dir,
            plugin_dir: path("PROVOKE_PLUGIN_DIR").as_deref().map(plugin_dir).transpose()?,
            channel: channel(text("PROVOKE_CONDA_CHANNEL"))?,
            python_index: match text("PROVOKE_PYPI_INDEX") {
                Some(url) => Some(base_url("PROVOKE_PYPI_INDEX", &url)?.into()),
                None => text("PIP_INDEX_URL").and_then(|url| Some(base_url("", &url).ok()?.into())),
            },
            terraform_site: site(CliName::Terraform)?,
            opentofu_site: site(CliName::OpenTofu)?,
            offline: offline(text("PROVOKE_OFFLINE").as_deref())?,
            cli_variables: Vec::new(),
            patience: patience(text("TF_REGISTRY_CLIENT_TIMEOUT").as_deref()),
            retry_pause: Duration::from_millis(500),
        })
    }

    /// The value that a CLI sees for a variable.
    pub(super) fn cli_variable(&self, name: &str) -> Option<OsString> {
        let own = self.cli_variables.iter().find(|(own, _)| *own == name).map(|(_, value)| value.clone());
        own.or_else(|| std::env::var_os(name)).filter(|value| !value.is_empty())
    }
}

fn plugin_dir(dir: &Path) -> Result<PathBuf> {
    if !dir.is_dir() {
        return Err(Error::input(format!("PROVOKE_PLUGIN_DIR is {}, which is not a folder", dir.display()))
            .remedy(
                "point it at a folder of files named terraform-provider-NAME_vVERSION, terraform_vVERSION \
                 or tofu_vVERSION, or unset it",
            ));
    }
    dir.canonicalize().or_input("cannot resolve PROVOKE_PLUGIN_DIR")
}

fn channel(mirror: Option<String>) -> Result<String> {
    let url = mirror.unwrap_or_else(|| {
        let config = ChannelConfig::default_with_root_dir(PathBuf::from("/"));
        Channel::from_name("conda-forge", &config).base_url.to_string()
    });
    let remedy = "set it to a mirror of the channel, such as https://mirror.example.com/conda-forge";
    Ok(base_url("PROVOKE_CONDA_CHANNEL", &url).map_err(|error| error.remedy(remedy))?.into())
}

fn site(cli: CliName, mirror: Option<&str>) -> Result<Option<Site>> {
    match mirror {
        None => Ok(Some(Site::of_maker(cli))),
        Some("off") => Ok(None),
        Some(url) => {
            let remedy = "set it to the URL above the folders of the versions on a mirror, or to off";
            let root = base_url(Site::variable(cli), url).map_err(|error| error.remedy(remedy))?;
            Ok(Some(Site::mirror(cli, root)))
        }
    }
}

/// The `url` that `variable` holds, with no slash at the end.
fn base_url<'a>(variable: &str, url: &'a str) -> Result<&'a str> {
    match url.parse::<http::Uri>() {
        Ok(uri) if matches!(uri.scheme_str(), Some("http" | "https")) => Ok(url.trim_end_matches('/')),
        _ => Err(Error::input(format!("{variable} is not an http or https URL"))),
    }
}

/// The variable is the CLI's own, and the CLI ignores a value that is no positive number.
fn patience(seconds: Option<&str>) -> Duration {
    let seconds = seconds.and_then(|seconds| seconds.parse::<NonZeroU32>().ok());
    Duration::from_secs(seconds.map_or(10, NonZeroU32::get).into())
}

fn offline(value: Option<&str>) -> Result<bool> {
    match value {
        None | Some("0" | "false") => Ok(false),
        Some("1" | "true") => Ok(true),
        Some(other) => {
            Err(Error::input(format!("PROVOKE_OFFLINE is \"{other}\"")).remedy("set it to 1 or 0"))
        }
    }
}
