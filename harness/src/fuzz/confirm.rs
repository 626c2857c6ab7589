//! Runs a finding's scenario through the real CLI. Where the executor and the CLI disagree, the CLI is right.

use std::fs;
use std::path::Path;

use super::draft::{Draft, Style};
use crate::drive::drive;
use crate::error::{Context, ErrorKind, Result};
use crate::oracle::Finding;
use crate::oracle::belief::Belief;
use crate::oracle::outcome::Outcome;
use crate::run::Options;
use crate::scenario::{Expect, FILE_NAME, Kind, Scenario};
use crate::scratch::Scratch;
use crate::store::Store;

/// A finding that shows in only some runs is run this often, to give its rate.
const RUNS_FOR_A_RATE: u32 = 5;

pub(super) struct Confirmation {
    /// The scenario, ready to be moved into place.
    pub folder: Scratch,
    /// As the CLI shows it, if it does.
    pub finding: Finding,
    pub belief: Belief,
    pub runs: u32,
    pub reproduced: u32,
}

/// Whether the CLI's finding is the one that the executor saw. Only a crash is named alike by both.
fn is_like(seen: &Finding, shown: &Finding) -> bool {
    // A finding that has a step comes from the run without faults, and so from the CLI itself.
    if !seen.step.is_empty() {
        return (seen.kind, &seen.signature) == (shown.kind, &shown.signature);
    }
    let resource_type = |finding: &Finding| finding.signature.split(['.', ' ']).next().map(String::from);
    seen.kind == shown.kind
        && match seen.kind {
            Kind::Panic => seen.signature == shown.signature,
            Kind::Stall => shown.evidence.iter().any(|line| line.starts_with(crate::oracle::stall::STOPPED)),
            Kind::SlowPath => true,
            _ => resource_type(seen) == resource_type(shown),
        }
}

fn save(scenario: &Scenario, heading: &str) -> Result<()> {
    let file = scenario.dir.join(FILE_NAME);
    fs::write(&file, format!("{heading}{}", scenario.to_hcl()))
        .or_machine(format!("cannot write {}", file.display()))
}

/// Ends the scenario at the step that shows `finding`, and expects it there.
fn expect(scenario: &mut Scenario, finding: &Finding, belief: Belief) -> Result<()> {
    let last =
        scenario.steps.iter().position(|step| step.name == finding.step).unwrap_or(scenario.steps.len() - 1);
    scenario.steps.truncate(last + 1);
    let special = |character: char| r"\+*?()|[]{}^$".contains(character);
    let pattern =
        finding.signature.chars().map(|it| if special(it) { format!("[{it}]") } else { it.into() }).collect();
    let is_simple = !finding.signature.contains(['\\', '[', ']', '^']);
    let matches = Some(if is_simple { pattern } else { regex::escape(&finding.signature) });
    scenario.steps[last].expects = vec![Expect { kind: Some(finding.kind), matches }];
    scenario.title = format!("{}: {}", finding.kind, finding.signature);
    save(scenario, &format!("# Found by `provoke fuzz`. It {belief}.\n"))
}

/// `scratch` is a folder on the file system where the scenario will stay.
pub(super) fn confirm(
    draft: &Draft,
    options: &Options,
    store: &Store,
    scratch: &Path,
) -> Result<Option<Confirmation>> {
    // A scenario that the CLI refuses is one that does not confirm.
    let run =
        |dir: &Path| match Scenario::load(dir).and_then(|scenario| drive(&scenario, options, store, &())) {
            Err(error) if error.kind() == ErrorKind::Input => Ok(None),
            outcome => outcome.map(Some),
        };
    let (seen, mut runs, mut last) = (&draft.symptom.finding, 0, None);
    let mut written: Vec<(String, u64)> = Vec::new();
    for style in [Style::Bare, Style::Pruned, Style::Exact] {
        let folder = Scratch::within(scratch).or_machine("cannot write a scenario")?;
        let Some(mut scenario) = draft.write(style, folder.path())? else { continue };
        let files = walkdir::WalkDir::new(folder.path())
            .into_iter()
            .flatten()
            .filter_map(|entry| entry.metadata().ok());
        let fingerprint = (scenario.to_hcl(), files.map(|metadata| metadata.len()).sum());
        if written.contains(&fingerprint) {
            continue;
        }
        written.push(fingerprint);
        save(&scenario, "")?;
        runs += 1;
        let outcome = run(folder.path())?;
        let alike = outcome.iter().flat_map(Outcome::findings).filter(|shown| is_like(seen, shown));
        let (Some(shown), Some(outcome)) =
            (alike.min_by_key(|shown| shown.signature != seen.signature), &outcome)
        else {
            expect(&mut scenario, seen, draft.symptom.belief)?;
            last = Some(Confirmation {
                folder,
                finding: seen.clone(),
                belief: draft.symptom.belief,
                runs,
                reproduced: 0,
            });
            continue;
        };
        let belief = outcome
            .trace
            .steps
            .iter()
            .map(|step| Belief::of(&step.traffic.exchanges))
            .max()
            .unwrap_or(Belief::NoFault);
        expect(&mut scenario, shown, belief)?;
        let mut confirmation =
            Confirmation { folder, finding: shown.clone(), belief, runs: 1, reproduced: 1 };
        while confirmation.runs < 2
            || (confirmation.reproduced < confirmation.runs && confirmation.runs < RUNS_FOR_A_RATE)
        {
            confirmation.runs += 1;
            confirmation.reproduced +=
                u32::from(run(confirmation.folder.path())?.is_some_and(|outcome| outcome.is_met()));
        }
        return Ok(Some(confirmation));
    }
    Ok(last)
}
