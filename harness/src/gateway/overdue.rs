//! Keeps a slow machine from being taken for a provider's stall.

use std::time::{Duration, Instant};

use super::{Alarm, Gateway};
use crate::base::error::Error;

/// No Kubernetes client gives up sooner than this on a server that is merely slow.
const LEAST_PATIENCE: Duration = Duration::from_secs(10);

/// A request that is with the API server, which starts and works in real time. It is dropped unanswered when
/// the client hangs up.
pub(super) struct Waiting<'a> {
    gateway: &'a Gateway,
    since: Option<Instant>,
}

impl<'a> Waiting<'a> {
    pub fn on(gateway: &'a Gateway) -> Self {
        Self { gateway, since: Some(Instant::now()) }
    }

    pub fn answered(mut self) {
        self.since = None;
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if let Some(waited) = self.since.map(|since| since.elapsed()).filter(|it| *it >= LEAST_PATIENCE) {
            let seconds = waited.as_secs();
            let error =
                Error::machine(format!("a provider gave up on the Kubernetes API server after {seconds} s"));
            self.gateway
                .raise(Alarm::Failed(error.remedy("the machine is too busy: run fewer things at once")));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::clock::Clock;
    use crate::scenario::Scenario;

    #[test]
    fn only_a_long_wait_that_the_client_ends_is_blamed_on_the_machine() {
        let gateway = Gateway::new(&Scenario::default(), Clock::real(), None).unwrap();
        let long = || Waiting { gateway: &gateway, since: Some(Instant::now() - LEAST_PATIENCE) };
        long().answered();
        assert!(gateway.alarm.borrow().is_none());
        drop(long());
        assert!(matches!(&*gateway.alarm.borrow(), Some(Alarm::Failed(error)) if error.exit_code() == 3));
    }
}
