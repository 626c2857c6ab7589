//! The sandbox's file system: an empty root in memory, with the system's programs lent read-only. Homes,
//! `/run`, `/tmp` and `/etc` are simply not there, so neither are credentials or other programs' sockets.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use nix::mount::{MntFlags, MsFlags, mount, umount2};
use nix::sys::statvfs::statvfs;
use nix::unistd::{chdir, pivot_root};

use super::Layout;
use crate::base::error::{Context, Result};
use crate::scenario::copy_entry;

pub(super) const USER_ID: u32 = 1000;
/// Room for the largest folder, which is there twice, and for what a run writes.
pub(crate) const MOST_BYTES: u64 = 4 << 30;

/// The new root is assembled over this folder, which every system has and no input lies in.
const ASSEMBLY: &str = "/sys";
const ROOT: &str = "provoke";

const SYSTEM: [&str; 11] = [
    "usr",
    "bin",
    "sbin",
    "lib",
    "lib32",
    "lib64",
    "libx32",
    "nix/store",
    "etc/alternatives",
    "etc/ld.so.cache",
    "etc/os-release",
];
const DEVICES: [&str; 5] = ["dev/null", "dev/zero", "dev/full", "dev/random", "dev/urandom"];
const FILES: [(&str, &str); 5] = [
    ("etc/passwd", "provoke:x:1000:1000::/provoke/home:/bin/sh\n"),
    ("etc/group", "provoke:x:1000:\n"),
    ("etc/hosts", "127.0.0.1 localhost provoke\n"),
    ("etc/nsswitch.conf", "hosts: files dns\n"),
    ("etc/resolv.conf", "nameserver 127.0.0.53\n"),
];

pub(super) fn build(layout: &Layout) -> Result<PathBuf> {
    let (none, new) = (None::<&str>, Path::new(ASSEMBLY));
    mount(none, "/", none, MsFlags::MS_REC | MsFlags::MS_PRIVATE, none).or_machine("cannot mount")?;
    mount_root(new).or_machine("cannot mount a tmpfs")?;
    system(new).or_machine("cannot assemble the sandbox's file system")?;
    let root = new.join(ROOT);
    for (name, path) in &layout.binaries {
        lend(path, &root.join("bin").join(name)).or_machine(format!("cannot mount {}", path.display()))?;
    }
    for path in &layout.lent {
        let to = new.join(path.strip_prefix("/").unwrap_or(path));
        // It may lie within the system's folders, or within one that is lent already.
        if !to.exists() {
            lend(path, &to).or_machine(format!("cannot mount {}", path.display()))?;
        }
    }
    for (from, to) in &layout.shared {
        bind(from, &root.join(to)).or_machine(format!("cannot mount {}", from.display()))?;
    }
    layout.copies.iter().try_for_each(|(from, to)| copy_entry(from, &root.join(to)))?;
    chdir(new)
        .and_then(|()| pivot_root(".", "."))
        .and_then(|()| umount2(".", MntFlags::MNT_DETACH))
        .and_then(|()| chdir("/"))
        .or_machine("cannot enter the sandbox's file system")?;
    Ok(Path::new("/").join(ROOT))
}

/// A tmpfs may take half of the memory, which is lowered to [`MOST_BYTES`] where that is less.
fn mount_root(new: &Path) -> nix::Result<()> {
    let mount =
        |flags, options| mount(Some("tmpfs"), new, Some("tmpfs"), MsFlags::MS_NOSUID | flags, options);
    mount(MsFlags::empty(), None)?;
    let room = statvfs(new)?;
    let size = format!("size={}", MOST_BYTES.min(room.blocks() * room.fragment_size()));
    mount(MsFlags::MS_REMOUNT, Some(&*size))
}

fn system(new: &Path) -> std::io::Result<()> {
    for dir in ["etc", "proc", "tmp", "dev/shm"] {
        fs::create_dir_all(new.join(dir))?;
    }
    for name in SYSTEM {
        let path = Path::new("/").join(name);
        if path.exists() {
            lend(&path, &new.join(name))?;
        }
    }
    // FreeBSD-style layouts keep homes under /usr.
    if new.join("usr/home").is_dir() {
        mount(Some("tmpfs"), &new.join("usr/home"), Some("tmpfs"), MsFlags::empty(), None::<&str>)?;
    }
    for name in DEVICES {
        bind(&Path::new("/").join(name), &new.join(name))?;
    }
    for (name, target) in [("fd", "fd"), ("stdin", "fd/0"), ("stdout", "fd/1"), ("stderr", "fd/2")] {
        symlink(Path::new("/proc/self").join(target), new.join("dev").join(name))?;
    }
    for (name, text) in FILES {
        fs::write(new.join(name), text)?;
    }
    let flags = MsFlags::MS_NOSUID | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC;
    Ok(mount(Some("proc"), &new.join("proc"), Some("proc"), flags, None::<&str>)?)
}

fn bind(from: &Path, to: &Path) -> std::io::Result<()> {
    if from.is_dir() {
        fs::create_dir_all(to)?;
    } else {
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        fs::write(to, "")?;
    }
    Ok(mount(Some(from), to, None::<&str>, MsFlags::MS_BIND | MsFlags::MS_REC, None::<&str>)?)
}

/// Binds read-only, with whatever is mounted underneath.
fn lend(from: &Path, to: &Path) -> std::io::Result<()> {
    bind(from, to)?;
    let table = fs::read_to_string("/proc/self/mountinfo")?;
    let points =
        table.lines().filter_map(|line| line.split(' ').nth(4)).map(|point| point.replace("\\040", " "));
    for point in points.map(PathBuf::from).filter(|point| point.starts_with(to)) {
        // A user namespace may not drop the flags that the mount came with. They have the same bits in
        // both calls, but for relatime.
        let had = statvfs(&point)?.flags().bits();
        let kept = MsFlags::MS_NOSUID
            | MsFlags::MS_NODEV
            | MsFlags::MS_NOEXEC
            | MsFlags::MS_NOATIME
            | MsFlags::MS_NODIRATIME;
        let flags = MsFlags::from_bits_truncate(had) & kept;
        let read_only = MsFlags::MS_REMOUNT | MsFlags::MS_BIND | MsFlags::MS_RDONLY;
        mount(None::<&str>, &point, None::<&str>, flags | read_only, None::<&str>)?;
    }
    Ok(())
}
