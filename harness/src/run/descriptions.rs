//! The descriptions from which a run derives its clouds.

use std::borrow::Borrow;
use std::path::Path;

use crate::base::descriptions::Package;
use crate::base::error::Result;
use crate::cloud::catalogue::{Catalogue, Sources};
use crate::cloud::model::learnt::{self, AllLearnt};
use crate::scenario::read_text_within;
use crate::store::Store;

const LARGEST_FILE: u64 = 32 << 20;

fn read(file: &Path) -> Result<String> {
    read_text_within(file, LARGEST_FILE)
}

/// A package that cannot be had is no error, since the run may need nothing of it. A gap then gives the reason.
pub(crate) fn gather<'a, S: Borrow<Store>>(
    packages: impl IntoIterator<Item = &'a Package>,
    openapi: Option<&Path>,
    corrections: Option<&Path>,
    store: impl Fn() -> Result<S>,
) -> Result<Sources> {
    let [own, corrected] = [openapi, corrections].map(|file| file.map(read).transpose());
    let mut sources = Sources { openapi: own?, corrections: corrected?, ..Sources::default() };
    let [openapi, corrections] =
        [openapi, corrections].map(|it| it.unwrap_or(Path::new("")).display().to_string());
    Catalogue::check(&sources, &openapi, &corrections)?;
    for package in packages {
        match store()?.borrow().descriptions(package) {
            Ok(dir) if sources.packages.iter().any(|(_, other)| *other == dir) => {}
            Ok(dir) => sources.packages.push((package.name.into(), dir)),
            Err(error) => drop(sources.lacking.get_or_insert(error.summary())),
        }
    }
    Ok(sources)
}

pub(super) fn shapes(file: &Path) -> Result<AllLearnt> {
    learnt::parse(&read(file)?).map_err(|error| error.within(format!("cannot use {}", file.display())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::descriptions;
    use crate::base::http::glob;
    use crate::cloud::derived::correction::Corrections;

    #[test]
    fn the_built_in_corrections_can_be_read() {
        assert!(Corrections::with_built_in(Corrections::default()).globs().count() > 100);
    }

    #[test]
    #[ignore = "downloads every vendor's descriptions, and needs PROVOKE_PYPI_INDEX"]
    fn every_description_loads_and_every_correction_is_about_some_operation() {
        let store = Store::open().unwrap();
        let packages =
            descriptions::all().map(|it| (it.name.into(), store.descriptions(it).unwrap())).collect();
        let services = Catalogue::new(Sources { packages, ..Sources::default() }).load_all();
        let unloaded: Vec<_> =
            services.iter().filter(|(_, service)| service.is_none()).map(|(path, _)| path).collect();
        assert!(unloaded.is_empty() && services.len() > 900, "{unloaded:?}");
        let operations = services.values().flatten().flat_map(|derived| &derived.service.operations);
        let names: Vec<&str> = operations.map(|operation| &*operation.name).collect();
        let corrections = Corrections::with_built_in(Corrections::default());
        let is_used = |pattern: &str| {
            let start = pattern.split('*').next().unwrap();
            names.iter().any(|name| name.starts_with(start) && glob(pattern, name))
        };
        // A method and a path are about an API with no description.
        let described = corrections.globs().filter(|pattern| !pattern.contains(' '));
        assert_eq!(Vec::from_iter(described.filter(|pattern| !is_used(pattern))), [""; 0]);
    }
}
