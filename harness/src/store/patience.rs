//! When to stop waiting for a registry, in one `init` and for the rest of the process.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::routes::Route;

/// Tells how long a command has stood still, from the size of what it writes.
#[derive(Default)]
pub(super) struct Standstill {
    size: u64,
    since: Duration,
}

impl Standstill {
    pub(super) fn length(&mut self, size: u64, elapsed: Duration) -> Duration {
        if size != self.size {
            *self = Self { size, since: elapsed };
        }
        elapsed - self.since
    }
}

/// What the last `init` on a set of routes met, if it got no answer.
enum Trouble {
    /// One slow answer may be chance, so the routes get another try.
    Silent,
    Unreachable(String),
}

static TROUBLES: Mutex<BTreeMap<Vec<Route>, Trouble>> = Mutex::new(BTreeMap::new());

fn troubles() -> MutexGuard<'static, BTreeMap<Vec<Route>, Trouble>> {
    TROUBLES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Why the process has given up on `routes`, if it has.
pub(super) fn given_up(routes: &[Route]) -> Option<String> {
    match troubles().get(routes)? {
        Trouble::Silent => None,
        Trouble::Unreachable(why) => Some(why.clone()),
    }
}

pub(super) fn note_answer(routes: &[Route]) {
    troubles().remove(routes);
}

/// The second silence in a row gives the routes up.
pub(super) fn note_silence(routes: Vec<Route>, why: &str) {
    let give_up = |trouble: &mut Trouble| *trouble = Trouble::Unreachable(why.into());
    troubles().entry(routes).and_modify(give_up).or_insert(Trouble::Silent);
}

pub(super) fn note_refusal(routes: Vec<Route>, why: &str) {
    troubles().insert(routes, Trouble::Unreachable(why.into()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_request_starts_the_wait_again() {
        let mut standstill = Standstill::default();
        let looks = [(10, 0), (10, 8), (20, 9), (20, 17), (30, 18), (30, 29)];
        let lengths = looks.map(|(size, at)| standstill.length(size, Duration::from_secs(at)).as_secs());
        assert_eq!(lengths, [0, 8, 0, 8, 0, 11]);
    }

    #[test]
    fn only_two_silences_with_no_answer_between_them_give_a_registry_up() {
        let routes = vec![Route::NetworkMirror("https://slow.test/".into())];
        note_silence(routes.clone(), "first");
        note_answer(&routes);
        note_silence(routes.clone(), "second");
        assert_eq!(given_up(&routes), None);
        note_silence(routes.clone(), "third");
        assert_eq!(given_up(&routes).unwrap(), "third");
    }
}
