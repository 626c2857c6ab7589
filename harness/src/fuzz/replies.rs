//! The single changes to a healthy exchange.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::survey::RecordedExchange;
use crate::cloud::catalogue::Catalogue;
use crate::cloud::derived::paging;
use crate::cloud::model::{Shape, Type};
use crate::gateway::edit::{emptied, walk};
use crate::gateway::thinness::absent;
use crate::scenario::{Change, Edit, Effect, Fault};
use crate::trace::Lapse;

const STATUSES: [u16; 8] = [404, 403, 400, 401, 409, 429, 500, 503];
/// How deep the fields that the mock does not send are made up.
const ADDED_DEPTH: usize = 4;
const SKELETON_DEPTH: usize = 2;
const MOST_ADDED: usize = 400;
/// How many times a list or its pages grow. Requests that grow no faster stay within what a refresh is allowed.
const GROWTH: usize = super::worker::SLOW_FACTOR - 2;
const MOST_ENUM_VALUES: usize = 12;

/// The sweep goes through these in order, so that a short run spends its time where crashes are likeliest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tier {
    Missing,
    /// A lost or stale reply, a longer list or more pages. Format 1 has none of these.
    History,
    Refused,
    /// A derived reply has many plain values, and few crashes come from one that is missing.
    Plain,
    Added,
    /// Takes a new process, or may run until a timeout.
    Costly,
    Odd,
}

impl Tier {
    pub const ALL: [Self; 7] =
        [Self::Missing, Self::History, Self::Refused, Self::Plain, Self::Added, Self::Costly, Self::Odd];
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

/// The changes to one node, with those that are alike together.
fn changes(path: &str, value: &Value, shape: Option<Type>) -> Vec<(Tier, Vec<Change>)> {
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
            let others = shape.into_iter().flat_map(Type::values).filter(|other| *other != text);
            all.extend(others.take(MOST_ENUM_VALUES).map(|other| set(Tier::Added, other.as_str().into())));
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
fn sparse_examples(shape: Type, depth: usize) -> Vec<Value> {
    match shape.shape() {
        Shape::Object(_) => {
            let deeper = shape.body_fields().filter(|_| depth > 0).flat_map(|field| {
                let inner = sparse_examples(shape.of(field), depth - 1).into_iter();
                inner.map(move |value| json!({field.wire_name(): value}))
            });
            [json!({})].into_iter().chain(deeper).collect()
        }
        Shape::List(element) => {
            let lists = sparse_examples(shape.of(element), depth).into_iter().chain([Value::Null]);
            lists.map(|element| json!([element])).chain([json!([])]).collect()
        }
        Shape::Map(entry) => vec![json!({"key": shape.of(&entry[1]).example(0)}), json!({"key": null})],
        _ => vec![shape.example(0)],
    }
}

/// The fields that the description has and the reply lacks.
fn additions(path: &str, value: &Value, shape: Option<Type>) -> Vec<Edit> {
    let made_up = |path: String, shape: Type| {
        // Some shapes hold themselves many times over, so that each level has far more fields than the last.
        let mut depth = 1;
        while depth < ADDED_DEPTH && sparse_examples(shape, depth + 1).len() <= MOST_ADDED {
            depth += 1;
        }
        let (mut values, full) = (sparse_examples(shape, depth), shape.example(depth as isize));
        if !values.contains(&full) {
            values.push(full);
        }
        values.into_iter().map(move |value| Edit { path: path.clone(), change: Change::Set(value) })
    };
    absent(path, value, shape).into_iter().flat_map(|(path, shape)| made_up(path, shape)).collect()
}

/// The edit that puts in an object with nothing in it, if that is what is absent.
fn hollow((path, shape): (String, Type)) -> Option<Edit> {
    let is_hollow = |it: &Value| it.is_object() || it[0].is_object();
    let bare =
        Some(shape.example(0)).filter(|it| is_hollow(it) && !matches!(shape.shape(), Shape::Map(_)))?;
    Some(Edit { path, change: Change::Set(bare) })
}

/// Every object and list of objects that a shape has, and no plain value.
fn skeleton(shape: Type, depth: usize) -> Option<Value> {
    match shape.shape() {
        Shape::Object(fields) => {
            let inner = fields.iter().filter(|_| depth > 0);
            Some(inner.filter_map(|it| Some((&it.name, skeleton(shape.of(it), depth - 1)?))).collect())
        }
        Shape::List(element) => Some(json!([skeleton(shape.of(element), depth)?])),
        _ => None,
    }
}

/// A whole provider has thousands of derived replies, so only the changes to their structure come early. Its client
/// takes a field that is null for one that is missing.
fn deferred((tier, alike): (Tier, Vec<Change>), value: &Value) -> Vec<(Tier, Vec<Change>)> {
    let is_early = |change: &Change| match change {
        Change::Remove | Change::Empty => value.is_object() || value.is_array(),
        Change::Set(to) => *to != json!([null]),
        Change::Null => false,
    };
    let later =
        |change: &Change| if *change == Change::Null && alike.len() > 1 { Tier::Odd } else { Tier::Plain };
    match tier {
        Tier::Missing => {
            alike.iter().map(|it| (if is_early(it) { tier } else { later(it) }, vec![it.clone()])).collect()
        }
        _ => vec![(tier, alike)],
    }
}

/// A write that is carried out and loses its reply, a read that does not see the write before it, and a read that has more
/// to tell.
fn of_history(seen: &RecordedExchange, catalogue: &Catalogue) -> Vec<Fault> {
    let fault = |effect, times| Fault { target: seen.target(), after: seen.nth, times: Some(times), effect };
    if !seen.is_read {
        let lost = Effect { lapse: Some(Lapse::CarriedOut), ..Effect::default() };
        return vec![
            fault(Effect { status: Some(503), ..lost.clone() }, 1),
            fault(Effect { reset: true, ..lost }, 1),
        ];
    }
    if seen.follows_a_write {
        return vec![fault(Effect { lapse: Some(Lapse::Stale), ..Effect::default() }, 1)];
    }
    let (mut faults, described) = (Vec::new(), catalogue.describe(&seen.operation));
    let set = |path: String, to| Effect {
        edits: vec![Edit { path, change: Change::Set(to) }],
        ..Effect::default()
    };
    let shape = described.as_ref().and_then(|it| it.reply(seen.is_xml));
    walk("$", seen.document.as_ref().unwrap_or(&Value::Null), shape, &mut |path, value, shape| {
        if let Some(items) = value.as_array().filter(|it| !it.is_empty() && !path.contains("[1]")) {
            faults.push(fault(set(path.into(), [&items[..]; GROWTH].concat().into()), 1));
        }
        let is_token = |path: &str| paging::is_token(path.rsplit('.').next().unwrap_or_default());
        for (path, _) in absent(path, value, shape).into_iter().filter(|(path, _)| is_token(path)) {
            // It leads to the first page again.
            faults.push(fault(set(path, "0".into()), GROWTH as u32 - 1));
        }
    });
    faults
}

fn groups_of(
    seen: &RecordedExchange,
    is_alone: bool,
    is_last: bool,
    adds: bool,
    catalogue: &Catalogue,
) -> Vec<Group> {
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
    let mut hollows = Vec::new();
    let described = catalogue.describe(&seen.operation);
    walk(
        "$",
        document,
        described.as_ref().and_then(|it| it.reply(seen.is_xml)),
        &mut |path, value, shape| {
            if seen.cold && path.matches(['.', '[']).count() > 1 {
                return;
            }
            let changes = changes(path, value, shape).into_iter();
            for (tier, alike) in
                changes.flat_map(|it| if seen.is_derived { deferred(it, value) } else { vec![it] })
            {
                let faults = alike
                    .into_iter()
                    .map(|change| edited(Edit { path: path.into(), change }, tier))
                    .collect();
                groups.push(Group { tier, faults });
            }
            // A poll looks at little but the status. The last read is the one that goes into state.
            let goes_into_state = is_last && !seen.cold && seen.is_read;
            if goes_into_state && seen.is_derived {
                hollows.extend(absent(path, value, shape).into_iter().filter_map(hollow));
            }
            // A guessed reply has little but what was sent, so most of the code that reads it runs only on such a part.
            if goes_into_state && described.as_ref().is_some_and(|it| it.is_guessed()) {
                for (path, shape) in absent(path, value, shape) {
                    if let Some(bones) = skeleton(shape, SKELETON_DEPTH) {
                        let faults = vec![edited(Edit { path, change: Change::Set(bones) }, Tier::Missing)];
                        groups.push(Group { tier: Tier::Missing, faults });
                    }
                }
            }
            if goes_into_state && adds {
                let added = additions(path, value, shape).into_iter();
                groups.extend(
                    added.map(|edit| Group { tier: Tier::Added, faults: vec![edited(edit, Tier::Added)] }),
                );
            }
        },
    );
    if !hollows.is_empty() {
        let all_at_once = fault(Effect { edits: hollows, ..Effect::default() }, is_alone);
        groups.push(Group { tier: Tier::Missing, faults: vec![all_at_once] });
    }
    groups
}

/// Every single change of these tiers to the exchanges of one call. Of a run of equal polls, it takes the first and
/// the last.
pub(crate) fn singles(exchanges: &[RecordedExchange], tiers: &[Tier], catalogue: &Catalogue) -> Vec<Group> {
    let mut groups = Vec::new();
    let mut covered = BTreeSet::new();
    for (at, seen) in exchanges.iter().enumerate() {
        let is_same =
            |other: &&RecordedExchange| other.operation == seen.operation && other.path == seen.path;
        let previous = exchanges[..at].iter().rfind(is_same);
        let is_last = !exchanges[at + 1..].iter().any(|other| is_same(&other) && other.nth > seen.nth);
        let is_news = previous.is_none_or(|previous| previous.digest != seen.digest);
        // A fault names an operation, so it reaches all the URLs of that operation at once.
        if (is_news || is_last || seen.follows_a_write) && covered.insert((&seen.operation, seen.nth)) {
            let mut own =
                groups_of(seen, is_last && seen.nth == 0, is_last, tiers.contains(&Tier::Added), catalogue);
            own.retain(|_| is_news || is_last);
            if tiers.contains(&Tier::History) {
                let faults = of_history(seen, catalogue);
                if !faults.is_empty() {
                    own.push(Group { tier: Tier::History, faults });
                }
            }
            // Each case on such a reply takes a process of its own, so it gets only the likeliest.
            own.retain(|group| !seen.cold || matches!(group.tier, Tier::Missing | Tier::Costly));
            for group in own.iter_mut().filter(|_| seen.cold) {
                group.tier = group.tier.max(Tier::Costly);
            }
            groups.extend(own.into_iter().filter(|group| tiers.contains(&group.tier)));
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
            is_read: true,
            document: Some(document),
            size: 80,
            ..RecordedExchange::default()
        }
    }

    #[test]
    fn every_single_change_selects_something_and_can_be_written_in_a_scenario() {
        let (seen, unnamed) = (described(), RecordedExchange { operation: "GET /".into(), ..described() });
        for fault in singles(&[seen.clone(), unnamed], &Tier::ALL, &Catalogue::default())
            .into_iter()
            .flat_map(|group| group.faults)
        {
            assert!(
                fault.effect.edits.iter().all(|edit| apply(edit, &mut seen.document.clone().unwrap())),
                "{fault}"
            );
            assert_eq!(parse_faults("test", &fault.to_hcl()).unwrap(), [fault]);
        }
    }

    #[test]
    fn the_description_supplies_enum_values_and_fields_that_the_mock_does_not_send() {
        let all: Vec<Edit> = singles(&[described()], &Tier::ALL, &Catalogue::default())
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
        let afters: BTreeSet<u32> = singles(&polls.collect::<Vec<_>>(), &Tier::ALL, &Catalogue::default())
            .iter()
            .map(|group| group.faults[0].after)
            .collect();
        assert_eq!(Vec::from_iter(afters), [0, 3, 5]);
    }
}
