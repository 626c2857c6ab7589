//! What a vendor says that its service accepts and sends. There is one model, and a loader for each format.

pub(super) mod botocore;
mod check;
pub(super) mod discovery;
pub(super) mod ionos_sdk;
pub(crate) mod learnt;
pub(super) mod linode_cli;
pub(crate) mod marks;
pub(crate) mod openapi;
pub(super) mod route;
pub(crate) mod table;
mod xml_view;

use std::collections::HashMap;

use serde_json::Value;

use crate::base::http::Request;
pub(super) use check::{EPOCH_SECONDS, RFC_3339};
use route::{Route, Segments};

#[derive(Default)]
pub(crate) struct Service {
    /// What the names of its operations start with, such as `ec2`.
    pub name: String,
    pub dialect: Dialect,
    pub operations: Vec<Operation>,
    /// The position of the first operation of each name.
    positions: HashMap<String, usize>,
    /// Shapes refer to each other by position, so that one can contain itself.
    shapes: Vec<(String, Shape)>,
}

/// The family of conventions that a service follows.
#[derive(Default)]
pub(crate) enum Dialect {
    Aws(Aws),
    Google,
    /// Nothing describes it. It has one operation, with what the provider has shown of that.
    Convention(std::sync::Arc<learnt::Learnt>),
    /// Another service's replies, as documents of XML.
    Xml,
    #[default]
    Rest,
}

#[derive(Default)]
pub(crate) struct Aws {
    pub protocol: Protocol,
    /// The service's part in an ARN.
    pub signing_name: String,
    pub xml_namespace: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Protocol {
    #[default]
    RestJson,
    RestXml,
    Json,
    Cbor,
    Query,
    Ec2,
}

#[derive(Default)]
pub(crate) struct Operation {
    /// As faults name it, such as `ec2.CreateVpc`.
    pub name: String,
    pub route: Route,
    /// For AWS it holds the parameters too. Elsewhere it is the body alone.
    pub request: Option<ShapeId>,
    pub reply: Option<ShapeId>,
    /// That of a success, if the description says.
    pub status: Option<u16>,
    pub errors: Vec<Refusal>,
    /// The element around the reply, in AWS's query protocol.
    pub wrapper: Option<String>,
    /// The root element of a reply in XML.
    pub root: Option<String>,
    /// What the vendor's own clients wait for in its reply.
    pub waits: Vec<Wait>,
}

/// An error that an operation is described to send.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Refusal {
    /// The name of its shape, which JSON and CBOR send.
    pub name: String,
    /// What XML sends.
    pub code: String,
    pub status: u16,
}

pub(crate) struct Wait {
    /// The field that holds the status.
    pub field: String,
    pub expected: String,
    /// Whether the wait is for the object's end.
    pub is_for_deletion: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ShapeId(usize);

#[derive(Default)]
pub(crate) enum Shape {
    Object(Vec<Field>),
    List(Box<Field>),
    /// A key and a value.
    Map(Box<[Field; 2]>),
    Text(Text),
    /// An integer in a string, as Google sends those of 64 bits.
    Digits,
    Integer,
    Number,
    Bool,
    /// Without a format, it has the protocol's own.
    Timestamp(Option<TimeFormat>),
    /// Bytes, in base64.
    Blob,
    #[default]
    Any,
}

#[derive(Clone, Default)]
pub(crate) struct Text {
    /// Empty if it is no enum.
    pub values: Vec<String>,
    pub pattern: Option<String>,
    pub least: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TimeFormat {
    EpochSeconds,
    Rfc3339,
    Http,
}

#[derive(Clone, Default)]
pub(crate) struct Field {
    pub name: String,
    pub shape: ShapeId,
    pub required: bool,
    /// The object has exactly one of its fields.
    pub is_alternative: bool,
    /// Only the service sets it.
    pub is_read_only: bool,
    pub default: Option<Box<Value>>,
    pub wire: Wire,
}

/// How a field travels.
#[derive(Clone, Default)]
pub(crate) struct Wire {
    pub place: Place,
    /// Where it differs from the field's.
    pub name: Option<String>,
    /// Its name in a request to EC2.
    pub query_name: Option<String>,
    pub time_format: Option<TimeFormat>,
    /// A list or a map that has no element around it in XML.
    pub is_flattened: bool,
    pub is_attribute: bool,
    /// The client makes up a new value for each call.
    pub is_token: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Place {
    #[default]
    Body,
    /// It is the whole of the body.
    Payload,
    Path,
    Query,
    Header,
    /// A map of the headers that start with its name.
    Headers,
    Status,
}

impl Field {
    pub fn new(name: &str, shape: ShapeId) -> Self {
        Self { name: name.into(), shape, ..Self::default() }
    }

    pub fn wire_name(&self) -> &str {
        self.wire.name.as_deref().unwrap_or(&self.name)
    }
}

impl Shape {
    fn list(element: ShapeId) -> Self {
        Self::List(Field::new("member", element).into())
    }

    fn map(value: ShapeId) -> Self {
        Self::Map([Field::new("key", ShapeId::default()), Field::new("value", value)].into())
    }

    fn choice(values: Vec<String>) -> Self {
        Self::Text(Text { values, ..Text::default() })
    }
}

/// A shape, with the service in which its parts are.
#[derive(Clone, Copy)]
pub(crate) struct Type<'a> {
    pub service: &'a Service,
    pub id: ShapeId,
}

impl<'a> Type<'a> {
    pub fn shape(self) -> &'a Shape {
        self.service.shapes.get(self.id.0).map_or(&Shape::Any, |(_, shape)| shape)
    }

    /// Empty for a shape that the description does not name.
    pub fn name(self) -> &'a str {
        self.service.shapes.get(self.id.0).map_or("", |(name, _)| name)
    }

    pub fn of(self, field: &Field) -> Self {
        Self { id: field.shape, ..self }
    }

    /// None unless it is an object.
    pub fn fields(self) -> &'a [Field] {
        match self.shape() {
            Shape::Object(fields) => fields,
            _ => &[],
        }
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.fields().iter().find(|field| field.name == name).map(|field| self.of(field))
    }

    /// That of a list's elements.
    pub fn element(self) -> Option<Self> {
        match self.shape() {
            Shape::List(element) => Some(self.of(element)),
            _ => None,
        }
    }

    pub fn is_union(self) -> bool {
        self.fields().first().is_some_and(|field| field.is_alternative)
    }

    pub fn is_object(self) -> bool {
        matches!(self.shape(), Shape::Object(_))
    }

    /// None unless it is an enum.
    pub fn values(self) -> &'a [String] {
        match self.shape() {
            Shape::Text(text) => &text.values,
            _ => &[],
        }
    }
}

impl Service {
    pub fn type_of(&self, id: ShapeId) -> Type<'_> {
        Type { service: self, id }
    }

    pub fn request(&self, operation: &Operation) -> Option<Type<'_>> {
        operation.request.map(|id| self.type_of(id))
    }

    pub fn reply(&self, operation: &Operation) -> Option<Type<'_>> {
        operation.reply.map(|id| self.type_of(id))
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub fn operation(&self, name: &str) -> Option<&Operation> {
        self.operations.get(self.position(name)?)
    }

    /// The position of the operation whose route fits most closely. `path` stands for the request's own.
    pub fn route(&self, request: &Request, path: &str) -> Option<(usize, Segments)> {
        let fitting = self.operations.iter().enumerate().filter_map(|(at, operation)| {
            let segments = operation.route.fit(request, path)?;
            Some(((operation.route.precision(), self.parameters_given(operation, request)), at, segments))
        });
        fitting.rev().max_by_key(|(closeness, ..)| *closeness).map(|(_, at, segments)| (at, segments))
    }

    /// Operations on one path differ in the parameters that they require. One that is missing counts against.
    fn parameters_given(&self, operation: &Operation, request: &Request) -> isize {
        let required = self.request(operation).into_iter().flat_map(Type::fields).filter(|it| it.required);
        let is_given = |field: &Field| match field.wire.place {
            Place::Query => Some(request.param(field.wire_name()).is_some()),
            Place::Header => Some(request.header(&field.wire_name().to_lowercase()).is_some()),
            _ => None,
        };
        required.filter_map(is_given).map(|is_given| if is_given { 1 } else { -8 }).sum()
    }
}

/// The shapes of a service that is being loaded. The first is [`Shape::Any`].
struct Shapes {
    all: Vec<(String, Shape)>,
    by_name: HashMap<String, ShapeId>,
}

impl Shapes {
    fn new() -> Self {
        Self { all: vec![Default::default()], by_name: HashMap::new() }
    }

    /// The shape of that name, which may be defined later.
    fn named(&mut self, name: &str) -> ShapeId {
        if let Some(id) = self.by_name.get(name) {
            return *id;
        }
        self.all.push((name.into(), Shape::Any));
        *self.by_name.entry(name.into()).or_insert(ShapeId(self.all.len() - 1))
    }

    fn define(&mut self, name: &str, shape: Shape) {
        let id = self.named(name);
        self.all[id.0].1 = shape;
    }

    fn unnamed(&mut self, shape: Shape) -> ShapeId {
        self.all.push((String::new(), shape));
        ShapeId(self.all.len() - 1)
    }

    fn into_service(self, name: &str, dialect: Dialect, operations: Vec<Operation>) -> Service {
        let positions = operations.iter().enumerate().rev().map(|(at, it)| (it.name.clone(), at)).collect();
        Service { name: name.into(), dialect, operations, positions, shapes: self.all }
    }
}

/// `zones_find_by_id` and `get-linode-instance` as `ZonesFindById` and `GetLinodeInstance`.
fn capitalised(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}
