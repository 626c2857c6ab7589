//! The CLI lets an object repeat a key, and takes the last value. The parser refuses that.

use std::collections::HashMap;
use std::ops::Range;

use hcl_edit::expr::Object;
use hcl_edit::parser::{Error, parse_body};
use hcl_edit::structure::Body;
use hcl_edit::visit::{Visit, visit_object};

use super::syntax::span;

/// Each repeat costs another reading of the file.
const MOST_REPEATS: usize = 100;

/// Parses `text` with one letter changed in each key that a later one overrides. All spans hold for `text`.
pub(super) fn parse(text: &str) -> Result<Body, Error> {
    let mut respelt = text.to_string();
    let mut parsed = parse_body(text);
    for letter in ('A'..='Z').cycle().take(MOST_REPEATS) {
        let Some(error) = parsed.as_ref().err().filter(|it| it.message().contains("redefined object key"))
        else {
            break;
        };
        let start = error.location().offset();
        let key = text[start..].split(['=', '\n']).next().unwrap_or_default();
        let Some(at) = key.find(|it: char| it.is_ascii_alphanumeric()).map(|at| start + at) else { break };
        respelt.replace_range(at..=at, &letter.to_string());
        parsed = parse_body(&respelt);
    }
    if respelt == text {
        return parsed;
    }
    let mut rotation = Rotation { text, respelt };
    rotation.visit_body(&parsed?);
    parse_body(&rotation.respelt)
}

/// Moves the true spelling from the first of the equal keys to the last.
struct Rotation<'a> {
    text: &'a str,
    respelt: String,
}

impl Visit for Rotation<'_> {
    fn visit_object(&mut self, object: &Object) {
        let mut latest = HashMap::<&str, Range<usize>>::new();
        for key in object.iter().map(|(key, _)| span(key)) {
            let true_spelling = &self.text[key.clone()];
            if let Some(earlier) = latest.insert(true_spelling, key.clone()) {
                let changed = self.respelt[key.clone()].to_string();
                self.respelt.replace_range(earlier, &changed);
                self.respelt.replace_range(key, true_spelling);
            }
        }
        visit_object(self, object);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::scenario::constant;

    #[test]
    fn the_last_value_of_a_key_wins_at_any_depth() {
        let text = "x = { A = 1, A = 2, inner = {\n \"é b\" = 3\n \"é b\" = 4\n}, A = 5 }\ny = 6";
        let body = parse(text).unwrap();
        let value = constant(&body.get_attribute("x").unwrap().value).ok().unwrap();
        assert_eq!((&value["A"], &value["inner"]["é b"]), (&json!(5), &json!(4)));
        assert_eq!(&text[span(body.get_attribute("y").unwrap())], "y = 6");
    }

    #[test]
    fn a_repeated_argument_is_still_refused() {
        assert!(parse("x = { a = 1, a = 2 }\nx = 3").unwrap_err().message().contains("redefined attribute"));
    }
}
