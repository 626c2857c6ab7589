//! Strings in the format that a refusal asks for.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::pattern::{LONGEST, sample};
use crate::base::profile::AZURE_SUBSCRIPTION;

/// An ed25519 key whose bytes are all zero.
const SSH_KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";

/// How refusals speak of a format, in lower case, and strings that have it.
const NAMED: [(&[&str], &[&str]); 36] = [
    (
        &["valid arn", "an arn", "arn:"],
        &["arn:aws:iam::123456789012:role/example", "arn:aws:kms:us-east-1:123456789012:key/example"],
    ),
    (&["json"], &["{}", "[]", r#"{"Version":"2012-10-17","Statement":[]}"#]),
    (&["yaml"], &["{}"]),
    (&["uuid", "guid", "key id"], &["12345678-1234-4234-8234-123456789012"]),
    (&["account id", "12 digits"], &["123456789012"]),
    (&["cidr"], &["10.8.0.0/20", "10.8.0.0/28", "2001:db8::/56", "169.254.100.0/29"]),
    (&["ipv6"], &["2001:db8::1"]),
    (&["ipv4", "ip address", "valid ip"], &["10.8.0.1", "224.0.0.1"]),
    (&["mac address"], &["02:00:00:00:00:01"]),
    (&["rfc3339", "rfc 3339", "timestamp", "parsing time"], &["2030-01-01T00:00:00Z", "2030-01-01", "03:00"]),
    (&["iso8601", "iso 8601", "period mark"], &["PT1H", "P1D", "2030-01-01T00:00:00Z"]),
    (&["start with 'r/'"], &["R/2030-01-01T00:00:00+00:00/P1W"]),
    (&["hhmm"], &["0300"]),
    (&["`x.y`"], &["1.0"]),
    (&["ssh2 public key", "ssh public key"], &[SSH_KEY]),
    (&["password"], &["Fake-Passw0rd-1234"]),
    (&["management group id"], &["/providers/Microsoft.Management/managementGroups/example"]),
    (&["policy definition id"], &["/providers/Microsoft.Authorization/policyDefinitions/example"]),
    (
        &["policy assignment id"],
        &[
            "/providers/Microsoft.Management/managementGroups/example/providers/Microsoft.Authorization/policyAssignments/example",
        ],
    ),
    (
        &["2 or 3 path segments", "key vault nested", "versionless"],
        &[
            "https://example.vault.azure.net/keys/example/0123456789abcdef0123456789abcdef",
            "https://example.vault.azure.net/keys/example",
            "https://example.vault.azure.net/secrets/example/0123456789abcdef0123456789abcdef",
            "https://example.vault.azure.net/secrets/example",
        ],
    ),
    (
        &["core.windows.net"],
        &["https://example.blob.core.windows.net/example", "https://example.file.core.windows.net/example"],
    ),
    (&["ddd:hh24"], &["sun:03:00-sun:05:00"]),
    (&["hh24:mi", "hh:mm"], &["03:00", "03:00-05:00", "03:00:00"]),
    (&["duration"], &["60s", "1h", "P1D"]),
    (&["base64", "base-64"], &["ZXhhbXBsZQ=="]),
    (&["url", "uri", "a host", "https"], &["https://example.com", "s3://example/key"]),
    (&["email", "e-mail"], &["example@example.com"]),
    (&["region"], &["us-east-1", "us-east-1_example"]),
    (&["domain", "hostname", "fully qualified", "principal"], &["example.com"]),
    (&["phone"], &["+15555550100"]),
    (&["3166", "country"], &["US"]),
    (&["double colons"], &["Example::Example::Example"]),
    (&["version"], &["1.0.0", "1"]),
    (&["hexadecimal", "0-9 and a-f"], &["0123456789abcdef"]),
    (&["cron"], &["cron(0 3 * * ? *)", "0 3 * * *"]),
    (&["integer", "number", "float", "digit", "strconv"], &["1", "100", "64512"]),
];

/// The likeliest come first. `refused` is the string that has earned the refusal.
pub(super) fn asked_for(refusal: &str, refused: &str) -> Vec<String> {
    static AFFIX: LazyLock<Regex> = LazyLock::new(|| {
        let lead = r"(?:(end)|begin|start|prefix)(?:s|ing|ed)? (?:with|in) (?:a |the )?(?:prefix )?|match ";
        Regex::new(&format!(r#"(?i)(?:{lead})(?:['"`]([\w./:-]+)['"`]|(\w+[-/:]))"#)).expect("valid")
    });
    static EXAMPLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)(?:e\.g\.|i\.e\.|for example|such as|format(?: of)?)[,:]? ['"`]?([\w/:.@-]*[\d/:.-][\w/:.@-]*\w)"#)
            .expect("valid")
    });
    if refusal.is_empty() {
        return Vec::new();
    }
    let least = least_length(refusal);
    let mut found: Vec<String> =
        patterns_in(refusal).filter_map(|it| matching(&it, least.unwrap_or(0))).collect();
    found.extend(resource_ids(refusal, refused));
    found.extend(template(refusal));
    found.extend(EXAMPLE.captures_iter(refusal).map(|it| it[1].to_string()));
    for it in AFFIX.captures_iter(refusal) {
        let affix = it.get(2).or(it.get(3)).map_or("", |affix| affix.as_str());
        match it.get(1) {
            Some(_) => found.push(format!("{refused}{affix}")),
            // An id is often a prefix and so many digits.
            None => found
                .extend(["example", "0123456789abcdef0", "01234567"].map(|rest| format!("{affix}{rest}"))),
        }
    }
    found.extend(least.map(|least| format!("{refused:a<least$}").chars().take(least.max(1)).collect()));
    let words = refusal.replace(refused, "").to_lowercase();
    let named = NAMED.iter().filter(|(names, _)| names.iter().any(|name| words.contains(name)));
    found.extend(named.flat_map(|(_, texts)| *texts).map(|text| text.to_string()));
    if words.contains("uppercase") {
        found.push(refused.to_uppercase());
    }
    found
}

fn least_length(refusal: &str) -> Option<usize> {
    static LEAST: LazyLock<Regex> = LazyLock::new(|| {
        let before = r"length .*?(?:range \(|between |at least |must be |of )(\d+)";
        let after = r"(?:between |than |least |exactly |be )(\d+)(?:(?: and |-| to )\d+)? (?:char|byte)";
        Regex::new(&format!("(?i){before}|{after}")).expect("valid")
    });
    let found = LEAST.captures(refusal)?;
    found.iter().skip(1).flatten().next()?.as_str().parse().ok().filter(|least| *least <= LONGEST)
}

/// Ids of the kind that is a path. Their parser shows a whole one, names the next part that it lacks, or only says that it
/// wants one of Azure's.
fn resource_ids(refusal: &str, refused: &str) -> Vec<String> {
    static WHOLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^> (/\w+/[\w./-]+)$").expect("valid"));
    static LACKING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"missing the [`'](\w+)[`'] element").expect("valid"));
    let group = format!("/subscriptions/{AZURE_SUBSCRIPTION}/resourceGroups/example");
    let namespace = format!("{group}/providers/Microsoft.Example");
    match (WHOLE.captures(refusal), LACKING.captures(refusal)) {
        (Some(whole), _) => vec![whole[1].into()],
        (_, Some(lacking)) => vec![format!("{refused}/{}/example", &lacking[1])],
        _ if refusal.contains("as a resource id") => vec![format!("{namespace}/things/example")],
        _ if refusal.contains("Azure ID") || refusal.contains("/subscriptions/,") => vec![namespace, group],
        _ => Vec::new(),
    }
}

/// A path such as `projects/{{project}}/secrets/{{secret}}`, with a plain name for each variable.
fn template(refusal: &str) -> Option<String> {
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:(?:\w+/)?\{\{?\w+\}\}?/)+(?:\w+/)?\{\{?\w+\}\}?").expect("valid"));
    let name = |segment| if str::starts_with(segment, '{') { "example" } else { segment };
    let found = PATH.find(refusal)?;
    let rest = if refusal[found.end()..].starts_with("/...") { "/example" } else { "" };
    Some(Vec::from_iter(found.as_str().split('/').map(name)).join("/") + rest)
}

/// The regular expressions that a refusal quotes, plainly or as a Go string.
fn patterns_in(refusal: &str) -> impl Iterator<Item = String> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let quoted = r#"(?:regexp?|expression|pattern|match(?:ing|es)?):? \(?(?:("(?:[^"\\]|\\.)+")|'([^']+)'|`([^`]+)`)"#;
        Regex::new(&format!(
            r"(?i){quoted}|(\^\S+\$)|(?:regexp?|expression|pattern|match):? ([^\s'\x22`]*[\[(\\]\S*)"
        ))
        .expect("valid")
    });
    PATTERN.captures_iter(refusal).filter_map(|found| match found.get(1) {
        Some(quoted) => serde_json::from_str(quoted.as_str()).ok(),
        None => {
            let bare = found.iter().skip(2).flatten().next()?.as_str().trim_end_matches(',');
            let between_slashes = bare.strip_prefix("/^").and_then(|rest| Some(rest.split_once("$/")?.0));
            Some(between_slashes.unwrap_or(bare).into())
        }
    })
}

fn matching(pattern: &str, least: usize) -> Option<String> {
    // A refusal may put it in brackets, of which the last then seems to be a part.
    sample(pattern, least, &[]).or_else(|| sample(pattern.strip_suffix(')')?, least, &[]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_string_has_the_format_that_the_refusal_asks_for() {
        for (refusal, expected) in [
            (
                r#"expected value of id to match regular expression "^d-[0-9a-f]{4}\\d$", got example"#,
                "d-aaaa1",
            ),
            ("Attribute id value must match regular expression '^(ab|cd)-[A-Z]+$', got: example", "ab-A"),
            (r#""id" ("example") doesn't match regexp "^[0-9]*$""#, "1"),
            ("expected length of key to be in the range (10 - 64), got example", "exampleaaa"),
            ("Attribute code string length must be between 2 and 2, got: 7", "ex"),
            ("\"path\" must begin with \"/\"", "/example"),
            ("\"policy\" contains an invalid JSON: invalid character 'e'", "{}"),
            ("invalid value for id (must match (a-|)[0-9]{2})", "a-11"),
            ("invalid value for id (must specify a filesystem id i.e. fs-12345678)", "fs-12345678"),
            ("invalid value for engine (must begin with custom-)", "custom-example"),
            ("does not fit `projects/{{project}}/secrets/{{secret}}`", "projects/example/secrets/example"),
            ("SKU name must match /^Dedicated_[1-9][0-9]*$/.)", "Dedicated_1"),
            (
                "parsing Azure ID: invalid URI for request",
                "/subscriptions/12345678-1234-9876-4563-123456789012/resourceGroups/example/providers/Microsoft.Example",
            ),
            ("ID was missing the `vaults` element", "example/vaults/example"),
            (
                "Expected a Vault ID that matched:\n\n> /subscriptions/1/vaults/v\n\nHowever",
                "/subscriptions/1/vaults/v",
            ),
        ] {
            assert_eq!(asked_for(refusal, "example")[0], expected, "{refusal}");
        }
    }
}
