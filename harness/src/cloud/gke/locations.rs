//! Projects, regions and zones, and the resource names under them.

use serde_json::Value;

use super::all;
use super::errors::invalid;
use super::message::{items, text};
use crate::base::http::Reply;
use crate::cloud::records::Records;
use crate::cloud::route::Call;

/// The project and the location that a request is about.
#[derive(Clone, Copy)]
pub(super) struct Location<'a> {
    pub project: &'a str,
    pub location: &'a str,
}

impl<'a> Location<'a> {
    pub fn of(call: &'a Call) -> Self {
        Self { project: call.segment("projectsId"), location: call.segment("locationsId") }
    }

    /// Any name in the shape of a region or a zone will do, so that the mock never lags behind Google.
    pub fn check(self) -> Result<Self, Reply> {
        let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        let region = self.region();
        let is_region = region.matches('-').count() == 1 && region.ends_with(|c: char| c.is_ascii_digit());
        if !is_region || !self.location.chars().all(plain) {
            return Err(invalid(&format!("Location {:?} does not exist.", self.location)));
        }
        if self.project.contains('/') {
            return Err(invalid(&format!("Invalid project ID {:?}.", self.project)));
        }
        Ok(self)
    }

    pub fn key(self) -> String {
        format!("projects/{}/locations/{}", self.project, self.location)
    }

    pub fn region(self) -> &'a str {
        region_of(self.location)
    }

    pub fn default_zones(self) -> Vec<String> {
        if self.region() == self.location {
            ["a", "b", "c"].map(|zone| format!("{}-{zone}", self.location)).into()
        } else {
            vec![self.location.into()]
        }
    }

    pub fn check_zones(self, zones: &Value) -> Result<(), Reply> {
        let outside = |zone: &&str| *zone == self.region() || region_of(zone) != self.region();
        match items(zones).iter().map(text).find(outside) {
            Some(zone) => Err(invalid(&format!(
                "Specified location {zone:?} is not a valid zone in the cluster's region {:?}.",
                self.region()
            ))),
            None => Ok(()),
        }
    }

    /// The records of a collection here. The location `-` stands for all of them.
    pub fn list<'r>(self, records: &'r Records, collection: &'static str) -> Vec<(&'r str, &'r Value)> {
        let prefix = if self.location == "-" { format!("projects/{}", self.project) } else { self.key() };
        all(records, &prefix, collection).collect()
    }
}

pub(super) fn region_of(location: &str) -> &str {
    location.rsplit_once('-').filter(|(_, zone)| zone.len() == 1).map_or(location, |(region, _)| region)
}

/// A segment as part of a key, to which an escaped slash must not add a level.
pub(super) fn child(parent: &str, collection: &str, name: &str) -> String {
    format!("{parent}/{collection}/{}", name.replace('/', "%2F"))
}

pub(super) fn cluster_key(call: &Call) -> String {
    child(&Location::of(call).key(), "clusters", call.segment("clustersId"))
}

pub(super) fn pool_key(call: &Call) -> String {
    child(&cluster_key(call), "nodePools", call.segment("nodePoolsId"))
}

/// `v1` or `v1beta1`.
pub(super) fn api_version<'a>(call: &'a Call) -> &'a str {
    call.request.path.split('/').nth(1).unwrap_or_default()
}

/// The URL of the record at `key`, in the version of the API that `call` uses.
pub(super) fn self_link(call: &Call, key: &str) -> String {
    let version = api_version(call);
    let zonal = key.split('/').nth(3).is_some_and(|location| region_of(location) != location);
    let key = if zonal { key.replacen("/locations/", "/zones/", 1) } else { key.into() };
    format!("https://container.googleapis.com/{version}/{key}")
}
