//! What a configuration holds that providers often do not expect. No other value is shown, as it may be secret.

use serde_json::Value;

use super::schema::Node;
use crate::trace::value::is_unknown;

/// Each in words close to HCL, such as `rule {}` or `rule.ids = [null]`.
pub(crate) fn oddities(schema: &Node, config: &Value) -> Vec<String> {
    let mut found = Vec::new();
    for child in &schema.children {
        for oddity in of_child(child, &config[&child.name]) {
            if !found.contains(&oddity) {
                found.push(oddity);
            }
        }
    }
    found
}

pub(crate) fn of_child(node: &Node, value: &Value) -> Vec<String> {
    let name = &node.name;
    if node.is_absent(value) {
        return Vec::new();
    }
    if is_unknown(value) {
        return vec![format!("{name} is unknown")];
    }
    let mut found = Vec::new();
    if let Some(shown) = odd_value(node, value) {
        found.push(format!("{name} = {shown}"));
    }
    for element in node.elements(value).into_iter().filter(|it| node.leaf.is_none() && it.is_object()) {
        if node.children.iter().all(|child| child.is_absent(&element[&child.name])) {
            found.push(if node.is_block { format!("{name} {{}}") } else { format!("{name} holds {{}}") });
        }
        found.extend(oddities(node, element).iter().map(|inner| format!("{name}.{inner}")));
    }
    found
}

fn odd_value(node: &Node, value: &Value) -> Option<String> {
    let odd_element = |element: &Value| match element {
        Value::Null => Some("null"),
        Value::String(text) if text.is_empty() => Some("\"\""),
        _ => is_unknown(element).then_some("(unknown)"),
    };
    let is_map = node.leaf.as_ref().is_some_and(|kind| kind[0] == "map");
    match value {
        Value::String(text) if text.is_empty() => Some("\"\"".into()),
        Value::Array(items) if items.is_empty() => Some("[]".into()),
        Value::Array(items) => items.iter().find_map(odd_element).map(|odd| format!("[{odd}]")),
        Value::Object(entries) if is_map && entries.is_empty() => Some("{}".into()),
        Value::Object(entries) if is_map => {
            entries.values().find_map(odd_element).map(|odd| format!("{{ key = {odd} }}"))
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
            assert_eq!(oddities(&example(), &config), expected);
            assert_eq!(oddities(&example(), &whole(&example(), &config)), expected);
        }
    }
}
