//! A running API server, spoken to as its administrator.

use serde_json::Value;

use super::client::{Client, finish};
use super::process::Process;
use super::{Served, wire};
use crate::base::error::Result;
use crate::base::http::{Reply, Request};

pub(super) struct Api {
    pub process: Process,
    pub client: Client,
    pub version: String,
    /// 34 for Kubernetes 1.34.
    pub minor: u32,
}

impl Api {
    pub async fn send(&self, request: &Request) -> Result<Reply> {
        match self.client.send(&wire::as_admin(request)).await {
            Ok(reply) => Ok(reply),
            Err(cause) => Err(self.process.failure(cause.to_string()).await),
        }
    }

    pub async fn watch(&self, request: &Request) -> Result<Served> {
        let served = match self.client.open(&wire::as_admin(request)).await {
            Ok((head, body)) if head.is_success() => Ok(Served::Stream { head, body }),
            Ok((head, body)) => finish(head, body).await.map(Served::Whole),
            Err(cause) => Err(cause),
        };
        match served {
            Ok(served) => Ok(served),
            Err(cause) => Err(self.process.failure(cause.to_string()).await),
        }
    }

    /// Whether the server is up and serves `path`.
    pub async fn has(&self, path: &str) -> bool {
        let request = wire::as_admin(&Request::new("GET", path, ""));
        self.client.send(&request).await.is_ok_and(|reply| reply.is_success())
    }

    /// Makes a controller's request, and returns the status and the body. A refusal is no error, since
    /// the user's own policies can refuse a real controller too, but it goes into the server's log.
    pub async fn call(&self, method: &str, path: &str, body: &Value) -> Result<(u16, Value)> {
        let mut request =
            Request::new(method, path, if body.is_null() { String::new() } else { body.to_string() });
        let content_type =
            if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        request.headers.push(("content-type".into(), content_type.into()));
        request.headers.push(("user-agent".into(), "kube-controller-manager".into()));
        let reply = self.send(&request).await?;
        let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        if !reply.is_success() && reply.status != 404 {
            self.process.note(format_args!("{method} {path} got {}: {}", reply.status, body["message"]));
        }
        Ok((reply.status, body))
    }
}
