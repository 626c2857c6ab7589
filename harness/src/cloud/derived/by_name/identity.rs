//! A new record, with the id and the ARN that its service would give it.

use serde_json::{Value, json};

use super::held::Facts;
use super::kind::{Kind, Naming};
use crate::base::json::text;
use crate::base::pattern::sample;
use crate::cloud::derived::Call;
use crate::cloud::derived::correction::{self, Correction, plain};
use crate::cloud::derived::invent::{self, ACCOUNT};
use crate::cloud::model::{Dialect, Shape, Text, Type};
use crate::cloud::records::{Id, Records, with_defaults};
use crate::cloud::words::words;

pub(super) fn region(call: Call<'_>) -> &str {
    let scope = call.request.header("authorization").and_then(|it| it.split_once("Credential="));
    scope.and_then(|(_, scope)| scope.split('/').nth(2)).unwrap_or("us-east-1")
}

/// The names in a correction's template that any call has a value for.
pub(super) fn of_call(call: Call, name: &str) -> Option<Value> {
    match name {
        "region" => Some(region(call).into()),
        "account" => Some(ACCOUNT.into()),
        _ => None,
    }
}

/// A correction's template, filled in from a record and else from the request's `input`.
pub(super) fn expand(call: Call, template: &Value, record: &Value, input: &Value) -> Value {
    correction::expand(template, &|name| {
        let seed = || Id::of(&plain(&record["seed"]));
        let field = |name| correction::at(input, name).or_else(|| correction::at(&record["fields"], name));
        let parent = || Some(field(name.strip_suffix(".parent")?)?.as_str()?.trim_start_matches("*.").into());
        match name {
            "id" | "arn" | "name" | "serial" if record[name].is_string() => Some(record[name].clone()),
            "hex" => Some(seed().hex(17).into()),
            "uuid" => Some(seed().uuid().into()),
            _ => field(name).cloned().or_else(parent).or_else(|| of_call(call, name)),
        }
    })
}

/// What the description says of the field that holds a kind's own id or ARN.
fn described<'a>(call: Call<'a>, kind: &Kind, naming: Naming) -> Option<&'a Text> {
    let service = call.service();
    let operations = call.derived.plan().usage(kind).operations.iter().map(|at| &service.operations[*at]);
    let bodies = operations.flat_map(|it| [service.reply(it), service.request(it)]).flatten();
    let with_inner = |body: Type<'a>| body.fields().iter().map(move |it| body.of(it)).take(3).chain([body]);
    bodies.flat_map(with_inner).find_map(|object| {
        object.fields().iter().find_map(|field| match object.of(field).shape() {
            Shape::Text(text) if kind.naming(&words(&field.name)) == Some(naming) => Some(text),
            _ => None,
        })
    })
}

fn arn(call: Call, kind: &Kind, last: &str) -> String {
    let Dialect::Aws(aws) = &call.service().dialect else { return last.into() };
    let sampled = described(call, kind, Naming::Arn).and_then(|text| sample(text.pattern.as_ref()?, 0, &[]));
    let resource = sampled.as_ref().and_then(|arn| Some(arn.splitn(6, ':').nth(5)?.rsplit_once('/')?.0));
    let resource = resource.map_or_else(|| kind.words.join("-"), String::from);
    format!("arn:aws:{}:{}:{ACCOUNT}:{resource}/{last}", aws.signing_name, region(call))
}

/// Stores an object with these `fields`, and gives its key.
pub(super) fn insert(
    call: Call,
    records: &mut Records,
    kind: &Kind,
    rule: &Correction,
    fields: Value,
) -> String {
    let facts = Facts::of(&fields, kind);
    let given = |naming| {
        let own = facts.0.iter().filter(|(name, _)| kind.naming(name) == Some(naming));
        own.filter_map(|(_, value)| value.as_str())
            .find(|it| !it.is_empty() && !it.starts_with('{'))
            .map(String::from)
    };
    let (service, name) = (&call.service().name, given(Naming::Name));
    // Objects of one kind may be made in any order, so what tells them apart goes into the seed.
    let seed = records.next_id(&format!("{service} {} {fields}", kind.key));
    let described_id = described(call, kind, Naming::Id);
    let made_up_id = || {
        let prefixed = || format!("{}-{}", kind.words.last().map_or("id", String::as_str), seed.hex(17));
        described_id.and_then(|text| invent::identifier(text, seed)).unwrap_or_else(prefixed)
    };
    let earlier = records.list(&call.collection());
    let earlier = earlier.filter(|(_, it)| Kind::named(text(&it["kind"])).key == kind.key).count();
    let mut record = json!({
        "kind": kind.words.join(" "),
        "seed": seed.hex(32),
        "name": name,
        "serial": (earlier + 1).to_string(),
        "verb": call.intent().verb,
        "status": rule.status,
        "deleted": rule.deleted,
        "fields": fields,
    });
    let filled = |template: &Option<String>, record: &Value| {
        expand(call, &json!(template), record, &Value::Null).as_str().map(String::from)
    };
    let (given_id, given_arn) = (given(Naming::Id), given(Naming::Arn).filter(|_| rule.arn.is_none()));
    let id = filled(&rule.id, &record).or(given_id.clone()).unwrap_or_else(made_up_id);
    record["id"] = id.as_str().into();
    let last = name.as_ref().filter(|_| described_id.is_none()).unwrap_or(&id);
    let arn =
        given_arn.clone().or_else(|| filled(&rule.arn, &record)).unwrap_or_else(|| arn(call, kind, last));
    let is_fresh =
        |it: &&String| ![&given_id, &given_arn, &name].iter().any(|given| given.as_ref() == Some(it));
    record["made_up"] = [&id].into_iter().filter(is_fresh).cloned().collect();
    record["arn"] = arn.into();
    let (defaults, set) =
        [&rule.defaults, &rule.set].map(|it| expand(call, it, &record, &Value::Null)).into();
    let set = if set.is_object() { set } else { Value::Null };
    record["fields"] = with_defaults(with_defaults(defaults, &record["fields"]), &set);
    let key = format!("{}/{:08}", call.collection(), records.writes);
    records.insert(&key, record);
    key
}
