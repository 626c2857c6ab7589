//! From a folder to a checked [`Scenario`].

use std::collections::BTreeSet;
use std::path::Path;

use super::declarations::has_configuration;
use super::discover::folder_of;
use super::names::{ANSWERS, CLIS};
use super::shared::{Given, Shared};
use super::steps::{Folder, environment, step};
use super::syntax::File;
use super::table::{Field, Table};
use super::{
    Cli, CliName, Cluster, Command, Config, FILE_NAME, Format, Provider, Scale, Scenario, Source, Step,
    faults,
};
use crate::base::error::{Context, Error, Result};

/// The attributes that came with format 2.
const OF_FORMAT_2: [&str; 8] =
    ["moto", "presume", "openapi", "corrections", "conventions", "shapes", "variables", "env"];

impl Scenario {
    /// Loads a folder, given as itself or as its `scenario.hcl`.
    pub fn load(path: &Path) -> Result<Self> {
        Self::load_with(path, &[])
    }

    /// Each step gets the variables that are `given`.
    pub fn load_with(path: &Path, given: &[Given]) -> Result<Self> {
        let folder = folder_of(path)?;
        let name = folder.display().to_string();
        let dir = folder.canonicalize().or_input(format_args!("cannot read {name}"))?;
        let (mut scenario, shared) = if is_scenario(&folder) {
            let file = File::read(&folder.join(FILE_NAME))?;
            read(&Table::root(&file, &file.parse()?), &folder)?
        } else if has_configuration(&folder) {
            Folder::open(&folder, CliName::default())?;
            let title = "Apply, plan and destroy".into();
            (Self { format: Format::Two, title, ..Self::default() }, Shared::default())
        } else {
            return Err(Error::input(format!("{name} holds neither {FILE_NAME} nor a .tf file"))
                .remedy("name the folder of a scenario or of a configuration"));
        };
        if scenario.steps.is_empty() {
            let step = |command: Command| Step { name: command.to_string(), command, ..Step::default() };
            scenario.steps = [Command::Apply, Command::Plan, Command::Destroy].map(step).into();
        }
        (scenario.name, scenario.dir) = (name, dir);
        scenario.imply_siblings()?;
        scenario.share(&shared, given)?;
        scenario.imply_cluster();
        if scenario.is_plain() {
            let config = Config::read(&folder, None)?;
            // A remote module may make a cluster, so with one the run decides.
            if config.remote_modules.is_empty() {
                scenario.connect(&config)?;
            }
        }
        Ok(scenario)
    }

    /// Whether the folder is a configuration with no `scenario.hcl`.
    pub fn is_plain(&self) -> bool {
        !is_scenario(&self.dir)
    }
}

/// A dangling link counts, so that it is reported and the folder is not run as a plain one.
pub(super) fn is_scenario(dir: &Path) -> bool {
    dir.join(FILE_NAME).symlink_metadata().is_ok()
}

fn read(table: &Table, dir: &Path) -> Result<(Scenario, Shared)> {
    // A newer format explains any unknown name, so it is checked first.
    let format = table.or_default("format", format)?;
    table.allow(
        &[&["format", "title", "report", "nightly", "state", "recording"][..], &OF_FORMAT_2].concat(),
        &["cli", "provider", "cluster", "decoy", "stub", "scale", "step"],
    )?;
    table.needs_format_2(format, &OF_FORMAT_2)?;
    let title = table.required("title", "\"What goes wrong\"")?.text()?;
    let cli = table.block("cli")?.as_ref().map(cli).transpose()?;
    let mut folder = Folder::open(dir, cli.as_ref().map(|cli| cli.name).unwrap_or_default())?;
    let providers = distinct(table, "provider", provider, |provider| provider.source.to_string())?;
    let steps = distinct(table, "step", |block| step(block, &mut folder, format), |step| step.name.clone())?;
    folder.variables(table)?;
    let mut scenario = Scenario {
        format,
        title,
        report: table.optional("report", Field::text)?,
        nightly: table.or_default("nightly", Field::bool)?,
        cli,
        providers,
        cluster: table.block("cluster")?.as_ref().map(cluster).transpose()?,
        state: table.optional("state", |field| folder.file(field))?,
        recording: table.optional("recording", |field| folder.file(field))?,
        moto: table.or_default("moto", Field::bool)?,
        presume: table.optional("presume", Field::bool)?,
        openapi: table.optional("openapi", |field| folder.file(field))?,
        corrections: table.optional("corrections", |field| folder.file(field))?,
        conventions: table.or_default("conventions", Field::bool)?,
        shapes: table.optional("shapes", |field| match table.or_default("conventions", Field::bool)? {
            true => folder.file(field),
            false => Err(field.error("only conventions use `shapes`").remedy("add `conventions = true`")),
        })?,
        stubs: table.blocks("stub").map(|block| faults::stub(&block, format)).collect::<Result<_>>()?,
        scale: table.block("scale")?.map(|block| scale(&block, &folder)).transpose()?,
        steps,
        ..Scenario::default()
    };
    for block in table.blocks("decoy") {
        decoy(&block, &mut scenario)?;
    }
    let assignment = |name: &Field, value: &Field| Ok((folder.any_variable(name)?, value.value.clone()));
    let shared = Shared {
        variables: table.or_default("variables", |field| field.entries(assignment))?,
        env: table.or_default("env", |field| field.entries(environment))?,
    };
    Ok((scenario, shared))
}

/// Reads every block of a kind, of which no two may have the same name.
fn distinct<T>(
    table: &Table,
    kind: &'static str,
    mut read: impl FnMut(&Table) -> Result<T>,
    name: impl Fn(&T) -> String,
) -> Result<Vec<T>> {
    let mut names = BTreeSet::new();
    let read = |block: Table| {
        let item = read(&block)?;
        if !names.insert(name(&item)) {
            return Err(block
                .error(format!("{kind} `{}` appears twice", name(&item)))
                .remedy("rename or remove one"));
        }
        Ok(item)
    };
    table.blocks(kind).map(read).collect()
}

fn format(field: &Field) -> Result<Format> {
    match field.at_least::<u64>(1)? {
        1 => Ok(Format::One),
        2 => Ok(Format::Two),
        newer => Err(field
            .error(format!("this scenario has format {newer}, and this provoke reads up to format 2"))
            .remedy("upgrade provoke")),
    }
}

fn cli(table: &Table) -> Result<Cli> {
    let name = table.label("terraform")?.choice("CLI", &CLIS)?;
    table.allow(&["version", "fixed_in"], &[])?;
    Ok(Cli {
        name,
        version: table.optional("version", Field::version)?,
        fixed_in: table.optional("fixed_in", Field::version)?,
    })
}

fn provider(table: &Table) -> Result<Provider> {
    let label = table.label("hashicorp/aws")?;
    let source =
        Source::parse(label.str()?).ok_or_else(|| label.must_be("an address, like \"hashicorp/aws\""))?;
    table.allow(&["version", "fixed_in"], &[])?;
    Ok(Provider {
        source,
        version: table.required("version", "\"1.2.3\"")?.version()?,
        fixed_in: table.optional("fixed_in", Field::version)?,
    })
}

fn cluster(table: &Table) -> Result<Cluster> {
    table.no_label()?;
    table.allow(&["version"], &[])?;
    Ok(Cluster { version: table.optional("version", Field::version)? })
}

fn decoy(table: &Table, scenario: &mut Scenario) -> Result<()> {
    let label = table.label("localhost")?;
    let in_pod = label.choice("decoy", &[("localhost", false), ("pod", true)])?;
    table.allow(&["answer"], &[])?;
    let answer = table.or_default("answer", |field| field.choice("answer", &ANSWERS))?;
    let slot = if in_pod { &mut scenario.pod } else { &mut scenario.localhost };
    match slot.replace(answer) {
        Some(_) => Err(label.error(format!("decoy `{}` appears twice", label.str()?)).remedy("keep one")),
        None => Ok(()),
    }
}

fn scale(table: &Table, folder: &Folder) -> Result<Scale> {
    let variable = folder.any_variable(&table.label("node_count")?)?;
    table.allow(&["sizes"], &[])?;
    let field = table.required("sizes", "[5, 10]")?;
    let sizes: Vec<u64> = field.each(|size| size.at_least(1))?;
    if sizes.len() < 2 || sizes.iter().collect::<BTreeSet<_>>().len() < sizes.len() {
        return Err(field.must_be("two or more different numbers, like [5, 10]"));
    }
    Ok(Scale { variable, sizes })
}
