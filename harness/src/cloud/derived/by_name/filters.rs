//! The `Filters` of a list, each a name and the values that it may have.

use serde_json::{Value, json};

use super::held::{same, texts};
use crate::base::http::glob;
use crate::base::json::{items, text};
use crate::cloud::records::merge;
use crate::cloud::words::stem;

fn named<'a>(object: &'a Value, names: &[&str]) -> Option<&'a Value> {
    object.as_object()?.iter().find(|(name, _)| names.contains(&&*stem(name))).map(|(_, value)| value)
}

fn of(input: &Value) -> impl Iterator<Item = (&str, Vec<String>)> {
    let filters = named(input, &["filter"]).map_or(&[][..], items).iter();
    filters.filter_map(|it| Some((named(it, &["name", "key"])?.as_str()?, texts(named(it, &["value"])?))))
}

pub(super) fn values(input: &Value) -> Vec<String> {
    of(input).flat_map(|(_, values)| values).collect()
}

/// Whether a list of tags has the one with this key.
pub(super) fn pass_key(input: &Value, key: &str) -> bool {
    of(input).all(|(name, wanted)| name != "key" || wanted.iter().any(|it| glob(it, key)))
}

/// Gives an object the fields with which it passes.
pub(super) fn assume(input: &Value, fields: &mut Value) {
    for (name, values) in of(input) {
        let Some(value) = values.first().map(|value| value.replace('*', "")) else { continue };
        match (name.strip_prefix("tag:"), name.split_once('.')) {
            (Some(key), _) => merge(fields, &json!({"Tags": {key: value}})),
            (_, Some((outer, inner))) => merge(fields, &json!({outer: {inner: value}})),
            _ => fields[name] = value.into(),
        }
    }
}

/// The values in `value` under a filter's name, such as `attachment.vpc-id`. The nearest ones count.
fn found(value: &Value, steps: &[String]) -> Vec<String> {
    let Some((step, rest)) = steps.split_first() else { return texts(value) };
    match value {
        Value::Array(elements) => elements.iter().flat_map(|element| found(element, steps)).collect(),
        Value::Object(fields) => {
            let is_meant = |name: &str| [step.clone(), format!("is{step}")].contains(&stem(name));
            match fields.iter().find(|(name, _)| is_meant(name)) {
                Some((_, inner)) => found(inner, rest),
                None if rest.is_empty() => fields.values().flat_map(|inner| found(inner, steps)).collect(),
                None => Vec::new(),
            }
        }
        _ => Vec::new(),
    }
}

fn tag(element: &Value, key: &str) -> Vec<String> {
    let tags = named(element, &["tag", "tagset", "taglist"]).map_or(&[][..], items);
    tags.iter().filter(|tag| tag["Key"] == key).map(|tag| text(&tag["Value"]).into()).collect()
}

/// A filter on a field that the object does not have lets it through, unless the filter is on an id or a tag. The names
/// of filters are not in the description.
pub(super) fn pass(input: &Value, element: &Value) -> bool {
    of(input).all(|(name, wanted)| {
        let steps: Vec<String> = name.split('.').map(stem).collect();
        let held = name.strip_prefix("tag:").map_or_else(|| found(element, &steps), |key| tag(element, key));
        let is_anywhere = || wanted.iter().any(|wanted| element.to_string().contains(wanted));
        match held.is_empty() {
            true if name.starts_with("tag:") => false,
            true => !(name.ends_with("-id") || name.contains('.')) || is_anywhere(),
            false => held
                .iter()
                .any(|held| wanted.iter().any(|it| same(held, it) || glob(&it.replace('*', "**"), held))),
        }
    })
}
