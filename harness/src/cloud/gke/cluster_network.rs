//! What the service adds to a cluster's network: its ranges, and the endpoints of its control plane.

use serde_json::{Value, json};

use super::locations::Location;
use super::message::{at, fill, overlay, short_name, text};
use super::versions::minor;
use crate::cloud::records::Id;

pub(super) const IP_ENDPOINTS: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig";

/// Where the range starts that Google keeps for every cluster's services. It is no range of the subnetwork.
const MANAGED_SERVICES: &str = "34.118.224.0";
const FIRST_WITH_MANAGED_SERVICES: u32 = 29;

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

pub(super) fn complete(cluster: &mut Value, place: Location) {
    network(cluster, place);
    control_plane(cluster, place);
}

fn network(cluster: &mut Value, place: Location) {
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
    let aliased = policy["useRoutes"] != true;
    let managed = aliased
        && minor(&cluster["initialClusterVersion"]) >= FIRST_WITH_MANAGED_SERVICES
        && policy["servicesSecondaryRangeName"].is_null();
    let start = if managed { MANAGED_SERVICES } else { "10.96.0.0" };
    let services = range(&policy["servicesIpv4CidrBlock"], start, "/20");
    overlay(cluster, &json!({"clusterIpv4Cidr": pods, "servicesIpv4Cidr": services}));
    if !aliased {
        cluster["nodeIpv4CidrSize"] = json!(24);
        return;
    }
    let suffix = Id::of(text(&cluster["id"])).hex(8);
    let named = |purpose| format!("gke-{}-{purpose}-{suffix}", text(&cluster["name"]));
    let mut defaults = json!({
        "clusterSecondaryRangeName": named("pods"),
        "networkTierConfig": {"networkTier": "NETWORK_TIER_DEFAULT"},
        "stackType": "IPV4",
        "podCidrOverprovisionConfig": {},
    });
    if !services.starts_with(MANAGED_SERVICES) {
        defaults["servicesSecondaryRangeName"] = json!(named("services"));
    }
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
fn control_plane(cluster: &mut Value, place: Location) {
    let address = cluster["endpoint"].clone();
    let (label, project_number) = (Id::of(text(&cluster["id"])).hex(36), Id::of(place.project).number(12));
    let dns = at(cluster, "controlPlaneEndpointsConfig.dnsEndpointConfig");
    let closed =
        json!({"allowExternalTraffic": false, "enableK8sTokensViaDns": false, "enableK8sCertsViaDns": false});
    fill(dns, closed);
    dns["endpoint"] = json!(format!("gke-{label}-{project_number}.{}.gke.goog", place.location));
    let ip = at(cluster, IP_ENDPOINTS);
    fill(ip, json!({"enabled": true, "enablePublicEndpoint": true, "authorizedNetworksConfig": {}}));
    let networks = at(ip, "authorizedNetworksConfig");
    if networks["enabled"] != true {
        fill(networks, json!({"gcpPublicCidrsAccessEnabled": true}));
    }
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
