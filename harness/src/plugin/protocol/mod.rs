//! Plugin protocols 5 and 6, as far as provoke reads or writes them. No other file knows a field by its number.
//! The two protocols differ in the names of a few methods, and in two fields of an attribute's schema.

pub(crate) mod messages;

use std::collections::BTreeSet;

use bytes::{Buf, Bytes};
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

use crate::trace::method::*;
use messages::{ActionEvents, Diagnostic, FunctionResponse, MapEntry, read};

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
    (UPGRADE, Some(1), Errors::Diagnostics(2)),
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
const ERROR: u64 = 1;

/// The protocol 6 name of the provider method at a gRPC path, if it is one.
pub(crate) fn method(path: &str) -> Option<&str> {
    let (_, name) = path.strip_prefix("/tfplugin")?.split_once(".Provider/")?;
    Some(RENAMED.iter().find(|(_, older)| *older == name).map_or(name, |(newer, _)| newer))
}

pub(crate) fn path(protocol: u8, method: &str) -> String {
    let renamed = RENAMED.iter().find(|(newer, _)| protocol == 5 && *newer == method);
    format!("/tfplugin{protocol}.Provider/{}", renamed.map_or(method, |(_, older)| older))
}

/// One top-level field of an encoded message.
struct Field {
    number: u32,
    /// With its key, ready to be written again.
    encoded: Bytes,
    /// The contents of a string or a message.
    contents: Bytes,
}

/// Walks an encoded message without knowing its type, up to the first thing that is malformed.
fn fields(message: &Bytes) -> impl Iterator<Item = Field> + use<> {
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

fn field(message: &Bytes, number: u32) -> Option<Bytes> {
    fields(message).find(|field| field.number == number).map(|field| field.contents)
}

/// The type of resource, data source or action that a request is for, or the function that it calls.
pub(crate) fn resource_type(method: &str, request: &Bytes) -> Option<String> {
    let (_, number, _) = METHODS.iter().find(|(name, ..)| *name == method)?;
    String::from_utf8(field(request, (*number)?)?.into()).ok()
}

/// The diagnostics of a response that are errors.
pub(crate) fn errors(method: &str, response: &Bytes) -> Vec<Diagnostic> {
    let mut diagnostics: Vec<Diagnostic> = match METHODS.iter().find(|(name, ..)| *name == method) {
        None => Vec::new(),
        Some((.., Errors::Diagnostics(number))) => {
            let all = fields(response).filter(|field| field.number == *number);
            all.map(|field| read(field.contents)).collect()
        }
        Some((.., Errors::OfAction)) => {
            read::<ActionEvents>(response.clone()).completed.unwrap_or_default().diagnostics
        }
        Some((.., Errors::OfFunction)) => {
            let error = read::<FunctionResponse>(response.clone()).error;
            Vec::from_iter(error.map(|it| Diagnostic {
                severity: ERROR,
                summary: it.message,
                ..Diagnostic::default()
            }))
        }
    };
    diagnostics.retain(|diagnostic| diagnostic.severity == ERROR);
    diagnostics
}

/// Drops from a response the schemas of the types that are not among `words`. Decoding them is most of what the
/// CLI does with a large provider. The rest stays byte for byte.
pub(super) fn trim(method: &str, response: &Bytes, words: &BTreeSet<String>) -> Vec<u8> {
    let maps_by_type: &[u32] = match method {
        // Resources, data sources, ephemeral resources, list resources and actions.
        SCHEMA => &[2, 3, 8, 9, 11],
        IDENTITY_SCHEMAS => &[1],
        _ => &[],
    };
    let is_used = |entry: &Bytes| words.contains(&read::<MapEntry>(entry.clone()).key);
    let kept =
        fields(response).filter(|field| !maps_by_type.contains(&field.number) || is_used(&field.contents));
    kept.map(|field| field.encoded).collect::<Vec<_>>().concat()
}

#[cfg(test)]
mod tests {
    use prost::Message;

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
    fn trimming_keeps_the_provider_block_and_the_types_in_use() {
        let (provider, used, unused) = ([0x0a, 1, 7], [0x12, 3, 0x0a, 1, b'a'], [0x1a, 3, 0x0a, 1, b'b']);
        let schema = Bytes::from([&provider[..], &unused, &used].concat());
        assert_eq!(trim(SCHEMA, &schema, &["a".into()].into()), [&provider[..], &used].concat());
    }

    #[test]
    fn walking_a_cut_message_stops_at_the_cut() {
        let message = Bytes::from_static(&[0x08, 1, 0x12, 2, b'o', b'k', 0x1a, 9, b'x']);
        let found: Vec<_> = fields(&message).map(|field| (field.number, field.contents)).collect();
        assert_eq!(found, [(1, Bytes::new()), (2, "ok".into())]);
    }
}
