//! Compute Engine's managed instance groups: one for each zone of a node pool. They alone tell its size.

use base64::prelude::*;
use serde_json::{Value, json};

use super::all;
use super::errors::{invalid, not_found};
use super::locations::region_of;
use super::message::{TIME, items, text};
use crate::base::http::Reply;
use crate::cloud::records::{Id, Records};
use crate::cloud::route::{Answer, Call, Route, route};

const GET: &str = "compute.instanceGroupManagers.get";
const LIST: &str = "compute.instanceGroupManagers.list";
const LARGEST_PAGE: usize = 500;

/// What a group may be doing to an instance. Compute Engine gives a count for each, even of zero.
const ACTIONS: [&str; 13] = [
    "none",
    "creating",
    "creatingWithoutRetries",
    "verifying",
    "recreating",
    "deleting",
    "abandoning",
    "restarting",
    "refreshing",
    "suspending",
    "resuming",
    "stopping",
    "starting",
];

pub(super) const ROUTES: &[Route] = &[route(GET, get), route(LIST, list)];

pub(super) struct Group<'a> {
    project: &'a str,
    zone: &'a str,
    /// What the names of the group and of its nodes start with.
    base: String,
    pub size: u64,
}

/// The groups of the pool at `key`.
pub(super) fn of<'a>(key: &'a str, pool: &'a Value) -> impl Iterator<Item = Group<'a>> {
    let segment = move |index| key.split('/').nth(index).unwrap_or_default();
    items(&pool["locations"]).iter().map(text).map(move |zone| {
        let id = Id::of(&format!("{}/{zone}", pool["_id"])).hex(8);
        let base = format!("gke-{:.16}-{:.16}-{id}", segment(5), segment(7));
        Group { project: segment(1), zone, base, size: pool["_size"].as_u64().unwrap_or(0) }
    })
}

/// The groups of every pool under a project or a cluster.
pub(super) fn under<'a>(records: &'a Records, key: &str) -> impl Iterator<Item = Group<'a>> + use<'a> {
    all(records, key, "nodePools").flat_map(|(key, pool)| of(key, pool))
}

impl Group<'_> {
    pub fn nodes(&self) -> Vec<String> {
        (0..self.size).map(|index| format!("{}-{index:04}", self.base)).collect()
    }

    fn name(&self) -> String {
        format!("{}-grp", self.base)
    }

    pub fn manager_url(&self, version: &str) -> String {
        format!("{}/instanceGroupManagers/{}", zone_url(version, self.project, self.zone), self.name())
    }

    fn manager(&self, version: &str) -> Value {
        let zone = zone_url(version, self.project, self.zone);
        let region = format!("{}/regions/{}", project_url(version, self.project), region_of(self.zone));
        let template = format!("{region}/instanceTemplates/{}", self.base);
        let mut actions: Value = ACTIONS.into_iter().map(|action| (action, 0)).collect();
        actions["none"] = json!(self.size);
        let one = json!({"fixed": 1, "calculated": 1});
        json!({
            "kind": "compute#instanceGroupManager",
            "id": Id::of(&self.base).number(18).to_string(),
            "creationTimestamp": TIME,
            "name": self.name(),
            "zone": zone,
            "instanceTemplate": template,
            "versions": [{"instanceTemplate": template, "targetSize": {"calculated": self.size}}],
            "instanceGroup": format!("{zone}/instanceGroups/{}", self.name()),
            "baseInstanceName": self.base,
            "fingerprint": BASE64_STANDARD.encode(Id::of(&format!("{}/{}", self.base, self.size)).hex(8)),
            "currentActions": actions,
            "status": {
                "isStable": true,
                "allInstancesConfig": {"effective": true},
                "versionTarget": {"isReached": true},
                "stateful": {"hasStatefulConfig": false, "perInstanceConfigs": {"allEffective": true}},
            },
            "targetSize": self.size,
            "targetSizePolicy": {"mode": "INDIVIDUAL"},
            "targetStoppedSize": 0,
            "targetSuspendedSize": 0,
            "listManagedInstancesResults": "PAGINATED",
            "updatePolicy": {
                "type": "OPPORTUNISTIC",
                "minimalAction": "REPLACE",
                "maxSurge": one,
                "maxUnavailable": one,
                "replacementMethod": "SUBSTITUTE",
            },
            "instanceLifecyclePolicy": {
                "forceUpdateOnRepair": "YES",
                "defaultActionOnFailure": "REPAIR",
                "onFailedHealthCheck": "DEFAULT_ACTION",
            },
            "standbyPolicy": {"mode": "MANUAL"},
            "satisfiesPzs": true,
            "selfLink": self.manager_url(version),
        })
    }
}

fn project_url(version: &str, project: &str) -> String {
    format!("https://www.googleapis.com/compute/{version}/projects/{project}")
}

fn zone_url(version: &str, project: &str, zone: &str) -> String {
    format!("{}/zones/{zone}", project_url(version, project))
}

fn version<'a>(call: &Call<'a>) -> &'a str {
    call.request.path.split('/').nth(2).unwrap_or_default()
}

fn in_zone<'a>(records: &'a Records, call: &'a Call) -> impl Iterator<Item = Group<'a>> {
    let groups = under(records, &format!("projects/{}", call.segment("project")));
    groups.filter(|group| group.zone == call.segment("zone"))
}

fn get(records: &mut Records, call: &Call) -> Answer {
    let group = in_zone(records, call).find(|group| group.name() == call.last_segment());
    let group = group.ok_or_else(|| not_found(call.last_segment()))?;
    Ok(Reply::json(200, &group.manager(version(call))))
}

fn list(records: &mut Records, call: &Call) -> Answer {
    let number = |name| match call.request.param(name).filter(|value| !value.is_empty()) {
        Some(value) => value.parse().map_err(|_| invalid(&format!("Invalid value for field '{name}'."))),
        None => Ok(0_usize),
    };
    let start = number("pageToken")?;
    let size = Some(number("maxResults")?).filter(|size| (1..LARGEST_PAGE).contains(size));
    let (version, project, zone) = (version(call), call.segment("project"), call.segment("zone"));
    let mut groups = in_zone(records, call).skip(start);
    let managers: Vec<Value> =
        groups.by_ref().take(size.unwrap_or(LARGEST_PAGE)).map(|group| group.manager(version)).collect();
    let mut page = json!({
        "kind": "compute#instanceGroupManagerList",
        "id": format!("projects/{project}/zones/{zone}/instanceGroupManagers"),
        "selfLink": format!("{}/instanceGroupManagers", zone_url(version, project, zone)),
    });
    if groups.next().is_some() {
        page["nextPageToken"] = json!((start + managers.len()).to_string());
    }
    if !managers.is_empty() {
        page["items"] = json!(managers);
    }
    Ok(Reply::json(200, &page))
}
