//! What EKS offers: Kubernetes versions, add-on versions and access policies.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::protocol::{invalid, ok, page};
use crate::base::http::Reply;
use crate::cloud::records::Records;
use crate::cloud::route::{Answer, Call, Route, route};

pub(super) const ROUTES: &[Route] = &[
    route("eks.DescribeClusterVersions", cluster_versions),
    route("eks.DescribeAddonVersions", addon_versions),
    route("eks.ListAccessPolicies", |_, call| {
        let policy =
            |name| json!({"name": name, "arn": format!("arn:aws:eks::aws:cluster-access-policy/{name}")});
        ok(page(call, "accessPolicies", POLICIES.map(policy))?)
    }),
];

pub(super) const DEFAULT_VERSION: &str = "1.34";
pub(super) const PLATFORM_VERSION: &str = "eks.9";
const LISTED_MINORS: RangeInclusive<u32> = 30..=35;
const OLDEST_IN_STANDARD_SUPPORT: u32 = 33;

/// Each add-on's type, its latest version and its default one.
const ADDONS: [(&str, &str, [&str; 2]); 5] = [
    ("vpc-cni", "networking", ["v1.21.1-eksbuild.1", "v1.20.4-eksbuild.2"]),
    ("coredns", "networking", ["v1.12.4-eksbuild.1", "v1.12.3-eksbuild.1"]),
    ("kube-proxy", "networking", ["v1.34.1-eksbuild.2", "v1.34.0-eksbuild.2"]),
    ("aws-ebs-csi-driver", "storage", ["v1.54.0-eksbuild.1", "v1.53.0-eksbuild.1"]),
    ("eks-pod-identity-agent", "security", ["v1.3.10-eksbuild.2", "v1.3.9-eksbuild.5"]),
];

const POLICIES: [&str; 5] = [
    "AmazonEKSAdminPolicy",
    "AmazonEKSAdminViewPolicy",
    "AmazonEKSClusterAdminPolicy",
    "AmazonEKSEditPolicy",
    "AmazonEKSViewPolicy",
];

pub(super) fn minor(version: &str) -> Option<u32> {
    version.strip_prefix("1.")?.parse::<u8>().ok().map(u32::from)
}

/// Versions that are not listed pass too, so that a configuration from any year runs as written.
pub(super) fn check_version(version: &str) -> Result<(), Reply> {
    minor(version).map(drop).ok_or_else(|| invalid(&format!("unsupported Kubernetes version {version}")))
}

/// The real catalogue is long and grows, so an add-on that is not listed here exists all the same.
fn addon(name: &str) -> (&'static str, [&'static str; 2]) {
    let listed = ADDONS.iter().find(|(other, ..)| *other == name);
    listed.map_or(("observability", ["v1.1.0-eksbuild.1", "v1.0.0-eksbuild.1"]), |addon| (addon.1, addon.2))
}

pub(super) fn default_addon_version(name: &str) -> &'static str {
    addon(name).1[1]
}

pub(super) fn default_addon_namespace(name: &str) -> &'static str {
    if name == "amazon-cloudwatch-observability" { "amazon-cloudwatch" } else { "kube-system" }
}

fn cluster_version(minor: u32) -> Value {
    const MONTH: u32 = 2_629_800;
    let released = 1_716_422_400 + (minor - LISTED_MINORS.start()) * 4 * MONTH;
    let support = if minor < OLDEST_IN_STANDARD_SUPPORT { "EXTENDED_SUPPORT" } else { "STANDARD_SUPPORT" };
    let version = format!("1.{minor}");
    json!({
        "clusterVersion": version,
        "clusterType": "eks",
        "defaultPlatformVersion": PLATFORM_VERSION,
        "defaultVersion": version == DEFAULT_VERSION,
        "releaseDate": released,
        "endOfStandardSupportDate": released + 14 * MONTH,
        "endOfExtendedSupportDate": released + 26 * MONTH,
        // The description spells this one `standard-support`, but the service does not.
        "status": support,
        "versionStatus": support,
        "kubernetesPatchVersion": format!("{version}.2"),
    })
}

fn cluster_versions(_: &mut Records, call: &Call) -> Answer {
    let filters = [
        ("clusterVersions", "clusterVersion"),
        ("clusterType", "clusterType"),
        ("status", "status"),
        ("versionStatus", "versionStatus"),
    ];
    let default_only = call.request.param("defaultOnly").is_some_and(|only| only == "true");
    let wanted = |version: &Value| {
        let passes = |(param, field): &(&str, &str)| {
            let mut values = call.request.params(param);
            if *param == "status" {
                values = values.iter().map(|value| value.to_uppercase().replace('-', "_")).collect();
            }
            values.is_empty() || values.iter().any(|value| version[field] == *value)
        };
        filters.iter().all(passes) && (!default_only || version["defaultVersion"] == true)
    };
    ok(page(call, "clusterVersions", LISTED_MINORS.rev().map(cluster_version).filter(wanted))?)
}

fn addon_versions(_: &mut Records, call: &Call) -> Answer {
    let cluster_version = call.request.param("kubernetesVersion").unwrap_or(DEFAULT_VERSION.into());
    let describe = |name: &str| {
        let (class, versions) = addon(name);
        let versions = versions.map(|version| {
            json!({
                "addonVersion": version,
                "architecture": ["amd64", "arm64"],
                "computeTypes": ["ec2"],
                "compatibilities": [{
                    "clusterVersion": cluster_version,
                    "platformVersions": ["*"],
                    "defaultVersion": version == default_addon_version(name),
                }],
                "requiresConfiguration": false,
                "requiresIamPermissions": false,
            })
        });
        json!({"addonName": name, "type": class, "addonVersions": versions, "publisher": "eks", "owner": "aws"})
    };
    let addons = match call.request.param("addonName") {
        Some(name) => vec![describe(&name)],
        None => ADDONS.iter().map(|(name, ..)| describe(name)).collect(),
    };
    ok(page(call, "addons", addons)?)
}
