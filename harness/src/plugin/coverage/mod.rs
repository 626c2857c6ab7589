//! Which basic blocks of an unmodified Go provider have run.
//!
//! Each block that is not yet reached starts with a breakpoint, which its first hit removes. Code that is
//! known therefore runs at full speed.

mod blocks;
mod breakpoints;
mod elf;
mod leaders;
mod scope;
mod table;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;
mod tracer;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};

pub(crate) use blocks::{Blocks, Service};
use breakpoints::Breakpoints;
use tracer::Tracer;

use crate::sandbox::processes::parent;

/// What all the processes of one provider have reached, one after another or at once.
pub(crate) struct Coverage {
    blocks: Blocks,
    state: Mutex<State>,
}

struct State {
    reached: Vec<bool>,
    new: BTreeSet<u32>,
    /// Each traced process, with its breakpoints once it has shaken hands.
    processes: BTreeMap<u32, Option<Armed>>,
    /// The services whose blocks are watched for, beside those of no service. `None` stands for all.
    focus: Option<Vec<Service>>,
    failure: Option<String>,
}

struct Armed {
    breakpoints: Breakpoints,
    /// The code that has its breakpoints, by service.
    services: BTreeSet<Option<Service>>,
}

/// Why this machine cannot measure coverage, if it cannot.
pub(crate) fn unavailable() -> Option<String> {
    let probe = || {
        // It ends when its input closes.
        let mut child = Command::new("/bin/sh").env_clear().stdin(Stdio::piped()).spawn()?;
        match Tracer::attach(child.id()) {
            Ok(tracer) => tracer.follow(|| drop(child.stdin.take()), |_| false),
            Err(cause) => child.wait().and(Err(cause)),
        }
    };
    // A thread of its own has no other children for the tracer to hear of.
    std::thread::spawn(probe).join().expect("the probe does not panic").err().map(cannot_trace)
}

fn cannot_trace(cause: io::Error) -> String {
    format!("this machine cannot trace a child process with ptrace ({cause})")
}

impl Coverage {
    pub fn new(blocks: Blocks) -> Arc<Self> {
        let reached = vec![false; blocks.len()];
        let state =
            State { reached, new: BTreeSet::new(), processes: BTreeMap::new(), focus: None, failure: None };
        Arc::new(Self { blocks, state: Mutex::new(state) })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it holds the coverage")
    }

    /// The blocks first reached since the last call, in order.
    pub fn take_new(&self) -> Vec<u32> {
        std::mem::take(&mut self.state().new).into_iter().collect()
    }

    /// Stops watching for blocks that were reached elsewhere. Numbers of no block are ignored.
    pub fn mark_reached(&self, blocks: &[u32]) {
        self.set_reached(&mut self.state(), blocks, true);
    }

    /// Watches for blocks again, as if they had never been reached.
    pub fn rearm(&self, blocks: &[u32]) {
        self.set_reached(&mut self.state(), blocks, false);
    }

    /// From now on, watches at least for the blocks of these services, or of all. A breakpoint makes the kernel copy
    /// its page, so arming the whole of a large provider takes about as long as starting it.
    pub fn focus(&self, services: Option<&[Service]>) {
        let state = &mut *self.state();
        if state.focus.as_deref() == services {
            return;
        }
        state.focus = services.map(Vec::from);
        for armed in state.processes.values_mut().flatten() {
            // This fails only for a process that has just ended.
            let _ = self.widen(armed, &state.focus, &state.reached);
        }
    }

    /// Arms what is in focus and is not armed yet.
    fn widen(&self, armed: &mut Armed, focus: &Option<Vec<Service>>, reached: &[bool]) -> io::Result<()> {
        let is_due = |service: &Option<Service>| {
            let is_in_focus =
                service.zip(focus.as_ref()).is_none_or(|(service, focus)| focus.contains(&service));
            is_in_focus && !armed.services.contains(service)
        };
        let due: Vec<_> = self.blocks.runs.iter().filter(|(_, service)| is_due(service)).collect();
        for (run, service) in due {
            armed.services.insert(*service);
            let unreached: Vec<u32> = run.clone().filter(|block| !reached[*block as usize]).collect();
            armed.breakpoints.arm_run(&self.blocks, &unreached)?;
        }
        Ok(())
    }

    /// The services that some blocks belong to.
    pub fn services_of(&self, blocks: &[u32]) -> BTreeSet<Service> {
        blocks.iter().filter_map(|block| self.blocks.service_of(*block)).collect()
    }

    /// Why a process ran without coverage, if one did.
    pub fn failure(&self) -> Option<String> {
        self.state().failure.clone()
    }

    /// Says whether that changed anything.
    fn set_reached(&self, state: &mut State, blocks: &[u32], reached: bool) -> bool {
        let mut changed = blocks.to_vec();
        changed.retain(|block| {
            state
                .reached
                .get_mut(*block as usize)
                .is_some_and(|was| std::mem::replace(was, reached) != reached)
        });
        changed.sort_unstable();
        for Armed { breakpoints, services } in state.processes.values().flatten() {
            let is_armed = |block: &u32| services.contains(&self.blocks.service_of(*block));
            // This fails only for a process that has just ended.
            let _ = breakpoints.set(
                &self.blocks,
                &Vec::from_iter(changed.iter().copied().filter(is_armed)),
                !reached,
            );
        }
        !changed.is_empty()
    }

    /// Waits for a child as [`Child::wait`] does, and traces it meanwhile. The calling thread must have
    /// started no process. `attached` is called when the child is ready for [`Self::arm`].
    pub(super) fn follow(&self, child: &mut Child, attached: impl FnOnce()) -> io::Result<ExitStatus> {
        let pid = child.id();
        let tracer = match Tracer::attach(pid) {
            Ok(tracer) => tracer,
            Err(cause) => {
                self.fail(pid, cannot_trace(cause));
                drop(attached);
                return child.wait();
            }
        };
        self.state().processes.insert(pid, None);
        let status = tracer.follow(attached, |address| self.hit(pid, address));
        self.state().processes.remove(&pid);
        status
    }

    /// Sets a breakpoint on every block in focus that is not yet reached.
    pub(super) fn arm(&self, pid: u32) {
        let armed = Breakpoints::open(pid, &self.blocks).and_then(|breakpoints| {
            let State { reached, processes, focus, .. } = &mut *self.state();
            let Some(process) = processes.get_mut(&pid) else { return Ok(()) };
            self.widen(process.insert(Armed { breakpoints, services: BTreeSet::new() }), focus, reached)
        });
        if let Err(cause) = armed {
            self.fail(pid, format!("cannot set breakpoints in the provider ({cause})"));
        }
    }

    /// That a process has ended is no failure of coverage.
    fn fail(&self, pid: u32, reason: String) {
        if parent(pid).is_some() {
            self.state().failure.get_or_insert(reason);
        }
    }

    /// Says whether the address is that of a block. Two threads may hit one before it is disarmed.
    fn hit(&self, pid: u32, address: u64) -> bool {
        let mut state = self.state();
        let Some(Some(Armed { breakpoints, .. })) = state.processes.get(&pid) else { return false };
        let Some(block) = self.blocks.at(address.wrapping_sub(breakpoints.shift)) else { return false };
        if self.set_reached(&mut state, &[block], true) {
            state.new.insert(block);
        }
        true
    }
}
