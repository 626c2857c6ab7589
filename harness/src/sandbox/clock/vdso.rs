//! Shifts the monotonic clock of another process, by patching its private copy of the vDSO.
//!
//! Wall time stays as it is: shifting it would skew request signatures and expire tokens.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use object::{Object, ObjectSymbol};

/// Replaces `clock_gettime`. The offset in nanoseconds follows it, at [`OFFSET_AT`].
#[rustfmt::skip]
const STUB: [u8; 50] = [
    0xb8, 0xe4, 0, 0, 0,                   // mov eax, SYS_clock_gettime
    0x0f, 0x05,                            // syscall
    0x83, 0xff, 0x01,                      // cmp edi, CLOCK_MONOTONIC
    0x75, 0x25,                            // jne done
    0x48, 0x69, 0x06, 0, 0xca, 0x9a, 0x3b, // imul rax, [rsi], 1e9
    0x48, 0x03, 0x46, 0x08,                // add rax, [rsi + 8]
    0x48, 0x03, 0x05, 0x1a, 0, 0, 0,       // add rax, [offset]
    0x31, 0xd2,                            // xor edx, edx
    0xb9, 0, 0xca, 0x9a, 0x3b,             // mov ecx, 1e9
    0x48, 0xf7, 0xf1,                      // div rcx
    0x48, 0x89, 0x06,                      // mov [rsi], rax
    0x48, 0x89, 0x56, 0x08,                // mov [rsi + 8], rdx
    0x31, 0xc0,                            // xor eax, eax
    0xc3,                                  // done: ret
];
const OFFSET_AT: u64 = 56;
const ROOM: u64 = 64;

/// Where the patch goes, relative to the start of the vDSO, which is the same in every process.
#[derive(Clone, Copy)]
pub(super) struct Site {
    function: u64,
    stub: u64,
}

impl Site {
    pub fn find() -> Result<Self, String> {
        if !cfg!(target_arch = "x86_64") {
            return Err("it needs x86-64".into());
        }
        let (start, end) = mapping(std::process::id()).map_err(|cause| cause.to_string())?;
        let mut image = vec![0; (end - start) as usize];
        File::open("/proc/self/mem")
            .and_then(|memory| memory.read_exact_at(&mut image, start))
            .map_err(|cause| format!("cannot read the vDSO ({cause})"))?;
        let elf = object::File::parse(&*image).map_err(|cause| format!("cannot read the vDSO ({cause})"))?;
        let function = elf.dynamic_symbols().find(|symbol| symbol.name() == Ok("__vdso_clock_gettime"));
        let stub = end - start - ROOM;
        match function {
            Some(function) if image[stub as usize..].iter().all(|&byte| byte == 0) => {
                Ok(Self { function: function.address(), stub })
            }
            _ => Err("this kernel's vDSO has no room for it".into()),
        }
    }
}

fn mapping(pid: u32) -> io::Result<(u64, u64)> {
    let maps = fs::read_to_string(format!("/proc/{pid}/maps"))?;
    let range = |line: &str| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        Some((u64::from_str_radix(start, 16).ok()?, u64::from_str_radix(end, 16).ok()?))
    };
    let line = maps.lines().find(|line| line.ends_with("[vdso]"));
    line.and_then(range).ok_or_else(|| io::Error::other("the process has no vDSO"))
}

/// A process whose clock can be moved.
pub(super) struct Shifted {
    memory: File,
    offset_address: u64,
    offset: Duration,
}

impl Shifted {
    /// No thread of the process may be running.
    pub fn install(pid: u32, site: Site) -> io::Result<Self> {
        let (start, _) = mapping(pid)?;
        let memory = File::options().read(true).write(true).open(format!("/proc/{pid}/mem"))?;
        memory.write_all_at(&STUB, start + site.stub)?;
        let distance = (site.stub - site.function - 5) as u32;
        memory.write_all_at(&[&[0xe9], &distance.to_le_bytes()[..]].concat(), start + site.function)?;
        Ok(Self { memory, offset_address: start + site.stub + OFFSET_AT, offset: Duration::ZERO })
    }

    pub fn advance(&mut self, by: Duration) -> io::Result<()> {
        self.offset += by;
        self.memory.write_all_at(&(self.offset.as_nanos() as u64).to_le_bytes(), self.offset_address)
    }

    /// The `timespec` at an address of the process.
    pub fn timespec(&self, address: u64) -> io::Result<Duration> {
        let mut fields = [[0; 8]; 2];
        self.memory.read_exact_at(fields.as_flattened_mut(), address)?;
        let [seconds, nanos] = fields.map(u64::from_le_bytes);
        Ok(Duration::from_secs(seconds).saturating_add(Duration::from_nanos(nanos)))
    }
}
