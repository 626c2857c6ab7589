//! Loads an AWS service from botocore's `service-2.json` and `waiters-2.json`.

use std::collections::{BTreeMap, HashMap};
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;

use super::route::Route;
use super::{
    Aws, Dialect, Field, Operation, Place, Protocol, Refusal, Service, Shape, Shapes, Text, TimeFormat, Wait,
    Wire,
};

/// Waits for a state that no object is in after it has been made.
const OTHER_WAITS: [&str; 8] =
    ["Stopped", "Cancel", "Disabled", "Inactive", "InUse", "Paused", "Rollback", "Failed"];
const DELETION_WAITS: [&str; 4] = ["Delete", "Terminated", "Deregistered", "NotExists"];

/// What tells one service from another.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::cloud) struct Metadata {
    pub api_version: String,
    pub endpoint_prefix: String,
    pub service_id: String,
    pub signing_name: Option<String>,
    pub target_prefix: Option<String>,
    protocol: String,
    protocols: Vec<String>,
    xml_namespace: Option<String>,
}

#[derive(Deserialize)]
struct Document {
    metadata: Metadata,
    operations: BTreeMap<String, Described>,
    shapes: BTreeMap<String, Definition>,
}

#[derive(Deserialize)]
struct Described {
    http: Http,
    input: Option<Member>,
    output: Option<Member>,
    #[serde(default)]
    errors: Vec<Member>,
    #[serde(default)]
    deprecated: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Http {
    method: String,
    request_uri: String,
    response_code: Option<u16>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Member {
    shape: String,
    location: String,
    location_name: Option<String>,
    query_name: Option<String>,
    result_wrapper: Option<String>,
    timestamp_format: Option<String>,
    flattened: bool,
    xml_attribute: bool,
    idempotency_token: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Definition {
    r#type: String,
    #[serde(deserialize_with = "in_order")]
    members: Vec<(String, Member)>,
    required: Vec<String>,
    payload: String,
    member: Member,
    key: Member,
    value: Member,
    r#enum: Vec<String>,
    pattern: Option<String>,
    min: f64,
    document: bool,
    union: bool,
    flattened: bool,
    location_name: Option<String>,
    timestamp_format: Option<String>,
    error: ErrorDetails,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ErrorDetails {
    code: Option<String>,
    http_status_code: Option<u16>,
}

#[derive(Default, Deserialize)]
struct Waiters {
    waiters: BTreeMap<String, Waiter>,
}

#[derive(Deserialize)]
struct Waiter {
    operation: String,
    acceptors: Vec<Acceptor>,
}

#[derive(Deserialize)]
struct Acceptor {
    state: String,
    matcher: String,
    argument: Option<String>,
    expected: Value,
}

/// The entries of an object, in the document's order.
pub(super) fn in_order<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Vec<(String, T)>, D::Error> {
    struct Entries<T>(PhantomData<T>);
    impl<'de, T: Deserialize<'de>> Visitor<'de> for Entries<T> {
        type Value = Vec<(String, T)>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    from.deserialize_map(Entries(PhantomData))
}

/// From the start of a model, where botocore puts it.
pub(in crate::cloud) fn metadata(head: &str) -> Option<Metadata> {
    serde_json::Deserializer::from_str(head.split_once("\"metadata\":")?.1).into_iter().next()?.ok()
}

fn time_format(name: &Option<String>) -> Option<TimeFormat> {
    name.as_deref().map(|name| match name {
        "unixTimestamp" => TimeFormat::EpochSeconds,
        "rfc822" => TimeFormat::Http,
        _ => TimeFormat::Rfc3339,
    })
}

impl Document {
    fn field(&self, name: &str, member: &Member, shapes: &mut Shapes) -> Field {
        let definition = self.shapes.get(&member.shape);
        let wire = Wire {
            place: match &*member.location {
                "uri" => Place::Path,
                "querystring" => Place::Query,
                "header" => Place::Header,
                "headers" => Place::Headers,
                "statusCode" => Place::Status,
                _ => Place::Body,
            },
            name: member.location_name.clone(),
            query_name: member.query_name.clone(),
            time_format: time_format(&member.timestamp_format),
            is_flattened: member.flattened || definition.is_some_and(|it| it.flattened),
            is_attribute: member.xml_attribute,
            is_token: member.idempotency_token,
        };
        Field { wire, ..Field::new(name, shapes.named(&member.shape)) }
    }

    fn shape(&self, definition: &Definition, shapes: &mut Shapes) -> Shape {
        match &*definition.r#type {
            "structure" if !definition.document => {
                let field = |(name, member): &(String, Member)| {
                    let mut field = self.field(name, member, shapes);
                    if *name == definition.payload {
                        field.wire.place = Place::Payload;
                    }
                    Field {
                        required: definition.required.contains(name),
                        is_alternative: definition.union,
                        ..field
                    }
                };
                Shape::Object(definition.members.iter().map(field).collect())
            }
            "list" => Shape::List(self.field("member", &definition.member, shapes).into()),
            "map" => {
                let entry = [("key", &definition.key), ("value", &definition.value)];
                Shape::Map(entry.map(|(name, member)| self.field(name, member, shapes)).into())
            }
            "string" => Shape::Text(Text {
                values: definition.r#enum.clone(),
                pattern: definition.pattern.clone(),
                least: definition.min as usize,
            }),
            "integer" | "long" => Shape::Integer,
            "float" | "double" => Shape::Number,
            "boolean" => Shape::Bool,
            "timestamp" => Shape::Timestamp(time_format(&definition.timestamp_format)),
            "blob" => Shape::Blob,
            _ => Shape::Any,
        }
    }

    fn refusal(&self, error: &Member) -> Refusal {
        let details = self.shapes.get(&error.shape).map(|definition| &definition.error);
        Refusal {
            name: error.shape.clone(),
            code: details.and_then(|it| it.code.clone()).unwrap_or_else(|| error.shape.clone()),
            status: details.and_then(|it| it.http_status_code).unwrap_or(400),
        }
    }

    fn root(&self, output: &Member) -> Option<String> {
        let definition = self.shapes.get(&output.shape)?;
        let payload = definition.members.iter().find(|(name, _)| *name == definition.payload);
        let member = payload.map_or(output, |(_, member)| member);
        let own = || self.shapes.get(&member.shape)?.location_name.clone();
        Some(member.location_name.clone().or_else(own).unwrap_or_else(|| member.shape.clone()))
    }
}

impl Metadata {
    /// The protocol of a request that says neither JSON nor CBOR in its headers.
    fn protocol(&self) -> Protocol {
        let known = [
            ("rest-json", Protocol::RestJson),
            ("rest-xml", Protocol::RestXml),
            ("ec2", Protocol::Ec2),
            ("query", Protocol::Query),
        ];
        let offered = |name: &str| self.protocol == name || self.protocols.iter().any(|it| it == name);
        known.into_iter().find(|(name, _)| offered(name)).map_or(Protocol::Json, |(_, protocol)| protocol)
    }
}

fn waits(waiters: Waiters) -> HashMap<String, Vec<Wait>> {
    let mut waits: HashMap<String, Vec<Wait>> = HashMap::new();
    for (name, waiter) in waiters.waiters {
        let is_for_deletion = DELETION_WAITS.iter().any(|word| name.contains(word));
        let successes = || waiter.acceptors.iter().filter(|acceptor| acceptor.state == "success");
        // An object that may as well be gone need not be shown.
        let may_be_gone = successes().any(|it| it.matcher == "error" || it.expected == true);
        if OTHER_WAITS.iter().any(|word| name.contains(word)) || (is_for_deletion && may_be_gone) {
            continue;
        }
        for acceptor in successes() {
            if let (Some(path), Some(expected)) = (&acceptor.argument, acceptor.expected.as_str()) {
                let last = path.rsplit('.').next().unwrap_or(path);
                let field = last.split('[').next().unwrap_or(last).to_string();
                let wait = Wait { field, expected: expected.into(), is_for_deletion };
                waits.entry(waiter.operation.clone()).or_default().push(wait);
            }
        }
    }
    waits
}

/// `name` is that of the service's folder in botocore.
pub(in crate::cloud) fn load(name: &str, model: &str, waiters: Option<&str>) -> serde_json::Result<Service> {
    let document: Document = serde_json::from_str(model)?;
    let mut waits = waits(waiters.map(serde_json::from_str).transpose()?.unwrap_or_default());
    let mut shapes = Shapes::new();
    for (name, definition) in &document.shapes {
        let shape = document.shape(definition, &mut shapes);
        shapes.define(name, shape);
    }
    // Of two operations on one route the first is meant, and S3 has old ones beside their successors.
    let mut in_order = Vec::from_iter(&document.operations);
    in_order.sort_by_key(|(_, described)| described.deprecated);
    let operations = in_order.into_iter().map(|(action, described)| Operation {
        name: format!("{name}.{action}"),
        route: Route::new(&described.http.method, &described.http.request_uri),
        request: described.input.as_ref().map(|input| shapes.named(&input.shape)),
        reply: described.output.as_ref().map(|output| shapes.named(&output.shape)),
        status: described.http.response_code,
        errors: described.errors.iter().map(|error| document.refusal(error)).collect(),
        wrapper: described.output.as_ref().and_then(|output| output.result_wrapper.clone()),
        root: described.output.as_ref().and_then(|output| document.root(output)),
        waits: waits.remove(action).unwrap_or_default(),
    });
    let (operations, metadata) = (operations.collect(), &document.metadata);
    let aws = Aws {
        protocol: metadata.protocol(),
        signing_name: metadata.signing_name.clone().unwrap_or_else(|| metadata.endpoint_prefix.clone()),
        xml_namespace: metadata.xml_namespace.clone(),
    };
    Ok(shapes.into_service(name, Dialect::Aws(aws), operations))
}
