//! The `name=value` fields that follow a message in a text log.

use std::collections::BTreeMap;

use crate::gateway::edit;

pub(super) fn parse(mut text: &str) -> BTreeMap<String, String> {
    let mut fields = BTreeMap::new();
    while let Some((before, rest)) = text.split_once('=') {
        let name = before.rsplit([' ', '\n']).next().unwrap_or_default();
        let (value, rest) = match rest.strip_prefix('"') {
            Some(rest) => quoted(rest),
            None if rest.starts_with("\n  |") => block(rest),
            None => {
                let (value, rest) = rest.split_once([' ', '\n']).unwrap_or((rest, ""));
                (value.into(), rest)
            }
        };
        fields.insert(name.into(), value);
        text = rest;
    }
    fields
}

/// Recent CLIs escape a quote but not a backslash, and older ones escape both.
fn quoted(text: &str) -> (String, &str) {
    let bytes = text.as_bytes();
    let closes =
        |at: &usize| !bytes[..*at].ends_with(b"\\") && bytes.get(at + 1).is_none_or(u8::is_ascii_whitespace);
    let end = text.match_indices('"').map(|(at, _)| at).find(closes).unwrap_or(text.len());
    let (inside, rest) = (&text[..end], text.get(end + 1..).unwrap_or_default());
    let plain = inside.replace("\\\"", "\"");
    let is_document = |text: &String| edit::document(text.as_bytes()).is_some();
    if !plain.contains('\\') || is_document(&plain) {
        return (plain, rest);
    }
    (serde_json::from_str(&format!("\"{inside}\"")).ok().filter(is_document).unwrap_or(plain), rest)
}

/// Each line of the value stands after `  | `, with its tabs and carriage returns escaped.
fn block(mut text: &str) -> (String, &str) {
    let mut lines = Vec::new();
    while let Some(rest) = text.strip_prefix("\n  |") {
        let (line, rest) = rest.split_at(rest.find('\n').unwrap_or(rest.len()));
        lines.push(line.strip_prefix(' ').unwrap_or(line).trim_start_matches("\\t").trim_end_matches("\\r"));
        text = rest;
    }
    (lines.join("\n"), text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_is_the_same_in_each_way_of_writing_it() {
        for written in
            [r#""{\"a\": \"x\\"y=\"}""#, r#""{\"a\": \"x\\\"y=\"}""#, "\n  | {\"a\": \"x\\\"y=\"}\n "]
        {
            let fields = parse(&format!("Message: first=1 body={written} last=\"a b\""));
            let values: Vec<_> = fields.values().collect();
            assert_eq!(values, [r#"{"a": "x\"y="}"#, "1", "a b"], "{written}");
        }
    }
}
