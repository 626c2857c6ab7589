//! The descriptions from which a run derives its clouds.

use std::borrow::Borrow;
use std::path::Path;

use crate::base::descriptions::Package;
use crate::base::error::Result;
use crate::cloud::catalogue::{Catalogue, Sources};
use crate::scenario::read_text;
use crate::store::Store;

/// A package that cannot be had is no error, since the run may need nothing of it. A gap then gives the reason.
pub(crate) fn gather<'a, S: Borrow<Store>>(
    packages: impl IntoIterator<Item = &'a Package>,
    openapi: Option<&Path>,
    corrections: Option<&Path>,
    store: impl Fn() -> Result<S>,
) -> Result<Sources> {
    let [own, corrected] = [openapi, corrections].map(|file| file.map(read_text).transpose());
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
