use super::*;
use crate::ErrorKind;

const ETCD: &str = "etcd-3.4.16-0.conda";

#[test]
fn only_the_executable_is_kept_from_either_archive_format() {
    let mut world = World::new();
    let (old, new) = ("terraform-provider-x-1.0.0-0.tar.bz2", "terraform-provider-x-2.0.0-0.conda");
    world.publish(old, "bin/terraform-provider-x_v1.0.0_x4");
    world.publish(new, "plugins/host/acme/x/2.0.0/linux_amd64/terraform-provider-x_v2.0.0");
    for (version, file) in [("1.0.0", old), ("2.0.0", new)] {
        let binary = world.store().get(&provider("acme/x"), &wanted(version), None).unwrap();
        assert_eq!((contents(&binary), binary.sha256), (file.into(), sha256(file)));
        assert_eq!([binary.name, binary.version, binary.origin], ["x", version, "conda-forge"]);
        assert_eq!(binary.path.metadata().unwrap().permissions().mode() & 0o777, 0o755);
    }
    assert_eq!(
        world.traces(),
        [
            "bin/terraform-provider-x/1.0.0/binary.json",
            "bin/terraform-provider-x/1.0.0/terraform-provider-x_v1.0.0",
            "bin/terraform-provider-x/2.0.0/binary.json",
            "bin/terraform-provider-x/2.0.0/terraform-provider-x_v2.0.0",
        ]
    );
}

#[test]
fn the_last_build_of_the_newest_allowed_version_wins() {
    let mut world = World::new();
    for file in ["3.9.0-2.conda", "3.10.0-0.conda", "3.10.0-1.tar.bz2", "3.10.0-1.conda", "4.0.0-0.conda"] {
        world.publish(&format!("etcd-{file}"), "bin/etcd");
    }
    let store = world.store();
    assert_eq!(contents(&store.get(&Tool::Etcd, &wanted("~> 3.4"), None).unwrap()), "etcd-3.10.0-1.conda");
    assert_eq!(store.versions(&Tool::Etcd, None).unwrap(), ["3.9.0", "3.10.0", "4.0.0"]);
}

#[test]
fn a_bad_download_is_refused_and_leaves_no_trace() {
    let mut world = World::new();
    let archive = world.publish(ETCD, "bin/etcd");
    let mut corrupt = archive.clone();
    corrupt[20] ^= 1;
    for (reply, cause) in [
        (Reply::Whole(corrupt), "is corrupt"),
        (Reply::Whole(archive[..100].into()), "is corrupt"),
        (Reply::Cut(archive), "was cut short"),
        (Reply::Status(404), "answered 404"),
    ] {
        world.server.serve(ETCD, [reply]);
        let error = world.store().get(&Tool::Etcd, &wanted(""), None).unwrap_err();
        assert!(error.kind() == ErrorKind::Machine && error.to_string().contains(cause), "{error}");
        assert_eq!(world.traces(), [""; 0]);
    }
    assert_eq!(world.server.requests(ETCD), 3 + 3 + 3 + 1, "only a 404 is not worth another attempt");
}

#[test]
fn a_package_without_the_executable_is_refused() {
    let mut world = World::new();
    world.publish(ETCD, "bin/other");
    let error = world.store().get(&Tool::Etcd, &wanted(""), None).unwrap_err();
    assert!(error.to_string().contains("holds no executable called etcd"), "{error}");
    assert_eq!(world.traces(), [""; 0]);
}

#[test]
fn a_passing_failure_is_retried() {
    let mut world = World::new();
    let archive = world.publish(ETCD, "bin/etcd");
    world.server.serve(ETCD, [Reply::Status(503), Reply::Cut(archive.clone()), Reply::Whole(archive)]);
    assert_eq!(contents(&world.store().get(&Tool::Etcd, &wanted(""), None).unwrap()), ETCD);
}

#[test]
fn concurrent_gets_download_once() {
    let mut world = World::new();
    world.publish(ETCD, "bin/etcd");
    let stores = [world.store(), world.store(), world.store()];
    std::thread::scope(|scope| {
        for store in stores.iter().cycle().take(9) {
            scope.spawn(|| assert_eq!(contents(&store.get(&Tool::Etcd, &wanted(""), None).unwrap()), ETCD));
        }
    });
    assert_eq!((world.server.requests(INDEX), world.server.requests(ETCD)), (1, 1));
}

#[test]
fn a_run_that_is_killed_midway_leaves_no_trace_and_blocks_nobody() {
    // The test runs a second copy of itself as the process to kill.
    if std::env::var_os("PROVOKE_TEST_VICTIM").is_some() {
        real(&Tool::Etcd, "");
        return;
    }
    let mut world = World::new();
    let archive = world.publish(ETCD, "bin/etcd");
    let (sender, stalled) = std::sync::mpsc::channel();
    world.server.serve(ETCD, [Reply::Stalled(archive.clone(), sender), Reply::Whole(archive)]);
    let mut victim = std::process::Command::new(std::env::current_exe().unwrap())
        .arg("a_run_that_is_killed_midway_leaves_no_trace_and_blocks_nobody")
        .env("PROVOKE_TEST_VICTIM", "1")
        .env("PROVOKE_OFFLINE", "0")
        .env("PROVOKE_CACHE_DIR", world.path("cache"))
        .env("PROVOKE_CONDA_CHANNEL", world.server.url())
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let stalled = stalled.recv_timeout(Duration::from_secs(120));
    victim.kill().unwrap();
    victim.wait().unwrap();
    stalled.unwrap();
    assert_eq!(world.traces(), [""; 0]);
    assert_eq!(contents(&world.store().get(&Tool::Etcd, &wanted(""), None).unwrap()), ETCD);
}

#[test]
fn a_cached_match_is_served_without_the_network() {
    let mut world = World::new();
    world.publish(ETCD, "bin/etcd");
    world.publish("etcd-3.5.0-0.conda", "bin/etcd");
    let binary = world.store().get(&Tool::Etcd, &wanted("3.4.16"), None).unwrap();
    world.age("cache", 30 * DAY);
    let requests = world.server.requests("");

    for store in [world.store(), world.offline_store()] {
        assert_eq!(store.get(&Tool::Etcd, &wanted(">= 3"), None).unwrap(), binary);
    }
    let error = world.offline_store().get(&Tool::Etcd, &wanted("3.5.0"), None).unwrap_err();
    assert!(error.summary().contains("unset PROVOKE_OFFLINE"), "{error}");
    assert_eq!(world.offline_store().versions(&Tool::Etcd, None).unwrap(), ["3.4.16"]);
    assert_eq!(world.server.requests(""), requests);
}

#[test]
fn the_index_is_fetched_again_on_a_miss_and_when_it_expires() {
    let mut world = World::new();
    world.publish(ETCD, "bin/etcd");
    world.store().can_get(&Tool::Etcd, &wanted(""), None).unwrap();
    world.publish("etcd-3.5.0-0.conda", "bin/etcd");
    for (age, version, is_found, fetches) in [
        (Duration::ZERO, "3.5.0", false, 1),
        (DAY / 2, "3.4.16", true, 1),
        (DAY / 2, "3.5.0", true, 2),
        (DAY * 2, "3.4.16", true, 3),
    ] {
        world.age("cache/index", age);
        let found = world.store().can_get(&Tool::Etcd, &wanted(version), None);
        assert_eq!((found.is_ok(), world.server.requests(INDEX)), (is_found, fetches), "{age:?} {version}");
    }
    assert_eq!(world.server.requests(".conda"), 0);
}

#[test]
fn an_expired_index_serves_when_a_new_one_cannot_be_had() {
    let mut world = World::new();
    world.publish(ETCD, "bin/etcd");
    world.store().can_get(&Tool::Etcd, &wanted(""), None).unwrap();
    world.age("cache/index", 2 * DAY);
    world.server.serve(INDEX, [Reply::Whole(b"<html>Log in to this network</html>".into())]);
    let store = world.store();
    assert_eq!(contents(&store.get(&Tool::Etcd, &wanted(""), None).unwrap()), ETCD);
    let error = store.get(&Tool::Etcd, &wanted("9.0.0"), None).unwrap_err();
    assert!(error.to_string().contains("no index, since it is damaged"), "{error}");
    assert_eq!(world.server.requests(INDEX), 2);
}

#[test]
fn a_package_does_not_stand_for_a_fork_or_a_private_provider() {
    let mut world = World::new();
    world.publish("terraform-provider-aws-1.0.0-0.conda", "bin/terraform-provider-aws");
    let store = world.store();
    store.get(&provider("hashicorp/aws"), &wanted(""), None).unwrap();
    for address in ["acme/aws", "example.com/hashicorp/aws"] {
        let error = store.get(&provider(address), &wanted(""), None).unwrap_err();
        assert!(error.to_string().contains("do not stand for forks"), "{error}");
    }
}

#[test]
fn a_miss_names_each_place_the_nearest_versions_and_the_remedy() {
    let mut world = World::new();
    for version in ["1.0.0", "1.1.0", "1.2.0", "1.9.0", "1.10.0", "2.0.0"] {
        world.publish(&format!("terraform-provider-x-{version}-0.conda"), "bin/terraform-provider-x");
    }
    write_executable(&world.path("plugins/terraform-provider-x_v0.1.0"), "");
    let error = world.store().get(&provider("acme/x"), &wanted("1.5.0"), None).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Machine);
    assert_eq!(
        error.summary(),
        "cannot get acme/x (1.5.0)
  plugin directory: has no such version (nearest: 0.1.0)
  cache: has no version of it
  registry: not asked, because there is no CLI to ask it with
  conda-forge: has no such version (nearest: 1.1.0, 1.2.0, 1.9.0, 1.10.0); ask for a version that exists, \
in scenario.hcl or with --provider x=VERSION, which outrank a lock file, \
         or take the nearest with --nearest, \
         or check the network (HTTPS_PROXY names a proxy, PROVOKE_CONDA_CHANNEL a mirror), or supply a build, \
         with --provider x=PATH or as terraform-provider-x_vVERSION in PROVOKE_PLUGIN_DIR"
    );
}
