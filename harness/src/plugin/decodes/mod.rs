//! The types into which an unmodified Go provider decodes the replies that are marked for that.

mod site;
mod types;

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use site::Site;

use super::probes::memory::{INT3, Memory};
use super::probes::{Probe, Trap};
use crate::cloud::model::learnt::Learnt;
use crate::cloud::model::marks::{self, Decoder};

pub(crate) struct Decodes {
    site: Site,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    processes: BTreeMap<u32, Memory>,
    /// A provider decodes far more than replies, so the breakpoint is set only while a marked one is out.
    is_watching: bool,
    seen: Vec<(usize, Arc<Learnt>)>,
    /// By the address of the type in the file.
    shapes: HashMap<u64, Option<Arc<Learnt>>>,
    failure: Option<String>,
}

impl Decodes {
    pub fn of(binary: &Path) -> Result<Arc<Self>, String> {
        Ok(Arc::new(Self { site: Site::find(binary)?, state: Mutex::default() }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it holds the decodes")
    }

    /// Why a process ran unwatched, if one did.
    pub fn failure(&self) -> Option<String> {
        self.state().failure.clone()
    }

    fn set(&self, memory: &Memory, is_armed: bool) -> io::Result<()> {
        let byte = if is_armed { INT3 } else { self.site.first_byte };
        memory.file.write_all_at(&[byte], self.site.address.wrapping_add(memory.shift))
    }

    fn note(&self, state: &mut State, pid: u32, trap: Trap) -> Option<()> {
        let memory = state.processes.get(&pid)?;
        let [decoder, type_address, destination] = self.site.arguments(trap, memory)?;
        let [text, length] = memory.words(decoder)?;
        let mark = marks::read(&memory.bytes(text, marks::LENGTH.min(length as usize))?)?;
        for (way, address) in
            types::destinations(memory, self.site.is_since_1_17, [type_address, destination])
        {
            let read = || types::read(memory, self.site.is_since_1_17, address).map(Arc::new);
            if let Some(shape) = state.shapes.entry(address.wrapping_sub(memory.shift)).or_insert_with(read) {
                state.seen.push((mark, if way.is_empty() { shape.clone() } else { shape.at(&way).into() }));
            }
        }
        Some(())
    }
}

impl Decoder for Decodes {
    fn watch(&self, is_watching: bool) {
        let state = &mut *self.state();
        if std::mem::replace(&mut state.is_watching, is_watching) != is_watching {
            for memory in state.processes.values() {
                // This fails only for a process that has just ended.
                let _ = self.set(memory, is_watching);
            }
        }
    }

    fn take(&self) -> Vec<(usize, Arc<Learnt>)> {
        std::mem::take(&mut self.state().seen)
    }
}

impl Probe for Decodes {
    fn arm(&self, pid: u32) -> io::Result<()> {
        let memory = Memory::open(pid, self.site.entry, [(self.site.address, self.site.first_byte)])?;
        let state = &mut *self.state();
        self.set(&memory, state.is_watching)?;
        state.processes.insert(pid, memory);
        Ok(())
    }

    fn hit(&self, pid: u32, trap: Trap) -> Option<u64> {
        let state = &mut *self.state();
        let shift = state.processes.get(&pid)?.shift;
        if trap.address != self.site.address.wrapping_add(shift) {
            return None;
        }
        self.note(state, pid, trap);
        Some(self.site.destination(trap).wrapping_add(shift))
    }

    fn forget(&self, pid: u32) {
        self.state().processes.remove(&pid);
    }

    fn fail(&self, reason: String) {
        self.state().failure.get_or_insert(reason);
    }
}
