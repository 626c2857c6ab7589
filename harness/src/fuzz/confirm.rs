//! Runs a finding's scenario through the real CLI. Where the executor and the CLI disagree, the CLI is right.

use std::fs;
use std::path::Path;

use super::draft::{Draft, Style};
use super::start_findings;
use crate::base::error::{Context, ErrorKind, Result};
use crate::base::scratch::Scratch;
use crate::oracle::Finding;
use crate::oracle::belief::Grounds;
use crate::oracle::outcome::Outcome;
use crate::oracle::verdict::judge;
use crate::report::{terminal, text};
use crate::run::drive::drive;
use crate::scenario::{Expect, FILE_NAME, Kind, Options, Scenario};
use crate::store::Store;

/// A finding that shows in only some runs is run this often, to give its rate.
const RUNS_FOR_A_RATE: u32 = 5;

pub(super) struct Confirmation {
    /// The scenario, ready to be moved into place.
    pub folder: Scratch,
    /// As the CLI shows it, if it does.
    pub finding: Finding,
    pub grounds: Grounds,
    pub runs: u32,
    pub reproduced: u32,
}

/// Whether the CLI's finding is the one that the executor saw. Beside its site, the CLI may name another attribute
/// of the resource, or another of the requests that take turns.
fn is_like(draft: &Draft, shown: &Finding, outcome: &Outcome) -> bool {
    let seen = &draft.symptom.finding;
    match seen.kind {
        _ if seen.kind != shown.kind => false,
        // It comes from the run without faults, and so from the CLI itself.
        _ if start_findings::step_of(draft.case).is_some() => seen.is_same_bug(shown),
        Kind::Panic | Kind::Misdirected => seen.is_same_bug(shown) || seen.signature == shown.signature,
        Kind::Stall => {
            outcome.steps().any(|(step, trace, _)| step.name == shown.step && trace.stop.is_some())
        }
        Kind::SlowPath => true,
        Kind::LostUpdate | Kind::MissedDrift | Kind::Leak | Kind::Race => seen.is_same_bug(shown),
        _ => seen.resource_type == shown.resource_type,
    }
}

fn save(scenario: &Scenario, heading: &str) -> Result<()> {
    let file = scenario.dir.join(FILE_NAME);
    fs::write(&file, format!("{heading}{}", scenario.to_hcl()))
        .or_machine(format!("cannot write {}", file.display()))
}

/// Ends the scenario at the step that shows `finding`, and expects it there.
fn expect(scenario: &mut Scenario, finding: &Finding, grounds: Grounds) -> Result<()> {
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
    let mut heading = format!("# Found by `provoke fuzz`. It {grounds}.\n");
    for line in terminal::cause(finding) {
        heading += &format!("# {}\n", text::line(&line, usize::MAX));
    }
    save(scenario, &heading)
}

/// Whether a run that is over meets the scenario in `dir`, as that now stands.
fn is_met_by(dir: &Path, outcome: &Outcome) -> Result<bool> {
    let scenario = Scenario::load(dir)?;
    let traces = |steps| outcome.trace.steps.get(..steps);
    Ok((1..=scenario.steps.len())
        .all(|steps| traces(steps).is_some_and(|it| judge(&scenario, it, false).problems.is_empty())))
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
        let mut alike = Vec::new();
        if let Some(outcome) = &outcome {
            alike.extend(outcome.findings().filter(|shown| is_like(draft, shown, outcome)));
        }
        let likest = alike
            .into_iter()
            .min_by_key(|shown| (!shown.is_same_bug(seen), shown.signature != seen.signature));
        let (Some(shown), Some(outcome)) = (likest, &outcome) else {
            let (finding, grounds) = (draft.with_trigger(seen), draft.symptom.grounds);
            expect(&mut scenario, &finding, grounds)?;
            last = Some(Confirmation { folder, finding, grounds, runs, reproduced: 0 });
            continue;
        };
        let (finding, grounds) = (draft.with_trigger(shown), Grounds::of(&outcome.trace.steps));
        // A configuration may have a leak or lose an update on its way to the finding.
        for other in outcome.findings().filter(|it| it.kind.needs_format_2()) {
            for step in scenario.steps.iter_mut().filter(|step| step.name == other.step) {
                step.expects.push(Expect::of(other.kind, Some(regex::escape(&other.signature))));
            }
        }
        expect(&mut scenario, &finding, grounds)?;
        let mut confirmation = Confirmation { folder, finding, grounds, runs: 1, reproduced: 1 };
        // The executor has shown it too, and with no cloud nothing differs from one run to the next.
        let is_whole = draft.survey.subject(&draft.case.aim).is_some_and(|subject| !subject.is_written);
        let least =
            if is_whole && shown.kind == Kind::Panic && draft.case.faults().is_empty() { 1 } else { 2 };
        if least == 1 && !is_met_by(confirmation.folder.path(), outcome)? {
            confirmation.reproduced = 0;
        }
        while confirmation.runs < least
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
