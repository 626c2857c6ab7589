//! `provoke report`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::Exit;
use super::bisect::Range;
use super::console::{self, Console};
use super::report_families::{self, Job};
use super::subject::Subject;
use crate::base::error::{Error, Result};
use crate::base::json::FORMAT;
use crate::bundle::{Bundle, Destination, Form, Settings};
use crate::fuzz::summary::Summary;
use crate::report::text;
use crate::scenario::Options;

const EXAMPLES: &str = "\
Examples:
  provoke report crash --out bundle            Write the report and its attachments
  provoke report crash --out bundle --bisect   Also name the first bad release
  provoke report fuzz-out --out bundle         Write one report for each family of findings";

/// Write a bug report for the provider's vendor, with only what the finding needs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// The folder to write, which must be new or empty
    #[arg(long, value_name = "DIR", default_value = "bundle")]
    out: PathBuf,
    /// Replace the bundle that is in that folder
    #[arg(long)]
    force: bool,
    /// Whose issue form to follow [default: that of the provider's namespace]
    #[arg(long)]
    form: Option<Form>,
    /// How often to run the finished scenario, to count how often it reproduces
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
    /// How long to shrink for; 0s keeps every block
    #[arg(long, value_name = "TIME", default_value = "2m", value_parser = humantime::parse_duration)]
    shrink_time: Duration,
    /// How long each step of the plain run may take, in real time
    #[arg(long, value_name = "TIME", default_value = "2m", value_parser = humantime::parse_duration)]
    plain_time: Duration,
    /// For the output of `provoke fuzz`: only this family, such as empty-block
    #[arg(long, value_name = "NAME")]
    family: Option<String>,
    /// Also find the first bad and the first fixed release
    #[arg(long)]
    bisect: bool,
    #[command(flatten)]
    range: Range,
}

pub(super) fn main(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let out = Destination::new(&arguments.out, arguments.force)?;
    let Arguments { runs, shrink_time, plain_time, form, ref subject, .. } = *arguments;
    let settings = Settings { runs: runs.get(), shrink_time, plain_time };
    let bisects = arguments.bisect || arguments.range.is_given();
    if Summary::is_in(&subject.path) {
        if bisects {
            return Err(Error::input("a family cannot be bisected").remedy("name the folder of one finding"));
        }
        console.warn_if_unsandboxed()?;
        let real_time = crate::sandbox::clock::unavailable().is_some();
        let options = Options { real_time, ..subject.binaries.options() };
        if !options.variables.is_empty() {
            return Err(Error::input("a fuzzer's findings hold their own variables")
                .remedy("leave out --var and --var-file"));
        }
        let (family, finding) = (arguments.family.as_deref(), subject.finding.as_ref());
        let job = Job { dir: &subject.path, options, family, finding, settings, out: &out, form };
        return report_families::main(job, console);
    } else if arguments.family.is_some() {
        return Err(
            Error::input("--family needs the output of `provoke fuzz`").remedy("name its --out folder")
        );
    }
    let (store, status) = (console.store()?, console.status_line());
    let Some((first, finding)) = arguments.subject.find(console, &store, &status, "no bundle is written")?
    else {
        console.json(&json!({"format": FORMAT, "finding": null}));
        return Ok(Exit::Found);
    };
    arguments.range.subject(&first, &finding)?;
    let mut bundle =
        Bundle::make(&first, &finding, &settings, &out, &store, &|doing| console::show(&status, doing))?;
    if bisects {
        let bisection =
            arguments.range.search(&bundle.outcome, &bundle.finding, &bundle.bug, console, &store, &status);
        // The bundle has cost minutes, and is of use without.
        bundle.bisection =
            bisection.inspect_err(|why| console.warn(&format!("no bisection: {}", why.summary()))).ok();
    }
    drop(status);
    if let Some(warning) = bundle.write(&out, arguments.form)? {
        console.warn(&warning);
    }

    let mut facts = bundle.facts();
    facts["report"] = out.report().to_string_lossy().into();
    facts["zip"] = out.zip().to_string_lossy().into();
    console.json(&facts);
    let mut lines = vec![format!("{}: {}", bundle.finding.kind, bundle.finding.signature)];
    lines.extend(bundle.reduced.shrinking.iter().map(|it| {
        let flat = if it.flattened { "wrote one flat file, and " } else { "" };
        format!("  shrinking {flat}took out {} in {} runs", it.list(), it.runs)
    }));
    lines.extend([
        format!("  it {}, and came in {} of {} runs", bundle.grounds(), bundle.reproduced, bundle.runs),
        format!("  the plain run {}", bundle.plain_verdict().1),
        bundle.repro_obstacle().map_or("  repro/ shows it with only Go".into(), |why| {
            format!("  Go alone cannot show it, because {why}")
        }),
        format!(
            "Read {}, paste it into an issue, and attach {}.",
            out.report().display(),
            out.zip().display()
        ),
    ]);
    for line in &lines {
        console.print(&(text::line(line, 1000) + "\n"));
    }
    list_kept(&bundle.reduced.kept, console);
    Ok(Exit::Fine)
}

pub(super) fn list_kept(kept: &[String], console: &Console) {
    console.print(match kept {
        [] => "None of your literals had to stay. The names of blocks and variables do.\n",
        _ => "The names of blocks and variables stay, and so must words of yours in these literals:\n",
    });
    for literal in kept {
        console.print(&format!("  {}\n", text::line(literal, 200)));
    }
}
