//! Everything that needs the real network or the user's files, done before the sandbox starts.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Choice, Options};
use crate::error::{Context, Error, Result};
use crate::moto::Installation;
use crate::sandbox::{self, HOW_TO_GET_NAMESPACES, Isolation, Layout};
use crate::scenario::{CliName, Config, Constraints, Scenario, Source, copy_folder, read_text};
use crate::store::{Binary, Store, Tool};
use crate::trace::Exchange;

const OPENTOFU: &str = "1.11.5";
const KUBERNETES: &str = "1.34.3";
const ETCD: &str = "3.4.16";

/// The providers that dial localhost when their configuration is empty or unknown.
const KUBERNETES_CLIENTS: [&str; 5] = ["kubernetes", "kubernetes-alpha", "helm", "kubectl", "kustomization"];

/// What the sandbox needs to know. Paths are relative to its root.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    pub scenario: Scenario,
    pub cli: Binary,
    pub providers: Vec<ProviderJob>,
    /// The version of the API server, if there is one to start.
    pub kubernetes: Option<String>,
    pub moto: Option<Installation>,
    /// The configuration folders: the scenario's own under the empty path, then the steps'.
    pub stages: BTreeMap<PathBuf, Stage>,
    /// Where the CLI runs, within each stage and within the tree that they are copied to.
    pub work: PathBuf,
    pub initial_state: Option<String>,
    pub recording: Option<Vec<Exchange>>,
    pub plain: bool,
    pub real_time: bool,
    pub debug_log: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Stage {
    pub dir: PathBuf,
    pub has_backend: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ProviderJob {
    pub source: Source,
    pub binary: Binary,
    /// The versions under which the CLI finds it: its own, or one that the configuration accepts.
    pub published_as: Vec<String>,
}

impl ProviderJob {
    /// Its file name in `bin/`, and that of its memory in `memory/`.
    pub fn file_name(&self, index: usize) -> String {
        format!("{index}/terraform-provider-{}_v{}", self.source.name, self.binary.version)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Prepared {
    pub job: Job,
    pub layout: Layout,
    /// The CLI first, then the providers, then any servers.
    pub binaries: Vec<Binary>,
}

/// The binaries that a scenario needs, before any is fetched.
pub(crate) struct Wanted {
    pub cli: (Tool, Selection),
    pub providers: Vec<(Source, Selection)>,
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

fn exactly(version: &str) -> Selection {
    Selection::Release(Constraints::exactly(version))
}

impl Selection {
    fn fetch(&self, store: &Store, tool: &Tool, cli: Option<&Binary>) -> Result<Binary> {
        match self {
            Self::Release(wanted) => store.get(tool, wanted, cli),
            Self::Path(path) => store.from_path(tool, path),
        }
    }
}

/// A configuration folder, read.
struct Folder {
    name: PathBuf,
    dir: PathBuf,
    config: Config,
    modules: Option<PathBuf>,
}

fn read_folders(scenario: &Scenario, cli: CliName) -> Result<Vec<Folder>> {
    let mut names = vec![PathBuf::new()];
    for name in scenario.steps.iter().filter_map(|step| step.config.clone()) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let read = |name: PathBuf| {
        let dir =
            scenario.dir.join(&name).canonicalize().or_input(format!("cannot read {}", name.display()))?;
        Ok(Folder { config: Config::read_as(cli, &dir, None)?, name, dir, modules: None })
    };
    names.into_iter().map(read).collect()
}

fn read_recording(file: &Path) -> Result<Vec<Exchange>> {
    let pages = crate::har::read(&file.display().to_string(), &read_text(file)?)?;
    Ok(pages.into_iter().flat_map(|page| page.exchanges.into_owned()).collect())
}

fn cli_name(scenario: &Scenario, options: &Options) -> Result<CliName> {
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

    fn given(scenario: &Scenario, options: &Options, folders: &[Folder]) -> Result<Self> {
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
            servers: Vec::new(),
        };
        // linode waits for a Ready node in the cluster that it has created.
        let has_clients = wanted.uses(&KUBERNETES_CLIENTS).or(wanted.uses(&["linode"])).is_some();
        if (scenario.cluster.is_some() || has_clients) && scenario.recording.is_none() {
            let version = scenario.cluster.as_ref().and_then(|cluster| cluster.version.as_deref());
            wanted.servers =
                vec![(Tool::Etcd, exactly(ETCD)), (Tool::ApiServer, exactly(version.unwrap_or(KUBERNETES)))];
        }
        Ok(wanted)
    }

    /// The default etcd and API server.
    pub fn fetch_servers(store: &Store) -> Result<[Binary; 2]> {
        let fetch = |tool, version| exactly(version).fetch(store, &tool, None);
        Ok([fetch(Tool::Etcd, ETCD)?, fetch(Tool::ApiServer, KUBERNETES)?])
    }

    fn uses(&self, names: &[&str]) -> Option<&Source> {
        self.providers.iter().map(|(source, _)| source).find(|source| names.contains(&source.name.as_str()))
    }

    fn isolation(&self, scenario: &Scenario) -> Result<Isolation> {
        let Some(cause) = sandbox::namespaces_forbidden()? else { return Ok(Isolation::Namespaces) };
        let needs = match self.uses(&KUBERNETES_CLIENTS) {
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
        let cli = self.cli.1.fetch(store, &self.cli.0, None)?;
        let can_get = |tool: &Tool, selection: &Selection| match selection {
            Selection::Release(wanted) => store.can_get(tool, wanted, Some(&cli)),
            Selection::Path(path) => store.from_path(tool, path).map(drop),
        };
        self.providers
            .iter()
            .try_for_each(|(source, selection)| can_get(&Tool::Provider(source.clone()), selection))?;
        self.servers.iter().try_for_each(|(tool, selection)| can_get(tool, selection))
    }
}

impl Folder {
    /// How many folders above itself its local modules reach.
    fn reach(&self) -> usize {
        let above = |module: &PathBuf| self.dir.ancestors().position(|ancestor| module.starts_with(ancestor));
        self.config.local_modules.iter().filter_map(above).max().unwrap_or(0)
    }

    /// Where it and its modules go, for it to stand at `work`.
    fn copies(&self, work: &Path) -> Vec<(PathBuf, PathBuf)> {
        let place = |module: &PathBuf| {
            let mut pairs = self.dir.ancestors().zip(work.ancestors()).skip(1);
            pairs.find_map(|(real, copy)| Some((module.clone(), copy.join(module.strip_prefix(real).ok()?))))
        };
        let outside = self.config.local_modules.iter().filter(|module| !module.starts_with(&self.dir));
        let installed =
            self.modules.iter().map(|modules| (modules.clone(), work.join(super::rig::STAGED_MODULES)));
        outside.filter_map(place).chain([(self.dir.clone(), work.into())]).chain(installed).collect()
    }

    fn install_modules(&mut self, store: &Store, cli: &Binary, name: CliName, work: &Path) -> Result<()> {
        if self.config.remote_modules.is_empty() {
            return Ok(());
        }
        let key = format!("{} {:?} {:?}", cli.sha256, self.config.remote_modules, self.config.module_calls);
        let modules = match store.cached_modules(&key) {
            Some(modules) => modules,
            None => {
                let scratch = tempfile::tempdir().or_machine("cannot create a temporary folder")?;
                let root = scratch.path().join(work);
                self.copies(&root).iter().try_for_each(|(from, to)| copy_folder(from, to))?;
                store.modules(cli, &root, &key)?
            }
        };
        self.config = Config::read_as(name, &self.dir, Some(&modules))?;
        self.modules = Some(modules);
        Ok(())
    }
}

impl Prepared {
    pub fn new(scenario: &Scenario, options: &Options, store: &Store) -> Result<Self> {
        let name = cli_name(scenario, options)?;
        let mut folders = read_folders(scenario, name)?;
        let wanted = Wanted::given(scenario, options, &folders)?;
        wanted.isolation(scenario)?;
        let cli = wanted.cli.1.fetch(store, &wanted.cli.0, None)?;
        let reach = folders.iter().map(Folder::reach).max().unwrap_or(0);
        let work: PathBuf = std::iter::repeat_n("config", reach + 1).collect();
        folders.iter_mut().try_for_each(|folder| folder.install_modules(store, &cli, name, &work))?;
        // Remote modules may bring providers of their own.
        let wanted = Wanted::given(scenario, options, &folders)?;

        let mut layout = Layout { isolation: wanted.isolation(scenario)?, ..Layout::default() };
        layout.binaries.push((cli.name.clone(), cli.path.clone()));
        let mut binaries = vec![cli.clone()];
        let mut providers = Vec::new();
        for (index, (source, selection)) in wanted.providers.iter().enumerate() {
            let binary = selection.fetch(store, &Tool::Provider(source.clone()), Some(&cli))?;
            let refusing = folders.iter().filter_map(|folder| folder.config.providers.get(source));
            let accepted =
                refusing.filter(|wanted| !wanted.allows(&binary.version)).filter_map(Constraints::example);
            // The CLI takes a pre-release only when asked for it by name.
            let own = binary.version.split('-').next().filter(|own| *own != "0.0.0").unwrap_or("0.0.1");
            let published_as = accepted.chain([own.into(), binary.version.clone()]).collect();
            let memory = store.cache_dir().join("schemas").join(&binary.sha256);
            // Without a memory, as in a cache that is read-only, the provider is asked every time.
            if fs::create_dir_all(&memory).is_ok() {
                layout.shared.push((memory, Path::new("memory").join(index.to_string())));
            }
            binaries.push(binary.clone());
            let provider = ProviderJob { source: source.clone(), binary, published_as };
            layout.binaries.push((provider.file_name(index), provider.binary.path.clone()));
            providers.push(provider);
        }
        let mut kubernetes = None;
        for (tool, selection) in &wanted.servers {
            let server = selection.fetch(store, tool, None)?;
            layout.binaries.push((server.name.clone(), server.path.clone()));
            kubernetes = Some(server.version.clone());
            binaries.push(server);
        }
        let moto = match wanted.uses(&["aws"]) {
            Some(_) if scenario.recording.is_none() => Installation::find()?,
            _ => None,
        };
        layout.lent.extend(moto.iter().flat_map(Installation::paths));
        let mut stages = BTreeMap::new();
        for (index, folder) in folders.iter().enumerate() {
            let dir = Path::new("stages").join(index.to_string());
            layout.copies.extend(folder.copies(&dir.join(&work)));
            stages.insert(folder.name.clone(), Stage { dir, has_backend: folder.config.has_backend });
        }
        let job = Job {
            scenario: scenario.clone(),
            cli,
            providers,
            kubernetes,
            moto,
            stages,
            work,
            initial_state: scenario
                .state
                .as_ref()
                .map(|file| read_text(&scenario.dir.join(file)))
                .transpose()?,
            recording: scenario
                .recording
                .as_ref()
                .map(|file| read_recording(&scenario.dir.join(file)))
                .transpose()?,
            plain: options.plain,
            real_time: options.real_time || options.plain,
            debug_log: options.debug_log,
        };
        Ok(Self { job, layout, binaries })
    }
}
