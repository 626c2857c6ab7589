//! The resources in state, and the objects in the clouds that they stand for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Exchange;

/// Something that a cloud holds and that a resource can stand for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Object {
    /// Unique within its cloud, such as `clusters/a/node-groups/b`.
    pub key: String,
    pub resource_type: String,
    /// JSON pointers into a resource's attributes, and the values that they have when it is this object.
    pub identity: BTreeMap<String, Value>,
    pub import_id: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Home {
    Cloud,
    Cluster,
}

/// A managed resource in state.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Instance {
    pub address: String,
    pub resource_type: String,
    pub attributes: Value,
    /// The attributes that the CLI hides, by the schema or because a sensitive value has flowed into them.
    pub marked: Vec<String>,
    /// Where its object is, if provoke knows the objects of its type.
    pub home: Option<Home>,
}

impl Instance {
    /// The id under which the object that it stands for is imported.
    pub fn import_id(&self, objects: &[Object]) -> Option<String> {
        let known = objects.iter().find(|object| self.is(object)).map(|object| object.import_id.clone());
        known.or_else(|| self.attributes["id"].as_str().map(String::from))
    }

    pub fn is(&self, object: &Object) -> bool {
        self.resource_type == object.resource_type
            && object.identity.iter().all(|(pointer, value)| self.attributes.pointer(pointer) == Some(value))
    }
}

impl Object {
    /// Whether a request or its reply names it.
    pub fn is_named_in(&self, exchange: &Exchange) -> bool {
        let mut names = self.identity.values().filter_map(Value::as_str).flat_map(|id| id.rsplit('/').next());
        let replies = exchange.healthy.iter().chain(&exchange.reply).map(|reply| &reply.body);
        let texts: Vec<_> =
            replies.chain([&exchange.request.body]).map(|body| String::from_utf8_lossy(body)).collect();
        names.all(|name| exchange.request.path.contains(name) || texts.iter().any(|text| text.contains(name)))
    }
}
