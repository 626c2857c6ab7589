//! Tags, on anything that has an ARN.

use serde_json::{Value, json};

use super::KINDS;
use super::protocol::{body, error, ok};
use crate::base::http::Reply;
use crate::cloud::records::Records;
use crate::cloud::route::{Answer, Call, Route, route};

pub(super) const ROUTES: &[Route] = &[
    route("eks.ListTagsForResource", |records, call| ok(json!({"tags": find(records, call)?.1["tags"]}))),
    route("eks.TagResource", |records, call| match body(call)?["tags"].take() {
        tags @ Value::Object(_) => change(records, call, tags),
        _ => Err(error(400, "BadRequestException", "tags is required.")),
    }),
    route("eks.UntagResource", |records, call| {
        change(
            records,
            call,
            call.request.params("tagKeys").into_iter().map(|key| (key, Value::Null)).collect(),
        )
    }),
];

fn find<'r>(records: &'r Records, call: &Call) -> Result<(&'r str, &'r Value), Reply> {
    let arn = call.segment("resourceArn");
    let found =
        KINDS.iter().find_map(|kind| kind.everywhere(records).find(|(_, held)| held[kind.arn] == arn));
    found.ok_or_else(|| error(404, "NotFoundException", &format!("Resource {arn} was not found.")))
}

fn change(records: &mut Records, call: &Call, tags: Value) -> Answer {
    let key = find(records, call)?.0.to_string();
    records.patch(&key, &json!({"tags": tags}));
    ok(json!({}))
}
