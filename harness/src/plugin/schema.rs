//! A resource's schema, in which blocks and nested attributes are one kind of node.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::protocol::messages::*;
use crate::base::http::text_or_base64;
use crate::trace::value::is_unknown;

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
    pub sensitive: bool,
    /// Whether it is sensitive, or anything within it is.
    pub has_secrets: bool,
    /// It is sent to the provider, and never kept in a plan or in state.
    pub write_only: bool,
    pub deprecated: bool,
    /// For a plain attribute, its type as Terraform writes types in JSON.
    pub leaf: Option<Value>,
    pub is_block: bool,
    pub nesting: Nesting,
    /// How often a block may be given. Zero is without limit.
    pub most: u64,
    pub children: Arc<[Node]>,
}

fn nesting(mode: u64) -> Nesting {
    match mode {
        2 => Nesting::List,
        3 => Nesting::Set,
        4 => Nesting::Map,
        _ => Nesting::Single,
    }
}

fn attribute(encoded: &Bytes) -> Node {
    let Attribute { name, type_json, description, required, optional, computed, sensitive, deprecated } =
        read(encoded.clone());
    // Each protocol's reading of the other's attribute is empty.
    let (in_5, in_6) = (read::<AttributeIn5>(encoded.clone()), read::<AttributeIn6>(encoded.clone()));
    let nested = in_6.nested.unwrap_or_default();
    let children: Arc<[Node]> = nested.attributes.iter().map(attribute).collect();
    Node {
        has_secrets: sensitive || children.iter().any(|child| child.has_secrets),
        name,
        description,
        required,
        optional,
        computed,
        sensitive,
        deprecated,
        write_only: in_5.write_only || in_6.write_only,
        leaf: type_json.and_then(|json| serde_json::from_slice(&json).ok()),
        nesting: nesting(nested.nesting),
        children,
        ..Node::default()
    }
}

fn block(encoded: Option<Bytes>) -> Node {
    shared_block(encoded, &mut HashMap::new())
}

/// A few schemas nest the same blocks many thousands of times. Each is decoded and held once.
fn shared_block(encoded: Option<Bytes>, seen: &mut HashMap<Option<Bytes>, Node>) -> Node {
    if let Some(node) = seen.get(&encoded) {
        return node.clone();
    }
    let Block { attributes, blocks, description } = read(encoded.clone());
    let nested = |nested: NestedBlock| Node {
        name: nested.name,
        nesting: nesting(nested.nesting),
        required: nested.fewest > 0,
        optional: nested.fewest == 0,
        most: nested.most,
        ..shared_block(nested.block, seen)
    };
    let mut children: Vec<Node> =
        attributes.iter().map(attribute).chain(blocks.into_iter().map(nested)).collect();
    children.sort_by(|a, b| (a.leaf.is_none(), &a.name).cmp(&(b.leaf.is_none(), &b.name)));
    let has_secrets = children.iter().any(|child| child.has_secrets);
    let node =
        Node { description, has_secrets, is_block: true, children: children.into(), ..Node::default() };
    seen.insert(encoded, node.clone());
    node
}

/// A type's schema as the provider sent it, which is decoded when it is first used.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct LazyNode {
    #[serde(with = "text_or_base64")]
    encoded: Bytes,
    /// State says under which version it was written.
    pub version: u64,
    #[serde(skip)]
    decoded: OnceLock<Node>,
}

impl LazyNode {
    /// Every type in the response to `GetProviderSchema`: its name, whether it is a data source, and its schema.
    pub fn all(response: &Bytes) -> impl Iterator<Item = (String, bool, Self)> + use<> {
        let SchemaResponse { resources, data_sources, .. } = read(response.clone());
        let entries =
            resources.into_iter().map(|it| (it, false)).chain(data_sources.into_iter().map(|it| (it, true)));
        entries.map(|(NamedSchema { name, schema }, is_data)| {
            let Schema { version, block } = schema.unwrap_or_default();
            (name, is_data, Self { encoded: block.unwrap_or_default(), version, decoded: OnceLock::new() })
        })
    }

    pub fn of_type(response: &Bytes, name: &str, is_data: bool) -> Option<Self> {
        Self::all(response).find(|it| (&*it.0, it.1) == (name, is_data)).map(|(.., schema)| schema)
    }

    /// Its size as the provider sent it, to which the time of each call on it is about proportional.
    pub fn bytes(&self) -> usize {
        self.encoded.len()
    }
}

impl std::ops::Deref for LazyNode {
    type Target = Node;

    fn deref(&self) -> &Node {
        self.decoded.get_or_init(|| block(Some(self.encoded.clone())))
    }
}

#[cfg(test)]
impl From<Node> for LazyNode {
    fn from(node: Node) -> Self {
        Self { encoded: Bytes::new(), version: 0, decoded: node.into() }
    }
}

impl AsRef<Node> for Node {
    fn as_ref(&self) -> &Node {
        self
    }
}

impl Node {
    pub fn of(schema: Option<Schema>) -> Self {
        block(schema.and_then(|schema| schema.block))
    }

    /// Finds one type's schema in the response to `GetProviderSchema`.
    pub fn of_type(response: &Bytes, name: &str, is_data: bool) -> Option<Self> {
        LazyNode::of_type(response, name, is_data).map(|found| Self::clone(&found))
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

    /// The paths of what a person can write, parents first, up to about `most`. SDKv2 lets `id` be set and ignores it,
    /// and `timeouts` only says when to give up.
    pub fn paths(&self, most: usize) -> Vec<Vec<String>> {
        let top = self.settable().filter(|it| it.name != "timeouts" && (it.name != "id" || !it.computed));
        let mut found: Vec<(Vec<String>, &Node)> =
            top.map(|child| (vec![child.name.clone()], child)).collect();
        let mut next = 0;
        while let Some((path, node)) = found.get(next).cloned().filter(|_| found.len() < most) {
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
            let is_whole =
                |element: &&Value| !element.is_object() || is_unknown(element) || child.accepts(element);
            if child.is_absent(value) {
                !child.required
            } else {
                child.leaf.is_some() || child.elements(value).iter().all(is_whole)
            }
        })
    }

    /// Whether it has every attribute and block that a sparse configuration names.
    pub fn has_all_of(&self, config: &Value) -> bool {
        let has = |(name, value): (&String, &Value)| {
            self.child(name).is_some_and(|child| {
                child.leaf.is_some()
                    || is_unknown(value)
                    || child.elements(value).iter().all(|it| child.has_all_of(it))
            })
        };
        is_unknown(config) || config.as_object().into_iter().flatten().all(has)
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
            (_, value) if is_unknown(value) => value.clone(),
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
        ]
        .into(),
        ..Node::default()
    };
    let children = vec![
        Node { computed: true, ..leaf("id", "string".into()) },
        Node { required: true, optional: false, ..leaf("name", "string".into()) },
        leaf("tags", serde_json::json!(["set", "string"])),
        rule,
    ];
    Node { is_block: true, children: children.into(), ..Node::default() }
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;

    #[test]
    fn an_attribute_keeps_its_marks_in_both_protocols() {
        let common =
            Attribute { name: "password".into(), sensitive: true, ..Default::default() }.encode_to_vec();
        let with = |later: Vec<u8>| Bytes::from([common.clone(), later].concat());
        let deprecation_message = vec![11 << 3 | 2, 1, b'x'];
        let in_5 = with([AttributeIn5 { write_only: true }.encode_to_vec(), deprecation_message].concat());
        let nested = Some(NestedAttributes { attributes: vec![with(Vec::new())], nesting: 3 });
        let in_6 = with(AttributeIn6 { nested, write_only: true }.encode_to_vec());
        let (in_5, in_6) = (attribute(&in_5), attribute(&in_6));
        assert!(in_5.sensitive && in_5.write_only && in_5.children.is_empty());
        assert!(in_6.sensitive && in_6.write_only && in_6.nesting == Nesting::Set);
        assert!(in_6.children[0].sensitive && !in_6.children[0].write_only);
    }

    #[test]
    fn a_block_that_is_repeated_keeps_its_own_name_and_shares_its_children() {
        let attributes = vec![Attribute { name: "x".into(), ..Default::default() }.encode_to_vec().into()];
        let inner = Some(Block { attributes, ..Default::default() }.encode_to_vec().into());
        let named =
            |name: &str| NestedBlock { name: name.into(), block: inner.clone(), ..Default::default() };
        let outer = block(Some(
            Block { blocks: vec![named("a"), named("b")], ..Default::default() }.encode_to_vec().into(),
        ));
        let [a, b] = ["a", "b"].map(|name| outer.child(name).unwrap());
        assert!(Arc::ptr_eq(&a.children, &b.children) && b.child("x").is_some());
    }

    #[test]
    fn a_name_that_the_schema_lacks_is_seen_at_any_depth() {
        let has = |config: Value| example().has_all_of(&config);
        assert!(has(serde_json::json!({"tags": [null], "rule": [{}, {"zone": ""}]})));
        assert!(!has(serde_json::json!({"gone": 1})) && !has(serde_json::json!({"rule": [{}, {"gone": 1}]})));
    }

    #[test]
    fn a_limit_on_blocks_may_be_above_127() {
        let blocks = vec![NestedBlock { most: 300, ..Default::default() }];
        let encoded = Block { blocks, ..Default::default() }.encode_to_vec();
        assert_eq!(block(Some(encoded.into())).children[0].most, 300);
    }
}
