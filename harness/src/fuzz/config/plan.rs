//! The CLI's share of planning: the proposed new state, and the comparisons that it makes afterwards.

use serde_json::Value;

use super::schema::{Nesting, Node};
use super::value::{has_unknown, is_unknown};
use crate::plugin::protocol::AttributePath;

/// The configuration, with what the provider computes carried over from the prior state.
pub(crate) fn proposed(schema: &Node, prior: &Value, config: &Value) -> Value {
    let of_child = |child: &Node| {
        let (prior, config) = (&prior[&child.name], &config[&child.name]);
        if child.computed && config.is_null() {
            return prior.clone();
        }
        if child.leaf.is_some() {
            return config.clone();
        }
        if let (Nesting::Map, Value::Object(entries), false) = (child.nesting, config, is_unknown(config)) {
            return entries.iter().map(|(key, it)| (key.clone(), proposed(child, &prior[key], it))).collect();
        }
        let mut priors = child.elements(prior);
        child.map_elements(config, |element| {
            // A set has no order, so an element continues the one that it leaves unchanged.
            let continues =
                |prior: &&Value| child.nesting != Nesting::Set || proposed(child, prior, element) == **prior;
            let prior = priors.iter().position(continues).map_or(&Value::Null, |at| priors.remove(at));
            proposed(child, prior, element)
        })
    };
    schema.children.iter().map(|child| (child.name.clone(), of_child(child))).collect()
}

fn sorted(value: &Value) -> Value {
    match value {
        Value::Array(items) => {
            let mut items: Vec<Value> = items.iter().map(sorted).collect();
            items.sort_by_cached_key(Value::to_string);
            items.into()
        }
        Value::Object(fields) => {
            let mut fields: serde_json::Map<_, _> =
                fields.iter().map(|(name, it)| (name.clone(), sorted(it))).collect();
            fields.sort_keys();
            fields.into()
        }
        _ => value.clone(),
    }
}

/// An attribute that two values disagree on.
pub(crate) struct Difference<'a> {
    /// Such as `rule.mode`.
    pub path: String,
    pub expected: &'a Value,
}

/// Where `actual` departs from what is known of `expected`.
pub(crate) fn differences<'a>(schema: &Node, expected: &'a Value, actual: &Value) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    for child in &schema.children {
        let (expected, actual) = (&expected[&child.name], &actual[&child.name]);
        let (expecteds, actuals) = (child.elements(expected), child.elements(actual));
        let is_set =
            child.nesting == Nesting::Set || child.leaf.as_ref().is_some_and(|kind| kind[0] == "set");
        if expected == actual || is_unknown(expected) {
            continue;
        }
        if child.leaf.is_none() && expecteds.len() == actuals.len() && (!is_set || actuals.len() < 2) {
            let within = expecteds
                .into_iter()
                .zip(actuals)
                .flat_map(|(expected, actual)| differences(child, expected, actual));
            found.extend(within.map(|it| Difference { path: format!("{}.{}", child.name, it.path), ..it }));
        } else if !(is_set || child.leaf.is_some())
            || !(has_unknown(expected) || sorted(expected) == sorted(actual))
        {
            found.push(Difference { path: child.name.clone(), expected });
        }
    }
    found
}

/// Whether a path that the provider names as needing replacement really changes. SDKv2 names more.
pub(crate) fn changes(path: &AttributePath, prior: &Value, planned: &Value) -> bool {
    let follow = |root| {
        path.steps.iter().fold(root, |value: &Value, step| {
            match (step.attribute.as_ref().or(step.key.as_ref()), step.index) {
                _ if is_unknown(value) => value,
                (Some(name), _) => &value[name],
                (None, index) => &value[index.unwrap_or(0) as usize],
            }
        })
    };
    follow(prior) != follow(planned)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fuzz::config::schema::example;
    use crate::fuzz::config::value::{unknown, whole};

    #[test]
    fn what_is_computed_carries_over_and_what_is_left_out_does_not() {
        let prior =
            json!({"id": "1", "name": "a", "tags": ["t"], "rule": [{"mode": "x", "port": 80, "zone": "z"}]});
        let config = whole(&example(), &json!({"name": "b", "rule": [{"mode": "y"}, {"mode": "new"}]}));
        let rules =
            json!([{"mode": "y", "port": 80, "zone": null}, {"mode": "new", "port": null, "zone": null}]);
        assert_eq!(
            proposed(&example(), &prior, &config),
            json!({"id": "1", "name": "b", "tags": null, "rule": rules})
        );
    }

    #[test]
    fn neither_an_unknown_nor_the_order_of_a_set_is_a_difference() {
        let planned = json!({"id": unknown(Value::Null), "tags": ["a", "b"], "rule": [{"mode": "x"}]});
        let applied = json!({"id": "1", "tags": ["b", "a"], "rule": [{"mode": "y"}]});
        let paths: Vec<String> =
            differences(&example(), &planned, &applied).into_iter().map(|it| it.path).collect();
        assert_eq!(paths, ["rule.mode"]);
    }
}
