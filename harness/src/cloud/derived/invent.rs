//! Plain values that a real service would add, from a field's name and type.

use serde_json::{Value, json};

use super::status;
use crate::base::pattern::sample;
use crate::cloud::model::{EPOCH_SECONDS, RFC_3339, Shape, Text, Type};
use crate::cloud::records::Id;

pub(super) const ACCOUNT: &str = "123456789012";

/// Words in the name of a field that a healthy, complete reply about a plain object leaves out.
const UNHEALTHY: [&str; 25] = [
    "error",
    "failure",
    "failed",
    "reason",
    "message",
    "warning",
    "unprocessed",
    "unsuccessful",
    "issue",
    "next",
    "marker",
    "truncated",
    "pending",
    "deletion",
    "deleted",
    "delete",
    "continuation",
    "unreachable",
    "fault",
    "pagination",
    "cursor",
    "disabled",
    "deprecation",
    "termination",
    "kms",
];

/// The last word of a field's name, and the text that such a field holds. `*` stands for digits of the object's own.
const BY_LAST_WORD: [(&[&str], &str); 12] = [
    (&["time", "date", "at", "timestamp", "created", "updated", "modified", "expiry", "since"], RFC_3339),
    (&["url", "uri", "link", "href"], "https://*.example.com"),
    (&["window"], "sun:03:00-sun:05:00"),
    (&["endpoint", "host", "hostname", "domain", "dns", "fqdn"], "*.example.com"),
    (&["ip", "ipv4", "address"], "10.8.0.1"),
    (&["cidr", "block", "range"], "10.8.0.0/20"),
    (&["version", "revision", "number", "count", "generation"], "1"),
    (&["email", "by"], "provoke@example.com"),
    (&["account", "owner"], ACCOUNT),
    (&["policy", "document", "json"], "{}"),
    (&["zone"], "us-east-1a"),
    (&["fingerprint", "etag"], "*"),
];

pub(super) fn is_unhealthy(words: &[String]) -> bool {
    words.iter().any(|word| UNHEALTHY.contains(&word.as_str()))
}

/// An identifier that fits what the description says of it, if it says enough.
pub(super) fn identifier(text: &Text, seed: Id) -> Option<String> {
    let digits: Vec<char> = seed.hex(64).chars().collect();
    let sampled = sample(text.pattern.as_ref()?, text.least.max(12), &digits)?;
    // One that is mostly fixed would be the same for many objects.
    (sampled.len() > 5 && sampled.is_ascii() && !sampled.starts_with("arn:")).then_some(sampled)
}

fn text(described: &Text, words: &[String], seed: Id) -> String {
    let (last, before) = match words {
        [.., before, last] => (last.as_str(), before.as_str()),
        [last] => (last.as_str(), ""),
        [] => ("", ""),
    };
    let by_word = |word: &str| BY_LAST_WORD.iter().find(|(words, _)| words.contains(&word));
    let usual = match (before, last) {
        _ if status::is_status(words) || !described.values.is_empty() => {
            return status::settled(&described.values);
        }
        ("max", "item") => by_word("count"),
        ("account" | "owner", "id") | ("dns" | "domain" | "host", "name") => by_word(before),
        _ => by_word(last),
    };
    match usual {
        Some((_, usual)) => usual.replace('*', &seed.hex(12)),
        None if last == "arn" => format!(
            "arn:aws:iam::{ACCOUNT}:{}/{}",
            if before.is_empty() { "role" } else { before },
            seed.hex(12)
        ),
        None if ["uid", "uuid"].contains(&last) => seed.uuid(),
        None => identifier(described, seed).unwrap_or_else(|| seed.hex(12)),
    }
}

/// `None` for an object, a list or a map. `seed` makes it differ from those of other objects and fields.
pub(super) fn scalar(shape: Type, words: &[String], seed: Id) -> Option<Value> {
    let is_id = words.last().is_some_and(|last| last == "id");
    Some(match shape.shape() {
        Shape::Text(described) => text(described, words, seed).into(),
        Shape::Digits => if is_id { seed.number(12) } else { 1 }.to_string().into(),
        Shape::Integer if is_id => seed.number(8).into(),
        Shape::Integer | Shape::Number => json!(1),
        Shape::Bool => {
            words.last().is_some_and(|last| ["return", "success", "result"].contains(&&**last)).into()
        }
        Shape::Timestamp(_) => json!(EPOCH_SECONDS),
        Shape::Blob => json!("ZXhhbXBsZQ=="),
        Shape::Object(_) | Shape::List(_) | Shape::Map(_) | Shape::Any => return None,
    })
}
