//! Names that a provider makes up anew on every run, and what they were called in the recording.

use bytes::Bytes;

use crate::base::http::{Reply, Request};

/// A shorter value is too likely to stand somewhere else with another meaning.
const SHORTEST: usize = 6;
const MOST: usize = 1000;

#[derive(Debug, Clone, Default)]
pub(super) struct Names(Vec<Pair>);

#[derive(Debug, Clone)]
struct Pair {
    recorded: String,
    live: String,
}

pub(super) fn is_name(value: &str) -> bool {
    (SHORTEST..256).contains(&value.len())
        && value.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// Whether one generator could have made both, as with two UUIDs or one prefix before two timestamps.
pub(super) fn look_generated(recorded: &str, live: &str) -> bool {
    let is_random =
        |name: &str| is_name(name) && name.len() >= 8 && name.contains(|c: char| c.is_ascii_digit());
    let separators = |name: &str| name.match_indices(['-', '_', '.']).map(|(at, _)| at).collect::<Vec<_>>();
    let differences = recorded.bytes().zip(live.bytes()).filter(|(old, new)| old != new).count();
    // `worker-1` and `worker-2` are two objects.
    is_random(recorded)
        && is_random(live)
        && recorded.len() == live.len()
        && separators(recorded) == separators(live)
        && differences > 2
}

impl Names {
    pub fn learn(&mut self, recorded: &str, live: &str) {
        if self.0.len() < MOST && self.0.iter().all(|pair| pair.recorded != recorded && pair.live != live) {
            // Longer names go first, since one may hold another.
            let place = self.0.partition_point(|pair| pair.live.len() > live.len());
            self.0.insert(place, Pair { recorded: recorded.into(), live: live.into() });
        }
    }

    /// The request as it would have been made in the recorded run.
    pub fn recorded(&self, request: &Request) -> Request {
        let rename = |text: &str| {
            self.0.iter().fold(text.to_string(), |text, pair| replace_word(&text, &pair.live, &pair.recorded))
        };
        let Request { origin, path, query, body, .. } = request;
        let (origin, path, query, body) =
            (rename(origin), rename(path), rename(query), in_text(body, rename));
        Request { origin, path, query, body, ..request.clone() }
    }

    /// A recorded reply, with this run's names.
    pub fn live(&self, reply: &Reply) -> Reply {
        if self.0.is_empty() {
            return reply.clone();
        }
        let rename = |text: &str| {
            self.0.iter().fold(text.to_string(), |text, pair| replace_word(&text, &pair.recorded, &pair.live))
        };
        let headers = reply.headers.iter().map(|(name, value)| (name.clone(), rename(value))).collect();
        Reply { status: reply.status, headers, body: in_text(&reply.body, rename) }
    }
}

fn in_text(body: &Bytes, change: impl Fn(&str) -> String) -> Bytes {
    str::from_utf8(body).map_or_else(|_| body.clone(), |text| change(text).into())
}

fn replace_word(text: &str, old: &str, new: &str) -> String {
    let (mut replaced, mut copied) = (String::new(), 0);
    for (at, _) in text.match_indices(old) {
        let (before, after) = (&text.as_bytes()[..at], text.as_bytes().get(at + old.len()));
        let joins_before =
            before.last().is_some_and(u8::is_ascii_alphanumeric) && !matches!(before, [.., b'%', _, _]);
        if !joins_before && !after.is_some_and(u8::is_ascii_alphanumeric) {
            replaced.extend([&text[copied..at], new]);
            copied = at + old.len();
        }
    }
    replaced + &text[copied..]
}
