//! Makes a certificate for each host that a client asks for.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use rcgen::{CertificateParams, ExtendedKeyUsagePurpose, KeyPair};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::server::NoClientAuth;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{DigitallySignedStruct, DistinguishedName, ServerConfig, SignatureScheme};

use crate::base::error::{Context, Result};
use crate::cloud::pki::{self, Authority};

pub(super) struct Certificates {
    /// New for each gateway, so that trusting it once trusts nobody later.
    authority: Authority,
    key: KeyPair,
    issued: Mutex<HashMap<(String, bool), Arc<ServerConfig>>>,
}

impl Certificates {
    /// A recording's hosts all have the CA of the sandbox's own cluster, because a recorded reply or state can
    /// name only a CA that is the same on every run.
    pub fn new(is_recording: bool) -> Result<Self> {
        // The default curve takes many times as long for each handshake.
        let key = || KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).or_internal("cannot make a key");
        let authority = if is_recording {
            pki::cluster_ca(super::CLUSTER_HOST)
        } else {
            pki::authority("provoke", key()?)
        };
        Ok(Self { authority, key: key()?, issued: Mutex::default() })
    }

    pub fn authority(&self) -> String {
        self.authority.pem()
    }

    /// A cluster's certificate comes from its own CA.
    pub fn config(&self, host: &str, is_cluster: bool) -> Option<Arc<ServerConfig>> {
        let mut issued = self.issued.lock().ok()?;
        if let Some(config) = issued.get(&(host.into(), is_cluster)) {
            return Some(config.clone());
        }
        let mut params = CertificateParams::new([host.into()]).ok()?;
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        let own = is_cluster.then(|| pki::cluster_ca(host));
        let certificate = params.signed_by(&self.key, own.as_ref().unwrap_or(&self.authority)).ok()?;
        let key = PrivateKeyDer::Pkcs8(self.key.serialize_der().into());
        // P-384 is far slower than the other key exchanges, of which every client has one.
        let mut crypto = Arc::unwrap_or_clone(crate::base::http::tls_crypto());
        crypto.kx_groups.retain(|group| group.name() != rustls::NamedGroup::secp384r1);
        let clients: Arc<dyn ClientCertVerifier> = match is_cluster {
            true => Arc::new(AnyClient(crypto.signature_verification_algorithms)),
            false => Arc::new(NoClientAuth),
        };
        let mut config = ServerConfig::builder_with_provider(crypto.into())
            .with_safe_default_protocol_versions()
            .and_then(|builder| {
                builder.with_client_cert_verifier(clients).with_single_cert(vec![certificate.into()], key)
            })
            .ok()?;
        config.send_tls13_tickets = 0;
        Some(issued.entry((host.into(), is_cluster)).or_insert(config.into()).clone())
    }
}

/// A cluster takes any certificate whose key the client has, as it takes any token.
#[derive(Debug)]
struct AnyClient(WebPkiSupportedAlgorithms);

impl ClientCertVerifier for AnyClient {
    fn client_auth_mandatory(&self) -> bool {
        false
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
