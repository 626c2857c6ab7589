//! `stall`: a call made no progress until its timeout, or until the step's budget.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::crash::{Crash, Frame};
use super::panic::show_frames;
use super::{Finding, output, show_time};
use crate::gateway::fault::counting_key;
use crate::scenario::Kind;
use crate::trace::{Call, Exchange, Limit, StepTrace};

/// More equal replies in a row than any healthy change gives.
const REPEATS: usize = 4;
/// A call that gives up sooner has lost no time worth telling.
const LEAST_LOST: Duration = Duration::from_secs(10);
/// A call that fails after this long without progress has timed out, whatever its error says.
const SURELY_TIMED_OUT: Duration = Duration::from_secs(300);

/// How the evidence starts of a stall that no timeout ended.
pub(crate) const STOPPED: &str = "provoke stopped it after";

/// One request that brings nothing new: its last run of equal replies, or its wait for any.
struct Rut<'a> {
    last: usize,
    exchange: &'a Exchange,
    count: usize,
    start: Duration,
    end: Duration,
}

impl Rut<'_> {
    fn lost(&self) -> Duration {
        self.end - self.start
    }
}

fn ruts(exchanges: &[Exchange], from: Duration, to: Duration) -> Vec<Rut<'_>> {
    let mut ruts: HashMap<String, Rut> = HashMap::new();
    for (last, exchange) in exchanges.iter().enumerate().filter(|(_, it)| (from..=to).contains(&it.start)) {
        let mut rut = Rut { last, exchange, count: 1, start: exchange.start, end: exchange.end.min(to) };
        let key = counting_key(&exchange.request, &exchange.operation);
        // The last of the repeats may be cut short by the timeout itself.
        let same = |earlier: &&Rut| earlier.exchange.digest == exchange.digest || exchange.reply.is_none();
        if let Some(earlier) = ruts.get(&key).filter(same) {
            (rut.count, rut.start) = (earlier.count + 1, earlier.start);
        }
        ruts.insert(key, rut);
    }
    let kept_waiting = |it: &Exchange| it.reply.is_none() || it.end.saturating_sub(it.start) >= LEAST_LOST;
    ruts.into_values().filter(|rut| rut.count >= REPEATS || kept_waiting(rut.exchange)).collect()
}

/// How many words of a call's resource type the operation has. Calls run in parallel, and nothing on the
/// wire says which one made a request.
fn affinity(call: &Call, rut: &Rut) -> usize {
    let operation = rut.exchange.operation.to_lowercase();
    let resource_type = call.resource_type.as_deref().unwrap_or(&call.provider);
    resource_type.split('_').filter(|word| operation.contains(word)).count()
}

/// The rut that best explains `call`. Of several that take turns, that is the first by name.
fn rut_of<'a>(call: &Call, exchanges: &'a [Exchange], to: Duration) -> Option<Rut<'a>> {
    let mut ruts = ruts(exchanges, call.start, to);
    let longest = ruts.iter().map(Rut::lost).max()?;
    ruts.retain(|rut| rut.lost() >= longest / 2);
    ruts.into_iter()
        .min_by_key(|rut| (usize::MAX - affinity(call, rut), rut.exchange.operation.clone(), rut.last))
}

fn finding(who: &str, rut: Option<&Rut>, lost: Duration, ending: String) -> Finding {
    let Some(rut) = rut else {
        let evidence = vec![format!("no request for {}", show_time(lost)), ending];
        return Finding::new(Kind::Stall, format!("{who} makes no request"), evidence, None);
    };
    let (operation, request) = (&rut.exchange.operation, &rut.exchange.request);
    let (verb, seen) = match rut.count {
        1 => ("waits for", "got no reply in".into()),
        count => ("repeats", format!("came {count} times with no progress, over")),
    };
    let evidence =
        vec![format!("{} {} {seen} {}", request.method, request.path, show_time(rut.lost())), ending];
    Finding::new(Kind::Stall, format!("{who} {verb} {operation}"), evidence, Some(rut.last))
}

fn says_timeout(error: &str) -> bool {
    static TIMEOUT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)time-?out|timed out|deadline").expect("valid"));
    TIMEOUT.is_match(error)
}

fn timed_out(call: &Call, exchanges: &[Exchange]) -> Option<Finding> {
    let error = call.errors.first().filter(|_| call.end - call.start >= LEAST_LOST)?;
    let rut = rut_of(call, exchanges, call.end);
    let lost = rut.as_ref().map_or_else(|| silence(call, exchanges, call.end), Rut::lost);
    let least =
        if call.errors.iter().any(|error| says_timeout(error)) { LEAST_LOST } else { SURELY_TIMED_OUT };
    (lost >= least).then(|| finding(&call.label(), rut.as_ref(), lost, format!("then it gave up: {error}")))
}

/// For how long before `to` no request began.
fn silence(call: &Call, exchanges: &[Exchange], to: Duration) -> Duration {
    let last = exchanges.iter().map(|exchange| exchange.start).rfind(|start| *start <= to);
    to.saturating_sub(last.unwrap_or_default().max(call.start))
}

pub(crate) fn find(trace: &StepTrace) -> Vec<Finding> {
    let exchanges = &trace.traffic.exchanges;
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
    let Some(stop) = &trace.stop else {
        return calls.iter().filter_map(|call| timed_out(call, exchanges)).collect();
    };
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
    let mut stuck: Vec<(&Call, Option<Rut>)> = calls
        .iter()
        .filter(|call| call.spans(stop.at))
        .map(|call| (call, rut_of(call, exchanges, stop.at)))
        .collect();
    if let Limit::VirtualTime(budget) | Limit::RealTime(budget) = stop.limit {
        // A large step uses up its budget with calls that begin and end.
        let last_end = trace.calls.iter().map(|call| call.end).filter(|end| *end < stop.at).max();
        let is_young =
            |(call, rut): &(&Call, Option<Rut>)| rut.is_none() && stop.at - call.start < budget / 4;
        if last_end.is_some_and(|end| stop.at - end < budget / 10) && stuck.iter().all(is_young) {
            return Vec::new();
        }
    }
    if stuck.is_empty() || (is_cli && trace.calls.is_empty()) {
        let found = finding("the CLI", None, silence(&whole, exchanges, stop.at), ending);
        return vec![add_dump(found, stop.cli_dump.as_ref(), Crash::cli_frames)];
    }
    // A call that began late was merely under way when another's stall ended the step.
    let longest = stuck.iter().map(|(call, _)| stop.at - call.start).max().unwrap_or_default();
    stuck.retain(|(call, _)| stop.at - call.start >= longest / 2);
    let found = |(call, rut): &(&Call, Option<Rut>)| {
        let dump =
            trace.deaths.iter().find(|death| trace.calls.is_empty() || death.instance == call.instance);
        let found = finding(&call.label(), rut.as_ref(), silence(call, exchanges, stop.at), ending.clone());
        add_dump(found, dump.map(|death| &death.stderr), Crash::busiest_frames)
    };
    stuck.iter().map(found).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::testing::{call, exchange, seconds, signatures, trace};
    use crate::trace::Stop;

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
            signatures(find(&trace(calls.into(), exchanges))),
            [
                "refresh aws_eks_addon repeats eks.DescribeAddon",
                "refresh aws_eks_node_group repeats eks.DescribeNodegroup"
            ]
        );
    }

    #[test]
    fn polling_that_ends_well_or_retries_that_give_up_soon_are_no_stall() {
        assert_eq!(find(&trace(vec![call("ReadResource", "a_b", 0, 600)], polls("op", 60))), []);
        assert_eq!(find(&trace(vec![failing("a_b", 50, "500 after 5 attempts")], polls("op", 5))), []);
    }

    #[test]
    fn a_call_that_gives_up_after_a_late_reply_has_waited_for_it() {
        let late = Exchange { end: seconds(599), ..exchange("GET", "op", 1) };
        let found = find(&trace(vec![failing("a_b", 600, "timeout")], vec![late]));
        assert_eq!(signatures(found), ["refresh a_b waits for op"]);
    }

    #[test]
    fn replies_that_keep_changing_are_progress() {
        let mut exchanges = polls("op", 60);
        exchanges.iter_mut().zip(0..).for_each(|(exchange, digest)| exchange.digest = digest);
        assert_eq!(find(&trace(vec![failing("a_b", 595, "timeout")], exchanges)), []);
    }

    #[test]
    fn a_step_that_is_stopped_while_its_calls_come_and_go_has_not_stalled() {
        let stop = Some(Stop { limit: Limit::RealTime(seconds(300)), at: seconds(300), cli_dump: None });
        let calls = (0..30).map(|n| call("ReadResource", "a_b", 10 * n, 10 * n + 10)).collect();
        assert_eq!(find(&StepTrace { stop, ..trace(calls, Vec::new()) }), []);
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
            assert_eq!(signatures(find(&trace)), [signature]);
        }
    }
}
