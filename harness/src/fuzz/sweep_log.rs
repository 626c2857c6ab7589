//! Decides when a task counts as swept: once it has run, and all that it showed has been examined.
//!
//! No later run on the corpus repeats a swept task, so a finding that `--hunt` leaves out, or a diff for which
//! there is no time, has to keep its task open.

use std::collections::HashSet;
use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use super::digest;
use crate::base::error::{Context, Result};
use crate::oracle::Finding;

pub(super) struct SweepLog {
    file: File,
    /// What earlier runs have logged.
    earlier: HashSet<u64>,
    /// The tasks that have run, each with its findings that are not examined yet.
    open: Mutex<Vec<(u64, Vec<Finding>)>>,
    /// How many tasks could not run all their cases.
    unfinished: AtomicUsize,
}

fn dismissal(finding: &Finding) -> u64 {
    digest(format!("dismissed {} {}", finding.kind, finding.site))
}

impl SweepLog {
    pub fn new(file: File, earlier: HashSet<u64>) -> Self {
        Self { file, earlier, open: Mutex::default(), unfinished: AtomicUsize::new(0) }
    }

    fn open(&self) -> MutexGuard<'_, Vec<(u64, Vec<Finding>)>> {
        self.open.lock().expect("nothing panics while it holds the open tasks")
    }

    fn write(&self, task: u64) -> Result<()> {
        (&self.file).write_all(format!("{task:016x}\n").as_bytes()).or_machine("cannot write the corpus")
    }

    /// Hears that a task has run, and what it showed.
    pub fn finish(
        &self,
        task: u64,
        mut shown: Vec<Finding>,
        is_examined: impl Fn(&Finding) -> bool,
    ) -> Result<()> {
        let mut open = self.open();
        shown.retain(|finding| !is_examined(finding));
        if shown.is_empty() {
            return self.write(task);
        }
        open.push((task, shown));
        Ok(())
    }

    /// Logs the tasks that were open only for findings that have since been examined.
    pub fn release(&self, is_examined: impl Fn(&Finding) -> bool) -> Result<()> {
        let mut open = self.open();
        for (task, shown) in open.iter_mut() {
            shown.retain(|finding| !is_examined(finding));
            if shown.is_empty() {
                self.write(*task)?;
            }
        }
        open.retain(|(_, shown)| !shown.is_empty());
        Ok(())
    }

    /// Hears that a task could not run all its cases.
    pub fn leave_open(&self) {
        self.unfinished.fetch_add(1, Relaxed);
    }

    pub fn open_tasks(&self) -> usize {
        self.open().len() + self.unfinished.load(Relaxed)
    }

    /// Notes a diff that the CLI does not confirm. An open task shows it again in each run, where it would take
    /// the time that the task's other diffs wait for.
    pub fn dismiss(&self, finding: &Finding) -> Result<()> {
        self.write(dismissal(finding))
    }

    pub fn was_dismissed(&self, finding: &Finding) -> bool {
        self.earlier.contains(&dismissal(finding))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::case_result::Symptom;
    use crate::fuzz::corpus::Corpus;
    use crate::scenario::Kind;

    #[test]
    fn a_task_is_swept_once_all_that_it_showed_is_examined() {
        let dir = tempfile::tempdir().unwrap();
        let corpus = Corpus::at(dir.path());
        let log = SweepLog::new(corpus.sweep_log(0).unwrap(), HashSet::new());
        let [diff, crash] = [Kind::PerpetualDiff, Kind::Panic].map(|kind| Symptom::example(kind).finding);
        log.finish(1, Vec::new(), |_| false).unwrap();
        log.finish(2, vec![diff.clone()], |_| false).unwrap();
        log.finish(3, vec![diff.clone(), crash], |_| false).unwrap();
        assert_eq!((corpus.swept(0), log.open_tasks()), ([1].into(), 2));
        log.release(|finding| *finding == diff).unwrap();
        assert_eq!((corpus.swept(0), log.open_tasks()), ([1, 2].into(), 1));
    }

    #[test]
    fn the_next_run_knows_which_diffs_were_dismissed() {
        let dir = tempfile::tempdir().unwrap();
        let corpus = Corpus::at(dir.path());
        let run = || SweepLog::new(corpus.sweep_log(0).unwrap(), corpus.swept(0));
        let diffs = [Kind::PerpetualDiff, Kind::Inconsistent].map(|kind| Symptom::example(kind).finding);
        run().dismiss(&diffs[0]).unwrap();
        assert_eq!(diffs.map(|diff| run().was_dismissed(&diff)), [true, false]);
    }
}
