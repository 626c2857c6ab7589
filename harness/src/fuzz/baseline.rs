//! The findings of earlier runs, and which of this run's are among them.
//!
//! Crashes on different lines are different findings, but lines move from one build to the next. So a known crash
//! is wherever its own case crashes now.

use std::sync::OnceLock;

use super::case::Case;
use super::case_result::{CaseResult, Reach};
use super::corpus::{Identity, Known};
use super::summary::Reported;
use crate::oracle::Finding;
use crate::scenario::Kind;
use crate::trace::transition::overlap;

/// What a known finding's case has shown in this run.
enum Rerun {
    /// It no longer fits the start, or not all of it took place.
    Misfit,
    /// It is about a type that another shard has, or that is not chosen.
    LeftOut,
    Nothing,
    Found(Identity),
}

fn shows_a_fix(result: &CaseResult, known: &Identity) -> bool {
    // The CLI may name a longer or a shorter path than the executor.
    let is_still_there = |it: &Finding| it.kind == known.kind && overlap(&it.signature, &known.signature);
    // An error is one way to fix a crash, but it leaves no plan in which to look for a diff.
    let has_no_plan = matches!(known.kind, Kind::PerpetualDiff | Kind::UpgradeDiff | Kind::MissedDrift)
        && result.reach == Reach::Apply;
    result.is_clean() && !has_no_plan && !result.doubtful.iter().any(is_still_there)
}

/// A site without its line.
fn function(identity: &Identity) -> Option<&str> {
    identity.site.as_deref()?.split(' ').next()
}

pub(super) struct Baseline(Vec<(Known, OnceLock<Rerun>)>);

impl Baseline {
    pub fn new(known: Vec<Known>) -> Self {
        Self(known.into_iter().map(|known| (known, OnceLock::new())).collect())
    }

    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        self.0.iter().map(|(known, _)| &known.case)
    }

    /// Hears how the case at a position among [`Self::cases`] ran.
    pub fn note(&self, at: usize, result: &CaseResult) {
        let (known, rerun) = &self.0[at];
        let shown = result.symptoms.iter().map(|symptom| Identity::of(&symptom.finding));
        rerun.get_or_init(|| match shown.min_by_key(|now| !now.has_signature_of(&known.identity)) {
            Some(now) => Rerun::Found(now),
            None if shows_a_fix(result, &known.identity) => Rerun::Nothing,
            None => Rerun::Misfit,
        });
    }

    pub fn leave_out(&self, at: usize) {
        self.0[at].1.get_or_init(|| Rerun::LeftOut);
    }

    pub fn case(&self, at: usize) -> &Case {
        &self.0[at].0.case
    }

    pub fn holds(&self, found: &Identity) -> bool {
        self.0.iter().any(|(known, rerun)| match rerun.get() {
            _ if known.identity.covers(found) => true,
            Some(Rerun::Found(now)) => now.is_same_bug(found) && now.has_signature_of(&known.identity),
            // Its line is not known.
            None => known.identity.has_signature_of(found),
            Some(Rerun::LeftOut) => {
                known.identity.has_signature_of(found) && function(&known.identity) == function(found)
            }
            Some(_) => false,
        })
    }

    /// The findings of which this run has learnt nothing.
    pub fn unchecked(&self, findings: &[Reported]) -> Vec<Identity> {
        let not_run = self
            .0
            .iter()
            .filter(|(_, rerun)| matches!(rerun.get(), None | Some(Rerun::Misfit)))
            .map(|(known, _)| &known.identity);
        not_run.filter(|known| !findings.iter().any(|it| known.covers(&it.identity()))).cloned().collect()
    }

    /// Forgets the findings that are fixed, which it returns, and those that are now remembered at another line.
    pub fn settle(&self, findings: &[Reported]) -> Vec<Identity> {
        let is_remembered =
            |it: &Identity| findings.iter().any(|found| found.confirmed && found.identity().is_entry(it));
        let mut fixed = Vec::new();
        for (known, rerun) in self.0.iter().filter(|(known, _)| !is_remembered(&known.identity)) {
            match rerun.get() {
                Some(Rerun::Nothing) if !findings.iter().any(|it| known.identity.covers(&it.identity())) => {
                    fixed.push(known.identity.clone());
                }
                // One without a line stays, since it stands for lines that this run may not have looked at.
                Some(Rerun::Found(now))
                    if known.identity.location.is_some()
                        && now.has_signature_of(&known.identity)
                        && is_remembered(now) => {}
                _ => continue,
            }
            known.forget();
        }
        fixed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::corpus::Corpus;
    use crate::oracle::belief::Grounds;

    fn crash(line: Option<u32>) -> Finding {
        let location = line.map(|line| format!("a.go:{line}"));
        let site = location.as_ref().map(|place| format!("a.read ({place})")).unwrap_or_default();
        Finding {
            location,
            site,
            ..Finding::new(Kind::Panic, "nil dereference in a.read".into(), vec![], None)
        }
    }

    fn at(line: u32) -> Identity {
        Identity::of(&crash(Some(line)))
    }

    /// A night on a corpus that knows crashes at some lines, each of whose cases now crashes at another or not at
    /// all. It gives which of the lines `found` are new, which known ones are fixed, and what the corpus then knows.
    fn night(
        known: &[(Option<u32>, Option<u32>)],
        found: &[u32],
    ) -> (Vec<u32>, Vec<Identity>, Vec<Identity>) {
        let dir = tempfile::tempdir().unwrap();
        let corpus = Corpus::at(dir.path());
        let read = || corpus.known(&|warning| panic!("{warning}")).unwrap();
        for (was, _) in known {
            corpus.remember(Identity::of(&crash(*was)), &Case::default()).unwrap();
        }
        let baseline = Baseline::new(read());
        for (entry, rerun) in &baseline.0 {
            let (_, now) =
                known.iter().find(|(was, _)| Identity::of(&crash(*was)) == entry.identity).unwrap();
            rerun.get_or_init(|| now.map_or(Rerun::Nothing, |line| Rerun::Found(at(line))));
        }
        let report = |line: &u32| {
            corpus.remember(at(*line), &Case::default()).unwrap();
            let (finding, scenario, grounds) = (crash(Some(*line)), Default::default(), Grounds::default());
            Reported {
                finding,
                confirmed: true,
                scenario,
                grounds,
                new: false,
                runs: 2,
                reproduced: 2,
                portrait: Default::default(),
            }
        };
        let fixed = baseline.settle(&found.iter().map(report).collect::<Vec<_>>());
        let mut left: Vec<_> = read().into_iter().map(|known| known.identity).collect();
        left.sort();
        (found.iter().copied().filter(|line| !baseline.holds(&at(*line))).collect(), fixed, left)
    }

    #[test]
    fn a_crash_on_another_line_of_a_known_function_is_new() {
        assert_eq!(night(&[(Some(1), Some(1))], &[1, 2]), (vec![2], vec![], vec![at(1), at(2)]));
    }

    #[test]
    fn crashes_whose_lines_move_stay_known_even_when_one_takes_the_others_line() {
        let moved = [(Some(1), Some(2)), (Some(2), Some(3))];
        assert_eq!(night(&moved, &[2, 3]), (vec![], vec![], vec![at(2), at(3)]));
    }

    #[test]
    fn one_of_two_crashes_in_a_function_can_be_fixed() {
        assert_eq!(night(&[(Some(1), None), (Some(2), Some(2))], &[2]), (vec![], vec![at(1)], vec![at(2)]));
    }

    #[test]
    fn an_entry_without_a_line_stands_for_every_line() {
        let every_line = Identity::of(&crash(None));
        assert_eq!(night(&[(None, Some(1))], &[1, 2]), (vec![], vec![], vec![every_line, at(1), at(2)]));
    }

    #[test]
    fn a_crash_that_the_cli_shows_on_another_line_than_its_case_stays_known() {
        assert_eq!(night(&[(Some(2), Some(1))], &[2]), (vec![], vec![], vec![at(2)]));
    }

    #[test]
    fn a_known_site_stays_known_under_another_caller_and_a_helpers_other_caller_is_new() {
        let dir = tempfile::tempdir().unwrap();
        let in_helper = |site: &str| Identity { site: Some(site.into()), ..at(1) };
        for known in [in_helper("b.create (b.go:1)"), in_helper("c.create (c.go:1)")] {
            Corpus::at(dir.path()).remember(known, &Case::default()).unwrap();
        }
        let baseline = Baseline::new(Corpus::at(dir.path()).known(&|_| {}).unwrap());
        for at in [0, 1] {
            baseline.note(at, &CaseResult::default());
        }
        assert!(
            baseline
                .holds(&Identity { signature: "another caller".into(), ..in_helper("b.create (b.go:1)") })
        );
        assert!(
            baseline.holds(&in_helper("c.create (c.go:1)"))
                && !baseline.holds(&in_helper("d.create (d.go:1)"))
        );
    }

    #[test]
    fn a_crash_of_a_type_that_is_left_out_hides_none_in_another_function() {
        let dir = tempfile::tempdir().unwrap();
        Corpus::at(dir.path()).remember(at(1), &Case::default()).unwrap();
        let baseline = Baseline::new(Corpus::at(dir.path()).known(&|_| {}).unwrap());
        baseline.leave_out(0);
        assert!(
            baseline.holds(&at(2))
                && !baseline.holds(&Identity { site: Some("b.read (b.go:1)".into()), ..at(1) })
        );
        assert_eq!((baseline.unchecked(&[]), baseline.settle(&[])), (vec![], vec![]));
    }

    #[test]
    fn a_diff_is_not_fixed_while_it_shows_with_an_excuse_or_there_is_no_plan() {
        let diff = |path: &str| Finding::new(Kind::PerpetualDiff, format!("a_b.{path}"), vec![], None);
        let is_fixed = |reach, doubtful| {
            shows_a_fix(
                &CaseResult { reach, doubtful, ..CaseResult::default() },
                &Identity::of(&diff("policy.Id")),
            )
        };
        assert!(is_fixed(Reach::Done, vec![diff("tags")]) && is_fixed(Reach::Validation, vec![]));
        assert!(!is_fixed(Reach::Done, vec![diff("policy")]) && !is_fixed(Reach::Apply, vec![]));
    }

    #[test]
    fn a_case_that_no_longer_fits_is_unchecked_and_hides_no_other_line() {
        let dir = tempfile::tempdir().unwrap();
        Corpus::at(dir.path()).remember(at(1), &Case::default()).unwrap();
        let baseline = Baseline::new(Corpus::at(dir.path()).known(&|_| {}).unwrap());
        baseline.note(0, &CaseResult::default());
        assert_eq!((baseline.holds(&at(1)), baseline.holds(&at(2))), (true, false));
        assert_eq!((baseline.unchecked(&[]), baseline.settle(&[])), (vec![at(1)], vec![]));
    }
}
