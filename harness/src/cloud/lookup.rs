//! A data source that is being read. What it looks for exists on its owner's cloud, so the mock makes it up.

use std::fmt;

use serde_json::Value;

use super::words::{singular, words};
use crate::base::http::Request;
use crate::base::pattern::sample;

/// Settings that say where or how to look, and nothing of the object.
const NOT_OF_THE_OBJECT: [&str; 5] = ["region", "project", "most_recent", "name_regex", "timeouts"];

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Lookup {
    pub data_type: String,
    /// What its block says of the object.
    pub(super) fields: Value,
}

impl Lookup {
    pub fn new(data_type: &str, config: &Value) -> Self {
        let is_telling = |(name, value): &(&String, &Value)| {
            !(value.is_null()
                || value.is_array()
                || *value == ""
                || NOT_OF_THE_OBJECT.contains(&name.as_str()))
        };
        let fields = config.as_object().into_iter().flatten().filter(is_telling);
        let mut fields: Value = fields.map(|(name, it)| (name, it.clone())).collect();
        if let Some(name) = config["name_regex"].as_str().and_then(|pattern| sample(pattern, 0, &[])) {
            fields["name"] = name.into();
        }
        Self { data_type: data_type.into(), fields }
    }

    pub fn name(&self) -> Option<&str> {
        ["name", "id", "arn"].iter().find_map(|field| self.fields[field].as_str())
    }

    /// Whether its type is named after `noun`. Other calls run at the same time, and their reads must stay true.
    pub(super) fn is_for(&self, noun: &[String]) -> bool {
        let own = words(&self.data_type);
        noun.iter().all(|word| own.contains(word)) && own.last().is_some_and(|last| noun.contains(last))
    }

    pub(super) fn is_for_several(&self) -> bool {
        self.data_type.rsplit('_').next().is_some_and(|last| singular(last) != last)
    }
}

impl fmt::Display for Lookup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.data_type)?;
        self.name().map_or(Ok(()), |name| write!(f, " {name:?}"))
    }
}

/// The request that creates an object in `collection`, from the client that has sent `read`.
pub(super) fn create(read: &Request, collection: &str, object: &Value) -> Request {
    Request {
        headers: read.headers.clone(),
        ..Request::new("POST", &format!("{}{collection}", read.origin), object.to_string())
    }
}
