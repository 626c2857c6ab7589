//! Works out from the user's CLI configuration where a CLI looks for a provider.

use std::path::PathBuf;

use super::hcl1::Value;
use super::settings::Settings;
use super::{cli_config, names};
use crate::base::error::Result;
use crate::scenario::{CliName, Source};
use crate::trace::Binary;

/// A provider, and the places where one CLI looks for it.
pub(super) struct Lookup {
    /// `HOST/NAMESPACE/NAME`.
    pub address: [String; 3],
    /// A configuration that cannot be read gives no route, since it may forbid the registry.
    pub routes: Result<Vec<Route>>,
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
        let cli = names::cli_name(cli);
        let host = source.host.as_deref().unwrap_or(names::default_registry(cli));
        let address = [host, &source.namespace, &source.name].map(str::to_lowercase);
        let routes = cli_config::read(settings, cli).map(|files| routes(&files, cli, &address));
        Self { routes, address }
    }

    /// The routes, or else the registry, which the CLI falls back on. They name what could not be reached.
    pub(super) fn known_routes(&self) -> Vec<Route> {
        let registry = Route::Registry { host: self.address[0].clone(), service: None };
        self.routes.clone().unwrap_or_else(|_| vec![registry])
    }
}

/// As in the CLI, the first `provider_installation` block counts.
fn routes(files: &[Value], cli: CliName, address: &[String; 3]) -> Vec<Route> {
    let registry = Route::Registry { host: address[0].clone(), service: service(files, &address[0]) };
    let Some(installation) = files.iter().flat_map(|file| file.all("provider_installation")).next() else {
        return vec![registry];
    };
    let route = |(kind, method): (&str, &Value)| match kind {
        "direct" => Some(registry.clone()),
        "network_mirror" => Some(Route::NetworkMirror(method.text_at("url")?.into())),
        "filesystem_mirror" => Some(Route::FilesystemMirror(method.text_at("path")?.into())),
        _ => None,
    };
    let methods = installation.entries().into_iter();
    methods.filter(|(_, method)| applies(method, cli, address)).filter_map(route).collect()
}

/// The URL of the provider service in the last `host` block for `host`.
fn service(files: &[Value], host: &str) -> Option<String> {
    let blocks = files.iter().flat_map(|file| file.all("host")).flat_map(Value::entries);
    let (_, block) = blocks.rev().find(|(label, _)| label.eq_ignore_ascii_case(host))?;
    block.all("services").into_iter().find_map(|services| services.text_at("providers.v1")).map(String::from)
}

/// Whether the `include` and `exclude` lists of an installation method let it serve `address`.
fn applies(method: &Value, cli: CliName, address: &[String; 3]) -> bool {
    let matches = |pattern: &str| {
        let mut parts: Vec<&str> = pattern.split('/').collect();
        if parts.len() == 2 {
            parts.insert(0, names::default_registry(cli));
        }
        parts.iter().zip(address).all(|(part, own)| *part == "*" || part.eq_ignore_ascii_case(own))
    };
    let is_listed = |name| method.all(name).into_iter().filter_map(Value::text).any(matches);
    (method.all("include").is_empty() || is_listed("include")) && !is_listed("exclude")
}
