//! The CLI's share of planning: the proposed new state, and whether a plan replaces the resource.

use serde_json::Value;

use super::schema::{Nesting, Node};
use crate::plugin::protocol::messages::AttributePath;
use crate::trace::value::is_unknown;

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
    use crate::plugin::schema::example;
    use crate::plugin::value::whole;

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
}
