//! How a configuration comes to its region, and to the cluster that it does not make.

use std::sync::LazyLock;

use regex::Regex;

use super::files::code_in;
use super::{Config, Format, Scenario};
use crate::base::error::Result;
use crate::base::profile::{self, KubernetesUse};

const KUBECONFIG: &str = "~/.kube/config";
pub(crate) const KUBECONFIG_VARIABLE: &str = "KUBE_CONFIG_PATH";
/// The settings of a provider that say where its cluster is.
const ADDRESSING: [&str; 7] = [
    "host",
    "config_path",
    "config_paths",
    "kubeconfig_path",
    "kubeconfig_raw",
    "kubeconfig_incluster",
    "kubernetes",
];
/// How the types of the clouds' Kubernetes clusters end.
const CLUSTER_TYPES: [&str; 5] =
    ["_eks_cluster", "_container_cluster", "_lke_cluster", "_k8s_cluster", "_kubernetes_cluster"];

/// The types whose API Kubernetes has removed, and a version that still has them all.
const OF_REMOVED_APIS: [&str; 6] = [
    "kubernetes_certificate_signing_request",
    "kubernetes_cron_job",
    "kubernetes_ingress",
    "kubernetes_pod_disruption_budget",
    "kubernetes_pod_security_policy",
    "kubernetes_pod_security_policy_v1beta1",
];
const BEFORE_REMOVALS: &str = "1.20.3";

/// Finds `{cluster.host}` and the like. It captures the name, and `_base64` if that follows.
pub(crate) fn cluster_template() -> &'static Regex {
    static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\{cluster\.(host|token|ca_certificate|client_certificate|client_key)(_base64)?\}")
            .expect("valid")
    });
    &TEMPLATE
}

impl Scenario {
    /// Adds the cluster whose address or credentials a step asks for.
    pub(super) fn imply_cluster(&mut self) {
        let mut inputs =
            self.steps.iter().map(|step| serde_json::json!([step.variables, step.env]).to_string());
        if self.format == Format::Two && inputs.any(|text| cluster_template().is_match(&text)) {
            self.cluster.get_or_insert_default();
        }
    }

    /// Gives a plain folder what it has on its owner's machine. `config` must hold all of its modules.
    pub fn connect(&mut self, config: &Config) -> Result<()> {
        if !self.is_plain() {
            return Ok(());
        }
        for profile in config.providers.keys().map(|source| profile::of(&source.name)) {
            let mut settings =
                profile.names.iter().filter_map(|name| config.provider_settings.get(*name)).flatten();
            if config.types().next().is_some() && !settings.any(|it| it == "region" || it == "zone") {
                self.set_for_all(profile.place_variables);
            }
        }
        self.connect_cluster(config)
    }

    fn set_for_all(&mut self, variables: &[(&str, &str)]) {
        for step in &mut self.steps {
            step.env.extend(variables.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        }
    }

    /// Without a cluster its provider would dial localhost, which would be a finding of provoke's own making.
    fn connect_cluster(&mut self, config: &Config) -> Result<()> {
        let is_client = |name: &str| profile::of(name).kubernetes == KubernetesUse::Client;
        if !config.providers.keys().any(|source| is_client(&source.name)) {
            return Ok(());
        }
        let sets = |names: &[&str]| {
            let mut clients = config.provider_settings.iter().filter(|(name, _)| is_client(name));
            clients.any(|(_, settings)| names.iter().any(|name| settings.contains(*name)))
        };
        let has_own = config.types().any(|own| CLUSTER_TYPES.iter().any(|ending| own.ends_with(ending)));
        let mut texts = code_in(&self.dir)?.into_iter().map(|(_, code)| code).chain([self.inputs()]);
        if !sets(&ADDRESSING) && !has_own {
            self.cluster.get_or_insert_default();
            self.set_for_all(&[(KUBECONFIG_VARIABLE, KUBECONFIG)]);
        } else if sets(&ADDRESSING[1..]) && texts.any(|text| text.contains("~/.kube/")) {
            self.cluster.get_or_insert_default();
        }
        if let Some(cluster) = &mut self.cluster
            && config.types().any(|own| OF_REMOVED_APIS.contains(&own.as_str()))
        {
            cluster.version = Some(BEFORE_REMOVALS.into());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_folder_gets_a_cluster_only_if_it_counts_on_its_owners() {
        for (main, expected) in [
            ("", (true, true)),
            ("provider \"kubernetes\" {\n# host = \"a\"\nconfig_context = \"kind\"\n}", (true, true)),
            ("provider \"helm\" { kubernetes = { config_context = \"kind\" } }", (true, true)),
            ("provider \"kubernetes\" { config_path = \"~/.kube/kind\" }", (true, false)),
            (
                "provider \"helm\" {\nkubernetes { config_path = pathexpand(\"~/.kube/config\") }\n}",
                (true, false),
            ),
            ("provider \"helm\" { kubernetes = local.connection }", (false, false)),
            ("provider \"kubernetes\" { host = \"https://a\" }", (false, false)),
            ("resource \"aws_eks_cluster\" \"a\" {}", (false, false)),
        ] {
            let dir = tempfile::tempdir().unwrap();
            let main = format!("{main}\nresource \"kubernetes_namespace\" \"a\" {{}}\n");
            std::fs::write(dir.path().join("main.tf"), &main).unwrap();
            let scenario = Scenario::load(dir.path()).unwrap();
            let is_set = scenario.steps.iter().all(|step| step.env.contains_key(KUBECONFIG_VARIABLE));
            assert_eq!((scenario.cluster.is_some(), is_set), expected, "{main}");
        }
    }
}
