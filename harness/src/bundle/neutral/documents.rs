//! The literals in JSON, XML, forms and recordings, whose fields keep their names.

use std::sync::LazyLock;

use bytes::Bytes;
use regex::{Captures, Regex};
use serde_json::Value;

use super::literals::{Origin, Rewrite};
use crate::base::error::Result;
use crate::base::http::Headers;
use crate::trace::har;

/// The headers by which a recorded message is understood.
const OWN_HEADERS: [&str; 4] = ["content-type", "content-encoding", "content-length", "x-amz-target"];
/// The parts of an OpenAPI document that describe nothing to a program.
const PROSE: [&str; 7] = ["description", "summary", "title", "example", "examples", "default", "contact"];

/// The keys in an address or in a JSONPath.
pub(super) fn quoted_parts(text: &str, origin: Origin, rewrite: &mut Rewrite) -> String {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""[^"]*"|'[^']*'"#).expect("valid"));
    QUOTED.replace_all(text, |found: &Captures| rewrite(&found[0], origin)).into()
}

/// Whether a key has the look of a field that an API or a provider defines, and not of one that the user chose.
pub(super) fn is_field(key: &str) -> bool {
    static FIELD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[A-Za-z_@#%]*([a-z][0-9]([A-Z_][A-Za-z_]*)?)?$").expect("valid"));
    FIELD.is_match(key)
}

/// The same, for the names of a provider's schema.
pub(super) fn is_attribute(key: &str) -> bool {
    is_field(key) && !key.contains(char::is_uppercase)
}

/// The same, for a key that follows `keys` in a configuration in JSON.
pub(super) fn is_argument(keys: &[&str], key: &str) -> bool {
    match keys {
        ["locals", ..] | ["variable" | "output" | "module", _, _, ..]
            if keys.get(2) != Some(&"validation") =>
        {
            false
        }
        _ => is_attribute(key) && !keys.last().is_some_and(|last| is_map(last)),
    }
}

/// Whether a field of this name usually holds a map, whose keys are the user's.
fn is_map(name: &str) -> bool {
    let endings = [
        "tags",
        "tags_all",
        "labels",
        "annotations",
        "variables",
        "triggers",
        "keepers",
        "selector",
        "input",
        "output",
    ];
    endings.iter().any(|ending| name.to_lowercase().ends_with(ending))
}

/// A state wraps a dynamic value in these.
fn is_typed(key: &str) -> bool {
    ["value", "type"].contains(&key)
}

pub(super) fn json(value: &Value, is_name: &dyn Fn(&str) -> bool, rewrite: &mut Rewrite) -> Value {
    match value {
        Value::String(text) => rewrite(text, Origin::User).into(),
        Value::Number(number) => rewrite(&number.to_string(), Origin::User).parse().unwrap_or(1.into()),
        Value::Array(items) => items.iter().map(|item| json(item, is_name, rewrite)).collect(),
        Value::Object(members) => {
            let member = |(key, member): (&String, &Value)| {
                (
                    if is_name(key) { key.clone() } else { rewrite(key, Origin::User) },
                    json(
                        member,
                        if is_map(key) && member.is_object() { &is_typed } else { is_name },
                        rewrite,
                    ),
                )
            };
            members.iter().map(member).collect()
        }
        Value::Null | Value::Bool(_) => value.clone(),
    }
}

pub(super) fn prose(value: &Value, rewrite: &mut Rewrite) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| prose(item, rewrite)).collect(),
        Value::Object(members) => {
            let member = |(key, member): (&String, &Value)| {
                // A schema may have a property of such a name.
                let is_schema = ["type", "$ref"].iter().any(|mark| member.get(mark).is_some());
                let is_prose = (PROSE.contains(&&**key) || key.starts_with("x-")) && !is_schema;
                (
                    key.clone(),
                    if is_prose { json(member, &is_field, rewrite) } else { prose(member, rewrite) },
                )
            };
            members.iter().map(member).collect()
        }
        _ => value.clone(),
    }
}

/// A query or a body, whose fields keep their names: in JSON, in XML or in a form.
pub(super) fn document(text: &str, rewrite: &mut Rewrite) -> String {
    static FRAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"</?[\w:.?-]+( (xmlns[\w:]*|version|encoding)="[^"]*")*[/?]?>|(^|&)((Action|Version)=[\w-]+|[A-Za-z][A-Za-z_.-]*(\.[0-9]+[A-Za-z.]*)*=)"#)
            .expect("valid")
    });
    if let Ok(value @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
        let changed = json(&value, &is_field, rewrite);
        return if changed == value { text.into() } else { changed.to_string() };
    }
    let (mut changed, mut from) = (String::new(), 0);
    for frame in FRAME.find_iter(text) {
        changed += &(rewrite(&text[from..frame.start()], Origin::User) + frame.as_str());
        from = frame.end();
    }
    changed + &rewrite(&text[from..], Origin::User)
}

fn message(headers: &mut Headers, body: &mut Bytes, rewrite: &mut Rewrite) {
    match str::from_utf8(body) {
        Ok(text) => *body = document(text, rewrite).into(),
        Err(_) => drop(rewrite("the recorded bodies that are not text", Origin::Needed)),
    }
    for (_, value) in headers.iter_mut().filter(|(name, _)| !OWN_HEADERS.contains(&name.as_str())) {
        *value = rewrite(value, Origin::User);
    }
}

pub(super) fn recording(text: &str, rewrite: &mut Rewrite) -> Result<String> {
    let mut pages = har::read("the recording", text)?;
    for page in &mut pages {
        page.title.clear();
        for exchange in page.exchanges.to_mut() {
            let request = &mut exchange.request;
            for part in [&mut request.origin, &mut request.path] {
                *part = rewrite(part, Origin::User);
            }
            request.query = document(&request.query, rewrite);
            message(&mut request.headers, &mut request.body, rewrite);
            if let Some(reply) = &mut exchange.reply {
                message(&mut reply.headers, &mut reply.body, rewrite);
            }
            (exchange.operation, exchange.healthy) = (request.describe(), None);
        }
    }
    Ok(har::write(&pages))
}
