//! The gateway's sockets: plain HTTP, TLS, and TLS through a proxy's CONNECT.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::{FutureExt, StreamExt, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use nix::sys::socket::{setsockopt, sockopt};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpSocket, TcpStream};
use tokio::task::JoinHandle;
use tokio_rustls::LazyConfigAcceptor;

use super::backends::LOCALHOST_PORTS;
use super::{Alarm, Delivery, Gateway, POD_ADDRESS};
use crate::base::error::{Context, Error, Result};
use crate::base::http::{Reply, Request};
use crate::sandbox::processes::MORE_FILES;

const LARGEST_REQUEST: usize = 64 << 20;
/// The first byte of a TLS handshake.
const CLIENT_HELLO: u8 = 0x16;

type Body = UnsyncBoxBody<Bytes, io::Error>;

#[derive(Clone)]
struct Connection {
    gateway: Arc<Gateway>,
    /// A second handle on the socket, through which a fault resets it.
    socket: Arc<OwnedFd>,
    at_localhost: bool,
    scheme: &'static str,
    has_certificate: bool,
}

pub(super) fn listen(gateway: &Arc<Gateway>, address: SocketAddr) -> Result<(SocketAddr, JoinHandle<()>)> {
    let bind = || {
        let socket = TcpSocket::new_v4()?;
        socket.set_reuseaddr(true)?;
        // A cluster that is restored from a saved point comes back before its old listener has closed.
        socket.set_reuseport(address.port() == 443)?;
        socket.bind(address)?;
        let listener = socket.listen(1024)?;
        io::Result::Ok((listener.local_addr()?, listener))
    };
    let (address, listener) = bind().or_machine(format!("cannot listen on {address}"))?;
    let gateway = gateway.clone();
    let task = tokio::spawn(async move {
        let cause = loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(accept(gateway.clone(), stream, address))),
                Err(cause) if cause.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(cause) => break cause,
            }
        };
        let error = Error::machine(format!("cannot take a connection on {address}: {cause}"));
        gateway.raise(Alarm::Failed(error.remedy(MORE_FILES)));
    });
    Ok((address, task))
}

async fn accept(gateway: Arc<Gateway>, stream: TcpStream, local: SocketAddr) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let at_localhost = local.ip() == Ipv4Addr::LOCALHOST
        && LOCALHOST_PORTS.contains(&local.port())
        && gateway.state().cluster_listeners.is_some();
    let socket = stream.as_fd().try_clone_to_owned()?.into();
    let connection = Connection { gateway, socket, at_localhost, scheme: "http", has_certificate: false };
    let mut first = [0];
    stream.peek(&mut first).await?;
    if first[0] == CLIENT_HELLO {
        connection.serve_tls(stream, local.ip().to_string()).await
    } else {
        connection.serve(stream).await
    }
}

trait Stream: AsyncRead + AsyncWrite + Unpin + Send + 'static {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send + 'static> Stream for T {}

impl Connection {
    /// `dialled` names the host for a client that does not, as none does for an address.
    async fn serve_tls(mut self, stream: impl Stream, dialled: String) -> io::Result<()> {
        let hello = LazyConfigAcceptor::new(Default::default(), stream).await?;
        let host = hello.client_hello().server_name().map_or(dialled, String::from);
        let cluster = self.gateway.state().backends.cluster(&host).map(|cluster| cluster.host.clone());
        let is_cluster = cluster.is_some() || host.parse() == Ok(POD_ADDRESS);
        let config = self.gateway.tls.config(&cluster.unwrap_or(host), is_cluster);
        let stream = hello.into_stream(config.ok_or(io::ErrorKind::InvalidInput)?).await?;
        self.scheme = "https";
        self.has_certificate = stream.get_ref().1.peer_certificates().is_some();
        self.serve(stream).await
    }

    /// Boxed, because a CONNECT leads back here.
    fn serve(self, stream: impl Stream) -> BoxFuture<'static, io::Result<()>> {
        let service = service_fn(move |request| self.clone().answer(request));
        let connection =
            http1::Builder::new().serve_connection(TokioIo::new(stream), service).with_upgrades();
        connection.map(|ended| ended.map_err(io::Error::other)).boxed()
    }

    async fn answer(self, request: http::Request<Incoming>) -> io::Result<http::Response<Body>> {
        if request.method() == http::Method::CONNECT {
            let host = request.uri().host().unwrap_or_default().to_string();
            tokio::spawn(async move {
                let tunnel = hyper::upgrade::on(request).await.map_err(io::Error::other)?;
                self.serve_tls(TokioIo::new(tunnel), host).await
            });
            return whole(Reply::empty(200));
        }
        let (head, body) = request.into_parts();
        let Ok(body) = Limited::new(body, LARGEST_REQUEST).collect().await else {
            return whole(Reply::text(413, "text/plain", "provoke takes requests of up to 64 MiB\n"));
        };
        let mut headers = crate::base::http::headers_of(&head.headers);
        if self.has_certificate {
            headers.push((crate::base::http::CERTIFIED_HEADER.into(), "true".into()));
        }
        let named = head.uri.authority().map(|authority| authority.as_str());
        let authority = named.or(crate::base::http::header(&headers, "host")).unwrap_or_default();
        let request = Request {
            method: head.method.to_string(),
            origin: format!("{}://{}", self.scheme, authority.trim_end_matches(":443")),
            path: head.uri.path().into(),
            query: head.uri.query().unwrap_or_default().into(),
            headers,
            body: body.to_bytes(),
        };
        match self.gateway.respond(request, self.at_localhost).await {
            Delivery::Whole(reply) => whole(reply),
            Delivery::Stream(reply, body) => response(&reply, body.map_err(io::Error::other).boxed_unsync()),
            Delivery::Cut(reply, length) => {
                let sent = stream::iter([Ok(Frame::data(reply.body.slice(..length)))]);
                // The pause lets hyper write out what it has before it sees the failure.
                let failure = tokio::task::yield_now().map(|()| Err(io::ErrorKind::UnexpectedEof.into()));
                let body = StreamBody::new(sent.chain(failure.into_stream())).boxed_unsync();
                let mut response = response(&reply, body)?;
                response.headers_mut().insert(http::header::CONTENT_LENGTH, reply.body.len().into());
                Ok(response)
            }
            Delivery::Reset => {
                setsockopt(&self.socket, sockopt::Linger, &libc::linger { l_onoff: 1, l_linger: 0 })?;
                Err(io::ErrorKind::ConnectionReset.into())
            }
        }
    }
}

fn whole(reply: Reply) -> io::Result<http::Response<Body>> {
    response(&reply, Full::new(reply.body.clone()).map_err(io::Error::other).boxed_unsync())
}

fn response(reply: &Reply, body: Body) -> io::Result<http::Response<Body>> {
    let mut response = http::Response::builder().status(reply.status);
    for (name, value) in &reply.headers {
        if !matches!(name.as_str(), "content-length" | "transfer-encoding" | "connection") {
            response = response.header(name, value);
        }
    }
    response.body(body).map_err(io::Error::other)
}
