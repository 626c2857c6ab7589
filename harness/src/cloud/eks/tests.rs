mod real_replies;

use serde_json::Value::Null;
use serde_json::{Value, json};

use super::API;
use crate::base::http::{Request, header};
use crate::cloud::checked_client::{Client, json_of};
use crate::cloud::model::table;
use crate::cloud::pki;

const ROLE: &str = "arn:aws:iam::123456789012:role/r";
const POLICY: &str = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy";

fn cluster(name: &str) -> Value {
    json!({
        "name": name,
        "roleArn": ROLE,
        "version": "1.33",
        "resourcesVpcConfig": {"subnetIds": ["subnet-1"]},
        "accessConfig": {"authenticationMode": "API"},
        "clientRequestToken": "first",
    })
}

fn node_group() -> Value {
    json!({
        "nodegroupName": "g",
        "nodeRole": ROLE,
        "subnets": ["subnet-1"],
        "labels": {"old": "1"},
        "taints": [{"key": "old", "effect": "NO_SCHEDULE"}],
    })
}

fn empty() -> Client {
    Client::new(&API, "https://eks.eu-west-1.amazonaws.com")
}

fn with_cluster() -> Client {
    let mut eks = empty();
    eks.apply("POST /clusters", cluster("a"));
    eks
}

fn escaped(arn: &str) -> String {
    arn.replace('/', "%2F")
}

fn refusal(eks: &mut Client, line: &str, body: Value) -> String {
    let reply = eks.send(line, body);
    let code = header(&reply.headers, "x-amzn-errortype").unwrap_or_default();
    format!("{} {code}: {}", reply.status, json_of(&reply)["message"].as_str().unwrap_or_default())
}

fn cluster_life(eks: &mut Client) {
    let logs = json!({"logging": {"clusterLogging": [{"types": ["audit"], "enabled": true}]}});
    let id = eks.ok("POST /clusters/a/update-config", logs)["update"]["id"].take();
    assert_eq!(eks.get("/clusters/a/updates")["updateIds"], json!([id]));
    let update = format!("/clusters/a/updates/{}", id.as_str().unwrap());
    assert_eq!(eks.watch(&update, "/update/status"), json!(["InProgress", "InProgress", "Successful"]));
    eks.ok("POST /clusters/a/updates", json!({"version": "1.34"}));
    assert_eq!(eks.watch("/clusters/a", "/cluster/status"), json!(["UPDATING", "UPDATING", "ACTIVE"]));
    let encryption = json!([{"resources": ["secrets"], "provider": {"keyArn": "k"}}]);
    eks.apply("POST /clusters/a/encryption-config/associate", json!({"encryptionConfig": encryption}));
    let tags = "/tags/arn:aws:eks:eu-west-1:123456789012:cluster%2Fa";
    eks.ok(&format!("POST {tags}"), json!({"tags": {"x": "1", "y": "2"}}));
    eks.ok(&format!("DELETE {tags}?tagKeys=x"), Null);
    assert_eq!(eks.get(tags), json!({"tags": {"y": "2"}}));

    let cluster = eks.get("/clusters/a")["cluster"].take();
    assert_eq!((&cluster["version"], &cluster["encryptionConfig"]), (&json!("1.34"), &encryption));
    assert_eq!(cluster["logging"]["clusterLogging"][0], json!({"types": ["audit"], "enabled": true}));
}

fn node_group_life(eks: &mut Client) {
    let path = "/clusters/a/node-groups/g";
    eks.ok("POST /clusters/a/node-groups", node_group());
    assert_eq!(eks.watch(path, "/nodegroup/status"), json!(["CREATING", "CREATING", "ACTIVE"]));
    let taint = json!({"key": "new", "effect": "NO_EXECUTE"});
    let change = json!({
        "scalingConfig": {"desiredSize": 3, "maxSize": 3},
        "updateConfig": {"maxUnavailablePercentage": 50},
        "labels": {"addOrUpdateLabels": {"new": "2"}, "removeLabels": ["old"]},
        "taints": {"addOrUpdateTaints": [taint], "removeTaints": node_group()["taints"]},
    });
    eks.apply(&format!("POST {path}/update-config"), change);
    eks.apply(&format!("POST {path}/update-version"), json!({"releaseVersion": "r"}));
    let group = eks.get(path)["nodegroup"].take();
    assert_eq!(
        ["labels", "taints", "updateConfig", "releaseVersion"].map(|field| group[field].clone()),
        [json!({"new": "2"}), json!([taint]), json!({"maxUnavailablePercentage": 50}), json!("r")]
    );
    assert_eq!(eks.get("/clusters/a/node-groups")["nodegroups"], json!(["g"]));
    assert_eq!(eks.cloud.clusters()[0].nodes.len(), 3);
    assert_eq!(eks.imports()[1..], ["aws_eks_node_group a:g"]);
    eks.ok(&format!("DELETE {path}"), Null);
    assert_eq!(eks.watch(path, "/nodegroup/status"), json!(["DELETING", "DELETING", 404]));
}

fn addon_life(eks: &mut Client) {
    let identities = json!([{"serviceAccount": "s", "roleArn": ROLE}]);
    eks.apply(
        "POST /clusters/a/addons",
        json!({"addonName": "vpc-cni", "podIdentityAssociations": identities}),
    );
    let latest =
        eks.get("/addons/supported-versions")["addons"][0]["addonVersions"][0]["addonVersion"].take();
    eks.apply("POST /clusters/a/addons/vpc-cni/update", json!({"addonVersion": latest}));
    let addon = eks.get("/clusters/a/addons/vpc-cni")["addon"].take();
    assert_eq!(addon["addonVersion"], latest);
    let owned = eks.get("/clusters/a/pod-identity-associations")["associations"][0].take();
    assert_eq!(addon["podIdentityAssociations"], json!([owned["associationArn"]]));
    assert_eq!(eks.imports()[1..], ["aws_eks_addon a:vpc-cni"]);
    eks.apply("DELETE /clusters/a/addons/vpc-cni", Null);
    assert_eq!(eks.get("/clusters/a/addons")["addons"], json!([]));
    assert_eq!(eks.get("/clusters/a/pod-identity-associations")["associations"], json!([]));
}

fn capability_life(eks: &mut Client) {
    let all = "/clusters/a/capabilities";
    let mapping = |role| json!([{"role": role, "identities": [{"id": "u", "type": "SSO_USER"}]}]);
    let argo = json!({"argoCd": {"awsIdc": {"idcInstanceArn": "i"}, "rbacRoleMappings": mapping("ADMIN")}});
    eks.apply(
        &format!("POST {all}"),
        json!({"capabilityName": "c", "type": "ARGOCD", "roleArn": ROLE, "configuration": argo}),
    );
    let change =
        json!({"addOrUpdateRoleMappings": mapping("VIEWER"), "removeRoleMappings": mapping("ADMIN")});
    eks.apply(&format!("POST {all}/c"), json!({"configuration": {"argoCd": {"rbacRoleMappings": change}}}));
    let configuration = eks.get(&format!("{all}/c"))["capability"]["configuration"].take();
    assert_eq!(configuration["argoCd"]["rbacRoleMappings"], mapping("VIEWER"));
    assert_eq!(eks.get(all)["capabilities"][0]["status"], "ACTIVE");
    assert_eq!(eks.imports()[1..], ["aws_eks_capability a,c"]);
    eks.apply(&format!("DELETE {all}/c"), Null);
}

fn fargate_life(eks: &mut Client) {
    let profiles = "/clusters/a/fargate-profiles";
    eks.apply(&format!("POST {profiles}"), json!({"fargateProfileName": "f", "podExecutionRoleArn": ROLE}));
    assert_eq!(eks.get(&format!("{profiles}/f"))["fargateProfile"]["subnets"], json!(["subnet-1"]));
    eks.apply(&format!("DELETE {profiles}/f"), Null);
    assert_eq!(eks.get(profiles)["fargateProfileNames"], json!([]));
}

fn access_life(eks: &mut Client) {
    let entry = format!("/clusters/a/access-entries/{}", escaped(ROLE));
    eks.ok("POST /clusters/a/access-entries", json!({"principalArn": ROLE}));
    eks.ok(&format!("POST {entry}"), json!({"kubernetesGroups": ["viewers"]}));
    assert_eq!(eks.get(&entry)["accessEntry"]["kubernetesGroups"], json!(["viewers"]));
    assert_eq!(eks.get("/access-policies")["accessPolicies"][4]["arn"], POLICY);
    eks.ok(
        &format!("POST {entry}/access-policies"),
        json!({"policyArn": POLICY, "accessScope": {"type": "cluster"}}),
    );
    let with_policy = format!("/clusters/a/access-entries?associatedPolicyArn={POLICY}");
    assert_eq!(eks.get(&with_policy)["accessEntries"], json!([ROLE]));
    assert_eq!(
        eks.get(&format!("{entry}/access-policies"))["associatedAccessPolicies"][0]["policyArn"],
        POLICY
    );
    assert_eq!(
        eks.imports()[1..],
        [
            format!("aws_eks_access_entry a:{ROLE}"),
            format!("aws_eks_access_policy_association a#{ROLE}#{POLICY}")
        ]
    );
    eks.ok(&format!("DELETE {entry}/access-policies/{}", escaped(POLICY)), Null);
    assert_eq!(eks.get(&with_policy)["accessEntries"], json!([]));
    eks.ok(&format!("DELETE {entry}"), Null);
}

fn pod_identity_life(eks: &mut Client) {
    let (all, sent) = (
        "/clusters/a/pod-identity-associations",
        json!({"namespace": "n", "serviceAccount": "s", "roleArn": ROLE}),
    );
    let id = eks.ok(&format!("POST {all}"), sent.clone())["association"]["associationId"].take();
    let id = id.as_str().unwrap();
    assert!(refusal(eks, &format!("POST {all}"), sent).starts_with("409 ResourceInUseException"));
    eks.ok(&format!("POST {all}/{id}"), json!({"roleArn": "other"}));
    assert_eq!(eks.get(&format!("{all}/{id}"))["association"]["roleArn"], "other");
    assert_eq!(eks.imports()[1..], [format!("aws_eks_pod_identity_association a,{id}")]);
    eks.ok(&format!("DELETE {all}/{id}"), Null);
}

fn identity_provider_life(eks: &mut Client) {
    let configs = "/clusters/a/identity-provider-configs";
    let oidc =
        json!({"identityProviderConfigName": "i", "issuerUrl": "https://example.com", "clientId": "c"});
    let named = json!({"identityProviderConfig": {"type": "oidc", "name": "i"}});
    eks.ok(&format!("POST {configs}/associate"), json!({"oidc": oidc}));
    for status in ["CREATING", "CREATING", "ACTIVE"] {
        let config = eks.ok(&format!("POST {configs}/describe"), named.clone());
        assert_eq!(config["identityProviderConfig"]["oidc"]["status"], status);
    }
    eks.apply(&format!("POST {configs}/disassociate"), named);
    assert_eq!(eks.get(configs)["identityProviderConfigs"], json!([]));
}

const LIVES: [fn(&mut Client); 8] = [
    cluster_life,
    node_group_life,
    addon_life,
    capability_life,
    fargate_life,
    access_life,
    pod_identity_life,
    identity_provider_life,
];

#[test]
fn everything_can_be_created_changed_and_deleted_with_replies_that_fit_the_description() {
    let mut eks = with_cluster();
    for life in &LIVES {
        life(&mut eks);
    }
    // A listed version departs from the description, as the real ones do, and has a test of its own.
    assert_eq!(eks.get("/cluster-versions?clusterVersions=1.1")["clusterVersions"], json!([]));
    assert_eq!(eks.imports(), ["aws_eks_cluster a"]);
    eks.apply("DELETE /clusters/a", Null);
    assert_eq!(eks.get("/clusters")["clusters"], json!([]));
    for action in ["GetCallerIdentity", "AssumeRole"] {
        eks.ok(&format!("POST https://sts.amazonaws.com/?Action={action}"), Null);
    }
    eks.ok("POST https://ec2.eu-west-1.amazonaws.com/?Action=DescribeAccountAttributes", Null);
    assert_eq!(eks.unused_operations(), [""; 0]);
}

#[test]
fn junk_in_any_part_of_any_body_is_refused_or_kept_without_a_panic() {
    for life in LIVES {
        let mut eks = with_cluster();
        life(&mut eks);
        assert!(eks.replay_with_junk() > 0);
    }
}

#[test]
fn every_route_has_the_method_and_path_that_the_vendor_describes() {
    for route in API.routes().filter(|route| route.operation.starts_with("eks.")) {
        let (_, described) = table::operations().find(|(name, _)| *name == route.operation).unwrap();
        let request = Request::new(&described.route.method, &described.route.to_string(), "");
        assert_eq!(API.operation(&request), Some(route.operation));
    }
}

#[test]
fn a_cluster_gets_its_endpoint_when_it_is_active_and_a_new_one_when_it_is_replaced() {
    let mut eks = empty();
    assert_eq!(eks.ok("POST /clusters", cluster("a"))["cluster"]["endpoint"], Null);
    assert_eq!(eks.watch("/clusters/a", "/cluster/status"), json!(["CREATING", "CREATING", "ACTIVE"]));
    let host = eks.cloud.clusters().remove(0).host;
    assert!(host.ends_with(".gr7.eu-west-1.eks.amazonaws.com") && !API.answers_on(&host));
    assert_eq!(
        eks.get("/clusters/a")["cluster"]["certificateAuthority"]["data"],
        pki::cluster_ca_data(&host)
    );
    eks.apply("DELETE /clusters/a", Null);
    assert_eq!(eks.cloud.clusters(), []);
    eks.apply("POST /clusters", cluster("a"));
    assert_ne!(eks.cloud.clusters()[0].host, host);
}

#[test]
fn a_name_is_in_use_unless_the_request_is_a_retry_or_for_another_region() {
    let mut eks = with_cluster();
    assert_eq!(eks.ok("POST /clusters", cluster("a"))["cluster"]["status"], "ACTIVE");
    let mut second = cluster("a");
    second["clientRequestToken"] = "second".into();
    assert_eq!(
        refusal(&mut eks, "POST /clusters", second.clone()),
        "409 ResourceInUseException: Cluster already exists with name: a"
    );
    eks.ok("POST https://eks.us-west-2.amazonaws.com/clusters", second);
}

#[test]
fn refusals_have_the_real_status_and_error_type() {
    let mut eks = with_cluster();
    eks.ok("POST /clusters/a/node-groups", node_group());
    let cases = [
        ("DELETE /clusters/a", Null, "409 ResourceInUseException: Cluster has nodegroups attached"),
        ("GET /clusters/b/addons", Null, "404 ResourceNotFoundException: No cluster found for name: b."),
        (
            "POST /clusters/a/updates",
            json!({"version": "1.35"}),
            "400 InvalidParameterException: Unsupported",
        ),
        ("POST /clusters/a/node-groups/g/update-version", json!({}), "409 ResourceInUseException"),
        ("GET /clusters?nextToken=%21", Null, "400 InvalidParameterException"),
    ];
    for (line, body, expected) in cases {
        let refusal = refusal(&mut eks, line, body);
        assert!(refusal.starts_with(expected), "{line}: {refusal}");
    }
}

#[test]
fn a_list_comes_in_pages() {
    let mut eks = with_cluster();
    eks.ok("POST /clusters", cluster("b"));
    eks.ok("POST /clusters", cluster("c"));
    let first = eks.get("/clusters?maxResults=2");
    assert_eq!(first["clusters"], json!(["a", "b"]));
    let rest = eks.get(&format!("/clusters?maxResults=2&nextToken={}", first["nextToken"].as_str().unwrap()));
    assert_eq!(rest, json!({"clusters": ["c"], "nextToken": null}));
}

#[test]
fn sts_and_ec2_answer_and_fail_in_their_own_xml() {
    let cases = [
        ("https://sts.amazonaws.com/?Action=GetCallerIdentity", "<Account>123456789012<", "<ErrorResponse"),
        ("https://sts.amazonaws.com/?Action=AssumeRole", "<SessionToken>", "<ErrorResponse"),
        (
            "https://ec2.eu-west-1.amazonaws.com/?Action=DescribeAccountAttributes",
            ">VPC<",
            "<Response><Errors>",
        ),
    ];
    for (url, answer, error) in cases {
        assert!(String::from_utf8_lossy(&empty().send(&format!("POST {url}"), Null).body).contains(answer));
        assert!(API.error(&Request::new("POST", url, ""), 403).body.starts_with(error.as_bytes()));
    }
}
