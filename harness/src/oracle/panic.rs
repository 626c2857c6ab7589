//! `panic`: a provider process died.

use super::crash::{Crash, Frame};
use super::{Evidence, Finding, output};
use crate::scenario::Kind;
use crate::trace::{Call, Death, StepTrace};

pub(super) fn find(evidence: &Evidence) -> Vec<Finding> {
    let trace = evidence.trace();
    trace.deaths.iter().filter(|death| !death.stopped).map(|death| in_step(death, trace)).collect()
}

fn in_step(death: &Death, trace: &StepTrace) -> Finding {
    let mut finding = of_death(death);
    let is_cut_short =
        |call: &Call| call.instance == death.instance && !call.answered && call.start <= death.at;
    let cut_short = Vec::from_iter(trace.calls.iter().enumerate().filter(|(_, call)| is_cut_short(call)));
    let since = cut_short.iter().map(|(_, call)| call.start).min().unwrap_or(death.at);
    let exchanges =
        || trace.traffic.exchanges.iter().enumerate().filter(|(_, exchange)| exchange.end <= death.at);
    let faulted = exchanges().rfind(|(_, exchange)| !exchange.faults.is_empty());
    let cause = faulted.or_else(|| exchanges().rfind(|(_, exchange)| exchange.start >= since));
    finding.exchange = cause.map(|(index, _)| index);

    // A crash cuts every call short. The frames tell which of them it came in, as does an odd configuration.
    let frames = finding.evidence.join(" ");
    let is_odd = |call: &Call| call.transition.as_ref().is_some_and(|it| !it.oddities.is_empty());
    let likeliest = cut_short.iter().rev().max_by_key(|(_, call)| (call.affinity(&frames), is_odd(call)));
    finding.call = likeliest.map(|(index, _)| *index);
    if trace.calls.is_empty() {
        finding.resource_type = output::only_failing_type(&trace.output);
    }

    let mut during: Vec<String> = cut_short.iter().map(|(_, call)| call.label()).collect();
    during.sort();
    during.dedup();
    if !during.is_empty() {
        finding.evidence.insert(0, format!("during: {}", during.join(", ")));
    }
    finding
}

fn of_death(Death { provider, status, stderr, .. }: &Death) -> Finding {
    let Some(crash) = Crash::parse(stderr) else {
        let last_lines = stderr.lines().rev().take(5).map(String::from).collect::<Vec<_>>().into_iter().rev();
        return Finding::new(Kind::Panic, format!("{provider} ended: {status}"), last_lines.collect(), None);
    };
    let frames = crash.own_frames();
    let evidence = std::iter::once(crash.message.clone()).chain(show_frames(&frames)).collect();
    Finding {
        site: crash.site().unwrap_or_else(|| crash.signature()),
        location: frames.first().filter(|_| crash.class != "stack overflow").map(|frame| frame.place.clone()),
        lasting_pattern: crash.lasting_pattern(),
        ..Finding::new(Kind::Panic, crash.signature(), evidence, None)
    }
}

pub(super) fn show_frames(frames: &[&Frame]) -> Vec<String> {
    frames.iter().take(8).map(|frame| format!("  {}  {}", frame.name(), frame.place)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::testing::{alone, call, findings_of, trace};

    #[test]
    fn a_death_by_signal_is_a_panic_unless_provoke_sent_it() {
        let death = Death { provider: "aws".into(), status: "SIGKILL".into(), ..Death::default() };
        let deaths = vec![death.clone(), Death { stopped: true, instance: 1, ..death }];
        let found = alone(find, StepTrace { deaths, ..StepTrace::default() });
        assert_eq!(
            found.iter().map(|finding| &finding.signature).collect::<Vec<_>>(),
            ["aws ended: SIGKILL"]
        );
    }

    #[test]
    fn one_line_is_one_finding_whoever_called_it_and_its_frames_tell_its_type() {
        let death = |instance, caller: &str| {
            let frames =
                ["flatten", caller].map(|name| format!("a.test/terraform-provider-a/a.{name}()\n\ta.go:1\n"));
            let stderr = format!("panic: x\n\ngoroutine 1 [running]:\n{}", frames.concat());
            Death { instance, stderr, ..Death::default() }
        };
        let cut_short = |name| Call { answered: false, ..call("ReadResource", name, 0, 1) };
        let calls = ["a_cluster", "a_node_pool", "a_node"].map(cut_short);
        let deaths = vec![death(0, "readNodePool"), death(1, "updateNodePool")];
        let found =
            findings_of(&[(Default::default(), StepTrace { deaths, ..trace(calls.into(), Vec::new()) })]);
        let [finding] = &found[..] else { panic!("{found:?}") };
        assert_eq!(
            (&*finding.site, finding.resource_type.as_deref()),
            ("a.flatten (a.go:1)", Some("a_node_pool"))
        );
    }
}
