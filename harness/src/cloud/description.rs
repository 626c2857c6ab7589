//! What each vendor says that its API sends and accepts, from the tables in `descriptions/`, which
//! `tools/describe_apis.py` derives from the vendors' packages. A table has two kinds of line, with
//! tabs between the words:
//!
//! ```text
//! operation NAME METHOD PATH REQUEST-TYPE REPLY-TYPE      `-` is no body
//! shape NAME field:TYPE required!:TYPE …
//! ```
//!
//! A type is a shape's name, `[TYPE]` for a list, `{TYPE}` for a map, `text`, `text(ONE|OTHER)`, `digits`,
//! `integer`, `number`, `bool`, `epoch`, `rfc3339` or `any`.

use std::collections::{BTreeMap, HashMap};
use std::ops::Deref;
use std::sync::{LazyLock, OnceLock};

use serde_json::{Value, json};

const TABLES: [&str; 4] = [
    include_str!("descriptions/eks.txt"),
    include_str!("descriptions/ionos.txt"),
    include_str!("descriptions/gke.txt"),
    include_str!("descriptions/lke.txt"),
];

static OPERATIONS: LazyLock<BTreeMap<&str, Operation>> =
    LazyLock::new(|| TABLES.into_iter().flat_map(read_table).collect());

/// An operation as its vendor describes it. provoke does not serve them all.
#[cfg_attr(
    not(test),
    expect(dead_code, reason = "method and path are for the page of operations, which a test writes")
)]
pub(crate) struct Operation {
    pub method: &'static str,
    pub path: &'static str,
    request: Option<Link>,
    reply: Option<Link>,
}

/// Every described operation, in order of name.
#[cfg(test)]
pub(crate) fn operations() -> impl Iterator<Item = (&'static str, &'static Operation)> {
    OPERATIONS.iter().map(|(name, operation)| (*name, operation))
}

/// The body of a successful reply to an operation such as `eks.DescribeCluster`, if it is described.
pub(crate) fn reply_shape(operation: &str) -> Option<&'static Shape> {
    OPERATIONS.get(operation)?.reply.map(Link::get)
}

pub(crate) fn request_shape(operation: &str) -> Option<&'static Shape> {
    OPERATIONS.get(operation)?.request.map(Link::get)
}

pub(crate) enum Shape {
    Object {
        fields: BTreeMap<&'static str, Field>,
    },
    List(Link),
    Map(Link),
    /// Any string, if `values` is empty.
    Text {
        values: Vec<&'static str>,
    },
    /// An integer in a string, as Google sends those of 64 bits.
    Digits,
    Integer,
    Number,
    Bool,
    Timestamp(TimeFormat),
    Any,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TimeFormat {
    EpochSeconds,
    Rfc3339,
}

pub(crate) struct Field {
    pub shape: Link,
    pub required: bool,
}

/// A reference to a shape, through which a shape can contain itself.
#[derive(Clone, Copy)]
pub(crate) struct Link(&'static OnceLock<Shape>);

impl Link {
    pub fn get(self) -> &'static Shape {
        self.0.get().unwrap_or(&Shape::Any)
    }
}

impl Deref for Link {
    type Target = Shape;

    fn deref(&self) -> &Shape {
        self.get()
    }
}

impl Shape {
    /// A plausible value, with every field down to `depth` objects deep and only required ones below.
    pub fn example(&self, depth: usize) -> Value {
        match self {
            Shape::Object { fields, .. } => {
                let shown = fields.iter().filter(|(_, field)| depth > 0 || field.required);
                shown.map(|(name, field)| (*name, field.shape.example(depth.saturating_sub(1)))).collect()
            }
            Shape::List(element) => json!([element.example(depth)]),
            Shape::Map(element) => json!({"key": element.example(depth)}),
            Shape::Text { values } => {
                // Google's enums begin with a value that stands for none.
                let meaningful = values.iter().find(|value| !value.ends_with("UNSPECIFIED"));
                json!(meaningful.or(values.first()).unwrap_or(&"example"))
            }
            Shape::Digits => json!("1"),
            Shape::Integer | Shape::Number => json!(1),
            Shape::Bool => json!(true),
            Shape::Timestamp(TimeFormat::EpochSeconds) => json!(1_767_225_600),
            Shape::Timestamp(TimeFormat::Rfc3339) => json!("2026-01-01T00:00:00Z"),
            Shape::Any => json!("example"),
        }
    }

    /// Each way in which `value` departs from the description, after its JSONPath. A field that is `null`
    /// counts as absent.
    pub fn check(&self, value: &Value) -> Vec<String> {
        let mut violations = Vec::new();
        self.check_at("$", value, &mut violations);
        violations
    }

    fn check_at(&self, path: &str, value: &Value, found: &mut Vec<String>) {
        match (self, value) {
            (Shape::Object { fields }, Value::Object(given)) => {
                for (name, field) in fields.iter().filter(|(name, _)| value[name].is_null()) {
                    if field.required {
                        found.push(format!("{path}.{name}: missing required field"));
                    }
                }
                for (name, value) in given.iter().filter(|(_, value)| !value.is_null()) {
                    match fields.get(name.as_str()) {
                        Some(field) => field.shape.check_at(&format!("{path}.{name}"), value, found),
                        None => found.push(format!("{path}.{name}: unknown field")),
                    }
                }
            }
            (Shape::List(element), Value::Array(given)) => {
                for (index, value) in given.iter().enumerate() {
                    element.check_at(&format!("{path}[{index}]"), value, found);
                }
            }
            (Shape::Map(element), Value::Object(given)) => {
                for (key, value) in given {
                    element.check_at(&format!("{path}[{key:?}]"), value, found);
                }
            }
            (Shape::Text { values }, Value::String(given)) => {
                if !values.is_empty() && !values.contains(&given.as_str()) {
                    found.push(format!("{path}: unknown enum value {value}"));
                }
            }
            (Shape::Digits, Value::String(given)) if given.parse::<i128>().is_ok() => {}
            (Shape::Integer, Value::Number(given)) if !given.is_f64() => {}
            (Shape::Timestamp(TimeFormat::Rfc3339), Value::String(given)) if is_rfc3339(given) => {}
            (Shape::Number | Shape::Timestamp(TimeFormat::EpochSeconds), Value::Number(_))
            | (Shape::Bool, Value::Bool(_))
            | (Shape::Any, _) => {}
            _ => found.push(format!("{path}: wrong type")),
        }
    }
}

fn is_rfc3339(text: &str) -> bool {
    text.get(..19).is_some_and(|date_and_time| humantime::parse_rfc3339_weak(date_and_time).is_ok())
}

/// The types of one table by their spelling. They are leaked, because they last as long as the process.
#[derive(Default)]
struct Types(HashMap<&'static str, Link>);

impl Types {
    fn link(&mut self, spelling: &'static str) -> Link {
        if let Some(link) = self.0.get(spelling) {
            return *link;
        }
        let between = |open, close| spelling.strip_prefix(open)?.strip_suffix(close);
        let shape = match spelling {
            "text" => Shape::Text { values: Vec::new() }.into(),
            "digits" => Shape::Digits.into(),
            "integer" => Shape::Integer.into(),
            "number" => Shape::Number.into(),
            "bool" => Shape::Bool.into(),
            "epoch" => Shape::Timestamp(TimeFormat::EpochSeconds).into(),
            "rfc3339" => Shape::Timestamp(TimeFormat::Rfc3339).into(),
            "any" => Shape::Any.into(),
            _ => match (between("[", "]"), between("{", "}"), between("text(", ")")) {
                (Some(element), ..) => Shape::List(self.link(element)).into(),
                (_, Some(element), _) => Shape::Map(self.link(element)).into(),
                (.., Some(values)) => Shape::Text { values: values.split('|').collect() }.into(),
                // A name, whose own line fills it in.
                _ => OnceLock::new(),
            },
        };
        *self.0.entry(spelling).or_insert(Link(Box::leak(Box::new(shape))))
    }

    fn define(&mut self, name: &'static str, words: &[&'static str]) {
        let fields = words.iter().filter_map(|word| word.split_once(':')).map(|(name, spelling)| {
            (name.trim_end_matches('!'), Field { shape: self.link(spelling), required: name.ends_with('!') })
        });
        let shape = Shape::Object { fields: fields.collect() };
        self.link(name).0.get_or_init(|| shape);
    }
}

fn read_table(table: &'static str) -> Vec<(&'static str, Operation)> {
    let (mut types, mut operations) = (Types::default(), Vec::new());
    for line in table.lines().filter(|line| !line.starts_with('#')) {
        match line.split('\t').collect::<Vec<_>>()[..] {
            ["operation", name, method, path, request, reply] => {
                let [request, reply] = [request, reply].map(|body| (body != "-").then(|| types.link(body)));
                operations.push((name, Operation { method, path, request, reply }));
            }
            ["shape", name, ref fields @ ..] => types.define(name, fields),
            _ => panic!("a built-in description has a bad line: {line}"),
        }
    }
    debug_assert!(types.0.values().all(|link| link.0.get().is_some()), "a type is used and not defined");
    operations
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_of_every_body_fits_its_own_description() {
        assert!(operations().count() > 100);
        for (name, _) in operations() {
            for shape in [request_shape(name), reply_shape(name)].into_iter().flatten() {
                for depth in [0, 4] {
                    assert_eq!(shape.check(&shape.example(depth)), [""; 0], "{name}");
                }
            }
        }
    }

    #[test]
    fn an_example_has_optional_fields_only_down_to_its_depth() {
        let shape = reply_shape("eks.DescribeCluster").unwrap();
        assert_eq!(shape.example(1), json!({"cluster": {}}));
        assert_eq!(shape.example(2)["cluster"]["createdAt"], 1_767_225_600);
    }

    #[test]
    fn each_kind_of_violation_is_named_with_its_path() {
        let pool =
            json!({"name": 1, "lans": [null, {}], "storageType": "TAPE", "colour": "red", "labels": null});
        let mut violations =
            reply_shape("ionos.K8sNodepoolsFindById").unwrap().check(&json!({"properties": pool}));
        violations.retain(|violation| !violation.contains("missing") || violation.contains("lans"));
        assert_eq!(
            violations,
            [
                "$.properties.name: wrong type",
                "$.properties.lans[0]: wrong type",
                "$.properties.lans[1].id: missing required field",
                "$.properties.storageType: unknown enum value \"TAPE\"",
                "$.properties.colour: unknown field",
            ]
        );
    }

    #[test]
    fn linodes_flat_list_of_fields_becomes_objects_and_lists() {
        let pool = json!({"autoscaler": {"min": "1"}, "nodes": [{"instance_id": "2"}], "tags": ["a"]});
        let violations = reply_shape("lke.ListLKENodePools").unwrap().check(&json!({"data": [pool]}));
        assert_eq!(
            violations,
            ["$.data[0].autoscaler.min: wrong type", "$.data[0].nodes[0].instance_id: wrong type"]
        );
    }
}
