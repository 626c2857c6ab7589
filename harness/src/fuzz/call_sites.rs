//! Tells apart the places in a provider that call one operation.
//!
//! An update often has a call for each attribute, all to the same operation, and each reads the reply in its own
//! code. The call itself does not say where it comes from, so its request and the changed attribute stand for that.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::case::Case;
use super::survey::{RecordedExchange, Survey};
use crate::gateway::edit;
use crate::trace::Exchange;

/// Exchanges whose replies are still to be swept.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CallSite {
    /// The same in every run. In a folder it is empty for the first call of an operation, wherever that is made.
    pub name: String,
    /// The position in the case of the operation that makes the call.
    pub operation: usize,
    pub exchanges: Vec<RecordedExchange>,
}

/// What a worker has seen called.
pub(super) struct CallSites {
    operations: BTreeSet<String>,
    /// A subject, an operation, and a mark of one of its calls. New marks are counted and not new sets of them,
    /// of which combinations would make no end.
    marks: BTreeSet<(String, String, String)>,
}

/// The attribute or block that an update changes, if it changes only one.
fn changed_attribute<'a>(create: &'a Value, update: &'a Value) -> Option<&'a String> {
    let names = create.as_object()?.keys().chain(update.as_object()?.keys());
    let changed: BTreeSet<&String> = names.filter(|name| create[*name] != update[*name]).collect();
    if changed.len() == 1 { changed.first().copied() } else { None }
}

/// The fields of a request, two levels deep, since many APIs wrap them in one object.
fn request_fields(exchange: &Exchange) -> Vec<String> {
    let Some(Value::Object(fields)) = edit::document(&exchange.request.body) else { return Vec::new() };
    let mut names = Vec::new();
    for (name, value) in fields {
        if let Value::Object(inner) = value {
            names.extend(inner.keys().map(|inner| format!("$.{name}.{inner}")));
        }
        names.push(format!("$.{name}"));
    }
    names
}

impl CallSites {
    pub fn new(survey: &Survey) -> Self {
        let exchanges = survey.targets.iter().flat_map(|target| &target.exchanges);
        Self { operations: exchanges.map(|seen| seen.operation.clone()).collect(), marks: BTreeSet::new() }
    }

    /// The new call sites among `applied`, the exchanges of the case's operation `at`. The types of a whole provider
    /// are not `written` in a folder, and have no healthy run that has shown their calls.
    pub fn discover(
        &mut self,
        case: &Case,
        at: usize,
        is_written: bool,
        applied: &[Exchange],
    ) -> Vec<CallSite> {
        let mut writes: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
        if let (Some(create), Some(update)) =
            (case.create(), case.update().filter(|_| at == case.faulted_position()))
        {
            for exchange in applied.iter().filter(|exchange| !exchange.is_read()) {
                let marks = writes.entry(&exchange.operation).or_default();
                marks.insert("update".into());
                marks.extend(request_fields(exchange));
                marks.extend(changed_attribute(create, update).cloned());
            }
        }
        // Listing parses every reply, and nearly all cases have nothing new.
        let list = |is_wanted: &dyn Fn(&str) -> bool| -> Vec<RecordedExchange> {
            if !applied.iter().any(|it| is_wanted(&it.operation)) {
                return Vec::new();
            }
            RecordedExchange::list(applied, &[]).into_iter().filter(|it| is_wanted(&it.operation)).collect()
        };
        // Each type reads a reply in code of its own, and in other code when it creates, refreshes or deletes.
        let place = match case.program[at].verb.command() {
            _ if is_written => String::new(),
            command => format!("{} {command} ", case.aim),
        };
        let first_calls =
            list(&|name| !self.operations.contains(&format!("{place}{name}")) && !writes.contains_key(name));
        self.operations.extend(first_calls.iter().map(|seen| format!("{place}{}", seen.operation)));
        let mut sites = vec![CallSite { name: place, operation: at, exchanges: first_calls }];
        for (operation, marks) in writes {
            let known = self.marks.len();
            self.marks.extend(marks.iter().map(|mark| (case.aim.clone(), operation.into(), mark.clone())));
            if self.marks.len() > known {
                let name = Vec::from_iter(marks).join(" ");
                sites.push(CallSite { name, operation: at, exchanges: list(&|name| name == operation) });
            }
        }
        sites.retain(|site| !site.exchanges.is_empty());
        sites
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::http::Request;
    use crate::fuzz::case::Verb;
    use crate::trace::Server;

    /// The operations of the call sites that an update finds, which writes `body` and then polls.
    fn update(sites: &mut CallSites, config: Value, body: Value) -> Vec<String> {
        let exchange = |method, operation: &str, body: String| Exchange {
            request: Request::new(method, "https://api.test/a", body),
            operation: operation.into(),
            served_by: Server::Cluster,
            ..Exchange::default()
        };
        let applied = [exchange("POST", "Update", body.to_string()), exchange("GET", "Poll", String::new())];
        let case = Case::new("a", [Verb::Create(json!({})), Verb::Update(config)]);
        sites
            .discover(&case, 1, true, &applied)
            .into_iter()
            .flat_map(|site| site.exchanges)
            .map(|it| it.operation)
            .collect()
    }

    #[test]
    fn a_write_is_swept_for_each_attribute_and_each_field_and_a_poll_once() {
        let sites = &mut CallSites::new(&Survey::default());
        assert_eq!(update(sites, json!({"logs": 1}), json!({"logs": 1})), ["Poll", "Update"]);
        assert_eq!(update(sites, json!({"logs": 2}), json!({"logs": 2})), [""; 0]);
        assert_eq!(update(sites, json!({"audit": 1}), json!({"logs": 1})), ["Update"]);
        assert_eq!(update(sites, json!({"vpc": 1}), json!({"vpc": {"subnets": 1}})), ["Update"]);
        assert_eq!(update(sites, json!({"vpc": 2}), json!({"vpc": {"access": 1}})), ["Update"]);
        assert_eq!(
            update(sites, json!({"vpc": 2, "logs": 1}), json!({"vpc": {"access": 1}, "logs": 1})),
            [""; 0]
        );
    }
}
