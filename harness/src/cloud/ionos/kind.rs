//! Create, read, list, update and delete, written once for everything that IONOS holds.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::protocol::{
    TIMESTAMP, USER, collection, depth, error, error_for_status, id_in, page, passes_filters, reference,
};
use super::{KINDS, request};
use crate::base::http::Reply;
use crate::cloud::records::{Id, Outcome, Records, with_defaults};
use crate::cloud::route::{Answer, Call};
use crate::trace::Object;

/// A kind of thing that IONOS holds.
pub(super) struct Kind {
    /// Its `type`.
    pub name: &'static str,
    /// What routes call its id.
    pub variable: &'static str,
    pub parent: Option<&'static Kind>,
    pub collection: &'static str,
    /// Whether its collection takes `offset` and `limit`.
    pub paged: bool,
    pub states: States,
    pub resource_type: Option<&'static str>,
}

pub(super) struct States {
    pub creating: &'static str,
    pub updating: &'static str,
    pub deleting: &'static str,
    pub ready: &'static str,
}

pub(super) fn state(state: &str) -> Value {
    json!({"metadata": {"state": state}})
}

impl Kind {
    /// The key of the collection that the call is about, whose parent must exist.
    pub fn collection(&self, records: &Records, call: &Call) -> Result<String, Reply> {
        Ok(match self.parent {
            Some(parent) => format!("{}/{}", parent.find(records, call)?.0, self.collection),
            None => self.collection.into(),
        })
    }

    /// The key and the document of the one that the call's path names.
    pub fn find<'r>(&self, records: &'r Records, call: &Call) -> Result<(String, &'r Value), Reply> {
        let id = call.segment(self.variable);
        let key = format!("{}/{id}", self.collection(records, call)?);
        let document = records.get(&key).filter(|_| !id.contains('/'));
        Ok((key, document.ok_or_else(|| error_for_status(404))?))
    }

    /// Every one of this kind, under any parent, with its key.
    pub fn everywhere<'r>(&self, records: &'r Records) -> impl Iterator<Item = (&'r str, &'r Value)> {
        records.all().filter(|(key, _)| key.rsplit('/').nth(1) == Some(self.collection))
    }

    /// One object. Each level of `depth` opens either a collection or the objects in it.
    fn render(&self, records: &Records, call: &Call, key: &str, depth: usize) -> Value {
        let document = records.get(key).unwrap_or_default();
        let mut shown = with_defaults(reference(call, key, self.name), document);
        // The API lists entities only under objects at the top.
        let is_child = |kind: &&&Kind| kind.parent.is_some_and(|parent| parent.name == self.name);
        for child in KINDS.iter().filter(is_child).filter(|_| self.parent.is_none()) {
            let key = format!("{key}/{}", child.collection);
            let mut entity =
                collection(call, &key, child.items(records, call, &key, depth.saturating_sub(1)));
            if depth == 0 {
                entity.as_object_mut().and_then(|fields| fields.shift_remove("items"));
            }
            shown["entities"][child.collection] = entity;
        }
        shown
    }

    fn items(&self, records: &Records, call: &Call, collection: &str, depth: usize) -> Vec<Value> {
        let filtered = collection.ends_with(id_in(call.request.path.trim_end_matches('/')));
        let wanted = records.list(collection).filter(|(_, held)| !filtered || passes_filters(call, held));
        let item = |(key, _)| match depth {
            0 => reference(call, key, self.name),
            _ => self.render(records, call, key, depth - 1),
        };
        wanted.map(item).collect()
    }

    pub fn list(&self, records: &mut Records, call: &Call) -> Answer {
        let key = self.collection(records, call)?;
        let items = self.items(records, call, &key, depth(call)?);
        Ok(Reply::json(
            200,
            &if self.paged { page(call, &key, items)? } else { collection(call, &key, items) },
        ))
    }

    pub fn read(&self, records: &mut Records, call: &Call) -> Answer {
        let key = self.find(records, call)?.0;
        records.poll(&key).ok_or_else(|| error_for_status(404))?;
        Ok(Reply::json(200, &self.render(records, call, &key, depth(call)?)))
    }

    /// The key for a new one, whose id is a UUID.
    pub fn new_key(&self, records: &mut Records, call: &Call, properties: &Value) -> Result<String, Reply> {
        let collection = self.collection(records, call)?;
        Ok(format!(
            "{collection}/{}",
            records.next_id(&format!("{collection}/{}", properties["name"])).uuid()
        ))
    }

    pub fn create(&self, records: &mut Records, call: &Call, key: &str, properties: Value) -> Answer {
        let user_id = Id::of(USER).uuid();
        let metadata = json!({
            "createdDate": TIMESTAMP,
            "createdBy": USER,
            "createdByUserId": user_id,
            "lastModifiedDate": TIMESTAMP,
            "lastModifiedBy": USER,
            "lastModifiedByUserId": user_id,
        });
        records.insert(key, json!({"metadata": metadata}));
        self.write(records, call, key, properties, self.states.creating)
    }

    /// The properties as they would be after an update: each one that was sent is replaced whole.
    pub fn updated(&self, records: &Records, call: &Call, sent: &Value) -> Result<Value, Reply> {
        let mut properties = self.find(records, call)?.1["properties"].clone();
        for (name, value) in sent.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            properties[name] = value.clone();
        }
        Ok(properties)
    }

    pub fn update(&self, records: &mut Records, call: &Call, properties: Value) -> Answer {
        let (key, document) = self.find(records, call)?;
        // Another change would cut the deletion short, and leave nothing to update.
        if records.is_being_removed(&key) {
            let message =
                format!("Operation cannot be executed: the state is {}", document["metadata"]["state"]);
            return Err(error(422, "200", &message));
        }
        self.write(records, call, &key, properties, self.states.updating)
    }

    fn write(
        &self,
        records: &mut Records,
        call: &Call,
        key: &str,
        properties: Value,
        meanwhile: &str,
    ) -> Answer {
        let location =
            self.begin(records, call, key, meanwhile, Outcome::Patch(key.into(), state(self.states.ready)));
        if let Some(document) = records.get_mut(key) {
            document["metadata"]["etag"] = Id::of(&location[call.request.origin.len()..]).hex(32).into();
            document["properties"] = properties;
        }
        Ok(Reply::json(202, &self.render(records, call, key, 0)).with_header("location", location))
    }

    pub fn delete(&self, records: &mut Records, call: &Call) -> Answer {
        let key = self.find(records, call)?.0;
        let location = self.begin(records, call, &key, self.states.deleting, Outcome::Remove(key.clone()));
        Ok(Reply::empty(202).with_header("location", location))
    }

    /// Queues a request, and returns the URL of its status.
    pub fn begin(
        &self,
        records: &mut Records,
        call: &Call,
        key: &str,
        meanwhile: &str,
        end: Outcome,
    ) -> String {
        let location = request::queue(records, call, key, self.name, end);
        records.patch(key, &state(meanwhile));
        location
    }

    pub fn objects(&self, records: &Records) -> Vec<Object> {
        let Some(resource_type) = self.resource_type else { return Vec::new() };
        let object = |(key, _): (&str, _)| {
            let ids: Vec<&str> = key.split('/').skip(1).step_by(2).collect();
            let mut identity = BTreeMap::from([("/id".into(), id_in(key).into())]);
            // A LAN's id is unique only within its data center.
            if self.name == "lan" {
                identity.insert("/datacenter_id".into(), ids[0].into());
            }
            Object {
                key: key.into(),
                resource_type: resource_type.into(),
                identity,
                import_id: ids.join("/"),
            }
        };
        self.everywhere(records).map(object).collect()
    }
}
