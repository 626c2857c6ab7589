//! The resources that can stand for what a cluster holds.

use std::collections::BTreeMap;

use super::ledger::{Entry, Ledger};
use crate::trace::Object;

const MANIFEST: &str = "kubernetes_manifest";
const RELEASE: &str = "helm_release";

/// Each API resource and its typed resources, without `kubernetes_` and without a version suffix.
/// Certificate signing requests are absent because the provider deletes them once they are issued.
const TYPED: [(&str, &str); 37] = [
    ("apiservices.apiregistration.k8s.io", "api_service"),
    ("clusterrolebindings.rbac.authorization.k8s.io", "cluster_role_binding"),
    ("clusterroles.rbac.authorization.k8s.io", "cluster_role"),
    ("configmaps", "config_map"),
    ("cronjobs.batch", "cron_job"),
    ("csidrivers.storage.k8s.io", "csi_driver"),
    ("daemonsets.apps", "daemon_set"),
    ("daemonsets.apps", "daemonset"),
    ("deployments.apps", "deployment"),
    ("endpoints", "endpoints"),
    ("endpointslices.discovery.k8s.io", "endpoint_slice"),
    ("horizontalpodautoscalers.autoscaling", "horizontal_pod_autoscaler"),
    ("ingressclasses.networking.k8s.io", "ingress_class"),
    ("ingresses.networking.k8s.io", "ingress"),
    ("jobs.batch", "job"),
    ("limitranges", "limit_range"),
    ("mutatingwebhookconfigurations.admissionregistration.k8s.io", "mutating_webhook_configuration"),
    ("namespaces", "namespace"),
    ("networkpolicies.networking.k8s.io", "network_policy"),
    ("persistentvolumeclaims", "persistent_volume_claim"),
    ("persistentvolumes", "persistent_volume"),
    ("poddisruptionbudgets.policy", "pod_disruption_budget"),
    ("pods", "pod"),
    ("podsecuritypolicies.policy", "pod_security_policy"),
    ("priorityclasses.scheduling.k8s.io", "priority_class"),
    ("replicationcontrollers", "replication_controller"),
    ("resourcequotas", "resource_quota"),
    ("rolebindings.rbac.authorization.k8s.io", "role_binding"),
    ("roles.rbac.authorization.k8s.io", "role"),
    ("runtimeclasses.node.k8s.io", "runtime_class"),
    ("secrets", "secret"),
    ("serviceaccounts", "service_account"),
    ("services", "service"),
    ("statefulsets.apps", "stateful_set"),
    ("storageclasses.storage.k8s.io", "storage_class"),
    ("validatingadmissionpolicies.admissionregistration.k8s.io", "validating_admission_policy"),
    ("validatingwebhookconfigurations.admissionregistration.k8s.io", "validating_webhook_configuration"),
];

/// Those whose typed resources use the plugin framework, where `metadata` is an object and no list of one.
const IN_FRAMEWORK: [&str; 1] = ["validatingadmissionpolicies.admissionregistration.k8s.io"];

fn resource_types(name: &str) -> impl Iterator<Item = String> {
    let further: &[&str] = match name {
        "horizontal_pod_autoscaler" => &["_v2", "_v2beta2"],
        "pod_security_policy" => &["_v1beta1"],
        _ => &[],
    };
    ["", "_v1"].iter().chain(further).map(move |suffix| format!("kubernetes_{name}{suffix}"))
}

/// Whether a resource of this type creates an object that lasts, so that the cluster must hold one for it.
pub(crate) fn tracks(resource_type: &str) -> bool {
    [MANIFEST, RELEASE].contains(&resource_type)
        || TYPED.iter().flat_map(|(_, name)| resource_types(name)).any(|known| known == resource_type)
}

#[cfg(test)]
pub(crate) fn unversioned_types() -> impl Iterator<Item = String> {
    TYPED.iter().map(|(_, name)| format!("kubernetes_{name}")).chain([MANIFEST.into(), RELEASE.into()])
}

pub(super) fn list(host: &str, ledger: &Ledger) -> Vec<Object> {
    let mut objects = Vec::new();
    for entry in ledger.entries().filter(|entry| entry.by_client) {
        match &entry.release {
            // A release is one object, however many revisions it has.
            Some(name) => {
                objects.extend(Some(release(host, entry, name)).filter(|new| !objects.contains(new)))
            }
            None => objects.extend(typed(host, entry).chain([manifest(host, entry)])),
        }
    }
    objects
}

/// All the revisions of a release have one key.
pub(super) fn key(host: &str, entry: &Entry) -> String {
    match &entry.release {
        Some(name) => release_key(host, entry.id.namespace.as_deref().unwrap_or_default(), name),
        None => format!("{host}/{}", entry.id.key()),
    }
}

pub(super) fn release_key(host: &str, namespace: &str, name: &str) -> String {
    format!("{host}/releases/{namespace}/{name}")
}

fn identity(under: &str, entry: &Entry, name: &str) -> BTreeMap<String, serde_json::Value> {
    let namespace = entry.id.namespace.as_deref().map(|namespace| ("namespace", namespace));
    let fields = [("name", name)].into_iter().chain(namespace);
    fields.map(|(field, value)| (format!("{under}/{field}"), value.into())).collect()
}

fn typed(host: &str, entry: &Entry) -> impl Iterator<Item = Object> {
    let resource = entry.id.group_resource();
    let metadata = if IN_FRAMEWORK.contains(&&*resource) { "/metadata" } else { "/metadata/0" };
    let names = TYPED.iter().filter(move |(known, _)| *known == resource);
    names.flat_map(|(_, name)| resource_types(name)).map(move |resource_type| Object {
        key: key(host, entry),
        identity: identity(metadata, entry, &entry.id.name),
        resource_type,
        import_id: entry.id.full_name(),
    })
}

fn manifest(host: &str, entry: &Entry) -> Object {
    let Entry { id, kind, .. } = entry;
    // State wraps a dynamically typed attribute in `value`. After an import, only `object` is set.
    let mut identity = identity("/object/value/metadata", entry, &id.name);
    identity.insert("/object/value/kind".into(), kind.as_str().into());
    let namespace =
        id.namespace.as_ref().map(|namespace| format!("namespace={namespace},")).unwrap_or_default();
    Object {
        key: key(host, entry),
        resource_type: MANIFEST.into(),
        identity,
        import_id: format!("apiVersion={},kind={kind},{namespace}name={}", id.api_version, id.name),
    }
}

fn release(host: &str, entry: &Entry, name: &str) -> Object {
    let import_id = format!("{}/{name}", entry.id.namespace.as_deref().unwrap_or_default());
    let key = key(host, entry);
    Object { key, resource_type: RELEASE.into(), identity: identity("", entry, name), import_id }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::cloud::kube::target::Id;

    #[test]
    fn each_type_that_can_stand_for_an_object_shares_its_key() {
        let mut ledger = Ledger::default();
        ledger.note(&Id::core("configmaps", Some("a"), "b"), &json!({"kind": "ConfigMap"}), true);
        ledger.note(&Id::core("serviceaccounts", Some("a"), "default"), &json!({}), false);
        let objects = list("host", &ledger);
        let found: Vec<_> =
            objects.iter().map(|object| (&*object.resource_type, &*object.import_id)).collect();
        let manifest = ("kubernetes_manifest", "apiVersion=v1,kind=ConfigMap,namespace=a,name=b");
        assert_eq!(found, [("kubernetes_config_map", "a/b"), ("kubernetes_config_map_v1", "a/b"), manifest]);
        assert!(objects.iter().all(|object| object.key == "host/configmaps/a/b"));
        assert_eq!(
            json!(objects[0].identity),
            json!({"/metadata/0/name": "b", "/metadata/0/namespace": "a"})
        );
    }

    #[test]
    fn the_revisions_of_a_release_are_one_object() {
        let mut ledger = Ledger::default();
        let secret = json!({"metadata": {"labels": {"owner": "helm", "name": "app"}}});
        for name in ["sh.helm.release.v1.app.v1", "sh.helm.release.v1.app.v2"] {
            ledger.note(&Id::core("secrets", Some("a"), name), &secret, true);
        }
        let [release] = &list("host", &ledger)[..] else { panic!("not one object") };
        assert_eq!((&*release.resource_type, &*release.import_id), ("helm_release", "a/app"));
        assert_eq!(json!(release.identity), json!({"/name": "app", "/namespace": "a"}));
    }

    #[test]
    fn resources_that_only_edit_an_object_are_not_tracked() {
        for name in ["labels", "config_map_v1_data", "default_service_account", "certificate_signing_request"]
        {
            assert!(!tracks(&format!("kubernetes_{name}")), "{name}");
        }
        for name in ["manifest", "daemonset", "daemon_set_v1", "horizontal_pod_autoscaler_v2"] {
            assert!(tracks(&format!("kubernetes_{name}")), "{name}");
        }
    }
}
