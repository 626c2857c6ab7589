//! `race`: a provider that is built with `-race` reports a data race.

use super::crash::Crash;
use super::panic::show_frames;
use super::{Evidence, Finding};
use crate::scenario::Kind;

pub(super) fn find(evidence: &Evidence) -> Vec<Finding> {
    evidence.trace().races.iter().map(|report| of_report(report)).collect()
}

/// A report has a paragraph for each of the two accesses, and then others that say where their goroutines began.
fn of_report(report: &str) -> Finding {
    let (mut names, mut sites, mut evidence) = (Vec::new(), Vec::new(), Vec::new());
    for access in report.trim().split("\n\n").take(2) {
        let stack = Crash::parse(&format!("panic: \n{access}")).expect("it starts as a crash does");
        let verb = if access.lines().take(2).any(|it| it.to_lowercase().contains("write at")) {
            "write"
        } else {
            "read"
        };
        evidence.push(format!("a {verb} in:"));
        evidence.extend(show_frames(&stack.own_frames()).into_iter().take(4));
        if let Some(frame) = stack.site_frame() {
            names.push(frame.name());
            sites.push((
                verb != "write",
                format!("{} ({})", frame.name(), frame.place.split(':').next().unwrap_or_default()),
            ));
        }
    }
    // Either may come first. Many reads race with one write, which is the bug, and its line varies with the timing.
    names.sort();
    names.dedup();
    let signature =
        if names.is_empty() { "data race".into() } else { format!("data race in {}", names.join(" and ")) };
    Finding {
        site: sites.into_iter().min().map_or(signature.clone(), |(_, site)| site),
        trigger: "calls that run at the same time".into(),
        ..Finding::new(Kind::Race, signature, evidence, None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_race_is_named_after_the_providers_own_frames_whichever_access_came_first() {
        let report = include_str!("../../tests/races/kubernetes-2.12.txt");
        let mut paragraphs = Vec::from_iter(report.split("\n\n"));
        paragraphs.swap(0, 1);
        for finding in [report, &paragraphs.join("\n\n")].map(of_report) {
            assert_eq!(finding.signature, "data race in kubernetes.flattenMetadata");
            assert_eq!(finding.site, "kubernetes.flattenMetadata (structures.go)");
        }
    }
}
