//! Loads Linode's API from the pickle in which `linode-cli` keeps it. The pickle is read as data, and nothing in it
//! is run. It lists the fields of a body flat, under paths with dots.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_pickle::DeOptions;

use super::route::Route;
use super::{Dialect, Field, Operation, Service, Shape, ShapeId, Shapes, capitalised};

pub(in crate::cloud) const NAME: &str = "linode";

#[derive(Deserialize)]
struct Described {
    method: String,
    url_path: String,
    docs_url: String,
    request: Option<Body>,
    response_model: Option<Body>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    attrs: Vec<Attribute>,
    is_paginated: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attribute {
    name: String,
    path: Option<String>,
    datatype: Option<String>,
    item_type: Option<String>,
    read_only: Option<bool>,
    /// It is a list of objects, whose fields follow.
    is_parent: bool,
    nested_list_depth: usize,
    /// Its keys are the usual values of a status.
    color_map: Option<BTreeMap<String, IgnoredAny>>,
}

impl Attribute {
    fn step(&self, depth: usize) -> Option<&str> {
        self.path.as_ref().unwrap_or(&self.name).split('.').nth(depth)
    }

    fn shape(&self, datatype: Option<&str>, shapes: &mut Shapes) -> ShapeId {
        let shape = match datatype.unwrap_or_default() {
            "array" => Shape::list(self.shape(self.item_type.as_deref().filter(|it| *it != "array"), shapes)),
            "string" => {
                let values = self.color_map.iter().flat_map(BTreeMap::keys);
                Shape::choice(values.filter(|value| *value != "default_").cloned().collect())
            }
            "integer" => Shape::Integer,
            "number" => Shape::Number,
            "boolean" => Shape::Bool,
            _ => Shape::Any,
        };
        shapes.unnamed(shape)
    }
}

/// The object that holds `attributes` from step `depth` of their paths on. `lists` is how many lists it is in.
fn object(attributes: &[&Attribute], depth: usize, lists: usize, shapes: &mut Shapes) -> ShapeId {
    let mut fields: Vec<Field> = Vec::new();
    for name in attributes.iter().filter_map(|it| it.step(depth)) {
        if fields.iter().any(|field| field.name == name) {
            continue;
        }
        let (own, below): (Vec<&Attribute>, Vec<_>) = attributes
            .iter()
            .filter(|it| it.step(depth) == Some(name))
            .partition(|it| it.step(depth + 1).is_none());
        let is_read_only = own.iter().chain(&below).all(|it| it.read_only == Some(true));
        let shape = match &own[..] {
            [leaf, ..] if below.is_empty() => leaf.shape(leaf.datatype.as_deref(), shapes),
            _ if own.iter().any(|it| it.is_parent) || below.iter().all(|it| it.nested_list_depth > lists) => {
                let element = object(&below, depth + 1, lists + 1, shapes);
                shapes.unnamed(Shape::list(element))
            }
            _ => object(&below, depth + 1, lists, shapes),
        };
        fields.push(Field { is_read_only, ..Field::new(name, shape) });
    }
    shapes.unnamed(Shape::Object(fields))
}

impl Body {
    fn shape(&self, shapes: &mut Shapes) -> ShapeId {
        let own = object(&Vec::from_iter(&self.attrs), 0, 0, shapes);
        if !self.is_paginated {
            return own;
        }
        let (data, count) = (shapes.unnamed(Shape::list(own)), shapes.unnamed(Shape::Integer));
        let fields = [("data", data), ("page", count), ("pages", count), ("results", count)];
        shapes.unnamed(Shape::Object(fields.map(|(name, shape)| Field::new(name, shape)).into()))
    }
}

pub(in crate::cloud) fn load(pickle: &[u8]) -> serde_pickle::Result<Service> {
    let options =
        DeOptions::new().replace_unresolved_globals().replace_recursive_structures().keep_restore_state();
    let entries: BTreeMap<String, serde_pickle::Value> = serde_pickle::from_slice(pickle, options)?;
    let (mut shapes, mut operations) = (Shapes::new(), Vec::new());
    // The other entries are facts about the package.
    for (_, command) in entries.into_iter().filter(|(name, _)| !name.starts_with('_')) {
        let command: BTreeMap<String, Described> = serde_pickle::from_value(command)?;
        operations.extend(command.values().map(|described| {
            Operation {
                name: format!(
                    "{NAME}.{}",
                    capitalised(described.docs_url.rsplit('/').next().unwrap_or_default())
                ),
                route: Route::new(&described.method, &described.url_path),
                request: described
                    .request
                    .as_ref()
                    .filter(|_| described.method != "get")
                    .map(|it| it.shape(&mut shapes)),
                reply: described.response_model.as_ref().map(|body| body.shape(&mut shapes)),
                ..Operation::default()
            }
        }));
    }
    Ok(shapes.into_service(NAME, Dialect::Rest, operations))
}
