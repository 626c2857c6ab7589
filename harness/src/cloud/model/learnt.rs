//! What a provider has shown of an operation that nothing describes, and the loader for that. The manual's page on
//! conventions gives the format.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::marks::Way;
use super::route::Route;
use super::{Dialect, Field, Operation, Service, Shape, ShapeId, Shapes, Text, TimeFormat};
use crate::base::error::{Context, Error, Result};
use crate::base::json::count_values;
use crate::trace::GUESSED;

const FORMAT: u64 = 1;
const MOST_VALUES: usize = 2_000_000;
pub(crate) const ANY: &str = "any";
/// The only field of a shape that is a map.
pub(crate) const EACH_KEY: &str = "*";
/// The names of the shapes of an enum, whose values are not known, and of a UUID.
pub(in crate::cloud) const WORD: &str = "word";
pub(in crate::cloud) const UUID: &str = "uuid";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Learnt {
    /// The status of a success, if the provider has refused the usual one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// The state for which the provider waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
    /// The resource types that read this to make sure that their object is not there yet.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub checked_by: BTreeSet<String>,
    /// The fields without which the provider fails, by their names from the top with dots between.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub needs: BTreeSet<String>,
    /// The names of the fields whose made-up values the provider has refused.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub refuses: BTreeSet<String>,
    /// A plain type's name, one of `types`, a list of one shape, or an object of shapes.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub reply: Value,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub types: Map<String, Value>,
}

/// By the name of the operation.
pub(crate) type AllLearnt = BTreeMap<String, Arc<Learnt>>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: u64,
    operations: AllLearnt,
}

pub(crate) fn to_text(operations: AllLearnt) -> String {
    serde_json::to_string_pretty(&File { format: FORMAT, operations }).expect("it is plain data") + "\n"
}

/// Refuses a file from a newer provoke.
pub(crate) fn check_format(text: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct Heading {
        format: u64,
    }
    match serde_json::from_str(text) {
        Ok(Heading { format }) if format > FORMAT => {
            Err(Error::input(format!("it has format {format}, and this provoke reads up to {FORMAT}"))
                .remedy("upgrade provoke"))
        }
        _ => Ok(()),
    }
}

pub(crate) fn parse(text: &str) -> Result<AllLearnt> {
    check_format(text)?;
    if count_values(text.as_bytes()) > MOST_VALUES {
        return Err(Error::input(format!("it has more than {MOST_VALUES} values")));
    }
    let file: File = serde_json::from_str(text).or_input("it is no file of shapes")?;
    for (operation, learnt) in &file.operations {
        learnt.check(operation).map_err(|error| error.within(format!("in {operation:?}")))?;
    }
    Ok(file.operations)
}

fn plain(name: &str) -> Option<Shape> {
    Some(match name {
        "string" | WORD | UUID => Shape::Text(Text::default()),
        "digits" => Shape::Digits,
        "integer" => Shape::Integer,
        "number" => Shape::Number,
        "bool" => Shape::Bool,
        "time" => Shape::Timestamp(Some(TimeFormat::Rfc3339)),
        ANY => Shape::Any,
        _ => return None,
    })
}

/// Adds to `known` what `seen` tells. A structure says more than a plain type, and otherwise the later is believed.
fn add(known: &mut Value, seen: &Value, types: &mut Map<String, Value>) {
    let defined = |shape: &Value| shape.as_str().and_then(|name| types.get(name)).cloned();
    let is_plain = |shape: &Value| shape.as_str().is_some_and(|name| plain(name).is_some());
    match (defined(known), &mut *known, seen) {
        (_, known @ Value::Null, _) => *known = seen.clone(),
        _ if seen.is_null() || seen == ANY => {}
        (Some(mut own), Value::String(name), Value::Object(_)) => {
            add(&mut own, seen, types);
            types.insert(name.clone(), own);
        }
        (_, Value::Object(fields), Value::Object(seen)) if !seen.contains_key(EACH_KEY) => {
            let is_map = fields.contains_key(EACH_KEY);
            for (name, shape) in seen {
                add(fields.entry(if is_map { EACH_KEY } else { name }).or_insert(Value::Null), shape, types);
            }
        }
        (_, Value::Array(known), Value::Array(seen)) => {
            known.iter_mut().zip(seen).for_each(|(known, seen)| add(known, seen, types));
        }
        (_, known, _) if is_plain(known) => *known = seen.clone(),
        (_, known, Value::Array(_)) => *known = seen.clone(),
        _ => {}
    }
}

impl Learnt {
    fn check(&self, operation: &str) -> Result<()> {
        if !operation.split_once(' ').is_some_and(|(_, path)| path.starts_with('/')) {
            return Err(Error::input("an operation is a method and a path").remedy("write \"GET /things/*\""));
        }
        if let Some(status) = self.status.filter(|status| !(200..300).contains(status)) {
            return Err(Error::input(format!("{status} is not the status of a success")));
        }
        if let Some((name, _)) = self.types.iter().find(|(_, shape)| !shape.is_object()) {
            return Err(Error::input(format!("the type {name:?} is not an object")));
        }
        let mut pending =
            Vec::from_iter(self.types.values().chain(Some(&self.reply).filter(|it| !it.is_null())));
        while let Some(shape) = pending.pop() {
            match shape {
                Value::String(name) if plain(name).is_some() || self.types.contains_key(name) => {}
                Value::Array(items) if items.len() == 1 => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values()),
                _ => {
                    return Err(Error::input(format!("{shape} is no shape")).remedy(
                        "write a plain type, a name from `types`, a list of one shape, or an object",
                    ));
                }
            }
        }
        Ok(())
    }

    /// That the provider needs the field at a JSONPath, in every element of each list on the way.
    pub fn needing(path: &str) -> Self {
        let parts = path.split(['.', '[', ']', '\'']).skip(1);
        let names = Vec::from_iter(parts.filter(|it| !it.is_empty() && it.parse::<usize>().is_err()));
        Self { needs: [names.join(".")].into(), ..Self::default() }
    }

    /// What it tells of a whole reply, if it is about the part at the end of `way`.
    pub fn at(&self, way: &Way) -> Self {
        let wrap = |shape: Value, step: &Option<String>| match step {
            Some(name) => json!({name: shape}),
            None => json!([shape]),
        };
        Self { reply: way.iter().rev().fold(self.reply.clone(), wrap), ..self.clone() }
    }

    /// With what `seen` tells.
    pub fn and(&self, seen: &Self) -> Self {
        let mut all = self.clone();
        for (name, shape) in &seen.types {
            let mut own = all.types.get(name).cloned().unwrap_or_default();
            add(&mut own, shape, &mut all.types);
            all.types.insert(name.clone(), own);
        }
        add(&mut all.reply, &seen.reply, &mut all.types);
        all.checked_by.extend(seen.checked_by.iter().cloned());
        all.needs.extend(seen.needs.iter().cloned());
        all.refuses.extend(seen.refuses.iter().cloned());
        Self { status: seen.status.or(all.status), state: seen.state.clone().or(all.state), ..all }
    }
}

fn id(shape: &Value, shapes: &mut Shapes) -> ShapeId {
    match shape.as_str() {
        Some(name) => {
            if let Some(plain) = plain(name) {
                shapes.define(name, plain);
            }
            shapes.named(name)
        }
        None => {
            let shape = structure(shape, shapes);
            shapes.unnamed(shape)
        }
    }
}

fn structure(shape: &Value, shapes: &mut Shapes) -> Shape {
    match shape {
        Value::Array(_) => Shape::list(id(&shape[0], shapes)),
        Value::Object(fields) if fields.contains_key(EACH_KEY) => Shape::map(id(&shape[EACH_KEY], shapes)),
        Value::Object(fields) => {
            Shape::Object(fields.iter().map(|(name, it)| Field::new(name, id(it, shapes))).collect())
        }
        _ => Shape::Any,
    }
}

/// A service with this one operation.
pub(in crate::cloud) fn load(operation: &str, learnt: Arc<Learnt>) -> Service {
    let (mut shapes, (method, path)) = (Shapes::new(), operation.split_once(' ').unwrap_or_default());
    for (name, shape) in &learnt.types {
        let shape = structure(shape, &mut shapes);
        shapes.define(name, shape);
    }
    let operation = Operation {
        name: operation.into(),
        route: Route::new(method, path),
        reply: (!learnt.reply.is_null()).then(|| id(&learnt.reply, &mut shapes)),
        status: learnt.status,
        ..Operation::default()
    };
    shapes.into_service(GUESSED, Dialect::Convention(learnt), vec![operation])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn learnt(fields: Value) -> Learnt {
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn a_part_that_is_decoded_by_itself_takes_the_place_of_any() {
        let whole = learnt(json!({"reply": {"result": ["item#1"]}, "types": {"item#1": {"body": "any"}}}));
        let way = vec![Some("result".into()), None, Some("body".into())];
        let all = whole.and(&learnt(json!({"reply": {"id": "integer"}})).at(&way));
        assert_eq!(all.types["item#1"], json!({"body": {"id": "integer"}}));
        assert_eq!(all.and(&whole), all);
    }

    #[test]
    fn two_types_for_one_reply_add_up_and_a_structure_outweighs_a_plain_type() {
        let model = learnt(json!({"reply": {"id": "integer", "status": {"code": "word"}}}));
        let poller = learnt(json!({"reply": {"id": "string", "status": "word", "done": "bool"}}));
        assert_eq!(
            model.and(&poller).reply,
            json!({"id": "string", "status": {"code": "word"}, "done": "bool"})
        );
    }

    fn any_shape(random: &mut fastrand::Rng, depth: usize) -> Value {
        let name = |random: &mut fastrand::Rng| random.choice(["a", "b", EACH_KEY]).unwrap();
        match random.usize(..if depth == 0 { 1 } else { 3 }) {
            0 => json!(random.choice([ANY, "string", "integer", "t#1"])),
            1 => json!([any_shape(random, depth - 1)]),
            _ => (0..2).map(|_| (name(random), any_shape(random, depth - 1))).collect(),
        }
    }

    #[test]
    fn whatever_is_learnt_can_be_read_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut all = Learnt::default();
            for _ in 0..4 {
                let [reply, field] = [(); 2].map(|()| any_shape(&mut random, 2));
                all = all.and(&learnt(
                    json!({"reply": reply, "types": {"t#1": {random.choice(["a", "b"]).unwrap(): field}}}),
                ));
            }
            let text = to_text([("GET /a".into(), all.into())].into());
            assert!(parse(&text).is_ok(), "{text}");
        }
    }

    #[test]
    fn a_file_of_format_1_loads_with_types_that_hold_themselves() {
        let text = r#"{"format": 1, "operations": {"GET /a/*": {"status": 202, "state": "up", "checked_by": ["x_a"],
            "reply": {"tags": {"*": "string"}, "parent": "node#1"}, "types": {"node#1": {"children": ["node#1"]}}}}}"#;
        let all = parse(text).unwrap();
        assert_eq!(parse(&to_text(all.clone())).unwrap(), all);
        let service = load("GET /a/*", all["GET /a/*"].clone());
        let reply = service.reply(&service.operations[0]).unwrap();
        assert_eq!(reply.example(2), json!({"tags": {"key": "example"}, "parent": {"children": [{}]}}));
    }

    #[test]
    fn a_mistake_is_named_with_its_operation() {
        for (operation, entry, expected) in [
            ("GET /a", r#"{"reply": {"a": "strin"}}"#, r#"in "GET /a": "strin" is no shape"#),
            ("GET /a", r#"{"reply": []}"#, "[] is no shape"),
            ("GET /a", r#"{"types": {"a": "a"}}"#, "is not an object"),
            ("GET /a", r#"{"status": 99}"#, "99 is not the status of a success"),
            ("GET /a", r#"{"replies": 1}"#, "unknown field `replies`"),
            ("a", "{}", "an operation is a method and a path"),
        ] {
            let error = parse(&format!(r#"{{"format": 1, "operations": {{"{operation}": {entry}}}}}"#));
            assert!(error.as_ref().unwrap_err().to_string().contains(expected), "{error:?}");
        }
        assert!(parse(r#"{"format": 2, "new": 1}"#).unwrap_err().to_string().contains("has format 2"));
    }
}
