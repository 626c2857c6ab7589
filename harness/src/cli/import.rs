//! `provoke import`.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Exit;
use super::console::Console;
use crate::base::error::{Context, Error, Result};
use crate::base::json::FORMAT;
use crate::import::{self, Capture, Imported, Ingredients, known};
use crate::oracle::crash::Crash;
use crate::report::text::{line, shell_word};
use crate::scenario::{Choice, Override};

const WIDTH: usize = 1600;

const EXAMPLES: &str = "\
Examples:
  provoke import debug.log                                  Say what the log holds
  provoke import debug.log --config my/folder --out repro   Write a scenario that replays it";

/// Turn a debug log or a HAR file into a scenario, or name the crash in a stack trace
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// A TF_LOG debug log, a HAR file or a stack trace; - is standard input
    file: PathBuf,
    /// The folder of the configuration that ran. Without it, the file is only described
    #[arg(long, value_name = "PATH", requires = "out")]
    config: Option<PathBuf>,
    /// Where to write the scenario: a new or empty folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The state from before the command
    #[arg(long, value_name = "FILE", requires = "config")]
    state: Option<PathBuf>,
    /// A variable that the log does not give
    #[arg(long = "var", value_name = "NAME=VALUE", requires = "config", value_parser = assignment)]
    variables: Vec<(String, Value)>,
    /// A file of variables from outside the configuration's folder
    #[arg(long = "var-file", value_name = "FILE", requires = "config")]
    var_files: Vec<PathBuf>,
    /// The release to run, if the file names none or another
    #[arg(long = "provider", value_name = "NAME=VERSION", requires = "config", value_parser = release)]
    providers: Vec<(String, String)>,
    /// The crash's stack trace, if FILE does not hold it
    #[arg(long, value_name = "FILE")]
    stack_trace: Option<PathBuf>,
    /// Where to look for scenarios with the same crash [default: ./scenarios, and those that provoke was built with]
    #[arg(long, value_name = "DIR")]
    scenarios: Vec<PathBuf>,
}

fn assignment(text: &str) -> Result<(String, Value), &'static str> {
    import::assignment(text).ok_or("write NAME=VALUE, such as node_count=3")
}

fn release(text: &str) -> Result<(String, String), String> {
    match text.parse()? {
        Override { name, choice: Choice::Version(version) } => Ok((name, version)),
        _ => Err("a scenario names a version; give a local build to `provoke run`".into()),
    }
}

fn read(file: &Path) -> Result<Capture> {
    let name = file.display().to_string();
    if file.is_dir() {
        return Err(Error::input(format!("{name} is a folder"))
            .remedy("name the log, and give the folder with --config"));
    }
    match &*name {
        "-" => import::read("standard input", std::io::stdin().lock()),
        _ => import::read(&name, File::open(file).or_input(format_args!("cannot read {name}"))?),
    }
}

pub(super) fn main(arguments: &Arguments, console: &Console) -> Result<Exit> {
    let Arguments { file, config, out, state, variables, var_files, providers, stack_trace, scenarios } =
        arguments;
    let mut capture = read(file)?;
    if let Some(trace) = stack_trace {
        let pasted = read(trace)?;
        capture.providers.extend(pasted.providers);
        capture.crash = Some(pasted.crash.ok_or_else(|| {
            Error::input(format!("{} holds no stack trace", trace.display()))
                .remedy("copy it from the line that begins `panic:`")
        })?);
    }
    capture.check(&file.display().to_string())?;
    if out.is_some() && config.is_none() && !capture.exchanges.is_empty() {
        return Err(Error::input("a scenario needs the configuration that ran")
            .remedy("give its folder with --config"));
    }
    let signature = capture.crash.as_ref().map(Crash::signature);
    let folders = if scenarios.is_empty() { known::usual_folders() } else { scenarios.clone() };
    let known =
        signature.as_ref().map(|it| known::scenarios_with(it, &folders)).transpose()?.unwrap_or_default();
    let mut lines = describe(&capture);
    lines.extend(known.iter().map(|scenario| format!("known from {}: {}", scenario.name, scenario.title)));
    if signature.is_some() && known.is_empty() {
        let why = if folders.is_empty() {
            "found no scenarios to compare it with; name a folder with --scenarios"
        } else {
            "no known scenario has this crash"
        };
        lines.push(why.into());
    }
    let known: Vec<_> = known.iter().map(|scenario| &scenario.name).collect();
    let mut object = json!({
        "format": FORMAT, "signature": signature, "known": known, "providers": capture.providers,
        "exchanges": capture.exchanges.len(), "scenario": null,
    });
    let hunt = |path: &str| {
        Some(format!("hunt for it: provoke fuzz {path} --hunt {}", shell_word(signature.as_ref()?)))
    };
    let notes = match config.as_ref().zip(out.as_ref()) {
        Some((config, out)) => {
            lines.extend(
                hunt(&shell_word(&config.to_string_lossy())).filter(|_| capture.exchanges.is_empty()),
            );
            let variables = variables.iter().cloned().collect();
            let given =
                Ingredients { file, config, state: state.as_deref(), variables, var_files, providers };
            let Imported { scenario, replaced, left_out, notes } = import::write(capture, &given, out)?;
            lines.extend(replaced.iter().map(|replaced| format!("replaced {replaced}")));
            if !left_out.is_empty() {
                lines.push(format!("left out what the configuration does not name: {}", left_out.join(", ")));
            }
            object["left_out"] = left_out.into();
            lines.push(format!("wrote {}; read it before you share it", scenario.name));
            lines.push(format!("run it: provoke run {}", shell_word(&scenario.name)));
            (object["scenario"], object["replaced"]) = (json!(scenario.name), json!(replaced));
            notes
        }
        None => {
            lines.extend(hunt("PATH"));
            if capture.exchanges.is_empty() {
                lines.push(format!("to replay it, {}", capture.how_to_record([].into_iter())));
            } else {
                lines.push("to replay it, add --config PATH --out DIR".into());
            }
            capture.notes()
        }
    };
    for note in &notes {
        console.warn(note);
    }
    for text in &lines {
        console.print(&format!("{}\n", line(text, WIDTH)));
    }
    object["notes"] = notes.into();
    console.json(&object);
    Ok(Exit::Fine)
}

fn describe(capture: &Capture) -> Vec<String> {
    let cli = capture.cli.iter().map(|(name, version)| format!("{name} {version}"));
    let versions: Vec<_> =
        cli.chain(capture.providers.iter().map(|(name, version)| format!("{name} {version}"))).collect();
    let mut lines =
        Vec::from_iter((!versions.is_empty()).then(|| format!("versions: {}", versions.join(", "))));
    if !capture.exchanges.is_empty() {
        lines.push(format!("exchanges: {}", capture.exchanges.len()));
    }
    lines.push(
        capture
            .crash
            .as_ref()
            .map_or("no stack trace".into(), |crash| format!("panic: {}", crash.signature())),
    );
    lines
}
