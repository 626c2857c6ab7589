//! The requests that the executor writes itself, and the responses that it reads.

use bytes::Bytes;
use prost::Message;
use serde_json::Value;

use crate::fuzz::config::value::{decode, encode};
use crate::plugin::protocol::AttributePath;

#[derive(Clone, PartialEq, Message)]
pub(super) struct Dynamic {
    #[prost(bytes = "bytes", tag = "1")]
    msgpack: Bytes,
}

pub(super) fn dynamic(value: &Value) -> Option<Dynamic> {
    Some(Dynamic { msgpack: encode(value).into() })
}

pub(super) fn value(dynamic: &Option<Dynamic>) -> Value {
    dynamic.as_ref().map_or(Value::Null, |dynamic| decode(&dynamic.msgpack))
}

/// Without decoding it.
pub(super) fn is_null(dynamic: &Option<Dynamic>) -> bool {
    dynamic.as_ref().is_none_or(|dynamic| matches!(*dynamic.msgpack, [] | [0xc0]))
}

/// Defines a message whose fields are numbered. An identity, or a provider's metadata, is a message that
/// is only passed on, so it is kept as bytes.
macro_rules! messages {
    ($($message:ident { $($tag:literal $field:ident: $kind:ident),* $(,)? })*) => {
        $(messages!(@fields $message [] $($tag $field $kind)*);)*
    };
    (@fields $message:ident [$($done:tt)*]) => {
        #[derive(Clone, PartialEq, Message)]
        pub(super) struct $message { $($done)* }
    };
    (@fields $message:ident [$($done:tt)*] $tag:literal $field:ident text $($rest:tt)*) => {
        messages!(@fields $message [$($done)* #[prost(string, tag = $tag)] pub $field: String,] $($rest)*);
    };
    (@fields $message:ident [$($done:tt)*] $tag:literal $field:ident flag $($rest:tt)*) => {
        messages!(@fields $message [$($done)* #[prost(bool, tag = $tag)] pub $field: bool,] $($rest)*);
    };
    (@fields $message:ident [$($done:tt)*] $tag:literal $field:ident value $($rest:tt)*) => {
        messages!(@fields $message [$($done)* #[prost(message, optional, tag = $tag)] pub $field: Option<Dynamic>,] $($rest)*);
    };
    (@fields $message:ident [$($done:tt)*] $tag:literal $field:ident opaque $($rest:tt)*) => {
        messages!(@fields $message [$($done)* #[prost(bytes = "bytes", optional, tag = $tag)] pub $field: Option<Bytes>,] $($rest)*);
    };
    (@fields $message:ident [$($done:tt)*] $tag:literal $field:ident paths $($rest:tt)*) => {
        messages!(@fields $message [$($done)* #[prost(message, repeated, tag = $tag)] pub $field: Vec<AttributePath>,] $($rest)*);
    };
}

messages! {
    ValidateRequest { "1" type_name: text, "2" config: value, "3" capabilities: opaque }
    ReadRequest { "1" type_name: text, "2" state: value, "3" private: opaque, "4" meta: opaque, "6" identity: opaque }
    ReadResponse { "1" state: value, "3" private: opaque, "5" identity: opaque }
    PlanRequest {
        "1" type_name: text, "2" prior: value, "3" proposed: value, "4" config: value, "5" private: opaque,
        "6" meta: opaque, "8" identity: opaque,
    }
    PlanResponse { "1" planned: value, "2" replace: paths, "3" private: opaque, "5" legacy: flag, "7" identity: opaque }
    ApplyRequest {
        "1" type_name: text, "2" prior: value, "3" planned: value, "4" config: value, "5" private: opaque,
        "6" meta: opaque, "7" identity: opaque,
    }
    ApplyResponse { "1" state: value, "2" private: opaque, "4" legacy: flag, "5" identity: opaque }
    ImportRequest { "1" type_name: text, "2" id: text }
    Imported { "2" state: value, "3" private: opaque, "4" identity: opaque }
    DataRequest { "1" type_name: text, "2" config: value, "3" meta: opaque }
}
