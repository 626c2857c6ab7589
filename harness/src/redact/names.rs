//! Which names hold a secret, and which values cannot be one.

use std::sync::LazyLock;

use regex::Regex;

/// How the name of a secret ends, in lower case and without separators.
const SECRET: [&str; 32] = [
    "accesskey",
    "accesskeyid",
    "accountkey",
    "apikey",
    "assertion",
    "authkey",
    "authorization",
    "clientkey",
    "connectionstring",
    "cookie",
    "credential",
    "credentials",
    "encryptionkey",
    "keydata",
    "keypem",
    "kubeconfig",
    "licensekey",
    "masterkey",
    "passphrase",
    "passwd",
    "password",
    "passwordwo",
    "privatekey",
    "privatekeyid",
    "rootpass",
    "secret",
    "secretkey",
    "secretstring",
    "sharedkey",
    "signingkey",
    "token",
    "xamzsignature",
];
/// These count only as a word of their own.
const SHORT: [&str; 3] = ["pass", "pw", "pwd"];
/// What may follow the name of a secret, from the last to the first.
const QUALIFIERS: [&str; 12] =
    ["base", "b", "plaintext", "plain", "value", "hash", "prod", "dev", "old", "new", "map", "s"];
/// Names that only sound like those of secrets.
const HARMLESS: [&str; 8] = [
    "binaryauthorization",
    "clienttoken",
    "continuationtoken",
    "continuetoken",
    "idempotencytoken",
    "nexttoken",
    "pagetoken",
    "requesttoken",
];
const KEYWORDS: [&str; 13] = [
    "true",
    "false",
    "null",
    "none",
    "string",
    "number",
    "bool",
    "default",
    "required",
    "optional",
    "sensitive",
    "enabled",
    "disabled",
];
const FILE_STARTS: [&str; 7] = ["./", "../", "~/", "/etc/", "/home/", "/tmp/", "/var/"];
const FILE_ENDS: [&str; 5] = [".json", ".key", ".pem", ".yaml", ".yml"];

/// Whether a header, field, variable or attribute of this name holds a secret.
pub(crate) fn is_secret_name(name: &str) -> bool {
    // Such as `passwords_by_stage`.
    let name = ["_by_", "_per_", "_for_"].iter().fold(name, |name, word| match name.split_once(word) {
        Some((start, _)) if is_secret_name(start) => start,
        _ => name,
    });
    let letters = name.replace(|it: char| !it.is_ascii_alphanumeric(), "").to_lowercase();
    let mut stem = letters.trim_end_matches(|it: char| it.is_ascii_digit());
    for qualifier in QUALIFIERS {
        stem = stem.strip_suffix(qualifier).unwrap_or(stem);
    }
    let ends = |endings: &[&str]| endings.iter().any(|it| letters.ends_with(it) || stem.ends_with(it));
    let last_word = name.rsplit(['_', '-', '.']).next().unwrap_or(name).to_lowercase();
    (ends(&SECRET) || SHORT.contains(&&*last_word)) && !ends(&HARMLESS)
}

/// Whether a field holds the name of a secret that is kept elsewhere, as in a pod's volume.
pub(super) fn names_another_object(name: &str) -> bool {
    ["secretName", "secret_name"].contains(&name)
}

/// Whether replacing `value` everywhere would hide nothing, and break the text around it.
pub(super) fn is_no_secret(value: &str) -> bool {
    let lower = value.to_lowercase();
    let is_word = lower.chars().all(|it| it.is_ascii_alphabetic());
    value.chars().filter(|it| it.is_alphanumeric()).count() < 4
        || KEYWORDS.contains(&&*lower)
        || (is_word && SECRET.contains(&&*lower))
        || ["redacted", "(sensitive", "(known after", "<sensitive"].iter().any(|mask| lower.starts_with(mask))
}

/// Whether `value` says where a secret is, as a template or a path does.
pub(super) fn is_reference(value: &str) -> bool {
    // A generated password may hold the same marks.
    static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$\{\s*([a-z_0-9]+[.(]|\w+\s*\})|%\{~?\s*(if|for)\b|\{\{.*\}\}").expect("valid")
    });
    static TRAVERSAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(var|local|data|module|each|[a-z]+_[a-z_]+)(\.[a-z_][\w-]*)+$").expect("valid")
    });
    TEMPLATE.is_match(value) || TRAVERSAL.is_match(value) || is_path(value)
}

pub(super) fn is_path(value: &str) -> bool {
    FILE_STARTS.iter().any(|start| value.starts_with(start))
        || (value.contains('/') && FILE_ENDS.iter().any(|end| value.ends_with(end)))
}
