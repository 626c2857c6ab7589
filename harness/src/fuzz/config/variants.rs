//! The other things that a person might write in place of a value that works.

use serde_json::{Value, json};

use super::guesses::Guesses;
use crate::gateway::edit::emptied;
use crate::plugin::schema::{Nesting, Node};
use crate::trace::value::unknown;

const MOST_CHOICES: usize = 4;

/// `value` as null, empty, zero, unknown or repeated, whichever its type allows.
pub(super) fn edges(node: &Node, value: &Value, guesses: &Guesses, parent: &str) -> Vec<Value> {
    let mut edges = Vec::new();
    if node.leaf.is_none() {
        edges.extend(guesses.values(node, parent, ""));
        if let (Value::Array(blocks), true) = (value, node.most != 1 && node.nesting == Nesting::List) {
            edges.push([&blocks[..], blocks].concat().into());
        }
    } else if node.leaf.as_ref().is_some_and(|kind| kind == "string") {
        edges.extend(guesses.choices(node, parent).into_iter().take(MOST_CHOICES).map(Value::from));
    }
    let is_object = node
        .leaf
        .as_ref()
        .map_or(node.nesting == Nesting::Single, |kind| kind[0] == "object" || kind == "dynamic");
    if !node.is_block && !is_object {
        edges.push(emptied(value));
        let hollowed = |element: &Value| {
            let zero = (!element.is_object()).then(|| emptied(element));
            [Value::Null, unknown(element.clone())].into_iter().chain(zero).collect::<Vec<_>>()
        };
        match value {
            Value::Array(items) => {
                edges.extend(items.iter().take(1).flat_map(hollowed).map(|it| json!([it])))
            }
            Value::Object(entries) => {
                edges.extend(
                    entries
                        .iter()
                        .take(1)
                        .flat_map(|(key, it)| hollowed(it).into_iter().map(move |it| json!({key: it}))),
                );
            }
            _ => {}
        }
    }
    if !node.is_block {
        edges.push(unknown(value.clone()));
    }
    edges.retain(|edge| edge != value);
    edges
}

/// The edges that crash providers most often, for a nested node that holds `held` or for a collection.
pub(super) fn hollow(node: &Node, held: Option<&Value>, guesses: &Guesses, parent: &str) -> Vec<Value> {
    let Some(kind) = &node.leaf else {
        let bare = guesses.values(node, parent, "").remove(0);
        let is_plain = |name: &str| {
            node.child(name).is_some_and(|it| it.leaf.as_ref().is_some_and(|kind| kind[0] != "object"))
        };
        let empty = |block: &Value| {
            let fields = block.as_object().into_iter().flatten();
            fields
                .map(|(name, it)| (name.clone(), if is_plain(name) { emptied(it) } else { it.clone() }))
                .collect()
        };
        // Where a block has only what it needs, that may be more than the schema requires.
        let smallest = held.filter(|held| {
            node.elements(held).iter().all(|it| it.as_object().is_some_and(|it| it.len() < 3))
        });
        let mut values = vec![bare.clone(), node.map_elements(&bare, empty)];
        values.extend(smallest.map(|held| node.map_elements(held, empty)));
        if !node.is_block && node.nesting != Nesting::Single {
            values.push(node.holding(Value::Null));
        }
        values.dedup();
        values.retain(|value| Some(value) != held);
        return values;
    };
    match kind[0].as_str() {
        Some("map") => vec![json!({"key": null})],
        _ if kind[1] == "string" => vec![json!([null]), json!([""])],
        _ => vec![json!([null])],
    }
}

/// Other ordinary values, of which one is likely to be accepted.
pub(super) fn others(node: &Node, value: &Value, guesses: &Guesses, parent: &str) -> Vec<Value> {
    let near = match value {
        Value::Number(number) => number.as_i64().map(|number| number.saturating_add(1).into()),
        Value::Object(entries) if node.leaf.as_ref().is_some_and(|kind| kind[0] == "map") => {
            entries.values().next().map(|entry| json!({"other": entry}))
        }
        _ => None,
    };
    let guessed = node.leaf.iter().flat_map(|_| guesses.values(node, parent, ""));
    near.into_iter().chain(guessed).filter(|other| other != value).take(3).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plugin::schema::example;

    #[test]
    fn the_broad_round_empties_a_blocks_values_and_a_collections_element() {
        let hollow =
            |name, held: Value| hollow(example().child(name).unwrap(), Some(&held), &Guesses::default(), "");
        assert_eq!(hollow("tags", json!(["t"])), [json!([null]), json!([""])]);
        assert_eq!(hollow("rule", json!([{"mode": "0644"}])), [json!([{"mode": ""}])]);
    }

    #[test]
    fn a_collection_is_emptied_and_hollowed_and_a_block_is_bared_and_repeated() {
        let edges = |name, value| edges(example().child(name).unwrap(), &value, &Guesses::default(), "");
        let tags =
            [json!([]), json!([null]), json!([unknown("t".into())]), json!([""]), unknown(json!(["t"]))];
        assert_eq!(edges("tags", json!(["t"])), tags);
        let rule = json!({"mode": "m", "port": 1});
        assert_eq!(edges("rule", json!([rule])), [json!([{"mode": "0644"}]), json!([rule, rule])]);
    }
}
