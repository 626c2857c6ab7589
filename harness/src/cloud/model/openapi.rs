//! Loads a service from an OpenAPI 3 document, in JSON or YAML.

use std::collections::HashSet;

use serde_json::Value;

use super::route::Route;
use super::{Dialect, Field, Operation, Service, Shape, ShapeId, Shapes, Text, TimeFormat, capitalised};
use crate::base::error::{Context, Error, Result};
use crate::base::json::{items, text};

const METHODS: [&str; 6] = ["get", "head", "post", "put", "patch", "delete"];
/// What the names of its operations start with.
pub(crate) const NAME: &str = "api";
/// References that lead only to each other end here.
const MOST_HOPS: usize = 32;

struct Loader<'a> {
    document: &'a Value,
    shapes: Shapes,
    defined: HashSet<&'a str>,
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
        let Some(reference) = schema["$ref"].as_str() else {
            let shape = self.shape(schema)?;
            return Ok(self.shapes.unnamed(shape));
        };
        let name = reference.strip_prefix("#/components/schemas/").unwrap_or(reference);
        if self.defined.insert(reference) {
            let shape = self.shape(self.resolved(schema)?)?;
            self.shapes.define(name, shape);
        }
        Ok(self.shapes.named(name))
    }

    /// A schema and those that it is composed of, each with whether every value must fit it.
    fn parts(&self, schema: &'a Value) -> Result<Vec<(&'a Value, bool)>> {
        let (mut parts, mut next) = (vec![(self.resolved(schema)?, true)], 0);
        while let Some(&(part, is_certain)) = parts.get(next) {
            for keyword in ["allOf", "oneOf", "anyOf"] {
                for inner in items(&part[keyword]) {
                    let inner = self.resolved(inner)?;
                    if !parts.iter().any(|(known, _)| std::ptr::eq(*known, inner)) {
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
        let mut fields: Vec<Field> = Vec::new();
        for (name, property) in parts.iter().flat_map(|(part, _)| entries(&part["properties"])) {
            if fields.iter().all(|field| field.name != *name) {
                let said = [property, self.resolved(property)?];
                let requires = |part: &Value| items(&part["required"]).iter().any(|it| it == name);
                fields.push(Field {
                    required: parts.iter().any(|(part, is_certain)| *is_certain && requires(part)),
                    is_read_only: said.iter().any(|it| it["readOnly"] == true),
                    default: said
                        .iter()
                        .map(|it| &it["default"])
                        .find(|it| !it.is_null())
                        .cloned()
                        .map(Box::new),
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
            status: success.and_then(|(status, _)| status.parse().ok()),
            ..Operation::default()
        })
    }
}

/// The path of the first server, with its variables at their defaults.
fn root(document: &Value) -> String {
    let server = &document["servers"][0];
    let mut url = text(&server["url"]).to_string();
    for (name, variable) in entries(&server["variables"]) {
        url = url.replace(&format!("{{{name}}}"), text(&variable["default"]));
    }
    let after_scheme = url.split_once("://").map_or(&*url, |(_, rest)| rest);
    after_scheme.find('/').map_or("", |at| &after_scheme[at..]).into()
}

pub(crate) fn load(source: &str) -> Result<Service> {
    // JSON is YAML.
    let document: Value = serde_saphyr::from_str(source).or_input("it is neither JSON nor YAML")?;
    if !document["openapi"].to_string().trim_start_matches('"').starts_with('3') {
        let remedy = if document["swagger"].is_null() { "name an OpenAPI document" } else { "convert it" };
        return Err(Error::input("it is not OpenAPI 3").remedy(remedy));
    }
    let mut loader = Loader { document: &document, shapes: Shapes::new(), defined: HashSet::new() };
    let (root, mut operations) = (root(&document), Vec::new());
    for (path, item) in entries(&document["paths"]).filter(|(path, _)| path.starts_with('/')) {
        let item = loader.resolved(item)?;
        for method in METHODS.into_iter().filter(|method| item[method].is_object()) {
            operations.push(loader.operation(method, &root, path, &item[method])?);
        }
    }
    if operations.is_empty() {
        return Err(Error::input("it has no operation under `paths`"));
    }
    Ok(loader.shapes.into_service(NAME, Dialect::Rest, operations))
}
