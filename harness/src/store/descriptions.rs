//! Keeps the descriptions in a vendor's package, as a folder `descriptions/NAME-VERSION` of the cache.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::search::Failure;
use super::{Store, archive, cache, local};
use crate::base::descriptions::{Origin, Package};
use crate::base::error::{Error, Result};

impl Store {
    /// The folder of a package's descriptions.
    pub(crate) fn descriptions(&self, package: &Package) -> Result<PathBuf> {
        let Package { name, version, .. } = package;
        let dir = self.cache.root().join("descriptions").join(format!("{name}-{version}"));
        if !dir.is_dir() {
            self.install_descriptions(package, &dir).map_err(|failure| match failure {
                Failure::Unavailable(why) => Error::machine(format!("cannot get {name} {version}: {why}")),
                Failure::Fatal(error) => error,
                Failure::Lacks(_) => Error::machine(format!("cannot get {name} {version}")),
            })?;
        }
        cache::touch(&dir);
        Ok(dir)
    }

    fn install_descriptions(&self, package: &Package, dir: &Path) -> Result<(), Failure> {
        let Package { name, version, sha256, .. } = package;
        if self.settings.offline {
            return Err(Failure::offline());
        }
        let claim = self.cache.claim(&format!("descriptions {name}"))?;
        if dir.is_dir() {
            return Ok(());
        }
        let url = match package.origin {
            Origin::Conda { build, .. } => {
                format!("{}/noarch/{name}-{version}-{build}.conda", self.settings.channel)
            }
            Origin::Wheel { .. } => self.wheel_url(package)?,
        };
        let bar = self.progress.start(format!("Downloading the API descriptions in {name} {version}"), None);
        let archive = self.client.download(&url, Some(sha256), &self.cache, &bar)?;
        let place = || {
            let staged = claim.scratch("new")?;
            unpack(package, archive, &staged)?;
            fs::create_dir_all(dir.parent().unwrap_or(dir))?;
            fs::rename(staged, dir)
        };
        Ok(place().map_err(|cause| self.cache.error(&cause))?)
    }

    /// An index has a page of links for each project.
    fn wheel_url(&self, Package { name, version, .. }: &Package) -> Result<String, Failure> {
        static LINK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r##"href="([^"#]+)"##).expect("valid"));
        let index = self.settings.python_index.as_ref().ok_or_else(|| {
            Failure::Unavailable(
                "set PROVOKE_PYPI_INDEX to the URL of a Python package index, which ends in /simple".into(),
            )
        })?;
        let (page_url, file) =
            (format!("{index}/{}/", name.replace('_', "-")), format!("{name}-{version}-py3-none-any.whl"));
        let page = self.client.document(&page_url, self.settings.patience);
        let page = page.map_err(|why| Failure::Unavailable(why.to_string()))?;
        let link =
            |found: regex::Captures| Some(url::Url::parse(&page_url).ok()?.join(&found[1]).ok()?.into());
        let page = String::from_utf8_lossy(&page);
        let found = LINK.captures_iter(&page).filter(|found| found[1].ends_with(&file)).find_map(link);
        found.ok_or_else(|| Failure::Unavailable(format!("the index does not list {file}")))
    }
}

fn unpack(package: &Package, archive: File, to: &Path) -> io::Result<()> {
    let (Origin::Conda { folder, .. } | Origin::Wheel { folder }) = package.origin;
    let keep = |path: &Path, contents: &mut dyn Read| {
        let is_within = |inner: &&Path| inner.components().all(|it| matches!(it, Component::Normal(_)));
        let inner = path.strip_prefix(folder).ok().filter(is_within);
        let Some(inner) = inner.filter(|it| package.format.reads(&local::file_name(it))) else {
            return Ok(());
        };
        let file = to.join(inner);
        fs::create_dir_all(file.parent().unwrap_or(to))?;
        io::copy(contents, &mut File::create(file)?).map(drop)
    };
    let mut zip = zip::ZipArchive::new(BufReader::new(archive))?;
    if let Origin::Wheel { .. } = package.origin {
        return (0..zip.len()).try_for_each(|index| {
            let mut file = zip.by_index(index)?;
            keep(&file.enclosed_name().unwrap_or_default(), &mut file)
        });
    }
    let files = zstd::Decoder::new(archive::conda_files(&mut zip)?)?;
    tar::Archive::new(files).entries()?.try_for_each(|entry| {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        keep(&path, &mut entry)
    })
}
