//! Keeps `--upgrade-from` from blaming the upgrade for a change that the older release plans too.

use super::Prepared;
use crate::base::error::Result;
use crate::oracle::Finding;
use crate::oracle::blame::OLDER_RELEASE_TOO;
use crate::oracle::outcome::Outcome;
use crate::scenario::Kind;

/// If the last step has diffs, runs again with that step on the older releases, and makes notes of those that come again.
pub(super) fn excuse_its_diffs(
    outcome: &mut Outcome,
    prepared: &Prepared,
    once: impl Fn(&Prepared) -> Result<Outcome>,
) -> Result<()> {
    let Some(verdict) = outcome.verdicts.last_mut() else { return Ok(()) };
    let mut control = prepared.clone();
    let [.., apply, plan] = &mut control.job.scenario.steps[..] else { return Ok(()) };
    if verdict.findings.iter().all(|it| it.kind != Kind::UpgradeDiff) {
        return Ok(());
    }
    plan.versions.clone_from(&apply.versions);
    let again = once(&control)?;
    let is_old = |diff: &mut Finding| {
        let mut old = again.findings().chain(again.notes()).filter(|it| it.kind == Kind::PerpetualDiff);
        diff.kind == Kind::UpgradeDiff && old.any(|it| it.site == diff.site)
    };
    for diff in Vec::from_iter(verdict.findings.extract_if(.., is_old)) {
        verdict.problems.retain(|problem| !problem.ends_with(&format!("{}: {}", diff.kind, diff.signature)));
        verdict.notes.push(Finding { excuse: Some(OLDER_RELEASE_TOO.into()), ..diff });
    }
    outcome.wall_time += again.wall_time;
    Ok(())
}
