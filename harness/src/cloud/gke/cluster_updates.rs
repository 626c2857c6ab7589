//! Changing a cluster: the `desired…` fields of an update, and the setters.

use serde_json::{Value, json};

use super::cluster_defaults::complete;
use super::cluster_network::IP_ENDPOINTS;
use super::errors::{failed_precondition, invalid, not_found};
use super::locations::{Location, child, cluster_key};
use super::message::{at, body, items, overlay, required, text};
use super::{node_pool_updates, node_pools, operations, versions};
use crate::base::http::Reply;
use crate::cloud::records::{Id, Records};
use crate::cloud::route::{Answer, Call};

/// Where a `desiredThing` goes, when that is not the cluster's own `thing`. A path that ends in a dot names
/// the message that has `thing`.
const DESTINATIONS: [(&str, &str); 31] = [
    ("ambientNetworkingConfig", "networkConfig."),
    ("autoIpamConfig", "ipAllocationPolicy."),
    ("autopilotClusterPolicyConfig", "autopilot.clusterPolicyConfig"),
    ("autopilotWorkloadPolicyConfig", "autopilot.workloadPolicyConfig"),
    ("clusterAutoscaling", "autoscaling"),
    ("containerdConfig", "nodePoolDefaults.nodeConfigDefaults."),
    ("datapathProvider", "networkConfig."),
    ("defaultEnablePrivateNodes", "networkConfig."),
    ("defaultSnatStatus", "networkConfig."),
    ("disableL4LbFirewallReconciliation", "networkConfig."),
    ("dnsConfig", "networkConfig."),
    ("emulatedVersion", "currentEmulatedVersion"),
    ("enableCiliumClusterwideNetworkPolicy", "networkConfig."),
    ("enableFqdnNetworkPolicy", "networkConfig."),
    ("enableMultiNetworking", "networkConfig."),
    ("gatewayApiConfig", "networkConfig."),
    ("gcfsConfig", "nodePoolDefaults.nodeConfigDefaults."),
    ("hostMaintenancePolicy", "nodePoolDefaults.nodeConfigDefaults."),
    ("inTransitEncryptionConfig", "networkConfig."),
    ("k8sBetaApis", "enableK8sBetaApis"),
    ("networkPerformanceConfig", "networkConfig."),
    ("networkTierConfig", "ipAllocationPolicy."),
    ("nodeKubeletConfig", "nodePoolDefaults.nodeConfigDefaults."),
    ("nodePoolAutoConfigKubeletConfig", "nodePoolAutoConfig.nodeKubeletConfig"),
    ("nodePoolAutoConfigLinuxNodeConfig", "nodePoolAutoConfig.linuxNodeConfig"),
    ("nodePoolAutoConfigNetworkTags", "nodePoolAutoConfig.networkTags"),
    ("nodePoolAutoConfigResourceManagerTags", "nodePoolAutoConfig.resourceManagerTags"),
    ("nodePoolLoggingConfig", "nodePoolDefaults.nodeConfigDefaults.loggingConfig"),
    ("privateIpv6GoogleAccess", "networkConfig."),
    ("privilegedAdmissionConfig", "autopilot."),
    ("serviceExternalIpsConfig", "networkConfig."),
];

/// Applies `edit` to an idle cluster, given the request's body, and starts an operation of the type `kind`.
fn change(
    records: &mut Records,
    call: &Call,
    kind: &str,
    edit: impl FnOnce(&mut Value, &Value) -> Result<(), Reply>,
) -> Answer {
    let key = cluster_key(call);
    let before = operations::idle(records, &key)?;
    let mut cluster = before.clone();
    edit(&mut cluster, &body(call)?)?;
    let cluster = complete(cluster, Location::of(call))?;
    if cluster["locations"] != before["locations"] {
        for (pool_key, mut pool) in node_pools::in_order(records, &key) {
            pool["locations"] = cluster["locations"].clone();
            records.insert(&pool_key, pool);
        }
    }
    operations::start(records, call, kind, &key, cluster)
}

pub(super) fn update(records: &mut Records, call: &Call) -> Answer {
    let update = required(&body(call)?, "update")?;
    let for_pool = json!({
        "nodeVersion": update["desiredNodeVersion"],
        "imageType": update["desiredImageType"],
        "autoscaling": update["desiredNodePoolAutoscaling"],
    });
    if changes(&for_pool).next().is_some() {
        let key = pool_meant(records, &cluster_key(call), &update)?;
        return node_pool_updates::apply(records, call, "UPGRADE_NODES", &key, &for_pool);
    }
    let kind = if update["desiredMasterVersion"].is_null() { "UPDATE_CLUSTER" } else { "UPGRADE_MASTER" };
    change(records, call, kind, |cluster, _| {
        if changes(&update).next().is_none() {
            return Err(invalid("Must specify a field to update."));
        }
        changes(&update).try_for_each(|(name, value)| desire(cluster, &field_meant(name), value))
    })
}

/// The fields of a request that ask for a change.
pub(super) fn changes(request: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let addressing = ["name", "projectId", "zone", "clusterId", "nodePoolId", "desiredNodePoolId", "etag"];
    let all = request.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value));
    all.filter(move |(name, value)| !value.is_null() && **value != "" && !addressing.contains(name))
}

fn field_meant(name: &str) -> String {
    let mut letters = name.strip_prefix("desired").unwrap_or(name).chars();
    letters.next().map(|first| first.to_ascii_lowercase()).into_iter().chain(letters).collect()
}

/// An update need not name the pool if the cluster has only one.
fn pool_meant(records: &Records, cluster: &str, update: &Value) -> Result<String, Reply> {
    records.get(cluster).ok_or_else(|| not_found(cluster))?;
    match (text(&update["desiredNodePoolId"]), &node_pools::in_order(records, cluster)[..]) {
        ("", [(only, _)]) => Ok(only.clone()),
        ("", _) => Err(invalid("Node_pool_id must be specified.")),
        (name, _) => Ok(child(cluster, "nodePools", name)),
    }
}

fn desire(cluster: &mut Value, field: &str, value: &Value) -> Result<(), Reply> {
    let mut set = |path: &str, value: &Value| *at(cluster, path) = value.clone();
    let ip = |name| format!("{IP_ENDPOINTS}.{name}");
    match field {
        "id" | "name" | "endpoint" | "location" | "zone" | "nodePools" | "status" => {
            return Err(invalid(&format!(
                "Invalid JSON payload received. Unknown name {field:?} at 'update'."
            )));
        }
        "masterVersion" => {
            cluster["currentMasterVersion"] = json!(versions::resolve(value, versions::DEFAULT)?);
        }
        "addonsConfig" | "loggingConfig" | "monitoringConfig" | "securityPostureConfig" => {
            overlay(at(cluster, field), value);
        }
        "controlPlaneEndpointsConfig" => {
            for (name, part) in changes(value) {
                overlay(at(at(cluster, field), name), part);
            }
        }
        "privateClusterConfig" => set(&ip("globalAccess"), &value["masterGlobalAccessConfig"]["enabled"]),
        "enablePrivateEndpoint" => set(&ip("enablePublicEndpoint"), &json!(*value != true)),
        "masterAuthorizedNetworksConfig" => set(&ip("authorizedNetworksConfig"), value),
        "intraNodeVisibilityConfig" => set("networkConfig.enableIntraNodeVisibility", &value["enabled"]),
        "l4ilbSubsettingConfig" => set("networkConfig.enableL4ilbSubsetting", &value["enabled"]),
        "stackType" => set("ipAllocationPolicy.stackType", value),
        "additionalIpRangesConfig" => {
            set("ipAllocationPolicy.additionalIpRangesConfigs", &value["additionalIpRangesConfigs"]);
        }
        "additionalPodRangesConfig" | "removedAdditionalPodRangesConfig" => {
            let (config, named) =
                (at(cluster, "ipAllocationPolicy.additionalPodRangesConfig"), &value["podRangeNames"]);
            let mut names = items(&config["podRangeNames"]).to_vec();
            names.retain(|name| !items(named).contains(name));
            if !field.starts_with("removed") {
                names.extend_from_slice(items(named));
            }
            *config = if names.is_empty() { Value::Null } else { json!({"podRangeNames": names}) };
        }
        _ => match DESTINATIONS.iter().find(|(name, _)| *name == field) {
            Some((_, parent)) if parent.ends_with('.') => set(&format!("{parent}{field}"), value),
            Some((_, path)) => set(path, value),
            None => cluster[field] = value.clone(),
        },
    }
    Ok(())
}

/// A setter whose body has one field, which means what it does in an update.
fn set(records: &mut Records, call: &Call, kind: &str, field: &str) -> Answer {
    change(records, call, kind, |cluster, body| match body.get(field) {
        Some(value) => desire(cluster, field, value),
        None => Err(invalid(&format!("Request must specify {field}."))),
    })
}

pub(super) fn update_master(records: &mut Records, call: &Call) -> Answer {
    set(records, call, "UPGRADE_MASTER", "masterVersion")
}

pub(super) fn set_addons(records: &mut Records, call: &Call) -> Answer {
    set(records, call, "UPDATE_CLUSTER", "addonsConfig")
}

pub(super) fn set_locations(records: &mut Records, call: &Call) -> Answer {
    set(records, call, "UPDATE_CLUSTER", "locations")
}

pub(super) fn set_logging(records: &mut Records, call: &Call) -> Answer {
    set(records, call, "UPDATE_CLUSTER", "loggingService")
}

pub(super) fn set_monitoring(records: &mut Records, call: &Call) -> Answer {
    set(records, call, "UPDATE_CLUSTER", "monitoringService")
}

pub(super) fn set_network_policy(records: &mut Records, call: &Call) -> Answer {
    set(records, call, "SET_NETWORK_POLICY", "networkPolicy")
}

pub(super) fn set_legacy_abac(records: &mut Records, call: &Call) -> Answer {
    change(records, call, "UPDATE_CLUSTER", |cluster, body| {
        desire(cluster, "legacyAbac", &json!({"enabled": body["enabled"]}))
    })
}

/// Refuses a write that rests on an older read. A client may also send no fingerprint.
fn check_fresh(sent: &Value, current: &Value, message: &str) -> Result<(), Reply> {
    if text(sent).is_empty() || sent == current { Ok(()) } else { Err(failed_precondition(message)) }
}

pub(super) fn set_labels(records: &mut Records, call: &Call) -> Answer {
    change(records, call, "SET_LABELS", |cluster, body| {
        let stale = "Labels could not be set due to fingerprint mismatch.";
        check_fresh(&body["labelFingerprint"], &cluster["labelFingerprint"], stale)?;
        desire(cluster, "resourceLabels", &body["resourceLabels"])
    })
}

pub(super) fn set_maintenance_policy(records: &mut Records, call: &Call) -> Answer {
    change(records, call, "SET_MAINTENANCE_POLICY", |cluster, body| {
        let (policy, stale) =
            (&body["maintenancePolicy"], "Maintenance policy resource version is outdated.");
        check_fresh(&policy["resourceVersion"], &cluster["maintenancePolicy"]["resourceVersion"], stale)?;
        desire(cluster, "maintenancePolicy", policy)
    })
}

pub(super) fn set_master_auth(records: &mut Records, call: &Call) -> Answer {
    change(records, call, "SET_MASTER_AUTH", |cluster, body| {
        let (auth, sent) = (at(cluster, "masterAuth"), &body["update"]);
        let changed = match text(&body["action"]) {
            "SET_USERNAME" => json!({"username": sent["username"], "password": sent["password"]}),
            "SET_PASSWORD" => json!({"password": sent["password"]}),
            "GENERATE_PASSWORD" => json!({"password": Id::of(&auth.to_string()).hex(16)}),
            _ => return Err(invalid("Request must specify action.")),
        };
        overlay(auth, &changed);
        Ok(())
    })
}
