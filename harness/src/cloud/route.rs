//! From a method and a path to a handler.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::records::Records;
use crate::base::http::{Reply, Request};

/// A refusal is an `Err`, so that handlers can use `?`.
pub(super) type Answer = Result<Reply, Reply>;

pub(crate) struct Route {
    /// The API's name and the vendor's name for the operation, such as `eks.DescribeCluster`.
    pub operation: &'static str,
    /// `METHOD /path`. A segment `{name}` matches any one segment, and `{name}:verb` one that ends in
    /// `:verb`. `Action=Name` instead matches an AWS query request.
    pub pattern: &'static str,
    pub(super) handler: fn(&mut Records, &Call) -> Answer,
}

pub(super) const fn route(
    operation: &'static str,
    pattern: &'static str,
    handler: fn(&mut Records, &Call) -> Answer,
) -> Route {
    Route { operation, pattern, handler }
}

/// A request that matched a route.
pub(super) struct Call<'a> {
    pub request: &'a Request,
    segments: Vec<(&'static str, String)>,
}

impl Call<'_> {
    /// The decoded path segment that `{name}` matched, or `""` if the route has none of that name.
    pub fn segment(&self, name: &str) -> &str {
        self.segments.iter().find(|(key, _)| *key == name).map_or("", |(_, value)| value)
    }

    /// The body, if it is a JSON object.
    pub fn json(&self) -> Option<Value> {
        serde_json::from_slice(&self.request.body).ok().filter(Value::is_object)
    }
}

impl Route {
    pub(super) fn call<'a>(&self, request: &'a Request) -> Option<Call<'a>> {
        let mut call = Call { request, segments: Vec::new() };
        if let Some(action) = self.pattern.strip_prefix("Action=") {
            return (request.path == "/" && request.action()? == action).then_some(call);
        }
        let path = self.pattern.strip_prefix(request.method.as_str())?.strip_prefix(' ')?;
        let mut given = request.path.trim_end_matches('/').split('/');
        for wanted in path.split('/') {
            let segment = given.next()?;
            match wanted.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
                Some((name, verb)) => {
                    let value = segment.strip_suffix(verb).filter(|value| !value.is_empty())?;
                    call.segments.push((name, percent_decode_str(value).decode_utf8_lossy().into_owned()));
                }
                None if wanted == segment => {}
                None => return None,
            }
        }
        given.next().is_none().then_some(call)
    }
}
