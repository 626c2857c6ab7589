//! Reads HCL 1, the language of a CLI's configuration, in its own syntax or as JSON.
//!
//! An HCL 2 parser refuses its quoted keys and its commas, and a JSON parser drops the repeated keys that
//! stand for repeated blocks.

use std::sync::LazyLock;

use regex::Regex;

/// Far deeper than any configuration, and far from the end of the stack.
const DEEPEST: usize = 64;

#[derive(Debug, PartialEq)]
pub(super) enum Value {
    /// A string, a number or a truth value.
    Text(String),
    List(Vec<Value>),
    /// Blocks and attributes alike, in order. `a "b" { … }` is `a = { b = { … } }`.
    Object(Vec<(String, Value)>),
}

impl Value {
    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Each key of an object with its value. A key that holds a list comes once for each element.
    pub(super) fn entries(&self) -> Vec<(&str, &Self)> {
        let Self::Object(items) = self else { return Vec::new() };
        let mut entries = Vec::new();
        for (key, value) in items {
            match value {
                Self::List(elements) => entries.extend(elements.iter().map(|element| (&**key, element))),
                _ => entries.push((&**key, value)),
            }
        }
        entries
    }

    pub(super) fn all(&self, key: &str) -> Vec<&Self> {
        self.entries().into_iter().filter(|(own, _)| *own == key).map(|(_, value)| value).collect()
    }

    pub(super) fn text_at(&self, key: &str) -> Option<&str> {
        self.all(key).pop()?.text()
    }
}

/// An error gives the line and never its text, which may hold a token.
pub(super) fn parse(text: &str) -> Result<Value, String> {
    let mut parser = Parser { rest: text };
    parser.file().map_err(|expected| {
        let line = text[..text.len() - parser.rest.len()].matches('\n').count() + 1;
        format!("expected {expected} on line {line}")
    })
}

/// A part of the text, or what was expected in its place.
type Parsed<T> = Result<T, &'static str>;

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn file(&mut self) -> Parsed<Value> {
        if self.take("{") {
            let json = self.object(0)?;
            return if self.is_at_end() { Ok(json) } else { Err("the end of the file") };
        }
        let mut items = Vec::new();
        while !self.is_at_end() {
            items.push((self.word().ok_or("a name")?, self.after_key(0)?));
            self.take(",");
        }
        Ok(Value::Object(items))
    }

    fn object(&mut self, depth: usize) -> Parsed<Value> {
        let mut items = Vec::new();
        while !self.take("}") {
            items.push((self.word().ok_or("a name or }")?, self.after_key(depth + 1)?));
            self.take(",");
        }
        Ok(Value::Object(items))
    }

    fn after_key(&mut self, depth: usize) -> Parsed<Value> {
        if depth > DEEPEST {
            Err("less nesting")
        } else if self.take("=") || self.take(":") {
            self.value(depth)
        } else if self.take("{") {
            self.object(depth)
        } else {
            let label = self.word().ok_or("= or {")?;
            Ok(Value::Object(vec![(label, self.after_key(depth + 1)?)]))
        }
    }

    fn value(&mut self, depth: usize) -> Parsed<Value> {
        if depth > DEEPEST {
            Err("less nesting")
        } else if self.take("{") {
            self.object(depth)
        } else if self.take("[") {
            self.list(depth)
        } else if self.take("<<") {
            self.heredoc()
        } else {
            self.word().map(Value::Text).ok_or("a value")
        }
    }

    fn list(&mut self, depth: usize) -> Parsed<Value> {
        let mut elements = Vec::new();
        while !self.take("]") {
            elements.push(self.value(depth + 1)?);
            if !self.take(",") && !self.rest.starts_with(']') {
                return Err("a comma or ]");
            }
        }
        Ok(Value::List(elements))
    }

    fn heredoc(&mut self) -> Parsed<Value> {
        let (marker, body) = self.rest.split_once('\n').ok_or("a heredoc")?;
        let mut length = 0;
        for line in body.split_inclusive('\n') {
            if line.trim() == marker.trim_start_matches('-') {
                self.rest = &body[length + line.len()..];
                return Ok(Value::Text(body[..length].into()));
            }
            length += line.len();
        }
        Err("a heredoc that ends")
    }

    /// A bare word or a quoted string, in which `${…}` may hold quotes.
    fn word(&mut self) -> Option<String> {
        static WORD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"^([\w.+-]+|"(\\.|\$\{[^}]*\}|[^"\\\n])*")"#).expect("valid"));
        self.skip_blanks();
        let word = self.take_match(&WORD)?;
        // HCL has a few escapes that JSON lacks, and no path or URL needs them.
        Some(serde_json::from_str(word).unwrap_or_else(|_| word.trim_matches('"').into()))
    }

    fn take(&mut self, sign: &str) -> bool {
        self.skip_blanks();
        let Some(rest) = self.rest.strip_prefix(sign) else { return false };
        self.rest = rest;
        true
    }

    fn is_at_end(&mut self) -> bool {
        self.skip_blanks();
        self.rest.is_empty()
    }

    fn skip_blanks(&mut self) {
        static BLANKS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^(\s|#.*|//.*|/\*(?s:.*?)\*/)+").expect("valid"));
        self.take_match(&BLANKS);
    }

    fn take_match(&mut self, pattern: &Regex) -> Option<&'a str> {
        let (found, rest) = self.rest.split_at(pattern.find(self.rest)?.end());
        self.rest = rest;
        Some(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_write_a_block_gives_the_same_value() {
        let object = |key: &str, value| Value::Object(vec![(key.into(), value)]);
        let expected = object("host", object("a.test", object("b.v1", Value::Text("/c#d//e".into()))));
        for text in [
            r#"host "a.test" { "b.v1" = "/c#d//e" }"#,
            r#""host" a.test { b.v1 = "/c#d//e", }, // the end"#,
            "# one\nhost = { /* two\n*/ \"a.test\"\n{\n b.v1\n=\n\"/c#d//e\" } } /* three */",
            r#" {"host": {"a.test": {"b.v1": "\/c#d\u002f/e"}}}"#,
        ] {
            assert_eq!(parse(text).as_ref(), Ok(&expected), "{text}");
        }
    }

    #[test]
    fn a_string_or_a_heredoc_may_hold_what_would_end_it() {
        let file = parse("a = <<-END\n\"}\n  END\nb = \"${f(\"x\")}/y\"\nc = \"\\\"\"\nd = -1.5").unwrap();
        let texts = ["a", "b", "c", "d"].map(|key| file.text_at(key).unwrap());
        assert_eq!(texts, ["\"}\n", "${f(\"x\")}/y", "\"", "-1.5"]);
    }

    #[test]
    fn a_mistake_is_named_by_its_line() {
        for (text, error) in [
            ("a {\n b = 1\n", "expected a name or } on line 3"),
            ("a = 1\nb = \"open\n", "expected a value on line 2"),
            ("a = [\"b\"\n \"c\"]", "expected a comma or ] on line 2"),
            ("a = 1\n/* open", "expected a name on line 2"),
            ("{}\n}", "expected the end of the file on line 2"),
            (&format!("a = {}", "[".repeat(100_000)), "expected less nesting on line 1"),
            (&"a ".repeat(100_000), "expected less nesting on line 1"),
        ] {
            assert_eq!(parse(text).unwrap_err(), error);
        }
    }
}
