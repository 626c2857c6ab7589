//! The crashes that `docs/crashes.md` lists.

use crate::oracle::{Finding, Likelihood};
use crate::scenario::Kind;

/// A provider, the function that crashes, and whether that takes a configuration or a reply.
const LIST: &str = include_str!("listed.tsv");

/// Lines move from release to release, so the function and what the crash needs have to do.
pub(super) fn holds(provider: &str, finding: &Finding) -> bool {
    let needs = if finding.likelihood == Likelihood::Certain { "configuration" } else { "reply" };
    let function = finding.site.split(' ').next().unwrap_or_default();
    let is_it = |row: &str| match row.split('\t').collect::<Vec<_>>()[..] {
        [name, listed, its_need] => {
            (name, its_need) == (provider, needs) && function.ends_with(&format!(".{listed}"))
        }
        _ => false,
    };
    finding.kind == Kind::Panic && LIST.lines().any(is_it)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_list_is_that_of_the_manual() {
        let page =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/crashes.md")).unwrap();
        let mut rows = BTreeSet::new();
        for section in page.split("\n## ").skip(1) {
            let provider = section.split(' ').next().unwrap();
            for cells in section.lines().map(|line| line.split(" | ").collect::<Vec<_>>()) {
                if let [_, needs @ ("configuration" | "reply"), function, _] = cells[..] {
                    rows.insert(format!("{provider}\t{}\t{needs}", function.split('`').nth(1).unwrap()));
                }
            }
        }
        assert_eq!(LIST.lines().map(String::from).collect::<BTreeSet<_>>(), rows);
    }

    #[test]
    fn a_crash_is_listed_by_its_provider_its_function_and_its_need() {
        let at = |site: &str, likelihood| Finding {
            site: site.into(),
            likelihood,
            ..Finding::new(Kind::Panic, String::new(), Vec::new(), None)
        };
        let site = "eks.expandAccessScope (access_policy_association.go:1)";
        assert!(holds("aws", &at(site, Likelihood::Certain)));
        assert!(
            !holds("google", &at(site, Likelihood::Certain))
                && !holds("aws", &at(site, Likelihood::Optional))
        );
        assert!(!holds("aws", &at("eks.reexpandAccessScope (a.go:1)", Likelihood::Certain)));
    }
}
