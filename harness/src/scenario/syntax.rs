//! From HCL text to syntax with spans.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use hcl_edit::Span;
use hcl_edit::expr::Expression;
use hcl_edit::structure::Body;
use serde_json::Value;

use super::constant::{allowance, constant_within};
use super::repeated_keys;
use super::text::{MIB, read_text_within};
use crate::base::error::{Context, Error, Result};

const MAX_FILE: u64 = 16 * MIB;
/// The parser refuses more than 64 levels of nesting. Unoptimised, those need more than a thread's usual stack.
const PARSER_STACK: usize = 64 << 20;

/// A file's name and text, for errors to point into.
pub(crate) struct File {
    pub name: String,
    pub text: String,
    /// What its expressions may still make.
    allowance: AtomicUsize,
}

pub(super) fn span(item: &impl Span) -> Range<usize> {
    item.span().unwrap_or_default()
}

/// The syntax of a configuration, for a reader that leaves its errors to the CLI.
pub(crate) fn parse_code(text: &str) -> Option<Body> {
    File::new("", text).parse_configuration().ok()
}

impl File {
    pub fn new(name: impl Display, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { name: name.to_string(), allowance: allowance(text.len()).into(), text }
    }

    /// The value of one of its expressions, or why that has none.
    pub fn constant(&self, expression: &Expression) -> Result<Value, String> {
        let mut left = self.allowance.load(Relaxed);
        let value = constant_within(expression, &mut left);
        self.allowance.store(left, Relaxed);
        value
    }

    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::new(path.display(), read_text_within(path, MAX_FILE)?))
    }

    pub fn error(&self, span: Range<usize>, message: impl Display) -> Error {
        Error::input(message).at(&self.name, &self.text, span)
    }

    /// An error at the character that holds the byte `offset`, or at the last one.
    pub fn error_at(&self, offset: usize, message: impl Display) -> Error {
        let start = self.text.floor_char_boundary(offset.min(self.text.trim_end().len().saturating_sub(1)));
        self.error(start..self.text.ceil_char_boundary(start + 1), message)
    }

    /// For provoke's own files.
    pub fn parse(&self) -> Result<Body> {
        self.parse_with(hcl_edit::parser::parse_body)
    }

    /// For the files that the CLI reads too.
    pub fn parse_configuration(&self) -> Result<Body> {
        self.parse_with(repeated_keys::parse)
    }

    fn parse_with(&self, parse: fn(&str) -> Result<Body, hcl_edit::parser::Error>) -> Result<Body> {
        let parsed = thread::scope(|scope| {
            let parser = thread::Builder::new().stack_size(PARSER_STACK);
            let parser = parser.spawn_scoped(scope, || parse(&self.text));
            let parser = parser.or_machine("cannot start a thread")?;
            parser.join().map_err(|_| Error::internal(format!("the HCL parser failed on {}", self.name)))
        })?;
        parsed.map_err(|error| {
            let (offset, message) = (error.location().offset(), error.message());
            if message.contains("redefined") {
                let rest = self.text.get(offset..).unwrap_or_default();
                let name = rest.split(['=', ':', '\n']).next().unwrap_or_default().trim_end();
                return self
                    .error(offset..offset + name.len(), format!("`{name}` is set twice"))
                    .remedy("keep one");
            }
            self.error_at(offset, format!("{} is not valid HCL: {message}", self.name))
        })
    }

    pub fn parse_json(&self) -> Result<Value> {
        serde_json::from_str(&self.text).map_err(|why| {
            let line: usize =
                self.text.split_inclusive('\n').take(why.line().saturating_sub(1)).map(str::len).sum();
            self.error_at(
                line + why.column().saturating_sub(1),
                format!("{} is not valid JSON: {why}", self.name),
            )
        })
    }
}
