//! Moves recorded hosts into the sandbox, which has no route to a real address and no real CA's key.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;
use std::sync::LazyLock;

use base64::prelude::*;
use regex::{Captures, Regex};

use crate::cloud::pki;
use crate::gateway::CLUSTER_HOST;
use crate::gateway::recording::is_with_cluster;
use crate::trace::Exchange;

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(://|")([0-9]{1,3}(?:\.[0-9]{1,3}){3})(["/:\s]|$)"#).expect("valid"));
/// A certificate in base64, after a name that says it is a CA's.
static CA: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?i:certificate.?authority|ca.?cert|ca.?data)[^,]{0,120}?";
    Regex::new(&format!("({name})LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t[A-Za-z0-9+/]*=*")).expect("valid")
});
/// Long enough to be a kubeconfig.
static BASE64: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Za-z0-9+/]{400,}=*").expect("valid"));

pub(super) struct Relocation {
    addresses: BTreeSet<String>,
    /// The CA that signs for every recorded host, if any of them is a cluster.
    ca_data: Option<String>,
}

impl Relocation {
    pub fn new(exchanges: &[Exchange]) -> Self {
        let is_outside = |host: &&str| host.parse::<Ipv4Addr>().is_ok_and(|address| !address.is_loopback());
        let hosts = exchanges.iter().map(|exchange| exchange.request.host());
        Self {
            addresses: hosts.filter(is_outside).map(String::from).collect(),
            ca_data: exchanges.iter().any(is_with_cluster).then(|| pki::cluster_ca_data(CLUSTER_HOST)),
        }
    }

    pub fn has_cluster(&self) -> bool {
        self.ca_data.is_some()
    }

    /// What is not text stays as it is.
    pub fn bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let Ok(text) = str::from_utf8(bytes) else { return bytes.into() };
        let in_kubeconfig = |run: &Captures| {
            let plain = BASE64_STANDARD.decode(&run[0]).ok().and_then(|plain| String::from_utf8(plain).ok());
            let kubeconfig = plain.filter(|plain| plain.contains("certificate-authority-data"));
            kubeconfig.map_or_else(|| run[0].to_string(), |plain| BASE64_STANDARD.encode(self.text(&plain)))
        };
        if self.has_cluster() { self.text(&BASE64.replace_all(text, in_kubeconfig)) } else { self.text(text) }
            .into()
    }

    pub fn text(&self, text: &str) -> String {
        let text = ADDRESS.replace_all(text, |found: &Captures| {
            // A block of addresses is no host.
            let is_host = self.addresses.contains(&found[2]) && (&found[1], &found[3]) != ("\"", "/");
            let name = || format!("{}ip-{}.provoke.test{}", &found[1], found[2].replace('.', "-"), &found[3]);
            if is_host { name() } else { found[0].into() }
        });
        match &self.ca_data {
            Some(data) => CA.replace_all(&text, |found: &Captures| format!("{}{data}", &found[1])).into(),
            None => text.into(),
        }
    }

    pub fn exchange(&self, Exchange { request, reply, .. }: &mut Exchange) {
        request.origin = self.text(&request.origin);
        if let Some(reply) = reply {
            reply.body = self.bytes(&reply.body).into();
            for (_, value) in &mut reply.headers {
                *value = self.text(value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::base::http::{Reply, Request};

    #[test]
    fn a_cluster_at_an_address_gets_a_name_and_the_sandboxs_ca() {
        let relocation = Relocation::new(&[Exchange {
            request: Request::new("GET", "https://203.0.113.7/api/v1/nodes", ""),
            reply: Some(Reply::json(200, &json!({"apiVersion": "v1"}))),
            ..Exchange::default()
        }]);
        let other = pki::cluster_ca_data("other");
        let state = |host: &str, ca: &str| {
            let kubeconfig = format!("server: https://{host}:443\ncertificate-authority-data: {ca}\n");
            json!({
                "endpoint": host, "range": "203.0.113.7/32", "peer": "203.0.113.8", "certificate": other,
                "certificate_authority": [{"data": ca}], "kubeconfig": BASE64_STANDARD.encode(kubeconfig),
            })
        };
        let moved = relocation.bytes(format!("{:#}", state("203.0.113.7", &other)).as_bytes());
        let expected = state("ip-203-0-113-7.provoke.test", &pki::cluster_ca_data(CLUSTER_HOST));
        assert_eq!(serde_json::from_slice::<Value>(&moved).unwrap(), expected);
    }
}
