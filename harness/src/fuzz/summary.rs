//! What a campaign did and found. It is the JSON of `provoke fuzz`, in which fields are only ever added.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::case_result::{Rank, TypeReach};
use super::corpus::{Identity, write_whole};
use super::family::Family;
use crate::base::error::{Context, Error, Result};
use crate::base::json::FORMAT;
use crate::oracle::belief::{Belief, Grounds};
use crate::oracle::{Finding, Likelihood};
use crate::scenario::{files_under, read_text};

pub(crate) const PAGE: &str = "index.html";
const FILE: &str = "summary.json";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Summary {
    pub format: u32,
    pub cases: u64,
    pub wall_seconds: f64,
    /// The part of the wall time that went to cases: not the healthy run, shrinking or confirming.
    pub search_seconds: f64,
    pub provider_cpu_seconds: f64,
    pub harness_cpu_seconds: f64,
    pub seed: u64,
    pub binaries: Value,
    /// What `provoke run` needs to run a finding on the same binaries.
    pub flags: Vec<String>,
    /// Whether a provider was fuzzed with no folder, so that provoke wrote every configuration itself.
    pub whole_provider: bool,
    /// Whether the provider's block in them is the user's all the same.
    pub provider_block: bool,
    /// Whether their values may be from the user's examples.
    pub examples: bool,
    /// Whether a signal ended the search.
    pub interrupted: bool,
    /// Whether the run has not come to its end: it is still going, was killed or failed.
    pub partial: bool,
    /// How many tasks of the sweep are left for a longer run, or for the next one on this corpus.
    pub sweep_left: usize,
    /// When the sweep of configurations at create ended, if it did.
    pub create_sweep_seconds: Option<f64>,
    pub coverage: Option<Coverage>,
    pub schemas: Vec<SchemaShare>,
    pub types: Vec<TypeSummary>,
    /// The likeliest come first.
    pub findings: Vec<Reported>,
    /// The known findings whose cases no longer show them.
    pub fixed: Vec<Identity>,
    /// The known findings whose cases could not be run, or were not reached.
    pub unchecked: Vec<Identity>,
    /// How many findings there was no time to confirm.
    pub unexamined: usize,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Coverage {
    pub blocks: u32,
    pub reached: u32,
    /// How many of those the corpus of earlier runs reached.
    pub from_corpus: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    Resource,
    Data,
}

/// How far a resource type or a data source got.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct TypeSummary {
    pub name: String,
    pub mode: Mode,
    pub reach: TypeReach,
    /// Why its start got no further, for a person to read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
}

/// How much of a resource's schema was applied at least once.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct SchemaShare {
    pub resource: String,
    pub attributes: usize,
    pub applied: usize,
    pub never_applied: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Reported {
    #[serde(flatten)]
    pub finding: Finding,
    pub confirmed: bool,
    pub scenario: PathBuf,
    #[serde(flatten)]
    pub grounds: Grounds,
    /// Whether the baseline lacks it.
    pub new: bool,
    /// How often its scenario was run through the CLI, and how often that showed it.
    pub runs: u32,
    pub reproduced: u32,
    #[serde(flatten)]
    pub portrait: Portrait,
}

/// What helps a person to take in many findings.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Portrait {
    pub family: Family,
    /// The few lines that cause it: of the configuration, and of its faults.
    pub hcl: String,
    /// Whether provoke's own list of crashes holds it.
    pub listed: bool,
}

impl Reported {
    pub fn identity(&self) -> Identity {
        Identity::of(&self.finding)
    }

    /// The lesser is the better evidence of one bug.
    pub(super) fn rank(&self) -> (bool, Rank) {
        (!self.confirmed, (self.finding.likelihood, self.grounds.belief))
    }

    /// Moves a scenario to its place under `out`, which it takes from no other. Says whether the folder is new:
    /// an earlier run may have written the very same.
    pub(super) fn place(&mut self, from: &Path, out: &Path) -> Result<bool> {
        let first_frame = self.finding.signature.split(" < ").next().unwrap_or_default();
        let line = self.finding.location.as_ref().and_then(|it| it.rsplit(':').next()).unwrap_or_default();
        let words = format!("{} {first_frame} {line}", self.finding.kind);
        let words: Vec<&str> = words
            .split(|it: char| !it.is_ascii_alphanumeric() && it != '_')
            .filter(|it| !it.is_empty())
            .collect();
        let slug: String = words.join("-").chars().take(100).collect();
        let dir = out.join(if self.confirmed { "findings" } else { "unconfirmed" });
        let names =
            (1..).map(|nth| if nth == 1 { dir.join(&slug) } else { dir.join(format!("{slug}-{nth}")) });
        self.scenario =
            names.into_iter().find(|name| !name.exists() || has_same_files(name, from)).unwrap_or_default();
        if self.scenario.exists() {
            return Ok(false);
        }
        fs::create_dir_all(&dir)
            .and_then(|()| fs::rename(from, &self.scenario))
            .or_machine(format!("cannot write {}", self.scenario.display()))?;
        Ok(true)
    }
}

fn has_same_files(one: &Path, other: &Path) -> bool {
    let (Ok(files), Ok(others)) = (files_under(one), files_under(other)) else { return false };
    files == others
        && files.iter().all(|file| fs::read(one.join(file)).ok() == fs::read(other.join(file)).ok())
}

impl Summary {
    pub fn has_news(&self) -> bool {
        self.findings.iter().any(|reported| reported.confirmed && reported.new)
    }

    /// The confirmed findings of each likelihood and family, in that order.
    pub fn families(&self) -> BTreeMap<(Likelihood, Family), Vec<&Reported>> {
        let mut families = BTreeMap::<_, Vec<_>>::new();
        for reported in self.findings.iter().filter(|reported| reported.confirmed) {
            families
                .entry((reported.finding.likelihood, reported.portrait.family))
                .or_default()
                .push(reported);
        }
        // What provoke has not seen before is of most interest.
        for members in families.values_mut() {
            members.sort_by_key(|it| (!it.new, it.portrait.listed));
        }
        families
    }

    /// How many types of a mode got at least so far.
    pub fn reaching(&self, mode: Mode, least: TypeReach) -> usize {
        self.types.iter().filter(|it| it.mode == mode && it.reach >= least).count()
    }

    /// Writes it for programs and for people.
    pub(super) fn publish(&mut self, out: &Path) -> Result<()> {
        self.write(out)?;
        write_whole(&out.join(PAGE), &super::page::render(self, &super::reached::by_package(out)))
    }

    pub(super) fn write(&mut self, out: &Path) -> Result<()> {
        self.format = FORMAT;
        self.findings.sort_by_cached_key(|it| (it.rank(), it.identity()));
        write_whole(
            &out.join(FILE),
            &(serde_json::to_string_pretty(self).or_internal("cannot write the summary")? + "\n"),
        )
    }

    /// Whether a folder is the output of a campaign.
    pub fn is_in(dir: &Path) -> bool {
        dir.join(FILE).is_file() && dir.join(PAGE).is_file()
    }

    pub fn read(out: &Path) -> Result<Self> {
        let file = out.join(FILE);
        if !file.is_file() {
            return Err(Error::input(format!("{} has no {FILE}", out.display()))
                .remedy("name the --out folders of `provoke fuzz`"));
        }
        let mut summary: Self =
            serde_json::from_str(&read_text(&file)?).or_input(format!("cannot read {}", file.display()))?;
        if summary.format > FORMAT {
            return Err(Error::input(format!("{} has format {}", file.display(), summary.format))
                .remedy("upgrade provoke"));
        }
        // A finding that was stored without a cause has only its belief to go by.
        for reported in summary.findings.iter_mut().filter(|reported| reported.finding.site.is_empty()) {
            reported.finding.likelihood = match reported.grounds.belief {
                Belief::NoFault => Likelihood::Certain,
                Belief::Allowed => Likelihood::Optional,
                Belief::Forbidden => Likelihood::Unlikely,
            };
        }
        Ok(summary)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzz::case_result::Symptom;
    use crate::scenario::Kind;

    #[test]
    fn a_summary_whose_findings_have_no_cause_opens_whole() {
        let out = tempfile::tempdir().unwrap();
        let finding = r#"{"kind": "panic", "step": "plan", "signature": "a_b.c", "evidence": [], "confirmed": true,
            "scenario": "s", "belief": "allowed", "new": true, "runs": 2, "reproduced": 2}"#;
        fs::write(out.path().join(FILE), format!(r#"{{"format": 1, "findings": [{finding}]}}"#)).unwrap();
        let reported = Summary::read(out.path()).unwrap().findings.remove(0);
        assert_eq!(reported.rank(), (false, (Likelihood::Optional, Belief::Allowed)));
        assert!(reported.finding.is_same_bug(&Symptom::example(Kind::Panic).finding));
    }

    #[test]
    fn a_finding_shares_an_earlier_folder_only_if_every_file_is_the_same() {
        let out = tempfile::tempdir().unwrap();
        let place = |cluster: &str| {
            let from = out.path().join("draft");
            fs::create_dir_all(from.join("module")).unwrap();
            fs::write(from.join("scenario.hcl"), "the same").unwrap();
            fs::write(from.join("module/cluster.tf"), cluster).unwrap();
            let Symptom { finding, grounds, .. } = Symptom::example(Kind::Panic);
            let scenario = PathBuf::new();
            let mut reported = Reported {
                finding,
                confirmed: true,
                scenario,
                grounds,
                new: true,
                runs: 2,
                reproduced: 2,
                portrait: Portrait::default(),
            };
            let is_new = reported.place(&from, out.path()).unwrap();
            (reported.scenario, is_new)
        };
        let [first, second] =
            ["panic-a_b-c", "panic-a_b-c-2"].map(|name| out.path().join("findings").join(name));
        assert_eq!(place("one"), (first.clone(), true));
        assert_eq!(place("two"), (second, true));
        assert_eq!(place("one"), (first.clone(), false));
        assert_eq!(fs::read_to_string(first.join("module/cluster.tf")).unwrap(), "one");
    }
}
