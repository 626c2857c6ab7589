//! Values that an attribute may accept, from what is said about it: in a refusal, in the API's description,
//! in the provider's examples, in the schema's description, and by its name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::{Value, json};

use super::examples::Shown;
use super::formats::asked_for;
use crate::cloud::catalogue::Described;
use crate::cloud::model::Shape;
use crate::plugin::schema::Node;

/// A word in an attribute's name, and the strings that such an attribute usually holds.
const BY_NAME: [(&[&str], &[&str]); 20] = [
    (&["cidr", "cidrs", "ranges"], &["10.8.0.0/20", "172.16.0.0/28"]),
    (&["ip", "ips", "address", "addresses", "nameservers"], &["10.8.0.1", "10.8.0.2"]),
    (&["arn", "arns"], &["arn:aws:iam::123456789012:role/example", "arn:aws:iam::123456789012:role/other"]),
    (&["url", "uri", "endpoint"], &["https://example.com", "https://example.org"]),
    (&["duration", "period", "interval", "timeout", "ttl"], &["60s", "120s"]),
    (&["time", "timestamp", "date"], &["2030-01-01T00:00:00Z", "03:00", "03:00:00Z", "2030-01-02T00:00:00Z"]),
    (&["namespace", "namespaces"], &["default"]),
    (&["day"], &["Monday", "Tuesday"]),
    (&["port"], &["8080", "8081"]),
    (&["mode"], &["0644"]),
    (&["path", "dir", "directory"], &["/example", "example"]),
    (&["limits", "requests", "size", "capacity", "storage", "memory", "cpu", "divisor"], &["1Gi", "1"]),
    (&["surge", "unavailable", "percent", "percentage"], &["1", "25%"]),
    (&["user", "group", "seconds", "replicas", "count"], &["1", "2"]),
    (&["json", "policy", "values"], &["{}"]),
    (&["email", "account"], &["example@example.com"]),
    (&["field"], &["metadata.name"]),
    (&["resource"], &["limits.cpu"]),
    (&["version"], &["v1", "1.0.0"]),
    (&["recurrence"], &["FREQ=DAILY"]),
];
/// The end of an attribute's name, which says more than its other words. `*` stands for the word before it.
const BY_ENDING: [(&[&str], &str); 17] = [
    (&["account_id"], "123456789012"),
    (&["role_arn", "role_arns"], "arn:aws:iam::123456789012:role/example"),
    (&["policy_arn", "policy_arns"], "arn:aws:iam::123456789012:policy/example"),
    (&["key_arn"], "arn:aws:kms:us-east-1:123456789012:key/example"),
    (&["bucket_arn"], "arn:aws:s3:::example"),
    (&["topic_arn"], "arn:aws:sns:us-east-1:123456789012:example"),
    (&["stream_arn"], "arn:aws:kinesis:us-east-1:123456789012:stream/example"),
    (&["function_arn"], "arn:aws:lambda:us-east-1:123456789012:function:example"),
    (&["log_group_arn"], "arn:aws:logs:us-east-1:123456789012:log-group:example:*"),
    (&["web_acl_arn"], "arn:aws:wafv2:us-east-1:123456789012:regional/webacl/example/1"),
    (&["_arn", "_arns"], "arn:aws:example:us-east-1:123456789012:*/example"),
    (&["_id", "_ids"], "*12345678"),
    (&["_name", "_names"], "example"),
    (&["policy_data"], "{}"),
    (&["queue_url"], "https://sqs.us-east-1.amazonaws.com/123456789012/example"),
    (&["network"], "example"),
    (
        &["policy", "policy_document"],
        r#"{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"a"}]}"#,
    ),
];
/// A map's keys are often checked more strictly than its values.
const KEYS: [&str; 3] = ["key", "memory", "storage"];
const TEXTS: [&str; 10] = [
    "example",
    "other",
    "1",
    "60s",
    "10.8.0.0/20",
    "/example",
    "{}",
    "example.com:80",
    "ZXhhbXBsZQ==",
    "true",
];
const NUMBERS: [u64; 5] = [1, 2, 100, 3600, 30080];

/// The same for `node_count`, `nodeCount` and `NodeCounts`.
pub(super) fn stem(name: &str) -> String {
    name.replace(['_', '-'], "").to_lowercase().trim_end_matches('s').into()
}

#[derive(Default)]
pub(crate) struct Guesses {
    /// Those of a resource's API requests, by the stem of the field's name and then of its parent's.
    enums: BTreeMap<String, BTreeMap<String, Vec<String>>>,
    shown: Arc<Shown>,
}

impl Guesses {
    pub(super) fn new(operations: &[Described], shown: Arc<Shown>) -> Self {
        let mut guesses = Self { shown, ..Self::default() };
        let mut pending: Vec<_> = operations.iter().filter_map(|it| Some(("", "", it.request()?))).collect();
        let mut visited = BTreeSet::new();
        while let Some((parent, name, shape)) = pending.pop() {
            match shape.shape() {
                Shape::Object(fields) if visited.insert((name, std::ptr::from_ref(shape.shape()))) => {
                    pending.extend(fields.iter().map(|field| (name, &*field.name, shape.of(field))));
                }
                Shape::List(_) | Shape::Map(_) => {
                    pending.extend(shape.inner("").map(|it| (parent, name, it)))
                }
                _ if !shape.values().is_empty() => {
                    let meant =
                        shape.values().iter().filter(|it| !it.ends_with("UNSPECIFIED")).cloned().collect();
                    guesses.enums.entry(stem(name)).or_default().insert(stem(parent), meant);
                }
                _ => {}
            }
        }
        guesses
    }

    /// The choices that an attribute is said to have.
    pub fn choices(&self, node: &Node, parent: &str) -> Vec<String> {
        let parents = self.enums.get(&stem(&node.name));
        let only = || parents.filter(|parents| parents.len() == 1)?.values().next();
        let described = parents.and_then(|parents| parents.get(&stem(parent))).or_else(only);
        distinct(described.into_iter().flatten().cloned().chain(listed(&node.description)))
    }

    /// Whether the provider's examples set it.
    pub fn has_example(&self, node: &Node) -> bool {
        self.shown.contains_key(&node.name)
    }

    /// Values for `node`, likeliest first. A nested node gets one, which holds only what it requires.
    pub fn values(&self, node: &Node, parent: &str, refusal: &str) -> Vec<Value> {
        self.values_in_place_of(node, parent, refusal, TEXTS[0])
    }

    /// `refused` is the string that has earned the refusal.
    pub fn values_in_place_of(&self, node: &Node, parent: &str, refusal: &str, refused: &str) -> Vec<Value> {
        let Some(kind) = &node.leaf else { return vec![node.holding(self.required(node))] };
        let words: Vec<&str> = node.name.split('_').collect();
        let named =
            words.iter().rev().flat_map(|word| BY_NAME.iter().filter(move |(names, _)| names.contains(word)));
        let ending = BY_ENDING.iter().find(|(endings, _)| endings.iter().any(|it| node.name.ends_with(it)));
        let noun = words[words.len().saturating_sub(2)];
        let telling = ending.map(|(_, text)| {
            text.replacen("*/", &format!("{noun}/"), 1).replacen("*1", &format!("{noun}1"), 1)
        });
        let usual = telling
            .into_iter()
            .chain(named.flat_map(|(_, texts)| *texts).chain(&TEXTS).map(|it| it.to_string()));
        let asked = [listed(refusal), asked_for(refusal, refused), self.choices(node, parent)].concat();
        let counts: Vec<u64> = asked.iter().filter_map(|text| text.parse().ok()).collect();
        let texts = distinct(asked.into_iter().chain(usual));
        let guessed = of_type(kind, &texts, &distinct(numbers_in(refusal).chain(counts).chain(NUMBERS)));
        // What a refusal lists for a map may be its keys.
        let keyed = listed(refusal)
            .into_iter()
            .take(1)
            .filter(|_| kind[0] == "map")
            .filter_map(|key| Some(json!({key: guessed.first()?.as_object()?.values().next()?})));
        let guessed: Vec<Value> =
            guessed.iter().take(1).cloned().chain(keyed).chain(guessed.iter().skip(1).cloned()).collect();
        let shown = self.shown.get(&node.name).into_iter().flatten();
        shown.filter(|value| has_type(value, kind)).cloned().chain(guessed).collect()
    }

    /// An object with all that `node` requires.
    pub fn required(&self, node: &Node) -> Value {
        let required = node.children.iter().filter(|child| child.required);
        required
            .filter_map(|child| {
                Some((child.name.clone(), self.values(child, &node.name, "").into_iter().next()?))
            })
            .collect()
    }
}

fn distinct<T: PartialEq>(all: impl Iterator<Item = T>) -> Vec<T> {
    all.fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}

/// Whether a plain value, or a collection of them, is of a type as it stands.
fn has_type(value: &Value, kind: &Value) -> bool {
    match (kind.as_str().or(kind[0].as_str()), value) {
        (Some("string"), Value::String(text)) => !text.is_empty(),
        (Some("number"), Value::Number(_)) | (Some("bool"), Value::Bool(_)) => true,
        (Some("list" | "set"), Value::Array(items)) => {
            !items.is_empty() && items.iter().all(|item| has_type(item, &kind[1]))
        }
        (Some("map"), Value::Object(entries)) => {
            !entries.is_empty() && entries.values().all(|entry| has_type(entry, &kind[1]))
        }
        _ => false,
    }
}

fn of_type(kind: &Value, texts: &[String], numbers: &[u64]) -> Vec<Value> {
    let inner = || of_type(&kind[1], texts, numbers).into_iter();
    match kind.as_str().or(kind[0].as_str()) {
        Some("string") => texts.iter().map(|text| text.as_str().into()).collect(),
        Some("number") => numbers.iter().map(|&number| number.into()).chain([json!(0.5)]).collect(),
        Some("bool") => vec![true.into(), false.into()],
        Some("list" | "set") => inner().map(|element| json!([element])).collect(),
        Some("map") => inner().flat_map(|element| KEYS.map(|key| json!({key: element}))).collect(),
        Some("object") => {
            let first = |kind| of_type(kind, texts, numbers).into_iter().next().unwrap_or_default();
            vec![
                kind[1]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(name, kind)| (name.clone(), first(kind)))
                    .collect(),
            ]
        }
        _ => Vec::new(),
    }
}

/// The values that a sentence lists, as in `expected x to be one of [A B], got c`.
pub(super) fn listed(text: &str) -> Vec<String> {
    static LEAD: LazyLock<Regex> = LazyLock::new(|| {
        let leads = r"one of|valid \w+ (ar[ed]|is)|values?( are| is| include|:)|options( are|:)|(can|must|may) be( either)?|either|e\.g\.|defaults? (to|is)";
        Regex::new(&format!(r"(?i)\b(?:{leads})")).expect("valid")
    });
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\[([\w ./:-]+)\]|\\?["'`]([\w./:%-]+(?: \w+)*)\\?["'`]|\b([A-Z]\w+)\b"#).expect("valid")
    });
    let mut values = Vec::new();
    for lead in LEAD.find_iter(text).filter(|lead| {
        !text[..lead.start()].ends_with("nvalid ") && !text[..lead.start()].ends_with("nsupported ")
    }) {
        let sentence = text[lead.end()..]
            .split(", got")
            .next()
            .unwrap_or_default()
            .split(". ")
            .next()
            .unwrap_or_default();
        let found = VALUE.captures_iter(sentence).flat_map(|found| match found.get(1) {
            Some(list) => list.as_str().split_whitespace().collect(),
            None => Vec::from_iter(found.get(2).or(found.get(3)).map(|value| value.as_str())),
        });
        values.extend(found.map(String::from));
    }
    static BARE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\b(?:available|allowed|supported|valid) \w+s: ((?:[\w./-]+, )+[\w./-]*\w)")
            .expect("valid")
    });
    if values.is_empty() {
        values.extend(BARE.captures(text).iter().flat_map(|found| found[1].split(", ")).map(String::from));
    }
    values.retain(|value| value.contains(char::is_alphanumeric) && !value.ends_with("UNSPECIFIED"));
    distinct(values.into_iter()).into_iter().take(12).collect()
}

/// The bounds that a refusal names.
fn numbers_in(text: &str) -> impl Iterator<Item = u64> {
    static BOUND: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:least|most|than|between|range|of|to|and|is) [(\[]?(\d+)").expect("valid")
    });
    BOUND
        .captures_iter(text)
        .filter_map(|found| found[1].parse::<u64>().ok())
        .flat_map(|bound| [bound, bound.saturating_add(1)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allowed_values_are_read_from_refusals_and_descriptions() {
        for (text, values) in [
            ("expected strategy to be one of [SURGE BLUE_GREEN], got example", &["SURGE", "BLUE_GREEN"][..]),
            (r#"expected x to be one of ["a" "b"], got example"#, &["a", "b"]),
            (r#"Unsupported value: "example": supported values: "Always", "Never""#, &["Always", "Never"]),
            (
                "Restart policy. One of Always, OnFailure, Never. More at the Manual.",
                &["Always", "OnFailure", "Never"],
            ),
            (r#"must be one of: ["No Upfront" "All Upfront"], got: "x""#, &["No Upfront", "All Upfront"]),
            (r#"no endpoint for "example", available locations: de/fra, es/vit."#, &["de/fra", "es/vit"]),
            ("The name of the Pod.", &[]),
        ] {
            assert_eq!(listed(text), values, "{text}");
        }
    }

    #[test]
    fn the_apis_enums_and_a_refusals_bounds_come_first() {
        let guesses = Guesses::new(
            &Vec::from_iter(crate::cloud::catalogue::Catalogue::default().describe("eks.CreateNodegroup")),
            Arc::default(),
        );
        let leaf =
            |name: &str, kind: &str| Node { name: name.into(), leaf: Some(kind.into()), ..Node::default() };
        assert_eq!(guesses.values(&leaf("capacity_type", "string"), "", "")[0], "ON_DEMAND");
        assert_eq!(
            guesses.values(&leaf("size", "number"), "", "expected size to be at least (10), got 1")[0],
            10
        );
    }
}
