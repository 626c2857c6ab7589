//! Where in the records a request points, and what its method means there.

use serde_json::Value;

use crate::cloud::derived::Call;
use crate::cloud::derived::correction::{Effect, plain};
use crate::cloud::derived::invent::ACCOUNT;
use crate::cloud::model::route::{Part, Route};
use crate::cloud::model::{Field, Operation, Type};
use crate::cloud::records::Records;
use crate::cloud::words::stem;

/// Fields by which a path may name an object, beside the one that is called like the path's variable.
const NAMES: [&str; 6] = ["id", "name", "email", "uniqueId", "projectNumber", "username"];
const LISTS: [&str; 4] = ["item", "data", "result", "value"];

#[derive(Clone)]
pub(super) struct Spot {
    pub key: String,
    /// The URL before the part that the key has.
    pub root: String,
    /// What follows a colon at the end of the path.
    pub verb: Option<String>,
    /// The route, without the verb.
    pub parts: Vec<Part>,
}

fn is_version(segment: &str) -> bool {
    let mut letters = segment.chars();
    ["beta", "alpha"].contains(&segment)
        || (letters.next() == Some('v') && letters.next().is_some_and(|c| c.is_ascii_digit()))
}

pub(super) fn last_of(key: &str) -> &str {
    key.rsplit('/').next().unwrap_or(key)
}

/// The key of the object in `collection` that a path calls `name`.
fn member(records: &Records, collection: &str, variable: &str, name: &str) -> String {
    let own = format!("{collection}/{name}");
    let is_called = |object: &Value| {
        let mut names =
            NAMES.iter().chain([&variable]).map(|field| &object[field]).filter(|it| !it.is_null());
        names.any(|it| last_of(&plain(it)) == name)
    };
    // Google takes a project's number for its id, and `-` for whichever project has the object.
    let is_any_project = collection.ends_with("/projects") && [ACCOUNT, "-"].contains(&name);
    let other = || match is_any_project {
        true => records
            .under(collection)
            .next()
            .map(|(key, _)| key.split('/').take(own.split('/').count()).collect::<Vec<_>>().join("/")),
        false => records.list(collection).find(|(_, object)| is_called(object)).map(|(key, _)| key.into()),
    };
    if records.get(&own).is_some() { own } else { other().unwrap_or(own) }
}

impl Spot {
    pub fn of(call: Call, records: &Records) -> Self {
        let (mut parts, mut verb) = (call.operation().route.parts.clone(), None);
        match parts.last_mut() {
            Some(Part::Variable { suffix, .. }) => {
                verb = std::mem::take(suffix).strip_prefix(':').map(String::from)
            }
            Some(Part::Fixed(last)) => {
                verb = last.find(':').map(|at| last.split_off(at)[1..].to_string());
            }
            None => {}
        }
        let mut values = call.segments.iter().map(|(_, value)| value);
        let steps: Vec<(Option<&str>, String)> = parts
            .iter()
            .map(|part| match part {
                Part::Fixed(fixed) => (None, fixed.clone()),
                Part::Variable { name, .. } => {
                    (Some(&**name), values.next().map_or(String::new(), |it| it.replace('/', "%2F")))
                }
            })
            .collect();
        let start = steps.iter().take(3).position(|(_, step)| is_version(step)).map_or(0, |at| at + 1);
        let root: String = steps[..start].iter().map(|(_, step)| format!("/{step}")).collect();
        let key =
            steps[start..].iter().fold(call.service().name.clone(), |key, (variable, step)| match variable {
                Some(variable) => member(records, &key, variable, step),
                None => format!("{key}/{step}"),
            });
        Self { key, root: format!("{}{root}", call.request.origin), verb, parts }
    }

    /// The key without the service's name, which Google calls the resource's name.
    pub fn path(&self) -> String {
        self.key.split_once('/').map_or("", |(_, path)| path).replace("%2F", "/")
    }

    pub fn url(&self) -> String {
        format!("{}/{}", self.root, self.path())
    }

    /// The name of the variable that ends the route. A spot without one is a collection, a setting or an action.
    pub fn variable(&self) -> Option<&str> {
        match self.parts.last()? {
            Part::Variable { name, .. } => Some(name),
            Part::Fixed(_) => None,
        }
    }

    pub fn parent(&self) -> Self {
        let key = self.key.rsplit_once('/').map_or("", |(parent, _)| parent).into();
        Self {
            key,
            parts: self.parts[..self.parts.len().saturating_sub(1)].into(),
            verb: None,
            ..self.clone()
        }
    }

    /// The spot of one object in this collection.
    pub fn child(&self, call: Call, name: &str) -> Self {
        let any = Part::Variable { name: "id".into(), suffix: String::new(), is_greedy: false };
        let mut child =
            Self { key: format!("{}/{}", self.key, name.replace('/', "%2F")), verb: None, ..self.clone() };
        child.parts.push(any);
        if let Some(operation) = ["GET", "DELETE"].iter().find_map(|method| child.operation(call, method)) {
            child.parts.clone_from(&operation.route.parts);
        }
        child
    }

    /// The operation with this method on the same route.
    pub fn operation<'a>(&self, call: Call<'a>, method: &str) -> Option<&'a Operation> {
        let is_alike = |(one, other): (&Part, &Part)| match (one, other) {
            (Part::Variable { suffix, .. }, Part::Variable { .. }) => suffix.is_empty(),
            _ => one == other,
        };
        let fits = |Route { method: own, parts, .. }: &Route| {
            own == method && parts.len() == self.parts.len() && parts.iter().zip(&self.parts).all(is_alike)
        };
        call.service().operations.iter().find(|operation| fits(&operation.route))
    }

    /// The list in which a reply at this spot has a collection's objects. `Some(None)` if it is itself that list.
    pub fn list_in<'a>(&self, reply: Type<'a>) -> Option<Option<&'a Field>> {
        if reply.element().is_some() {
            return Some(None);
        }
        let lists =
            reply.fields().iter().filter(|it| reply.of(it).element().is_some() && it.name != "unreachable");
        let is_paged = reply.fields().iter().any(|it| crate::cloud::derived::paging::is_token(&it.name));
        let named = |field: &&Field| {
            LISTS.contains(&&*stem(&field.name)) || stem(&field.name) == stem(last_of(&self.key))
        };
        let only = lists
            .clone()
            .find(|_| is_paged || reply.name().starts_with("List") || reply.name().ends_with("List"));
        lists.clone().find(named).or(only).map(Some)
    }

    fn is_collection(&self, call: Call) -> bool {
        let listed = || self.list_in(call.service().reply(self.operation(call, "GET")?)?);
        let child = self.child(call, "");
        self.variable().is_none()
            && (["GET", "DELETE"].iter().any(|it| child.operation(call, it).is_some()) || listed().is_some())
    }

    /// `None` for an action, such as `…/instances/a/setLabels`.
    pub fn effect(&self, call: Call) -> Option<Effect> {
        let is_list = || call.reply_type().is_some_and(|reply| self.list_in(reply).is_some());
        let is_action =
            call.is_google() && super::actions::is_verb(last_of(&self.key)) && self.variable().is_none();
        Some(match &*call.operation().route.method {
            _ if self.verb.as_deref() == Some("create") => Effect::Create,
            _ if self.verb.is_some() || is_action => return None,
            "GET" | "HEAD" if self.variable().is_some() => Effect::Read,
            "GET"
                if is_list()
                    && (self.operation(call, "PUT").is_none() || self.operation(call, "POST").is_some()) =>
            {
                Effect::List
            }
            "GET" | "HEAD" => Effect::Read,
            "POST" if self.is_collection(call) || call.operation().name.contains(".create") => Effect::Create,
            "POST" if self.variable().is_none() && self.operation(call, "GET").is_none() => return None,
            "POST" | "PUT" => Effect::Put,
            "PATCH" => Effect::Update,
            _ => Effect::Delete,
        })
    }
}
