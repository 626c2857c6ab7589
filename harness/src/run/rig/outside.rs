//! Carries out the `outside` blocks of a step, and leads `terraform_remote_state` to the states of their folders.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::environment::write;
use super::state::instances;
use super::workspace::Workspace;
use super::{DEFAULT_WORKSPACE, Rig};
use crate::base::error::{Context, Error, Result};
use crate::base::json::text;
use crate::oracle::output;
use crate::run::Job;
use crate::run::job::OutsideJob;
use crate::scenario::{CliName, Outside, RemoteState, Step, suggestion};
use crate::trace::Drift;

/// Override files apply in the order of their names.
const OVERRIDE: &str = "zzz_provoke_states_override.tf.json";
const UNWRITABLE: &str = "cannot write the sandbox's files";

impl Rig {
    /// `state` is the text of the step's state.
    pub(super) async fn apply_outside(&mut self, step: &Step, state: &str) -> Result<Vec<Drift>> {
        let (mut drifts, state) = (Vec::new(), if step.has_drift() { instances(state) } else { Vec::new() });
        let cannot = |what: &str| format!("step {:?} cannot change {what} outside", step.name);
        for outside in &step.outside {
            match outside {
                Outside::Folder(folder) => self.apply_folder(&folder.config, step).await?,
                Outside::Object { resource, change } => {
                    let instance = state.iter().find(|it| it.address == *resource).ok_or_else(|| {
                        Error::input(format!("{}: it is not in state", cannot(resource))).remedy(match state
                            .len()
                        {
                            0 => "apply it in an earlier step".into(),
                            _ => suggestion(resource, state.iter().map(|it| it.address.as_str())),
                        })
                    })?;
                    let changed = self.gateway.change_outside(instance, change).await;
                    drifts.push(changed.map_err(|error| error.within(cannot(resource)))?);
                }
                Outside::Manifest(manifest) | Outside::DeletedManifest(manifest) => {
                    let name = format!("{} {}", text(&manifest["kind"]), manifest["metadata"]["name"]);
                    let deletes = matches!(outside, Outside::DeletedManifest(_));
                    let applied = self.gateway.apply_outside(manifest, deletes, &state).await;
                    drifts.push(applied.map_err(|error| error.within(cannot(&name)))?);
                }
            }
        }
        self.lead_to_outside_states()?;
        Ok(drifts)
    }

    async fn apply_folder(&mut self, folder: &Path, step: &Step) -> Result<()> {
        let number = self.job.outside.keys().position(|other| other == folder).unwrap_or_default();
        let base = self.root.join("outside").join(number.to_string());
        let state = match self.job.outside[folder].clone() {
            OutsideJob::Apply { mut job, takes } => {
                let own = &mut job.scenario.steps[0];
                own.env.extend(step.env.clone());
                own.variables = step.variables.clone();
                own.variables.retain(|name, _| takes.contains(name));
                self.apply_beside(*job, &base, folder).await?
            }
            OutsideJob::State(text) => {
                write(&base.join("outputs.tfstate"), text).or_machine(UNWRITABLE)?;
                base.join("outputs.tfstate")
            }
        };
        self.outside_states.push((folder.into(), state));
        Ok(())
    }

    /// Gives the state file.
    async fn apply_beside(&self, job: Job, base: &Path, folder: &Path) -> Result<PathBuf> {
        let mut beside = Self {
            workspace: Workspace::new(&self.root, base, &job).or_machine(UNWRITABLE)?,
            job,
            clock: self.clock.clone(),
            gateway: self.gateway.clone(),
            root: self.root.clone(),
            env: self.env.clone(),
            stage: None,
            selected: DEFAULT_WORKSPACE.into(),
            outside_states: self.outside_states.clone(),
        };
        let doing = format!("cannot apply {}, whose state the configuration reads", folder.display());
        let trace = Box::pin(beside.step(0, None)).await.map_err(|error| error.within(&doing))?;
        if trace.succeeded {
            return Ok(beside.state_file());
        }
        let errors = output::errors(&trace.output);
        let why = errors.first().map_or("it was stopped", String::as_str);
        Err(Error::input(format!("{doing}: {why}")).remedy(
            "run that folder alone to see more, or name one that has only the outputs in the first step's \
             `outside { config = \"FOLDER\" }`",
        ))
    }

    fn lead_to_outside_states(&self) -> Result<()> {
        if self.outside_states.is_empty() {
            return Ok(());
        }
        let mut files = self.workspace.configuration();
        files.retain(|file| {
            fs::read_to_string(file).is_ok_and(|text| text.contains("terraform_remote_state"))
        });
        let folders = Vec::from_iter(self.outside_states.iter().map(|(folder, _)| folder.as_path()));
        for module in BTreeSet::from_iter(files.iter().filter_map(|file| file.parent())) {
            let _ = fs::remove_file(module.join(OVERRIDE));
            let mut blocks = json!({});
            // The tree may hold files that no module call reaches, and that do not even parse.
            let cli = CliName::parse(&self.job.cli.name).unwrap_or_default();
            for block in RemoteState::all_in(module, cli).unwrap_or_default() {
                if let Some(at) = block.reads(&folders) {
                    let config = json!({"path": self.outside_states[at].1});
                    blocks[&block.name] =
                        json!({"backend": "local", "workspace": DEFAULT_WORKSPACE, "config": config});
                }
            }
            if blocks != json!({}) {
                let text = json!({"data": {"terraform_remote_state": blocks}}).to_string();
                write(&module.join(OVERRIDE), text).or_machine(UNWRITABLE)?;
            }
        }
        Ok(())
    }
}
