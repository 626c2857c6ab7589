//! Reads `step` blocks.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use regex::Regex;

use super::Command::{Apply, Destroy, Import, Plan, Refresh, Show};
use super::Format;
use super::declarations::{Module, has_configuration};
use super::names::{COMMANDS, nearest_file, suggestion};
use super::outside::outside;
use super::table::{ADD_FORMAT_2, Field, Table};
use super::{Budget, CliName, Command, Expect, Kind, Outside, Source, Step, faults};
use crate::base::error::Result;

const COMMON: [&str; 7] = ["command", "variables", "var_files", "env", "config", "versions", "parallelism"];
/// The options that only some commands take.
const OPTIONS: [(&str, &[Command]); 5] = [
    ("targets", &[Apply, Plan, Refresh, Destroy, Show]),
    ("replace", &[Apply, Plan, Show]),
    ("refresh", &[Apply, Plan, Destroy, Show]),
    ("address", &[Import]),
    ("id", &[Import]),
];

/// A scenario's folder, as its steps see it one after another.
pub(super) struct Folder<'a> {
    dir: &'a Path,
    cli: CliName,
    /// The variables of the configuration in force, if there is one yet.
    variables: Option<BTreeSet<String>>,
    /// The variables of every configuration so far.
    all_variables: BTreeSet<String>,
}

impl<'a> Folder<'a> {
    pub fn open(dir: &'a Path, cli: CliName) -> Result<Self> {
        let mut folder = Self { dir, cli, variables: None, all_variables: BTreeSet::new() };
        if has_configuration(dir) {
            folder.configure(dir)?;
        }
        Ok(folder)
    }

    fn variables_in(&mut self, dir: &Path) -> Result<BTreeSet<String>> {
        let module = Module::read(dir, self.cli)?;
        let variables: BTreeSet<_> =
            module.of_kind("variable").map(|variable| variable.name().into()).collect();
        self.all_variables.extend(variables.clone());
        Ok(variables)
    }

    fn configure(&mut self, dir: &Path) -> Result<()> {
        self.variables = Some(self.variables_in(dir)?);
        Ok(())
    }

    /// The variables of the configuration in force. If there is none, the error points at `table`.
    pub fn variables(&self, table: &Table) -> Result<&BTreeSet<String>> {
        self.variables.as_ref().ok_or_else(|| {
            table
                .error(format!("{} holds no .tf file to run", self.dir.display()))
                .remedy("put the configuration beside scenario.hcl")
        })
    }

    /// A variable that the configuration of some step declares.
    pub fn any_variable(&self, field: &Field) -> Result<String> {
        variable(field, &self.all_variables)
    }

    /// A path that exists within the folder, relative to it.
    fn path(&self, field: &Field) -> Result<PathBuf> {
        let path = PathBuf::from(field.text()?);
        if !path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(field
                .error(format!("`{}` lies outside the scenario's folder", path.display()))
                .remedy("copy or link it into the folder, and name it from there without `..`"));
        }
        let full = self.dir.join(&path);
        full.metadata().map_err(|why| {
            field.error(format!("cannot read `{}`: {why}", path.display())).remedy(nearest_file(&full))
        })?;
        Ok(path)
    }

    pub fn file(&self, field: &Field) -> Result<PathBuf> {
        let path = self.path(field)?;
        if self.dir.join(&path).is_file() { Ok(path) } else { Err(field.must_be("a file")) }
    }

    pub fn other_configuration(&self, field: &Field) -> Result<PathBuf> {
        let path = self.path(field)?;
        if !has_configuration(&self.dir.join(&path)) {
            return Err(field.must_be("a folder that holds .tf files"));
        }
        Ok(path)
    }

    fn config(&mut self, field: &Field) -> Result<PathBuf> {
        let path = self.other_configuration(field)?;
        self.configure(&self.dir.join(&path))?;
        Ok(path)
    }
}

pub(super) fn step(table: &Table, folder: &mut Folder, format: Format) -> Result<Step> {
    let label = table.label("create")?;
    let name = label.text()?;
    if name.contains(char::is_control) {
        return Err(label.must_be("one line with no control characters"));
    }
    table.allow(
        &[&COMMON[..], &OPTIONS.map(|(name, _)| name)].concat(),
        &["fault", "expect", "budget", "outside"],
    )?;
    table.needs_format_2(format, &["outside", "versions", "parallelism"])?;
    let command = command(table)?;
    let config = table.optional("config", |field| folder.config(field))?;
    let outside: Vec<_> = table.blocks("outside").map(|it| outside(&it, folder)).collect::<Result<_>>()?;
    let mut declared = folder.variables(table)?.clone();
    for other in &outside {
        if let Outside::Folder(other) = other {
            declared.extend(folder.variables_in(&folder.dir.join(&other.config))?);
        }
    }
    let (expects, plans) = expectations(table, command, format)?;
    let assignment = |name: &Field, value: &Field| Ok((variable(name, &declared)?, value.value.clone()));
    Ok(Step {
        name,
        command,
        variables: table.or_default("variables", |field| field.entries(assignment))?,
        var_files: table.or_default("var_files", |field| field.each(|file| folder.file(file)))?,
        env: table.or_default("env", |field| field.entries(environment))?,
        targets: table.or_default("targets", |field| field.each(address))?,
        replace: table.or_default("replace", |field| field.each(address))?,
        skip_refresh: table.optional("refresh", Field::bool)? == Some(false),
        config,
        address: match command {
            Import => Some(address(&table.required("address", "\"aws_eks_cluster.main\"")?)?),
            _ => None,
        },
        id: table.optional("id", Field::scalar)?,
        versions: table.or_default("versions", |field| field.entries(release))?,
        parallelism: table.optional("parallelism", |field| field.at_least(1))?,
        outside,
        budget: table.block("budget")?.as_ref().map(budget).transpose()?.unwrap_or_default(),
        faults: table.blocks("fault").map(|block| faults::fault(&block, format)).collect::<Result<_>>()?,
        expects,
        plans,
    })
}

fn command(table: &Table) -> Result<Command> {
    let command = table.required("command", "\"apply\"")?.choice("command", &COMMANDS)?;
    for (option, commands) in OPTIONS.iter().filter(|(_, commands)| !commands.contains(&command)) {
        if let Some(field) = table.get(option)? {
            let commands: Vec<_> = commands.iter().map(Command::to_string).collect();
            return Err(field
                .error(format!("`{command}` does not take `{option}`"))
                .remedy(format!("remove it: it is for {}", commands.join(", "))));
        }
    }
    Ok(command)
}

fn variable(field: &Field, declared: &BTreeSet<String>) -> Result<String> {
    let name = field.text()?;
    if declared.contains(&name) {
        return Ok(name);
    }
    let error = field.error(format!("the configuration declares no variable `{name}`"));
    Err(error.remedy(match declared.len() {
        0 => format!("add variable \"{name}\" {{}} to a .tf file"),
        _ => suggestion(&name, declared.iter().map(String::as_str)),
    }))
}

pub(super) fn address(field: &Field) -> Result<String> {
    let address = field.text()?;
    // The CLI gets it as an argument, where a leading dash would make it an option.
    if !address.starts_with(|c: char| c.is_alphabetic() || c == '_')
        || !address.contains('.')
        || address.contains('\0')
    {
        return Err(field.must_be("an address, like \"aws_eks_cluster.main\" or \"module.network\""));
    }
    Ok(address)
}

pub(super) fn environment(name: &Field, value: &Field) -> Result<(String, String)> {
    let (key, text) = (name.text()?, value.scalar()?);
    if key.contains(['=', '\0']) || text.contains('\0') {
        return Err(name.error("an environment variable cannot hold NUL, or `=` in its name"));
    }
    Ok((key, text))
}

fn budget(table: &Table) -> Result<Budget> {
    table.no_label()?;
    table.allow(
        &["requests", "bytes", "time", "stop_after_time", "stop_after_real_time", "stop_after_repeats"],
        &[],
    )?;
    Ok(Budget {
        requests: table.optional("requests", |field| field.at_least(0))?,
        bytes: table.optional("bytes", |field| field.at_least(0))?,
        time: table.optional("time", Field::duration)?,
        stop_after_time: table.optional("stop_after_time", Field::duration)?,
        stop_after_real_time: table.optional("stop_after_real_time", Field::duration)?,
        stop_after_repeats: table.optional("stop_after_repeats", |field| field.at_least(1))?,
    })
}

fn release(name: &Field, version: &Field) -> Result<(String, String)> {
    Source::parse(name.str()?).ok_or_else(|| name.must_be("a provider, like aws or \"hashicorp/aws\""))?;
    Ok((name.text()?, version.version()?))
}

/// What a step expects to find, and the patterns for its plan.
fn expectations(step: &Table, command: Command, format: Format) -> Result<(Vec<Expect>, Vec<String>)> {
    let kinds = Kind::NAMES.iter().chain(&[("error", Kind::Error)]).map(|(name, kind)| (*name, Some(*kind)));
    let labels = Vec::from_iter(kinds.chain([("plan", None)]));
    let (mut expects, mut plans) = (Vec::new(), Vec::new());
    for table in step.blocks("expect") {
        let label = table.label("panic")?;
        let kind = label.choice("kind of finding", &labels)?;
        if format == Format::One && kind.is_none_or(Kind::needs_format_2) {
            return Err(label.error(format!("`{}` needs format 2", label.str()?)).remedy(ADD_FORMAT_2));
        }
        table.allow(&["matches"], &[])?;
        let matches = table.optional("matches", regex)?;
        match kind {
            Some(kind) => expects.push(Expect::of(kind, matches)),
            None if matches!(command, Refresh | Import) => {
                return Err(label
                    .error(format!("`{command}` makes no plan"))
                    .remedy("expect it in a `plan` step"));
            }
            None => plans.push(matches.unwrap_or_default()),
        }
    }
    Ok((expects, plans))
}

fn regex(field: &Field) -> Result<String> {
    let pattern = field.str()?;
    Regex::new(pattern).map(|_| pattern.into()).map_err(|why| {
        // The message draws the pattern before its last line gives the reason.
        let why = why.to_string();
        let why = why.lines().last().unwrap_or_default().trim_start_matches("error: ");
        field.must_be(format!("a regex: {why}")).remedy(r"to match a sign such as ( itself, write \\(")
    })
}
