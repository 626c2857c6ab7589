//! What a provider's errors tell of an API that nothing describes.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::cloud::catalogue::Catalogue;
use crate::cloud::model::learnt::Learnt;
use crate::gateway::{edit, thinness};
use crate::trace::{Action, Call, Exchange};

/// The statuses of a success, in the order in which they are tried.
const SUCCESSES: [u16; 4] = [200, 201, 202, 204];
/// How many reads one round of a wait is taken to make at most.
const POLLED: usize = 2;
/// A shorter value turns up in an error by chance.
const SHORTEST_TELLING: usize = 8;

/// A call that has failed with no fault.
struct Failure<'a> {
    call: &'a Call,
    error: String,
    /// The guessed ones that have succeeded, the last first.
    exchanges: Vec<&'a Exchange>,
    catalogue: &'a Catalogue,
}

type Lesson<'a> = Option<(&'a Exchange, Learnt)>;

impl<'a> Failure<'a> {
    /// A create has found its object, because that was presumed.
    fn check(&self) -> Lesson<'a> {
        let error = self.error.to_lowercase();
        if self.call.action != Some(Action::Create) || !error.contains("already exists") {
            return None;
        }
        let reads = || self.exchanges.iter().copied().filter(|it| it.is_read());
        let quoted = reads().filter(|it| error.contains(&it.request.path.to_lowercase()));
        let check = quoted.max_by_key(|it| it.request.path.len()).or(reads().next())?;
        Some((
            check,
            Learnt { checked_by: self.call.resource_type.iter().cloned().collect(), ..Learnt::default() },
        ))
    }

    /// One wait may read several objects. An operation keeps the first state that it learns, which is the create's.
    fn state(&self) -> Lesson<'a> {
        static AWAITED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?:wanted target|to become) '([\w-]+)|to become (\w+)$").expect("valid")
        });
        let found = AWAITED.captures(&self.error).filter(|_| self.call.action != Some(Action::Delete))?;
        let is_open = |it: &&Exchange| {
            self.catalogue.guessed().get(&it.operation).is_none_or(|known| known.state.is_none())
        };
        let polled =
            self.exchanges.iter().copied().take_while(|it| it.is_read()).take(POLLED).find(is_open)?;
        Some((
            polled,
            Learnt { state: Some(found.get(1).or(found.get(2))?.as_str().into()), ..Learnt::default() },
        ))
    }

    fn status(&self) -> Lesson<'a> {
        static STATUS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)(?:status ?(?:code)?|response code|got)[ =:(]+(20[0-2])\b").expect("valid")
        });
        let last = *self.exchanges.first().filter(|it| it.request.method != "GET")?;
        // Some clients give the status with every error, also where it is the body that they cannot take.
        if self.error.contains("unmarshalling") {
            return None;
        }
        let refused =
            STATUS.captures(&self.error)?[1].parse().ok().filter(|it| last.status() == Some(*it))?;
        Some((
            last,
            Learnt { status: SUCCESSES.into_iter().find(|next| *next > refused), ..Learnt::default() },
        ))
    }

    fn need(&self) -> Lesson<'a> {
        static LACKING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)(\w+)`? (?:was|is) (?:nil|empty)|\bnil (?:or \w+ )?`?(\w+)").expect("valid")
        });
        let found = LACKING.captures(&self.error)?;
        let ending = format!(".{}", found.get(1).or(found.get(2))?.as_str().to_lowercase());
        self.exchanges.iter().find_map(|exchange| {
            let absent = thinness::fillings(exchange, self.catalogue);
            let lacking = absent.iter().find(|edit| edit.path.to_lowercase().ends_with(&ending))?;
            Some((*exchange, Learnt::needing(&lacking.path)))
        })
    }

    /// The error names a field that does not decode, or quotes a value that the provider has not sent itself.
    fn refusal(&self) -> Lesson<'a> {
        static UNDECODED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"into Go struct field \S*?(\w+) of type").expect("valid"));
        static PARSING: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?i)pars|invalid|illegal|decod|unmarshal").expect("valid"));
        let last = *self.exchanges.first().filter(|_| PARSING.is_match(&self.error))?;
        if let Some(found) = UNDECODED.captures(&self.error) {
            return Some((last, Learnt { refuses: [found[1].into()].into(), ..Learnt::default() }));
        }
        let sent = String::from_iter(
            self.exchanges.iter().map(|it| it.request.url() + &String::from_utf8_lossy(&it.request.body)),
        );
        let (mut refuses, mut values) = (BTreeSet::new(), BTreeSet::new());
        edit::walk("$", &edit::document(&last.reply.as_ref()?.body)?, None, &mut |path, value, _| {
            if let Some(text) = value
                .as_str()
                .filter(|it| it.len() >= SHORTEST_TELLING && self.error.contains(it) && !sent.contains(it))
            {
                refuses.extend(
                    path.rsplit('.').next().and_then(|name| name.split('[').next()).map(String::from),
                );
                values.insert(text.to_string());
            }
        });
        // An error that quotes the whole reply blames no value.
        (values.len() == 1 && !refuses.contains("id"))
            .then(|| (last, Learnt { refuses, ..Learnt::default() }))
    }
}

pub(super) fn learn(catalogue: &Catalogue, call: &Call, exchanges: &[Exchange]) {
    let has_served = |it: &&Exchange| it.is_guessed() && it.reply.as_ref().is_some_and(|it| it.is_success());
    let exchanges = Vec::from_iter(exchanges.iter().rev().filter(has_served));
    if exchanges.is_empty() {
        return;
    }
    let failure = Failure { call, error: call.errors.join("\n"), exchanges, catalogue };
    let lessons = [Failure::check, Failure::state, Failure::status, Failure::need, Failure::refusal];
    if let Some((exchange, learnt)) = lessons.iter().find_map(|lesson| lesson(&failure)) {
        catalogue.guessed().learn(&exchange.operation, &learnt);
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
                served_by: Server::Derived {
                    service: GUESSED.into(),
                    only_asks: method == "GET",
                    takes_over: false,
                },
                reply: Some(Reply::json(200, &json!({"born": "2026-01-01T00:00:00Z"}))),
                ..Exchange::default()
            }
        };
        let (action, resource_type) = (Some(Action::Create), Some("x_b".into()));
        let (call, catalogue) = (
            Call { action, resource_type, errors: vec![error.into()], ..Call::default() },
            Catalogue::default(),
        );
        let shaped = Learnt { reply: json!({"vaultUri": "string"}), ..Learnt::default() };
        catalogue.guessed().hear([(&"GET /vault".into(), &shaped.into())]);
        learn(&catalogue, &call, &Vec::from_iter(requests.iter().map(exchange)));
        json!(catalogue.guessed().take_news())
    }

    #[test]
    fn an_error_tells_which_read_is_a_check_which_status_is_wrong_and_which_state_is_awaited() {
        let exists = "A resource with the ID \"/a/1/b/2\" already exists";
        assert_eq!(
            learnt(exists, &["GET /a/1", "GET /a/1/b/2", "GET /c"]),
            json!({"GET /a/1/b/2": {"checked_by": ["x_b"]}})
        );
        assert_eq!(
            learnt("unexpected status 200 (200 OK)", &["GET /a", "PUT /a"]),
            json!({"PUT /a": {"status": 201}})
        );
        assert_eq!(
            learnt("unexpected state 'active', wanted target 'up'", &["GET /a"]),
            json!({"GET /a": {"state": "up"}})
        );
    }

    #[test]
    fn a_field_that_was_nil_is_needed_in_the_reply_that_has_it() {
        let news = learnt("`properties.VaultUri` was nil", &["GET /vault", "GET /a"]);
        assert_eq!(news["GET /vault"]["needs"], json!(["vaultUri"]));
    }

    #[test]
    fn a_made_up_value_that_does_not_decode_is_left_out() {
        for error in [
            "parsing time \"2026-01-01T00:00:00Z\"",
            "cannot unmarshal string into Go struct field User.born of type int",
        ] {
            assert_eq!(learnt(error, &["GET /user"]), json!({"GET /user": {"refuses": ["born"]}}));
        }
    }

    #[test]
    fn any_other_error_tells_nothing() {
        for error in ["size must be below 200", "unexpected status 201", "unexpected status 404"] {
            assert_eq!(learnt(error, &["PUT /a"]), json!({}), "{error}");
        }
    }
}
