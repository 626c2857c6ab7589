//! Where the basic blocks of a compiled Go function start.

use std::collections::BTreeSet;

use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, MemorySize, Mnemonic};

/// Whether the compiler calls this function when the stack is short or one of its own checks fails.
pub(super) fn is_guard(name: &str) -> bool {
    const GUARDS: [&str; 6] =
        ["morestack", "panicIndex", "panicSlice", "panicBounds", "panicdivide", "panicshift"];
    name.strip_prefix("runtime.").is_some_and(|name| GUARDS.iter().any(|guard| name.starts_with(guard)))
}

/// Go's compiler puts no data among instructions, so decoding in a line finds every one and nothing else.
pub(super) struct Code<'a> {
    instructions: Vec<Instruction>,
    /// The addresses of the functions that [`is_guard`] names, in order.
    guards: &'a [u64],
}

impl<'a> Code<'a> {
    /// Gives nothing for bytes that are not all instructions.
    pub fn decode(bytes: &[u8], address: u64, guards: &'a [u64]) -> Option<Self> {
        let instructions: Vec<_> =
            Decoder::with_ip(64, bytes, address, DecoderOptions::NONE).into_iter().collect();
        (!instructions.iter().any(Instruction::is_invalid)).then_some(Self { instructions, guards })
    }

    pub fn calls_a_guard(&self) -> bool {
        self.instructions.iter().any(|instruction| self.is_guard_call(instruction))
    }

    fn is_guard_call(&self, instruction: &Instruction) -> bool {
        instruction.is_call_near() && self.guards.binary_search(&instruction.near_branch_target()).is_ok()
    }

    fn target(&self, branch: &Instruction) -> Option<usize> {
        self.instructions.binary_search_by_key(&branch.near_branch_target(), Instruction::ip).ok()
    }

    fn run_end(&self, start: usize) -> Option<&Instruction> {
        self.instructions[start..].iter().find(|instruction| instruction.flow_control() != FlowControl::Next)
    }

    /// Whether the code here leads straight to a guard, at most by way of a lone jump.
    fn is_stub(&self, start: usize) -> bool {
        let jump = self.instructions.get(start).filter(|first| first.is_jmp_short_or_near());
        let start = jump.and_then(|jump| self.target(jump)).unwrap_or(start);
        self.run_end(start).is_some_and(|end| self.is_guard_call(end))
    }

    /// The address of each block, in order. Branches on the size of the stack and on the phase of the
    /// garbage collector start no block, since the same input does not always take them the same way.
    pub fn leaders(&self) -> Vec<u64> {
        let (mut leaders, mut collector) = (BTreeSet::from([0]), BTreeSet::new());
        // What follows each jump, up to the end of any padding. A jump table may lead there.
        let mut after_jumps = Vec::new();
        let mut tests_collector = false;
        for (index, instruction) in self.instructions.iter().enumerate() {
            match instruction.flow_control() {
                FlowControl::ConditionalBranch => {
                    let ways = self.target(instruction).into_iter().chain([index + 1]);
                    if std::mem::take(&mut tests_collector) {
                        collector.extend(ways);
                    } else if !ways.clone().any(|way| self.is_stub(way)) {
                        leaders.extend(ways);
                    }
                }
                FlowControl::UnconditionalBranch | FlowControl::IndirectBranch | FlowControl::Return => {
                    let is_code = |next: &usize| self.instructions[*next].mnemonic() != Mnemonic::Nop;
                    let next = (index + 1..self.instructions.len()).find(is_code);
                    after_jumps.extend(next.map(|next| index + 1..=next));
                }
                _ => tests_collector |= tests_write_barrier(instruction),
            }
        }
        for padded in after_jumps {
            let is_known = leaders.range(padded.clone()).chain(collector.range(padded.clone())).count() > 0;
            leaders.extend(Some(*padded.end()).filter(|start| !is_known && !self.is_stub(*start)));
        }
        let leaders = leaders.into_iter().filter_map(|index| self.instructions.get(index));
        leaders.filter(|first| first.mnemonic() != Mnemonic::Int3).map(Instruction::ip).collect()
    }
}

/// `cmp dword [runtime.writeBarrier], 0`. A stripped binary does not name the variable, but Go code seldom
/// has another global of 32 bits.
fn tests_write_barrier(instruction: &Instruction) -> bool {
    instruction.mnemonic() == Mnemonic::Cmp
        && instruction.is_ip_rel_memory_operand()
        && matches!(instruction.memory_size(), MemorySize::UInt32 | MemorySize::Int32)
        && instruction.try_immediate(1).is_ok_and(|value| value == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn leaders(code: &str) -> Option<Vec<u64>> {
        Code::decode(&hex::decode(code.replace(' ', "")).unwrap(), 0, &[0x100]).map(|code| code.leaders())
    }

    #[test]
    fn both_ways_of_a_branch_are_blocks_and_padding_is_not() {
        // test rax, rax; je 6; ret; ret; int3; int3
        assert_eq!(leaders("4885c0 7401 c3 c3 cc cc"), Some(vec![0, 5, 6]));
    }

    #[test]
    fn growing_the_stack_is_no_block() {
        // cmp rsp, [r14+16]; jbe 7; ret; call 0x100; jmp 0
        assert_eq!(leaders("493b6610 7601 c3 e8f4000000 ebf2"), Some(vec![0]));
    }

    #[test]
    fn a_write_barrier_is_no_block() {
        // cmp dword [rip+0x1000], 0; jne 10; ret; call 0x200; jmp 9
        assert_eq!(leaders("833d0010000000 7501 c3 e8f1010000 ebf8"), Some(vec![0]));
    }

    #[test]
    fn no_block_starts_inside_an_instruction_or_in_data() {
        // je 3; mov eax, 0; ret
        assert_eq!(leaders("7401 b800000000 c3"), Some(vec![0, 2]));
        assert_eq!(leaders("c3 0606"), None);
    }
}
