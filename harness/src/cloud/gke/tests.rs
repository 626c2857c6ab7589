mod real_replies;

use base64::prelude::*;
use serde_json::{Value, json};

use crate::base::http::Request;
use crate::cloud::checked_client::{Client, json_of};
use crate::cloud::model::table::request_shape;
use crate::cloud::pki;

const GROUPS: &str =
    "https://compute.googleapis.com/compute/v1/projects/p/zones/us-east1-b/instanceGroupManagers";

fn client() -> Client {
    Client::new(&super::API, "https://container.googleapis.com/v1/projects/p/locations/us-east1")
}

fn cluster() -> Value {
    json!({"cluster": {"name": "a", "initialNodeCount": 1}})
}

fn running() -> Client {
    let mut client = client();
    client.apply("POST /clusters", cluster());
    client
}

fn updated(client: &mut Client, update: Value) -> Value {
    client.apply("PUT /clusters/a", json!({"update": update}));
    client.get("/clusters/a")
}

#[test]
fn a_cluster_provisions_runs_stops_and_is_gone() {
    let mut client = client();
    let finish = |client: &mut Client, line, interim| {
        let name = client.ok(line, cluster())["name"].take();
        assert_eq!(client.get("/clusters/a")["status"], interim);
        let path = format!("/operations/{}", name.as_str().unwrap());
        assert_eq!([(); 2].map(|()| client.get(&path)["status"].take()), ["RUNNING", "DONE"]);
    };
    finish(&mut client, "POST /clusters", "PROVISIONING");
    let cluster = client.get("/clusters/a");
    assert_eq!([&cluster["status"], &cluster["nodePools"][0]["status"]], ["RUNNING"; 2]);
    let ids: Vec<String> = client.cloud.objects().into_iter().map(|object| object.import_id).collect();
    let id = "projects/p/locations/us-east1/clusters/a";
    assert_eq!(ids, [id, &format!("{id}/nodePools/default-pool")]);
    let everywhere = client.get("https://container.googleapis.com/v1beta1/projects/p/locations/-/clusters");
    assert_eq!(everywhere["clusters"][0]["id"], cluster["id"]);

    finish(&mut client, "DELETE /clusters/a", "STOPPING");
    assert_eq!(client.send("GET /clusters/a", Value::Null).status, 404);
    assert_eq!(client.get("/clusters"), json!({}));
    assert_eq!((client.cloud.objects(), client.cloud.clusters()), (vec![], vec![]));
}

#[test]
fn each_generation_has_its_own_address_and_authority_on_every_run() {
    let mut client = running();
    let first = client.get("/clusters/a");
    assert_eq!(first, running().get("/clusters/a"));
    let endpoint = client.cloud.clusters().remove(0);
    assert_eq!((&first["endpoint"], endpoint.nodes.len()), (&json!(endpoint.host), 3));
    assert_eq!(first["masterAuth"]["clusterCaCertificate"], pki::cluster_ca_data(&endpoint.host));
    assert!(matches!(endpoint.host.parse::<std::net::Ipv4Addr>().unwrap().octets(), [127, 64..96, ..]));
    client.apply("DELETE /clusters/a", Value::Null);
    client.apply("POST /clusters", cluster());
    assert_ne!(client.get("/clusters/a")["endpoint"], first["endpoint"]);
}

#[test]
fn default_values_are_left_out_and_an_empty_message_means_off() {
    let sent = json!({
        "name": "a",
        "description": "",
        "shieldedNodes": {"enabled": false},
        "nodePools": [{"name": "z", "management": {}, "config": {"labels": {"empty": ""}}}, {"name": "b"}],
    });
    let mut client = client();
    client.apply("POST /clusters", json!({"cluster": sent}));
    let cluster = client.get("/clusters/a");
    assert_eq!((cluster.get("description"), &cluster["shieldedNodes"]), (None, &json!({})));
    let pools = &cluster["nodePools"];
    assert_eq!((&pools[0]["management"], &pools[1]["management"]["autoRepair"]), (&json!({}), &json!(true)));
    assert_eq!(pools[0]["config"]["labels"], json!({"empty": ""}));
}

#[test]
fn every_described_update_lands_in_a_described_field() {
    let (before, every) = (running(), request_shape("gke.clusters.update").unwrap().example(4));
    // These take values that an example does not have, or tell of nothing that a cluster shows.
    let apart = ["Version", "Locations", "NodePoolId", "Image", "ImageProject", "etag"];
    let mut tried = 0;
    for (name, value) in every["update"].as_object().unwrap() {
        if !apart.iter().any(|suffix| name.ends_with(suffix)) {
            // The client holds the cluster that it reads back against the description.
            updated(&mut before.clone(), json!({name: value}));
            tried += 1;
        }
    }
    assert!(tried > 60, "{tried}");
}

#[test]
fn older_and_newer_control_plane_fields_agree() {
    let networks = json!({"enabled": true, "cidrBlocks": [{"cidrBlock": "192.0.2.0/24"}]});
    let mut client = running();
    let cluster = updated(&mut client, json!({"desiredMasterAuthorizedNetworksConfig": networks}));
    assert_eq!(
        cluster["controlPlaneEndpointsConfig"]["ipEndpointsConfig"]["authorizedNetworksConfig"],
        networks
    );
    let private = json!({"ipEndpointsConfig": {"enablePublicEndpoint": false}});
    let cluster = updated(&mut client, json!({"desiredControlPlaneEndpointsConfig": private}));
    assert_eq!(cluster["privateClusterConfig"]["enablePrivateEndpoint"], true);
    assert_eq!(cluster["masterAuthorizedNetworksConfig"], networks);
}

#[test]
fn a_version_alias_becomes_a_full_version() {
    let mut client = running();
    let newest = client.get("/serverConfig")["validMasterVersions"][0].take();
    for (alias, full) in
        [("latest", newest), ("1.32", json!("1.32.9-gke.1130000")), ("1.3", json!("1.3.0-gke.100"))]
    {
        assert_eq!(
            updated(&mut client, json!({"desiredMasterVersion": alias}))["currentMasterVersion"],
            full
        );
    }
    assert_eq!(client.send("POST /clusters/a:updateMaster", json!({"masterVersion": "new"})).status, 400);
}

#[test]
fn instance_groups_follow_a_pools_size_and_come_in_pages() {
    let mut client = running();
    let pool = json!({"name": "b", "initialNodeCount": 2, "locations": ["us-east1-b"]});
    client.apply("POST /clusters/a/nodePools", json!({"nodePool": pool}));
    client.apply("POST /clusters/a/nodePools/b:setSize", json!({"nodeCount": 5}));
    let pool = client.get("/clusters/a/nodePools/b");
    assert_eq!(pool["initialNodeCount"], 2);
    assert_eq!(client.get(pool["instanceGroupUrls"][0].as_str().unwrap())["targetSize"], 5);

    let first = client.get(&format!("{GROUPS}?maxResults=1"));
    let last = client.get(&format!("{GROUPS}?pageToken={}", first["nextPageToken"].as_str().unwrap()));
    assert_eq!([&first["items"][0]["targetSize"], &last["items"][0]["targetSize"]], [5, 1]);
    assert_eq!(last.get("nextPageToken"), None);
    let doubled = pool["instanceGroupUrls"][0].as_str().unwrap().replace("/projects/", "/projects/projects/");
    assert_eq!(client.get(&doubled)["targetSize"], 5);
    client.apply("DELETE /clusters/a/nodePools/b", Value::Null);
    assert_eq!(client.cloud.clusters()[0].nodes.len(), 3);
}

#[test]
fn a_pool_update_unwraps_labels_and_can_empty_them() {
    let (mut client, path) = (running(), "/clusters/a/nodePools/default-pool");
    client.apply(&format!("PUT {path}"), json!({"labels": {"labels": {"a": "b"}}, "diskSizeGb": "20"}));
    let config = client.get(path)["config"].take();
    assert_eq!((&config["labels"], &config["diskSizeGb"]), (&json!({"a": "b"}), &json!(20)));
    client.apply(&format!("PUT {path}"), json!({"labels": {}}));
    assert_eq!(client.get(path)["config"].get("labels"), None);
}

#[test]
fn refusals_carry_googles_status() {
    let mut client = running();
    let mut refusal = |line, body| json_of(&client.send(line, body))["error"]["status"].take();
    assert_eq!(refusal("POST /clusters", cluster()), "ALREADY_EXISTS");
    assert_eq!(refusal("POST /clusters", json!({"cluster": {"name": "b"}})), "INVALID_ARGUMENT");
    assert_eq!(refusal("PUT /clusters/a", json!({"update": {}})), "INVALID_ARGUMENT");
    assert_eq!(refusal("POST /clusters/b/nodePools", json!({"nodePool": {"name": "c"}})), "NOT_FOUND");
    let stale = json!({"labelFingerprint": "stale"});
    assert_eq!(refusal("POST /clusters/a:setResourceLabels", stale), "FAILED_PRECONDITION");
    let forbidden = super::API.error(&Request::new("GET", GROUPS, ""), 403);
    assert_eq!(json_of(&forbidden)["error"]["status"], "PERMISSION_DENIED");
}

#[test]
fn a_busy_cluster_refuses_a_change_until_a_retry_gets_through() {
    let mut client = client();
    client.ok("POST /clusters", cluster());
    assert_eq!([(); 3].map(|()| client.send("DELETE /clusters/a", Value::Null).status), [400, 400, 200]);
}

#[test]
fn a_service_accounts_token_tells_whose_it_is() {
    let (mut client, line) = (client(), "POST https://oauth2.googleapis.com/token");
    let claims = BASE64_URL_SAFE_NO_PAD.encode(r#"{"iss":"robot@example.com"}"#);
    let form =
        |jwt: &str| json!(format!("grant_type=urn:ietf:params:oauth:grant-type:jwt-bearer&assertion={jwt}"));
    assert_eq!(json_of(&client.send(line, form("junk")))["error"], "invalid_grant");
    let token = client.ok(line, form(&format!("e30.{claims}.c2ln")))["access_token"].take();
    client.headers.push(("authorization".into(), format!("Bearer {}", token.as_str().unwrap())));
    assert_eq!(client.get("https://openidconnect.googleapis.com/v1/userinfo")["email"], "robot@example.com");
}

fn use_each_setter(client: &mut Client) {
    let window = json!({"window": {"dailyMaintenanceWindow": {"startTime": "03:00"}}});
    let user = json!({"action": "SET_USERNAME", "update": {"username": "admin"}});
    for (verb, body, pointer, expected) in [
        (":setLegacyAbac", json!({"enabled": true}), "/legacyAbac/enabled", json!(true)),
        (":setLogging", json!({"loggingService": "none"}), "/loggingService", json!("none")),
        (":setMonitoring", json!({"monitoringService": "none"}), "/monitoringService", json!("none")),
        (
            ":setLocations",
            json!({"locations": ["us-east1-d"]}),
            "/nodePools/0/locations",
            json!(["us-east1-d"]),
        ),
        (
            ":setAddons",
            json!({"addonsConfig": {"networkPolicyConfig": {}}}),
            "/addonsConfig/networkPolicyConfig",
            json!({}),
        ),
        (
            ":setNetworkPolicy",
            json!({"networkPolicy": {"enabled": true}}),
            "/networkPolicy/enabled",
            json!(true),
        ),
        (":setResourceLabels", json!({"resourceLabels": {"a": "b"}}), "/resourceLabels/a", json!("b")),
        (":setMasterAuth", user, "/masterAuth/username", json!("admin")),
        (
            ":setMaintenancePolicy",
            json!({"maintenancePolicy": window}),
            "/maintenancePolicy/window/dailyMaintenanceWindow/duration",
            json!("PT4H0M0S"),
        ),
        (
            "/nodePools/default-pool:setManagement",
            json!({"management": {}}),
            "/nodePools/0/management",
            json!({}),
        ),
        (
            "/nodePools/default-pool:setAutoscaling",
            json!({"autoscaling": {"enabled": true, "maxNodeCount": 2}}),
            "/nodePools/0/autoscaling/locationPolicy",
            json!("BALANCED"),
        ),
    ] {
        client.apply(&format!("POST /clusters/a{verb}"), body);
        assert_eq!(client.get("/clusters/a").pointer(pointer), Some(&expected), "{verb}");
    }
}

#[test]
fn each_setter_changes_its_own_field() {
    let mut client = running();
    use_each_setter(&mut client);
    assert_eq!(client.get("/operations")["operations"].as_array().unwrap().len(), 12);
}

#[test]
fn every_operation_gives_a_reply_that_fits_the_description() {
    let mut client = running();
    client.get(GROUPS);
    use_each_setter(&mut client);
    updated(&mut client, json!({"desiredLoggingService": "none"}));
    client.apply("POST /clusters/a:updateMaster", json!({"masterVersion": "1.34"}));
    let pool = "/clusters/a/nodePools/b";
    client.apply("POST /clusters/a/nodePools", json!({"nodePool": {"name": "b"}}));
    client.apply(&format!("PUT {pool}"), json!({"nodeVersion": "-"}));
    client.apply(&format!("POST {pool}:setSize"), json!({"nodeCount": 2}));
    let group = client.get(pool)["instanceGroupUrls"][0].take();
    for path in
        [group.as_str().unwrap(), "/serverConfig", "/clusters", "/clusters/a/nodePools", "/operations"]
    {
        client.get(path);
    }
    client.apply(&format!("DELETE {pool}"), Value::Null);
    let operation = client.apply("DELETE /clusters/a", Value::Null)["name"].take();
    client.get(&format!("/operations/{}", operation.as_str().unwrap()));

    client.ok("POST https://oauth2.googleapis.com/token", json!("grant_type=refresh_token&refresh_token=r"));
    let account = "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/robot@example.com";
    client.ok(&format!("POST {account}:generateAccessToken"), json!({}));
    client.get("https://openidconnect.googleapis.com/v1/userinfo");
    for path in ["project/project-id", "universe/universe-domain"] {
        assert_eq!(
            client.send(&format!("GET http://127.0.0.2/computeMetadata/v1/{path}"), Value::Null).status,
            404
        );
    }
    assert_eq!(client.unused_operations(), [""; 0]);
}

#[test]
fn junk_in_any_part_of_any_body_is_refused_or_kept_without_a_panic() {
    let pool = json!({
        "name": "b",
        "initialNodeCount": 1,
        "locations": ["us-east1-b"],
        "autoscaling": {"enabled": true, "maxNodeCount": 2},
        "config": {"metadata": {}, "bootDisk": {"sizeGb": "20"}},
    });
    let cluster = json!({
        "name": "a",
        "nodePools": [pool],
        "fleet": {"project": "p"},
        "masterAuth": {"username": "admin"},
        "ipAllocationPolicy": {"clusterIpv4CidrBlock": "/14"},
        "controlPlaneEndpointsConfig": {"ipEndpointsConfig": {}},
        "maintenancePolicy": {"window": {"dailyMaintenanceWindow": {}}},
    });
    let mut client = client();
    client.apply("POST /clusters", json!({"cluster": cluster}));
    updated(&mut client, json!({"desiredAddonsConfig": {}, "desiredLocations": [], "desiredFleet": {}}));
    client.apply("POST /clusters/a:setMasterAuth", json!({"action": "SET_PASSWORD", "update": {}}));
    client.apply("PUT /clusters/a/nodePools/b", json!({"tags": {}, "bootDisk": {}, "nodeVersion": "-"}));
    client.apply("POST /clusters/a/nodePools/b:setSize", json!({"nodeCount": 1}));
    assert!(client.replay_with_junk() > 0);
}
