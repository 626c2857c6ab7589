//! What a tool is called in messages, on disk and on conda-forge.

use std::fmt;

use super::Tool;
use crate::base::error::{Error, Result};
use crate::scenario::{CliName, Source};
use crate::trace::Binary;

pub(super) const PROVIDER_PREFIX: &str = "terraform-provider-";

/// Providers whose conda-forge package is built from HashiCorp's source, so that it cannot stand for a fork.
const HASHICORP_PROVIDERS: &[&str] = &[
    "archive",
    "aws",
    "azuread",
    "azurerm",
    "cloudinit",
    "dns",
    "external",
    "google",
    "google-beta",
    "helm",
    "http",
    "kubernetes",
    "local",
    "null",
    "random",
    "template",
    "time",
    "tls",
    "vault",
];

/// The namespaces under which the registries publish those providers.
const HASHICORP_NAMESPACES: &[&str] = &["hashicorp", "opentofu", "terraform-providers", "-"];

impl Tool {
    /// The name in [`Binary::name`].
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Cli(CliName::OpenTofu) => "opentofu",
            Self::Cli(CliName::Terraform) => "terraform",
            Self::Provider(source) => &source.name,
            Self::Etcd => "etcd",
            Self::ApiServer => "kube-apiserver",
        }
    }

    /// The executable's file name, without a version.
    pub(super) fn program(&self) -> String {
        match self {
            Self::Cli(CliName::OpenTofu) => "tofu".into(),
            Self::Provider(source) => format!("{PROVIDER_PREFIX}{}", source.name.to_lowercase()),
            _ => self.name().into(),
        }
    }

    /// Whether `file` is this tool's executable, with or without a version in its name.
    pub(super) fn is_program(&self, file: &str) -> bool {
        file.strip_prefix(&self.program()).is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
    }

    /// The executable's file name in the cache.
    pub(super) fn file_name(&self, version: &str) -> String {
        match self {
            Self::Provider(_) => format!("{}_v{version}", self.program()),
            _ => self.program(),
        }
    }

    /// The conda-forge package that may stand for this tool. It also names the package's shelf in the cache.
    pub(super) fn package(&self) -> Option<String> {
        match self {
            Self::Provider(source) => {
                let is_fork = HASHICORP_PROVIDERS.contains(&source.name.as_str())
                    && !HASHICORP_NAMESPACES.contains(&source.namespace.to_lowercase().as_str());
                (source.host.is_none() && !is_fork).then(|| self.program())
            }
            Self::ApiServer => Some("kubernetes-server".into()),
            _ => Some(self.name().into()),
        }
    }

    /// The shelves of the cache that may hold this tool for `cli`, a registry's build first.
    pub(super) fn shelves(&self, cli: Option<&Binary>) -> Vec<String> {
        let mut shelves = Vec::new();
        match self {
            Self::Provider(source @ Source { host: Some(host), .. }) => {
                shelves.push(registry_shelf(host, source))
            }
            Self::Provider(source) => {
                let clis = cli.map_or(vec![CliName::OpenTofu, CliName::Terraform], |cli| vec![cli_name(cli)]);
                shelves.extend(clis.into_iter().map(|cli| registry_shelf(default_registry(cli), source)));
                // The cache of provoke 0.1.0 names no host, and its entries serve either CLI.
                shelves
                    .push(format!("{}@{}@{}", self.program(), source.namespace, source.name).to_lowercase());
            }
            _ => {}
        }
        shelves.extend(self.package());
        shelves
    }

    pub(super) fn source(&self) -> Option<&Source> {
        match self {
            Self::Provider(source) => Some(source),
            _ => None,
        }
    }

    /// Refuses an address that cannot be part of a file name, a URL or a quoted string.
    pub(super) fn check(&self) -> Result<()> {
        let Some(source) = self.source() else { return Ok(()) };
        let is_plain = |part: &String| {
            !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "-_.:".contains(c))
        };
        if source.host.iter().chain([&source.namespace, &source.name]).all(is_plain) {
            return Ok(());
        }
        Err(Error::input(format!("\"{source}\" is not a provider's address"))
            .remedy("write it as NAMESPACE/NAME or HOST/NAMESPACE/NAME, such as hashicorp/aws"))
    }
}

pub(super) fn cli_name(cli: &Binary) -> CliName {
    CliName::parse(&cli.name).unwrap_or_default()
}

/// The host that a CLI takes an address without one to mean.
pub(super) fn default_registry(cli: CliName) -> &'static str {
    match cli {
        CliName::OpenTofu => "registry.opentofu.org",
        CliName::Terraform => "registry.terraform.io",
    }
}

/// The shelf for what the registry at `host` sent. Two registries may hold different builds of one release.
pub(super) fn registry_shelf(host: &str, Source { namespace, name, .. }: &Source) -> String {
    format!("{PROVIDER_PREFIX}{name}@{host}@{namespace}@{name}").to_lowercase()
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Provider(source) => source.fmt(f),
            _ => f.write_str(self.name()),
        }
    }
}
