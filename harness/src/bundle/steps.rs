//! A scenario's configuration and steps, for someone who has never heard of provoke.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use similar::TextDiff;

use super::issue::excerpt;
use crate::report::markdown::{code, escape};
use crate::report::text::{line, shell_word};
use crate::scenario::{
    CliName, Command, ObjectChange, Outside, Scenario, Step, files_under, hcl_value, is_configuration,
    is_variable_file, read_text,
};

const MOST_FILES: usize = 6;
const MOST_LINES: usize = 120;

/// The configuration files of the folder `root`, each with its text.
fn files(scenario: &Scenario, root: &Path) -> Vec<(PathBuf, String)> {
    let dir = scenario.dir.join(root);
    let stages: BTreeSet<PathBuf> =
        scenario.steps.iter().filter_map(|step| Some(scenario.dir.join(step.config.as_ref()?))).collect();
    let of_other_stage =
        |file: &Path| stages.iter().any(|it| !dir.starts_with(it) && dir.join(file).starts_with(it));
    let mut names = files_under(&dir).unwrap_or_default();
    names.retain(|file| (is_configuration(file) || is_variable_file(file)) && !of_other_stage(file));
    names.sort_by_key(|file| file.iter().count());
    names.into_iter().filter_map(|file| Some((file.clone(), read_text(&dir.join(file)).ok()?))).collect()
}

fn variables(step: &Step) -> String {
    step.variables.iter().map(|(name, value)| format!("{name} = {}\n", hcl_value(value))).collect()
}

/// The first step's configuration, and then what each later step changes.
pub(super) fn configuration(scenario: &Scenario) -> Vec<String> {
    let (mut blocks, mut root, mut before) = (Vec::new(), Path::new(""), None::<String>);
    for step in &scenario.steps {
        root = step.config.as_deref().unwrap_or(root);
        let mut files = files(scenario, root);
        files.extend(
            Some(variables(step)).filter(|it| !it.is_empty()).map(|it| ("step.auto.tfvars".into(), it)),
        );
        let whole: String =
            files.iter().map(|(name, text)| format!("# {}\n{text}", name.display())).collect();
        match before.replace(whole.clone()) {
            None => {
                for (name, text) in files.iter().take(MOST_FILES) {
                    blocks.extend([code(&name.to_string_lossy()), excerpt("hcl", text, MOST_LINES)]);
                }
                if files.len() > MOST_FILES {
                    blocks.push("The other files are in `scenario/`.".into());
                }
            }
            Some(before) if before != whole => {
                let diff = TextDiff::from_lines(&before, &whole).unified_diff().to_string();
                blocks.push(format!("Before and after the change in step {}:", code(&step.name)));
                blocks.push(excerpt("diff", &diff, MOST_LINES));
            }
            Some(_) => {}
        }
    }
    blocks
}

fn command(cli: &str, step: &Step) -> String {
    let verb = if step.command == Command::Show { "plan -out plan".into() } else { step.command.to_string() };
    let mut words: Vec<String> =
        step.env.iter().map(|(name, value)| format!("{name}={}", shell_word(value))).collect();
    words.extend([cli.into(), verb]);
    let flags = step.var_files.iter().map(|file| format!("-var-file={}", file.display()));
    let flags = flags.chain(step.targets.iter().map(|target| format!("-target={target}")));
    let flags = flags.chain(step.parallelism.map(|count| format!("-parallelism={count}")));
    let flags = flags.chain(step.replace.iter().map(|address| format!("-replace={address}")));
    words.extend(
        flags.chain(step.skip_refresh.then(|| "-refresh=false".into())).map(|flag| shell_word(&flag)),
    );
    if let Some(address) = &step.address {
        words.extend([shell_word(address), step.id.as_deref().map_or("ID".into(), shell_word)]);
    }
    if step.command == Command::Show {
        words.push(format!("&& {cli} show -json plan"));
    }
    words.join(" ")
}

fn outside(outside: &Outside) -> String {
    match outside {
        Outside::Folder(folder) => {
            format!("Apply the configuration in {}.", code(&folder.config.to_string_lossy()))
        }
        Outside::DeletedManifest(manifest) => {
            format!("With `kubectl`, delete {}.", code(&line(&manifest.to_string(), 600)))
        }
        Outside::Manifest(manifest) => {
            format!("With `kubectl`, apply {}.", code(&line(&manifest.to_string(), 600)))
        }
        Outside::Object { resource, change: ObjectChange::Delete } => {
            format!("Without the CLI, delete the object of {}.", code(resource))
        }
        Outside::Object { resource, change: ObjectChange::Edit(edits) } => {
            let edits = Vec::from_iter(edits.iter().map(|edit| code(&edit.to_string())));
            format!("Without the CLI, change the object of {}: {}.", code(resource), edits.join(", "))
        }
    }
}

/// A numbered list.
pub(super) fn list(scenario: &Scenario) -> String {
    let is_terraform = scenario.cli.as_ref().is_some_and(|cli| cli.name == CliName::Terraform);
    let mut items = Vec::new();
    items.extend(
        scenario.cluster.as_ref().map(|_| "Have a Kubernetes cluster in `~/.kube/config`.".to_string()),
    );
    items.extend(scenario.pod.map(|_| "Work in a pod that has a service-account token.".into()));
    items.extend(scenario.localhost.map(|answer| format!("Have localhost answer `{answer}`.")));
    let state = scenario.state.as_ref().map(|file| code(&file.to_string_lossy()));
    items.extend(state.map(|file| format!("Start from the state in {file}.")));
    for step in &scenario.steps {
        let command = command(if is_terraform { "terraform" } else { "tofu" }, step);
        let faults: Vec<String> = step.faults.iter().map(|fault| code(&fault.to_string())).collect();
        let api = match &faults[..] {
            [] => "with a healthy API".into(),
            _ => format!("while the API misbehaves in this way: {}", faults.join("; ")),
        };
        let assignments = step.variables.iter().map(|(name, value)| format!("{name} = {}", hcl_value(value)));
        let assignments: Vec<String> = assignments.map(|it| code(&line(&it, 200))).collect();
        let setting =
            if assignments.is_empty() { "".into() } else { format!("set {} and ", assignments.join(", ")) };
        let releases =
            String::from_iter(step.versions.iter().map(|(name, it)| escape(&format!(" on {name} {it}"))));
        items.extend(step.outside.iter().map(outside));
        items.push(format!(
            "Step \"{}\": {setting}run {}{releases}, {api}.",
            escape(&step.name),
            code(&command)
        ));
    }
    items.iter().zip(1..).map(|(item, number)| format!("{number}. {item}")).collect::<Vec<_>>().join("\n")
}
