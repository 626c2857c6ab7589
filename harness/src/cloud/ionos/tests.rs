use serde_json::Value::Null;
use serde_json::{Value, json};

use super::API;
use crate::base::http::{Request, header};
use crate::cloud::checked_client::{Client, json_of};
use crate::cloud::model::table;

const BASE: &str = "https://api.ionos.com/cloudapi/v6";
const STATE: &str = "/metadata/state";

/// A client, and the paths of one of everything.
struct Estate {
    ionos: Client,
    datacenter: String,
    lan: String,
    cluster: String,
    pool: String,
}

fn create(ionos: &mut Client, collection: &str, properties: Value) -> String {
    let created = ionos.apply(&format!("POST {collection}"), json!({"properties": properties}));
    created["href"].as_str().unwrap().strip_prefix(BASE).unwrap().into()
}

fn id(path: &str) -> &str {
    path.rsplit('/').next().unwrap()
}

fn estate() -> Estate {
    let mut ionos = Client::new(&API, BASE);
    let datacenter = create(&mut ionos, "/datacenters", json!({"name": "d", "location": "de/txl"}));
    let lan =
        create(&mut ionos, &format!("{datacenter}/lans"), json!({"name": "l", "ipv6CidrBlock": "AUTO"}));
    let cluster = create(&mut ionos, "/k8s", json!({"name": "c", "k8sVersion": "1.32.7"}));
    let pool = json!({
        "name": "p",
        "datacenterId": id(&datacenter),
        "nodeCount": 1,
        "coresCount": 1,
        "ramSize": 2048,
        "availabilityZone": "AUTO",
        "storageType": "SSD",
        "storageSize": 40,
        "autoScaling": {"minNodeCount": 1, "maxNodeCount": 5},
        "lans": [{"id": id(&lan).parse::<u32>().unwrap()}],
        "labels": {"old": "1"},
    });
    let pool = create(&mut ionos, &format!("{cluster}/nodepools"), pool);
    Estate { ionos, datacenter, lan, cluster, pool }
}

fn whole_life() -> Client {
    let Estate { mut ionos, datacenter, lan, cluster, pool } = estate();
    let block = create(&mut ionos, "/ipblocks", json!({"location": "de/fra", "size": 2}));
    let addresses = ionos.get(&block)["properties"]["ips"].take();
    assert!(addresses[1].is_string() && addresses[0] != addresses[1] && addresses[2].is_null());
    assert_eq!(ionos.send(&format!("PATCH {block}"), json!({"size": 3})).status, 422);
    for path in [&datacenter, &lan, &block] {
        ionos.apply(&format!("PUT {path}"), json!({"properties": {"name": "put"}}));
        ionos.ok(&format!("PATCH {path}"), json!({"name": "patched"}));
        assert_eq!(ionos.watch(path, STATE), json!(["BUSY", "BUSY", "AVAILABLE"]));
    }
    for collection in ["/datacenters".into(), "/ipblocks".into(), format!("{datacenter}/lans")] {
        assert_eq!(ionos.get(&format!("{collection}?depth=9"))["items"][0]["properties"]["name"], "patched");
    }
    assert_eq!(ionos.get(&format!("{lan}/nics"))["items"], json!([]));

    let berlin = ionos.get("/locations/de/txl");
    assert_eq!(ionos.get("/locations?depth=1&filter.name=berlin")["items"], json!([berlin]));
    assert_eq!(ionos.get("/locations/gb")["items"][1]["id"], "gb/lhr");
    let image = ionos.get("/images?depth=1&filter.location=de/txl")["items"][0].take();
    assert_eq!(ionos.get(image["href"].as_str().unwrap()), image);
    assert_eq!(image["properties"]["imageAliases"][0], berlin["properties"]["imageAliases"][0]);

    let version = ionos.get("/k8s/versions/default");
    assert!(ionos.get("/k8s/versions").as_array().unwrap().contains(&version));
    ionos.ok(&format!("PUT {cluster}"), json!({"properties": {"name": "c", "k8sVersion": version}}));
    assert_eq!(ionos.watch(&cluster, STATE), json!(["UPDATING", "UPDATING", "ACTIVE"]));
    assert_eq!(ionos.get("/k8s?depth=1")["items"][0]["properties"]["viableNodePoolVersions"][0], version);
    let server = ionos.get(&format!("{cluster}/kubeconfig"))["clusters"][0]["cluster"]["server"].take();
    assert_eq!(server, format!("https://{}:443", ionos.cloud.clusters()[0].host));

    ionos.apply(&format!("PUT {pool}"), json!({"properties": {"nodeCount": 3, "labels": {"new": "2"}}}));
    let pools = ionos.get(&format!("{cluster}/nodepools?depth=1"));
    assert_eq!(pools["items"][0]["properties"]["labels"], json!({"new": "2"}));
    assert_eq!(ionos.cloud.clusters()[0].nodes.len(), 3);
    let node = ionos.get(&format!("{pool}/nodes?depth=1"))["items"][0].take();
    assert_eq!(node["metadata"]["state"], "READY");
    let node = node["href"].as_str().unwrap();
    ionos.ok(&format!("POST {node}/replace"), Null);
    assert_eq!(ionos.watch(node, STATE), json!(["REBUILDING", "REBUILDING", "READY"]));

    let request = ionos.get("/requests?depth=1")["items"][0]["href"].take();
    let request = request.as_str().unwrap();
    assert_eq!(ionos.get(request)["metadata"]["requestStatus"], ionos.get(&format!("{request}/status")));

    let deleting = [
        (node, "TERMINATING"),
        (&pool, "DESTROYING"),
        (&cluster, "DESTROYING"),
        (&lan, "BUSY"),
        (&block, "BUSY"),
        (&datacenter, "BUSY"),
    ];
    for (path, state) in deleting {
        ionos.ok(&format!("DELETE {path}"), Null);
        assert_eq!(ionos.watch(path, STATE), json!([state, state, 404]));
    }
    ionos
}

#[test]
fn everything_can_be_created_changed_and_deleted_with_replies_that_fit_the_description() {
    let ionos = whole_life();
    assert_eq!((ionos.cloud.objects(), ionos.cloud.clusters()), (vec![], vec![]));
    assert_eq!(ionos.unused_operations(), [""; 0]);
}

#[test]
fn junk_in_any_part_of_any_body_is_refused_or_kept_without_a_panic() {
    assert!(whole_life().replay_with_junk() > 0);
}

#[test]
fn every_route_has_the_method_and_path_that_the_vendor_describes() {
    let served = table::operations().filter(|(name, described)| {
        API.operation(&Request::new(&described.route.method, &described.route.to_string(), "")) == Some(name)
    });
    assert_eq!(served.count(), API.routes().count());
}

#[test]
fn a_change_is_followed_through_an_absolute_location() {
    let mut ionos = Client::new(&API, "http://127.0.0.1:8080/cloudapi/v6");
    let reply = ionos.send("POST /datacenters", json!({"properties": {"location": "de/fra"}}));
    let location = header(&reply.headers, "location").unwrap();
    assert!(reply.status == 202 && location.starts_with("http://127.0.0.1:8080/cloudapi/v6/requests/"));
    assert_eq!(ionos.watch(location, "/metadata/status"), json!(["QUEUED", "RUNNING", "DONE"]));
    assert_eq!(ionos.get(json_of(&reply)["href"].as_str().unwrap())["metadata"]["state"], "AVAILABLE");
}

#[test]
fn depth_opens_one_level_at_a_time() {
    let mut ionos = estate().ionos;
    let lan = "/items/0/entities/lans/items/0";
    let pointers = ["/items/0/properties".into(), lan.into(), format!("{lan}/properties")];
    for depth in 0..=3 {
        let list = ionos.get(&format!("/datacenters?depth={depth}"));
        assert_eq!(pointers.iter().filter(|pointer| list.pointer(pointer).is_some()).count(), depth);
    }
}

#[test]
fn a_list_is_filtered_and_comes_in_pages() {
    let mut ionos = Client::new(&API, BASE);
    for name in ["web-1", "web-2", "web-3", "db"] {
        create(&mut ionos, "/datacenters", json!({"name": name, "location": "de/fra"}));
    }
    let count = |page: &Value| page["items"].as_array().unwrap().len();
    assert_eq!(count(&ionos.get("/datacenters?filter.name=WEB")), 3);
    let first = ionos.get("/datacenters?limit=3");
    let rest = ionos.get(first["_links"]["next"].as_str().unwrap());
    assert_eq!((count(&first), count(&rest), &rest["_links"]["next"]), (3, 1, &Null));
}

#[test]
fn refusals_have_the_real_status_and_body() {
    let Estate { mut ionos, datacenter, lan, cluster, pool } = estate();
    let cases = [
        (format!("DELETE {cluster}"), Null, 422, "node pools"),
        (format!("DELETE {datacenter}"), Null, 403, "is delete-protected by"),
        (format!("DELETE {lan}"), Null, 403, "is delete-protected by"),
        (format!("PUT {pool}"), json!({"properties": {"nodeCount": 6}}), 422, "maxNodeCount"),
        (format!("PATCH {datacenter}"), json!({"location": "us/las"}), 422, "not allowed in update"),
        ("POST /k8s".into(), json!({"properties": {}}), 422, "properties.name"),
        ("GET /k8s/none/nodepools".into(), Null, 404, "Resource does not exist"),
    ];
    for (line, body, status, message) in cases {
        let error = json_of(&ionos.send(&line, body));
        assert_eq!(error["httpStatus"], status, "{line}");
        assert!(error["messages"][0]["message"].as_str().unwrap().contains(message), "{line}: {error}");
    }
}

#[test]
fn each_object_has_the_id_that_the_provider_imports() {
    let Estate { ionos, datacenter, lan, cluster, pool } = estate();
    let expected = [
        format!("ionoscloud_datacenter {}", id(&datacenter)),
        format!("ionoscloud_lan {}/{}", id(&datacenter), id(&lan)),
        format!("ionoscloud_k8s_cluster {}", id(&cluster)),
        format!("ionoscloud_k8s_node_pool {}/{}", id(&cluster), id(&pool)),
    ];
    assert_eq!(ionos.imports(), expected);
}
