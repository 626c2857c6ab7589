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
pub(crate) const STOP: &str = "StopProvider";

/// A method's name in protocol 6 and in 5, whether its request starts with a resource type, and the field
/// of its response that holds the diagnostics.
const METHODS: [(&str, &str, bool, u32); 12] = [
    (SCHEMA, "GetSchema", false, 4),
    (VALIDATE_PROVIDER, "PrepareProviderConfig", false, 2),
    (CONFIGURE, "Configure", false, 1),
    (VALIDATE, "ValidateResourceTypeConfig", true, 1),
    (VALIDATE_DATA, "ValidateDataSourceConfig", true, 1),
    ("UpgradeResourceState", "UpgradeResourceState", true, 2),
    (READ, READ, true, 2),
    (PLAN, PLAN, true, 4),
    (APPLY, APPLY, true, 3),
    (IMPORT, IMPORT, true, 2),
    (READ_DATA, READ_DATA, true, 2),
    (STOP, "Stop", false, 0),
];

/// The protocol 6 name of the provider method at a gRPC path, if it is one.
pub(crate) fn method(path: &str) -> Option<&str> {
    let (_, name) = path.strip_prefix("/tfplugin")?.split_once(".Provider/")?;
    Some(METHODS.iter().find(|row| row.1 == name).map_or(name, |row| row.0))
}

pub(crate) fn path(protocol: u8, method: &str) -> String {
    let older = METHODS.iter().find(|row| protocol == 5 && row.0 == method);
    format!("/tfplugin{protocol}.Provider/{}", older.map_or(method, |row| row.1))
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

pub(crate) fn resource_type(method: &str, request: &Bytes) -> Option<String> {
    METHODS.iter().find(|row| row.0 == method && row.2)?;
    String::from_utf8(field(request, 1)?.into()).ok()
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
    let number = METHODS.iter().find(|row| row.0 == method).map_or(0, |row| row.3);
    let all = fields(response).filter(|field| field.number == number);
    all.filter_map(|field| Diagnostic::decode(field.contents).ok())
        .filter(|found| found.severity == 1)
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

    #[test]
    fn a_method_has_one_name_in_both_protocols() {
        for protocol in [5, 6] {
            assert!(METHODS.iter().all(|row| method(&path(protocol, row.0)) == Some(row.0)));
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
