//! Answers requests from recorded exchanges.
//!
//! Each request has its own queue of replies, so parallel requests may come in any order. A read never gets
//! ahead of a recorded write to the same object, nor stays behind one that has been made, and when it runs
//! out of replies it gets the last again. So a provider may poll more or less often than it did.

pub(crate) mod fields;
mod names;
mod tape;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::net::Ipv4Addr;
use std::sync::Arc;

use serde_json::json;

use super::{ADDRESS, CLUSTER_HOST};
use crate::base::http::{Reply, Request};
use crate::cloud::{APIS, kube};
use crate::trace::{Exchange, MISMATCH_HEADER};
use names::Names;
pub(crate) use tape::is_with_cluster;
use tape::{Key, Tape, authority};

/// A recording and the place that its replay has reached. A clone shares the exchanges.
#[derive(Clone)]
pub(super) struct Recording {
    tape: Arc<Tape>,
    played: BTreeSet<usize>,
    names: Names,
}

impl Recording {
    pub fn new(exchanges: &[Exchange]) -> Self {
        Self { tape: Tape::new(exchanges).into(), played: BTreeSet::new(), names: Names::default() }
    }

    /// Where the gateway must listen, within a sandbox, for each recorded host to reach it.
    pub fn addresses(&self) -> BTreeSet<(Ipv4Addr, u16)> {
        let addresses = |key: &Key| {
            let (host, ports) = match key.address[0].rsplit_once(':') {
                Some((host, port)) => (host, vec![port.parse().ok()?]),
                None => (&*key.address[0], vec![80, 443]),
            };
            let ip = if host == "localhost" { Ipv4Addr::LOCALHOST } else { host.parse().unwrap_or(ADDRESS) };
            ip.is_loopback().then(|| ports.into_iter().map(move |port| (ip, port)))
        };
        self.tape.by_key.keys().filter_map(addresses).flatten().collect()
    }

    pub fn has_host_of(&self, request: &Request) -> bool {
        self.tape.mentions.contains_key(&authority(request))
    }

    pub fn is_cluster(&self, request: &Request) -> bool {
        request.host() == CLUSTER_HOST || self.tape.clusters.contains(&authority(request))
    }

    /// The name that a built-in cloud would give the request, if one would.
    pub fn operation(&self, request: &Request) -> String {
        if self.is_cluster(request) {
            return kube::operation(request);
        }
        let mut apis = APIS.iter().filter(|api| api.answers_on(request.host()));
        apis.find_map(|api| api.operation(request)).map_or_else(|| request.describe(), String::from)
    }

    pub fn has(&self, request: &Request) -> bool {
        self.find(&self.as_recorded(request)).is_some()
    }

    pub fn play(&mut self, request: &Request) -> Reply {
        let renamed = self.as_recorded(request);
        let Some(index) = self.find(&renamed) else { return self.mismatch(request) };
        let (tape, key) = (self.tape.clone(), Key::of(&renamed));
        let (entry, sent) = (&tape.entries[index], fields::of_request(&renamed));
        let in_body = entry.fields.iter().filter_map(|(name, recorded)| Some((recorded, sent.get(name)?)));
        for (recorded, live) in entry.key.words().zip(key.words()).chain(in_body) {
            if names::is_name(recorded) && names::is_name(live) && self.may_stand_for(recorded, live) {
                self.names.learn(recorded, live);
            }
        }
        self.played.insert(index);
        self.names.live(&entry.reply)
    }

    /// 400 is the one status that no client retries.
    pub fn mismatch(&self, request: &Request) -> Reply {
        let show = |key: &Key| {
            let mut query = form_urlencoded::Serializer::new(String::new());
            let query = query.extend_pairs(&key.asked).finish();
            format!("{} {}?{query}", key.verb, key.address.join("/")).trim_end_matches('?').to_string()
        };
        let shorten =
            |text: String| text.chars().take(160).flat_map(char::escape_default).collect::<String>();
        let asked = shorten(show(&Key::of(request)));
        let known: BTreeSet<String> = self.tape.by_key.keys().map(show).map(shorten).collect();
        let why = match known.iter().min_by_key(|other| strsim::levenshtein(&asked, other)) {
            Some(nearest) => format!("{asked} is not in the recording, whose nearest is {nearest}"),
            None => format!("{asked} is not in the recording, which is empty"),
        };
        Reply::json(400, &json!({"message": format!("provoke: {why}")})).with_header(MISMATCH_HEADER, why)
    }

    fn as_recorded(&self, request: &Request) -> Request {
        let mut renamed = self.names.recorded(request);
        // The sandbox's own kubeconfig stands for the one that the recorded run had.
        if let Some(first) = self.tape.clusters.first()
            && request.host() == CLUSTER_HOST
            && !self.has_host_of(request)
        {
            renamed.origin = format!("https://{first}");
        }
        renamed
    }

    /// A name is new if the recording does not know it, and free if no exchange so far has used it.
    fn may_stand_for(&self, recorded: &str, live: &str) -> bool {
        let mut uses = self.tape.mentions.get(recorded).into_iter().flatten();
        !self.tape.mentions.contains_key(live) && !uses.any(|index| self.played.contains(index))
    }

    fn find(&self, request: &Request) -> Option<usize> {
        let key = Key::of(request);
        let (key, candidates) = self.tape.by_key.get_key_value(&key).or_else(|| {
            let entry = self.tape.entries.iter().find(|entry| self.differs_by_new_names(&entry.key, &key))?;
            self.tape.by_key.get_key_value(&entry.key)
        })?;
        if request.is_read() {
            self.next_read(key, candidates)
        } else {
            self.likest_write(request, candidates)
        }
    }

    fn differs_by_new_names(&self, recorded: &Key, live: &Key) -> bool {
        let is_same = |(old, new): (&String, &String)| {
            old == new || (names::look_generated(old, new) && self.may_stand_for(old, new))
        };
        recorded.verb == live.verb
            && recorded.address.len() == live.address.len()
            && recorded.asked.keys().eq(live.asked.keys())
            && recorded.words().zip(live.words()).all(is_same)
    }

    fn next_read(&self, key: &Key, candidates: &[usize]) -> Option<usize> {
        let writes = self.tape.writes_about(key);
        let from = writes.iter().rfind(|write| self.played.contains(write)).map_or(0, |write| write + 1);
        let until = writes.range(from..).next().copied().unwrap_or(usize::MAX);
        let ahead = &candidates[candidates.partition_point(|index| *index < from)..];
        let current = &ahead[..ahead.partition_point(|index| *index < until)];
        let unplayed = current.iter().find(|index| !self.played.contains(index));
        unplayed.or(current.last()).or(ahead.first()).or(candidates.last()).copied()
    }

    /// Of equally like writes, the first that is unplayed, or else the last.
    fn likest_write(&self, request: &Request, candidates: &[usize]) -> Option<usize> {
        let sent = fields::of_request(request);
        let rank = |index: &usize| {
            let recorded = &self.tape.entries[*index].fields;
            let shared = recorded.iter().filter(|(name, value)| sent.get(*name) == Some(value)).count();
            let is_unplayed = !self.played.contains(index);
            let is_repeat = *recorded == sent;
            (is_repeat, is_unplayed, shared, if is_unplayed { usize::MAX - index } else { *index })
        };
        candidates.iter().copied().max_by_key(rank)
    }
}
