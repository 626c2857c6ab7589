//! What a provider's errors tell of an API that nothing describes.

use std::sync::LazyLock;

use regex::Regex;

use crate::cloud::guessed::Guessed;
use crate::cloud::model::learnt::Learnt;
use crate::trace::{Action, Call, Exchange};

/// The statuses of a success, in the order in which they are tried.
const SUCCESSES: [u16; 4] = [200, 201, 202, 204];

/// The operation that a failed call tells of, and what it tells. `exchanges` are the guessed ones that succeeded.
fn lesson<'a>(call: &Call, exchanges: &[&'a Exchange]) -> Option<(&'a str, Learnt)> {
    static EXISTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)already exists|needs to be imported").expect("valid"));
    static STATUS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)(?:status ?(?:code)?|response code|but got|got)[ =:(]+(20[0-2])\b").expect("valid")
    });
    static AWAITED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:wanted target|state to become) '([\w-]+)").expect("valid"));
    let (error, last) = (call.errors.join("\n"), *exchanges.last()?);
    if EXISTS.is_match(&error) && call.action == Some(Action::Create) {
        let reads = || exchanges.iter().copied().filter(|it| it.is_read());
        let quoted = reads().filter(|it| error.to_lowercase().contains(&it.request.path.to_lowercase()));
        let check = quoted.max_by_key(|it| it.request.path.len()).or(reads().next_back())?;
        let checked_by = call.resource_type.iter().cloned().collect();
        return Some((&check.operation, Learnt { checked_by, ..Learnt::default() }));
    }
    if let Some(awaited) = AWAITED.captures(&error).filter(|_| call.action != Some(Action::Delete)) {
        return Some((&last.operation, Learnt { state: Some(awaited[1].into()), ..Learnt::default() }));
    }
    let refused = STATUS.captures(&error)?[1].parse().ok().filter(|it| last.status() == Some(*it))?;
    let status = SUCCESSES.into_iter().find(|next| *next > refused).filter(|_| last.request.method != "GET");
    Some((&last.operation, Learnt { status, ..Learnt::default() }))
}

/// Learns from a call that has failed with no fault.
pub(super) fn learn(guessed: &mut Guessed, call: &Call, exchanges: &[Exchange]) {
    let served = exchanges.iter().filter(|it| it.is_guessed() && it.reply.as_ref().is_some_and(|it| it.is_success()));
    let Some((operation, learnt)) = lesson(call, &Vec::from_iter(served)) else { return };
    // Two calls may wait for different states, and the first is the create's.
    if learnt.state.is_none() || guessed.get(operation).is_none_or(|known| known.state.is_none()) {
        guessed.learn(operation, &learnt);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::base::http::{Reply, Request};
    use crate::trace::{GUESSED, Server};

    fn learnt(error: &str, requests: &[&str]) -> Value {
        let exchange = |operation: &&str| {
            let (method, path) = operation.split_once(' ').unwrap();
            Exchange {
                request: Request::new(method, &format!("https://api.test{path}"), ""),
                operation: operation.to_string(),
                served_by: Server::Derived { service: GUESSED.into(), only_asks: method == "GET", takes_over: false },
                reply: Some(Reply::empty(200)),
                ..Exchange::default()
            }
        };
        let (action, resource_type) = (Some(Action::Create), Some("x_b".into()));
        let (call, mut guessed) = (Call { action, resource_type, errors: vec![error.into()], ..Call::default() }, Guessed::default());
        learn(&mut guessed, &call, &Vec::from_iter(requests.iter().map(exchange)));
        json!(guessed.take_news())
    }

    #[test]
    fn an_error_tells_which_read_is_a_check_which_status_is_wrong_and_which_state_is_awaited() {
        let exists = "A resource with the ID \"/a/1/b/2\" already exists";
        assert_eq!(learnt(exists, &["GET /a/1", "GET /a/1/b/2", "GET /c"]), json!({"GET /a/1/b/2": {"checked_by": ["x_b"]}}));
        assert_eq!(learnt("unexpected status 200 (200 OK)", &["GET /a", "PUT /a"]), json!({"PUT /a": {"status": 201}}));
        assert_eq!(learnt("unexpected state 'active', wanted target 'up'", &["GET /a"]), json!({"GET /a": {"state": "up"}}));
    }

    #[test]
    fn any_other_error_tells_nothing() {
        for error in ["size must be below 200", "unexpected status 201", "unexpected status 404"] {
            assert_eq!(learnt(error, &["PUT /a"]), json!({}), "{error}");
        }
    }
}
