//! One thing to try, and what came of it.

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::call_sites::CallSite;
use crate::oracle::Finding;
use crate::oracle::belief::Belief;
use crate::scenario::{Fault, Kind};

/// One thing for the fuzzer to try. Every engine makes these, and one executor runs them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// The name of a target, whose call is made again, or of a subject, whose life is played anew.
    pub(crate) aim: String,
    /// In force for the target's call, or for the subject's last apply.
    pub(crate) faults: Vec<Fault>,
    /// The subject's configuration.
    pub(crate) create: Option<Value>,
    /// Import the subject once it is created.
    pub(crate) import: bool,
    /// The subject's configuration for a second apply.
    pub(crate) update: Option<Value>,
    /// Refresh and plan after the last apply, which must then show no changes.
    pub(crate) replan: bool,
    pub(crate) destroy: bool,
    /// Choices still to be made from a survey: the target, then single changes to its replies. An engine
    /// that knows only numbers fills in these alone.
    #[serde(skip)]
    pub(crate) picks: Vec<u32>,
}

pub(super) const MOST_PICKS: usize = 8;
/// The [`Ran::cost`] of starting a provider.
pub(super) const RESTART_COST: u64 = 30;

impl Case {
    /// Whether it has an error status, which a provider may retry for long, and which leaves no reply to change.
    pub(super) fn is_refused(&self) -> bool {
        self.faults.iter().any(Fault::refuses)
    }

    /// The phase in which it ends, if nothing stops it.
    pub(super) fn last_phase(&self) -> Phase {
        let applies_again = self.update.is_some() || self.import;
        let plans_again = self.replan && self.faults.is_empty();
        match (applies_again, plans_again) {
            _ if self.destroy => Phase::Destroy,
            (true, true) => Phase::PlanAfterUpdate,
            (true, false) => Phase::Update,
            (false, true) => Phase::PlanAfterCreate,
            (false, false) => Phase::Create,
        }
    }
}

impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let mut picks = vec![u8::arbitrary(bytes)?.into()];
        while !bytes.is_empty() && picks.len() <= MOST_PICKS {
            picks.push(u16::arbitrary(bytes)?.into());
        }
        Ok(Self { picks, ..Self::default() })
    }
}

/// How far a case got.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Reach {
    /// Its aim is not in this configuration.
    #[default]
    Nowhere,
    Validation,
    Plan,
    Apply,
    /// It was planned, and another case covers its apply: it would replace the resource, or holds an unknown.
    Unapplied,
    Done,
}

/// The part of a subject's life in which something happened.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Phase {
    #[default]
    Create,
    PlanAfterCreate,
    Import,
    Update,
    PlanAfterUpdate,
    Destroy,
}

/// An error diagnostic.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Refusal {
    pub text: String,
    /// The attribute that it is about, by the names on the way there.
    pub attribute: Vec<String>,
}

/// A finding as the executor sees it, which the CLI has yet to confirm.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Symptom {
    pub finding: Finding,
    pub belief: Belief,
    pub phase: Phase,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Ran {
    pub reach: Reach,
    pub refusals: Vec<Refusal>,
    pub symptom: Option<Symptom>,
    /// The crashes that came after the last case had ended, each with that case.
    pub late_crashes: Vec<(Case, Symptom)>,
    /// Whether part of the case never took place, as when a fault does not fire.
    pub is_incomplete: bool,
    /// The blocks of the providers' code that no earlier case had reached.
    pub new_blocks: Vec<u32>,
    /// The calls in its last apply that no earlier case had made.
    pub new_call_sites: Vec<CallSite>,
    /// About how many ordinary cases it took the time of. It is counted, not timed, so that one seed gives one order.
    pub cost: u64,
}

impl Ran {
    /// Whether it crashed or stalled the provider, which makes it too costly to keep and useless to build on.
    pub(super) fn is_fatal(&self) -> bool {
        self.symptom.as_ref().is_some_and(|it| matches!(it.finding.kind, Kind::Panic | Kind::Stall))
    }

    /// Whether the provider met all that the case holds, and took it well.
    pub(super) fn is_clean(&self) -> bool {
        self.symptom.is_none() && self.reach != Reach::Nowhere && !self.is_incomplete
    }
}

#[cfg(test)]
impl Symptom {
    pub(super) fn example(kind: Kind) -> Self {
        let finding = Finding::new(kind, "a_b.c".into(), Vec::new(), None);
        Self { finding, belief: Belief::NoFault, phase: Phase::Create }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_crash_or_a_stall_keeps_a_case_out_of_the_corpus() {
        let is_fatal = |kind| Ran { symptom: Some(Symptom::example(kind)), ..Ran::default() }.is_fatal();
        assert_eq!([Kind::Panic, Kind::Stall].map(is_fatal), [true; 2]);
        let harmless = [Kind::PerpetualDiff, Kind::Inconsistent, Kind::SlowPath, Kind::StateMismatch];
        assert_eq!(harmless.map(is_fatal), [false; 4]);
    }
}
