//! The process tree and its costs, as `/proc` shows them.

use std::fs;
use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, kill};
use nix::sys::time::TimeValLike;
use nix::unistd::Pid;

/// The remedy for a listener that cannot take a connection.
pub(crate) const MORE_FILES: &str = "raise the limit on open files, with `ulimit -n`";

/// The entries of a folder in `/proc` that are numbers: processes, or threads.
pub(crate) fn ids_in(dir: &str) -> Vec<u32> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

/// The parent of a process, unless the process has ended.
pub(crate) fn parent(pid: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|state| *state != "Z")?;
    fields.next()?.parse().ok()
}

/// Every live process below `ancestor`, parents first.
pub(crate) fn descendants(ancestor: u32) -> Vec<u32> {
    let parents: Vec<(u32, u32)> =
        ids_in("/proc").into_iter().filter_map(|pid| Some((pid, parent(pid)?))).collect();
    let mut found = vec![ancestor];
    let mut next = 0;
    while let Some(&current) = found.get(next) {
        found.extend(parents.iter().filter(|(_, parent)| *parent == current).map(|(pid, _)| pid));
        next += 1;
    }
    found.split_off(1)
}

/// Sends a signal to a process that may have ended already.
pub(crate) fn signal(pid: u32, signal: Signal) {
    let _ = kill(Pid::from_raw(pid as i32), signal);
}

/// From now on this thread, and all that it starts, does not take the processor from another when it wakes. A provider and
/// its caller then switch less often.
pub(crate) fn run_as_batch() {
    // SAFETY: the parameters are plain numbers, and outlive the call. If it fails, the work only costs more.
    unsafe { libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed()) };
}

/// The CPU time of this process, or of the children that it has waited for.
pub(crate) fn cpu_time(who: UsageWho) -> Duration {
    let micros =
        getrusage(who).map_or(0, |usage| (usage.user_time() + usage.system_time()).num_microseconds());
    Duration::from_micros(micros as u64)
}

/// The bytes of memory that a live process holds, apart from its mapped files.
pub(crate) fn private_memory(pid: u32) -> Option<u64> {
    status_field(pid, "RssAnon:")?
        .trim_end_matches(" kB")
        .parse::<u64>()
        .ok()
        .map(|kilobytes| kilobytes << 10)
}

pub(crate) fn status_field(pid: u32, name: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix(name)).map(|value| value.trim().into())
}

/// For a process that got a SIGKILL which provoke did not send.
pub(crate) fn killed(what: &str) -> crate::Error {
    crate::Error::machine(format!("{what} was killed"))
        .remedy("the usual cause is that the machine ran out of memory")
}

/// Gives the system back what this process has freed, which the allocator would keep.
pub(crate) fn release_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}
