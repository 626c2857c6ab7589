//! What someone else has done to an object before a step's command.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Server;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Drift {
    /// The resource that stands for the object, if one does.
    pub address: Option<String>,
    pub key: String,
    pub held_by: Server,
    /// Whether the vendor describes a read's reply apart from a write's request, and so says which fields come back.
    pub is_reply_described: bool,
    pub is_deleted: bool,
    pub fields: Vec<ChangedField>,
}

/// A string, number or bool in an object. It is null where it is absent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ChangedField {
    /// A JSONPath.
    pub path: String,
    /// The last key on the way to it.
    pub name: String,
    pub before: Value,
    pub after: Value,
}
