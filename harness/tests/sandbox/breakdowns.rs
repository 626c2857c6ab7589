//! When the machine fails a run, provoke says how, exits 3 and leaves nothing behind.

use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{CREATE, Folder, ON_NULL, PROVOKE, Ran, family, process_status, wait_until};

const NULL: &str = "resource \"null_resource\" \"a\" {\n  triggers = { at = uuid() }\n}\n";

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
    let folder = Folder::with(&[("a/main.tf", NULL), ("a/scenario.hcl", ON_NULL)]);
    on_a_small_disk(&folder, "8k", "", "report a --out small/out --runs 1 --shrink-time 0s")
        .exits(3)
        .says("No space left")
        .never_says("left: ");
}

fn a_killed_server_is_named(server: &str) {
    // The provisioner holds the run until the test has ended the server, and then it.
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
    let root = provoke.id();
    let named = |name: &str| {
        family(root).into_iter().find(|pid| process_status(*pid, "Name").is_some_and(|it| it == name))
    };
    wait_until("the provisioner runs", || {
        assert_eq!(provoke.try_wait().unwrap(), None);
        named("sleep").is_some()
    });
    let started = family(root);
    for name in [server, "sleep"] {
        kill(Pid::from_raw(named(name).unwrap() as i32), Signal::SIGKILL).unwrap();
    }
    Ran::from(provoke.wait_with_output().unwrap()).exits(3).says(&format!("{server} stopped (signal: 9"));
    assert!(
        started.iter().all(|pid| process_status(*pid, "State").is_none_or(|state| state.starts_with('Z')))
    );
}

pub fn a_killed_etcd_is_named() {
    a_killed_server_is_named("etcd");
}

pub fn a_killed_api_server_is_named() {
    a_killed_server_is_named("kube-apiserver");
}
