//! What the threads of a process are waiting for, read from `/proc`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::time::Duration;

use crate::sandbox::processes::ids_in;

// System call numbers on x86-64, the only place where the clock runs.
const READ: u64 = 0;
const POLL: u64 = 7;
const NANOSLEEP: u64 = 35;
const RECVFROM: u64 = 45;
const WAIT4: u64 = 61;
const FUTEX: u64 = 202;
const EPOLL_WAIT: u64 = 232;
const WAITID: u64 = 247;
const EPOLL_PWAIT: u64 = 281;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Wait {
    /// Running, or in a system call that ends by itself.
    Busy,
    /// In the short sleep that Go's monitor thread takes before it looks for work.
    Napping,
    Untimed,
    /// Until a timeout, which is in the `timespec` at this address.
    Futex(u64),
    /// Until a timeout of this length, counted from the start of the wait.
    Poll(Duration),
}

/// Reads a line of `/proc/PID/task/TID/syscall`. `is_stream` says whether a descriptor is a pipe or socket.
fn parse(line: &str, is_stream: impl Fn(u64) -> bool) -> Wait {
    let mut fields = line.split_ascii_whitespace();
    let Some(Ok(number)) = fields.next().map(str::parse::<u64>) else { return Wait::Busy };
    let mut args = [0; 4];
    for (arg, field) in args.iter_mut().zip(fields) {
        *arg = u64::from_str_radix(field.trim_start_matches("0x"), 16).unwrap_or(0);
    }
    let millis = |arg: u64| match u64::try_from(arg as i32) {
        Ok(millis) => Wait::Poll(Duration::from_millis(millis)),
        Err(_) => Wait::Untimed,
    };
    match number {
        // A read of a file waits for the disk, not for anybody's timer.
        READ if is_stream(args[0]) => Wait::Untimed,
        RECVFROM | WAIT4 | WAITID => Wait::Untimed,
        NANOSLEEP => Wait::Napping,
        POLL => millis(args[2]),
        EPOLL_WAIT | EPOLL_PWAIT => millis(args[3]),
        FUTEX => match (args[1] as i32 & libc::FUTEX_CMD_MASK, args[3]) {
            (libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET, 0) => Wait::Untimed,
            (libc::FUTEX_WAIT, timeout) => Wait::Futex(timeout),
            _ => Wait::Busy,
        },
        _ => Wait::Busy,
    }
}

pub(super) struct Thread {
    pid: u32,
    syscall: File,
    schedstat: File,
}

impl Thread {
    fn open(pid: u32, tid: u32) -> std::io::Result<Self> {
        let open = |name| File::open(format!("/proc/{pid}/task/{tid}/{name}"));
        Ok(Self { pid, syscall: open("syscall")?, schedstat: open("schedstat")? })
    }

    pub fn wait(&self) -> std::io::Result<Wait> {
        let mut line = [0; 192];
        let length = self.syscall.read_at(&mut line, 0)?;
        let is_stream = |fd| {
            let target = fs::read_link(format!("/proc/{}/fd/{fd}", self.pid)).unwrap_or_default();
            !target.is_absolute() && !target.as_os_str().is_empty()
        };
        Ok(parse(str::from_utf8(&line[..length]).unwrap_or(""), is_stream))
    }

    /// A value that changes whenever the thread runs.
    pub fn progress(&self) -> [u8; 64] {
        let mut line = [0; 64];
        let _ = self.schedstat.read_at(&mut line, 0);
        line
    }
}

/// The threads of one process, whose files stay open from one look to the next.
#[derive(Default)]
pub(super) struct Threads(pub BTreeMap<u32, Thread>);

impl Threads {
    /// Catches up with threads that have begun or ended, and says whether there were any.
    pub fn refresh(&mut self, pid: u32) -> bool {
        let mut tids = ids_in(&format!("/proc/{pid}/task"));
        tids.sort_unstable();
        if self.0.keys().eq(&tids) {
            return false;
        }
        let mut known = std::mem::take(&mut self.0);
        let mut thread = |tid| known.remove(&tid).or_else(|| Thread::open(pid, tid).ok());
        self.0 = tids.into_iter().filter_map(|tid| Some((tid, thread(tid)?))).collect();
        true
    }
}

pub(super) fn check_support() -> Result<(), String> {
    let pid = std::process::id();
    let own = Thread::open(pid, pid).and_then(|thread| thread.wait().map(|_| thread));
    let own = own.map_err(|cause| format!("/proc does not show what threads wait for ({cause})"))?;
    if own.progress().starts_with(b"0 0 0") {
        return Err("the kernel keeps no scheduler statistics".into());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_wait_for_somebody_else_or_for_a_timer_is_idle() {
        for (line, wait) in [
            ("running", Wait::Busy),
            ("-1 0x7ffd 0x46e", Wait::Busy),
            ("202 0xc0 0x80 0x0 0x0 0x0 0x0", Wait::Untimed),
            ("202 0xc0 0x80 0x0 0xc000123 0x0 0x0", Wait::Futex(0xc000123)),
            ("202 0xc0 0x89 0x0 0xc000123 0x0 0x0", Wait::Busy),
            ("281 0x4 0x7f 0x80 0xffffffffffffffff 0x0", Wait::Untimed),
            ("281 0x4 0x7f 0x80 0x2710 0x0", Wait::Poll(Duration::from_secs(10))),
            ("0 0x3 0x7f 0x80 0x0", Wait::Untimed),
            ("0 0x4 0x7f 0x80 0x0", Wait::Busy),
            ("74 0x4 0x0 0x0 0x0", Wait::Busy),
        ] {
            assert_eq!(parse(line, |fd| fd == 3), wait, "{line}");
        }
    }
}
