//! The run with no tap and no clock, which shows that a finding is not provoke's doing.

use std::time::Duration;

use crate::base::error::Result;
use crate::oracle::outcome::Outcome;
use crate::oracle::{Finding, show_time};
use crate::run::drive::drive;
use crate::scenario::{Kind, Options, Scenario};
use crate::store::Store;
use crate::trace::Limit;

pub(super) struct Plain {
    pub outcome: Outcome,
    /// The real time that each step may take.
    limit: Duration,
}

impl Plain {
    pub fn run(scenario: &Scenario, options: &Options, store: &Store, limit: Duration) -> Result<Self> {
        let mut scenario = scenario.clone();
        for step in &mut scenario.steps {
            let stated = &mut step.budget.stop_after_real_time;
            *stated = Some(stated.map_or(limit, |stated| stated.min(limit)));
        }
        if let Some(scale) = &mut scenario.scale {
            scale.sizes.drain(..scale.sizes.len().saturating_sub(1));
        }
        let options = Options { plain: true, debug_log: true, ..options.clone() };
        Ok(Self { outcome: drive(&scenario, &options, store, &())?, limit })
    }

    /// Whether it showed `finding`, a finding of `tapped`, and what it did in a sentence.
    pub fn verdict(&self, finding: &Finding, tapped: &Outcome) -> (bool, String) {
        let Some((step, trace, verdict)) = self.outcome.steps().last() else {
            return (false, "did not start".into());
        };
        let all = self.outcome.reportable();
        let mut findings = all.iter().chain(&verdict.notes).filter(|it| it.step == finding.step);
        let requests = trace.traffic.exchanges.len();
        if trace.stop.as_ref().is_some_and(|stop| stop.limit == Limit::RealTime(self.limit)) {
            let (limit, name) = (show_time(self.limit), &step.name);
            let said = format!(
                "was cut short: step {name:?} was still running after {limit} of real time and {requests} \
                 requests, so the debug log ends there"
            );
            return (false, said);
        }
        // Without the tap no call is seen, and so a stall cannot name one.
        if findings.any(|it| {
            it.kind == finding.kind && (it.signature == finding.signature || it.kind == Kind::Stall)
        }) {
            return (true, "reproduced it".into());
        }
        if matches!(finding.kind, Kind::LostUpdate | Kind::Leak) {
            return (false, "cannot tell, because this finding is in values that only the tap sees".into());
        }
        let repeated =
            tapped.trace.steps.last().zip(finding.exchange).filter(|_| finding.kind == Kind::SlowPath);
        match repeated.filter(|_| step.name == finding.step) {
            Some((with_tap, index)) => {
                let operation = &with_tap.traffic.exchanges[index].operation;
                let [plain, tapped] = [trace, with_tap].map(|trace| {
                    trace.traffic.exchanges.iter().filter(|it| it.operation == *operation).count()
                });
                (
                    plain >= tapped,
                    format!("made the request {operation} {plain} times, against {tapped} with the tap"),
                )
            }
            None => (false, "did not reproduce it".into()),
        }
    }
}
