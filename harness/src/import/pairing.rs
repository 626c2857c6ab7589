//! Finds the request that each reply answers. Most logs do not say, and providers make requests in parallel.

use std::cmp::Reverse;
use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use super::message::{Labelled, Message};
use crate::base::http::{Reply, Request, header};
use crate::gateway::recording::fields::{self, Fields};
use crate::trace::Exchange;

const MOST_OPEN: usize = 256;
const MOST_OPEN_BYTES: usize = 16 << 20;
/// A request that this many later ones have overtaken has failed, and would take others' replies.
const PATIENCE: u32 = 50;

struct Open {
    label: String,
    number: u64,
    request: Request,
    overtaken: u32,
}

#[derive(Default)]
pub(super) struct Pairing {
    open: VecDeque<Open>,
    requests: u64,
}

impl Pairing {
    /// An exchange's start is its request's place in the log, in milliseconds.
    pub fn push(&mut self, Labelled { label, message }: Labelled) -> Option<Exchange> {
        let reply = match message {
            Message::Reply(reply) => reply,
            Message::Request(request) => {
                self.open.push_back(Open { label, number: self.requests, request, overtaken: 0 });
                self.requests += 1;
                let size = |open: &Open| open.request.body.len() + open.request.headers.len() * 200;
                while self.open.len() > MOST_OPEN
                    || self.open.iter().map(size).sum::<usize>() > MOST_OPEN_BYTES
                {
                    self.open.pop_front();
                }
                return None;
            }
        };
        let candidates: Vec<usize> =
            (0..self.open.len()).filter(|at| self.open[*at].label == label).collect();
        let chosen = match candidates[..] {
            [only] => only,
            _ => {
                let got = fields::of_body(&reply.body);
                let rank = |at: &usize| (likeness(&self.open[*at].request, &reply, &got), Reverse(*at));
                candidates.iter().copied().max_by_key(rank)?
            }
        };
        let Open { number, request, .. } = self.open.remove(chosen)?;
        for at in candidates.iter().filter(|at| **at < chosen) {
            self.open[*at].overtaken += 1;
        }
        self.open.retain(|open| open.overtaken < PATIENCE);
        let start = Duration::from_millis(number);
        Some(Exchange {
            operation: request.describe(),
            request,
            reply: Some(reply),
            start,
            end: start,
            ..Exchange::default()
        })
    }
}

/// How well a reply, whose body holds `got`, suits a request. Only the order of the values has a meaning.
fn likeness(request: &Request, reply: &Reply, got: &Fields) -> (bool, bool, bool, usize) {
    let (segments, is_read) = (fields::segments(request), request.is_read());
    let suits_method = !(is_read && matches!(reply.status, 201 | 202 | 204));
    // Deeper fields name other objects.
    let own = || got.iter().filter(|(pointer, _)| pointer.matches('/').count() <= 2);
    let tail = format!("/{}", segments[segments.len().saturating_sub(2)..].join("/"));
    let links = own().filter(|(pointer, _)| ["href", "selfLink", "self", "id"].contains(&last_part(pointer)));
    let links_here = links.map(|(_, link)| link.as_str()).any(|link| link.ends_with(&tail));
    let mut names = own().filter(|(pointer, _)| ["id", "name"].contains(&last_part(pointer)));
    let names_it = names.any(|(_, name)| segments.last().is_some_and(|last| last == last_part(name)));
    let sent = fields::of_request(request);
    let values = got.values().map(String::as_str).chain(header(&reply.headers, "location"));
    let words: HashSet<&str> =
        values.flat_map(|value| value.split(['/', '"', '\'', ' ']).chain([value])).collect();
    let echoed = sent.values().chain(&segments).filter(|value| words.contains(value.as_str())).count();
    (suits_method, links_here, names_it, echoed)
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn replies_that_overtake_each_other_find_their_own_requests() {
        let exchanges = [
            ("GET", "/k8s/1", "", 200, json!({"id": "1"})),
            ("GET", "/k8s/1/pools/2", "", 200, json!({"id": "2", "properties": {"cluster": "1"}})),
            ("GET", "/requests/7/status", "", 200, json!({"href": "https://api.test/requests/7/status"})),
            ("GET", "/k8s/3", "", 404, json!({"message": "cluster '3' is unknown"})),
            ("POST", "/k8s", r#"{"name":"a"}"#, 202, json!({"id": "4", "name": "a"})),
            ("POST", "/k8s", r#"{"name":"b"}"#, 202, json!({"id": "5", "name": "b"})),
        ];
        let mut pairing = Pairing::default();
        let mut push = |message| pairing.push(Labelled { label: String::new(), message });
        for (method, path, body, ..) in &exchanges {
            push(Message::Request(Request::new(method, path, *body)));
        }
        for (number, (.., status, body)) in exchanges.iter().enumerate().rev() {
            let exchange = push(Message::Reply(Reply::json(*status, body))).unwrap();
            assert_eq!(exchange.start, Duration::from_millis(number as u64), "{body}");
        }
    }
}
