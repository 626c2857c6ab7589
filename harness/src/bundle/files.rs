//! The files of a bundle, in a folder and in a zip.

use std::fs::{self, Permissions};
use std::io::{Cursor, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use super::family::{FAMILIES, SCENARIOS, TABLE};
use super::{Bundle, Form, SCENARIO, repro};
use crate::base::error::{Context, Error, Result};
use crate::base::json::FORMAT;
use crate::base::scratch::Scratch;
use crate::report::{text, timeline};
use crate::scenario::files_under;
use crate::trace::{Binary, har};

pub(super) const REPORT: &str = "report.md";
pub(super) const FACTS: &str = "bundle.json";
const ZIP: &str = "bundle.zip";
pub(super) const TIMELINE: &str = "timeline.html";
pub(super) const HAR: &str = "exchanges.har";
pub(super) const DEBUG_LOG: &str = "debug.log";
pub(super) const PANIC: &str = "panic.txt";
const ALL: [&str; 12] = [
    REPORT,
    FACTS,
    ZIP,
    TIMELINE,
    HAR,
    DEBUG_LOG,
    PANIC,
    SCENARIO,
    repro::FOLDER,
    TABLE,
    SCENARIOS,
    FAMILIES,
];
/// What GitHub takes as an attachment.
const LARGEST_ZIP: usize = 25_000_000;

#[derive(Clone)]
pub(super) struct File {
    pub name: String,
    pub contents: Vec<u8>,
    mode: u32,
}

impl File {
    pub fn text(name: &str, text: String) -> Self {
        Self { name: name.into(), contents: text.into(), mode: 0o644 }
    }
}

/// A folder in which a bundle would overwrite nothing, or only what it was asked to.
pub(crate) struct Destination(PathBuf);

impl Destination {
    pub fn new(dir: &Path, force: bool) -> Result<Self> {
        let name = dir.display();
        let is_empty = match dir.read_dir() {
            Err(why) if why.kind() == std::io::ErrorKind::NotFound => true,
            other => other.or_input(format_args!("cannot write a bundle to {name}"))?.next().is_none(),
        };
        match (is_empty, dir.join(FACTS).is_file()) {
            (false, false) => {
                Err(Error::input(format!("{name} exists, and holds something other than a bundle"))
                    .remedy("name a new or empty folder with --out"))
            }
            (false, true) if !force => Err(Error::input(format!("{name} holds a bundle already"))
                .remedy("name another folder with --out, or replace the bundle with --force")),
            _ => Ok(Self(dir.into())),
        }
    }

    pub fn of_family(&self, name: &str) -> Self {
        Self(self.0.join(FAMILIES).join(name))
    }

    pub fn report(&self) -> PathBuf {
        self.0.join(REPORT)
    }

    pub fn zip(&self) -> PathBuf {
        self.0.join(ZIP)
    }

    /// An earlier bundle within the scenario's folder `from` is no part of the scenario's `copy`.
    pub(super) fn remove_copy(&self, from: &Path, copy: &Path) -> Result<()> {
        let real = self.0.canonicalize().ok();
        let within = real.as_ref().and_then(|real| real.strip_prefix(from).ok());
        match within.filter(|within| !within.as_os_str().is_empty()) {
            Some(within) => remove(&copy.join(within)).or_machine("cannot leave the earlier bundle out"),
            None => Ok(()),
        }
    }

    /// Gives a warning if the zip had to leave something out, or is too large all the same.
    pub(super) fn write_with_zip(&self, mut files: Vec<File>) -> Result<Option<String>> {
        let (mut archive, mut warning) = (zip(&files.iter().collect::<Vec<_>>())?, None);
        if archive.len() > LARGEST_ZIP {
            archive =
                zip(&files.iter().filter(|it| ![HAR, DEBUG_LOG].contains(&&*it.name)).collect::<Vec<_>>())?;
            let still = if archive.len() > LARGEST_ZIP { ", and is too large even so" } else { "" };
            warning = Some(format!("GitHub takes 25 MB, so the zip leaves out {HAR} and {DEBUG_LOG}{still}"));
        }
        files.push(File { name: ZIP.into(), contents: archive, mode: 0o644 });
        self.write(&files).map(|()| warning)
    }

    /// An earlier bundle stays until all of the new one is on the disk.
    pub(super) fn write(&self, files: &[File]) -> Result<()> {
        let write = || {
            fs::create_dir_all(&self.0)?;
            let staging = Scratch::within(&self.0)?;
            for file in files {
                let path = staging.path().join(&file.name);
                fs::create_dir_all(path.parent().unwrap_or(&self.0))?;
                fs::write(&path, &file.contents)?;
                fs::set_permissions(&path, Permissions::from_mode(file.mode))?;
            }
            ALL.iter().try_for_each(|name| remove(&self.0.join(name)))?;
            let mut written = ALL.iter().filter(|name| staging.path().join(name).exists());
            written.try_for_each(|name| fs::rename(staging.path().join(name), self.0.join(name)))
        };
        write().or_machine(format_args!("cannot write the bundle to {}", self.0.display()))
    }
}

fn remove(path: &Path) -> std::io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// The files of `dir`, as those of a bundle's `folder`.
pub(super) fn files_of(dir: &Path, folder: &str) -> Result<Vec<File>> {
    let file = |name: PathBuf| {
        let (path, name) = (dir.join(&name), format!("{folder}/{}", name.display()));
        let read = || Ok::<_, std::io::Error>((fs::read(&path)?, path.metadata()?.permissions().mode()));
        let (contents, mode) = read().or_machine(format_args!("cannot read {name}"))?;
        Ok(File { name, contents, mode: if mode & 0o100 == 0 { 0o644 } else { 0o755 } })
    };
    files_under(dir)?.into_iter().map(file).collect()
}

fn zip(files: &[&File]) -> Result<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for file in files {
        let options = SimpleFileOptions::default().unix_permissions(file.mode);
        archive.start_file(&file.name, options).or_internal("cannot zip the bundle")?;
        archive.write_all(&file.contents).or_internal("cannot zip the bundle")?;
    }
    Ok(archive.finish().or_internal("cannot zip the bundle")?.into_inner())
}

impl Bundle {
    /// Gives a warning if the zip had to leave something out, or is too large all the same.
    pub fn write(&mut self, out: &Destination, form: Option<Form>) -> Result<Option<String>> {
        out.write_with_zip(self.files(form)?)
    }

    pub(super) fn files(&mut self, form: Option<Form>) -> Result<Vec<File>> {
        let (command, redactor) = (self.command(), &mut self.reduced.secrets.redactor);
        let command = redactor.text(&command);
        for probe in self.bisection.iter_mut().flat_map(|bisection| &mut bisection.runs) {
            probe.reason = redactor.text(&probe.reason);
        }
        let pages = self.outcome.steps().map(|(step, trace, _)| har::Page {
            title: format!("{} ({})", step.name, step.command),
            exchanges: (&trace.traffic.exchanges).into(),
        });
        let logs = self.plain.outcome.steps().map(|(step, trace, _)| {
            text::lines(&format!("==== step {:?}: {} ====\n{}", step.name, step.command, trace.debug_log))
                + "\n"
        });
        let mut files = vec![
            File::text(FACTS, format!("{:#}\n", self.facts())),
            File::text(REPORT, self.issue(form, &command)),
            File::text(TIMELINE, timeline::page(&self.outcome, &self.finding)),
            File::text(HAR, har::write(&pages.collect::<Vec<_>>())),
            File::text(DEBUG_LOG, logs.collect()),
        ];
        files.extend(self.crash_text().map(|crash| File::text(PANIC, text::lines(crash) + "\n")));
        files.extend(files_of(&self.outcome.scenario.dir, SCENARIO)?);
        files.extend(self.repro.iter().flatten().map(|(name, text)| File::text(name, text.clone())));
        Ok(files)
    }

    /// What the dying or stopped process printed: in the plain run, if that showed the finding.
    pub(super) fn crash_text(&self) -> Option<&str> {
        let run = if self.plain_verdict().0 { &self.plain.outcome } else { &self.outcome };
        let trace = run.trace.steps.last()?;
        let dump = trace.stop.as_ref().and_then(|stop| stop.cli_dump.as_deref());
        dump.or(trace.deaths.iter().min_by_key(|death| death.stopped).map(|death| &*death.stderr))
    }

    /// The contents of `bundle.json`. Fields are only ever added.
    pub fn facts(&self) -> Value {
        json!({
            "format": FORMAT,
            "provoke": env!("CARGO_PKG_VERSION"),
            "title": self.outcome.scenario.title,
            "finding": self.finding,
            "belief": self.grounds().belief,
            "runs": self.runs,
            "reproduced": self.reproduced,
            "reproduced_plain": self.plain_verdict().0,
            "binaries": Binary::in_results(&self.outcome.trace.binaries),
            "shrinking": self.reduced.shrinking,
        "kept_literals": self.reduced.kept,
        "go_repro": self.repro.is_ok(),
            "redacted": self.reduced.secrets.redactor.replaced(),
            "bisect": self.bisection,
        })
    }
}
