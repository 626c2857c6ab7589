//! Finds the scenarios that expect a crash.

use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::scenario::{Kind, Scenario, discover};

/// Where to look when nobody says: here, and in the checkout that provoke was built from, if it is still there.
pub(crate) fn usual_folders() -> Vec<PathBuf> {
    let built_from = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("scenarios");
    ["scenarios".into(), built_from]
        .into_iter()
        .filter(|dir| discover(std::slice::from_ref(dir)).is_ok())
        .collect()
}

/// A scenario that does not load is passed over: `provoke run` is the one to complain of it.
pub(crate) fn scenarios_with(signature: &str, folders: &[PathBuf]) -> Result<Vec<Scenario>> {
    if folders.is_empty() {
        return Ok(Vec::new());
    }
    let expects_it = |scenario: &Scenario| {
        let mut expects = scenario.steps.iter().flat_map(|step| &step.expects);
        expects.any(|expect| {
            expect.kind == Some(Kind::Panic) && expect.matches.is_some() && expect.accepts(signature)
        })
    };
    Ok(discover(folders)?.iter().filter_map(|dir| Scenario::load(dir).ok()).filter(expects_it).collect())
}
