//! `--junit` and `--summary`.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::base::error::{Context, Result};
use crate::report::cases::{Case, junit, summary};

/// The flags that ask for results in files.
#[derive(Debug, Default, clap::Args)]
pub(super) struct ResultFiles {
    /// Write the results to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Add a Markdown summary to the end of this file, such as $GITHUB_STEP_SUMMARY
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
}

impl ResultFiles {
    /// Refuses a file that cannot be written, before the work whose results it is for.
    pub fn check(&self) -> Result<()> {
        self.junit.iter().chain(&self.summary).try_for_each(|path| append(path, ""))
    }

    /// `title` names the list, as `provoke run` does.
    pub fn write(&self, title: &str, cases: &[Case]) -> Result<()> {
        if let Some(path) = &self.junit {
            fs::write(path, junit(title, cases)?)
                .or_machine(format_args!("cannot write {}", path.display()))?;
        }
        self.summary.iter().try_for_each(|path| append(path, &summary(title, cases)))
    }
}

fn append(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| File::options().create(true).append(true).open(path)?.write_all(text.as_bytes()))
        .or_input(format_args!("cannot write {}", path.display()))
        .map_err(|error| error.remedy("name a file in a folder that you can write to"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_is_added_to_what_the_file_held() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("summary.md");
        fs::write(&path, "earlier\n").unwrap();
        ResultFiles { junit: None, summary: Some(path.clone()) }.write("run", &[]).unwrap();
        assert!(fs::read_to_string(path).unwrap().starts_with("earlier\n## run: 0 passed"));
    }
}
