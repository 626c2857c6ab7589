//! Reads from a plan or an apply what the configuration asks of the resource.

use std::hash::{DefaultHasher, Hash, Hasher};

use bytes::Bytes;
use rmpv::ValueRef;
use rmpv::decode::read_value_ref;

use crate::plugin::protocol::Change;
use crate::trace::Asked;

/// The top-level attributes of a resource's value, each by its name.
fn attributes(packed: &[u8]) -> Vec<(String, ValueRef<'_>)> {
    let Ok(ValueRef::Map(entries)) = read_value_ref(&mut &*packed) else { return Vec::new() };
    entries.into_iter().filter_map(|(name, value)| Some((text(&name)?, value))).collect()
}

fn text(value: &ValueRef) -> Option<String> {
    let ValueRef::String(text) = value else { return None };
    text.as_str().map(String::from)
}

fn id(state: &[u8]) -> Option<String> {
    text(&attributes(state).iter().find(|(name, _)| name == "id")?.1)
}

pub(super) fn of(method: &str, request: &Bytes, response: &Bytes) -> Option<Asked> {
    let change = Change::of(method, request, response)?;
    let mut asked = Asked { id: id(&change.prior).or_else(|| id(&change.new)), ..Asked::default() };
    for (name, value) in attributes(&change.config) {
        // A block that is not written arrives as an empty list.
        if value == ValueRef::Nil || value == ValueRef::Array(Vec::new()) {
            continue;
        }
        let (mut packed, mut hasher) = (Vec::new(), DefaultHasher::new());
        rmpv::encode::write_value_ref(&mut packed, &value).ok()?;
        packed.hash(&mut hasher);
        asked.settings.insert(name, hasher.finish());
    }
    Some(asked)
}
