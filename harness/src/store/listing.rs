//! Lists a provider's versions in registries and mirrors, which no CLI command does.

use std::path::Path;

use serde_json::Value;

use super::routes::{Lookup, Route};
use super::{Store, cache, local, version};
use crate::base::error::Result;

impl Store {
    /// The versions that the reachable routes offer for this machine.
    pub(super) fn listed_versions(&self, lookup: &Lookup) -> Result<Vec<String>> {
        let list = |route: &Route| match route {
            Route::Registry { host, service } => self.in_registry(host, service.as_deref(), lookup),
            Route::NetworkMirror(url) => self.in_network_mirror(url, lookup),
            Route::FilesystemMirror(dir) => Some(in_folder(&dir.join(lookup.address.join("/")))),
        };
        let routes = lookup.routes.clone()?;
        Ok(routes.iter().filter_map(list).flatten().filter(|text| version::is_version(text)).collect())
    }

    fn in_registry(&self, host: &str, service: Option<&str>, lookup: &Lookup) -> Option<Vec<String>> {
        let service = match service {
            Some(service) => service.into(),
            None => {
                let services = self.json(&format!("https://{host}/.well-known/terraform.json"))?;
                services["providers.v1"].as_str()?.to_owned()
            }
        };
        let base = if service.contains("://") {
            service
        } else {
            format!("https://{host}/{}", service.trim_start_matches('/'))
        };
        let [_, namespace, name] = &lookup.address;
        let list = self.json(&format!("{}/{namespace}/{name}/versions", base.trim_end_matches('/')))?;
        let runs_here = |release: &&Value| {
            let is_ours = |platform: &Value| platform["os"] == "linux" && platform["arch"] == architecture();
            release["platforms"].as_array().is_none_or(|platforms| platforms.iter().any(is_ours))
        };
        let releases = list["versions"].as_array()?.iter().filter(runs_here);
        Some(releases.filter_map(|release| Some(release["version"].as_str()?.into())).collect())
    }

    fn in_network_mirror(&self, url: &str, lookup: &Lookup) -> Option<Vec<String>> {
        let list =
            self.json(&format!("{}/{}/index.json", url.trim_end_matches('/'), lookup.address.join("/")))?;
        Some(list["versions"].as_object()?.keys().cloned().collect())
    }

    fn json(&self, url: &str) -> Option<Value> {
        self.client.json(url, self.settings.patience)
    }
}

/// Reads both layouts of a mirror: `VERSION/PLATFORM/` and `terraform-provider-NAME_VERSION_PLATFORM.zip`.
fn in_folder(dir: &Path) -> Vec<String> {
    let platform = format!("linux_{}", architecture());
    let version = |path: &Path| {
        let name = local::file_name(path);
        if path.join(&platform).is_dir() {
            return Some(name);
        }
        Some(name.strip_suffix(&format!("_{platform}.zip"))?.rsplit_once('_')?.1.to_owned())
    };
    cache::children(dir).iter().filter_map(|path| version(path)).collect()
}

/// Go's name for this machine's processor.
pub(super) fn architecture() -> &'static str {
    match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    }
}
