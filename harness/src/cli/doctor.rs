//! `provoke doctor`.

use std::fs::File;
use std::process::{Command, Stdio};

use console::style;
use indicatif::HumanBytes;
use nix::sys::ptrace;
use nix::sys::statvfs::{FsFlags, statvfs};
use nix::unistd::Pid;
use serde_json::{Value, json};

use super::{Console, Exit};
use crate::base::error::{Context, Error, Result};
use crate::base::json::FORMAT;
use crate::cloud::moto::{self, Installation};
use crate::report::text;
use crate::sandbox::{self, HOW_TO_GET_NAMESPACES, clock};
use crate::store::Store;

/// The newest aws provider needs this much while its archive is being unpacked.
const ROOM: u64 = 2 << 30;

const EXAMPLES: &str = "\
Examples:
  provoke doctor
  provoke doctor --json";

/// Say what works on this machine, and how to mend what does not
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {}

enum Health {
    Ok(String),
    /// provoke runs without it, and does less.
    Limited(Error),
}

/// An `Err` is something without which provoke cannot start from an empty cache.
type Check = Result<Health>;

fn limited(what: String, remedy: &str) -> Health {
    Health::Limited(Error::machine(what).remedy(remedy))
}

pub(super) fn main(console: &Console) -> Exit {
    let store = console.store();
    let with_store = |check: fn(&Store) -> Check| store.as_ref().map_err(Error::clone).and_then(check);
    let checks: [(&str, &dyn Fn() -> Check); _] = [
        ("namespaces", &namespaces),
        ("clock", &clock),
        ("ptrace", &ptrace),
        ("disk", &|| with_store(disk)),
        ("downloads", &|| with_store(downloads)),
        ("moto", &moto),
    ];
    let mut entries: Vec<Value> = Vec::new();
    for (name, check) in checks {
        let explain = |error: Error| (error.to_string(), error.its_remedy().map(String::from));
        let (status, (detail, remedy)) = match check() {
            Ok(Health::Ok(detail)) => (style("ok").green(), (detail, None)),
            Ok(Health::Limited(error)) => (style("limited").yellow(), explain(error)),
            Err(error) => (style("broken").red(), explain(error)),
        };
        console.print(&format!("{name:10}  {status:7}  {}\n", text::line(&detail, 1000)));
        if let Some(remedy) = &remedy {
            console.print(&format!("{:21}{remedy}\n", ""));
        }
        let status = status.force_styling(false).to_string();
        entries.push(json!({"name": name, "status": status, "detail": detail, "remedy": remedy}));
    }
    let is_broken = entries.iter().any(|entry| entry["status"] == "broken");
    console.json(&json!({"format": FORMAT, "checks": entries}));
    if is_broken { Exit::Skipped } else { Exit::Fine }
}

fn namespaces() -> Check {
    Ok(match sandbox::namespaces_forbidden()? {
        None => Health::Ok("runs get a network and a file system of their own".into()),
        Some(cause) => limited(
            format!(
                "{cause}, so runs are steered by a proxy, and Kubernetes providers and decoys are skipped"
            ),
            HOW_TO_GET_NAMESPACES,
        ),
    })
}

fn clock() -> Check {
    Ok(match clock::unavailable() {
        None => Health::Ok("the providers' sleeps can be skipped".into()),
        Some(reason) => limited(
            format!("runs wait in real time: {reason}"),
            "use an x86-64 Linux with a distribution's own kernel, in a virtual machine if need be",
        ),
    })
}

fn ptrace() -> Check {
    // It waits for a layout that never comes.
    let mut child = Command::new(std::env::current_exe().or_machine("cannot find the provoke command")?)
        .args([sandbox::SUBCOMMAND, sandbox::PROBE])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .or_machine("cannot start a process")?;
    let memory = File::options().read(true).write(true).open(format!("/proc/{}/mem", child.id()));
    let traced =
        memory.and_then(|_| Ok(ptrace::seize(Pid::from_raw(child.id() as i32), ptrace::Options::empty())?));
    let _ = (child.kill(), child.wait());
    Ok(match traced {
        Ok(()) => Health::Ok("a provider can be traced, for the clock and for coverage".into()),
        Err(cause) => limited(
            format!("a child process cannot be traced ({cause}), which the clock and coverage need"),
            "run `sudo sysctl kernel.yama.ptrace_scope=1`, or start Docker with `--cap-add SYS_PTRACE`",
        ),
    })
}

fn disk(store: &Store) -> Check {
    let (dir, shown) = (store.cache_dir(), store.cache_dir().display());
    let elsewhere = |what: String| {
        Error::machine(what).remedy("set PROVOKE_CACHE_DIR to a folder where you can write and run programs")
    };
    tempfile::tempfile_in(dir).map_err(|cause| elsewhere(format!("cannot write to {shown}: {cause}")))?;
    tempfile::tempfile().map_err(|cause| {
        Error::machine(format!("cannot write a temporary file: {cause}"))
            .remedy("set TMPDIR to a folder that you can write to")
    })?;
    let disk = statvfs(dir).map_err(|cause| elsewhere(format!("cannot measure {shown}: {cause}")))?;
    if disk.flags().contains(FsFlags::ST_NOEXEC) {
        return Err(elsewhere(format!("{shown} is mounted noexec")));
    }
    let free = disk.blocks_available().saturating_mul(disk.fragment_size());
    let detail = format!("{} free for the cache in {shown}", HumanBytes(free));
    Ok(match free {
        ROOM.. => Health::Ok(detail),
        _ => limited(
            format!("only {detail}, and the largest providers need {}", HumanBytes(ROOM)),
            "run `provoke cache prune`, or set PROVOKE_CACHE_DIR to a folder on a larger disk",
        ),
    })
}

fn downloads(store: &Store) -> Check {
    Ok(match store.reaches_channel()? {
        true => {
            Health::Ok("conda-forge answers; provider registries are left to the CLI, and not checked".into())
        }
        false => limited("only the cache and local builds are used".into(), "unset PROVOKE_OFFLINE"),
    })
}

fn moto() -> Check {
    Ok(match Installation::find()? {
        Some(found) => Health::Ok(format!("serves the other AWS services, on {}", found.python.display())),
        None => limited("scenarios of format 1 get only EKS of AWS".into(), moto::HOW_TO_GET),
    })
}
