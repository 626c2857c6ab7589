//! The secrets in YAML, in `.env` files, in scripts and in other settings, where a value needs no quotes.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::names::{is_reference, is_secret_name, names_another_object};
use super::{Redactor, Sensitive};

/// The name, and the rest of the line.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let start = r#"^[ \t#-]*(?i:export |set |env |\$env:)?["']?([\w.-]+)["']?"#;
    Regex::new(&format!(r"{start}\s*(?:=\s*|:\s+|:$)(.*)$")).expect("valid")
});

/// The rest of a line as YAML and as a shell would read it. The two differ, and both may be right.
fn readings(rest: &str) -> Vec<&str> {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(?:[&!]\S*\s+)+").expect("valid"));
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^(?:"((?:[^"\\]|\\.)*)|'((?:[^']|'')*))"#).expect("valid"));
    let rest = rest.trim();
    let rest = &rest[MARKS.find(rest).map_or(0, |marks| marks.end())..];
    match QUOTED.captures(rest) {
        Some(found) => found.iter().skip(1).flatten().map(|inner| inner.as_str()).collect(),
        None if rest.starts_with(['#', '{', '[', '*']) => Vec::new(),
        None => vec![rest.split(" #").next().unwrap_or(rest)],
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t', '-']).len()
}

/// The values on the lines that belong to a setting: those that are indented further, those of its list, and those up to
/// the quote that it leaves open.
fn continuation<'a>(line: &str, rest: &'a str, below: &[&'a str]) -> Vec<&'a str> {
    if let Some(inner) = ["\"\"\"", "'''"].iter().find_map(|quotes| rest.strip_prefix(quotes)) {
        let lines = Vec::from_iter([inner].into_iter().chain(below.iter().copied()));
        let end = lines.iter().position(|line| line.contains(&rest[..3])).map_or(0, |at| at + 1);
        return lines[..end].iter().filter_map(|line| line.split(&rest[..3]).next()).collect();
    }
    let quote = rest.chars().next().filter(|it| "\"'".contains(*it) && rest.matches(*it).count() == 1);
    if let Some(quote) = quote {
        let end = below.iter().position(|next| next.contains(quote)).map_or(0, |at| at + 1);
        return below[..end].iter().filter_map(|next| next.split(quote).next()).collect();
    }
    let lines = below.iter().take_while(|next| next.trim().is_empty() || indent(next) > indent(line));
    let values = |next: &&'a str| match SETTING.captures(next) {
        _ if rest.starts_with(['|', '>']) => vec![next.trim()],
        Some(found) if names_another_object(&found[1]) => Vec::new(),
        Some(found) if next.contains(':') => found.get(2).map(|it| readings(it.as_str())).unwrap_or_default(),
        _ => readings(&next[indent(next)..]),
    };
    lines.flat_map(values).collect()
}

/// The values in a text of several lines. Its keys stay, and so does what makes it a template.
pub(super) fn values_in(text: &str) -> Vec<String> {
    static ACTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[$%]\{[^}]*\}|\{\{.*?\}\}").expect("valid"));
    let of_line = |line| match SETTING.captures(line).map(|found| found.extract()) {
        // Base64 may end in equals signs.
        Some((_, [_, rest])) if line.contains(':') || rest.contains(char::is_alphanumeric) => {
            if rest.starts_with(['{', '[']) { flow_values(rest) } else { readings(rest) }
        }
        _ => vec![line.trim_start().trim_start_matches("- ")],
    };
    text.lines().flat_map(of_line).flat_map(|value| ACTION.split(value)).map(String::from).collect()
}

/// Those of a map or a list on one line.
fn flow_values(text: &str) -> Vec<&str> {
    let entries = text.split([',', '{', '}', '[', ']']);
    entries.flat_map(|entry| readings(entry.split_once(": ").map_or(entry, |(_, value)| value))).collect()
}

/// The variables that a template puts under a telling name.
pub(super) fn secret_variables(template: &str) -> impl Iterator<Item = String> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{\s*(\w+)\s*\}").expect("valid"));
    let settings = template.lines().filter_map(|line| Some(SETTING.captures(line)?.extract::<2>().1));
    let telling = settings.filter(|[name, _]| is_secret_name(name));
    telling.flat_map(|[_, rest]| VARIABLE.captures_iter(rest).map(|found| found[1].to_string()))
}

impl Redactor {
    /// Reads the text both as YAML and line by line. A template is no YAML, and YAML may fold or escape a value, so
    /// that it is spelt in one way here and in another way in a request.
    pub(super) fn learn_settings(&mut self, text: &str, sensitive: &Sensitive) {
        for document in serde_saphyr::from_multiple::<Value>(text).unwrap_or_default() {
            if document.is_object() || document.is_array() {
                self.learn_document(&document);
            }
        }
        static IN_FLOW: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"[{,] *([\w.-]+): +([^,{}\n]+)").expect("valid"));
        for (_, [name, rest]) in IN_FLOW.captures_iter(text).map(|found| found.extract()) {
            for value in readings(rest).into_iter().filter(|it| is_secret_name(name) && !it.ends_with('$')) {
                self.learn_named(name, value);
            }
        }
        let lines = Vec::from_iter(text.lines());
        let (mut entry, mut is_kubernetes_secret) = ("", false);
        for (at, line) in lines.iter().enumerate() {
            let Some((_, [key, rest])) = SETTING.captures(line).map(|found| found.extract()) else {
                continue;
            };
            if key == "value" && line.trim_start().starts_with('-') {
                entry =
                    lines.get(at + 1).and_then(|next| next.trim().strip_prefix("name:")).unwrap_or_default();
            }
            let name = if key == "value" { entry } else { key.strip_prefix("TF_VAR_").unwrap_or(key) };
            match key {
                "name" => entry = readings(rest).first().copied().unwrap_or_default(),
                "kind" if indent(line) == indent(lines[0]) => is_kubernetes_secret = rest.trim() == "Secret",
                _ => {}
            }
            let is_data = is_kubernetes_secret && ["data", "stringData"].contains(&key);
            let is_marked = key.strip_prefix("TF_VAR_").is_some_and(|it| sensitive.is_marked(it));
            if !(is_data || is_secret_name(name) || is_marked) {
                continue;
            }
            for value in readings(rest).into_iter().chain(continuation(line, rest, &lines[at + 1..])) {
                if !is_reference(value) {
                    self.learn_named(name, value);
                }
            }
        }
    }

    /// In a user's own document, all that lies under a telling name is secret. In an API's, that would take too much.
    pub(super) fn learn_document(&mut self, document: &Value) {
        self.learn_json(document);
        self.learn_under(None, document);
    }

    fn learn_under(&mut self, telling: Option<&str>, value: &Value) {
        match (value, telling) {
            (Value::Array(items), _) => items.iter().for_each(|item| self.learn_under(telling, item)),
            (Value::Object(members), _) => {
                for (name, member) in members.iter().filter(|(name, _)| !names_another_object(name)) {
                    self.learn_under(telling.or(Some(&**name).filter(|it| is_secret_name(it))), member);
                }
            }
            (Value::String(text), Some(name)) if !is_reference(text) => self.learn_named(name, text),
            (Value::Number(_), Some(name)) => self.learn_value(&format!("`{name}`"), value),
            _ => {}
        }
    }
}
