//! The inside of a sandbox: the gateway, the clock and the CLI's folder, and the steps that run on them.

mod accounts;
pub(crate) mod arguments;
mod environment;
mod outside;
mod plan;
pub(crate) mod races;
mod state;
mod step;
mod workspace;

use std::path::PathBuf;
use std::sync::Arc;

use super::Job;
use crate::base::error::{Context, Result};
use crate::base::profile::PROFILES;
use crate::cloud::catalogue::Catalogue;
use crate::cloud::kube::{Kube, Servers};
use crate::cloud::moto::Moto;
use crate::gateway::{Gateway, clients};
use crate::plugin::SchemaCache;
use crate::plugin::process::Launch;
use crate::plugin::tap::Plugin;
use crate::sandbox::Inside;
use crate::sandbox::clock::{Clock, Role};
use crate::scenario::{Format, Step};
use crate::trace::Isolation;
pub(crate) use plan::planned_changes;
pub(crate) use step::{REPEATS, VIRTUAL_TIME};
pub(crate) use workspace::DEFAULT_REGISTRIES;
pub(super) use workspace::STAGED_MODULES;
use workspace::{DEFAULT_WORKSPACE, Workspace};

pub(crate) struct Rig {
    pub job: Job,
    pub clock: Clock,
    pub gateway: Arc<Gateway>,
    root: PathBuf,
    env: Vec<(String, String)>,
    workspace: Workspace,
    /// The configuration folder for which `init` has run.
    stage: Option<PathBuf>,
    /// The name of the CLI's workspace in the present step.
    selected: String,
    /// The `outside` folders so far, each with its state file.
    outside_states: Vec<(PathBuf, PathBuf)>,
}

impl Rig {
    pub fn new(inside: &Inside, job: Job) -> Result<Self> {
        let root = inside.root.clone();
        let clock = if job.real_time { Clock::real() } else { Clock::jumping() };
        let kube = job.kubernetes.clone().map(|version| {
            let (etcd, api_server) = (root.join("bin/etcd"), root.join("bin/kube-apiserver"));
            let clock = clock.clone();
            let watch = Box::new(move |pid| clock.watch(pid, Role::Bystander));
            Kube::new(Servers { etcd, api_server, version, dir: root.join("kube") }, watch)
        });
        let gateway = Gateway::new(&job.scenario, clock.clone(), kube)?;
        gateway.use_catalogue(Catalogue::new(job.descriptions.clone()));
        gateway.fill(job.filled.clone());
        gateway.use_charts(job.charts.clone());
        gateway.expect_creates_of(job.resource_types.clone());
        if let Some(installation) = job.moto.clone() {
            gateway.use_moto(Moto::new(installation, root.join("moto"), Box::new(drop)));
        }
        if let Some(exchanges) = &job.recording {
            gateway.replay(exchanges);
        }
        let address = match inside.isolation {
            Isolation::Namespaces => gateway.serve_namespace()?,
            Isolation::Proxy => gateway.serve_proxy(0)?,
        };
        let env = environment::build(inside, &job.scenario, &gateway.authority(), address)
            .or_machine("cannot write the sandbox's files")?;
        let workspace = Workspace::new(&root, &root, &job).or_machine("cannot write the sandbox's files")?;
        Ok(Self {
            job,
            clock,
            gateway,
            root,
            env,
            workspace,
            stage: None,
            selected: DEFAULT_WORKSPACE.into(),
            outside_states: Vec::new(),
        })
    }

    /// That of the CLI's workspace in the last step.
    pub fn state_file(&self) -> PathBuf {
        self.workspace.state_file(&self.selected)
    }

    fn env(&self, step: &Step) -> Vec<(String, String)> {
        // Much of a short step goes to collecting the garbage of a provider's start.
        let tuning = (!self.job.plain).then(|| ("GOGC".into(), "200".into()));
        let own = step.env.iter().map(|(name, value)| (name.clone(), self.with_cluster(value)));
        let mirror = ("TF_CLI_CONFIG_FILE".into(), self.workspace.cli_config().display().to_string());
        self.env.iter().cloned().chain([mirror]).chain(tuning).chain(own).collect()
    }

    /// `text` with the cluster's address and credentials in place of their names.
    fn with_cluster(&self, text: &str) -> String {
        match self.job.scenario.format {
            Format::One => text.into(),
            Format::Two => clients::with_cluster(text),
        }
    }

    /// The environment of a step's own commands, and of their providers. A step may choose another log level.
    fn logging_env(&self, step: &Step) -> Vec<(String, String)> {
        let mut logging = Vec::new();
        if self.job.debug_log {
            logging.push(("TF_LOG", "DEBUG"));
            logging.extend(
                PROFILES.iter().filter(|it| it.logs_bodies_in_bundles).flat_map(|it| it.debug_variables),
            );
        }
        logging.into_iter().map(|(name, value)| (name.into(), value.into())).chain(self.env(step)).collect()
    }

    /// The providers, as they are started for `step`.
    pub fn plugins(&self, step: &Step) -> Vec<Plugin> {
        let plugin = |provider: &super::job::ProviderJob| Plugin {
            name: provider.source.name.clone(),
            launch: Launch {
                path: self.root.join("bin").join(provider.file_name()),
                dir: self.workspace.dir.clone(),
                env: self.logging_env(step),
                probes: Default::default(),
            },
            schema_cache: SchemaCache(self.root.join(provider.memory())),
        };
        self.job.providers_in(step).map(plugin).collect()
    }
}
