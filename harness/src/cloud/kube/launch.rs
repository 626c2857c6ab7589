//! Starts a `kube-apiserver`: its keys, its flags, and the wait until it serves.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use rcgen::{CertificateParams, KeyPair};
use rustls::{ClientConfig, RootCertStore};
use tokio_rustls::TlsConnector;

use super::Servers;
use super::api::Api;
use super::client::Client;
use super::etcd::Store;
use super::process::{OnSpawn, Process, free_ports};
use super::wire::ADMIN_TOKEN;
use crate::base::error::{Context, Error, Result};
use crate::cloud::pki;

pub(super) const SYSTEM_NAMESPACES: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

const FLAGS: [&str; 19] = [
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    // An Endpoints object cannot hold a loopback address.
    "--endpoint-reconciler-type=none",
    "--cert-dir=.",
    "--tls-cert-file=server.crt",
    "--tls-private-key-file=server.key",
    "--token-auth-file=tokens.csv",
    "--service-account-key-file=server.pub",
    "--service-account-signing-key-file=server.key",
    "--service-account-issuer=https://kubernetes.default.svc",
    // For a Service without a name, the server tries every address before it refuses.
    "--service-cluster-ip-range=10.96.0.0/22",
    "--allow-privileged=true",
    // Every client is the administrator, and writing RBAC's default roles would slow the start.
    "--authorization-mode=AlwaysAllow",
    // Each of these relies on a controller, or on a pod that really runs.
    "--disable-admission-plugins=ServiceAccount,ResourceQuota,TaintNodesByCondition,\
     MutatingAdmissionWebhook,ValidatingAdmissionWebhook",
    // A read straight after a restore must see it.
    "--watch-cache=false",
    "--enable-priority-and-fairness=false",
    "--profiling=false",
    "--etcd-count-metric-poll-period=0",
    "--etcd-compaction-interval=1m",
];

pub(super) async fn api_server(servers: &Servers, store: &Store, on_spawn: &OnSpawn) -> Result<Api> {
    let minor = minor_version(&servers.version)?;
    let dir = servers.dir.join(&store.name);
    let tls = write_credentials(&dir).or_machine(format_args!("cannot write keys to {}", dir.display()))?;
    let [port] = free_ports()?;
    let mut args = FLAGS.map(String::from).to_vec();
    args.push(format!("--secure-port={port}"));
    args.push(format!("--etcd-servers={}", store.url()));
    args.push(format!("--etcd-prefix=/{}", store.name));
    let process = Process::spawn("kube-apiserver", &servers.api_server, &args, &dir, on_spawn)?;
    let api = Api { process, client: Client::new(port, Some(tls)), version: servers.version.clone(), minor };

    // The server makes these in the background, and they belong in a fresh cluster's saved point.
    let namespaces = SYSTEM_NAMESPACES.map(|name| format!("/api/v1/namespaces/{name}"));
    let others = ["/readyz", "/api/v1/namespaces/default/services/kubernetes"].map(String::from);
    for path in others.into_iter().chain(namespaces) {
        api.process.ready(|| api.has(&path)).await?;
    }
    Ok(api)
}

fn minor_version(version: &str) -> Result<u32> {
    match version
        .trim_start_matches('v')
        .strip_prefix("1.")
        .and_then(|rest| rest.split('.').next()?.parse().ok())
    {
        Some(minor @ 20..) => Ok(minor),
        _ => Err(Error::input(format!("provoke cannot run Kubernetes {version}"))
            .remedy("give the cluster block a version from 1.20 on, such as \"1.34.3\"")),
    }
}

/// Returns a connector that trusts the new server. Its keys are elliptic, which are quick to make.
fn write_credentials(dir: &Path) -> Result<TlsConnector, Box<dyn std::error::Error>> {
    let (authority, key) = (pki::authority("provoke", KeyPair::generate()?), KeyPair::generate()?);
    let certificate = CertificateParams::new(["localhost".to_owned()])?.signed_by(&key, &authority)?;
    fs::create_dir_all(dir)?;
    fs::write(dir.join("server.crt"), certificate.pem())?;
    fs::write(dir.join("server.key"), key.serialize_pem())?;
    fs::write(dir.join("server.pub"), key.public_key_pem())?;
    fs::write(dir.join("tokens.csv"), format!("{ADMIN_TOKEN},admin,admin,system:masters\n"))?;

    let mut roots = RootCertStore::empty();
    roots.add(authority.der().clone())?;
    let config = ClientConfig::builder_with_provider(crate::base::http::tls_crypto())
        .with_safe_default_protocol_versions()
        .or_internal("cannot set up TLS")?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok(Arc::new(config).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_from_1_20_on_are_accepted() {
        assert_eq!(minor_version("1.20.3").unwrap(), 20);
        assert_eq!(minor_version("v1.34").unwrap(), 34);
        for version in ["1.19.9", "2.0.0", "latest", ""] {
            assert_eq!(minor_version(version).unwrap_err().exit_code(), 2, "{version}");
        }
    }
}
