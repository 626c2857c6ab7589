//! A configuration as a person writes it, and as the CLI sends it.

use serde_json::{Map, Value, json};

use super::schema::{Nesting, Node};
use crate::base::profile;

/// Fills in what the CLI would for all that a sparse configuration leaves out.
pub(crate) fn whole(schema: &Node, sparse: &Value) -> Value {
    let of_child = |child: &Node| match (&sparse[&child.name], child.nesting) {
        (value, _) if child.leaf.is_some() => value.clone(),
        (Value::Null, Nesting::List | Nesting::Set) if child.is_block => json!([]),
        (Value::Null, Nesting::Map) if child.is_block => json!({}),
        (value, _) => child.map_elements(value, |element| whole(child, element)),
    };
    schema.children.iter().map(|child| (child.name.clone(), of_child(child))).collect()
}

/// The inverse of [`whole`].
pub(crate) fn sparse(schema: &Node, whole: &Value) -> Value {
    let mut kept = Map::new();
    for child in schema.children.iter() {
        let value = &whole[&child.name];
        if child.leaf.is_some() && !value.is_null() {
            kept.insert(child.name.clone(), value.clone());
        } else if !child.is_absent(value) {
            kept.insert(child.name.clone(), child.map_elements(value, |element| sparse(child, element)));
        }
    }
    kept.into()
}

/// A plain value as the CLI would convert it to an attribute's type.
pub(crate) fn converted(value: &Value, kind: &Value) -> Value {
    match (kind.as_str(), value) {
        (Some("string"), Value::Number(_) | Value::Bool(_)) => value.to_string().into(),
        (Some("number" | "bool"), Value::String(text)) => text.parse().unwrap_or(value.clone()),
        _ => value.clone(),
    }
}

/// The settings in a provider's profile, as far as this release has them.
pub(crate) fn of_profile(schema: &Node, provider: &str) -> Value {
    let mut config = json!({});
    for (path, value) in profile::of(provider).settings {
        let (outer, inner) =
            path.split_once('.').map_or((*path, None), |(outer, inner)| (outer, Some(inner)));
        let Some(node) = schema.child(outer) else { continue };
        config[outer] = match (&node.leaf, inner) {
            (Some(kind), None) => converted(&json!(value), kind),
            (None, None) => node.holding(json!({})),
            (None, Some(inner)) if node.child(inner).is_some() => node.holding(json!({inner: value})),
            _ => continue,
        };
    }
    config
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plugin::schema::example;
    use crate::trace::value::{Packed, known, unknown};

    #[test]
    fn a_sparse_configuration_survives_the_wire() {
        let config =
            json!({"name": "a", "rule": [{"mode": "x", "port": 1.5}, {"mode": unknown(Value::Null)}]});
        let sent = whole(&example(), &config);
        assert_eq!(sent["rule"][0], json!({"mode": "x", "port": 1.5, "zone": null}));
        assert_eq!(sparse(&example(), &Packed::of(&sent).decode()), config);
        assert_eq!(whole(&example(), &json!({}))["rule"], json!([]));
    }

    #[test]
    fn an_unknown_is_the_extension_that_terraform_uses() {
        assert_eq!(Packed::of(&unknown("later".into())).0, [0xd4, 0, 0][..]);
        assert_eq!(known(&json!([unknown("later".into())])), json!(["later"]));
    }
}
