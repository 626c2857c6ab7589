//! Learns which values are secret, and gives each the same stand-in wherever it appears.
//!
//! Show a [`Redactor`] everything first, through its `learn_` methods, and only then replace: a secret may be
//! named in one place and stand bare in another.

mod encodings;
mod expressions;
mod folder;
mod learn;
mod names;
#[cfg(test)]
mod places;
mod sensitive;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};
use regex::bytes::{Captures, Regex};
use serde::Serialize;

use crate::base::http::{Headers, Reply, Request};
use crate::trace::Exchange;
use encodings::{BASE64, Packing, base64_cores, gunzip, gzip, pattern, spellings};
pub(crate) use folder::{Files, is_example, leave_out_archives};
pub(crate) use names::is_secret_name;
pub(crate) use sensitive::Sensitive;

/// How many layers of quoting and encoding are looked through.
const DEEPEST: usize = 8;
/// A shorter secret is replaced only where it is a whole word.
const DISTINCTIVE: usize = 10;
/// An RSA key that guards nothing, so that what parses a key still can. Google's clients take no other kind.
const STAND_IN_KEY: &str = include_str!("stand_in_key.txt");

/// The groups are the line break, however it is quoted, and the body. A log may have cut off the end.
static PRIVATE_KEY: LazyLock<Regex> = LazyLock::new(|| {
    let label = "[A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----";
    pattern(&format!(r#"-----BEGIN {label}((?:\s|\\+[rn])*)([^"]*?-----END {label}|[\w+/=\s\\]{{16,}}\w)"#))
});

/// One line of the list of what was replaced. It holds no secret.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Replaced {
    pub what: String,
    /// How many different values.
    pub values: usize,
    pub places: usize,
}

impl fmt::Display for Replaced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count| if count == 1 { "" } else { "s" };
        let Self { what, values, places } = self;
        write!(f, "{what}: {values} value{}, in {places} place{}", plural(*values), plural(*places))
    }
}

struct Secret {
    what: String,
    stand_in: String,
    places: usize,
}

/// Finds every spelling of every secret.
struct Finder {
    automaton: AhoCorasick,
    /// The secret of each pattern.
    secrets: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Redactor {
    secrets: BTreeMap<String, Secret>,
    stand_ins: BTreeSet<String>,
    /// The names in a configuration, and those of its files. One of them as a value hides nothing, and must stay.
    structure: BTreeSet<String>,
    /// The variables that hold secrets.
    marked: BTreeSet<String>,
    /// Grows whenever a secret is seen, be it new or not.
    sightings: usize,
    /// For the secrets' spellings, and for their traces in base64.
    finders: Option<Arc<[Finder; 2]>>,
}

impl Redactor {
    /// Replaces the user's home folder, whose name is usually theirs.
    pub fn learn_home(&mut self, home: &Path) {
        let home = home.to_string_lossy();
        let home = home.trim_end_matches('/');
        if home.len() > 1 && home != "/home/user" {
            self.insert("home folder", home, "/home/user".into());
        }
    }

    fn add(&mut self, what: &str, secret: &str) {
        let number = self.secrets.len() + 1;
        // A number stays a number, and a password stays long enough for a rule on its length.
        let stand_in = match secret.bytes().all(|byte| byte.is_ascii_digit()) {
            true => format!("1{number:0width$}", width = secret.len().min(64) - 1),
            false => format!("redacted-{number:0width$}", width = secret.len().clamp(12, 32) - 9),
        };
        self.insert(what, secret, stand_in);
    }

    fn insert(&mut self, what: &str, secret: &str, stand_in: String) {
        if !self.secrets.contains_key(secret)
            && !self.stand_ins.contains(secret)
            && !self.structure.contains(secret)
        {
            self.stand_ins.insert(stand_in.clone());
            self.secrets.insert(secret.into(), Secret { what: what.into(), stand_in, places: 0 });
            self.finders = None;
        }
    }

    pub fn learn_exchange(&mut self, exchange: &Exchange) {
        self.learn_request(&exchange.request);
        for reply in exchange.reply.iter().chain(&exchange.healthy) {
            self.learn_reply(reply);
        }
    }

    pub fn text(&mut self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.as_bytes())).into()
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Vec<u8> {
        match gunzip(bytes).map(|plain| (self.replace(&plain, 0), plain)) {
            Some((clean, plain)) if clean != plain => gzip(&clean),
            Some(_) => bytes.into(),
            None => self.replace(bytes, 0),
        }
    }

    pub fn request(&mut self, request: &mut Request) {
        for part in [&mut request.origin, &mut request.path, &mut request.query] {
            *part = self.text(part);
        }
        self.message(&mut request.headers, &mut request.body);
    }

    pub fn reply(&mut self, reply: &mut Reply) {
        self.message(&mut reply.headers, &mut reply.body);
    }

    pub fn exchange(&mut self, exchange: &mut Exchange) {
        exchange.operation = self.text(&exchange.operation);
        self.request(&mut exchange.request);
        for reply in exchange.reply.iter_mut().chain(&mut exchange.healthy) {
            self.reply(reply);
        }
    }

    fn message(&mut self, headers: &mut Headers, body: &mut bytes::Bytes) {
        *body = self.bytes(body).into();
        for (name, value) in headers {
            *value = if name == "content-length" { body.len().to_string() } else { self.text(value) };
        }
    }

    /// What has been replaced so far, by kind.
    pub fn replaced(&self) -> Vec<Replaced> {
        let mut kinds = BTreeMap::new();
        for Secret { what, places, .. } in self.secrets.values().filter(|secret| secret.places > 0) {
            let kind = kinds.entry(what).or_insert(Replaced { what: what.clone(), values: 0, places: 0 });
            kind.values += 1;
            kind.places += places;
        }
        kinds.into_values().collect()
    }

    fn replace(&mut self, bytes: &[u8], depth: usize) -> Vec<u8> {
        let build = || Arc::new([spellings, base64_cores].map(|forms| Finder::new(&self.secrets, forms)));
        let finders = self.finders.get_or_insert_with(build).clone();
        let bytes = PRIVATE_KEY.replace_all(bytes, |key: &Captures| self.replace_key(key));
        let bytes = self.replace_found(&finders[0], &bytes);
        let bytes = BASE64.replace_all(&bytes, |run: &Captures| {
            let Some((packing, plain)) = Packing::unpack(&run[0]).filter(|_| depth < DEEPEST) else {
                return run[0].to_vec();
            };
            let clean = self.replace(&plain, depth + 1);
            if clean == plain { run[0].to_vec() } else { packing.pack(&clean) }
        });
        self.replace_found(&finders[1], &bytes)
    }

    fn replace_key(&mut self, key: &Captures) -> Vec<u8> {
        let (gap, body) = (String::from_utf8_lossy(&key[1]), String::from_utf8_lossy(&key[2]));
        if body.starts_with(STAND_IN_KEY) {
            return key[0].to_vec();
        }
        let of_key = |(line, it): &(&String, &mut Secret)| it.what == "private key" && body.contains(*line);
        if let Some((_, secret)) = self.secrets.iter_mut().find(of_key) {
            secret.places += 1;
        }
        let label = "PRIVATE KEY-----";
        format!("-----BEGIN {label}{gap}{STAND_IN_KEY}{gap}-----END {label}").into()
    }

    fn replace_found(&mut self, finder: &Finder, bytes: &[u8]) -> Vec<u8> {
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let mut clean = Vec::with_capacity(bytes.len());
        finder.automaton.replace_all_with_bytes(bytes, &mut clean, |found, text, clean| {
            let before = &bytes[..found.start()];
            let follows_escape = matches!(before, [.., b'\\', _] | [.., b'%', _, _]);
            let within_word = (before.last().is_some_and(is_word) && !follows_escape)
                || bytes.get(found.end()).is_some_and(is_word);
            match self.secrets.get_mut(&finder.secrets[found.pattern()]) {
                Some(secret) if text.len() >= DISTINCTIVE || !within_word => {
                    secret.places += 1;
                    clean.extend(secret.stand_in.bytes());
                }
                _ => clean.extend(text),
            }
            true
        });
        clean
    }
}

impl Finder {
    fn new(secrets: &BTreeMap<String, Secret>, forms: fn(&str) -> Vec<String>) -> Self {
        let all = secrets.keys().flat_map(|secret| forms(secret).into_iter().map(|it| (it, secret.clone())));
        let (patterns, secrets): (Vec<_>, _) = all.unzip();
        let automaton = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns);
        Self { automaton: automaton.expect("the secrets fit in memory"), secrets }
    }
}
