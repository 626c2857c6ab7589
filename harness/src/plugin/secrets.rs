//! The values of a resource that its schema marks sensitive, and where else in the resource they are.

use serde_json::Value;

use super::schema::Node;
use crate::base::json::leaves;
use crate::trace::transition::{Secret, Transition};
use crate::trace::value::untyped;

/// A provider offers such an attribute for values that are no secrets.
const MEANT_TO_SHOW: [&str; 2] = ["insecure", "nonsensitive"];

/// Each string after the path of its attribute.
#[derive(Default)]
struct Texts<'a> {
    marked: Vec<(String, &'a str)>,
    open: Vec<(String, &'a str)>,
}

impl<'a> Texts<'a> {
    fn add(&mut self, schema: &Node, above: &str, value: &'a Value) {
        for child in schema.children.iter().filter(|child| !value[&child.name].is_null()) {
            let (path, value) = (format!("{above}{}", child.name), &value[&child.name]);
            if child.leaf.is_none() && !child.sensitive {
                for element in child.elements(value) {
                    self.add(child, &format!("{path}."), element);
                }
                continue;
            }
            let texts =
                leaves(untyped(value)).into_iter().filter_map(|(_, it)| Some((path.clone(), it.as_str()?)));
            if child.sensitive {
                self.marked.extend(texts);
            } else {
                self.open.extend(texts);
            }
        }
    }
}

/// A short word may be anywhere by chance.
fn is_telling(text: &str) -> bool {
    text.len() >= 12 || (text.len() >= 8 && text.contains(|it: char| it.is_ascii_digit()))
}

pub(super) fn secrets(schema: &Node, transition: &Transition) -> Vec<Secret> {
    let Transition { config, prior, planned, new, .. } = transition;
    let values = [config, prior, planned, new].map(|it| it.decode());
    let (mut configured, mut all) = (Texts::default(), Texts::default());
    configured.add(schema, "", &values[0]);
    values.iter().for_each(|value| all.add(schema, "", value));
    // A read has no configuration, but what can only be configured comes from one.
    let is_configured = |path: &str| {
        let names = Vec::from_iter(path.split('.').map(String::from));
        configured.open.iter().any(|(other, _)| other == path)
            || schema.at(&names).is_some_and(|node| !node.computed)
    };
    all.marked.sort();
    all.marked.dedup();
    let mut secrets = Vec::new();
    for (path, text) in all.marked.iter().filter(|(_, text)| is_telling(text)) {
        let holders = all.open.iter().filter(|(_, open)| open.contains(text));
        let mut shown_in = Vec::from_iter(holders.map(|(path, _)| path.clone()));
        shown_in.sort();
        shown_in.dedup();
        // What its owner also writes in the open is no secret.
        if !shown_in.iter().any(|it| is_configured(it) || MEANT_TO_SHOW.iter().any(|word| it.contains(word)))
        {
            secrets.push(Secret { path: path.clone(), text: text.to_string(), shown_in });
        }
    }
    secrets
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::trace::value::Packed;

    fn shown_in(config: &Value, new: &Value) -> Vec<Vec<String>> {
        let mut schema = crate::plugin::schema::example();
        let password =
            Node { name: "password".into(), sensitive: true, leaf: Some("string".into()), ..Node::default() };
        schema.children = schema.children.iter().cloned().chain([password]).collect();
        let transition =
            Transition { config: Packed::of(config), new: Packed::of(new), ..Transition::default() };
        secrets(&schema, &transition).into_iter().map(|secret| secret.shown_in).collect()
    }

    #[test]
    fn a_secret_shows_where_the_provider_has_put_it() {
        let config = json!({"name": "a", "password": "quince-1234"});
        assert_eq!(shown_in(&config, &json!({"id": "a:quince-1234"})), [["id"]]);
        assert_eq!(shown_in(&config, &json!({"id": "a"})), [[""; 0]]);
    }

    #[test]
    fn a_short_word_and_what_is_also_written_in_the_open_are_no_secrets() {
        assert!(shown_in(&json!({"password": "postgres"}), &json!({"id": "postgres"})).is_empty());
        let both = json!({"id": "quince-1234", "rule": [{"zone": "quince-1234"}], "password": "quince-1234"});
        assert!(shown_in(&both, &both).is_empty());
        assert!(shown_in(&Value::Null, &both).is_empty());
    }
}
