//! The memory of a running process.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;

pub(in crate::plugin) const INT3: u8 = 0xcc;

pub(in crate::plugin) struct Memory {
    /// Stays with the program that it was opened on, even if the process ends and its id is used again.
    pub file: File,
    /// How far the code is from the addresses in its file.
    pub shift: u64,
}

impl Memory {
    /// `entry` is the address of the program's first instruction in its file, and `sample` are some bytes of its code.
    /// Fails unless the process has those bytes.
    pub fn open(pid: u32, entry: u64, sample: impl IntoIterator<Item = (u64, u8)>) -> io::Result<Self> {
        let vector = fs::read(format!("/proc/{pid}/auxv"))?;
        let words: Vec<u64> = vector.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word)).collect();
        let loaded = words.as_chunks().0.iter().find(|[key, _]| *key == libc::AT_ENTRY);
        let shift = loaded.ok_or(io::ErrorKind::UnexpectedEof)?[1].wrapping_sub(entry);
        let file = File::options().read(true).write(true).open(format!("/proc/{pid}/mem"))?;
        let memory = Self { file, shift };
        for (address, expected) in sample {
            if memory.array(address.wrapping_add(shift)) != Some([expected]) {
                return Err(io::Error::other("it runs another program than the one that was read"));
            }
        }
        Ok(memory)
    }

    pub fn bytes(&self, address: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.file.read_exact_at(&mut bytes, address).ok().map(|()| bytes)
    }

    pub fn array<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        self.file.read_exact_at(&mut bytes, address).ok().map(|()| bytes)
    }

    pub fn words<const N: usize>(&self, address: u64) -> Option<[u64; N]> {
        let bytes = self.bytes(address, 8 * N)?;
        Some(std::array::from_fn(|at| u64::from_ne_bytes(bytes.as_chunks().0[at])))
    }
}
