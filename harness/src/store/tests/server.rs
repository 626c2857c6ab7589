//! An HTTP server that can cut or stall a body, which wiremock cannot.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub(super) enum Reply {
    Whole(Vec<u8>),
    /// Half of the body, and then the connection closes.
    Cut(Vec<u8>),
    /// Half of the body, then word of that, and then nothing until the client goes.
    Stalled(Vec<u8>, Sender<()>),
    Status(u16),
}

#[derive(Default)]
struct State {
    replies: HashMap<String, VecDeque<Reply>>,
    requests: Vec<String>,
    on_request: Option<Box<dyn Fn() + Send>>,
}

pub(super) struct Server {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub(super) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = server.state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                std::thread::spawn(move || answer(&stream, &state));
            }
        });
        server
    }

    pub(super) fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Answers paths that end in `ending` with each of `replies` in turn, and with the last from then on.
    pub(super) fn serve(&self, ending: &str, replies: impl IntoIterator<Item = Reply>) {
        self.state.lock().unwrap().replies.insert(ending.into(), replies.into_iter().collect());
    }

    /// Calls `look` before each reply.
    pub(super) fn on_request(&self, look: impl Fn() + Send + 'static) {
        self.state.lock().unwrap().on_request = Some(Box::new(look));
    }

    /// How many requests had a path that ends in `ending`.
    pub(super) fn requests(&self, ending: &str) -> usize {
        self.state.lock().unwrap().requests.iter().filter(|path| path.ends_with(ending)).count()
    }
}

fn answer(mut stream: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let head: Vec<_> =
        BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
    let reply = {
        let mut state = state.lock().unwrap();
        state.requests.push(path.into());
        if let Some(look) = &state.on_request {
            look();
        }
        match state.replies.iter_mut().find(|(ending, _)| path.ends_with(*ending)) {
            Some((_, replies)) if replies.len() > 1 => replies.pop_front().unwrap(),
            Some((_, replies)) => replies[0].clone(),
            None => Reply::Status(404),
        }
    };
    let (status, body, sent) = match &reply {
        Reply::Whole(body) => (200, &body[..], body.len()),
        Reply::Cut(body) | Reply::Stalled(body, _) => (200, &body[..], body.len() / 2),
        Reply::Status(status) => (*status, &[][..], 0),
    };
    write!(stream, "HTTP/1.1 {status} X\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len())?;
    stream.write_all(&body[..sent])?;
    if let Reply::Stalled(_, stalled) = reply {
        stalled.send(()).unwrap();
        io::copy(&mut stream, &mut io::sink())?;
    }
    Ok(())
}
