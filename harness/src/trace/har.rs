//! HAR 1.2, to and from exchanges. Reading takes what browsers and proxies write, which is seldom all of it.

use std::borrow::Cow;
use std::io::Read;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::prelude::*;
use bytes::Bytes;
use serde_json::{Value, json};

use crate::base::error::{Error, Result};
use crate::base::http::{Headers, Reply, Request, header};
use crate::base::json::items;
use crate::trace::Exchange;

/// A HAR file holds bodies as the client sees them, so these describe bytes that it does not hold.
const OF_THE_WIRE: [&str; 3] = ["content-encoding", "content-length", "transfer-encoding"];
const LARGEST_BODY: u64 = 256 << 20;

/// The exchanges of one step.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Page<'a> {
    pub title: String,
    pub exchanges: Cow<'a, [Exchange]>,
}

/// The text of a HAR file. Times count from the Unix epoch, because a run's are virtual.
pub(crate) fn write(pages: &[Page]) -> String {
    let id = |index: usize| format!("page_{}", index + 1);
    let heading = |(index, page): (usize, &Page)| {
        let start = page.exchanges.first().map(|first| first.start).unwrap_or_default();
        json!({"id": id(index), "title": page.title, "startedDateTime": date(start), "pageTimings": {}})
    };
    let entries = pages
        .iter()
        .enumerate()
        .flat_map(|(index, page)| page.exchanges.iter().map(move |exchange| entry(exchange, &id(index))));
    let log = json!({
        "version": "1.2",
        "creator": {"name": "provoke", "version": env!("CARGO_PKG_VERSION")},
        "pages": pages.iter().enumerate().map(heading).collect::<Value>(),
        "entries": entries.collect::<Value>(),
    });
    format!("{:#}\n", json!({"log": log}))
}

fn date(time: Duration) -> String {
    humantime::format_rfc3339_millis(UNIX_EPOCH + time).to_string()
}

fn entry(exchange: &Exchange, page: &str) -> Value {
    let request = &exchange.request;
    let wait = exchange.end.saturating_sub(exchange.start).as_micros() as f64 / 1000.0;
    let query: Headers = form_urlencoded::parse(request.query.as_bytes()).into_owned().collect();
    let mut entry = json!({
        "pageref": page,
        "startedDateTime": date(exchange.start),
        "time": wait,
        "request": {
            "method": request.method, "url": request.url(), "httpVersion": "HTTP/1.1", "cookies": [],
            "headers": pairs(&request.headers), "queryString": pairs(&query),
            "headersSize": -1, "bodySize": request.body.len(),
        },
        // Browsers write status 0 for a reply that never came.
        "response": response(exchange.reply.as_ref().unwrap_or(&Reply::default())),
        "cache": {},
        "timings": {"send": 0, "wait": wait, "receive": 0},
        "_operation": exchange.operation,
    });
    if !request.body.is_empty() {
        // The format has no encoding for a request's body, and a field of one's own begins with `_`.
        entry["request"]["postData"] = content(&request.headers, &request.body, "_encoding");
    }
    if !exchange.faults.is_empty() {
        entry["comment"] = "A fault was injected into this exchange.".into();
    }
    if let Some(healthy) = &exchange.healthy {
        entry["_healthyResponse"] = response(healthy);
    }
    entry
}

fn pairs(headers: &Headers) -> Value {
    headers.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

fn response(reply: &Reply) -> Value {
    let reason = http::StatusCode::from_u16(reply.status).ok().and_then(|status| status.canonical_reason());
    let mut content = content(&reply.headers, &reply.body, "encoding");
    content["size"] = reply.body.len().into();
    json!({
        "status": reply.status, "statusText": reason.unwrap_or_default(), "httpVersion": "HTTP/1.1",
        "cookies": [], "headers": pairs(&reply.headers), "content": content,
        "redirectURL": header(&reply.headers, "location").unwrap_or_default(),
        "headersSize": -1, "bodySize": reply.body.len(),
    })
}

fn content(headers: &Headers, body: &[u8], encoding_field: &str) -> Value {
    let kind = header(headers, "content-type").unwrap_or_default();
    match str::from_utf8(body) {
        Ok(text) => json!({"mimeType": kind, "text": text}),
        Err(_) => json!({"mimeType": kind, "text": BASE64_STANDARD.encode(body), encoding_field: "base64"}),
    }
}

/// The pages of a HAR file that have entries, each in the order of time. Entries of no page make one page.
pub(crate) fn read(name: &str, text: &str) -> Result<Vec<Page<'static>>> {
    let refuse = |why: String| {
        Error::input(format!("{name} is not a HAR file: {why}"))
            .remedy("export the capture again, as HAR 1.2")
    };
    let file: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|why| refuse(why.to_string()))?;
    let log = &file["log"];
    let entries = log["entries"].as_array().ok_or_else(|| refuse("it has no `log.entries`".into()))?;
    let mut entries: Vec<_> = entries.iter().enumerate().collect();
    let origin = entries.iter().filter_map(|(_, entry)| started(entry)).min().unwrap_or(UNIX_EPOCH);
    if entries.iter().all(|(_, entry)| started(entry).is_some()) {
        entries.sort_by_cached_key(|(_, entry)| started(entry));
    }
    let mut pages: Vec<(&Value, Vec<Exchange>)> = Vec::new();
    for (index, entry) in entries {
        let exchange = exchange(entry, origin).map_err(|why| refuse(format!("entry {} {why}", index + 1)))?;
        match pages.iter_mut().find(|(id, _)| **id == entry["pageref"]) {
            Some((_, exchanges)) => exchanges.extend(exchange),
            None => pages.extend(exchange.map(|exchange| (&entry["pageref"], vec![exchange]))),
        }
    }
    let page = |(id, exchanges): (&Value, Vec<Exchange>)| {
        let title =
            items(&log["pages"]).iter().find(|page| page["id"] == *id).map_or(id, |page| &page["title"]);
        Page { title: string(title), exchanges: exchanges.into() }
    };
    Ok(pages.into_iter().map(page).collect())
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

/// `None` for what is no HTTP exchange, such as a tunnel or a `data:` URL.
fn exchange(entry: &Value, origin: SystemTime) -> Result<Option<Exchange>, &'static str> {
    let sent = &entry["request"];
    let url = sent["url"].as_str().ok_or("has no `request.url`")?;
    let method = sent["method"].as_str().unwrap_or("GET").to_uppercase();
    if method == "CONNECT" || !(url.starts_with("http://") || url.starts_with("https://")) {
        return Ok(None);
    }
    let (headers, body) = message(&sent["headers"], &sent["postData"])?;
    let request = Request { headers, ..Request::new(&method, url.split('#').next().unwrap_or(url), body) };
    let start = started(entry).and_then(|time| time.duration_since(origin).ok()).unwrap_or_default();
    let wait = Duration::try_from_secs_f64(entry["time"].as_f64().unwrap_or_default() / 1000.0);
    let got = reply(&entry["response"])?;
    Ok(Some(Exchange {
        operation: entry["_operation"].as_str().map_or_else(|| request.describe(), String::from),
        request,
        size: got.as_ref().map_or(0, |reply| reply.body.len()),
        reply: got,
        healthy: reply(&entry["_healthyResponse"])?,
        start,
        end: start.saturating_add(wait.unwrap_or_default()),
        ..Exchange::default()
    }))
}

fn reply(response: &Value) -> Result<Option<Reply>, &'static str> {
    let Ok(status @ 100..1000) = string(&response["status"]).parse() else { return Ok(None) };
    let (headers, body) = message(&response["headers"], &response["content"])?;
    Ok(Some(Reply { status, headers, body }))
}

fn message(headers: &Value, content: &Value) -> Result<(Headers, Bytes), &'static str> {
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
        if flate2::read::GzDecoder::new(&*body).take(LARGEST_BODY).read_to_end(&mut plain).is_ok() {
            body = plain;
        }
    }
    headers.retain(|(name, _)| !name.is_empty() && !name.starts_with(':') && !OF_THE_WIRE.contains(&&**name));
    let kind = string(&content["mimeType"]);
    if kind.contains('/') && header(&headers, "content-type").is_none() {
        headers.push(("content-type".into(), kind));
    }
    Ok((headers, body.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_binary_bodies_and_missing_replies_survive_a_round_trip() {
        let unanswered = Exchange {
            request: Request::new("PUT", "https://api.test/a?b=c%20d", vec![0xff, 0]),
            operation: "test.Put".into(),
            ..Exchange::default()
        };
        let faulted = Exchange {
            reply: Some(Reply::text(500, "application/protobuf", vec![0xfe])),
            healthy: Some(Reply::json(200, &json!({"a": 1}))),
            size: 1,
            start: Duration::from_secs(90),
            end: Duration::from_millis(90_500),
            ..unanswered.clone()
        };
        let pages = [("create", unanswered), ("resize", faulted)]
            .map(|(title, exchange)| Page { title: title.into(), exchanges: vec![exchange].into() });
        assert_eq!(read("a.har", &write(&pages)).unwrap(), pages);
    }

    #[test]
    fn a_browsers_file_is_put_in_order_and_rid_of_what_describes_the_wire() {
        let file = json!({"log": {"entries": [
            {"startedDateTime": "2024-05-01T12:00:02.000+02:00", "time": -1,
             "request": {"method": "post", "url": "https://api.test/b#top",
                         "headers": [{"name": ":authority", "value": "api.test"}],
                         "postData": {"params": [{"name": "a", "value": "b c"}]}},
             "response": {"status": "201", "headers": [{"name": "Content-Encoding", "value": "gzip"}],
                          "content": {"mimeType": "application/json", "text": "{}"}}},
            {"startedDateTime": "2024-05-01T10:00:01Z", "request": {"url": "data:,x"}},
            {"startedDateTime": "2024-05-01T10:00:00Z", "request": {"url": "https://api.test/a"}},
        ]}});
        let pages = read("a.har", &file.to_string()).unwrap();
        let [first, second] = &*pages[0].exchanges else { panic!("{pages:?}") };
        assert_eq!((&*first.operation, first.status()), ("GET /a", None));
        assert_eq!(second.request, Request::new("POST", "https://api.test/b", "a=b+c"));
        assert_eq!(second.reply, Some(Reply::json(201, &json!({}))));
        assert_eq!(second.start, Duration::from_secs(2));
    }

    #[test]
    fn a_file_that_is_not_har_is_refused_with_the_reason() {
        let why = |text| read("a.har", text).unwrap_err().to_string();
        assert_eq!(why("{}"), "a.har is not a HAR file: it has no `log.entries`");
        assert!(why(r#"{"log": {"entries": [{}]}}"#).ends_with("entry 1 has no `request.url`"));
    }
}
