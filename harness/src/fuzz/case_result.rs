//! What came of a case.

use serde::{Deserialize, Serialize};

use super::call_sites::CallSite;
use super::claims::Candidate;
use crate::cloud::model::learnt::AllLearnt;
use crate::oracle::belief::{Belief, Grounds};
use crate::oracle::{Finding, Likelihood};
use crate::plugin::coverage::Service;
use crate::scenario::{Fault, Kind};

/// The [`CaseResult::cost`] of starting a provider.
pub(super) const RESTART_COST: u64 = 30;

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

/// How far a type's life gets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TypeReach {
    #[default]
    None,
    Validated,
    /// It sent a request.
    Requested,
    Created,
    /// It also planned empty and was destroyed. A data source has only to be read.
    Settled,
}

impl TypeReach {
    pub const ALL: [Self; 5] = [Self::None, Self::Validated, Self::Requested, Self::Created, Self::Settled];

    pub fn name(self) -> &'static str {
        ["none", "validated", "requested", "created", "settled"][self as usize]
    }
}

/// An error diagnostic.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ProviderError {
    pub text: String,
    /// The attribute that it is about, by the names on the way there.
    pub attribute: Vec<String>,
}

/// A finding as the executor sees it, which the CLI has yet to confirm.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Symptom {
    pub finding: Finding,
    pub grounds: Grounds,
    /// The position in the program of the operation that showed it.
    pub operation: usize,
    /// For a crash after a derived reply and no fault, a fault for each such reply, the last first, that puts in all that
    /// it lacks.
    pub fillings: Vec<Fault>,
    /// The most requests that its operation was allowed.
    pub most_requests: Option<u64>,
    /// The operations that REST's conventions have served on the way to it, with what was then known of each.
    pub guessed: AllLearnt,
}

/// Of two cases for one bug, the lesser is the better evidence.
pub(super) type Rank = (Likelihood, Belief);

impl Symptom {
    pub(super) fn rank(&self) -> Rank {
        (self.finding.likelihood, self.grounds.belief)
    }

    pub(super) fn follows_a_thin_guess(&self) -> bool {
        self.grounds.guessed && !self.fillings.is_empty()
    }

    pub(super) fn is_fatal(&self) -> bool {
        matches!(self.finding.kind, Kind::Panic | Kind::Stall)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct CaseResult {
    pub reach: Reach,
    pub type_reach: TypeReach,
    /// The method and the URL of a request in its last call that nothing serves.
    pub unserved: Option<(String, String)>,
    /// Whether a guessed API has answered it.
    pub is_guessed: bool,
    pub errors: Vec<ProviderError>,
    pub symptoms: Vec<Symptom>,
    /// For a case that only creates and updates, the object as each of the two has left it.
    pub objects: Vec<serde_json::Value>,
    /// Why a resource that was created does not settle.
    pub unrest: Option<String>,
    /// What it showed that is not reported, but is no sign of a fix either.
    pub doubtful: Vec<Finding>,
    /// The crashes that came after the last case had ended, each with that case.
    pub late_crashes: Vec<Candidate>,
    /// Whether part of the case never took place, as when a fault does not fire.
    pub is_incomplete: bool,
    /// The blocks of the providers' code that no earlier case had reached.
    pub new_blocks: Vec<u32>,
    /// The services that those blocks belong to.
    pub services: Vec<Service>,
    /// The calls in its last apply that no earlier case had made.
    pub new_call_sites: Vec<CallSite>,
    /// All that is known of each guessed operation of which it has taught something.
    pub learnt: AllLearnt,
    /// About how many ordinary cases it took the time of. It is counted, not timed, so that one seed gives one order.
    pub cost: u64,
}

impl CaseResult {
    /// Whether it crashed or stalled the provider, which makes it too costly to keep and useless to build on.
    pub(super) fn is_fatal(&self) -> bool {
        self.symptoms.iter().any(Symptom::is_fatal)
    }

    /// Whether the provider met all that the case holds, and took it well.
    pub(super) fn is_clean(&self) -> bool {
        self.symptoms.is_empty() && self.reach != Reach::Nowhere && !self.is_incomplete
    }
}

#[cfg(test)]
impl Symptom {
    pub(super) fn example(kind: Kind) -> Self {
        let finding = Finding::new(kind, "a_b.c".into(), Vec::new(), None);
        Self {
            finding,
            grounds: Grounds::default(),
            operation: 0,
            fillings: Vec::new(),
            most_requests: None,
            guessed: AllLearnt::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_crash_or_a_stall_keeps_a_case_out_of_the_corpus() {
        let is_fatal =
            |kind| CaseResult { symptoms: vec![Symptom::example(kind)], ..CaseResult::default() }.is_fatal();
        assert_eq!([Kind::Panic, Kind::Stall].map(is_fatal), [true; 2]);
        let harmless = [Kind::PerpetualDiff, Kind::Inconsistent, Kind::SlowPath, Kind::StateMismatch];
        assert_eq!(harmless.map(is_fatal), [false; 4]);
    }
}
