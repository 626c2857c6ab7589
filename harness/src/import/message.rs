//! One request or one reply, as a log gives it.

use std::collections::BTreeMap;

use crate::base::http::{Headers, Reply, Request, header};

pub(super) enum Message {
    Request(Request),
    Reply(Reply),
}

pub(super) struct Labelled {
    /// A request and its reply have the same label. Others may have it too.
    pub label: String,
    pub message: Message,
}

/// The messages of the records whose fields hold a request or a reply.
pub(super) const STRUCTURED: [&str; 4] =
    ["HTTP Request Sent", "HTTP Response Received", "Sending HTTP Request", "Received HTTP Response"];

/// `target` is a path, with the host among the headers, or a whole URL.
pub(super) fn request(method: &str, target: &str, headers: Headers, body: String) -> Request {
    let url = match header(&headers, "host").unwrap_or("unknown.invalid") {
        _ if !target.starts_with('/') => target.into(),
        host => format!("https://{}{target}", host.trim_end_matches(":443")),
    };
    Request { headers, ..Request::new(method, &url, body) }
}

/// Reads the fields of the aws provider's logger, or of the plugin SDK's HTTP transport.
pub(super) fn of_fields(fields: &BTreeMap<String, String>) -> Option<Labelled> {
    let get = |names: &[&str]| names.iter().find_map(|name| fields.get(*name)).cloned();
    let as_header = |(name, value): (&String, &String)| {
        let name =
            match name.strip_prefix("http.request.header.").or(name.strip_prefix("http.response.header.")) {
                Some(name) => name.replace('_', "-"),
                None if name == "http.user_agent" => "user-agent".into(),
                None if name == "http.response_content_length" => "content-length".into(),
                None => name.starts_with(|c: char| c.is_ascii_uppercase()).then(|| name.to_lowercase())?,
            };
        Some((name, value.clone()))
    };
    let headers = fields.iter().filter_map(as_header).collect();
    let body = get(&["http.request.body", "http.response.body", "tf_http_req_body", "tf_http_res_body"]);
    let body = body.unwrap_or_default().trim_end_matches('\n').to_string();
    let message = match get(&["http.status_code", "tf_http_res_status_code"]) {
        Some(status) => Message::Reply(Reply { status: status.parse().ok()?, headers, body: body.into() }),
        None => {
            let (method, target) =
                (get(&["http.method", "tf_http_req_method"])?, get(&["http.url", "tf_http_req_uri"])?);
            Message::Request(request(&method, &target, headers, body))
        }
    };
    let of_call = || {
        [get(&["tf_req_id"]), get(&["rpc.method", "aws.operation"])].map(Option::unwrap_or_default).join(" ")
    };
    Some(Labelled { label: get(&["tf_http_trans_id"]).unwrap_or_else(of_call), message })
}
