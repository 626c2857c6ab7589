//! The thread that decides when the clock may jump, and how far.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use nix::unistd::gettid;

use super::threads::{self, Threads, Wait};
use super::vdso::{Shifted, Site};
use super::{Clock, Role};
use crate::sandbox::processes::{ids_in, parent, status_field};

/// The pause between looks grows from the first to the second while there is nothing to skip.
const PAUSE: (Duration, Duration) = (Duration::from_micros(50), Duration::from_millis(8));
/// Each look costs a wake-up, so the first after a jump waits half as long as the last jump kept the provider busy, up to this.
const LONGEST_FIRST_PAUSE: Duration = Duration::from_millis(2);
/// Calls come in quick rows. For this long after one, it is cheaper to keep looking than to be woken by the next.
const ROW_OF_CALLS: Duration = Duration::from_millis(100);
/// Most calls end sooner than this, and looking at their threads would only cost time.
const SHORT_CALL: Duration = Duration::from_millis(4);
/// A jump may land this far past a timer, which spares a round of waking for the remainder.
const SLACK: Duration = Duration::from_millis(5);

/// What a look at the threads has led to.
enum Look {
    Jumped,
    /// A jump may follow at once.
    Nearer,
    Busy,
}

impl Look {
    fn nearer_if(is_nearer: bool) -> Self {
        if is_nearer { Self::Nearer } else { Self::Busy }
    }
}

struct Process {
    role: Role,
    threads: Threads,
    shifted: Option<Shifted>,
}

struct Jumper {
    site: Site,
    processes: BTreeMap<u32, Process>,
    /// For each other process seen, whether a watched one started it.
    strangers: HashMap<u32, bool>,
    /// The thread that was last found busy or napping, which is likely to be so still.
    suspect: Option<(u32, u32)>,
    /// Every timed wait began after this, because the waiters were woken then.
    woken: Instant,
    own_thread: u32,
}

/// Runs until the clock cannot go on, and says why.
pub(super) fn drive(clock: &Clock) -> String {
    let site = match threads::check_support().and_then(|()| Site::find()) {
        Ok(site) => site,
        Err(reason) => return reason,
    };
    let mut jumper = Jumper {
        site,
        processes: BTreeMap::new(),
        strangers: HashMap::new(),
        suspect: None,
        woken: Instant::now(),
        own_thread: gettid().as_raw() as u32,
    };
    clock.watch(std::process::id(), Role::Bystander);
    let mut pause = PAUSE.0;
    loop {
        std::thread::sleep(pause);
        let mut state = clock.state();
        if state.calls == 0 && state.calls_since.is_some_and(|since| since.elapsed() < ROW_OF_CALLS) {
            pause = SHORT_CALL;
            continue;
        }
        while state.calls == 0 {
            state.jumper_asleep = true;
            state = clock.0.call_began.wait(state).expect("nothing panics while it holds the clock");
            state.jumper_asleep = false;
        }
        let (held, age) = (state.holds > 0, state.calls_since.map_or(SHORT_CALL, |since| since.elapsed()));
        drop(state);
        if age < SHORT_CALL {
            pause = SHORT_CALL - age + PAUSE.0;
            continue;
        }
        let since_jump = jumper.woken.elapsed();
        pause = match if held { Ok(Look::Busy) } else { jumper.step(clock) } {
            Ok(Look::Jumped) => (since_jump / 2).clamp(PAUSE.0, LONGEST_FIRST_PAUSE),
            Ok(Look::Nearer) => PAUSE.0,
            Ok(Look::Busy) => (pause * 2).min(PAUSE.1),
            Err(reason) => return reason,
        };
    }
}

/// Wakes a thread with the signal that Go uses for preemption, and otherwise ignores.
fn wake(pid: u32, tid: u32) {
    // SAFETY: the call takes only numbers, and fails harmlessly if the thread has ended.
    unsafe { libc::syscall(libc::SYS_tgkill, pid, tid, libc::SIGURG) };
}

fn is_go(pid: u32) -> bool {
    let caught = status_field(pid, "SigCgt:").and_then(|mask| u64::from_str_radix(&mask, 16).ok());
    caught.is_some_and(|mask| mask & 1 << (libc::SIGURG - 1) != 0)
}

/// Before 0.15, Terraform runs provisioners in a copy of itself, which idles for the rest of the command.
fn hosts_provisioners(pid: u32) -> bool {
    let arguments = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    arguments.split(|byte| *byte == 0).nth(1) == Some(b"internal-plugin")
}

impl Jumper {
    /// Jumps if it may.
    fn step(&mut self, clock: &Clock) -> Result<Look, String> {
        let suspect = self.suspect.and_then(|(pid, tid)| self.processes.get(&pid)?.threads.0.get(&tid));
        match (suspect.and_then(|thread| thread.wait().ok()), self.suspect) {
            (Some(Wait::Busy), _) => return Ok(Look::Busy),
            (Some(Wait::Napping), Some((pid, tid))) if self.processes[&pid].shifted.is_some() => {
                wake(pid, tid);
                return Ok(Look::Nearer);
            }
            _ => {}
        }
        for (&pid, &role) in &clock.state().processes {
            self.processes.entry(pid).or_insert(Process { role, threads: Threads::default(), shifted: None });
        }
        let (mut waiting, mut timed) = (Vec::new(), Vec::new());
        // The providers are the latest processes, and the likeliest to be busy.
        for (&pid, process) in self.processes.iter().rev() {
            for (&tid, thread) in process.threads.0.iter().filter(|(tid, _)| **tid != self.own_thread) {
                let wait = thread.wait();
                waiting.extend(wait.iter().map(|wait| (thread, *wait)));
                match wait {
                    Ok(Wait::Untimed) => {}
                    Ok(wait @ (Wait::Futex(_) | Wait::Poll(_))) => {
                        if process.role == Role::Provider {
                            timed.push((pid, tid, wait));
                        }
                    }
                    Ok(Wait::Napping) if process.shifted.is_some() => {
                        self.suspect = Some((pid, tid));
                        wake(pid, tid);
                        return Ok(Look::Nearer);
                    }
                    Ok(Wait::Busy | Wait::Napping) => {
                        self.suspect = Some((pid, tid));
                        return Ok(Look::nearer_if(tid == pid && self.forget_ended(clock, pid)));
                    }
                    Err(cause)
                        if cause.kind() == std::io::ErrorKind::PermissionDenied && parent(pid).is_some() =>
                    {
                        return Err(format!("this machine forbids looking into child processes ({cause})"));
                    }
                    Err(_) => return Ok(Look::nearer_if(self.refresh(clock))),
                }
            }
        }
        // Each thread is looked at twice more. If none has run or been woken in between, there was an instant at
        // which all were waiting, and so nothing was on its way from one to another.
        let progress = Vec::from_iter(waiting.iter().map(|(thread, _)| thread.progress()));
        let unchanged = waiting.iter().zip(progress).all(|((thread, wait), before)| {
            thread.wait().is_ok_and(|now| now == *wait) && thread.progress() == before
        });
        self.suspect = None;
        if !unchanged || self.refresh(clock) || self.a_child_runs(clock) || clock.state().holds > 0 {
            return Ok(Look::Busy);
        }
        Ok(if self.jump(clock, &timed)? { Look::Jumped } else { Look::Busy })
    }

    fn jump(&mut self, clock: &Clock, timed: &[(u32, u32, Wait)]) -> Result<bool, String> {
        for (&pid, process) in &mut self.processes {
            if process.role == Role::Provider && process.shifted.is_none() {
                let patch = if is_go(pid) {
                    Shifted::install(pid, self.site)
                        .map_err(|cause| format!("cannot patch a provider ({cause})"))
                } else {
                    Err("a provider is not a Go program".into())
                };
                match patch {
                    Ok(shifted) => process.shifted = Some(shifted),
                    Err(_) if parent(pid).is_none() => return Ok(false),
                    Err(reason) => return Err(reason),
                }
            }
        }
        let timeout = |&(pid, _, wait): &(u32, u32, Wait)| match (wait, &self.processes[&pid].shifted) {
            (Wait::Futex(address), Some(shifted)) => shifted.timespec(address).unwrap_or_default(),
            (Wait::Poll(timeout), _) => timeout,
            _ => Duration::ZERO,
        };
        // /proc shows how long a wait was to be, not how much of it is left.
        let already_waited = self.woken.elapsed().saturating_sub(SLACK);
        let providers = timed.iter().map(timeout).min().map(|timeout| timeout.saturating_sub(already_waited));
        let now = clock.now();
        let own = clock.state().timers.first().map(|(deadline, _)| deadline.saturating_sub(now));
        let Some(by) = providers.into_iter().chain(own).min() else { return Ok(false) };

        for shifted in self.processes.values_mut().filter_map(|process| process.shifted.as_mut()) {
            // This fails only for a process that has just ended.
            let _ = shifted.advance(by);
        }
        clock.state().skipped += by;
        self.woken = Instant::now();
        for &(pid, tid, _) in timed {
            wake(pid, tid);
        }
        clock.0.jumped.notify_waiters();
        Ok(true)
    }

    /// A process that has ended but is not yet reaped looks busy for ever. Its sockets close only with its
    /// last thread.
    fn forget_ended(&mut self, clock: &Clock, pid: u32) -> bool {
        let ended = parent(pid).is_none() && ids_in(&format!("/proc/{pid}/task")).len() <= 1;
        if ended {
            self.processes.remove(&pid);
            clock.state().processes.remove(&pid);
        }
        ended
    }

    /// Catches up with threads and processes that have begun or ended, and says whether there were any.
    fn refresh(&mut self, clock: &Clock) -> bool {
        let mut changed = false;
        self.processes.retain(|pid, process| {
            changed |= process.threads.refresh(*pid);
            if process.threads.0.is_empty() {
                clock.state().processes.remove(pid);
            }
            !process.threads.0.is_empty()
        });
        changed || clock.state().processes.len() != self.processes.len()
    }

    /// Whether a provider or the CLI has a child that is not watched, such as a credential plugin or a
    /// provisioner. Such a child lives in real time, whatever it waits for.
    fn a_child_runs(&mut self, clock: &Clock) -> bool {
        let pids = ids_in("/proc");
        self.strangers.retain(|pid, _| pids.contains(pid));
        let own = std::process::id();
        let watched = |pid: &u32| self.processes.contains_key(pid);
        let is_child = |pid| parent(pid).is_some_and(|parent| parent != own && watched(&parent));
        let child = pids.iter().filter(|pid| !watched(pid)).find(|&&pid| {
            // One that was no child when first seen never becomes one.
            *self
                .strangers
                .entry(pid)
                .and_modify(|was| *was = *was && is_child(pid))
                .or_insert_with(|| is_child(pid))
        });
        for pid in child.iter().filter(|pid| hosts_provisioners(***pid)) {
            clock.watch(**pid, Role::Bystander);
        }
        child.is_some()
    }
}
