//! `panic`: a provider process died.

use super::Finding;
use super::crash::{Crash, Frame};
use crate::scenario::Kind;
use crate::trace::{Death, StepTrace};

pub(super) fn find(trace: &StepTrace) -> Vec<Finding> {
    let found = |death: &Death| {
        let calls = || trace.calls.iter().filter(|call| call.instance == death.instance);
        let unanswered = || calls().filter(|call| !call.answered && call.start <= death.at);
        let since = unanswered().map(|call| call.start).min().unwrap_or(death.at);
        let exchanges =
            || trace.traffic.exchanges.iter().enumerate().filter(|(_, exchange)| exchange.end <= death.at);
        let faulted = exchanges().rfind(|(_, exchange)| !exchange.faults.is_empty());
        let cause = faulted.or_else(|| exchanges().rfind(|(_, exchange)| exchange.start >= since));
        let mut finding = of_death(&death.provider, &death.status, &death.stderr);
        finding.exchange = cause.map(|(index, _)| index);
        let mut during: Vec<String> = unanswered().map(|call| call.label()).collect();
        during.sort();
        during.dedup();
        if !during.is_empty() {
            finding.evidence.insert(0, format!("during: {}", during.join(", ")));
        }
        finding
    };
    trace.deaths.iter().filter(|death| !death.stopped).map(found).collect()
}

pub(crate) fn of_death(provider: &str, status: &str, stderr: &str) -> Finding {
    let Some(crash) = Crash::parse(stderr) else {
        let last_lines = stderr.lines().rev().take(5).map(String::from).collect::<Vec<_>>().into_iter().rev();
        return Finding::new(Kind::Panic, format!("{provider} ended: {status}"), last_lines.collect(), None);
    };
    let frames = crash.own_frames();
    let evidence = std::iter::once(crash.message.clone()).chain(show_frames(&frames)).collect();
    let mut finding = Finding::new(Kind::Panic, crash.signature(), evidence, None);
    finding.location =
        frames.first().filter(|_| crash.class != "stack overflow").map(|frame| frame.place.clone());
    finding
}

pub(super) fn show_frames(frames: &[&Frame]) -> Vec<String> {
    frames.iter().take(8).map(|frame| format!("  {}  {}", frame.name(), frame.place)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_death_by_signal_is_a_panic_unless_provoke_sent_it() {
        let death = Death { provider: "aws".into(), status: "SIGKILL".into(), ..Death::default() };
        let deaths = vec![death.clone(), Death { stopped: true, instance: 1, ..death }];
        let found = find(&StepTrace { deaths, ..StepTrace::default() });
        assert_eq!(
            found.iter().map(|finding| &finding.signature).collect::<Vec<_>>(),
            ["aws ended: SIGKILL"]
        );
    }
}
