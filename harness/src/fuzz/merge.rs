//! Joins the output folders of several shards.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::corpus::Corpus;
use super::summary::{Mode, Summary};
use super::whole::subject_name;
use super::{CORPUS, reached};
use crate::base::error::{Context, Error, Result};
use crate::base::scratch::Scratch;
use crate::scenario::{Scenario, create_output_folder};

fn aims(summary: &Summary) -> impl Iterator<Item = String> {
    summary.types.iter().map(|it| subject_name(&it.name, it.mode == Mode::Data))
}

pub(crate) fn merge(inputs: &[PathBuf], out: &Path, warn: &dyn Fn(&str)) -> Result<Summary> {
    let summaries = inputs.iter().map(|input| Summary::read(input)).collect::<Result<Vec<_>>>()?;
    if Summary::read(out).is_ok() {
        return Err(Error::input(format!("{} holds the results of another run", out.display()))
            .remedy("give --out a new folder"));
    }
    let (mut merged, mut best) = (Summary::default(), Vec::<(super::summary::Reported, &PathBuf)>::new());
    merged.whole_provider = summaries.iter().all(|summary| summary.whole_provider);
    merged.provider_block = summaries.iter().any(|summary| summary.provider_block);
    merged.examples = summaries.iter().any(|summary| summary.examples);
    let owned: HashSet<String> = summaries.iter().flat_map(aims).collect();
    for (summary, input) in summaries.into_iter().zip(inputs) {
        // Each shard of a whole provider has inherited all types' entries, and only their owner has kept them true.
        let own: HashSet<String> = aims(&summary).collect();
        let is_stale = |aim: &str| owned.contains(aim) && !own.contains(aim);
        Corpus::at(&out.join(CORPUS)).absorb(&Corpus::at(&input.join(CORPUS)), is_stale, warn)?;
        merged.cases += summary.cases;
        merged.provider_cpu_seconds += summary.provider_cpu_seconds;
        merged.harness_cpu_seconds += summary.harness_cpu_seconds;
        merged.sweep_left += summary.sweep_left;
        merged.unexamined += summary.unexamined;
        merged.wall_seconds = merged.wall_seconds.max(summary.wall_seconds);
        merged.search_seconds = merged.search_seconds.max(summary.search_seconds);
        (merged.seed, merged.binaries, merged.flags) = (summary.seed, summary.binaries, summary.flags);
        merged.interrupted |= summary.interrupted;
        merged.partial |= summary.partial;
        merged.unchecked.extend(summary.unchecked);
        merged.coverage = summary.coverage.or(merged.coverage);
        merged.fixed.extend(summary.fixed);
        for share in summary.schemas {
            match merged.schemas.iter_mut().find(|other| other.resource == share.resource) {
                Some(other) => {
                    other.never_applied.retain(|name| share.never_applied.contains(name));
                    other.applied = other.attributes - other.never_applied.len();
                }
                None => merged.schemas.push(share),
            }
        }
        merged.types.extend(summary.types);
        for reported in summary.findings {
            match best.iter_mut().find(|(other, _)| other.finding.is_same_bug(&reported.finding)) {
                Some(other) if reported.rank() < other.0.rank() => *other = (reported, input),
                Some(_) => {}
                None => best.push((reported, input)),
            }
        }
    }
    merged.types.sort_by_cached_key(|it| (it.name.clone(), it.mode, Reverse(it.reach)));
    merged.types.dedup_by(|one, other| (&one.name, one.mode) == (&other.name, other.mode));
    for (mut reported, input) in best {
        // The folder may have moved since it was written, as an artefact does.
        let within: Vec<_> = reported.scenario.iter().rev().take(2).collect();
        let scenario =
            Scenario::load(&within.into_iter().rev().fold(input.clone(), |path, part| path.join(part)))?;
        create_output_folder(out)?;
        let copy = Scratch::within(out).or_machine("cannot copy a scenario")?;
        scenario.save(copy.path())?;
        std::fs::copy(
            scenario.dir.join(crate::scenario::FILE_NAME),
            copy.path().join(crate::scenario::FILE_NAME),
        )
        .or_machine("cannot copy a scenario")?;
        reported.place(copy.path(), out)?;
        merged.findings.push(reported);
    }
    for known in [&mut merged.fixed, &mut merged.unchecked] {
        known.sort();
        known.dedup();
        known.retain(|known| merged.findings.iter().all(|reported| !known.covers(&reported.identity())));
    }
    merged.unchecked.retain(|known| !merged.fixed.contains(known));
    if let (Some(coverage), Some(count)) = (&mut merged.coverage, reached::merge(inputs, out)?) {
        coverage.reached = count;
    }
    merged.publish(out)?;
    Corpus::at(&out.join(CORPUS)).mark_reported(&merged.findings)?;
    Ok(merged)
}
