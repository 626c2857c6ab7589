//! Loads a service from an OpenAPI 3 document, in JSON or YAML.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::ptr;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::route::Route;
use super::{Dialect, Field, Operation, Service, Shape, ShapeId, Shapes, Text, TimeFormat, capitalised};
use crate::base::error::{Error, Result};
use crate::base::json::{items, text};

const METHODS: [&str; 6] = ["get", "head", "post", "put", "patch", "delete"];
/// What the names of its operations start with.
pub(crate) const NAME: &str = "api";
/// References that lead only to each other end here.
const MOST_HOPS: usize = 32;
const MOST_NODES: usize = 2_000_000;
/// How many fields and parts all schemas may have together. A schema has those of each that it is composed of.
const MOST_FIELDS: usize = 1_000_000;
/// A long default or pattern counts as several fields.
const BYTES_OF_A_FIELD: usize = 32;
const LONGEST_ROOT: usize = 2048;

struct Loader<'a> {
    document: &'a Value,
    shapes: Shapes,
    /// By the schema's address, since a schema can contain itself.
    ids: HashMap<*const Value, ShapeId>,
    /// The schemas that have an id and no shape yet. A chain of references is longer than the stack allows.
    pending: Vec<(ShapeId, &'a Value)>,
    fields: Cell<usize>,
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

impl<'a> Loader<'a> {
    fn resolved(&self, mut value: &'a Value) -> Result<&'a Value> {
        for _ in 0..MOST_HOPS {
            let Some(reference) = value["$ref"].as_str() else { return Ok(value) };
            let Some(pointer) = reference.strip_prefix('#') else {
                return Err(Error::input(format!("it refers to another file, {reference}"))
                    .remedy("bundle the description into one file"));
            };
            let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8_lossy();
            value = self
                .document
                .pointer(&pointer)
                .ok_or_else(|| Error::input(format!("nothing is at {reference}")))?;
        }
        Err(Error::input(format!("{} refers to itself", text(&value["$ref"]))))
    }

    fn id(&mut self, schema: &'a Value) -> Result<ShapeId> {
        if let [only] = items(&schema["allOf"])
            && schema["properties"].is_null()
        {
            return self.id(only);
        }
        let own = self.resolved(schema)?;
        if own.is_null() {
            return Ok(ShapeId::default());
        }
        let name = schema["$ref"].as_str().map(|it| it.strip_prefix("#/components/schemas/").unwrap_or(it));
        Ok(*self.ids.entry(ptr::from_ref(own)).or_insert_with(|| {
            let id = match name {
                Some(name) => self.shapes.named(name),
                None => self.shapes.unnamed(Shape::Any),
            };
            self.pending.push((id, own));
            id
        }))
    }

    fn count(&self, fields: usize) -> Result<()> {
        self.fields.set(self.fields.get() + fields);
        if self.fields.get() > MOST_FIELDS {
            return Err(too_large(format_args!("its schemas have more than {MOST_FIELDS} fields")));
        }
        Ok(())
    }

    /// A schema and those that it is composed of, each with whether every value must fit it.
    fn parts(&self, schema: &'a Value) -> Result<Vec<(&'a Value, bool)>> {
        let (mut parts, mut next) = (vec![(self.resolved(schema)?, true)], 0);
        let mut known = HashSet::from([ptr::from_ref(parts[0].0)]);
        while let Some(&(part, is_certain)) = parts.get(next) {
            for keyword in ["allOf", "oneOf", "anyOf"] {
                for inner in items(&part[keyword]) {
                    let inner = self.resolved(inner)?;
                    self.count(1)?;
                    if known.insert(ptr::from_ref(inner)) {
                        parts.push((inner, is_certain && keyword == "allOf"));
                    }
                }
            }
            next += 1;
        }
        Ok(parts)
    }

    fn shape(&mut self, schema: &'a Value) -> Result<Shape> {
        let parts = self.parts(schema)?;
        let (mut fields, mut named, mut required) = (Vec::new(), HashSet::new(), HashSet::new());
        for name in
            parts.iter().filter(|(_, is_certain)| *is_certain).flat_map(|(it, _)| items(&it["required"]))
        {
            self.count(1)?;
            required.insert(text(name));
        }
        for (name, property) in parts.iter().flat_map(|(part, _)| entries(&part["properties"])) {
            self.count(1)?;
            if named.insert(name) {
                let said = [property, self.resolved(property)?];
                let default = said.iter().map(|it| &it["default"]).find(|it| !it.is_null());
                self.count(default.map_or(0, |it| it.to_string().len() / BYTES_OF_A_FIELD))?;
                fields.push(Field {
                    required: required.contains(&**name),
                    is_read_only: said.iter().any(|it| it["readOnly"] == true),
                    default: default.cloned().map(Box::new),
                    ..Field::new(name, self.id(property)?)
                });
            }
        }
        if !fields.is_empty() {
            return Ok(Shape::Object(fields));
        }
        // Version 3.1 lists `null` beside the type.
        let type_of = |part: &'a Value| {
            [&part["type"]]
                .into_iter()
                .chain(items(&part["type"]))
                .filter_map(Value::as_str)
                .find(|it| *it != "null")
        };
        let Some((kind, part)) = parts.iter().find_map(|(part, _)| Some((type_of(part)?, *part))) else {
            return Ok(Shape::Any);
        };
        self.count(items(&part["enum"]).len() + text(&part["pattern"]).len() / BYTES_OF_A_FIELD)?;
        Ok(match (kind, text(&part["format"])) {
            ("array", _) => Shape::list(self.id(&part["items"])?),
            ("object", _) => Shape::map(self.id(&part["additionalProperties"])?),
            ("string", "date-time") => Shape::Timestamp(Some(TimeFormat::Rfc3339)),
            ("string", _) => Shape::Text(Text {
                values: items(&part["enum"]).iter().filter_map(Value::as_str).map(String::from).collect(),
                pattern: part["pattern"].as_str().map(String::from),
                least: part["minLength"].as_u64().unwrap_or(0) as usize,
            }),
            ("integer", _) => Shape::Integer,
            ("number", _) => Shape::Number,
            ("boolean", _) => Shape::Bool,
            (other, _) => {
                return Err(Error::input(format!("{other:?} is not one of OpenAPI's types"))
                    .remedy("use array, object, string, integer, number or boolean"));
            }
        })
    }

    fn body(&mut self, message: &'a Value) -> Result<Option<ShapeId>> {
        let mut content = entries(&self.resolved(message)?["content"]);
        let json = content.find(|(media_type, _)| media_type.contains("json") || *media_type == "*/*");
        json.map(|(_, body)| self.id(&body["schema"])).transpose()
    }

    fn operation(&mut self, method: &str, root: &str, path: &str, described: &'a Value) -> Result<Operation> {
        let own_name = described["operationId"].as_str().map_or_else(
            || capitalised(&format!("{method} {path}")),
            |id| if id.contains(' ') { capitalised(id) } else { id.into() },
        );
        let replies = || entries(&described["responses"]);
        let success =
            replies().filter(|(status, _)| status.starts_with('2')).min_by_key(|(status, _)| *status);
        let success = success.or_else(|| replies().find(|(status, _)| *status == "default"));
        Ok(Operation {
            name: format!("{NAME}.{own_name}"),
            route: Route::new(method, &format!("{root}{path}")),
            request: self.body(&described["requestBody"])?,
            reply: success.map(|(_, reply)| self.body(reply)).transpose()?.flatten(),
            status: success.and_then(|(status, _)| status.parse().ok()).filter(|it| (200..300).contains(it)),
            ..Operation::default()
        })
    }
}

fn too_large(why: impl std::fmt::Display) -> Error {
    Error::input(format!("it is beyond the limits: {why}"))
        .remedy("leave out the paths that the provider does not call")
}

/// The path of the first server, with its variables at their defaults.
fn root(document: &Value) -> Result<String> {
    static PART: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{([^{}]*)\}|[^{]+").expect("valid"));
    let (server, mut url) = (&document["servers"][0], String::new());
    for part in PART.captures_iter(text(&server["url"])) {
        let default = part.get(1).map(|name| &server["variables"][name.as_str()]).filter(|it| !it.is_null());
        url += default.map_or(&part[0], |variable| text(&variable["default"]));
        if url.len() > LONGEST_ROOT {
            return Err(Error::input(format!("its server's URL has more than {LONGEST_ROOT} bytes")));
        }
    }
    let after_scheme = url.split_once("://").map_or(&*url, |(_, rest)| rest);
    Ok(after_scheme.find('/').map_or("", |at| &after_scheme[at..]).into())
}

pub(crate) fn load(source: &str) -> Result<Service> {
    let budget = serde_saphyr::budget! { max_nodes: MOST_NODES, max_events: 2 * MOST_NODES };
    // JSON is YAML.
    let document: Value =
        serde_saphyr::from_str_with_options(source, serde_saphyr::options! { budget: budget }).map_err(
            |why| match why.without_snippet() {
                serde_saphyr::Error::Budget { .. } => too_large(why.without_snippet()),
                _ => Error::input(format!("it is neither JSON nor YAML: {why}")),
            },
        )?;
    if !document["openapi"].to_string().trim_start_matches('"').starts_with('3') {
        let remedy = if document["swagger"].is_null() { "name an OpenAPI document" } else { "convert it" };
        return Err(Error::input("it is not OpenAPI 3").remedy(remedy));
    }
    let mut loader = Loader {
        document: &document,
        shapes: Shapes::new(),
        ids: HashMap::new(),
        pending: Vec::new(),
        fields: Cell::new(0),
    };
    let (root, mut operations) = (root(&document)?, Vec::new());
    for (path, item) in entries(&document["paths"]).filter(|(path, _)| path.starts_with('/')) {
        let item = loader.resolved(item)?;
        for method in METHODS.into_iter().filter(|method| item[method].is_object()) {
            operations.push(loader.operation(method, &root, path, &item[method])?);
        }
    }
    while let Some((id, schema)) = loader.pending.pop() {
        loader.shapes.all[id.0].1 = loader.shape(schema)?;
    }
    if operations.is_empty() {
        return Err(Error::input("it has no operation under `paths`"));
    }
    Ok(loader.shapes.into_service(NAME, Dialect::Rest, operations))
}
