//! The environment and the home of everything in the sandbox, built from nothing, with fake credentials.

use std::fs;
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::base::profile;
use crate::cloud::pki;
use crate::gateway::{POD_ADDRESS, clients};
use crate::sandbox::Inside;
use crate::scenario::{Format, Scenario};
use crate::trace::Isolation;

const FIXED: [(&str, &str); 6] = [
    ("CHECKPOINT_DISABLE", "1"),
    ("TF_IN_AUTOMATION", "1"),
    ("TF_INPUT", "0"),
    ("USER", "provoke"),
    ("TZ", "UTC"),
    ("SSL_CERT_DIR", "/nonexistent"),
];

/// Stands in for the programs that `exec` authentication calls. It answers in the version that is asked for.
const CREDENTIAL_PLUGIN: &str = r#"#!/bin/sh
case "${0##*/} $*" in
  "aws "*get-token* | "aws-iam-authenticator "*token* | gke-gcloud-auth-plugin*) ;;
  *) echo "${0##*/}: provoke's stand-in only issues cluster tokens" >&2; exit 1 ;;
esac
case "$KUBERNETES_EXEC_INFO" in
  *'k8s.io/v1"'*) version=v1 ;;
  *'k8s.io/v1beta1"'*) version=v1beta1 ;;
  *'k8s.io/v1alpha1"'*) version=v1alpha1 ;;
  *) version=v1beta1 ;;
esac
printf '{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/%s","status":{"token":"provoke-fake-token"}}\n' "$version"
"#;

pub(super) fn write(path: &Path, contents: impl AsRef<[u8]>) -> std::io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, contents)
}

pub(super) fn write_script(path: &Path, text: &str) -> std::io::Result<()> {
    write(path, text)?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o755))
}

/// `gateway` is where the gateway takes plain HTTP.
pub(super) fn build(
    inside: &Inside,
    scenario: &Scenario,
    authority: &str,
    gateway: SocketAddr,
) -> std::io::Result<Vec<(String, String)>> {
    let root = &inside.root;
    fs::create_dir_all(root.join("tmp"))?;
    fs::create_dir_all(root.join("home"))?;
    write(&root.join("ca.pem"), authority)?;
    for name in profile::all(|it| it.token_programs) {
        write_script(&root.join("stand-ins").join(name), CREDENTIAL_PLUGIN)?;
    }
    let fixed = FIXED.into_iter().chain(profile::all(|it| it.credentials));
    let mut env: Vec<(String, String)> = fixed.map(|(name, value)| (name.into(), value.into())).collect();
    let mut set = |name: &str, value: String| env.push((name.into(), value));
    let inside_root = |name: &str| root.join(name).display().to_string();
    set("PATH", format!("{}:/usr/local/bin:/usr/bin:/bin", inside_root("stand-ins")));
    set("HOME", inside_root("home"));
    set("TMPDIR", inside_root("tmp"));
    for name in clients::AUTHORITY_VARIABLES {
        set(name, inside_root("ca.pem"));
    }
    for name in profile::all(|it| it.metadata_variables) {
        set(name, gateway.to_string());
    }
    if inside.isolation == Isolation::Proxy {
        for name in clients::PROXY_VARIABLES {
            set(name, format!("http://{gateway}"));
        }
    }
    if scenario.format == Format::Two {
        set("GORACE", super::races::settings(root)?);
    }
    if scenario.cluster.is_some() {
        write(&root.join("home/.kube/config"), clients::kubeconfig())?;
    }
    if scenario.pod.is_some() && inside.isolation == Isolation::Namespaces {
        let account = Path::new("/var/run/secrets/kubernetes.io/serviceaccount");
        write(&account.join("token"), "provoke-fake-service-account-token")?;
        write(&account.join("namespace"), "default")?;
        write(&account.join("ca.crt"), pki::cluster_ca(&POD_ADDRESS.to_string()).pem())?;
        set("KUBERNETES_SERVICE_HOST", POD_ADDRESS.to_string());
        set("KUBERNETES_SERVICE_PORT", "443".into());
    }
    Ok(env)
}
