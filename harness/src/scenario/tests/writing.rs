use std::time::Duration;

use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use super::loading::EVERYTHING;
use super::{furnished, load_in};
use crate::scenario::{
    Budget, Change, Edit, Effect, Expect, Fault, ObjectChange, Outside, Scenario, Step, Stub, Target,
};
use crate::trace::Lapse;

#[test]
fn a_formatted_scenario_is_written_back_as_it_was() {
    assert_eq!(load_in(&furnished(), EVERYTHING).unwrap().to_hcl(), EVERYTHING);
}

fn text() -> impl Strategy<Value = String> {
    let awkward =
        vec!["${", "%{", "$", "%", "{", "}", "\"", "\\", "\n", "\r\n", "for", "-", "null", "\0", "#", " "];
    let piece =
        prop_oneof![3 => select(awkward).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    vec(piece, 0..6).prop_map(|pieces| pieces.concat())
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            vec((text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn body() -> impl Strategy<Value = String> {
    prop_oneof![
        text(),
        value().prop_map(|value| value.to_string()),
        value().prop_map(|value| format!("{value:#}"))
    ]
}

fn duration() -> impl Strategy<Value = Option<Duration>> {
    option::of((1..30_000_000_000_000_000_u64).prop_map(Duration::from_nanos))
}

fn target() -> impl Strategy<Value = Target> {
    let request = Target::Request { method: "*".into(), path: "/a/${b}/**".into() };
    select(vec![request, Target::Operation("eks.CreateCluster".into())])
}

fn effect() -> impl Strategy<Value = Effect> {
    let edits = (0..3_usize, 0..3_usize, vec(value(), 1..3)).prop_map(|(nulls, empties, values)| {
        let changes = [vec![Change::Null; nulls], vec![Change::Empty; empties], vec![Change::Remove]];
        let changes = values.into_iter().map(Change::Set).chain(changes.concat());
        changes.enumerate().map(|(n, change)| Edit { path: format!("$[\"${{\"][{n}]"), change }).collect()
    });
    let reply = (option::of(200..600_u16), body(), any::<Option<usize>>());
    prop_oneof![
        edits.prop_map(|edits| Effect { edits, ..Effect::default() }),
        reply.prop_map(|(status, body, truncate)| Effect {
            status,
            body: Some(body),
            truncate,
            ..Effect::default()
        }),
        select(vec![Lapse::Ignored, Lapse::Stale])
            .prop_map(|it| Effect { lapse: Some(it), ..Effect::default() }),
        (any::<bool>(), duration(), option::of(Just(Lapse::CarriedOut))).prop_map(|(hang, delay, lapse)| {
            Effect { lapse, hang, reset: !hang, delay, ..Effect::default() }
        }),
    ]
}

fn outside() -> impl Strategy<Value = Outside> {
    let object = |change| Outside::Object { resource: "a.b[\"${\"]".into(), change };
    let edits = |set| {
        vec![
            Edit { path: "$.a".into(), change: Change::Set(set) },
            Edit { path: "$.b".into(), change: Change::Remove },
        ]
    };
    let manifest = |data| json!({"apiVersion": "v1", "kind": "A", "metadata": {"name": "a"}, "data": data});
    prop_oneof![
        Just(object(ObjectChange::Delete)),
        value().prop_map(move |it| object(ObjectChange::Edit(edits(it)))),
        value().prop_map(move |it| Outside::Manifest(manifest(it))),
    ]
}

prop_compose! {
    fn fault()(target in target(), after in any::<u32>(), times in option::of(1..9_u32), effect in effect()) -> Fault {
        Fault { target, after, times, effect }
    }
}

prop_compose! {
    fn step()(
        name in text(), variables in btree_map("labels|node_count", value(), 0..3), env in text(),
        faults in vec(fault(), 0..3), time in duration(), bytes in any::<Option<u64>>(), matches in option::of(text()),
        outside in vec(outside(), 0..3), parallelism in option::of(1..9_u32), plans in vec(text(), 0..2),
    ) -> Step {
        Step {
            name: format!("s{}", name.replace(char::is_control, "")),
            variables,
            env: [("A".into(), env.replace('\0', ""))].into(),
            budget: Budget { time, bytes, ..Budget::default() },
            faults,
            outside,
            parallelism,
            versions: [("hashicorp/aws".into(), "1.2.3".into())].into(),
            plans: plans.iter().map(|it| regex::escape(it)).collect(),
            expects: vec![Expect { kind: None, matches: matches.as_deref().map(regex::escape) }],
            ..Step::default()
        }
    }
}

#[test]
fn any_scenario_loads_back_from_its_text() {
    let dir = furnished();
    let base = load_in(&dir, "format = 2\ntitle = \"t\"").unwrap();
    let config =
        Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome =
        TestRunner::new(config).run(&(text(), step(), target(), body()), |(title, step, target, body)| {
            let stub = Stub { host: None, target, status: 200, headers: [].into(), body };
            let scenario =
                Scenario { title: format!("t{title}"), steps: vec![step], stubs: vec![stub], ..base.clone() };
            let text = scenario.to_hcl();
            prop_assert_eq!(load_in(&dir, &text).map_err(|error| error.summary()), Ok(scenario), "{}", text);
            Ok(())
        });
    outcome.unwrap();
}
