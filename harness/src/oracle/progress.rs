//! Tells a request that brings nothing new from one that shows progress.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use regex::bytes::{Captures, Regex};

use crate::trace::Exchange;

/// More equal replies in a row than any healthy change gives.
const REPEATS: usize = 4;
/// A call that gives up sooner has lost no time worth telling.
pub(super) const LEAST_LOST: Duration = Duration::from_secs(10);
/// More requests for one operation than a call makes as it reads through a list.
const ENDLESS: usize = 1000;

/// One request that brings nothing new: its last run of equal replies, or its wait for any.
pub(super) struct PollLoop<'a> {
    /// The position of its last exchange.
    pub last: usize,
    pub exchange: &'a Exchange,
    pub count: usize,
    start: Duration,
    end: Duration,
}

impl PollLoop<'_> {
    pub fn lost(&self) -> Duration {
        self.end - self.start
    }
}

/// A JSON, XML or form body without the fields that are new in every message, by their names.
fn without_stamps(body: &[u8]) -> Cow<'_, [u8]> {
    static STAMP: LazyLock<Regex> = LazyLock::new(|| {
        let names = "(?:request|trace|correlation)[_-]?id|etag|token|nonce|resourceVersion|timestamp";
        Regex::new(&format!(r#"(?i-u)(?:{names})"?\s*[:>=]\s*(?:"(?:\\.|[^"\\])*"|[^"<,&}}\s]*)"#))
            .expect("valid")
    });
    STAMP.replace_all(body, b"")
}

/// Also without whatever looks like an id or a time, under any name. States and counts are left.
fn news(body: &[u8]) -> Vec<u8> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\w[\w:.+/-]{7,}").expect("valid"));
    let unless_an_id = |word: &Captures| match word[0].iter().any(u8::is_ascii_digit) {
        true => Vec::new(),
        false => word[0].to_vec(),
    };
    WORD.replace_all(&without_stamps(body), unless_an_id).into_owned()
}

fn has_news(earlier: &Exchange, later: &Exchange) -> bool {
    match (&earlier.reply, &later.reply) {
        // The last of the repeats may be cut short by the timeout itself.
        (_, None) => false,
        _ if earlier.digest == later.digest => false,
        // The trace leaves out a long body.
        (Some(old), Some(new)) if old.status == new.status && !new.body.is_empty() => {
            news(&old.body) != news(&new.body)
        }
        _ => true,
    }
}

fn between(exchanges: &[Exchange], from: Duration, to: Duration) -> impl Iterator<Item = (usize, &Exchange)> {
    exchanges.iter().enumerate().filter(move |(_, exchange)| (from..=to).contains(&exchange.start))
}

pub(super) fn poll_loops(exchanges: &[Exchange], from: Duration, to: Duration) -> Vec<PollLoop<'_>> {
    let mut loops: HashMap<_, PollLoop> = HashMap::new();
    for (last, exchange) in between(exchanges, from, to) {
        let mut poll_loop =
            PollLoop { last, exchange, count: 1, start: exchange.start, end: exchange.end.min(to) };
        // AWS's query and JSON APIs have one URL, and only the body says which object is asked about.
        let subject = exchange.request.call_name().map(|_| without_stamps(&exchange.request.body));
        let key = (exchange.counting_key(), subject);
        if let Some(earlier) = loops.get(&key).filter(|earlier| !has_news(earlier.exchange, exchange)) {
            (poll_loop.count, poll_loop.start) = (earlier.count + 1, earlier.start);
        }
        loops.insert(key, poll_loop);
    }
    let kept_waiting = |it: &Exchange| it.reply.is_none() || it.end.saturating_sub(it.start) >= LEAST_LOST;
    loops.into_values().filter(|it| it.count >= REPEATS || kept_waiting(it.exchange)).collect()
}

/// An operation that is called without end, each time for another URL, as for the pages of an endless list.
pub(super) fn endless_paging(exchanges: &[Exchange], from: Duration, to: Duration) -> Option<PollLoop<'_>> {
    let (last, exchange) = between(exchanges, from, to).last()?;
    let alike = || between(exchanges, from, to).filter(|(_, other)| other.operation == exchange.operation);
    let (count, start) = (alike().count(), alike().next()?.1.start);
    (count >= ENDLESS).then_some(PollLoop { last, exchange, count, start, end: to })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::testing::{exchange, seconds};

    /// How often each loop went round, in 60 polls whose request and reply have these bodies.
    fn rounds(bodies: impl Fn(u64) -> (String, String)) -> Vec<usize> {
        let poll = |n| {
            let (mut poll, (request, reply)) = (exchange("POST", "op", n), bodies(n));
            poll.digest =
                reply.bytes().fold(0, |digest: u64, byte| digest.wrapping_mul(31).wrapping_add(byte.into()));
            poll.request.body = request.into();
            poll.reply.as_mut().unwrap().body = reply.into();
            poll
        };
        let polls: Vec<Exchange> = (0..60).map(poll).collect();
        poll_loops(&polls, seconds(0), seconds(60)).iter().map(|it| it.count).collect()
    }

    #[test]
    fn an_id_or_a_time_that_changes_is_no_progress_and_a_count_is() {
        let of = |reply: &str| rounds(|n| (String::new(), reply.replace('#', &format!("{n:02}"))));
        for reply in [
            r#"{"status": "CREATING", "requestId": "r#"}"#,
            "<R><Status>creating</Status><RequestId>#</RequestId></R>",
            r#"{"status": "CREATING", "seenAt": "2026-01-01T00:00:#Z", "now": 17672256#}"#,
            r#"{"message": "busy (ref 7f3a9c1e-#)"}"#,
        ] {
            assert_eq!(of(reply), [60], "{reply}");
        }
        for reply in [r#"{"ready": 1#}"#, r#"{"message": "only # of 100 are ready"}"#] {
            assert_eq!(of(reply), [0; 0], "{reply}");
        }
    }

    #[test]
    fn two_waiters_that_share_a_url_are_two_loops() {
        let waiter = |n: u64| {
            let name = ["left", "right"][n as usize % 2];
            (format!("Action=DescribeThing&Id={name}&ClientToken={n}"), format!("<Id>{name}</Id>"))
        };
        assert_eq!(rounds(waiter), [30, 30]);
    }
}
