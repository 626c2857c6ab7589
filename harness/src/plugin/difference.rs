//! Where two values of one resource disagree, by the rules of their types: a list has an order, and a set has none.

use serde_json::Value;

use super::schema::{Nesting, Node};
use crate::trace::transition::{AttributeChange, ChangeKind};
use crate::trace::value::{Packed, carried_type, has_unknown, is_unknown, untyped};

/// The type of a value, whether the schema gives it as a nested node or in JSON.
#[derive(Clone, Copy)]
enum Type<'a> {
    /// All that an attribute or the blocks of one name hold.
    Of(&'a Node),
    /// One object of a nested node.
    Element(&'a Node),
    Json(&'a Value),
}

enum Form<'a> {
    Object(Vec<(&'a str, Type<'a>)>),
    List(Type<'a>),
    Set(Type<'a>),
    Map(Type<'a>),
    Other,
}

impl<'a> Type<'a> {
    fn form(self) -> Form<'a> {
        match self {
            Self::Of(Node { leaf: Some(kind), .. }) => Self::Json(kind).form(),
            Self::Of(node) => match node.nesting {
                Nesting::Single => Self::Element(node).form(),
                Nesting::List => Form::List(Self::Element(node)),
                Nesting::Set => Form::Set(Self::Element(node)),
                Nesting::Map => Form::Map(Self::Element(node)),
            },
            Self::Element(node) => {
                Form::Object(node.children.iter().map(|it| (&*it.name, Self::Of(it))).collect())
            }
            Self::Json(kind) => match (kind[0].as_str(), &kind[1]) {
                (Some("object"), Value::Object(fields)) => {
                    Form::Object(fields.iter().map(|(name, kind)| (&**name, Self::Json(kind))).collect())
                }
                (Some("list"), element) => Form::List(Self::Json(element)),
                (Some("set"), element) => Form::Set(Self::Json(element)),
                (Some("map"), element) => Form::Map(Self::Json(element)),
                _ => Form::Other,
            },
        }
    }

    /// A text that is the same for equal values.
    fn canonical(self, value: &Value) -> String {
        let mut parts: Vec<String> = match (self.form(), value) {
            (_, value) if is_unknown(value) => return "?".into(),
            (Form::List(element), Value::Array(items)) => items
                .iter()
                .enumerate()
                .map(|(at, item)| format!("{at}:{}", element.canonical(item)))
                .collect(),
            (Form::Set(element), Value::Array(items)) => {
                items.iter().map(|it| element.canonical(it)).collect()
            }
            (Form::Map(element), Value::Object(entries)) => {
                entries.iter().map(|(key, entry)| format!("{key:?}:{}", element.canonical(entry))).collect()
            }
            (Form::Object(fields), Value::Object(_)) => {
                fields.iter().map(|(name, kind)| format!("{name}:{}", kind.canonical(&value[name]))).collect()
            }
            // One number may be sent as a whole number or as a fraction.
            (_, Value::Number(number)) if number.is_f64() => {
                return number.as_f64().unwrap_or_default().to_string();
            }
            _ => {
                let mut value = value.clone();
                value.sort_all_objects();
                return value.to_string();
            }
        };
        parts.sort();
        format!("({})", parts.join(","))
    }
}

/// The innermost attributes or blocks in which the two differ, each once.
pub(crate) fn differences(schema: &Node, before: &Value, after: &Value) -> Vec<AttributeChange> {
    let mut found = Vec::new();
    compare(Type::Element(schema), "", before, after, &mut found);
    found
}

fn compare(kind: Type, path: &str, before: &Value, after: &Value, found: &mut Vec<AttributeChange>) {
    if before == after {
        return;
    }
    let change = match (kind.form(), before, after) {
        _ if is_unknown(before) || is_unknown(after) => ChangeKind::Unknown,
        (Form::Object(fields), Value::Object(_), Value::Object(_)) => {
            for (name, kind) in fields {
                let path = if path.is_empty() { name.into() } else { format!("{path}.{name}") };
                compare(kind, &path, &before[name], &after[name], found);
            }
            return;
        }
        (Form::List(element), Value::Array(old), Value::Array(new)) if is_reordered(element, old, new) => {
            ChangeKind::Order
        }
        (Form::List(element), Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (old, new) in old.iter().zip(new) {
                compare(element, path, old, new, found);
            }
            return;
        }
        (Form::Set(element), Value::Array(old), Value::Array(new)) if old.len() == 1 && new.len() == 1 => {
            return compare(element, path, &old[0], &new[0], found);
        }
        (Form::Map(element), Value::Object(old), Value::Object(new))
            if old.len() == new.len() && old.keys().all(|key| new.contains_key(key)) =>
        {
            for (key, old) in old {
                compare(element, path, old, &new[key], found);
            }
            return;
        }
        // Nothing says which element of a set an unknown one stands for.
        (Form::Set(_), Value::Array(old), Value::Array(new))
            if !old.is_empty() && !new.is_empty() && (has_unknown(before) || has_unknown(after)) =>
        {
            ChangeKind::Unknown
        }
        (Form::Other, ..) if let (Some(carried), Some(_)) = (carried_type(after), carried_type(before)) => {
            return compare(Type::Json(&carried), path, untyped(before), untyped(after), found);
        }
        (Form::Other, ..) if has_unknown(before) || has_unknown(after) => ChangeKind::Unknown,
        (_, Value::Null, Value::Array(items)) if items.is_empty() => ChangeKind::Filled,
        (_, Value::Null, Value::Object(entries)) if entries.is_empty() => ChangeKind::Filled,
        _ if kind.canonical(before) == kind.canonical(after) => return,
        _ => ChangeKind::Value,
    };
    if !found.iter().any(|known| known.path == path && known.kind == change) {
        found.push(AttributeChange { path: path.into(), kind: change, value: Packed::of(after) });
    }
}

fn is_reordered(element: Type, old: &[Value], new: &[Value]) -> bool {
    if old.len() != new.len() || old.len() < 2 {
        return false;
    }
    let [mut old, mut new] =
        [old, new].map(|items| Vec::from_iter(items.iter().map(|it| element.canonical(it))));
    let differs = old != new;
    old.sort();
    new.sort();
    differs && old == new
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::ChangeKind::{Filled, Order, Unknown};
    use super::*;
    use crate::plugin::schema::example;
    use crate::trace::value::unknown;

    fn changes(schema: &Node, before: Value, after: Value) -> Vec<(String, ChangeKind)> {
        differences(schema, &before, &after).into_iter().map(|it| (it.path, it.kind)).collect()
    }

    /// How an attribute of this type changes.
    fn of_attribute(kind: Value, before: Value, after: Value) -> Vec<(String, ChangeKind)> {
        let children = vec![Node { name: "a".into(), leaf: Some(kind), ..Node::default() }];
        changes(
            &Node { children: children.into(), ..Node::default() },
            json!({"a": before}),
            json!({"a": after}),
        )
    }

    #[test]
    fn a_list_has_an_order_at_any_depth_and_a_set_has_none() {
        let (list, set) = (json!(["list", "string"]), json!(["set", "string"]));
        assert_eq!(of_attribute(list.clone(), json!(["x", "y"]), json!(["y", "x"])), [("a".into(), Order)]);
        assert_eq!(of_attribute(set.clone(), json!(["x", "y"]), json!(["y", "x"])), []);
        let (before, after) = (json!([["x", "y"], ["z"]]), json!([["z"], ["y", "x"]]));
        assert_eq!(of_attribute(json!(["set", set]), before.clone(), after.clone()), []);
        assert_eq!(of_attribute(json!(["set", list]), before, after), [("a".into(), ChangeKind::Value)]);
        let (one, other) = (json!({"mode": "x"}), json!({"mode": "y"}));
        assert_eq!(
            changes(&example(), json!({"rule": [one, other]}), json!({"rule": [other, one]})),
            [("rule".into(), Order)]
        );
    }

    #[test]
    fn each_change_has_its_innermost_path_and_its_kind() {
        let before = json!({"id": "1", "tags": null, "rule": [{"mode": "x", "port": 80}]});
        let after = json!({"id": unknown(Value::Null), "tags": [], "rule": [{"mode": "y", "port": 80.0}]});
        assert_eq!(
            changes(&example(), before, after),
            [("id".into(), Unknown), ("tags".into(), Filled), ("rule.mode".into(), ChangeKind::Value)]
        );
    }

    #[test]
    fn a_dynamic_value_is_compared_by_the_type_that_it_carries() {
        let holding = |size| json!([{"$bytes": r#"["object",{"size":"number"}]"#}, {"size": size}]);
        assert_eq!(
            of_attribute("dynamic".into(), holding(1), holding(2)),
            [("a.size".into(), ChangeKind::Value)]
        );
    }
}
