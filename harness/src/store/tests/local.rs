use super::*;
use crate::ErrorKind;

#[test]
fn the_plugin_directory_comes_before_the_cache() {
    let mut world = World::new();
    world.publish("terraform-provider-x-2.0.0-0.conda", "bin/terraform-provider-x");
    let (store, tool) = (world.store(), provider("acme/x"));
    assert_eq!(store.get(&tool, &wanted(""), None).unwrap().origin, "conda-forge");

    for file in ["x_v1.9.0", "x_v1.10.0_x5", "x-beta_v3.0.0", "x"] {
        write_executable(&world.path(&format!("plugins/terraform-provider-{file}")), file);
    }
    let binary = store.get(&tool, &wanted(""), None).unwrap();
    assert_eq!(
        [contents(&binary), binary.version, binary.origin],
        ["x_v1.10.0_x5", "1.10.0", "plugin directory"]
    );
    assert_eq!(store.get(&tool, &wanted(">= 2"), None).unwrap().origin, "conda-forge");
    assert_eq!(store.versions(&tool, None).unwrap(), ["1.9.0", "1.10.0", "2.0.0"]);
}

#[test]
fn the_plugin_directory_holds_clis_too() {
    let world = World::new();
    for file in ["terraform_v0.14.8", "terraform_v1.0.1", "tofu_v1.6.0", "terraform-provider-x_v2.0.0"] {
        write_executable(&world.path("plugins").join(file), "#!/bin/sh\n");
    }
    let (store, terraform) = (world.offline_store(), Tool::Cli(CliName::Terraform));
    let binary = store.get(&terraform, &wanted("< 1"), None).unwrap();
    assert!(binary.path.ends_with("terraform_v0.14.8"));
    assert_eq!([binary.name, binary.version, binary.origin], ["terraform", "0.14.8", "plugin directory"]);
    assert_eq!(store.versions(&terraform, None).unwrap(), ["0.14.8", "1.0.1"]);
    assert_eq!(store.versions(&Tool::Cli(CliName::OpenTofu), None).unwrap(), ["1.6.0"]);

    let error = store.can_get(&terraform, &wanted("2.0.0"), None).unwrap_err().summary();
    assert!(error.contains("plugin directory: has no such version (nearest: 0.14.8, 1.0.1)"), "{error}");
    assert!(error.ends_with("or as terraform_vVERSION in PROVOKE_PLUGIN_DIR"), "{error}");
}

#[test]
fn a_path_takes_its_version_from_its_name() {
    let world = World::new();
    for (file, version) in [
        ("terraform-provider-x_v1.2.3", "1.2.3"),
        ("terraform-provider-x_v1.2.3-rc1_x5", "1.2.3-rc1"),
        ("my_very_own", "0.0.0-local"),
    ] {
        write_executable(&world.path(file), file);
        let binary = world.store().from_path(&provider("acme/x"), &world.path(file)).unwrap();
        assert_eq!([binary.version, binary.origin, binary.sha256], [version, "path", &sha256(file)]);
    }
}

#[test]
fn a_cli_at_a_path_is_asked_for_its_version() {
    let world = World::new();
    for (name, cli) in [(CliName::OpenTofu, opentofu()), (CliName::Terraform, old_terraform())] {
        let binary = world.store().from_path(&Tool::Cli(name), &cli.path).unwrap();
        assert_eq!(binary, Binary { origin: "path".into(), ..cli });
    }
}

#[test]
fn a_path_that_cannot_be_run_is_an_input_error() {
    let world = World::new();
    for (file, cause) in [("missing", "cannot find"), ("plugins", "is not a file"), ("cli.tfrc", "chmod +x")]
    {
        let error = world.store().from_path(&provider("acme/x"), &world.path(file)).unwrap_err();
        assert!(error.kind() == ErrorKind::Input && error.summary().contains(cause), "{error}");
    }
}

#[test]
fn a_file_is_hashed_again_only_when_its_size_or_time_changes() {
    let world = World::new();
    let path = world.path("build");
    let hash_after_writing = |contents, seconds| {
        write_executable(&path, contents);
        File::open(&path)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
            .unwrap();
        world.store().from_path(&provider("acme/x"), &path).unwrap().sha256
    };
    assert_eq!(hash_after_writing("one", 1), sha256("one"));
    assert_eq!(hash_after_writing("two", 1), sha256("one"));
    assert_eq!(hash_after_writing("two", 2), sha256("two"));
    assert_eq!(hash_after_writing("three", 2), sha256("three"));
}

#[test]
fn a_malformed_address_is_an_input_error() {
    let error = World::new().store().get(&provider("acme/two words"), &wanted(""), None).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Input);
}
