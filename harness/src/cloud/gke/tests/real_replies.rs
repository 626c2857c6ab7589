//! What recordings of the real service show, and its description does not say.

use serde_json::{Value, json};

use super::{GROUPS, client, running, updated};
use crate::cloud::checked_client::{Client, json_of};
use crate::cloud::records::with_defaults;

const POOL: &str = "/clusters/a/nodePools/default-pool";

/// The cluster that the client gets when it asks for one with these fields.
fn created(client: &mut Client, fields: Value) -> Value {
    client.apply("POST /clusters", with_defaults(super::cluster(), &json!({"cluster": fields})));
    client.get("/clusters/a")
}

fn with_library(header: &str) -> Client {
    let mut client = client();
    client.headers.push(("x-goog-api-client".into(), header.into()));
    client
}

fn finished_operation(client: &mut Client, line: &str, body: Value) -> Value {
    let name = client.apply(line, body)["name"].take();
    client.get(&format!("/operations/{}", name.as_str().unwrap()))
}

#[test]
fn an_operation_has_a_zone_and_no_location() {
    let operation = finished_operation(&mut running(), "DELETE /clusters/a", Value::Null);
    assert_eq!((&operation["zone"], operation.get("location")), (&json!("us-east1"), None));
}

#[test]
fn creating_a_cluster_and_upgrading_nodes_end_with_counts() {
    let mut client = client();
    let created = finished_operation(&mut client, "POST /clusters", super::cluster());
    assert_eq!(created["progress"]["metrics"][0], json!({"name": "CLUSTER_CONFIGURING", "intValue": "9"}));
    let upgraded = finished_operation(&mut client, &format!("PUT {POOL}"), json!({"nodeVersion": "-"}));
    assert_eq!(upgraded["progress"]["metrics"][0], json!({"name": "NODES_TOTAL", "intValue": "3"}));
    assert_eq!(finished_operation(&mut client, "DELETE /clusters/a", Value::Null).get("progress"), None);
}

#[test]
fn a_missing_pool_goes_by_its_short_name() {
    let reply = running().send("GET /clusters/a/nodePools/b", Value::Null);
    assert_eq!(json_of(&reply)["error"]["message"], r#"Not found: node pool "b" not found."#);
}

#[test]
fn an_instance_group_has_its_policies_every_count_and_a_regional_template() {
    let group = running().get(GROUPS)["items"][0].take();
    assert_eq!([&group["currentActions"]["none"], &group["currentActions"]["verifying"]], [1, 0]);
    assert_eq!(group["updatePolicy"]["type"], "OPPORTUNISTIC");
    assert_eq!(group["instanceLifecyclePolicy"]["defaultActionOnFailure"], "REPAIR");
    assert_eq!(group["status"]["stateful"]["hasStatefulConfig"], false);
    assert!(group["instanceTemplate"].as_str().unwrap().contains("/regions/us-east1/instanceTemplates/"));
}

#[test]
fn a_plain_cluster_has_the_defaults_that_the_service_always_sends() {
    let cluster = created(&mut client(), json!({"maintenancePolicy": {"window": {}}}));
    let open = json!({"gcpPublicCidrsAccessEnabled": true});
    let tier = json!({"networkTier": "NETWORK_TIER_DEFAULT"});
    for (pointer, expected) in [
        ("/autoscaling/autoprovisioningNodePoolDefaults/serviceAccount", json!("default")),
        ("/controlPlaneEgress/mode", json!("VIA_CONTROL_PLANE")),
        ("/controlPlaneEndpointsConfig/dnsEndpointConfig/enableK8sCertsViaDns", json!(false)),
        ("/controlPlaneEndpointsConfig/dnsEndpointConfig/enableK8sTokensViaDns", json!(false)),
        ("/controlPlaneEndpointsConfig/ipEndpointsConfig/authorizedNetworksConfig", open.clone()),
        ("/databaseEncryption/currentState", json!("CURRENT_STATE_DECRYPTED")),
        ("/ipAllocationPolicy/networkTierConfig", tier.clone()),
        ("/masterAuth/clientCertificateConfig", json!({})),
        ("/masterAuthorizedNetworksConfig", open),
        ("/monitoringConfig/componentConfig/enableComponents/10", json!("JOBSET")),
        ("/nodePools/0/networkConfig/networkTierConfig", tier),
        ("/securityPostureConfig/vulnerabilityMode", json!("VULNERABILITY_MODE_UNSPECIFIED")),
    ] {
        assert_eq!(cluster.pointer(pointer), Some(&expected), "{pointer}");
    }
    assert_eq!(cluster["maintenancePolicy"].get("window"), None);
    let name = cluster["controlPlaneEndpointsConfig"]["dnsEndpointConfig"]["endpoint"].as_str().unwrap();
    let parts = name.strip_suffix(".us-east1.gke.goog").unwrap().split('-');
    assert_eq!(parts.map(str::len).collect::<Vec<_>>(), [3, 36, 12]);
}

#[test]
fn an_optional_field_that_is_false_stays_in_the_reply() {
    let networks = json!({"enabled": true, "gcpPublicCidrsAccessEnabled": false});
    let linux = json!({"swapConfig": {"enabled": false}});
    let sent = json!({"masterAuthorizedNetworksConfig": networks, "nodeConfig": {"linuxNodeConfig": linux}});
    let cluster = created(&mut client(), sent);
    assert_eq!(cluster["masterAuthorizedNetworksConfig"], networks);
    assert_eq!(cluster["nodeConfig"]["linuxNodeConfig"], linux);
}

#[test]
fn only_the_beta_api_has_the_beta_defaults() {
    let mut client = running();
    let beta =
        client.get("https://container.googleapis.com/v1beta1/projects/p/locations/us-east1/clusters/a");
    let stable = client.get("/clusters/a");
    for (pointer, expected) in [
        ("/master", json!({})),
        ("/privateCluster", json!(true)),
        ("/clusterTelemetry/type", json!("ENABLED")),
        ("/protectConfig/workloadVulnerabilityMode", json!("WORKLOAD_VULNERABILITY_MODE_UNSPECIFIED")),
    ] {
        assert_eq!((beta.pointer(pointer), stable.pointer(pointer)), (Some(&expected), None), "{pointer}");
    }
}

#[test]
fn some_defaults_follow_the_version_that_a_cluster_is_created_with() {
    let defaults = |cluster: Value| {
        json!([
            cluster["addonsConfig"]["dnsCacheConfig"]["enabled"],
            cluster["addonsConfig"]["nodeReadinessConfig"],
            cluster["anonymousAuthenticationConfig"]["mode"],
            cluster["nodeCreationConfig"]["nodeCreationMode"],
        ])
    };
    let at_version = |version| defaults(created(&mut client(), json!({"initialClusterVersion": version})));
    assert_eq!(at_version("1.34"), json!([true, null, "ENABLED", null]));
    assert_eq!(at_version("1.35"), json!([true, {}, "LIMITED", "VIA_KUBELET"]));
    let upgraded = updated(&mut running(), json!({"desiredMasterVersion": "1.35"}));
    assert_eq!(defaults(upgraded), json!([null, null, "ENABLED", null]));
}

#[test]
fn services_get_googles_own_range_unless_the_client_gives_one_or_the_cluster_is_old() {
    for (sent, range, is_named) in [
        (json!({}), "34.118.224.0/20", false),
        (json!({"ipAllocationPolicy": {"servicesIpv4CidrBlock": "/20"}}), "34.118.224.0/20", false),
        (json!({"ipAllocationPolicy": {"servicesIpv4CidrBlock": "10.1.0.0/22"}}), "10.1.0.0/22", true),
        (json!({"ipAllocationPolicy": {"servicesSecondaryRangeName": "mine"}}), "10.96.0.0/20", true),
        (json!({"initialClusterVersion": "1.28"}), "10.96.0.0/20", true),
    ] {
        let mut client = client();
        let policy = created(&mut client, sent)["ipAllocationPolicy"].take();
        assert_eq!(policy["servicesIpv4CidrBlock"], range);
        assert_eq!(policy["servicesSecondaryRangeName"].is_string(), is_named, "{range}");
        assert_eq!(
            updated(&mut client, json!({"desiredMasterVersion": "1.34"}))["ipAllocationPolicy"],
            policy
        );
    }
}

#[test]
fn an_etag_changes_with_its_own_object_and_not_with_a_read() {
    let mut client = running();
    let etags = |client: &mut Client| ["/clusters/a", POOL].map(|path| client.get(path)["etag"].take());
    let before = etags(&mut client);
    assert_eq!(etags(&mut client), before);
    client.apply(&format!("POST {POOL}:setSize"), json!({"nodeCount": 2}));
    assert_ne!(etags(&mut client)[1], before[1]);
    assert_ne!(updated(&mut client, json!({"desiredLoggingService": "none"}))["etag"], before[0]);
}

#[test]
fn nodes_report_settings_that_nobody_asked_for() {
    let cluster = created(&mut client(), json!({"initialClusterVersion": "1.34.9-gke.1065000"}));
    let closed = json!({"insecureKubeletReadonlyPortEnabled": false});
    for (pointer, expected) in [
        ("/nodeConfig/kubeletConfig/insecureKubeletReadonlyPortEnabled", json!(false)),
        ("/nodeConfig/kubeletConfig/maxParallelImagePulls", json!(2)),
        ("/nodeConfig/nodeImageConfig/image", json!("gke-1349-gke1065000-cos-125-19216-0-0-c-pre")),
        ("/nodeConfig/resourceLabels", json!({"goog-gke-node-pool-provisioning-model": "on-demand"})),
        ("/nodeConfig/windowsNodeConfig", json!({})),
        ("/nodePoolAutoConfig/nodeKubeletConfig", closed.clone()),
        ("/nodePoolDefaults/nodeConfigDefaults/nodeKubeletConfig", closed),
        ("/userManagedKeysConfig", json!({})),
    ] {
        assert_eq!(cluster.pointer(pointer), Some(&expected), "{pointer}");
    }
    assert_eq!(cluster["nodePools"][0]["config"], cluster["nodeConfig"]);
}

#[test]
fn a_pools_unasked_settings_follow_its_machines_and_its_cluster_and_outlast_an_update() {
    let mut client = client();
    let open = json!({"nodeKubeletConfig": {"insecureKubeletReadonlyPortEnabled": true}});
    let machines = json!({"spot": true, "ephemeralStorageLocalSsdConfig": {"localSsdCount": 1}});
    created(&mut client, json!({"nodeConfig": machines, "nodePoolDefaults": {"nodeConfigDefaults": open}}));
    let change = json!({"resourceLabels": {"labels": {"a": "b"}}, "kubeletConfig": {"cpuCfsQuota": false}});
    client.apply(&format!("PUT {POOL}"), change);
    let config = client.get(POOL)["config"].take();
    assert_eq!(config["resourceLabels"], json!({"a": "b", "goog-gke-node-pool-provisioning-model": "spot"}));
    assert_eq!(
        config["kubeletConfig"],
        json!({"cpuCfsQuota": false, "insecureKubeletReadonlyPortEnabled": true, "maxParallelImagePulls": 3})
    );
}

#[test]
fn a_closed_readonly_port_is_still_reported_after_an_update() {
    let mut client = running();
    client.apply(&format!("PUT {POOL}"), json!({"kubeletConfig": {"cpuCfsQuota": true}}));
    assert_eq!(client.get(POOL)["config"]["kubeletConfig"]["insecureKubeletReadonlyPortEnabled"], false);
}

#[test]
fn a_client_from_before_those_settings_does_not_see_them() {
    for (library, sees) in [
        ("gl-go/1.14.5 gdcl/20201209", false),
        ("gl-go/1.23.2 gdcl/0.219.0", false),
        ("gl-go/1.23.2 gdcl/0.220.0", true),
        ("gdcl/2.204.1 gl-python/3.12.1", true),
    ] {
        let cluster = created(&mut with_library(library), json!({}));
        for pointer in ["/nodeConfig/kubeletConfig", "/nodeConfig/resourceLabels", "/userManagedKeysConfig"] {
            assert_eq!(cluster.pointer(pointer).is_some(), sees, "{library}: {pointer}");
        }
    }
}

#[test]
fn declining_aliases_gives_routes_only_to_an_old_cluster_or_an_old_client() {
    let declined = json!({"useIpAliases": false});
    for (library, version, policy, has_routes) in [
        ("gl-go/1.20.4 gdcl/0.122.0", "1.21", &declined, false),
        ("gl-go/1.20.4 gdcl/0.122.0", "1.21", &json!({"useIpAliases": false, "useRoutes": true}), true),
        ("gl-go/1.20.4 gdcl/0.122.0", "1.20", &declined, true),
        ("gl-go/1.14.5 gdcl/20201209", "1.33", &declined, true),
    ] {
        let sent = json!({"initialClusterVersion": version, "ipAllocationPolicy": policy});
        let policy = created(&mut with_library(library), sent)["ipAllocationPolicy"].take();
        let expected = if has_routes { json!([true, null]) } else { json!([null, true]) };
        assert_eq!(json!([policy["useRoutes"], policy["useIpAliases"]]), expected, "{library} {version}");
    }
}
