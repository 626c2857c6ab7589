//! Changes what a JSONPath selects in a document.

use serde_json::Value;

use crate::base::{json_path, xml};
use crate::cloud::codec::{cbor_document, cbor_rewritten, is_cbor};
use crate::cloud::model::Type;
use crate::scenario::{Change, Edit};

/// The elements of a list are alike, so the first few stand for all.
const ELEMENTS: usize = 2;
/// Each `set` can multiply the places that the next one selects.
const MOST_BYTES_SET: usize = 4 << 20;

/// The view of a JSON, XML or CBOR body in which paths select.
pub(crate) fn document(body: &[u8]) -> Option<Value> {
    match body {
        _ if is_xml(body) => xml::read(body),
        _ if is_cbor(body) => cbor_document(body),
        _ => serde_json::from_slice(body).ok(),
    }
}

/// Writes a [`document`] in the language of the body that it came from.
pub(crate) fn body(document: &Value, original: &[u8]) -> Vec<u8> {
    match original {
        _ if is_xml(original) => xml::write(document),
        _ if is_cbor(original) => cbor_rewritten(original, document),
        _ => document.to_string().into_bytes(),
    }
}

pub(crate) fn is_xml(body: &[u8]) -> bool {
    body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii_start().starts_with(b"<")
}

/// Says whether the path selected anything.
pub(crate) fn apply(edit: &Edit, document: &mut Value) -> bool {
    let mut pointers = select(&edit.path, document);
    if let (Change::Set(_), Some((parent, name))) = (&edit.change, split_last_name(&edit.path)) {
        for parent in select(parent, document) {
            if let Some(Value::Object(fields)) = document.pointer_mut(&parent) {
                fields.entry(&name).or_insert(Value::Null);
            }
        }
        pointers = select(&edit.path, document);
    }
    // Later elements go first, so that removing one does not move the others.
    let index = |pointer: &str| pointer.rsplit('/').next().and_then(|last| last.parse::<usize>().ok());
    pointers.sort_by_cached_key(|pointer| (pointer.matches('/').count(), index(pointer), pointer.clone()));
    pointers.dedup();
    if let Change::Set(value) = &edit.change
        && pointers.len() > 1
        && pointers.len().saturating_mul(value.to_string().len()) > MOST_BYTES_SET
    {
        return false;
    }
    for pointer in pointers.iter().rev() {
        match (&edit.change, document.pointer_mut(pointer)) {
            (_, None) => {}
            (Change::Null, Some(node)) => *node = Value::Null,
            (Change::Set(value), Some(node)) => *node = value.clone(),
            (Change::Empty, Some(node)) => *node = emptied(node),
            (Change::Remove, Some(_)) => remove(document, pointer),
        }
    }
    !pointers.is_empty()
}

/// The path of an object's field.
pub(crate) fn member(path: &str, name: &str) -> String {
    let is_plain =
        name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && name.starts_with(char::is_alphabetic);
    if is_plain {
        format!("{path}.{name}")
    } else {
        format!("{path}['{}']", name.replace('\\', "\\\\").replace('\'', "\\'"))
    }
}

/// Visits each node with its path, and with its type if that is known.
pub(crate) fn walk(
    path: &str,
    value: &Value,
    shape: Option<Type>,
    visit: &mut impl FnMut(&str, &Value, Option<Type>),
) {
    let shape = shape.map(|shape| shape.as_in(value));
    visit(path, value, shape);
    let inner = |name: &str| shape?.inner(name);
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, it)| walk(&member(path, name), it, inner(name), visit))
        }
        Value::Array(items) => {
            for (at, it) in items.iter().take(ELEMENTS).enumerate() {
                walk(&format!("{path}[{at}]"), it, inner(""), visit);
            }
        }
        _ => {}
    }
}

/// The zero value of the same type.
pub(crate) fn emptied(value: &Value) -> Value {
    match value {
        Value::Null => Value::Null,
        Value::Bool(_) => false.into(),
        Value::Number(_) => 0.into(),
        Value::String(_) => "".into(),
        Value::Array(_) => Value::Array(Vec::new()),
        Value::Object(_) => Value::Object(Default::default()),
    }
}

pub(super) fn select(path: &str, document: &Value) -> Vec<String> {
    let Ok(path) = json_path::parse(path) else { return Vec::new() };
    path.query_located(document).locations().map(|location| location.to_json_pointer()).collect()
}

/// The pointer must lead to something.
pub(crate) fn remove(document: &mut Value, pointer: &str) {
    let Some((parent, last)) = pointer.rsplit_once('/') else {
        *document = Value::Null;
        return;
    };
    match (document.pointer_mut(parent), last.parse::<usize>()) {
        (Some(Value::Object(fields)), _) => {
            drop(fields.shift_remove(&last.replace("~1", "/").replace("~0", "~")))
        }
        (Some(Value::Array(items)), Ok(index)) => drop(items.remove(index)),
        _ => {}
    }
}

/// Splits `$.a.b` or `$.a['b']` into `$.a` and `b`.
pub(super) fn split_last_name(path: &str) -> Option<(&str, String)> {
    let quoted = |open: &str, close: &str| {
        let ((parent, name), quote) = (path.strip_suffix(close)?.rsplit_once(open)?, &close[..1]);
        let is_a_list = name.replace("\\\\", "").replace(&format!("\\{quote}"), "").contains(quote);
        (!is_a_list).then_some((parent, name))
    };
    let dotted =
        || path.rsplit_once('.').filter(|(_, name)| name.chars().all(|c| c.is_alphanumeric() || c == '_'));
    let (parent, name) = quoted("['", "']").or_else(|| quoted("[\"", "\"]")).or_else(dotted)?;
    Some((parent, name.replace("\\'", "'").replace("\\\"", "\"").replace("\\\\", "\\")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_change_does_what_it_says() {
        let document = json!({"a": {"n": 5, "x/y": "s"}, "l": [{"k": 1}, {"k": 2}, {}]});
        for (path, change, expected) in [
            ("$.a.n", Change::Null, json!({"a": {"n": null, "x/y": "s"}})),
            ("$.a['x/y']", Change::Remove, json!({"a": {"n": 5}})),
            ("$.a.*", Change::Empty, json!({"a": {"n": 0, "x/y": ""}})),
            ("$.l[?@.k]", Change::Remove, json!({"l": [{}]})),
            ("$.l[0,0]", Change::Remove, json!({"l": [{"k": 2}, {}]})),
            ("$.l[*].k", Change::Set(json!(9)), json!({"l": [{"k": 9}, {"k": 9}, {"k": 9}]})),
            ("$.a['a.b']", Change::Set(json!([])), json!({"a": {"n": 5, "x/y": "s", "a.b": []}})),
        ] {
            let mut changed = document.clone();
            assert!(apply(&Edit { path: path.into(), change }, &mut changed), "{path}");
            let (key, value) = expected.as_object().unwrap().iter().next().unwrap();
            assert_eq!(&changed[key], value, "{path}");
        }
    }

    #[test]
    fn sets_that_multiply_each_other_stop_at_the_limit() {
        let (mut document, large) = (json!([0]), Value::from(vec![0; 1000]));
        let mut set = |path: &str| {
            apply(&Edit { path: path.into(), change: Change::Set(large.clone()) }, &mut document)
        };
        assert_eq!(["$.*", "$.*.*", "$[0][0:3].*"].map(&mut set), [true, true, false]);
    }

    #[test]
    fn a_set_adds_no_field_whose_parent_is_missing() {
        let mut document = json!({"a": 1});
        for path in ["$.b.c", "$.a.c", "$..c", "$['x','y']"] {
            assert!(!apply(&Edit { path: path.into(), change: Change::Set(json!(1)) }, &mut document));
        }
        assert_eq!(document, json!({"a": 1}));
    }
}
