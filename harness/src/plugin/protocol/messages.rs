//! The messages that provoke reads or writes. A field that it only passes on, or reads on demand, is `opaque`.

use bytes::Bytes;
use prost::Message;

use crate::trace::value::Packed;

/// Defines messages. Each field has its number, its name and its kind.
macro_rules! messages {
    ($($message:ident { $($tag:literal $field:ident: $kind:tt),* $(,)? })*) => {
        $(messages!(@fields $message [] $($tag $field $kind)*);)*
    };
    (@fields $message:ident [$($done:tt)*]) => {
        #[derive(Clone, PartialEq, Message)]
        pub(crate) struct $message { $($done)* }
    };
    (@fields $message:ident [$($done:tt)*] $tag:literal $field:ident text $($rest:tt)*) => {
        messages!(@fields $message [$($done)* #[prost(string, tag = $tag)] pub $field: String,] $($rest)*);
    };
    (@fields $message:ident [$($done:tt)*] $tag:literal $field:ident flag $($rest:tt)*) => {
        messages!(@fields $message [$($done)* #[prost(bool, tag = $tag)] pub $field: bool,] $($rest)*);
    };
    (@fields $message:ident [$($done:tt)*] $tag:literal $field:ident number $($rest:tt)*) => {
        messages!(@fields $message [$($done)* #[prost(uint64, tag = $tag)] pub $field: u64,] $($rest)*);
    };
    (@fields $message:ident [$($done:tt)*] $tag:literal $field:ident opaque $($rest:tt)*) => {
        messages!(@fields $message [$($done)* #[prost(bytes = "bytes", optional, tag = $tag)] pub $field: Option<Bytes>,] $($rest)*);
    };
    (@fields $message:ident [$($done:tt)*] $tag:literal $field:ident [opaque] $($rest:tt)*) => {
        messages!(@fields $message [$($done)* #[prost(bytes = "bytes", repeated, tag = $tag)] pub $field: Vec<Bytes>,] $($rest)*);
    };
    (@fields $message:ident [$($done:tt)*] $tag:literal $field:ident [$inner:ident] $($rest:tt)*) => {
        messages!(@fields $message [$($done)* #[prost(message, repeated, tag = $tag)] pub $field: Vec<$inner>,] $($rest)*);
    };
    (@fields $message:ident [$($done:tt)*] $tag:literal $field:ident $inner:ident $($rest:tt)*) => {
        messages!(@fields $message [$($done)* #[prost(message, optional, tag = $tag)] pub $field: Option<$inner>,] $($rest)*);
    };
}

messages! {
    Dynamic { "1" msgpack: opaque }
    Diagnostic { "1" severity: number, "2" summary: text, "3" detail: text, "4" attribute: AttributePath }
    AttributePath { "1" steps: [PathStep] }
    FunctionResponse { "2" error: FunctionError }
    FunctionError { "1" message: text }
    ActionEvents { "2" completed: ActionResult }
    ActionResult { "1" diagnostics: [Diagnostic] }

    SchemaResponse {
        "1" provider: Schema, "2" resources: [NamedSchema], "3" data_sources: [NamedSchema],
        "5" meta: Schema, "6" capabilities: ServerCapabilities,
    }
    ServerCapabilities { "2" schema_is_optional: flag }
    MapEntry { "1" key: text }
    NamedSchema { "1" name: text, "2" schema: Schema }
    Schema { "1" version: number, "2" block: opaque }
    Block { "2" attributes: [opaque], "3" blocks: [NestedBlock], "4" description: text }
    NestedBlock { "1" name: text, "2" block: opaque, "3" nesting: number, "4" fewest: number, "5" most: number }
    Attribute {
        "1" name: text, "2" type_json: opaque, "3" description: text, "4" required: flag, "5" optional: flag,
        "6" computed: flag, "7" sensitive: flag, "9" deprecated: flag,
    }
    // The two protocols give an attribute's later fields other meanings, and other wire types.
    AttributeIn5 { "10" write_only: flag }
    AttributeIn6 { "10" nested: NestedAttributes, "11" write_only: flag }
    NestedAttributes { "1" attributes: [opaque], "3" nesting: number }

    ValidateProviderRequest { "1" config: Dynamic }
    ConfigureRequest { "1" cli_version: text, "2" config: Dynamic }
    ClientCapabilities { "2" knows_write_only: flag }
    ValidateRequest { "1" type_name: text, "2" config: Dynamic, "3" capabilities: ClientCapabilities }
    ReadRequest { "1" type_name: text, "2" state: Dynamic, "3" private: opaque, "4" meta: opaque, "6" identity: opaque }
    ReadResponse { "1" state: Dynamic, "3" private: opaque, "5" identity: opaque }
    PlanRequest {
        "1" type_name: text, "2" prior: Dynamic, "3" proposed: Dynamic, "4" config: Dynamic, "5" private: opaque,
        "6" meta: opaque, "8" identity: opaque,
    }
    PlanResponse {
        "1" planned: Dynamic, "2" replace: [AttributePath], "3" private: opaque, "5" legacy: flag, "7" identity: opaque,
    }
    ApplyRequest {
        "1" type_name: text, "2" prior: Dynamic, "3" planned: Dynamic, "4" config: Dynamic, "5" private: opaque,
        "6" meta: opaque, "7" identity: opaque,
    }
    ApplyResponse { "1" state: Dynamic, "2" private: opaque, "4" legacy: flag, "5" identity: opaque }
    UpgradeRequest { "1" type_name: text, "2" version: number, "3" state: RawState }
    RawState { "1" json: text }
    UpgradeResponse { "1" state: Dynamic }
    ImportRequest { "1" type_name: text, "2" id: text }
    ImportResponse { "1" resources: [Imported] }
    Imported { "2" state: Dynamic, "3" private: opaque, "4" identity: opaque }
    DataRequest { "1" type_name: text, "2" config: Dynamic, "3" meta: opaque }
    DataResponse { "1" state: Dynamic }
}

/// It has one of the three.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct PathStep {
    #[prost(string, optional, tag = "1")]
    pub attribute: Option<String>,
    #[prost(string, optional, tag = "2")]
    pub key: Option<String>,
    #[prost(int64, optional, tag = "3")]
    pub index: Option<i64>,
}

/// A message that is missing or malformed reads as an empty one. Its receiver is the one to complain.
pub(crate) fn read<M: Message + Default>(encoded: impl Into<Option<Bytes>>) -> M {
    M::decode(encoded.into().unwrap_or_default()).unwrap_or_default()
}

pub(crate) fn dynamic(value: &Packed) -> Option<Dynamic> {
    Some(Dynamic { msgpack: Some(value.0.clone()) })
}

pub(crate) fn packed(dynamic: Option<Dynamic>) -> Packed {
    Packed(dynamic.and_then(|dynamic| dynamic.msgpack).unwrap_or_default())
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

impl AttributePath {
    /// The attributes and blocks on the way, without keys and positions.
    pub fn names(&self) -> Vec<String> {
        self.steps.iter().filter_map(|step| step.attribute.clone()).collect()
    }
}
