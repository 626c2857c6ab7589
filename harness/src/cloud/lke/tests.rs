use base64::prelude::*;
use serde_json::{Value, json};

use crate::base::http::Request;
use crate::cloud::checked_client::{Client, json_of};
use crate::cloud::model::table;
use crate::cloud::{gap, pki};

const STABLE: &str = "https://api.linode.com/v4";
const BETA: &str = "https://api.linode.com/v4beta";

fn client() -> Client {
    Client::new(&super::API, STABLE)
}

fn cluster(label: &str) -> Value {
    let pool = json!({"type": "g6-standard-1", "count": 2});
    json!({"label": label, "region": "us-east", "k8s_version": "1.33", "node_pools": [pool]})
}

/// A client, and the paths of its one cluster and of that cluster's pool.
fn running() -> (Client, String, String) {
    let mut client = client();
    let path = format!("/lke/clusters/{}", client.apply("POST /lke/clusters", cluster("a"))["id"]);
    let pool = format!("{path}/pools/{}", client.get(&format!("{path}/pools"))["data"][0]["id"]);
    (client, path, pool)
}

fn each(list: &Value, field: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

#[test]
fn the_kubeconfig_and_the_nodes_become_ready_after_a_few_polls() {
    let mut client = client();
    let path = format!("/lke/clusters/{}", client.ok("POST /lke/clusters", cluster("a"))["id"]);
    assert_eq!(
        [(); 3].map(|()| client.send(&format!("GET {path}/kubeconfig"), Value::Null).status),
        [503, 503, 200]
    );
    let status = |()| client.get(&format!("{path}/pools"))["data"][0]["nodes"][1]["status"].take();
    assert_eq!([(); 3].map(status), ["not_ready", "not_ready", "ready"]);
}

#[test]
fn each_generation_has_its_own_host_which_the_kubeconfig_names() {
    let (mut client, path, _) = running();
    let first = client.cloud.clusters().remove(0);
    assert_eq!((&first, first.nodes.len()), (&running().0.cloud.clusters()[0], 2));
    let encoded = client.get(&format!("{path}/kubeconfig"))["kubeconfig"].take();
    let yaml = String::from_utf8(BASE64_STANDARD.decode(encoded.as_str().unwrap()).unwrap()).unwrap();
    let url = format!("https://{}:443", first.host);
    assert!(yaml.contains(&format!("server: {url}")) && yaml.contains(&pki::cluster_ca_data(&first.host)));
    let endpoints = each(&client.get(&format!("{path}/api-endpoints"))["data"], "endpoint");
    assert_eq!(endpoints, [url, format!("https://{}:6443", first.host)]);

    client.ok(&format!("DELETE {path}"), Value::Null);
    let gone = client.send(&format!("GET {path}"), Value::Null);
    assert_eq!((gone.status, json_of(&gone)), (404, json!({"errors": [{"reason": "Not found"}]})));
    assert_eq!(client.cloud.objects(), []);
    client.ok("POST /lke/clusters", cluster("a"));
    assert_ne!(client.cloud.clusters()[0].host, first.host);
}

#[test]
fn a_pool_is_imported_by_its_clusters_id_and_its_own() {
    let (mut client, path, pool) = running();
    let (cluster, pool) = (client.get(&path)["id"].to_string(), client.get(&pool)["id"].to_string());
    let objects = client.cloud.objects();
    assert_eq!([&objects[0].import_id, &objects[1].import_id], [&cluster, &format!("{cluster},{pool}")]);
    assert_eq!(objects[1].identity["/id"], pool);
}

#[test]
fn growing_a_pool_keeps_its_nodes_and_adds_some_that_are_not_ready() {
    let (mut client, _, pool) = running();
    let before = each(&client.get(&pool)["nodes"], "id");
    let grown = client.ok(&format!("PUT {pool}"), json!({"count": 3}));
    assert_eq!(each(&grown["nodes"], "id")[..2], before);
    assert_eq!(each(&grown["nodes"], "status"), ["ready", "ready", "not_ready"]);
    assert_eq!(grown["autoscaler"], json!({"enabled": false, "min": 3, "max": 3}));
    let autoscaler = json!({"enabled": true, "min": 1, "max": 5});
    assert_eq!(
        client.ok(&format!("PUT {pool}"), json!({"autoscaler": autoscaler}))["autoscaler"],
        autoscaler
    );
}

#[test]
fn recycling_replaces_the_nodes_and_tells_of_each_in_an_event() {
    let (mut client, path, pool) = running();
    let mut old = each(&client.get(&pool)["nodes"], "instance_id");
    client.ok(&format!("POST {path}/recycle"), Value::Null);
    assert!(each(&client.get(&pool)["nodes"], "instance_id").iter().all(|new| !old.contains(new)));
    let filter =
        json!({"entity.type": "linode", "action": "linode_delete", "+order_by": "created", "+order": "desc"});
    client.headers.push(("x-filter".into(), filter.to_string()));
    old.reverse();
    assert_eq!(each(&json!(each(&client.get("/account/events")["data"], "entity")), "id"), old);
}

#[test]
fn the_acl_is_set_through_the_cluster_and_shown_only_at_its_own_path() {
    let (mut client, path, _) = running();
    let acl = json!({"enabled": true, "addresses": {"ipv4": ["192.0.2.0/24"]}});
    let cluster = client.ok(&format!("PUT {path}"), json!({"control_plane": {"acl": acl}}));
    assert_eq!(cluster["control_plane"], json!({"high_availability": false}));
    let path = format!("{BETA}{path}/control_plane_acl");
    assert_eq!(client.get(&path)["acl"]["addresses"], json!({"ipv4": ["192.0.2.0/24"], "ipv6": []}));
    client.ok(&format!("DELETE {path}"), Value::Null);
    assert_eq!(client.get(&path)["acl"]["enabled"], false);
}

#[test]
fn an_acl_gives_addresses_back_as_ranges_and_null_if_none_were_sent() {
    let (mut client, path, _) = running();
    let line = format!("PUT {path}/control_plane_acl");
    let addresses = json!({"ipv4": ["192.0.2.1"], "ipv6": ["2001:db8::1"]});
    let acl = client.ok(&line, json!({"acl": {"enabled": true, "addresses": addresses}}))["acl"].take();
    assert_eq!(acl["addresses"], json!({"ipv4": ["192.0.2.1/32"], "ipv6": ["2001:db8::1/128"]}));
    let acl = client.ok(&line, json!({"acl": {"enabled": false, "revision-id": "mine"}}))["acl"].take();
    assert_eq!(acl, json!({"enabled": false, "revision-id": "mine", "addresses": null}));
}

/// A client of `/v4beta`, and the path of its one enterprise cluster, which has no pool.
fn enterprise() -> (Client, String) {
    let mut client = Client::new(&super::API, BETA);
    let sent =
        json!({"label": "e", "region": "us-iad-2", "k8s_version": "v1.33.6+lke7", "tier": "enterprise"});
    let path = format!("/lke/clusters/{}", client.apply("POST /lke/clusters", sent)["id"]);
    (client, path)
}

#[test]
fn only_the_beta_api_shows_the_tier_and_what_comes_with_it() {
    let (mut client, path) = enterprise();
    client.apply(&format!("POST {path}/pools"), json!({"type": "g6-standard-1", "count": 1}));
    let fields = |client: &mut Client| {
        let (cluster, pools) = (client.get(&path), client.get(&format!("{path}/pools")));
        let of_cluster = ["/tier", "/vpc_id", "/stack_type", "/control_plane/audit_logs_enabled"];
        let of_pool = ["/data/0/firewall_id", "/data/0/k8s_version", "/data/0/update_strategy"];
        of_cluster.iter().filter_map(|it| cluster.pointer(it)).count()
            + of_pool.iter().filter_map(|it| pools.pointer(it)).count()
    };
    assert_eq!(fields(&mut client), 7);
    client.base = STABLE;
    assert_eq!(fields(&mut client), 0);
    assert_eq!(client.get("/lke/clusters")["data"][0].get("tier"), None);
}

#[test]
fn only_an_enterprise_pool_has_a_firewall_which_is_its_clusters_unless_it_names_one() {
    let pool = |firewall: u32| json!({"type": "g6-standard-1", "count": 1, "firewall_id": firewall});
    let (mut client, path) = enterprise();
    let made = [0, 0, 7].map(|firewall| client.ok(&format!("POST {path}/pools"), pool(firewall)));
    assert!(made[0]["firewall_id"].as_u64() > Some(0) && made[0]["firewall_id"] == made[1]["firewall_id"]);
    assert_eq!((&made[2]["firewall_id"], &made[2]["nodes"]), (&json!(7), &json!([])));

    let (mut client, path, _) = running();
    assert_eq!(client.ok(&format!("POST {BETA}{path}/pools"), pool(7)).get("firewall_id"), None);
}

#[test]
fn the_app_platform_and_the_enterprise_tier_turn_high_availability_on() {
    for (setting, value) in [("apl_enabled", json!(true)), ("tier", json!("enterprise"))] {
        let mut sent = cluster("a");
        sent["control_plane"] = json!({"high_availability": false});
        sent[setting] = value;
        assert_eq!(client().ok("POST /lke/clusters", sent)["control_plane"]["high_availability"], true);
    }
}

#[test]
fn a_new_node_has_no_linode_in_the_reply_that_makes_it_and_has_one_when_it_is_read() {
    let (mut client, _, pool) = running();
    let has_linode =
        |pool: Value| Vec::from_iter(each(&pool["nodes"], "instance_id").iter().map(Value::is_u64));
    assert_eq!(has_linode(client.ok(&format!("PUT {pool}"), json!({"count": 3}))), [true, true, false]);
    assert_eq!(has_linode(client.get(&pool)), [true; 3]);
}

#[test]
fn each_node_is_a_linode_until_its_cluster_is_deleted_which_events_tell_of() {
    let (mut client, path, pool) = running();
    let linodes = each(&client.get(&pool)["nodes"], "instance_id");
    assert_eq!(each(&client.get("/linode/instances")["data"], "id"), linodes);
    let linode = format!("/linode/instances/{}", linodes[0]);
    let instance = client.get(&linode);
    assert_eq!(instance["label"], client.cloud.clusters()[0].nodes[0]);
    assert_eq!(
        (&instance["lke_cluster_id"], &instance["specs"]["memory"]),
        (&client.get(&path)["id"], &json!(2048))
    );
    assert_eq!(client.get(&format!("{linode}/ips"))["ipv4"]["public"][0]["address"], instance["ipv4"][0]);
    let disk = client.get(&format!("{linode}/disks"))["data"][0]["id"].take();
    assert_eq!(client.get(&format!("{linode}/configs"))["data"][0]["devices"]["sda"]["disk_id"], disk);

    client.ok(&format!("DELETE {path}"), Value::Null);
    assert_eq!(client.send(&format!("GET {linode}"), Value::Null).status, 404);
    let mut removed = each(&json!(each(&client.get("/account/events")["data"], "entity")), "id");
    removed.reverse();
    assert_eq!(removed, linodes);
}

#[test]
fn real_regions_and_types_are_on_offer_with_their_real_sizes() {
    let mut client = client();
    for (region, machine) in [
        ("us-iad-2", "g1-gpu-rtx6000-1"),
        ("fr-par-2", "g2-gpu-rtx4000a1-s"),
        ("no-osl-1", "g7-dedicated-8-4"),
    ] {
        let mut sent = cluster(region);
        (sent["region"], sent["node_pools"][0]["type"]) = (json!(region), json!(machine));
        assert_eq!(client.ok("POST /lke/clusters", sent)["region"], region);
    }
    let memory = |size| client.get(&format!("/linode/types/g6-standard-{size}"))["memory"].take();
    assert_eq!([4, 6, 8, 32].map(memory), [8192, 16384, 32768, 196_608]);
}

#[test]
fn every_operation_has_the_path_and_a_reply_that_the_vendor_describes() {
    for base in [STABLE, BETA] {
        let (mut client, path, pool) = running();
        client.base = base;
        let node = client.get(&pool)["nodes"][0].take();
        let is_own = |(name, _): &(&str, _)| name.starts_with("lke.") && *name != "lke.CreateLKECluster";
        for (name, described) in table::operations().filter(is_own) {
            let path = (described.route.to_string().strip_prefix("/v4").unwrap())
                .replace("/lke/clusters/{clusterId}/pools/{poolId}", &pool)
                .replace("/lke/clusters/{clusterId}", &path)
                .replace("{nodeId}", node["id"].as_str().unwrap())
                .replace("{linodeId}", &node["instance_id"].to_string())
                .replace("{tier}", "standard")
                .replace("{version}", "1.34")
                .replace("{typeId}", "g6-standard-1")
                .replace("{regionId}", "us-ord");
            let request = Request::new(&described.route.method, &format!("{base}{path}"), "");
            assert_eq!(super::API.operation(&request), Some(name));
            let body = match name {
                "lke.RegenerateLKECluster" => json!({"kubeconfig": true}),
                "lke.UpdateLKEClusterControlPlaneACL" => json!({"acl": {"enabled": true}}),
                _ => json!({"type": "g6-standard-1", "count": 3}),
            };
            client.clone().ok(&format!("{} {path}", described.route.method), body);
        }
    }
}

#[test]
fn a_request_that_nothing_serves_has_errors_as_linodes_client_needs() {
    for base in [STABLE, "http://127.0.0.1:7700/v4beta"] {
        let body = json_of(&gap(&Request::new("POST", &format!("{base}/vpcs"), "{}"), "no"));
        assert!(
            body["message"].is_string() && body["errors"] == json!([{"reason": body["message"]}]),
            "{body}"
        );
    }
    assert_eq!(json_of(&gap(&Request::new("GET", "https://api.test/v1/a", ""), "no")).get("errors"), None);
}

#[test]
fn lists_come_in_pages() {
    let mut client = client();
    let all = each(&client.get("/regions")["data"], "id");
    let last = client.get("/regions?page=2&page_size=25");
    assert_eq!((each(&last["data"], "id"), &last["pages"]), (all[25..].to_vec(), &json!(2)));
    assert_eq!(client.get("/linode/types?page=100")["data"], json!([]));
    assert_eq!(client.send("GET /regions?page_size=1", Value::Null).status, 400);
}

#[test]
fn a_filter_selects_and_orders() {
    let mut client = client();
    let small = json!({"+and": [{"vcpus": {"+lte": 2}}, {"id": {"+contains": "standard"}}]});
    let filter = json!({"+or": [small, {"class": "nanode"}], "+order_by": "memory", "+order": "desc"});
    client.headers.push(("x-filter".into(), filter.to_string()));
    let found = each(&client.get("/linode/types")["data"], "id");
    assert_eq!(found, ["g6-standard-2", "g6-standard-1", "g6-nanode-1"]);
    for bad in ["{", r#"{"colour": "red"}"#, r#"{"+or": 1}"#] {
        client.headers[0].1 = bad.into();
        assert_eq!(client.send("GET /linode/types", Value::Null).status, 400, "{bad}");
    }
}

#[test]
fn a_refusal_names_the_field() {
    let (mut client, path, pool) = running();
    client.ok(&format!("PUT {path}"), json!({"control_plane": {"high_availability": true}}));
    for (line, body, field) in [
        ("POST /lke/clusters".into(), cluster("a"), "label"),
        (format!("PUT {path}"), json!({"k8s_version": "1.32"}), "k8s_version"),
        (
            format!("PUT {path}"),
            json!({"control_plane": {"high_availability": false}}),
            "control_plane.high_availability",
        ),
        (format!("PUT {pool}"), json!({"count": 0}), "count"),
        (format!("PUT {pool}"), json!({"update_strategy": "on_recycle"}), "update_strategy"),
        (
            format!("PUT {path}"),
            json!({"control_plane": {"audit_logs_enabled": true}}),
            "control_plane.audit_logs_enabled",
        ),
        (format!("POST {path}/pools"), json!({"count": 1, "type": "g6-nanode-1"}), "type"),
    ] {
        let reply = client.send(&line, body);
        assert_eq!((reply.status, &json_of(&reply)["errors"][0]["field"]), (400, &json!(field)));
    }
}

#[test]
fn single_nodes_are_recycled_and_deleted_down_to_the_last() {
    let (mut client, path, pool) = running();
    let first = |client: &mut Client| {
        format!("{path}/nodes/{}", client.get(&pool)["nodes"][0]["id"].as_str().unwrap())
    };
    let node = first(&mut client);
    assert_eq!(client.get(&node)["status"], "ready");
    client.apply(&format!("POST {node}/recycle"), Value::Null);
    assert_eq!(client.send(&format!("GET {node}"), Value::Null).status, 404);
    for status in [200, 400] {
        let node = first(&mut client);
        assert_eq!(client.send(&format!("DELETE {node}"), Value::Null).status, status);
    }
    assert_eq!(client.get(&pool)["count"], 1);
}

#[test]
fn junk_in_any_part_of_any_body_is_refused_or_kept_without_a_panic() {
    let (mut client, path, pool) = running();
    let plane = json!({"acl": {"enabled": true, "addresses": {"ipv6": ["2001:db8::/32"]}}});
    let settings = json!({
        "type": "g6-standard-1",
        "count": 1,
        "autoscaler": {"enabled": true, "min": 1, "max": 2},
        "labels": {"a": "b"},
        "taints": [{"key": "a", "effect": "NoSchedule"}],
        "nodes": [],
    });
    client.apply(&format!("PUT {path}"), json!({"label": "b", "tags": ["c"], "control_plane": plane}));
    client.apply(&format!("PUT {path}/control_plane_acl"), plane);
    client.apply(&format!("POST {path}/pools"), settings.clone());
    client.apply(&format!("PUT {pool}"), settings);
    client.apply(&format!("POST {pool}/recycle"), Value::Null);
    client.apply(&format!("DELETE {pool}"), Value::Null);
    assert!(client.replay_with_junk() > 0);
}
