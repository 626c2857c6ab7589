//! What every namespace starts with, and the tokens of service accounts.

use base64::prelude::*;
use serde_json::{Value, json};

use super::{Control, Id, Result, items, suffix, text};
use crate::cloud::kube::ledger::ACCOUNT_UID;
use crate::cloud::pki;

const ACCOUNT_NAME: &str = "kubernetes.io/service-account.name";
const TOKEN_TYPE: &str = "kubernetes.io/service-account-token";

/// From this minor version on, a service account gets no Secret unless someone asks for one.
const TOKENS_ON_REQUEST: u32 = 24;

pub(super) async fn furnish(control: &mut Control<'_>, namespace: &str) -> Result<()> {
    let root = json!({"data": {"ca.crt": pki::cluster_ca(control.host).pem()}});
    for (resource, name, object) in
        [("serviceaccounts", "default", json!({})), ("configmaps", "kube-root-ca.crt", root)]
    {
        let id = Id::core(resource, Some(namespace), name);
        if control.ledger.get(&id).is_none() {
            control.create(&id, object).await?;
        }
    }
    Ok(())
}

pub(super) async fn add_token(control: &mut Control<'_>, id: &Id, account: &Value) -> Result<()> {
    if control.api.minor >= TOKENS_ON_REQUEST {
        return Ok(());
    }
    let name = format!("{}-token-{}", id.name, suffix(&id.key(), 5));
    let secret = Id::core("secrets", id.namespace.as_deref(), &name);
    if control.ledger.get(&secret).is_none() {
        let annotations = json!({ACCOUNT_NAME: id.name, ACCOUNT_UID: account["metadata"]["uid"]});
        let data = token_data(control.host, id);
        control
            .create(
                &secret,
                json!({"metadata": {"annotations": annotations}, "type": TOKEN_TYPE, "data": data}),
            )
            .await?;
    }
    let mut secrets = items(&account["secrets"]).to_vec();
    if !secrets.iter().any(|secret| secret["name"] == *name) {
        secrets.push(json!({"name": name}));
        control.patch(id, json!({"secrets": secrets})).await?;
    }
    Ok(())
}

pub(super) async fn fill_token(control: &mut Control<'_>, id: &Id, secret: &Value) -> Result<()> {
    if secret["type"] != TOKEN_TYPE || !text(&secret["data"]["token"]).is_empty() {
        return Ok(());
    }
    let name = text(&secret["metadata"]["annotations"][ACCOUNT_NAME]);
    let account = Id::core("serviceaccounts", id.namespace.as_deref(), name);
    let annotations = json!({ACCOUNT_UID: control.ledger.get(&account).map(|entry| &entry.uid)});
    control
        .patch(
            id,
            json!({"metadata": {"annotations": annotations}, "data": token_data(control.host, &account)}),
        )
        .await
}

/// The token has the form of a JWT and no valid signature: provoke accepts any.
fn token_data(host: &str, account: &Id) -> Value {
    let namespace = account.namespace.as_deref().unwrap_or_default();
    let subject = format!("system:serviceaccount:{namespace}:{}", account.name);
    let claims = json!({"iss": "kubernetes/serviceaccount", "sub": subject}).to_string();
    let token = [r#"{"alg":"RS256"}"#, &claims, "provoke"].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part));
    json!({
        "ca.crt": pki::cluster_ca_data(host),
        "namespace": BASE64_STANDARD.encode(namespace),
        "token": BASE64_STANDARD.encode(token.join(".")),
    })
}
