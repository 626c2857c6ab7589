//! The record of one step's traffic.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;

use super::Alarm;
use crate::base::error::Error;
use crate::base::http::{Reply, Request};
use crate::trace::{Dial, Exchange, Lapse, Server};

const MOST_EXCHANGES: usize = 500_000;
const MOST_DIALS: usize = 1_000;
/// Bodies are left out when they are longer than this, or when the step has kept [`ALL_BODIES`] already.
/// Writes and faulted exchanges, which explain findings, may take as much again.
const LONGEST_BODY: usize = 1 << 20;
const ALL_BODIES: usize = 16 << 20;

pub(super) struct Journal {
    id: u64,
    exchanges: Vec<Exchange>,
    /// How many exchanges came before these, and are forgotten.
    forgotten: usize,
    dials: Vec<Dial>,
    /// How often each request has come.
    repeats: HashMap<u64, u64>,
    most_repeats: u64,
    room: Room,
}

/// The allowance for bodies.
struct Room {
    kept: usize,
}

impl Room {
    /// Whether a body of this exchange may be kept. If so, it is counted.
    fn take(&mut self, body: &Bytes, exchange: &Exchange) -> bool {
        let (total, matters) =
            (self.kept + body.len(), || !exchange.faults.is_empty() || !exchange.is_read());
        let fits =
            body.len() <= LONGEST_BODY && (total <= ALL_BODIES || (total <= 2 * ALL_BODIES && matters()));
        self.kept = if fits { total } else { self.kept };
        fits
    }
}

/// An exchange that has begun. It may end after its journal has.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    journal: u64,
    index: usize,
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Journal {
    pub fn new(most_repeats: u64) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        Self {
            id,
            exchanges: Vec::new(),
            forgotten: 0,
            dials: Vec::new(),
            repeats: HashMap::new(),
            most_repeats,
            room: Room { kept: 0 },
        }
    }

    pub fn open(
        &mut self,
        request: &Request,
        operation: String,
        served_by: Server,
        faults: &[usize],
        now: Duration,
    ) -> (Entry, Option<Alarm>) {
        let entry = Entry { journal: self.id, index: self.numbers().end };
        if self.exchanges.len() == MOST_EXCHANGES {
            let error = Error::machine(format!("the step made more than {MOST_EXCHANGES} requests"));
            return (entry, Some(Alarm::Failed(error.remedy("split it with `targets`"))));
        }
        // A guessed API may not say that a page is the last in the way that the client expects.
        let query =
            if served_by.is_guessed() && request.query.contains("page") { "" } else { &request.query };
        let key = digest((&request.method, &request.origin, &request.path, query, &request.body));
        let repeats = *self.repeats.entry(key).and_modify(|count| *count += 1).or_insert(1);
        let (faults, start, end) = (faults.into(), now, Duration::MAX);
        let request = request.clone();
        let mut exchange =
            Exchange { request, operation, served_by, faults, start, end, ..Exchange::default() };
        let body = &exchange.request.body;
        // A copy, so that the journal does not keep the connection's whole buffer alive.
        let kept = self.room.take(body, &exchange).then(|| Bytes::copy_from_slice(body));
        exchange.request.body = kept.unwrap_or_default();
        self.exchanges.push(exchange);
        (entry, (repeats >= self.most_repeats).then_some(Alarm::Repeats(repeats)))
    }

    fn position(&self, entry: Entry) -> Option<usize> {
        (entry.journal == self.id && self.numbers().contains(&entry.index))
            .then(|| entry.index - self.forgotten)
    }

    /// `lost` is the reply to a request that was carried out, and that its client never gets.
    pub fn note_lapse(&mut self, entry: Entry, lapse: Lapse, lost: Option<Reply>) {
        if let Some(at) = self.position(entry) {
            (self.exchanges[at].lapse, self.exchanges[at].healthy) = (Some(lapse), lost);
        }
    }

    /// Ends an exchange that gets no reply.
    pub fn abandon(&mut self, entry: Entry, now: Duration) {
        if let Some(at) = self.position(entry) {
            self.exchanges[at].end = now;
        }
    }

    pub fn finish(
        &mut self,
        entry: Entry,
        reply: &Reply,
        healthy: Option<Reply>,
        cut: Option<usize>,
        now: Duration,
    ) {
        let Some(at) = self.position(entry) else { return };
        let (exchange, mut reply) = (&mut self.exchanges[at], reply.clone());
        reply.body.truncate(cut.unwrap_or(usize::MAX));
        exchange.is_cut = cut.is_some();
        (exchange.size, exchange.digest) = (reply.body.len(), digest((reply.status, &reply.body)));
        if !self.room.take(&reply.body, exchange) {
            reply.body = Bytes::new();
        }
        exchange.healthy =
            healthy.or(exchange.healthy.take()).filter(|healthy| self.room.take(&healthy.body, exchange));
        (exchange.reply, exchange.end) = (Some(reply), now);
    }

    /// The numbers of the exchanges that it holds.
    pub fn numbers(&self) -> Range<usize> {
        self.forgotten..self.forgotten + self.exchanges.len()
    }

    pub fn since(&self, number: usize) -> impl Iterator<Item = (usize, &Exchange)> {
        self.numbers().zip(&self.exchanges).skip(number.saturating_sub(self.forgotten))
    }

    /// Forgets the older half while there are `most` exchanges, or too many bodies to keep the next.
    pub fn make_room(&mut self, most: usize) {
        while self.exchanges.len() >= most || self.room.kept + 3 * LONGEST_BODY > ALL_BODIES {
            self.forget(self.exchanges.len().div_ceil(2));
        }
    }

    /// Forgets up to `count` of the oldest exchanges.
    pub fn forget(&mut self, count: usize) {
        self.forgotten += self.exchanges.drain(..count.min(self.exchanges.len())).count();
        let bodies = |it: &Exchange| {
            it.request.body.len()
                + it.reply.iter().chain(&it.healthy).map(|reply| reply.body.len()).sum::<usize>()
        };
        self.room.kept = self.exchanges.iter().map(bodies).sum();
        self.repeats.clear();
    }

    pub fn dial(&mut self, dial: Dial) {
        if self.dials.len() < MOST_DIALS {
            self.dials.push(dial);
        }
    }

    pub fn close(mut self, now: Duration) -> (Vec<Exchange>, Vec<Dial>) {
        for exchange in &mut self.exchanges {
            exchange.end = exchange.end.min(now);
        }
        (self.exchanges, self.dials)
    }
}
