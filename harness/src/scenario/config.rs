//! What a configuration needs before it can run: providers, a CLI version, modules.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::declarations::{Declaration, Module, Setting};
use super::names::nearest_file;
use super::syntax::File;
use super::{CliName, Constraints, LOCK_FILE, Source};
use crate::base::error::{Context, Result};

/// A root module and every module under it that is on disk.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Config {
    /// Every provider that some module names or implies, but the built-in one.
    pub providers: BTreeMap<Source, Constraints>,
    pub resource_types: BTreeSet<String>,
    /// With those of ephemeral resources.
    pub data_types: BTreeSet<String>,
    /// For each provider by its local name, the names of what its blocks set.
    pub provider_settings: BTreeMap<String, BTreeSet<String>>,
    /// The versions in `.terraform.lock.hcl`.
    pub locked: BTreeMap<Source, String>,
    pub required_version: Constraints,
    /// The root module's variables.
    pub variables: BTreeSet<String>,
    /// Those of them that have no default.
    pub required_variables: BTreeSet<String>,
    /// The source and version of each module that `init` has to install.
    pub remote_modules: Vec<(String, Option<String>)>,
    /// The name and source of every module call, which together decide where `init` puts each module.
    pub module_calls: Vec<(String, String)>,
    /// Canonical folders, which may lie outside the root module's.
    pub local_modules: Vec<PathBuf>,
    /// Whether the root module has a `backend` or `cloud` block.
    pub has_backend: bool,
}

impl Config {
    /// Reads `dir` as OpenTofu does. `modules` is a copy of `.terraform/modules`.
    pub fn read(dir: &Path, modules: Option<&Path>) -> Result<Self> {
        Self::read_as(CliName::OpenTofu, dir, modules)
    }

    /// OpenTofu prefers `main.tofu` to `main.tf`, and Terraform does not read it.
    pub fn read_as(cli: CliName, dir: &Path, modules: Option<&Path>) -> Result<Self> {
        let root = Module::read(dir, cli)?;
        let name = |variable: &Declaration| variable.name().to_owned();
        let mut config = Self {
            locked: locked(&dir.join(LOCK_FILE))?,
            variables: root.of_kind("variable").map(name).collect(),
            required_variables: root
                .of_kind("variable")
                .filter(|it| it.get("default").is_none())
                .map(name)
                .collect(),
            has_backend: root.of_kind("backend").next().is_some(),
            ..Self::default()
        };
        let dir = dir.canonicalize().or_input(format_args!("cannot read {}", dir.display()))?;
        config.add(&root, &dir)?;
        // The list grows while it is walked, and holds each folder once, so a cycle ends.
        let mut next = 0;
        while let Some(local) = config.local_modules.get(next).cloned() {
            config.add(&Module::read(&local, cli)?, &local)?;
            next += 1;
        }
        config.local_modules.retain(|local| *local != dir);
        config.local_modules.sort();
        for installed in modules.map(installed).transpose()?.unwrap_or_default() {
            config.add_requirements(&Module::read(&installed, cli)?)?;
        }
        Ok(config)
    }

    /// The types of the resources and the data sources.
    pub fn types(&self) -> impl Iterator<Item = &String> {
        self.resource_types.iter().chain(&self.data_types)
    }

    fn add(&mut self, module: &Module, dir: &Path) -> Result<()> {
        self.add_requirements(module)?;
        for (call, source) in module.of_kind("module").filter_map(|call| Some((call, call.get("source")?))) {
            self.module_calls.push((call.name().into(), source.text.clone()));
            if let Some(local) = local_module(dir, source)? {
                push_new(&mut self.local_modules, local);
            } else {
                let version = call.get("version").map(|version| version.text.clone());
                push_new(&mut self.remote_modules, (source.text.clone(), version));
            }
        }
        Ok(())
    }

    fn add_requirements(&mut self, module: &Module) -> Result<()> {
        for requirement in module.of_kind("required_version") {
            self.required_version.and(constraints(requirement)?);
        }
        let mut sources = BTreeMap::new();
        for requirement in module.of_kind("required_provider") {
            if let Some(setting) = requirement.get("source") {
                sources.insert(requirement.name(), source(setting)?);
            }
        }
        let mut require = |local_name: &str, constraints| {
            let implied = || Source::parse(local_name).filter(|_| local_name != "terraform");
            let source = sources.get(local_name).cloned().or_else(implied);
            if let Some(source) =
                source.filter(|source| source.to_string() != "terraform.io/builtin/terraform")
            {
                self.providers.entry(source).or_default().and(constraints);
            }
        };
        for provider in module.of_kind("required_provider").chain(module.of_kind("provider")) {
            require(provider.name(), constraints(provider)?);
        }
        for resource in ["resource", "data", "ephemeral"].into_iter().flat_map(|kind| module.of_kind(kind)) {
            let local_name = match resource.get("provider") {
                Some(reference) => reference.text.trim_matches(['"', '$', '{', '}']).split(['.', '[']).next(),
                None => resource.name().split('_').next(),
            };
            require(local_name.unwrap_or_default(), Constraints::default());
        }
        self.resource_types.extend(module.of_kind("resource").map(|it| it.name().into()));
        let data = module.of_kind("data").chain(module.of_kind("ephemeral"));
        self.data_types.extend(data.map(|it| it.name().into()));
        for provider in module.of_kind("provider") {
            self.provider_settings.entry(provider.name().into()).or_default().extend(provider.keys.clone());
        }
        Ok(())
    }
}

/// The canonical folder that a module call in `dir` names, unless the module is remote.
pub(super) fn local_module(dir: &Path, source: &Setting) -> Result<Option<PathBuf>> {
    let path = source.text.replace('\\', "/");
    if !path.starts_with("./") && !path.starts_with("../") {
        return Ok(None);
    }
    let path = dir.join(path);
    path.read_dir().and_then(|_| path.canonicalize()).map(Some).map_err(|why| {
        source.error(format!("cannot read the module `{}`: {why}", source.text)).remedy(nearest_file(&path))
    })
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

fn source(setting: &Setting) -> Result<Source> {
    Source::parse(&setting.text).ok_or_else(|| {
        setting
            .error(format!("`{}` is not a provider's address", setting.text))
            .remedy("write it like \"hashicorp/aws\"")
    })
}

fn constraints(declaration: &Declaration) -> Result<Constraints> {
    let Some(setting) = declaration.get("version") else { return Ok(Constraints::default()) };
    Constraints::parse(&setting.text).ok_or_else(|| {
        setting
            .error(format!("`{}` is not a version constraint", setting.text))
            .remedy("write it like \">= 1.2, < 2.0\"")
    })
}

fn locked(path: &Path) -> Result<BTreeMap<Source, String>> {
    let mut lock = Module::default();
    if path.exists() {
        lock.add_file(path)?;
    }
    let entry = |provider: &Declaration| {
        Some((Source::parse(provider.name())?, provider.get("version")?.text.clone()))
    };
    Ok(lock.of_kind("provider").filter_map(entry).collect())
}

/// The folders of the modules that `init` installed. The list has those that they call, too.
fn installed(modules: &Path) -> Result<BTreeSet<PathBuf>> {
    let manifest = modules.join("modules.json");
    if !manifest.exists() {
        return Ok(BTreeSet::new());
    }
    let manifest = File::read(&manifest)?.parse_json()?;
    let dirs =
        manifest["Modules"].as_array().into_iter().flatten().filter_map(|module| module["Dir"].as_str());
    let dirs = dirs
        .filter_map(|dir| Some(modules.join(dir.replace('\\', "/").strip_prefix(".terraform/modules/")?)));
    // The manifest may outlive a module that the configuration no longer calls.
    Ok(dirs.filter(|dir| dir.is_dir()).collect())
}
