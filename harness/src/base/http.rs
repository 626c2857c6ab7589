//! HTTP messages as plain data, shared by the clouds, the gateway and the trace.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Names are in lower case.
pub(crate) type Headers = Vec<(String, String)>;

/// The gateway adds it to a request whose connection has a client certificate.
pub(crate) const CERTIFIED_HEADER: &str = "x-provoke-client-certificate";

pub(crate) fn header<'a>(headers: &'a Headers, name: &str) -> Option<&'a str> {
    headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
}

pub(crate) fn headers_of(map: &http::HeaderMap) -> Headers {
    map.iter()
        .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()))
        .collect()
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Request {
    pub method: String,
    /// Scheme and authority as the client addressed them, such as `https://api.ionos.com`.
    pub origin: String,
    /// Still percent-encoded.
    pub path: String,
    /// Without the `?`.
    pub query: String,
    pub headers: Headers,
    #[serde(with = "text_or_base64")]
    pub body: Bytes,
}

impl Request {
    /// A request for an absolute URL.
    pub fn new(method: &str, url: &str, body: impl Into<Bytes>) -> Self {
        let (url, query) = url.split_once('?').unwrap_or((url, ""));
        let authority = url.find("://").map_or(0, |at| at + 3);
        let (origin, path) = url.split_at(url[authority..].find('/').map_or(url.len(), |at| authority + at));
        Self {
            method: method.into(),
            origin: origin.into(),
            path: if path.is_empty() { "/" } else { path }.into(),
            query: query.into(),
            headers: Vec::new(),
            body: body.into(),
        }
    }

    /// The host name, without a port.
    pub fn host(&self) -> &str {
        let authority = self.origin.split_once("://").map_or(&*self.origin, |(_, rest)| rest);
        match authority.rsplit_once(':') {
            Some((host, port)) if !port.ends_with(']') => host,
            _ => authority,
        }
    }

    pub fn url(&self) -> String {
        let mark = if self.query.is_empty() { "" } else { "?" };
        format!("{}{}{mark}{}", self.origin, self.path, self.query)
    }

    /// What a fault's `after` and `times` count by. AWS sends different operations to one URL.
    pub fn counting_key(&self, operation: &str) -> String {
        format!("{operation} {}", self.url())
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.headers, name)
    }

    pub fn has_credentials(&self) -> bool {
        ["authorization", CERTIFIED_HEADER].iter().any(|name| self.header(name).is_some())
    }

    /// Every value of a query parameter, decoded.
    pub fn params(&self, name: &str) -> Vec<String> {
        let pairs = form_urlencoded::parse(self.query.as_bytes());
        pairs.filter(|(key, _)| key == name).map(|(_, value)| value.into_owned()).collect()
    }

    pub fn param(&self, name: &str) -> Option<String> {
        self.params(name).into_iter().next()
    }

    /// A name for a request that no built-in cloud names: `iam.CreateRole` for AWS, else method and path.
    pub fn describe(&self) -> String {
        let target = || Some(self.header("x-amz-target")?.rsplit('.').next()?.to_string());
        match target().or_else(|| self.action()).filter(|_| self.host().ends_with(".amazonaws.com")) {
            Some(action) => format!("{}.{action}", self.host().split('.').next().unwrap_or_default()),
            None => format!("{} {}", self.method, self.path),
        }
    }

    /// The call's name, in an API that sends every call to one URL.
    pub fn call_name(&self) -> Option<String> {
        let target = self.header("x-amz-target").and_then(|target| target.rsplit('.').next());
        target.map(String::from).or_else(|| self.action())
    }

    /// Whether it only asks.
    pub fn is_read(&self) -> bool {
        match self.call_name() {
            Some(name) => ["Describe", "Get", "List"].iter().any(|verb| name.starts_with(verb)),
            None => matches!(&*self.method, "GET" | "HEAD" | "OPTIONS"),
        }
    }

    /// Whether it has a token by which a service knows it when it is sent again.
    pub fn has_idempotency_token(&self) -> bool {
        let names =
            ["clienttoken", "requesttoken", "creationtoken", "idempotency", "requestid", "callerreference"];
        let headers =
            self.headers.iter().map(|(name, _)| name.as_str()).filter(|name| !name.starts_with("x-request"));
        let text = String::from_iter(headers.chain([&*self.query, &String::from_utf8_lossy(&self.body)]));
        let text = text.to_lowercase().replace(['_', '-'], "");
        names.iter().any(|name| text.contains(name))
    }

    /// The `Action` of an AWS query request, from the URL or the form.
    pub fn action(&self) -> Option<String> {
        let in_form = || form_urlencoded::parse(&self.body).find(|(key, _)| key == "Action");
        self.param("Action").or_else(|| in_form().map(|(_, value)| value.into_owned()))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub status: u16,
    pub headers: Headers,
    #[serde(with = "text_or_base64")]
    pub body: Bytes,
}

impl Reply {
    pub fn empty(status: u16) -> Self {
        Self { status, ..Self::default() }
    }

    pub fn text(status: u16, content_type: &str, body: impl Into<Bytes>) -> Self {
        Self { status, headers: vec![("content-type".into(), content_type.into())], body: body.into() }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::text(status, "application/json", serde_json::to_vec(body).expect("a JSON value serialises"))
    }

    pub fn with_header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }
}

/// The ciphers of every TLS connection that provoke makes or takes.
#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, which mocks and public files do not need"
)]
pub(crate) fn tls_crypto() -> std::sync::Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

/// Matches `text` against a pattern in which `*` stays between two slashes and `**` crosses them.
pub(crate) fn glob(pattern: &str, text: &str) -> bool {
    // Most patterns fail at their start or at their end.
    let (start, end) = (pattern.split('*').next(), pattern.rsplit('*').next());
    if !text.starts_with(start.unwrap_or_default()) || !text.ends_with(end.unwrap_or_default()) {
        return false;
    }
    let (mut pattern, text) = (pattern.as_bytes(), text.as_bytes());
    // ends[n] says whether the pattern so far can match the first n bytes.
    let mut ends = vec![false; text.len() + 1];
    ends[0] = true;
    while let Some((&first, rest)) = pattern.split_first() {
        pattern = rest;
        if first == b'*' {
            let crosses = pattern.first() == Some(&b'*');
            for n in 0..text.len() {
                ends[n + 1] |= ends[n] && (crosses || text[n] != b'/');
            }
        } else {
            for n in (0..text.len()).rev() {
                ends[n + 1] = ends[n] && text[n] == first;
            }
            ends[0] = false;
            if !ends.contains(&true) {
                return false;
            }
        }
    }
    ends[text.len()]
}

/// Keeps a body readable in JSON when it is text.
pub(crate) mod text_or_base64 {
    use base64::prelude::*;
    use bytes::Bytes;
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Body<T> {
        Text(T),
        Binary { base64: String },
    }

    pub fn serialize<S: Serializer>(body: &Bytes, to: S) -> Result<S::Ok, S::Error> {
        match str::from_utf8(body) {
            Ok(text) => Body::Text(text),
            Err(_) => Body::Binary { base64: BASE64_STANDARD.encode(body) },
        }
        .serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Bytes, D::Error> {
        match Body::<String>::deserialize(from)? {
            Body::Text(text) => Ok(text.into()),
            Body::Binary { base64 } => {
                BASE64_STANDARD.decode(base64).map(Bytes::from).map_err(de::Error::custom)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_star_stays_in_a_segment_and_two_cross_segments() {
        assert!(glob("/clusters/*", "/clusters/a"));
        assert!(!glob("/clusters/*", "/clusters/a/addons"));
        assert!(glob("/clusters/**", "/clusters/a/addons"));
        assert!(glob("**/nodepools/*", "/cloudapi/v6/k8s/1/nodepools/2"));
        assert!(glob("eks.*.amazonaws.com", "eks.us-east-1.amazonaws.com"));
        assert!(!glob("/api", "/apis"));
    }

    #[test]
    fn a_url_is_split_and_put_together_again() {
        let request = Request::new("GET", "http://[::1]:80/a/b?c=d%20e", "");
        assert_eq!((request.host(), &*request.path), ("[::1]", "/a/b"));
        assert_eq!(request.param("c").as_deref(), Some("d e"));
        assert_eq!(request.url(), "http://[::1]:80/a/b?c=d%20e");
    }

    #[test]
    fn a_binary_body_survives_json() {
        let reply = Reply::text(200, "application/protobuf", vec![0xff, 0, 1]);
        assert_eq!(serde_json::from_value::<Reply>(serde_json::to_value(&reply).unwrap()).unwrap(), reply);
    }
}
