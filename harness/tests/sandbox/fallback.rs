//! A machine that forbids user namespaces, made inside one that allows them.

use std::os::fd::AsRawFd;
use std::os::unix::net::UnixDatagram;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{fs, io};

use nix::sched::{CloneFlags, unshare};
use nix::unistd::{getgid, getuid};

use crate::support::{CREATE, EKS_CLUSTER, Folder, ON_AWS, Ran};

/// Gives the command a network of its own, with only loopback, and no right to further user namespaces. It can
/// then use only what is in the cache.
pub fn forbid_namespaces(command: &mut Command) -> &mut Command {
    let settings = [
        ("/proc/self/setgroups", "deny".into()),
        ("/proc/self/uid_map", format!("0 {} 1", getuid())),
        ("/proc/self/gid_map", format!("0 {} 1", getgid())),
        ("/proc/sys/user/max_user_namespaces", "0".into()),
    ];
    let enter = move || {
        unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNET)?;
        settings.iter().try_for_each(|(file, text)| fs::write(file, text))?;
        let socket = UnixDatagram::unbound()?;
        let name = std::array::from_fn(|at| *b"lo".get(at).unwrap_or(&0) as _);
        let up = libc::ifreq {
            ifr_name: name,
            ifr_ifru: libc::__c_anonymous_ifr_ifru { ifru_flags: libc::IFF_UP as _ },
        };
        // SAFETY: the call only reads the request, which outlives it.
        match unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &up) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    };
    // SAFETY: the closure makes system calls and takes no lock.
    unsafe { command.pre_exec(enter) }
}

pub fn a_proxy_steers_the_provider_and_provoke_says_what_it_does_not_contain() {
    let folder = Folder::scenario(EKS_CLUSTER, &[ON_AWS]);
    let sandboxed = folder.run(&[]).exits(0).never_says("no sandbox");
    let proxied = Ran::of(forbid_namespaces(&mut folder.command(&["run", ".", "--json"]))).exits(0);
    assert_eq!(proxied.scenario()["isolation"], "proxy");
    for step in ["apply", "plan", "destroy"] {
        assert_eq!(proxied.step(step)["requests"], sandboxed.step(step)["requests"], "{step}");
    }
    proxied.says("does not contain requests to localhost").says("apparmor_restrict_unprivileged_userns=0");
}

pub fn a_provider_that_may_dial_localhost_is_skipped() {
    let main = "resource \"kubernetes_namespace\" \"a\" {\nmetadata { name = \"a\" }\n}\n";
    let folder = Folder::scenario(main, &["title = \"A test\"", CREATE]);
    let ran = Ran::of(forbid_namespaces(&mut folder.command(&["run", ".", "--json"]))).exits(3);
    assert_eq!(ran.scenario()["verdict"], "skipped");
    ran.says("kubernetes may fall back to localhost");
}
