//! Breakpoints in an unmodified Go provider: where its functions are, and the tracer that hears of each hit.

pub(super) mod elf;
pub(super) mod memory;
pub(super) mod table;
mod tracer;

use std::io;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;

use tracer::Tracer;
pub(super) use tracer::Trap;

use crate::sandbox::processes::parent;

/// Something that watches all the processes of one provider, one after another or at once.
pub(crate) trait Probe: Send + Sync {
    /// Sets its breakpoints in a process that is traced and has shaken hands.
    fn arm(&self, pid: u32) -> io::Result<()>;
    /// Where the thread goes on, if the breakpoint is one of its own.
    fn hit(&self, pid: u32, trap: Trap) -> Option<u64>;
    /// Hears that a process has ended.
    fn forget(&self, pid: u32);
    /// Hears why a process runs without it.
    fn fail(&self, reason: String);
}

#[derive(Clone, Default)]
pub(crate) struct Probes(pub Vec<Arc<dyn Probe>>);

/// Why this machine cannot trace a provider, if it cannot.
pub(crate) fn unavailable() -> Option<String> {
    let attempt = || {
        // It ends when its input closes.
        let mut child = Command::new("/bin/sh").env_clear().stdin(Stdio::piped()).spawn()?;
        match Tracer::attach(child.id()) {
            Ok(tracer) => tracer.follow(|| drop(child.stdin.take()), |_| None),
            Err(cause) => child.wait().and(Err(cause)),
        }
    };
    // A thread of its own has no other children for the tracer to hear of.
    std::thread::spawn(attempt).join().expect("the attempt does not panic").err().map(|it| cannot_trace(&it))
}

fn cannot_trace(cause: &io::Error) -> String {
    format!("this machine cannot trace a child process with ptrace ({cause})")
}

/// That a process has ended is no failure of a probe.
fn fail(probe: &dyn Probe, pid: u32, reason: String) {
    if parent(pid).is_some() {
        probe.fail(reason);
    }
}

impl Probes {
    /// Waits for a child as [`Child::wait`] does, and traces it meanwhile if there is a probe. The calling thread must have
    /// started no process. `attached` is called when the child is ready for [`Self::arm`].
    pub(super) fn follow(&self, child: &mut Child, attached: impl FnOnce()) -> io::Result<ExitStatus> {
        let pid = child.id();
        if !self.0.is_empty() {
            match Tracer::attach(pid) {
                Ok(tracer) => {
                    let status =
                        tracer.follow(attached, |trap| self.0.iter().find_map(|it| it.hit(pid, trap)));
                    self.0.iter().for_each(|probe| probe.forget(pid));
                    return status;
                }
                Err(cause) => self.0.iter().for_each(|probe| fail(&**probe, pid, cannot_trace(&cause))),
            }
        }
        drop(attached);
        child.wait()
    }

    pub(super) fn arm(&self, pid: u32) {
        for probe in &self.0 {
            if let Err(cause) = probe.arm(pid) {
                fail(&**probe, pid, format!("cannot set breakpoints in the provider ({cause})"));
            }
            // It may have ended, and have been forgotten, before it was armed.
            if parent(pid).is_none() {
                probe.forget(pid);
            }
        }
    }
}
