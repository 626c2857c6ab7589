use std::net::TcpListener;

use super::*;
use crate::store::listing::architecture;

const PACKAGE: &str = "terraform-provider-null-3.3.0-0.conda";

fn null() -> Tool {
    provider("hashicorp/null")
}

/// The released provider, and its archive as a registry holds it.
fn release() -> (Binary, Vec<u8>) {
    let binary = real(&null(), "3.3.0");
    let archive = zip(&[("terraform-provider-null_v3.3.0_x5", &fs::read(&binary.path).unwrap())]);
    (binary, archive)
}

fn document(value: &Value) -> [Reply; 1] {
    [Reply::Whole(value.to_string().into())]
}

/// Sends OpenTofu to `url` in place of its registry.
fn override_registry(world: &World, url: &str) {
    world.configure_cli(&format!(
        "host \"registry.opentofu.org\" {{\n  services = {{ \"providers.v1\" = \"{url}/v1/\" }}\n}}\n"
    ));
}

fn serve_registry(world: &World, archive: Vec<u8>) {
    let (server, url, arch) = (&world.server, world.server.url(), architecture());
    override_registry(world, &url);
    let version = |version, os| json!({ "version": version, "protocols": ["5.0"], "platforms": [{ "os": os, "arch": arch }] });
    let versions = [version("3.3.0", "linux"), version("3.1.0", "linux"), version("3.0.0", "darwin")];
    server.serve("/v1/hashicorp/null/versions", document(&json!({ "versions": versions })));
    let download = json!({
        "protocols": ["5.0"], "os": "linux", "arch": arch, "filename": "null.zip", "shasum": sha256(&archive),
        "download_url": format!("{url}/null.zip"), "shasums_url": format!("{url}/SUMS"),
        "shasums_signature_url": format!("{url}/SUMS.sig"), "signing_keys": { "gpg_public_keys": [] },
    });
    server.serve(&format!("/v1/hashicorp/null/3.3.0/download/linux/{arch}"), document(&download));
    server.serve("/SUMS", [Reply::Whole(format!("{}  null.zip\n", sha256(&archive)).into())]);
    server.serve("/SUMS.sig", [Reply::Whole(Vec::new())]);
    server.serve("/null.zip", [Reply::Whole(archive)]);
}

#[test]
fn the_registry_comes_after_the_cache_and_before_conda_forge() {
    let (mut world, cli, (released, archive)) = (World::new(), opentofu(), release());
    world.publish(PACKAGE, "bin/terraform-provider-null");
    serve_registry(&world, archive);
    let store = world.store();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                let binary = store.get(&null(), &wanted("~> 3.1"), Some(&cli)).unwrap();
                assert_eq!(
                    [binary.origin, binary.version, binary.sha256],
                    ["registry", "3.3.0", &released.sha256]
                );
            });
        }
    });
    assert_eq!(store.get(&null(), &wanted(""), Some(&cli)).unwrap().origin, "registry");
    assert_eq!(["/versions", "/null.zip", INDEX].map(|ending| world.server.requests(ending)), [1, 1, 0]);
    assert_eq!(world.traces().len(), 2, "{:?}", world.traces());
    assert!(world.offline_store().get(&provider("acme/null"), &wanted(""), None).is_err());
}

#[test]
fn an_archive_that_the_cli_rejects_leaves_no_trace() {
    let (world, (_, mut archive)) = (World::new(), release());
    serve_registry(&world, archive.clone());
    archive[1000] ^= 1;
    world.server.serve("/null.zip", [Reply::Whole(archive)]);
    let error = world.store().get(&null(), &wanted("3.3.0"), Some(&opentofu())).unwrap_err();
    assert!(error.to_string().contains("checksum"), "{error}");
    assert_eq!(world.traces(), [""; 0]);
}

#[test]
fn the_versions_in_a_registry_are_listed_and_suggested() {
    let (mut world, cli) = (World::new(), opentofu());
    world.publish("terraform-provider-null-2.0.0-0.conda", "bin/terraform-provider-null");
    serve_registry(&world, Vec::new());
    assert_eq!(world.store().versions(&null(), Some(&cli)).unwrap(), ["2.0.0", "3.1.0", "3.3.0"]);
    let error = world.store().can_get(&null(), &wanted("3.2.0"), Some(&cli)).unwrap_err();
    assert!(error.to_string().contains("registry: has no such version (nearest: 3.1.0, 3.3.0)"), "{error}");
}

#[test]
fn a_filesystem_mirror_serves_old_and_new_clis_in_either_layout() {
    let (released, archive) = release();
    let platform = format!("linux_{}", architecture());
    let packed = (format!("terraform-provider-null_3.3.0_{platform}.zip"), archive);
    let unpacked =
        (format!("3.3.0/{platform}/terraform-provider-null_v3.3.0"), fs::read(&released.path).unwrap());
    for (cli, host) in [(opentofu(), "registry.opentofu.org"), (old_terraform(), "registry.terraform.io")] {
        for (name, bytes) in [&packed, &unpacked] {
            let world = World::new();
            let mirror = world.path("mirror");
            let file = mirror.join(host).join("hashicorp/null").join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            write_executable(&file, "");
            fs::write(&file, bytes).unwrap();
            let method = format!("filesystem_mirror {{ path = \"{}\" }}", mirror.display());
            world.configure_cli(&format!("provider_installation {{\n{method}\n}}\n"));

            assert_eq!(world.store().versions(&null(), Some(&cli)).unwrap(), ["3.3.0"]);
            let binary = world.store().get(&null(), &wanted(""), Some(&cli)).unwrap();
            fs::remove_dir_all(mirror).unwrap();
            assert_eq!([&binary.origin, &binary.version], ["registry", "3.3.0"]);
            assert_eq!(sha256(fs::read(binary.path).unwrap()), released.sha256);
        }
    }
}

#[test]
fn each_cli_gets_the_build_of_its_own_registry() {
    let world = World::new();
    let builds = [(opentofu(), "registry.opentofu.org"), (old_terraform(), "registry.terraform.io")];
    for (_, host) in &builds {
        let dir = world.path(&format!("mirror/{host}/hashicorp/null/3.3.0/linux_{}", architecture()));
        fs::create_dir_all(&dir).unwrap();
        write_executable(&dir.join("terraform-provider-null_v3.3.0"), host);
    }
    let method = format!("filesystem_mirror {{ path = \"{}\" }}", world.path("mirror").display());
    world.configure_cli(&format!("provider_installation {{\n{method}\n}}\n"));
    for store in [world.store(), world.offline_store()] {
        for (cli, host) in &builds {
            assert_eq!(contents(&store.get(&null(), &wanted("3.3.0"), Some(cli)).unwrap()), *host);
        }
    }
}

#[test]
fn versions_come_only_from_the_methods_that_the_cli_configuration_allows() {
    let (world, cli) = (World::new(), opentofu());
    serve_registry(&world, Vec::new());
    let mirrored = json!({ "versions": { "1.0.0": {} } });
    world.server.serve("/mirror/registry.opentofu.org/hashicorp/null/index.json", document(&mirrored));
    let host = fs::read_to_string(world.path("cli.tfrc")).unwrap();
    for (mirror, direct, expected) in [
        ("include = [\"hashicorp/*\"]", "exclude = [\"registry.opentofu.org/*/*\"]", &["1.0.0"][..]),
        ("include = [\"example.com/*/*\"]", "", &["3.1.0", "3.3.0"]),
        ("", "exclude = [\"hashicorp/aws\"]", &["1.0.0", "3.1.0", "3.3.0"]),
    ] {
        let url = world.server.url();
        let methods =
            format!("network_mirror {{\nurl = \"{url}/mirror/\"\n{mirror}\n}}\ndirect {{ {direct} }}");
        world.configure_cli(&format!("{host}provider_installation {{\n{methods}\n}}\n"));
        assert_eq!(world.store().versions(&null(), Some(&cli)).unwrap(), expected);
    }
}

#[test]
fn development_overrides_do_not_hide_the_releases() {
    let world = World::new();
    serve_registry(&world, Vec::new());
    let host = fs::read_to_string(world.path("cli.tfrc")).unwrap();
    let methods = "dev_overrides {\n  \"acme/x\" = \"/go/bin\"\n}\ndirect {}";
    world.configure_cli(&format!("{host}provider_installation {{\n{methods}\n}}\n"));
    assert_eq!(world.store().versions(&null(), Some(&absent_cli("opentofu"))).unwrap(), ["3.1.0", "3.3.0"]);
}

#[test]
fn a_registry_that_refuses_connections_gives_way_to_conda_forge_and_is_not_asked_again() {
    let (mut world, cli) = (World::new(), opentofu());
    world.publish(PACKAGE, "bin/terraform-provider-null");
    // A bound socket that does not listen refuses connections, and keeps other tests off its port.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    override_registry(&world, &format!("http://{}/refusing", closed.local_addr().unwrap()));
    assert_eq!(world.store().get(&null(), &wanted(""), Some(&cli)).unwrap().origin, "conda-forge");

    let absent = Binary { path: world.path("absent"), ..cli };
    let error = world.store().get(&provider("acme/x"), &wanted(""), Some(&absent)).unwrap_err().to_string();
    assert!(error.contains("registry: cannot be reached") && error.contains("connection refused"), "{error}");
}

#[test]
fn the_cli_shows_progress_with_each_request_before_the_download() {
    let (world, (_, archive)) = (World::new(), release());
    serve_registry(&world, archive);
    let ((sender, sizes), scratch) = (std::sync::mpsc::channel(), world.path("cache/tmp"));
    world.server.on_request(move || sender.send(crate::store::cache::size(&scratch)).unwrap());
    world.store().get(&null(), &wanted("3.3.0"), Some(&opentofu())).unwrap();
    let sizes: Vec<u64> = sizes.try_iter().collect();
    assert!(sizes.len() >= 5 && sizes.is_sorted_by(|one, next| one < next), "{sizes:?}");
}

#[test]
fn a_registry_that_never_answers_is_given_up_after_a_second_try() {
    let world = World::new();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    override_registry(&world, &format!("http://{}/silent", silent.local_addr().unwrap()));
    let store =
        Store::with(Settings { patience: Duration::from_secs(1), ..world.settings() }).unwrap().quiet();
    // An absent CLI shows whether the registry is still asked.
    let (silence, absent) = ("cannot be reached (no answer in 1s)", absent_cli("opentofu"));
    for (cli, why) in
        [(&opentofu(), silence), (&absent, "cannot run"), (&opentofu(), silence), (&absent, silence)]
    {
        let error = store.get(&null(), &wanted(""), Some(cli)).unwrap_err();
        assert!(error.to_string().contains(&format!("registry: {why}")), "{error}");
    }
    assert_eq!(world.traces(), [""; 0]);
}

#[test]
fn the_clis_own_variable_sets_the_patience() {
    for (value, seconds) in [("", 10), ("45", 45), ("0", 10), ("soon", 10)] {
        let settings = settings_from(&[("HOME", "/home"), ("TF_REGISTRY_CLIENT_TIMEOUT", value)]).unwrap();
        assert_eq!(settings.patience.as_secs(), seconds);
    }
}
