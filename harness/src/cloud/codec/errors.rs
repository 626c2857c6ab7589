//! The error that a service sends with a status, in its protocol's envelope.

use serde_json::json;

use super::{Codec, Protocol, REQUEST_ID, cbor};
use crate::base::http::Reply;
use crate::base::xml;
use crate::cloud::model::Refusal;
use crate::cloud::words::words;

/// For each status, parts of the names of the errors that mean it, and the name for an operation that has none.
const MEANINGS: [(u16, &[&str], &str); 8] = [
    (
        400,
        &["Validation", "InvalidParameter", "BadRequest", "InvalidRequest", "InvalidInput"],
        "ValidationException",
    ),
    (401, &["Unauthorized", "NotAuthorized"], "UnrecognizedClientException"),
    (403, &["AccessDenied", "Forbidden"], "AccessDeniedException"),
    (
        404,
        &["NotFound", "NoSuch", "NotExist", "NonExist", "Nonexist", "UnknownResource"],
        "ResourceNotFoundException",
    ),
    (409, &["Conflict", "InUse", "AlreadyExists", "ConcurrentModification"], "ConflictException"),
    (429, &["Throttl", "TooManyRequests"], "ThrottlingException"),
    (500, &["Internal", "ServiceFailure", "ServerException"], "InternalFailure"),
    (503, &["Unavailable"], "ServiceUnavailable"),
];

fn meaning(status: u16) -> (&'static [&'static str], &'static str) {
    let find = |status| MEANINGS.iter().find(|(own, ..)| *own == status);
    let (_, parts, usual) = find(status).or_else(|| find(status / 100 * 100)).unwrap_or(&MEANINGS[0]);
    (parts, usual)
}

pub(in crate::cloud) fn is_not_found(refusal: &Refusal) -> bool {
    refusal.status == 404 || meaning(404).0.iter().any(|part| refusal.name.contains(part))
}

impl Codec<'_> {
    /// The operation's own error that means `status`. Of several, it is the one whose name is most like the operation's.
    pub fn refusal(&self, status: u16) -> Refusal {
        let ((parts, usual), own) = (meaning(status), words(self.action()));
        let is_named = |it: &Refusal| parts.iter().any(|part| it.name.contains(part));
        let likeness = |it: &&Refusal| {
            let (shared, other): (Vec<_>, Vec<_>) =
                words(&it.name).iter().cloned().partition(|word| own.contains(word));
            (is_named(it), shared.len(), std::cmp::Reverse(other.len()))
        };
        let meant =
            self.operation.errors.iter().filter(|it| is_named(it) || (it.status == status && status != 400));
        meant.rev().max_by_key(likeness).cloned().unwrap_or_else(|| {
            // EC2 describes no errors, and names most of them after the object.
            let code = match (self.protocol(), status) {
                (Protocol::Ec2, 404) => format!("Invalid{}ID.NotFound", self.noun()),
                (Protocol::Ec2, 403) => "UnauthorizedOperation".into(),
                (Protocol::Ec2, 429) => "RequestLimitExceeded".into(),
                (Protocol::Ec2 | Protocol::Query | Protocol::RestXml, _) => usual.replace("Exception", ""),
                _ => usual.into(),
            };
            Refusal { name: code.clone(), code, status }
        })
    }

    fn noun(&self) -> &str {
        let action = self.action();
        let start = action.char_indices().skip(1).find(|(_, c)| c.is_uppercase()).map_or(0, |(at, _)| at);
        action[start..].trim_end_matches('s')
    }

    pub fn refuse(&self, Refusal { name, code, status }: &Refusal, message: &str) -> Reply {
        let party = if *status >= 500 { "Receiver" } else { "Sender" };
        let in_xml = |document| Reply::text(*status, "text/xml", xml::write(&document));
        let error = json!({"Type": party, "Code": code, "Message": message});
        let is_s3 = self.service.name == "s3";
        let reply = match self.protocol() {
            _ if self.request.method == "HEAD" => Reply::empty(*status),
            Protocol::Ec2 => {
                in_xml(json!({"Response": {"Errors": {"Error": error}, "RequestID": REQUEST_ID}}))
            }
            Protocol::RestXml if is_s3 => in_xml(json!({"Error": {"Code": code, "Message": message}})),
            Protocol::Query | Protocol::RestXml => {
                in_xml(json!({"ErrorResponse": {"Error": error, "RequestId": REQUEST_ID}}))
            }
            Protocol::Cbor => cbor::reply(*status, None, &json!({"__type": name, "message": message})),
            Protocol::Json | Protocol::RestJson => self
                .json(*status, &json!({"__type": name, "message": message}))
                .with_header("x-amzn-errortype", name),
        };
        // A service that has moved from the query protocol still gives its old codes.
        match self.request.header("x-amzn-query-mode") {
            Some(_) => reply.with_header("x-amzn-query-error", format!("{code};{party}")),
            None => reply,
        }
    }
}
