//! When the machine fails a run, provoke says how, exits 3 and leaves nothing behind.

use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{
    CREATE, EMPTY_PREFIX, Folder, ON_NULL, ON_RANDOM, PROVOKE, Ran, family, has_ended, process_status,
    wait_until,
};

const NULL: &str = "resource \"null_resource\" \"a\" {}\n";

/// Runs `provoke ARGUMENTS` with the folder `small` on a disk of `size`, and then lists what is on that disk.
fn on_a_small_disk(folder: &Folder, size: &str, env: &str, arguments: &str) -> Ran {
    let script = format!(
        "mkdir small && mount -t tmpfs -o size={size} tmpfs small || exit 99
         {env} \"$0\" {arguments}; code=$?; find small -type f -size +0 -printf 'left: %p\\n'; exit $code"
    );
    Ran::of(Command::new("unshare").args(["-Urm", "sh", "-c", &script, PROVOKE]).current_dir(folder.path()))
}

pub fn a_full_cache_is_named_and_keeps_no_part_of_a_download() {
    let folder = Folder::scenario(NULL, &[ON_NULL, CREATE]);
    let ran = on_a_small_disk(&folder, "16m", "PROVOKE_CACHE_DIR=small", "run .");
    let ran = ran.exits(3).says("is full").says("PROVOKE_CACHE_DIR");
    assert!(
        ran.stdout.lines().all(|line| !line.starts_with("left: ") || line.ends_with(".json")),
        "{}",
        ran.stdout
    );
}

pub fn a_full_output_folder_is_named_and_keeps_no_part_of_a_bundle() {
    let folder = Folder::with(&[("a/main.tf", EMPTY_PREFIX), ("a/scenario.hcl", ON_RANDOM)]);
    on_a_small_disk(&folder, "8k", "", "report a --out small/out --runs 1 --shrink-time 0s")
        .exits(3)
        .says("No space left")
        .never_says("left: ");
}

/// Kills the first process that `is_victim`, given its name and its depth below provoke, in the middle of a step.
fn with_one_killed(is_victim: impl Fn(&str, usize) -> bool) -> Ran {
    // The provisioner holds the run until the test has ended the victim, and then it.
    let main = "provider \"kubernetes\" { config_path = \"~/.kube/config\" }
        resource \"kubernetes_namespace_v1\" \"a\" {\nmetadata { name = \"a\" }\n}
        resource \"null_resource\" \"pause\" {
          depends_on = [kubernetes_namespace_v1.a]
          provisioner \"local-exec\" { command = \"sleep 900 || true\" }
        }";
    let kubernetes = "cluster {}\nprovider \"hashicorp/kubernetes\" { version = \"3.1.0\" }";
    let folder =
        Folder::scenario(main, &[ON_NULL, kubernetes, CREATE, "step \"plan\" { command = \"plan\" }"]);
    let mut provoke =
        folder.command(&["run", "."]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (root, name) = (provoke.id(), |pid| process_status(pid, "Name").unwrap_or_default());
    let sleeper = || family(root).into_iter().find(|pid| name(*pid) == "sleep");
    wait_until("the provisioner runs", || {
        assert_eq!(provoke.try_wait().unwrap(), None);
        sleeper().is_some()
    });
    let (started, sleeper) = (family(root), sleeper().unwrap());
    let depth = |pid| started.iter().filter(|other| family(**other).contains(&pid)).count().saturating_sub(1);
    let victim = started.iter().find(|pid| is_victim(&name(**pid), depth(**pid))).unwrap();
    kill(Pid::from_raw(*victim as i32), Signal::SIGKILL).unwrap();
    // It may have gone with the victim.
    let _ = kill(Pid::from_raw(sleeper as i32), Signal::SIGKILL);
    let ran = Ran::from(provoke.wait_with_output().unwrap());
    wait_until("every process has ended", || started.iter().all(has_ended));
    ran.exits(3)
}

pub fn a_killed_etcd_is_named() {
    with_one_killed(|name, _| name == "etcd").says("etcd stopped (signal: 9");
}

pub fn a_killed_api_server_is_named() {
    with_one_killed(|name, _| name == "kube-apiserver").says("kube-apiserver stopped (signal: 9");
}

pub fn a_killed_cli_is_named() {
    with_one_killed(|name, _| name == "opentofu").says("opentofu was killed").says("out of memory");
}

pub fn a_killed_sandbox_is_named() {
    for of_the_two in [1, 2] {
        with_one_killed(|name, depth| name == "provoke" && depth == of_the_two)
            .says("the sandbox was killed");
    }
}

pub fn a_run_that_fills_the_sandbox_is_told_its_size() {
    let main = "resource \"null_resource\" \"a\" {
          provisioner \"local-exec\" { command = \"head -c 5G /dev/zero > large\" }
        }";
    Folder::scenario(main, &[ON_NULL, CREATE]).run(&[]).exits(3).says("no space left").says("4 GiB");
}

pub fn two_runs_fill_one_empty_cache_together() {
    let (folder, cache) = (Folder::scenario(NULL, &[ON_NULL, CREATE]), Folder::with(&[]));
    let provoke =
        |arguments| Ran::of(folder.command(arguments).env("PROVOKE_CACHE_DIR", cache.path())).exits(0);
    std::thread::scope(|scope| drop([(); 2].map(|()| scope.spawn(|| provoke(&["run", "."])))));
    provoke(&["cache", "list"]).says("2 binaries");
    assert_eq!(cache.path().join("tmp").read_dir().into_iter().flatten().count(), 0);
}
