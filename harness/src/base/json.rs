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

/// A string as it is, and any other value as JSON.
pub(crate) fn scalar_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// Every string, number and bool within a value, after the keys on the way to it.
pub(crate) fn leaves(value: &Value) -> Vec<(Vec<&str>, &Value)> {
    fn add<'a>(keys: &mut Vec<&'a str>, value: &'a Value, all: &mut Vec<(Vec<&'a str>, &'a Value)>) {
        match value {
            Value::Null => {}
            Value::Array(items) => items.iter().for_each(|item| add(keys, item, all)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    keys.push(key);
                    add(keys, field, all);
                    keys.pop();
                }
            }
            _ => all.push((keys.clone(), value)),
        }
    }
    let mut all = Vec::new();
    add(&mut Vec::new(), value, &mut all);
    all
}

/// How many values a text of JSON holds at most. Parsed, each takes about a hundred bytes.
pub(crate) fn count_values(text: &[u8]) -> usize {
    let (mut count, mut is_quoted, mut bytes) = (1, false, text.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            b'\\' => drop(bytes.next()),
            b',' | b'[' | b'{' if !is_quoted => count += 1,
            _ => {}
        }
    }
    count
}
