//! What EKS makes in AWS's other services, and what it reads there.

use serde_json::{Value, json};

use super::cluster::CLUSTER;
use super::node_group::NODE_GROUP;
use super::protocol::{ACCOUNT, items, text};
use crate::cloud::derived::{Companion, DerivedCloud};
use crate::cloud::records::{Id, Records};

fn region_in(key: &str) -> &str {
    key.split('/').next().unwrap_or_default()
}

fn security_group(key: &str, id: &Value, name: String, vpc: &Value, tags: Value) -> Option<Companion> {
    let id = id.as_str()?;
    Some(Companion {
        service: "ec2",
        kind: "security group",
        id: id.into(),
        arn: format!("arn:aws:ec2:{}:{ACCOUNT}:security-group/{id}", region_in(key)),
        fields: json!({"GroupId": id, "GroupName": name, "Description": "Created by EKS", "VpcId": vpc}),
        tags,
    })
}

fn scaling_group(key: &str, group: &Value) -> Option<Companion> {
    let (name, sizes) =
        (group["resources"]["autoScalingGroups"][0]["name"].as_str()?, &group["scalingConfig"]);
    let (region, uuid) = (region_in(key), Id::of(name).uuid());
    Some(Companion {
        service: "autoscaling",
        kind: "auto scaling group",
        id: name.into(),
        arn: format!(
            "arn:aws:autoscaling:{region}:{ACCOUNT}:autoScalingGroup:{uuid}:autoScalingGroupName/{name}"
        ),
        fields: json!({
            "AutoScalingGroupName": name,
            "MinSize": sizes["minSize"],
            "MaxSize": sizes["maxSize"],
            "DesiredCapacity": sizes["desiredSize"],
            "HealthCheckType": "EC2",
            "VPCZoneIdentifier": Vec::from_iter(items(&group["subnets"]).iter().map(text)).join(","),
        }),
        tags: Value::Null,
    })
}

pub(super) fn keep(records: &mut Records, derived: &mut DerivedCloud) {
    let mut companions = Vec::new();
    for key in Vec::from_iter(CLUSTER.everywhere(records).map(|(key, _)| key.to_string())) {
        let Some(cluster) = records.get(&key).cloned() else { continue };
        let (name, network) = (text(&cluster["name"]), &cluster["resourcesVpcConfig"]);
        let vpc = derived.field("ec2", text(&network["subnetIds"][0]), "VpcId").unwrap_or(&network["vpcId"]);
        if *vpc != network["vpcId"] {
            records.patch(&key, &json!({"resourcesVpcConfig": {"vpcId": vpc}}));
        }
        let own = format!("eks-cluster-sg-{name}-{}", Id::of(&key).number(9));
        let tags = json!({"Name": own, "aws:eks:cluster-name": name, format!("kubernetes.io/cluster/{name}"): "owned"});
        companions.extend(security_group(&key, &network["clusterSecurityGroupId"], own, vpc, tags));
        for (key, group) in records.list(&format!("{key}/{}", NODE_GROUP.collection)) {
            let (remote, name) =
                (&group["resources"]["remoteAccessSecurityGroup"], text(&group["nodegroupName"]));
            companions.extend(security_group(
                key,
                remote,
                format!("eks-remoteAccess-{name}"),
                vpc,
                json!({}),
            ));
            companions.extend(scaling_group(key, group));
        }
    }
    derived.keep(&companions);
}
