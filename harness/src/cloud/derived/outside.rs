//! The derived objects, for someone who changes them with no request.

use serde_json::Value;

use super::by_name::outside as by_name;
use super::{DerivedCloud, by_convention, by_path};
use crate::trace::{Instance, Server};

fn is_by_name(key: &str) -> bool {
    key.split('/').next() == Some(by_name::ROOT)
}

impl DerivedCloud {
    /// The key of the object that a resource stands for.
    pub fn find(&self, instance: &Instance) -> Option<String> {
        by_name::find(&self.records, instance)
            .or_else(|| by_path::find(&self.records, instance))
            .or_else(|| by_convention::find(&self.records, instance))
    }

    /// Who holds the object at a key.
    pub fn holder(key: &str) -> Server {
        let service = key.split('/').nth(is_by_name(key).into()).unwrap_or_default().into();
        Server::Derived { service, only_asks: false, takes_over: false }
    }

    /// Whether a description says which of the object's fields a read gives back. Where requests and replies share their
    /// shapes, it does not.
    pub fn knows_what_is_given_back(key: &str) -> bool {
        is_by_name(key)
    }

    pub fn document(&self, key: &str) -> Option<Value> {
        if is_by_name(key) { by_name::document(&self.records, key) } else { self.records.get(key).cloned() }
    }

    pub fn replace(&mut self, key: &str, document: Value) {
        match is_by_name(key) {
            true => by_name::replace(&mut self.records, key, &document),
            false => self.records.insert(key, document),
        }
    }

    pub fn delete(&mut self, key: &str) {
        if is_by_name(key) {
            by_name::delete(&mut self.records, key)
        } else {
            by_path::bury(&mut self.records, key)
        }
    }
}
