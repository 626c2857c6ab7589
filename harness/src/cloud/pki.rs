//! Each cluster's certificate authority, derived from its host so that it is the same on every run.

use base64::prelude::*;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose};
use sha2::{Digest, Sha256};

pub(crate) type Authority = CertifiedIssuer<'static, KeyPair>;

/// What precedes the 32-byte seed in an Ed25519 key's PKCS #8 form (RFC 8410).
const ED25519_PKCS8: [u8; 16] = [0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20];

pub(crate) fn authority(name: &str, key: KeyPair) -> Authority {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::DigitalSignature];
    CertifiedIssuer::self_signed(params, key).expect("fixed parameters make a valid certificate")
}

/// Ed25519, because its signatures need no randomness. The key is no secret: it guards only a mock.
pub(crate) fn cluster_ca(host: &str) -> Authority {
    let key = [&ED25519_PKCS8[..], &Sha256::digest(host)].concat();
    authority("kubernetes", KeyPair::try_from(key).expect("any 32 bytes are an Ed25519 seed"))
}

/// The CA's certificate as clouds and kubeconfig files carry it: PEM, in base64.
pub(crate) fn cluster_ca_data(host: &str) -> String {
    BASE64_STANDARD.encode(cluster_ca(host).pem())
}

/// A client's credentials, in PEM.
pub(crate) struct Client {
    pub certificate: String,
    pub key: String,
}

pub(crate) fn client(host: &str) -> Client {
    // Borrowing the key of an authority for another name gives one that is the same on every run.
    let holder = cluster_ca(&format!("client.{host}"));
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "client");
    let certificate = params.signed_by(holder.key(), &cluster_ca(host));
    let certificate = certificate.expect("fixed parameters make a valid certificate").pem();
    Client { certificate, key: holder.key().serialize_pem() }
}

/// A kubeconfig for one cluster, in JSON, which is also YAML.
pub(crate) fn kubeconfig(name: &str, host: &str, token: &str) -> serde_json::Value {
    serde_json::json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": {
            "server": format!("https://{host}:443"),
            "certificate-authority-data": cluster_ca_data(host),
        }}],
        "users": [{"name": name, "user": {"token": token}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cluster_has_its_own_ca_and_keeps_it() {
        assert_eq!(cluster_ca_data("a.example"), cluster_ca_data("a.example"));
        assert_ne!(cluster_ca_data("a.example"), cluster_ca_data("b.example"));
    }
}
