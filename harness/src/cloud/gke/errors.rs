//! Error bodies, in the form that carries both the canonical status and the older list of reasons.

use serde_json::json;

use crate::base::http::{Reply, Request};

fn error(code: u16, status: &str, reason: &str, message: &str) -> Reply {
    let errors = [json!({"message": message, "domain": "global", "reason": reason})];
    Reply::json(
        code,
        &json!({"error": {"code": code, "message": message, "errors": errors, "status": status}}),
    )
}

pub(super) fn invalid(message: &str) -> Reply {
    error(400, "INVALID_ARGUMENT", "badRequest", message)
}

pub(super) fn failed_precondition(message: &str) -> Reply {
    error(400, "FAILED_PRECONDITION", "failedPrecondition", message)
}

pub(super) fn not_found(name: &str) -> Reply {
    let message = match name.rsplit_once("/nodePools/") {
        Some((_, pool)) => format!("Not found: node pool {pool:?} not found."),
        None => format!("Not found: {name}."),
    };
    error(404, "NOT_FOUND", "notFound", &message)
}

pub(super) fn already_exists(name: &str) -> Reply {
    error(409, "ALREADY_EXISTS", "alreadyExists", &format!("Already exists: {name}."))
}

/// The token endpoint follows RFC 6749 instead.
pub(super) fn oauth(code: u16, error: &str, description: &str) -> Reply {
    Reply::json(code, &json!({"error": error, "error_description": description}))
}

pub(super) fn for_status(request: &Request, code: u16) -> Reply {
    if request.method == "POST" && request.path.ends_with("/token") {
        return match code {
            500.. => oauth(code, "internal_failure", "Backend Error"),
            _ => oauth(code, "invalid_grant", "Invalid JWT Signature."),
        };
    }
    let (status, reason, message) = match code {
        401 => ("UNAUTHENTICATED", "authError", "Request had invalid authentication credentials."),
        403 => ("PERMISSION_DENIED", "forbidden", "The caller does not have permission"),
        404 => ("NOT_FOUND", "notFound", "Requested entity was not found."),
        409 => ("ALREADY_EXISTS", "alreadyExists", "Requested entity already exists"),
        412 => ("FAILED_PRECONDITION", "conditionNotMet", "Precondition check failed."),
        429 => ("RESOURCE_EXHAUSTED", "rateLimitExceeded", "Resource has been exhausted (e.g. check quota)."),
        501 => ("UNIMPLEMENTED", "notImplemented", "Operation is not implemented, or supported, or enabled."),
        502 | 503 => ("UNAVAILABLE", "backendError", "The service is currently unavailable."),
        504 => ("DEADLINE_EXCEEDED", "backendError", "Deadline expired before operation could complete."),
        500.. => ("INTERNAL", "backendError", "Internal error encountered."),
        _ => ("INVALID_ARGUMENT", "badRequest", "Request contains an invalid argument."),
    };
    error(code, status, reason, message)
}
