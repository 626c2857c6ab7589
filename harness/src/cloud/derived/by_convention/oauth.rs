//! OAuth's token endpoints, which give anybody a token.

use base64::prelude::*;
use serde_json::json;

use crate::base::http::{Reply, Request};

/// The virtual clock soon passes any usual lifetime, and a client would then ask again in the middle of some call.
const LIFETIME: u64 = 2_000_000_000;
const NOBODY: &str = "00000000-0000-0000-0000-000000000004";

/// The token is a JWT with no signature, since some clients read their own identity from its claims.
pub(crate) fn reply(request: &Request) -> Option<Reply> {
    let body = String::from_utf8_lossy(&request.body);
    let is_at_an_endpoint =
        request.path.trim_end_matches('/').ends_with("token") || request.path.contains("/oauth");
    let names_a_grant = body.contains("grant_type") || request.param("grant_type").is_some();
    if request.method != "POST" || !is_at_an_endpoint || !names_a_grant {
        return None;
    }
    let client =
        form_urlencoded::parse(body.as_bytes()).find(|(name, _)| name == "client_id").map(|(_, id)| id);
    // Microsoft's endpoint starts with the tenant.
    let tenant = request.path.split('/').nth(1).filter(|it| it.len() == NOBODY.len()).unwrap_or(NOBODY);
    let claims = json!({"sub": NOBODY, "oid": NOBODY, "tid": tenant, "appid": client, "exp": 2 * LIFETIME});
    let [head, claims] =
        [json!({"alg": "none"}), claims].map(|it| BASE64_URL_SAFE_NO_PAD.encode(it.to_string()));
    let token = format!("{head}.{claims}.provoke0");
    Some(Reply::json(200, &json!({"token_type": "Bearer", "expires_in": LIFETIME, "access_token": token})))
}
