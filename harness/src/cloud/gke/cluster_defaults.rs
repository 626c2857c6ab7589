//! What the service adds to a cluster, when it is created and after each change.

use base64::prelude::*;
use serde_json::{Value, json};

use super::cluster_network;
use super::errors::invalid;
use super::locations::Location;
use super::message::{at, fields, fill, items, pruned, text};
use super::node_pools::DEFAULT_SCOPES;
use super::versions::{DEFAULT_IMAGE, minor};
use crate::base::http::Reply;
use crate::cloud::pki;
use crate::cloud::records::Id;

/// Messages that a client empties in order to remove them.
const ABSENT_WHEN_EMPTY: [(&str, &str); 8] = [
    ("", "fleet"),
    ("", "networkPolicy"),
    ("", "resourceUsageExportConfig"),
    ("", "userManagedKeysConfig"),
    ("", "workloadIdentityConfig"),
    ("/maintenancePolicy", "window"),
    ("/networkConfig", "dnsConfig"),
    ("/networkConfig", "networkPerformanceConfig"),
];

const MONITORED: [&str; 11] = [
    "SYSTEM_COMPONENTS",
    "STORAGE",
    "HPA",
    "POD",
    "DAEMONSET",
    "DEPLOYMENT",
    "STATEFULSET",
    "CADVISOR",
    "KUBELET",
    "DCGM",
    "JOBSET",
];

/// Checks a cluster and fills in what it lacks. Doing so twice changes nothing.
pub(super) fn complete(cluster: Value, place: Location) -> Result<Value, Reply> {
    let mut cluster = pruned(cluster);
    check(&cluster, place)?;
    for (parent, name) in ABSENT_WHEN_EMPTY {
        if let Some(Value::Object(parent)) = cluster.pointer_mut(parent) {
            parent.retain(|other, message| other != name || *message != json!({}));
        }
    }
    if cluster["autopilot"]["enabled"] == true {
        autopilot(&mut cluster, place);
    }
    features_of_newer_versions(&mut cluster);
    features(&mut cluster);
    encryption(&mut cluster);
    cluster_network::complete(&mut cluster, place);
    credentials(&mut cluster);
    if cluster["fleet"].is_object() {
        let (project, name) = (text(&cluster["fleet"]["project"]), text(&cluster["name"]));
        let location = format!("//gkehub.googleapis.com/projects/{project}/locations/{}", place.region());
        cluster["fleet"]["membership"] = json!(format!("{location}/memberships/{name}"));
    }
    if let Some(daily) = cluster.pointer_mut("/maintenancePolicy/window/dailyMaintenanceWindow") {
        fill(daily, json!({"duration": "PT4H0M0S"}));
    }
    let fingerprint = |value: &Value| json!(Id::of(&value.to_string()).hex(8));
    *at(&mut cluster, "maintenancePolicy.resourceVersion") =
        fingerprint(&cluster["maintenancePolicy"]["window"]);
    cluster["labelFingerprint"] = fingerprint(&cluster["resourceLabels"]);
    Ok(pruned(cluster))
}

fn check(cluster: &Value, place: Location) -> Result<(), Reply> {
    place.check_zones(&cluster["locations"])?;
    if place.region() != place.location && !items(&cluster["locations"]).contains(&json!(place.location)) {
        return Err(invalid("Cluster.locations must include the cluster's primary zone."));
    }
    let export = &cluster["resourceUsageExportConfig"];
    if export.as_object().is_some_and(|set| !set.is_empty() && !set.contains_key("bigqueryDestination")) {
        return Err(invalid("Resource usage export requires a BigQuery destination."));
    }
    let encryption = &cluster["databaseEncryption"];
    if encryption["state"] == "ENCRYPTED" && encryption["keyName"].is_null() {
        return Err(invalid("DatabaseEncryption.key_name must be set when the state is ENCRYPTED."));
    }
    Ok(())
}

fn autopilot(cluster: &mut Value, place: Location) {
    let defaults = json!({
        "workloadIdentityConfig": {"workloadPool": format!("{}.svc.id.goog", place.project)},
        "verticalPodAutoscaling": {"enabled": true},
    });
    fill(cluster, defaults);
    *at(cluster, "autoscaling.enableNodeAutoprovisioning") = json!(true);
    let network = json!({"datapathProvider": "ADVANCED_DATAPATH", "enableIntraNodeVisibility": true});
    fill(at(cluster, "networkConfig"), network);
}

/// These defaults follow the version that a cluster is created with, so an upgrade does not change them.
fn features_of_newer_versions(cluster: &mut Value) {
    let created_with = minor(&cluster["initialClusterVersion"]);
    if created_with >= 34 {
        fill(at(cluster, "addonsConfig"), json!({"dnsCacheConfig": {"enabled": true}}));
    }
    if created_with >= 35 {
        fill(at(cluster, "addonsConfig"), json!({"nodeReadinessConfig": {}}));
        let defaults = json!({
            "anonymousAuthenticationConfig": {"mode": "LIMITED"},
            "nodeCreationConfig": {"nodeCreationMode": "VIA_KUBELET"},
        });
        fill(cluster, defaults);
    }
}

fn features(cluster: &mut Value) {
    let defaults = json!({
        "loggingService": "logging.googleapis.com/kubernetes",
        "monitoringService": "monitoring.googleapis.com/kubernetes",
        "legacyAbac": {},
        "shieldedNodes": {"enabled": true},
        "releaseChannel": {"channel": "REGULAR"},
        "autopilot": {},
        "nodePoolAutoConfig": {},
        "securityPostureConfig": {"mode": "BASIC", "vulnerabilityMode": "VULNERABILITY_MODE_UNSPECIFIED"},
        "controlPlaneEgress": {"mode": "VIA_CONTROL_PLANE"},
        "podAutoscaling": {"hpaProfile": "PERFORMANCE"},
        "anonymousAuthenticationConfig": {"mode": "ENABLED"},
        "rbacBindingConfig": {
            "enableInsecureBindingSystemUnauthenticated": true,
            "enableInsecureBindingSystemAuthenticated": true,
        },
    });
    fill(cluster, defaults);
    let addons = json!({
        "kubernetesDashboard": {"disabled": true},
        "networkPolicyConfig": {"disabled": true},
        "gcePersistentDiskCsiDriverConfig": {"enabled": true},
    });
    fill(at(cluster, "addonsConfig"), addons);
    let components = |service: &str, names: &[&str]| json!({"componentConfig": {"enableComponents": if cluster[service] == "none" { &[] } else { names }}});
    let logging = components("loggingService", &["SYSTEM_COMPONENTS", "WORKLOADS"]);
    let monitoring = components("monitoringService", &MONITORED);
    fill(at(cluster, "loggingConfig"), logging);
    fill(at(cluster, "monitoringConfig"), monitoring);
    let metrics =
        json!({"managedPrometheusConfig": {"enabled": true}, "advancedDatapathObservabilityConfig": {}});
    fill(at(cluster, "monitoringConfig"), metrics);
    fill(at(cluster, "notificationConfig"), json!({"pubsub": {}}));
    let node_logging = "nodePoolDefaults.nodeConfigDefaults.loggingConfig.variantConfig";
    fill(at(cluster, node_logging), json!({"variant": "DEFAULT"}));
    let tier = cluster["enterpriseConfig"].get("desiredTier").cloned();
    *at(cluster, "enterpriseConfig.clusterTier") = tier.unwrap_or(json!("STANDARD"));

    let autoscaling = at(cluster, "autoscaling");
    fill(autoscaling, json!({"autoscalingProfile": "BALANCED"}));
    let defaults = json!({
        "oauthScopes": DEFAULT_SCOPES,
        "serviceAccount": "default",
        "management": {"autoUpgrade": true, "autoRepair": true},
        "imageType": DEFAULT_IMAGE,
    });
    fill(at(autoscaling, "autoprovisioningNodePoolDefaults"), defaults);
}

/// Adds to a reply the defaults that only `v1beta1` has.
pub(super) fn add_beta_fields(view: &mut Value) {
    let defaults = json!({
        "master": {},
        // This older field is true even of a cluster whose nodes and endpoint are public.
        "privateCluster": true,
        "protectConfig": {
            "workloadConfig": {"auditMode": "BASIC"},
            "workloadVulnerabilityMode": "WORKLOAD_VULNERABILITY_MODE_UNSPECIFIED",
        },
    });
    fill(view, defaults);
    if view["loggingService"] != "none" {
        fill(view, json!({"clusterTelemetry": {"type": "ENABLED"}}));
    }
}

/// Newer clusters encrypt more than secrets, and say so whatever they were asked for. Google's description
/// does not name the first such version: 1.35 is this mock's choice.
fn encryption(cluster: &mut Value) {
    let recent = minor(&cluster["currentMasterVersion"]) >= 35;
    let encryption = at(cluster, "databaseEncryption");
    fill(encryption, json!({"state": "DECRYPTED"}));
    if recent && encryption["state"] == "ENCRYPTED" {
        encryption["state"] = json!("ALL_OBJECTS_ENCRYPTION_ENABLED");
    }
    if let state @ ("DECRYPTED" | "ENCRYPTED" | "ALL_OBJECTS_ENCRYPTION_ENABLED") = text(&encryption["state"])
    {
        encryption["currentState"] = json!(format!("CURRENT_STATE_{state}"));
    }
}

fn credentials(cluster: &mut Value) {
    let host = text(&cluster["endpoint"]).to_owned();
    let auth = at(cluster, "masterAuth");
    fields(auth).entry("clusterCaCertificate").or_insert_with(|| json!(pki::cluster_ca_data(&host)));
    fill(auth, json!({"clientCertificateConfig": {}}));
    if !auth["username"].is_null() {
        fill(auth, json!({"password": Id::of(&host).hex(16)}));
    }
    if auth["clientCertificateConfig"]["issueClientCertificate"] == true {
        let client = pki::client(&host);
        auth["clientCertificate"] = json!(BASE64_STANDARD.encode(client.certificate));
        auth["clientKey"] = json!(BASE64_STANDARD.encode(client.key));
    }
}
