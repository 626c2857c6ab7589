//! What a report opens with: the trigger, in a sentence and a few lines, and the line that crashes.

use hcl_edit::Span;

use super::issue::{behaviour, excerpt};
use crate::oracle::Finding;
use crate::oracle::crash::{Crash, Frame};
use crate::oracle::outcome::Outcome;
use crate::report::markdown::{code, escape};
use crate::report::reply_diff;
use crate::scenario::{Kind, Scenario, code_in, parse_code};
use crate::trace::Binary;

const MOST_LINES: usize = 20;

/// The address of a frame's line at the release's tag, for a provider whose module is on GitHub.
fn link(frame: &Frame, version: &str) -> Option<String> {
    let path = frame.function.split(['(', '[']).next()?.strip_prefix("github.com/")?;
    let last = path.rfind('/')?;
    let package = &path[..last + path[last..].find('.')?];
    let mut parts = Vec::from_iter(package.split('/'));
    let is_major = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    if parts.get(2).is_some_and(is_major) {
        parts.remove(2);
    }
    let ([owner, repository], folders) = parts.split_first_chunk()?;
    let (file, line) = frame.place.rsplit_once(':')?;
    let file = [folders, &[file]].concat().join("/");
    repository
        .starts_with("terraform-provider-")
        .then(|| format!("https://github.com/{owner}/{repository}/blob/v{version}/{file}#L{line}"))
}

/// The finding's site, as a link if it is a crash in a release.
pub(super) fn site(outcome: &Outcome, finding: &Finding) -> String {
    let Binary { version, origin, .. } = outcome.culprit(finding);
    let deaths = outcome.trace.steps.iter().flat_map(|step| &step.deaths);
    let mut crashes = deaths.filter_map(|death| Crash::parse(&death.stderr));
    let crash = crashes.find(|crash| crash.site().as_ref() == Some(&finding.site));
    match crash.and_then(|crash| link(crash.site_frame()?, version)).filter(|_| origin != "path") {
        Some(link) => format!("[{}]({link})", code(&finding.site)),
        None => code(&finding.site),
    }
}

/// The blocks of a type, in the configuration of the last step.
fn blocks_of(scenario: &Scenario, resource_type: &str) -> String {
    let root = scenario.steps.iter().filter_map(|step| step.config.clone()).next_back().unwrap_or_default();
    let mut blocks = Vec::new();
    for (_, text) in code_in(&scenario.dir.join(root)).unwrap_or_default() {
        let body = parse_code(&text).unwrap_or_default();
        let own =
            body.blocks().filter(|block| block.labels.first().is_some_and(|it| it.as_str() == resource_type));
        blocks.extend(own.filter_map(|block| Some(text[block.span()?].to_string())));
    }
    blocks.join("\n\n")
}

/// The reply that a fault has changed, or else the resource's block.
fn trigger_lines(outcome: &Outcome, finding: &Finding) -> Option<String> {
    let mut exchanges = outcome.trace.steps.iter().flat_map(|step| &step.traffic.exchanges);
    if let Some(faulted) = exchanges.rfind(|exchange| !exchange.faults.is_empty()) {
        return Some(excerpt("diff", &reply_diff::lines(faulted, 2).join("\n"), MOST_LINES));
    }
    let blocks = blocks_of(&outcome.scenario, finding.resource_type.as_ref()?);
    (!blocks.is_empty()).then(|| excerpt("hcl", &blocks, MOST_LINES))
}

/// `subject` is the program that has the bug.
pub(super) fn blocks(outcome: &Outcome, finding: &Finding, subject: &str) -> Vec<String> {
    let about = finding.resource_type.as_ref().map_or(String::new(), |it| format!("{it}: "));
    let in_type = finding.resource_type.as_ref().map_or(String::new(), |it| format!(" in {}", code(it)));
    let title = outcome.scenario.title.split(" < ").next().unwrap_or_default();
    let does = behaviour(finding.kind).1;
    let mut blocks = vec![
        format!("# {}", escape(&format!("{about}{title}"))),
        format!("{subject} {does}{in_type}. The trigger is {}.", code(&finding.trigger)),
    ];
    blocks.extend(trigger_lines(outcome, finding));
    if finding.kind == Kind::Panic {
        blocks.push(format!("It crashes in {}.", site(outcome, finding)));
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_linked_at_the_tag_whatever_its_modules_major_version() {
        let link =
            |function: &str| link(&Frame { function: function.into(), place: "a.go:7".into() }, "6.1.0");
        for (function, file) in [
            ("github.com/o/terraform-provider-x/v6/x.read", "x/a.go"),
            (
                "github.com/o/terraform-provider-x/internal/service/v2.(*r).Read.func1",
                "internal/service/v2/a.go",
            ),
            ("github.com/o/terraform-provider-x/x.find[go.shape.*a.test/b.T]", "x/a.go"),
        ] {
            let expected = format!("https://github.com/o/terraform-provider-x/blob/v6.1.0/{file}#L7");
            assert_eq!(link(function), Some(expected));
        }
        assert_eq!([link("github.com/o/sdk/x.read"), link("main.read")], [None, None]);
    }
}
