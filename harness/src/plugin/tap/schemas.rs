//! The schemas that have passed the tap in this step. Each type's is decoded when a call first needs it.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;

use crate::plugin::schema::Node;
use crate::trace::method::{READ_DATA, VALIDATE_DATA};

#[derive(Default)]
pub(super) struct Schemas {
    /// By the plugin's position.
    responses: BTreeMap<usize, Bytes>,
    decoded: BTreeMap<(usize, String, bool), Option<Arc<Node>>>,
}

impl Schemas {
    pub fn add(&mut self, plugin: usize, response: Bytes) {
        self.responses.insert(plugin, response);
    }

    /// A resource and a data source may share a name, and the method tells which is meant.
    pub fn of(&mut self, plugin: usize, name: &str, method: &str) -> Option<Arc<Node>> {
        let (response, is_data) =
            (self.responses.get(&plugin)?, method == READ_DATA || method == VALIDATE_DATA);
        let decoded = self.decoded.entry((plugin, name.into(), is_data));
        decoded.or_insert_with(|| Node::of_type(response, name, is_data).map(Arc::new)).clone()
    }
}
