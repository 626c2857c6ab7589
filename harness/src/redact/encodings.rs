//! The disguises in which a secret travels.

use std::io::{Read, Write};
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::*;
use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::bytes::Regex;

const LARGEST: u64 = 64 << 20;
const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A run of base64 in either alphabet, which may be wrapped as PEM and MIME wrap it.
pub(super) static BASE64: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:[A-Za-z0-9+/]{60,76}\r?\n[ \t]*)+[A-Za-z0-9+/]+={0,2}|[A-Za-z0-9+/_-]{6,}={0,2}")
});

pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?-u){text}")).expect("a valid pattern")
}

/// How some bytes were encoded, so that others can be encoded in the same way.
pub(super) struct Packing {
    url_safe: bool,
    padded: bool,
    gzip: bool,
}

impl Packing {
    pub fn unpack(run: &[u8]) -> Option<(Self, Vec<u8>)> {
        let digits: Vec<u8> =
            run.iter().copied().filter(|byte| !byte.is_ascii_whitespace() && *byte != b'=').collect();
        let url_safe = digits.contains(&b'-') || digits.contains(&b'_');
        let engine = if url_safe { BASE64_URL_SAFE_NO_PAD } else { BASE64_STANDARD_NO_PAD };
        let bytes = engine.decode(&digits).ok()?;
        let padded = run.ends_with(b"=") || (!url_safe && digits.len().is_multiple_of(4));
        let unzipped = gunzip(&bytes);
        Some((Self { url_safe, padded, gzip: unzipped.is_some() }, unzipped.unwrap_or(bytes)))
    }

    pub fn pack(&self, bytes: &[u8]) -> Vec<u8> {
        let engine = if self.url_safe { BASE64_URL_SAFE } else { BASE64_STANDARD };
        let text = if self.gzip { engine.encode(gzip(bytes)) } else { engine.encode(bytes) };
        if self.padded { &text } else { text.trim_end_matches('=') }.into()
    }
}

pub(super) fn gunzip(bytes: &[u8]) -> Option<Vec<u8>> {
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return None;
    }
    let mut plain = Vec::new();
    let read = MultiGzDecoder::new(bytes).take(LARGEST).read_to_end(&mut plain);
    // What comes before a cut or before trailing junk can still hold a secret.
    (read.is_ok() || !plain.is_empty()).then_some(plain)
}

pub(super) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("a vector grows")
}

/// The text that `run` holds in base64, if it holds text.
pub(super) fn decoded_text(run: &[u8]) -> Option<String> {
    let text = String::from_utf8(Packing::unpack(run)?.1).ok()?;
    text.chars().all(|it| !it.is_control() || it.is_whitespace()).then_some(text)
}

/// `secret` as it stands in plain text, in JSON or HCL quoted up to three times, in a URL and in XML.
pub(super) fn spellings(secret: &str) -> Vec<String> {
    let quoted = |text: &String| {
        let json = serde_json::Value::from(text.as_str()).to_string();
        Some(json[1..json.len() - 1].to_string())
    };
    let once = quoted(&secret.into()).unwrap_or_default();
    let by_go = once.replace('&', r"\u0026").replace('<', r"\u003c").replace('>', r"\u003e");
    let xml = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut all = vec![
        secret.into(),
        once.replace("${", "$${").replace("%{", "%%{"),
        once.replace('/', r"\/"),
        secret.replace('\'', "''"),
        utf8_percent_encode(secret, UNRESERVED).to_string(),
        form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
        xml.replace('"', "&quot;").replace('\'', "&apos;"),
        xml.replace('"', "&#34;").replace('\'', "&#39;"),
        xml,
    ];
    all.extend([once, by_go].into_iter().flat_map(|text| std::iter::successors(Some(text), quoted).take(3)));
    all.sort();
    all.dedup();
    all
}

/// The base64 digits that depend on `secret` alone, at each of the three places where it may begin. They
/// give it away in a run that cannot be decoded, because a log has cut or wrapped it.
pub(super) fn base64_cores(secret: &str) -> Vec<String> {
    let core = |skip: usize| {
        let rest = secret.as_bytes().get(skip..).unwrap_or_default();
        BASE64_STANDARD.encode(&rest[..rest.len() / 3 * 3])
    };
    (0..3).map(core).filter(|core| core.len() >= 12).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_member_of_a_gzip_file_is_read() {
        assert_eq!(gunzip(&[gzip(b"a"), gzip(b"b"), b"junk".into()].concat()).unwrap(), b"ab");
    }
}
