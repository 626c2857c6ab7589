//! From a request to the handler of a hand-written operation. Its method and path are the description's.

use serde_json::Value;

use super::model::route::{Route as Template, Segments};
use super::model::table;
use super::records::Records;
use crate::base::http::{Reply, Request};

/// A refusal is an `Err`, so that handlers can use `?`.
pub(super) type Answer = Result<Reply, Reply>;
type Handler = fn(&mut Records, &Call) -> Answer;

pub(crate) struct Route {
    /// The API's name and the vendor's name for the operation, such as `eks.DescribeCluster`.
    pub operation: &'static str,
    /// `METHOD /path`, or `Action=Name` for an AWS query request, if no table describes the operation.
    own_pattern: Option<&'static str>,
    pub(super) handler: Handler,
}

pub(super) const fn route(operation: &'static str, handler: Handler) -> Route {
    Route { operation, own_pattern: None, handler }
}

pub(super) const fn undescribed(operation: &'static str, pattern: &'static str, handler: Handler) -> Route {
    Route { operation, own_pattern: Some(pattern), handler }
}

/// A request that matched a route.
pub(super) struct Call<'a> {
    pub request: &'a Request,
    segments: Segments,
}

impl Call<'_> {
    /// The decoded path segment that `{name}` matched, or `""` if the route has none of that name.
    pub fn segment(&self, name: &str) -> &str {
        self.segments.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    pub fn last_segment(&self) -> &str {
        self.segments.last().map_or("", |(_, value)| value)
    }

    /// The body, if it is a JSON object.
    pub fn json(&self) -> Option<Value> {
        serde_json::from_slice(&self.request.body).ok().filter(Value::is_object)
    }
}

impl Route {
    fn described(&self) -> Option<&'static Template> {
        table::operation(self.operation).map(|(_, operation)| &operation.route)
    }

    /// Such as `GET /clusters/{name}`.
    pub fn pattern(&self) -> String {
        let described = || self.described().map(|route| format!("{} {route}", route.method));
        self.own_pattern.map(String::from).or_else(described).unwrap_or_default()
    }

    /// `path` is the request's, in the version of the API that is described.
    pub(super) fn call<'a>(&self, request: &'a Request, path: &str) -> Option<Call<'a>> {
        let segments = match self.own_pattern.map(|pattern| pattern.split_once([' ', '='])) {
            Some(Some(("Action", action))) => (path == "/" && request.action()? == action).then(Vec::new)?,
            Some(own) => {
                own.and_then(|(method, own)| Template::new(method, own).fit(request, &request.path))?
            }
            // A client that has an empty id must not reach the operation with one segment fewer.
            None => {
                self.described()?.fit(request, path).filter(|_| !path.trim_end_matches('/').contains("//"))?
            }
        };
        Some(Call { request, segments })
    }
}
