//! An instance under `--plain`: the CLI talks to the provider itself, and the tap copies standard error.

use nix::sys::signal::Signal;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

use super::{Tap, give};
use crate::plugin::launcher::{Order, STATUS_MARK};
use crate::plugin::process::{Ended, kill_when_too_large};
use crate::plugin::stderr::Tail;
use crate::sandbox::processes::{descendants, signal};

pub(super) async fn host(tap: &Tap, plugin: usize, instance: usize, pid: u32, mut launcher: UnixStream) {
    tap.record().pids[instance] = Some(pid);
    give(&mut launcher, Order::Start(tap.settings.plugins[plugin].launch.path.clone())).await;
    let (mut tail, mut chunk, mut status) = (Tail::default(), vec![0; 64 << 10], None);
    let (mut weighing, mut too_large) = (std::pin::pin!(kill_when_too_large(|| provider(pid))), None);
    loop {
        let read = tokio::select! {
            read = launcher.read(&mut chunk) => read,
            status = &mut weighing, if too_large.is_none() => {
                too_large = Some(status);
                continue;
            }
        };
        let Ok(length @ 1..) = read else { break };
        let mut text = &chunk[..length];
        if let Some(at) =
            text.iter().rposition(|&byte| byte == 0).filter(|&at| text[at..].starts_with(STATUS_MARK))
        {
            status = Some(String::from_utf8_lossy(&text[at + STATUS_MARK.len()..]).into_owned());
            text = &text[..at];
        }
        tail.push(text);
        let _ = launcher.write_all(text).await;
    }
    tap.record().pids[instance] = None;
    // The CLI may kill the launcher before it has told how the provider ended. Go exits with 2 on a crash.
    if let Some(status) = too_large.or(status).or_else(|| tail.has_crash().then(|| "exit status 2".into())) {
        tap.died(plugin, instance, Ended { status, stderr: tail.explanation() });
    }
}

fn provider(launcher: u32) -> Option<u32> {
    descendants(launcher).first().copied()
}

pub(super) fn quit(launcher: u32) {
    if let Some(provider) = provider(launcher) {
        signal(provider, Signal::SIGQUIT);
    }
}
