//! Finds secrets by the names that they go under, and by their shapes.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::bytes::{Captures, Regex};
use serde_json::Value;

use super::encodings::{BASE64, decoded_text, gunzip, pattern};
use super::names::{is_no_secret, is_reference, is_secret_name};
use super::settings::values_in;
use super::{DEEPEST, PRIVATE_KEY, Redactor, STAND_IN_KEY};
use crate::base::http::{Headers, Reply, Request};

/// Each has the name in its first group, and the value in its second.
static FIELDS: LazyLock<[(Syntax, Regex); 6]> = LazyLock::new(|| {
    [
        (Syntax::Quoted, r#"([\w.-]+)"?[ \t]*[:=][ \t]*\[?("(?:[^"\\\n]|\\.)*")"#),
        (Syntax::Plain, r"([\w.-]+)'?[ \t]*[:=][ \t]*'([^'\n]*)'"),
        // YAML, and headers in a log.
        (Syntax::Plain, r#"(?m)^[ \t|>-]*([\w.-]+):[ \t]+([^\s"'|>{\[]\S*)[ \t\r]*$"#),
        // INI. In HCL the same shape is an expression, which has no digit or has other punctuation.
        (Syntax::Plain, r"(?m)^[ \t]*([\w-]+)[ \t]+=[ \t]+([\w+/=-]*[A-Z0-9][\w+/=-]{7,})[ \t\r]*$"),
        (Syntax::Form, r#"([\w.-]+)=([^\s"'&;,\\<>(){}\[\]?]+)"#),
        (Syntax::Xml, r"<(\w+)>([^<]+)</"),
    ]
    .map(|(syntax, text)| (syntax, pattern(text)))
});
static SHAPES: LazyLock<[(&str, Regex); 9]> = LazyLock::new(|| {
    [
        ("authorisation header", r#"(?i)authorization\W{1,6}(?:bearer|basic|token) +([\w.~+/=@:-]+)"#),
        ("bearer token", r"\bBearer ([\w.~+/=-]{16,})"),
        ("AWS access key", r"Credential=(\w+)(?:/|%2F)|\b((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
        ("AWS signature", r"Signature=([0-9a-f]{64})"),
        ("JSON web token", r"\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)"),
        ("token", r"\b(ya29\.[\w.-]{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|k8s-aws-v1\.[\w-]{20,})"),
        ("password in a URL", r#"://[^\s/:@"]*:([^\s/@"{]+)@"#),
        ("password of a command", r#"--(?:password|token|api-key|client-secret) +['"]?([^\s'"$-][^\s'"]*)"#),
        ("password of a machine", r"\b(?:machine|login)\s+\S+\s+password\s+(\S+)"),
    ]
    .map(|(what, text)| (what, pattern(text)))
});
static ESCAPED: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(?:[^"\\\n]|\\.)*""#));

#[derive(Clone, Copy)]
enum Syntax {
    Plain,
    Quoted,
    Form,
    Xml,
}

impl Syntax {
    fn read(self, text: &str) -> String {
        match self {
            Self::Plain => text.into(),
            Self::Quoted => serde_json::from_str(text).unwrap_or_else(|_| text.trim_matches('"').into()),
            Self::Form => percent_decode_str(text).decode_utf8_lossy().into(),
            Self::Xml => text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"),
        }
    }
}

fn group(found: &Captures, index: usize) -> String {
    found.get(index).map(|it| String::from_utf8_lossy(it.as_bytes()).into()).unwrap_or_default()
}

/// The strings within `value`, and the numbers that are long enough to be a secret.
fn leaves(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Number(number) => Some(number.to_string()).filter(|it| it.len() >= 6).into_iter().collect(),
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::Object(members) => members.values().flat_map(leaves).collect(),
        _ => Vec::new(),
    }
}

impl Redactor {
    /// Everything within `value` is secret. `what` names it in the list of replacements.
    pub fn learn_value(&mut self, what: &str, value: &Value) {
        for leaf in &leaves(value) {
            self.secret(what, leaf, 0);
        }
    }

    /// Looks through any text: JSON, HCL, YAML, XML, a form, a state file or a log.
    pub fn learn_text(&mut self, text: &str) {
        self.scan(text, 0);
    }

    pub fn learn_json(&mut self, value: &Value) {
        self.walk(value, 0);
    }

    pub fn learn_request(&mut self, request: &Request) {
        self.learn_text(&request.url());
        self.learn_message(&request.headers, &request.body);
    }

    pub fn learn_reply(&mut self, reply: &Reply) {
        self.learn_message(&reply.headers, &reply.body);
    }

    fn learn_message(&mut self, headers: &Headers, body: &[u8]) {
        for (name, value) in headers {
            self.field(name, value, 0);
            self.scan(value, 0);
        }
        self.learn_text(&String::from_utf8_lossy(gunzip(body).as_deref().unwrap_or(body)));
    }

    fn field(&mut self, name: &str, value: &str, depth: usize) {
        if is_secret_name(name) && !is_reference(value) {
            self.named(name, value, depth);
        }
    }

    /// `value` is secret, whatever `name` is.
    pub(super) fn learn_named(&mut self, name: &str, value: &str) {
        self.named(name, value, 0);
    }

    fn named(&mut self, name: &str, value: &str, depth: usize) {
        let (what, lower) = (format!("`{name}`"), name.to_lowercase());
        if lower.ends_with("cookie") {
            let cookies = value.split(';').take(if lower.contains("set") { 1 } else { usize::MAX });
            let values = cookies.map(|cookie| cookie.split_once('=').map_or(cookie, |(_, value)| value));
            for value in values {
                self.secret(&what, value, depth);
            }
        } else if !lower.ends_with("authorization") {
            self.secret(&what, value, depth);
        } else if value.starts_with("AWS4-") {
            self.scan(value, depth + 1);
        } else {
            // The scheme is no secret, and helps a reader.
            self.secret(&what, value.split_once(' ').map_or(value, |(_, rest)| rest), depth);
        }
    }

    /// A document that holds credentials, as a kubeconfig does, keeps the rest, and so stays usable.
    fn secret(&mut self, what: &str, value: &str, depth: usize) {
        let value = value.trim();
        let is_public = value.starts_with("-----") && !value.contains("PRIVATE KEY");
        if is_no_secret(value) || is_public || depth > DEEPEST {
            return;
        }
        self.sightings += 1;
        if let Some(inner) = decoded_text(value.as_bytes()).filter(|it| it.is_ascii() && it.len() >= 6) {
            // The run is encoded again around the stand-in, so it stays base64.
            if inner.starts_with("redacted") {
                return;
            } else if !is_no_secret(&inner)
                && BASE64.find(value.as_bytes()).is_some_and(|it| it.len() == value.len())
            {
                return self.secret(what, &inner, depth + 1);
            }
        }
        let document = serde_json::from_str::<Value>(value).ok().filter(|it| it.is_object() || it.is_array());
        if document.is_none() && !value.contains('\n') {
            return self.add(what, value);
        }
        let before = self.sightings;
        self.scan(value, depth + 1);
        let is_needed =
            ["clusters", "server:", "client_email", "PRIVATE KEY"].iter().any(|mark| value.contains(mark));
        let keeps_the_rest = is_needed && self.sightings > before;
        if !keeps_the_rest && !value.contains("redacted-") {
            let parts = document.as_ref().map_or_else(|| values_in(value), leaves);
            for part in &parts {
                self.secret(what, part, depth + 1);
            }
        }
    }

    fn scan(&mut self, text: &str, depth: usize) {
        if depth > DEEPEST || text.len() < 8 {
            return;
        }
        if let Ok(document @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
            return self.walk(&document, depth);
        }
        let bytes = text.as_bytes();
        for key in PRIVATE_KEY.captures_iter(bytes) {
            self.sightings += 1;
            let body = group(&key, 2).replace("\\n", "\n");
            let lines = body.split(|it: char| !it.is_ascii_alphanumeric() && !"+/=".contains(it));
            for it in lines.filter(|it| it.len() >= 16 && *it != STAND_IN_KEY) {
                self.add("private key", it);
            }
        }
        for (what, shape) in &*SHAPES {
            for found in shape.captures_iter(bytes) {
                self.secret(what, &(group(&found, 1) + &group(&found, 2)), depth + 1);
            }
        }
        for (syntax, shape) in &*FIELDS {
            for found in shape.captures_iter(bytes) {
                let (name, value) = (group(&found, 1), group(&found, 2));
                // A signed request names its key as `Credential=KEY/date/region`, which a shape takes apart.
                if is_secret_name(&name) && !value.contains("aws4_request") {
                    self.field(&name, &syntax.read(&value), depth + 1);
                }
            }
        }
        // A log quotes a body, or prints it after a prefix.
        for quoted in ESCAPED.find_iter(bytes).filter(|it| it.as_bytes().contains(&b'\\')) {
            self.scan(&serde_json::from_slice::<String>(quoted.as_bytes()).unwrap_or_default(), depth + 1);
        }
        for rest in text.lines().filter_map(|line| Some(&line[line.find("{\"")?..])) {
            if let Some(Ok(document)) = serde_json::Deserializer::from_str(rest).into_iter().next() {
                self.walk(&document, depth + 1);
            }
        }
        for inner in BASE64.find_iter(bytes).filter_map(|run| decoded_text(run.as_bytes())) {
            self.scan(&inner, depth + 1);
        }
    }

    fn walk(&mut self, value: &Value, depth: usize) {
        match value {
            Value::String(text) => self.scan(text, depth + 1),
            Value::Array(items) => items.iter().for_each(|item| self.walk(item, depth)),
            Value::Object(members) => {
                self.marked(value, depth);
                for (name, member) in members {
                    let values = member.as_array().map_or(std::slice::from_ref(member), Vec::as_slice);
                    let scalars =
                        values.iter().filter(|it| (it.is_string() || it.is_number()) && is_secret_name(name));
                    for text in scalars.flat_map(leaves) {
                        self.field(name, &text, depth);
                    }
                    self.walk(member, depth);
                }
            }
            _ => {}
        }
    }

    /// The objects that say themselves which of their members are secret.
    fn marked(&mut self, object: &Value, depth: usize) {
        if let (Some(name), Some(value)) = (object["name"].as_str(), object["value"].as_str()) {
            self.field(name, value, depth);
        }
        if object["sensitive"] == true {
            self.learn_value("sensitive output", &object["value"]);
        }
        let listed = object["items"].as_array().filter(|_| object["kind"] == "SecretList");
        for secret in listed.into_iter().flatten().chain(Some(object).filter(|it| it["kind"] == "Secret")) {
            let values = [leaves(&secret["data"]), leaves(&secret["stringData"])].concat();
            // Helm keeps a whole release there, which is searched like any other text.
            if secret["type"] != "helm.sh/release.v1" {
                for value in &values {
                    self.secret("Kubernetes secret", value, depth);
                }
            }
        }
        for path in object["sensitive_attributes"].as_array().into_iter().flatten() {
            let value = path.as_array().into_iter().flatten().fold(&object["attributes"], |value, step| {
                // A dynamic value stands beside its type.
                let value = value.get("type").and(value.get("value")).unwrap_or(value);
                let key = step["value"].get("value").unwrap_or(&step["value"]);
                key.as_u64()
                    .map_or_else(|| &value[key.as_str().unwrap_or_default()], |at| &value[at as usize])
            });
            self.learn_value("sensitive attribute", value);
        }
    }
}
