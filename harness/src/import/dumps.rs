//! Requests and replies that a provider prints as they are on the wire, with Go's `httputil`.
//!
//! The CLI may log such a dump as one record or as a record for each line, so this reads line by line.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;

use super::message::{self, Labelled, Message};
use super::records::{LONGEST, Record, after_space, after_time};
use crate::base::http::{Headers, Reply, header};

const AWS: &str = "[aws-sdk-go] ";
const MOST_WAITING: usize = 64;

static FIRST_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let request = "(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) ([/h][^ ]*) HTTP/[0-9.]+$";
    Regex::new(&format!("(?:^| ){request}|(?:^|: )HTTP/[0-9.]+ ([1-5][0-9]{{2}})(?: |$)")).expect("valid")
});
/// The fields that the CLI writes after the last line of a whole message.
static FIELDS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#": (?:[@A-Za-z0-9_.-]+=(?:"[^"]*"|[^ ]*) ?)+$"#).expect("valid"));

enum FirstLine {
    Request { method: String, target: String },
    Status(u16),
}

struct Dump {
    first: FirstLine,
    headers: Headers,
    body: Option<String>,
}

/// One provider's dumps.
#[derive(Default)]
pub(super) struct Dumps {
    open: Option<Dump>,
    /// The operation or URL that the message names above its dump.
    label: String,
    /// The first AWS SDK logs a reply's body as a later message. These replies wait for theirs.
    waiting: VecDeque<(String, Reply)>,
    aws_body: Option<String>,
    done: Vec<Labelled>,
}

/// What follows the time and level with which Go's logger begins a message.
pub(super) fn message_start(line: &str) -> Option<&str> {
    let after_name = || after_time(line.split_once(' ').filter(|(name, _)| name.ends_with("LOG"))?.1);
    let rest = after_time(line).or_else(after_name);
    let after_level = |text| {
        ["[TRACE]", "[DEBUG]", "[INFO]", "[WARN]", "[ERROR]"]
            .iter()
            .find_map(|level| after_space(str::strip_prefix(text, level)?))
    };
    after_level(rest.unwrap_or(line)).or(rest)
}

fn push_line(text: &mut String, line: &str) {
    if text.len() + line.len() < LONGEST {
        text.extend([line, "\n"]);
    }
}

/// A chunk's size stands on a line of its own. The sizes are of no use, since some providers indent the body.
fn unchunked(body: &str) -> String {
    let (mut joined, mut in_chunk) = (String::new(), false);
    for line in body.lines() {
        let is_size = (1..=6).contains(&line.len()) && line.bytes().all(|byte| byte.is_ascii_hexdigit());
        if !is_size {
            joined.extend([if in_chunk { "\n" } else { "" }, line]);
        }
        in_chunk = !is_size;
    }
    joined
}

impl Dumps {
    pub fn read(&mut self, record: &Record) -> Vec<Labelled> {
        let last_line = record.text.rfind('\n').map_or(0, |at| at + 1);
        let last = Some(&record.text[last_line..]).filter(|line| line.contains("timestamp="));
        let fields = last.and_then(|line| FIELDS.find(line)).map(|found| last_line + found.start());
        let is_whole = fields.is_some() || record.fields.contains_key("timestamp");
        if is_whole {
            self.close();
        }
        for line in record.text[..fields.unwrap_or(record.text.len())].split('\n') {
            self.line(line);
        }
        if is_whole {
            self.close();
        }
        std::mem::take(&mut self.done)
    }

    /// Whatever is under way when the provider's log ends.
    pub fn finish(&mut self) -> Vec<Labelled> {
        self.close();
        let waiting =
            self.waiting.drain(..).map(|(label, reply)| Labelled { label, message: Message::Reply(reply) });
        std::mem::take(&mut self.done).into_iter().chain(waiting).collect()
    }

    fn line(&mut self, mut line: &str) {
        if let Some(text) = message_start(line) {
            self.close();
            self.begin(text);
            line = text;
        } else if line.len() > 40 && line.bytes().all(|byte| byte == b'-') {
            return self.close();
        } else if let Some(body) = &mut self.aws_body {
            return push_line(body, line);
        }
        match &mut self.open {
            Some(Dump { body: Some(body), .. }) => push_line(body, line),
            Some(dump) if line.is_empty() => dump.body = Some(String::new()),
            Some(dump) => {
                let pair = line.split_once(':').filter(|_| dump.headers.len() < 200 && line.len() < 1 << 14);
                dump.headers.extend(pair.map(|(name, value)| (name.to_lowercase(), value.trim().into())));
            }
            None if self.aws_body.is_none() && line.contains("HTTP/") => self.open = Dump::open(line),
            None => {}
        }
    }

    fn begin(&mut self, message: &str) {
        self.label.clear();
        let Some(text) = message.strip_prefix(AWS).or(message.strip_prefix(AWS.trim_end())) else { return };
        match text.strip_prefix("DEBUG: ") {
            Some(about) => self.label = about.split(' ').nth(1).unwrap_or_default().into(),
            None => self.aws_body = Some(format!("{text}\n")),
        }
    }

    fn close(&mut self) {
        if let Some(body) = self.aws_body.take() {
            let length = body.len() - 1;
            let stated = |reply: &Reply| header(&reply.headers, "content-length")?.parse::<usize>().ok();
            // A body loses its last line break in the log.
            let distance =
                |at: &usize| stated(&self.waiting[*at].1).map_or(2, |stated| stated.abs_diff(length));
            if let Some((label, reply)) =
                (0..self.waiting.len()).min_by_key(distance).and_then(|at| self.waiting.remove(at))
            {
                let body = body.trim_end_matches('\n').to_string().into();
                self.done.push(Labelled { label, message: Message::Reply(Reply { body, ..reply }) });
            }
        }
        let Some(dump) = self.open.take() else { return };
        let (mut label, mut message) = (self.label.clone(), dump.finish());
        if let Message::Reply(reply) = &mut message
            && !label.is_empty()
            && reply.body.is_empty()
        {
            self.waiting.push_back((label, std::mem::take(reply)));
            let too_many = self.waiting.len() > MOST_WAITING;
            let Some(oldest) = self.waiting.pop_front_if(|_| too_many) else { return };
            (label, *reply) = oldest;
        }
        self.done.push(Labelled { label, message });
    }
}

impl Dump {
    fn open(line: &str) -> Option<Self> {
        let found = FIRST_LINE.captures(line)?;
        let first = match found.get(3) {
            Some(status) => FirstLine::Status(status.as_str().parse().ok()?),
            None => FirstLine::Request { method: found[1].into(), target: found[2].into() },
        };
        Some(Self { first, headers: Vec::new(), body: None })
    }

    fn finish(self) -> Message {
        let Self { first, headers, body } = self;
        let mut body = body.unwrap_or_default();
        if header(&headers, "transfer-encoding") == Some("chunked") {
            body = unchunked(&body);
        }
        body.truncate(body.trim_end_matches('\n').len());
        match first {
            FirstLine::Request { method, target } => {
                Message::Request(message::request(&method, &target, headers, body))
            }
            FirstLine::Status(status) => Message::Reply(Reply { status, headers, body: body.into() }),
        }
    }
}
