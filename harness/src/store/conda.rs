//! Takes a tool from conda-forge.

use indicatif::HumanBytes;

use super::archive::Download;
use super::cache::{self, Label};
use super::index::Release;
use super::search::Failure;
use super::{Store, Tool, version};
use crate::scenario::Constraints;
use crate::trace::Binary;

pub(super) const ORIGIN: &str = "conda-forge";

impl Store {
    /// The package and the archive that [`Store::conda_binary`] would download.
    pub(super) fn conda_release(
        &self,
        tool: &Tool,
        wanted: &Constraints,
    ) -> Result<(String, Release), Failure> {
        if self.settings.offline {
            return Err(Failure::offline());
        }
        let package = tool.package().ok_or_else(|| {
            Failure::Unavailable(
                "not asked, because its packages do not stand for forks or private providers".into(),
            )
        })?;
        let releases =
            self.releases(&package, |all| all.iter().any(|release| wanted.allows(&release.version)))?;
        if releases.is_empty() {
            return Err(Failure::Unavailable(format!("has no package {package}")));
        }
        match version::newest(&releases, wanted, |release| &release.version) {
            Some(release) => Ok((package, release.clone())),
            None => Err(Failure::Lacks(releases.into_iter().map(|release| release.version).collect())),
        }
    }

    pub(super) fn conda_binary(&self, tool: &Tool, wanted: &Constraints) -> Result<Binary, Failure> {
        let (package, Release { file, version, sha256, size, .. }) = self.conda_release(tool, wanted)?;
        let _claim = self.cache.claim(&format!("{package} {version}"))?;
        if let Some(cached) = self.cache.shelf(&package).into_iter().find(|it| it.binary.version == version) {
            return Ok(cache::used(cached));
        }

        let doing = format!("Downloading {tool} {version} from {ORIGIN} ({})", HumanBytes(size));
        let bar = self.progress.start(doing, Some(size));
        let url = format!("{}/{file}", self.channel_folder()?);
        let label = Label { tool, shelf: &package, version: &version, origin: ORIGIN };
        self.install_from(&Download { url: &url, file: &file, sha256: &sha256 }, &label, &bar)
    }
}
