//! Everything that needs the real network or the user's files, done before the sandbox starts.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::fetcher::Fetcher;
use super::folder::{Folder, read_folders};
use super::job::{Job, OutsideJob, ProviderJob, Stage};
use super::wanted::{Selection, Wanted, cli_name, exactly};
use super::{charts, descriptions};
use crate::base::descriptions::Package;
use crate::base::error::{Context, Error, Result};
use crate::base::profile;
use crate::cloud::home_of;
use crate::cloud::moto::{self, Installation};
use crate::sandbox::Layout;
use crate::scenario::{
    Choice, CliName, Constraints, Format, Options, OutsideFolder, Provider, Scenario, Source, Step,
    automatic_variables, outputs_in, read_text,
};
use crate::store::{Store, Tool};
use crate::trace::{Binary, Exchange};

#[derive(Debug, Clone)]
pub(crate) struct Prepared {
    pub job: Job,
    pub layout: Layout,
    /// The CLI first, then the providers, then any servers.
    pub binaries: Vec<Binary>,
    /// A sentence for each binary that stands in for another release.
    pub substitutes: Vec<String>,
}

/// What the scenario's own job and those of its `outside` folders have in common.
struct Assembly<'a> {
    store: &'a Store,
    fetcher: Fetcher<'a>,
    cli: Binary,
    cli_name: CliName,
    layout: Layout,
    slots: usize,
    servers: Vec<(Tool, Selection)>,
    packages: Vec<&'static Package>,
    /// The code and the variables of the configurations that may install charts.
    chart_code: String,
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
    let mut own = folders.iter().flat_map(|it| it.config.types()).filter(|it| it.starts_with(&prefix));
    scenario.format == Format::Two
        && scenario.recording.is_none()
        && (scenario.presume == Some(true) || own.any(|resource_type| home_of(resource_type).is_none()))
}

impl Assembly<'_> {
    fn providers(&mut self, wanted: &Wanted, folders: &[Folder]) -> Result<Vec<ProviderJob>> {
        let mut providers = Vec::new();
        for (source, selection) in &wanted.providers {
            let stated = folders.iter().filter_map(|folder| folder.config.providers.get(source));
            let mut all_stated = Constraints::default();
            stated.clone().for_each(|it| all_stated.and(it.clone()));
            let tool = Tool::Provider(source.clone());
            let Some(binary) = self.fetcher.get(&tool, selection, &all_stated, Some(&self.cli))? else {
                continue;
            };
            let accepted = stated.filter(|it| !it.allows(&binary.version)).filter_map(Constraints::example);
            // The CLI takes a pre-release only when asked for it by name.
            let own = binary.version.split('-').next().filter(|own| *own != "0.0.0").unwrap_or("0.0.1");
            let published_as = accepted.chain([own.into(), binary.version.clone()]).collect();
            providers.push(self.lend(source, binary, published_as));
        }
        Ok(providers)
    }

    /// The CLI finds them under the version of the provider's own release, so that nothing has to be initialised again.
    fn other_releases(&mut self, wanted: &Wanted) -> Result<Vec<(String, ProviderJob)>> {
        let mut releases = Vec::new();
        for (source, version) in wanted.other_releases()? {
            let tool = Tool::Provider(source.clone());
            if let Some(binary) =
                self.fetcher.get(&tool, &exactly(version), &Constraints::default(), Some(&self.cli))?
            {
                releases.push((version.into(), self.lend(source, binary, Vec::new())));
            }
        }
        Ok(releases)
    }

    /// Puts a provider into the sandbox.
    fn lend(&mut self, source: &Source, binary: Binary, published_as: Vec<String>) -> ProviderJob {
        let provider = ProviderJob { source: source.clone(), binary, published_as, slot: self.slots };
        self.slots += 1;
        let memory = self.store.schemas_of(&provider.binary);
        // Without a memory, as in a cache that is read-only, the provider is asked every time.
        if fs::create_dir_all(&memory).is_ok() {
            self.layout.shared.push((memory, provider.memory()));
        }
        self.layout.binaries.push((provider.file_name(), provider.binary.path.clone()));
        provider
    }

    /// The job of one configuration, without what all of them have in common.
    fn job(&mut self, mut scenario: Scenario, mut folders: Vec<Folder>, options: &Options) -> Result<Job> {
        let reach = folders.iter().map(Folder::reach).max().unwrap_or(0);
        // No module beside the configuration has this name.
        let work: PathBuf = std::iter::repeat_n("provoke-work", reach + 1).collect();
        for folder in &mut folders {
            folder.install_modules(self.store, &self.cli, self.cli_name, &work)?;
        }
        // Remote modules may bring providers and clusters of their own.
        if !folders[0].config.remote_modules.is_empty() {
            scenario.connect(&folders[0].config)?;
        }
        let wanted = Wanted::given(&scenario, options, &folders)?;
        self.layout.isolation = wanted.isolation(&scenario)?;
        let providers = self.providers(&wanted, &folders)?;
        let other_releases = self.other_releases(&wanted)?;
        let moto = find_moto(&scenario, &wanted)?;
        let scenario = with_openapi(&scenario, options, moto.is_some())?;
        if self.servers.is_empty() {
            self.servers = wanted.servers;
        }
        for name in providers.iter().map(|provider| &provider.source.name) {
            if is_derived_for(name, &scenario, &folders) {
                self.packages.extend(profile::of(name).descriptions.iter().copied().flatten());
            }
            if profile::of(name).installs_charts && scenario.format == Format::Two {
                self.chart_code.extend(folders.iter().map(Folder::code).collect::<Result<Vec<_>>>()?);
                self.chart_code += &scenario.inputs();
            }
        }
        let mut stages = BTreeMap::new();
        for folder in &folders {
            let dir = Path::new("stages").join(self.layout.copies.len().to_string());
            self.layout.copies.extend(folder.copies(&dir.join(&work)));
            stages.insert(folder.name.clone(), Stage { dir, has_backend: folder.config.has_backend });
        }
        let in_folder = |file: &PathBuf| scenario.dir.join(file);
        Ok(Job {
            is_plain_folder: scenario.is_plain(),
            cli: self.cli.clone(),
            providers,
            other_releases,
            upgrade_from: options.upgrade_from.clone(),
            kubernetes: None,
            moto,
            descriptions: Default::default(),
            filled: Default::default(),
            charts: Vec::new(),
            stages,
            work,
            outside: BTreeMap::new(),
            resource_types: folders.iter().flat_map(|it| it.config.resource_types.clone()).collect(),
            data_types: folders.iter().flat_map(|it| it.config.data_types.clone()).collect(),
            initial_state: scenario.state.as_ref().map(|file| read_text(&in_folder(file))).transpose()?,
            recording: scenario
                .recording
                .as_ref()
                .map(|file| read_recording(&in_folder(file)))
                .transpose()?,
            plain: options.plain,
            real_time: options.real_time || options.plain,
            debug_log: options.debug_log,
            scenario,
        })
    }

    /// It has the providers of the scenario unless it asks for others.
    fn outside(&mut self, outside: &OutsideFolder, own: &Job, options: &Options) -> Result<OutsideJob> {
        let dir = own.scenario.dir.join(&outside.config);
        if outside.has_state {
            // Every CLI reads the state of an older one.
            let state = json!({"version": 4, "terraform_version": "0.12.0", "serial": 1, "outputs": outputs_in(&dir)?});
            return Ok(OutsideJob::State(state.to_string()));
        }
        let mut scenario = Scenario {
            dir,
            format: Format::Two,
            presume: own.scenario.presume,
            conventions: own.scenario.conventions,
            cluster: own.scenario.cluster.clone(),
            steps: vec![Step { name: "outside".into(), ..Step::default() }],
            ..Scenario::default()
        };
        let folders = read_folders(&scenario, self.cli_name)?;
        let config = &folders[0].config;
        let takes = &config.variables - &automatic_variables(&scenario.dir)?;
        for ProviderJob { source, binary, .. } in own.providers.iter().filter(|it| it.binary.origin != "path")
        {
            let is_allowed = config.providers.get(source).is_some_and(|it| it.allows(&binary.version));
            if is_allowed && !config.locked.contains_key(source) {
                let version = binary.version.clone();
                scenario.providers.push(Provider { source: source.clone(), version, fixed_in: None });
            }
        }
        let mut options =
            Options { debug_log: false, openapi: None, upgrade_from: BTreeMap::new(), ..options.clone() };
        options.providers.retain(|given| matches!(given.choice, Choice::Path(_)));
        Ok(OutsideJob::Apply { job: self.job(scenario, folders, &options)?.into(), takes })
    }
}

impl Prepared {
    pub fn new(scenario: &Scenario, options: &Options, store: &Store) -> Result<Self> {
        let cli_name = cli_name(scenario, options)?;
        let folders = read_folders(scenario, cli_name)?;
        let wanted = Wanted::given(scenario, options, &folders)?;
        wanted.isolation(scenario)?;
        let mut fetcher = Fetcher::new(store, options.nearest);
        let cli = fetcher.cli(&wanted.cli, &folders[0].config.required_version)?;
        let mut assembly = Assembly {
            store,
            fetcher,
            layout: Layout { binaries: vec![(cli.name.clone(), cli.path.clone())], ..Layout::default() },
            cli,
            cli_name,
            slots: 0,
            servers: Vec::new(),
            packages: Vec::new(),
            chart_code: String::new(),
        };
        let mut job = assembly.job(scenario.clone(), folders, options)?;
        for outside in scenario.steps.iter().flat_map(Step::outside_folders) {
            if !job.outside.contains_key(&outside.config) {
                let other = assembly.outside(outside, &job, options)?;
                if let OutsideJob::Apply { job: other, .. } = &other {
                    job.resource_types.extend(other.resource_types.clone());
                }
                job.outside.insert(outside.config.clone(), other);
            }
        }

        let Assembly { mut fetcher, mut layout, cli, servers, packages, chart_code, .. } = assembly;
        let mut binaries = vec![cli];
        binaries.extend(job.providers.iter().map(|provider| provider.binary.clone()));
        for (_, other) in &job.other_releases {
            if !binaries.contains(&other.binary) {
                binaries.push(other.binary.clone());
            }
        }
        for (tool, selection) in &servers {
            let Some(server) = fetcher.get(tool, selection, &Constraints::default(), None)? else { continue };
            layout.binaries.push((server.name.clone(), server.path.clone()));
            job.kubernetes = Some(server.version.clone());
            binaries.push(server);
        }
        let substitutes = fetcher.finish()?;

        let [openapi, corrections] = [&job.scenario.openapi, &job.scenario.corrections]
            .map(|it| Some(scenario.dir.join(it.as_ref()?)));
        job.descriptions =
            descriptions::gather(packages, openapi.as_deref(), corrections.as_deref(), || Ok(store))?;
        if let Some(file) = &job.scenario.shapes {
            job.descriptions.learnt = descriptions::shapes(&scenario.dir.join(file))?;
        }
        if job.recording.is_none() {
            job.charts = charts::gather(&chart_code, store);
        }
        layout.lent.extend(job.moto.iter().flat_map(Installation::paths));
        layout.lent.extend(job.descriptions.packages.iter().map(|(_, dir)| dir.clone()));
        layout
            .lent
            .extend(job.charts.iter().flat_map(|it| it.files.iter().flatten()).map(|(_, file)| file.clone()));
        Ok(Self { job, layout, binaries, substitutes })
    }
}
