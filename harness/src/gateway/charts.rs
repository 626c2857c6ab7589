//! The chart repositories that were fetched before the run.

use std::net::Ipv4Addr;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::base::http::{Reply, Request};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Repository {
    pub url: String,
    /// Each file by its URL, or why there are none.
    pub files: Result<Vec<(String, PathBuf)>, String>,
}

/// The host, the port and the path, which are all that a request and a configuration's URL have in common.
fn place(url: &str) -> String {
    let place =
        |url: Url| Some(format!("{}:{}{}", url.host_str()?, url.port_or_known_default()?, url.path()));
    Url::parse(url).ok().and_then(place).unwrap_or_default()
}

impl Repository {
    /// Where its clients connect. `of_names` is the address that every name resolves to.
    pub(super) fn address(&self, of_names: Ipv4Addr) -> Option<(Ipv4Addr, u16)> {
        let url = Url::parse(&self.url).ok()?;
        let address = match url.host()? {
            Host::Domain("localhost") => Ipv4Addr::LOCALHOST,
            Host::Domain(_) => of_names,
            Host::Ipv4(address) if address.is_loopback() => address,
            _ => return None,
        };
        Some((address, url.port_or_known_default()?))
    }

    /// Whether the request is for its index or for an archive in it.
    pub(super) fn is_asked(&self, request: &Request) -> bool {
        ["/index.yaml", ".tgz"].iter().any(|ending| request.path.ends_with(ending))
            && place(&request.url()).starts_with(&place(&self.url))
    }

    pub(super) fn reply(&self, request: &Request) -> Option<Reply> {
        let asked = place(&request.url());
        let (_, file) = self.files.iter().flatten().find(|(url, _)| place(url) == asked)?;
        Some(Reply::text(200, "application/octet-stream", std::fs::read(file).ok()?))
    }

    pub(super) fn failure(&self) -> Option<String> {
        let why = self.files.as_ref().err()?;
        Some(format!("The charts at {} could not be fetched beforehand: {why}", place(&self.url)))
    }
}
