//! Many resources from one configuration, to see which of their requests could be shared.

use serde_json::Value;

/// As many as the `slow-path` oracle needs.
pub(super) const COPIES: usize = 10;

/// `config` with each name that must be unique changed. Those are the resource's own, and that in a Kubernetes object's
/// metadata.
pub(super) fn renamed(config: &Value, rename: &dyn Fn(&str) -> Value) -> Value {
    match config {
        Value::Array(items) => items.iter().map(|item| renamed(item, rename)).collect(),
        Value::Object(fields) => {
            let field = |(name, value): (&String, &Value)| match (&**name, value) {
                ("name" | "label", Value::String(text)) => (name.clone(), rename(text)),
                ("manifest" | "metadata", _) => (name.clone(), renamed(value, rename)),
                _ => (name.clone(), value.clone()),
            };
            fields.iter().map(field).collect()
        }
        _ => config.clone(),
    }
}
