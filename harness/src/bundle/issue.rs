//! `report.md`: the text of an issue, ready to paste.

use std::collections::BTreeSet;

use super::files::{DEBUG_LOG, HAR, PANIC, TIMELINE};
use super::form::Section;
use super::{Bundle, Form, opening, steps};
use crate::oracle::show_time;
use crate::report::markdown::{code, escape, fence};
use crate::report::reply_diff;
use crate::report::text::line;
use crate::scenario::Kind;
use crate::trace::{Exchange, Server, StepTrace};

/// GitHub takes 65,536 characters in an issue, so each block is bounded.
const LONGEST_BLOCK: usize = 5000;
const MOST_REQUESTS: usize = 15;

/// The start of `text` as a code block.
pub(super) fn excerpt(language: &str, text: &str, most_lines: usize) -> String {
    let mut kept: String = text.lines().take(most_lines).flat_map(|line| [line, "\n"]).collect();
    kept.truncate(kept.floor_char_boundary(LONGEST_BLOCK));
    match text.lines().count() > most_lines || text.len() > LONGEST_BLOCK {
        true => fence(language, &kept) + "\n\nThis is cut short. The bundle has all of it.",
        false => fence(language, &kept),
    }
}

/// What should happen, and what does.
pub(super) fn behaviour(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Panic => ("The provider handles this, or returns an error that says what is wrong.", "crashes"),
        Kind::Stall => {
            ("The command makes progress, or soon fails with an error that says why.", "makes no progress")
        }
        Kind::SlowPath => {
            ("What many resources need is read once and shared.", "makes far more requests than it needs")
        }
        Kind::Misdirected => (
            "Requests go to the configured cluster alone. If that is unknown or gone, none is sent.",
            "sends a request to the wrong place",
        ),
        Kind::PerpetualDiff => (
            "A plan straight after a successful apply is empty.",
            "plans a change again after a successful apply",
        ),
        Kind::Inconsistent => {
            ("The result of the apply agrees with the plan.", "gives a plan or result that the CLI rejects")
        }
        Kind::StateMismatch => (
            "State records what exists in the cloud, and nothing else.",
            "leaves state and the cloud in disagreement",
        ),
        Kind::UpgradeDiff => (
            "After the upgrade, the plan of an unchanged configuration is empty.",
            "plans a change after an upgrade",
        ),
        Kind::LostUpdate => (
            "The update sends the new value, or the plan replaces the resource.",
            "reports an update that it never sends",
        ),
        Kind::MissedDrift => {
            ("The plan puts back what was changed outside.", "misses a change that was made outside")
        }
        Kind::Leak => ("A sensitive value is shown nowhere.", "shows a sensitive value"),
        Kind::Race => ("Calls that run at the same time share no data without a lock.", "has a data race"),
        Kind::Error => ("The command succeeds.", "fails with an error"),
    }
}

fn request(exchange: &Exchange) -> String {
    let status = exchange.status_text();
    format!("{} {} → {status}", exchange.request.method, line(&exchange.request.url(), 200))
}

impl Bundle {
    /// `command` reproduces the finding. By default the form is that of the binary which has the bug.
    pub(super) fn issue(&self, form: Option<Form>, command: &str) -> String {
        let (scenario, culprit) = (&self.outcome.scenario, self.outcome.culprit(&self.finding));
        let vendor = scenario.providers.iter().find(|provider| provider.source.name == culprit.name);
        let form = form.unwrap_or(vendor.map_or(Form::General, |it| Form::of(&it.source.namespace)));
        let mut blocks = opening::blocks(&self.outcome, &self.finding, &self.subject());
        blocks.push(format!(
            "**The API was a mock, not the real service.** provoke, a test harness, ran the unmodified binaries \
             below against it. {} The finding {}, and came in {} of {} runs.",
            self.nature_of_mock(),
            self.grounds(),
            self.reproduced,
            self.runs
        ));
        blocks.extend(self.how_to_see(command));
        for (heading, sections) in form.headings() {
            blocks.push(format!("### {heading}"));
            blocks.extend(sections.iter().flat_map(|section| self.section(*section)));
        }
        blocks.join("\n\n") + "\n"
    }

    fn how_to_see(&self, command: &str) -> Vec<String> {
        let mut blocks = match self.repro_obstacle() {
            None => vec![
                "To see it with only Go and the CLI, on Linux, macOS or Windows, unzip the attached `bundle.zip` and run \
                 one of these in `repro/`. The program plays the API's replies on loopback, with fake credentials, and \
                 exits with 0 when the bug shows."
                    .into(),
                fence(
                    "sh",
                    "go run .                         # this release\n\
                     go run . -provider PATH          # your own build\n\
                     go run . -provider PATH -debug   # the same, waiting for a debugger",
                ),
                "Or run this in the unzipped folder:".into(),
            ],
            Some(why) => vec![format!(
                "This finding cannot be shown with Go alone, because {why}. To see it, unzip the attached `bundle.zip` \
                 and run this. It needs no account, and exits with 0 when the bug shows."
            )],
        };
        let source = Some(env!("CARGO_PKG_REPOSITORY")).filter(|it| !it.is_empty());
        let source = source
            .map_or("a copy of its source, which the reporter has".into(), |it| format!("a clone of {it}"));
        blocks.extend([
            fence("sh", command),
            format!(
                "provoke runs on Linux. To get it, run `cargo install --locked --path harness` in {source}."
            ),
        ]);
        blocks
    }

    fn subject(&self) -> String {
        let culprit = self.outcome.culprit(&self.finding);
        let role = if *culprit == self.outcome.trace.binaries[0] { "CLI" } else { "provider" };
        escape(&format!("The {role} {} {}", culprit.name, culprit.version))
    }

    fn nature_of_mock(&self) -> &'static str {
        let mut exchanges = self.outcome.trace.steps.iter().flat_map(|step| &step.traffic.exchanges);
        if self.outcome.scenario.recording.is_some() {
            "The mock replayed recorded replies."
        } else if self.grounds().guessed {
            "The API was a guess: the mock had no description of it, and followed REST's conventions."
        } else if exchanges.any(|exchange| exchange.served_by == Server::Cluster) {
            "Kubernetes was a real kube-apiserver with simulated controllers."
        } else {
            "Nothing was sent to any cloud."
        }
    }

    fn last(&self) -> &StepTrace {
        self.outcome.trace.steps.last().expect("a step showed the finding")
    }

    fn section(&self, section: Section) -> Vec<String> {
        match section {
            Section::Versions => self.versions(),
            Section::Resources => vec![self.resources()],
            Section::Configuration => steps::configuration(&self.outcome.scenario),
            Section::Steps => vec![steps::list(&self.outcome.scenario)],
            Section::Expected => vec![behaviour(self.finding.kind).0.into()],
            Section::Actual => self.actual(),
            Section::Panic => self.errors(),
            Section::Debug => self.debug(),
            Section::Facts => vec![self.facts_list()],
        }
    }

    fn versions(&self) -> Vec<String> {
        let mut table = String::from("| program | version | from | SHA-256 |\n| --- | --- | --- | --- |");
        for it in &self.outcome.trace.binaries {
            let origin = if it.origin == "path" { "a local build" } else { &it.origin };
            let cells = [&*it.name, &it.version, origin, &it.sha256].map(escape);
            table += &format!("\n| {} |", cells.join(" | "));
        }
        let (system, processor) = (std::env::consts::OS, std::env::consts::ARCH);
        let mut blocks =
            vec![table, format!("On {system} {processor}, with provoke {}.", env!("CARGO_PKG_VERSION"))];
        if let Some(bisection) = &self.bisection {
            let (runs, releases) = (bisection.runs.len(), bisection.releases);
            blocks.push(format!("A bisection tried {runs} of the {releases} releases that could be had:"));
            blocks.push(bisection.sentences().map(|sentence| format!("- {}", escape(&sentence))).join("\n"));
        }
        blocks
    }

    /// The finding's own type, or else those of the calls in which it came, or else all.
    fn resources(&self) -> String {
        let (trace, finding) = (self.last(), &self.finding);
        let at = finding.exchange.map(|index| trace.traffic.exchanges[index].start);
        let typed = || trace.calls.iter().filter_map(|call| Some((call, call.resource_type.as_deref()?)));
        let choices: [BTreeSet<&str>; 4] = [
            finding.resource_type.as_deref().into_iter().collect(),
            typed().filter(|(call, _)| !call.answered).map(|it| it.1).collect(),
            typed()
                .filter(|(call, _)| at.is_some_and(|at| call.spans(at)) || !call.errors.is_empty())
                .map(|it| it.1)
                .collect(),
            typed().map(|it| it.1).collect(),
        ];
        match choices.iter().find(|names| !names.is_empty()) {
            Some(names) => {
                names.iter().map(|name| format!("- {}", code(name))).collect::<Vec<_>>().join("\n")
            }
            None => "No resource in particular.".into(),
        }
    }

    fn actual(&self) -> Vec<String> {
        let (finding, exchanges) = (&self.finding, &self.last().traffic.exchanges);
        let mut blocks = vec![format!("In step {}, it {}:", code(&finding.step), behaviour(finding.kind).1)];
        blocks.push(excerpt("text", &finding.evidence.join("\n"), 30));
        let all = self.outcome.trace.steps.iter().flat_map(|step| &step.traffic.exchanges);
        let own = finding.exchange.map(|index| &exchanges[index]);
        let mut seen = BTreeSet::new();
        let faulted =
            own.into_iter().chain(all).filter(|it| !it.faults.is_empty() && seen.insert(&it.operation));
        for exchange in faulted.take(3) {
            let is_changed = exchange.healthy.is_some() && exchange.healthy != exchange.reply;
            let how = match is_changed {
                true => "against the healthy one".into(),
                false => format!("after {}", show_time(exchange.end.saturating_sub(exchange.start))),
            };
            blocks.push(format!("The reply to {}, {how}:", code(&request(exchange))));
            blocks.push(excerpt("diff", &reply_diff::lines(exchange, 3).join("\n"), 60));
        }
        if let Some(scale) = &self.outcome.scenario.scale {
            let growing = self.outcome.growth.iter().filter(|(_, counts)| counts.first() < counts.last());
            let rows: String =
                growing.map(|(operation, counts)| format!("{counts:?} {operation}\n")).collect();
            blocks.push(format!("Requests, with {} at {:?}:", code(&scale.variable), scale.sizes));
            blocks.push(excerpt("text", &rows, 20));
        }
        blocks
    }

    fn errors(&self) -> Vec<String> {
        let errors =
            self.outcome.verdicts.last().map(|verdict| verdict.errors.join("\n\n")).unwrap_or_default();
        let mut blocks = Vec::new();
        if let Some(crash) = self.crash_text() {
            let is_dump = self.finding.kind != Kind::Panic;
            let what = if is_dump { "Its goroutines when it ended" } else { "What the provider printed" };
            blocks.extend([format!("{what}, also in `{PANIC}`:"), excerpt("text", crash, 40)]);
        } else if !errors.is_empty() {
            blocks.push(excerpt("text", &errors, 40));
        } else {
            blocks.push("There is no panic and no error.".into());
        }
        blocks
    }

    fn debug(&self) -> Vec<String> {
        let mut blocks = vec![format!(
            "In the bundle, `{DEBUG_LOG}` is the `TF_LOG=DEBUG` log of the plain run, `{HAR}` has the requests and \
             replies, and `{TIMELINE}` shows them in time."
        )];
        let trace = self.last();
        let same = |a: &Exchange, b: &Exchange| request(a) == request(b) && a.faults == b.faults;
        let row = |run: &[Exchange]| {
            let at = run[0].start.saturating_sub(trace.start).as_secs_f64();
            let times = if run.len() > 1 { format!(", {} times", run.len()) } else { String::new() };
            let fault = if run[0].faults.is_empty() { "" } else { " (fault)" };
            format!("{at:7.2}s  {}{fault}{times}", request(&run[0]))
        };
        let rows: Vec<String> = trace.traffic.exchanges.chunk_by(same).map(row).collect();
        if !rows.is_empty() {
            let which = if rows.len() > MOST_REQUESTS { "last requests" } else { "requests" };
            blocks.push(format!("The {which} of step {}:", code(&self.finding.step)));
            blocks.push(fence("text", &rows[rows.len().saturating_sub(MOST_REQUESTS)..].join("\n")));
        }
        blocks
    }

    fn facts_list(&self) -> String {
        let mut facts = vec![
            format!("**Site:** {}.", code(&self.finding.site)),
            format!("**Trigger:** {}. It {}.", code(&self.finding.trigger), self.grounds()),
            format!(
                "**Runs:** {} of {} reproduced it, with waits skipped by a virtual clock.",
                self.reproduced, self.runs
            ),
            format!(
                "**Plain run:** a run in real time, with nothing between the CLI and the provider, {}.",
                escape(&self.plain_verdict().1)
            ),
        ];
        facts.extend(self.reduced.shrinking.as_ref().map(|it| {
            let end = if it.finished { "" } else { " Time ran out, so it may shrink further." };
            let flat = if it.flattened {
                "The configuration was written anew from the values that the provider got. "
            } else {
                ""
            };
            format!("**Shrinking:** {flat}{} runs took {} out of the scenario.{end}", it.runs, it.list())
        }));
        facts.push("**Literals:** those that make no difference are replaced by neutral ones of the same form, such as `xxxa`.".into());
        let replaced: Vec<String> =
            self.reduced.secrets.redactor.replaced().iter().map(ToString::to_string).collect();
        let list = replaced
            .iter()
            .take(40)
            .map(|it| format!("\n  - {}", escape(&it.replace('`', ""))))
            .collect::<String>();
        facts.push(match replaced.len() {
            0 => "**Redaction:** nothing needed replacing.".into(),
            _ => format!("**Redaction:** these are replaced by stand-ins, such as `redacted-001`.{list}"),
        });
        facts.extend(
            self.outcome.scenario.report.as_ref().map(|url| format!("**See also:** {}", escape(url))),
        );
        facts.iter().map(|fact| format!("- {fact}")).collect::<Vec<_>>().join("\n")
    }
}
