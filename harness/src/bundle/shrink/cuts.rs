//! What can be taken out of a scenario, and the scenario without it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::parts::{Address, Files, Parts};
use crate::base::error::{Context, Result};
use crate::scenario::{
    FILE_NAME, Outside, Scenario, files_under, is_configuration, is_variable_file, read_text,
};

/// Positions are those in the original.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cut {
    Step(usize),
    Fault(usize, usize),
    Edit(usize, usize, usize),
    Outside(usize, usize),
    Variable(usize, String),
    Env(usize, String),
    Stub(usize),
    State,
    /// A file or folder at the top, other than the root module's own.
    File(PathBuf),
    Part(Address),
}

/// Cuts that save most come first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Step,
    File,
    Fault,
    Block,
    Setting,
    Nested { depth: usize },
}

impl Cut {
    pub fn rank(&self) -> Rank {
        match self {
            Self::Step(_) => Rank::Step,
            Self::File(_) | Self::State => Rank::File,
            Self::Fault(..) | Self::Outside(..) => Rank::Fault,
            Self::Part(address) if address.len() == 1 => Rank::Block,
            Self::Edit(..) | Self::Variable(..) | Self::Env(..) | Self::Stub(_) => Rank::Setting,
            Self::Part(address) => Rank::Nested { depth: address.len() },
        }
    }

    /// What it takes away, for a person.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Step(_) => "step",
            Self::Fault(..) | Self::Edit(..) => "fault",
            Self::Variable(..) | Self::Env(..) => "variable",
            Self::Outside(..) => "outside change",
            Self::State => "state",
            Self::Stub(_) => "stub",
            Self::File(_) => "file",
            Self::Part(address) if address.iter().any(|part| part.starts_with('[')) => "element",
            Self::Part(address) if address.len() > 1 => "attribute",
            Self::Part(address) if address[0].starts_with("resource.") => "resource",
            Self::Part(_) => "other block",
        }
    }

    pub fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Step(own),
                Self::Fault(step, _)
                | Self::Outside(step, _)
                | Self::Edit(step, ..)
                | Self::Variable(step, _)
                | Self::Env(step, _),
            ) => own == step,
            (Self::Fault(step, fault), Self::Edit(of_step, of_fault, _)) => {
                (step, fault) == (of_step, of_fault)
            }
            (Self::Part(outer), Self::Part(inner)) => inner.starts_with(outer),
            _ => self == other,
        }
    }
}

/// A scenario in a folder of provoke's own, taken apart.
pub(super) struct Original {
    scenario: Scenario,
    files: Vec<PathBuf>,
    parts: Parts,
}

impl Original {
    pub fn new(scenario: Scenario) -> Result<Self> {
        let files = files_under(&scenario.dir)?;
        let texts = files.iter().filter(|file| is_configuration(file) || is_variable_file(file));
        let texts = texts.filter_map(|file| Some((file.clone(), read_text(&scenario.dir.join(file)).ok()?)));
        Ok(Self { parts: Parts::of(texts.collect()), scenario, files })
    }

    /// Every cut. The last step stays, because the finding is there.
    pub fn cuts(&self) -> Vec<Cut> {
        let Scenario { steps, stubs, .. } = &self.scenario;
        let mut cuts: Vec<Cut> = (0..steps.len().saturating_sub(1)).map(Cut::Step).collect();
        for (index, step) in steps.iter().enumerate() {
            cuts.extend(step.variables.keys().map(|name| Cut::Variable(index, name.clone())));
            // Without its kubeconfig, a provider dials localhost for another reason.
            let settings = step.env.keys().filter(|name| !name.starts_with("KUBE"));
            cuts.extend(settings.map(|name| Cut::Env(index, name.clone())));
            let changes = step.outside.iter().enumerate().filter(|(_, it)| !matches!(it, Outside::Folder(_)));
            cuts.extend(changes.map(|(number, _)| Cut::Outside(index, number)));
            for (number, fault) in step.faults.iter().enumerate() {
                cuts.push(Cut::Fault(index, number));
                cuts.extend((0..fault.effect.edits.len()).map(|edit| Cut::Edit(index, number, edit)));
            }
        }
        cuts.extend(self.scenario.state.iter().map(|_| Cut::State));
        cuts.extend((0..stubs.len()).map(Cut::Stub));
        let tops = self.files.iter().filter_map(|file| file.iter().next()).map(Path::new);
        let tops = tops.filter(|top| !is_configuration(top) && *top != Path::new(FILE_NAME));
        cuts.extend(tops.map(|top| Cut::File(top.into())));
        cuts.extend(self.parts.addresses().filter(|it| may_go(it)).map(|it| Cut::Part(it.clone())));
        cuts.sort();
        cuts.dedup();
        cuts
    }

    /// The variables, locals and outputs that nothing uses, once those are gone too.
    pub fn unused(&self) -> Vec<Cut> {
        let mut gone: Vec<&Address> = Vec::new();
        loop {
            let texts = self.parts.without(&gone);
            let is_unused = |address: &&Address| {
                let head = address[0].split('#').next().unwrap_or_default();
                let (kind, name) = head.split_once('.').unwrap_or((head, ""));
                let is_passed =
                    |it: &Address| it[0].starts_with("module.") && it.get(1).is_some_and(|it| it == name);
                match (kind, address.len()) {
                    ("locals", 1) => {
                        let mut inner =
                            self.parts.addresses().filter(|it| it.len() == 2 && it[0] == address[0]);
                        inner.all(|it| gone.contains(&it))
                    }
                    ("locals", 2) => !is_needed(address, &texts),
                    ("variable", 1) => !is_needed(address, &texts) && !self.parts.addresses().any(is_passed),
                    ("output", 1) => !texts.values().any(|text| text.contains(&format!(".{name}"))),
                    _ => false,
                }
            };
            let more =
                Vec::from_iter(self.parts.addresses().filter(|it| !gone.contains(it)).filter(is_unused));
            if more.is_empty() {
                let cuts = BTreeSet::from_iter(gone.into_iter().map(|address| Cut::Part(address.clone())));
                return cuts.into_iter().collect();
            }
            gone.extend(more);
        }
    }

    /// Writes the scenario without `cuts` to the new folder `to`. `None` if that plainly cannot run.
    pub fn write_without(&self, cuts: &[Cut], to: &Path) -> Result<Option<Scenario>> {
        let gone: Vec<&Address> = cuts
            .iter()
            .filter_map(|cut| if let Cut::Part(address) = cut { Some(address) } else { None })
            .collect();
        let stays =
            |file: &Path| !cuts.iter().any(|cut| matches!(cut, Cut::File(top) if file.starts_with(top)));
        let mut texts = self.parts.without(&gone);
        texts.retain(|file, _| stays(file));
        if gone.iter().any(|address| is_needed(address, &texts)) {
            return Ok(None);
        }
        let mut scenario = self.steps_without(cuts);
        for step in &mut scenario.steps {
            step.variables.retain(|name, _| !gone.contains(&&vec![format!("variable.{name}")]));
        }
        let write = || {
            for file in self.files.iter().filter(|file| stays(file)) {
                let has_sibling = |(other, text): (&PathBuf, &String)| {
                    other.parent() == file.parent() && is_configuration(other) && !text.trim().is_empty()
                };
                fs::create_dir_all(to.join(file).parent().unwrap_or(to))?;
                match texts.get(file) {
                    Some(text)
                        if text.trim().is_empty()
                            && is_configuration(file)
                            && texts.iter().any(has_sibling) => {}
                    Some(text) => fs::write(to.join(file), text)?,
                    None => drop(fs::copy(self.scenario.dir.join(file), to.join(file))?),
                }
            }
            fs::write(to.join(FILE_NAME), scenario.to_hcl())
        };
        write().or_machine(format_args!("cannot write {}", to.display()))?;
        Ok(Scenario::load(to).ok())
    }

    fn steps_without(&self, cuts: &[Cut]) -> Scenario {
        fn keep<T>(items: &mut Vec<T>, cuts: &[Cut], cut: impl Fn(usize) -> Cut) {
            let mut positions = 0..;
            items.retain(|_| positions.next().is_some_and(|position| !cuts.contains(&cut(position))));
        }
        let mut scenario = self.scenario.clone();
        for (index, step) in scenario.steps.iter_mut().enumerate() {
            for (number, fault) in step.faults.iter_mut().enumerate() {
                keep(&mut fault.effect.edits, cuts, |edit| Cut::Edit(index, number, edit));
            }
            keep(&mut step.faults, cuts, |number| Cut::Fault(index, number));
            keep(&mut step.outside, cuts, |number| Cut::Outside(index, number));
            step.variables.retain(|name, _| !cuts.contains(&Cut::Variable(index, name.clone())));
            step.env.retain(|name, _| !cuts.contains(&Cut::Env(index, name.clone())));
        }
        scenario.state.take_if(|_| cuts.contains(&Cut::State));
        keep(&mut scenario.steps, cuts, Cut::Step);
        keep(&mut scenario.stubs, cuts, Cut::Stub);
        scenario
    }
}

/// A provider's settings stay: without them it falls back to localhost, which is a finding with another cause.
/// So do a variable's, which say whether it is sensitive.
fn may_go(address: &Address) -> bool {
    let words: Vec<&str> = address.iter().map(|part| part.split(['.', '#']).next().unwrap_or(part)).collect();
    match words[..] {
        ["terraform", "backend" | "cloud"] | ["terraform", "required_providers", _] => true,
        ["terraform", ..]
        | ["provider" | "variable" | "output", _, ..]
        | ["module", "source" | "version"] => false,
        _ => true,
    }
}

/// Whether what is left of the configuration refers to the part at `address`.
fn is_needed(address: &Address, texts: &Files) -> bool {
    let head = address[0].split('#').next().unwrap_or_default();
    let (kind, name) = head.split_once('.').unwrap_or((head, ""));
    let provider = |name: &str| format!("\"{}_", name.split('-').next().unwrap_or(name));
    let reference = match (kind, &address[1..]) {
        ("resource", []) => name.into(),
        ("data" | "module" | "ephemeral", []) => head.into(),
        ("variable", []) => format!("var.{name}"),
        ("locals", [name]) => format!("local.{name}"),
        // A module may use it out of sight.
        ("provider", []) if texts.values().any(|text| text.contains("module \"")) => return true,
        ("provider", []) => provider(name),
        ("terraform", [_, name]) => provider(name),
        _ => return false,
    };
    let goes_on = |rest: &str| rest.starts_with(|it: char| it.is_alphanumeric() || "_-".contains(it));
    let code =
        texts.values().flat_map(|text| text.lines()).filter(|line| !line.trim_start().starts_with('#'));
    code.flat_map(|line| line.split(&reference).skip(1))
        .any(|rest| reference.ends_with('_') || !goes_on(rest))
}
