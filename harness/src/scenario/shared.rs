//! The variables and the environment that are for every step, from `scenario.hcl` and from the command line.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Scenario;
use super::constant::constant;
use super::declarations::{Declaration, Module};
use super::files::{code_in, is_configuration};
use super::names::suggestion;
use super::syntax::{File, span};
use crate::base::error::{Error, Result};

/// A `--var` or a `--var-file`. A later one wins.
#[derive(Debug, Clone)]
pub(crate) enum Given {
    Variable { name: String, text: String },
    File(PathBuf),
}

/// What the top level of `scenario.hcl` gives.
#[derive(Default)]
pub(super) struct Shared {
    pub variables: BTreeMap<String, Value>,
    pub env: BTreeMap<String, String>,
}

impl Given {
    pub fn variable(assignment: &str) -> Result<Self, String> {
        let (name, text) = assignment.split_once('=').ok_or("write NAME=VALUE, such as region=eu-west-1")?;
        Ok(Self::Variable { name: name.into(), text: text.into() })
    }

    /// Refuses a `--var` that none of the scenarios has a use for. A file may hold more than is needed.
    pub fn check(&self, scenarios: &[Scenario]) -> Result<()> {
        let Self::Variable { name, .. } = self else { return Ok(()) };
        let mut declared = Vec::new();
        for scenario in scenarios {
            for module in scenario.root_modules()?.iter().flatten() {
                declared.extend(module.of_kind("variable").map(|variable| variable.name().to_string()));
            }
        }
        if declared.contains(name) {
            return Ok(());
        }
        let error = Error::input(format!("--var names `{name}`, which the configuration does not declare"));
        Err(error.remedy(match declared.len() {
            0 => "leave it out".into(),
            _ => suggestion(name, declared.iter().map(String::as_str)),
        }))
    }
}

fn read_variables(path: &Path) -> Result<BTreeMap<String, Value>> {
    let file = File::read(path)?;
    if path.extension().is_some_and(|ending| ending == "json") {
        return serde_json::from_value(file.parse_json()?)
            .map_err(|_| file.error_at(0, format!("{} is not an object of variables", file.name)));
    }
    let body = file.parse()?;
    if let Some(block) = body.blocks().next() {
        let error = file.error(span(&block.ident), "a variable file cannot hold a block");
        return Err(error.remedy("write NAME = VALUE"));
    }
    let entry = |attribute: &hcl_edit::structure::Attribute| {
        let value = file.constant(&attribute.value).map_err(|why| file.error(span(&attribute.value), why))?;
        Ok((attribute.key.as_str().into(), value))
    };
    body.attributes().map(entry).collect()
}

/// As the CLI reads `-var`: the text itself, unless the variable's type is a collection or `any`.
fn value_of(name: &str, text: &str, variable: Option<&Declaration>) -> Result<Value> {
    let declared = variable.and_then(|it| it.get("type"));
    if declared.is_none_or(|it| ["string", "number", "bool"].contains(&&*it.text)) {
        return Ok(text.into());
    }
    let file = File::new(format_args!("--var {name}"), format!("value = {text}\n"));
    let value = file.parse().ok().and_then(|body| constant(&body.get_attribute("value")?.value).ok());
    value.ok_or_else(|| {
        Error::input(format!("the value of --var {name} is not a constant in HCL"))
            .remedy(format!("write it like '{name}=[\"a\"]' or '{name}={{ a = 1 }}'"))
    })
}

/// The names that the variable files in `dir` set without being asked to.
pub(crate) fn automatic_variables(dir: &Path) -> Result<BTreeSet<String>> {
    let files = code_in(dir)?.into_iter().map(|(file, _)| file).filter(|file| !is_configuration(file));
    Ok(files.flat_map(|file| read_variables(&file)).flat_map(BTreeMap::into_keys).collect())
}

impl Scenario {
    /// For each step, the root module that is in force and those of its `outside` folders.
    fn root_modules(&self) -> Result<Vec<Vec<Module>>> {
        let cli = self.cli.as_ref().map(|cli| cli.name).unwrap_or_default();
        let (mut all, mut in_force) = (Vec::new(), Path::new(""));
        for step in &self.steps {
            in_force = step.config.as_deref().unwrap_or(in_force);
            let applied = step.outside_folders().filter(|it| !it.has_state).map(|it| it.config.as_path());
            let dirs = [in_force].into_iter().chain(applied);
            all.push(dirs.map(|dir| Module::read(&self.dir.join(dir), cli)).collect::<Result<_>>()?);
        }
        Ok(all)
    }

    /// Puts into each step what is for all of them, so that nothing later has to know where it came from. A step's own
    /// wins over what is `shared`, and what is `given` wins over both.
    pub(super) fn share(&mut self, shared: &Shared, given: &[Given]) -> Result<()> {
        for step in &mut self.steps {
            step.env = shared.env.clone().into_iter().chain(step.env.clone()).collect();
        }
        if shared.variables.is_empty() && given.is_empty() {
            return Ok(());
        }
        let all_modules = self.root_modules()?;
        for (step, modules) in self.steps.iter_mut().zip(all_modules) {
            let declared = |name: &str| {
                modules.iter().flat_map(|it| it.of_kind("variable")).find(|it| it.name() == name)
            };
            let mut variables = shared.variables.clone();
            // The CLI has the last word on a step's file that does not parse.
            for in_file in step.var_files.iter().flat_map(|file| read_variables(&self.dir.join(file))) {
                variables.retain(|name, _| !in_file.contains_key(name));
            }
            variables.append(&mut step.variables);
            for given in given {
                match given {
                    Given::File(path) => variables.extend(read_variables(path)?),
                    Given::Variable { name, text } => {
                        variables.insert(name.clone(), value_of(name, text, declared(name))?);
                    }
                }
            }
            variables.retain(|name, _| declared(name).is_some());
            step.variables = variables;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const MAIN: &str = r#"
        variable "a" {}
        variable "b" { type = number }
        variable "c" { type = map(list(string)) }
    "#;
    const SCENARIO: &str = r#"
        format    = 2
        title     = "t"
        variables = { a = "top", b = 1 }
        env       = { A = "top", B = "top" }
        step "bare" { command = "plan" }
        step "own" {
          command   = "plan"
          variables = { a = "own" }
          var_files = ["own.tfvars"]
          env       = { A = "own" }
        }
        step "other" {
          command = "plan"
          config  = "other"
        }
    "#;

    fn load(flags: &[&str]) -> Result<Scenario> {
        let dir = tempfile::tempdir().unwrap();
        std::fs::create_dir(dir.path().join("other")).unwrap();
        for (name, text) in [
            ("main.tf", MAIN),
            ("other/main.tf", "variable \"b\" {}"),
            ("scenario.hcl", SCENARIO),
            ("own.tfvars", "b = 9"),
            ("x.tfvars", "\u{feff}a = <<-E\r\n  file\r\n  E\r\nspare = 1\r\n"),
            ("x.json", r#"{"a": "json"}"#),
            ("bad.tfvars", "a = var.b"),
        ] {
            std::fs::write(dir.path().join(name), text).unwrap();
        }
        let given =
            |flag: &&str| Given::variable(flag).unwrap_or_else(|_| Given::File(dir.path().join(flag)));
        let given = Vec::from_iter(flags.iter().map(given));
        let scenario = Scenario::load_with(dir.path(), &given)?;
        given.iter().try_for_each(|it| it.check(std::slice::from_ref(&scenario))).map(|()| scenario)
    }

    #[test]
    fn a_flag_wins_over_a_step_and_a_step_over_the_top_and_each_gets_only_what_it_declares() {
        let variables =
            |flags| json!(Vec::from_iter(load(flags).unwrap().steps.iter().map(|it| &it.variables)));
        assert_eq!(variables(&[]), json!([{"a": "top", "b": 1}, {"a": "own"}, {"b": 1}]));
        assert_eq!(variables(&["a=flag"]), json!([{"a": "flag", "b": 1}, {"a": "flag"}, {"b": 1}]));
        assert_eq!(json!(load(&[]).unwrap().steps[1].env), json!({"A": "own", "B": "top"}));
    }

    #[test]
    fn flags_are_read_as_the_cli_reads_them_and_the_last_wins() {
        for (flags, name, expected) in [
            (&["a=[1]=2"][..], "a", json!("[1]=2")),
            (&["c={ k = [\"v\"] }"], "c", json!({"k": ["v"]})),
            (&["a=flag", "x.tfvars"], "a", json!("file\n")),
            (&["x.tfvars", "a=flag"], "a", json!("flag")),
            (&["x.tfvars", "x.json"], "a", json!("json")),
        ] {
            assert_eq!(load(flags).unwrap().steps[0].variables[name], expected, "{flags:?}");
        }
    }

    #[test]
    fn a_flag_that_cannot_be_used_is_refused_by_name() {
        for (flag, named) in
            [("d=1", "`d`"), ("c=k", "--var c"), ("none.tfvars", "none.tfvars"), ("bad.tfvars", "`var`")]
        {
            let error = load(&[flag]).unwrap_err();
            assert!(error.exit_code() == 2 && error.summary().contains(named), "{}", error.summary());
        }
    }
}
