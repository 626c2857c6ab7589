//! Where in a Go program all of `encoding/json`'s decoding passes.

use std::path::Path;

use iced_x86::{Decoder, DecoderOptions, Mnemonic, Register};

use crate::plugin::probes::Trap;
use crate::plugin::probes::elf::Elf;
use crate::plugin::probes::memory::Memory;
use crate::plugin::probes::table::Table;

/// Both `Unmarshal` and `Decoder.Decode` call it, with the text and the destination.
const FUNCTION: &str = "encoding/json.(*decodeState).unmarshal";
/// The check of the stack is within this many bytes of the function's start.
const PROLOGUE: u64 = 48;
/// The carry flag and the zero flag, either of which makes `jbe` jump.
const BELOW_OR_EQUAL: u64 = 0x41;

/// The jump that ends the function's check of its stack. The arguments are still untouched there, and a jump is easy to
/// do in the thread's place, so the breakpoint never has to be lifted.
pub(super) struct Site {
    /// The address of the program's first instruction.
    pub entry: u64,
    pub address: u64,
    pub first_byte: u8,
    next: u64,
    target: u64,
    /// Go 1.17 has moved arguments into registers, and has changed how a type holds names.
    pub is_since_1_17: bool,
}

impl Site {
    pub fn find(binary: &Path) -> Result<Self, String> {
        let mut table = Table::read(Elf::open(binary)?)?;
        for function in 0..table.functions {
            if table.name(function)? == FUNCTION {
                let start = table.addresses(function)?.start;
                let offset = table.elf.locate(start).ok_or("its table of functions is damaged")?;
                let code = table.elf.read(offset, PROLOGUE)?;
                return Self::within(&code, start, table.elf.entry)
                    .ok_or_else(|| "its decoder of JSON does not start as provoke expects".into());
            }
        }
        Err("it does not decode with Go's encoding/json, in a form that provoke knows".into())
    }

    fn within(code: &[u8], start: u64, entry: u64) -> Option<Self> {
        let mut is_since_1_17 = false;
        for instruction in Decoder::with_ip(64, code, start, DecoderOptions::NONE) {
            // The present goroutine has had a register of its own for as long as arguments have.
            is_since_1_17 |= instruction.memory_base() == Register::R14;
            if instruction.mnemonic() == Mnemonic::Jbe {
                return Some(Self {
                    entry,
                    address: instruction.ip(),
                    first_byte: code[(instruction.ip() - start) as usize],
                    next: instruction.next_ip(),
                    target: instruction.near_branch_target(),
                    is_since_1_17,
                });
            }
        }
        None
    }

    /// Where the jump leads, as an address in the file.
    pub fn destination(&self, trap: Trap) -> u64 {
        if trap.flags & BELOW_OR_EQUAL == 0 { self.next } else { self.target }
    }

    /// The addresses of the decoder's state, which starts with the text, of the destination's type, and of the destination.
    pub fn arguments(&self, trap: Trap, memory: &Memory) -> Option<[u64; 3]> {
        if self.is_since_1_17 { Some(trap.arguments) } else { memory.words(trap.stack + 8) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(target_arch = "x86_64")]
    fn a_program_in_another_language_has_no_such_place_and_the_reason_is_given() {
        assert!(Site::find(Path::new("/bin/sh")).err().unwrap().contains("it has no table of Go functions"));
    }

    #[test]
    fn the_breakpoint_is_on_the_jump_after_the_check_of_the_stack() {
        // lea r12, [rsp-8]; cmp r12, [r14+16]; jbe +0x100
        let newer = [0x4c, 0x8d, 0x64, 0x24, 0xf8, 0x4d, 0x3b, 0x66, 0x10, 0x0f, 0x86, 0, 1, 0, 0];
        // mov rcx, fs:[-8]; cmp rsp, [rcx+16]; jbe +0x10
        let older =
            [0x64, 0x48, 0x8b, 0x0c, 0x25, 0xf8, 0xff, 0xff, 0xff, 0x48, 0x3b, 0x61, 0x10, 0x76, 0x10];
        for (code, expected) in [(newer, (9, true, 15, 0x10f)), (older, (13, false, 15, 0x1f))] {
            let site = Site::within(&code, 0, 0).unwrap();
            let after = |flags| site.destination(Trap { address: 0, flags, stack: 0, arguments: [0; 3] });
            assert_eq!((site.address, site.is_since_1_17, after(0x202), after(0x203)), expected);
        }
        assert!(Site::within(&[0x90; 8], 0, 0).is_none());
    }
}
