//! What every EKS operation shares: regions, ARNs, input checks, paging and errors.

use base64::prelude::*;
use serde_json::{Value, json};

use super::account;
use crate::base::http::{Reply, Request};
pub(super) use crate::base::json::{items, text};
use crate::cloud::route::{Answer, Call};

pub(super) const ACCOUNT: &str = "123456789012";
/// The IAM user that every request is from.
pub(super) const CALLER: &str = "provoke";
pub(super) const REQUEST_ID: &str = "5f0c1a52-7d3e-4b8a-9c61-2e4f6a8b0d13";
/// Every timestamp, in seconds since 1970: replies must be the same on every run.
pub(super) const TIMESTAMP: f64 = 1_767_225_600.5;

/// The region that the request is signed for, or else the one in its host name.
pub(super) fn region(request: &Request) -> &str {
    let signed = || request.header("authorization")?.split_once("Credential=")?.1.split('/').nth(2);
    let in_host = || request.host().split('.').skip_while(|label| *label != "eks").nth(1);
    signed().or_else(in_host).unwrap_or("us-east-1")
}

pub(super) fn arn(call: &Call, resource: &str) -> String {
    format!("arn:aws:eks:{}:{ACCOUNT}:{resource}", region(call.request))
}

pub(super) fn ok(body: Value) -> Answer {
    Ok(Reply::json(200, &body).with_header("x-amzn-requestid", REQUEST_ID))
}

pub(super) fn error(status: u16, code: &str, message: &str) -> Reply {
    Reply::json(status, &json!({"message": message}))
        .with_header("x-amzn-errortype", code)
        .with_header("x-amzn-requestid", REQUEST_ID)
}

pub(super) fn invalid(message: &str) -> Reply {
    error(400, "InvalidParameterException", message)
}

pub(super) fn invalid_request(message: &str) -> Reply {
    error(400, "InvalidRequestException", message)
}

pub(super) fn not_found(message: &str) -> Reply {
    error(404, "ResourceNotFoundException", message)
}

pub(super) fn in_use(message: &str) -> Reply {
    error(409, "ResourceInUseException", message)
}

pub(super) fn error_for_status(request: &Request, status: u16) -> Reply {
    let (code, message) = match status {
        400 => ("InvalidParameterException", "The specified parameter is invalid."),
        401 => ("UnrecognizedClientException", "The security token included in the request is invalid."),
        403 => ("AccessDeniedException", "User is not authorized to perform this action."),
        404 => ("ResourceNotFoundException", "The specified resource could not be found."),
        409 => ("ResourceInUseException", "The specified resource is in use."),
        429 => ("ThrottlingException", "Rate exceeded"),
        503 => ("ServiceUnavailableException", "The service is unavailable. Back off and retry."),
        500.. => ("ServerException", "An internal error occurred."),
        _ => ("ClientException", "The request could not be processed."),
    };
    match request.action() {
        Some(_) => account::error(request, status, message),
        None => error(status, code, message),
    }
}

pub(super) fn body(call: &Call) -> Result<Value, Reply> {
    call.json().ok_or_else(|| error(400, "BadRequestException", "The request body is not a JSON object."))
}

pub(super) fn required<'a>(sent: &'a Value, field: &str) -> Result<&'a str, Reply> {
    let value = sent[field].as_str().filter(|value| !value.is_empty());
    value.ok_or_else(|| invalid(&format!("{field} is required.")))
}

/// An object with those of the fields that were sent.
pub(super) fn only(sent: &Value, fields: &[&str]) -> Value {
    let present = fields.iter().filter(|field| !sent[**field].is_null());
    present.map(|field| (*field, sent[*field].clone())).collect()
}

/// The object without the fields, which a request has and the service does not report.
pub(super) fn without(sent: &Value, fields: &[&str]) -> Value {
    let all = sent.as_object().into_iter().flatten();
    all.filter(|(name, _)| !fields.contains(&name.as_str())).map(|(name, v)| (name, v.clone())).collect()
}

/// The page of `all` that `maxResults` and `nextToken` ask for, as `field`.
pub(super) fn page(call: &Call, field: &str, all: impl IntoIterator<Item = Value>) -> Result<Value, Reply> {
    let size = call.request.param("maxResults").map_or(Some(100), |size| size.parse().ok());
    let size = size.filter(|size| (1..=100).contains(size));
    let size: usize = size.ok_or_else(|| invalid("maxResults must be between 1 and 100."))?;
    let decode = |token| String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(token).ok()?).ok()?.parse().ok();
    let start = call.request.param("nextToken").filter(|token| !token.is_empty()).map_or(Some(0), decode);
    let start: usize = start.ok_or_else(|| invalid("The nextToken is not valid."))?;

    let mut rest = all.into_iter().skip(start);
    let shown: Vec<Value> = rest.by_ref().take(size).collect();
    let next = rest.next().map(|_| BASE64_URL_SAFE_NO_PAD.encode((start + size).to_string()));
    Ok(json!({field: shown, "nextToken": next}))
}
