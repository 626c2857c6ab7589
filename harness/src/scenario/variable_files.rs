//! The files from which a step's CLI reads variables.

use std::path::PathBuf;

use super::Scenario;
use super::files::entries;
use super::syntax::File;
use crate::base::error::Result;

/// The CLI reads these without being told to.
pub(super) fn is_automatic(name: &str) -> bool {
    let name = name.strip_suffix(".json").unwrap_or(name);
    name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
}

/// Refuses a variable file that does not parse, if the `output` of the failed step at `index` blames it. The CLI
/// has the last word on what is valid, so no file is parsed before it has complained.
pub(crate) fn check_variable_files(scenario: &Scenario, index: usize, output: &str) -> Result<()> {
    let steps = &scenario.steps[..=index];
    let mut files: Vec<PathBuf> = steps[index].var_files.iter().map(|file| scenario.dir.join(file)).collect();
    let configs = steps.iter().filter_map(|step| Some(scenario.dir.join(step.config.as_ref()?)));
    for dir in configs.rev().chain([scenario.dir.clone()]) {
        let names = entries(&dir)?.into_iter().filter(|name| is_automatic(&name.to_string_lossy()));
        files.extend(names.map(|name| dir.join(name)));
    }
    for path in files {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if output.contains(&format!("{name} line ")) {
            let file = File::read(&path)?;
            if name.ends_with(".json") {
                file.parse_json().map(drop)
            } else {
                file.parse_configuration().map(drop)
            }?;
        }
    }
    Ok(())
}
