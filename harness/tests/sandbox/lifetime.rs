//! Nothing outlives a provoke that is ended in the middle of a step.

use std::os::unix::process::CommandExt;
use std::process::Stdio;

use nix::sys::signal::{SigHandler, Signal, kill, killpg, signal};
use nix::unistd::Pid;

use crate::fallback::forbid_namespaces;
use crate::support::{CREATE, Folder, ON_NULL, family, process_status, wait_until};

const SLEEPS: &str = r#"
resource "null_resource" "a" {
  provisioner "local-exec" { command = "sleep 900" }
}"#;

fn leaves_nothing(ending: Signal, sandboxed: bool) {
    // This run fills the cache.
    Folder::scenario("resource \"null_resource\" \"a\" {}\n", &[ON_NULL, CREATE]).run(&[]).exits(0);
    let (folder, temporary) = (Folder::scenario(SLEEPS, &[ON_NULL, CREATE]), Folder::with(&[]));
    let mut command = folder.command(&["run", "."]);
    command.env("TMPDIR", temporary.path()).process_group(0).stdout(Stdio::null()).stderr(Stdio::null());
    // A shell makes its background jobs ignore Ctrl-C, and a test may be one.
    // SAFETY: the closure makes one system call, and installs no handler.
    unsafe { command.pre_exec(|| Ok(signal(Signal::SIGINT, SigHandler::SigDfl).map(drop)?)) };
    if !sandboxed {
        forbid_namespaces(&mut command);
    }
    let mut provoke = command.spawn().unwrap();
    let name = |pid: &u32| process_status(*pid, "Name").unwrap_or_default();
    wait_until("the provisioner runs", || {
        assert_eq!(provoke.try_wait().unwrap(), None);
        family(provoke.id()).iter().any(|pid| name(pid) == "sleep")
    });
    let started = family(provoke.id());
    assert!(started.iter().any(|pid| name(pid).starts_with("terraform-prov")));
    assert_eq!(temporary.contents().len() == 1, sandboxed);

    let pid = Pid::from_raw(provoke.id() as i32);
    // A terminal sends Ctrl-C to the whole group.
    if ending == Signal::SIGINT { killpg(pid, ending) } else { kill(pid, ending) }.unwrap();
    assert!(!provoke.wait().unwrap().success());
    let has_ended = |pid: &u32| process_status(*pid, "State").is_none_or(|state| state.starts_with('Z'));
    wait_until("every process has ended", || started.iter().all(has_ended));
    assert_eq!(temporary.contents().into_keys().collect::<Vec<_>>(), [temporary.path()]);
}

pub fn ctrl_c_leaves_nothing() {
    leaves_nothing(Signal::SIGINT, true);
}

pub fn kill_9_leaves_nothing() {
    leaves_nothing(Signal::SIGKILL, true);
}

pub fn without_the_sandbox_neither_leaves_anything() {
    leaves_nothing(Signal::SIGINT, false);
    leaves_nothing(Signal::SIGKILL, false);
}
