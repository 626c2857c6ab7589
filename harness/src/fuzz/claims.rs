//! One claim for each bug that the executor has shown. A bug is claimed before it is shrunk, so the many cases
//! that show it again cost nothing.

use super::case::Case;
use super::case_result::{Rank, Symptom};
use crate::base::error::Error;
use crate::oracle::Finding;

/// How many of its cases may fail to confirm before a bug is left alone.
const MOST_FAILURES: usize = 2;

pub(super) type ClaimId = usize;

/// A case, and what it shows.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Candidate {
    pub case: Case,
    pub symptom: Symptom,
}

/// How the examination of a candidate has ended.
pub(super) enum Examined {
    Confirmed(Rank),
    Refuted,
    /// It has no verdict.
    Failed(Error),
}

struct Claim {
    finding: Finding,
    /// The best candidate that is still to be examined.
    waiting: Option<Candidate>,
    /// The aim of the candidate that is being shrunk or confirmed.
    under_way: Option<String>,
    /// That of its best confirmed case.
    confirmed: Option<Rank>,
    /// The aims of the cases that did not confirm.
    failures: Vec<String>,
    has_verdict: bool,
    /// Why the last of its cases got no verdict.
    error: Option<Error>,
}

impl Claim {
    fn wants(&self, case: &Case, symptom: &Symptom) -> bool {
        self.confirmed.is_none_or(|best| symptom.rank() < best)
            && self.failures.len() < MOST_FAILURES
            && !self.failures.contains(&case.aim)
    }
}

#[derive(Default)]
pub(super) struct Claims(Vec<Claim>);

impl Claims {
    fn position(&self, finding: &Finding) -> Option<ClaimId> {
        self.0.iter().position(|claim| claim.finding.is_same_bug(finding))
    }

    /// Keeps the case if it is the best for its bug so far. Gives the claim if that now needs a job.
    pub fn offer(&mut self, case: &Case, symptom: &Symptom) -> Option<ClaimId> {
        let id = self.position(&symptom.finding).unwrap_or_else(|| {
            self.0.push(Claim {
                finding: symptom.finding.clone(),
                waiting: None,
                under_way: None,
                confirmed: None,
                failures: Vec::new(),
                has_verdict: false,
                error: None,
            });
            self.0.len() - 1
        });
        let claim = &mut self.0[id];
        let is_best = claim.waiting.as_ref().is_none_or(|other| symptom.rank() < other.symptom.rank());
        if !is_best || !claim.wants(case, symptom) {
            return None;
        }
        let has_job = claim.waiting.is_some() || claim.under_way.is_some();
        claim.waiting = Some(Candidate { case: case.clone(), symptom: symptom.clone() });
        (!has_job).then_some(id)
    }

    /// Hands over the claim's best candidate, whose examination must end with [`Self::close`].
    pub fn take(&mut self, id: ClaimId) -> Option<Candidate> {
        let candidate = self.0[id].waiting.take()?;
        self.0[id].under_way = Some(candidate.case.aim.clone());
        Some(candidate)
    }

    /// Gives the candidate that has come in the meantime, if it is still worth a job.
    pub fn close(&mut self, id: ClaimId, examined: Examined) -> Option<&Candidate> {
        let claim = &mut self.0[id];
        let aim = claim.under_way.take().unwrap_or_default();
        match examined {
            Examined::Confirmed(rank) => (claim.confirmed, claim.has_verdict) = (Some(rank), true),
            Examined::Refuted => {
                claim.has_verdict = true;
                claim.failures.push(aim);
            }
            Examined::Failed(error) => {
                claim.error = Some(error);
                claim.failures.push(aim);
            }
        }
        claim.waiting = claim.waiting.take().filter(|it| claim.wants(&it.case, &it.symptom));
        claim.waiting.as_ref()
    }

    pub fn has_verdict(&self, finding: &Finding) -> bool {
        self.position(finding).is_some_and(|id| self.0[id].has_verdict)
    }

    /// Whether it has had its verdict, and the CLI has not confirmed it.
    pub fn is_refuted(&self, id: ClaimId) -> bool {
        self.0[id].has_verdict && self.0[id].confirmed.is_none()
    }

    pub fn finding(&self, id: ClaimId) -> &Finding {
        &self.0[id].finding
    }

    /// The best case of each bug that still waits for its first examination.
    pub fn waiting(&self) -> impl Iterator<Item = &Candidate> {
        self.0.iter().filter(|claim| !claim.has_verdict).filter_map(|claim| claim.waiting.as_ref())
    }

    pub fn unexamined(&self) -> usize {
        self.waiting().count()
    }

    /// The error that has left some bug with no verdict at all.
    pub fn error(&self) -> Option<Error> {
        self.0.iter().filter(|claim| !claim.has_verdict).find_map(|claim| claim.error.clone())
    }
}

#[cfg(test)]
impl Candidate {
    pub(super) fn example(kind: crate::scenario::Kind) -> Self {
        Self { case: Case::default(), symptom: Symptom::example(kind) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::Likelihood::{self, Certain, Optional, Unlikely};
    use crate::scenario::Kind;

    /// A crash at one site, whose signature names its caller.
    fn offer(claims: &mut Claims, caller: &str, likelihood: Likelihood) -> Option<ClaimId> {
        let mut symptom = Symptom::example(Kind::Panic);
        (symptom.finding.signature, symptom.finding.likelihood) = (caller.into(), likelihood);
        claims.offer(&Case::replay(caller), &symptom)
    }

    #[test]
    fn one_site_gets_one_job_whoever_calls_it_and_the_job_gets_the_likeliest_case() {
        let claims = &mut Claims::default();
        assert_eq!(offer(claims, "create", Unlikely), Some(0));
        assert_eq!([offer(claims, "read", Optional), offer(claims, "update", Optional)], [None; 2]);
        let candidate = claims.take(0).unwrap();
        assert_eq!((&*candidate.case.aim, offer(claims, "import", Optional)), ("read", None));
        assert!(claims.close(0, Examined::Confirmed(candidate.symptom.rank())).is_none());
        assert_eq!([offer(claims, "import", Optional), offer(claims, "plan", Certain)], [None, Some(0)]);
    }

    #[test]
    fn a_case_that_comes_during_an_examination_takes_over_if_that_fails_but_not_without_end() {
        let claims = &mut Claims::default();
        offer(claims, "create", Optional);
        claims.take(0);
        offer(claims, "read", Optional);
        assert_eq!(claims.close(0, Examined::Refuted).unwrap().case.aim, "read");
        claims.take(0);
        assert!(claims.close(0, Examined::Refuted).is_none());
        assert_eq!((offer(claims, "update", Certain), claims.is_refuted(0)), (None, true));
    }

    #[test]
    fn an_error_counts_only_while_its_bug_has_no_verdict() {
        let claims = &mut Claims::default();
        offer(claims, "create", Optional);
        claims.take(0);
        claims.close(0, Examined::Failed(Error::machine("the disk is full")));
        assert!(claims.error().is_some());
        assert_eq!((offer(claims, "read", Optional), claims.unexamined()), (Some(0), 1));
        let rank = claims.take(0).unwrap().symptom.rank();
        claims.close(0, Examined::Confirmed(rank));
        assert!(claims.error().is_none());
    }
}
