//! `state-mismatch`: state and the cloud disagree on whether an object exists.

use std::collections::{HashMap, HashSet};

use super::{Driver, Evidence, Finding, blame, plan_lines};
use crate::scenario::{Command, Kind};
use crate::trace::method::{IMPORT, READ};
use crate::trace::{Action, Call, Drift, Exchange, Home, Instance, Lapse, Object, Server, StepTrace};

const LOST: &str = "lost from state";
const MADE_TWICE: &str = "lost from state, and made again by a retry";
const MISSING: &str = "missing from the cloud";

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
    let creates = || trace.calls.iter().filter(|call| call.action == Some(Action::Create));
    // The create that has made an object, if that has gone wrong.
    let spoilt_create = |object: &Object| {
        creates().filter(|call| call.resource_type.as_ref() == Some(&object.resource_type)).find(|call| {
            let own = || trace.traffic.exchanges.iter().filter(|it| call.spans(it.start));
            let has_failed = !call.answered
                || !call.errors.is_empty()
                || (leaves_nothing(call) && own().any(|it| it.lapse.is_some()));
            own().any(|it| may_create(it, object) && (has_failed || it.lapse == Some(Lapse::CarriedOut)))
        })
    };
    let excuse_for_loss = |object: &Object| match evidence.driver {
        Driver::Cli => blame::announced_gone(object, trace).or_else(|| blame::ignored_write(trace)),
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
                LOST,
                format!("{key} exists, and is no longer {}", was.address),
                excuse_for_loss(object),
            ),
            None if existed.contains(&**key) => {}
            None => {
                if let Some(create) = spoilt_create(object) {
                    let direction = if leaves_nothing(create) { LOST } else { MADE_TWICE };
                    let seen = format!("{key} was created, and state does not hold it");
                    report(&object.resource_type, direction, seen, excuse_for_loss(object));
                }
            }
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
    // The engine makes the objects of a hand-written cloud whose parents are only presumed, and lists none.
    let mut exchanges = evidence.traces.iter().flat_map(|it| &it.traffic.exchanges);
    let is_taken_over =
        exchanges.any(|it| matches!(it.served_by, Server::Derived { takes_over: true, .. }) && !it.is_read());
    // State lags behind an outside change until it is written.
    let has_lagged = !trace.drifts.is_empty();
    for ghost in now
        .ghosts
        .iter()
        .filter(|ghost| !has_lagged && !is_taken_over && !stubbed && !started_with_state && !adopted(ghost))
    {
        if before.ghosts.iter().all(|known| known.address != ghost.address) {
            report(
                &ghost.resource_type,
                MISSING,
                format!("state holds {}, which does not exist", ghost.address),
                blame::ignored_write(trace).or_else(|| blame::lost_reply(trace)),
            );
        }
    }
    for (instance, drift) in unnoticed_deletes(evidence) {
        let seen = format!(
            "{} was deleted outside, and the refresh does not find {} gone",
            drift.key, instance.address
        );
        report(&instance.resource_type, MISSING, seen, blame::guessed_by(&drift.held_by));
    }
    for (create, lost) in creates().filter_map(|call| Some((call, lost_on_a_derived_cloud(call, trace)?))) {
        let direction = if leaves_nothing(create) { LOST } else { MADE_TWICE };
        let seen = format!("{} has taken effect, and state does not hold what it made", lost.operation);
        report(create.resource_type.as_deref().unwrap_or_default(), direction, seen, blame::stand_in(lost));
    }
    findings
}

fn leaves_nothing(call: &Call) -> bool {
    call.transition.as_ref().is_none_or(|it| it.new.is_null())
}

/// The resources whose objects were deleted outside, and whose refresh has failed or has kept them.
fn unnoticed_deletes<'a>(evidence: &Evidence<'a>) -> Vec<(&'a Instance, &'a Drift)> {
    let (step, trace) = (evidence.step(), evidence.trace());
    let is_unnoticed = |instance: &Instance| {
        let of_type =
            trace.calls.iter().filter(|it| it.resource_type.as_ref() == Some(&instance.resource_type));
        let id = instance.attributes["id"].as_str();
        let mut reads = of_type
            .filter(|it| it.answered && it.transition_of(READ).is_some_and(|it| it.id().as_deref() == id));
        match trace.succeeded {
            true if step.command == Command::Refresh => step.targets.is_empty(),
            true => step.plans_after_a_refresh() && !plan_lines::names(step, trace, &instance.address),
            false => reads.any(|call| !call.errors.is_empty()),
        }
    };
    let deletes = trace.drifts.iter().filter(|it| it.is_deleted && step.faults.is_empty());
    let held = deletes.filter_map(|it| {
        Some((trace.state.iter().find(|held| Some(&held.address) == it.address.as_ref())?, it))
    });
    held.filter(|(instance, _)| is_unnoticed(instance)).collect()
}

/// The write of a create with a lost or a stale reply that has left an object behind. Nothing lists a derived cloud's objects.
fn lost_on_a_derived_cloud<'a>(create: &Call, trace: &'a StepTrace) -> Option<&'a Exchange> {
    let writes = trace.traffic.exchanges.iter().filter(|it| create.spans(it.start) && !it.is_read());
    let is_stale = |it: &Exchange| create.spans(it.start) && it.lapse == Some(Lapse::Stale);
    if leaves_nothing(create) && trace.traffic.exchanges.iter().any(is_stale) {
        return writes
            .into_iter()
            .find(|it| it.derived_service().is_some() && it.status().is_some_and(|status| status < 300));
    }
    let is_lost = |it: &&Exchange| it.lapse == Some(Lapse::CarriedOut) && it.derived_service().is_some();
    let lost = writes.into_iter().find(is_lost)?;
    let made = lost.healthy.as_ref().filter(|reply| reply.is_success())?;
    let again = blame::retry_of(lost, trace).and_then(|it| it.reply.as_ref());
    (leaves_nothing(create) || again.is_some_and(|it| it.is_success() && it.body != made.body))
        .then_some(lost)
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
