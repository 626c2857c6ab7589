//! The findings of earlier runs, and which of this run's are among them.
//!
//! Crashes on different lines are different findings, but lines move from one build to the next. So a known crash
//! is wherever its own case crashes now.

use std::sync::OnceLock;

use super::case::{Case, Ran};
use super::corpus::{Identity, Known};
use super::summary::Reported;

/// What a known finding's case has shown in this run.
enum Rerun {
    /// It no longer fits the start, or not all of it took place.
    Misfit,
    Nothing,
    Found(Identity),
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
    pub fn note(&self, at: usize, ran: &Ran) {
        self.0[at].1.get_or_init(|| match &ran.symptom {
            Some(symptom) => Rerun::Found(Identity::of(&symptom.finding)),
            None if ran.is_clean() => Rerun::Nothing,
            None => Rerun::Misfit,
        });
    }

    pub fn holds(&self, found: &Identity) -> bool {
        self.0.iter().any(|(known, rerun)| match rerun.get() {
            _ if known.identity.covers(found) => true,
            Some(Rerun::Found(now)) => now == found && now.has_signature_of(&known.identity),
            Some(_) => false,
            // Its line is not known yet.
            None => known.identity.has_signature_of(found),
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
            |it: &Identity| findings.iter().any(|found| found.confirmed && found.identity() == *it);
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
    use crate::oracle::Finding;
    use crate::oracle::belief::Belief;
    use crate::scenario::Kind;

    fn crash(line: Option<u32>) -> Finding {
        let location = line.map(|line| format!("a.go:{line}"));
        Finding { location, ..Finding::new(Kind::Panic, "nil dereference in a.read".into(), vec![], None) }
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
            let (finding, scenario, belief) = (crash(Some(*line)), Default::default(), Belief::NoFault);
            Reported { finding, confirmed: true, scenario, belief, new: false, runs: 2, reproduced: 2 }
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
    fn a_case_that_no_longer_fits_is_unchecked_and_hides_no_other_line() {
        let dir = tempfile::tempdir().unwrap();
        Corpus::at(dir.path()).remember(at(1), &Case::default()).unwrap();
        let baseline = Baseline::new(Corpus::at(dir.path()).known(&|_| {}).unwrap());
        baseline.note(0, &Ran::default());
        assert_eq!((baseline.holds(&at(1)), baseline.holds(&at(2))), (true, false));
        assert_eq!((baseline.unchecked(&[]), baseline.settle(&[])), (vec![at(1)], vec![]));
    }
}
