//! What is special to each provider. Shared code reads this table, and names no provider itself.

use super::descriptions::{self, Package};

type Variables = &'static [(&'static str, &'static str)];

/// The one in the ids that azurerm's refusals give as examples.
pub(crate) const AZURE_SUBSCRIPTION: &str = "12345678-1234-9876-4563-123456789012";

pub(crate) struct Profile {
    /// The providers that it is for, by type.
    pub names: &'static [&'static str],
    /// Its namespace in the registry, if that is not `hashicorp`.
    pub namespace: Option<&'static str>,
    /// What its block holds when provoke writes it, by path. A release takes those that its schema has.
    pub settings: Variables,
    /// Whether those settings are a whole fake account, so that no credential is guessed.
    pub has_an_account: bool,
    /// Gives the provider a fake account, and keeps it from looking for a real one.
    pub credentials: Variables,
    /// Where it works, for a plain folder that leaves that to its owner's environment.
    pub place_variables: Variables,
    /// The variables that take the gateway's address, so that no real metadata service is asked.
    pub metadata_variables: &'static [&'static str],
    /// The variables in which its SDK takes a certificate authority, if it ignores the usual ones.
    pub authority_variables: &'static [&'static str],
    /// Each variable that takes an endpoint, and the path that follows the gateway's address in it.
    pub endpoint_variables: Variables,
    pub replay: Replay,
    /// What makes it log bodies, beside `TF_LOG`.
    pub debug_variables: Variables,
    /// Whether provoke's own debug logs set those too.
    pub logs_bodies_in_bundles: bool,
    pub kubernetes: KubernetesUse,
    /// Whether it downloads Helm charts.
    pub installs_charts: bool,
    /// The packages that describe the APIs which it calls.
    pub descriptions: &'static [&'static [Package]],
    /// Whether moto can answer the services that it calls.
    pub uses_moto: bool,
    /// The programs that a configuration calls for a cluster's token. The sandbox has a stand-in for each.
    pub token_programs: &'static [&'static str],
    /// An operation that a refresh calls and a field of its reply, for the fault that `provoke init` suggests.
    pub first_fault: Option<(&'static str, &'static str)>,
    /// Parts of the names of functions that every resource passes through. A signature leaves them out, so a
    /// new one changes released signatures.
    pub plumbing_frames: &'static [&'static str],
    /// Parts of the names of functions that many resources share. The site of a crash is their caller.
    pub helper_frames: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum KubernetesUse {
    None,
    /// It waits for a Ready node in the cluster that it has created.
    WaitsForNodes,
    /// It dials localhost when its configuration is empty or unknown.
    Client,
}

/// How a bundle's program in Go leads a provider to its replies. Only on Linux does Go trust a certificate that the
/// environment names. Each provider that has a way also obeys the proxy variables, which catch its other requests.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Replay {
    /// It might reach the real service, so no program is written.
    Unknown,
    /// The proxy is enough: it takes an authority of its own, has its address from a kubeconfig, or makes no request.
    Proxy,
    /// By these variables, in which `{endpoint}` stands for the start of every URL.
    Variables(Variables),
    /// By a variable for each of its settings that has this ending, which is the setting's name after this prefix.
    EndpointSettings { prefix: &'static str, ending: &'static str },
}

const ORDINARY: Profile = Profile {
    names: &[],
    namespace: None,
    settings: &[],
    has_an_account: false,
    credentials: &[],
    place_variables: &[],
    metadata_variables: &[],
    authority_variables: &[],
    endpoint_variables: &[],
    replay: Replay::Unknown,
    debug_variables: &[],
    logs_bodies_in_bundles: false,
    kubernetes: KubernetesUse::None,
    installs_charts: false,
    descriptions: &[],
    uses_moto: false,
    token_programs: &[],
    first_fault: None,
    plumbing_frames: &[],
    helper_frames: &[],
};

const KUBERNETES_CLIENT: Profile = Profile {
    settings: &[("config_path", "~/.kube/config"), ("kubernetes.config_path", "~/.kube/config")],
    kubernetes: KubernetesUse::Client,
    helper_frames: &["/kubernetes.sliceOfString", "/kubernetes.schemaSetTo"],
    ..ORDINARY
};

pub(crate) const PROFILES: &[Profile] = &[
    Profile {
        names: &["aws"],
        settings: &[("region", "us-east-1")],
        credentials: &[
            ("AWS_ACCESS_KEY_ID", "PROVOKEFAKEACCESSKEY"),
            ("AWS_SECRET_ACCESS_KEY", "provoke-fake-secret"),
            ("AWS_DEFAULT_REGION", "us-east-1"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
        ],
        authority_variables: &["AWS_CA_BUNDLE"],
        endpoint_variables: &[("AWS_ENDPOINT_URL", "")],
        replay: Replay::Proxy,
        descriptions: &[descriptions::AWS],
        uses_moto: true,
        token_programs: &["aws", "aws-iam-authenticator"],
        first_fault: Some(("eks.DescribeCluster", "$.cluster.createdAt")),
        plumbing_frames: &[
            "/internal/errs",
            "/internal/tfresource.",
            "/internal/retry.",
            "/internal/backoff.",
            "/internal/slices.",
            "/internal/maps.",
            "/internal/smerr.",
            "/internal/sdkv2.",
            "/internal/provider/sdkv2.",
            "/internal/provider/framework.",
            "/internal/provider/interceptors.",
            "/internal/provider.intercept",
            "/internal/provider.(*wrapped",
            "/internal/provider.New.",
        ],
        helper_frames: &[
            "-aws/internal/framework",
            "-aws/internal/conns.",
            "-aws/internal/enum.",
            "-aws/internal/json.",
            "-aws/internal/tags.",
            "-aws/internal/types",
            "-aws/internal/verify.",
            "-aws/aws/internal/keyvaluetags.",
        ],
        ..ORDINARY
    },
    Profile {
        names: &["azurerm"],
        settings: &[
            ("subscription_id", AZURE_SUBSCRIPTION),
            ("tenant_id", "00000000-0000-0000-0000-000000000002"),
            ("client_id", "00000000-0000-0000-0000-000000000003"),
            ("client_secret", "provoke-fake-secret"),
            ("skip_provider_registration", "true"),
            ("features", "{}"),
        ],
        has_an_account: true,
        helper_frames: &["-azurerm/internal/sdk.", "-azurerm/internal/tags.", "-azurerm/internal/tf/"],
        ..ORDINARY
    },
    Profile {
        names: &["google", "google-beta"],
        settings: &[("project", "provoke"), ("region", "us-central1"), ("zone", "us-central1-a")],
        credentials: &[("GOOGLE_OAUTH_ACCESS_TOKEN", "provoke-fake-token"), ("GOOGLE_PROJECT", "provoke")],
        place_variables: &[("GOOGLE_REGION", "us-central1"), ("GOOGLE_ZONE", "us-central1-a")],
        metadata_variables: &["GCE_METADATA_HOST"],
        authority_variables: &["HTTPLIB2_CA_CERTS"],
        endpoint_variables: &[
            ("GOOGLE_CONTAINER_CUSTOM_ENDPOINT", "/v1/"),
            ("GOOGLE_CONTAINER_BETA_CUSTOM_ENDPOINT", "/v1beta1/"),
            ("GOOGLE_COMPUTE_CUSTOM_ENDPOINT", "/compute/v1/"),
            ("GOOGLE_COMPUTE_BETA_CUSTOM_ENDPOINT", "/compute/beta/"),
        ],
        replay: Replay::EndpointSettings { prefix: "GOOGLE_", ending: "_custom_endpoint" },
        descriptions: &[descriptions::GOOGLE],
        token_programs: &["gke-gcloud-auth-plugin"],
        first_fault: Some(("gke.clusters.get", "$.networkConfig")),
        plumbing_frames: &["/transport.Retry", "/tpgresource.RetryWhile"],
        helper_frames: &[
            "/tpgresource.",
            "/google/transport.",
            "/google-beta/transport.",
            ".convertAndMapStringArr",
        ],
        ..ORDINARY
    },
    Profile {
        names: &["ionoscloud"],
        namespace: Some("ionos-cloud"),
        settings: &[("s3_access_key", "provoke-fake-key"), ("s3_secret_key", "provoke-fake-secret")],
        credentials: &[("IONOS_TOKEN", "provoke-fake-token")],
        endpoint_variables: &[("IONOS_API_URL", "/cloudapi/v6")],
        // Its regional products take no endpoint from the first.
        replay: Replay::Variables(&[("IONOS_API_URL", "{endpoint}"), ("IONOS_ALLOW_INSECURE", "true")]),
        debug_variables: &[("IONOS_DEBUG", "true"), ("IONOS_LOG_LEVEL", "trace")],
        logs_bodies_in_bundles: true,
        // Its object storage speaks S3.
        descriptions: &[descriptions::IONOS, descriptions::AWS],
        first_fault: Some(("ionos.K8sFindByClusterId", "$.properties")),
        ..ORDINARY
    },
    Profile {
        names: &["linode"],
        namespace: Some("linode"),
        credentials: &[("LINODE_TOKEN", "provoke-fake-token")],
        endpoint_variables: &[("LINODE_URL", "")],
        replay: Replay::Variables(&[("LINODE_URL", "{endpoint}")]),
        debug_variables: &[("LINODE_DEBUG", "true")],
        kubernetes: KubernetesUse::WaitsForNodes,
        descriptions: &[descriptions::LINODE, descriptions::AWS],
        first_fault: Some(("lke.GetLKECluster", "$.control_plane")),
        ..ORDINARY
    },
    Profile { names: &["kubernetes"], replay: Replay::Proxy, ..KUBERNETES_CLIENT },
    Profile { names: &["null", "random", "time"], replay: Replay::Proxy, ..ORDINARY },
    Profile { names: &["kubernetes-alpha", "kubectl", "kustomization"], ..KUBERNETES_CLIENT },
    Profile { names: &["helm"], installs_charts: true, ..KUBERNETES_CLIENT },
    Profile {
        names: &["digitalocean"],
        namespace: Some("digitalocean"),
        credentials: &[("DIGITALOCEAN_TOKEN", "provoke-fake-token")],
        ..ORDINARY
    },
    Profile { names: &["github"], namespace: Some("integrations"), ..ORDINARY },
    Profile { names: &["cloudflare"], namespace: Some("cloudflare"), ..ORDINARY },
    Profile { names: &["datadog"], namespace: Some("datadog"), ..ORDINARY },
    Profile {
        names: &["oci"],
        namespace: Some("oracle"),
        debug_variables: &[("OCI_GO_SDK_DEBUG", "v")],
        ..ORDINARY
    },
    Profile {
        names: &["openstack"],
        namespace: Some("terraform-provider-openstack"),
        debug_variables: &[("OS_DEBUG", "1")],
        ..ORDINARY
    },
];

/// The profile of a provider, by its type.
pub(crate) fn of(name: &str) -> &'static Profile {
    PROFILES.iter().find(|profile| profile.names.contains(&name)).unwrap_or(&ORDINARY)
}

/// The names of a provider and of its beta, which are built from one source. Empty for any other.
pub(crate) fn twins(name: &str) -> &'static [&'static str] {
    Some(of(name).names).filter(|names| names.iter().any(|it| it.ends_with("-beta"))).unwrap_or_default()
}

/// One column of the table, for every provider.
pub(crate) fn all<T: Copy + 'static>(column: fn(&Profile) -> &'static [T]) -> impl Iterator<Item = T> {
    PROFILES.iter().flat_map(column).copied()
}
