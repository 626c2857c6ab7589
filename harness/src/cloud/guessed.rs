//! The operations that nothing describes, and what has been learnt of each.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::derived::correction::Corrections;
use super::derived::{Called, Derived};
use super::model::learnt::{self, AllLearnt, Learnt};

/// Operations come from requests, so what is kept loaded must not grow without end.
const MOST_LOADED: usize = 512;

#[derive(Default)]
pub(crate) struct Guessed {
    learnt: AllLearnt,
    loaded: HashMap<String, Arc<Derived>>,
    /// The operations of which more is known since [`Self::take_news`].
    news: BTreeSet<String>,
    lessons: u64,
}

impl Guessed {
    pub(super) fn new(learnt: AllLearnt) -> Self {
        Self { learnt, ..Self::default() }
    }

    pub(super) fn called(&mut self, operation: &str, corrections: &Arc<Corrections>) -> Called {
        if self.loaded.len() == MOST_LOADED {
            self.loaded.clear();
        }
        let load = || {
            let known = self.learnt.get(operation).cloned().unwrap_or_default();
            Derived::new(learnt::load(operation, known), corrections.clone())
        };
        self.loaded
            .entry(operation.into())
            .or_insert_with(load)
            .named(operation)
            .expect("it has that operation")
    }

    pub fn get(&self, operation: &str) -> Option<Arc<Learnt>> {
        self.learnt.get(operation).cloned()
    }

    /// Adds what the provider has just shown. Says whether that was news.
    pub fn learn(&mut self, operation: &str, seen: &Learnt) -> bool {
        let known = self.get(operation).unwrap_or_default();
        let all = known.and(seen);
        let is_news = all != *known;
        if is_news {
            self.learnt.insert(operation.into(), all.into());
            self.loaded.remove(operation);
            self.news.insert(operation.into());
            self.lessons += 1;
        }
        is_news
    }

    /// Adds what was learnt elsewhere, which is no news to pass on.
    pub fn hear<'a>(&mut self, others: impl IntoIterator<Item = (&'a String, &'a Arc<Learnt>)>) {
        let news = std::mem::take(&mut self.news);
        for (operation, learnt) in others {
            self.learn(operation, learnt);
        }
        self.news = news;
    }

    /// Grows whenever something is learnt.
    pub fn lessons(&self) -> u64 {
        self.lessons
    }

    pub fn has_news(&self) -> bool {
        !self.news.is_empty()
    }

    /// All that is known of each operation of which there is news.
    pub fn take_news(&mut self) -> AllLearnt {
        let news = std::mem::take(&mut self.news);
        self.of(news.iter().map(String::as_str))
    }

    pub fn of<'a>(&self, operations: impl IntoIterator<Item = &'a str>) -> AllLearnt {
        operations
            .into_iter()
            .map(|operation| (operation.into(), self.get(operation).unwrap_or_default()))
            .collect()
    }
}
