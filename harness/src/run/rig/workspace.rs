//! The copy of the configuration in which the CLI runs, and the mirror in which it finds its providers.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::accounts;
use super::environment::{write, write_script};
use crate::base::error::{Context, Result};
use crate::plugin::launcher;
use crate::run::Job;
use crate::run::job::Stage;
use crate::scenario::{Format, Scenario, Step, copy_folder, is_configuration, is_variable_file};

/// Where a stage holds its installed modules, since no `.terraform` is ever copied.
pub(crate) const STAGED_MODULES: &str = ".provoke-modules";
pub(super) const DEFAULT_WORKSPACE: &str = "default";
/// Where the CLI keeps the state of its other workspaces.
const OTHER_STATES: &str = "terraform.tfstate.d";
/// Override files apply in the order of their names.
const LOCAL_BACKEND: (&str, &str) = ("zzz_provoke_override.tf", "terraform {\n  backend \"local\" {}\n}\n");
/// Each CLI looks providers up under the name of its own registry.
pub(crate) const DEFAULT_REGISTRIES: [&str; 2] = ["registry.opentofu.org", "registry.terraform.io"];

pub(super) struct Workspace {
    /// The sandbox's.
    root: PathBuf,
    /// Where its tree and its mirror are.
    base: PathBuf,
    /// Where the CLI runs.
    pub dir: PathBuf,
    /// Where the launchers find the tap.
    pub socket: PathBuf,
}

impl Workspace {
    pub fn new(root: &Path, base: &Path, job: &Job) -> std::io::Result<Self> {
        let dir = base.join("tree").join(&job.work);
        let workspace = Self { root: root.into(), base: base.into(), dir, socket: root.join("tap") };
        let mirror = base.join("mirror");
        fs::create_dir_all(&mirror)?;
        let installation =
            format!("provider_installation {{\n  filesystem_mirror {{ path = {mirror:?} }}\n}}\n");
        write(&workspace.cli_config(), installation)?;
        let platform = if cfg!(target_arch = "aarch64") { "linux_arm64" } else { "linux_amd64" };
        for (index, provider) in job.providers.iter().enumerate() {
            let script = launcher::script(&root.join("bin/provoke"), &workspace.socket, index);
            let source = &provider.source;
            for host in source.host.as_deref().map_or(DEFAULT_REGISTRIES.into(), |host| vec![host]) {
                for version in &provider.published_as {
                    let dir = mirror.join(host).join(&source.namespace).join(&source.name).join(version);
                    let file = format!("terraform-provider-{}_v{version}", source.name);
                    write_script(&dir.join(platform).join(file), &script)?;
                }
            }
        }
        if let Some(state) = &job.initial_state {
            write(&workspace.state_file(DEFAULT_WORKSPACE), state)?;
        }
        Ok(workspace)
    }

    /// The file that leads the CLI to the mirror.
    pub fn cli_config(&self) -> PathBuf {
        self.base.join("cli.tfrc")
    }

    /// The state file of the CLI's workspace of this name.
    pub fn state_file(&self, name: &str) -> PathBuf {
        let dir =
            if name == DEFAULT_WORKSPACE { self.dir.clone() } else { self.dir.join(OTHER_STATES).join(name) };
        dir.join("terraform.tfstate")
    }

    /// The names of the CLI's workspaces.
    pub fn names(&self) -> Vec<String> {
        let others = fs::read_dir(self.dir.join(OTHER_STATES)).into_iter().flatten().flatten();
        let mut names: Vec<String> = others.map(|entry| entry.file_name().to_string_lossy().into()).collect();
        names.push(DEFAULT_WORKSPACE.into());
        names.sort();
        names
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let entries = WalkDir::new(self.base.join("tree")).into_iter().flatten();
        entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path())
    }

    /// The files of the root module and of every other.
    pub fn configuration(&self) -> Vec<PathBuf> {
        self.files().filter(|path| is_configuration(path)).collect()
    }

    /// Makes the AWS profiles and Kubernetes contexts that the configuration or the step may name.
    pub fn provide_accounts(&self, scenario: &Scenario, step: &Step) -> Result<()> {
        let named = step.var_files.iter().map(|file| self.dir.join(file));
        let files = self.files().filter(|path| is_configuration(path) || is_variable_file(path));
        let texts = files.chain(named).filter_map(|file| fs::read_to_string(file).ok());
        let texts: Vec<String> =
            texts.chain([serde_json::json!([step.variables, step.env]).to_string()]).collect();
        let expects: Vec<_> = scenario.steps.iter().flat_map(|step| &step.expects).collect();
        let home = self.root.join("home");
        let has_files = scenario.format == Format::Two;
        accounts::provide(&home, &texts, &expects)
            .and_then(|()| if has_files { accounts::provide_files(&home, &texts) } else { Ok(()) })
            .or_machine("cannot write the sandbox's files")
    }

    /// Replaces the configuration. State, and files that earlier steps wrote, stay.
    pub fn install(&self, stage: &Stage) -> Result<()> {
        let failed = "cannot copy the configuration";
        self.configuration().iter().try_for_each(fs::remove_file).or_machine(failed)?;
        let _ = fs::remove_file(self.dir.join(".terraform.lock.hcl"));
        let _ = fs::remove_dir_all(self.dir.join(".terraform"));
        copy_folder(&self.root.join(&stage.dir), &self.base.join("tree"))?;
        if self.dir.join(STAGED_MODULES).exists() {
            fs::create_dir(self.dir.join(".terraform"))
                .and_then(|()| fs::rename(self.dir.join(STAGED_MODULES), self.dir.join(".terraform/modules")))
                .or_machine(failed)?;
        }
        if stage.has_backend {
            write(&self.dir.join(LOCAL_BACKEND.0), LOCAL_BACKEND.1).or_machine(failed)?;
        }
        Ok(())
    }

    /// Every word of the configuration, its modules and the state that could be the name of a type.
    pub fn words(&self, state: &str) -> BTreeSet<String> {
        let mut words = BTreeSet::new();
        let files = self.configuration().into_iter().flat_map(fs::read_to_string);
        for text in files.chain([state.into()]) {
            let found = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
            words.extend(found.filter(|word| word.len() < 200).map(String::from));
        }
        words
    }
}
