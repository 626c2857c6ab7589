//! What leads a client to the gateway.

use base64::prelude::*;
use regex::Captures;

use super::CLUSTER_HOST;
use crate::cloud::pki;
use crate::scenario::cluster_template;

const TOKEN: &str = "provoke-fake-token";

pub(crate) const PROXY_VARIABLES: [&str; 4] = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];
/// The variables that name a file of certificates to trust, for Go, curl and Python.
pub(crate) const AUTHORITY_VARIABLES: [&str; 3] = ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"];

/// For the cluster that exists from the start.
pub(crate) fn kubeconfig() -> String {
    pki::kubeconfig("provoke", CLUSTER_HOST, TOKEN).to_string()
}

/// `text` with that cluster's address and credentials in place of `{cluster.host}` and the like.
pub(crate) fn with_cluster(text: &str) -> String {
    let value = |found: &Captures| {
        let value = match &found[1] {
            "host" => format!("https://{CLUSTER_HOST}"),
            "ca_certificate" => pki::cluster_ca(CLUSTER_HOST).pem(),
            "client_certificate" => pki::client(CLUSTER_HOST).certificate,
            "client_key" => pki::client(CLUSTER_HOST).key,
            _ => TOKEN.into(),
        };
        if found.get(2).is_some() { BASE64_STANDARD.encode(value) } else { value }
    };
    if text.contains("{cluster.") { cluster_template().replace_all(text, value).into() } else { text.into() }
}
