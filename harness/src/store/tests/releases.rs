use std::net::TcpListener;

use super::*;
use crate::ErrorKind;
use crate::store::listing::architecture;

const TERRAFORM: Tool = Tool::Cli(CliName::Terraform);
const OPENTOFU: Tool = Tool::Cli(CliName::OpenTofu);

fn terraform_zip(version: &str) -> String {
    format!("terraform_{version}_linux_{}.zip", architecture())
}

/// Serves the archive at `path`, and its checksum among those of other platforms.
fn serve_archive(world: &World, path: &str, checksums: &str, archive: &[u8]) {
    let (folder, file) = path.rsplit_once('/').unwrap();
    let lines = format!("{}  {file}.sig\n{}  {file}\n", sha256("other"), sha256(archive));
    world.server.serve(&format!("{folder}/{checksums}"), [Reply::Whole(lines.into())]);
    world.server.serve(path, [Reply::Whole(archive.into())]);
}

/// Publishes `versions` as HashiCorp does, and one more that has no build for Linux. Returns their archive.
fn publish_terraform(world: &World, versions: &[&str]) -> Vec<u8> {
    let archive = zip(&[("LICENSE.txt", b"licence"), ("terraform", b"the maker's terraform")]);
    let release = |file: &str| json!({ "name": "terraform", "builds": [{ "filename": file }] });
    let mut list = json!({ "versions": { "9.0.0": release("terraform_9.0.0_darwin_arm64.zip") } });
    for version in versions {
        let file = terraform_zip(version);
        list["versions"][version] = release(&file);
        let checksums = format!("terraform_{version}_SHA256SUMS");
        serve_archive(world, &format!("/terraform/{version}/{file}"), &checksums, &archive);
    }
    world.server.serve("/terraform/index.json", [Reply::Whole(list.to_string().into())]);
    archive
}

fn publish_opentofu(world: &World, version: &str) {
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (path, contents) in [("README.md", "read me"), ("tofu", "the maker's tofu")] {
        let mut header = tar::Header::new_gnu();
        header.set_size(contents.len() as u64);
        header.set_mode(0o755);
        tar.append_data(&mut header, path, contents.as_bytes()).unwrap();
    }
    let archive = tar.into_inner().unwrap().finish().unwrap();
    let file = format!("tofu_{version}_linux_{}.tar.gz", architecture());
    serve_archive(
        world,
        &format!("/tofu/v{version}/{file}"),
        &format!("tofu_{version}_SHA256SUMS"),
        &archive,
    );
    let list = json!({ "versions": [
        { "id": "9.0.0", "files": ["tofu_9.0.0_darwin_arm64.tar.gz"] },
        { "id": version, "files": [file] },
    ] });
    world.server.serve("/tofu/api.json", [Reply::Whole(list.to_string().into())]);
}

#[test]
fn a_release_that_conda_forge_lacks_comes_from_its_maker_and_then_from_the_cache() {
    let world = World::new();
    publish_terraform(&world, &["0.14.7", "0.14.8", "0.14.9-rc1", "1.0.1"]);
    publish_opentofu(&world, "1.6.1");
    for (tool, constraints, version, text) in [
        (TERRAFORM, "~> 0.14.0", "0.14.8", "the maker's terraform"),
        (OPENTOFU, "", "1.6.1", "the maker's tofu"),
    ] {
        let binary = world.store().get(&tool, &wanted(constraints), None).unwrap();
        assert_eq!([&binary.version, &binary.origin], [version, "release site"]);
        assert_eq!([&contents(&binary), &binary.sha256], [text, &sha256(text)]);
        assert_eq!(world.offline_store().get(&tool, &wanted(version), None).unwrap(), binary);
    }
    assert_eq!(
        world.traces(),
        [
            "bin/opentofu/1.6.1/binary.json",
            "bin/opentofu/1.6.1/tofu",
            "bin/terraform/0.14.8/binary.json",
            "bin/terraform/0.14.8/terraform",
        ]
    );
}

#[test]
fn the_site_is_not_asked_when_conda_forge_has_an_allowed_version() {
    let mut world = World::new();
    world.publish("terraform-1.0.0-0.conda", "bin/terraform");
    publish_terraform(&world, &["1.0.0", "1.0.1"]);
    world.store().can_get(&TERRAFORM, &wanted("~> 1.0"), None).unwrap();
    let binary = world.store().get(&TERRAFORM, &wanted("~> 1.0"), None).unwrap();
    assert_eq!([binary.version, binary.origin], ["1.0.0", "conda-forge"]);
    assert_eq!(world.server.requests("/index.json"), 0);
}

#[test]
fn the_versions_on_a_site_are_listed_suggested_and_checked_without_a_download() {
    let mut world = World::new();
    world.publish("terraform-0.13.7-0.conda", "bin/terraform");
    publish_terraform(&world, &["0.14.8", "1.0.1", "1.1.0-rc1", "1.1.0"]);
    let store = world.store();
    assert_eq!(
        store.versions(&TERRAFORM, None).unwrap(),
        ["0.13.7", "0.14.8", "1.0.1", "1.1.0-rc1", "1.1.0"]
    );
    for version in ["1.0.1", "1.1.0-rc1"] {
        store.can_get(&TERRAFORM, &wanted(version), None).unwrap();
    }
    assert_eq!(
        store.can_get(&TERRAFORM, &wanted("1.0.99"), None).unwrap_err().summary(),
        "cannot get terraform (1.0.99)
  plugin directory: has no version of it
  cache: has no version of it
  conda-forge: has no such version (nearest: 0.13.7)
  release site: has no such version (nearest: 0.14.8, 1.0.1, 1.1.0); ask for a version that exists, \
         or take the nearest with --nearest, \
         or check the network (HTTPS_PROXY names a proxy, PROVOKE_CONDA_CHANNEL or \
         PROVOKE_TERRAFORM_RELEASES a mirror), or supply a build, with --cli terraform=PATH or as \
         terraform_vVERSION in PROVOKE_PLUGIN_DIR"
    );
    assert_eq!(["/index.json", "SUMS", ".zip"].map(|ending| world.server.requests(ending)), [1, 0, 0]);
}

#[test]
fn a_release_that_fails_its_checksum_is_refused_and_leaves_no_trace() {
    let world = World::new();
    let (archive, file) = (publish_terraform(&world, &["1.0.1"]), terraform_zip("1.0.1"));
    let (path, checksums) =
        (format!("/terraform/1.0.1/{file}"), "/terraform/1.0.1/terraform_1.0.1_SHA256SUMS");
    for (path, reply, cause) in [
        (&*path, Reply::Whole(zip(&[("terraform", b"another terraform")])), "is corrupt"),
        (&*path, Reply::Cut(archive), "was cut short"),
        (
            checksums,
            Reply::Whole(b"<html>Log in</html>".into()),
            "SHA256SUMS has no line for terraform_1.0.1",
        ),
        (checksums, Reply::Status(404), "no terraform_1.0.1_SHA256SUMS, since the server answered 404"),
    ] {
        world.server.serve(path, [reply]);
        let error = world.store().get(&TERRAFORM, &wanted("1.0.1"), None).unwrap_err();
        assert!(error.kind() == ErrorKind::Machine && error.to_string().contains(cause), "{error}");
        assert_eq!(world.traces(), [""; 0]);
    }
    assert_eq!(world.server.requests(&file), 3 + 3, "without a checksum nothing is downloaded");
}

#[test]
fn a_list_that_meets_a_server_error_is_asked_for_again() {
    let world = World::new();
    let list = json!({ "versions": { "1.0.1": { "builds": [{ "filename": terraform_zip("1.0.1") }] } } });
    let list = list.to_string().into_bytes();
    let replies = [Reply::Status(503), Reply::Cut(list.clone()), Reply::Whole(list)];
    world.server.serve("/terraform/index.json", replies);
    assert_eq!(world.store().versions(&TERRAFORM, None).unwrap(), ["1.0.1"]);
}

#[test]
fn a_site_that_never_answers_is_dialled_once_in_a_process() {
    let world = World::new();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let site = Site::mirror(CliName::Terraform, &format!("http://{}/silent", silent.local_addr().unwrap()));
    let settings =
        Settings { terraform_site: Some(site), patience: Duration::from_secs(1), ..world.settings() };
    for version in ["0.14.8", "1.0.1"] {
        let store = Store::with(settings.clone()).unwrap().quiet();
        let error = store.get(&TERRAFORM, &wanted(version), None).unwrap_err().to_string();
        assert!(error.starts_with(&format!("cannot get terraform ({version})\n")), "{error}");
        assert!(error.contains("release site: no list of versions, since the server cannot be"), "{error}");
        assert_eq!(store.versions(&TERRAFORM, None).unwrap(), [""; 0]);
    }
    silent.set_nonblocking(true).unwrap();
    assert_eq!(silent.incoming().map_while(Result::ok).count(), 1);
}

#[test]
fn a_site_is_not_asked_offline_or_when_it_is_off() {
    let world = World::new();
    publish_terraform(&world, &["1.0.1"]);
    let off = Store::with(Settings { terraform_site: None, ..world.settings() }).unwrap().quiet();
    for (store, cause) in
        [(world.offline_store(), "PROVOKE_OFFLINE is set"), (off, "PROVOKE_TERRAFORM_RELEASES is off")]
    {
        let error = store.get(&TERRAFORM, &wanted("1.0.1"), None).unwrap_err().to_string();
        assert!(error.ends_with(&format!("release site: not asked, because {cause}")), "{error}");
        assert_eq!(store.versions(&TERRAFORM, None).unwrap(), [""; 0]);
    }
    assert_eq!(world.server.requests("/index.json"), 0);
}

#[test]
fn each_site_is_its_makers_unless_a_variable_names_a_mirror() {
    let urls = |site: Option<Site>| site.map(|site| format!("{} {}", site.list, site.url("1.6.1", "FILE")));
    let makers = settings_from(&[("HOME", "/home")]).unwrap();
    assert_eq!(
        urls(makers.terraform_site).unwrap(),
        "https://releases.hashicorp.com/terraform/index.json https://releases.hashicorp.com/terraform/1.6.1/FILE"
    );
    assert_eq!(
        urls(makers.opentofu_site).unwrap(),
        "https://get.opentofu.org/tofu/api.json https://github.com/opentofu/opentofu/releases/download/v1.6.1/FILE"
    );
    let own = [("PROVOKE_TERRAFORM_RELEASES", "off"), ("PROVOKE_OPENTOFU_RELEASES", "https://m.test/tofu/")];
    let own = settings_from(&[own[0], own[1], ("HOME", "/home")]).unwrap();
    assert_eq!(urls(own.terraform_site), None);
    assert_eq!(
        urls(own.opentofu_site).unwrap(),
        "https://m.test/tofu/api.json https://m.test/tofu/v1.6.1/FILE"
    );
}
