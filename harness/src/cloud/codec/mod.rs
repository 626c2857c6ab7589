//! AWS's wire protocols. Each turns a request into a value and a value into a reply.
//!
//! A value has the model's names for its fields, seconds since 1970 for a time, and base64 for bytes.

mod cbor;
mod errors;
mod json;
mod rest;
mod scalar;
mod tree;

use serde_json::{Value, json};

use super::model::route::Segments;
use super::model::{Aws, Dialect, Operation, Protocol, Service};
use crate::base::http::{Reply, Request};
use crate::base::xml;
pub(crate) use cbor::{document as cbor_document, is_cbor, rewritten as cbor_rewritten};
pub(super) use errors::is_not_found;

const REQUEST_ID: &str = "00000000-0000-4000-8000-000000000000";

/// One operation, as a request calls it.
#[derive(Clone, Copy)]
pub(super) struct Codec<'a> {
    pub service: &'a Service,
    pub operation: &'a Operation,
    pub request: &'a Request,
}

/// The operation that a request names, if its protocol has names. The others have routes.
pub(super) fn action(request: &Request) -> Option<String> {
    match request.header("smithy-protocol") {
        Some(_) => request.path.rsplit('/').next().map(String::from),
        None if request.header("x-amz-target").is_some() || request.path == "/" => request.call_name(),
        None => None,
    }
}

impl Codec<'_> {
    fn aws(&self) -> Option<&Aws> {
        match &self.service.dialect {
            Dialect::Aws(aws) => Some(aws),
            _ => None,
        }
    }

    /// A service may speak several, and clients differ in which they choose.
    fn protocol(&self) -> Protocol {
        if self.request.header("smithy-protocol").is_some() {
            Protocol::Cbor
        } else if self.request.header("x-amz-target").is_some() {
            Protocol::Json
        } else {
            self.aws().map(|aws| aws.protocol).unwrap_or_default()
        }
    }

    pub fn action(&self) -> &str {
        self.operation.name.rsplit('.').next().unwrap_or_default()
    }

    /// The request's fields, or `None` if its body is malformed.
    pub fn decode(&self, segments: &Segments) -> Option<Value> {
        let Some(shape) = self.service.request(self.operation) else { return Some(json!({})) };
        let body = &self.request.body;
        let value = match self.protocol() {
            Protocol::RestJson | Protocol::RestXml => rest::decode(self, shape, segments)?,
            Protocol::Query | Protocol::Ec2 => {
                tree::decode(shape, &tree::of_form(self.request), self.protocol())
            }
            _ if body.is_empty() => json!({}),
            Protocol::Json => json::decode(shape, &serde_json::from_slice(body).ok()?),
            Protocol::Cbor => json::decode(shape, &cbor::document(body)?),
        };
        value.is_object().then_some(value)
    }

    pub fn encode(&self, value: &Value) -> Reply {
        let shape = self.service.reply(self.operation);
        let in_xml = || shape.map_or(json!({}), |shape| tree::encode(shape, value));
        let reply = match self.protocol() {
            Protocol::RestJson | Protocol::RestXml => rest::encode(self, shape, value),
            Protocol::Json => self.json(200, &shape.map_or(json!({}), |shape| json::encode(shape, value))),
            Protocol::Cbor => cbor::reply(200, shape, value),
            Protocol::Ec2 => {
                let mut response = in_xml();
                response["requestId"] = REQUEST_ID.into();
                self.xml(200, &format!("{}Response", self.action()), response)
            }
            Protocol::Query => {
                let wrapper =
                    self.operation.wrapper.clone().unwrap_or_else(|| format!("{}Result", self.action()));
                let response = json!({wrapper: in_xml(), "ResponseMetadata": {"RequestId": REQUEST_ID}});
                self.xml(200, &format!("{}Response", self.action()), response)
            }
        };
        reply.with_header("x-amzn-requestid", REQUEST_ID)
    }

    /// In the version of the JSON protocol that the request has.
    fn json(&self, status: u16, document: &Value) -> Reply {
        let media_type = self.request.header("content-type").filter(|it| it.contains("x-amz-json"));
        Reply::text(status, media_type.unwrap_or("application/json"), document.to_string())
    }

    fn xml(&self, status: u16, root: &str, mut content: Value) -> Reply {
        if let (Some(namespace), true) =
            (self.aws().and_then(|it| it.xml_namespace.clone()), content.is_object())
        {
            content["@xmlns"] = namespace.into();
        }
        Reply::text(status, "text/xml", xml::write(&json!({root: content})))
    }
}
