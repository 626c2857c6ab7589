//! Clusters.

use serde_json::{Value, json};

use super::fargate::PROFILE;
use super::kind::Kind;
use super::node_group::{self, NODE_GROUP};
use super::protocol::{
    ACCOUNT, TIMESTAMP, arn, body, in_use, invalid, invalid_request, items, only, region, required, text,
    without,
};
use super::{catalogue, components, creator, update};
use crate::base::http::Request;
use crate::cloud::records::{Id, Records, with_defaults};
use crate::cloud::route::{Answer, Call, Route, route};
use crate::cloud::{ClusterEndpoint, Lookup, System, lookup, pki};

pub(super) static CLUSTER: Kind = Kind {
    noun: "cluster",
    parent: None,
    collection: "clusters",
    wrapper: "cluster",
    name: "name",
    arn: "arn",
    resource_type: "aws_eks_cluster",
    separator: "",
    name_attribute: None,
};

pub(super) const ROUTES: &[Route] = &[
    route("eks.CreateCluster", create),
    route("eks.ListClusters", |records, call| CLUSTER.list_names(records, call, "clusters")),
    route("eks.DescribeCluster", |records, call| CLUSTER.describe(records, call)),
    route("eks.DeleteCluster", delete),
    route("eks.UpdateClusterConfig", update_config),
    route("eks.UpdateClusterVersion", update_version),
    route("eks.AssociateEncryptionConfig", encrypt),
];

const LOG_TYPES: [&str; 5] = ["api", "audit", "authenticator", "controllerManager", "scheduler"];

/// The settings that UpdateClusterConfig changes, and the type of update that each starts.
const SETTINGS: [(&str, &str); 14] = [
    ("logging", "LoggingUpdate"),
    ("resourcesVpcConfig", "EndpointAccessUpdate"),
    ("accessConfig", "AccessConfigUpdate"),
    ("upgradePolicy", "UpgradePolicyUpdate"),
    ("zonalShiftConfig", "ZonalShiftConfigUpdate"),
    ("computeConfig", "AutoModeUpdate"),
    ("kubernetesNetworkConfig", "AutoModeUpdate"),
    ("storageConfig", "AutoModeUpdate"),
    ("remoteNetworkConfig", "RemoteNetworkConfigUpdate"),
    ("deletionProtection", "DeletionProtectionUpdate"),
    ("controlPlaneScalingConfig", "ControlPlaneScalingConfigUpdate"),
    ("kubeApiServerConfig", "ControlPlaneComponentConfigUpdate"),
    ("kubeSchedulerConfig", "ControlPlaneComponentConfigUpdate"),
    ("kubeControllerManagerConfig", "ControlPlaneComponentConfigUpdate"),
];

fn create(records: &mut Records, call: &Call) -> Answer {
    let sent = body(call)?;
    let name = required(&sent, "name")?;
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    if name.len() > 100 || name.starts_with(['-', '_']) || !name.chars().all(allowed) {
        return Err(invalid("The name parameter must match ^[0-9A-Za-z][A-Za-z0-9\\-_]{0,99}$"));
    }
    required(&sent, "roleArn")?;
    if items(&sent["resourcesVpcConfig"]["subnetIds"]).is_empty() {
        return Err(invalid("The subnet ID list must not be empty."));
    }
    sent["version"].as_str().map_or(Ok(()), catalogue::check_version)?;
    components::check(&with_defaults(components::defaults(), &sent))?;

    let mut kept = without(&sent, &["bootstrapSelfManagedAddons"]);
    kept["logging"] = logging(&Value::Null, &sent["logging"]);
    kept["accessConfig"] = only(&sent["accessConfig"], &["authenticationMode"]);
    let added = |id| (creating(call, name, &sent, id), active(region(call.request), id));
    let is_retry = CLUSTER.is_retry(records, call, name, &sent);
    let cluster = CLUSTER.create(records, call, name, &kept, added)?;
    if !is_retry {
        let key = CLUSTER.key(records, call, name)?;
        creator::remember(records, &key, &sent);
        creator::admit(records, call, &key, &sent);
    }
    CLUSTER.reply(&cluster)
}

fn creating(call: &Call, name: &str, sent: &Value, id: Id) -> Value {
    let mut network = json!({"ipFamily": "ipv4", "elasticLoadBalancing": {"enabled": false}});
    match text(&sent["kubernetesNetworkConfig"]["ipFamily"]) {
        "ipv6" => network["serviceIpv6Cidr"] = "fd30:1c53:5f8a::/108".into(),
        _ => network["serviceIpv4Cidr"] = "10.100.0.0/16".into(),
    }
    let cluster = json!({
        "arn": arn(call, &format!("cluster/{name}")),
        "createdAt": TIMESTAMP,
        "version": catalogue::DEFAULT_VERSION,
        "resourcesVpcConfig": {
            "securityGroupIds": [],
            "vpcId": "vpc-0a1b2c3d4e5f67890",
            "clusterSecurityGroupId": format!("sg-0{}", id.hex(16)),
            "endpointPublicAccess": true,
            "endpointPrivateAccess": false,
            "publicAccessCidrs": ["0.0.0.0/0"],
        },
        "kubernetesNetworkConfig": network,
        "status": "CREATING",
        "certificateAuthority": {},
        "platformVersion": catalogue::PLATFORM_VERSION,
        "health": {"issues": []},
        "accessConfig": {"authenticationMode": "CONFIG_MAP"},
        "upgradePolicy": {"supportType": "EXTENDED"},
        "deletionProtection": false,
        "controlPlaneScalingConfig": {"tier": "standard"},
    });
    with_defaults(cluster, &components::defaults())
}

/// What a cluster has only once its control plane is up.
fn active(region: &str, id: Id) -> Value {
    let label = id.hex(32).to_uppercase();
    let host = format!("{label}.gr7.{region}.eks.amazonaws.com");
    json!({
        "endpoint": format!("https://{host}"),
        "certificateAuthority": {"data": pki::cluster_ca_data(&host.to_lowercase())},
        "identity": {"oidc": {"issuer": format!("https://oidc.eks.{region}.amazonaws.com/id/{label}")}},
    })
}

/// The service reports every log type, the enabled ones first, however the client grouped them.
fn logging(current: &Value, sent: &Value) -> Value {
    let setups = || [current, sent].into_iter().flat_map(|logging| items(&logging["clusterLogging"]));
    let (on, off): (Vec<&str>, Vec<&str>) = LOG_TYPES.iter().partition(|log| {
        let last = setups().rfind(|setup| items(&setup["types"]).iter().any(|other| other == **log));
        last.is_some_and(|setup| setup["enabled"] == true)
    });
    let groups = [(on, true), (off, false)].into_iter().filter(|(types, _)| !types.is_empty());
    let groups: Value = groups.map(|(types, enabled)| json!({"types": types, "enabled": enabled})).collect();
    json!({"clusterLogging": groups})
}

fn delete(records: &mut Records, call: &Call) -> Answer {
    if CLUSTER.find(records, call)?.1["deletionProtection"] == true {
        return Err(invalid_request("Cluster cannot be deleted while deletion protection is enabled."));
    }
    for (kind, plural) in [(&NODE_GROUP, "nodegroups"), (&PROFILE, "Fargate profiles")] {
        if kind.all(records, call)?.next().is_some() {
            return Err(in_use(&format!("Cluster has {plural} attached")));
        }
    }
    CLUSTER.reply(&CLUSTER.delete(records, call)?)
}

fn update_config(records: &mut Records, call: &Call) -> Answer {
    let sent = body(call)?;
    let (key, cluster) = CLUSTER.find(records, call)?;
    let mut types = SETTINGS.iter().filter(|(field, _)| !sent[field].is_null()).map(|(_, kind)| *kind);
    let mut update_type =
        types.next().ok_or_else(|| invalid("The type for cluster update was not provided."))?;
    if types.any(|other| other != update_type) {
        return Err(invalid("Only one type of update can be allowed."));
    }
    let mut patch = with_defaults(json!({}), &only(&sent, &SETTINGS.map(|(field, _)| field)));
    components::check(&with_defaults(cluster.clone(), &patch))?;
    if update_type == "LoggingUpdate" {
        patch["logging"] = logging(&cluster["logging"], &sent["logging"]);
    }
    if ["subnetIds", "securityGroupIds"].iter().any(|field| sent["resourcesVpcConfig"][field].is_array()) {
        update_type = "VpcConfigUpdate";
    }
    let reply = update::start(&CLUSTER, records, call, update_type, patch)?;
    creator::admit(records, call, &key, &sent);
    Ok(reply)
}

/// A cluster goes up by one minor version, or back to the version that its last upgrade started from.
fn update_version(records: &mut Records, call: &Call) -> Answer {
    let sent = body(call)?;
    let (key, cluster) = CLUSTER.find(records, call)?;
    let current = text(&cluster["version"]).to_owned();
    let wanted = required(&sent, "version")?;
    catalogue::check_version(wanted)?;
    let previous_key = format!("{key}/previous-version");
    let patch = json!({"version": wanted});
    if records.get(&previous_key).is_some_and(|previous| previous == wanted) {
        let reply = update::start(&CLUSTER, records, call, "VersionRollback", patch)?;
        records.remove(&previous_key);
        return Ok(reply);
    }
    if catalogue::minor(wanted) != catalogue::minor(&current).map(|minor| minor + 1) {
        return Err(invalid(&format!(
            "Unsupported Kubernetes minor version update from {current} to {wanted}"
        )));
    }
    let reply = update::start(&CLUSTER, records, call, "VersionUpdate", patch)?;
    records.insert(&previous_key, current.into());
    Ok(reply)
}

fn encrypt(records: &mut Records, call: &Call) -> Answer {
    let sent = body(call)?;
    if !items(&CLUSTER.find(records, call)?.1["encryptionConfig"]).is_empty() {
        return Err(invalid("Encryption is already enabled for the cluster."));
    }
    update::start(&CLUSTER, records, call, "AssociateEncryptionConfig", only(&sent, &["encryptionConfig"]))
}

/// A cluster that is in use has nodes.
pub(super) fn creates_for(lookup: &Lookup, read: &Request) -> Vec<Request> {
    let name = read.path.strip_prefix("/clusters/").filter(|name| !name.contains('/'));
    let Some(name) = name.filter(|_| lookup.data_type == CLUSTER.resource_type && read.method == "GET")
    else {
        return Vec::new();
    };
    let role = |purpose| format!("arn:aws:iam::{ACCOUNT}:role/{name}-{purpose}");
    let subnets = ["a", "b"].map(|zone| format!("subnet-0{}", Id::of(&format!("{name} {zone}")).hex(16)));
    let cluster = json!({
        "name": name,
        "roleArn": role("cluster"),
        "resourcesVpcConfig": {"subnetIds": subnets},
        "accessConfig": {"authenticationMode": "API_AND_CONFIG_MAP"},
    });
    let group = json!({"nodegroupName": "presumed", "nodeRole": role("nodes"), "subnets": subnets});
    vec![
        lookup::create(read, "/clusters", &cluster),
        lookup::create(read, &format!("{}/node-groups", read.path), &group),
    ]
}

pub(super) fn endpoints(records: &Records) -> Vec<ClusterEndpoint> {
    let endpoint = |(key, cluster): (&str, &Value)| {
        let host = cluster["endpoint"].as_str()?.strip_prefix("https://")?.to_lowercase();
        // A cluster that has only access entries admits its nodes through those.
        let has_map = cluster["accessConfig"]["authenticationMode"] != "API";
        let groups = records.list(&format!("{key}/{}", NODE_GROUP.collection)).map(|(_, group)| group);
        let admitted = groups.filter(|group| has_map && group["status"] != "CREATING");
        let mut node_roles = Vec::from_iter(admitted.map(|group| text(&group["nodeRole"]).to_string()));
        node_roles.sort();
        node_roles.dedup();
        Some(ClusterEndpoint {
            host,
            nodes: node_group::nodes(records, key),
            system: System::Eks { node_roles, has_auto_mode: cluster["computeConfig"]["enabled"] == true },
        })
    };
    CLUSTER.everywhere(records).filter_map(endpoint).collect()
}
