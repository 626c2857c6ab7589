//! Requests: the queue through which every change passes. A reply's `Location` leads to its status.

use serde_json::{Value, json};

use super::protocol::{TIMESTAMP, USER, depth, error_for_status, href, id_in, page, reference};
use crate::base::http::{Reply, Request};
use crate::cloud::records::{Id, Outcome, Records, with_defaults};
use crate::cloud::route::{Answer, Call, Route, route};

pub(super) const ROUTES: &[Route] = &[
    route("ionos.RequestsGet", list),
    route("ionos.RequestsFindById", |records, call| poll(records, call, render)),
    route("ionos.RequestsStatusGet", |records, call| poll(records, call, status)),
];

/// Polling either the request or its target brings about `outcome`. Returns the URL of the status.
pub(super) fn queue(
    records: &mut Records,
    call: &Call,
    target: &str,
    kind: &str,
    outcome: Outcome,
) -> String {
    let key = format!("requests/{}", records.next_id(&format!("requests/{target}")).uuid());
    records.begin(&[&key, target], vec![outcome, Outcome::Patch(key.clone(), json!({"status": "DONE"}))]);
    let sent = json!({
        "method": call.request.method,
        "url": call.request.url(),
        "body": String::from_utf8_lossy(&call.request.body),
    });
    records.insert(&key, json!({"status": "QUEUED", "target": target, "kind": kind, "sent": sent}));
    href(call, &format!("{key}/status"))
}

/// A derived write is done at once. Its status is one more derived object, at the path that `Location` gives.
pub(super) fn finish_derived(records: &mut Records, request: &Request, target: &str, reply: &mut Reply) {
    let key = format!("requests/{}/status", records.next_id(&format!("requests/{target}")).uuid());
    let metadata = json!({"status": "DONE", "message": "Request has been successfully executed"});
    records.insert(&format!("ionos/{key}"), json!({"type": "request-status", "metadata": metadata}));
    reply.headers.push(("location".into(), format!("{}/cloudapi/v6/{key}", request.origin)));
}

fn poll(records: &mut Records, call: &Call, show: fn(&Call, &str, &Value) -> Value) -> Answer {
    let key = format!("requests/{}", call.segment("requestId"));
    let request = records.poll(&key).ok_or_else(|| error_for_status(404))?;
    let reply = Reply::json(200, &show(call, &key, request));
    if request["status"] == "QUEUED" {
        records.patch(&key, &json!({"status": "RUNNING"}));
    }
    Ok(reply)
}

fn status(call: &Call, key: &str, request: &Value) -> Value {
    let [status, target, kind] =
        ["status", "target", "kind"].map(|field| request[field].as_str().unwrap_or(""));
    let message = match status {
        "QUEUED" => "Request has been queued",
        "RUNNING" => "Request is being executed",
        _ => "Request has been successfully executed",
    };
    json!({
        "id": format!("{}/status", id_in(key)),
        "type": "request-status",
        "href": href(call, &format!("{key}/status")),
        "metadata": {
            "status": status,
            "message": message,
            "etag": Id::of(&format!("{key}/{status}")).hex(32),
            "targets": [{"target": reference(call, target, kind), "status": status}],
        },
    })
}

fn render(call: &Call, key: &str, request: &Value) -> Value {
    let metadata = json!({
        "createdDate": TIMESTAMP,
        "createdBy": USER,
        "etag": Id::of(key).hex(32),
        "requestStatus": status(call, key, request),
    });
    with_defaults(
        reference(call, key, "request"),
        &json!({"metadata": metadata, "properties": request["sent"]}),
    )
}

fn list(records: &mut Records, call: &Call) -> Answer {
    let shallow = depth(call)? == 0;
    let item =
        |(key, request)| if shallow { reference(call, key, "request") } else { render(call, key, request) };
    Ok(Reply::json(200, &page(call, "requests", records.list("requests").map(item).collect())?))
}
