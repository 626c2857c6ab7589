//! What changes in a request on its way to the API server, and the errors that provoke sends in its name.

use serde_json::json;

use super::target::Target;
use crate::base::http::{Reply, Request};

/// No secret: the server listens only inside the sandbox.
pub(super) const ADMIN_TOKEN: &str = "provoke-admin";

/// Encodings that a fault cannot edit. A client that accepts one of them reads JSON too.
const NOT_JSON: [&str; 4] =
    ["application/vnd.kubernetes.protobuf", "application/cbor-seq", "application/cbor", "application/yaml"];

/// The request as the administrator, asking for uncompressed JSON.
pub(super) fn as_admin(request: &Request) -> Request {
    let mut request = request.clone();
    request.headers.retain(|(name, _)| name != "authorization" && name != "accept-encoding");
    request.headers.push(("authorization".into(), format!("Bearer {ADMIN_TOKEN}")));
    // A client that asks for the OpenAPI document in protobuf can read nothing else.
    if !request.path.starts_with("/openapi/") {
        for (_, accept) in request.headers.iter_mut().filter(|(name, _)| name == "accept") {
            *accept =
                NOT_JSON.iter().fold(accept.clone(), |all, other| all.replace(other, "application/json"));
        }
    }
    request
}

/// The `Status` that an API server sends with this code.
pub(crate) fn error(request: &Request, status: u16) -> Reply {
    let target = Target::of(request);
    let subject = match &target {
        Some(Target { name: Some(name), resource, .. }) => format!("{resource} \"{name}\""),
        Some(Target { resource, .. }) => resource.clone(),
        None => format!("path \"{}\"", request.path),
    };
    let named = target.as_ref().filter(|target| target.name.is_some());
    let (reason, message) = match status {
        400 => ("BadRequest", "the server rejected our request for an unknown reason".into()),
        401 => ("Unauthorized", "Unauthorized".into()),
        403 => ("Forbidden", format!("{subject} is forbidden: User \"admin\" cannot access it")),
        404 if named.is_some() => ("NotFound", format!("{subject} not found")),
        404 => ("NotFound", "the server could not find the requested resource".into()),
        405 => ("MethodNotAllowed", "the server does not allow this method on the requested resource".into()),
        409 if request.method == "POST" => ("AlreadyExists", format!("{subject} already exists")),
        409 => {
            ("Conflict", format!("Operation cannot be fulfilled on {subject}: the object has been modified"))
        }
        410 => ("Expired", "too old resource version".into()),
        413 => ("RequestEntityTooLarge", "Request entity too large".into()),
        422 => ("Invalid", format!("{subject} is invalid")),
        429 => ("TooManyRequests", "Too many requests, please try again later.".into()),
        500 => ("InternalError", "Internal error occurred: etcdserver: request timed out".into()),
        503 => ("ServiceUnavailable", "the server is currently unable to handle the request".into()),
        504 => ("Timeout", "Timeout: request did not complete within the allotted timeout".into()),
        _ => ("", format!("the server responded with the status code {status}")),
    };
    let mut body = json!({
        "kind": "Status", "apiVersion": "v1", "metadata": {},
        "status": "Failure", "message": message, "reason": reason, "code": status,
    });
    if let (Some(target), 403 | 404 | 409 | 422) = (named, status) {
        body["details"] = json!({"name": target.name, "kind": target.resource});
    }
    Reply::json(status, &body)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn forwarded(path: &str, name: &str, value: &str) -> Option<String> {
        let mut request = Request::new("GET", path, "");
        request.headers.push((name.into(), value.into()));
        as_admin(&request).header(name).map(String::from)
    }

    #[test]
    fn protobuf_becomes_json_and_keeps_its_parameters() {
        let accept = "application/vnd.kubernetes.protobuf;as=Table;g=meta.k8s.io;v=v1, */*";
        let expected = "application/json;as=Table;g=meta.k8s.io;v=v1, */*";
        assert_eq!(forwarded("/api/v1/pods", "accept", accept).unwrap(), expected);
        assert_eq!(forwarded("/openapi/v2", "accept", accept).unwrap(), accept);
    }

    #[test]
    fn any_token_becomes_the_administrators_and_nothing_is_compressed() {
        assert_eq!(
            forwarded("/api", "authorization", "Bearer k8s-aws-v1.x").unwrap(),
            "Bearer provoke-admin"
        );
        assert_eq!(forwarded("/api", "accept-encoding", "gzip"), None);
    }

    #[test]
    fn an_error_has_the_reason_that_clients_test_for() {
        let body = |method, status| {
            let reply = error(&Request::new(method, "/api/v1/namespaces/a", ""), status);
            serde_json::from_slice::<serde_json::Value>(&reply.body).unwrap()
        };
        assert_eq!(body("GET", 404)["message"], "namespaces \"a\" not found");
        assert_eq!(body("POST", 409)["reason"], "AlreadyExists");
        assert_eq!(body("PUT", 409)["reason"], "Conflict");
        assert_eq!(body("GET", 502)["code"], 502);
    }
}
