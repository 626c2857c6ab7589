//! Searches the releases of a provider or of the CLI for the first that has a bug and the first that has not.

mod edge;
mod judge;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::oracle::bug::Bug;
use crate::oracle::outcome::Outcome;
use crate::run::Prepared;
use crate::run::drive::drive;
use crate::scenario::{Choice, CliName, Constraints, Options, Override, Step};
use crate::store::{Store, Tool};
use crate::trace::Binary;
pub(crate) use edge::Verdict;
pub(crate) use judge::judge;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Probe {
    pub version: String,
    pub verdict: Verdict,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Bisection {
    pub name: String,
    /// How many releases can be had, within the constraints.
    pub releases: usize,
    /// How many more the constraints rule out.
    pub excluded: usize,
    pub last_good: Option<String>,
    pub first_bad: String,
    pub last_bad: String,
    pub first_fixed: Option<String>,
    /// The releases between `last_good` and `first_bad`, or before `first_bad`, of which nothing is known.
    pub unknown_before: Vec<String>,
    pub unknown_after: Vec<String>,
    pub runs: Vec<Probe>,
}

impl Bisection {
    /// The result, in a sentence or two for each edge.
    pub fn sentences(&self) -> [String; 2] {
        let Self { name, first_bad, last_bad, .. } = self;
        let unknown = |versions: &[String]| match versions {
            [] => String::new(),
            [only] => format!(" {only} cannot run the scenario."),
            [first, .., last] => format!(
                " The {} releases from {first} to {last} cannot run the scenario, as far as they were tried.",
                versions.len()
            ),
        };
        let before = match &self.last_good {
            Some(good) => format!("{good} does not have the bug"),
            None => "no older release was seen without the bug".into(),
        };
        let after = match &self.first_fixed {
            Some(fixed) => format!("First fixed: {name} {fixed}; {last_bad} still has the bug"),
            None => format!("First fixed: none; {name} {last_bad} still has the bug"),
        };
        let scope = match self.excluded {
            0 => String::new(),
            count => format!(" (--releases leaves out {count} of {})", count + self.releases),
        };
        [
            format!("First bad: {name} {first_bad}; {before}{scope}.{}", unknown(&self.unknown_before)),
            format!("{after}{scope}.{}", unknown(&self.unknown_after)),
        ]
    }
}

/// The binary that `name` stands for: `cli`, a CLI's name, or a provider's type or address.
pub(crate) fn subject<'a>(outcome: &'a Outcome, name: &str) -> Result<&'a Binary> {
    let binaries = &outcome.trace.binaries;
    let candidates = || binaries.iter().filter(|binary| !["etcd", "kube-apiserver"].contains(&&*binary.name));
    let found = candidates().find(|binary| name == "cli" || name.rsplit('/').next() == Some(&binary.name));
    found.ok_or_else(|| {
        let names: Vec<&str> = candidates().map(|binary| &*binary.name).collect();
        Error::input(format!("the scenario does not use {name:?}"))
            .remedy(format!("name one of: {}", names.join(", ")))
    })
}

/// `bad` is a run in which `subject` showed `bug`. Only the releases `within` are tried, and `tell` hears of each.
pub(crate) fn bisect(
    bad: &Outcome,
    bug: &Bug,
    subject: &Binary,
    within: &Constraints,
    store: &Store,
    tell: &dyn Fn(&Probe),
) -> Result<Bisection> {
    let job = Prepared::new(&bad.scenario, &bad.options, store)?.job;
    let provider = job.providers.iter().find(|provider| provider.binary.name == subject.name);
    let cli = Tool::Cli(CliName::parse(&job.cli.name).unwrap_or_default());
    let tool = provider.map_or(cli, |provider| Tool::Provider(provider.source.clone()));
    let mut versions = store.versions(&tool, Some(&job.cli))?;
    versions.retain(|it| *it == subject.version || !it.contains('-'));
    let mut scenario = bad.scenario.clone();
    scenario.steps.truncate(scenario.steps.iter().take_while(|step| step.name != bug.step).count() + 1);
    if let Some(provider) = provider {
        let pinned = |step: &Step| {
            step.versions.iter().find(|(name, _)| provider.source.is_called(name)).map(|it| it.1.clone())
        };
        if scenario.steps.last().and_then(pinned).is_some() {
            return Err(Error::input(format!(
                "step {:?} has the finding, and names its own release of {}",
                bug.step, subject.name
            ))
            .remedy("take `versions` out of that step, and name the release with --provider"));
        }
        // Anything older than the release that an earlier step runs on would be a downgrade.
        let parse = |version: &str| semver::Version::parse(version).ok();
        let earlier = scenario.steps.iter().filter_map(pinned).filter_map(|it| parse(&it));
        let oldest = earlier.filter(|it| Some(it) <= parse(&subject.version).as_ref()).max();
        versions.retain(|it| parse(it) >= oldest);
    }
    let all = versions.len();
    versions.retain(|it| *it == subject.version || within.allows(it));
    let start = versions.iter().position(|it| *it == subject.version).ok_or_else(|| {
        Error::input(format!("this build of {} is no release, so there is none to start from", subject.name))
            .remedy("name a release that has the bug, or search commits with `git bisect run provoke bisect --git`")
    })?;

    let mut runs = Vec::new();
    let mut search = |line: Vec<&String>, is_newer: bool| {
        let edge = edge::find(line.len(), |at| {
            let mut options: Options = bad.options.clone();
            let release = Override { name: subject.name.clone(), choice: Choice::Version(line[at].clone()) };
            match provider {
                Some(_) => options.providers.push(release),
                None => options.cli = Some(release),
            }
            let (verdict, reason) = match drive(&scenario, &options, store, &()) {
                Ok(outcome) => judge(&outcome, bug, is_newer),
                Err(error) if error.kind() == crate::ErrorKind::Internal => return Err(error),
                Err(error) => (Verdict::Skipped, error.to_string()),
            };
            runs.push(Probe { version: line[at].clone(), verdict, reason });
            if let Some(last) = runs.last() {
                tell(last);
            }
            Ok(verdict)
        })?;
        let unknown = &line[edge.last_bad + 1..edge.first_good.unwrap_or(line.len())];
        let unknown: Vec<String> = unknown.iter().copied().cloned().collect();
        Ok::<_, Error>((line[edge.last_bad].clone(), edge.first_good.map(|at| line[at].clone()), unknown))
    };
    let (first_bad, last_good, mut unknown_before) =
        search(versions[..=start].iter().rev().collect(), false)?;
    let (last_bad, first_fixed, unknown_after) = search(versions[start..].iter().collect(), true)?;
    unknown_before.reverse();
    let (name, releases) = (subject.name.clone(), versions.len());
    Ok(Bisection {
        name,
        releases,
        excluded: all - releases,
        last_good,
        first_bad,
        last_bad,
        first_fixed,
        unknown_before,
        unknown_after,
        runs,
    })
}
