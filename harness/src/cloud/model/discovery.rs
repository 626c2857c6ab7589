//! Loads one version of a Google service from its discovery document.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;

use super::botocore::in_order;
use super::route::{Part, Route};
use super::{Dialect, Field, Operation, Service, Shape, ShapeId, Shapes, TimeFormat};

/// How a description says that only the service sets a field, where it has no `readOnly`.
const READ_ONLY: [&str; 4] = ["Output only", "[Output Only]", "[Output only]", "[Output-only]"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document<'a> {
    name: String,
    service_path: String,
    #[serde(borrow)]
    schemas: BTreeMap<String, Schema<'a>>,
    methods: BTreeMap<String, Method>,
    resources: BTreeMap<String, Resource>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resource {
    methods: BTreeMap<String, Method>,
    resources: BTreeMap<String, Resource>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Method {
    id: String,
    http_method: String,
    path: String,
    flat_path: Option<String>,
    parameters: BTreeMap<String, Parameter>,
    request: Option<Reference>,
    response: Option<Reference>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameter {
    location: String,
    pattern: String,
}

#[derive(Deserialize)]
struct Reference {
    /// Empty where the body is described in place, which few are.
    #[serde(rename = "$ref", default)]
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Schema<'a> {
    #[serde(rename = "$ref")]
    reference: Option<String>,
    r#type: &'a str,
    format: &'a str,
    #[serde(borrow)]
    description: Cow<'a, str>,
    read_only: bool,
    r#enum: Vec<String>,
    default: Option<String>,
    #[serde(deserialize_with = "in_order")]
    properties: Vec<(String, Schema<'a>)>,
    items: Option<Box<Schema<'a>>>,
    additional_properties: Option<Box<Schema<'a>>>,
}

impl Schema<'_> {
    fn id(&self, shapes: &mut Shapes) -> ShapeId {
        match &self.reference {
            Some(name) => shapes.named(name),
            None => {
                let shape = self.shape(shapes);
                shapes.unnamed(shape)
            }
        }
    }

    fn shape(&self, shapes: &mut Shapes) -> Shape {
        match (self.r#type, self.format, &self.items, &self.additional_properties) {
            (.., Some(element), _) => Shape::list(element.id(shapes)),
            (.., Some(value)) => Shape::map(value.id(shapes)),
            ("object", ..) => {
                Shape::Object(self.properties.iter().map(|(name, it)| it.field(name, shapes)).collect())
            }
            ("string", "int64" | "uint64", ..) => Shape::Digits,
            ("string", "google-datetime" | "date-time", ..) => Shape::Timestamp(Some(TimeFormat::Rfc3339)),
            ("string", "byte", ..) => Shape::Blob,
            ("string", ..) => Shape::choice(self.r#enum.clone()),
            ("integer", ..) => Shape::Integer,
            ("number", ..) => Shape::Number,
            ("boolean", ..) => Shape::Bool,
            _ => Shape::Any,
        }
    }

    fn field(&self, name: &str, shapes: &mut Shapes) -> Field {
        Field {
            is_read_only: self.read_only || READ_ONLY.iter().any(|words| self.description.starts_with(words)),
            default: self
                .default
                .as_deref()
                .filter(|_| self.r#type == "string")
                .map(|it| Box::new(it.into())),
            ..Field::new(name, self.id(shapes))
        }
    }
}

impl Method {
    fn operation(&self, root: &str, shapes: &mut Shapes) -> Operation {
        let path = self.flat_path.as_ref().unwrap_or(&self.path);
        let mut route = Route::new(&self.http_method, &format!("/{root}{path}"));
        // The flat path has one segment where the parameter's pattern allows several.
        let is_open = |it: &Parameter| {
            it.location == "path" && [".*$", ".+$"].iter().any(|end| it.pattern.ends_with(end))
        };
        if self.parameters.values().any(is_open)
            && let Some(Part::Variable { is_greedy, .. }) =
                route.parts.iter_mut().rfind(|part| matches!(part, Part::Variable { .. }))
        {
            *is_greedy = true;
        }
        Operation {
            name: self.id.clone(),
            route,
            request: self.request.as_ref().map(|body| shapes.named(&body.name)),
            reply: self.response.as_ref().map(|body| shapes.named(&body.name)),
            ..Operation::default()
        }
    }
}

pub(in crate::cloud) fn load(text: &str) -> serde_json::Result<Service> {
    let document: Document = serde_json::from_str(text)?;
    let (mut shapes, mut operations) = (Shapes::new(), Vec::new());
    for (name, schema) in &document.schemas {
        let shape = schema.shape(&mut shapes);
        shapes.define(name, shape);
    }
    let mut pending = vec![(&document.methods, &document.resources)];
    while let Some((methods, resources)) = pending.pop() {
        operations.extend(methods.values().map(|it| it.operation(&document.service_path, &mut shapes)));
        pending.extend(resources.values().map(|it| (&it.methods, &it.resources)));
    }
    Ok(shapes.into_service(&document.name, Dialect::Google, operations))
}
