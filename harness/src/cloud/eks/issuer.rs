//! A cluster's OpenID Connect issuer. Most clients call it only to see its certificate.

use serde_json::json;

use crate::base::http::{Reply, Request, glob};

pub(crate) const OPERATION: &str = "oidc.GetIssuer";

/// `None` if the request is for another host.
pub(crate) fn reply(request: &Request) -> Option<Reply> {
    let is_own = glob("oidc.eks.*.amazonaws.com", request.host());
    let (id, rest) = request
        .path
        .strip_prefix("/id/")
        .filter(|_| is_own)
        .map(|it| it.split_once('/').unwrap_or((it, "")))?;
    let issuer = format!("{}/id/{id}", request.origin);
    let document = match rest {
        "keys" => json!({"keys": []}),
        _ => json!({
            "issuer": issuer,
            "jwks_uri": format!("{issuer}/keys"),
            "response_types_supported": ["id_token"],
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["RS256"],
        }),
    };
    Some(Reply::json(200, &document))
}
