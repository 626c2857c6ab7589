//! One HTML page, with no script and nothing to fetch, that shows a run in virtual time.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{reply_diff, text};
use crate::oracle::outcome::Outcome;
use crate::oracle::{Finding, show_time};
use crate::scenario::Kind;
use crate::trace::StepTrace;

const STYLE: &str = concat!(include_str!("palette.css"), include_str!("timeline.css"));
const LEGEND: &str = "<p class=legend><small><i class=call></i>provider call <i class=request></i>request \
    <i class=refused></i>error or no answer <i class=fault></i>injected fault <i class=death></i>the end of a \
    provider. Times are virtual, and each step has its own scale.</small></p>";
/// Marks that fall on the same thousandth of a track are drawn once.
const RESOLUTION: f64 = 1000.0;
const MOST_LANES: usize = 40;
const MOST_DIFF_LINES: usize = 200;

pub(crate) fn escape(words: &str) -> String {
    text::lines(words).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

struct Mark {
    class: &'static str,
    start: Duration,
    end: Duration,
    note: String,
}

struct Lane {
    name: String,
    marks: Vec<Mark>,
    /// Whether the finding is here.
    blamed: bool,
}

#[derive(Default)]
struct Chart(Vec<Lane>);

impl Chart {
    fn add(&mut self, name: &str, blamed: bool, mark: Mark) {
        match self.0.iter_mut().find(|lane| lane.name == name) {
            Some(lane) => {
                lane.marks.push(mark);
                lane.blamed |= blamed;
            }
            None => self.0.push(Lane { name: name.into(), marks: vec![mark], blamed }),
        }
    }

    fn of_step(trace: &StepTrace, finding: Option<&Finding>) -> Self {
        let mut chart = Self::default();
        for (index, call) in trace.calls.iter().enumerate() {
            let (label, failed) = (call.label(), !call.answered || !call.errors.is_empty());
            // Schemas and validation would bury the calls that do the work.
            let is_chore =
                label.starts_with(char::is_uppercase) && call.method != "ConfigureProvider" && !failed;
            let name = if is_chore { "other calls" } else { &label };
            let class = if failed { "refused" } else { "call" };
            let blamed = finding.is_some_and(|it| it.call == Some(index) || (!call.answered && !is_chore));
            chart.add(name, blamed, Mark { class, start: call.start, end: call.end, note: label.clone() });
        }
        for (index, exchange) in trace.traffic.exchanges.iter().enumerate() {
            let class = match exchange.status() {
                _ if !exchange.faults.is_empty() => "fault",
                Some(..400) => "request",
                _ => "refused",
            };
            let status = exchange.status_text();
            let note = format!("{} {}: {status}", exchange.request.method, exchange.request.url());
            let blamed = finding.is_some_and(|finding| finding.exchange == Some(index));
            chart.add(
                &exchange.operation,
                blamed,
                Mark { class, start: exchange.start, end: exchange.end, note },
            );
        }
        for dial in &trace.traffic.dials {
            let mark = Mark { class: "refused", start: dial.at, end: dial.at, note: "no connection".into() };
            let blamed = finding.is_some_and(|it| it.kind == Kind::Misdirected);
            chart.add(&format!("dial {}", dial.address), blamed, mark);
        }
        for death in &trace.deaths {
            let name = format!("{} {}", death.provider, if death.stopped { "is stopped" } else { "dies" });
            let mark = Mark { class: "death", start: death.at, end: death.at, note: death.status.clone() };
            chart.add(&name, finding.is_some() && !death.stopped, mark);
        }
        chart
    }

    /// The lanes over `length` from `start`. Of too many, those with the finding, a fault or most marks stay.
    fn html(&self, start: Duration, length: Duration) -> String {
        let weight =
            |lane: &Lane| (lane.blamed, lane.marks.iter().any(|it| it.class == "fault"), lane.marks.len());
        let mut shown: Vec<usize> = (0..self.0.len()).collect();
        shown.sort_by_key(|index| std::cmp::Reverse(weight(&self.0[*index])));
        shown.truncate(MOST_LANES);
        shown.sort();
        let time = |part: u32| match length * part / 4 {
            time if length < Duration::from_secs(2) => format!("{}ms", time.as_millis()),
            time => show_time(time),
        };
        let ticks: String = (0..=4).map(|part| format!("<span>{}</span>", time(part))).collect();
        let mut html =
            format!("<div class=\"lane axis\"><span></span><div class=track>{ticks}</div></div>\n");
        html.extend(shown.iter().map(|index| self.0[*index].html(start, length)));
        if self.0.len() > MOST_LANES {
            html +=
                &format!("<p><small>{} quieter rows are left out.</small></p>\n", self.0.len() - MOST_LANES);
        }
        html
    }
}

impl Lane {
    fn html(&self, start: Duration, length: Duration) -> String {
        let length = length.as_secs_f64().max(1e-3);
        let place = |time: Duration| {
            ((time.saturating_sub(start).as_secs_f64() / length).min(1.0) * RESOLUTION) as u32
        };
        let percent = |place: u32| f64::from(place) * 100.0 / RESOLUTION;
        let (mut drawn, mut marks) = (BTreeSet::new(), String::new());
        for Mark { class, start: from, end, note } in &self.marks {
            let (left, right) = (place(*from), place(*end));
            if drawn.insert((class, left, right)) {
                let (left, width) = (percent(left), percent(right.saturating_sub(left)));
                let (at, took) =
                    (show_time(from.saturating_sub(start)), show_time(end.saturating_sub(*from)));
                let note = escape(&text::line(note, 200));
                marks += &format!(
                    "<i class={class} style=\"left:{left}%;width:{width}%\" title=\"{note} (at {at}, for {took})\"></i>"
                );
            }
        }
        let (name, blamed) = (escape(&self.name), if self.blamed { " blamed" } else { "" });
        let count = if self.marks.len() > 1 { format!("×{}", self.marks.len()) } else { String::new() };
        format!(
            "<div class=\"lane{blamed}\"><span class=name title=\"{name}\">{name}</span>\
             <div class=track>{marks}</div><span class=count>{count}</span></div>\n"
        )
    }
}

fn evidence(finding: &Finding, trace: &StepTrace) -> String {
    let mut html = format!("<pre>{}</pre>\n", escape(&finding.evidence.join("\n")));
    let own = finding.exchange.map(|index| &trace.traffic.exchanges[index]);
    if let Some(exchange) = own.into_iter().chain(&trace.traffic.exchanges).find(|it| !it.faults.is_empty()) {
        let line = |line: &String| match line.chars().next() {
            Some('-') => format!("<del>{}</del>\n", escape(line)),
            Some('+') => format!("<ins>{}</ins>\n", escape(line)),
            _ => escape(line) + "\n",
        };
        let diff: String = reply_diff::lines(exchange, 2).iter().take(MOST_DIFF_LINES).map(line).collect();
        let request = escape(&format!("{} {}", exchange.request.method, exchange.request.url()));
        html +=
            &format!("<p>What the fault did to the reply to <code>{request}</code></p>\n<pre>{diff}</pre>\n");
    }
    html
}

pub(crate) fn page(outcome: &Outcome, finding: &Finding) -> String {
    let binaries: Vec<String> =
        outcome.trace.binaries.iter().map(|it| format!("{} {}", it.name, it.version)).collect();
    let [title, signature, binaries] =
        [&outcome.scenario.title, &finding.signature, &binaries.join(", ")].map(|words| escape(words));
    let (mut overview, mut steps, mut elapsed) = (Chart::default(), String::new(), Duration::ZERO);
    for ((step, trace, _), number) in outcome.steps().zip(1..) {
        let own = Some(finding).filter(|finding| finding.step == step.name);
        let (name, end) = (format!("{number}. {}", step.name), elapsed + trace.virtual_time);
        overview.add(
            &name,
            own.is_some(),
            Mark { class: "step", start: elapsed, end, note: step.command.to_string() },
        );
        elapsed = end;
        steps += &format!(
            "<h2>{} <small>{} {} after {}. Requests: {}</small></h2>\n{}",
            escape(&name),
            step.command,
            if trace.succeeded { "succeeds" } else { "fails" },
            show_time(trace.virtual_time),
            trace.traffic.exchanges.len(),
            Chart::of_step(trace, own).html(trace.start, trace.virtual_time),
        );
        steps.extend(own.map(|finding| evidence(finding, trace)));
    }
    let overview = if overview.0.len() > 1 { overview.html(Duration::ZERO, elapsed) } else { String::new() };
    format!(
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
         <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n<h1>{title}</h1>\n\
         <p><small>{binaries}, against a mock API</small></p>\n\
         <p class=signature><b>{}</b> <code>{signature}</code></p>\n{LEGEND}\n{overview}{steps}</html>\n",
        finding.kind
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::{Exchange, Traffic};

    #[test]
    fn repeats_share_a_row_and_a_mark_and_their_name_stays_text() {
        let exchange =
            Exchange { operation: "GET /\"><script>".into(), faults: vec![0], ..Exchange::default() };
        let traffic = Traffic { exchanges: vec![exchange; 2000], ..Traffic::default() };
        let html = Chart::of_step(&StepTrace { traffic, ..StepTrace::default() }, None)
            .html(Duration::ZERO, Duration::ZERO);
        assert!(html.contains("GET /&quot;&gt;&lt;script&gt;</span>") && html.contains("×2000"), "{html}");
        assert_eq!(html.matches("<i class=fault").count(), 1);
    }
}
