//! HAR 1.2, to and from exchanges.

mod reading;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use base64::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::base::http::{Headers, Reply, header};
use crate::trace::Exchange;
pub(crate) use reading::read;

/// The exchanges of one step.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Page<'a> {
    pub title: String,
    pub exchanges: Cow<'a, [Exchange]>,
}

/// The text of a HAR file. Times count from the Unix epoch, because a run's are virtual.
pub(crate) fn write(pages: &[Page]) -> String {
    #[derive(Serialize)]
    struct Log<'a> {
        version: &'static str,
        creator: Value,
        pages: Value,
        #[serde(serialize_with = "entries")]
        entries: &'a [Page<'a>],
    }
    let heading = |(index, page): (usize, &Page)| {
        let start = page.exchanges.first().map(|first| first.start).unwrap_or_default();
        json!({"id": page_id(index), "title": page.title, "startedDateTime": date(start), "pageTimings": {}})
    };
    let log = Log {
        version: "1.2",
        creator: json!({"name": "provoke", "version": env!("CARGO_PKG_VERSION")}),
        pages: pages.iter().enumerate().map(heading).collect(),
        entries: pages,
    };
    serde_json::to_string_pretty(&BTreeMap::from([("log", log)])).expect("it is plain data") + "\n"
}

fn page_id(index: usize) -> String {
    format!("page_{}", index + 1)
}

/// One entry at a time, since an entry as a value takes ten times the memory of its text.
fn entries<S: Serializer>(pages: &[Page], serializer: S) -> Result<S::Ok, S::Error> {
    let numbered = pages.iter().enumerate();
    serializer.collect_seq(
        numbered.flat_map(|(index, page)| page.exchanges.iter().map(move |it| entry(it, &page_id(index)))),
    )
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::http::Request;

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

    #[test]
    fn a_flood_of_values_is_passed_over_where_it_means_nothing_and_refused_elsewhere() {
        let zeros = format!("[{}0]", "0,".repeat(2_000_000));
        let entry = |more: &str| format!(r#"[{{"request": {{"url": "https://api.test/a"}}, {more}}}]"#);
        let file = |entries: &str, more: &str| {
            read("a.har", &format!(r#"{{"log": {{"entries": {entries}{more}}}}}"#))
        };
        assert_eq!(
            file(&entry(r#""time": 1"#), &format!(r#", "_own": {zeros}"#)).unwrap()[0].exchanges.len(),
            1
        );
        for (entries, why) in [
            (zeros.clone(), "more than 500000 entries"),
            (entry(&format!(r#""cache": {zeros}"#)), "entry 1 has more than 2000000 values"),
            (
                entry(&format!(r#""response": {{"status": 200, "content": {{"text": "{zeros}"}}}}"#)),
                "entry 1 has a body with more than 2000000 values",
            ),
        ] {
            let error = file(&entries, "").unwrap_err().to_string();
            assert!(error.starts_with("a.har is beyond the limits") && error.contains(why), "{error}");
        }
    }
}
