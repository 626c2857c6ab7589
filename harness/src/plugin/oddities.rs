//! What a configuration holds that providers often do not expect. No other value is shown, as it may be secret.

use serde_json::Value;

use super::schema::Node;
use crate::trace::value::is_unknown;

/// The kinds of oddity, from the one that crashes providers most often.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shape {
    EmptyBlock,
    NullElement,
    EmptyElement,
    EmptyValue,
    Unknown,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Oddity {
    /// In words close to HCL, such as `rule {}` or `rule.ids = [null]`.
    pub text: String,
    pub shape: Shape,
}

pub(crate) fn oddities(schema: &Node, config: &Value) -> Vec<Oddity> {
    let mut found = Vec::new();
    for child in schema.children.iter() {
        for oddity in of_child(child, &config[&child.name]) {
            if !found.contains(&oddity) {
                found.push(oddity);
            }
        }
    }
    found
}

pub(crate) fn texts(oddities: Vec<Oddity>) -> Vec<String> {
    oddities.into_iter().map(|oddity| oddity.text).collect()
}

pub(crate) fn of_child(node: &Node, value: &Value) -> Vec<Oddity> {
    let name = &node.name;
    if node.is_absent(value) {
        return Vec::new();
    }
    if is_unknown(value) {
        return vec![Oddity { text: format!("{name} is unknown"), shape: Shape::Unknown }];
    }
    let mut found = Vec::new();
    if let Some((shown, shape)) = odd_value(node, value) {
        found.push(Oddity { text: format!("{name} = {shown}"), shape });
    }
    for element in node.elements(value).into_iter().filter(|it| node.leaf.is_none() && it.is_object()) {
        if node.children.iter().all(|child| child.is_absent(&element[&child.name])) {
            let text = if node.is_block { format!("{name} {{}}") } else { format!("{name} holds {{}}") };
            found.push(Oddity { text, shape: Shape::EmptyBlock });
        }
        let inner = oddities(node, element).into_iter();
        found.extend(inner.map(|it| Oddity { text: format!("{name}.{}", it.text), ..it }));
    }
    found
}

fn odd_value(node: &Node, value: &Value) -> Option<(String, Shape)> {
    let odd_element = |element: &Value| match element {
        Value::Null => Some(("null", Shape::NullElement)),
        Value::String(text) if text.is_empty() => Some(("\"\"", Shape::EmptyElement)),
        _ => is_unknown(element).then_some(("(unknown)", Shape::Unknown)),
    };
    let is_map = node.leaf.as_ref().is_some_and(|kind| kind[0] == "map");
    match value {
        Value::String(text) if text.is_empty() => Some(("\"\"".into(), Shape::EmptyValue)),
        Value::Array(items) if items.is_empty() => Some(("[]".into(), Shape::EmptyValue)),
        Value::Array(items) => {
            items.iter().find_map(odd_element).map(|(odd, shape)| (format!("[{odd}]"), shape))
        }
        Value::Object(entries) if is_map && entries.is_empty() => Some(("{}".into(), Shape::EmptyValue)),
        Value::Object(entries) if is_map => {
            entries.values().find_map(odd_element).map(|(odd, shape)| (format!("{{ key = {odd} }}"), shape))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::plugin::schema::example;
    use crate::plugin::value::whole;
    use crate::trace::value::unknown;

    #[test]
    fn what_is_empty_null_or_unknown_is_named_and_what_is_left_out_is_not() {
        for (config, expected) in [
            (json!({"name": "secret"}), &[][..]),
            (json!({"name": "", "tags": ["secret", null]}), &["name = \"\"", "tags = [null]"]),
            (json!({"tags": [], "rule": [{}, {}]}), &["tags = []", "rule {}"]),
            (json!({"rule": [{"mode": unknown(Value::Null)}]}), &["rule.mode is unknown"]),
        ] {
            assert_eq!(texts(oddities(&example(), &config)), expected);
            assert_eq!(texts(oddities(&example(), &whole(&example(), &config))), expected);
        }
    }
}
