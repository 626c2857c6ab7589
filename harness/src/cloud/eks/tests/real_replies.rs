//! What recordings of the real service and its user guide show, and its description does not say.

use std::time::Duration;

use serde_json::Value::Null;
use serde_json::json;

use super::{ROLE, empty, refusal, with_cluster};
use crate::cloud::checked_client::json_of;
use crate::cloud::description::reply_shape;
use crate::http::Request;

#[test]
fn a_versions_status_is_in_capitals_and_nothing_else_departs_from_the_description() {
    let url = "https://eks.eu-west-1.amazonaws.com/cluster-versions?defaultOnly=true&status=standard-support";
    let reply = json_of(&empty().cloud.serve(&Request::new("GET", url, ""), Duration::ZERO).unwrap());
    assert_eq!(reply["clusterVersions"][0]["clusterVersion"], "1.34");
    assert_eq!(
        reply_shape("eks.DescribeClusterVersions").unwrap().check(&reply),
        [r#"$.clusterVersions[0].status: unknown enum value "STANDARD_SUPPORT""#]
    );
}

#[test]
fn a_fargate_selector_always_has_labels() {
    let selectors = json!([{"namespace": "a"}, {"namespace": "b", "labels": {"x": "1"}}]);
    let sent = json!({"fargateProfileName": "f", "podExecutionRoleArn": ROLE, "selectors": selectors});
    assert_eq!(
        with_cluster().ok("POST /clusters/a/fargate-profiles", sent)["fargateProfile"]["selectors"],
        json!([{"namespace": "a", "labels": {}}, selectors[1]])
    );
}

#[test]
fn a_missing_fargate_profile_has_a_message_of_its_own() {
    assert_eq!(
        refusal(&mut with_cluster(), "GET /clusters/a/fargate-profiles/f", Null),
        "404 ResourceNotFoundException: No Fargate Profile found with name: f."
    );
}

#[test]
fn the_cloudwatch_addon_has_a_namespace_of_its_own() {
    let mut eks = with_cluster();
    for (name, namespace) in
        [("amazon-cloudwatch-observability", "amazon-cloudwatch"), ("coredns", "kube-system")]
    {
        let reply = eks.ok("POST /clusters/a/addons", json!({"addonName": name}));
        assert_eq!(reply["addon"]["namespaceConfig"]["namespace"], namespace);
    }
}
