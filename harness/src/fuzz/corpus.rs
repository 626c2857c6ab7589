//! What outlives a run: the types' starts, the shapes of guessed replies, the cases that reached new code, the known findings, and how far the sweep got.
//!
//! Each entry is a file of its own, written whole or not at all, so a kill loses nothing, and two corpora
//! are joined by copying.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::case::{Case, Event, Outline};
use super::digest;
use super::summary::Reported;
use crate::base::error::{Context, Error, Result};
use crate::cloud::model::learnt::{self, AllLearnt};
use crate::oracle::Finding;
use crate::scenario::{Command, Fault, Kind, parse_faults};

const FORMAT: u64 = 1;
const CASES: &str = "cases";
const STARTS: &str = "starts";
const SHAPES: &str = "shapes";
const KNOWN: &str = "known";
const UNREPORTED: &str = "unreported";
const SWEPT: &str = "swept";
const CORRUPT: &str = "corrupt";

/// The file of one case. Its faults are HCL, as in a scenario.
#[derive(Serialize, Deserialize)]
struct Entry {
    format: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    finding: Option<Identity>,
    aim: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    faults: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    faulted: Option<Command>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    create: Option<Value>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    import: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    update: Option<Value>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    replan: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    event: Option<Event>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    destroy: bool,
}

/// What tells a finding from the others.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub kind: Kind,
    pub signature: String,
    /// For a crash, its line in the build that last showed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// Its site in that build. A stored entry may have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
}

impl Identity {
    pub fn of(finding: &Finding) -> Self {
        let Finding { kind, signature, location, site, .. } = finding.clone();
        Self { kind, signature, location, site: Some(site).filter(|site| !site.is_empty()) }
    }

    pub fn has_signature_of(&self, other: &Self) -> bool {
        (self.kind, &self.signature) == (other.kind, &other.signature)
    }

    pub fn is_same_bug(&self, other: &Self) -> bool {
        match (&self.site, &other.site) {
            (Some(site), Some(others)) => self.kind == other.kind && site == others,
            _ => self.has_signature_of(other) && self.location == other.location,
        }
    }

    /// Whether the corpus needs only one entry for the two.
    pub fn is_entry(&self, other: &Self) -> bool {
        self.has_signature_of(other) && self.is_same_bug(other)
    }

    /// One with neither a site nor a line stands for every line.
    pub fn covers(&self, other: &Self) -> bool {
        self.is_same_bug(other)
            || (self.has_signature_of(other) && self.site.is_none() && self.location.is_none())
    }

    /// A site that says no more than the rest is left out, so that an entry without one is replaced.
    fn digest(&self) -> u64 {
        let location = self.location.as_deref().unwrap_or_default();
        let says_more = |site: &&str| *site != self.signature && !site.ends_with(&format!("({location})"));
        let site = self.site.as_deref().filter(says_more).unwrap_or_default();
        digest(format!("{} {}{location}{site}", self.kind, self.signature))
    }
}

pub(super) struct Known {
    pub identity: Identity,
    pub case: Case,
    file: PathBuf,
}

impl Known {
    pub fn forget(&self) {
        let _ = fs::remove_file(&self.file);
    }
}

pub(super) struct Corpus(PathBuf);

/// Writes a file whole or not at all.
pub(super) fn write_whole(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let dir = path.parent().unwrap_or(path);
        fs::create_dir_all(dir)?;
        let mut file = tempfile::Builder::new()
            .prefix(".")
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666))
            .tempfile_in(dir)?;
        file.write_all(text.as_bytes())?;
        std::io::Result::Ok(file.persist(path)?)
    };
    write().map(drop).or_machine(format!("cannot write {}", path.display()))
}

/// The files in a folder, in order, without hidden ones.
fn files(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries
        .filter(|it| !it.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|it| it.path())
        .collect();
    files.sort();
    files
}

/// Reads an entry. The outer error is for one from a newer provoke, which must be left as it is.
pub(crate) fn parse_entry(name: &str, text: &str) -> Result<Result<(Case, Option<Identity>)>> {
    let format = serde_json::from_str::<Value>(text).ok().and_then(|entry| entry["format"].as_u64());
    if let Some(format) = format.filter(|format| *format > FORMAT) {
        return Err(Error::input(format!(
            "{name} has format {format}, and this provoke reads up to {FORMAT}"
        ))
        .remedy("upgrade provoke"));
    }
    Ok(serde_json::from_str(text).or_input("it is no case").and_then(|entry: Entry| {
        let Entry { aim, faulted, create, import, update, replan, event, destroy, finding, .. } = entry;
        let faults = parse_faults(name, &entry.faults.join("\n"))?;
        Ok((Outline { faults, faulted, create, import, update, replan, event, destroy }.case(&aim), finding))
    }))
}

impl Corpus {
    pub fn at(dir: &Path) -> Self {
        Self(dir.into())
    }

    fn write(&self, folder: &str, case: &Case, finding: Option<Identity>) -> Result<()> {
        let Outline { faults, faulted, create, import, update, replan, event, destroy } = Outline::of(case);
        let (aim, faults) = (case.aim.clone(), faults.iter().map(Fault::to_hcl).collect());
        let entry = Entry {
            format: FORMAT,
            finding,
            aim,
            faults,
            faulted,
            create,
            import,
            update,
            replan,
            event,
            destroy,
        };
        let text = serde_json::to_string_pretty(&entry).or_internal("cannot write a case")? + "\n";
        let named_for = if folder == STARTS { &entry.aim } else { &text };
        let name = entry.finding.as_ref().map_or_else(|| digest(named_for), Identity::digest);
        write_whole(&self.0.join(folder).join(format!("{name:016x}.json")), &text)
    }

    pub fn keep(&self, case: &Case) -> Result<()> {
        self.write(CASES, case, None)
    }

    /// Replaces the start of the case's subject.
    pub fn keep_start(&self, case: &Case) -> Result<()> {
        self.write(STARTS, case, None)
    }

    pub fn starts(&self, warn: &dyn Fn(&str)) -> Result<Vec<Case>> {
        Ok(self.read(STARTS, warn)?.into_iter().map(|(case, ..)| case).collect())
    }

    /// Replaces what is kept of these operations.
    pub fn keep_shapes(&self, all: &AllLearnt) -> Result<()> {
        for (operation, known) in all {
            let text = learnt::to_text([(operation.clone(), known.clone())].into());
            write_whole(&self.0.join(SHAPES).join(format!("{:016x}.json", digest(operation))), &text)?;
        }
        Ok(())
    }

    pub fn shapes(&self, warn: &dyn Fn(&str)) -> Result<AllLearnt> {
        let parse = |name: &str, text: &str| {
            learnt::check_format(text).map_err(|error| error.within(format!("cannot use {name}")))?;
            Ok(learnt::parse(text))
        };
        Ok(self.read_with(SHAPES, parse, warn)?.into_iter().flat_map(|(shapes, _)| shapes).collect())
    }

    #[cfg(test)]
    pub fn remember(&self, identity: Identity, case: &Case) -> Result<()> {
        self.write(KNOWN, case, Some(identity))
    }

    /// Keeps a confirmed finding out of the baseline until its run has ended, since a run that is killed fails
    /// for none of its findings.
    pub fn hold(&self, identity: Identity, case: &Case) -> Result<()> {
        self.write(UNREPORTED, case, Some(identity))
    }

    /// Drops a held finding, which has not confirmed or whose bug now has a better one.
    pub fn release(&self, identity: &Identity) {
        let _ = fs::remove_file(self.0.join(UNREPORTED).join(format!("{:016x}.json", identity.digest())));
    }

    /// Makes the held findings that are among these known.
    pub fn mark_reported(&self, findings: &[Reported]) -> Result<()> {
        for reported in findings.iter().filter(|reported| reported.confirmed) {
            let name = format!("{:016x}.json", reported.identity().digest());
            let (held, known) = (self.0.join(UNREPORTED).join(&name), self.0.join(KNOWN));
            match fs::create_dir_all(&known).and_then(|()| fs::rename(held, known.join(&name))) {
                Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {}
                moved => moved.or_machine(format!("cannot write to {}", known.display()))?,
            }
        }
        Ok(())
    }

    fn read(&self, folder: &str, warn: &dyn Fn(&str)) -> Result<Vec<(Case, Option<Identity>, PathBuf)>> {
        let entries = self.read_with(folder, parse_entry, warn)?.into_iter();
        Ok(entries.map(|((case, identity), file)| (case, identity, file)).collect())
    }

    /// Sets aside each file for which `parse` has an inner error.
    fn read_with<T>(
        &self,
        folder: &str,
        parse: impl Fn(&str, &str) -> Result<Result<T>>,
        warn: &dyn Fn(&str),
    ) -> Result<Vec<(T, PathBuf)>> {
        let mut entries = Vec::new();
        for file in files(&self.0.join(folder)) {
            let (name, text) =
                (file.display().to_string(), crate::scenario::read_text(&file).unwrap_or_default());
            match parse(&name, &text)? {
                Ok(entry) => entries.push((entry, file)),
                Err(cause) => {
                    let aside = self.0.join(CORRUPT);
                    fs::create_dir_all(&aside)
                        .and_then(|()| fs::rename(&file, aside.join(file.file_name().unwrap_or_default())))
                        .or_machine(format!("cannot set {name} aside"))?;
                    warn(&format!("{name} is corrupt ({cause}), and is now in {}", aside.display()));
                }
            }
        }
        Ok(entries)
    }

    pub fn cases(&self, warn: &dyn Fn(&str)) -> Result<Vec<Case>> {
        Ok(self.read(CASES, warn)?.into_iter().map(|(case, ..)| case).collect())
    }

    pub fn known(&self, warn: &dyn Fn(&str)) -> Result<Vec<Known>> {
        self.findings(KNOWN, warn)
    }

    /// The findings of runs that did not end, or had no time for them.
    pub fn unreported(&self, warn: &dyn Fn(&str)) -> Result<Vec<Known>> {
        self.findings(UNREPORTED, warn)
    }

    fn findings(&self, folder: &str, warn: &dyn Fn(&str)) -> Result<Vec<Known>> {
        let entries = self.read(folder, warn)?.into_iter();
        Ok(entries
            .filter_map(|(case, identity, file)| Some(Known { identity: identity?, case, file }))
            .collect())
    }

    /// The tasks finished on `build`, which stands for the binaries and the configuration.
    pub fn swept(&self, build: u64) -> HashSet<u64> {
        let text = fs::read_to_string(self.0.join(SWEPT).join(format!("{build:016x}"))).unwrap_or_default();
        text.lines()
            .filter(|line| line.len() == 16)
            .filter_map(|line| u64::from_str_radix(line, 16).ok())
            .collect()
    }

    /// The file to which the digest of each finished task is added, as a line.
    pub fn sweep_log(&self, build: u64) -> Result<File> {
        let dir = self.0.join(SWEPT);
        let open = || File::options().create(true).append(true).open(dir.join(format!("{build:016x}")));
        fs::create_dir_all(&dir)
            .and_then(|()| open())
            .or_machine(format!("cannot write to {}", dir.display()))
    }

    /// Adds everything in `other`, but for the starts and findings whose aims `is_stale` names.
    pub fn absorb(&self, other: &Self, is_stale: impl Fn(&str) -> bool, warn: &dyn Fn(&str)) -> Result<()> {
        other.cases(warn)?.iter().try_for_each(|case| self.keep(case))?;
        let mut shapes = self.shapes(warn)?;
        let mut others = other.shapes(warn)?;
        for (operation, known) in &mut others {
            if let Some(own) = shapes.remove(operation) {
                *known = own.and(known).into();
            }
        }
        self.keep_shapes(&others)?;
        for folder in [STARTS, KNOWN, UNREPORTED] {
            for (case, identity, _) in other.read(folder, warn)? {
                if !is_stale(&case.aim) {
                    self.write(folder, &case, identity)?;
                }
            }
        }
        let builds = files(&other.0.join(SWEPT))
            .into_iter()
            .filter_map(|it| u64::from_str_radix(it.file_name()?.to_str()?, 16).ok());
        for build in builds {
            let lines: String = other
                .swept(build)
                .difference(&self.swept(build))
                .map(|task| format!("{task:016x}\n"))
                .collect();
            self.sweep_log(build)?.write_all(lines.as_bytes()).or_machine("cannot write the corpus")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    const FORMAT_1: &str = r#"{"format": 1, "finding": {"kind": "panic", "signature": "s"}, "aim": "a_b.c", "import": true,
        "faults": ["fault {\n  operation = \"x.Get\"\n  null = \"$.a\"\n}\n"], "create": {"n": 1}, "update": {"n": {"$unknown": 2}}}"#;

    #[test]
    fn an_entry_of_format_1_opens_whole_and_is_written_back_the_same() {
        let (case, identity) = parse_entry("test", FORMAT_1).unwrap().unwrap();
        assert_eq!(
            case.to_string(),
            r#"a_b.c; create {"n":1}; import; update {"n":{"$unknown":2}}; x.Get: null $.a"#
        );
        let dir = tempfile::tempdir().unwrap();
        Corpus::at(dir.path()).remember(identity.clone().unwrap(), &case).unwrap();
        let known = Corpus::at(dir.path()).known(&|warning| panic!("{warning}")).unwrap();
        assert_eq!((&known[0].case, Some(&known[0].identity)), (&case, identity.as_ref()));
    }

    #[test]
    fn a_corrupt_entry_is_set_aside_and_a_newer_one_is_refused() {
        let dir = tempfile::tempdir().unwrap();
        let (corpus, warnings) = (Corpus::at(dir.path()), RefCell::new(Vec::new()));
        corpus.keep(&Case::replay("good")).unwrap();
        fs::write(dir.path().join("cases/cut.json"), &FORMAT_1[..40]).unwrap();
        assert_eq!(
            corpus.cases(&|warning| warnings.borrow_mut().push(warning.to_string())).unwrap().len(),
            1
        );
        assert!(warnings.borrow()[0].contains("cut.json is corrupt"));
        assert_eq!(fs::read_to_string(dir.path().join("corrupt/cut.json")).unwrap(), FORMAT_1[..40]);
        fs::write(dir.path().join("cases/new.json"), r#"{"format": 2}"#).unwrap();
        assert!(corpus.cases(&|_| {}).unwrap_err().to_string().contains("has format 2"));
    }
}
