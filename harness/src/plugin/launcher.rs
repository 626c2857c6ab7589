//! What the CLI starts in place of a provider. It asks the tap what to do, and stays for as long as the
//! instance lives, because the CLI watches it.

use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::Signal;
use serde::{Deserialize, Serialize};

use super::process::describe;

/// The hidden subcommand.
pub(crate) const SUBCOMMAND: &str = "__launch";
/// Stands between the end of a provider's standard error and its exit status.
pub(super) const STATUS_MARK: &[u8] = b"\0provoke: ";

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    /// Print this handshake, which points the CLI at the tap.
    Announce(String),
    /// Start the real provider, with its standard error passing through the tap.
    Start(PathBuf),
}

/// The executable to put in the CLI's mirror. The CLI hashes it, so it is a short script.
pub(crate) fn script(provoke: &Path, socket: &Path, provider: usize) -> String {
    let quote = |path: &Path| format!("'{}'", path.display().to_string().replace('\'', r"'\''"));
    format!("#!/bin/sh\nexec {} {SUBCOMMAND} {} {provider}\n", quote(provoke), quote(socket))
}

pub(crate) fn main(socket: &Path, provider: &str) -> io::Result<()> {
    let mut tap = UnixStream::connect(socket)?;
    writeln!(tap, "{provider}")?;
    let (mut from_tap, mut line) = (BufReader::new(tap.try_clone()?), String::new());
    from_tap.read_line(&mut line)?;
    let mut relay = move || {
        // Not `io::copy`, whose `splice` the clock would take for work.
        while let Ok(bytes @ [_, ..]) = from_tap.fill_buf() {
            let length = bytes.len();
            io::stderr().write_all(bytes)?;
            from_tap.consume(length);
        }
        Ok(())
    };
    match serde_json::from_str(&line)? {
        Order::Announce(handshake) => {
            writeln!(io::stdout(), "{handshake}")?;
            relay()
        }
        Order::Start(path) => {
            let mut command = Command::new(path);
            command.stderr(OwnedFd::from(tap.try_clone()?));
            // SAFETY: the closure makes one system call, and allocates nothing.
            unsafe { command.pre_exec(|| Ok(set_pdeathsig(Signal::SIGKILL)?)) };
            let mut child = command.spawn()?;
            let relaying = std::thread::spawn(relay);
            let status = child.wait()?;
            if !status.success() {
                tap.write_all(&[STATUS_MARK, describe(status).as_bytes()].concat())?;
            }
            tap.shutdown(std::net::Shutdown::Write)?;
            relaying.join().unwrap_or(Ok(()))
        }
    }
}
