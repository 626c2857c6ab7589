//! Writes a configuration, or the change between two, as the HCL that a person would.

use serde_json::Value;

use crate::plugin::schema::{Nesting, Node};
use crate::scenario::{Source, hcl_value};
use crate::trace::value::{has_unknown, later, untyped};

/// The variable that is false for the first apply and true for the second.
pub(crate) const VARIABLE: &str = "changed";

/// An object with only this key stands for the expression under it.
const EXPRESSION: &str = "$expression";

/// The block that declares [`VARIABLE`].
pub(crate) fn variable() -> String {
    format!("variable \"{VARIABLE}\" {{\n  type    = bool\n  default = false\n}}")
}

/// The CLI finds a resource's provider by the first word of its type, which is `google` for `google-beta`.
pub(crate) fn local_name(resource_type: &str) -> &str {
    resource_type.split('_').next().unwrap_or_default()
}

/// The `terraform` block that gives these local names to providers.
pub(crate) fn requirements<'a>(sources: impl IntoIterator<Item = (&'a str, &'a Source)>) -> String {
    let lines = sources.into_iter().map(|(name, source)| format!("{name} = {{ source = \"{source}\" }}"));
    block("terraform", block("required_providers", lines.collect())).join("\n")
}

/// A value that is written as this text, such as a reference.
pub(crate) fn expression_of(text: String) -> Value {
    serde_json::json!({EXPRESSION: text})
}

fn expression(value: &Value) -> String {
    if let Some(text) = value[EXPRESSION].as_str() {
        return text.into();
    }
    match (untyped(value), later(value)) {
        // `timestamp()` is unknown until apply, and `element` wraps around.
        (_, Some(later)) => format!("element([{}], length(timestamp()))", expression(later)),
        (Value::Array(items), _) => {
            format!("[{}]", items.iter().map(expression).collect::<Vec<_>>().join(", "))
        }
        (Value::Object(fields), _) if !fields.is_empty() => {
            let key = |name: &str| {
                if hcl::Identifier::new(name).is_ok() { name.into() } else { hcl_value(&name.into()) }
            };
            let entries = fields.iter().map(|(name, value)| format!("{} = {}", key(name), expression(value)));
            format!("{{ {} }}", entries.collect::<Vec<_>>().join(", "))
        }
        (value, _) => hcl_value(value),
    }
}

fn choice(before: &Value, after: &Value) -> String {
    let (first, second) = (expression(before), expression(after));
    match (before, after) {
        _ if before == after => first,
        // A conditional would want the two objects to have the same attributes.
        (Value::Object(_) | Value::Array(_), Value::Object(_) | Value::Array(_)) if !has_unknown(after) => {
            format!("[{first}, {second}][var.{VARIABLE} ? 1 : 0]")
        }
        _ => format!("var.{VARIABLE} ? {second} : {first}"),
    }
}

pub(crate) fn block(head: &str, lines: Vec<String>) -> Vec<String> {
    if lines.is_empty() {
        return vec![format!("{head} {{}}")];
    }
    // As `terraform fmt` does, line up the equals signs of attributes that follow each other.
    let name_of = |line: &String| {
        line.split_once('=')
            .map(|(name, _)| name.trim_end())
            .filter(|name| !name.contains(' '))
            .map(String::from)
    };
    let mut aligned = Vec::new();
    for run in lines.chunk_by(|a, b| name_of(a).is_some() && name_of(b).is_some()) {
        let width = run.iter().filter_map(name_of).map(|name| name.len()).max().unwrap_or(0);
        aligned.extend(run.iter().map(|line| match (name_of(line), line.split_once('=')) {
            (Some(name), Some((_, value))) => format!("  {name:width$} ={value}"),
            _ if line.is_empty() => String::new(),
            _ => format!("  {line}"),
        }));
    }
    [vec![format!("{head} {{")], aligned, vec!["}".into()]].concat()
}

/// The lines within a block.
pub(crate) fn body(schema: &Node, before: &Value, after: &Value) -> Vec<String> {
    let mut children: Vec<&Node> = schema.children.iter().collect();
    children.sort_by_key(|child| child.is_block);
    children.into_iter().flat_map(|child| item(child, &before[&child.name], &after[&child.name])).collect()
}

/// The lines of one attribute, or of all the blocks of one name.
pub(crate) fn item(node: &Node, before: &Value, after: &Value) -> Vec<String> {
    let name = &node.name;
    if !node.is_block {
        let is_set = !(before.is_null() && after.is_null());
        return Vec::from_iter(is_set.then(|| format!("{name} = {}", choice(before, after))));
    }
    let (befores, afters) = (node.elements(before), node.elements(after));
    let label = if node.nesting == Nesting::Map { " \"key\"" } else { "" };
    let sometimes = |condition: &str, only: &Value| {
        let for_each = vec![format!("for_each = var.{VARIABLE} ? {condition}")];
        block(&format!("dynamic \"{name}\""), [for_each, block("content", body(node, only, only))].concat())
    };
    let one = |at: usize| match (befores.get(at), afters.get(at)) {
        (Some(before), Some(after)) => block(&format!("{name}{label}"), body(node, before, after)),
        (Some(before), None) => sometimes("[] : [1]", before),
        (None, after) => after.map(|after| sometimes("[1] : []", after)).unwrap_or_default(),
    };
    (0..befores.len().max(afters.len())).flat_map(one).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::plugin::schema::example;
    use crate::trace::value::unknown;

    #[test]
    fn only_what_changes_mentions_the_variable() {
        let before = json!({"name": "${a}", "rule": [{"mode": "x", "port": 1}]});
        let after = json!({"name": "${a}", "tags": [unknown("t".into())], "rule": [{"mode": "x", "port": 2}, {"mode": "y"}]});
        let expected = r#"resource {
  name = "$${a}"
  tags = var.changed ? [element(["t"], length(timestamp()))] : null
  rule {
    mode = "x"
    port = var.changed ? 2 : 1
  }
  dynamic "rule" {
    for_each = var.changed ? [1] : []
    content {
      mode = "y"
    }
  }
}"#;
        assert_eq!(block("resource", body(&example(), &before, &after)).join("\n"), expected);
    }
}
