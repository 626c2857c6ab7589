//! `provoke init`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use serde_json::{Map, json};

use super::{Console, Exit};
use crate::base::error::{Error, Result};
use crate::base::json::FORMAT;
use crate::base::profile::PROFILES;
use crate::report::text;
use crate::scenario::{Config, FILE_NAME, Scenario, hcl_value};

const EXAMPLES: &str = "\
Examples:
  provoke init my/terraform/folder";

/// Write a starting scenario.hcl for a folder of .tf files
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The folder. A scenario.hcl that it holds already is never replaced
    #[arg(value_name = "PATH")]
    path: PathBuf,
}

pub(super) fn main(Arguments { path }: &Arguments, console: &Console) -> Result<Exit> {
    let file = if path.ends_with(FILE_NAME) { path.clone() } else { path.join(FILE_NAME) };
    let taken = || {
        Error::input(format!("{} exists already", file.display()))
            .remedy("edit it, or move it away to start again")
    };
    if file.symlink_metadata().is_ok() {
        return Err(taken());
    }
    let scenario = Scenario::load(path)?;
    let text = starting_text(&scenario, &Config::read(&scenario.dir, None)?);
    let unwritable = |cause: std::io::Error| match cause.kind() {
        ErrorKind::AlreadyExists => taken(),
        _ => Error::machine(format!("cannot write {}: {cause}", file.display()))
            .remedy("copy the folder to somewhere that you can write to"),
    };
    let written = File::create_new(&file).map_err(unwritable)?.write_all(text.as_bytes());
    written.inspect_err(|_| drop(fs::remove_file(&file))).map_err(unwritable)?;
    let (shown, folder) = (text::line(&file.to_string_lossy(), 4096), text::shell_word(&scenario.name));
    console.print(&format!("wrote {shown}\nrun it with: provoke run {}\n", text::line(&folder, 4096)));
    console.json(&json!({"format": FORMAT, "file": file.to_string_lossy()}));
    Ok(Exit::Fine)
}

/// What is commented out is valid once its `# ` is removed.
fn starting_text(scenario: &Scenario, config: &Config) -> String {
    let folder = scenario.dir.file_name().unwrap_or_default().to_string_lossy();
    let title = hcl_value(&format!("{folder} applies, plans empty and is destroyed").into());
    let mut text = format!("format = 2\ntitle  = {title}\n\n{}", commented_variables(config));
    if !scenario.steps[0].env.is_empty() {
        text += &format!("env = {}\n\n", hcl_value(&json!(scenario.steps[0].env)));
    }
    for (source, wanted) in &config.providers {
        let block = |version| format!("provider \"{source}\" {{ version = \"{version}\" }}\n\n");
        text += &match config.locked.get(source) {
            Some(version) => block(version.clone()),
            None => {
                let example = wanted.example().filter(|it| !it.starts_with("0.0.")).unwrap_or("1.2.3".into());
                format!("## Name a release, so that every run uses the same one.\n# {}", block(example))
            }
        };
    }
    if let Some(cluster) = &scenario.cluster {
        let version = cluster.version.as_ref().map(|it| format!(" version = \"{it}\" ")).unwrap_or_default();
        text += &format!("## The cluster of ~/.kube/config.\ncluster {{{version}}}\n\n");
    }
    let is_used = |name: &str| config.providers.keys().any(|source| source.name == name);
    let mut used = PROFILES.iter().filter(|profile| profile.names.iter().any(|name| is_used(name)));
    let (target, path) = match used.find_map(|profile| profile.first_fault) {
        Some((operation, path)) => (format!("operation = \"{operation}\""), path),
        None => ("request   = \"GET /**\"".into(), "$.*"),
    };
    text + &format!(
        r#"step "create" {{
  command = "apply"
}}

step "plan" {{
  command = "plan"

  ## Make the cloud misbehave, and say what should come of it.
  # fault {{
  #   {target}
  #   null      = "{path}"
  # }}
  # expect "panic" {{}}
}}

step "destroy" {{
  command = "destroy"
}}
"#
    )
}

/// The `variables` of every step, with each that needs a value. If none does, one stands as an example.
fn commented_variables(config: &Config) -> String {
    let example = config.variables.first().filter(|_| config.required_variables.is_empty());
    let names = config.required_variables.iter().chain(example);
    let values: Map<_, _> = names.map(|name| (name.clone(), json!("value"))).collect();
    if values.is_empty() {
        return String::new();
    }
    let text = format!("variables = {}", hcl_value(&values.into()));
    text.lines().map(|line| format!("# {line}\n")).collect::<String>() + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The starting scenario for these files, with nothing commented out.
    fn uncommented(files: &[(&str, &str)]) -> Scenario {
        let dir = tempfile::tempdir().unwrap();
        for (name, text) in files {
            fs::write(dir.path().join(name), text).unwrap();
        }
        let config = Config::read(dir.path(), None).unwrap();
        let text = starting_text(&Scenario::load(dir.path()).unwrap(), &config);
        fs::write(dir.path().join(FILE_NAME), text.replace("# ", "")).unwrap();
        Scenario::load(dir.path()).unwrap()
    }

    #[test]
    fn what_is_commented_out_loads_for_every_provider() {
        let with_faults = PROFILES.iter().filter(|profile| profile.first_fault.is_some());
        for provider in with_faults.flat_map(|profile| profile.names).chain(&["null"]) {
            let main = format!("provider \"{provider}\" {{}}\nvariable \"size\" {{ default = 1 }}\n");
            let scenario = uncommented(&[("main.tf", &main)]);
            let plan = &scenario.steps[1];
            assert_eq!([scenario.providers.len(), plan.faults.len(), plan.variables.len()], [1; 3], "{main}");
        }
    }

    #[test]
    fn every_step_is_offered_every_variable_that_has_no_default() {
        let required: Vec<_> = (0..9).map(|n| format!("a_name_too_long_to_share_a_line_{n}")).collect();
        let main: String = required.iter().map(|name| format!("variable \"{name}\" {{}}\n")).collect();
        let scenario = uncommented(&[
            ("main.tf", &main),
            (
                "more.tf",
                "variable \"a\" { default = null }\nvariable \"b\" {}\nvariable \"c\" { default = [1 % 0] }",
            ),
            ("more.tf.json", r#"{"variable": {"d": {"default": null}}}"#),
            ("override.tf", "variable \"b\" { default = {} }"),
        ]);
        for step in &scenario.steps {
            assert_eq!(Vec::from_iter(step.variables.keys().cloned()), required);
        }
    }
}
