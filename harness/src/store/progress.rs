//! Shows on stderr that the store is at work.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::LazyLock;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

/// One set of bars for the process, so that downloads on several threads do not draw over each other.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Shown,
    Hidden,
}

impl Progress {
    /// One line that stays.
    pub(super) fn note(self, text: impl Display) {
        if self == Self::Shown {
            // A closed stderr is no reason to stop a download.
            let _ = BARS.suspend(|| writeln!(std::io::stderr(), "{text}"));
        }
    }

    /// A bar that counts bytes and clears itself when dropped. Without a terminal it is one plain line.
    pub(super) fn start(self, doing: impl Display, bytes: Option<u64>) -> ProgressBar {
        if self == Self::Hidden {
            return ProgressBar::hidden();
        }
        if !std::io::stderr().is_terminal() {
            self.note(doing);
            return ProgressBar::hidden();
        }
        let (bar, template) = match bytes {
            Some(bytes) => (ProgressBar::new(bytes), "{prefix} [{bar:24}] {bytes}/{total_bytes} {msg}"),
            None => (ProgressBar::no_length(), "{prefix} {spinner} {bytes} {msg}"),
        };
        let style = ProgressStyle::with_template(template).expect("the templates are well formed");
        let bar = bar.with_style(style.progress_chars("=> ")).with_prefix(doing.to_string());
        BARS.add(bar.with_finish(ProgressFinish::AndClear))
    }
}
