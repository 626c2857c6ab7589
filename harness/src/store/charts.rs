//! Fetches and keeps the Helm charts that a configuration may ask for, since the sandbox has no route out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use super::search::Failure;
use super::{Store, cache, digest, version};
use crate::base::error::{Error, Result};

/// How long a repository's index is used before it is fetched again.
const INDEX_LIFE: Duration = Duration::from_secs(24 * 3600);

#[derive(Serialize, Deserialize)]
struct Index {
    entries: BTreeMap<String, Vec<Release>>,
}

#[derive(Serialize, Deserialize)]
struct Release {
    version: String,
    #[serde(default)]
    urls: Vec<String>,
    digest: Option<String>,
}

/// The releases that a configuration with these quoted `words` may mean: the newest, and the newest that each word
/// allows.
fn chosen<'a>(releases: &'a [Release], words: &BTreeSet<String>) -> Vec<&'a Release> {
    let number = |release: &Release| version::order(release.version.trim_start_matches('v'));
    let ranges = words.iter().filter(|word| word.contains('.')).filter_map(|word| {
        let word = word.trim_start_matches('v').replace("~>", "~");
        let exact = if word.starts_with(|it: char| it.is_ascii_digit()) && !word.contains(['x', '*']) {
            "="
        } else {
            ""
        };
        semver::VersionReq::parse(&format!("{exact}{word}")).ok()
    });
    let newest = |range: semver::VersionReq| {
        releases.iter().filter(|it| range.matches(&number(it))).max_by_key(|it| number(it))
    };
    let mut chosen = Vec::from_iter(ranges.chain([semver::VersionReq::STAR]).filter_map(newest));
    chosen.sort_by_key(|release| number(release));
    chosen.dedup_by_key(|release| &release.version);
    chosen
}

fn explained(failure: Failure) -> Error {
    match failure {
        Failure::Fatal(error) => error,
        Failure::Unavailable(why) => Error::machine(why),
        Failure::Lacks(_) => Error::machine("it is not there"),
    }
}

impl Store {
    /// The files that stand for a repository, or for one chart's archive, by their URLs. A repository has only the
    /// charts whose names are among the configuration's quoted `words`.
    pub(crate) fn charts(&self, url: &Url, words: &BTreeSet<String>) -> Result<Vec<(Url, PathBuf)>> {
        let dir = self.cache.root().join("charts").join(digest::name(url.as_str()));
        cache::touch(&dir);
        if url.path().ends_with(".tgz") {
            return Ok(vec![(url.clone(), self.chart(&dir, url, "").map_err(explained)?)]);
        }
        let root = Url::parse(&format!("{}/", url.as_str().trim_end_matches('/'))).unwrap_or(url.clone());
        let within = |name: &str| root.join(name).map_err(|why| Error::machine(format!("{name}: {why}")));
        let index = self.chart_index(&dir, &within("index.yaml")?).map_err(explained)?;
        let (mut files, mut entries) = (Vec::new(), json!({}));
        for (name, releases) in index.entries.iter().filter(|(name, _)| words.contains(*name)) {
            let mut listed = Vec::new();
            for Release { version, urls, digest } in chosen(releases, words) {
                let mut from = within(urls.first().map_or("", String::as_str))?;
                // One that cannot be had, as none in an OCI registry can, is a gap only if the run asks for it.
                let revision = digest.as_deref().unwrap_or_default();
                if from.scheme().starts_with("http")
                    && let Ok(file) = self.chart(&dir, &from, revision)
                {
                    from = within(&format!("./{name}-{version}.tgz"))?;
                    files.push((from.clone(), file));
                }
                listed.push(
                    json!({"apiVersion": "v2", "name": name, "version": version, "urls": [from.as_str()]}),
                );
            }
            entries[name] = listed.into();
        }
        // JSON is YAML.
        let own = json!({"apiVersion": "v1", "entries": entries});
        let file = dir.join(digest::name(own.to_string()));
        if !file.exists() {
            self.cache.write_json(&file, &own)?;
        }
        files.push((within("index.yaml")?, file));
        Ok(files)
    }

    /// A repository on this machine is one that its owner is changing, so it is asked every time.
    fn chart_index(&self, dir: &Path, url: &Url) -> Result<Index, Failure> {
        let file = dir.join("index.json");
        let is_local = matches!(url.host_str(), Some("localhost" | "127.0.0.1"));
        let is_fresh = !is_local && cache::age(&file).is_some_and(|age| age < INDEX_LIFE);
        let kept = || cache::read_json(&file);
        if let Some(index) = (is_fresh || self.settings.offline).then(kept).flatten() {
            return Ok(index);
        }
        if self.settings.offline {
            return Err(Failure::offline());
        }
        let bytes = match self.client.document(url.as_str(), self.settings.patience) {
            Ok(bytes) => bytes,
            Err(why) => return kept().filter(|_| !is_local).ok_or(Failure::Unavailable(why.to_string())),
        };
        // The largest indexes have millions of nodes, and the download has a limit of its own.
        let unlimited = serde_saphyr::options! { budget: None };
        let index = serde_saphyr::from_str_with_options(&String::from_utf8_lossy(&bytes), unlimited)
            .map_err(|_| Failure::Unavailable("its index.yaml is not an index of charts".into()))?;
        self.cache.write_json(&file, &index)?;
        Ok(index)
    }

    /// `revision` tells apart archives that were published at one URL.
    fn chart(&self, dir: &Path, url: &Url, revision: &str) -> Result<PathBuf, Failure> {
        let file = dir.join(digest::name(format!("{url} {revision}")));
        if file.exists() {
            return Ok(file);
        }
        if self.settings.offline {
            return Err(Failure::offline());
        }
        let bar = self
            .progress
            .start(format!("Downloading a chart from {}", url.host_str().unwrap_or_default()), None);
        let mut archive = self.client.download(url.as_str(), None, &self.cache, &bar)?;
        let claim = self.cache.claim("files")?;
        let mut keep = || {
            let staged = claim.scratch("new")?.join("chart");
            std::io::copy(&mut archive, &mut fs::File::create(&staged)?)?;
            fs::create_dir_all(dir)?;
            fs::rename(staged, &file)
        };
        keep().map_err(|cause| self.cache.error(&cause))?;
        Ok(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_release_is_taken_and_the_newest_that_each_word_allows() {
        let release = |version: &str| Release { version: version.into(), urls: Vec::new(), digest: None };
        let releases = ["1.0.0", "v1.2.0", "1.2.5", "1.3.0", "2.0.0", "3.0.0-rc.1"].map(release);
        for (word, expected) in [
            ("nginx", "2.0.0"),
            ("1.2.0", "v1.2.0 2.0.0"),
            ("v1.0.0", "1.0.0 2.0.0"),
            ("1.2.x", "1.2.5 2.0.0"),
            ("^1.0", "1.3.0 2.0.0"),
            ("3.0.0-rc.1", "2.0.0 3.0.0-rc.1"),
        ] {
            let chosen = chosen(&releases, &[word.to_string()].into());
            assert_eq!(Vec::from_iter(chosen.iter().map(|it| &*it.version)).join(" "), expected, "{word}");
        }
    }
}
