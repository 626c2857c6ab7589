//! Approved certificate signing requests are issued by the cluster's CA.

use base64::prelude::*;
use rcgen::{CertificateParams, DistinguishedName, DnType, PublicKeyData, SignatureAlgorithm};
use serde_json::{Value, json};

use super::{Control, Id, Result, explained, has_condition, items, text};
use crate::cloud::pki;

pub(super) async fn issue(control: &Control<'_>, id: &Id, request: &Value) -> Result<()> {
    let answered = request["status"]["certificate"].is_string() || has_condition(request, "Failed", "True");
    if answered || !has_condition(request, "Approved", "True") {
        return Ok(());
    }
    let status = match sign(control.host, text(&request["spec"]["request"])) {
        Some(certificate) => json!({"certificate": BASE64_STANDARD.encode(certificate)}),
        None => {
            let failed =
                explained("Failed", "SignerValidationFailure", "provoke cannot sign this kind of key");
            json!({"conditions": ([items(&request["status"]["conditions"]), &[failed]].concat())})
        }
    };
    control.set_status(id, status).await
}

struct PublicKey<'a>(&'a [u8], &'static SignatureAlgorithm);

impl PublicKeyData for PublicKey<'_> {
    fn der_bytes(&self) -> &[u8] {
        self.0
    }

    fn algorithm(&self) -> &'static SignatureAlgorithm {
        self.1
    }
}

/// A certificate for the subject and the key of a PKCS #10 request, which is PEM in base64.
fn sign(host: &str, request: &str) -> Option<String> {
    let pem = String::from_utf8(BASE64_STANDARD.decode(request).ok()?).ok()?;
    let der =
        BASE64_STANDARD.decode(pem.split("-----").nth(2)?.split_whitespace().collect::<String>()).ok()?;
    let info = elements(elements(&der).next()?).next()?;
    let [_version, subject, key, ..] = elements(info).collect::<Vec<_>>()[..] else { return None };

    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    for attribute in elements(subject).flat_map(elements) {
        // The attributes of X.520, such as the common name, are those under 2.5.4.
        if let [&[0x55, 4, kind], value] = elements(attribute).collect::<Vec<_>>()[..] {
            params
                .distinguished_name
                .push(DnType::from_oid(&[2, 5, 4, kind.into()]), str::from_utf8(value).ok()?);
        }
    }
    // A bit string starts with its count of unused bits. The length of the rest tells the algorithms apart.
    let key = elements(key).nth(1)?.get(1..)?;
    let algorithm = match key.len() {
        32 => &rcgen::PKCS_ED25519,
        65 => &rcgen::PKCS_ECDSA_P256_SHA256,
        97 => &rcgen::PKCS_ECDSA_P384_SHA384,
        134.. => &rcgen::PKCS_RSA_SHA256,
        _ => return None,
    };
    Some(params.signed_by(&PublicKey(key, algorithm), &pki::cluster_ca(host)).ok()?.pem())
}

/// The contents of each DER element in `der`, up to the first that is malformed.
fn elements(mut der: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = match *der {
            [_, length, ref rest @ ..] if length < 0x80 => (length.into(), rest),
            [_, 0x81, length, ref rest @ ..] => (length.into(), rest),
            [_, 0x82, high, low, ref rest @ ..] => (u16::from_be_bytes([high, low]).into(), rest),
            _ => return None,
        };
        let contents;
        (contents, der) = rest.split_at_checked(length)?;
        Some(contents)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_certificate_carries_the_requests_name_and_key() {
        let key = rcgen::KeyPair::generate().unwrap();
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "operator");
        let request = params.serialize_request(&key).unwrap().pem().unwrap();
        let pem = sign("a.example", &BASE64_STANDARD.encode(request)).unwrap();
        let der = BASE64_STANDARD.decode(pem.split("-----").nth(2).unwrap().replace('\n', "")).unwrap();
        for part in [b"operator".as_slice(), &key.subject_public_key_info()] {
            assert!(der.windows(part.len()).any(|window| window == part));
        }
    }

    #[test]
    fn a_malformed_request_is_not_signed() {
        for pem in ["", "-----BEGIN X-----\nMIIB\n-----END X-----"] {
            assert_eq!(sign("a.example", &BASE64_STANDARD.encode(pem)), None);
        }
    }
}
