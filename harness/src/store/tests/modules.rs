use std::process::Command;

use super::*;
use crate::ErrorKind;

const MODULE: &str = "output \"answer\" { value = 42 }\n";

fn configuration(world: &World, name: &str, source: &str) -> PathBuf {
    let root = world.path(name);
    fs::create_dir(&root).unwrap();
    fs::write(root.join("main.tf"), format!("module \"shared\" {{ source = \"{source}\" }}\n")).unwrap();
    root
}

fn module_folder() -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("main.tf"), MODULE).unwrap();
    dir
}

#[test]
fn a_module_from_git_is_fetched_once_and_then_served_offline() {
    let (world, repository) = (World::new(), module_folder());
    for arguments in
        ["init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm module"]
    {
        let mut git = Command::new("git");
        git.args(arguments.split(' ')).current_dir(&repository).env("GIT_CONFIG_GLOBAL", "/dev/null");
        assert!(git.status().unwrap().success());
    }
    let source = format!("git::file://{}", repository.path().display());

    for cli in [opentofu(), old_terraform()] {
        let (root, key) = (configuration(&world, &cli.name, &source), &cli.name);
        assert_eq!(world.store().cached_modules(key), None);
        let error = world.offline_store().modules(&cli, &root, key).unwrap_err();
        assert!(error.summary().contains("PROVOKE_OFFLINE"), "{error}");

        let dir = world.store().modules(&cli, &root, key).unwrap();
        fs::remove_dir_all(&root).unwrap();
        assert_eq!(world.offline_store().modules(&cli, &root, key).unwrap(), dir);
        assert_eq!(fs::read_to_string(dir.join("shared/main.tf")).unwrap(), MODULE);
        assert!(fs::read_to_string(dir.join("modules.json")).unwrap().contains(".terraform/modules/shared"));
        assert!(!dir.join("shared/.git").exists());
    }
    world.store().prune(Duration::ZERO).unwrap();
    assert_eq!(world.traces(), [""; 0]);
}

#[test]
fn a_module_at_an_absolute_path_is_copied_and_not_linked() {
    let (world, folder) = (World::new(), module_folder());
    let root = configuration(&world, "root", &folder.path().display().to_string());
    let dir = world.store().modules(&opentofu(), &root, "key").unwrap();
    drop(folder);
    assert_eq!(fs::read_to_string(dir.join("shared/main.tf")).unwrap(), MODULE);
}

#[test]
fn a_module_that_cannot_be_fetched_is_named_and_leaves_no_trace() {
    let world = World::new();
    let root = configuration(&world, "root", &format!("{}/missing.zip", world.server.url()));
    let error = world.store().modules(&opentofu(), &root, "key").unwrap_err();
    assert!(error.kind() == ErrorKind::Machine && error.to_string().contains("\"shared\""), "{error}");
    assert_eq!(world.traces(), [""; 0]);
}
