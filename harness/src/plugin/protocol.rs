//! The messages of plugin protocols 5 and 6, as far as provoke reads or writes them. The two share their
//! field numbers, and differ in the names of a few methods.

use bytes::{Buf, Bytes};
use prost::Message;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

use crate::trace::Action;

pub(crate) const SCHEMA: &str = "GetProviderSchema";
pub(crate) const IDENTITY_SCHEMAS: &str = "GetResourceIdentitySchemas";
pub(crate) const VALIDATE_PROVIDER: &str = "ValidateProviderConfig";
pub(crate) const CONFIGURE: &str = "ConfigureProvider";
pub(crate) const VALIDATE: &str = "ValidateResourceConfig";
pub(crate) const VALIDATE_DATA: &str = "ValidateDataResourceConfig";
pub(crate) const READ: &str = "ReadResource";
pub(crate) const PLAN: &str = "PlanResourceChange";
pub(crate) const APPLY: &str = "ApplyResourceChange";
pub(crate) const IMPORT: &str = "ImportResourceState";
pub(crate) const READ_DATA: &str = "ReadDataSource";
pub(crate) const CALL_FUNCTION: &str = "CallFunction";
pub(crate) const STOP: &str = "StopProvider";

/// The methods whose names differ: in protocol 6, and in 5.
const RENAMED: [(&str, &str); 6] = [
    (SCHEMA, "GetSchema"),
    (VALIDATE_PROVIDER, "PrepareProviderConfig"),
    (CONFIGURE, "Configure"),
    (VALIDATE, "ValidateResourceTypeConfig"),
    (VALIDATE_DATA, "ValidateDataSourceConfig"),
    (STOP, "Stop"),
];

/// Where a response holds its errors.
enum Errors {
    /// In this field.
    Diagnostics(u32),
    /// In the event that completes an action.
    OfAction,
    /// A function has one error, which is no diagnostic.
    OfFunction,
}

/// A method, the field of its request that names a type or a function, and the place of its errors.
const METHODS: &[(&str, Option<u32>, Errors)] = &[
    (SCHEMA, None, Errors::Diagnostics(4)),
    (IDENTITY_SCHEMAS, None, Errors::Diagnostics(2)),
    ("GetMetadata", None, Errors::Diagnostics(2)),
    ("GetFunctions", None, Errors::Diagnostics(2)),
    (VALIDATE_PROVIDER, None, Errors::Diagnostics(2)),
    (CONFIGURE, None, Errors::Diagnostics(1)),
    (VALIDATE, Some(1), Errors::Diagnostics(1)),
    (VALIDATE_DATA, Some(1), Errors::Diagnostics(1)),
    ("UpgradeResourceState", Some(1), Errors::Diagnostics(2)),
    ("UpgradeResourceIdentity", Some(1), Errors::Diagnostics(2)),
    (READ, Some(1), Errors::Diagnostics(2)),
    (PLAN, Some(1), Errors::Diagnostics(4)),
    (APPLY, Some(1), Errors::Diagnostics(3)),
    (IMPORT, Some(1), Errors::Diagnostics(2)),
    ("GenerateResourceConfig", Some(1), Errors::Diagnostics(2)),
    // The type that it moves to. The type that it moves from may be another provider's.
    ("MoveResourceState", Some(5), Errors::Diagnostics(2)),
    (READ_DATA, Some(1), Errors::Diagnostics(2)),
    ("ValidateEphemeralResourceConfig", Some(1), Errors::Diagnostics(1)),
    ("OpenEphemeralResource", Some(1), Errors::Diagnostics(1)),
    ("RenewEphemeralResource", Some(1), Errors::Diagnostics(1)),
    ("CloseEphemeralResource", Some(1), Errors::Diagnostics(1)),
    ("ValidateListResourceConfig", Some(1), Errors::Diagnostics(1)),
    ("ListResource", Some(1), Errors::Diagnostics(4)),
    ("ValidateActionConfig", Some(1), Errors::Diagnostics(1)),
    ("PlanAction", Some(1), Errors::Diagnostics(1)),
    ("InvokeAction", Some(1), Errors::OfAction),
    (CALL_FUNCTION, Some(1), Errors::OfFunction),
];

/// The severity of a diagnostic that is no warning.
const ERROR: i32 = 1;

/// The protocol 6 name of the provider method at a gRPC path, if it is one.
pub(crate) fn method(path: &str) -> Option<&str> {
    let (_, name) = path.strip_prefix("/tfplugin")?.split_once(".Provider/")?;
    Some(RENAMED.iter().find(|(_, older)| *older == name).map_or(name, |(newer, _)| newer))
}

pub(crate) fn path(protocol: u8, method: &str) -> String {
    let renamed = RENAMED.iter().find(|(newer, _)| protocol == 5 && *newer == method);
    format!("/tfplugin{protocol}.Provider/{}", renamed.map_or(method, |(_, older)| older))
}

/// Whether the method only checks a block of the configuration.
pub(crate) fn is_validation(method: &str) -> bool {
    method.starts_with("Validate")
}

/// One top-level field of an encoded message.
pub(crate) struct Field {
    pub number: u32,
    /// With its key, ready to be written again.
    pub encoded: Bytes,
    /// The contents of a string or a message.
    pub contents: Bytes,
}

/// Walks an encoded message without knowing its type, up to the first thing that is malformed.
pub(crate) fn fields(message: &Bytes) -> impl Iterator<Item = Field> + use<> {
    let mut rest = message.clone();
    std::iter::from_fn(move || {
        let whole = rest.clone();
        let (number, wire_type) = decode_key(&mut rest).ok()?;
        let mut contents = Bytes::new();
        if wire_type == WireType::LengthDelimited {
            let length = decode_varint(&mut rest).ok().filter(|length| *length <= rest.len() as u64)?;
            contents = rest.copy_to_bytes(length as usize);
        } else {
            skip_field(wire_type, number, &mut rest, DecodeContext::default()).ok()?;
        }
        Some(Field { number, encoded: whole.slice(..whole.len() - rest.len()), contents })
    })
}

pub(crate) fn field(message: &Bytes, number: u32) -> Option<Bytes> {
    fields(message).find(|field| field.number == number).map(|field| field.contents)
}

/// A message with one of its fields alone, which can then be read as any type that has that field.
pub(crate) fn only(message: &Bytes, number: u32) -> Bytes {
    fields(message).find(|field| field.number == number).map(|field| field.encoded).unwrap_or_default()
}

/// The type of resource, data source or action that a request is for, or the function that it calls.
pub(crate) fn resource_type(method: &str, request: &Bytes) -> Option<String> {
    let (_, number, _) = METHODS.iter().find(|(name, ..)| *name == method)?;
    String::from_utf8(field(request, (*number)?)?.into()).ok()
}

/// The values in a plan or an apply, as MessagePack.
pub(crate) struct Change {
    pub prior: Bytes,
    pub config: Bytes,
    /// As planned, or as applied.
    pub new: Bytes,
}

impl Change {
    pub fn of(method: &str, request: &Bytes, response: &Bytes) -> Option<Self> {
        let value = |message, number| field(&field(message, number)?, 1);
        if method != PLAN && method != APPLY {
            return None;
        }
        let new = value(response, 1).unwrap_or_default();
        Some(Self { prior: value(request, 2)?, config: value(request, 4)?, new })
    }
}

/// What an apply does, from which of the prior and planned states is null.
pub(crate) fn action(method: &str, request: &Bytes) -> Option<Action> {
    let is_null =
        |number| field(request, number).and_then(|value| field(&value, 1)).is_none_or(|m| *m == [0xc0]);
    (method == APPLY).then(|| match (is_null(2), is_null(3)) {
        (true, _) => Action::Create,
        (false, true) => Action::Delete,
        (false, false) => Action::Update,
    })
}

/// The diagnostics of a response that are errors.
pub(crate) fn errors(method: &str, response: &Bytes) -> Vec<Diagnostic> {
    match METHODS.iter().find(|(name, ..)| *name == method) {
        None => Vec::new(),
        Some((.., Errors::Diagnostics(number))) => errors_in(response, *number),
        Some((.., Errors::OfAction)) => errors_in(&field(response, 2).unwrap_or_default(), 1),
        Some((.., Errors::OfFunction)) => {
            let Some(error) = field(response, 2) else { return Vec::new() };
            let summary = String::from_utf8_lossy(&field(&error, 1).unwrap_or_default()).into_owned();
            vec![Diagnostic { severity: ERROR, summary, ..Diagnostic::default() }]
        }
    }
}

fn errors_in(message: &Bytes, number: u32) -> Vec<Diagnostic> {
    let all = fields(message).filter(|field| field.number == number);
    all.filter_map(|field| Diagnostic::decode(field.contents).ok())
        .filter(|found| found.severity == ERROR)
        .collect()
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Diagnostic {
    #[prost(int32, tag = "1")]
    severity: i32,
    #[prost(string, tag = "2")]
    summary: String,
    #[prost(string, tag = "3")]
    detail: String,
    #[prost(message, optional, tag = "4")]
    pub attribute: Option<AttributePath>,
}

impl Diagnostic {
    pub fn text(&self) -> String {
        if self.detail.is_empty() {
            self.summary.clone()
        } else {
            format!("{}: {}", self.summary, self.detail)
        }
    }
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct AttributePath {
    #[prost(message, repeated, tag = "1")]
    pub steps: Vec<PathStep>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct PathStep {
    #[prost(string, optional, tag = "1")]
    pub attribute: Option<String>,
    #[prost(string, optional, tag = "2")]
    pub key: Option<String>,
    #[prost(int64, optional, tag = "3")]
    pub index: Option<i64>,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plugin::grpc;

    /// A field that holds a string or a message.
    fn holding(number: u32, contents: impl AsRef<[u8]>) -> Vec<u8> {
        let mut encoded = Vec::new();
        prost::encoding::bytes::encode(number, &contents.as_ref().to_vec(), &mut encoded);
        encoded
    }

    /// A warning and then an error, both in field `number`.
    fn diagnostics(number: u32, summary: &str) -> Vec<u8> {
        let one = |severity| Diagnostic { severity, summary: summary.into(), ..Diagnostic::default() };
        [2, ERROR].map(|severity| holding(number, one(severity).encode_to_vec())).concat()
    }

    /// The errors in a response whose body has these messages.
    fn texts(method: &str, messages: &[Vec<u8>]) -> Vec<String> {
        let body: Vec<u8> = messages.iter().flat_map(|message| grpc::frame(message)).collect();
        errors(method, &grpc::unframe(&body.into())).iter().map(Diagnostic::text).collect()
    }

    #[test]
    fn ephemeral_and_action_calls_have_a_type_and_errors() {
        for method in [
            "ValidateEphemeralResourceConfig",
            "OpenEphemeralResource",
            "RenewEphemeralResource",
            "CloseEphemeralResource",
            "ValidateListResourceConfig",
            "ValidateActionConfig",
            "PlanAction",
        ] {
            assert_eq!(resource_type(method, &holding(1, "x_token").into()).unwrap(), "x_token");
            assert_eq!(texts(method, &[diagnostics(1, "denied")]), ["denied"], "{method}");
        }
        assert_eq!(resource_type(CONFIGURE, &holding(1, "1.11.5").into()), None);
    }

    #[test]
    fn a_move_has_the_type_that_it_moves_to() {
        let request = [holding(1, "a.test/acme/y"), holding(2, "y_old"), holding(5, "x_new")].concat();
        assert_eq!(resource_type("MoveResourceState", &request.into()).unwrap(), "x_new");
        assert_eq!(texts("MoveResourceState", &[diagnostics(2, "cannot move")]), ["cannot move"]);
    }

    #[test]
    fn a_function_call_has_the_functions_name_and_its_error() {
        assert_eq!(resource_type(CALL_FUNCTION, &holding(1, "arn_parse").into()).unwrap(), "arn_parse");
        assert_eq!(texts(CALL_FUNCTION, &[holding(2, holding(1, "no ARN"))]), ["no ARN"]);
        assert_eq!(texts(CALL_FUNCTION, &[holding(1, holding(1, "result"))]), [""; 0]);
    }

    #[test]
    fn a_stream_has_the_errors_of_all_its_events() {
        let events = [holding(2, "a name"), diagnostics(4, "one"), Vec::new(), diagnostics(4, "two")];
        assert_eq!(texts("ListResource", &events), ["one", "two"]);
        let (progress, completed) =
            (holding(1, holding(1, "half way")), holding(2, diagnostics(1, "failed")));
        assert_eq!(texts("InvokeAction", &[progress, completed]), ["failed"]);
    }

    #[test]
    fn a_method_has_one_name_in_both_protocols() {
        for protocol in [5, 6] {
            assert!(RENAMED.iter().all(|(name, _)| method(&path(protocol, name)) == Some(name)));
        }
        assert_eq!(path(5, CONFIGURE), "/tfplugin5.Provider/Configure");
        assert_eq!(method("/plugin.GRPCController/Shutdown"), None);
    }

    #[test]
    fn walking_a_cut_message_stops_at_the_cut() {
        let message = Bytes::from_static(&[0x08, 1, 0x12, 2, b'o', b'k', 0x1a, 9, b'x']);
        let found: Vec<_> = fields(&message).map(|field| (field.number, field.contents)).collect();
        assert_eq!(found, [(1, Bytes::new()), (2, "ok".into())]);
    }
}
