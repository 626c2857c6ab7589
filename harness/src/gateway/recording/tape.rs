//! The recorded exchanges, and the indexes by which a request finds its own. None of it changes in a replay.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::fields::{self, Fields};
use crate::base::http::{Reply, Request};
use crate::trace::Exchange;

/// What a request must share with a recorded one to be the same request.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub verb: String,
    /// The host and any unusual port, then the parts of the path.
    pub address: Vec<String>,
    /// What a read asks for. A write is the same write whatever it carries.
    pub asked: Fields,
}

/// Logs seldom give the scheme, so it and its port do not count.
pub(super) fn authority(request: &Request) -> String {
    let authority = request.origin.split_once("://").map_or(&*request.origin, |(_, rest)| rest);
    authority.trim_end_matches(":443").trim_end_matches(":80").to_lowercase()
}

impl Key {
    pub fn of(request: &Request) -> Self {
        let mut asked = if request.is_read() { fields::of_request(request) } else { Fields::new() };
        asked.retain(|name, _| !fields::is_incidental(name));
        let address = [vec![authority(request)], fields::segments(request)].concat();
        Self { verb: fields::verb(request), address, asked }
    }

    pub fn words(&self) -> impl Iterator<Item = &String> {
        self.address.iter().chain(self.asked.values())
    }

    /// The marks of the writes that may change this read's reply.
    fn subjects(&self) -> impl Iterator<Item = String> {
        let last = self.address.last().filter(|_| self.address.len() > 1);
        let named = self.asked.values().filter(|_| self.address.len() == 1);
        last.into_iter().chain(named).cloned().chain(last.map(|_| self.address.join("/")))
    }
}

pub(super) struct Entry {
    pub reply: Reply,
    pub key: Key,
    pub fields: Fields,
}

#[derive(Default)]
pub(super) struct Tape {
    pub entries: Vec<Entry>,
    pub by_key: HashMap<Key, Vec<usize>>,
    /// The writes, by each address above their own and by each value that they send or get.
    writes: HashMap<String, BTreeSet<usize>>,
    /// For each value, the entries in which it appears.
    pub mentions: HashMap<String, Vec<usize>>,
    /// The authorities that serve Kubernetes, in the order of their first use.
    pub clusters: Vec<String>,
}

/// Whether this is an exchange with a Kubernetes API server.
pub(crate) fn is_with_cluster(exchange: &Exchange) -> bool {
    let is_object = |reply: &Reply| {
        let head = String::from_utf8_lossy(&reply.body[..reply.body.len().min(200)]);
        crate::base::http::header(&reply.headers, "audit-id").is_some() || head.contains("\"apiVersion\"")
    };
    matches!(exchange.request.path.split('/').nth(1), Some("api" | "apis" | "version" | "openapi"))
        && exchange.reply.as_ref().is_some_and(is_object)
}

impl Tape {
    pub fn new(exchanges: &[Exchange]) -> Self {
        let mut tape = Self::default();
        for exchange in exchanges {
            let Some(reply) = exchange.reply.clone() else { continue };
            let (index, request) = (tape.entries.len(), &exchange.request);
            let (key, fields) = (Key::of(request), fields::of_request(request));
            if is_with_cluster(exchange) && !tape.clusters.contains(&key.address[0]) {
                tape.clusters.push(key.address[0].clone());
            }
            let mut values: HashSet<String> = fields::of_body(&reply.body).into_values().collect();
            values.extend(fields.values().cloned());
            if !request.is_read() {
                let above = (2..=key.address.len()).map(|length| key.address[..length].join("/"));
                for mark in above.chain(values.iter().cloned()) {
                    tape.writes.entry(mark).or_default().insert(index);
                }
            }
            values.extend(key.address.iter().cloned());
            for value in values {
                tape.mentions.entry(value).or_default().push(index);
            }
            tape.by_key.entry(key.clone()).or_default().push(index);
            tape.entries.push(Entry { reply, key, fields });
        }
        tape
    }

    /// The writes that may change what a read gets, in order.
    pub fn writes_about(&self, read: &Key) -> BTreeSet<usize> {
        read.subjects().filter_map(|subject| self.writes.get(&subject)).flatten().copied().collect()
    }
}
