//! Decides which faults fire on a request, and applies them to its reply.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::edit;
use crate::base::http::{Reply, Request, glob};
use crate::scenario::{Fault, Target};
use crate::trace::{FaultUse, Lapse};

/// The faults in force, and what each has done.
#[derive(Default)]
pub(crate) struct Faults(Vec<Armed>);

struct Armed {
    fault: Arc<Fault>,
    seen: HashMap<String, u32>,
    fired: u64,
    /// For each edit, whether it has ever selected anything.
    selected: Vec<bool>,
}

/// What the faults that fire on one request do together. Of two statuses or bodies, the later wins.
#[derive(Default)]
pub(crate) struct Firing {
    pub faults: Vec<usize>,
    pub delay: Option<Duration>,
    pub hang: bool,
    pub reset: bool,
    pub truncate: Option<usize>,
    pub lapse: Option<Lapse>,
    status: Option<u16>,
    body: Option<String>,
    /// The faults themselves, since others may be in force by the time that a delay is over.
    fired: Vec<Arc<Fault>>,
}

impl Firing {
    /// The error status that takes the place of serving the request.
    pub fn refusal(&self) -> Option<u16> {
        self.status.filter(|status| *status >= 400)
    }
}

pub(crate) fn is_about(target: &Target, request: &Request, operation: &str) -> bool {
    match target {
        Target::Operation(name) => name == operation,
        Target::Request { method, path } => {
            (method == "*" || *method == request.method) && glob(path, &request.path)
        }
    }
}

impl Faults {
    pub fn new(faults: &[Fault]) -> Self {
        let arm = |fault: &Fault| Armed {
            fault: fault.clone().into(),
            seen: HashMap::new(),
            fired: 0,
            selected: vec![false; fault.effect.edits.len()],
        };
        Self(faults.iter().map(arm).collect())
    }

    pub fn fire(&mut self, request: &Request, operation: &str, is_read: bool) -> Firing {
        let mut firing = Firing::default();
        for (index, armed) in self.0.iter_mut().enumerate() {
            let Fault { target, after, times, effect } = &*armed.fault;
            if !is_about(target, request, operation) || effect.lapse.is_some_and(|it| !it.is_for(is_read)) {
                continue;
            }
            let seen = armed.seen.entry(request.counting_key(operation)).or_default();
            *seen += 1;
            if *seen <= *after || times.is_some_and(|times| *seen - after > times) {
                continue;
            }
            armed.fired += 1;
            firing.faults.push(index);
            firing.fired.push(armed.fault.clone());
            firing.delay =
                [firing.delay, effect.delay].into_iter().flatten().reduce(Duration::saturating_add);
            firing.hang |= effect.hang;
            firing.reset |= effect.reset;
            firing.lapse = effect.lapse.or(firing.lapse);
            firing.truncate = effect.truncate.or(firing.truncate);
            firing.status = effect.status.or(firing.status);
            firing.body = effect.body.clone().or(firing.body);
        }
        firing
    }

    /// Changes the status and the body.
    pub fn alter(&mut self, firing: &Firing, reply: &mut Reply) {
        reply.status = firing.status.unwrap_or(reply.status);
        if let Some(body) = &firing.body {
            reply.body = body.clone().into();
        }
        let fired =
            self.0.iter_mut().filter(|armed| firing.fired.iter().any(|it| Arc::ptr_eq(it, &armed.fault)));
        let mut edits =
            fired.flat_map(|armed| armed.fault.effect.edits.iter().zip(&mut armed.selected)).peekable();
        if edits.peek().is_none() {
            return;
        }
        let Some(mut document) = edit::document(&reply.body) else { return };
        for (edit, selected) in edits {
            *selected |= edit::apply(edit, &mut document);
        }
        reply.body = edit::body(&document, &reply.body).into();
    }

    pub fn all(&self) -> impl Iterator<Item = &Fault> {
        self.0.iter().map(|armed| &*armed.fault)
    }

    pub fn uses(&self) -> Vec<FaultUse> {
        let used = |armed: &Armed| {
            let idle =
                armed.fault.effect.edits.iter().zip(&armed.selected).filter(|(_, selected)| !**selected);
            FaultUse { fired: armed.fired, idle_paths: idle.map(|(edit, _)| edit.path.clone()).collect() }
        };
        self.0.iter().map(used).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::scenario::parse_faults;

    fn faults(text: &str) -> Faults {
        Faults::new(&parse_faults("test", text).unwrap())
    }

    fn get(path: &str) -> Request {
        Request::new("GET", &format!("https://api.test{path}"), "")
    }

    #[test]
    fn after_and_times_count_for_each_url() {
        let mut faults = faults("fault {\nrequest = \"GET /a/*\"\nafter = 2\ntimes = 1\nstatus = 500\n}");
        let paths = ["/a/1", "/a/2", "/a/1", "/b/1", "/a/1", "/a/2", "/a/1", "/a/2"];
        let fired = paths.map(|path| faults.fire(&get(path), "op", true).refusal().is_some());
        assert_eq!(fired, [false, false, false, false, true, false, false, true]);
        assert_eq!(faults.uses()[0].fired, 2);
    }

    #[test]
    fn an_xml_reply_is_edited_and_stays_xml() {
        let mut faults = faults("fault {\nrequest = \"* /**\"\nremove = \"$..item[*].id\"\n}");
        let mut reply = Reply::text(200, "text/xml", "<R><item><id>1</id><n>a</n></item></R>");
        let firing = faults.fire(&get("/"), "op", true);
        faults.alter(&firing, &mut reply);
        assert_eq!(reply.body, "<R><item><n>a</n></item></R>");
    }

    #[test]
    fn a_path_that_selects_nothing_is_named() {
        let mut faults = faults("fault {\nrequest = \"* /**\"\nnull = [\"$.a\", \"$.b\"]\n}");
        let mut reply = Reply::json(200, &json!({"a": 1}));
        let firing = faults.fire(&get("/"), "op", true);
        faults.alter(&firing, &mut reply);
        assert_eq!(reply.body, r#"{"a":null}"#);
        assert_eq!(faults.uses()[0].idle_paths, ["$.b"]);
    }
}
