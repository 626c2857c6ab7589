//! `leak`: the value of an attribute that the schema marks sensitive shows in the CLI's output, or in an attribute that
//! is not marked.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::wire::{MARKERS, Wire};
use super::{Driver, Evidence, Finding, blame};
use crate::base::json::{leaves, text};
use crate::scenario::Kind;
use crate::trace::transition::Secret;
use crate::trace::{Call, Instance, StepTrace};

const IN_OUTPUT: &str = "the CLI's output";

fn secrets(trace: &StepTrace) -> impl Iterator<Item = (usize, &Call, &Secret)> {
    let of_call = |(index, call)| -> Vec<(usize, &Call, &Secret)> {
        let call: &Call = call;
        call.transition.iter().flat_map(|it| &it.secrets).map(|secret| (index, call, secret)).collect()
    };
    trace.calls.iter().enumerate().flat_map(of_call)
}

pub(super) fn find(evidence: &Evidence) -> Vec<Finding> {
    let (trace, mut findings) = (evidence.trace(), Vec::<Finding>::new());
    if secrets(trace).next().is_none() {
        return findings;
    }
    let output = shown(evidence);
    for (index, call, secret) in secrets(trace) {
        let mut places = Vec::from_iter(secret.shown_in.iter().map(String::as_str));
        // The CLI prints what is not marked, so that is the cause of both.
        let is_in_attribute =
            || secrets(trace).any(|(.., other)| other.text == secret.text && !other.shown_in.is_empty());
        if output.contains(&secret.text) && !is_in_attribute() {
            places.push(IN_OUTPUT);
        }
        if places.is_empty() {
            continue;
        }
        let takers = takers(secret, call, evidence);
        for place in places {
            let resource_type = call.resource_type.clone().unwrap_or_default();
            let taker = takers.first().copied().filter(|_| place == IN_OUTPUT);
            let through = taker.map(|it| format!(", through {it}")).unwrap_or_default();
            let signature = format!("{resource_type}.{} shows in {place}{through}", secret.path);
            if findings.iter().any(|it| it.signature == signature)
                || ((place == IN_OUTPUT || is_configured(secret, evidence))
                    && is_public(secret, call, &takers, evidence))
                || is_a_guess(secret, evidence)
            {
                continue;
            }
            let seen = format!("{} is marked sensitive, and its value is in {place}", secret.path);
            findings.push(Finding {
                trigger: format!("{} is set", secret.path),
                // One attribute may show several secrets, as a kubeconfig does.
                site: if place == IN_OUTPUT { signature.clone() } else { format!("{resource_type}.{place}") },
                call: Some(index),
                resource_type: taker.map(String::from),
                excuse: excuse(call, secret, place, evidence),
                ..Finding::new(Kind::Leak, signature, vec![seen], None)
            });
        }
    }
    findings
}

/// What the CLI has printed, without what the configuration's author has it print, and without logs.
fn shown(evidence: &Evidence) -> String {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[│\s]*\d+:( |$)|\((local|remote)-exec\):|Importing from ID|Preparing import")
            .expect("valid")
    });
    let (trace, env) = (evidence.trace(), &evidence.step().env);
    let has_logs = env.keys().any(|name| name.starts_with("TF_LOG")) && !env.contains_key("TF_LOG_PATH");
    let mut lines = Vec::from_iter(trace.calls.iter().flat_map(|call| &call.errors).map(String::as_str));
    if evidence.driver == Driver::Cli && !has_logs {
        let mut is_in_outputs = false;
        for line in trace.output.lines() {
            let starts_diagnostic = ["Error: ", "Warning: "].iter().any(|start| line.contains(start));
            is_in_outputs = line.ends_with("Outputs:") || (is_in_outputs && !starts_diagnostic);
            if !is_in_outputs && !QUOTED.is_match(line) {
                lines.push(line);
            }
        }
    }
    lines.join("\n")
}

/// Whether a resource of another type has the value, and not as a secret. A secret may hold a name or a host.
fn is_public(secret: &Secret, owner: &Call, takers: &BTreeSet<&str>, evidence: &Evidence) -> bool {
    let calls = evidence.calls().filter(|call| call.errors.is_empty());
    let others = calls.filter(|it| {
        it.resource_type != owner.resource_type
            && !takers.contains(it.resource_type.as_deref().unwrap_or_default())
    });
    // A planned value does not excuse an error that quotes the secret.
    let is_in_error = evidence.calls().flat_map(|call| &call.errors).any(|it| it.contains(&secret.text));
    others.filter_map(|call| call.transition.as_ref()).any(|transition| {
        (transition.new.holds(&secret.text) || (!is_in_error && transition.planned.holds(&secret.text)))
            && transition.secrets.iter().all(|other| !other.text.contains(&secret.text))
    })
}

/// The other types that are given the secret by a reference, in an attribute that the CLI therefore hides. A provider
/// does not hear of that mark, and may copy the value elsewhere.
fn takers<'a>(secret: &Secret, owner: &Call, evidence: &Evidence<'a>) -> BTreeSet<&'a str> {
    let has_it = |it: &&Instance| {
        let mut marked = it.marked.iter().flat_map(|name| leaves(&it.attributes[name]));
        Some(&it.resource_type) != owner.resource_type.as_ref()
            && marked.any(|(_, value)| text(value).contains(&secret.text))
    };
    let is_secret_in = |resource_type: &str| {
        let own = evidence.calls().filter(|it| it.resource_type.as_deref() == Some(resource_type));
        own.filter_map(|it| it.transition.as_ref())
            .flat_map(|it| &it.secrets)
            .any(|it| it.text.contains(&secret.text))
    };
    let types = BTreeSet::from_iter(
        evidence.traces.iter().flat_map(|it| &it.state).filter(has_it).map(|it| &*it.resource_type),
    );
    types.into_iter().filter(|it| !is_secret_in(it)).collect()
}

fn is_configured(secret: &Secret, evidence: &Evidence) -> bool {
    evidence.calls().filter_map(|call| call.transition.as_ref()).any(|it| it.config.holds(&secret.text))
}

/// The fuzzer takes its guesses from errors, in which they are then bound to be.
fn is_a_guess(secret: &Secret, evidence: &Evidence) -> bool {
    evidence.driver == Driver::Executor
        && !MARKERS.iter().any(|(word, digits)| secret.text.contains(word) || secret.text.contains(digits))
        && is_configured(secret, evidence)
}

fn excuse(call: &Call, secret: &Secret, place: &str, evidence: &Evidence) -> Option<String> {
    let earlier = &evidence.traces[..evidence.traces.len() - 1];
    let is_old = earlier.iter().flat_map(secrets).any(|(_, other_call, other)| {
        (&other_call.resource_type, &other.path) == (&call.resource_type, &secret.path)
            && other.shown_in.iter().any(|it| it == place)
    });
    // The real service may never give a secret back.
    let exchanges = evidence.traces.iter().flat_map(|it| &it.traffic.exchanges);
    let mut stand_ins = exchanges.filter_map(|it| Some((it, blame::stand_in(it)?)));
    let echo =
        stand_ins.find(|(it, _)| Wire::of_replies([*it]).holds(&secret.text)).map(|(_, excuse)| excuse);
    echo.or(is_old.then(|| blame::SHOWN_BEFORE.into()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::testing::{judge, on_resource, trace};
    use crate::scenario::Step;
    use crate::trace::method::APPLY;
    use crate::trace::transition::Transition;
    use crate::trace::value::Packed;

    const SECRET: &str = "quince-1234";

    fn printing(output: &str) -> StepTrace {
        let secret = Secret { path: "password".into(), text: SECRET.into(), shown_in: Vec::new() };
        let call = on_resource(APPLY, None, Transition { secrets: vec![secret], ..Transition::default() });
        StepTrace { output: output.replace('@', SECRET), ..trace(vec![call], Vec::new()) }
    }

    #[test]
    fn a_secret_in_a_diagnostic_leaks_and_is_not_in_the_finding() {
        for output in ["Error: expected a name, got @", "Outputs:\na = 1\nWarning: @ is weak"] {
            let found = crate::oracle::testing::alone(find, printing(output));
            assert_eq!(found[0].signature, "a_b.password shows in the CLI's output");
            assert!(!format!("{found:?}").contains(SECRET));
        }
    }

    #[test]
    fn what_the_author_prints_and_a_log_are_no_leak() {
        for output in [
            "Error: no\n   3:   password = \"@\"",
            "Changes to Outputs:\n  + a = \"@\"",
            "a_b.c (local-exec): @",
        ] {
            assert!(judge(find, &[(Step::default(), printing(output))]).is_empty(), "{output}");
        }
        let logging = Step { env: [("TF_LOG".into(), "DEBUG".into())].into(), ..Step::default() };
        assert!(judge(find, &[(logging, printing("[DEBUG] @"))]).is_empty());
    }

    #[test]
    fn a_value_that_another_resource_holds_in_the_open_is_no_secret() {
        let mut step = printing("x_y.host: Creation complete [id=@]");
        let host =
            Transition { new: Packed::of(&serde_json::json!({"id": SECRET})), ..Transition::default() };
        step.calls.push(Call { resource_type: Some("x_y".into()), ..on_resource(APPLY, None, host) });
        assert!(judge(find, &[(Step::default(), step)]).is_empty());
    }
}
