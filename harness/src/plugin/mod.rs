//! Provider processes, their protocol and schemas, and the tap that sits between them and the CLI.

pub(crate) mod coverage;
pub(crate) mod decodes;
mod difference;
pub(crate) mod grpc;
pub(crate) mod launcher;
pub(crate) mod oddities;
pub(crate) mod plan;
pub(crate) mod probes;
pub(crate) mod process;
pub(crate) mod protocol;
pub(crate) mod render;
pub(crate) mod schema;
mod schema_cache;
mod secrets;
mod stderr;
pub(crate) mod tap;
pub(crate) mod transition;
pub(crate) mod value;

pub(crate) use schema_cache::{SchemaCache, prime};
