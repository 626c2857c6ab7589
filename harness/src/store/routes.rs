//! Reads from the user's CLI configuration where a CLI looks for a provider.

use std::path::PathBuf;

use hcl::{Block, Body, Value};

use super::settings::Settings;
use super::{Binary, Tool};
use crate::scenario::{CliName, Source};

/// A provider, and the places where one CLI looks for it.
pub(super) struct Lookup {
    /// `HOST/NAMESPACE/NAME`.
    pub address: [String; 3],
    /// Empty when the configuration cannot be read, since it may forbid the registry.
    pub routes: Vec<Route>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Route {
    /// A registry, with the URL of its provider service where a `host` block gives one.
    Registry {
        host: String,
        service: Option<String>,
    },
    NetworkMirror(String),
    FilesystemMirror(PathBuf),
}

impl Lookup {
    pub(super) fn new(settings: &Settings, cli: &Binary, source: &Source) -> Self {
        let is_opentofu = cli.name == Tool::Cli(CliName::OpenTofu).name();
        let default_host = if is_opentofu { "registry.opentofu.org" } else { "registry.terraform.io" };
        let host = source.host.as_deref().unwrap_or(default_host);
        let address = [host, &source.namespace, &source.name].map(str::to_lowercase);
        let text = config_file(settings, is_opentofu).and_then(|file| std::fs::read_to_string(file).ok());
        let config = hcl::parse(&text.unwrap_or_default());
        Self { routes: config.map(|config| routes(&config, &address)).unwrap_or_default(), address }
    }
}

fn config_file(settings: &Settings, is_opentofu: bool) -> Option<PathBuf> {
    let path = |name| settings.cli_variable(name).map(PathBuf::from);
    path("TF_CLI_CONFIG_FILE").or_else(|| path("TERRAFORM_CONFIG")).or_else(|| {
        let candidates = [
            (is_opentofu, "HOME", ".tofurc"),
            (true, "HOME", ".terraformrc"),
            (is_opentofu, "XDG_CONFIG_HOME", "opentofu/tofurc"),
        ];
        let read = candidates.into_iter().filter(|(is_read, ..)| *is_read);
        read.filter_map(|(_, dir, file)| Some(path(dir)?.join(file))).find(|file| file.is_file())
    })
}

fn routes(config: &Body, address: &[String; 3]) -> Vec<Route> {
    let host = &address[0];
    let service = blocks(config, "host")
        .filter(|block| block.labels.iter().any(|label| label.as_str().eq_ignore_ascii_case(host)))
        .find_map(|block| {
            Some(attribute(block, "services")?.as_object()?.get("providers.v1")?.as_str()?.into())
        });
    let registry = Route::Registry { host: host.clone(), service };
    let Some(installation) = blocks(config, "provider_installation").next() else { return vec![registry] };

    let route = |method: &Block| {
        let text = |name| Some(attribute(method, name)?.as_str()?.to_owned());
        match method.identifier() {
            "direct" => Some(registry.clone()),
            "network_mirror" => Some(Route::NetworkMirror(text("url")?)),
            "filesystem_mirror" => Some(Route::FilesystemMirror(text("path")?.into())),
            _ => None,
        }
    };
    installation.body.blocks().filter(|method| applies(method, address)).filter_map(route).collect()
}

/// Whether the `include` and `exclude` lists of an installation method let it serve `address`.
fn applies(method: &Block, address: &[String; 3]) -> bool {
    let matches = |pattern: &str| {
        let mut parts = pattern.rsplit('/').zip(address.iter().rev());
        parts.all(|(pattern, part)| pattern == "*" || pattern.eq_ignore_ascii_case(part))
    };
    let listed = |name| {
        let patterns = attribute(method, name)?;
        let patterns = patterns.as_array().filter(|patterns| !patterns.is_empty())?;
        Some(patterns.iter().filter_map(Value::as_str).any(matches))
    };
    listed("include").unwrap_or(true) && !listed("exclude").unwrap_or(false)
}

fn blocks<'a>(body: &'a Body, kind: &'a str) -> impl Iterator<Item = &'a Block> {
    body.blocks().filter(move |block| block.identifier() == kind)
}

fn attribute(block: &Block, name: &str) -> Option<Value> {
    Some(block.body.attributes().find(|attribute| attribute.key() == name)?.expr.clone().into())
}
