//! Reading and changing a sparse configuration by the names in its schema. Of a block that is given several
//! times, a path means the first.

use serde_json::{Value, json};

use crate::plugin::schema::{Nesting, Node};

pub(crate) fn get<'a>(schema: &Node, config: &'a Value, path: &[String]) -> Option<&'a Value> {
    let (name, rest) = path.split_first()?;
    let (child, value) = (schema.child(name)?, config.get(name)?);
    if rest.is_empty() { Some(value) } else { get(child, child.elements(value).first()?, rest) }
}

/// The name of the block that holds a path, which is empty at the top.
pub(super) fn parent_name(path: &[String]) -> &str {
    path.len().checked_sub(2).map_or("", |at| &path[at])
}

/// With the value at `path` replaced, or removed for `None`. Missing blocks on the way are added.
pub(crate) fn with(schema: &Node, config: &Value, path: &[String], value: Option<Value>) -> Value {
    let mut fields = config.as_object().cloned().unwrap_or_default();
    let Some((child, rest)) = path.split_first().and_then(|(name, rest)| Some((schema.child(name)?, rest)))
    else {
        return config.clone();
    };
    let value = match fields.get(&child.name).filter(|held| !child.elements(held).is_empty()) {
        _ if rest.is_empty() => value,
        Some(held) => {
            let mut pending = Some(value);
            Some(child.map_elements(held, |it| {
                pending.take().map_or(it.clone(), |value| with(child, it, rest, value))
            }))
        }
        None => value.map(|value| child.holding(with(child, &json!({}), rest, Some(value)))),
    };
    match value {
        Some(value) => fields.insert(child.name.clone(), value),
        None => fields.shift_remove(&child.name),
    };
    fields.into()
}

/// `config`, and whatever `other` has that differs from `base`.
pub(crate) fn merge(schema: &Node, base: &Value, config: &Value, other: &Value) -> Value {
    let mut fields = config.as_object().cloned().unwrap_or_default();
    for child in schema.children.iter() {
        let (base, theirs) = (&base[&child.name], &other[&child.name]);
        if theirs.is_null() || theirs == base {
            continue;
        }
        let merged = match (fields.get(&child.name), &child.elements(theirs)[..]) {
            (Some(ours), [first, ..]) if child.leaf.is_none() && child.nesting != Nesting::Map => {
                let (mut pending, base) =
                    (Some(*first), child.elements(base).first().copied().unwrap_or(&Value::Null));
                child.map_elements(ours, |it| {
                    pending.take().map_or(it.clone(), |theirs| merge(child, base, it, theirs))
                })
            }
            _ => theirs.clone(),
        };
        fields.insert(child.name.clone(), merged);
    }
    fields.into()
}

/// The JSON pointer of everything within a value, outermost first.
pub(crate) fn pointers(value: &Value) -> Vec<String> {
    let mut found = vec![(String::new(), value)];
    let mut next = 0;
    while let Some((pointer, value)) = found.get(next).cloned() {
        match value {
            _ if crate::trace::value::is_unknown(value) => {}
            Value::Object(fields) => {
                let escaped = |name: &str| name.replace('~', "~0").replace('/', "~1");
                found.extend(fields.iter().map(|(name, it)| (format!("{pointer}/{}", escaped(name)), it)));
            }
            Value::Array(items) => {
                found.extend(items.iter().enumerate().map(|(at, it)| (format!("{pointer}/{at}"), it)))
            }
            _ => {}
        }
        next += 1;
    }
    found.into_iter().skip(1).map(|(pointer, _)| pointer).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plugin::schema::example;

    #[test]
    fn a_path_means_the_first_block_and_adds_one_if_there_is_none() {
        let path = ["rule".into(), "zone".into()];
        let two = json!({"rule": [{"mode": "a"}, {"mode": "b"}]});
        let changed = with(&example(), &two, &path, Some("z".into()));
        assert_eq!(changed, json!({"rule": [{"mode": "a", "zone": "z"}, {"mode": "b"}]}));
        assert_eq!(get(&example(), &changed, &path), Some(&json!("z")));
        assert_eq!(with(&example(), &changed, &path, None), two);
        assert_eq!(with(&example(), &json!({}), &path, Some("z".into())), json!({"rule": [{"zone": "z"}]}));
    }

    #[test]
    fn merging_keeps_the_changes_of_both() {
        let base = json!({"name": "a", "rule": [{"mode": "a"}]});
        let (one, other) = (
            json!({"name": "b", "rule": [{"mode": "a", "port": 1}]}),
            json!({"name": "a", "rule": [{"mode": "c"}]}),
        );
        assert_eq!(
            merge(&example(), &base, &one, &other),
            json!({"name": "b", "rule": [{"mode": "c", "port": 1}]})
        );
    }
}
