//! Nothing outlives a provoke that is ended in the middle of its work.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use nix::sys::signal::{SigHandler, Signal, kill, killpg, signal};
use nix::unistd::Pid;

use crate::fallback::forbid_namespaces;
use crate::support::{CREATE, Folder, ON_NULL, family, has_ended, process_status, wait_until};

const SLEEPS: &str = r#"
resource "null_resource" "a" {
  provisioner "local-exec" { command = "sleep 900" }
}"#;
const ENDINGS: [Signal; 2] = [Signal::SIGINT, Signal::SIGKILL];

/// Ends `command` once it has started a process called `busy`, and says whether it had used TMPDIR by then.
fn leaves_nothing(command: &mut Command, busy: &str, ending: Signal) -> bool {
    let temporary = Folder::with(&[]);
    command.env("TMPDIR", temporary.path()).process_group(0).stdout(Stdio::null()).stderr(Stdio::null());
    // A shell makes its background jobs ignore Ctrl-C, and a test may be one.
    // SAFETY: the closure makes one system call, and installs no handler.
    unsafe { command.pre_exec(|| Ok(signal(Signal::SIGINT, SigHandler::SigDfl).map(drop)?)) };
    let mut provoke = command.spawn().unwrap();
    wait_until(&format!("{busy} runs"), || {
        assert_eq!(provoke.try_wait().unwrap(), None);
        family(provoke.id()).iter().any(|pid| process_status(*pid, "Name").is_some_and(|name| name == busy))
    });
    let (started, used) = (family(provoke.id()), temporary.contents().len() > 1);

    let pid = Pid::from_raw(provoke.id() as i32);
    // A terminal sends Ctrl-C to the whole group.
    if ending == Signal::SIGINT { killpg(pid, ending) } else { kill(pid, ending) }.unwrap();
    assert!(!provoke.wait().unwrap().success());
    wait_until("every process has ended", || started.iter().all(has_ended));
    assert_eq!(temporary.contents().into_keys().collect::<Vec<_>>(), [temporary.path()]);
    used
}

fn in_a_step(ending: Signal, sandboxed: bool) {
    // This run fills the cache.
    Folder::scenario("resource \"null_resource\" \"a\" {}\n", &[ON_NULL, CREATE]).run(&[]).exits(0);
    let folder = Folder::scenario(SLEEPS, &[ON_NULL, CREATE]);
    let mut command = folder.command(&["run", "."]);
    if !sandboxed {
        forbid_namespaces(&mut command);
    }
    assert_eq!(leaves_nothing(&mut command, "sleep", ending), !sandboxed);
}

pub fn ctrl_c_leaves_nothing() {
    in_a_step(Signal::SIGINT, true);
}

pub fn kill_9_leaves_nothing() {
    in_a_step(Signal::SIGKILL, true);
}

pub fn without_the_sandbox_neither_leaves_anything() {
    ENDINGS.into_iter().for_each(|ending| in_a_step(ending, false));
}

pub fn neither_leaves_anything_while_a_module_is_fetched() {
    let folder = Folder::with(&[("a/main.tf", "module \"slow\" { source = \"git::file:///nowhere\" }\n")]);
    // It lasts as long as the CLI that starts it.
    folder.write_script("bin/git", "exec tail --pid=$PPID -s 0.1 -f /dev/null");
    let path = format!("{}/bin:/usr/bin:/bin", folder.path().display());
    for ending in ENDINGS {
        assert!(leaves_nothing(folder.command(&["run", "a"]).env("PATH", &path), "tail", ending));
    }
}
