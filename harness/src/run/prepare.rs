//! Everything that needs the real network or the user's files, done before the sandbox starts.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::descriptions;
use super::folder::{Folder, read_folders};
use super::wanted::{Wanted, cli_name};
use crate::base::error::{Context, Error, Result};
use crate::base::profile;
use crate::cloud::catalogue::Sources;
use crate::cloud::home_of;
use crate::cloud::moto::{self, Installation};
use crate::sandbox::Layout;
use crate::scenario::{Constraints, Format, Options, Scenario, Source, read_text};
use crate::store::{Store, Tool};
use crate::trace::{Binary, Exchange};

/// What the sandbox needs to know. Paths are relative to its root.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    pub scenario: Scenario,
    /// The folder has no `scenario.hcl`, so the steps are provoke's own choice.
    pub is_plain_folder: bool,
    pub cli: Binary,
    pub providers: Vec<ProviderJob>,
    /// The version of the API server, if there is one to start.
    pub kubernetes: Option<String>,
    pub moto: Option<Installation>,
    pub descriptions: Sources,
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

fn read_recording(file: &Path) -> Result<Vec<Exchange>> {
    let pages = crate::trace::har::read(&file.display().to_string(), &read_text(file)?)?;
    Ok(pages.into_iter().flat_map(|page| page.exchanges.into_owned()).collect())
}

fn find_moto(scenario: &Scenario, wanted: &Wanted) -> Result<Option<Installation>> {
    let is_wanted =
        scenario.moto || (scenario.format == Format::One && wanted.uses(|it| it.uses_moto).is_some());
    if !is_wanted || scenario.recording.is_some() {
        return Ok(None);
    }
    match Installation::find()? {
        None if scenario.moto => {
            Err(Error::machine("the scenario asks for moto, which is not here").remedy(moto::HOW_TO_GET))
        }
        found => Ok(found),
    }
}

/// The scenario as it would have to be written to do what `--openapi` asks for.
fn with_openapi(scenario: &Scenario, options: &Options, moto: bool) -> Result<Scenario> {
    let Some(file) = &options.openapi else { return Ok(scenario.clone()) };
    let openapi = Some(file.canonicalize().or_input(format_args!("cannot read {}", file.display()))?);
    Ok(Scenario { format: Format::Two, moto, openapi, ..scenario.clone() })
}

/// Types that the built-in clouds hold need no description. A whole provider is fuzzed from a folder with no types.
fn is_derived_for(provider: &str, scenario: &Scenario, folders: &[Folder]) -> bool {
    let prefix = format!("{}_", provider.split('-').next().unwrap_or_default());
    let mut own = folders.iter().flat_map(|it| &it.config.types).filter(|it| it.starts_with(&prefix));
    scenario.format == Format::Two
        && scenario.recording.is_none()
        && (scenario.presume || own.any(|resource_type| home_of(resource_type).is_none()))
}

impl Prepared {
    pub fn new(scenario: &Scenario, options: &Options, store: &Store) -> Result<Self> {
        let name = cli_name(scenario, options)?;
        let mut folders = read_folders(scenario, name)?;
        let wanted = Wanted::given(scenario, options, &folders)?;
        wanted.isolation(scenario)?;
        let cli = wanted.cli.1.fetch(store, &wanted.cli.0, None)?;
        let reach = folders.iter().map(Folder::reach).max().unwrap_or(0);
        // No module beside the configuration has this name.
        let work: PathBuf = std::iter::repeat_n("provoke-work", reach + 1).collect();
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
        let moto = find_moto(scenario, &wanted)?;
        layout.lent.extend(moto.iter().flat_map(Installation::paths));
        let scenario = &with_openapi(scenario, options, moto.is_some())?;
        let [openapi, corrections] =
            [&scenario.openapi, &scenario.corrections].map(|it| Some(scenario.dir.join(it.as_ref()?)));
        let derived = providers
            .iter()
            .map(|it| &it.source.name)
            .filter(|name| is_derived_for(name, scenario, &folders));
        let packages = derived.flat_map(|name| profile::of(name).descriptions).copied().flatten();
        let descriptions =
            descriptions::gather(packages, openapi.as_deref(), corrections.as_deref(), || Ok(store))?;
        layout.lent.extend(descriptions.packages.iter().map(|(_, dir)| dir.clone()));
        let mut stages = BTreeMap::new();
        for (index, folder) in folders.iter().enumerate() {
            let dir = Path::new("stages").join(index.to_string());
            layout.copies.extend(folder.copies(&dir.join(&work)));
            stages.insert(folder.name.clone(), Stage { dir, has_backend: folder.config.has_backend });
        }
        let job = Job {
            scenario: scenario.clone(),
            is_plain_folder: scenario.is_plain(),
            cli,
            providers,
            kubernetes,
            moto,
            descriptions,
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
