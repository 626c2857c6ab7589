//! Which basic blocks of an unmodified Go provider have run.
//!
//! Each block that is not yet reached starts with a breakpoint, which its first hit removes. Code that is
//! known therefore runs at full speed.

mod blocks;
mod breakpoints;
mod leaders;
mod scope;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

pub(crate) use blocks::{Blocks, Service};
use breakpoints::Breakpoints;

use super::probes::{Probe, Trap};

/// What all the processes of one provider have reached, one after another or at once.
pub(crate) struct Coverage {
    blocks: Blocks,
    state: Mutex<State>,
}

struct State {
    reached: Vec<bool>,
    new: BTreeSet<u32>,
    processes: BTreeMap<u32, Armed>,
    /// The services whose blocks are watched for, beside those of no service. `None` stands for all.
    focus: Option<Vec<Service>>,
    failure: Option<String>,
}

struct Armed {
    breakpoints: Breakpoints,
    /// The code that has its breakpoints, by service.
    services: BTreeSet<Option<Service>>,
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
        for armed in state.processes.values_mut() {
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
        for Armed { breakpoints, services } in state.processes.values() {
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
}

impl Probe for Coverage {
    /// Sets a breakpoint on every block in focus that is not yet reached.
    fn arm(&self, pid: u32) -> io::Result<()> {
        let armed = Armed { breakpoints: Breakpoints::open(pid, &self.blocks)?, services: BTreeSet::new() };
        let State { reached, processes, focus, .. } = &mut *self.state();
        self.widen(processes.entry(pid).insert_entry(armed).into_mut(), focus, reached)
    }

    /// Two threads may hit one block before it is disarmed.
    fn hit(&self, pid: u32, Trap { address, .. }: Trap) -> Option<u64> {
        let mut state = self.state();
        let shift = state.processes.get(&pid)?.breakpoints.memory.shift;
        let block = self.blocks.at(address.wrapping_sub(shift))?;
        if self.set_reached(&mut state, &[block], true) {
            state.new.insert(block);
        }
        Some(address)
    }

    fn forget(&self, pid: u32) {
        self.state().processes.remove(&pid);
    }

    fn fail(&self, reason: String) {
        self.state().failure.get_or_insert(reason);
    }
}
