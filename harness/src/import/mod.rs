//! From a debug log, a HAR file or a stack trace to a scenario that replays it.

mod crashing_call;
mod dumps;
mod fields;
mod input;
mod kept;
pub(crate) mod known;
mod log;
mod margin;
mod message;
mod notes;
mod pairing;
mod records;
mod relayed;
mod relocate;
mod steps;
#[cfg(test)]
mod tests;
mod write;

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::base::error::{Context, Error, Result};
use crate::oracle::crash::Crash;
use crate::scenario::{CliName, Command};
use crate::trace::{Exchange, har};
pub(crate) use steps::assignment;
pub(crate) use write::{Imported, Ingredients, write};

/// A HAR file is one JSON value, which is read whole.
const LARGEST_HAR: u64 = 256 << 20;

/// All that one file tells of a run.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Capture {
    pub cli: Option<(CliName, String)>,
    /// Versions, by the provider's name.
    pub providers: BTreeMap<String, String>,
    /// In the order of their requests.
    pub exchanges: Vec<Exchange>,
    pub crash: Option<Crash>,
    is_har: bool,
    /// The arguments of each command, up to the one that crashed.
    commands: Vec<Vec<String>>,
    /// The likely command of each page of a HAR file.
    guesses: Vec<Command>,
    /// How many exchanges were left out to save memory.
    dropped: u64,
    cut: Option<Cut>,
}

/// Where a log ends too early.
#[derive(Debug, PartialEq)]
struct Cut {
    line: u64,
    /// Why no more could be read, if there was more.
    cause: Option<String>,
}

/// Reads a log, a HAR file or a stack trace, whichever it is. No input makes it panic. `name` is for messages.
pub(crate) fn read(name: &str, reader: impl Read) -> Result<Capture> {
    static HAR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^\u{feff}?\s*\{\s*"log"\s*:\s*\{"#).expect("valid"));
    let (head, stream) = input::peek(input::open(reader), 256);
    if !HAR.is_match(&head) {
        return Ok(log::read(stream));
    }
    let mut bytes = Vec::new();
    stream.take(LARGEST_HAR + 1).read_to_end(&mut bytes).or_input(format_args!("cannot read {name}"))?;
    if bytes.len() as u64 > LARGEST_HAR {
        return Err(Error::input(format!("{name} is larger than the limit of {} MiB", LARGEST_HAR >> 20))
            .remedy("record only the resources that matter, with -target"));
    }
    let pages = har::read(name, &String::from_utf8_lossy(&bytes))?;
    let mut capture =
        Capture { is_har: true, guesses: pages.iter().map(steps::guess).collect(), ..Capture::default() };
    capture.exchanges = pages.into_iter().flat_map(|page| page.exchanges.into_owned()).collect();
    for exchange in &mut capture.exchanges {
        exchange.healthy = None;
        log::note_versions(exchange.request.header("user-agent").unwrap_or_default(), &mut capture.providers);
    }
    Ok(capture)
}

impl Capture {
    /// Refuses a file that holds neither a crash nor anything to replay.
    pub fn check(&self, name: &str) -> Result<()> {
        if self.crash.is_some() || self.has_bodies() {
            return Ok(());
        }
        let lack = format!("{name} holds no stack trace, and no HTTP reply with its body");
        let said: Vec<String> = [lack].into_iter().chain(self.notes()).collect();
        Err(Error::input(said.join("; ")).remedy(self.how_to_record([].into_iter())))
    }
}
