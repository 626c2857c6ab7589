//! What all JSON shares: the version of what provoke writes, and readers for which anything may be missing.

use serde_json::Value;

/// The `format` of each command's object. Fields are only ever added.
pub(crate) const FORMAT: u32 = 1;

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
