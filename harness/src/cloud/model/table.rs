//! The descriptions of the built-in clouds, from the tables in `tables/`, which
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

use std::sync::LazyLock;

use super::route::Route;
use super::{Dialect, Field, Operation, Service, Shape, ShapeId, Shapes, TimeFormat};

/// Each is read when it is first needed.
static TABLES: [(&[&str], LazyLock<Service>); 4] = [
    (&["eks"], LazyLock::new(|| read(include_str!("tables/eks.txt")))),
    (&["ionos"], LazyLock::new(|| read(include_str!("tables/ionos.txt")))),
    (&["gke", "compute"], LazyLock::new(|| read(include_str!("tables/gke.txt")))),
    (&["lke"], LazyLock::new(|| read(include_str!("tables/lke.txt")))),
];

/// Every described operation. provoke does not serve them all.
#[cfg(test)]
pub(crate) fn operations() -> impl Iterator<Item = (&'static str, &'static Operation)> {
    let all = TABLES.iter().flat_map(|(_, service)| &service.operations).map(|it| (&*it.name, it));
    std::collections::BTreeMap::from_iter(all).into_iter()
}

/// An operation such as `eks.DescribeCluster`, if a table has it.
pub(crate) fn operation(name: &str) -> Option<(&'static Service, &'static Operation)> {
    let prefix = name.split('.').next()?;
    let (_, service) = TABLES.iter().find(|(prefixes, _)| prefixes.contains(&prefix))?;
    Some((service, service.operation(name)?))
}

#[cfg(test)]
pub(crate) fn reply_shape(name: &str) -> Option<super::Type<'static>> {
    operation(name).and_then(|(service, operation)| service.reply(operation))
}

#[cfg(test)]
pub(crate) fn request_shape(name: &str) -> Option<super::Type<'static>> {
    operation(name).and_then(|(service, operation)| service.request(operation))
}

fn shape(spelling: &str, shapes: &mut Shapes) -> ShapeId {
    let between = |open, close| spelling.strip_prefix(open)?.strip_suffix(close);
    let shape = match spelling {
        "text" => Shape::choice(Vec::new()),
        "digits" => Shape::Digits,
        "integer" => Shape::Integer,
        "number" => Shape::Number,
        "bool" => Shape::Bool,
        "epoch" => Shape::Timestamp(Some(TimeFormat::EpochSeconds)),
        "rfc3339" => Shape::Timestamp(Some(TimeFormat::Rfc3339)),
        "any" => Shape::Any,
        _ => match (between("[", "]"), between("{", "}"), between("text(", ")")) {
            (Some(element), ..) => Shape::list(shape(element, shapes)),
            (_, Some(element), _) => Shape::map(shape(element, shapes)),
            (.., Some(values)) => Shape::choice(values.split('|').map(String::from).collect()),
            _ => return shapes.named(spelling),
        },
    };
    shapes.unnamed(shape)
}

fn read(table: &str) -> Service {
    let (mut shapes, mut operations) = (Shapes::new(), Vec::new());
    for line in table.lines().filter(|line| !line.starts_with('#')) {
        match line.split('\t').collect::<Vec<_>>()[..] {
            ["operation", name, method, path, request, reply] => {
                let [request, reply] = [request, reply].map(|it| (it != "-").then(|| shape(it, &mut shapes)));
                let (name, route) = (name.into(), Route::new(method, path));
                operations.push(Operation { name, route, request, reply, ..Operation::default() });
            }
            ["shape", name, ref fields @ ..] => {
                let fields = fields.iter().filter_map(|word| word.split_once(':')).map(|(name, spelling)| {
                    let field = Field::new(name.trim_end_matches('!'), shape(spelling, &mut shapes));
                    Field { required: name.ends_with('!'), ..field }
                });
                let object = Shape::Object(fields.collect());
                shapes.define(name, object);
            }
            _ => panic!("a built-in description has a bad line: {line}"),
        }
    }
    shapes.into_service("", Dialect::Rest, operations)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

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
