//! The numbered basic blocks of the code that serves some resource types.

use std::collections::HashMap;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

use super::leaders::{Code, is_guard};
use super::scope::{Own, is_initialiser, package, service, short_name};
use crate::plugin::probes::elf::Elf;
use crate::plugin::probes::table::Table;

/// Blocks are numbered by address, and so alike in every process for one binary and one set of types.
pub(crate) struct Blocks {
    /// The address of the program's first instruction, which shows how far a process has moved the rest.
    pub(super) entry: u64,
    pub(super) file: File,
    /// How far the code's addresses are from its offsets in the file.
    pub(super) file_shift: u64,
    pub(super) addresses: Vec<u64>,
    /// The byte of each block that a breakpoint replaces.
    pub(super) first_bytes: Vec<u8>,
    functions: Vec<(Box<str>, Range<u32>)>,
    /// Each run of blocks that belong to one service, or to none, with the number of that service.
    pub(super) runs: Vec<(Range<u32>, Option<Service>)>,
}

/// The number of a package such as `internal/service/eks`, with all below it.
pub(crate) type Service = u32;

impl Blocks {
    pub fn of(binary: &Path, resource_types: &[String]) -> Result<Self, String> {
        Self::read(binary, resource_types)
            .map_err(|reason| format!("cannot find the code of {}: {reason}", binary.display()))
    }

    fn read(binary: &Path, resource_types: &[String]) -> Result<Self, String> {
        let mut table = Table::read(Elf::open(binary)?)?;
        let (mut own, mut guards) = (Own::new(table.module()), Vec::new());
        for function in 0..table.functions {
            let name = table.name(function)?;
            own.consider(function, name);
            if is_guard(name) {
                guards.push(table.addresses(function)?.start);
            }
        }
        let entry = table.elf.entry;
        let mut blocks = Self {
            entry,
            file: File::open(binary).map_err(|cause| cause.to_string())?,
            file_shift: table.text.address.wrapping_sub(table.text.offset),
            addresses: Vec::new(),
            first_bytes: Vec::new(),
            functions: Vec::new(),
            runs: Vec::new(),
        };
        let mut services = HashMap::<String, Service>::new();
        let (mut agrees, mut covered) = (false, 0);
        for function in own.serving(resource_types, &mut table)? {
            // Assembly may hold data, and the compiler's wrappers are nobody's code.
            if !table.file(function)?.ends_with(".go") || is_initialiser(table.name(function)?) {
                continue;
            }
            let Range { start, end } = table.addresses(function)?;
            if start < covered || end <= start || !table.text.holds(start) || !table.text.holds(end - 1) {
                return Err("its table of functions is damaged".into());
            }
            covered = end;
            let bytes = table.elf.read(table.text.offset + (start - table.text.address), end - start)?;
            let Some(code) = Code::decode(&bytes, start, &guards) else { continue };
            agrees = agrees || code.calls_a_guard();
            let (first, leaders) = (blocks.len() as u32, code.leaders());
            blocks.first_bytes.extend(leaders.iter().map(|leader| bytes[(leader - start) as usize]));
            blocks.addresses.extend(leaders);
            let (name, last) = (table.name(function)?, blocks.len() as u32);
            blocks.functions.push((short_name(name).into(), first..last));
            let next = services.len() as Service;
            let service = service(package(name)).map(|name| *services.entry(name.into()).or_insert(next));
            match blocks.runs.last_mut().filter(|(_, other)| *other == service) {
                Some((run, _)) => run.end = last,
                None => blocks.runs.push((first..last, service)),
            }
        }
        if blocks.addresses.is_empty() {
            return Err("none of its functions belongs to a provider's own module".into());
        }
        // Nearly every Go function can grow its stack. If none seems to, the addresses are off.
        agrees.then_some(blocks).ok_or_else(|| "its table of functions does not match its code".into())
    }

    pub fn len(&self) -> usize {
        self.addresses.len()
    }

    /// The short name of each function, such as `eks.resourceClusterRead`, and the numbers of its blocks.
    /// The first of them is the function's entry.
    pub fn functions(&self) -> impl Iterator<Item = (&str, Range<u32>)> {
        self.functions.iter().map(|(name, blocks)| (&**name, blocks.clone()))
    }

    /// A large provider's names take more memory than its blocks.
    pub fn without_names(self) -> Self {
        Self { functions: Vec::new(), ..self }
    }

    pub(super) fn service_of(&self, block: u32) -> Option<Service> {
        self.runs.get(self.runs.partition_point(|(run, _)| run.end <= block))?.1
    }

    pub(super) fn at(&self, address: u64) -> Option<u32> {
        self.addresses.binary_search(&address).ok().map(|block| block as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(binary: &Path) -> String {
        Blocks::of(binary, &[]).err().expect("it is no provider")
    }

    #[test]
    fn a_script_is_refused_by_name() {
        let script = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&script, "#!/bin/sh\n").unwrap();
        let name = script.path().display();
        let expected = format!("cannot find the code of {name}: it is not an ELF executable for x86-64");
        assert_eq!(refusal(script.path()), expected);
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    fn a_program_in_another_language_is_refused() {
        assert!(refusal(Path::new("/bin/sh")).contains("it has no table of Go functions"));
    }
}
