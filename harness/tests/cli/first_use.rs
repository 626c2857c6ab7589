//! What a new user does first: completions, a starting scenario, snapshots, the cache, and a run from a copy
//! of the command.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use crate::support::{CREATE, Folder, ON_NULL, PROVOKE, Ran};

const NOTHING: &str = "resource \"null_resource\" \"a\" {}\n";
const LOCK: &str = "provider \"registry.opentofu.org/hashicorp/null\" {\n  version = \"3.3.0\"\n}\n";
const NOBODY: u32 = 65534;

#[test]
fn completions_name_the_commands_and_bash_accepts_them() {
    let folder = Folder::with(&[]);
    for shell in ["zsh", "fish", "bash"] {
        folder.write("script", folder.provoke(&["completions", shell]).exits(0).says("unused-for").stdout);
    }
    Ran::of(Command::new("bash").arg("-n").arg(folder.path().join("script"))).exits(0);
    folder.provoke(&["completions", "csh"]).exits(2).says("bash");
}

#[test]
fn init_writes_a_scenario_that_is_met_and_never_replaces_one() {
    let folder = Folder::with(&[("a/main.tf", NOTHING), ("a/.terraform.lock.hcl", LOCK), ("b/notes", "")]);
    folder.provoke(&["init", "a"]).exits(0).says("provoke run a");
    assert!(folder.read("a/scenario.hcl").contains("\nprovider \"hashicorp/null\" { version = \"3.3.0\" }"));
    folder.provoke(&["run", "a"]).exits(0);

    folder.write("a/scenario.hcl", "half written {");
    let before = folder.contents();
    folder.provoke(&["init", "a"]).exits(2).says("exists already");
    folder.provoke(&["init", "b"]).exits(2).says(".tf");
    assert_eq!(folder.contents(), before);
}

#[test]
fn snapshots_are_recorded_and_checked_without_cargo() {
    let scenario = [ON_NULL, CREATE].concat();
    let folder =
        Folder::with(&[("scenarios/a/b/main.tf", NOTHING), ("scenarios/a/b/scenario.hcl", &scenario)]);
    let run =
        |more: &[&str]| folder.provoke(&[&["run", "--json", "--snapshots", "snapshots"], more].concat());
    assert_eq!(run(&["scenarios"]).exits(1).says("--update").scenario()["snapshot"]["status"], "missing");
    run(&["scenarios", "--update"]).exits(0);
    assert_eq!(run(&["scenarios/a/b"]).exits(0).scenario()["snapshot"]["status"], "same");

    folder.write("snapshots/a/b.snap", folder.read("snapshots/a/b.snap").replace("succeeds", "fails"));
    assert_eq!(run(&["scenarios"]).exits(1).says("-apply \"create\" fails").scenario()["verdict"], "unmet");
    folder.provoke(&["run", "scenarios", "--update"]).exits(2);
}

/// Copies a binary out of the usual cache, with the file that describes it.
fn copy_cached(folder: &Folder, name: &str, version: &str, to: &str) -> String {
    let listed = folder.provoke(&["cache", "list", "--json"]).exits(0).json();
    let mut binaries = listed["binaries"].as_array().unwrap().iter();
    let binary = binaries.find(|it| it["name"] == name && it["version"] == version).unwrap();
    let path = Path::new(binary["path"].as_str().unwrap());
    let copy = folder.path().join(to).join(path.strip_prefix(listed["dir"].as_str().unwrap()).unwrap());
    fs::create_dir_all(copy.parent().unwrap()).unwrap();
    fs::copy(path, &copy).unwrap();
    fs::copy(path.with_file_name("binary.json"), copy.with_file_name("binary.json")).unwrap();
    copy.display().to_string()
}

#[test]
fn the_cache_is_listed_and_only_what_went_unused_is_pruned() {
    let folder = Folder::scenario(NOTHING, &[ON_NULL, CREATE]);
    folder.run(&[]).exits(0);
    let copy = copy_cached(&folder, "null", "3.3.0", "cache");
    let cache = |arguments: &[&str]| {
        Ran::of(folder.command(&[&["cache"], arguments].concat()).env("PROVOKE_CACHE_DIR", "cache"))
    };
    cache(&["prune"]).exits(0).says("0 binaries");
    cache(&["prune", "--unused-for", "soon"]).exits(2);
    cache(&["list"]).exits(0).says("null  3.3.0").says("1 binary");
    assert_eq!(cache(&["prune", "--all", "--json"]).exits(0).json()["removed"][0]["name"], "null");
    assert!(!Path::new(&copy).exists());
}

#[test]
fn a_copy_of_the_command_runs_a_read_only_folder_with_a_long_odd_path_as_a_user_who_is_not_root() {
    let deep = format!("{}/dossier d'été (copie)", vec!["très long ".repeat(20); 8].join("/"));
    let folder = Folder::with(&[]);
    folder.write(&format!("{deep}/main.tf"), NOTHING);
    folder.write(&format!("{deep}/scenario.hcl"), [ON_NULL, CREATE].concat());
    let version =
        folder.provoke(&["run", &deep, "--json"]).exits(0).scenario()["binaries"][0]["version"].take();
    let cli = copy_cached(&folder, "opentofu", version.as_str().unwrap(), "les binaires");
    let provider = copy_cached(&folder, "null", "3.3.0", "les binaires");
    // Another process copies it: a file that this one has open for writing while a test forks cannot be run.
    Ran::of(Command::new("cp").arg(PROVOKE).arg(folder.path().join("les binaires"))).exits(0);
    let home = folder.path().join(&deep).with_file_name("chez moi");
    fs::create_dir(&home).unwrap();
    let set_mode = |path: &Path, mode| fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    let scenario = folder.path().join(&deep);
    Ran::of(Command::new("chmod").args(["-R", "a+rX"]).arg(folder.path())).exits(0);
    Ran::of(Command::new("chmod").args(["-R", "a-w"]).arg(&scenario)).exits(0);
    set_mode(&home, 0o777);

    let mut command = Command::new(folder.path().join("les binaires/provoke"));
    command.args([
        "run",
        ".",
        "--cli",
        &format!("opentofu={cli}"),
        "--provider",
        &format!("null={provider}"),
    ]);
    command.current_dir(&scenario).env_clear().env("HOME", &home).env("TMPDIR", &home);
    if nix::unistd::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    let ran = Ran::of(command.env("PROVOKE_OFFLINE", "1"));
    set_mode(&scenario, 0o755);
    ran.exits(0);
    assert_eq!(fs::read_dir(&scenario).unwrap().count(), 2);
    // The CLI makes a folder of its own when it is asked for its version.
    let names = fs::read_dir(&home).unwrap().map(|entry| entry.unwrap().file_name());
    let left: Vec<_> = names.filter(|name| name != ".terraform.d").collect();
    assert_eq!(left, [".cache"]);
}
