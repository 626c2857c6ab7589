//! Takes a provider from its registry through a CLI, so that the user's mirrors and signature checks apply.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde_json::json;
use walkdir::WalkDir;

use super::cache::{self, Label, Unnamed};
use super::command::{self, Ended};
use super::patience::{self, Standstill};
use super::routes::Lookup;
use super::search::Failure;
use super::{Store, Tool, download, local, names, version};
use crate::base::error::Result;
use crate::scenario::{Constraints, Source};
use crate::trace::Binary;

pub(super) const ORIGIN: &str = "registry";

/// What Go programs say when a reply is too slow in coming.
const TIMEOUTS: &[&str] = &["Client.Timeout", "i/o timeout", "deadline exceeded", "handshake timeout"];

/// What they say when they can get no reply at all.
const REFUSALS: &[&str] = &["could not connect to", "dial tcp", "proxyconnect", "connection reset", "x509:"];

impl Store {
    pub(super) fn registry_versions(&self, tool: &Tool, cli: Option<&Binary>) -> Result<Vec<String>> {
        match self.lookup(tool, cli) {
            Ok((.., lookup)) => self.listed_versions(&lookup),
            Err(_) => Ok(Vec::new()),
        }
    }

    pub(super) fn registry_binary(
        &self,
        tool: &Tool,
        wanted: &Constraints,
        cli: Option<&Binary>,
    ) -> Result<Binary, Failure> {
        self.lookup(tool, cli)?;
        let claim = self.cache.claim(&format!("{ORIGIN} {tool} {wanted}"))?;
        // Whoever held the claim before may have fetched it, or found the registry out of reach.
        if let Ok(cached) = self.cached(tool, wanted, cli) {
            return Ok(cache::used(cached));
        }
        let (source, cli, lookup) = self.lookup(tool, cli)?;

        let disk = |cause| self.cache.error(&cause);
        let dir = claim.scratch("init").map_err(disk)?;
        write_configuration(&dir, source, wanted).map_err(disk)?;
        let ended = self
            .init(cli, &dir, &format!("Asking the provider registry for {tool} ({wanted})"))
            .map_err(|cause| Failure::Unavailable(format!("cannot run {}: {cause}", cli.path.display())))?;
        if let Some(why) = self.out_of_reach(&ended, &lookup) {
            return Err(Failure::Unavailable(why));
        }
        if !ended.succeeded() {
            return Err(self.explain(&ended, &lookup, wanted));
        }

        let (version, path) = installed(&dir, tool).ok_or_else(|| {
            Failure::Unavailable(format!("{} installed no executable called {}", cli.name, tool.program()))
        })?;
        let out = self.cache.unnamed_file()?;
        let executable = File::open(path).and_then(|file| Unnamed::fill(out, file)).map_err(disk)?;
        let shelf = names::registry_shelf(&lookup.address[0], source);
        let label = Label { tool, shelf: &shelf, version: &version, origin: ORIGIN };
        Ok(self.cache.install(&label, executable)?)
    }

    /// What it takes to ask a registry, or the reason not to.
    fn lookup<'a>(
        &self,
        tool: &'a Tool,
        cli: Option<&'a Binary>,
    ) -> Result<(&'a Source, &'a Binary, Lookup), Failure> {
        if self.settings.offline {
            return Err(Failure::offline());
        }
        let (Some(source), Some(cli)) = (tool.source(), cli) else {
            return Err(Failure::Unavailable("not asked, because there is no CLI to ask it with".into()));
        };
        let lookup = Lookup::new(&self.settings, cli, source);
        match patience::given_up(&lookup.known_routes()) {
            Some(why) => Err(Failure::Unavailable(why)),
            None => Ok((source, cli, lookup)),
        }
    }

    /// Runs `init`, and stops it if the registry does not answer or the download stands still.
    fn init(&self, cli: &Binary, dir: &Path, doing: &str) -> io::Result<Ended> {
        let mut init = self.cli_command(&cli.path, dir);
        // The CLI downloads to TMPDIR, where its progress can be seen and its remains are swept.
        init.args(["init", "-backend=false", "-input=false", "-no-color"]).env("TMPDIR", dir);
        // Five requests may pass before it prints a word, and only its log shows one follow another.
        init.env("TF_LOG", "TRACE").env("TF_LOG_PATH", dir.join("log"));
        // Its own timeout must come later, or the retry that follows would pass for progress.
        init.env("TF_REGISTRY_CLIENT_TIMEOUT", (2 * self.settings.patience.as_secs() + 10).to_string());
        let bar = self.progress.start(doing, None);
        let mut standstill = Standstill::default();
        command::run(&mut init, |output, elapsed| {
            let size = cache::size(dir);
            bar.set_position(size);
            let patience =
                if has_answered(output) { download::READ_PATIENCE } else { self.settings.patience };
            standstill.length(size, elapsed) < patience
        })
    }

    /// Why `init` did not reach the registry, if it did not. Later lookups learn of it.
    fn out_of_reach(&self, ended: &Ended, lookup: &Lookup) -> Option<String> {
        let routes = lookup.known_routes();
        let says_any = |signs: &[&str]| signs.iter().any(|sign| ended.says(sign));
        let is_silent = ended.status.is_none() || says_any(TIMEOUTS);
        if ended.succeeded() || has_answered(&ended.output) || !(is_silent || says_any(REFUSALS)) {
            patience::note_answer(&routes);
            return None;
        }
        let cause = match ended.status {
            Some(_) => ended.complaint(),
            None => format!("no answer in {}", humantime::format_duration(self.settings.patience)),
        };
        let why = format!("cannot be reached ({cause})");
        if is_silent {
            patience::note_silence(routes, &why);
        } else {
            patience::note_refusal(routes, &why);
        }
        Some(why)
    }

    fn explain(&self, ended: &Ended, lookup: &Lookup, wanted: &Constraints) -> Failure {
        if ended.says("no space left on device") {
            return self.cache.error(&io::ErrorKind::StorageFull.into()).into();
        }
        if has_answered(&ended.output) {
            let why = if ended.status.is_some() { ended.complaint() } else { "the download stalled".into() };
            return Failure::Unavailable(why);
        }
        match self.listed_versions(lookup) {
            Err(unread) => Failure::Unavailable(format!("{}; provoke {unread}", ended.complaint())),
            Ok(versions) if versions.is_empty() || versions.iter().any(|version| wanted.allows(version)) => {
                Failure::Unavailable(ended.complaint())
            }
            Ok(versions) => Failure::Lacks(versions),
        }
    }
}

/// Whether `init` has chosen a version, which shows that the registry is there.
fn has_answered(output: &str) -> bool {
    output.contains("- Installing ") || output.contains("- Using ")
}

fn write_configuration(dir: &Path, source: &Source, wanted: &Constraints) -> io::Result<()> {
    let mut requirement = json!({ "source": source.to_string() });
    if *wanted != Constraints::default() {
        requirement["version"] = wanted.to_string().into();
    }
    let configuration = json!({ "terraform": { "required_providers": { "wanted": requirement } } });
    fs::write(dir.join("main.tf.json"), configuration.to_string())
}

/// The version and path of the executable in `.terraform/*/HOST/NAMESPACE/NAME/VERSION/PLATFORM`. The second
/// folder is `plugins` in Terraform 0.13 and `providers` since, and the last may be a link into a mirror.
fn installed(dir: &Path, tool: &Tool) -> Option<(String, PathBuf)> {
    let files = WalkDir::new(dir.join(".terraform")).follow_links(true).min_depth(7).max_depth(7);
    files.sort_by_file_name().into_iter().flatten().find_map(|file| {
        let version = local::file_name(file.path().ancestors().nth(2)?);
        let is_it =
            file.file_type().is_file() && tool.is_program(&local::file_name(file.path()).to_lowercase());
        (is_it && version::is_version(&version)).then(|| (version, file.into_path()))
    })
}
