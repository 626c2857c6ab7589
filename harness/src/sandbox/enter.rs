//! The sandbox's side: enters the namespaces, and makes sure that nothing outlives the run.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, process};

use nix::sched::{CloneFlags, unshare};
use nix::sys::prctl;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::Signal;
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, fork, getgid, getuid, sethostname, setsid};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;

use super::{Layout, mounts, processes};
use crate::base::error::{Context, Error, Result};
use crate::scenario::copy_entry;
use crate::trace::Isolation;

/// A Unix socket's path holds 107 bytes, and providers put theirs under the sandbox's root.
const LONGEST_TMPDIR: usize = 50;

/// What the main function of a sandbox starts with.
pub(crate) struct Inside {
    pub root: PathBuf,
    pub isolation: Isolation,
    requests: mpsc::UnboundedReceiver<String>,
}

impl Inside {
    pub async fn request<T: DeserializeOwned>(&mut self) -> Result<T> {
        let line = self.requests.recv().await.unwrap_or_default();
        serde_json::from_str(&line).or_internal("the sandbox cannot read its request")
    }
}

/// Answers the request that came last.
pub(crate) fn reply<T: Serialize>(answer: &Result<T>) {
    let mut line = serde_json::to_vec(answer).unwrap_or_else(|cause| {
        let error = Error::internal(format!("the sandbox cannot write its answer: {cause}"));
        serde_json::to_vec(&Err::<(), _>(error)).expect("an error serialises")
    });
    line.push(b'\n');
    if std::io::stdout().write_all(&line).is_err() {
        process::exit(0);
    }
}

/// Reads the layout and builds the sandbox. It must be called before any thread starts, and returns in a
/// child process.
pub(crate) fn enter() -> Result<Inside> {
    close_inherited().or_machine("cannot list the open files in /proc")?;
    let mut line = String::new();
    std::io::stdin().read_line(&mut line).or_internal("cannot read the layout")?;
    let (version, layout): (String, serde_json::Value) =
        serde_json::from_str(&line).or_internal("cannot read the layout")?;
    if version != env!("CARGO_PKG_VERSION") {
        let found = env!("CARGO_PKG_VERSION");
        return Err(Error::machine(format!("the provoke library is {version}, but the command is {found}"))
            .remedy("install the same version of the command, or set PROVOKE_BIN to it"));
    }
    let layout: Layout = serde_json::from_value(layout).or_internal("cannot read the layout")?;
    // Ctrl-C then reaches only the provoke outside, which decides when the sandbox ends.
    setsid().or_internal("cannot leave the terminal")?;
    // Each connection, watched thread and cluster takes a descriptor or two.
    let _ = getrlimit(Resource::RLIMIT_NOFILE)
        .and_then(|(_, most)| setrlimit(Resource::RLIMIT_NOFILE, most.min(1 << 16), most));
    let root = match layout.isolation {
        Isolation::Namespaces => in_namespaces(&layout)?,
        Isolation::Proxy => in_temporary_folder(&layout)?,
    };
    let (sender, requests) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        for line in std::io::stdin().lines().map_while(|line| line.ok()) {
            drop(sender.send(line));
        }
        process::exit(0)
    });
    Ok(Inside { root, isolation: layout.isolation, requests })
}

/// A descriptor that the caller has left open would let a provider write outside the sandbox.
fn close_inherited() -> std::io::Result<()> {
    let names = fs::read_dir("/proc/self/fd")?.map(|entry| Ok(entry?.file_name()));
    let names: Vec<_> = names.collect::<std::io::Result<_>>()?;
    for descriptor in names.iter().filter_map(|name| name.to_str()?.parse().ok()).filter(|it| *it > 2) {
        // SAFETY: nothing in this process has a file open yet, so nothing owns the descriptor.
        unsafe { libc::close(descriptor) };
    }
    Ok(())
}

fn in_namespaces(layout: &Layout) -> Result<PathBuf> {
    let (uid, gid) = (getuid(), getgid());
    let own = CloneFlags::CLONE_NEWUSER
        | CloneFlags::CLONE_NEWNET
        | CloneFlags::CLONE_NEWNS
        | CloneFlags::CLONE_NEWPID
        | CloneFlags::CLONE_NEWIPC
        | CloneFlags::CLONE_NEWUTS;
    unshare(own).or_machine("cannot create a user namespace")?;
    // Inside, the user is not root, so every program that is started loses the capabilities to undo this.
    let id = mounts::USER_ID;
    for (file, text) in [
        ("setgroups", "deny".into()),
        ("uid_map", format!("{id} {uid} 1")),
        ("gid_map", format!("{id} {gid} 1")),
    ] {
        fs::write(Path::new("/proc/self").join(file), text).or_machine(format!("cannot write {file}"))?;
    }
    // The child is process 1, whose end the kernel makes the end of all the others.
    continue_in_child(|| {})?;
    sethostname("provoke").or_machine("cannot name the sandbox")?;
    raise_loopback().or_machine("cannot bring up the loopback interface")?;
    mounts::build(layout)
}

fn in_temporary_folder(layout: &Layout) -> Result<PathBuf> {
    let parent = Some(std::env::temp_dir()).filter(|dir| dir.as_os_str().len() <= LONGEST_TMPDIR);
    let dir = tempfile::Builder::new().prefix("provoke-").tempdir_in(parent.unwrap_or("/tmp".into()));
    let root = dir.or_machine("cannot create a temporary folder")?.keep();
    prctl::set_child_subreaper(true).or_machine("cannot adopt the run's processes")?;
    continue_in_child(|| {
        loop {
            for orphan in processes::descendants(process::id()) {
                processes::signal(orphan, Signal::SIGKILL);
            }
            if waitpid(None, None).is_err() {
                break;
            }
        }
        let _ = fs::remove_dir_all(&root);
    })?;
    let binaries = layout.binaries.iter().map(|(name, path)| (path, Path::new("bin").join(name)));
    for (from, to) in binaries.chain(layout.shared.iter().map(|(from, to)| (from, to.clone()))) {
        let link = root.join(to);
        fs::create_dir_all(link.parent().unwrap_or(&root))
            .and_then(|()| std::os::unix::fs::symlink(from, &link))
            .or_machine(format!("cannot link {}", from.display()))?;
    }
    layout.copies.iter().try_for_each(|(from, to)| copy_entry(from, &root.join(to)))?;
    Ok(root)
}

/// Forks. The parent waits for the child, cleans up and exits.
fn continue_in_child(clean_up: impl FnOnce()) -> Result<()> {
    // SAFETY: this process has one thread, so the child's copy of every lock is free.
    match unsafe { fork() }.or_machine("cannot fork")? {
        ForkResult::Child => prctl::set_pdeathsig(Signal::SIGKILL).or_machine("cannot follow the parent"),
        ForkResult::Parent { child } => {
            let code = loop {
                match waitpid(None, None) {
                    Ok(WaitStatus::Exited(pid, code)) if pid == child => break code,
                    Ok(WaitStatus::Signaled(pid, signal, _)) if pid == child => break 128 + signal as i32,
                    Ok(_) | Err(nix::Error::EINTR) => {}
                    Err(_) => break 1,
                }
            };
            clean_up();
            process::exit(code)
        }
    }
}

fn raise_loopback() -> std::io::Result<()> {
    use std::os::fd::AsRawFd;
    let socket = std::os::unix::net::UnixDatagram::unbound()?;
    // SAFETY: all zeroes is a valid `ifreq`, and the call only reads it.
    let failed = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_RUNNING) as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) != 0
    };
    if failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}
