//! What went over the wire, whatever its encoding, for oracles that follow a value from an attribute to a field.

use base64::prelude::*;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::base::json::{leaves, scalar_text};
use crate::base::xml;
use crate::trace::Exchange;

/// The values that the fuzzer gives an attribute in a create and in an update. Each has a word, and digits for an id.
pub(crate) const MARKERS: [(&str, &str); 2] = [("quincemarker", "48151623"), ("walnutmarker", "27182818")];
/// Parts of the names of headers that say nothing of an object.
const BOOKKEEPING: [&str; 6] = ["authorization", "agent", "date", "sdk", "sha256", "api-client"];
/// A shorter text turns up anywhere.
const DISTINCTIVE: usize = 6;

/// Some requests or replies. All is in lower case.
#[derive(Default)]
pub(super) struct Wire {
    /// Each value, after the stems of the names on the way to it.
    fields: Vec<(Vec<String>, String)>,
    /// All their bytes, and what those decode to.
    text: String,
    /// Whether a body is binary, so that its numbers cannot be read.
    is_opaque: bool,
}

/// The same for `resource_labels` and `resourceLabel`.
fn stem(name: &str) -> String {
    name.replace(['_', '-'], "").to_lowercase().trim_end_matches(['e', 's']).into()
}

/// Whether an attribute and a field are named alike. One of them may say more, as `DBInstanceClass` does.
pub(crate) fn are_alike(one: &str, other: &str) -> bool {
    let (one, other) = (stem(one), stem(other));
    one == other || (one.len().min(other.len()) >= 4 && (one.ends_with(&other) || other.ends_with(&one)))
}

pub(super) fn is_distinctive(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.len() >= DISTINCTIVE && text.contains(char::is_alphabetic))
}

impl Wire {
    pub fn of_requests<'a>(exchanges: impl IntoIterator<Item = &'a Exchange>) -> Self {
        let mut wire = Self::default();
        for Exchange { request, .. } in exchanges {
            wire.add_text(&percent_decode_str(&request.path).decode_utf8_lossy());
            wire.add_form(request.query.as_bytes());
            // A signature has any digits, and is another in each run.
            for (name, value) in
                request.headers.iter().filter(|(name, _)| !BOOKKEEPING.iter().any(|it| name.contains(it)))
            {
                wire.add_field([&**name], value);
            }
            wire.add_body(&request.body);
        }
        wire
    }

    pub fn of_replies<'a>(exchanges: impl IntoIterator<Item = &'a Exchange>) -> Self {
        let mut wire = Self::default();
        for reply in exchanges.into_iter().filter_map(|it| it.reply.as_ref()) {
            wire.add_body(&reply.body);
        }
        wire
    }

    fn add_text(&mut self, text: &str) {
        self.text += &text.to_lowercase();
        self.text.push('\n');
    }

    fn add_field<'a>(&mut self, names: impl IntoIterator<Item = &'a str>, value: &str) {
        let names = Vec::from_iter(names.into_iter().map(stem));
        self.fields.push((names.clone(), value.to_lowercase()));
        self.add_text(value);
        if let Some(decoded) = BASE64_STANDARD.decode(value).ok().and_then(|it| String::from_utf8(it).ok()) {
            self.fields.push((names, decoded.to_lowercase()));
            self.add_text(&decoded);
        }
    }

    fn add_form(&mut self, form: &[u8]) {
        for (name, value) in form_urlencoded::parse(form) {
            self.add_text(&name);
            self.add_field(name.split('.'), &value);
        }
    }

    fn add_body(&mut self, body: &[u8]) {
        self.add_text(&String::from_utf8_lossy(body));
        match serde_json::from_slice(body).ok().or_else(|| xml::read(body)) {
            Some(document) => {
                for (names, value) in leaves(&document) {
                    self.add_field(names, &scalar_text(value));
                }
            }
            None => {
                self.is_opaque |=
                    body.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
                self.add_form(body);
            }
        }
    }

    /// Whether the text is anywhere in it.
    pub fn holds(&self, text: &str) -> bool {
        self.text.contains(&text.to_lowercase())
    }

    /// Whether it is there, and not as a part of a longer word. A binary body has no words.
    pub fn holds_whole(&self, text: &str) -> bool {
        let stands_alone = |(at, found): (usize, &str)| {
            !self.text[..at].ends_with(char::is_alphanumeric)
                && !self.text[at + found.len()..].starts_with(char::is_alphanumeric)
        };
        self.text.match_indices(&text.to_lowercase()).any(|found| self.is_opaque || stands_alone(found))
    }

    /// Whether a number may be in some field, with or without a unit.
    pub fn may_have_number(&self, number: &str) -> bool {
        let numbers = |text: &str| {
            text.split(|it: char| !it.is_ascii_digit())
                .any(|part| number.split(['-', '.']).any(|it| it == part && !it.is_empty()))
        };
        self.fields.iter().any(|(_, value)| numbers(value)) || self.is_opaque
    }

    /// Whether it has this value in a field of about this name, or within one.
    pub fn has_field(&self, name: &str, value: &Value) -> bool {
        let text = scalar_text(value).to_lowercase();
        let is_named = |names: &[String]| names.iter().rev().take(3).any(|other| are_alike(name, other));
        self.fields.iter().any(|(names, held)| *held == text && is_named(names))
    }

    /// Whether it has the field, or the value alone if that could be no other's.
    pub fn shows(&self, name: &str, value: &Value) -> bool {
        self.has_field(name, value) || (is_distinctive(value) && self.holds_whole(&scalar_text(value)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::oracle::testing::sending;

    #[test]
    fn a_field_is_found_in_each_encoding() {
        let bodies = [
            r#"{"cluster": {"instanceClass": "A b/c"}}"#,
            r#"{"instance_class": "QSBiL2M="}"#,
            "<Request><DBInstanceClass>A b/c</DBInstanceClass></Request>",
            "Action=Create&Options.InstanceClasses.member.1=A+b%2Fc",
        ];
        for body in bodies {
            let wire = Wire::of_requests([&sending("POST", body, 0)]);
            assert!(wire.has_field("instance_class", &json!("A b/c")), "{body}");
            assert!(!wire.has_field("instance_type", &json!("A b/c")), "{body}");
            assert!(!wire.has_field("instance_class", &json!("A b")), "{body}");
        }
    }
}
