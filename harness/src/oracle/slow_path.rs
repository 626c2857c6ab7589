//! `slow-path`: a step ends, but reads the same thing for resource after resource, or is over its budget.

use std::collections::{BTreeMap, HashMap};

use super::{Driver, Evidence, Finding, blame, show_time};
use crate::scenario::Kind;
use crate::trace::method::{PLAN, READ, READ_DATA};
use crate::trace::{Call, Exchange, StepTrace};

/// With fewer repeats or resources than these, a provider's fixed costs look the same.
const REPEATS: usize = 10;
const RESOURCES: usize = 5;

pub(super) fn find(evidence: &Evidence) -> Vec<Finding> {
    if evidence.trace().stop.is_some() {
        return Vec::new();
    }
    let mut repeated = repeated_reads(evidence.trace());
    for finding in repeated.iter_mut().filter(|_| evidence.driver == Driver::Executor) {
        let read = finding.exchange.map(|at| &evidence.trace().traffic.exchanges[at]);
        finding.excuse = read.and_then(|it| blame::needed_by_each(it, evidence.trace()));
    }
    repeated.into_iter().chain(over_budget(evidence)).collect()
}

/// How many resources of each type the step refreshed or planned, but for those beside a data source's read.
fn resources(trace: &StepTrace, lookups: &[&Call]) -> Vec<usize> {
    let is_alone = |call: &&Call| lookups.iter().all(|it| it.end < call.start || call.end < it.start);
    let mut counts: HashMap<_, usize> = HashMap::new();
    for call in trace.calls.iter().filter(|call| call.method == READ || call.method == PLAN).filter(is_alone)
    {
        *counts.entry((call.instance, &*call.method, call.resource_type.as_ref())).or_default() += 1;
    }
    let looks_up = trace.output.lines().any(|line| line.starts_with("data.") || line.contains(".data."));
    // Without the tap there are no calls, and only a step that writes nothing and looks nothing up is sure to
    // hold only its resources' reads.
    if trace.calls.is_empty() && !looks_up && !trace.traffic.exchanges.iter().any(is_write) {
        for it in &trace.state {
            *counts.entry((0, READ, Some(&it.resource_type))).or_default() += 1;
        }
    }
    counts.into_values().filter(|count| *count >= RESOURCES).collect()
}

fn repeated_reads(trace: &StepTrace) -> Vec<Finding> {
    // Each data source is the configuration's own request to read, however many ask for the same thing.
    let lookups: Vec<&Call> = trace.calls.iter().filter(|call| call.method == READ_DATA).collect();
    let resources = resources(trace, &lookups);
    // A poll belongs to an apply, which waits for what it has changed.
    let first_apply = trace.calls.iter().find(|call| call.action.is_some()).map(|call| call.start);
    let planning =
        trace.traffic.exchanges.iter().take_while(|it| first_apply.is_none_or(|start| it.start < start));
    let mut runs: HashMap<String, (usize, usize)> = HashMap::new();
    let mut worst: BTreeMap<&str, (usize, usize, usize)> = BTreeMap::new();
    for (index, exchange) in planning.enumerate() {
        if is_write(exchange) {
            runs.clear();
        } else if exchange.request.method == "GET"
            && exchange.faults.is_empty()
            && exchange.status() == Some(200)
            && !lookups.iter().any(|call| call.spans(exchange.start))
        {
            let (count, bytes) = runs.entry(exchange.counting_key()).or_default();
            (*count, *bytes) = (*count + 1, *bytes + exchange.size);
            let most = worst.entry(&exchange.operation).or_default();
            *most = (*count, *bytes, index).max(*most);
        }
    }
    let found = |(operation, (count, bytes, index)): (&str, (usize, usize, usize))| {
        let resources = resources.iter().filter(|resources| count >= REPEATS.max(**resources)).max()?;
        let path = &trace.traffic.exchanges[index].request.path;
        let seen = format!(
            "GET {path} came {count} times for {resources} resources with no write between ({bytes} bytes)"
        );
        let signature = format!("{operation} repeats for each resource");
        let trigger = format!("{RESOURCES} or more resources of one type");
        Some(Finding { trigger, ..Finding::new(Kind::SlowPath, signature, vec![seen], Some(index)) })
    };
    worst.into_iter().filter_map(found).collect()
}

fn is_write(exchange: &Exchange) -> bool {
    !exchange.is_read() && exchange.request.param("dryRun").is_none()
}

fn over_budget(evidence: &Evidence) -> Vec<Finding> {
    let (budget, trace) = (&evidence.step().budget, evidence.trace());
    let exchanges = &trace.traffic.exchanges;
    let over = |what: &str, seen: String, weight: fn(&Exchange) -> usize| {
        let mut totals: BTreeMap<&str, usize> = BTreeMap::new();
        for exchange in exchanges {
            *totals.entry(&exchange.operation).or_default() += weight(exchange);
        }
        let most = totals.into_iter().max_by_key(|(_, total)| *total).map(|(operation, _)| operation);
        let signature = format!("over its budget of {what}, mostly in {}", most.unwrap_or("no request"));
        Finding::new(
            Kind::SlowPath,
            signature,
            vec![seen],
            exchanges.iter().rposition(|it| Some(&*it.operation) == most),
        )
    };
    let (count, bytes) =
        (exchanges.len() as u64, exchanges.iter().map(|exchange| exchange.size as u64).sum::<u64>());
    let time = trace.virtual_time;
    [
        budget
            .requests
            .filter(|most| count > *most)
            .map(|most| over("requests", format!("{count} requests, of {most} allowed"), |_| 1)),
        budget
            .bytes
            .filter(|most| bytes > *most)
            .map(|most| over("bytes", format!("{bytes} bytes, of {most} allowed"), |it| it.size)),
        budget
            .time
            .filter(|most| time > *most)
            .map(|most| over("time", format!("{}, of {} allowed", show_time(time), show_time(most)), |_| 1)),
    ]
    .into_iter()
    .flatten()
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::testing::{call, exchange, judge, trace};
    use crate::scenario::{Budget, Step};

    fn reading(resources: u64, write_at: Option<u64>) -> StepTrace {
        let calls = (0..resources).map(|n| call(READ, "a_b", n, n + 1)).collect();
        trace(
            calls,
            (0..12).map(|n| exchange(if Some(n) == write_at { "PUT" } else { "GET" }, "list", n)).collect(),
        )
    }

    #[test]
    fn one_read_for_resource_after_resource_is_a_slow_path() {
        assert_eq!(judge(find, &[(Step::default(), reading(6, None))]), ["list repeats for each resource"]);
    }

    #[test]
    fn neither_another_types_resources_nor_a_read_by_post_hide_it() {
        let mut trace = reading(6, Some(6));
        trace.traffic.exchanges[6].request.body = "Action=GetRole".into();
        trace.calls.extend((0..50).map(|n| call(READ, "a_c", n, n + 1)));
        assert_eq!(judge(find, &[(Step::default(), trace)]), ["list repeats for each resource"]);
    }

    #[test]
    fn what_data_sources_read_is_not_counted_and_hides_nothing() {
        let mut trace = reading(6, None);
        trace.calls.push(call(READ_DATA, "a_b", 11, 12));
        assert_eq!(judge(find, &[(Step::default(), trace.clone())]), ["list repeats for each resource"]);
        trace.calls.extend((7..11).map(|n| call(READ_DATA, "a_b", n, n + 1)));
        assert!(judge(find, &[(Step::default(), trace)]).is_empty());
    }

    #[test]
    fn a_write_between_or_few_resources_excuse_it() {
        assert!(judge(find, &[(Step::default(), reading(6, Some(6)))]).is_empty());
        assert!(judge(find, &[(Step::default(), reading(2, None))]).is_empty());
    }

    #[test]
    fn a_step_may_use_its_whole_budget_and_no_more() {
        let step = |requests| Step {
            budget: Budget { requests: Some(requests), ..Budget::default() },
            ..Step::default()
        };
        assert!(judge(find, &[(step(12), reading(1, None))]).is_empty());
        assert_eq!(
            judge(find, &[(step(11), reading(1, None))]),
            ["over its budget of requests, mostly in list"]
        );
    }
}
