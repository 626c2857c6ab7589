//! What the service adds to a cluster, when it is created and after each change.

use base64::prelude::*;
use rcgen::{CertificateParams, DnType};
use serde_json::{Value, json};

use super::errors::invalid;
use super::locations::Place;
use super::message::{at, fields, fill, items, overlay, pruned, short_name, text};
use super::node_pools::DEFAULT_SCOPES;
use super::versions::{DEFAULT_IMAGE, minor};
use crate::cloud::pki;
use crate::cloud::records::Id;
use crate::http::Reply;

pub(super) const IP_ENDPOINTS: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig";

/// Messages that a client empties in order to remove them.
const ABSENT_WHEN_EMPTY: [(&str, &str); 7] = [
    ("", "fleet"),
    ("", "networkPolicy"),
    ("", "resourceUsageExportConfig"),
    ("", "userManagedKeysConfig"),
    ("", "workloadIdentityConfig"),
    ("/networkConfig", "dnsConfig"),
    ("/networkConfig", "networkPerformanceConfig"),
];

/// Moves what an older client says about the control plane to the fields that now hold it.
pub(super) fn adopt_older_fields(cluster: &mut Value) {
    let private = cluster["privateClusterConfig"].clone();
    let endpoints = json!({
        "enablePublicEndpoint": private["enablePrivateEndpoint"] != true,
        "globalAccess": private["masterGlobalAccessConfig"]["enabled"],
        "privateEndpointSubnetwork": private["privateEndpointSubnetwork"],
        "authorizedNetworksConfig": cluster["masterAuthorizedNetworksConfig"],
    });
    fill(at(cluster, IP_ENDPOINTS), endpoints);
    fill(at(cluster, "networkConfig"), json!({"defaultEnablePrivateNodes": private["enablePrivateNodes"]}));
}

/// Checks a cluster and fills in what it lacks. Doing so twice changes nothing.
pub(super) fn complete(cluster: Value, place: Place) -> Result<Value, Reply> {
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
    features(&mut cluster);
    encryption(&mut cluster);
    network(&mut cluster, place);
    control_plane(&mut cluster, place);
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

fn check(cluster: &Value, place: Place) -> Result<(), Reply> {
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

fn autopilot(cluster: &mut Value, place: Place) {
    let defaults = json!({
        "workloadIdentityConfig": {"workloadPool": format!("{}.svc.id.goog", place.project)},
        "verticalPodAutoscaling": {"enabled": true},
    });
    fill(cluster, defaults);
    *at(cluster, "autoscaling.enableNodeAutoprovisioning") = json!(true);
    let network = json!({"datapathProvider": "ADVANCED_DATAPATH", "enableIntraNodeVisibility": true});
    fill(at(cluster, "networkConfig"), network);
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
        "securityPostureConfig": {"mode": "BASIC", "vulnerabilityMode": "VULNERABILITY_DISABLED"},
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
    let monitoring = components("monitoringService", &["SYSTEM_COMPONENTS"]);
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
    if autoscaling["enableNodeAutoprovisioning"] == true {
        let defaults = json!({
            "oauthScopes": DEFAULT_SCOPES,
            "serviceAccount": "default",
            "management": {"autoUpgrade": true, "autoRepair": true},
            "imageType": DEFAULT_IMAGE,
        });
        fill(at(autoscaling, "autoprovisioningNodePoolDefaults"), defaults);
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
}

fn network(cluster: &mut Value, place: Place) {
    let (project, region) = (place.project, place.region());
    let network = cluster["network"].as_str().unwrap_or("default").to_owned();
    let subnetwork = cluster["subnetwork"].as_str().unwrap_or(short_name(&network)).to_owned();
    let in_full = |name: &str, collection: String| match name.find("projects/") {
        Some(start) => name[start..].to_owned(),
        None => format!("projects/{project}/{collection}/{}", short_name(name)),
    };
    let defaults = json!({
        "network": in_full(&network, "global/networks".into()),
        "subnetwork": in_full(&subnetwork, format!("regions/{region}/subnetworks")),
        "defaultSnatStatus": {},
        "serviceExternalIpsConfig": {},
    });
    fill(at(cluster, "networkConfig"), defaults);
    overlay(cluster, &json!({"network": short_name(&network), "subnetwork": short_name(&subnetwork)}));

    let policy = &cluster["ipAllocationPolicy"];
    let asked = policy.get("clusterIpv4CidrBlock").unwrap_or(&cluster["clusterIpv4Cidr"]);
    let pods = range(asked, "10.64.0.0", "/14");
    let services = range(&policy["servicesIpv4CidrBlock"], "10.96.0.0", "/20");
    let aliased = policy["useRoutes"] != true;
    overlay(cluster, &json!({"clusterIpv4Cidr": pods, "servicesIpv4Cidr": services}));
    if !aliased {
        cluster["nodeIpv4CidrSize"] = json!(24);
        return;
    }
    let suffix = Id::of(text(&cluster["id"])).hex(8);
    let named = |purpose| format!("gke-{}-{purpose}-{suffix}", text(&cluster["name"]));
    let defaults = json!({
        "clusterSecondaryRangeName": named("pods"),
        "servicesSecondaryRangeName": named("services"),
        "stackType": "IPV4",
        "podCidrOverprovisionConfig": {},
    });
    let ranges = json!({
        "useIpAliases": true,
        "clusterIpv4Cidr": pods,
        "servicesIpv4Cidr": services,
        "clusterIpv4CidrBlock": pods,
        "servicesIpv4CidrBlock": services,
    });
    overlay(at(cluster, "ipAllocationPolicy"), &ranges);
    fill(at(cluster, "ipAllocationPolicy"), defaults);
    fill(at(cluster, "defaultMaxPodsConstraint"), json!({"maxPodsPerNode": "110"}));
}

/// The range that a client asked for, which may be only a size, such as `/14`, or nothing.
fn range(asked: &Value, start: &str, size: &str) -> String {
    let asked = asked.as_str().unwrap_or(size);
    if asked.starts_with('/') { format!("{start}{asked}") } else { asked.into() }
}

/// Describes the endpoints in both the current fields and the older ones.
fn control_plane(cluster: &mut Value, place: Place) {
    let address = cluster["endpoint"].clone();
    let name = format!("gke-{}.{}.gke.goog", Id::of(text(&cluster["id"])).hex(36), place.location);
    *at(cluster, "controlPlaneEndpointsConfig.dnsEndpointConfig.endpoint") = json!(name);
    let ip = at(cluster, IP_ENDPOINTS);
    fill(ip, json!({"enabled": true, "enablePublicEndpoint": true, "authorizedNetworksConfig": {}}));
    let public = ip["enablePublicEndpoint"] == true;
    ip["publicEndpoint"] = if public { address.clone() } else { Value::Null };
    ip["privateEndpoint"] = if public { json!("10.128.0.2") } else { address };
    let ip = ip.clone();
    let older = json!({
        "enablePrivateNodes": cluster["networkConfig"]["defaultEnablePrivateNodes"],
        "enablePrivateEndpoint": !public,
        "privateEndpoint": ip["privateEndpoint"],
        "publicEndpoint": ip["publicEndpoint"],
        "privateEndpointSubnetwork": ip["privateEndpointSubnetwork"],
        "masterGlobalAccessConfig": ip.get("globalAccess").map(|enabled| json!({"enabled": enabled})),
    });
    overlay(at(cluster, "privateClusterConfig"), &older);
    cluster["masterAuthorizedNetworksConfig"] = ip["authorizedNetworksConfig"].clone();
}

fn credentials(cluster: &mut Value) {
    let host = text(&cluster["endpoint"]).to_owned();
    let auth = at(cluster, "masterAuth");
    fields(auth).entry("clusterCaCertificate").or_insert_with(|| json!(pki::cluster_ca_data(&host)));
    if !auth["username"].is_null() {
        fill(auth, json!({"password": Id::of(&host).hex(16)}));
    }
    if auth["clientCertificateConfig"]["issueClientCertificate"] == true {
        // Borrowing the key of an authority for another name gives one that is the same on every run.
        let holder = pki::cluster_ca(&format!("client.{host}"));
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "client");
        let certificate = params.signed_by(holder.key(), &pki::cluster_ca(&host));
        let certificate = certificate.expect("fixed parameters make a valid certificate");
        auth["clientCertificate"] = json!(BASE64_STANDARD.encode(certificate.pem()));
        auth["clientKey"] = json!(BASE64_STANDARD.encode(holder.key().serialize_pem()));
    }
}
