//! The objects that no client has made: a service's catalogue, and what is made up for a data source.

use serde_json::{Value, json};

use super::held::{Clue, Facts};
use super::kind::{Kind, Naming};
use super::{identity, tags};
use crate::cloud::derived::Call;
use crate::cloud::derived::correction::{Correction, Effect};
use crate::cloud::records::{Id, Records, with_defaults};
use crate::cloud::words::words;

/// Records that last for one request. Each is named after the last part of what the request names.
pub(super) fn catalogue(call: Call, kind: &Kind, input: &Value, clues: &[Clue]) -> Vec<Value> {
    let asked = clues.first().map(|clue| &*clue.values[0]);
    let record = |(template, each): (&Value, &Value)| {
        let seed = Id::of(&format!("{template} {each} {asked:?}"));
        let name = asked.and_then(|it| it.rsplit('/').next());
        let mut record =
            json!({"kind": kind.words.join(" "), "seed": seed.hex(32), "id": seed.hex(17), "name": name});
        record["fields"] =
            identity::expand(call, template, &record, &with_defaults(json!({"each": each}), input));
        record["presumed"] = true.into();
        record
    };
    call.correction().catalogued(input).into_iter().map(record).collect()
}

/// Makes up what a data source seeks, as the kind's own create would have made it with these `fields`.
pub(super) fn insert(call: Call, records: &mut Records, kind: &Kind, fields: &Value, is_for_several: bool) {
    let plan = call.derived.plan();
    let creates = plan.usage(kind).operations.iter().filter(|at| plan.intents[**at].effect == Effect::Create);
    let creates = creates.map(|at| call.derived.correction(*at));
    // The plain create is the one that needs no correction to say its kind.
    let create = creates.min_by_key(|it| it.kind.is_some()).unwrap_or(call.correction());
    let facts = Facts::of(fields, kind);
    let lacks = |naming| facts.0.iter().all(|(name, _)| kind.naming(name) != Some(naming));
    let rule = Correction {
        id: create.id.clone().filter(|_| lacks(Naming::Id)),
        arn: create.arn.clone().filter(|_| lacks(Naming::Arn)),
        status: create.status.clone(),
        defaults: create.defaults.clone(),
        ..Correction::default()
    };
    let templates = call
        .correction()
        .presumed
        .iter()
        .chain(call.correction().presumed.is_empty().then_some(&Value::Null));
    for template in templates.take(if is_for_several && lacks(Naming::Id) { usize::MAX } else { 1 }) {
        let mut own = identity::expand(call, template, &Value::Null, fields);
        // A filter spells a field in its own way.
        if let Some(own) = own.as_object_mut() {
            own.retain(|name, _| facts.exactly(&words(name)).is_none());
        }
        let key = identity::insert(call, records, kind, &rule, with_defaults(fields.clone(), &own));
        tags::take_from_fields(records, &key);
        records.patch(&key, &json!({"presumed": true, "verb": "create"}));
    }
}
