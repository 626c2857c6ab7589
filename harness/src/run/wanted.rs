//! Which binaries a scenario runs on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::folder::{Folder, read_folders};
use crate::base::error::{Error, Result};
use crate::base::profile::{self, KubernetesUse, Profile};
use crate::sandbox::{self, HOW_TO_GET_NAMESPACES};
use crate::scenario::{Choice, CliName, Constraints, Options, Scenario, Source};
use crate::store::{Store, Tool};
use crate::trace::{Binary, Isolation};

pub(super) const OPENTOFU: &str = "1.11.5";
const KUBERNETES: &str = "1.34.3";
const ETCD: &str = "3.4.16";

/// The binaries that a scenario needs, before any is fetched.
pub(crate) struct Wanted {
    pub cli: (Tool, Selection),
    pub providers: Vec<(Source, Selection)>,
    /// What steps and `--upgrade-from` name beside those: a provider's type or address, and a version.
    other_releases: BTreeSet<(String, String)>,
    pub servers: Vec<(Tool, Selection)>,
}

pub(crate) enum Selection {
    Release(Constraints),
    Path(PathBuf),
}

impl From<&Choice> for Selection {
    fn from(choice: &Choice) -> Self {
        match choice {
            Choice::Version(version) => exactly(version),
            Choice::Path(path) => Self::Path(path.clone()),
        }
    }
}

pub(super) fn exactly(version: &str) -> Selection {
    Selection::Release(Constraints::exactly(version))
}

impl Selection {
    pub(super) fn fetch(&self, store: &Store, tool: &Tool, cli: Option<&Binary>) -> Result<Binary> {
        match self {
            Self::Release(wanted) => store.get(tool, wanted, cli),
            Self::Path(path) => store.from_path(tool, path),
        }
    }

    fn can_get(&self, store: &Store, tool: &Tool, cli: Option<&Binary>) -> Result<()> {
        match self {
            Self::Release(wanted) => store.can_get(tool, wanted, cli),
            Self::Path(path) => store.from_path(tool, path).map(drop),
        }
    }
}

pub(super) fn cli_name(scenario: &Scenario, options: &Options) -> Result<CliName> {
    match &options.cli {
        Some(given) => CliName::parse(&given.name).ok_or_else(|| {
            Error::input(format!("--cli names {:?}", given.name)).remedy("write opentofu or terraform")
        }),
        None => Ok(scenario.cli.as_ref().map(|cli| cli.name).unwrap_or_default()),
    }
}

impl Wanted {
    pub fn of(scenario: &Scenario, options: &Options) -> Result<Self> {
        Self::given(scenario, options, &read_folders(scenario, cli_name(scenario, options)?)?)
    }

    pub(super) fn given(scenario: &Scenario, options: &Options, folders: &[Folder]) -> Result<Self> {
        let fix = |fixed_in: &Option<String>| fixed_in.clone().filter(|_| options.fixed);
        let name = cli_name(scenario, options)?;
        let stated = scenario.cli.as_ref().and_then(|cli| fix(&cli.fixed_in).or(cli.version.clone()));
        let required = &folders[0].config.required_version;
        let cli = match (&options.cli, stated) {
            (Some(given), _) => (name, (&given.choice).into()),
            (None, Some(version)) => (name, exactly(&version)),
            (None, None) if name == CliName::OpenTofu && required.allows(OPENTOFU) => {
                (name, exactly(OPENTOFU))
            }
            // A configuration that rules out the default is one for a certain Terraform.
            (None, None) if scenario.cli.is_none() => {
                (CliName::Terraform, Selection::Release(required.clone()))
            }
            (None, None) => (name, Selection::Release(required.clone())),
        };

        let mut constraints: BTreeMap<Source, Constraints> = BTreeMap::new();
        for (source, wanted) in folders.iter().flat_map(|folder| &folder.config.providers) {
            constraints.entry(source.clone()).or_default().and(wanted.clone());
        }
        for stated in scenario.providers.iter().filter(|stated| !constraints.contains_key(&stated.source)) {
            if let Some(other) = constraints.keys().find(|other| other.name == stated.source.name) {
                return Err(Error::input(format!(
                    "scenario.hcl names the provider {}, but the configuration uses {other}",
                    stated.source
                ))
                .remedy(format!("give `source = \"{}\"` in required_providers", stated.source)));
            }
        }
        let select = |(source, wanted): (Source, Constraints)| {
            let stated = scenario.providers.iter().find(|stated| stated.source == source);
            let stated = stated.map(|stated| fix(&stated.fixed_in).unwrap_or(stated.version.clone()));
            let locked = folders.iter().find_map(|folder| folder.config.locked.get(&source).cloned());
            let selection = match options.providers.iter().rfind(|given| given.names(&source)) {
                Some(given) => (&given.choice).into(),
                None => stated.or(locked).map_or(Selection::Release(wanted), |version| exactly(&version)),
            };
            (source, selection)
        };
        let mut wanted = Self {
            cli: (Tool::Cli(cli.0), cli.1),
            providers: constraints.into_iter().map(select).collect(),
            other_releases: (scenario.steps.iter().flat_map(|step| step.versions.clone()))
                .chain(options.upgrade_from.clone())
                .collect(),
            servers: Vec::new(),
        };
        let has_clients = wanted.uses(|profile| profile.kubernetes != KubernetesUse::None).is_some();
        if (scenario.cluster.is_some() || has_clients) && scenario.recording.is_none() {
            let version = scenario.cluster.as_ref().and_then(|cluster| cluster.version.as_deref());
            wanted.servers =
                vec![(Tool::Etcd, exactly(ETCD)), (Tool::ApiServer, exactly(version.unwrap_or(KUBERNETES)))];
        }
        Ok(wanted)
    }

    /// Each provider's other releases, by version.
    pub(super) fn other_releases(&self) -> Result<BTreeSet<(&Source, &str)>> {
        let mut all = BTreeSet::new();
        for (name, version) in &self.other_releases {
            let sources = || self.providers.iter().map(|(source, _)| source);
            let source = sources().find(|source| source.is_called(name)).ok_or_else(|| {
                let names = Vec::from_iter(sources().map(|source| source.name.as_str()));
                Error::input(format!(
                    "release {version} of {name:?} is asked for, which the configuration does not use"
                ))
                .remedy(format!("the providers in use are: {}", names.join(", ")))
            })?;
            all.insert((source, version.as_str()));
        }
        Ok(all)
    }

    /// The default etcd and API server.
    pub fn fetch_servers(store: &Store) -> Result<[Binary; 2]> {
        let fetch = |tool, version| exactly(version).fetch(store, &tool, None);
        Ok([fetch(Tool::Etcd, ETCD)?, fetch(Tool::ApiServer, KUBERNETES)?])
    }

    /// The first provider whose profile is of this kind.
    pub(super) fn uses(&self, is_of_kind: fn(&Profile) -> bool) -> Option<&Source> {
        self.providers.iter().map(|(source, _)| source).find(|source| is_of_kind(profile::of(&source.name)))
    }

    pub(super) fn isolation(&self, scenario: &Scenario) -> Result<Isolation> {
        let Some(cause) = sandbox::namespaces_forbidden()? else { return Ok(Isolation::Namespaces) };
        let needs = match self.uses(|profile| profile.kubernetes == KubernetesUse::Client) {
            Some(source) => format!("{source} may fall back to localhost, which no proxy contains"),
            None if scenario.localhost.or(scenario.pod).is_some() => {
                "a decoy needs a network of its own".into()
            }
            None => return Ok(Isolation::Proxy),
        };
        Err(Error::machine(format!("{needs}, and there is no sandbox here ({cause})"))
            .remedy(HOW_TO_GET_NAMESPACES))
    }

    /// Says why the scenario cannot run here, without fetching the large binaries.
    pub fn check(&self, scenario: &Scenario, store: &Store) -> Result<()> {
        self.isolation(scenario)?;
        self.cli.1.can_get(store, &self.cli.0, None)?;
        // A provider that only a remote module uses is not known yet.
        let others = self.other_releases().unwrap_or_default().into_iter();
        let others = Vec::from_iter(others.map(|(source, version)| (source.clone(), exactly(version))));
        for (source, selection) in self.providers.iter().chain(&others) {
            let tool = Tool::Provider(source.clone());
            // Only the registry is asked through the CLI, so the CLI is fetched only for that.
            if selection.can_get(store, &tool, None).is_err() {
                let cli = self.cli.1.fetch(store, &self.cli.0, None)?;
                selection.can_get(store, &tool, Some(&cli))?;
            }
        }
        self.servers.iter().try_for_each(|(tool, selection)| selection.can_get(store, tool, None))
    }
}

impl Options {
    /// Refuses options that would do nothing for any of the scenarios.
    pub fn check(&self, scenarios: &[Scenario]) -> Result<()> {
        if self.fixed && !scenarios.iter().any(|scenario| self.has_fix_for(scenario)) {
            return Err(Error::input("--fixed has no fixed release to run").remedy(
                "give a provider block `fixed_in`, or name a build with --provider NAME=VERSION|PATH",
            ));
        }
        self.variables.iter().try_for_each(|given| given.check(scenarios))?;
        let wanted =
            scenarios.iter().map(|scenario| Wanted::of(scenario, self)).collect::<Result<Vec<_>>>()?;
        let used: BTreeSet<&Source> =
            wanted.iter().flat_map(|it| &it.providers).map(|(source, _)| source).collect();
        match self.providers.iter().find(|given| !used.iter().any(|source| given.names(source))) {
            Some(unused) => {
                let names: Vec<&str> = used.iter().map(|source| source.name.as_str()).collect();
                Err(Error::input(format!(
                    "--provider names {:?}, which no configuration here uses",
                    unused.name
                ))
                .remedy(format!("the providers in use are: {}", names.join(", "))))
            }
            None => Ok(()),
        }
    }
}
