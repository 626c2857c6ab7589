//! What recordings of the real service show, and its description does not say.

use serde_json::{Value, json};

use super::{GROUPS, client, running};
use crate::cloud::checked_client::{Client, json_of};

const POOL: &str = "/clusters/a/nodePools/default-pool";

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
