//! The Kubernetes versions on offer, and the aliases that stand for them.

use serde_json::{Value, json};

use super::errors::invalid;
use super::locations::Location;
use super::message::{ok, text};
use crate::base::http::Reply;
use crate::cloud::records::Records;
use crate::cloud::route::{Answer, Call};

/// Newest first.
const VERSIONS: [&str; 6] = [
    "1.35.1-gke.1396002",
    "1.34.1-gke.1829001",
    "1.33.5-gke.1201000",
    "1.33.4-gke.1350000",
    "1.32.9-gke.1130000",
    "1.31.13-gke.1040000",
];
pub(super) const DEFAULT: &str = VERSIONS[2];
pub(super) const DEFAULT_IMAGE: &str = "COS_CONTAINERD";

/// The full version for an alias, where `-` or nothing means `default`. A version that is not on offer is
/// allowed if it is well formed, because the configuration in an old report names an old version.
pub(super) fn resolve(alias: &Value, default: &str) -> Result<String, Reply> {
    let alias = match text(alias) {
        "" | "-" => return Ok(default.into()),
        "latest" => return Ok(VERSIONS[0].into()),
        alias => alias,
    };
    let extends = |full: &&str| full.strip_prefix(alias).is_some_and(|rest| rest.starts_with(['.', '-']));
    if let Some(full) = [default].into_iter().chain(VERSIONS).find(extends) {
        return Ok(full.into());
    }
    let (release, build) = alias.split_once("-gke.").unwrap_or((alias, "100"));
    let numbers: Result<Vec<u32>, _> = release.split('.').chain([build]).map(str::parse).collect();
    match numbers.as_deref() {
        Ok([1, minor, build]) => Ok(format!("1.{minor}.0-gke.{build}")),
        Ok([1, minor, patch, build]) => Ok(format!("1.{minor}.{patch}-gke.{build}")),
        _ => Err(invalid(&format!("Version {alias:?} is unsupported."))),
    }
}

pub(super) fn minor(version: &Value) -> u32 {
    text(version).split('.').nth(1).and_then(|minor| minor.parse().ok()).unwrap_or(0)
}

pub(super) fn server_config(_: &mut Records, call: &Call) -> Answer {
    Location::of(call).check()?;
    let channels = [("RAPID", 0), ("REGULAR", 2), ("STABLE", 4), ("EXTENDED", 2)].map(|(channel, newest)| {
        json!({
            "channel": channel,
            "defaultVersion": VERSIONS[newest],
            "upgradeTargetVersion": VERSIONS[newest],
            "validVersions": VERSIONS[newest..],
        })
    });
    ok(json!({
        "defaultClusterVersion": DEFAULT,
        "validNodeVersions": VERSIONS,
        "defaultImageType": DEFAULT_IMAGE,
        "validImageTypes": [DEFAULT_IMAGE, "COS", "UBUNTU", "UBUNTU_CONTAINERD", "WINDOWS_LTSC_CONTAINERD"],
        "validMasterVersions": VERSIONS,
        "channels": channels,
    }))
}
