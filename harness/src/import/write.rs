//! Writes the scenario that replays a capture.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use super::relocate::Relocation;
use super::{Capture, crashing_call, steps};
use crate::base::error::{Context, Error, Result};
use crate::base::profile;
use crate::base::scratch::Scratch;
use crate::cloud::pki;
use crate::gateway::CLUSTER_HOST;
use crate::oracle::crash::Crash;
use crate::redact::{Files, Redactor, Replaced, Sensitive, is_example, leave_out_archives};
use crate::scenario::{
    Cli, Cluster, Config, Expect, FILE_NAME, Format, Kind, Provider, Scenario, read_text, suggestion,
};
use crate::trace::har::{self, Page};

const RECORDING: &str = "recording.har";
const STATE: &str = "before.tfstate";
const CA: &str = "cluster-ca.pem";
/// A larger file is not searched for secrets, and so is not copied.
const LARGEST_FILE: u64 = 16 << 20;
/// Files that a replay does not need, and that are full of secrets.
const LEFT_OUT: [&str; 7] = [".log", ".log.gz", ".har", ".tfstate", ".tfstate.backup", ".tfplan", ".plan"];

/// What goes with a capture.
pub(crate) struct Ingredients<'a> {
    /// The capture's own file, which is not copied even if it lies in `config`.
    pub file: &'a Path,
    pub config: &'a Path,
    pub state: Option<&'a Path>,
    pub variables: BTreeMap<String, Value>,
    pub var_files: &'a [PathBuf],
    /// The versions that `--provider` gives, by a provider's name or address.
    pub providers: &'a [(String, String)],
}

pub(crate) struct Imported {
    pub scenario: Scenario,
    pub replaced: Vec<Replaced>,
    /// The files that the configuration does not name.
    pub left_out: Vec<String>,
    pub notes: Vec<String>,
}

/// Nothing appears at `out` until all of it is written and rid of secrets.
pub(crate) fn write(mut capture: Capture, given: &Ingredients, out: &Path) -> Result<Imported> {
    if out.exists() && !out.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(Error::input(format!("{} is in the way", out.display()))
            .remedy("name a new or empty folder with --out"));
    }
    let base = Scenario::load(given.config)?;
    let config = Config::read(&base.dir, None)?;
    let mut notes = caveats(&capture, given, &config);
    let mut scenario = describe(&capture, base, &config, given, &mut notes)?;
    let mut files = BTreeMap::new();
    add_inputs(&mut scenario, given, &config, &mut files)?;
    let relocation = Relocation::new(&capture.exchanges);
    if relocation.has_cluster() {
        scenario.cluster = Some(Cluster::default());
        files.insert(CA.into(), pki::cluster_ca(CLUSTER_HOST).pem());
        notes.push(format!(
            "the recorded cluster answers for ~/.kube/config (context `provoke`), and at its own host with the CA in \
             {CA}. CA data in the state, the replies and the configuration is changed to match; point any other CA \
             setting at that file, and use a token in place of a client certificate"
        ));
    }

    let failed = format!("cannot write {}", out.display());
    let parent = out.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(parent).or_machine(&failed)?;
    let scratch = Scratch::new()?;
    let draft = scratch.path().join("draft");
    Scenario { state: None, ..scenario.clone() }.save(&draft)?;
    fs::remove_file(draft.join(FILE_NAME)).or_machine(&failed)?;
    let own_file = given.file.canonicalize().ok();
    let mut copies =
        gather(&draft, own_file.as_ref().and_then(|file| file.strip_prefix(&scenario.dir).ok()), &mut notes)?;
    scenario.recording = Some(RECORDING.into()).filter(|_| !capture.exchanges.is_empty());
    files.insert(FILE_NAME.into(), scenario.to_hcl());
    for name in files.keys().filter(|name| *name != Path::new(FILE_NAME)) {
        fs::write(draft.join(name), &files[name]).or_machine(&failed)?;
    }
    let mut unread = Scenario { dir: draft.clone(), ..scenario.clone() }.unread_files()?;
    unread.retain(|name| !files.contains_key(name));
    copies.extend(files.into_iter().map(|(name, text)| (name, text.into_bytes())));

    copies.retain(|name, _| !unread.contains(name) || !is_example(name));
    let mut redactor = Redactor::default();
    redactor.learn_folder(&scenario, &copies, &mut Sensitive::default());
    for exchange in &capture.exchanges {
        redactor.learn_exchange(exchange);
    }
    for exchange in &mut capture.exchanges {
        relocation.exchange(exchange);
        redactor.exchange(exchange);
    }
    // A file that is left out may still have named a secret that the exchanges hold.
    copies.retain(|name, _| !unread.contains(name));
    let left_out = Vec::from_iter(unread.iter().map(|name| name.display().to_string()));
    for (name, bytes) in &mut copies {
        *bytes = redactor.file(name, &relocation.bytes(bytes));
    }
    if let Some(file) = &scenario.recording {
        let page = Page { title: redactor.text(&scenario.title), exchanges: (&capture.exchanges).into() };
        copies.insert(file.clone(), har::write(&[page]).into_bytes());
    }

    let staging = Scratch::within(parent).or_machine(&failed)?;
    let staged = staging.path().join("scenario");
    for (name, bytes) in &copies {
        let path = staged.join(name);
        let mode = || {
            draft.join(name).metadata().map_or(Ok(()), |old| fs::set_permissions(&path, old.permissions()))
        };
        let written =
            fs::create_dir_all(path.parent().unwrap_or(&staged)).and_then(|()| fs::write(&path, bytes));
        written.and_then(|()| mode()).or_machine(&failed)?;
    }
    Scenario::load(&staged)?;
    fs::rename(&staged, out).or_machine(&failed)?;
    Ok(Imported { scenario: Scenario::load(out)?, replaced: redactor.replaced(), left_out, notes })
}

fn caveats(capture: &Capture, given: &Ingredients, config: &Config) -> Vec<String> {
    let mut notes = capture.notes();
    let remedy = capture.how_to_record(config.providers.keys().map(|source| source.name.as_str()));
    if capture.exchanges.is_empty() {
        notes.push(format!(
            "{} holds no HTTP reply with its body, so the scenario runs on the mock clouds. If the crash needs a reply that they do not give, {remedy}",
            given.file.display()
        ));
    } else if !capture.has_bodies() {
        notes.push(format!(
            "{} holds no HTTP reply with its body, so the crash comes back only if it needs none. Otherwise {remedy}",
            given.file.display()
        ));
    }
    let only_reads = capture.exchanges.iter().all(|exchange| exchange.request.is_read());
    if given.state.is_none() && only_reads && !capture.exchanges.is_empty() {
        notes.push("the replay starts from empty state; if the command did not, give the state from before it with --state".into());
    }
    notes
}

fn describe(
    capture: &Capture,
    mut base: Scenario,
    config: &Config,
    given: &Ingredients,
    notes: &mut Vec<String>,
) -> Result<Scenario> {
    let mut steps = steps::of_capture(capture, &base, notes);
    if let Some(crash) = capture.crash.as_ref().filter(|_| capture.exchanges.is_empty()) {
        let has_state = given.state.is_some() || base.state.is_some();
        steps = crashing_call::fit(steps, crash, !capture.commands.is_empty(), has_state, &base, notes)?;
        // The mock clouds start empty.
        if has_state && base.format == Format::Two {
            base.presume = Some(true);
        }
    }
    let signature = capture.crash.as_ref().map(Crash::signature);
    if let (Some(crash), Some(last)) = (&capture.crash, steps.last_mut()) {
        // On another release, a crash may have other callers and another package.
        let lasting = crash.lasting_pattern().filter(|_| !given.providers.is_empty());
        last.expects =
            vec![Expect::of(Kind::Panic, lasting.or_else(|| Some(steps::crash_pattern(&crash.signature()))))];
    }
    let mut providers = Vec::new();
    // The lock file also knows the providers of remote modules, and a scenario those of its other folders.
    let others = config.locked.keys().chain(base.providers.iter().map(|provider| &provider.source));
    let sources = config.providers.keys().chain(others).collect::<BTreeSet<_>>();
    if let Some((name, _)) =
        given.providers.iter().find(|(name, _)| !sources.iter().any(|it| it.is_called(name)))
    {
        return Err(Error::input(format!("--provider names {name:?}, which the configuration does not use"))
            .remedy(suggestion(name, sources.iter().map(|it| it.name.as_str()))));
    }
    for source in sources {
        let stated = base.providers.iter().find(|provider| provider.source == *source);
        let chosen =
            given.providers.iter().rfind(|(name, _)| source.is_called(name)).map(|(_, version)| version);
        let mut twins = [&*source.name].into_iter().chain(profile::twins(&source.name).iter().copied());
        let logged = twins.find_map(|name| capture.providers.get(name));
        let logged = logged.filter(|version| semver::Version::parse(version).is_ok());
        match chosen.or(logged).or(stated.map(|stated| &stated.version)).or(config.locked.get(source)) {
            Some(version) => providers.push(Provider {
                source: source.clone(),
                version: version.clone(),
                fixed_in: stated.and_then(|stated| stated.fixed_in.clone()).filter(|fix| fix != version),
            }),
            None => notes.push(format!(
                "nothing gives the version of {source}; name it with --provider {}=VERSION",
                source.name
            )),
        }
    }
    let logged_cli = capture.cli.clone().filter(|(_, version)| semver::Version::parse(version).is_ok());
    Ok(Scenario {
        title: match signature {
            Some(signature) => format!("A recorded crash: {signature}"),
            None if base.is_plain() => "A recorded run".into(),
            None => base.title.clone(),
        },
        cli: logged_cli
            .map(|(name, version)| Cli { name, version: Some(version), fixed_in: None })
            .or(base.cli.clone()),
        cluster: base.cluster.as_ref().map(|_| Cluster::default()),
        nightly: false,
        scale: None,
        providers,
        steps,
        ..base
    })
}

/// Adds the state and the variables that the user gave beside the configuration.
fn add_inputs(
    scenario: &mut Scenario,
    given: &Ingredients,
    config: &Config,
    files: &mut BTreeMap<PathBuf, String>,
) -> Result<()> {
    let own_state = scenario.state.as_ref().map(|file| scenario.dir.join(file));
    if let Some(file) = given.state.or(own_state.as_deref()) {
        let text = read_text(file)?;
        if !serde_json::from_str::<Value>(&text).is_ok_and(|state| state["version"].is_u64()) {
            return Err(Error::input(format!("{} is not a state file", file.display())).remedy(
                "give terraform.tfstate.backup, or what `terraform state pull` printed before the command",
            ));
        }
        files.insert(STATE.into(), text);
        scenario.state = Some(STATE.into());
    }
    if let Some(name) = given.variables.keys().find(|name| !config.variables.contains(*name)) {
        return Err(Error::input(format!("--var names `{name}`, which the configuration does not declare"))
            .remedy(format!(
                "its variables are: {}",
                Vec::from_iter(config.variables.iter().cloned()).join(", ")
            )));
    }
    let mut var_files = Vec::new();
    for (index, file) in given.var_files.iter().enumerate() {
        let ending = if file.extension().is_some_and(|ending| ending == "json") { ".json" } else { "" };
        let name = PathBuf::from(format!("imported-{}.tfvars{ending}", index + 1));
        files.insert(name.clone(), read_text(file)?);
        var_files.push(name);
    }
    for step in &mut scenario.steps {
        step.variables.extend(given.variables.clone());
        step.var_files.extend(var_files.clone());
    }
    Ok(())
}

/// The files of the copied configuration, by their paths within it.
fn gather(draft: &Path, own_file: Option<&Path>, notes: &mut Vec<String>) -> Result<Files> {
    let (mut files, failed) = (BTreeMap::new(), "cannot read the copy of the configuration");
    for entry in WalkDir::new(draft).sort_by_file_name() {
        let entry = entry.or_machine(failed)?;
        let name = entry.path().strip_prefix(draft).or_internal(failed)?;
        let is_needless =
            Some(name) == own_file || LEFT_OUT.iter().any(|end| name.to_string_lossy().ends_with(end));
        if !entry.file_type().is_file() || is_needless {
            continue;
        }
        if entry.metadata().or_machine(failed)?.len() > LARGEST_FILE {
            notes.push(format!("{} is too large to search for secrets, and is left out", name.display()));
        } else {
            files.insert(name.into(), fs::read(entry.path()).or_machine(failed)?);
        }
    }
    let archives = leave_out_archives(&mut files);
    notes.extend(
        archives
            .iter()
            .map(|name| format!("{} cannot be searched for secrets, and is left out", name.display())),
    );
    Ok(files)
}
