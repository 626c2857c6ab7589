//! The built-in corrections, and the vendors' packages that they are written for.

use super::*;
use crate::base::descriptions;
use crate::base::http::glob;
use crate::cloud::derived::correction::Corrections;
use crate::store::Store;

#[test]
fn the_built_in_corrections_can_be_read() {
    assert!(Corrections::with_built_in(Corrections::default()).globs().count() > 100);
}

#[test]
#[ignore = "downloads every vendor's descriptions, and needs PROVOKE_PYPI_INDEX"]
fn every_description_loads_and_every_correction_is_about_some_operation() {
    let store = Store::open().unwrap();
    let packages = descriptions::all().map(|it| (it.name.into(), store.descriptions(it).unwrap())).collect();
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
    assert_eq!(Vec::from_iter(corrections.globs().filter(|pattern| !is_used(pattern))), [""; 0]);
}
