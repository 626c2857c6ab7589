//! Gets a run's binaries, and names all that are missing at once.

use super::wanted::{OPENTOFU, Selection};
use crate::base::error::{Error, ErrorKind, Result};
use crate::scenario::{CliName, Constraints};
use crate::store::{Store, Tool};
use crate::trace::Binary;

pub(super) struct Fetcher<'a> {
    store: &'a Store,
    takes_nearest: bool,
    missing: Vec<Error>,
    /// A sentence for each binary that stands in for another release.
    substitutes: Vec<String>,
}

impl<'a> Fetcher<'a> {
    pub fn new(store: &'a Store, takes_nearest: bool) -> Self {
        Self { store, takes_nearest, missing: Vec::new(), substitutes: Vec::new() }
    }

    /// If the CLI is missing, the default one helps to find out what else is.
    pub fn cli(&mut self, (tool, selection): &(Tool, Selection), accepted: &Constraints) -> Result<Binary> {
        match self.get(tool, selection, accepted, None)? {
            Some(cli) => Ok(cli),
            None => {
                let default =
                    self.store.get(&Tool::Cli(CliName::OpenTofu), &Constraints::exactly(OPENTOFU), None);
                default.map_err(|_| self.missing.remove(0))
            }
        }
    }

    /// `None` if it is missing. `accepted` is what the configuration would take in its place.
    pub fn get(
        &mut self,
        tool: &Tool,
        selection: &Selection,
        accepted: &Constraints,
        cli: Option<&Binary>,
    ) -> Result<Option<Binary>> {
        let (error, wanted) = match (selection.fetch(self.store, tool, cli), selection) {
            (Err(error), Selection::Release(wanted)) if error.kind() == ErrorKind::Machine => (error, wanted),
            (other, _) => return other.map(Some),
        };
        if self.takes_nearest
            && let Some(version) = self.store.nearest(tool, wanted, accepted, cli)?
        {
            self.substitutes.push(format!("{tool} {version} stands in for {wanted}, which cannot be had"));
            return self.store.get(tool, &Constraints::exactly(&version), cli).map(Some);
        }
        if self.missing.iter().all(|other| other.to_string() != error.to_string()) {
            self.missing.push(error);
        }
        Ok(None)
    }

    /// The substitutes, if nothing is missing.
    pub fn finish(mut self) -> Result<Vec<String>> {
        if self.missing.len() < 2 {
            return self.missing.pop().map_or(Ok(self.substitutes), Err);
        }
        let each = String::from_iter(self.missing.iter().map(|error| format!("\n{error}")));
        let remedy = "take the nearest releases with --nearest, or name others with --provider NAME=VERSION|PATH and \
                      --cli NAME=VERSION|PATH, or check the network and PROVOKE_OFFLINE";
        Err(Error::machine(format!("cannot get {} binaries:{each}", self.missing.len())).remedy(remedy))
    }
}
