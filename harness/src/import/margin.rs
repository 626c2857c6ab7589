//! What a terminal, a CI system or a Markdown quote has added to each line of a log.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("valid")
}

/// Colours, and the other sequences that a terminal obeys.
static ESCAPES: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b(\[[0-9;?]*[A-Za-z]|\][^\x07\x1b]*\x07)"));
/// What begins a line that the CLI or the Go runtime wrote.
static LANDMARK: LazyLock<Regex> = LazyLock::new(|| {
    let time = "[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}[0-9.:Z+-]*";
    pattern(&format!(r#"{time} \[[A-Z]{{4,5}}\] |\{{"@[a-z]+":|panic: |fatal error: |Stack trace from the "#))
});
/// A margin holds a time, or names a container or a program, or is a quote's or an indent's.
static MARGIN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^([^{<]*[0-9]:[0-9]{2}:[0-9]{2}[0-9.:+Z\]-]*( +[0-9A-Z]+\+?)*( +[\w.-]+:)?\s*|[\w.-]+ +\| |[\w.-]+ : |[>│ ]*[>│] *| {4})$",
    )
});
/// How far into a line a landmark is looked for.
const WIDEST: usize = 240;

/// A line's own start shows where its margin ends. The lines between such lines have a margin of the same
/// shape: the same characters, with any digits.
#[derive(Default)]
pub(super) struct Margin(String);

pub(super) fn without_escapes(line: &str) -> Cow<'_, str> {
    if line.contains('\x1b') { ESCAPES.replace_all(line, "") } else { line.into() }
}

impl Margin {
    pub fn strip<'a>(&mut self, line: &'a str) -> &'a str {
        let start = LANDMARK.find(&line[..line.floor_char_boundary(WIDEST)]).map(|found| found.start());
        match start {
            Some(0) => self.0.clear(),
            Some(start)
                if !self.fits(line).is_some_and(|width| !self.0.is_empty() && width <= start)
                    && MARGIN.is_match(&line[..start]) =>
            {
                self.0 = line[..start].into();
            }
            _ => {}
        }
        &line[self.fits(line).unwrap_or(0)..]
    }

    /// The width of the line's margin, if it has the known shape. An empty line may have lost its last spaces.
    fn fits(&self, line: &str) -> Option<usize> {
        let digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (mut shape, mut rest) = (self.0.as_bytes(), line.as_bytes());
        while let Some(first) = shape.first() {
            (shape, rest) = match (digits(shape), digits(rest)) {
                (wanted @ 1.., given @ 1..) => (&shape[wanted..], &rest[given..]),
                _ if rest.first() == Some(first) => (&shape[1..], &rest[1..]),
                _ if rest.is_empty() && shape.trim_ascii().is_empty() => break,
                _ => return None,
            };
        }
        Some(line.len() - rest.len())
    }
}
