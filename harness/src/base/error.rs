//! The one error type, which owns the exit codes.

use std::fmt::{self, Display};
use std::ops::Range;

use miette::{Diagnostic, LabeledSpan, NamedSource, SourceCode};
use serde::{Deserialize, Serialize};

use super::text::escaped;

/// A result whose error is provoke's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose problem an [`Error`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The arguments or the scenario are wrong.
    Input,
    /// This machine cannot run it: a binary cannot be had, the disk is full, and the like.
    Machine,
    /// provoke itself failed.
    Internal,
}

/// Why provoke could not do what it was asked, and how to mend it. Its text has no control characters.
#[derive(Debug, Clone, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    remedy: Option<String>,
    #[serde(skip)]
    place: Option<Box<Span>>,
}

#[derive(Debug, Clone)]
struct Span {
    file: NamedSource<String>,
    span: Range<usize>,
}

impl Error {
    fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: escaped(&message.to_string()), remedy: None, place: None }
    }

    pub(crate) fn input(message: impl Display) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn machine(message: impl Display) -> Self {
        Self::new(ErrorKind::Machine, message)
    }

    pub(crate) fn internal(message: impl Display) -> Self {
        Self::new(ErrorKind::Internal, message)
    }

    /// A path that the user named cannot be written. That is their mistake, unless the disk is full.
    pub(crate) fn of_writing(path: &std::path::Path, cause: &std::io::Error) -> Self {
        let is_full =
            matches!(cause.kind(), std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded);
        let kind = if is_full { ErrorKind::Machine } else { ErrorKind::Input };
        Self::new(kind, format!("cannot write to {}: {cause}", path.display()))
    }

    /// Names the command or setting that mends it.
    pub(crate) fn remedy(mut self, remedy: impl Display) -> Self {
        self.remedy = Some(escaped(&remedy.to_string()));
        self
    }

    /// Says what was being done.
    pub(crate) fn within(mut self, doing: impl Display) -> Self {
        self.message = format!("{}: {}", escaped(&doing.to_string()), self.message);
        self
    }

    /// Points at the bytes `span` of `text`, the contents of `file`.
    pub(crate) fn at(mut self, file: impl Display, text: &str, span: Range<usize>) -> Self {
        let moved = |offset: usize| escaped(&text[..text.floor_char_boundary(offset)]).len();
        let file = NamedSource::new(escaped(&file.to_string()), escaped(text));
        self.place = Some(Box::new(Span { file, span: moved(span.start)..moved(span.end) }));
        self
    }

    /// Whose problem this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The status with which the `provoke` command exits on this error.
    pub fn exit_code(&self) -> u8 {
        match self.kind {
            ErrorKind::Input => 2,
            ErrorKind::Machine => 3,
            ErrorKind::Internal => 4,
        }
    }

    pub(crate) fn its_remedy(&self) -> Option<&str> {
        self.remedy.as_deref()
    }

    /// The message and its remedy, on one line.
    pub(crate) fn summary(&self) -> String {
        match &self.remedy {
            Some(remedy) => format!("{}; {remedy}", self.message),
            None => self.message.clone(),
        }
    }
}

impl Diagnostic for Error {
    fn help<'a>(&'a self) -> Option<Box<dyn fmt::Display + 'a>> {
        self.remedy.as_ref().map(|remedy| Box::new(remedy) as _)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.place.as_ref().map(|place| &place.file as _)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let place = self.place.as_ref()?;
        Some(Box::new(std::iter::once(LabeledSpan::underline(place.span.clone()))))
    }
}

/// Turns another library's failure into an [`Error`] that says what was being done.
pub(crate) trait Context<T>: Sized {
    fn or_error(self, kind: ErrorKind, doing: impl Display) -> Result<T>;

    fn or_input(self, doing: impl Display) -> Result<T> {
        self.or_error(ErrorKind::Input, doing)
    }

    fn or_machine(self, doing: impl Display) -> Result<T> {
        self.or_error(ErrorKind::Machine, doing)
    }

    fn or_internal(self, doing: impl Display) -> Result<T> {
        self.or_error(ErrorKind::Internal, doing)
    }
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn or_error(self, kind: ErrorKind, doing: impl Display) -> Result<T> {
        self.map_err(|cause| Error::new(kind, format!("{doing}: {cause}")))
    }
}
