//! One virtual clock for the whole sandbox. It runs at the real rate, and jumps to the next timer whenever
//! a provider call is in flight and every process is only waiting.

mod jumper;
mod threads;
mod vdso;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tokio::sync::Notify;

/// What the clock does with a process.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Lives in virtual time.
    Provider,
    /// Lives in real time, and must be idle for a jump. So must any child that it starts, by being gone.
    Bystander,
}

#[derive(Clone)]
pub(crate) struct Clock(Arc<Shared>);

struct Shared {
    started: Instant,
    state: Mutex<State>,
    call_began: Condvar,
    jumped: Notify,
}

#[derive(Default)]
struct State {
    skipped: Duration,
    processes: BTreeMap<u32, Role>,
    /// Deadlines of the sandbox's own sleeps, each with a number that tells equal ones apart.
    timers: BTreeSet<(Duration, u64)>,
    next_timer: u64,
    calls: usize,
    /// When there last was none.
    calls_since: Option<Instant>,
    holds: usize,
    jumper_asleep: bool,
    /// Why the clock no longer jumps, if it does not.
    failure: Option<String>,
}

/// Undoes something when dropped.
#[must_use]
pub(crate) struct Guard(Clock, Undo);

enum Undo {
    Call,
    Hold,
    Timer((Duration, u64)),
}

impl Drop for Guard {
    fn drop(&mut self) {
        let mut state = self.0.state();
        match &self.1 {
            Undo::Call => state.calls -= 1,
            Undo::Hold => state.holds -= 1,
            Undo::Timer(timer) => drop(state.timers.remove(timer)),
        }
    }
}

/// Why this machine cannot run the virtual clock, if it cannot.
pub(crate) fn unavailable() -> Option<String> {
    vdso::Site::find().and_then(|_| threads::check_support()).err()
}

impl Clock {
    /// A clock that never jumps.
    pub fn real() -> Self {
        let state = Mutex::default();
        Self(Arc::new(Shared {
            started: Instant::now(),
            state,
            call_began: Condvar::new(),
            jumped: Notify::new(),
        }))
    }

    pub fn jumping() -> Self {
        let clock = Self::real();
        let driven = clock.clone();
        std::thread::spawn(move || {
            let failure = jumper::drive(&driven);
            driven.state().failure = Some(failure);
        });
        clock
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().expect("nothing panics while it holds the clock")
    }

    pub fn now(&self) -> Duration {
        self.0.started.elapsed() + self.state().skipped
    }

    /// Why the clock fell back to real time, if it did.
    pub fn failure(&self) -> Option<String> {
        self.state().failure.clone()
    }

    pub async fn sleep(&self, duration: Duration) {
        let deadline = self.now().saturating_add(duration);
        let _timer = {
            let mut state = self.state();
            state.next_timer += 1;
            let timer = (deadline, state.next_timer);
            state.timers.insert(timer);
            Guard(self.clone(), Undo::Timer(timer))
        };
        loop {
            let jumped = self.0.jumped.notified();
            let left = deadline.saturating_sub(self.now());
            if left.is_zero() || tokio::time::timeout(left, jumped).await.is_err() {
                return;
            }
        }
    }

    /// Watches a process until it ends.
    pub fn watch(&self, pid: u32, role: Role) {
        self.state().processes.insert(pid, role);
    }

    /// Marks a provider call as in flight. Without one there is nobody to jump for.
    pub fn call(&self) -> Guard {
        let mut state = self.state();
        if state.calls == 0 {
            state.calls_since = Some(Instant::now());
        }
        state.calls += 1;
        if state.jumper_asleep {
            self.0.call_began.notify_one();
        }
        Guard(self.clone(), Undo::Call)
    }

    /// Forbids jumps while something takes real time.
    pub fn hold(&self) -> Guard {
        self.state().holds += 1;
        Guard(self.clone(), Undo::Hold)
    }
}
