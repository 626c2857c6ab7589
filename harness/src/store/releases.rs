//! Takes a CLI from its maker's release site.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::archive::Download;
use super::cache::{self, Label};
use super::download::Setback;
use super::search::Failure;
use super::site::{self, Site};
use super::{Store, Tool, version};
use crate::scenario::{CliName, Constraints};
use crate::trace::Binary;

pub(super) const ORIGIN: &str = "release site";

/// A site's versions, or why it cannot be used.
type Listing = Result<Vec<String>, String>;

/// By the URL of each site's list, so that the process waits for a site only once.
static LISTINGS: Mutex<BTreeMap<String, Listing>> = Mutex::new(BTreeMap::new());

fn listings() -> MutexGuard<'static, BTreeMap<String, Listing>> {
    LISTINGS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Store {
    /// The versions on the site of `tool`. A site that fails is named on stderr, since it has most of them.
    pub(super) fn site_versions(&self, tool: &Tool) -> Vec<String> {
        let Ok(site) = self.site(tool) else { return Vec::new() };
        self.listing(site).unwrap_or_else(|why| {
            self.progress.note(format!("Leaving out the versions on the {ORIGIN} of {tool}: {why}"));
            Vec::new()
        })
    }

    /// The site and the version that [`Store::site_binary`] would download.
    pub(super) fn site_release(&self, tool: &Tool, wanted: &Constraints) -> Result<(&Site, String), Failure> {
        let site = self.site(tool)?;
        let mut versions = self.listing(site).map_err(Failure::Unavailable)?;
        if let Some(version) = version::newest(&versions, wanted, |version| version) {
            return Ok((site, version.clone()));
        }
        // A minor release has a dozen pre-releases, which would crowd the releases out of a suggestion.
        if !wanted.to_string().contains('-') {
            versions.retain(|version| !version.contains('-'));
        }
        Err(Failure::Lacks(versions))
    }

    pub(super) fn site_binary(&self, tool: &Tool, wanted: &Constraints) -> Result<Binary, Failure> {
        let (site, version) = self.site_release(tool, wanted)?;
        let shelf = tool.name();
        let _claim = self.cache.claim(&format!("{shelf} {version}"))?;
        if let Some(cached) = self.cache.shelf(shelf).into_iter().find(|it| it.binary.version == version) {
            return Ok(cache::used(cached));
        }

        let bar = self.progress.start(format!("Downloading {tool} {version} from its {ORIGIN}"), None);
        let file = site.archive(&version);
        let sha256 = self.published_sha256(site, &version, &file)?;
        let download = Download { url: &site.url(&version, &file), file: &file, sha256: &sha256 };
        self.install_from(&download, &Label { tool, shelf, version: &version, origin: ORIGIN }, &bar)
    }

    fn site(&self, tool: &Tool) -> Result<&Site, Failure> {
        if self.settings.offline {
            return Err(Failure::offline());
        }
        let (cli, site) = match tool {
            Tool::Cli(cli @ CliName::Terraform) => (*cli, &self.settings.terraform_site),
            Tool::Cli(cli @ CliName::OpenTofu) => (*cli, &self.settings.opentofu_site),
            _ => return Err(Failure::Lacks(Vec::new())),
        };
        site.as_ref()
            .ok_or_else(|| Failure::Unavailable(format!("not asked, because {} is off", Site::variable(cli))))
    }

    fn listing(&self, site: &Site) -> Listing {
        let fetch = || {
            let list = self.client.document(&site.list, self.settings.patience);
            let list = list.map_err(|setback| format!("no list of versions, since {setback}"))?;
            site.versions(&list).map_err(|cause| format!("its list of versions is damaged ({cause})"))
        };
        listings().entry(site.list.clone()).or_insert_with(fetch).clone()
    }

    fn published_sha256(&self, site: &Site, version: &str, file: &str) -> Result<String, Failure> {
        let name = site.checksums(version);
        let checksums = match self.client.document(&site.url(version, &name), self.settings.patience) {
            Ok(checksums) => checksums,
            Err(setback) => {
                let why = format!("no {name}, since {setback}");
                // OpenTofu's files are on another host than its list, and a firewall may pass only the list.
                if matches!(setback, Setback::Unreachable(_)) {
                    listings().insert(site.list.clone(), Err(why.clone()));
                }
                return Err(Failure::Unavailable(why));
            }
        };
        site::checksum(&String::from_utf8_lossy(&checksums), file)
            .map(String::from)
            .ok_or_else(|| Failure::Unavailable(format!("{name} has no line for {file}")))
    }
}
