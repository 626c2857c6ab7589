//! Error bodies, and the checks on a request's fields that lead to them.

use serde_json::{Value, json};

use crate::base::http::{Reply, Request};
use crate::cloud::route::{Answer, Call};

pub(super) fn error(status: u16, reason: &str) -> Reply {
    Reply::json(status, &json!({"errors": [{"reason": reason}]}))
}

pub(super) fn not_found() -> Reply {
    error(404, "Not found")
}

pub(super) fn invalid(field: &str, reason: &str) -> Reply {
    Reply::json(400, &json!({"errors": [{"reason": reason, "field": field}]}))
}

/// Refuses the request unless `field` is `valid`.
pub(super) fn ensure(valid: bool, field: &str, reason: &str) -> Result<(), Reply> {
    if valid { Ok(()) } else { Err(invalid(field, reason)) }
}

/// Refuses a list of anything but strings. No list at all is fine.
pub(super) fn ensure_strings(list: &Value, field: &str) -> Result<(), Reply> {
    let valid = list.is_null() || list.as_array().is_some_and(|items| items.iter().all(Value::is_string));
    ensure(valid, field, "Must be a list of strings")
}

pub(super) fn body(call: &Call) -> Result<Value, Reply> {
    call.json().ok_or_else(|| error(400, "Invalid JSON"))
}

/// The reply to a delete or an action.
pub(super) fn done() -> Answer {
    Ok(Reply::json(200, &json!({})))
}

pub(super) fn for_status(_: &Request, status: u16) -> Reply {
    match status {
        401 => error(status, "Invalid Token"),
        403 => error(status, "Unauthorized"),
        404 => not_found(),
        405 => error(status, "Method Not Allowed"),
        408 => error(status, "Request timed out"),
        429 => error(status, "Too Many Requests").with_header("retry-after", "5"),
        503 => error(status, "Service unavailable"),
        500.. => error(status, "Please try again"),
        _ => error(status, "Bad request"),
    }
}
