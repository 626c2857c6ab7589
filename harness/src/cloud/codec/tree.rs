//! XML, and the forms of the query and EC2 protocols. Both are trees of text, as [`crate::base::xml`] holds them.

use serde_json::{Map, Value, json};

use super::scalar;
use crate::base::http::Request;
use crate::cloud::model::{Field, Protocol, Shape, TimeFormat, Type};

const DEEPEST: usize = 40;

/// `A.1.B=c` as `{"A": [{"B": "c"}]}`.
pub(super) fn of_form(request: &Request) -> Value {
    let mut tree = json!({});
    let pairs = form_urlencoded::parse(request.query.as_bytes()).chain(form_urlencoded::parse(&request.body));
    for (name, text) in pairs {
        let leaf = name.splitn(DEEPEST, '.').fold(&mut tree, |node, step| {
            if !node.is_object() {
                *node = json!({});
            }
            &mut node[step]
        });
        *leaf = text.into();
    }
    with_lists(tree)
}

fn with_lists(tree: Value) -> Value {
    let Value::Object(children) = tree else { return tree };
    if children.is_empty() || children.keys().any(|key| key.parse::<u32>().is_err()) {
        return children.into_iter().map(|(name, child)| (name, with_lists(child))).collect();
    }
    let mut numbered: Vec<_> = children.into_iter().collect();
    numbered.sort_by_key(|(number, _)| number.parse::<u32>().ok());
    numbered.into_iter().map(|(_, child)| with_lists(child)).collect()
}

fn name_in(protocol: Protocol, parent: Type, field: &Field) -> String {
    if protocol != Protocol::Ec2 {
        return parent.element_name(field);
    }
    let mut letters = field.wire_name().chars();
    let capitalised = || letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    field.wire.query_name.clone().unwrap_or_else(capitalised)
}

fn each(tree: &Value) -> &[Value] {
    match tree {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

pub(super) fn decode(shape: Type, tree: &Value, protocol: Protocol) -> Value {
    decode_field(shape, false, tree, protocol)
}

fn decode_field(shape: Type, is_flattened: bool, tree: &Value, protocol: Protocol) -> Value {
    let inner = |field: &Field, tree| decode_field(shape.of(field), field.wire.is_flattened, tree, protocol);
    let elements = |name: &str| each(if is_flattened || tree.is_array() { tree } else { &tree[name] }).iter();
    match shape.shape() {
        Shape::Object(_) => {
            let given =
                shape.body_fields().filter_map(|it| Some((it, tree.get(name_in(protocol, shape, it))?)));
            given.map(|(field, child)| (&field.name, inner(field, child))).collect()
        }
        Shape::List(element) => elements(element.wire_name()).map(|item| inner(element, item)).collect(),
        Shape::Map(entry) => {
            let [key, value] = &**entry;
            let pairs = elements("entry").filter_map(|it| Some((it[key.wire_name()].as_str()?, it)));
            pairs.map(|(name, pair)| (name, inner(value, &pair[value.wire_name()]))).collect()
        }
        _ => tree.as_str().and_then(|text| scalar::parse(shape, text)).unwrap_or_default(),
    }
}

pub(super) fn encode(shape: Type, value: &Value) -> Value {
    let mut element = Map::new();
    for field in shape.body_fields().filter(|field| !value[&field.name].is_null()) {
        if field.wire.is_attribute && field.wire_name().starts_with("xsi:") {
            element.insert("@xmlns:xsi".into(), "http://www.w3.org/2001/XMLSchema-instance".into());
        }
        element.insert(shape.element_name(field), encode_field(shape, field, &value[&field.name]));
    }
    element.into()
}

fn encode_field(parent: Type, field: &Field, value: &Value) -> Value {
    let shape = parent.of(field);
    let wrapped =
        |name: &str, items: Value| if field.wire.is_flattened { items } else { json!({name: items}) };
    match (shape.shape(), value) {
        (Shape::Object(_), _) => encode(shape, value),
        (Shape::List(element), Value::Array(items)) => wrapped(
            element.wire_name(),
            items.iter().map(|item| encode_field(shape, element, item)).collect(),
        ),
        (Shape::Map(entry), Value::Object(entries)) => {
            let [key, inner] = &**entry;
            let pair = |(name, it)| json!({key.wire_name(): name, inner.wire_name(): encode_field(shape, inner, it)});
            wrapped("entry", entries.iter().map(pair).collect())
        }
        _ => scalar::timed(shape, field, value, TimeFormat::Rfc3339),
    }
}
