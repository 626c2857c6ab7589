//! Version constraints, as Terraform reads them in `required_providers` and `required_version`.

use std::cmp::Ordering;
use std::fmt;

use semver::{Prerelease, Version};
use serde::{Deserialize, Serialize};

/// Conditions that a version must all meet. The default has none.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Constraints(Vec<Condition>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Condition {
    operator: Operator,
    /// As written, because `~>` depends on the number of parts.
    version: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Operator {
    AtLeast,
    AtMost,
    Not,
    Near,
    Above,
    Below,
    Exactly,
}

/// In the order of [`Operator`], which has the longer signs first.
const SIGNS: [(&str, Operator); 7] = [
    (">=", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("!=", Operator::Not),
    ("~>", Operator::Near),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("=", Operator::Exactly),
];

/// A version of one to three numbers, and how many it has.
fn version(text: &str) -> Option<(Version, usize)> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let text = text.split_once('+').map_or(text, |(text, _build)| text);
    let (numbers, pre) = text.split_once('-').unwrap_or((text, ""));
    let numbers: Vec<u32> = numbers.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let number = |index| numbers.get(index).copied().map_or(0, u64::from);
    let version =
        Version { pre: Prerelease::new(pre).ok()?, ..Version::new(number(0), number(1), number(2)) };
    (numbers.len() <= 3).then_some((version, numbers.len()))
}

impl Condition {
    fn allows(&self, candidate: &Version) -> bool {
        let Some((bound, parts)) = version(&self.version) else { return false };
        let order = candidate.cmp(&bound);
        match self.operator {
            Operator::AtLeast => order.is_ge(),
            Operator::AtMost => order.is_le(),
            Operator::Not => order.is_ne(),
            Operator::Above => order.is_gt(),
            Operator::Below => order.is_lt(),
            Operator::Exactly => order.is_eq(),
            Operator::Near => {
                order != Ordering::Less
                    && candidate.major == bound.major
                    && (parts < 3 || candidate.minor == bound.minor)
            }
        }
    }
}

impl Constraints {
    pub fn exactly(version: &str) -> Self {
        Self(vec![Condition { operator: Operator::Exactly, version: version.into() }])
    }

    /// Reads a list such as `>= 1.2, < 2`. An empty text has no conditions.
    pub fn parse(text: &str) -> Option<Self> {
        if text.trim().is_empty() {
            return Some(Self::default());
        }
        let condition = |text: &str| {
            let text = text.trim();
            let (rest, operator) = SIGNS
                .iter()
                .find_map(|(sign, operator)| Some((text.strip_prefix(sign)?.trim_start(), *operator)))
                .unwrap_or((text, Operator::Exactly));
            version(rest).map(|_| Condition { operator, version: rest.into() })
        };
        text.split(',').map(condition).collect::<Option<_>>().map(Self)
    }

    /// Adds the conditions of `other`.
    pub fn and(&mut self, other: Self) {
        for condition in other.0 {
            if !self.0.contains(&condition) {
                self.0.push(condition);
            }
        }
    }

    /// As in Terraform, a pre-release is allowed only where a condition names it exactly.
    pub fn allows(&self, candidate: &str) -> bool {
        let Some((candidate, _)) = version(candidate) else { return false };
        (candidate.pre.is_empty() || self.0.iter().any(|condition| condition.operator == Operator::Exactly))
            && self.0.iter().all(|condition| condition.allows(&candidate))
    }

    /// Some version that is allowed, whether or not it was ever released.
    pub fn example(&self) -> Option<String> {
        // The lowest allowed version lies at a bound, or just past a bound or an exclusion.
        let bounds = self.0.iter().filter_map(|condition| version(&condition.version));
        bounds
            .flat_map(|(bound, _)| {
                let release = |step| Version::new(bound.major, bound.minor, bound.patch + step);
                [bound.clone(), release(0), release(1)]
            })
            // Terraform takes 0.0.0 to mean that no version is given.
            .chain([Version::new(1, 0, 0), Version::new(0, 0, 1)])
            .filter(|candidate| *candidate != Version::new(0, 0, 0))
            .map(|candidate| candidate.to_string())
            .find(|candidate| self.allows(candidate))
    }
}

impl fmt::Display for Constraints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("any version");
        }
        let show = |Condition { operator, version }: &Condition| match operator {
            Operator::Exactly => version.clone(),
            _ => format!("{} {version}", SIGNS[*operator as usize].0),
        };
        f.write_str(&self.0.iter().map(show).collect::<Vec<_>>().join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::Constraints;

    #[test]
    fn each_operator_allows_what_terraform_allows() {
        for (text, allowed, refused) in [
            ("", "0.1.0", "1.0.0-rc1"),
            ("1.2", "1.2.0", "1.2.1"),
            ("= 1.2.3-rc1", "1.2.3-rc1", "1.2.3"),
            ("!=1.2.3", "1.2.4", "1.2.3"),
            ("> 1.9, <= 1.10", "1.10.0", "1.9.0"),
            (">= 1.0.0-rc1, < 2", "1.0.0", "1.1.0-beta"),
            ("~> 1", "1.9.0", "2.0.0"),
            ("~> 1.2", "1.9.0", "1.1.9"),
            ("~> 1.2.3", "1.2.9", "1.3.0"),
            ("> 1.0.0, != 1.0.1, != 1.0.2", "1.0.3", "1.0.2"),
            ("< 0.5", "0.4.0", "junk"),
        ] {
            let constraints = Constraints::parse(text).unwrap();
            assert!(constraints.allows(allowed) && !constraints.allows(refused), "{text}");
            assert!(constraints.allows(&constraints.example().unwrap()), "{text}");
        }
    }

    #[test]
    fn malformed_constraints_are_refused() {
        for text in ["latest", ">=", "1.2.3.4", "1,", "^1.2", "=> 1"] {
            assert_eq!(Constraints::parse(text), None, "{text}");
        }
    }

    #[test]
    fn contradictory_constraints_have_no_example() {
        let mut constraints = Constraints::parse("~>2.0").unwrap();
        constraints.and(Constraints::exactly("3.1.0"));
        constraints.and(Constraints::exactly("3.1.0"));
        assert_eq!((constraints.to_string().as_str(), constraints.example()), ("~> 2.0, 3.1.0", None));
    }
}
