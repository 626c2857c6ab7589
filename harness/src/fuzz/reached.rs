//! The coverage report: one line for each function, with a mark for each of its blocks.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::corpus::write_whole;
use crate::base::error::Result;

const FILE: &str = "coverage.tsv";
const HEADING: &str = "function\treached\tblocks\tmap\n";

fn write_rows(out: &Path, rows: &[(String, Vec<bool>)]) -> Result<u32> {
    let (mut text, mut total) = (HEADING.to_string(), 0);
    for (function, blocks) in rows {
        let reached = blocks.iter().filter(|reached| **reached).count();
        let map: String = blocks.iter().map(|reached| if *reached { '#' } else { '.' }).collect();
        text += &format!("{function}\t{reached}\t{}\t{map}\n", blocks.len());
        total += reached as u32;
    }
    write_whole(&out.join(FILE), &text).map(|()| total)
}

/// `functions` gives each name with the number after that of its last block.
pub(super) fn write(out: &Path, functions: &[(String, u32)], is_reached: &[bool]) -> Result<()> {
    let starts = [0].into_iter().chain(functions.iter().map(|(_, end)| *end));
    let row = |((name, end), start): (&(String, u32), u32)| {
        (name.clone(), is_reached[start as usize..*end as usize].to_vec())
    };
    write_rows(out, &functions.iter().zip(starts).map(row).collect::<Vec<_>>()).map(drop)
}

/// For each package of the report in `out`, how many blocks were reached, and how many it has.
pub(super) fn by_package(out: &Path) -> BTreeMap<String, (u64, u64)> {
    let mut packages = BTreeMap::<String, (u64, u64)>::new();
    for line in fs::read_to_string(out.join(FILE)).unwrap_or_default().lines().skip(1) {
        if let [function, reached, blocks, _] = line.split('\t').collect::<Vec<_>>()[..] {
            let sums = packages.entry(function.split('.').next().unwrap_or_default().into()).or_default();
            *sums = (sums.0 + reached.parse().unwrap_or(0), sums.1 + blocks.parse().unwrap_or(0));
        }
    }
    packages
}

/// Joins the reports of one build, and says how many blocks they reach together.
pub(super) fn merge(inputs: &[PathBuf], out: &Path) -> Result<Option<u32>> {
    let mut merged: Vec<(String, Vec<bool>)> = Vec::new();
    for text in inputs.iter().filter_map(|input| fs::read_to_string(input.join(FILE)).ok()) {
        let row = |line: &str| {
            Some((
                line.split('\t').next()?.into(),
                line.rsplit('\t').next()?.chars().map(|it| it == '#').collect(),
            ))
        };
        let rows: Vec<(String, Vec<bool>)> = text.lines().skip(1).filter_map(row).collect();
        if merged.is_empty() {
            merged = rows;
            continue;
        }
        for ((_, all), (_, own)) in merged.iter_mut().zip(rows).filter(|(all, own)| all.0 == own.0) {
            for (all, own) in all.iter_mut().zip(own) {
                *all |= own;
            }
        }
    }
    if merged.is_empty() { Ok(None) } else { write_rows(out, &merged).map(Some) }
}
