//! The reports of Go's race detector. It writes them to files, so they are read in the same way with and without the tap.

use std::fs;
use std::path::Path;

use super::Rig;

const FOLDER: &str = "races";
const HEADING: &str = "WARNING: DATA RACE";
const SEPARATOR: &str = "==================";
const MOST_REPORTS: usize = 200;

/// The value of `GORACE`. A race leaves the provider's exit as it would be.
pub(super) fn settings(root: &Path) -> std::io::Result<String> {
    fs::create_dir_all(root.join(FOLDER))?;
    Ok(format!("log_path={} exitcode=0 atexit_sleep_ms=0", root.join(FOLDER).join("report").display()))
}

/// Whether an executable is built with `-race`.
pub(crate) fn has_detector(executable: &Path) -> bool {
    let searcher = aho_corasick::AhoCorasick::new([HEADING]).expect("one short pattern");
    fs::File::open(executable)
        .is_ok_and(|file| searcher.stream_find_iter(file).next().is_some_and(|it| it.is_ok()))
}

impl Rig {
    /// Those since the last time.
    pub fn take_races(&self) -> Vec<String> {
        let mut reports = Vec::new();
        for file in fs::read_dir(self.root.join(FOLDER)).into_iter().flatten().flatten() {
            let text = fs::read_to_string(file.path()).unwrap_or_default();
            reports.extend(text.split(SEPARATOR).filter(|it| it.contains(HEADING)).map(String::from));
            // A provider that lives on keeps the file open.
            let _ = fs::write(file.path(), "");
        }
        reports.truncate(MOST_REPORTS);
        reports
    }
}
