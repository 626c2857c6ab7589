//! What `provoke fuzz` says while it searches, and at its end.

use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ::console::style;
use indicatif::ProgressBar;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::Exit;
use super::console::{self, Console};
use super::result_files::ResultFiles;
use crate::base::error::{Context, Result};
use crate::fuzz;
use crate::fuzz::campaign::Watcher;
use crate::fuzz::case_result::{CaseResult, TypeReach};
use crate::fuzz::corpus::Identity;
use crate::fuzz::summary::{Mode, PAGE, Reported, Summary};
use crate::oracle::show_time;
use crate::report::cases::{Case, Status};
use crate::report::terminal::{self, Verbosity};
use crate::report::text::line;

/// Where there is no terminal for a status line, the status goes to standard error this often.
const BETWEEN_LOG_LINES: Duration = Duration::from_secs(20);

/// More findings, or more resources, than this are left to the page.
const MOST_SHOWN: usize = 16;

pub(super) struct Terminal<'a> {
    console: &'a Console,
    status: ProgressBar,
    interrupted: Arc<AtomicBool>,
    last_logged: Mutex<Instant>,
    announced: AtomicUsize,
}

impl<'a> Terminal<'a> {
    pub fn new(console: &'a Console) -> Result<Self> {
        let (status, last_logged) = (console.status_line(), Mutex::new(Instant::now()));
        Ok(Self {
            console,
            status,
            interrupted: catch_interrupts()?,
            last_logged,
            announced: AtomicUsize::new(0),
        })
    }
}

impl Watcher for Terminal<'_> {
    fn status(&self, status: &str) {
        console::show(&self.status, status);
        if self.status.is_hidden()
            && self.console.verbosity() > Verbosity::Quiet
            && let Ok(mut last) = self.last_logged.lock()
            && last.elapsed() >= BETWEEN_LOG_LINES
        {
            *last = Instant::now();
            let _ = writeln!(std::io::stderr(), "{}", line(status, 400));
        }
    }

    fn tried(&self, case: &fuzz::case::Case, result: &CaseResult, took: Duration) {
        if self.console.verbosity() < Verbosity::Exchanges {
            return;
        }
        let mut text = format!("{:5} ms {:?} {case}", took.as_millis(), result.reach);
        for error in result.errors.iter().take(2) {
            text += &format!("; error: {}", line(&error.text, 400));
        }
        for symptom in &result.symptoms {
            text += &format!("; {}: {}", symptom.finding.kind, symptom.finding.signature);
        }
        self.status.suspend(|| self.console.print(&(line(&text, 4000) + "\n")));
    }

    fn found(&self, reported: &Reported) {
        let most = match self.console.verbosity() {
            Verbosity::Quiet => 0,
            verbosity if verbosity < Verbosity::Exchanges => MOST_SHOWN,
            _ => usize::MAX,
        };
        // The status goes on counting them.
        if reported.confirmed && self.announced.fetch_add(1, Ordering::Relaxed) < most {
            self.status.suspend(|| self.console.print(&format!("found {}\n", title(&reported.identity()))));
        }
    }

    fn warn(&self, warning: &str) {
        self.status.suspend(|| self.console.warn(warning));
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}

/// Only the search stops at the first interrupt, so that the results are written. The second ends provoke.
fn catch_interrupts() -> Result<Arc<AtomicBool>> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, interrupted.clone())
            .and_then(|_| signal_hook::flag::register(signal, interrupted.clone()))
            .or_internal("cannot catch Ctrl-C")?;
    }
    Ok(interrupted)
}

fn title(Identity { kind, signature, location, .. }: &Identity) -> String {
    let place = location.as_ref().map(|place| format!(" ({place})")).unwrap_or_default();
    line(&format!("{kind}: {signature}{place}"), 400)
}

fn figures(summary: &Summary) -> Vec<String> {
    let time = show_time(Duration::from_secs_f64(summary.search_seconds));
    let rate = summary.cases as f64 / summary.search_seconds.max(0.001);
    let mut lines =
        vec![format!("{} cases in {time}, {rate:.0} a second, with seed {}", summary.cases, summary.seed)];
    let whole = show_time(Duration::from_secs_f64(summary.wall_seconds));
    lines.push(format!("{whole} in all, with the run without faults, shrinking and confirming"));
    if summary.sweep_left > 0 {
        lines.push(format!("{} tasks of the sweep are left", summary.sweep_left));
    }
    lines.extend(
        summary
            .coverage
            .iter()
            .map(|it| format!("reached {} of {} blocks; see coverage.tsv", it.reached, it.blocks)),
    );
    for (mode, name) in [(Mode::Resource, "resource types"), (Mode::Data, "data sources")] {
        let all = summary.reaching(mode, TypeReach::None);
        let stages = TypeReach::ALL[1..].iter().filter(|it| (mode, **it) != (Mode::Data, TypeReach::Created));
        let counts = stages.map(|it| format!("{} {}", summary.reaching(mode, *it), it.name()));
        if all > 0 {
            lines.push(format!("of {all} {name}, {}", Vec::from_iter(counts).join(", ")));
        }
    }
    let shares = summary.schemas.iter().filter(|it| it.attributes > 0 && summary.schemas.len() <= MOST_SHOWN);
    lines.extend(
        shares.map(|it| format!("applied {} of {} attributes of {}", it.applied, it.attributes, it.resource)),
    );
    if summary.unexamined > 0 {
        lines.push(format!(
            "{} findings are unexamined; a longer run or --confirm-time takes more",
            summary.unexamined
        ));
    }
    lines
}

fn standing(reported: &Reported) -> (Status, String) {
    let listed = if reported.portrait.listed { "; it is in provoke's list of crashes" } else { "" };
    match (reported.confirmed, reported.new) {
        (true, true) => (Status::Failed, format!("{}{listed}", reported.grounds)),
        (true, false) => (Status::Passed, format!("known; {}{listed}", reported.grounds)),
        (false, _) => (
            Status::Skipped,
            format!("unconfirmed: shown in {} of {} runs", reported.reproduced, reported.runs),
        ),
    }
}

fn command(reported: &Reported, summary: &Summary) -> String {
    terminal::command(&reported.scenario.display().to_string(), &summary.flags)
}

/// The findings by likelihood and family. Of many, only the first few of each family are shown.
fn findings(summary: &Summary, verbosity: Verbosity) -> String {
    let families = summary.families().into_iter();
    let named = families.map(|((likelihood, family), members)| (format!("{likelihood}: {family}"), members));
    let unconfirmed = summary.findings.iter().filter(|reported| !reported.confirmed).collect();
    let mut groups: Vec<(String, Vec<&Reported>)> =
        named.chain([("unconfirmed".into(), unconfirmed)]).collect();
    for (_, members) in groups.iter_mut().filter(|_| verbosity == Verbosity::Quiet) {
        members.retain(|reported| reported.confirmed && reported.new);
    }
    groups.retain(|(_, members)| !members.is_empty());
    let are_many = groups.iter().map(|(_, members)| members.len()).sum::<usize>() > MOST_SHOWN;
    let most = if are_many && verbosity < Verbosity::Exchanges {
        (MOST_SHOWN / groups.len()).max(1)
    } else {
        usize::MAX
    };
    let mut text = String::new();
    for (heading, members) in groups {
        text += &format!("\n{}\n", style(format!("{heading} ({})", members.len())).bold().underlined());
        for reported in members.iter().take(most) {
            let ((status, standing), title) = (standing(reported), style(title(&reported.identity())));
            text += &format!("\n{}\n", if status == Status::Failed { title.magenta().bold() } else { title });
            for detail in
                terminal::cause(&reported.finding).iter().chain([&standing, &command(reported, summary)])
            {
                text += &format!("  {}\n", line(detail, 1000));
            }
        }
        if members.len() > most {
            text += &format!("\nand {} more\n", members.len() - most);
        }
    }
    text
}

pub(super) fn conclude(
    summary: &Summary,
    out: &Path,
    name: &str,
    results: &ResultFiles,
    console: &Console,
) -> Result<Exit> {
    if summary.interrupted {
        console.warn("the search was interrupted");
    }
    if summary.partial {
        console.warn("these results are partial: a run was killed, has failed or is still going");
    }
    for known in &summary.unchecked {
        console.warn(&format!(
            "not checked, as its case was not reached or no longer fits the start: {}",
            title(known)
        ));
    }
    let figures = figures(summary);
    let mut cases = vec![Case::new("search", Status::Passed, &figures.join("; "))];
    for reported in &summary.findings {
        let (status, standing) = standing(reported);
        let details = [
            &terminal::cause(&reported.finding)[..],
            &reported.finding.evidence,
            &[command(reported, summary)],
        ];
        let details = details.concat().join("\n");
        cases.push(Case { details, ..Case::new(&title(&reported.identity()), status, &standing) });
    }
    let mut text = findings(summary, console.verbosity());
    for fixed in &summary.fixed {
        let title = title(fixed);
        text += &format!("\n{} {title}\n", style("fixed").green());
        cases.push(Case::new(&title, Status::Passed, "fixed: its case no longer shows it"));
    }
    let count = |wanted: Status| cases[1..].iter().filter(|case| case.status == wanted).count();
    if console.verbosity() > Verbosity::Quiet {
        text += &figures.iter().map(|figure| format!("\n{}", line(figure, 400))).collect::<String>();
        text += &format!("\nall of it is in {}", line(&out.join(PAGE).display().to_string(), 400));
    }
    let known = count(Status::Passed) - summary.fixed.len();
    console.print(&format!(
        "{text}\n{} new, {known} known, {} unconfirmed\n",
        count(Status::Failed),
        count(Status::Skipped)
    ));
    console.json(&serde_json::to_value(summary).or_internal("cannot write the summary")?);
    results.write(name, &cases)?;
    Ok(if summary.has_news() { Exit::Found } else { Exit::Fine })
}
