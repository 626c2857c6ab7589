//! HTTP/1.1 to one of provoke's own servers on loopback, over connections that are kept alive.

use std::net::Ipv4Addr;
use std::sync::Mutex;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::base::http::{Reply, Request};

type Failure = Box<dyn std::error::Error + Send + Sync>;
type Connection = SendRequest<Full<Bytes>>;

/// Headers that describe one connection or one framing, and so do not pass through.
const PER_HOP: [&str; 7] =
    ["connection", "content-length", "expect", "host", "keep-alive", "transfer-encoding", "upgrade"];

pub(crate) struct Client {
    port: u16,
    tls: Option<TlsConnector>,
    keeps_hosts: bool,
    idle: Mutex<Vec<Connection>>,
}

impl Client {
    pub fn new(port: u16, tls: Option<TlsConnector>) -> Self {
        Self { port, tls, keeps_hosts: false, idle: Mutex::default() }
    }

    /// Tells the server which host each request was for, in place of `localhost`.
    pub fn keeping_hosts(self) -> Self {
        Self { keeps_hosts: true, ..self }
    }

    fn host<'a>(&self, request: &'a Request) -> &'a str {
        request.origin.split_once("://").filter(|_| self.keeps_hosts).map_or("localhost", |(_, host)| host)
    }

    /// Sends `request` to this server, whatever its origin, and reads the whole reply.
    pub async fn send(&self, request: &Request) -> Result<Reply, Failure> {
        let mut connection = self.connection().await?;
        let (head, body) = exchange(&mut connection, request, self.host(request)).await?;
        let reply = finish(head, body).await?;
        if let Ok(mut idle) = self.idle.lock() {
            idle.push(connection);
        }
        Ok(reply)
    }

    /// Returns as soon as the head of the reply is in. The connection ends with the body.
    pub async fn open(&self, request: &Request) -> Result<(Reply, Incoming), Failure> {
        exchange(&mut self.connection().await?, request, self.host(request)).await
    }

    async fn connection(&self) -> Result<Connection, Failure> {
        while let Some(mut connection) = self.idle.lock().ok().and_then(|mut idle| idle.pop()) {
            if connection.ready().await.is_ok() {
                return Ok(connection);
            }
        }
        let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).await?;
        socket.set_nodelay(true)?;
        match &self.tls {
            Some(tls) => handshake(tls.connect("localhost".try_into()?, socket).await?).await,
            None => handshake(socket).await,
        }
    }
}

/// Reads the body that belongs to `head`.
pub(crate) async fn finish(head: Reply, body: Incoming) -> Result<Reply, Failure> {
    Ok(Reply { body: body.collect().await?.to_bytes(), ..head })
}

async fn handshake(
    socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
) -> Result<Connection, Failure> {
    let (connection, driver) = http1::handshake(TokioIo::new(socket)).await?;
    tokio::spawn(driver);
    Ok(connection)
}

async fn exchange(
    connection: &mut Connection,
    request: &Request,
    host: &str,
) -> Result<(Reply, Incoming), Failure> {
    let url = request.url();
    let mut builder = http::Request::builder().method(&*request.method).uri(&url[request.origin.len()..]);
    for (name, value) in request.headers.iter().filter(|(name, _)| !PER_HOP.contains(&name.as_str())) {
        builder = builder.header(name, value);
    }
    let message = builder.header("host", host).body(Full::new(request.body.clone()))?;
    let (head, body) = connection.send_request(message).await?.into_parts();
    let headers = head.headers.iter().filter(|(name, _)| !PER_HOP.contains(&name.as_str()));
    let headers =
        headers.map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_ref()).into()));
    Ok((Reply { status: head.status.as_u16(), headers: headers.collect(), body: Bytes::new() }, body))
}
