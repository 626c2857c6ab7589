//! OIDC identity provider configurations. They come and go through updates of their cluster.

use serde_json::{Value, json};

use super::cluster::CLUSTER;
use super::kind::Kind;
use super::protocol::{body, invalid, ok, only, page, required, text};
use super::update;
use crate::base::http::Reply;
use crate::cloud::records::{Outcome, Records, with_defaults};
use crate::cloud::route::{Answer, Call, Route, route};

pub(super) static CONFIG: Kind = Kind {
    noun: "identity provider config",
    parent: Some(&CLUSTER),
    collection: "identity-provider-configs",
    wrapper: "identityProviderConfig",
    name: "identityProviderConfigName",
    arn: "identityProviderConfigArn",
    resource_type: "aws_eks_identity_provider_config",
    separator: ":",
    name_attribute: None,
};

pub(super) const ROUTES: &[Route] = &[
    route("eks.AssociateIdentityProviderConfig", associate),
    route("eks.DescribeIdentityProviderConfig", |records, call| {
        let sent = body(call)?;
        let config = CONFIG.poll(records, call, required(&sent[CONFIG.wrapper], "name")?)?;
        CONFIG.reply(&json!({"oidc": config}))
    }),
    route("eks.ListIdentityProviderConfigs", |records, call| {
        let all =
            CONFIG.all(records, call)?.map(|config| json!({"type": "oidc", "name": config[CONFIG.name]}));
        ok(page(call, "identityProviderConfigs", all)?)
    }),
    route("eks.DisassociateIdentityProviderConfig", disassociate),
];

fn associate(records: &mut Records, call: &Call) -> Answer {
    let sent = body(call)?;
    let name = required(&sent["oidc"], CONFIG.name)?;
    required(&sent["oidc"], "clientId")?;
    if !text(&sent["oidc"]["issuerUrl"]).starts_with("https://") {
        return Err(invalid("issuerUrl must begin with https://"));
    }
    let kept = with_defaults(only(&sent, &["tags", "clientRequestToken"]), &sent["oidc"]);
    let added = |id| {
        let arn = CONFIG.arn(call, "identityproviderconfig", &format!("oidc/{name}"), id);
        (json!({CONFIG.arn: arn}), Value::Null)
    };
    let config = CONFIG.create(records, call, name, &kept, added)?;
    let active = |key| Outcome::Patch(key, json!({"status": "ACTIVE"}));
    let update = change(records, call, name, "AssociateIdentityProviderConfig", "CREATING", active)?;
    ok(json!({"update": update, "tags": config["tags"]}))
}

fn disassociate(records: &mut Records, call: &Call) -> Answer {
    let sent = body(call)?;
    let name = required(&sent[CONFIG.wrapper], "name")?;
    let update =
        change(records, call, name, "DisassociateIdentityProviderConfig", "DELETING", Outcome::Remove)?;
    ok(json!({"update": update}))
}

fn change(
    records: &mut Records,
    call: &Call,
    name: &str,
    update_type: &str,
    meanwhile: &str,
    outcome: fn(String) -> Outcome,
) -> Result<Value, Reply> {
    let (cluster, key) = (CLUSTER.find(records, call)?.0, CONFIG.find_named(records, call, name)?.0);
    let config = json!([{"type": "oidc", "name": name}]).to_string();
    let params = vec![json!({"type": "IdentityProviderConfig", "value": config})];
    let update = update::record(records, &cluster, &key, update_type, params, outcome(key.clone()));
    records.patch(&key, &json!({"status": meanwhile}));
    Ok(update)
}
