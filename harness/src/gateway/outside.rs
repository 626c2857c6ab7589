//! Changes an object behind the providers' backs. Such a change is in no journal, and meets no fault.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{CLUSTER_HOST, Gateway, edit};
use crate::base::error::{Error, Result};
use crate::base::json::items;
use crate::cloud::derived::DerivedCloud;
use crate::cloud::kube::{Kube, ObjectAddress};
use crate::scenario::{Change, Edit, ObjectChange};
use crate::trace::{ChangedField, Drift, Instance, Server};

/// What a cluster changes by itself whenever an object is written.
const BOOKKEEPING: [&str; 3] =
    ["$.metadata.managedFields", "$.metadata.resourceVersion", "$.metadata.generation"];

/// Where the object of a resource is kept.
enum Holder {
    Cloud(usize),
    Derived,
    Cluster(Vec<ObjectAddress>),
}

fn changed_fields(path: &str, name: &str, before: &Value, after: &Value, found: &mut Vec<ChangedField>) {
    if before == after || BOOKKEEPING.contains(&path) {
        return;
    }
    match if before.is_null() { after } else { before } {
        Value::Object(_) => {
            let [old, new] = [before, after].map(|it| it.as_object().into_iter().flat_map(|it| it.keys()));
            for key in old.chain(new.filter(|key| before.get(key).is_none())) {
                changed_fields(&edit::member(path, key), key, &before[key], &after[key], found);
            }
        }
        // Most lists are sets.
        Value::Array(old)
            if old.len() == items(after).len()
                && old.iter().all(|it| items(after).contains(it))
                && items(after).iter().all(|it| old.contains(it)) => {}
        Value::Array(_) => {
            let length = [before, after].map(|it| it.as_array().map_or(0, Vec::len));
            for at in 0..length[0].max(length[1]) {
                changed_fields(&format!("{path}[{at}]"), name, &before[at], &after[at], found);
            }
        }
        _ => found.push(ChangedField {
            path: path.into(),
            name: name.into(),
            before: before.clone(),
            after: after.clone(),
        }),
    }
}

fn difference(before: &Value, after: &Value) -> Vec<ChangedField> {
    let mut found = Vec::new();
    changed_fields("$", "", before, after, &mut found);
    found
}

/// A path may start as it does in a reply that wraps the object, such as `$.cluster` for an `aws_eks_cluster`.
fn unwrapped(path: &str, object: &Value, resource_type: &str) -> String {
    let names_the_object = |name: &str| {
        object.get(name).is_none() && resource_type.replace('_', "").ends_with(&name.to_lowercase())
    };
    match path.strip_prefix("$.").and_then(|rest| Some(rest.split_at(rest.find(['.', '['])?))) {
        Some((name, rest)) if !name.is_empty() && names_the_object(name) => format!("${rest}"),
        _ => path.into(),
    }
}

/// Also makes the objects on the way to a field that it sets, as the first label needs its map.
fn apply(edit: &Edit, object: &mut Value) -> bool {
    if edit::apply(edit, object) {
        return true;
    }
    match (&edit.change, edit::split_last_name(&edit.path)) {
        (Change::Set(_), Some((parent, _))) if edit::select(parent, object).is_empty() => {
            apply(&Edit { path: parent.into(), change: Change::Set(json!({})) }, object)
                && edit::apply(edit, object)
        }
        _ => false,
    }
}

fn edited(before: &Value, edits: &[Edit], resource_type: &str) -> Result<Value> {
    let mut object = before.clone();
    for Edit { path, change } in edits {
        if !apply(&Edit { path: unwrapped(path, before, resource_type), change: change.clone() }, &mut object)
            || !object.is_object()
        {
            let names = before
                .as_object()
                .into_iter()
                .flat_map(|it| it.keys())
                .filter(|it| !it.starts_with(['_', '$']));
            return Err(Error::input(format!("{path} selects no field of its object")).remedy(format!(
                "its fields are: {}",
                Vec::from_iter(names.map(String::as_str)).join(", ")
            )));
        }
    }
    Ok(object)
}

impl Gateway {
    async fn locate(&self, instance: &Instance) -> Option<(Holder, String)> {
        let Some(object) = self.objects().await.into_iter().find(|object| instance.is(object)) else {
            return Some((Holder::Derived, self.state().backends.derived.find(instance)?));
        };
        let key = object.key;
        let (cloud, cluster) = {
            let backends = &self.state().backends;
            let cloud = backends.clouds.iter().position(|cloud| cloud.document(&key).is_some());
            (cloud, backends.cluster(key.split('/').next()?).cloned())
        };
        match cloud {
            Some(index) => Some((Holder::Cloud(index), key)),
            None => Some((Holder::Cluster(self.kube.as_ref()?.addresses(&cluster?, &key).await), key)),
        }
    }

    /// The object that a resource stands for, as an `outside` block's paths see it.
    pub async fn object_of(&self, instance: &Instance) -> Option<Value> {
        let (holder, key) = self.locate(instance).await?;
        self.read(&holder, &key).await
    }

    /// A Helm release is no one object.
    async fn read(&self, holder: &Holder, key: &str) -> Option<Value> {
        match holder {
            Holder::Cloud(index) => self.state().backends.clouds[*index].document(key).cloned(),
            Holder::Derived => self.state().backends.derived.document(key),
            Holder::Cluster(addresses) => {
                self.kube.as_ref()?.get(addresses.iter().find(|it| it.key() == key)?).await.ok()
            }
        }
    }

    pub async fn change_outside(
        self: &Arc<Self>,
        instance: &Instance,
        change: &ObjectChange,
    ) -> Result<Drift> {
        let (holder, key) = self.locate(instance).await.ok_or_else(|| {
            Error::input("no mock cloud or cluster holds an object for it").remedy(
                "name a resource that has an object of its own, which an earlier step has made and none has deleted; \
                 to change any object in a cluster, use `manifest`",
            )
        })?;
        let before = self.read(&holder, &key).await;
        let after = match (change, &before) {
            (ObjectChange::Delete, _) => None,
            (ObjectChange::Edit(edits), Some(before)) => {
                Some(edited(before, edits, &instance.resource_type)?)
            }
            (ObjectChange::Edit(_), None) => {
                return Err(
                    Error::input("a release has many objects").remedy("change one of them with `manifest`")
                );
            }
        };
        let held_by = self.store(&holder, &key, after).await?;
        let is_edit = *change != ObjectChange::Delete;
        // A finalizer keeps an object that is deleted.
        let is_deleted = !is_edit && self.locate(instance).await.is_none_or(|(_, other)| other != key);
        let fields = match (before, self.read(&holder, &key).await) {
            (Some(before), Some(after)) if is_edit => difference(&before, &after),
            _ => Vec::new(),
        };
        let address = Some(instance.address.clone());
        let is_reply_described = DerivedCloud::knows_what_is_given_back(&key);
        Ok(Drift { address, key, held_by, is_reply_described, is_deleted, fields })
    }

    /// `None` deletes the object.
    async fn store(self: &Arc<Self>, holder: &Holder, key: &str, object: Option<Value>) -> Result<Server> {
        if let (Holder::Cluster(addresses), Some(kube)) = (holder, &self.kube) {
            for address in addresses {
                match &object {
                    Some(object) => kube.replace(address, object).await?,
                    None => kube.delete(address).await?,
                }
            }
            return Ok(Server::Cluster);
        }
        let mut state = self.state();
        let backends = &mut state.backends;
        backends.remember();
        let held_by = match holder {
            Holder::Cloud(index) => {
                backends.clouds[*index].store(key, object);
                Server::Cloud(backends.clouds[*index].api.name.into())
            }
            _ => {
                match object {
                    Some(object) => backends.derived.replace(key, object),
                    None => backends.derived.delete(key),
                }
                DerivedCloud::holder(key)
            }
        };
        self.follow_clusters(&mut state);
        Ok(held_by)
    }

    /// Applies or deletes a manifest's object, in the `cluster` of the scenario or else in the only one.
    /// `state` says whose its object is.
    pub async fn apply_outside(&self, manifest: &Value, deletes: bool, state: &[Instance]) -> Result<Drift> {
        let mut clusters = self.state().backends.clusters.clone();
        if clusters.iter().any(|it| it.host == CLUSTER_HOST) {
            clusters.retain(|it| it.host == CLUSTER_HOST);
        }
        let (kube, cluster): (&Kube, _) = match (&self.kube, &clusters[..]) {
            (Some(kube), [only]) => (kube, only),
            (Some(_), [_, _, ..]) => {
                return Err(
                    Error::input("there are several clusters").remedy("name a `resource` in its place")
                );
            }
            _ => {
                return Err(Error::input("there is no cluster")
                    .remedy("add `cluster {}`, or make one in an earlier step"));
            }
        };
        let at = kube.address_of(cluster, manifest).await?;
        let before = kube.get(&at).await?;
        let mut objects = self.objects().await;
        if deletes { kube.delete(&at).await } else { kube.apply(&at, manifest).await }?;
        let after = kube.get(&at).await?;
        // A release that has lost one of its objects is still there.
        let keys = [Some(at.key()), at.release_key(&after)];
        objects.retain(|object| keys.iter().flatten().any(|key| *key == object.key));
        let owner = state.iter().find(|instance| objects.iter().any(|object| instance.is(object)));
        Ok(Drift {
            address: owner.map(|it| it.address.clone()),
            key: at.key(),
            held_by: Server::Cluster,
            is_deleted: after.is_null(),
            fields: if before.is_null() || after.is_null() {
                Vec::new()
            } else {
                difference(&before, &after)
            },
            ..Drift::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_order_and_a_clusters_bookkeeping_are_no_change() {
        let before = json!({"tags": ["a", "b"], "ports": [1, 2], "metadata": {"resourceVersion": "1"}});
        let after = json!({"tags": ["b", "a"], "ports": [1, 3], "metadata": {"resourceVersion": "2"}});
        let paths = Vec::from_iter(difference(&before, &after).into_iter().map(|field| field.path));
        assert_eq!(paths, ["$.ports[1]"]);
    }
}
