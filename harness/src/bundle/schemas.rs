//! The schemas that a run has left in the store.

use bytes::Bytes;

use crate::plugin::SchemaCache;
use crate::plugin::protocol::messages::{SchemaResponse, read};
use crate::plugin::schema::Node;
use crate::store::Store;
use crate::trace::Binary;
use crate::trace::method::SCHEMA;

/// A provider's response to `GetProviderSchema`. It is empty if the store cannot be written to.
pub(super) fn of(provider: &Binary, store: &Store) -> Bytes {
    SchemaCache(store.schemas_of(provider)).get(SCHEMA).unwrap_or_default()
}

/// The schema of a provider's own block.
pub(super) fn settings(response: Bytes) -> Node {
    Node::of(read::<SchemaResponse>(response).provider)
}
