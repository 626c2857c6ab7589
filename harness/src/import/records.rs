//! From the lines of a log, text or JSON, to its records.

use std::collections::BTreeMap;
use std::io::{BufRead, Read};

use serde_json::Value;

use super::input::Stream;
use super::margin::{Margin, without_escapes};

/// Of a line, and of a record. The rest is left out.
pub(super) const LONGEST: usize = 8 << 20;
/// The CLI logs a provider's longer lines in pieces of this length.
const PIECE: usize = 64 << 10;
/// A web page has it for the spaces in a trace that is copied from it.
pub(super) const NO_BREAK: char = '\u{a0}';
pub(super) const PROVIDER: &str = "terraform-provider-";

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) enum Author {
    Cli,
    /// By its file name, which a JSON log does not always give.
    Provider(String),
    /// Text outside any record, such as a pasted stack trace.
    #[default]
    Unknown,
}

#[derive(Debug, Default)]
pub(super) struct Record {
    pub author: Author,
    /// In a text log, the message and then its fields.
    pub text: String,
    /// In a JSON log.
    pub fields: BTreeMap<String, String>,
}

/// How the stream ended.
#[derive(Default)]
pub(super) struct End {
    pub lines: u64,
    pub failure: Option<String>,
}

/// What follows the time at the start of `line`, if there is one.
pub(super) fn after_time(line: &str) -> Option<&str> {
    let fits = |(shape, byte): (&u8, u8)| match shape {
        b'0' => byte.is_ascii_digit(),
        b'-' => matches!(byte, b'-' | b'/'),
        b'T' => matches!(byte, b'T' | b' '),
        _ => byte == *shape,
    };
    let rest = line.get(19..).filter(|_| b"0000-00-00T00:00:00".iter().zip(line.bytes()).all(fits))?;
    after_space(rest.trim_start_matches(|c: char| c.is_ascii_digit() || ".:Z+-".contains(c)))
}

/// What follows the space at the start of `text`. At the end of a line, that space has been trimmed.
pub(super) fn after_space(text: &str) -> Option<&str> {
    text.strip_prefix(' ').or(text.is_empty().then_some(text))
}

pub(super) fn starts_crash(line: &str) -> bool {
    line.starts_with(['p', 'f', 'r', 'S']) && crate::trace::crash_start(line.as_bytes()) == Some(0)
}

fn author(module: &str) -> Option<Author> {
    let name = module.strip_prefix("provider.").or(module.strip_prefix("plugin."))?;
    name.starts_with(PROVIDER).then(|| Author::Provider(name.into()))
}

impl Record {
    fn of_text(line: &str) -> Option<Self> {
        let rest = after_time(line)?;
        let level = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let Some(rest) = level.and_then(|(_, rest)| after_space(rest)) else {
            // Terraform 0.14 and earlier write some lines with no level.
            return (line.as_bytes()[4] == b'/').then(|| Self::new(Author::Cli, rest));
        };
        let rest = rest.trim_start();
        let (module, text) = rest.split_once(':').unwrap_or((rest, ""));
        Some(match author(module) {
            Some(provider) => Self::new(provider, text.strip_prefix(' ').unwrap_or(text)),
            None => Self::new(Author::Cli, rest),
        })
    }

    fn of_json(line: &str) -> Option<Self> {
        let members: BTreeMap<String, Value> =
            serde_json::from_str(line.starts_with("{\"@").then_some(line)?).ok()?;
        let text = |value: Value| if let Value::String(text) = value { text } else { value.to_string() };
        let mut fields: BTreeMap<_, _> =
            members.into_iter().map(|(name, value)| (name, text(value))).collect();
        let is_providers = fields.contains_key("timestamp") || fields.contains_key("@caller");
        let unnamed = if is_providers { Author::Provider(String::new()) } else { Author::Cli };
        let author = fields.get("@module").and_then(|module| author(module)).unwrap_or(unnamed);
        Some(Self { author, text: fields.remove("@message")?.replace("\r\n", "\n"), fields })
    }

    fn new(author: Author, text: &str) -> Self {
        Self { author, text: text.into(), fields: BTreeMap::new() }
    }

    fn append(&mut self, separator: &str, text: &str) {
        if self.text.len() + text.len() < LONGEST {
            self.text.extend([separator, text]);
        }
    }
}

/// Puts together the lines that the CLI logged in pieces.
#[derive(Default)]
struct Joiner(Option<Record>);

impl Joiner {
    fn push(&mut self, record: Record, take: &mut impl FnMut(Record)) {
        let is_piece = record.text.len() == PIECE && matches!(record.author, Author::Provider(_));
        match &mut self.0 {
            Some(start) if start.author == record.author => start.append("", &record.text),
            None if is_piece => return self.0 = Some(record),
            _ => return take(record),
        }
        if let Some(whole) = self.0.take_if(|_| !is_piece) {
            take(
                Record::of_json(&whole.text)
                    .map(|inner| Record { author: whole.author.clone(), ..inner })
                    .unwrap_or(whole),
            );
        }
    }
}

pub(super) fn read(mut stream: Stream, mut take: impl FnMut(Record)) -> End {
    let (mut margin, mut joiner, mut record) = (Margin::default(), Joiner::default(), Record::default());
    let (mut end, mut bytes) = (End::default(), Vec::new());
    while end.failure.is_none() {
        bytes.clear();
        let mut read = stream.by_ref().take(LONGEST as u64).read_until(b'\n', &mut bytes);
        if bytes.len() == LONGEST && !bytes.ends_with(b"\n") {
            read = stream.skip_until(b'\n');
        }
        end.failure = read.err().map(|cause| cause.to_string());
        if bytes.is_empty() {
            break;
        }
        end.lines += 1;
        let text = String::from_utf8_lossy(&bytes);
        let text = without_escapes(text.trim_start_matches('\u{feff}'));
        for line in text.trim_end_matches(['\r', '\n']).split('\r') {
            let line = margin.strip(line);
            // A terminal pads the lines that are copied from it. The spaces at the end of a piece are its own.
            let line = if line.len() < PIECE { line.trim_ascii_end() } else { line };
            let stands_alone = || {
                line.starts_with("```")
                    || line.starts_with("~~~")
                    || line.starts_with("{\"@")
                    || starts_crash(&line.replacen(NO_BREAK, " ", 2))
            };
            let next = Record::of_text(line).or_else(|| Record::of_json(line));
            let is_loose = record.author == Author::Unknown || !record.fields.is_empty();
            match next.or_else(|| {
                (is_loose || stands_alone())
                    .then(|| Record::new(Author::Unknown, &line.replace(NO_BREAK, " ")))
            }) {
                Some(next) => joiner.push(std::mem::replace(&mut record, next), &mut take),
                None => record.append("\n", line),
            }
        }
    }
    joiner.push(record, &mut take);
    end
}
