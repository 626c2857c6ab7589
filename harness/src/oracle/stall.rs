//! `stall`: a call made no progress until its timeout, or until the step's budget.

use std::cmp::Reverse;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::crash::{Crash, Frame};
use super::panic::show_frames;
use super::progress::{LEAST_LOST, PollLoop, endless_paging, poll_loops};
use super::{Driver, Evidence, Finding, blame, output, show_time};
use crate::scenario::Kind;
use crate::trace::{Call, Exchange, Limit, StepTrace, Stop};

/// A call that fails after this long without progress has timed out, whatever its error says.
const SURELY_TIMED_OUT: Duration = Duration::from_secs(300);
const STOPPED: &str = "provoke stopped it after";

/// The loop that best explains `call`. Of several that take turns, that is the first by name.
fn poll_loop_of<'a>(call: &Call, exchanges: &'a [Exchange], to: Duration) -> Option<PollLoop<'a>> {
    let mut poll_loops = poll_loops(exchanges, call.start, to);
    let longest = poll_loops.iter().map(PollLoop::lost).max()?;
    poll_loops.retain(|poll_loop| poll_loop.lost() >= longest / 2);
    poll_loops.into_iter().min_by_key(|poll_loop| {
        (
            Reverse(call.affinity(&poll_loop.exchange.operation).0),
            poll_loop.exchange.operation.clone(),
            poll_loop.last,
        )
    })
}

fn finding(call: &Call, poll_loop: Option<&PollLoop>, lost: Duration, ending: String) -> Finding {
    let (who, resource_type) = (call.label(), call.resource_type.clone());
    let Some(poll_loop) = poll_loop else {
        let evidence = vec![format!("no request for {}", show_time(lost)), ending];
        return Finding {
            resource_type,
            ..Finding::new(Kind::Stall, format!("{who} makes no request"), evidence, None)
        };
    };
    let (operation, request) = (&poll_loop.exchange.operation, &poll_loop.exchange.request);
    let (verb, seen) = match poll_loop.count {
        1 => ("waits for", "got no reply in".into()),
        count => ("repeats", format!("came {count} times with no progress, over")),
    };
    let evidence =
        vec![format!("{} {} {seen} {}", request.method, request.path, show_time(poll_loop.lost())), ending];
    let signature = format!("{who} {verb} {operation}");
    Finding { resource_type, ..Finding::new(Kind::Stall, signature, evidence, Some(poll_loop.last)) }
}

fn says_timeout(error: &str) -> bool {
    static TIMEOUT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)time-?out|timed out|deadline").expect("valid"));
    TIMEOUT.is_match(error)
}

fn timed_out(call: &Call, exchanges: &[Exchange]) -> Option<Finding> {
    let error = call.errors.first().filter(|_| call.end - call.start >= LEAST_LOST)?;
    let poll_loop = poll_loop_of(call, exchanges, call.end);
    let lost = poll_loop.as_ref().map_or_else(|| silence(call, exchanges, call.end), PollLoop::lost);
    let least =
        if call.errors.iter().any(|error| says_timeout(error)) { LEAST_LOST } else { SURELY_TIMED_OUT };
    (lost >= least).then(|| finding(call, poll_loop.as_ref(), lost, format!("then it gave up: {error}")))
}

/// For how long before `to` no request began.
fn silence(call: &Call, exchanges: &[Exchange], to: Duration) -> Duration {
    let last = exchanges.iter().map(|exchange| exchange.start).rfind(|start| *start <= to);
    to.saturating_sub(last.unwrap_or_default().max(call.start))
}

pub(super) fn find(evidence: &Evidence) -> Vec<Finding> {
    let trace = evidence.trace();
    // Without the tap there are no calls to see, so the step stands for one.
    let end = trace.start + trace.virtual_time;
    let whole = Call {
        method: "a call".into(),
        start: trace.start,
        end,
        errors: output::errors(&trace.output),
        ..Call::default()
    };
    let calls = if trace.calls.is_empty() { std::slice::from_ref(&whole) } else { &trace.calls };
    let mut found = match &trace.stop {
        Some(stop) => stopped(trace, stop, calls, &whole),
        None => {
            let of_call = |(index, call)| {
                let finding = timed_out(call, &trace.traffic.exchanges)?;
                Some(Finding { call: trace.calls.get(index).map(|_| index), ..finding })
            };
            calls.iter().enumerate().filter_map(of_call).collect()
        }
    };
    for finding in &mut found {
        finding.excuse = match finding.exchange {
            _ if evidence.driver == Driver::Executor && trace.stop.is_none() => {
                Some(blame::OWN_TIMEOUT.into())
            }
            Some(index) => blame::stand_in(&trace.traffic.exchanges[index]),
            None => None,
        };
    }
    found
}

/// A status that asks for a retry is retried by the provider's HTTP client, which is the same for every call.
fn retrying_site(call: &Call, poll_loop: &PollLoop, exchanges: &[Exchange]) -> Option<String> {
    // The stop itself may have cut the last request short.
    let mut alike =
        exchanges[..=poll_loop.last].iter().rev().filter(|it| it.operation == poll_loop.exchange.operation);
    let status = alike.find_map(Exchange::status).filter(|status| *status == 429 || *status >= 500)?;
    (poll_loop.count > 1 && !call.provider.is_empty())
        .then(|| format!("{} retries status {status}", call.provider))
}

/// The stalls of a step that provoke stopped. `whole` is the step as one call.
fn stopped(trace: &StepTrace, stop: &Stop, calls: &[Call], whole: &Call) -> Vec<Finding> {
    let exchanges = &trace.traffic.exchanges;
    let ending = match stop.limit {
        Limit::VirtualTime(time) => format!("{STOPPED} {}", show_time(time)),
        Limit::RealTime(time) => format!("{STOPPED} {} of real time", show_time(time)),
        Limit::Repeats(count) => format!("{STOPPED} {count} identical requests"),
    };
    let add_dump = |mut finding: Finding, dump: Option<&String>, frames: fn(&Crash) -> Vec<&Frame>| {
        if let Some(crash) = dump.and_then(|dump| Crash::parse(dump)) {
            finding.evidence.push("it was in:".into());
            finding.evidence.extend(show_frames(&frames(&crash)));
        }
        finding
    };
    let is_cli = stop.cli_dump.is_some() || trace.deaths.is_empty();
    let mut stuck: Vec<(&Call, Option<PollLoop>)> = calls
        .iter()
        .filter(|call| call.spans(stop.at))
        .map(|call| (call, poll_loop_of(call, exchanges, stop.at)))
        .collect();
    if let Limit::VirtualTime(budget) | Limit::RealTime(budget) = stop.limit {
        // A large step uses up its budget with calls that begin and end.
        let last_end = trace.calls.iter().map(|call| call.end).filter(|end| *end < stop.at).max();
        let is_young = |(call, poll_loop): &(&Call, Option<PollLoop>)| {
            poll_loop.is_none() && stop.at - call.start < budget / 4
        };
        if last_end.is_some_and(|end| stop.at - end < budget / 10) && stuck.iter().all(is_young) {
            return Vec::new();
        }
    }
    if stuck.is_empty() || (is_cli && trace.calls.is_empty()) {
        let found = finding(
            &Call { method: "the CLI".into(), ..Call::default() },
            None,
            silence(whole, exchanges, stop.at),
            ending,
        );
        return vec![add_dump(found, stop.cli_dump.as_ref(), Crash::cli_frames)];
    }
    // A call that began late was merely under way when another's stall ended the step.
    let longest = stuck.iter().map(|(call, _)| stop.at - call.start).max().unwrap_or_default();
    stuck.retain(|(call, _)| stop.at - call.start >= longest / 2);
    let found = |(call, poll_loop): &(&Call, Option<PollLoop>)| {
        let dump =
            trace.deaths.iter().find(|death| trace.calls.is_empty() || death.instance == call.instance);
        let paging = if poll_loop.is_none() { endless_paging(exchanges, call.start, stop.at) } else { None };
        let poll_loop = poll_loop.as_ref().or(paging.as_ref());
        let mut found = finding(call, poll_loop, silence(call, exchanges, stop.at), ending.clone());
        found.call = trace.calls.iter().position(|other| std::ptr::eq(other, *call));
        if let Some(site) = poll_loop.and_then(|poll_loop| retrying_site(call, poll_loop, exchanges)) {
            found.site = site;
        }
        add_dump(found, dump.map(|death| &death.stderr), Crash::busiest_frames)
    };
    stuck.iter().map(found).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::testing::{
        alone, call, exchange, findings_of, for_the_fuzzer, seconds, signatures, trace,
    };

    fn polls(operation: &str, count: u64) -> Vec<Exchange> {
        (0..count).map(|n| exchange("GET", operation, 1 + 10 * n)).collect()
    }

    fn failing(resource_type: &str, end: u64, error: &str) -> Call {
        Call { errors: vec![error.into()], ..call("ReadResource", resource_type, 0, end) }
    }

    #[test]
    fn parallel_calls_that_time_out_each_get_their_own_request() {
        let calls =
            ["aws_eks_addon", "aws_eks_node_group"].map(|name| failing(name, 600, "timeout while waiting"));
        let mut exchanges = [polls("eks.DescribeAddon", 60), polls("eks.DescribeNodegroup", 60)].concat();
        exchanges.sort_by_key(|exchange| exchange.start);
        assert_eq!(
            signatures(alone(find, trace(calls.into(), exchanges))),
            [
                "refresh aws_eks_addon repeats eks.DescribeAddon",
                "refresh aws_eks_node_group repeats eks.DescribeNodegroup"
            ]
        );
    }

    #[test]
    fn polling_that_ends_well_or_retries_that_give_up_soon_are_no_stall() {
        assert_eq!(alone(find, trace(vec![call("ReadResource", "a_b", 0, 600)], polls("op", 60))), []);
        assert_eq!(alone(find, trace(vec![failing("a_b", 50, "500 after 5 attempts")], polls("op", 5))), []);
    }

    #[test]
    fn a_call_that_gives_up_after_a_late_reply_has_waited_for_it() {
        let late = Exchange { end: seconds(599), ..exchange("GET", "op", 1) };
        let found = alone(find, trace(vec![failing("a_b", 600, "timeout")], vec![late]));
        assert_eq!(signatures(found), ["refresh a_b waits for op"]);
    }

    #[test]
    fn replies_that_keep_changing_are_progress() {
        let mut exchanges = polls("op", 60);
        for (exchange, digest) in exchanges.iter_mut().zip(0..) {
            exchange.digest = digest;
        }
        assert_eq!(alone(find, trace(vec![failing("a_b", 595, "timeout")], exchanges)), []);
    }

    #[test]
    fn a_step_that_is_stopped_while_its_calls_come_and_go_has_not_stalled() {
        let stop = Some(Stop { limit: Limit::RealTime(seconds(300)), at: seconds(300), cli_dump: None });
        let calls = (0..30).map(|n| call("ReadResource", "a_b", 10 * n, 10 * n + 10)).collect();
        assert_eq!(alone(find, StepTrace { stop, ..trace(calls, Vec::new()) }), []);
    }

    fn stopped_with(calls: Vec<Call>, exchanges: Vec<Exchange>) -> StepTrace {
        let stop = Some(Stop { limit: Limit::Repeats(60), at: seconds(600), cli_dump: None });
        StepTrace { stop, ..trace(calls, exchanges) }
    }

    #[test]
    fn a_list_without_a_last_page_is_repeated() {
        let mut pages = vec![exchange("GET", "list", 1); 1000];
        for (page, exchange) in pages.iter_mut().enumerate() {
            exchange.request.query = format!("page={page}");
        }
        let found = alone(find, stopped_with(vec![call("ReadResource", "a_b", 0, 600)], pages));
        assert_eq!(signatures(found), ["refresh a_b repeats list"]);
    }

    #[test]
    fn calls_that_retry_one_status_without_end_are_one_bug() {
        let calls =
            ["a_b", "a_c"].map(|name| Call { provider: "a".into(), ..call("ReadResource", name, 0, 600) });
        let sites = |status| {
            let mut exchanges = [polls("b", 60), polls("c", 60)].concat();
            for exchange in &mut exchanges {
                exchange.reply.as_mut().unwrap().status = status;
            }
            let found = findings_of(&[(Default::default(), stopped_with(calls.to_vec(), exchanges))]);
            Vec::from_iter(found.into_iter().map(|finding| finding.site))
        };
        assert_eq!(sites(503), ["a retries status 503"]);
        assert_eq!(sites(200), ["refresh a_b repeats b", "refresh a_c repeats c"]);
    }

    #[test]
    fn the_fuzzer_takes_a_call_that_never_ends_and_not_one_that_times_out() {
        let (calls, polls) = (vec![failing("a_b", 600, "timeout")], polls("op", 60));
        assert!(for_the_fuzzer(&[(Default::default(), trace(calls.clone(), polls.clone()))]).is_empty());
        assert_eq!(
            for_the_fuzzer(&[(Default::default(), stopped_with(calls, polls))]),
            ["refresh a_b repeats op"]
        );
    }

    #[test]
    fn a_stopped_step_blames_the_call_in_flight_or_else_the_cli() {
        let stop = Some(Stop { limit: Limit::RealTime(seconds(300)), at: seconds(300), cli_dump: None });
        let hung = Exchange { reply: None, end: seconds(300), ..exchange("GET", "op", 1) };
        for (end, exchanges, signature) in [
            (300, vec![hung], "refresh a_b waits for op"),
            (300, vec![], "refresh a_b makes no request"),
            (5, vec![], "the CLI makes no request"),
        ] {
            let trace = StepTrace {
                stop: stop.clone(),
                ..trace(vec![call("ReadResource", "a_b", 0, end)], exchanges)
            };
            assert_eq!(signatures(alone(find, trace)), [signature]);
        }
    }
}
