//! How believable a finding is, by the replies that it needs.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::trace::{Exchange, StepTrace};

/// From the most believable to the least.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Belief {
    #[default]
    NoFault,
    Allowed,
    Forbidden,
}

/// A belief, and what it rests on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Grounds {
    pub belief: Belief,
    /// Whether a vendor's description was there to judge the changed replies by.
    #[serde(default)]
    pub described: bool,
    /// Whether some reply came from REST's conventions alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guessed: bool,
}

fn belief_in(faulted: &Exchange) -> Belief {
    // Any API may refuse a request, and any network may delay or cut a reply.
    if faulted.alteration.is_none_or(|it| it.is_allowed) { Belief::Allowed } else { Belief::Forbidden }
}

impl Grounds {
    pub fn of(traces: &[StepTrace]) -> Self {
        let faulted =
            || traces.iter().flat_map(|it| &it.traffic.exchanges).filter(|it| !it.faults.is_empty());
        let is_thin = traces.iter().flat_map(|it| &it.traffic.exchanges).any(|it| !it.lacks.is_empty());
        let guessed = traces.iter().flat_map(|it| &it.traffic.exchanges).any(Exchange::is_guessed);
        if is_thin && faulted().next().is_none() {
            return Self { belief: Belief::Allowed, described: !guessed, guessed };
        }
        let belief = faulted().map(belief_in).max().unwrap_or_default();
        let deciding = faulted().filter(|exchange| belief_in(exchange) == belief);
        let alterations = Vec::from_iter(deciding.filter_map(|exchange| exchange.alteration));
        Self {
            belief,
            described: !alterations.is_empty() && alterations.iter().all(|it| it.is_described),
            guessed,
        }
    }
}

impl fmt::Display for Grounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.belief, self.described) {
            (Belief::Allowed, _) if self.guessed => {
                "needs a failed request, or a reply that the provider's own types allow"
            }
            (Belief::NoFault, _) => "needs no fault",
            (Belief::Allowed, true) => "needs a reply that the API's description allows",
            (Belief::Forbidden, true) => "needs a reply that the API's description forbids",
            (Belief::Allowed, false) => {
                "needs a failed request, or a reply in which no value has another type"
            }
            (Belief::Forbidden, false) => {
                "needs a reply in which a value has another type, or that is no document"
            }
        })?;
        if self.guessed {
            f.write_str(" (the API was a guess)")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::testing::{exchange, trace};
    use crate::trace::Alteration;

    #[test]
    fn only_a_description_that_exists_allows_or_forbids() {
        for (is_described, is_allowed) in [(true, true), (true, false), (false, true), (false, false)] {
            let alteration = Some(Alteration { is_described, is_allowed, lacks_essentials: false });
            let refused = Exchange { faults: vec![0], ..exchange("GET", "op", 0) };
            let grounds =
                Grounds::of(&[trace(Vec::new(), vec![refused.clone(), Exchange { alteration, ..refused }])]);
            assert_eq!(grounds.belief == Belief::Allowed, is_allowed);
            assert_eq!(grounds.to_string().contains("description"), is_described);
        }
        assert_eq!(Grounds::of(&[trace(Vec::new(), vec![exchange("GET", "op", 0)])]).belief, Belief::NoFault);
    }
}
