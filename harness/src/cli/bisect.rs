//! `provoke bisect`.

use indicatif::ProgressBar;
use serde_json::json;

use super::Exit;
use super::console::{self, Console};
use super::subject::Subject;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::FORMAT;
use crate::bundle::bisect::{self, Bisection, Probe, Verdict};
use crate::oracle::Finding;
use crate::oracle::bug::Bug;
use crate::oracle::outcome::Outcome;
use crate::report::terminal::Verbosity;
use crate::report::text;
use crate::run::drive::drive;
use crate::scenario::Constraints;
use crate::store::Store;
use crate::trace::Binary;

const EXAMPLES: &str = "\
Examples:
  provoke bisect crash                                Search the provider's releases
  provoke bisect crash --releases '>= 5.0, < 6.0'     Only some of them
  provoke bisect crash --git --provider aws=./build   Judge one build, for `git bisect run`";

/// Find the first release that has a scenario's bug, and the first that fixes it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    range: Range,
    /// Judge only the build that --provider or --cli names, for `git bisect run`: exit 0 if it is good, 1 if it
    /// is bad and 125 if it cannot run the scenario
    #[arg(long, conflicts_with_all = ["of", "releases", "finding"])]
    git: bool,
}

/// Which releases to search.
#[derive(clap::Args)]
pub(super) struct Range {
    /// Whose releases to search: a provider's name, or `cli` [default: the one that the finding points to]
    #[arg(long, value_name = "NAME")]
    of: Option<String>,
    /// Search only these releases, such as ">= 5.0, < 7.0"
    #[arg(long, value_name = "CONSTRAINT", value_parser = constraints)]
    releases: Option<Constraints>,
}

fn constraints(text: &str) -> Result<Constraints, &'static str> {
    Constraints::parse(text).ok_or("write it like \">= 5.0, < 7.0\"")
}

impl Range {
    pub fn is_given(&self) -> bool {
        self.of.is_some() || self.releases.is_some()
    }

    pub fn subject<'a>(&self, bad: &'a Outcome, finding: &Finding) -> Result<&'a Binary> {
        self.of.as_ref().map_or_else(|| Ok(bad.culprit(finding)), |name| bisect::subject(bad, name))
    }

    /// Bisects, and shows each run and the result.
    pub fn search(
        &self,
        bad: &Outcome,
        finding: &Finding,
        bug: &Bug,
        console: &Console,
        store: &Store,
        status: &ProgressBar,
    ) -> Result<Bisection> {
        let subject = self.subject(bad, finding)?;
        console::show(status, &format!("bisecting {}", subject.name));
        let say = |line: &str| status.suspend(|| console.print(&(text::line(line, 300) + "\n")));
        let tell = |Probe { version, verdict, reason }: &Probe| {
            if console.verbosity() > Verbosity::Quiet {
                say(&format!("  {} {version:<9} {verdict:<8} {reason}", subject.name));
            }
        };
        let bisection =
            bisect::bisect(bad, bug, subject, &self.releases.clone().unwrap_or_default(), store, &tell)?;
        if bisection.releases == 1 && bisection.excluded > 0 {
            status.suspend(|| console.warn("--releases matches no other release that can be had"));
        }
        say(&format!("Tried {} of {} releases.", bisection.runs.len(), bisection.releases));
        for sentence in &bisection.sentences() {
            say(sentence);
        }
        Ok(bisection)
    }
}

pub(super) fn main(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let (store, status) = (console.store()?, console.status_line());
    if arguments.git {
        return judge_one(&arguments.subject, console, &store);
    }
    let otherwise =
        "there is nothing to bisect: name a release that has the bug with --provider NAME=VERSION";
    let Some((bad, finding)) = arguments.subject.find(console, &store, &status, otherwise)? else {
        console.json(&json!({"format": FORMAT, "finding": null, "first_bad": null, "first_fixed": null}));
        return Ok(Exit::Found);
    };
    let bug = Bug::of(&finding, &bad.scenario);
    let mut object = json!(arguments.range.search(&bad, &finding, &bug, console, &store, &status)?);
    object["format"] = FORMAT.into();
    object["finding"] = json!(finding);
    console.json(&object);
    Ok(Exit::Fine)
}

fn judge_one(subject: &Subject, console: &Console, store: &Store) -> Result<Exit> {
    let (scenario, options) = subject.load(console)?;
    let bug = Bug::expected(&scenario).ok_or_else(|| {
        Error::input("--git needs a scenario that expects a finding or an error")
            .remedy("add an `expect` block, or use the scenario that `provoke report` writes")
    })?;
    let (verdict, reason) = match drive(&scenario, &options, store, &()) {
        Ok(outcome) => bisect::judge(&outcome, &bug, true),
        Err(error) if error.kind() == ErrorKind::Internal => return Err(error),
        Err(error) => (Verdict::Skipped, error.summary()),
    };
    console.json(&json!({"format": FORMAT, "verdict": verdict, "reason": reason}));
    console.print(&format!("{verdict}: {}\n", text::line(&reason, 1000)));
    Ok(match verdict {
        Verdict::Good => Exit::Fine,
        Verdict::Bad => Exit::Found,
        Verdict::Skipped => Exit::Untestable,
    })
}
