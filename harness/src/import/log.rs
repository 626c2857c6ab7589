//! Reads a debug log, or a pasted stack trace, in one pass.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::dumps::Dumps;
use super::input::Stream;
use super::kept::Kept;
use super::message::{self, Labelled};
use super::pairing::Pairing;
use super::records::{self, Author, PROVIDER, Record, starts_crash};
use super::relayed::Relayed;
use super::{Capture, Cut, fields};
use crate::oracle::crash::Crash;
use crate::scenario::CliName;

const LONGEST_CRASH: usize = 256 << 10;
/// Of commands, and of providers.
const MOST: usize = 100;

/// A provider's version is in its file name, or in the name of a folder above it.
static PLUGIN: LazyLock<Regex> = LazyLock::new(|| {
    let version = r"[0-9]+\.[0-9]+\.[0-9]+(?:-[0-9A-Za-z.]+)?";
    let pattern = format!(
        r"(?:[/\\]({version})[/\\]+[a-z]+_[a-z0-9]+[/\\]+)?{PROVIDER}([a-z0-9-]+)(?:[_/]v?({version}))?"
    );
    Regex::new(&pattern).expect("valid")
});

/// Notes each provider that `text` names with its version. A log may span an upgrade, so the later one counts.
pub(super) fn note_versions(text: &str, versions: &mut BTreeMap<String, String>) {
    for found in PLUGIN.captures_iter(text) {
        if let Some(version) = found.get(1).or(found.get(3)).filter(|_| versions.len() < MOST) {
            versions.insert(found[2].into(), version.as_str().trim_end_matches(".exe").into());
        }
    }
}

#[derive(Default)]
struct Reader {
    capture: Capture,
    dumps: BTreeMap<String, Dumps>,
    relayed: Relayed,
    pairing: Pairing,
    kept: Kept,
    /// The first crash's author and text.
    crash: Option<(Author, String)>,
    crash_is_over: bool,
    /// Whether a provider has spoken since the CLI last saw one end.
    provider_is_running: bool,
}

pub(super) fn read(stream: Stream) -> Capture {
    let mut reader = Reader::default();
    let end = records::read(stream, |record| reader.record(record));
    let rest = reader.relayed.finish();
    reader.relayed_text(rest);
    for (provider, mut dumps) in std::mem::take(&mut reader.dumps) {
        for message in dumps.finish() {
            reader.message(&provider, message);
        }
    }
    let Reader { mut capture, kept, crash, provider_is_running, .. } = reader;
    capture.crash = crash.and_then(|(_, text)| Crash::parse(&text.replace(records::NO_BREAK, " ")));
    capture.dropped = kept.dropped;
    capture.exchanges = kept.into_exchanges();
    if provider_is_running || end.failure.is_some() {
        capture.cut = Some(Cut { line: end.lines, cause: end.failure });
        // Half a reply is no reply. After a crash, though, a broken one may be its cause.
        let is_partial = |last: &mut _| capture.crash.is_none() && super::notes::damage(last).is_some();
        capture.exchanges.pop_if(is_partial);
    }
    capture.exchanges.sort_by_key(|exchange| exchange.start);
    capture
}

impl Reader {
    fn record(&mut self, mut record: Record) {
        if record.author == Author::Cli && record.text.starts_with("unexpected data") {
            let text = self.relayed.read(&record);
            return self.relayed_text(text);
        }
        if record.author == Author::Cli {
            return self.cli_record(&record);
        }
        self.follow_crash(&record);
        let Author::Provider(provider) = record.author.clone() else {
            if record.text.contains("Stack trace from the") {
                note_versions(&record.text, &mut self.capture.providers);
            }
            return;
        };
        self.provider_is_running = true;
        if message::STRUCTURED.iter().any(|start| record.text.starts_with(start)) {
            if record.fields.is_empty() {
                record.fields = fields::parse(&record.text);
            }
            if let Some(message) = message::of_fields(&record.fields) {
                self.message(&provider, message);
            }
            return;
        }
        if !self.dumps.contains_key(&provider) && self.dumps.len() < MOST {
            note_versions(&provider, &mut self.capture.providers);
            self.dumps.insert(provider.clone(), Dumps::default());
        }
        let is_crash =
            self.crash.as_ref().is_some_and(|(author, _)| *author == record.author && !self.crash_is_over);
        let Some(dumps) = self.dumps.get_mut(&provider) else { return };
        let messages = if is_crash { dumps.finish() } else { dumps.read(&record) };
        for message in messages {
            self.message(&provider, message);
        }
    }

    fn relayed_text(&mut self, text: String) {
        if !text.is_empty() {
            let was_running = self.provider_is_running;
            self.record(Record { author: Author::Provider("stderr".into()), text, ..Record::default() });
            self.provider_is_running = was_running;
        }
    }

    fn message(&mut self, provider: &str, Labelled { label, message }: Labelled) {
        let exchange = self.pairing.push(Labelled { label: format!("{provider} {label}"), message });
        if let Some(exchange) = exchange {
            self.kept.push(exchange);
        }
    }

    fn cli_record(&mut self, record: &Record) {
        let (text, capture) = (record.text.lines().next().unwrap_or_default(), &mut self.capture);
        let version = |name: &str| text.strip_prefix(name)?.split_whitespace().next().map(String::from);
        let terraform = version("Terraform version: ").map(|version| (CliName::Terraform, version));
        if let Some(cli) =
            terraform.or(version("OpenTofu version: ").map(|version| (CliName::OpenTofu, version)))
        {
            if self.crash.is_none() {
                capture.cli = Some(cli);
            }
        } else if let Some(list) = text.strip_prefix("CLI command args: []string") {
            if self.crash.is_none() && capture.commands.len() < MOST && list.len() < 1 << 16 {
                let list = list.trim().trim_start_matches('{').trim_end_matches('}');
                capture.commands.extend(serde_json::from_str::<Vec<String>>(&format!("[{list}]")));
            }
        } else if text.contains("starting plugin") {
            if self.crash.is_none() {
                note_versions(record.fields.get("path").map_or(text, String::as_str), &mut capture.providers);
            }
            self.provider_is_running = true;
        } else if text.contains("plugin exited") || text.contains("plugin process exited") {
            self.provider_is_running = false;
        }
        // What the CLI prints for its user may follow any of its records.
        if let Some((_, printed)) = record.text.split_once("\nStack trace from the") {
            note_versions(printed.lines().next().unwrap_or_default(), &mut capture.providers);
        }
    }

    fn follow_crash(&mut self, record: &Record) {
        match &mut self.crash {
            None if starts_crash(&record.text) => self.crash = Some((record.author.clone(), String::new())),
            // The CLI prints the trace a second time.
            Some((_, text)) if starts_crash(&record.text) && text.contains(".go:") => {
                self.crash_is_over = true
            }
            _ => {}
        }
        let Some((author, text)) = self.crash.as_mut().filter(|_| !self.crash_is_over) else { return };
        // Terraform 0.13 takes the first line out of the provider's record, and leaves the others in.
        if *author == Author::Unknown && !text.contains("\ngoroutine ") {
            author.clone_from(&record.author);
        }
        if *author == record.author && text.len() + record.text.len() < LONGEST_CRASH {
            text.extend([&record.text, "\n"]);
        }
    }
}
