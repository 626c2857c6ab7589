//! Writes breakpoints into the code of a running process, and takes them out.

use std::io;
use std::os::unix::fs::FileExt;

use super::Blocks;
use crate::plugin::probes::memory::{INT3, Memory};

const PAGE: u64 = 4096;
/// Keeps the copy of the code small enough for the processor's cache.
const BLOCKS_IN_A_WRITE: usize = 2048;

pub(super) struct Breakpoints {
    pub memory: Memory,
}

impl Breakpoints {
    /// Fails unless the process runs the code that `blocks` describes.
    pub fn open(pid: u32, blocks: &Blocks) -> io::Result<Self> {
        let all = blocks.addresses.iter().copied().zip(blocks.first_bytes.iter().copied());
        Ok(Self { memory: Memory::open(pid, blocks.entry, all.step_by(blocks.len() / 64 + 1))? })
    }

    /// Arms some blocks of a run that has no breakpoint yet, and whose code is therefore as in the file. To read
    /// it from the process would take another fault for each page.
    pub fn arm_run(&self, blocks: &Blocks, which: &[u32]) -> io::Result<()> {
        let address = |block: &u32| blocks.addresses[*block as usize];
        let spans = which.chunk_by(|one, next| address(next) - address(one) < PAGE);
        for span in spans.flat_map(|span| span.chunks(BLOCKS_IN_A_WRITE)) {
            let start = address(&span[0]);
            let mut code = vec![0; (address(&span[span.len() - 1]) - start) as usize + 1];
            blocks.file.read_exact_at(&mut code, start.wrapping_sub(blocks.file_shift))?;
            for block in span {
                code[(address(block) - start) as usize] = INT3;
            }
            self.memory.file.write_all_at(&code, start.wrapping_add(self.memory.shift))?;
        }
        Ok(())
    }

    /// Takes blocks in order. Threads may run meanwhile: only the first byte of an instruction ever changes.
    pub fn set(&self, blocks: &Blocks, which: &[u32], armed: bool) -> io::Result<()> {
        let address = |block: &u32| blocks.addresses[*block as usize].wrapping_add(self.memory.shift);
        for page in which.chunk_by(|one, next| address(one) / PAGE == address(next) / PAGE) {
            let start = address(&page[0]);
            let mut code = vec![0; (address(&page[page.len() - 1]) - start) as usize + 1];
            if page.len() > 1 {
                self.memory.file.read_exact_at(&mut code, start)?;
            }
            for block in page {
                let byte = if armed { INT3 } else { blocks.first_bytes[*block as usize] };
                code[(address(block) - start) as usize] = byte;
            }
            self.memory.file.write_all_at(&code, start)?;
        }
        Ok(())
    }
}
