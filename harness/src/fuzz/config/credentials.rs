//! Fake values for those of a provider's settings that say who calls, and where.

use serde_json::Value;

use crate::plugin::schema::Node;

/// The endings of settings' names, and a value for each. Each group is tried together, and the likeliest comes first.
const GROUPS: [&[(&[&str], &str)]; 5] = [
    &[(&["token", "api_key", "apikey", "app_key", "auth"], "provoke-fake-token-000000000000000000000")],
    &[
        (&["url", "endpoint", "address", "addr", "uri", "server"], "https://api.example.com"),
        (&["host", "hostname", "domain"], "api.example.com"),
    ],
    &[
        (&["username", "user", "login"], "provoke"),
        (&["email"], "provoke@example.com"),
        (&["password"], "provoke-fake-password"),
    ],
    &[
        (&["client_id", "access_key", "key_id", "public_key"], "provoke-fake-id"),
        (&["secret", "secret_key"], "provoke-fake-secret"),
    ],
    &[
        (&["tenant_id", "subscription_id"], "00000000-0000-0000-0000-000000000001"),
        (&["key"], "provoke-fake-key"),
    ],
];
/// Words of settings that read a file, start another way of logging in, or concern something beside the API.
const ELSEWHERE: [&str; 15] = [
    "file", "path", "proxy", "oidc", "jwt", "refresh", "session", "security", "tls", "ssh", "cert",
    "private", "msi", "id", "metadata",
];
/// What a provider works in, without which many of its types do nothing.
const OWNERS: [&str; 7] =
    ["owner", "org", "organization", "org_name", "organization_name", "account_id", "subdomain"];

fn texts(schema: &Node) -> impl Iterator<Item = &Node> {
    schema
        .settable()
        .filter(|node| !node.deprecated && node.leaf.as_ref().is_some_and(|kind| kind == "string"))
}

fn value_for(name: &str, group: &[(&[&str], &'static str)]) -> Option<&'static str> {
    group.iter().find_map(|(endings, value)| {
        let before = endings
            .iter()
            .find_map(|it| name.strip_suffix(it).filter(|it| it.is_empty() || it.ends_with('_')))?;
        (!before.split('_').any(|word| ELSEWHERE.contains(&word))).then_some(*value)
    })
}

/// The groups of settings that a schema has, to be added one after another until the provider works. The first may be empty.
pub(crate) fn in_order(schema: &Node) -> Vec<Vec<(&Node, Value)>> {
    let of_group = |group: &[(&[&str], &'static str)]| {
        Vec::from_iter(texts(schema).filter_map(|node| Some((node, value_for(&node.name, group)?.into()))))
    };
    let mut groups = Vec::from_iter(GROUPS.into_iter().map(of_group));
    groups[0].extend(
        texts(schema)
            .filter(|node| OWNERS.contains(&&*node.name))
            .take(1)
            .map(|node| (node, "example".into())),
    );
    let later = groups.split_off(1).into_iter().filter(|group| !group.is_empty());
    groups.into_iter().chain(later).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_comes_before_an_address_and_no_setting_that_leads_elsewhere_is_set() {
        let names = "base_url metadata_host token_file oidc_token proxy_url api_token monkey owner password private_key username";
        let text = |name: &str| Node {
            name: name.into(),
            optional: true,
            leaf: Some("string".into()),
            ..Node::default()
        };
        let schema = Node { children: names.split(' ').map(text).collect(), ..Node::default() };
        let set = in_order(&schema)
            .into_iter()
            .map(|group| Vec::from_iter(group.iter().map(|(it, _)| &*it.name)).join(" "));
        assert_eq!(Vec::from_iter(set), ["api_token owner", "base_url", "password username"]);
    }
}
