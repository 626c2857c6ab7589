//! The exchanges that are kept of a log, in a bounded amount of memory.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::base::http::Headers;
use crate::trace::Exchange;

/// The start holds the provider's configuration, and the end holds the crash.
const FIRST_BYTES: usize = 8 << 20;
const LAST_BYTES: usize = 12 << 20;
/// A replay repeats the last reply anyway.
const MOST_REPEATS: u32 = 20;
const MOST_REMEMBERED: usize = 100_000;

#[derive(Default)]
pub(super) struct Kept {
    first: Vec<Exchange>,
    first_bytes: usize,
    last: VecDeque<Exchange>,
    last_bytes: usize,
    /// For each read, its latest reply and how often in a row that has come.
    runs: HashMap<u64, (u64, u32)>,
    /// How many were left out of the middle, repeats aside.
    pub dropped: u64,
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// About what an exchange takes while it is written as HAR.
fn weight(exchange: &Exchange) -> usize {
    let headers =
        |headers: &Headers| headers.iter().map(|(name, value)| 200 + name.len() + value.len()).sum::<usize>();
    let request = &exchange.request;
    let reply = exchange.reply.as_ref().map_or(0, |reply| headers(&reply.headers) + reply.body.len());
    2000 + request.path.len()
        + 3 * request.query.len()
        + headers(&request.headers)
        + request.body.len()
        + reply
}

impl Kept {
    pub fn push(&mut self, exchange: Exchange) {
        if self.is_needless_repeat(&exchange) {
            return;
        }
        let bytes = weight(&exchange);
        if self.last.is_empty() && self.first_bytes + bytes <= FIRST_BYTES {
            self.first_bytes += bytes;
            return self.first.push(exchange);
        }
        while self.last_bytes + bytes > LAST_BYTES
            && let Some(oldest) = self.last.pop_front()
        {
            self.last_bytes -= weight(&oldest);
            self.dropped += 1;
        }
        self.last_bytes += bytes;
        self.last.push_back(exchange);
    }

    fn is_needless_repeat(&mut self, Exchange { request, reply, .. }: &Exchange) -> bool {
        if !request.is_read() || self.runs.len() == MOST_REMEMBERED {
            self.runs.clear();
            return false;
        }
        let reply = digest(reply.as_ref().map(|reply| (reply.status, &reply.body)));
        let run = self.runs.entry(digest((request.url(), &request.body))).or_default();
        *run = (reply, if run.0 == reply { run.1.saturating_add(1) } else { 1 });
        run.1 > MOST_REPEATS
    }

    /// In the order of their replies.
    pub fn into_exchanges(self) -> Vec<Exchange> {
        self.first.into_iter().chain(self.last).collect()
    }
}
