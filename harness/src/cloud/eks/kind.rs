//! Create, read, list and delete, written once for everything that EKS holds.

use serde_json::{Value, json};

use super::cluster::CLUSTER;
use super::fargate::PROFILE;
use super::protocol::{self, TIMESTAMP, in_use, invalid_request, not_found, ok, page, region, text, without};
use crate::base::http::Reply;
use crate::cloud::records::{Id, Outcome, Records, with_defaults};
use crate::cloud::route::{Answer, Call};
use crate::trace::Object;

/// A kind of thing that EKS holds.
pub(super) struct Kind {
    /// What error messages call it.
    pub noun: &'static str,
    pub parent: Option<&'static Kind>,
    pub collection: &'static str,
    /// The field of a reply that holds one.
    pub wrapper: &'static str,
    /// Its field that names it within its parent. Routes give their path segment the same name.
    pub name: &'static str,
    /// Its field that holds its ARN.
    pub arn: &'static str,
    pub resource_type: &'static str,
    /// What stands between the names of its ancestors and its own in an import id.
    pub separator: &'static str,
    /// The attribute that holds its name, if its resource type has no `id`.
    pub name_attribute: Option<&'static str>,
}

/// A record's key must not gain segments from a name such as an ARN.
fn escape(name: &str) -> String {
    name.replace('%', "%25").replace('/', "%2F")
}

fn unescape(segment: &str) -> String {
    segment.replace("%2F", "/").replace("%25", "%")
}

/// A record at this key marks an object that the service made by itself. No resource has lost such an object,
/// and none stands for it until a client claims it.
fn unclaimed_key(key: &str) -> String {
    format!("{key}/unclaimed")
}

/// Counts the object at `key` among those that a resource may stand for.
pub(super) fn claim(records: &mut Records, key: &str) {
    if records.get(&unclaimed_key(key)).is_some() {
        records.remove(&unclaimed_key(key));
    }
}

/// A client's token is random, so it is kept out of the document that replies show.
fn token_key(key: &str) -> String {
    format!("{key}/client-request-token")
}

impl Kind {
    /// The key of the collection that the call is about, whose parent must exist.
    fn collection(&self, records: &Records, call: &Call) -> Result<String, Reply> {
        let parent = match self.parent {
            Some(parent) => parent.find(records, call)?.0,
            None => region(call.request).into(),
        };
        Ok(format!("{parent}/{}", self.collection))
    }

    /// The key and the document of the one that the call's path names.
    pub fn find<'r>(&self, records: &'r Records, call: &Call) -> Result<(String, &'r Value), Reply> {
        self.find_named(records, call, call.segment(self.name))
    }

    pub fn find_named<'r>(
        &self,
        records: &'r Records,
        call: &Call,
        name: &str,
    ) -> Result<(String, &'r Value), Reply> {
        let key = self.key(records, call, name)?;
        let document = records.get(&key).ok_or_else(|| self.missing(name))?;
        Ok((key, document))
    }

    pub fn key(&self, records: &Records, call: &Call, name: &str) -> Result<String, Reply> {
        Ok(format!("{}/{}", self.collection(records, call)?, escape(name)))
    }

    fn missing(&self, name: &str) -> Reply {
        let preposition = if self.noun == PROFILE.noun { "with" } else { "for" };
        not_found(&format!("No {} found {preposition} name: {name}.", self.noun))
    }

    /// Stores what was `sent` over what `added` makes of a fresh id. If that has a `status`, the object
    /// is on its way to ACTIVE, and gains the fields of `added`'s second value when it gets there.
    pub fn create(
        &self,
        records: &mut Records,
        call: &Call,
        name: &str,
        sent: &Value,
        added: impl FnOnce(Id) -> (Value, Value),
    ) -> Result<Value, Reply> {
        let key = self.key(records, call, name)?;
        if let Some(existing) = records.get(&key) {
            if self.is_retry(records, call, name, sent) {
                return Ok(existing.clone());
            }
            return Err(in_use(&format!("{} already exists with name: {name}", capital(self.noun))));
        }
        let mut common = json!({self.name: name, "tags": {}});
        if self.parent.is_some() {
            let status = text(&CLUSTER.find(records, call)?.1["status"]);
            let cluster = call.segment(CLUSTER.name);
            if matches!(status, "CREATING" | "DELETING") {
                return Err(invalid_request(&format!("Cluster '{cluster}' is not in ACTIVE status")));
            }
            common["clusterName"] = cluster.into();
        }
        let (defaults, when_active) = added(records.next_id(&key));
        if defaults["status"].is_string() {
            let active = with_defaults(json!({"status": "ACTIVE"}), &when_active);
            records.begin(&[&key], vec![Outcome::Patch(key.clone(), active)]);
        }
        let kept = without(sent, &["clientRequestToken", "status", self.arn]);
        let document = with_defaults(with_defaults(common, &defaults), &kept);
        records.insert(&key, document.clone());
        records.insert(&token_key(&key), sent["clientRequestToken"].clone());
        Ok(document)
    }

    /// Stores one that the service makes by itself under the key `parent`, and returns its key.
    pub fn create_unclaimed(&self, records: &mut Records, parent: &str, document: Value) -> String {
        let key = format!("{parent}/{}/{}", self.collection, escape(text(&document[self.name])));
        records.insert(&key, document);
        records.insert(&unclaimed_key(&key), Value::Null);
        key
    }

    /// Whether `sent` has the token of the request that created `name`, and so succeeds a second time.
    pub fn is_retry(&self, records: &Records, call: &Call, name: &str, sent: &Value) -> bool {
        let token = &sent["clientRequestToken"];
        let first = self.key(records, call, name).ok().and_then(|key| records.get(&token_key(&key)));
        token.is_string() && first == Some(token)
    }

    /// The ARN of one that belongs to a cluster.
    pub fn arn(&self, call: &Call, prefix: &str, name: &str, id: Id) -> String {
        protocol::arn(call, &format!("{prefix}/{}/{name}/{}", call.segment(CLUSTER.name), id.uuid()))
    }

    pub fn reply(&self, document: &Value) -> Answer {
        ok(json!({self.wrapper: document}))
    }

    pub fn poll<'r>(&self, records: &'r mut Records, call: &Call, name: &str) -> Result<&'r Value, Reply> {
        let key = self.key(records, call, name)?;
        records.poll(&key).ok_or_else(|| self.missing(name))
    }

    pub fn describe(&self, records: &mut Records, call: &Call) -> Answer {
        self.reply(self.poll(records, call, call.segment(self.name))?)
    }

    pub fn all<'r>(
        &self,
        records: &'r Records,
        call: &Call,
    ) -> Result<impl Iterator<Item = &'r Value> + use<'r>, Reply> {
        Ok(records.list(&self.collection(records, call)?).map(|(_, document)| document))
    }

    pub fn list_names(&self, records: &Records, call: &Call, field: &str) -> Answer {
        ok(page(call, field, self.all(records, call)?.map(|document| document[self.name].clone()))?)
    }

    /// One that has a status stays for a while as DELETING. Any other goes at once.
    pub fn delete(&self, records: &mut Records, call: &Call) -> Result<Value, Reply> {
        let (key, document) = self.find(records, call)?;
        let document = document.clone();
        match document["status"].as_str() {
            None => records.remove(&key),
            Some("DELETING") => {}
            Some(_) => {
                records.begin(&[&key], vec![Outcome::Remove(key.clone())]);
                return Ok(records.patch(&key, &json!({"status": "DELETING"})));
            }
        }
        Ok(document)
    }

    /// Every one of this kind, in any region, with its key.
    pub fn everywhere<'r>(&self, records: &'r Records) -> impl Iterator<Item = (&'r str, &'r Value)> {
        records.all().filter(|(key, _)| {
            key.split('/').count() % 2 == 1 && key.rsplit('/').nth(1) == Some(self.collection)
        })
    }

    pub fn objects(&self, records: &Records) -> Vec<Object> {
        let object = |(key, document): (&str, &Value)| {
            let names: Vec<String> = key.split('/').skip(2).step_by(2).map(unescape).collect();
            let import_id = names.join(self.separator);
            // The provider takes the id that the service gives, if it gives one.
            let id = document["associationId"].as_str().unwrap_or(&import_id);
            let identity = match self.name_attribute {
                Some(name) => [("/cluster_name", "clusterName"), (name, self.name)]
                    .map(|(attribute, field)| (attribute.into(), document[field].clone()))
                    .into(),
                None => [("/id".into(), id.into())].into(),
            };
            Object { key: key.into(), resource_type: self.resource_type.into(), identity, import_id }
        };
        // An add-on's own associations are part of the add-on.
        let unowned = self.everywhere(records).filter(|(_, document)| document["ownerArn"].is_null());
        unowned.filter(|(key, _)| records.get(&unclaimed_key(key)).is_none()).map(object).collect()
    }
}

/// `fields`, and the times of creation and of the last change.
pub(super) fn dated(fields: Value) -> Value {
    with_defaults(fields, &json!({"createdAt": TIMESTAMP, "modifiedAt": TIMESTAMP}))
}

fn capital(noun: &str) -> String {
    noun[..1].to_uppercase() + &noun[1..]
}
