//! Results for a CI service: JUnit XML and a Markdown summary, of any list of things that pass or fail.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::markdown::{escape, fence};
use super::terminal::{self, Verbosity};
use super::text;
use crate::base::error::{Context, Result};
use crate::oracle::outcome::Outcome;
use crate::oracle::show_time;

/// GitHub drops a job summary of over a mebibyte.
const LONGEST_SUMMARY: usize = 900_000;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Case {
    pub name: String,
    pub time: Duration,
    pub status: Status,
    /// One line: why it failed or was skipped, or else what it showed.
    pub message: String,
    /// Any number of lines.
    pub details: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Failed,
    Skipped,
    Passed,
}

impl Case {
    /// A case that took no time, and has no details.
    pub fn new(name: &str, status: Status, message: &str) -> Self {
        Self {
            name: name.into(),
            time: Duration::ZERO,
            status,
            message: message.into(),
            details: String::new(),
        }
    }

    pub fn of(outcome: &Outcome) -> Self {
        let findings = outcome.findings().map(|finding| format!("{}: {}", finding.kind, finding.signature));
        let (status, lines) = match outcome.is_met() {
            true => (Status::Passed, findings.collect()),
            false => (Status::Failed, outcome.problems()),
        };
        let details = console::strip_ansi_codes(&terminal::render(outcome, Verbosity::Normal)).into();
        Self {
            time: outcome.wall_time,
            details,
            ..Self::new(&outcome.scenario.name, status, &lines.join("; "))
        }
    }
}

pub(crate) fn junit(title: &str, cases: &[Case]) -> Result<String> {
    let test = |case: &Case| {
        let mut status = match case.status {
            Status::Passed => TestCaseStatus::success(),
            Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Status::Skipped => TestCaseStatus::skipped(),
        };
        let details = text::lines(&case.details);
        status.set_message(text::line(&case.message, 2000)).set_description(&*details);
        let mut test = TestCase::new(text::line(&case.name, 400), status);
        test.set_classname(title).set_time(case.time);
        if case.status == Status::Passed && !details.is_empty() {
            test.set_system_out(details);
        }
        test
    };
    let (mut report, mut suite) = (Report::new(title), TestSuite::new(title));
    let time = cases.iter().map(|case| case.time).sum();
    suite.set_time(time).add_test_cases(cases.iter().map(test));
    report.set_time(time).add_test_suite(suite).to_string().or_internal("cannot write JUnit")
}

pub(crate) fn summary(title: &str, cases: &[Case]) -> String {
    let count = |status| cases.iter().filter(|case| case.status == status).count();
    let [passed, failed, skipped] = [Status::Passed, Status::Failed, Status::Skipped].map(count);
    let mut page = format!("## {}: {passed} passed, {failed} failed, {skipped} skipped\n\n", escape(title));
    let mut cases: Vec<&Case> = cases.iter().collect();
    cases.sort_by_key(|case| case.status);
    if !cases.is_empty() {
        page += "| result | name | time | |\n| --- | --- | --: | --- |\n";
    }
    for Case { name, time, status, message, .. } in &cases {
        let status = match status {
            Status::Failed => "**failed**",
            Status::Skipped => "skipped",
            Status::Passed => "passed",
        };
        page += &format!("| {status} | {} | {} | {} |\n", escape(name), show_time(*time), escape(message));
    }
    for case in cases.iter().filter(|case| case.status == Status::Failed && !case.details.is_empty()) {
        let section = format!("\n### {}\n\n{}\n", escape(&case.name), fence("text", &case.details));
        if page.len() + section.len() < LONGEST_SUMMARY {
            page += &section;
        }
    }
    page + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cases() -> [Case; 3] {
        let failed = Case::new("b|<i>", Status::Failed, "\x1b[2J</failure>\u{ffff}");
        [
            Case::new("a", Status::Passed, ""),
            Case { details: "```\n]]>".into(), ..failed },
            Case::new("c", Status::Skipped, "no binary"),
        ]
    }

    #[test]
    fn junit_counts_each_status_and_keeps_text_as_text() {
        let xml = junit("run", &cases()).unwrap();
        for part in [r#"tests="3""#, r#"failures="1""#, r#"<skipped message="no binary""#, "b|&lt;i&gt;"] {
            assert!(xml.contains(part), "{part} is not in {xml}");
        }
        assert!(xml.contains(r"\u{1b}[2J&lt;/failure&gt;\u{ffff}"), "{xml}");
    }

    #[test]
    fn a_summary_puts_failures_first() {
        let page = summary("run", &cases());
        assert!(page.starts_with("## run: 1 passed, 1 failed, 1 skipped\n"), "{page}");
        assert!(page.lines().nth(4).unwrap().starts_with(r"| **failed** | b\|&lt;i\> |"), "{page}");
        assert!(page.contains("````text\n```\n]]>\n````"), "{page}");
    }
}
