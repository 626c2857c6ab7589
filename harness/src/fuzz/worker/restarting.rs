//! A worker that is started again when it fails, so that one bad case or one lost sandbox ends no campaign.

use std::sync::Arc;

use super::{Brief, News, Terms, Usage, Worker};
use crate::base::error::Result;
use crate::cloud::model::learnt::Learnt;
use crate::fuzz::campaign::{Ledger, Watcher};
use crate::fuzz::case::Case;
use crate::fuzz::case_result::CaseResult;
use crate::run::Prepared;

/// A case that fails a new worker too is the cause, and is left out.
const TRIES_FOR_A_CASE: u32 = 2;
/// With this many failures in a row, the cause is no single case.
const MOST_FAILURES: u32 = 3 * TRIES_FOR_A_CASE;

pub(crate) struct RestartingWorker<'a> {
    prepared: &'a Prepared,
    brief: &'a Brief,
    watcher: &'a dyn Watcher,
    worker: Worker,
    /// Every block and operation that it has been told of, which a new worker has to hear again.
    reached: Vec<u32>,
    learnt: Vec<(String, Arc<Learnt>)>,
    /// How many of each the present worker has heard of.
    told: (usize, usize),
    failures_in_a_row: u32,
}

impl<'a> RestartingWorker<'a> {
    pub fn new(worker: Worker, prepared: &'a Prepared, brief: &'a Brief, watcher: &'a dyn Watcher) -> Self {
        Self {
            prepared,
            brief,
            watcher,
            worker,
            reached: Vec::new(),
            learnt: Vec::new(),
            told: (0, 0),
            failures_in_a_row: 0,
        }
    }

    pub(in crate::fuzz) fn catch_up(&mut self, ledger: &Ledger) {
        self.reached.extend_from_slice(&ledger.reached[self.reached.len()..]);
        self.learnt.extend_from_slice(&ledger.learnt[self.learnt.len()..]);
    }

    /// `None` if the case is left out. After an error the worker is of no more use.
    pub fn run(&mut self, case: &Case, terms: &Terms) -> Result<Option<CaseResult>> {
        for _ in 0..TRIES_FOR_A_CASE {
            let (blocks, operations) =
                std::mem::replace(&mut self.told, (self.reached.len(), self.learnt.len()));
            let news = News {
                reached: self.reached[blocks..].into(),
                learnt: self.learnt[operations..].iter().cloned().collect(),
            };
            let error = match self.worker.run(case, news, terms.clone()) {
                Ok(result) => {
                    self.failures_in_a_row = 0;
                    return Ok(Some(result));
                }
                Err(error) => error,
            };
            self.failures_in_a_row += 1;
            if self.failures_in_a_row >= MOST_FAILURES || self.watcher.is_interrupted() {
                return Err(error);
            }
            self.watcher.warn(&format!("a worker failed, and is started again: {error}"));
            self.worker = Worker::start(self.prepared, self.brief)?.0;
            self.told = (0, 0);
        }
        self.watcher.warn(&format!("a case on {:?} is left out, because it fails each worker", case.aim));
        Ok(None)
    }

    /// A worker that fails now has done its work, and only its CPU time is lost.
    pub fn finish(self) -> Usage {
        self.worker.finish().unwrap_or_default()
    }
}
