//! Typed access to the blocks and attributes of `scenario.hcl`, with errors that point at them.

use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, BlockLabel, Body, Structure};
use serde_json::Value;

use super::Format;
use super::constant::{TOO_LARGE, key};
use super::names::suggestion;
use super::syntax::{File, span};
use crate::base::error::{Error, Result};

pub(super) const ADD_FORMAT_2: &str = "add `format = 2`";
const MAX_DURATION: Duration = Duration::from_hours(365 * 24);

/// The contents of a file or of one block.
pub(super) struct Table<'a> {
    file: &'a File,
    body: &'a Body,
    block: Option<&'a Block>,
}

/// An attribute, a label, or an element of an attribute.
#[derive(Clone)]
pub(super) struct Field<'a> {
    file: &'a File,
    expression: Option<&'a Expression>,
    /// How messages refer to it.
    name: String,
    pub span: Range<usize>,
    pub value: Value,
}

impl<'a> Table<'a> {
    pub fn root(file: &'a File, body: &'a Body) -> Self {
        Self { file, body, block: None }
    }

    fn name(&self) -> String {
        self.block.map_or_else(|| "this file".into(), |block| format!("`{}`", block.ident.as_str()))
    }

    pub fn error(&self, message: impl Display) -> Error {
        match self.block {
            Some(block) => self.file.error(span(&block.ident), message),
            None => self.file.error_at(0, message),
        }
    }

    /// Refuses any other attribute or block.
    pub fn allow(&self, attributes: &[&str], blocks: &[&str]) -> Result<()> {
        for structure in self.body {
            let (word, what, right, other) = match structure {
                Structure::Attribute(attribute) => (&attribute.key, "attribute", attributes, blocks),
                Structure::Block(block) => (&block.ident, "block", blocks, attributes),
            };
            let name = word.as_str();
            if right.contains(&name) {
                continue;
            }
            let remedy = match (other.contains(&name), structure.is_block()) {
                (true, true) => format!("it is an attribute: write `{name} = …`"),
                (true, false) => format!("it is a block: write `{name} {{ … }}`, without `=`"),
                (false, _) => suggestion(name, right.iter().chain(other).copied()),
            };
            return Err(self
                .file
                .error(span(word), format!("{} takes no {what} `{name}`", self.name()))
                .remedy(remedy));
        }
        Ok(())
    }

    /// In format 1, refuses these attributes and blocks.
    pub fn needs_format_2(&self, format: Format, names: &[&str]) -> Result<()> {
        let mut words = self.body.iter().map(|structure| match structure {
            Structure::Attribute(attribute) => &attribute.key,
            Structure::Block(block) => &block.ident,
        });
        match words.find(|word| format == Format::One && names.contains(&word.as_str())) {
            Some(word) => Err(self
                .file
                .error(span(word), format!("`{}` needs format 2", word.as_str()))
                .remedy(ADD_FORMAT_2)),
            None => Ok(()),
        }
    }

    /// The attributes' names, in the file's order.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.body.attributes().map(|attribute| attribute.key.as_str())
    }

    pub fn get(&self, name: &str) -> Result<Option<Field<'a>>> {
        let Some(attribute) = self.body.get_attribute(name) else { return Ok(None) };
        let (expression, span) = (&attribute.value, span(&attribute.value));
        let value = self.file.constant(expression).map_err(|why| {
            if why == TOO_LARGE {
                let error = self.file.error(span.clone(), format!("`{name}` is too large: {why}"));
                return error.remedy("use fewer loops, or write the value itself");
            }
            let remedy = match expression {
                Expression::Variable(word) => format!("put it in quotes: \"{}\"", word.as_str()),
                _ => "write the value itself: a string needs quotes, and `${` within it is written `$${`"
                    .into(),
            };
            self.file.error(span.clone(), format!("`{name}` must be a constant: {why}")).remedy(remedy)
        })?;
        Ok(Some(Field {
            file: self.file,
            expression: Some(expression),
            name: format!("`{name}`"),
            span,
            value,
        }))
    }

    pub fn optional<T>(&self, name: &str, read: impl FnOnce(&Field<'a>) -> Result<T>) -> Result<Option<T>> {
        self.get(name)?.as_ref().map(read).transpose()
    }

    pub fn or_default<T: Default>(
        &self,
        name: &str,
        read: impl FnOnce(&Field<'a>) -> Result<T>,
    ) -> Result<T> {
        Ok(self.optional(name, read)?.unwrap_or_default())
    }

    /// `example` is a value for the remedy to show.
    pub fn required(&self, name: &str, example: &str) -> Result<Field<'a>> {
        let missing = || self.error(format!("{} has no `{name}`", self.name()));
        self.get(name)?.ok_or_else(|| missing().remedy(format!("add a line such as: {name} = {example}")))
    }

    pub fn blocks(&self, name: &'a str) -> impl Iterator<Item = Table<'a>> {
        self.body.get_blocks(name).map(|block| Table {
            file: self.file,
            body: &block.body,
            block: Some(block),
        })
    }

    /// The block of a kind that may appear once.
    pub fn block(&self, name: &'a str) -> Result<Option<Table<'a>>> {
        let mut blocks = self.blocks(name);
        match (blocks.next(), blocks.next()) {
            (_, Some(second)) => Err(second.error(format!("`{name}` appears twice")).remedy("keep one")),
            (first, None) => Ok(first),
        }
    }

    fn labels(&self) -> &'a [BlockLabel] {
        self.block.map_or(&[], |block| &block.labels)
    }

    /// The block's only label. `example` is one for the remedy to show.
    pub fn label(&self, example: &str) -> Result<Field<'a>> {
        let [label] = self.labels() else {
            let kind = self.block.map_or("", |block| block.ident.as_str());
            let remedy = format!("write it like this: {kind} \"{example}\" {{ … }}");
            return Err(self.error(format!("`{kind}` takes one label")).remedy(remedy));
        };
        let name = format!("the label of {}", self.name());
        Ok(Field { file: self.file, expression: None, name, span: span(label), value: label.as_str().into() })
    }

    pub fn no_label(&self) -> Result<()> {
        let Some(label) = self.labels().first() else { return Ok(()) };
        Err(self.file.error(span(label), format!("{} takes no label", self.name())).remedy("remove it"))
    }
}

impl<'a> Field<'a> {
    pub fn error(&self, message: impl Display) -> Error {
        self.file.error(self.span.clone(), message)
    }

    pub fn must_be(&self, wanted: impl Display) -> Error {
        self.error(format!("{} must be {wanted}", self.name))
    }

    pub fn str(&self) -> Result<&str> {
        self.value.as_str().ok_or_else(|| self.must_be("a string, in quotes"))
    }

    /// A string that is not blank.
    pub fn text(&self) -> Result<String> {
        match self.str()? {
            text if text.trim().is_empty() => Err(self.error(format!("{} is empty", self.name))),
            text => Ok(text.into()),
        }
    }

    /// A string, or a number or bool as a string.
    pub fn scalar(&self) -> Result<String> {
        match &self.value {
            Value::Number(_) | Value::Bool(_) => Ok(self.value.to_string()),
            _ => self.str().map(Into::into),
        }
    }

    pub fn bool(&self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.must_be("true or false, without quotes"))
    }

    pub fn number<T: TryFrom<u64> + PartialOrd + Display>(&self, range: RangeInclusive<T>) -> Result<T> {
        let number = self.value.as_u64().and_then(|number| T::try_from(number).ok());
        number
            .filter(|number| range.contains(number))
            .ok_or_else(|| self.must_be(format!("a whole number from {} to {}", range.start(), range.end())))
    }

    /// A whole number with no upper bound but its type's.
    pub fn at_least<T: TryFrom<u64>>(&self, least: u64) -> Result<T> {
        let number = self.value.as_u64().filter(|number| *number >= least);
        let number = number.ok_or_else(|| self.must_be(format!("a whole number, {least} or more")))?;
        T::try_from(number).map_err(|_| self.error(format!("{} is too large", self.name)))
    }

    pub fn duration(&self) -> Result<Duration> {
        match self.value.as_str().map(humantime::parse_duration) {
            Some(Ok(duration)) if !duration.is_zero() && duration <= MAX_DURATION => Ok(duration),
            Some(Ok(_)) => Err(self.must_be("more than zero and at most 365 days")),
            _ => Err(self.must_be("a duration").remedy("write it like \"500ms\", \"45s\" or \"1h 30m\"")),
        }
    }

    pub fn version(&self) -> Result<String> {
        match self.value.as_str() {
            Some(text) if semver::Version::parse(text).is_ok() => Ok(text.into()),
            _ => Err(self
                .must_be("an exact version")
                .remedy("give three numbers and no operator, like \"1.3.9\"")),
        }
    }

    /// The meaning of one of the words in `known`. `what` says what kind of word it is.
    pub fn choice<T: Copy>(&self, what: &str, known: &[(&str, T)]) -> Result<T> {
        let given = self.str()?;
        known.iter().find(|(word, _)| *word == given).map(|(_, meaning)| *meaning).ok_or_else(|| {
            self.error(format!("unknown {what} `{given}`"))
                .remedy(suggestion(given, known.iter().map(|(word, _)| *word)))
        })
    }

    fn part(&self, name: String, span: Option<Range<usize>>, value: Value) -> Self {
        Self { file: self.file, expression: None, name, span: span.unwrap_or(self.span.clone()), value }
    }

    /// Reads each element of a list. Any other value counts as a list of one.
    pub fn each<T>(&self, mut read: impl FnMut(&Self) -> Result<T>) -> Result<Vec<T>> {
        let Value::Array(values) = &self.value else { return Ok(vec![read(self)?]) };
        let written = self.expression.and_then(Expression::as_array);
        let element = |(index, value): (usize, &Value)| {
            let span = written.and_then(|items| items.get(index)).map(span);
            read(&self.part(format!("each element of {}", self.name), span, value.clone()))
        };
        values.iter().enumerate().map(element).collect()
    }

    /// Reads each key and value of an object.
    pub fn entries<T, C: FromIterator<T>>(
        &self,
        mut read: impl FnMut(&Self, &Self) -> Result<T>,
    ) -> Result<C> {
        let values =
            self.value.as_object().ok_or_else(|| self.must_be("an object, like { name = \"value\" }"))?;
        let mut written =
            self.expression.and_then(Expression::as_object).into_iter().flat_map(|items| items.iter());
        let entry = |(name, value): (&String, &Value)| {
            let item = written.find(|(written, _)| key(written).as_ref() == Ok(name));
            let key = self.part(
                format!("each key of {}", self.name),
                item.map(|item| span(item.0)),
                name.as_str().into(),
            );
            read(&key, &self.part(format!("`{name}`"), item.map(|item| span(item.1.expr())), value.clone()))
        };
        values.iter().map(entry).collect()
    }
}
