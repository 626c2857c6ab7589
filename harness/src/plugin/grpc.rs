//! As much gRPC as the tap needs. It passes bodies on without decoding them, which generated stubs cannot.

use std::convert::Infallible;
use std::path::Path;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use futures_util::stream;
use http::{HeaderMap, HeaderValue};
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Body, Frame, Incoming};
use hyper::client::conn::http2::{Builder, SendRequest};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::UnixStream;

pub(crate) const UNIMPLEMENTED: u16 = 12;
pub(crate) const UNAVAILABLE: u16 = 14;
/// A flag for compression, and the length.
const PREFIX: usize = 5;

pub(crate) fn frame(message: &[u8]) -> Bytes {
    let mut framed = BytesMut::with_capacity(PREFIX + message.len());
    framed.put_u8(0);
    framed.put_u32(message.len() as u32);
    framed.put(message);
    framed.freeze()
}

/// The message in a body. Those of a stream are joined, which gives one with the fields of them all.
pub(crate) fn unframe(body: &Bytes) -> Bytes {
    let (mut rest, mut messages) = (body.clone(), Vec::new());
    while rest.len() >= PREFIX {
        rest.advance(1);
        let length = rest.get_u32() as usize;
        messages.push(rest.split_to(length.min(rest.len())));
    }
    match &messages[..] {
        // A schema has megabytes, and is not copied.
        [only] => only.clone(),
        _ => messages.concat().into(),
    }
}

/// A whole response: framed messages, and the trailers that hold its status.
#[derive(Clone)]
pub(crate) struct Response {
    pub body: Bytes,
    trailers: HeaderMap,
}

impl Response {
    pub fn ok(message: &[u8]) -> Self {
        Self { body: frame(message), ..Self::status(0, "") }
    }

    pub fn status(code: u16, message: &'static str) -> Self {
        let mut trailers = HeaderMap::new();
        trailers.insert("grpc-status", code.into());
        trailers.insert("grpc-message", HeaderValue::from_static(message));
        Self { body: Bytes::new(), trailers }
    }

    pub fn code(&self) -> Option<u16> {
        self.trailers.get("grpc-status")?.to_str().ok()?.parse().ok()
    }

    pub fn message(&self) -> Bytes {
        unframe(&self.body)
    }

    pub fn into_response(self) -> http::Response<impl Body<Data = Bytes, Error = Infallible>> {
        let frames = [Frame::data(self.body), Frame::trailers(self.trailers)];
        let mut response = http::Response::new(StreamBody::new(stream::iter(frames.map(Ok))));
        response.headers_mut().insert("content-type", HeaderValue::from_static("application/grpc"));
        response
    }
}

#[derive(Clone)]
pub(crate) struct Client(SendRequest<Full<Bytes>>);

impl Client {
    pub async fn connect(socket: &Path) -> std::io::Result<Self> {
        let stream = TokioIo::new(UnixStream::connect(socket).await?);
        let handshake = Builder::new(TokioExecutor::new()).handshake(stream).await;
        let (sender, connection) = handshake.map_err(std::io::Error::other)?;
        tokio::spawn(connection);
        Ok(Self(sender))
    }

    /// It sends no deadline, which would fire in virtual time.
    pub async fn open(&self, path: &str, body: Bytes) -> Option<http::Response<Incoming>> {
        let request = http::Request::post(format!("http://plugin{path}"))
            .header("content-type", "application/grpc")
            .header("te", "trailers");
        self.0.clone().send_request(request.body(Full::new(body)).ok()?).await.ok()
    }

    /// `None` if the connection broke.
    pub async fn call(&self, path: &str, body: Bytes) -> Option<Response> {
        let (head, body) = self.open(path, body).await?.into_parts();
        let collected = body.collect().await.ok()?;
        // A failure may come as headers alone.
        let mut trailers = collected.trailers().cloned().unwrap_or(head.headers);
        trailers.remove("content-type");
        Some(Response { body: collected.to_bytes(), trailers })
    }
}
