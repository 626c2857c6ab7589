//! An outcome, for a person at a terminal.

use std::collections::BTreeSet;

use console::{Style, style};

use super::reply_diff;
use super::text::{line, shell_word};
use crate::oracle::hints::hints;
use crate::oracle::outcome::Outcome;
use crate::oracle::verdict::StepVerdict;
use crate::oracle::{Finding, output, plan_lines, show_time};
use crate::scenario::Step;
use crate::trace::StepTrace;

const WIDTH: usize = 400;
const MOST_DIFF_LINES: usize = 24;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verbosity {
    /// Only what is unmet.
    Quiet,
    #[default]
    Normal,
    /// Every exchange.
    Exchanges,
    /// Also their bodies, the CLI's output and the providers' crash texts.
    Everything,
}

/// The command that runs a scenario again, given [`Options::flags`](crate::scenario::Options::flags).
pub(crate) fn command(path: &str, flags: &[String]) -> String {
    let words = flags.iter().map(|word| format!(" {}", shell_word(word)));
    format!("provoke run {}{}", shell_word(path), words.collect::<String>())
}

#[derive(Default)]
struct Page(String);

impl Page {
    fn add(&mut self, indent: usize, look: Style, text: &str) {
        self.0 += &format!("{:indent$}{}\n", "", look.apply_to(line(text, WIDTH)));
    }

    fn plain(&mut self, indent: usize, text: &str) {
        self.add(indent, Style::new(), text);
    }

    fn dim(&mut self, indent: usize, text: &str) {
        self.add(indent, Style::new().dim(), text);
    }
}

pub(crate) fn render(outcome: &Outcome, verbosity: Verbosity) -> String {
    let (mut page, scenario) = (Page::default(), &outcome.scenario);
    if verbosity == Verbosity::Quiet && outcome.is_met() {
        return page.0;
    }
    page.add(0, Style::new().bold(), &format!("{}: {}", scenario.name, scenario.title));
    for binary in &outcome.trace.binaries {
        let short = binary.sha256.get(..12).unwrap_or_default();
        page.dim(2, &format!("{} {} ({}, sha256 {short})", binary.name, binary.version, binary.origin));
    }
    for (step, trace, verdict) in outcome.steps() {
        render_step(&mut page, step, trace, verdict, verbosity);
    }
    for step in &scenario.steps[outcome.verdicts.len()..] {
        page.dim(2, &format!("- {} ({}) did not run", step.name, step.command));
    }
    if let Some(scale) = &scenario.scale {
        let row = |counts: Vec<String>, name: &str| {
            counts.iter().map(|count| format!("{count:>6}")).collect::<String>() + "  " + name
        };
        page.plain(
            2,
            &row(scale.sizes.iter().map(u64::to_string).collect(), &format!("= {}", scale.variable)),
        );
        for (operation, counts) in outcome.growth.iter().filter(|(_, counts)| counts.first() < counts.last())
        {
            page.plain(2, &row(counts.iter().map(usize::to_string).collect(), operation));
        }
    }
    for warning in outcome.warnings() {
        page.add(2, Style::new().yellow(), &format!("warning: {warning}"));
    }
    for problem in outcome.problems() {
        page.add(2, Style::new().red(), &problem);
    }
    let unmet = outcome.verdicts.iter().filter(|verdict| !verdict.problems.is_empty());
    for hint in unmet.flat_map(|verdict| hints(scenario, verdict)) {
        for text in format!("hint: {hint}").lines() {
            page.add(2, Style::new().cyan(), text);
        }
    }
    if !outcome.is_met() || outcome.findings().next().is_some() {
        let how = if outcome.options.variables.is_empty() { "" } else { ", with the same variables" };
        page.dim(2, &format!("run it again{how}: {}", command(&scenario.name, &outcome.options.flags())));
    }
    let verdict = if outcome.is_met() { style("met").green() } else { style("unmet").red() };
    page.0 + &format!("  {} in {}\n\n", verdict.bold(), show_time(outcome.wall_time))
}

fn render_step(page: &mut Page, step: &Step, trace: &StepTrace, verdict: &StepVerdict, verbosity: Verbosity) {
    let (mark, look) =
        if verdict.problems.is_empty() { ('✓', Style::new().green()) } else { ('✗', Style::new().red()) };
    let (wall, passed, requests) =
        (show_time(trace.wall_time), show_time(trace.virtual_time), trace.traffic.exchanges.len());
    let plural = if requests == 1 { "" } else { "s" };
    page.add(
        2,
        look,
        &format!(
            "{mark} {} ({}): {wall}, {passed} virtual, {requests} request{plural}",
            step.name, step.command
        ),
    );
    for (name, version) in &step.versions {
        page.dim(4, &format!("on {name} {version}"));
    }
    for drift in &trace.drifts {
        page.plain(4, &format!("outside: {}: {}", drift.key, crate::oracle::cause::of_drift(drift)));
    }
    if let Some(counts) = plan_lines::counts(&plan_lines::lines(step, trace)) {
        page.dim(4, &format!("plan: {counts}"));
    }
    for sought in BTreeSet::from_iter(&trace.traffic.presumed) {
        page.plain(4, &format!("presumed to exist: {sought}"));
    }
    for exchange in trace.traffic.exchanges.iter().filter(|_| verbosity >= Verbosity::Exchanges) {
        let (request, at) = (&exchange.request, exchange.start.saturating_sub(trace.start).as_secs_f64());
        let status = exchange.status().map_or("---".into(), |status| status.to_string());
        let faulted = if exchange.faults.is_empty() { "" } else { " (fault)" };
        page.dim(
            4,
            &format!(
                "{at:8.2} {status} {} {} {}{faulted}",
                request.method,
                request.url(),
                exchange.operation
            ),
        );
        let bodies = [('>', Some(&request.body)), ('<', exchange.reply.as_ref().map(|reply| &reply.body))];
        for (arrow, body) in bodies.into_iter().filter(|_| verbosity == Verbosity::Everything) {
            if let Some(body) = body.filter(|body| !body.is_empty()) {
                page.0 += &format!("{:13}{arrow} {}\n", "", line(&String::from_utf8_lossy(body), 8000));
            }
        }
    }
    if verbosity == Verbosity::Everything {
        let texts = [&trace.output].into_iter().chain(trace.deaths.iter().map(|death| &death.stderr));
        for text in texts.flat_map(|text| text.lines()) {
            page.dim(4, &format!("| {text}"));
        }
    }
    for (fault, used) in step.faults.iter().zip(&trace.traffic.faults) {
        let times = if used.fired == 1 { "once".into() } else { format!("{} times", used.fired) };
        page.plain(4, &format!("fault, fired {times}: {fault}"));
    }
    for finding in &verdict.findings {
        render_finding(page, finding, trace);
    }
    for note in &verdict.notes {
        let excuse = note.excuse.as_ref().map(|excuse| format!(" ({excuse})")).unwrap_or_default();
        page.dim(4, &format!("note: {}: {}{excuse}", note.kind, note.signature));
    }
    for gap in &verdict.gaps {
        page.add(4, Style::new().yellow(), &format!("provoke does not serve {gap}"));
    }
    let (mut shown, places) = (BTreeSet::new(), output::places(&trace.output, &verdict.errors));
    for (error, place) in verdict.errors.iter().zip(places).filter(|(error, _)| shown.insert(*error)).take(5)
    {
        page.0 += &format!("    error: {}\n", line(error, 1500));
        if let Some(place) = place {
            page.dim(6, &format!("on {place}"));
        }
    }
    if !trace.succeeded && verdict.errors.is_empty() && verdict.findings.is_empty() {
        let lines: Vec<&str> = trace.output.trim().lines().collect();
        for text in &lines[lines.len().saturating_sub(10)..] {
            page.plain(4, &format!("| {text}"));
        }
    }
}

/// A finding's site, trigger, resource type and likelihood. Results that were stored may have no site.
pub(crate) fn cause(finding: &Finding) -> Vec<String> {
    if finding.site.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![format!("site: {}", finding.site), format!("trigger: {}", finding.trigger)];
    if let Some(resource_type) = &finding.resource_type {
        lines.push(format!("resource type: {resource_type}"));
    }
    lines.push(format!("likelihood: {}", finding.likelihood));
    match finding.derived_cloud.as_deref() {
        Some(crate::trace::GUESSED) => {
            lines.push("cloud: a guess from REST's conventions, with no description".into())
        }
        Some(service) => lines.push(format!("cloud: {service}, derived from its description")),
        None => {}
    }
    lines
}

fn render_finding(page: &mut Page, finding: &Finding, trace: &StepTrace) {
    page.add(4, Style::new().magenta().bold(), &format!("{}: {}", finding.kind, finding.signature));
    for text in cause(finding) {
        page.plain(6, &text);
    }
    if let Some(exchange) = finding.exchange.map(|index| &trace.traffic.exchanges[index]) {
        let status = exchange.status_text();
        page.plain(6, &format!("after: {} {} → {status}", exchange.request.method, exchange.request.url()));
        let diff = if exchange.faults.is_empty() { Vec::new() } else { reply_diff::lines(exchange, 2) };
        for text in diff.iter().take(MOST_DIFF_LINES) {
            let look = match text.chars().next() {
                Some('-') => Style::new().red(),
                Some('+') => Style::new().green(),
                _ => Style::new().dim(),
            };
            page.add(8, look, text);
        }
        if diff.len() > MOST_DIFF_LINES {
            page.dim(8, &format!(" … {} more lines", diff.len() - MOST_DIFF_LINES));
        }
    }
    for text in &finding.evidence {
        page.plain(6, text);
    }
}
