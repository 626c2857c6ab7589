//! Draws the numbers from which the search makes combinations.

use proptest::collection::vec;
use proptest::prelude::{Strategy, any};
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::case::{Case, MOST_PICKS};

/// A seeded stream of combinations.
pub(super) struct Combiner(TestRunner);

impl Combiner {
    pub fn new(seed: u64) -> Self {
        Self(TestRunner::new(Config {
            rng_seed: RngSeed::Fixed(seed),
            failure_persistence: None,
            ..Config::default()
        }))
    }

    fn draw<S: Strategy<Value: Default>>(&mut self, strategy: S) -> S::Value {
        strategy.new_tree(&mut self.0).map(|tree| tree.current()).unwrap_or_default()
    }

    /// A case with picks still to be resolved. Given cases that reached new code, it mostly builds on those.
    pub fn next(&mut self, kept: &[Case]) -> Case {
        let (first, second, how) = self.draw((any::<usize>(), any::<usize>(), 0..4));
        let Some(case) = kept.get(first % kept.len().max(1)).filter(|_| how > 0).cloned() else {
            return Case { picks: self.draw(vec(any::<u32>(), 3..=6)), ..Case::default() };
        };
        let mut faults = case.faults().to_vec();
        if how == 1 {
            let mates: Vec<&Case> = kept.iter().filter(|other| other.aim == case.aim).collect();
            let new =
                mates[second % mates.len()].faults().iter().filter(|fault| !case.faults().contains(fault));
            faults.extend(new.cloned());
        }
        faults.truncate(MOST_PICKS);
        Case { picks: self.draw(vec(any::<u32>(), 1..=2)), ..case.with_faults(faults) }
    }
}
