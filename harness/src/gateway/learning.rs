//! Learns the shapes of guessed replies from what the provider decodes them into.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use serde_json::{Value, json};

use super::Gateway;
use super::backends::Conventions;
use crate::base::http::Reply;
use crate::cloud::catalogue::Catalogue;
use crate::cloud::model::marks::{self, Decoder, Way};

/// A call that polls may get new parts for ever.
const MOST_MARKS: usize = 1 << 16;

pub(super) struct Learner {
    decoder: Arc<dyn Decoder>,
    /// For each mark of the call in flight, the operation and the part of its reply.
    marked: Vec<(String, Way)>,
    /// The digests of the operations and parts that have had a mark. A part may be decoded by itself, into a type that
    /// shows only then.
    watched: HashSet<u64>,
}

impl Learner {
    /// Marks a reply if it has a part that has never been watched.
    pub fn mark(&mut self, operation: &str, reply: &mut Reply) {
        let Ok(document) = serde_json::from_slice::<Value>(&reply.body) else { return };
        // A `null` has no place for a mark.
        let document = if document.is_null() { json!({}) } else { document };
        let (before, mut is_new) = (self.marked.len(), false);
        let text = marks::write(&document, &mut |way| {
            let mut hasher = DefaultHasher::new();
            (operation, way, document.is_array()).hash(&mut hasher);
            is_new |= self.watched.insert(hasher.finish());
            self.marked.push((operation.into(), way.clone()));
            self.marked.len() - 1
        });
        if is_new && self.marked.len() <= MOST_MARKS {
            self.decoder.watch(true);
            reply.body = text.into();
        } else {
            self.marked.truncate(before);
        }
    }

    /// Learns from what has been decoded so far.
    pub fn catch_up(&self, catalogue: &Catalogue) {
        for (mark, shape) in self.decoder.take() {
            if let Some((operation, way)) = self.marked.get(mark) {
                catalogue.guessed().learn(operation, &shape.at(way));
            }
        }
    }

    pub fn end_call(&mut self, catalogue: &Catalogue) {
        self.decoder.watch(false);
        self.catch_up(catalogue);
        self.marked.clear();
    }
}

impl Gateway {
    pub fn learn_from(&self, decoder: Arc<dyn Decoder>) {
        self.state().learner = Some(Learner { decoder, marked: Vec::new(), watched: HashSet::new() });
    }

    /// Leaves a gap where a described service has no such operation.
    pub fn guess_only_the_undescribed(&self) {
        self.state().backends.conventions = Conventions::Undescribed;
    }
}
