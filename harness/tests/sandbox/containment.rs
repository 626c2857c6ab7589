//! What a configuration can reach and see.

use std::io::ErrorKind;
use std::net::TcpListener;

use crate::support::{CREATE, EKS_CLUSTER, Folder, ON_AWS, PROVOKE, Ran};

/// A resource that runs a shell command when it is created.
fn shell(name: &str, command: &str, rest: &str) -> String {
    let provisioner = format!("provisioner \"local-exec\" {{ command = {command:?} }}");
    format!("resource \"terraform_data\" {name:?} {{\n{provisioner}\n{rest}\n}}\n")
}

pub fn a_listener_outside_is_never_reached() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    let aimed = format!(
        "{{\nregion = \"us-east-1\"\nmax_retries = 0\nendpoints {{ eks = \"http://{address}\" }}\n}}"
    );
    let main = EKS_CLUSTER.replace("{ region = \"us-east-1\" }", &aimed);
    let ran = Folder::scenario(&main, &[ON_AWS, CREATE]).run(&[]).exits(1);
    ran.says(&format!("dial tcp {address}: connect: connection refused"));
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

pub fn the_users_home_and_environment_are_not_visible() {
    let home = Folder::with(&[("notes", "kept-in-the-home")]);
    let look = format!("env; cat {}/notes ~/notes; true", home.path().display());
    let folder = Folder::scenario(&shell("look", &look, ""), &["title = \"A test\"", CREATE]);
    let mut command = folder.command(&["run", ".", "-vv"]);
    if std::env::var_os("XDG_CACHE_HOME").is_none() {
        command.env("XDG_CACHE_HOME", std::env::home_dir().unwrap().join(".cache"));
    }
    command.env("HOME", home.path()).env("AWS_SECRET_ACCESS_KEY", "kept-in-the-environment");
    Ran::of(command.env("UNRELATED", "kept-in-the-environment"))
        .exits(0)
        .says("AWS_SECRET_ACCESS_KEY=provoke-fake-secret")
        .says(&format!("{}/notes: No such file", home.path().display()))
        .never_says("kept-in-the-");
}

pub fn kubernetes_starts_only_when_a_provider_calls_it() {
    let count = "echo servers=$(cat /proc/[0-9]*/comm | grep -cxE 'etcd|kube-apiserver')";
    let main = [
        "provider \"kubernetes\" { config_path = \"~/.kube/config\" }\n",
        &shell("before", count, ""),
        "resource \"kubernetes_namespace_v1\" \"a\" {\nmetadata { name = \"a\" }\n}\n",
        &shell("after", count, "depends_on = [kubernetes_namespace_v1.a]"),
    ];
    let scenario = [
        "title = \"A test\"\nprovider \"hashicorp/kubernetes\" { version = \"3.1.0\" }\ncluster {}",
        "step \"before\" {\ncommand = \"apply\"\ntargets = [\"terraform_data.before\"]\n}",
        CREATE,
    ];
    let ran = Folder::scenario(&main.concat(), &scenario).run(&["-vv"]).exits(0);
    ran.says("before (local-exec): servers=0").says("after (local-exec): servers=2");
}

pub fn a_file_that_the_caller_has_open_cannot_be_written() {
    let write = shell("write", "echo from-inside >&7; echo tried-$?", "");
    let folder = Folder::scenario(&write, &["title = \"A test\"", CREATE]).run_by("sh");
    let ran = folder.provoke(&["-c", "exec \"$0\" run . -vv 7>outside", PROVOKE]);
    ran.says("Bad file descriptor").never_says("tried-0");
    assert_eq!(folder.read("outside"), "");
}
