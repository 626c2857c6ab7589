//! One report for all the findings of a family: a table, a scenario for each, and the whole bundle of the first.

use std::path::Path;

use serde_json::{Value, json};

use super::files::{FACTS, File, REPORT, files_of};
use super::{Bundle, Destination, Form, opening};
use crate::base::error::Result;
use crate::base::json::FORMAT;
use crate::oracle::Finding;
use crate::oracle::outcome::Outcome;
use crate::report::markdown::{code, escape};

pub(super) const SCENARIOS: &str = "scenarios";
pub(super) const FAMILIES: &str = "families";
/// GitHub takes 65,536 characters in an issue.
const LONGEST_TABLE: usize = 35_000;
pub(super) const TABLE: &str = "table.md";

pub(crate) struct Member {
    finding: Finding,
    /// As Markdown.
    site: String,
    /// Its scenario's folder, within `scenarios/`.
    name: String,
    files: Vec<File>,
    pub kept: Vec<String>,
}

impl Member {
    /// `outcome` shows `finding`. The scenario in `dir` shows it too, and is fit to be sent.
    pub fn new(
        outcome: &Outcome,
        finding: &Finding,
        dir: &Path,
        number: usize,
        kept: Vec<String>,
    ) -> Result<Self> {
        let name = format!("{number}-{}", finding.resource_type.as_deref().unwrap_or("provider"));
        let files = files_of(dir, &format!("{SCENARIOS}/{name}"))?;
        Ok(Self { finding: finding.clone(), site: opening::site(outcome, finding), name, files, kept })
    }

    fn row(&self) -> String {
        let Finding { resource_type, trigger, likelihood, .. } = &self.finding;
        let cells = [
            resource_type.as_deref().map(code).unwrap_or_default(),
            code(trigger),
            self.site.clone(),
            likelihood.to_string(),
            code(&self.name),
        ];
        format!("| {} |\n", cells.map(|cell| cell.replace('|', r"\|")).join(" | "))
    }
}

pub(crate) struct Family {
    /// As `--family` takes it.
    pub name: String,
    /// What its triggers have in common, such as `an empty block`.
    pub trigger: String,
    pub example: Bundle,
    pub members: Vec<Member>,
}

impl Family {
    pub fn facts(&self) -> Value {
        let member = |it: &Member| json!({"finding": it.finding, "scenario": format!("{SCENARIOS}/{}", it.name), "kept_literals": it.kept});
        let mut facts = self.example.facts();
        facts["family"] = self.name.as_str().into();
        facts["members"] = self.members.iter().map(member).collect();
        facts
    }

    fn title(&self) -> String {
        let (count, culprit) = (self.members.len(), self.example.outcome.culprit(&self.example.finding));
        let plural = if count == 1 { "" } else { "s" };
        escape(&format!(
            "{} {}: {count} bug{plural} set off by {}",
            culprit.name, culprit.version, self.trigger
        ))
    }

    /// Gives a warning if the zip had to leave something out.
    pub fn write(&mut self, out: &Destination, form: Option<Form>) -> Result<Option<String>> {
        let head =
            "| resource type | trigger | site | likelihood | scenario |\n| --- | --- | --- | --- | --- |\n";
        let whole = self.members.iter().fold(head.to_string(), |table, member| table + &member.row());
        let end = whole[..whole.floor_char_boundary(LONGEST_TABLE)].rfind('\n').unwrap_or(0);
        let rest = if whole.len() > LONGEST_TABLE {
            format!("\n\nThe whole table is in `{TABLE}`.")
        } else {
            String::new()
        };
        let mut files = self.example.files(form)?;
        let example =
            files.iter().find(|file| file.name == REPORT).map(|file| String::from_utf8_lossy(&file.contents));
        let report = format!(
            "# {}\n\nEach row is a site of its own, and one kind of fix may serve them all. Each has a folder in `{SCENARIOS}/` in \
             the attached `bundle.zip`, with its configuration. The first row is shown in full below.\n\n{}{rest}\n\n#{}",
            self.title(),
            &whole[..end],
            example.unwrap_or_default()
        );
        files.retain(|file| ![REPORT, FACTS].contains(&&*file.name));
        files.extend([
            File::text(REPORT, report),
            File::text(TABLE, whole),
            File::text(FACTS, format!("{:#}\n", self.facts())),
        ]);
        files.extend(self.members.iter().flat_map(|member| member.files.clone()));
        out.write_with_zip(files)
    }
}

/// Writes each family's bundle into a folder of its own, and a page that lists them. Gives the zips' warnings.
pub(crate) fn write_all(
    families: &mut [Family],
    out: &Destination,
    form: Option<Form>,
) -> Result<Vec<String>> {
    let mut list =
        String::from("# Reports\n\nEach of these is one issue, with a `bundle.zip` beside it.\n\n");
    for family in &*families {
        list += &format!("- [{}]({FAMILIES}/{}/{REPORT})\n", family.title(), family.name);
    }
    let facts = json!({"format": FORMAT, "families": Vec::from_iter(families.iter().map(Family::facts))});
    out.write(&[File::text(REPORT, list), File::text(FACTS, format!("{facts:#}\n"))])?;
    let warnings = families.iter_mut().map(|family| family.write(&out.of_family(&family.name), form));
    warnings.filter_map(Result::transpose).collect()
}
