use super::*;
use crate::ErrorKind;
use crate::store::cache::Unnamed;

fn world_with_etcd(versions: &[&str]) -> (World, Vec<Binary>) {
    let mut world = World::new();
    for version in versions {
        world.publish(&format!("etcd-{version}-0.conda"), "bin/etcd");
    }
    let get = |version: &&str| world.store().get(&Tool::Etcd, &wanted(version), None).unwrap();
    let binaries = versions.iter().map(get).collect();
    (world, binaries)
}

#[test]
fn pruning_removes_unused_binaries_with_their_schemas() {
    let (world, binaries) = world_with_etcd(&["3.9.0", "3.10.0"]);
    let store = world.store();
    write_executable(&world.path("build"), "build");
    let local = store.from_path(&provider("acme/x"), &world.path("build")).unwrap();
    let schemas = [&binaries[0], &binaries[1], &local].map(|it| world.path("cache/schemas").join(&it.sha256));
    for dir in &schemas {
        fs::create_dir_all(dir).unwrap();
    }
    let listed: Vec<_> = store.list().unwrap().into_iter().map(|it| (it.binary, it.size)).collect();
    assert_eq!(listed, [(binaries[0].clone(), 18), (binaries[1].clone(), 19)]);

    world.age("cache", 10 * DAY);
    store.get(&Tool::Etcd, &wanted("3.10.0"), None).unwrap();
    store.from_path(&provider("acme/x"), &world.path("build")).unwrap();
    let removed: Vec<_> = store.prune(DAY).unwrap().into_iter().map(|it| it.binary).collect();
    assert_eq!(removed, binaries[..1]);
    assert_eq!(schemas.each_ref().map(|dir| dir.exists()), [false, true, true]);
    assert!(!binaries[0].path.exists() && binaries[1].path.exists());

    assert_eq!(store.prune(Duration::ZERO).unwrap().len(), 1);
    assert_eq!(world.traces(), [""; 0]);
    assert!(local.path.exists() && !schemas.iter().any(|dir| dir.exists()));
}

#[test]
fn a_damaged_entry_is_fetched_again() {
    let (world, binaries) = world_with_etcd(&["3.9.0"]);
    for damaged in [binaries[0].path.clone(), binaries[0].path.with_file_name("binary.json")] {
        fs::write(damaged, "{").unwrap();
        let binary = world.store().get(&Tool::Etcd, &wanted(""), None).unwrap();
        assert_eq!(contents(&binary), "etcd-3.9.0-0.conda");
    }
}

#[test]
fn a_cache_can_be_moved() {
    let (world, _) = world_with_etcd(&["3.9.0"]);
    fs::rename(world.path("cache"), world.path("moved")).unwrap();
    let store = Store::with(Settings { cache_dir: world.path("moved"), offline: true, ..world.settings() });
    assert_eq!(contents(&store.unwrap().get(&Tool::Etcd, &wanted(""), None).unwrap()), "etcd-3.9.0-0.conda");
}

#[test]
fn a_cache_that_the_first_release_filled_serves_either_cli_offline() {
    let world = World::new();
    let entries = [
        (provider("acme/x"), "terraform-provider-x@acme@x", "terraform-provider-x_v1.0.0", "registry"),
        (
            provider("a.test/acme/x"),
            "terraform-provider-x@a.test@acme@x",
            "terraform-provider-x_v1.0.0",
            "registry",
        ),
        (provider("acme/y"), "terraform-provider-y", "terraform-provider-y_v1.0.0", "conda-forge"),
        (Tool::Cli(CliName::OpenTofu), "opentofu", "tofu", "conda-forge"),
    ];
    for (tool, shelf, file, origin) in &entries {
        let dir = world.path(&format!("cache/bin/{shelf}/1.0.0"));
        fs::create_dir_all(&dir).unwrap();
        write_executable(&dir.join(file), shelf);
        let binary = json!({ "name": tool.name(), "version": "1.0.0", "path": file, "origin": origin, "sha256": sha256(shelf) });
        fs::write(dir.join("binary.json"), json!({ "binary": binary, "size": shelf.len() }).to_string())
            .unwrap();
    }
    let store = world.offline_store();
    assert_eq!(store.list().unwrap().len(), entries.len());
    for (tool, shelf, _, origin) in entries {
        for cli in ["opentofu", "terraform"].map(absent_cli) {
            let binary = store.get(&tool, &wanted("1.0.0"), Some(&cli)).unwrap();
            assert_eq!([contents(&binary), binary.origin], [shelf, origin]);
        }
    }
}

#[test]
fn a_scratch_folder_is_swept_only_when_nobody_claims_it() {
    let world = World::new();
    let claim = world.store().cache.claim("work").unwrap();
    let (live, abandoned) = (claim.scratch("a").unwrap(), world.path("cache/tmp/0123456789abcdef01234567"));
    fs::create_dir_all(abandoned.join("a")).unwrap();
    world.store();
    assert_eq!((live.exists(), abandoned.exists()), (true, false));
    drop(claim);
    assert!(!live.exists());
}

#[test]
fn the_users_own_folders_in_the_caches_folder_are_left_alone() {
    let world = World::new();
    let own =
        ["tmp/build", "modules/network", "charts/app", "schemas/v1", "descriptions/api", "bin/linux/tools"];
    let own = own.map(|it| world.path(&format!("cache/{it}")));
    for dir in &own {
        fs::create_dir_all(dir).unwrap();
    }
    world.store().prune(Duration::ZERO).unwrap();
    assert_eq!(own.map(|dir| dir.exists()), [true; 6]);
}

#[test]
fn a_full_disk_is_named_with_its_remedy() {
    let full = File::options().write(true).open("/dev/full").unwrap();
    let cause = Unnamed::fill(full, &b"executable"[..]).err().unwrap();
    let error = World::new().store().cache.error(&cause);
    assert_eq!(error.kind(), ErrorKind::Machine);
    assert!(error.summary().contains("is full; free some space"), "{error}");
}

#[test]
fn a_cache_that_cannot_be_made_is_named_with_its_remedy() {
    let world = World::new();
    let error =
        Store::with(Settings { cache_dir: world.path("cli.tfrc/x"), ..world.settings() }).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Machine);
    assert!(error.summary().contains("set PROVOKE_CACHE_DIR"), "{error}");
}

#[test]
fn the_cache_is_where_the_first_usable_variable_says() {
    for (own, xdg, expected) in
        [("/own", "/xdg", "/own"), ("", "/xdg", "/xdg/provoke"), ("", "relative", "/home/.cache/provoke")]
    {
        let settings =
            settings_from(&[("PROVOKE_CACHE_DIR", own), ("XDG_CACHE_HOME", xdg), ("HOME", "/home")]);
        assert_eq!(settings.unwrap().cache_dir, Path::new(expected));
    }
}

#[test]
fn a_bad_setting_is_an_input_error_that_names_it() {
    for name in [
        "PROVOKE_PLUGIN_DIR",
        "PROVOKE_CONDA_CHANNEL",
        "PROVOKE_OFFLINE",
        "PROVOKE_TERRAFORM_RELEASES",
        "PROVOKE_OPENTOFU_RELEASES",
    ] {
        let error = settings_from(&[("HOME", "/home"), (name, "nonsense")]).err().unwrap();
        assert!(error.kind() == ErrorKind::Input && error.to_string().contains(name), "{error}");
    }
}
