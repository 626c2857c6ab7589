//! What a cloud installs in its clusters, as far as configurations patch it or read it.

use serde_json::{Value, json};

use super::{Control, Id, Result};
use crate::cloud::System;

const NAMESPACE: Option<&str> = Some("kube-system");

type Installed = (Id, Value);

fn workload(resource: &str, name: &str, app: &str) -> Installed {
    let labels = json!({"k8s-app": app});
    let pod = json!({"containers": [{"name": name, "image": name}]});
    let spec = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    (Id::new("apps/v1", resource, NAMESPACE, name), json!({"metadata": {"labels": labels}, "spec": spec}))
}

fn config_map(name: &str, data: Value) -> Installed {
    (Id::core("configmaps", NAMESPACE, name), json!({"data": data}))
}

fn account(name: &str) -> Installed {
    (Id::core("serviceaccounts", NAMESPACE, name), json!({}))
}

fn name_service() -> Installed {
    let spec = json!({"selector": {"k8s-app": "kube-dns"}, "ports": [{"name": "dns", "port": 53, "protocol": "UDP"}]});
    (Id::core("services", NAMESPACE, "kube-dns"), json!({"spec": spec}))
}

fn storage_class(name: &str, provisioner: &str, disk: &str, is_default: bool) -> Installed {
    let mut class = json!({"provisioner": provisioner, "parameters": {"type": disk}, "volumeBindingMode": "WaitForFirstConsumer"});
    if is_default {
        class["metadata"]["annotations"] = json!({"storageclass.kubernetes.io/is-default-class": "true"});
    }
    (Id::new("storage.k8s.io/v1", "storageclasses", None, name), class)
}

/// Its objects may have any `spec`.
fn definition(name: &str, version: &str, kind: &str, scope: &str) -> Installed {
    let (plural, group) = name.split_once('.').unwrap_or_default();
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": anything}}});
    let versions = json!([{"name": version, "served": true, "storage": true, "schema": schema}]);
    let spec = json!({"group": group, "scope": scope, "names": {"plural": plural, "kind": kind}, "versions": versions});
    (Id::new("apiextensions.k8s.io/v1", "customresourcedefinitions", None, name), json!({"spec": spec}))
}

fn aws_auth(node_roles: &[String]) -> Installed {
    let entry = |role| {
        let user = "system:node:{{EC2PrivateDNSName}}";
        format!(
            "- groups:\n  - system:bootstrappers\n  - system:nodes\n  rolearn: {role}\n  username: {user}\n"
        )
    };
    config_map("aws-auth", json!({"mapRoles": String::from_iter(node_roles.iter().map(entry))}))
}

fn objects(system: &System) -> Vec<Installed> {
    match system {
        System::Bare => Vec::new(),
        System::Eks { node_roles, has_auto_mode } => {
            let mut all = vec![
                workload("deployments", "coredns", "kube-dns"),
                workload("daemonsets", "aws-node", "aws-node"),
                workload("daemonsets", "kube-proxy", "kube-proxy"),
                config_map("coredns", json!({"Corefile": ".:53 {\n    forward . /etc/resolv.conf\n}\n"})),
                config_map("amazon-vpc-cni", json!({"enable-network-policy-controller": "false"})),
                config_map("kube-proxy-config", json!({"config": "kind: KubeProxyConfiguration\n"})),
                name_service(),
                storage_class("gp2", "kubernetes.io/aws-ebs", "gp2", false),
                definition("eniconfigs.crd.k8s.amazonaws.com", "v1alpha1", "ENIConfig", "Cluster"),
            ];
            all.extend(["coredns", "aws-node", "kube-proxy"].map(account));
            if *has_auto_mode {
                all.extend([
                    definition("ingressclassparams.eks.amazonaws.com", "v1", "IngressClassParams", "Cluster"),
                    definition("nodeclasses.eks.amazonaws.com", "v1", "NodeClass", "Cluster"),
                    definition("nodepools.karpenter.sh", "v1", "NodePool", "Cluster"),
                    definition(
                        "targetgroupbindings.eks.amazonaws.com",
                        "v1",
                        "TargetGroupBinding",
                        "Namespaced",
                    ),
                ]);
            }
            if !node_roles.is_empty() {
                all.push(aws_auth(node_roles));
            }
            all
        }
        System::Gke => vec![
            workload("deployments", "kube-dns", "kube-dns"),
            config_map("kube-dns", json!({})),
            account("kube-dns"),
            name_service(),
            storage_class("standard", "kubernetes.io/gce-pd", "pd-standard", false),
            storage_class("standard-rwo", "pd.csi.storage.gke.io", "pd-balanced", true),
            storage_class("premium-rwo", "pd.csi.storage.gke.io", "pd-ssd", false),
            definition("backendconfigs.cloud.google.com", "v1", "BackendConfig", "Namespaced"),
            definition("frontendconfigs.networking.gke.io", "v1beta1", "FrontendConfig", "Namespaced"),
            definition("managedcertificates.networking.gke.io", "v1", "ManagedCertificate", "Namespaced"),
        ],
    }
}

/// Each object comes once. What a client has changed or deleted stays so, and a client's own keeps its place.
pub(super) async fn install(control: &mut Control<'_>, system: &System) -> Result<()> {
    let before = objects(&std::mem::replace(&mut control.ledger.system, system.clone()));
    for (id, object) in objects(system) {
        if before.iter().all(|(other, _)| *other != id) && control.ledger.get(&id).is_none() {
            control.create(&id, object).await?;
        }
    }
    Ok(())
}
