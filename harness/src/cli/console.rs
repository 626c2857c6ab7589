//! Where output goes. With `--json`, standard output holds one object and everything else goes to standard error.

use std::collections::BTreeSet;
use std::io::{IsTerminal, Write};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use clap::{ArgAction, Args};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use miette::{GraphicalReportHandler, GraphicalTheme};
use serde_json::Value;

use crate::base::error::{Context, Error, Result};
use crate::report::terminal::Verbosity;
use crate::report::text;
use crate::sandbox;
use crate::store::Store;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(super) struct Console {
    /// Print one JSON object on standard output, and everything else on standard error
    #[arg(long, global = true)]
    json: bool,
    /// Show only what needs attention
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,
    /// Show every exchange; twice, also bodies and the CLI's output
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
    #[arg(skip)]
    warned: Mutex<BTreeSet<String>>,
    /// Once `--json` has printed its object: whether that could be written.
    #[arg(skip)]
    printed: OnceLock<Result<()>>,
}

impl Console {
    pub fn install(&self) {
        if self.json {
            console::set_colors_enabled(console::colors_enabled_stderr());
        }
    }

    pub fn verbosity(&self) -> Verbosity {
        match (self.quiet, self.verbose) {
            (true, _) => Verbosity::Quiet,
            (_, 0) => Verbosity::Normal,
            (_, 1) => Verbosity::Exchanges,
            _ => Verbosity::Everything,
        }
    }

    pub fn store(&self) -> Result<Store> {
        Store::open().map(|store| if self.quiet { store.quiet() } else { store })
    }

    /// Prints text for a person, as it is. A reader that has gone away is no failure.
    pub fn print(&self, text: &str) {
        let bytes = text.as_bytes();
        let _ =
            if self.json { std::io::stderr().write_all(bytes) } else { std::io::stdout().write_all(bytes) };
    }

    /// Prints the command's one object, if `--json` asks for it.
    pub fn json(&self, object: &Value) {
        if self.json {
            self.printed.get_or_init(|| match writeln!(std::io::stdout(), "{object}") {
                Err(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
                written => written.or_machine("cannot write to standard output"),
            });
        }
    }

    /// Fails if the object is lost, as it is on a full disk.
    pub fn check_printed(&self) -> Result<()> {
        self.printed.get().cloned().unwrap_or(Ok(()))
    }

    /// Says each thing once.
    pub fn warn(&self, warning: &str) {
        if self.warned.lock().is_ok_and(|mut warned| warned.insert(warning.into())) {
            let label = console::style("warning:").for_stderr().yellow().bold();
            let _ = writeln!(std::io::stderr(), "{label} {}", text::line(warning, 2000));
        }
    }

    pub fn warn_if_unsandboxed(&self) -> Result<()> {
        if let Some(warning) = sandbox::warning()? {
            self.warn(&warning);
        }
        Ok(())
    }

    pub fn error(&self, error: &Error) {
        let theme = if console::colors_enabled_stderr() {
            GraphicalTheme::unicode()
        } else {
            GraphicalTheme::unicode_nocolor()
        };
        let mut report = String::new();
        let _ = GraphicalReportHandler::new_themed(theme)
            .with_wrap_lines(false)
            .render_report(&mut report, error);
        let _ = write!(std::io::stderr(), "{report}");
    }

    /// A line that shows what is going on, on a terminal only. It is gone when dropped.
    pub fn status_line(&self) -> ProgressBar {
        let shown = !self.quiet && std::io::stderr().is_terminal();
        let target = if shown { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
        let style = ProgressStyle::with_template("{spinner} {wide_msg}").expect("a valid template");
        ProgressBar::with_draw_target(None, target)
            .with_style(style)
            .with_finish(indicatif::ProgressFinish::AndClear)
    }
}

/// Shows `message` on a status line, and keeps its spinner turning.
pub(super) fn show(status: &ProgressBar, message: &str) {
    if !status.is_hidden() {
        status.set_message(text::line(message, 200));
        status.enable_steady_tick(Duration::from_millis(120));
    }
}
