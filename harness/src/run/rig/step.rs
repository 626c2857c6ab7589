//! Runs one step, within its budget.

use std::fs::{self, File};
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nix::sys::resource::UsageWho;
use nix::sys::signal::Signal;
use serde_json::Value;
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

use super::{DEFAULT_WORKSPACE, Rig, arguments, planned_changes, state};
use crate::base::error::{Context, Error, Result};
use crate::gateway::{Alarm, alteration, thinness};
use crate::plugin::tap::{Observer, Settings, Tap};
use crate::sandbox::MOST_BYTES;
use crate::sandbox::clock::Role;
use crate::sandbox::processes::{cpu_time, descendants, killed, signal};
use crate::scenario::{self, Step};
use crate::trace::{Limit, StepTrace, Stop, crash_start};

pub(crate) const VIRTUAL_TIME: Duration = Duration::from_secs(2 * 3600);
const REAL_TIME: Duration = Duration::from_secs(5 * 60);
pub(crate) const REPEATS: u64 = 2000;
/// How long a process has to end once it has been told to.
const GRACE: Duration = Duration::from_secs(10);
/// The file that holds a step's own variables.
const VARIABLES: &str = "step.tfvars.json";
const LEAST_ROOM: u64 = 1 << 20;
const LONGEST_OUTPUT: u64 = 8 << 20;
const LONGEST_LOG: u64 = 48 << 20;

fn all_cpu_time() -> Duration {
    cpu_time(UsageWho::RUSAGE_SELF) + cpu_time(UsageWho::RUSAGE_CHILDREN)
}

/// Removes a file, and returns up to `most` bytes of its end.
fn take_end(path: &Path, most: u64) -> String {
    let mut bytes = Vec::new();
    if let Ok(mut file) = File::open(path) {
        let length = file.metadata().map_or(0, |metadata| metadata.len());
        let _ = file
            .seek(SeekFrom::Start(length.saturating_sub(most)))
            .and_then(|_| file.read_to_end(&mut bytes));
    }
    let _ = fs::remove_file(path);
    String::from_utf8_lossy(&bytes).into()
}

impl Rig {
    /// With an observer, the CLI makes one call at a time.
    pub async fn step(&mut self, index: usize, observer: Option<Arc<dyn Observer>>) -> Result<StepTrace> {
        let step = self.job.scenario.steps[index].clone();
        self.enter_stage(&step).await?;
        self.workspace.provide_accounts(&self.job.scenario, &step)?;
        self.write_variables(&step)?;
        let named = step.env.get("TF_WORKSPACE").filter(|name| !name.is_empty());
        self.selected = named.map_or(DEFAULT_WORKSPACE, String::as_str).into();
        let state = self.state_text(&self.selected, &step).await;
        let drifts = self.apply_outside(&step, &state).await?;
        // An outside folder has had the file for its own variables.
        self.write_variables(&step)?;
        let mut env = self.logging_env(&step);
        let mut state_before = String::new();
        if self.job.debug_log {
            env.push(("TF_LOG_PATH".into(), self.root.join("debug.log").display().to_string()));
            // As it is stored, so that encrypted state stays encrypted.
            state_before = fs::read_to_string(self.state_file()).unwrap_or_default();
        }
        let logs = env.iter().any(|(name, _)| name.starts_with("TF_LOG"));
        if !self.job.plain {
            env.push(("TF_DISABLE_PLUGIN_TLS".into(), "1".into()));
        }
        if observer.is_some() {
            for command in ["apply", "plan", "refresh", "destroy", "import"] {
                env.push((format!("TF_CLI_ARGS_{command}"), "-parallelism=1".into()));
            }
        }
        let commands = self.commands(&step, &state).await?;
        let applies = matches!(step.command, scenario::Command::Apply | scenario::Command::Destroy);
        let (socket, words) = (self.workspace.socket.clone(), self.workspace.words(&state));
        let gateway = self.gateway.clone();
        let settings = Settings {
            announce: Box::new(move |call| Box::new(gateway.announce(call))),
            plugins: self.plugins(&step),
            socket,
            words,
            plain: self.job.plain,
            logs,
            applies,
            observer,
        };
        let tap = Tap::new(settings, self.clock.clone());
        let accepting = tap.open()?;
        self.gateway.begin(&step.faults, step.budget.stop_after_repeats.unwrap_or(REPEATS));
        // Without the tap nothing says when a data source is read.
        let unseen = self.job.data_types.iter().filter(|_| self.job.plain);
        let _lookups = Vec::from_iter(unseen.map(|data_type| self.gateway.look_up(data_type, Value::Null)));
        let (start, started, cpu_before) = (self.clock.now(), Instant::now(), all_cpu_time());

        let ran = self.run_commands(&step, &commands, &env, &tap).await;
        let (virtual_time, wall_time) = (self.clock.now() - start, started.elapsed());
        let closed = tap.close(accepting).await;
        let mut traffic = self.gateway.end();
        let catalogue = self.gateway.catalogue();
        alteration::assess(&mut traffic.exchanges, &catalogue);
        self.gateway.settle();
        let plan = File::open(self.root.join("stdout")).map(|file| planned_changes(BufReader::new(file)));
        let output = self.take_output();
        let ((calls, deaths), (succeeded, mut stop)) = (closed?, ran?);
        if !succeeded {
            self.check_room()?;
        }
        if let Some(stop) = &mut stop {
            let printed = stop.cli_dump.take().or_else(|| dump_in(&output));
            stop.cli_dump = printed.filter(|_| deaths.is_empty());
        }
        let mut trace = StepTrace {
            succeeded,
            output,
            debug_log: take_end(&self.root.join("debug.log"), LONGEST_LOG),
            state_before,
            plan: plan.unwrap_or_default(),
            stop,
            calls,
            deaths,
            races: self.take_races(),
            drifts,
            providers: self.job.providers_in(&step).map(|it| it.binary.clone()).collect(),
            traffic,
            start,
            virtual_time,
            wall_time,
            cpu_time: all_cpu_time() - cpu_before,
            clock_failure: self.clock.failure(),
            state: self.all_instances(&step).await,
            objects: Some(self.gateway.objects().await),
        };
        thinness::assess(&mut trace, &catalogue);
        Ok(trace)
    }

    fn write_variables(&self, step: &Step) -> Result<()> {
        let variables = self.variables(&serde_json::json!(step.variables));
        fs::write(self.root.join(VARIABLES), variables.to_string()).or_machine("cannot write variables")
    }

    fn variables(&self, written: &Value) -> Value {
        match written {
            Value::String(text) => self.with_cluster(text).into(),
            Value::Array(items) => items.iter().map(|item| self.variables(item)).collect(),
            Value::Object(fields) => fields.iter().map(|(name, it)| (name, self.variables(it))).collect(),
            other => other.clone(),
        }
    }

    /// A command that failed on a full disk may not even have been able to say so.
    fn check_room(&self) -> Result<()> {
        match nix::sys::statvfs::statvfs(&self.root) {
            Ok(disk) if disk.blocks() > 0 && disk.blocks_available() * disk.fragment_size() < LEAST_ROOM => {
                Err(Error::machine("the run has no space left for its files")
                    .remedy(format!(
                        "the sandbox holds {} GiB, or half of the memory if that is less; without it, free some room in TMPDIR",
                        MOST_BYTES >> 30
                    )))
            }
            _ => Ok(()),
        }
    }

    async fn enter_stage(&mut self, step: &Step) -> Result<()> {
        let stage = step.config.clone().or(self.stage.clone()).unwrap_or_default();
        if self.stage.as_ref() == Some(&stage) {
            return Ok(());
        }
        self.workspace.install(&self.job.stages[&stage])?;
        self.stage = Some(stage);
        let mut init =
            self.spawn(&["init", "-no-color", "-input=false"].map(String::from), &self.env(step))?;
        let status = timeout(REAL_TIME, init.wait()).await.or_machine("`init` does not end")?;
        let output = self.take_output();
        if status.or_internal("cannot wait for the CLI")?.success() {
            return Ok(());
        }
        self.check_room()?;
        let errors = output.find("Error").map_or(&*output, |start| &output[start..]);
        let cli = &self.job.cli;
        Err(Error::input(format!(
            "{} {} cannot initialise the configuration:\n{}",
            cli.name,
            cli.version,
            errors.trim()
        )))
    }

    pub(super) fn variable_flags(&self, step: &Step) -> Vec<String> {
        let scenario = self.root.join(&self.job.stages[&PathBuf::new()].dir).join(&self.job.work);
        let files = step.var_files.iter().map(|file| scenario.join(file)).chain([self.root.join(VARIABLES)]);
        files.map(|file| format!("-var-file={}", file.display())).collect()
    }

    async fn commands(&self, step: &Step, state: &str) -> Result<Vec<Vec<String>>> {
        let (state, objects) = match step.address {
            Some(_) => (state::instances(state), self.gateway.objects().await),
            None => Default::default(),
        };
        arguments::of(step, self.variable_flags(step), &self.root.join("plan"), &state, &objects)
    }

    pub(super) fn cli(&self, arguments: &[String], env: &[(String, String)]) -> Command {
        let mut cli = Command::new(self.root.join("bin").join(&self.job.cli.name));
        cli.args(arguments).current_dir(&self.workspace.dir).env_clear().envs(env.iter().cloned());
        cli.stdin(Stdio::null()).kill_on_drop(true);
        cli
    }

    fn spawn(&self, arguments: &[String], env: &[(String, String)]) -> Result<Child> {
        let append = |name| File::options().create(true).append(true).open(self.root.join(name));
        let spawn = || {
            // `show -json` prints the plan a second time.
            let stdout = if arguments[0] == "show" { Stdio::null() } else { append("stdout")?.into() };
            self.cli(arguments, env).stdout(stdout).stderr(append("stderr")?).spawn()
        };
        spawn().or_machine(format!("cannot start {}", self.job.cli.name))
    }

    fn take_output(&self) -> String {
        ["stdout", "stderr"].map(|name| take_end(&self.root.join(name), LONGEST_OUTPUT)).concat()
    }

    /// Says whether they all succeeded, and whether they had to be stopped.
    async fn run_commands(
        &self,
        step: &Step,
        commands: &[Vec<String>],
        env: &[(String, String)],
        tap: &Tap,
    ) -> Result<(bool, Option<Stop>)> {
        let virtual_time = step.budget.stop_after_time.unwrap_or(VIRTUAL_TIME);
        let real_time = step.budget.stop_after_real_time.unwrap_or(REAL_TIME);
        let mut exhausted = std::pin::pin!(async {
            tokio::select! {
                () = self.clock.sleep(virtual_time) => Ok(Limit::VirtualTime(virtual_time)),
                () = sleep(real_time) => Ok(Limit::RealTime(real_time)),
                alarm = self.gateway.alarm() => match alarm {
                    Alarm::Repeats(count) => Ok(Limit::Repeats(count)),
                    Alarm::Failed(error) => Err(error),
                },
                () = tap.failure() => Err(Error::internal("the tap failed")),
            }
        });
        for arguments in commands {
            let mut cli = self.spawn(arguments, env)?;
            self.clock.watch(cli.id().unwrap_or_default(), Role::Bystander);
            tokio::select! {
                biased;
                limit = &mut exhausted => {
                    let at = self.clock.now();
                    let _real_wait = self.clock.hold();
                    let log = wrapper_log(&self.root.join("tmp"));
                    stop(&mut cli, tap).await;
                    let cli_dump = log.and_then(|log| dump_in(&std::io::read_to_string(log).ok()?));
                    return Ok((false, Some(Stop { limit: limit?, at, cli_dump })));
                }
                status = cli.wait() => match status.or_internal("cannot wait for the CLI")? {
                    status if status.success() => {}
                    status if status.signal() == Some(libc::SIGKILL) => return Err(killed(&self.job.cli.name)),
                    _ => return Ok((false, None)),
                },
            }
        }
        Ok((true, None))
    }
}

fn dump_in(text: &str) -> Option<String> {
    crash_start(text.as_bytes()).map(|start| text[start..].into())
}

/// Before 1.1, Terraform's standard error goes to a temporary file that it removes as it ends. This opens that
/// file at its present end.
fn wrapper_log(tmp: &Path) -> Option<File> {
    let mut entries = fs::read_dir(tmp).ok()?.flatten();
    let log = entries.find(|entry| entry.file_name().as_encoded_bytes().starts_with(b"terraform-log"))?;
    let mut log = File::open(log.path()).ok()?;
    log.seek(SeekFrom::End(0)).ok().map(|_| log)
}

/// Ends the providers first, so that the CLI can still write its state. Whatever has to be ended is made to
/// dump its goroutines.
async fn stop(cli: &mut Child, tap: &Tap) {
    let Some(pid) = cli.id() else { return };
    if tap.stop() && timeout(GRACE, cli.wait()).await.is_ok() {
        return;
    }
    // Before 1.1, Terraform does its work in a child of itself.
    let program = |pid: u32| fs::read_link(format!("/proc/{pid}/exe")).ok();
    let family = descendants(pid);
    signal(
        family.iter().copied().find(|child| program(*child) == program(pid)).unwrap_or(pid),
        Signal::SIGQUIT,
    );
    let _ = timeout(GRACE, cli.wait()).await;
    for member in family {
        signal(member, Signal::SIGKILL);
    }
    let _ = cli.kill().await;
}
