//! Makes the record of a call from its request and its response, for the tap and the executor alike.

use bytes::Bytes;

use super::difference::differences;
use super::oddities::{oddities, texts};
use super::protocol;
use super::protocol::messages::*;
use super::schema::Node;
use super::secrets::secrets;
use crate::trace::method::{APPLY, IMPORT, PLAN, READ, READ_DATA, VALIDATE, VALIDATE_DATA, is_validation};
use crate::trace::transition::{ChangeKind, Transition};
use crate::trace::{Action, Call};

/// A call that has been sent. Its caller adds the times.
pub(crate) fn begin(provider: &str, method: &str, request: &Bytes) -> Call {
    let transition = asked_in(method, request.clone());
    let action = transition.as_ref().filter(|_| method == APPLY).map(|transition| {
        match (transition.prior.is_null(), transition.planned.is_null()) {
            (true, _) => Action::Create,
            (false, true) => Action::Delete,
            (false, false) => Action::Update,
        }
    });
    let resource_type = protocol::resource_type(method, request);
    Call {
        provider: provider.into(),
        method: method.into(),
        resource_type,
        action,
        transition,
        ..Call::default()
    }
}

fn asked_in(method: &str, request: Bytes) -> Option<Transition> {
    let mut transition = Transition::default();
    match method {
        VALIDATE => transition.config = packed(read::<ValidateRequest>(request).config),
        VALIDATE_DATA | READ_DATA => transition.config = packed(read::<DataRequest>(request).config),
        READ => transition.prior = packed(read::<ReadRequest>(request).state),
        PLAN => {
            let PlanRequest { config, prior, .. } = read(request);
            (transition.config, transition.prior) = (packed(config), packed(prior));
        }
        APPLY => {
            let ApplyRequest { config, prior, planned, .. } = read(request);
            (transition.config, transition.prior) = (packed(config), packed(prior));
            transition.planned = packed(planned);
        }
        IMPORT => {}
        _ => return None,
    }
    Some(transition)
}

/// Adds the provider's response.
pub(crate) fn answer(call: &mut Call, response: &Bytes) {
    call.answered = true;
    call.errors = protocol::errors(&call.method, response).iter().map(Diagnostic::text).collect();
    let (Some(transition), response) = (&mut call.transition, response.clone()) else { return };
    match &*call.method {
        READ => transition.new = packed(read::<ReadResponse>(response).state),
        READ_DATA => transition.new = packed(read::<DataResponse>(response).state),
        IMPORT => {
            transition.new = packed(read::<ImportResponse>(response).resources.pop().and_then(|it| it.state))
        }
        PLAN => {
            let PlanResponse { planned, replace, legacy, .. } = read(response);
            (transition.planned, transition.is_legacy) = (packed(planned), legacy);
            transition.replacing = replace.iter().map(|path| path.names().join(".")).collect();
        }
        APPLY => {
            let ApplyResponse { state, legacy, .. } = read(response);
            (transition.new, transition.is_legacy) = (packed(state), legacy);
        }
        _ => {}
    }
}

/// Adds what only the resource's schema can tell. A validation that succeeds does not ask for the schema.
pub(crate) fn interpret<S: AsRef<Node>>(call: &mut Call, schema: impl FnOnce() -> Option<S>) {
    let Some(transition) = &mut call.transition else { return };
    let (prior, planned, new) = (&transition.prior, &transition.planned, &transition.new);
    let may_change = (call.method == PLAN || call.method == APPLY)
        && !prior.is_null()
        && !planned.is_null()
        && prior != planned;
    let may_depart =
        call.method == APPLY && call.errors.is_empty() && !transition.is_legacy && !new.is_null();
    if call.answered && call.errors.is_empty() && is_validation(&call.method) {
        return;
    }
    let Some(schema) = schema() else { return };
    let schema = schema.as_ref();
    if may_change {
        transition.changes = differences(schema, &prior.decode(), &planned.decode());
    }
    if may_depart {
        transition.departures = differences(schema, &planned.decode(), &new.decode());
        transition.departures.retain(|departure| departure.kind != ChangeKind::Unknown);
    }
    if schema.has_secrets {
        transition.secrets = secrets(schema, transition);
    }
    if !call.answered {
        transition.oddities = texts(oddities(schema, &transition.config.decode()));
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use serde_json::{Value, json};

    use super::*;
    use crate::plugin::schema::example;
    use crate::trace::value::{Packed, unknown};

    fn apply(prior: Value, planned: Value, response: Option<(Value, bool)>) -> Call {
        let [prior, planned] = [prior, planned].map(|value| dynamic(&Packed::of(&value)));
        let request = ApplyRequest {
            type_name: "a_b".into(),
            prior,
            config: planned.clone(),
            planned,
            ..Default::default()
        };
        let mut call = begin("a", APPLY, &request.encode_to_vec().into());
        if let Some((state, legacy)) = response {
            let response =
                ApplyResponse { state: dynamic(&Packed::of(&state)), legacy, ..Default::default() };
            answer(&mut call, &response.encode_to_vec().into());
        }
        interpret(&mut call, || Some(example()));
        call
    }

    #[test]
    fn a_result_departs_from_what_the_plan_knew_unless_the_sdk_is_the_old_one() {
        let departures = |legacy| {
            let planned = json!({"id": unknown(Value::Null), "name": "A"});
            let call = apply(Value::Null, planned, Some((json!({"id": "1", "name": "a"}), legacy)));
            assert_eq!(call.label(), "create a_b");
            let transition = call.transition.unwrap();
            assert_eq!(transition.id().unwrap(), "1");
            Vec::from_iter(transition.departures.into_iter().map(|it| it.path))
        };
        assert_eq!(departures(false), ["name"]);
        assert_eq!(departures(true), [""; 0]);
    }

    #[test]
    fn an_update_that_gets_no_answer_keeps_what_it_changes_and_what_is_odd() {
        let call = apply(json!({"name": "a", "tags": ["t"]}), json!({"name": "a", "tags": [null]}), None);
        assert_eq!(call.label(), "update a_b");
        let transition = call.transition.unwrap();
        assert_eq!((&*transition.changes[0].path, &*transition.oddities[0]), ("tags", "tags = [null]"));
    }
}
