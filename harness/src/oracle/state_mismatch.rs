//! `state-mismatch`: state and the cloud disagree on whether an object exists.

use std::collections::{HashMap, HashSet};

use super::{Driver, Evidence, Finding, blame};
use crate::scenario::Kind;
use crate::trace::method::IMPORT;
use crate::trace::{Action, Exchange, Home, Instance, Object, Server, StepTrace};

/// Which objects state holds, and which of its resources stand for none.
#[derive(Default)]
struct Tally<'a> {
    /// By the object's key.
    held: HashMap<&'a str, &'a Instance>,
    ghosts: Vec<&'a Instance>,
}

fn tally(trace: &StepTrace) -> Tally<'_> {
    let mut by_type: HashMap<&str, Vec<&Object>> = HashMap::new();
    for object in trace.objects.iter().flatten() {
        by_type.entry(&object.resource_type).or_default().push(object);
    }
    let mut tally = Tally::default();
    for instance in &trace.state {
        let candidates = by_type.get(&*instance.resource_type).into_iter().flatten();
        let objects: Vec<_> = candidates.filter(|object| instance.is(object)).collect();
        tally.held.extend(objects.iter().map(|object| (object.key.as_str(), instance)));
        if objects.is_empty() && instance.home.is_some() {
            tally.ghosts.push(instance);
        }
    }
    tally
}

/// Whether a request is a write that names the object. Others come into being on the side, as a cluster's
/// default pool does.
fn may_create(exchange: &Exchange, object: &Object) -> bool {
    !exchange.is_read() && object.is_named_in(exchange)
}

/// Whether the plan says that a `removed` block takes the resource out of state, in either CLI's words.
fn is_forgotten(address: &str, output: &str) -> bool {
    ["will be removed from the", "will no longer be managed"]
        .iter()
        .any(|words| output.contains(&format!("# {address} {words}")))
}

pub(super) fn find(evidence: &Evidence) -> Vec<Finding> {
    let (scenario, trace) = (evidence.scenario, evidence.trace());
    let Some(objects) = &trace.objects else { return Vec::new() };
    // A provider that provoke stopped had no chance to record its work, and what a recording holds is unknown.
    if trace.stop.is_some() || scenario.recording.is_some() {
        return Vec::new();
    }
    let previous = evidence.previous().map(|(_, previous)| previous);
    let (before, now) = (previous.map(tally).unwrap_or_default(), tally(trace));
    let existed: HashSet<&str> =
        previous.iter().flat_map(|it| it.objects.iter().flatten()).map(|object| &*object.key).collect();
    let failed_create = |object: &Object| {
        let mut creates = trace.calls.iter().filter(|call| call.action == Some(Action::Create));
        creates.any(|call| {
            call.resource_type.as_ref() == Some(&object.resource_type)
                && (!call.answered || !call.errors.is_empty())
                && trace.traffic.exchanges.iter().any(|it| call.spans(it.start) && may_create(it, object))
        })
    };
    let excuse_for_loss = |object: &Object| match evidence.driver {
        Driver::Cli => blame::announced_gone(object, trace),
        Driver::Executor => blame::misled_by_the_fuzzer(evidence.step(), trace),
    };
    let mut findings = Vec::new();
    let mut report = |resource_type: &str, direction: &str, seen: String, excuse: Option<String>| {
        let signature = format!("{resource_type} {direction}");
        let resource_type = Some(resource_type.into());
        findings.push(Finding {
            excuse,
            resource_type,
            ..Finding::new(Kind::StateMismatch, signature, vec![seen], None)
        });
    };
    for object in objects.iter().filter(|object| !now.held.contains_key(&*object.key)) {
        let key = &object.key;
        match before.held.get(&**key) {
            // A failed import has forgotten its resource on purpose.
            Some(was) if Some(&was.address) == evidence.step().address.as_ref() => {}
            Some(was) if is_forgotten(&was.address, &trace.output) => {}
            Some(was) => report(
                &was.resource_type,
                "lost from state",
                format!("{key} exists, and is no longer {}", was.address),
                excuse_for_loss(object),
            ),
            None if !existed.contains(&**key) && failed_create(object) => {
                report(
                    &object.resource_type,
                    "lost from state",
                    format!("{key} was created, and state does not hold it"),
                    excuse_for_loss(object),
                );
            }
            None => {}
        }
    }
    let stubbed = trace.traffic.exchanges.iter().any(|it| it.served_by == Server::Stub && !it.is_read());
    let started_with_state = previous.is_none() && scenario.state.is_some();
    // A cluster lists only what resources created, and an import may adopt something else.
    let adopted = |ghost: &Instance| {
        let mut imports = trace.calls.iter().filter(|call| call.method == IMPORT);
        ghost.home == Some(Home::Cluster)
            && imports.any(|call| call.resource_type.as_ref() == Some(&ghost.resource_type))
    };
    for ghost in now.ghosts.iter().filter(|ghost| !stubbed && !started_with_state && !adopted(ghost)) {
        if before.ghosts.iter().all(|known| known.address != ghost.address) {
            report(
                &ghost.resource_type,
                "missing from the cloud",
                format!("state holds {}, which does not exist", ghost.address),
                None,
            );
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::oracle::testing::{call, exchange, for_the_fuzzer, judge};
    use crate::scenario::Step;
    use crate::trace::Call;

    const TYPE: &str = "aws_eks_cluster";

    fn step(in_state: bool, in_cloud: bool) -> (Step, StepTrace) {
        let instance = Instance {
            resource_type: TYPE.into(),
            attributes: json!({"name": "a"}),
            home: Some(Home::Cloud),
            ..Instance::default()
        };
        let identity = [("/name".into(), "a".into())].into();
        let object =
            Object { key: "clusters/a".into(), resource_type: TYPE.into(), identity, import_id: "a".into() };
        let (state, objects) =
            (Vec::from_iter(in_state.then_some(instance)), Vec::from_iter(in_cloud.then_some(object)));
        (Step::default(), StepTrace { state, objects: Some(objects), ..StepTrace::default() })
    }

    #[test]
    fn each_direction_is_found_in_the_step_where_it_arises() {
        assert_eq!(judge(find, &[step(true, true), step(false, true)]), ["aws_eks_cluster lost from state"]);
        assert_eq!(
            judge(find, &[step(true, true), step(true, false)]),
            ["aws_eks_cluster missing from the cloud"]
        );
        for unchanged in [step(true, true), step(false, true), step(true, false)] {
            assert!(judge(find, &[unchanged.clone(), unchanged]).is_empty());
        }
    }

    #[test]
    fn the_fuzzer_takes_a_loss_only_if_no_changed_reply_explains_it() {
        let after = |method, operation, status| {
            let mut lost = step(false, true);
            let reply = Some(crate::base::http::Reply::empty(status));
            lost.1.traffic.exchanges.push(Exchange {
                faults: vec![0],
                reply,
                ..exchange(method, operation, 0)
            });
            for_the_fuzzer(&[step(true, true), lost]).len()
        };
        assert_eq!([after("GET", "Describe", 200), after("GET", "Describe", 403)], [1, 1]);
        assert_eq!(
            [after("GET", "Describe", 410), after("GET", "ListAll", 200), after("POST", "Make", 200)],
            [0; 3]
        );
    }

    #[test]
    fn an_imported_object_that_came_with_the_cluster_is_not_missing() {
        let mut held = step(true, false);
        held.1.state[0].resource_type = "kubernetes_namespace_v1".into();
        held.1.state[0].home = Some(Home::Cluster);
        assert_eq!(judge(find, &[held.clone()]), ["kubernetes_namespace_v1 missing from the cloud"]);
        let mut imported = held.clone();
        imported.1.calls.push(call(IMPORT, "kubernetes_namespace_v1", 0, 1));
        assert!(judge(find, &[imported, held]).is_empty());
    }

    #[test]
    fn a_new_object_is_lost_only_if_a_create_of_its_type_failed() {
        let mut orphaned = step(false, true);
        assert!(judge(find, &[orphaned.clone()]).is_empty());
        let crashed =
            Call { action: Some(Action::Create), answered: false, ..call("ApplyResourceChange", TYPE, 0, 1) };
        orphaned.1.calls.push(crashed);
        orphaned.1.traffic.exchanges.push(exchange("POST", "other", 0));
        assert!(judge(find, &[orphaned.clone()]).is_empty(), "the create was about something else");
        orphaned.1.traffic.exchanges[0].request.body = r#"{"name": "a"}"#.into();
        assert_eq!(judge(find, &[orphaned]), ["aws_eks_cluster lost from state"]);
    }
}
