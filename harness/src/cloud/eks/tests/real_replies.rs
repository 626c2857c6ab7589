//! What recordings of the real service and its user guide show, and its description does not say.

use std::time::Duration;

use serde_json::Value::Null;
use serde_json::json;

use super::{ROLE, cluster, empty, escaped, refusal, with_cluster};
use crate::base::http::Request;
use crate::cloud::checked_client::json_of;
use crate::cloud::model::table::reply_shape;
use crate::cloud::records::with_defaults;

const CREATOR: &str = "arn:aws:iam::123456789012:user/provoke";
const ADMINISTRATOR: &str = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy";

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

#[test]
fn an_update_of_the_control_planes_components_merges_with_their_defaults() {
    let mut eks = with_cluster();
    let scheduler = json!({"nodeResourcesFit": {"scoringStrategy": {"type": "MostAllocated"}}});
    let change = json!({"kubeApiServerConfig": {"eventTtl": "30m"}, "kubeSchedulerConfig": scheduler});
    let update = eks.apply("POST /clusters/a/update-config", change)["update"].take();
    assert_eq!(update["type"], "ControlPlaneComponentConfigUpdate");
    assert_eq!(update["params"][1], json!({"type": "KubeSchedulerConfig", "value": scheduler.to_string()}));
    let collector = json!({"podGcControllerConfig": {"terminatedPodGcThreshold": 10000}});
    eks.apply("POST /clusters/a/update-config", json!({"kubeControllerManagerConfig": collector}));

    let cluster = eks.get("/clusters/a")["cluster"].take();
    assert_eq!(cluster["kubeSchedulerConfig"], scheduler);
    assert_eq!(
        cluster["kubeApiServerConfig"],
        json!({"eventTtl": "30m", "serviceNodePortRange": {"minPort": 30000, "maxPort": 32767}})
    );
    let autoscaler =
        json!({"horizontalPodAutoscalerControllerConfig": {"horizontalPodAutoscalerSyncPeriod": "15s"}});
    assert_eq!(cluster["kubeControllerManagerConfig"], with_defaults(collector, &autoscaler));
    assert!(eks.replay_with_junk() > 0);
}

#[test]
fn a_components_setting_outside_its_range_is_refused_on_creation_and_on_update() {
    let mut eks = with_cluster();
    let scoring =
        |strategy| json!({"kubeSchedulerConfig": {"nodeResourcesFit": {"scoringStrategy": strategy}}});
    for setting in [
        json!({"kubeApiServerConfig": {"eventTtl": "2h"}}),
        json!({"kubeApiServerConfig": {"serviceNodePortRange": {"minPort": 80}}}),
        json!({"kubeApiServerConfig": {"serviceNodePortRange": {"maxPort": 20000}}}),
        scoring(json!({"type": "Random"})),
        scoring(json!({"resources": [{"name": "cpu", "weight": 101}]})),
    ] {
        let on_creation = refusal(&mut eks, "POST /clusters", with_defaults(cluster("b"), &setting));
        assert!(on_creation.starts_with("400 InvalidParameterException"), "{setting}: {on_creation}");
        assert_eq!(refusal(&mut eks, "POST /clusters/a/update-config", setting), on_creation);
    }
}

#[test]
fn a_cluster_rolls_back_only_to_the_version_that_its_last_upgrade_started_from() {
    let mut eks = with_cluster();
    let mut move_to = |version| {
        let reply = eks.send("POST /clusters/a/updates", json!({"version": version}));
        eks.cloud.settle();
        json_of(&reply)["update"]["type"].as_str().unwrap_or("refused").to_owned()
    };
    assert_eq!(move_to("1.32"), "refused");
    assert_eq!([move_to("1.34"), move_to("1.35")], ["VersionUpdate"; 2]);
    assert_eq!(move_to("1.33"), "refused");
    assert_eq!(move_to("1.34"), "VersionRollback");
    assert_eq!([move_to("1.34"), move_to("1.33")], ["refused"; 2]);
    assert_eq!(eks.get("/clusters/a")["cluster"]["version"], "1.34");
}

#[test]
fn a_clusters_creator_is_its_administrator_and_cannot_get_a_second_entry() {
    let mut eks = with_cluster();
    let entry = format!("/clusters/a/access-entries/{}", escaped(CREATOR));
    assert_eq!(eks.get(&entry)["accessEntry"]["username"], CREATOR);
    let policy = eks.get(&format!("{entry}/access-policies"))["associatedAccessPolicies"][0].take();
    assert_eq!([&policy["policyArn"], &policy["accessScope"]["type"]], [ADMINISTRATOR, "cluster"]);
    assert_eq!(
        refusal(&mut eks, "POST /clusters/a/access-entries", json!({"principalArn": CREATOR})),
        "409 ResourceInUseException: The specified access entry resource is already in use on this cluster."
    );
}

#[test]
fn the_creator_gets_an_entry_once_when_the_cluster_first_has_entries_unless_it_was_declined() {
    for (bootstrap, entries) in
        [(Null, json!([CREATOR])), (json!(true), json!([CREATOR])), (json!(false), json!([]))]
    {
        let (mut eks, mut sent) = (empty(), cluster("a"));
        sent["accessConfig"] = json!({"bootstrapClusterCreatorAdminPermissions": bootstrap});
        eks.apply("POST /clusters", sent.clone());
        assert_eq!(eks.get("/clusters/a/access-entries")["accessEntries"], json!([]));
        let mode = |mode| json!({"accessConfig": {"authenticationMode": mode}});
        eks.apply("POST /clusters/a/update-config", mode("API_AND_CONFIG_MAP"));
        assert_eq!(eks.get("/clusters/a/access-entries")["accessEntries"], entries);

        eks.send(&format!("DELETE /clusters/a/access-entries/{}", escaped(CREATOR)), Null);
        eks.apply("POST /clusters", sent);
        eks.apply("POST /clusters/a/update-config", mode("API"));
        assert_eq!(eks.get("/clusters/a/access-entries")["accessEntries"], json!([]));
    }
}

#[test]
fn no_resource_stands_for_the_creators_entry_until_a_client_reads_it() {
    let mut eks = with_cluster();
    assert_eq!(eks.get("/clusters/a/access-entries")["accessEntries"], json!([CREATOR]));
    eks.send("POST /clusters/a/access-entries", json!({"principalArn": CREATOR}));
    assert_eq!(eks.imports(), ["aws_eks_cluster a"]);
    let entry = format!("/clusters/a/access-entries/{}", escaped(CREATOR));
    eks.get(&entry);
    assert_eq!(eks.imports()[1..], [format!("aws_eks_access_entry a:{CREATOR}")]);
    eks.get(&format!("{entry}/access-policies"));
    assert_eq!(
        eks.imports()[2..],
        [format!("aws_eks_access_policy_association a#{CREATOR}#{ADMINISTRATOR}")]
    );
}
