//! What leads a client to the gateway.

use super::CLUSTER_HOST;
use crate::cloud::pki;

pub(crate) const PROXY_VARIABLES: [&str; 4] = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];
/// The variables that name a file of certificates to trust, for Go, curl and Python.
pub(crate) const AUTHORITY_VARIABLES: [&str; 3] = ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"];

/// For the cluster that exists from the start.
pub(crate) fn kubeconfig() -> String {
    pki::kubeconfig("provoke", CLUSTER_HOST, "provoke-fake-token").to_string()
}
