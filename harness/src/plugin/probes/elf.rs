//! Reads pieces of an executable that may be too large to hold in memory.
//!
//! The headers are read here because general ELF readers refuse a file whose section 0 is damaged, as it is
//! in conda-forge's builds.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

const PAGE: u64 = 8 << 10;
/// Pages overlap by this much, so that a record or a name is whole in the page where it starts.
const OVERLAP: u64 = 1 << 10;
const CACHED_PAGES: usize = 512;
const X86_64: u16 = 62;
const TRUNCATED: &str = "it ends before its tables do";

#[derive(Clone)]
pub(in crate::plugin) struct Section {
    name: String,
    pub address: u64,
    pub offset: u64,
    pub size: u64,
}

impl Section {
    pub fn holds(&self, address: u64) -> bool {
        self.address != 0 && address.checked_sub(self.address).is_some_and(|within| within < self.size)
    }
}

pub(in crate::plugin) struct Elf {
    file: File,
    length: u64,
    pages: Vec<(u64, Vec<u8>)>,
    sections: Vec<Section>,
    pub entry: u64,
}

impl Elf {
    pub fn open(path: &Path) -> Result<Self, String> {
        let file = File::open(path).map_err(|cause| cause.to_string())?;
        let length = file.metadata().map_err(|cause| cause.to_string())?.len();
        let pages = vec![(u64::MAX, Vec::new()); CACHED_PAGES];
        let mut elf = Self { file, length, pages, sections: Vec::new(), entry: 0 };
        if elf.array(0) != Ok(*b"\x7fELF\x02\x01") || elf.u16(18)? != X86_64 {
            return Err("it is not an ELF executable for x86-64".into());
        }
        elf.entry = elf.u64(24)?;
        let headers = elf.offset(40)?;
        let header = |index: u16| headers + 64 * u64::from(index);
        let names = header(elf.u16(62)?);
        let names = elf.offset(names + 24)?;
        for at in (1..elf.u16(60)?).map(header) {
            let name = names + elf.u32(at)?;
            let name = elf.string(name)?.to_owned();
            let (address, offset, size) = (elf.u64(at + 16)?, elf.u64(at + 24)?, elf.u64(at + 32)?);
            if offset.saturating_add(size) <= length {
                elf.sections.push(Section { name, address, offset, size });
            }
        }
        Ok(elf)
    }

    pub fn section(&self, name: &str) -> Option<Section> {
        self.sections.iter().find(|section| section.name == name).cloned()
    }

    /// Where in the file an address lies.
    pub fn locate(&self, address: u64) -> Option<u64> {
        let section = self.sections.iter().find(|section| section.holds(address))?;
        Some(section.offset + (address - section.address))
    }

    pub fn read(&self, offset: u64, length: u64) -> Result<Vec<u8>, String> {
        if offset.saturating_add(length) > self.length {
            return Err(TRUNCATED.into());
        }
        let mut bytes = vec![0; length as usize];
        self.file.read_exact_at(&mut bytes, offset).map_err(|cause| cause.to_string())?;
        Ok(bytes)
    }

    /// At least [`OVERLAP`] bytes, unless the file ends sooner.
    pub fn peek(&mut self, offset: u64) -> Result<&[u8], String> {
        if offset >= self.length {
            return Err(TRUNCATED.into());
        }
        let page = offset / PAGE;
        let slot = page as usize % CACHED_PAGES;
        if self.pages[slot].0 != page {
            let start = page * PAGE;
            self.pages[slot] = (page, self.read(start, (PAGE + OVERLAP).min(self.length - start))?);
        }
        Ok(&self.pages[slot].1[(offset % PAGE) as usize..])
    }

    /// Text that ends with a zero byte. That of a generic function may be cut short.
    pub fn string(&mut self, offset: u64) -> Result<&str, String> {
        let bytes = self.peek(offset)?;
        let bytes = &bytes[..bytes.len().min(OVERLAP as usize)];
        let bytes = std::ffi::CStr::from_bytes_until_nul(bytes).map_or(bytes, |text| text.to_bytes());
        Ok(str::from_utf8(bytes).unwrap_or_else(|_| bytes.utf8_chunks().next().map_or("", |c| c.valid())))
    }

    fn array<const N: usize>(&mut self, offset: u64) -> Result<[u8; N], String> {
        self.peek(offset)?.first_chunk().copied().ok_or_else(|| TRUNCATED.into())
    }

    fn u16(&mut self, offset: u64) -> Result<u16, String> {
        Ok(u16::from_le_bytes(self.array(offset)?))
    }

    /// Widened, because nearly every such number is added to an offset.
    pub fn u32(&mut self, offset: u64) -> Result<u64, String> {
        Ok(u32::from_le_bytes(self.array(offset)?).into())
    }

    pub fn u64(&mut self, offset: u64) -> Result<u64, String> {
        Ok(u64::from_le_bytes(self.array(offset)?))
    }

    /// A number that cannot exceed the file's length, which makes sums of such numbers safe.
    pub fn offset(&mut self, offset: u64) -> Result<u64, String> {
        Some(self.u64(offset)?).filter(|value| *value <= self.length).ok_or_else(|| TRUNCATED.into())
    }
}
