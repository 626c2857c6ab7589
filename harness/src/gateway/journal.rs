//! The record of one step's traffic.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;

use super::Alarm;
use crate::error::Error;
use crate::http::{Reply, Request};
use crate::trace::{Dial, Exchange, Server};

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
    kept: usize,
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
            kept: 0,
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
        let key = digest((&request.method, &request.origin, &request.path, &request.query, &request.body));
        let repeats = *self.repeats.entry(key).and_modify(|count| *count += 1).or_insert(1);
        let mut request = request.clone();
        // A copy, so that the journal does not keep the connection's whole buffer alive.
        request.body = if self.has_room(&request.body, !faults.is_empty() || !request.is_read()) {
            request.body.to_vec().into()
        } else {
            Bytes::new()
        };
        let (faults, start, end) = (faults.into(), now, Duration::MAX);
        self.exchanges.push(Exchange {
            request,
            operation,
            served_by,
            faults,
            start,
            end,
            ..Exchange::default()
        });
        (entry, (repeats >= self.most_repeats).then_some(Alarm::Repeats(repeats)))
    }

    fn has_room(&mut self, body: &Bytes, matters: bool) -> bool {
        let most = if matters { 2 * ALL_BODIES } else { ALL_BODIES };
        let fits = body.len() <= LONGEST_BODY && self.kept + body.len() <= most;
        self.kept += if fits { body.len() } else { 0 };
        fits
    }

    fn exchange(&mut self, entry: Entry) -> Option<&mut Exchange> {
        self.exchanges.get_mut(entry.index.checked_sub(self.forgotten)?).filter(|_| entry.journal == self.id)
    }

    /// Ends an exchange that gets no reply.
    pub fn abandon(&mut self, entry: Entry, now: Duration) {
        self.exchange(entry).into_iter().for_each(|exchange| exchange.end = now);
    }

    pub fn finish(
        &mut self,
        entry: Entry,
        reply: &Reply,
        healthy: Option<Reply>,
        cut: Option<usize>,
        now: Duration,
    ) {
        let mut reply = reply.clone();
        reply.body.truncate(cut.unwrap_or(usize::MAX));
        let (size, digest) = (reply.body.len(), digest((reply.status, &reply.body)));
        let matters = self.exchange(entry).is_some_and(|it| !it.faults.is_empty() || !it.is_read());
        if !self.has_room(&reply.body, matters) {
            reply.body = Bytes::new();
        }
        let healthy = healthy.filter(|healthy| self.has_room(&healthy.body, matters));
        if let Some(exchange) = self.exchange(entry) {
            (exchange.reply, exchange.healthy) = (Some(reply), healthy);
            (exchange.size, exchange.digest, exchange.end) = (size, digest, now);
        }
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
        while self.exchanges.len() >= most || self.kept + 3 * LONGEST_BODY > ALL_BODIES {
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
        self.kept = self.exchanges.iter().map(bodies).sum();
        self.repeats.clear();
    }

    pub fn dial(&mut self, dial: Dial) {
        if self.dials.len() < MOST_DIALS {
            self.dials.push(dial);
        }
    }

    pub fn close(mut self, now: Duration) -> (Vec<Exchange>, Vec<Dial>) {
        self.exchanges.iter_mut().for_each(|exchange| exchange.end = exchange.end.min(now));
        (self.exchanges, self.dials)
    }
}
