//! Tests of the store, against servers on loopback that each test starts.

mod cache;
mod cli_config;
mod conda;
mod descriptions;
mod local;
mod modules;
mod registry;
mod releases;
mod server;

use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use self::server::{Reply, Server};
use super::settings::Settings;
use super::site::Site;
use super::{Store, Tool};
use crate::scenario::{CliName, Constraints, Source};
use crate::trace::Binary;

const INDEX: &str = "repodata.json.zst";
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// An empty cache and plugin directory, and a server that stands in for every place that has binaries.
struct World {
    dir: TempDir,
    server: Server,
    repodata: Value,
}

impl World {
    fn new() -> Self {
        let dir = tempfile::Builder::new().prefix("störe test").tempdir().unwrap();
        fs::create_dir(dir.path().join("plugins")).unwrap();
        let repodata = json!({ "info": {}, "packages": { "zlib-1.0-0.tar.bz2": { "depends": [] } } });
        let world = Self { dir, server: Server::start(), repodata };
        world.serve_index();
        world.configure_cli("provider_installation {}");
        world
    }

    fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    fn settings(&self) -> Settings {
        Settings {
            cache_dir: self.path("cache"),
            plugin_dir: Some(self.path("plugins")),
            channel: self.server.url(),
            terraform_site: Some(Site::mirror(
                CliName::Terraform,
                &format!("{}/terraform", self.server.url()),
            )),
            opentofu_site: Some(Site::mirror(CliName::OpenTofu, &format!("{}/tofu", self.server.url()))),
            python_index: Some(format!("{}/simple", self.server.url())),
            offline: false,
            cli_variables: vec![
                ("TF_CLI_CONFIG_FILE", self.path("cli.tfrc").into()),
                ("TF_PLUGIN_CACHE_DIR", "".into()),
            ],
            patience: Duration::from_secs(300),
            retry_pause: Duration::ZERO,
        }
    }

    fn store(&self) -> Store {
        Store::with(self.settings()).unwrap().quiet()
    }

    fn offline_store(&self) -> Store {
        Store::with(Settings { offline: true, ..self.settings() }).unwrap().quiet()
    }

    fn configure_cli(&self, text: &str) {
        fs::write(self.path("cli.tfrc"), text).unwrap();
    }

    /// Publishes `NAME-VERSION-BUILD.conda` or `.tar.bz2`, with an executable at `path` that holds the
    /// archive's own name. Returns the archive.
    fn publish(&mut self, file: &str, path: &str) -> Vec<u8> {
        let mut tar = tar::Builder::new(Vec::new());
        let name = path.rsplit('/').next().unwrap();
        let program = name.split('_').next().unwrap();
        let decoys = [(format!("info/recipe/{name}"), "recipe"), (format!("bin/{program}ctl"), "neighbour")];
        for (path, contents) in decoys.into_iter().chain([(path.into(), file)]) {
            let mut header = tar::Header::new_gnu();
            header.set_size(contents.len() as u64);
            header.set_mode(0o755);
            tar.append_data(&mut header, path, contents.as_bytes()).unwrap();
        }
        let tar = tar.into_inner().unwrap();
        let (section, archive) = if file.ends_with(".conda") {
            let files = zstd::encode_all(&tar[..], 1).unwrap();
            ("packages.conda", zip(&[("info-x.tar.zst", b""), ("pkg-x.tar.zst", &files)]))
        } else {
            let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
            encoder.write_all(&tar).unwrap();
            ("packages", encoder.finish().unwrap())
        };
        let [build, version, name] = file.rsplitn(3, '-').collect::<Vec<_>>()[..] else { panic!("{file}") };
        self.repodata[section][file] = json!({
            "name": name, "version": version, "build_number": build[..1].parse::<u64>().unwrap(),
            "sha256": sha256(&archive), "size": archive.len(),
        });
        self.server.serve(file, [Reply::Whole(archive.clone())]);
        self.serve_index();
        archive
    }

    fn serve_index(&self) {
        let index = zstd::encode_all(self.repodata.to_string().as_bytes(), 1).unwrap();
        self.server.serve(INDEX, [Reply::Whole(index)]);
    }

    /// Makes every file and folder under `name` look as if it was last touched `age` ago.
    fn age(&self, name: &str, age: Duration) {
        for entry in walkdir::WalkDir::new(self.path(name)) {
            File::open(entry.unwrap().path()).unwrap().set_modified(SystemTime::now() - age).unwrap();
        }
    }

    /// The files in the cache, apart from the index and the lock.
    fn traces(&self) -> Vec<String> {
        let root = self.path("cache");
        let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| !entry.file_type().is_dir());
        let names = files.map(|file| file.path().strip_prefix(&root).unwrap().display().to_string());
        names.filter(|name| name != "lock" && !name.starts_with("index/")).collect()
    }
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, contents) in files {
        zip.start_file(*name, options.unix_permissions(0o755)).unwrap();
        zip.write_all(contents).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn provider(address: &str) -> Tool {
    let mut parts = address.rsplit('/').map(String::from);
    Tool::Provider(Source {
        name: parts.next().unwrap(),
        namespace: parts.next().unwrap(),
        host: parts.next(),
    })
}

fn settings_from(variables: &[(&str, &str)]) -> crate::Result<Settings> {
    Settings::from_variables(|name| {
        variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into())
    })
}

fn wanted(text: &str) -> Constraints {
    Constraints::parse(text).unwrap()
}

fn write_executable(path: &Path, contents: &str) {
    fs::write(path, contents).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

fn contents(binary: &Binary) -> String {
    fs::read_to_string(&binary.path).unwrap()
}

/// A released binary, from the user's own cache or conda-forge.
fn real(tool: &Tool, version: &str) -> Binary {
    let own = Settings::from_variables(|name| std::env::var_os(name)).unwrap();
    let store = Store::with(Settings { terraform_site: None, opentofu_site: None, ..own });
    store.unwrap().quiet().get(tool, &wanted(version), None).unwrap()
}

/// A CLI that cannot be run.
fn absent_cli(name: &str) -> Binary {
    let (version, origin, sha256) = Default::default();
    Binary { name: name.into(), path: "/absent".into(), version, origin, sha256 }
}

fn opentofu() -> Binary {
    real(&Tool::Cli(CliName::OpenTofu), "1.11.5")
}

/// The oldest CLI that provoke supports.
fn old_terraform() -> Binary {
    real(&Tool::Cli(CliName::Terraform), "0.13.7")
}
