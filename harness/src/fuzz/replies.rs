//! The single changes to a healthy exchange.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::survey::RecordedExchange;
use crate::cloud::description::{Shape, reply_shape};
use crate::gateway::edit::emptied;
use crate::scenario::{Change, Edit, Effect, Fault};

const STATUSES: [u16; 8] = [404, 403, 400, 401, 409, 429, 500, 503];
/// The elements of a list are alike, so the first few stand for all.
const ELEMENTS: usize = 2;
/// How deep the fields that the mock does not send are made up.
const ADDED_DEPTH: usize = 4;
const MOST_ENUM_VALUES: usize = 12;

/// The sweep goes through these in order, so that a short run spends its time where crashes are likeliest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tier {
    Missing,
    Refused,
    Added,
    /// Takes a new process, or may run until a timeout.
    Costly,
    Odd,
}

/// Faults that are alike, and make one task of the sweep.
#[derive(Debug, Clone)]
pub(crate) struct Group {
    pub tier: Tier,
    pub faults: Vec<Fault>,
}

/// The paths in a document, without their values.
pub(crate) fn form(document: &Value) -> BTreeSet<String> {
    let mut paths = BTreeSet::new();
    walk("$", document, None, &mut |path, _, _| paths.extend([path.into()]));
    paths
}

fn member(path: &str, name: &str) -> String {
    let is_plain =
        name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && name.starts_with(char::is_alphabetic);
    if is_plain {
        format!("{path}.{name}")
    } else {
        format!("{path}['{}']", name.replace('\\', "\\\\").replace('\'', "\\'"))
    }
}

fn walk(
    path: &str,
    value: &Value,
    shape: Option<&'static Shape>,
    visit: &mut impl FnMut(&str, &Value, Option<&'static Shape>),
) {
    visit(path, value, shape);
    let inner = |name: &str| match shape? {
        Shape::Object { fields, .. } => fields.get(name).map(|field| field.shape.get()),
        Shape::List(element) | Shape::Map(element) => Some(element.get()),
        _ => None,
    };
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, it)| walk(&member(path, name), it, inner(name), visit))
        }
        Value::Array(items) => {
            for (at, it) in items.iter().take(ELEMENTS).enumerate() {
                walk(&format!("{path}[{at}]"), it, inner(""), visit);
            }
        }
        _ => {}
    }
}

/// The changes to one node, with those that are alike together.
fn changes(path: &str, value: &Value, shape: Option<&Shape>) -> Vec<(Tier, Vec<Change>)> {
    let set = |tier, to: Value| (tier, vec![Change::Set(to)]);
    let mut all = vec![match path {
        "$" => (Tier::Odd, vec![Change::Null]),
        _ if path.ends_with(']') && !path.ends_with("']") => (Tier::Missing, vec![Change::Null]),
        _ => (Tier::Missing, vec![Change::Remove, Change::Null]),
    }];
    if emptied(value) != *value {
        all.push((Tier::Missing, vec![Change::Empty]));
    }
    match value {
        Value::Array(items) => {
            let first = items.first().cloned();
            let of_objects = first.as_ref().is_none_or(Value::is_object);
            all.extend([set(Tier::Missing, json!([null])), set(Tier::Odd, json!({}))]);
            if of_objects {
                all.push(set(Tier::Missing, json!([{}])));
            }
            all.extend(first.map(|first| set(Tier::Added, [&items[..], &[first]].concat().into())));
            if items.len() > 1 {
                all.push(set(Tier::Added, items[1..].into()));
                all.push(set(Tier::Added, items.iter().rev().cloned().collect()));
            }
        }
        Value::String(text) => {
            if let Some(Shape::Text { values }) = shape {
                let others = values.iter().filter(|other| *other != text).take(MOST_ENUM_VALUES);
                all.extend(others.map(|other| set(Tier::Added, (*other).into())));
            }
            // Providers split ids, URLs and versions, and index the parts.
            let odd = ["UNKNOWN_VALUE".into(), format!("{text}/:,.é {text}")];
            all.extend(
                odd.map(|odd| set(Tier::Odd, odd.into())).into_iter().chain([set(Tier::Odd, 1.into())]),
            );
        }
        Value::Number(_) => {
            all.extend([json!(-1), json!(1u64 << 31), json!("1")].map(|odd| set(Tier::Odd, odd)))
        }
        Value::Bool(flag) => all.extend([set(Tier::Added, (!flag).into()), set(Tier::Odd, "true".into())]),
        Value::Object(_) => all.push(set(Tier::Odd, json!([]))),
        Value::Null => {}
    }
    all
}

/// Values of a shape that hold as little as possible: one chain of fields each, with no siblings.
fn sparse_examples(shape: &Shape, depth: usize) -> Vec<Value> {
    match shape {
        Shape::Object { fields, .. } => {
            let deeper = fields.iter().filter(|_| depth > 0).flat_map(|(name, field)| {
                sparse_examples(&field.shape, depth - 1).into_iter().map(move |value| json!({*name: value}))
            });
            [json!({})].into_iter().chain(deeper).collect()
        }
        Shape::List(element) => {
            let lists = sparse_examples(element, depth).into_iter().chain([Value::Null]);
            lists.map(|element| json!([element])).chain([json!([])]).collect()
        }
        Shape::Map(element) => vec![json!({"key": element.example(0)}), json!({"key": null})],
        _ => vec![shape.example(0)],
    }
}

/// The fields that the description has and the reply lacks.
fn additions(path: &str, value: &Value, shape: Option<&Shape>) -> Vec<Edit> {
    let made_up = |path: String, shape: &Shape| {
        let mut values = sparse_examples(shape, ADDED_DEPTH);
        let full = shape.example(ADDED_DEPTH);
        if !values.contains(&full) {
            values.push(full);
        }
        values.into_iter().map(move |value| Edit { path: path.clone(), change: Change::Set(value) })
    };
    match (shape, value) {
        (Some(Shape::Object { fields, .. }), Value::Object(_)) => {
            let absent = fields.iter().filter(|(name, _)| value[**name].is_null());
            absent.flat_map(|(name, field)| made_up(member(path, name), &field.shape)).collect()
        }
        (Some(list @ Shape::List(_)), Value::Array(items)) if items.is_empty() => {
            made_up(path.into(), list).collect()
        }
        _ => Vec::new(),
    }
}

fn groups_of(seen: &RecordedExchange, is_alone: bool, is_last: bool) -> Vec<Group> {
    // A fault that stays in force reads best, and shows a loop. Among polls it would hide the later ones.
    let fault = |effect, lasting: bool| Fault {
        target: seen.target(),
        after: seen.nth,
        times: (!lasting).then_some(1),
        effect,
    };
    let status = |status, lasting| fault(Effect { status: Some(status), ..Effect::default() }, lasting);
    let mut groups =
        vec![Group { tier: Tier::Costly, faults: STATUSES.map(|code| status(code, true)).into() }];
    let broken = [
        Effect { reset: true, ..Effect::default() },
        Effect { truncate: Some(seen.size / 2), ..Effect::default() },
    ];
    let no_body = Effect { status: Some(204), body: Some(String::new()), ..Effect::default() };
    let once = STATUSES
        .map(|code| status(code, false))
        .into_iter()
        .chain(broken.into_iter().chain([no_body]).map(|it| fault(it, false)));
    groups.push(Group { tier: Tier::Refused, faults: once.collect() });
    let Some(document) = &seen.document else { return groups };
    let edited =
        |edit, tier| fault(Effect { edits: vec![edit], ..Effect::default() }, is_alone && tier != Tier::Odd);
    walk("$", document, reply_shape(&seen.operation), &mut |path, value, shape| {
        if seen.cold && path.matches(['.', '[']).count() > 1 {
            return;
        }
        for (tier, alike) in changes(path, value, shape) {
            let faults =
                alike.into_iter().map(|change| edited(Edit { path: path.into(), change }, tier)).collect();
            groups.push(Group { tier, faults });
        }
        // A poll looks at little but the status. The last read is the one that goes into state.
        if is_last && !seen.cold && seen.method == "GET" {
            let added = additions(path, value, shape).into_iter();
            groups.extend(
                added.map(|edit| Group { tier: Tier::Added, faults: vec![edited(edit, Tier::Added)] }),
            );
        }
    });
    groups
}

/// Every single change to the exchanges of one call. Of a run of equal polls, it takes the first and the last.
pub(crate) fn singles(exchanges: &[RecordedExchange]) -> Vec<Group> {
    let mut groups = Vec::new();
    let mut covered = BTreeSet::new();
    for (at, seen) in exchanges.iter().enumerate() {
        let is_same =
            |other: &&RecordedExchange| other.operation == seen.operation && other.path == seen.path;
        let previous = exchanges[..at].iter().rfind(is_same);
        let is_last = !exchanges[at + 1..].iter().any(|other| is_same(&other) && other.nth > seen.nth);
        let is_news = previous.is_none_or(|previous| previous.digest != seen.digest);
        // A fault names an operation, so it reaches all the URLs of that operation at once.
        if (is_news || is_last) && covered.insert((&seen.operation, seen.nth)) {
            let mut own = groups_of(seen, is_last && seen.nth == 0, is_last);
            // Each case on such a reply takes a process of its own, so it gets only the likeliest.
            own.retain(|group| !seen.cold || matches!(group.tier, Tier::Missing | Tier::Costly));
            for group in own.iter_mut().filter(|_| seen.cold) {
                group.tier = group.tier.max(Tier::Costly);
            }
            groups.append(&mut own);
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gateway::edit::apply;
    use crate::scenario::parse_faults;

    fn described() -> RecordedExchange {
        let document = json!({"cluster": {"name": "a", "status": "ACTIVE", "tags": {"it's/odd": "x"}, "encryptionConfig": []}});
        RecordedExchange {
            operation: "eks.DescribeCluster".into(),
            method: "GET".into(),
            document: Some(document),
            size: 80,
            ..RecordedExchange::default()
        }
    }

    #[test]
    fn every_single_change_selects_something_and_can_be_written_in_a_scenario() {
        let (seen, unnamed) = (described(), RecordedExchange { operation: "GET /".into(), ..described() });
        for fault in singles(&[seen.clone(), unnamed]).into_iter().flat_map(|group| group.faults) {
            assert!(
                fault.effect.edits.iter().all(|edit| apply(edit, &mut seen.document.clone().unwrap())),
                "{fault}"
            );
            assert_eq!(parse_faults("test", &fault.to_hcl()).unwrap(), [fault]);
        }
    }

    #[test]
    fn the_description_supplies_enum_values_and_fields_that_the_mock_does_not_send() {
        let all: Vec<Edit> = singles(&[described()])
            .into_iter()
            .flat_map(|it| it.faults)
            .flat_map(|it| it.effect.edits)
            .collect();
        for (path, value) in [
            ("$.cluster.status", json!("FAILED")),
            ("$.cluster.outpostConfig", json!({"controlPlanePlacement": {}})),
            ("$.cluster.encryptionConfig", json!([{"provider": {}}])),
        ] {
            assert!(all.contains(&Edit { path: path.into(), change: Change::Set(value) }), "{path}");
        }
    }

    #[test]
    fn equal_polls_in_the_middle_of_a_run_are_left_out() {
        let polls = [1, 1, 1, 2, 2, 2].into_iter().zip(0..).map(|(digest, nth)| RecordedExchange {
            digest,
            nth,
            ..described()
        });
        let afters: BTreeSet<u32> =
            singles(&polls.collect::<Vec<_>>()).iter().map(|group| group.faults[0].after).collect();
        assert_eq!(Vec::from_iter(afters), [0, 3, 5]);
    }
}
