//! Asks each place in turn, and explains a binary that none of them has.

use std::fmt::Write;
use std::path::PathBuf;

use super::site::Site;
use super::{Cached, Store, Tool, cache, conda, local, registry, releases, version};
use crate::base::error::{Error, Result};
use crate::scenario::Constraints;
use crate::trace::Binary;

const PLUGIN_DIRECTORY: &str = "plugin directory";

/// Why one place did not supply a binary.
#[derive(Debug)]
pub(super) enum Failure {
    /// It has only these versions.
    Lacks(Vec<String>),
    /// It could not be asked, or what it sent was no good.
    Unavailable(String),
    /// No other place would do better, as with a full disk.
    Fatal(Error),
}

impl Failure {
    pub(super) fn offline() -> Self {
        Self::Unavailable("not asked, because PROVOKE_OFFLINE is set".into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

/// A place's name, and how to ask it.
type Origin<'a, T> = (&'static str, &'a dyn Fn() -> Result<T, Failure>);

impl Store {
    /// The newest version that `wanted` allows, from the first place that has one. Without a `cli`, the
    /// provider registry is not asked.
    pub(crate) fn get(&self, tool: &Tool, wanted: &Constraints, cli: Option<&Binary>) -> Result<Binary> {
        let places: [Origin<Binary>; _] = [
            (PLUGIN_DIRECTORY, &|| Ok(self.local(tool, &self.plugin(tool, wanted)?, PLUGIN_DIRECTORY)?)),
            ("cache", &|| self.cached(tool, wanted, cli).map(cache::used)),
            (registry::ORIGIN, &|| self.registry_binary(tool, wanted, cli)),
            (conda::ORIGIN, &|| self.conda_binary(tool, wanted)),
            (releases::ORIGIN, &|| self.site_binary(tool, wanted)),
        ];
        self.first(tool, wanted, &places)
    }

    /// Whether [`Store::get`] would succeed. A provider that only a registry may have is fetched to find out.
    pub(crate) fn can_get(&self, tool: &Tool, wanted: &Constraints, cli: Option<&Binary>) -> Result<()> {
        let places: [Origin<()>; _] = [
            (PLUGIN_DIRECTORY, &|| Ok(local::executable(tool, &self.plugin(tool, wanted)?).map(drop)?)),
            ("cache", &|| self.cached(tool, wanted, cli).map(drop)),
            (conda::ORIGIN, &|| self.conda_release(tool, wanted).map(drop)),
            (releases::ORIGIN, &|| self.site_release(tool, wanted).map(drop)),
            (registry::ORIGIN, &|| self.registry_binary(tool, wanted, cli).map(drop)),
        ];
        self.first(tool, wanted, &places)
    }

    /// Every version that can be had, oldest first. A place that cannot be reached adds none.
    pub(crate) fn versions(&self, tool: &Tool, cli: Option<&Binary>) -> Result<Vec<String>> {
        tool.check()?;
        let mut versions: Vec<_> = self.plugins(tool).into_iter().map(|(version, _)| version).collect();
        versions.extend(self.shelved(tool, cli).into_iter().map(|cached| cached.binary.version));
        versions.extend(self.registry_versions(tool, cli)?);
        versions.extend(self.site_versions(tool));
        if let Some(package) = tool.package().filter(|_| !self.settings.offline) {
            match self.releases(&package, |_| true) {
                Ok(releases) => versions.extend(releases.into_iter().map(|release| release.version)),
                Err(Failure::Fatal(error)) => return Err(error),
                Err(_) => {}
            }
        }
        Ok(version::ascending(versions))
    }

    /// The version that can be had and is nearest to what is `wanted`. One that is `accepted` comes first.
    pub(crate) fn nearest(
        &self,
        tool: &Tool,
        wanted: &Constraints,
        accepted: &Constraints,
        cli: Option<&Binary>,
    ) -> Result<Option<String>> {
        let mut all = self.versions(tool, cli)?;
        all.retain(|version| !version.contains('-'));
        let allowed = all.iter().filter(|version| accepted.allows(version)).cloned().collect();
        Ok(version::closest(allowed, wanted).or_else(|| version::closest(all, wanted)))
    }

    fn plugin(&self, tool: &Tool, wanted: &Constraints) -> Result<PathBuf, Failure> {
        if self.settings.plugin_dir.is_none() {
            return Err(Failure::Unavailable("PROVOKE_PLUGIN_DIR is not set".into()));
        }
        let builds = self.plugins(tool);
        match version::newest(&builds, wanted, |(version, _)| version) {
            Some((_, path)) => Ok(path.clone()),
            None => Err(Failure::Lacks(builds.into_iter().map(|(version, _)| version).collect())),
        }
    }

    pub(super) fn cached(
        &self,
        tool: &Tool,
        wanted: &Constraints,
        cli: Option<&Binary>,
    ) -> Result<Cached, Failure> {
        let all = self.shelved(tool, cli);
        let newest = version::newest(&all, wanted, |cached| &cached.binary.version).cloned();
        newest.ok_or_else(|| Failure::Lacks(all.into_iter().map(|cached| cached.binary.version).collect()))
    }

    fn shelved(&self, tool: &Tool, cli: Option<&Binary>) -> Vec<Cached> {
        tool.shelves(cli).iter().flat_map(|shelf| self.cache.shelf(shelf)).collect()
    }

    fn first<T>(&self, tool: &Tool, wanted: &Constraints, places: &[Origin<T>]) -> Result<T> {
        tool.check()?;
        let mut message = format!("cannot get {tool} ({wanted})");
        let mut has_others = false;
        for (place, ask) in places {
            if !may_hold(place, tool) {
                continue;
            }
            let why = match ask() {
                Ok(found) => return Ok(found),
                Err(Failure::Fatal(error)) => return Err(error),
                Err(Failure::Unavailable(why)) => why,
                Err(Failure::Lacks(versions)) if versions.is_empty() => "has no version of it".into(),
                Err(Failure::Lacks(versions)) => {
                    has_others = true;
                    format!(
                        "has no such version (nearest: {})",
                        version::nearest(versions, wanted).join(", ")
                    )
                }
            };
            write!(message, "\n  {place}: {why}").expect("a string takes any text");
        }
        Err(Error::machine(message).remedy(self.remedy(tool, has_others)))
    }

    fn remedy(&self, tool: &Tool, has_others: bool) -> String {
        let mut remedies = Vec::new();
        if has_others {
            remedies.push(match tool {
                Tool::Provider(source) => format!(
                    "ask for a version that exists, in scenario.hcl or with --provider {}=VERSION, which outrank a lock file",
                    source.name
                ),
                _ => "ask for a version that exists".into(),
            });
        }
        if has_others {
            remedies.push("take the nearest with --nearest".into());
        }
        let mirrors = match tool {
            Tool::Cli(cli) => format!("PROVOKE_CONDA_CHANNEL or {}", Site::variable(*cli)),
            _ => "PROVOKE_CONDA_CHANNEL".into(),
        };
        remedies.push(if self.settings.offline {
            "unset PROVOKE_OFFLINE".into()
        } else {
            format!("check the network (HTTPS_PROXY names a proxy, {mirrors} a mirror)")
        });
        match tool {
            Tool::Provider(source) => remedies.push(format!(
                "supply a build, with --provider {}=PATH or as {} in PROVOKE_PLUGIN_DIR",
                source.name,
                tool.file_name("VERSION")
            )),
            Tool::Cli(_) => remedies.push(format!(
                "supply a build, with --cli {tool}=PATH or as {}_vVERSION in PROVOKE_PLUGIN_DIR",
                tool.program()
            )),
            Tool::Etcd | Tool::ApiServer => {}
        }
        remedies.join(", or ")
    }
}

/// Whether `place` is one that tools of this kind come from.
fn may_hold(place: &str, tool: &Tool) -> bool {
    match place {
        PLUGIN_DIRECTORY => matches!(tool, Tool::Provider(_) | Tool::Cli(_)),
        registry::ORIGIN => matches!(tool, Tool::Provider(_)),
        releases::ORIGIN => matches!(tool, Tool::Cli(_)),
        _ => true,
    }
}
