//! The etcd that all clusters share, and each cluster's part of it, through etcd's JSON gateway.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use base64::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Servers;
use super::client::Client;
use super::process::{OnSpawn, Process, free_ports};
use crate::base::error::{Context, Error, Result};
use crate::base::http::Request;

/// Keys that a running API server renews by itself, and that a saved point must leave to it.
const HEARTBEATS: [&str; 2] = ["leases/kube-system/apiserver-", "leases/kube-system/kube-apiserver-"];

pub(super) struct Etcd {
    process: Process,
    client: Client,
    url: String,
    stores: AtomicU32,
}

impl Etcd {
    pub async fn start(servers: &Servers, on_spawn: &OnSpawn) -> Result<Self> {
        let [port, peer_port] = free_ports()?;
        let (url, peer) = (format!("http://127.0.0.1:{port}"), format!("http://127.0.0.1:{peer_port}"));
        let args = [
            format!("--data-dir=etcd-{port}"),
            format!("--listen-client-urls={url}"),
            format!("--advertise-client-urls={url}"),
            format!("--listen-peer-urls={peer}"),
            format!("--initial-advertise-peer-urls={peer}"),
            format!("--initial-cluster=default={peer}"),
            "--unsafe-no-fsync".into(),
            // A lone member still waits for an election before it serves.
            "--heartbeat-interval=40".into(),
            "--election-timeout=200".into(),
            // The log since the last snapshot is held in memory.
            "--snapshot-count=2000".into(),
            // A restore is one transaction.
            "--max-txn-ops=100000".into(),
            "--max-request-bytes=67108864".into(),
        ];
        let process = Process::spawn("etcd", &servers.etcd, &args, &servers.dir, on_spawn)?;
        let client = Client::new(port, None);
        let probe = Request::new("POST", "/v3/kv/range", r#"{"key":"AA=="}"#);
        process.ready(|| async { client.send(&probe).await.is_ok_and(|reply| reply.is_success()) }).await?;
        Ok(Self { process, client, url, stores: AtomicU32::new(0) })
    }

    pub async fn stopped(&self) -> Error {
        self.process.stopped().await
    }

    /// An empty part that nothing has used, even if the same host had a cluster before.
    pub fn new_store(self: &Arc<Self>) -> Store {
        let name = format!("cluster-{}", self.stores.fetch_add(1, Ordering::Relaxed));
        Store { etcd: self.clone(), name }
    }

    async fn call(&self, method: &str, body: Value) -> Result<EtcdReply> {
        let request = Request::new("POST", &format!("/v3/kv/{method}"), body.to_string());
        match self.client.send(&request).await {
            Ok(reply) if reply.is_success() => {
                serde_json::from_slice(&reply.body).or_internal("cannot read etcd's reply")
            }
            Ok(reply) => Err(Error::machine(format!(
                "etcd refused a {method}: {}",
                String::from_utf8_lossy(&reply.body)
            ))),
            Err(cause) => Err(self.process.failure(cause.to_string()).await),
        }
    }
}

#[derive(Deserialize)]
struct EtcdReply {
    header: Header,
    #[serde(default)]
    kvs: Vec<Pair>,
}

#[derive(Deserialize)]
struct Header {
    revision: String,
}

#[derive(Deserialize)]
struct Pair {
    key: String,
    #[serde(default)]
    value: Arc<str>,
}

/// A store's keys, without its prefix, and their values in base64.
#[derive(Clone, Default)]
pub(super) struct Contents {
    values: BTreeMap<String, Arc<str>>,
    revision: u64,
}

impl Contents {
    /// The keys to put (with a value) or to delete (without) in order to reach `target`.
    fn changes<'a>(&'a self, target: &'a Self) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        let deleted = self.values.keys().filter(|key| !target.values.contains_key(*key));
        let put = target.values.iter().filter(|&(key, value)| self.values.get(key) != Some(value));
        deleted.map(|key| (&**key, None)).chain(put.map(|(key, value)| (&**key, Some(&**value))))
    }
}

/// One cluster's part of etcd.
pub(super) struct Store {
    etcd: Arc<Etcd>,
    pub name: String,
}

impl Store {
    pub fn url(&self) -> &str {
        &self.etcd.url
    }

    pub fn prefix(&self) -> String {
        format!("/{}/", self.name)
    }

    /// Brings `known`, an earlier reading of this store, up to date. Only new values travel.
    pub async fn refresh(&self, known: &mut Contents) -> Result<()> {
        // `0` is the byte after `/`.
        let (key, end) = (self.encode(""), BASE64_STANDARD.encode(format!("/{}0", self.name)));
        let all = self.etcd.call("range", json!({"key": key, "range_end": end, "keys_only": true})).await?;
        let revision: u64 = all.header.revision.parse().or_internal("cannot read etcd's revision")?;
        let since = known.revision + 1;
        let range = json!({"key": key, "range_end": end, "revision": revision, "min_mod_revision": since});
        let changed = self.etcd.call("range", range).await?;

        let kept = all.kvs.iter().filter_map(|pair| known.values.remove_entry(&self.decode(&pair.key)?));
        let mut values: BTreeMap<_, _> = kept.collect();
        values.extend(changed.kvs.into_iter().filter_map(|pair| Some((self.decode(&pair.key)?, pair.value))));
        *known = Contents { values, revision };
        Ok(())
    }

    /// Makes the store hold `target`. The API server sees ordinary writes, so its informers follow.
    pub async fn rewrite(&self, known: &mut Contents, target: &Contents) -> Result<()> {
        self.refresh(known).await?;
        let operation = |(key, value)| match value {
            Some(value) => json!({"request_put": {"key": self.encode(key), "value": value}}),
            None => json!({"request_delete_range": {"key": self.encode(key)}}),
        };
        let operations: Vec<Value> = known.changes(target).map(operation).collect();
        if !operations.is_empty() {
            self.etcd.call("txn", json!({"success": operations})).await?;
        }
        Ok(())
    }

    fn encode(&self, key: &str) -> String {
        BASE64_STANDARD.encode(self.prefix() + key)
    }

    fn decode(&self, key: &str) -> Option<String> {
        let key = String::from_utf8(BASE64_STANDARD.decode(key).ok()?).ok()?;
        let key = key.strip_prefix(&self.prefix())?;
        (!HEARTBEATS.iter().any(|heartbeat| key.starts_with(heartbeat))).then(|| key.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(pairs: &[(&str, &str)]) -> Contents {
        Contents {
            values: pairs.iter().map(|&(key, value)| (key.into(), value.into())).collect(),
            revision: 1,
        }
    }

    #[test]
    fn a_restore_touches_only_the_keys_that_differ() {
        let now = contents(&[("same", "1"), ("changed", "2"), ("new", "3")]);
        let saved = contents(&[("same", "1"), ("changed", "0"), ("deleted", "4")]);
        let changes: Vec<_> = now.changes(&saved).collect();
        assert_eq!(changes, [("new", None), ("changed", Some("0")), ("deleted", Some("4"))]);
    }
}
