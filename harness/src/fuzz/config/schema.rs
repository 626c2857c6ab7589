//! A resource's schema, in which blocks and nested attributes are one kind of node.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::plugin::protocol::{field, fields};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Nesting {
    #[default]
    Single,
    List,
    Set,
    Map,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Node {
    pub name: String,
    pub description: String,
    pub required: bool,
    pub optional: bool,
    pub computed: bool,
    /// For a plain attribute, its type as Terraform writes types in JSON.
    pub leaf: Option<Value>,
    pub is_block: bool,
    pub nesting: Nesting,
    /// How often a block may be given. Zero is without limit.
    pub most: u64,
    pub children: Vec<Node>,
}

fn text(message: &Bytes, number: u32) -> String {
    String::from_utf8_lossy(&field(message, number).unwrap_or_default()).into()
}

/// A number or a flag, which are below 128 wherever it matters.
fn small(message: &Bytes, number: u32) -> u64 {
    let found = fields(message).find(|field| field.number == number);
    found.and_then(|field| field.encoded.get(1).copied()).unwrap_or(0).into()
}

fn nesting(message: &Bytes) -> Nesting {
    match small(message, 3) {
        2 => Nesting::List,
        3 => Nesting::Set,
        4 => Nesting::Map,
        _ => Nesting::Single,
    }
}

fn attribute(message: &Bytes) -> Node {
    let mut node = Node {
        name: text(message, 1),
        leaf: serde_json::from_slice(&field(message, 2).unwrap_or_default()).ok(),
        description: text(message, 3),
        required: small(message, 4) == 1,
        optional: small(message, 5) == 1,
        computed: small(message, 6) == 1,
        ..Node::default()
    };
    if let (None, Some(object)) = (&node.leaf, field(message, 10)) {
        node.nesting = nesting(&object);
        node.children =
            fields(&object).filter(|it| it.number == 1).map(|it| attribute(&it.contents)).collect();
    }
    node
}

fn block(message: &Bytes) -> Node {
    let nested = |message: &Bytes| Node {
        name: text(message, 1),
        nesting: nesting(message),
        required: small(message, 4) > 0,
        optional: small(message, 4) == 0,
        most: small(message, 5),
        ..block(&field(message, 2).unwrap_or_default())
    };
    let mut children: Vec<Node> = fields(message)
        .filter_map(|field| match field.number {
            2 => Some(attribute(&field.contents)),
            3 => Some(nested(&field.contents)),
            _ => None,
        })
        .collect();
    children.sort_by(|a, b| (a.leaf.is_none(), &a.name).cmp(&(b.leaf.is_none(), &b.name)));
    Node { description: text(message, 4), is_block: true, children, ..Node::default() }
}

impl Node {
    /// Finds one type's schema in the response to `GetProviderSchema`.
    pub fn of_type(response: &Bytes, name: &str, is_data: bool) -> Option<Self> {
        let mut entries = fields(response).filter(|field| field.number == if is_data { 3 } else { 2 });
        let entry = entries.find(|entry| text(&entry.contents, 1) == name)?;
        Some(block(&field(&field(&entry.contents, 2)?, 2)?))
    }

    pub fn child(&self, name: &str) -> Option<&Node> {
        self.children.iter().find(|child| child.name == name)
    }

    pub fn at(&self, path: &[String]) -> Option<&Node> {
        path.iter().try_fold(self, |node, name| node.child(name))
    }

    /// The children that a person can write.
    pub fn settable(&self) -> impl Iterator<Item = &Node> {
        self.children.iter().filter(|child| child.required || child.optional)
    }

    /// The path of everything that a person can write, parents first. SDKv2 lets `id` be set and ignores it,
    /// and `timeouts` only says when to give up.
    pub fn paths(&self) -> Vec<Vec<String>> {
        let top = self.settable().filter(|it| it.name != "timeouts" && (it.name != "id" || !it.computed));
        let mut found: Vec<(Vec<String>, &Node)> =
            top.map(|child| (vec![child.name.clone()], child)).collect();
        let mut next = 0;
        while let Some((path, node)) = found.get(next).cloned() {
            found.extend(
                node.settable().map(|child| ([&path[..], std::slice::from_ref(&child.name)].concat(), child)),
            );
            next += 1;
        }
        found.into_iter().map(|(path, _)| path).collect()
    }

    pub fn is_absent(&self, value: &Value) -> bool {
        value.is_null() || (self.is_block && self.elements(value).is_empty())
    }

    /// Whether the CLI would find all that is required in a sparse configuration.
    pub fn accepts(&self, config: &Value) -> bool {
        self.children.iter().all(|child| {
            let value = &config[&child.name];
            let is_whole = |element: &&Value| {
                !element.is_object() || super::value::is_unknown(element) || child.accepts(element)
            };
            if child.is_absent(value) {
                !child.required
            } else {
                child.leaf.is_some() || child.elements(value).iter().all(is_whole)
            }
        })
    }

    /// The objects in a value of this nested node.
    pub fn elements<'a>(&self, value: &'a Value) -> Vec<&'a Value> {
        match (self.nesting, value) {
            (Nesting::Single, Value::Object(_)) => vec![value],
            (Nesting::Map, Value::Object(entries)) => entries.values().collect(),
            (_, Value::Array(items)) => items.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// A value of this nested node with each of its objects changed.
    pub fn map_elements(&self, value: &Value, mut change: impl FnMut(&Value) -> Value) -> Value {
        let mut change = |element: &Value| if element.is_null() { Value::Null } else { change(element) };
        match (self.nesting, value) {
            (_, value) if super::value::is_unknown(value) => value.clone(),
            (Nesting::Single, _) => change(value),
            (Nesting::Map, Value::Object(entries)) => {
                entries.iter().map(|(key, it)| (key.clone(), change(it))).collect()
            }
            (_, Value::Array(items)) => items.iter().map(change).collect(),
            _ => value.clone(),
        }
    }

    /// A value of this nested node that holds one object.
    pub fn holding(&self, element: Value) -> Value {
        match self.nesting {
            Nesting::Single => element,
            Nesting::List | Nesting::Set => Value::Array(vec![element]),
            Nesting::Map => serde_json::json!({"key": element}),
        }
    }
}

/// A schema for tests: `name` is required, `id` is computed, and `rule` is a list of blocks.
#[cfg(test)]
pub(crate) fn example() -> Node {
    let leaf = |name: &str, kind: Value| Node {
        name: name.into(),
        optional: true,
        leaf: Some(kind),
        ..Node::default()
    };
    let rule = Node {
        name: "rule".into(),
        optional: true,
        is_block: true,
        nesting: Nesting::List,
        children: vec![
            Node { required: true, optional: false, ..leaf("mode", "string".into()) },
            Node { computed: true, ..leaf("port", "number".into()) },
            leaf("zone", "string".into()),
        ],
        ..Node::default()
    };
    let children = vec![
        Node { computed: true, ..leaf("id", "string".into()) },
        Node { required: true, optional: false, ..leaf("name", "string".into()) },
        leaf("tags", serde_json::json!(["set", "string"])),
        rule,
    ];
    Node { is_block: true, children, ..Node::default() }
}
