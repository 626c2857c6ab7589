//! A client for tests, which holds every reply against the vendor's description.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::model::table;
use super::{APIS, Api, Cloud};
use crate::base::http::{Headers, Reply, Request};

/// The only operations whose replies are not held against a description, each with the reason.
pub(super) const UNCHECKED: [(&str, &str); 8] = [
    ("compute.metadata.projectId", "It always answers that there is no metadata service."),
    ("compute.metadata.universeDomain", "It always answers that there is no metadata service."),
    ("ec2.DescribeAccountAttributes", "Its reply is XML, and the check reads JSON."),
    ("iamcredentials.generateAccessToken", "It only signs a provider in, and no description of it is kept."),
    ("oauth2.token", "It only signs a provider in, and no description of it is kept."),
    ("oauth2.userinfo", "It only signs a provider in, and no description of it is kept."),
    ("sts.AssumeRole", "Its reply is XML, and the check reads JSON."),
    ("sts.GetCallerIdentity", "Its reply is XML, and the check reads JSON."),
];

/// Each way in which a successful reply departs from the description of its operation.
pub(crate) fn violations(operation: &str, reply: &Reply) -> Vec<String> {
    if !reply.is_success() || UNCHECKED.iter().any(|(name, _)| *name == operation) {
        return Vec::new();
    }
    let Some(shape) = table::reply_shape(operation) else {
        return Vec::from_iter((!reply.body.is_empty()).then(|| "no body is described".into()));
    };
    let is_json = reply.headers.iter().any(|(_, value)| value == "application/json");
    let body = if is_json { json_of(reply) } else { String::from_utf8_lossy(&reply.body).into() };
    let mut violations = shape.check(&body);
    // IONOS describes `properties` as required, and yet lists bare references below `depth`.
    violations.retain(|violation| !violation.ends_with("].properties: missing required field"));
    violations
}

#[test]
fn every_served_operation_is_described_or_listed_as_unchecked() {
    let mut served: BTreeSet<_> = APIS.iter().flat_map(|api| api.routes()).map(|it| it.operation).collect();
    for (described, _) in table::operations() {
        served.remove(described);
    }
    assert_eq!(Vec::from_iter(served), UNCHECKED.map(|(name, _)| name));
}

#[derive(Clone)]
pub(super) struct Client {
    pub cloud: Cloud,
    pub base: &'static str,
    /// Sent with every request.
    pub headers: Headers,
    history: Vec<Request>,
}

impl Client {
    pub fn new(api: &'static Api, base: &'static str) -> Self {
        Self { cloud: Cloud::new(api), base, headers: Vec::new(), history: Vec::new() }
    }

    /// `line` is a method and a path below the base, or a method and a URL.
    pub fn send(&mut self, line: &str, body: Value) -> Reply {
        let (method, path) = line.split_once(' ').unwrap();
        let url = if path.starts_with('/') { format!("{}{path}", self.base) } else { path.into() };
        let body = match body {
            Value::Null => String::new(),
            Value::String(form) => form,
            json => json.to_string(),
        };
        let request = Request { headers: self.headers.clone(), ..Request::new(method, &url, body) };
        let reply =
            self.cloud.serve(&request, Duration::ZERO).unwrap_or_else(|| panic!("{line} is not served"));
        assert_eq!(violations(self.cloud.api.operation(&request).unwrap(), &reply), [""; 0], "{line}");
        self.history.push(request);
        reply
    }

    /// The body of a reply that must be a success.
    pub fn ok(&mut self, line: &str, body: Value) -> Value {
        let reply = self.send(line, body);
        assert!(reply.is_success(), "{line}: {reply:?}");
        json_of(&reply)
    }

    /// Sends a change, lets it finish, and returns the reply's body.
    pub fn apply(&mut self, line: &str, body: Value) -> Value {
        let reply = self.ok(line, body);
        self.cloud.settle();
        reply
    }

    pub fn get(&mut self, path: &str) -> Value {
        self.ok(&format!("GET {path}"), Value::Null)
    }

    /// What three polls see at `pointer`, or the status of those that fail.
    pub fn watch(&mut self, path: &str, pointer: &str) -> Value {
        let look = |_| {
            let reply = self.send(&format!("GET {path}"), Value::Null);
            json_of(&reply).pointer(pointer).cloned().unwrap_or(reply.status.into())
        };
        (0..3).map(look).collect()
    }

    /// The resource type and import id of each object.
    pub fn imports(&self) -> Vec<String> {
        let objects = self.cloud.objects().into_iter();
        objects.map(|object| format!("{} {}", object.resource_type, object.import_id)).collect()
    }

    /// The operations that the API serves and that no request so far has reached.
    pub fn unused_operations(&self) -> Vec<&'static str> {
        let used: BTreeSet<_> =
            self.history.iter().filter_map(|sent| self.cloud.api.operation(sent)).collect();
        self.cloud.api.routes().map(|route| route.operation).filter(|name| !used.contains(name)).collect()
    }

    /// Sends the history again once for each way to spoil one value of one body, and counts the refusals.
    pub fn replay_with_junk(&self) -> usize {
        let serve = |cloud: &mut Cloud, request: &Request| {
            let status = cloud.serve(request, Duration::ZERO).unwrap().status;
            assert!(status < 500, "{request:?}");
            cloud.settle();
            status
        };
        let (mut before, mut refusals) = (Cloud::new(self.cloud.api), 0);
        for (index, request) in self.history.iter().enumerate() {
            let good = serde_json::from_slice(&request.body).ok();
            for body in good.iter().flat_map(spoilt) {
                let mut cloud = before.clone();
                if serve(&mut cloud, &Request { body: body.to_string().into(), ..request.clone() }) >= 400 {
                    refusals += 1;
                    continue;
                }
                cloud.objects();
                cloud.clusters();
                for later in self.history[index + 1..].iter().filter(|later| later.method != "GET") {
                    serve(&mut cloud, later);
                }
            }
            serve(&mut before, request);
        }
        refusals
    }
}

pub(super) fn json_of(reply: &Reply) -> Value {
    serde_json::from_slice(&reply.body).unwrap_or_default()
}

/// `value`, with each of its parts in turn replaced by each kind of junk.
fn spoilt(value: &Value) -> Vec<Value> {
    let mut all = vec![Value::Null, json!("é/"), json!(u64::MAX), json!([null]), json!({})];
    let pointers: Vec<String> = match value {
        Value::Object(fields) => fields.keys().map(|name| format!("/{name}")).collect(),
        Value::Array(items) => (0..items.len()).map(|index| format!("/{index}")).collect(),
        _ => Vec::new(),
    };
    for pointer in pointers {
        for part in spoilt(value.pointer(&pointer).unwrap()) {
            let mut whole = value.clone();
            *whole.pointer_mut(&pointer).unwrap() = part;
            all.push(whole);
        }
    }
    all
}
