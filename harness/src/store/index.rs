//! The part of conda-forge's index that lists the tools.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, BufReader, Read};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::search::Failure;
use super::{Store, cache, digest, version};
use crate::base::error::Error;

const INDEX: &str = "repodata.json.zst";
/// An index of this age is fetched again before it is used.
const EXPIRY: Duration = Duration::from_secs(24 * 60 * 60);
/// An index of this age is fetched again when it lacks what is wanted. Some providers are never in it, and
/// each run that asks for one must not cost a download.
const EXPIRY_ON_A_MISS: Duration = Duration::from_secs(10 * 60);

/// How the file names of the packages that the store may want begin.
const PREFIXES: &[&str] = &["opentofu-", "terraform-", "etcd-", "kubernetes-server-"];

/// One archive on conda-forge.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Release {
    #[serde(default)]
    pub file: String,
    pub version: String,
    pub sha256: String,
    pub size: u64,
    name: String,
    #[serde(default)]
    build_number: u64,
}

/// The releases of each package, with the best build of a version ahead of its others.
type Index = BTreeMap<String, Vec<Release>>;

/// Remembers why the index could not be fetched, so that only one caller waits to find out.
#[derive(Default)]
pub(super) struct Indexer {
    failure: Mutex<Option<String>>,
}

impl Store {
    /// The URL of the folder that holds this machine's packages.
    pub(super) fn channel_folder(&self) -> Result<String, Failure> {
        match std::env::consts::ARCH {
            "x86_64" => Ok(format!("{}/linux-64", self.settings.channel)),
            "aarch64" => Ok(format!("{}/linux-aarch64", self.settings.channel)),
            other => Err(Failure::Unavailable(format!("provoke knows of no packages for {other}"))),
        }
    }

    /// The releases of `package`, from an index that is fetched again if it is old or they do not `suffice`.
    pub(super) fn releases(
        &self,
        package: &str,
        suffice: impl Fn(&[Release]) -> bool,
    ) -> Result<Vec<Release>, Failure> {
        let folder = self.channel_folder()?;
        let path = self.cache.root().join("index").join(digest::name(&folder)).with_extension("json");
        let stored = || Some(cache::read_json::<Index>(&path)?.remove(package).unwrap_or_default());
        let fresh = || {
            let age = cache::age(&path)?;
            stored().filter(|releases| age < if suffice(releases) { EXPIRY } else { EXPIRY_ON_A_MISS })
        };
        if self.settings.offline {
            return stored().ok_or_else(Failure::offline);
        }
        if let Some(releases) = fresh() {
            return Ok(releases);
        }

        let mut failure = self.indexer.failure.lock().unwrap_or_else(PoisonError::into_inner);
        let why = match &*failure {
            Some(why) => why.clone(),
            None => {
                let _claim = self.cache.claim("index")?;
                if let Some(releases) = fresh() {
                    return Ok(releases);
                }
                match self.fetch_index(&folder) {
                    Ok(mut index) => {
                        self.cache.write_json(&path, &index)?;
                        return Ok(index.remove(package).unwrap_or_default());
                    }
                    Err(Failure::Unavailable(why)) => {
                        failure.insert(format!("no index, since {why}")).clone()
                    }
                    Err(fatal) => return Err(fatal),
                }
            }
        };
        stored().filter(|releases| suffice(releases)).ok_or(Failure::Unavailable(why))
    }

    /// Whether the index can be downloaded now. `false` means that the store is offline, and did not ask.
    pub(crate) fn reaches_channel(&self) -> Result<bool, Error> {
        let why = match self.channel_folder() {
            _ if self.settings.offline => return Ok(false),
            Ok(folder) => self.client.obstacle(&format!("{folder}/{INDEX}")),
            Err(_) => Some("it has no packages for this processor".into()),
        };
        why.map_or(Ok(true), |why| {
            Err(Error::machine(format!("cannot download from conda-forge: {why}")).remedy(
                "name a proxy in HTTPS_PROXY or a mirror in PROVOKE_CONDA_CHANNEL, or set PROVOKE_OFFLINE=1",
            ))
        })
    }

    fn fetch_index(&self, folder: &str) -> Result<Index, Failure> {
        let bar = self.progress.start("Downloading the index of conda-forge", None);
        let file = self.client.download(&format!("{folder}/{INDEX}"), None, &self.cache, &bar)?;
        bar.set_position(0);
        bar.set_message("read");
        parse(bar.wrap_read(file)).map_err(|cause| Failure::Unavailable(format!("it is damaged ({cause})")))
    }
}

/// Reads `repodata.json.zst`, which unpacks to hundreds of megabytes, without holding it.
fn parse(compressed: impl Read) -> io::Result<Index> {
    #[derive(Deserialize)]
    struct Repodata {
        #[serde(default, deserialize_with = "tools")]
        packages: Vec<Release>,
        #[serde(default, deserialize_with = "tools", rename = "packages.conda")]
        conda: Vec<Release>,
    }

    let json = BufReader::with_capacity(1 << 16, zstd::Decoder::new(compressed)?);
    let Repodata { packages, conda } = serde_json::from_reader(json)?;
    // The sort is stable, so of two archives of one build the `.conda`, which unpacks faster, stays ahead.
    let mut releases = [conda, packages].concat();
    releases.sort_by_key(|release| std::cmp::Reverse(release.build_number));
    let mut index = Index::new();
    for release in releases {
        index.entry(release.name.clone()).or_default().push(release);
    }
    Ok(index)
}

fn tools<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Release>, D::Error> {
    struct Tools;

    impl<'de> Visitor<'de> for Tools {
        type Value = Vec<Release>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("packages by file name")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut releases = Vec::new();
            while let Some(file) = map.next_key::<String>()? {
                if !PREFIXES.iter().any(|prefix| file.starts_with(prefix)) {
                    map.next_value::<IgnoredAny>()?;
                    continue;
                }
                // A record with no SHA-256 is left out, because its archive could not be checked.
                let release = serde_json::from_value::<Release>(map.next_value()?).ok();
                let release = release.filter(|release| version::is_version(&release.version));
                releases.extend(release.map(|release| Release { file, ..release }));
            }
            Ok(releases)
        }
    }

    deserializer.deserialize_map(Tools)
}
