//! Follows every thread of a child under ptrace.
//!
//! It calls libc itself because nix cannot name real-time signals, which must be passed on like any other.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use libc::{c_int, pid_t};

use crate::sandbox::processes::ids_in;

/// What a breakpoint may look at, of a thread that has stopped at it.
#[derive(Clone, Copy)]
pub(crate) struct Trap {
    pub address: u64,
    pub flags: u64,
    pub stack: u64,
    /// The registers of the first three arguments, in Go's convention.
    pub arguments: [u64; 3],
}

/// Belongs to the thread that made it: the kernel takes requests from no other.
pub(super) struct Tracer {
    pid: u32,
    /// Threads that have not stopped since they were seized, and may be starting one that is not traced.
    unsettled: BTreeSet<pid_t>,
}

/// For the requests whose data is a number.
macro_rules! request {
    ($request:ident, $thread:expr, $data:expr) => {{
        let (thread, data): (pid_t, c_int) = ($thread, $data);
        // SAFETY: these requests touch no memory of this process.
        let result = unsafe { libc::ptrace(libc::$request, thread, 0usize, data as usize) };
        if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }};
}

impl Tracer {
    pub fn attach(pid: u32) -> io::Result<Self> {
        if !cfg!(target_arch = "x86_64") {
            return Err(io::Error::other("it is not x86-64"));
        }
        let mut tracer = Self { pid, unsettled: BTreeSet::new() };
        tracer.seize(pid)?;
        Ok(tracer)
    }

    /// New threads are traced from birth. New processes are not.
    fn seize(&mut self, thread: u32) -> io::Result<()> {
        let thread = thread as pid_t;
        request!(PTRACE_SEIZE, thread, libc::PTRACE_O_TRACECLONE | libc::PTRACE_O_EXITKILL)?;
        // If this fails the thread is ending, which settles it too.
        let _ = request!(PTRACE_INTERRUPT, thread, 0);
        self.unsettled.insert(thread);
        Ok(())
    }

    /// Runs until the child has ended, and reaps it. `attached` is called once every thread is traced.
    /// `hit` hears of each `int3`, and gives the address at which the thread goes on if that is one of its breakpoints.
    pub fn follow(
        mut self,
        attached: impl FnOnce(),
        hit: impl Fn(Trap) -> Option<u64>,
    ) -> io::Result<ExitStatus> {
        let mut attached = Some(attached);
        loop {
            let (thread, status) = wait()?;
            if libc::WIFSTOPPED(status) {
                // This fails only for a thread that was killed meanwhile, whose end comes next.
                let _ = resume(thread, status, &hit);
            } else if thread as u32 == self.pid {
                return Ok(ExitStatus::from_raw(status));
            }
            if self.unsettled.remove(&thread) && self.unsettled.is_empty() {
                for thread in ids_in(&format!("/proc/{}/task", self.pid)) {
                    // This fails for a thread that is traced already.
                    let _ = self.seize(thread);
                }
                if let Some(attached) = attached.take_if(|_| self.unsettled.is_empty()) {
                    attached();
                }
            }
        }
    }
}

/// Hears only of what this thread traces, never of another thread's children. The clock takes it for idle.
fn wait() -> io::Result<(pid_t, c_int)> {
    loop {
        let mut status = 0;
        // SAFETY: `status` outlives the call.
        let thread = unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::__WNOTHREAD) };
        if thread > 0 {
            return Ok((thread, status));
        }
        let cause = io::Error::last_os_error();
        if cause.kind() != io::ErrorKind::Interrupted {
            return Err(cause);
        }
    }
}

fn resume(thread: pid_t, status: c_int, hit: impl Fn(Trap) -> Option<u64>) -> io::Result<()> {
    match (status >> 16, libc::WSTOPSIG(status)) {
        (0, libc::SIGTRAP) if pass_breakpoint(thread, hit)? => request!(PTRACE_CONT, thread, 0),
        (0, signal) => request!(PTRACE_CONT, thread, signal),
        (libc::PTRACE_EVENT_STOP, libc::SIGSTOP | libc::SIGTSTP | libc::SIGTTIN | libc::SIGTTOU) => {
            request!(PTRACE_LISTEN, thread, 0)
        }
        _ => request!(PTRACE_CONT, thread, 0),
    }
}

/// Says whether the trap was one of the breakpoints, and if so puts the thread where it goes on.
#[cfg(target_arch = "x86_64")]
fn pass_breakpoint(thread: pid_t, hit: impl Fn(Trap) -> Option<u64>) -> io::Result<bool> {
    use nix::sys::ptrace::{getregs, getsiginfo, setregs};

    let thread = nix::unistd::Pid::from_raw(thread);
    let mut registers = getregs(thread)?;
    let trap = Trap {
        address: registers.rip.wrapping_sub(1),
        flags: registers.eflags,
        stack: registers.rsp,
        arguments: [registers.rax, registers.rbx, registers.rcx],
    };
    if getsiginfo(thread)?.si_code != libc::SI_KERNEL {
        return Ok(false);
    }
    let Some(next) = hit(trap) else { return Ok(false) };
    registers.rip = next;
    setregs(thread, registers)?;
    Ok(true)
}

#[cfg(not(target_arch = "x86_64"))]
fn pass_breakpoint(_: pid_t, _: impl Fn(Trap) -> Option<u64>) -> io::Result<bool> {
    Ok(false)
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use super::*;

    fn traced(script: &str) -> ExitStatus {
        let script = format!("ulimit -c 0; read go; {script}");
        let mut child = Command::new("sh").args(["-c", &script]).stdin(Stdio::piped()).spawn().unwrap();
        let (pid, mut stdin) = (child.id(), child.stdin.take().unwrap());
        let follow =
            move || Tracer::attach(pid)?.follow(|| writeln!(stdin).unwrap(), |trap| Some(trap.address));
        let status = std::thread::spawn(follow).join().unwrap().unwrap();
        assert!(child.wait().is_err(), "the tracer reaps the child");
        status
    }

    #[test]
    fn signals_and_exit_statuses_are_as_without_the_tracer() {
        assert_eq!(traced("trap 'exit 7' USR1; kill -USR1 $$").code(), Some(7));
        assert_eq!(traced("kill -TRAP $$").signal(), Some(libc::SIGTRAP));
        assert_eq!(traced("kill -40 $$").signal(), Some(40));
    }

    #[test]
    fn the_children_of_a_traced_process_run_untraced() {
        let script = "grep -q 'TracerPid:.[1-9]' /proc/$$/status && grep -q 'TracerPid:.0' /proc/self/status";
        assert_eq!(traced(&format!("{script} && exit 3")).code(), Some(3));
    }

    #[test]
    fn the_tracer_leaves_other_children_alone() {
        let mut other = Command::new("true").spawn().unwrap();
        assert!(traced("sleep 0.05").success());
        assert!(other.wait().unwrap().success());
    }
}
