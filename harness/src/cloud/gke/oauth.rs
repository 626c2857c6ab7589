//! Access tokens for service-account keys, refresh tokens and impersonation, and whose they are.

use base64::prelude::*;
use serde_json::{Value, json};

use super::errors::oauth;
use crate::base::http::Reply;
use crate::cloud::records::{Id, Records};
use crate::cloud::route::{Answer, Call, Route, undescribed};

pub(super) const ROUTES: &[Route] = &[
    undescribed("oauth2.token", "POST /token", token),
    undescribed("oauth2.token", "POST /o/oauth2/token", token),
    undescribed("oauth2.token", "POST /oauth2/v4/token", token),
    undescribed(
        "iamcredentials.generateAccessToken",
        "POST /v1/projects/-/serviceAccounts/{account}:generateAccessToken",
        impersonate,
    ),
    undescribed("oauth2.userinfo", "GET /v1/userinfo", userinfo),
    undescribed("oauth2.userinfo", "GET /oauth2/{version}/userinfo", userinfo),
    undescribed("compute.metadata.projectId", "GET /computeMetadata/v1/project/project-id", no_metadata),
    undescribed("compute.metadata.universeDomain", "GET /computeMetadata/v1/universe/{name}", no_metadata),
];

/// A token is this and its owner's address, so that issuing one changes nothing in the cloud.
const TOKEN_PREFIX: &str = "provoke-token-of-";
/// The owner of every token that was not issued for a service-account key.
const USER: &str = "user@example.com";

fn token(_: &mut Records, call: &Call) -> Answer {
    let field = |name| {
        let found = form_urlencoded::parse(&call.request.body).find(|(key, _)| key == name);
        let missing = || oauth(400, "invalid_request", &format!("Missing required parameter: {name}"));
        found.map(|(_, value)| value).ok_or_else(missing)
    };
    let owner = match &*field("grant_type")? {
        "urn:ietf:params:oauth:grant-type:jwt-bearer" => {
            issuer(&field("assertion")?).ok_or_else(|| oauth(400, "invalid_grant", "Invalid JWT."))?
        }
        "refresh_token" => field("refresh_token").map(|_| USER.into())?,
        other => return Err(oauth(400, "unsupported_grant_type", &format!("Invalid grant_type: {other}"))),
    };
    let token = format!("{TOKEN_PREFIX}{owner}");
    Ok(Reply::json(200, &json!({"access_token": token, "expires_in": 3599, "token_type": "Bearer"})))
}

fn impersonate(_: &mut Records, call: &Call) -> Answer {
    let token = format!("{TOKEN_PREFIX}{}", call.segment("account"));
    Ok(Reply::json(200, &json!({"accessToken": token, "expireTime": "2100-01-01T00:00:00Z"})))
}

/// Who a JWT says that it is from. The signature goes unchecked, so that any key will do.
fn issuer(assertion: &str) -> Option<String> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(assertion.split('.').nth(1)?.trim_end_matches('=')).ok()?;
    Some(serde_json::from_slice::<Value>(&claims).ok()?["iss"].as_str()?.into())
}

/// Providers ask even when they have a token. A run is not on a Google machine, so there is nothing to tell.
fn no_metadata(_: &mut Records, _: &Call) -> Answer {
    Err(Reply::text(404, "text/plain", "Not Found"))
}

fn userinfo(_: &mut Records, call: &Call) -> Answer {
    let issued = call.request.header("authorization").and_then(|header| header.split_once(TOKEN_PREFIX));
    let email = issued.map_or(USER, |(_, owner)| owner);
    let subject = Id::of(email).number(18).to_string();
    Ok(Reply::json(200, &json!({"sub": subject, "email": email, "email_verified": true})))
}
