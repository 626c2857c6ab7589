//! The coverage of all the providers in a worker, under one numbering.

use std::sync::Arc;

use super::Covering;
use crate::plugin::coverage::{Blocks, Coverage, Service};
use crate::plugin::probes;
use crate::plugin::tap::Plugin;

#[derive(Default)]
pub(super) struct AllBlocks {
    /// For each covered plugin: its position, the number of its first block, and its coverage.
    covered: Vec<(usize, u32, Arc<Coverage>)>,
    functions: Vec<(String, u32)>,
    always: bool,
    failures: Vec<String>,
}

impl AllBlocks {
    /// `types` are the resource types in use, for each plugin that is covered. An empty list stands for all.
    pub fn new(plugins: &[Plugin], types: &[Option<Vec<String>>], covering: Covering) -> Self {
        let mut all = Self { always: covering == Covering::Always, ..Self::default() };
        all.failures.extend(probes::unavailable().filter(|_| covering != Covering::Off));
        if covering == Covering::Off || !all.failures.is_empty() {
            return all;
        }
        for (index, (plugin, types)) in plugins.iter().zip(types).enumerate() {
            let Some(types) = types else { continue };
            let first = all.functions.last().map_or(0, |(_, end)| *end);
            match Blocks::of(&plugin.launch.path, types) {
                Ok(blocks) => {
                    all.functions
                        .extend(blocks.functions().map(|(name, range)| (name.into(), first + range.end)));
                    all.covered.push((index, first, Coverage::new(blocks.without_names())));
                }
                Err(reason) => all.failures.push(format!("{}: {reason}", plugin.name)),
            }
        }
        all
    }

    pub fn of_plugin(&self, plugin: usize) -> Option<Arc<Coverage>> {
        self.covered.iter().find(|(index, ..)| *index == plugin).map(|(.., coverage)| coverage.clone())
    }

    pub fn take_functions(&mut self) -> Vec<(String, u32)> {
        std::mem::take(&mut self.functions)
    }

    pub fn failures(&self) -> impl Iterator<Item = String> {
        self.failures
            .iter()
            .cloned()
            .chain(self.covered.iter().filter_map(|(.., coverage)| coverage.failure()))
    }

    pub fn take_new(&self) -> Vec<u32> {
        let mut all = Vec::new();
        for (_, first, coverage) in &self.covered {
            let new = coverage.take_new();
            if self.always {
                coverage.rearm(&new);
            }
            all.extend(new.into_iter().map(|block| first + block));
        }
        all
    }

    /// Only a whole provider has a focus, and it is the only plugin.
    pub fn focus(&self, services: Option<&[Service]>) {
        if let [(.., coverage)] = &self.covered[..] {
            coverage.focus(services);
        }
    }

    pub fn services_of(&self, blocks: &[u32]) -> Vec<Service> {
        self.covered.first().into_iter().flat_map(|(.., coverage)| coverage.services_of(blocks)).collect()
    }

    pub fn mark_reached(&self, blocks: &[u32]) {
        let mut end = u32::MAX;
        for (_, first, coverage) in self.covered.iter().rev().filter(|_| !blocks.is_empty()) {
            let own = blocks.iter().filter(|block| (*first..end).contains(block));
            coverage.mark_reached(&own.map(|block| block - first).collect::<Vec<_>>());
            end = *first;
        }
    }
}
