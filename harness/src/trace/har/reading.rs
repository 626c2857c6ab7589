//! Reads what browsers and proxies write, which is seldom all of HAR. One entry is parsed at a time.

use std::collections::HashMap;
use std::io::Read;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::prelude::*;
use bytes::Bytes;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Page;
use crate::base::error::{Error, Result};
use crate::base::http::{Headers, Reply, Request, header};
use crate::base::json::{count_values, items};
use crate::trace::Exchange;

/// A HAR file holds bodies as the client sees them, so these describe bytes that it does not hold.
const OF_THE_WIRE: [&str; 3] = ["content-encoding", "content-length", "transfer-encoding"];
const MOST_ENTRIES: usize = 500_000;
const ALL_HEADERS: usize = 4_000_000;
/// In one entry, and in one body.
const MOST_VALUES: usize = 2_000_000;
/// What the bodies of a file may come to, once they are unzipped.
const ALL_UNZIPPED: u64 = 256 << 20;

#[derive(Deserialize)]
struct File<'a> {
    #[serde(borrow)]
    log: Option<Log<'a>>,
}

#[derive(Deserialize)]
struct Log<'a> {
    #[serde(borrow)]
    pages: Option<&'a RawValue>,
    #[serde(borrow)]
    entries: Option<&'a RawValue>,
}

/// Takes a list's elements, and stops keeping them at one more than the limit.
struct Entries;

impl<'a> Visitor<'a> for Entries {
    type Value = Vec<&'a RawValue>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::new();
        while entries.len() <= MOST_ENTRIES {
            let Some(entry) = list.next_element()? else { return Ok(entries) };
            entries.push(entry);
        }
        IgnoredAny.visit_seq(list).map(|_| entries)
    }
}

/// What the rest of the file may still hold.
struct Room {
    unzipped: u64,
    headers: usize,
}

/// What is wrong with a file, or with one entry.
enum Flaw {
    Malformed(String),
    TooLarge(String),
}

impl From<&str> for Flaw {
    fn from(why: &str) -> Self {
        Self::Malformed(why.into())
    }
}

impl Flaw {
    fn error(self, file: &str, subject: &str) -> Error {
        match self {
            Self::Malformed(why) => Error::input(format!("{file} is not a HAR file: {subject}{why}"))
                .remedy("export the capture again, as HAR 1.2"),
            Self::TooLarge(why) => Error::input(format!("{file} is beyond the limits: {subject}{why}"))
                .remedy("record only the resources that matter, with -target"),
        }
    }
}

fn parse(part: &RawValue) -> Result<Value, Flaw> {
    if count_values(part.get().as_bytes()) > MOST_VALUES {
        return Err(Flaw::TooLarge(format!("has more than {MOST_VALUES} values")));
    }
    serde_json::from_str(part.get()).map_err(|why| Flaw::Malformed(format!("cannot be read: {why}")))
}

/// The file's `pages`, and its entries.
fn parts(text: &str) -> Result<(Option<&RawValue>, Vec<&RawValue>), Flaw> {
    let file: File = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|why| Flaw::Malformed(why.to_string()))?;
    let log = file.log.ok_or("it has no `log.entries`")?;
    let entries = log.entries.and_then(|list| list.deserialize_seq(Entries).ok());
    let entries = entries.ok_or("it has no `log.entries`")?;
    if entries.len() > MOST_ENTRIES {
        return Err(Flaw::TooLarge(format!("it has more than {MOST_ENTRIES} entries")));
    }
    Ok((log.pages, entries))
}

/// The pages of a HAR file that have entries, each in the order of time. Entries of no page make one page.
pub(crate) fn read(name: &str, text: &str) -> Result<Vec<Page<'static>>> {
    let (headings, entries) = parts(text).map_err(|flaw| flaw.error(name, ""))?;
    let headings = headings.map(parse).transpose().map_err(|flaw| flaw.error(name, "`log.pages` "))?;
    let (mut timed, mut room) = (Vec::new(), Room { unzipped: ALL_UNZIPPED, headers: ALL_HEADERS });
    for (index, entry) in entries.into_iter().enumerate() {
        let refuse = |flaw: Flaw| flaw.error(name, &format!("entry {} ", index + 1));
        let entry = parse(entry).map_err(refuse)?;
        timed.push((
            started(&entry),
            string(&entry["pageref"]),
            exchange(&entry, &mut room).map_err(refuse)?,
        ));
    }
    let origin = timed.iter().filter_map(|(time, ..)| *time).min().unwrap_or(UNIX_EPOCH);
    if timed.iter().all(|(time, ..)| time.is_some()) {
        timed.sort_by_key(|(time, ..)| *time);
    }
    let headings = headings.unwrap_or_default();
    let titles: HashMap<String, String> =
        items(&headings).iter().rev().map(|page| (string(&page["id"]), string(&page["title"]))).collect();
    let (mut pages, mut positions) = (Vec::<Page>::new(), HashMap::new());
    for (time, id, exchange) in timed {
        let Some(mut exchange) = exchange else { continue };
        exchange.start = time.and_then(|time| time.duration_since(origin).ok()).unwrap_or_default();
        exchange.end = exchange.end.saturating_add(exchange.start);
        let at = *positions.entry(id).or_insert_with_key(|id| {
            pages.push(Page { title: titles.get(id).unwrap_or(id).clone(), ..Page::default() });
            pages.len() - 1
        });
        pages[at].exchanges.to_mut().push(exchange);
    }
    Ok(pages)
}

fn string(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// ISO 8601, with or without an offset from UTC.
fn started(entry: &Value) -> Option<SystemTime> {
    let text = entry["startedDateTime"].as_str()?;
    let (local, zone) =
        text.split_at(text.rfind(['+', '-', 'Z']).filter(|at| *at > 10).unwrap_or(text.len()));
    let time = humantime::parse_rfc3339_weak(local).ok()?;
    let digits = zone.get(1..).unwrap_or_default().replace(':', "");
    let number = u64::from(format!("{digits:0<4}").parse::<u16>().ok()?);
    let offset = Duration::from_secs(number / 100 * 3600 + number % 100 * 60);
    if zone.starts_with('-') { time.checked_add(offset) } else { time.checked_sub(offset) }
}

/// `None` for what is no HTTP exchange, such as a tunnel or a `data:` URL. It starts at zero.
fn exchange(entry: &Value, room: &mut Room) -> Result<Option<Exchange>, Flaw> {
    let sent = &entry["request"];
    let url = sent["url"].as_str().ok_or("has no `request.url`")?;
    let method = sent["method"].as_str().unwrap_or("GET").to_uppercase();
    if method == "CONNECT" || !(url.starts_with("http://") || url.starts_with("https://")) {
        return Ok(None);
    }
    let (headers, body) = message(&sent["headers"], &sent["postData"], room)?;
    let request = Request { headers, ..Request::new(&method, url.split('#').next().unwrap_or(url), body) };
    let wait = Duration::try_from_secs_f64(entry["time"].as_f64().unwrap_or_default() / 1000.0);
    let got = reply(&entry["response"], room)?;
    Ok(Some(Exchange {
        operation: entry["_operation"].as_str().map_or_else(|| request.describe(), String::from),
        request,
        size: got.as_ref().map_or(0, |reply| reply.body.len()),
        reply: got,
        healthy: reply(&entry["_healthyResponse"], room)?,
        end: wait.unwrap_or_default(),
        ..Exchange::default()
    }))
}

fn reply(response: &Value, room: &mut Room) -> Result<Option<Reply>, Flaw> {
    let Ok(status @ 100..1000) = string(&response["status"]).parse() else { return Ok(None) };
    let (headers, body) = message(&response["headers"], &response["content"], room)?;
    Ok(Some(Reply { status, headers, body }))
}

fn message(headers: &Value, content: &Value, room: &mut Room) -> Result<(Headers, Bytes), Flaw> {
    let count = items(headers).len();
    room.headers = room
        .headers
        .checked_sub(count)
        .ok_or_else(|| Flaw::TooLarge(format!("brings the headers to over {ALL_HEADERS}")))?;
    let pair = |item: &Value| (string(&item["name"]), string(&item["value"]));
    let mut headers: Headers =
        items(headers).iter().map(pair).map(|(name, value)| (name.to_lowercase(), value)).collect();
    let text = string(&content["text"]);
    let mut body = if content["encoding"] == "base64" || content["_encoding"] == "base64" {
        let digits: String = text.chars().filter(|it| !it.is_whitespace() && *it != '=').collect();
        BASE64_STANDARD_NO_PAD.decode(digits).map_err(|_| "has a body that is not the base64 it claims")?
    } else if text.is_empty() {
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.extend_pairs(items(&content["params"]).iter().map(pair)).finish().into_bytes()
    } else {
        text.into_bytes()
    };
    // Some proxies keep the body as it was sent.
    if header(&headers, "content-encoding") == Some("gzip") {
        let mut plain = Vec::new();
        let unzipped = flate2::read::GzDecoder::new(&*body).take(room.unzipped + 1).read_to_end(&mut plain);
        let beyond =
            || Flaw::TooLarge(format!("brings the unzipped bodies to over {} MiB", ALL_UNZIPPED >> 20));
        room.unzipped = room.unzipped.checked_sub(plain.len() as u64).ok_or_else(beyond)?;
        if unzipped.is_ok() {
            body = plain;
        }
    }
    if matches!(body.trim_ascii_start(), [b'[' | b'{', ..]) && count_values(&body) > MOST_VALUES {
        return Err(Flaw::TooLarge(format!("has a body with more than {MOST_VALUES} values")));
    }
    headers.retain(|(name, _)| !name.is_empty() && !name.starts_with(':') && !OF_THE_WIRE.contains(&&**name));
    headers.shrink_to_fit();
    let kind = string(&content["mimeType"]);
    if kind.contains('/') && header(&headers, "content-type").is_none() {
        headers.push(("content-type".into(), kind));
    }
    Ok((headers, body.into()))
}
