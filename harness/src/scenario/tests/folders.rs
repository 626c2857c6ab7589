use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;
use std::path::Path;

use super::loading::EVERYTHING;
use super::{folder, furnished, load_in, put, utf16};
use crate::scenario::files::entries;
use crate::scenario::{Config, Scenario, copy_folder, discover};

/// Every file under `dir`, sorted.
fn files(dir: &Path) -> Vec<String> {
    let under = |name: String| match dir.join(&name) {
        path if path.is_dir() => files(&path).iter().map(|file| format!("{name}/{file}")).collect(),
        _ => vec![name],
    };
    entries(dir).unwrap().into_iter().flat_map(|name| under(name.into_string().unwrap())).collect()
}

#[test]
fn discovery_finds_each_scenario_once_and_a_plain_folder_only_by_name() {
    let names = ["b/two", "b/two/inner", "a/one", ".hidden/three", "target/four"]
        .map(|name| format!("{name}/scenario.hcl"));
    let dir = folder(&[("plain/main.tf", ""), ("empty/notes.md", "")]);
    let path = |name: &str| dir.path().join(name);
    for name in &names {
        put(dir.path(), name, "");
    }
    symlink("..", path("a/up")).unwrap();

    assert_eq!(discover(&[path("b/two/scenario.hcl"), path("")]).unwrap(), [path("a/one"), path("b/two")]);
    assert_eq!(discover(&[path("plain/")]).unwrap(), [path("plain")]);
    for (name, said) in
        [("empty", "found no scenario"), ("plian", "mean `plain`?"), ("plain/main.tf", "name its folder")]
    {
        let error = discover(&[path("b"), path(name)]).unwrap_err();
        assert!(error.summary().contains(said) && error.exit_code() == 2, "{}", error.summary());
    }
}

#[test]
fn a_copy_follows_links_and_leaves_out_state_and_loops() {
    let left_out = [".terraform/big", ".git/HEAD", ".terraform.lock.hcl", "terraform.tfstate.backup"];
    let dir = folder(&[("from/main.tf", ""), ("shared/a.tf", "shared")]);
    let (from, to) = (dir.path().join("from"), dir.path().join("from/out/copy"));
    for name in &left_out {
        put(&from, name, "");
    }
    for (link, target) in [("linked", "../shared"), ("up", ".."), ("dangling", "gone"), ("itself", "itself")]
    {
        symlink(target, from.join(link)).unwrap();
    }
    let _socket = UnixListener::bind(from.join("socket")).unwrap();

    copy_folder(&from, &to).unwrap();
    assert_eq!(files(&to), ["linked/a.tf", "main.tf"]);
    assert!(!to.join("linked").is_symlink());
    assert_eq!(copy_folder(&from, &from.join(".")).unwrap_err().exit_code(), 2);
}

#[test]
fn a_copy_is_writable_and_its_configuration_is_plain_utf8() {
    let (from, to) =
        (folder(&[("a.tfvars.json", "\u{feff}{}"), ("data.csv", "\u{feff}a"), ("run.sh", "")]), folder(&[]));
    put(from.path(), "main.tf", utf16("\u{feff}# é\r\n", u16::to_le_bytes));
    fs::set_permissions(from.path().join("run.sh"), Permissions::from_mode(0o555)).unwrap();
    fs::set_permissions(from.path().join("data.csv"), Permissions::from_mode(0o444)).unwrap();

    copy_folder(from.path(), to.path()).unwrap();
    let text = |name| fs::read_to_string(to.path().join(name)).unwrap();
    assert_eq!(["main.tf", "a.tfvars.json", "data.csv"].map(text), ["# é\r\n", "{}", "\u{feff}a"]);
    let mode = |name| to.path().join(name).metadata().unwrap().permissions().mode() & 0o700;
    assert_eq!(["run.sh", "data.csv"].map(mode), [0o700, 0o600]);
}

#[test]
fn a_folder_beyond_the_limit_is_refused_before_anything_is_copied() {
    let (from, to) = (folder(&[("a.tf", "")]), folder(&[]));
    fs::File::create(from.path().join("disk.img")).unwrap().set_len(2 << 30).unwrap();
    let error = copy_folder(from.path(), to.path()).unwrap_err();
    assert!(error.summary().contains("1024 MiB") && error.summary().contains("disk.img"), "{error}");
    assert_eq!(files(to.path()), [""; 0]);
}

#[test]
fn a_saved_scenario_loads_as_the_original_and_holds_no_earlier_one() {
    let dir = furnished();
    put(dir.path(), ".terraform.lock.hcl", "");
    let scenario = load_in(&dir, EVERYTHING).unwrap();
    let expected = files(dir.path());
    for name in ["findings/a", "findings/b"] {
        let to = dir.path().join(name);
        scenario.save(&to).unwrap();
        assert_eq!(files(&to), expected);
        assert_eq!(Scenario::load(&to).unwrap().to_hcl(), EVERYTHING);
    }
}

#[test]
fn a_saved_scenario_takes_along_the_modules_outside_its_folder() {
    let root = "module \"a\" { source = \"../..\" }\nmodule \"b\" { source = \"./own/\" }\n";
    let dir = folder(&[
        ("repo/examples/one/main.tf", root),
        ("repo/examples/one/own/main.tf.json", r#"{"module": {"c": {"source": "../../../../other"}}}"#),
        ("repo/main.tf", "module \"d\" { source = \"./inner\" }\nmodule \"e\" { source = \"../other\" }"),
        ("repo/inner/main.tf", "provider \"aws\" {}"),
        ("other/main.tf", "provider \"helm\" {}"),
    ]);
    let (from, to) = (dir.path().join("repo/examples/one"), folder(&[]));
    Scenario::load(&from).unwrap().save(to.path()).unwrap();
    let original = Config::read(&from, None).unwrap();
    drop(dir);

    let saved = Config::read(to.path(), None).unwrap();
    assert_eq!((saved.providers, saved.local_modules.len()), (original.providers, 4));
    assert!(saved.local_modules.iter().all(|module| module.starts_with(to.path().canonicalize().unwrap())));
    assert_eq!(
        fs::read_to_string(to.path().join("main.tf")).unwrap(),
        root.replace("../..", "./outside-modules/1-repo")
    );
}

#[test]
fn a_copy_leaves_out_the_results_that_were_written_into_the_folder() {
    let (from, to) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    std::fs::write(from.path().join("main.tf"), "").unwrap();
    crate::scenario::create_output_folder(&from.path().join("out")).unwrap();
    crate::scenario::copy_folder(from.path(), to.path()).unwrap();
    assert!(to.path().join("main.tf").exists());
    assert!(!to.path().join("out").exists());
}
