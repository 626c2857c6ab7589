//! What the Go linker leaves in every binary, stripped or not: the table of functions and the module's name.

use std::ops::Range;

use super::elf::{Elf, Section};

/// The table is in the first of these that exists. An external linker merges it into the last.
const SECTIONS: [&str; 3] = [".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"];
/// Where `runtime.moduledata` holds the address of the first Go function.
const MODULE_TEXT: u64 = 176;

/// Each is named for the first release that has it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Go2,
    Go16,
    Go18,
}

impl Layout {
    /// A table starts with a magic number, and the sizes of the shortest instruction and of a pointer.
    fn of(header: &[u8]) -> Option<Self> {
        match header {
            [0xfb, 0xff, 0xff, 0xff, 0, 0, 1, 8, ..] => Some(Self::Go2),
            [0xfa, 0xff, 0xff, 0xff, 0, 0, 1, 8, ..] => Some(Self::Go16),
            [0xf0 | 0xf1, 0xff, 0xff, 0xff, 0, 0, 1, 8, ..] => Some(Self::Go18),
            _ => None,
        }
    }
}

/// Functions are numbered in the order of their addresses. The fields are offsets in the file.
pub(in crate::plugin) struct Table {
    pub elf: Elf,
    pub text: Section,
    pub functions: u64,
    layout: Layout,
    /// What the addresses of functions are relative to.
    base: u64,
    index: u64,
    records: u64,
    names: u64,
    file_numbers: u64,
    file_names: u64,
    pc_values: u64,
}

impl Table {
    pub fn read(mut elf: Elf) -> Result<Self, String> {
        let text = elf.section(".text").ok_or("it has no .text section")?;
        let (start, layout) =
            find(&mut elf)?.ok_or("it has no table of Go functions in a layout that provoke knows")?;
        let functions = elf.offset(start + 8)?;
        let (base, index, records, [names, file_numbers, file_names, pc_values]) = if layout == Layout::Go2 {
            let file_numbers = start + elf.u32(start + 16 + functions * 16 + 8)?;
            (0, start + 16, start, [start, file_numbers, start, start])
        } else {
            let (base, parts) = match layout {
                Layout::Go18 => (text_start(&mut elf, start, &text)?, start + 32),
                _ => (0, start + 24),
            };
            let mut part = |number: u64| elf.offset(parts + 8 * number).map(|offset| start + offset);
            (base, part(4)?, part(4)?, [part(0)?, part(1)?, part(2)?, part(3)?])
        };
        Ok(Self {
            elf,
            text,
            functions,
            layout,
            base,
            index,
            records,
            names,
            file_numbers,
            file_names,
            pc_values,
        })
    }

    /// The index holds two words for each function: its address, and the place of its record.
    fn word(&mut self, number: u64) -> Result<u64, String> {
        match self.layout {
            Layout::Go18 => self.elf.u32(self.index + 4 * number),
            _ => self.elf.u64(self.index + 8 * number),
        }
    }

    /// One of the 32-bit fields that follow the address in a function's record.
    fn field(&mut self, function: u64, number: u64) -> Result<u64, String> {
        let address_size = if self.layout == Layout::Go18 { 4 } else { 8 };
        let record = self.word(2 * function + 1)?;
        self.elf.u32(record.saturating_add(self.records + address_size + 4 * number))
    }

    pub fn addresses(&mut self, function: u64) -> Result<Range<u64>, String> {
        let (start, end) = (self.word(2 * function)?, self.word(2 * function + 2)?);
        Ok(self.base.saturating_add(start)..self.base.saturating_add(end))
    }

    pub fn name(&mut self, function: u64) -> Result<&str, String> {
        let name = self.names + self.field(function, 0)?;
        self.elf.string(name)
    }

    /// The source file of the function's first instruction, or nothing.
    pub fn file(&mut self, function: u64) -> Result<&str, String> {
        let values = self.field(function, 4)?;
        // The first value is a zigzag-encoded step up from -1.
        let step = varint(self.elf.peek(self.pc_values + values)?).0;
        let Some(number) = (step / 2).checked_sub(1).filter(|_| values != 0) else { return Ok("") };
        let unit = if self.layout == Layout::Go2 { 0 } else { self.field(function, 7)? };
        match self.elf.u32(self.file_numbers + 4 * (unit + number))? {
            0xffff_ffff => Ok(""),
            name => self.elf.string(self.file_names + name),
        }
    }

    /// The path of the main module. A binary from before Go 1.13, or built without modules, has none.
    pub fn module(&mut self) -> Option<String> {
        let elf = &mut self.elf;
        let header = elf.section(".go.buildinfo")?.offset;
        let is_inline = elf.peek(header).ok()?.get(15)? & 2 != 0;
        let info = if is_inline {
            let (version, size) = varint(elf.peek(header + 32).ok()?);
            header + 32 + size + version
        } else {
            let mut follow = |pointer| elf.u64(pointer).ok().and_then(|address| elf.locate(address));
            follow(header + 24).and_then(follow)?
        };
        module_in(&String::from_utf8_lossy(elf.peek(info).ok()?)).map(String::from)
    }
}

fn module_in(build_info: &str) -> Option<&str> {
    let module = build_info.split_once("\nmod\t")?.1.split_once('\t')?.0;
    // Go's stand-in for the module of a program that is built from a list of files.
    (module != "command-line-arguments").then_some(module)
}

fn find(elf: &mut Elf) -> Result<Option<(u64, Layout)>, String> {
    let Some(section) = SECTIONS.iter().find_map(|name| elf.section(name)) else { return Ok(None) };
    for start in (section.offset..section.offset + section.size).step_by(8) {
        if let Some(layout) = Layout::of(elf.peek(start)?)
            && (1..section.size / 8).contains(&elf.u64(start + 8)?)
        {
            return Ok(Some((start, layout)));
        }
    }
    Ok(None)
}

/// From Go 1.26 on, only the module's data says where Go's code starts. An external linker puts C before it.
fn text_start(elf: &mut Elf, table: u64, text: &Section) -> Result<u64, String> {
    let in_table = elf.u64(table + 24)?;
    let in_module = elf.section(".go.module").and_then(|module| elf.u64(module.offset + MODULE_TEXT).ok());
    Ok([in_table].into_iter().chain(in_module).find(|start| text.holds(*start)).unwrap_or(text.address))
}

/// A number of up to 35 bits, and how many bytes it takes.
fn varint(bytes: &[u8]) -> (u64, u64) {
    let size = bytes.iter().take(5).position(|byte| byte & 0x80 == 0).map_or(0, |last| last + 1);
    (bytes[..size].iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)), size as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_needs_no_slash_in_its_name() {
        for module in ["a.com/terraform-provider-x/v2", "terraform-provider-hashicups", "hashicups"] {
            assert_eq!(module_in(&format!("path\t{module}\nmod\t{module}\t(devel)\t\n")), Some(module));
        }
        assert_eq!(module_in("path\tcommand-line-arguments\nmod\tcommand-line-arguments\t(devel)\t\n"), None);
        assert_eq!(module_in("path\tcommand-line-arguments\ndep\thashicups\t(devel)\t\n"), None);
    }
}
