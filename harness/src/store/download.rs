//! Fetches a URL, with the system's trust roots and proxy settings.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Seek};
use std::sync::OnceLock;
use std::time::Duration;

use indicatif::ProgressBar;
use ureq::Agent;
use ureq::config::ConfigBuilder;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::typestate::{RequestScope, WithoutBody};

use super::cache::{self, Cache};
use super::digest;
use super::search::Failure;

const ATTEMPTS: u32 = 3;
/// Terraform's list of versions is the largest document, at a few megabytes.
const DOCUMENT_LIMIT: u64 = 64 << 20;
const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
/// A caching mirror may fetch a whole package before it sends the first byte.
pub(super) const READ_PATIENCE: Duration = Duration::from_secs(120);

pub(super) struct Client {
    /// Made on first use, so that a warm run reads no certificates.
    agent: OnceLock<Agent>,
    retry_pause: Duration,
}

/// Why one attempt failed.
#[derive(Debug, thiserror::Error)]
pub(super) enum Setback {
    #[error("the server cannot be reached ({0})")]
    Unreachable(ureq::Error),
    #[error("{0}")]
    Passing(String),
    #[error("{0}")]
    Lasting(String),
    #[error("{0}")]
    Disk(io::Error),
}

impl Client {
    pub(super) fn new(retry_pause: Duration) -> Self {
        Self { agent: OnceLock::new(), retry_pause }
    }

    /// Downloads `url` to a file with no name, which is returned only if it is whole and has that `sha256`.
    pub(super) fn download(
        &self,
        url: &str,
        sha256: Option<&str>,
        cache: &Cache,
        bar: &ProgressBar,
    ) -> Result<File, Failure> {
        let mut attempt = 1;
        loop {
            let file = cache.unnamed_file()?;
            match self.attempt(url, sha256, &file, bar) {
                Ok(()) => return Ok(file),
                Err(Setback::Disk(cause)) => return Err(cache.error(&cause).into()),
                Err(Setback::Lasting(why)) => return Err(Failure::Unavailable(why)),
                Err(why) if attempt == ATTEMPTS => {
                    return Err(Failure::Unavailable(format!("{why}, in {ATTEMPTS} attempts")));
                }
                Err(Setback::Passing(_) | Setback::Unreachable(_)) => self.pause_after(attempt),
            }
            attempt += 1;
        }
    }

    /// A document that fits in memory. A server that cannot be reached, or is silent for `patience`, gets
    /// no second attempt, so that it costs little.
    pub(super) fn document(&self, url: &str, patience: Duration) -> Result<Vec<u8>, Setback> {
        let read = || {
            let request = self.request(url).timeout_per_read(Some(patience));
            let mut body = request.build().call().map_err(setback)?.into_body();
            body.with_config().limit(DOCUMENT_LIMIT).read_to_vec().map_err(|cause| cut_short(&cause))
        };
        for attempt in 1..ATTEMPTS {
            match read() {
                Err(Setback::Passing(_)) => self.pause_after(attempt),
                result => return result,
            }
        }
        read()
    }

    fn pause_after(&self, attempt: u32) {
        std::thread::sleep(self.retry_pause * 2_u32.pow(attempt - 1));
    }

    fn attempt(
        &self,
        url: &str,
        sha256: Option<&str>,
        mut file: &File,
        bar: &ProgressBar,
    ) -> Result<(), Setback> {
        bar.set_position(0);
        let body = self.get(url, None).map_err(setback)?.into_body();
        let actual = digest::copy(bar.wrap_read(body.into_reader()), file)
            .map_err(|cause| if cache::is_full(&cause) { Setback::Disk(cause) } else { cut_short(&cause) })?;
        match sha256 {
            Some(expected) if !expected.eq_ignore_ascii_case(&actual) => Err(Setback::Passing(format!(
                "the download is corrupt (its SHA-256 is {actual}, and the published one is {expected})"
            ))),
            _ => file.rewind().map_err(Setback::Disk),
        }
    }

    /// Why `url` cannot be downloaded, if it cannot. Its body is not read.
    pub(super) fn obstacle(&self, url: &str) -> Option<String> {
        Some(setback(self.get(url, Some(3 * CONNECT_PATIENCE)).err()?).to_string())
    }

    /// A small JSON document, if it arrives within `patience`.
    pub(super) fn json(&self, url: &str, patience: Duration) -> Option<serde_json::Value> {
        serde_json::from_slice(&self.get(url, Some(patience)).ok()?.body_mut().read_to_vec().ok()?).ok()
    }

    fn get(&self, url: &str, patience: Option<Duration>) -> Result<http::Response<ureq::Body>, ureq::Error> {
        self.request(url).timeout_global(patience).build().call()
    }

    fn request(&self, url: &str) -> ConfigBuilder<RequestScope<WithoutBody>> {
        let request = self.agent().get(url).config();
        // A proxy cannot reach a mirror on this machine.
        let is_local = url
            .parse::<http::Uri>()
            .is_ok_and(|uri| matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]")));
        if is_local { request.proxy(None) } else { request }
    }

    fn agent(&self) -> &Agent {
        self.agent.get_or_init(|| {
            let system = rustls_native_certs::load_native_certs().certs;
            let roots: Vec<_> = system.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
            let tls = TlsConfig::builder()
                .root_certs(RootCerts::new_with_certs(&roots))
                .unversioned_rustls_crypto_provider(crate::base::http::tls_crypto());
            Agent::config_builder()
                .tls_config(tls.build())
                .user_agent(concat!("provoke/", env!("CARGO_PKG_VERSION")))
                .timeout_resolve(Some(CONNECT_PATIENCE))
                .timeout_connect(Some(CONNECT_PATIENCE))
                .timeout_per_read(Some(READ_PATIENCE))
                .build()
                .new_agent()
        })
    }
}

fn cut_short(cause: &impl Display) -> Setback {
    Setback::Passing(format!("the download was cut short ({cause})"))
}

fn setback(error: ureq::Error) -> Setback {
    use ureq::Error::{ConnectionFailed, HostNotFound, Io, Protocol, StatusCode, Timeout};
    match error {
        StatusCode(status @ (408 | 429 | 500..)) => Setback::Passing(format!("the server answered {status}")),
        StatusCode(status) => Setback::Lasting(format!("the server answered {status}")),
        Io(_) | Timeout(_) | HostNotFound | ConnectionFailed | Protocol(_) => Setback::Unreachable(error),
        _ => Setback::Lasting(format!("the request failed ({error})")),
    }
}
