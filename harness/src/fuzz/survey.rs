//! What a healthy run offers to the fuzzer.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::case_result::TypeReach;
use super::start_findings::StartFindings;
use crate::cloud::model::learnt::AllLearnt;
use crate::gateway::edit;
use crate::plugin::schema::LazyNode;
use crate::scenario::{self, Step};
use crate::trace::{Exchange, Server};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Survey {
    /// The scenario's steps without their faults, and those added to cover the rest of a resource's life.
    pub steps: Vec<Step>,
    /// How many requests each step made.
    pub requests: Vec<usize>,
    pub targets: Vec<Target>,
    pub subjects: Vec<Arc<Subject>>,
    /// With no folder, the lines within the provider's block.
    pub provider_settings: Vec<String>,
    /// The operations that REST's conventions have served while the provider was configured.
    pub guessed_at_start: AllLearnt,
    /// Each covered function, and the number after that of its last block.
    pub functions: Vec<(String, u32)>,
    pub start: StartFindings,
    pub warnings: Vec<String>,
}

impl Survey {
    pub fn subject(&self, name: &str) -> Option<&Subject> {
        self.subjects.iter().find(|subject| subject.name == name).map(Arc::as_ref)
    }
}

/// A provider call whose replies can be changed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Target {
    /// Such as `plan: refresh aws_eks_cluster`. It is the same in every run of one configuration.
    pub name: String,
    pub step: usize,
    /// How the references to its resources start: the type, after `data.` for a data source.
    pub reference: Option<String>,
    pub exchanges: Vec<RecordedExchange>,
}

/// One healthy exchange.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct RecordedExchange {
    pub operation: String,
    pub method: String,
    pub path: String,
    pub is_read: bool,
    /// Whether it is the first read of its URL after a write in its call.
    pub follows_a_write: bool,
    pub is_derived: bool,
    /// How many requests for its URL came before it in its call.
    pub nth: u32,
    /// How many came in the step before that call.
    pub earlier: u32,
    /// A provider makes it once and keeps the reply, so changing it takes a new process.
    pub cold: bool,
    pub size: usize,
    pub digest: u64,
    /// The body of a successful reply.
    pub document: Option<Value>,
    pub is_xml: bool,
}

/// What a fault on an operation is about. One that no API names is a method and a path, and a scenario takes those
/// only as a request.
pub(super) fn target_of(operation: &str) -> scenario::Target {
    match operation.split_once(' ') {
        Some((method, path)) => scenario::Target::Request { method: method.into(), path: path.into() },
        None => scenario::Target::Operation(operation.into()),
    }
}

impl RecordedExchange {
    pub fn target(&self) -> scenario::Target {
        target_of(&self.operation)
    }

    /// The exchanges of one call. `before` is what came in its step before it.
    pub fn list(exchanges: &[Exchange], before: &[Exchange]) -> Vec<Self> {
        let key = Exchange::counting_key;
        let (mut earlier, mut within) = (HashMap::<String, u32>::new(), HashMap::<String, u32>::new());
        for exchange in before {
            *earlier.entry(key(exchange)).or_default() += 1;
        }
        let mut read_since_write: Option<HashSet<String>> = None;
        let seen = |exchange: &Exchange| Self {
            follows_a_write: match exchange.is_read() {
                true => read_since_write.as_mut().is_some_and(|read| read.insert(key(exchange))),
                false => {
                    read_since_write = Some(HashSet::new());
                    false
                }
            },
            operation: exchange.operation.clone(),
            method: exchange.request.method.clone(),
            path: exchange.request.path.clone(),
            is_derived: exchange.derived_service().is_some(),
            is_read: exchange.is_read(),
            is_xml: exchange.reply.as_ref().is_some_and(|it| edit::is_xml(&it.body)),
            nth: *within.entry(key(exchange)).and_modify(|count| *count += 1).or_default(),
            earlier: earlier.get(&key(exchange)).copied().unwrap_or(0),
            cold: false,
            size: exchange.size,
            digest: exchange.digest,
            document: exchange
                .reply
                .as_ref()
                .filter(|it| it.is_success())
                .and_then(|it| edit::document(&it.body)),
        };
        // A provider asks for a token once, in whichever call comes first.
        exchanges
            .iter()
            .filter(|it| it.served_by != Server::Nobody && !it.is_for_a_token())
            .map(seen)
            .collect()
    }
}

/// A resource or data source whose configuration can be changed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Subject {
    /// Its address, or for a data source `data.` and its type.
    pub name: String,
    pub resource_type: String,
    /// The step that creates or reads it.
    pub step: usize,
    /// The name of the target that is its create, or its read.
    pub target: String,
    pub schema: LazyNode,
    /// Whether a folder has it. If not, its configuration is empty, and a start is still to be found.
    pub is_written: bool,
    pub config: Value,
    /// How far the run without faults has taken it.
    pub reach: TypeReach,
    /// The operations that it calls, whose descriptions suggest values.
    pub operations: Vec<String>,
}

impl Subject {
    pub fn is_data(&self) -> bool {
        self.name.starts_with("data.")
    }
}
