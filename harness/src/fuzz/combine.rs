//! Draws the numbers from which the search makes combinations.

use std::ops::RangeInclusive;

use fastrand::Rng;

use super::case::{Case, MOST_PICKS};

/// A seeded stream of combinations.
pub(super) struct Combiner(Rng);

impl Combiner {
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    fn picks(&mut self, count: RangeInclusive<usize>) -> Vec<u32> {
        (0..self.0.usize(count)).map(|_| self.0.u32(..)).collect()
    }

    /// A case with picks still to be resolved. Given cases that reached new code, it mostly builds on those.
    pub fn next(&mut self, kept: &[Case]) -> Case {
        let starts_anew = self.0.u8(..4) == 0;
        let Some(case) = self.0.choice(kept).filter(|_| !starts_anew).cloned() else {
            return Case { picks: self.picks(3..=6), ..Case::default() };
        };
        let mut faults = case.faults().to_vec();
        let takes_a_mate = self.0.u8(..3) == 0;
        if takes_a_mate {
            let mates: Vec<&Case> = kept.iter().filter(|other| other.aim == case.aim).collect();
            let mate = self.0.choice(mates).unwrap_or(&case);
            faults.extend(mate.faults().iter().filter(|fault| !case.faults().contains(fault)).cloned());
        }
        faults.truncate(MOST_PICKS);
        Case { picks: self.picks(1..=2), ..case.with_faults(faults) }
    }
}
