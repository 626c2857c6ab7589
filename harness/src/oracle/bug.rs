//! The one finding that a report or a bisection is about, and how to know it again.

use regex::Regex;

use super::Finding;
use super::outcome::Outcome;
use crate::scenario::{Expect, Kind, Scenario};
use crate::trace::Binary;

/// Knows a finding in any build of the provider.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Bug {
    pub step: String,
    pub expect: Expect,
}

impl Bug {
    /// The scenario's own `expect`, if it has one that tells this finding from others.
    pub fn of(finding: &Finding, scenario: &Scenario) -> Self {
        let step = scenario.steps.iter().filter(|step| step.name == finding.step);
        let stated =
            step.flat_map(|step| &step.expects).find(|it| it.matches.is_some() && it.is_finding(finding));
        let whole = || format!("^{}$", regex::escape(&finding.signature));
        let derived =
            || Expect::of(finding.kind, Some(finding.lasting_pattern.clone().unwrap_or_else(whole)));
        Self { step: finding.step.clone(), expect: stated.cloned().unwrap_or_else(derived) }
    }

    /// The last finding that the scenario expects, or with none the last error. Earlier ones lead up to it.
    pub fn expected(scenario: &Scenario) -> Option<Self> {
        let all = scenario.steps.iter().rev().flat_map(|step| step.expects.iter().map(move |it| (step, it)));
        let (step, expect) = all.min_by_key(|(_, expect)| expect.kind.is_none())?;
        Some(Self { step: step.name.clone(), expect: expect.clone() })
    }
}

impl Outcome {
    /// The first finding or error whose `kind: signature` matches. Without a pattern, an expected finding comes first,
    /// and then a crash. An error comes last, and only if it is expected or a provider has given it.
    pub(crate) fn main_finding(&self, wanted: Option<&Regex>) -> Option<Finding> {
        let mut all = self.reportable();
        if let Some(wanted) = wanted {
            all.extend(self.notes().cloned());
            all.sort_by_key(|it| it.kind == Kind::Error);
            return all.into_iter().find(|it| wanted.is_match(&format!("{}: {}", it.kind, it.signature)));
        }
        let is_expected = |it: &Finding| {
            let steps = self.scenario.steps.iter().filter(|step| step.name == it.step);
            steps.flat_map(|step| &step.expects).any(|expect| expect.is_finding(it))
        };
        // Where another bug is expected, an error is only a sign that it has not come.
        let bug = Bug::expected(&self.scenario);
        let is_the_error = |it: &Finding| match &bug {
            Some(bug) => bug.step == it.step && bug.expect.is_finding(it),
            None => it.call.is_some() && it.excuse.is_none() && !self.is_met(),
        };
        all.retain(|it| it.kind != Kind::Error || is_the_error(it));
        all.into_iter().min_by_key(|it| (!is_expected(it), it.kind == Kind::Error, it.kind != Kind::Panic))
    }

    pub(crate) fn finding_of(&self, bug: &Bug) -> Option<Finding> {
        let mut all = self.reportable().into_iter().chain(self.notes().cloned());
        all.find(|it| it.step == bug.step && bug.expect.is_finding(it))
    }

    /// The binary that most likely has the bug.
    pub(crate) fn culprit(&self, finding: &Finding) -> &Binary {
        let (cli, providers) = self.trace.binaries.split_first().expect("every run has a CLI");
        let Some((_, trace, _)) = self.steps().find(|(step, ..)| step.name == finding.step) else {
            return cli;
        };
        let fixed_cli = self.scenario.cli.as_ref().is_some_and(|cli| cli.fixed_in.is_some());
        if fixed_cli || trace.stop.as_ref().is_some_and(|stop| stop.cli_dump.is_some()) {
            return cli;
        }
        let died = trace.deaths.iter().filter(|_| finding.kind == Kind::Panic).map(|death| &*death.provider);
        let named = trace
            .calls
            .iter()
            .filter(|call| call.resource_type.is_some() && call.resource_type == finding.resource_type);
        let fixed =
            self.scenario.providers.iter().filter(|it| it.fixed_in.is_some()).map(|it| &*it.source.name);
        let at = finding.exchange.map(|index| trace.traffic.exchanges[index].start);
        let at = at.or(trace.traffic.dials.first().map(|dial| dial.at));
        let asking = trace.calls.iter().rev().filter(|call| at.is_some_and(|at| call.spans(at)));
        let suspects = died.chain(named.map(|call| &*call.provider)).chain(fixed);
        suspects
            .chain(asking.chain(trace.calls.last()).map(|call| &*call.provider))
            .find_map(|name| {
                providers.iter().find(|binary| binary.name == name && trace.providers.contains(binary))
            })
            .unwrap_or(cli)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::testing::findings_of;
    use crate::trace::{Death, StepTrace};

    #[test]
    fn a_crash_is_known_again_in_another_package_and_under_other_callers() {
        let crash = |functions: &[&str]| {
            let frames =
                functions.iter().map(|name| format!("a.test/terraform-provider-a/{name}()\n\ta.go:1\n"));
            let stderr = format!("panic: x\n\ngoroutine 1 [running]:\n{}", String::from_iter(frames));
            let deaths = vec![Death { stderr, ..Death::default() }];
            findings_of(&[(Default::default(), StepTrace { deaths, ..StepTrace::default() })]).remove(0)
        };
        let bug = Bug::of(&crash(&["google.flatten", "google.read"]), &Scenario::default());
        assert!(bug.expect.is_finding(&crash(&["container.flatten"])));
        assert!(!bug.expect.is_finding(&crash(&["google.flattenAll", "google.flatten"])));
    }
}
