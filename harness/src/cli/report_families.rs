//! `provoke report` on the output of `provoke fuzz`.

use std::collections::BTreeMap;
use std::path::Path;

use regex::Regex;
use serde_json::json;

use super::Exit;
use super::console::{self, Console};
use super::report::list_kept;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::json::FORMAT;
use crate::bundle::family::{self, Family, Member};
use crate::bundle::{Bundle, Destination, Form, Settings, reduce};
use crate::fuzz::summary::{Reported, Summary};
use crate::oracle::Finding;
use crate::oracle::outcome::Outcome;
use crate::run::drive::drive;
use crate::scenario::{Options, Scenario, suggestion};
use crate::store::Store;

pub(super) struct Job<'a> {
    /// The fuzzer's output folder.
    pub dir: &'a Path,
    pub options: Options,
    pub family: Option<&'a str>,
    pub finding: Option<&'a Regex>,
    pub settings: Settings,
    pub out: &'a Destination,
    pub form: Option<Form>,
}

struct Work<'a> {
    job: &'a Job<'a>,
    /// Whether provoke wrote every configuration itself, so that none holds anything of the user's.
    is_whole: bool,
    store: &'a Store,
    console: &'a Console,
    tell: &'a dyn Fn(&str),
}

impl Work<'_> {
    /// The folder may have been moved since the summary was written.
    fn run(&self, reported: &Reported) -> Result<(Outcome, Finding)> {
        let dir = self.job.dir.join("findings").join(reported.scenario.file_name().unwrap_or_default());
        let outcome = drive(&Scenario::load(&dir)?, &self.job.options, self.store, &())?;
        let finding = outcome.main_finding(None).filter(|_| outcome.is_met());
        let finding = finding.ok_or_else(|| Error::input("its scenario does not show it again"))?;
        Ok((outcome, finding))
    }

    /// The first member also becomes the example.
    fn member(&self, reported: &Reported, number: usize, example: &mut Option<Bundle>) -> Result<Member> {
        let Job { settings, out, .. } = self.job;
        let (outcome, finding) = self.run(reported)?;
        if example.is_none() {
            let bundle =
                example.insert(Bundle::make(&outcome, &finding, settings, out, self.store, self.tell)?);
            let kept = if self.is_whole { Vec::new() } else { bundle.reduced.kept.clone() };
            return Member::new(&bundle.outcome, &bundle.finding, &bundle.outcome.scenario.dir, number, kept);
        }
        if self.is_whole {
            let finding = Finding { trigger: reported.finding.trigger.clone(), ..finding };
            return Member::new(&outcome, &finding, &outcome.scenario.dir, number, Vec::new());
        }
        let reduced = reduce(&outcome, &finding, settings.shrink_time, out, self.store, self.tell)?;
        Member::new(&outcome, &reduced.finding, &reduced.scenario.dir, number, reduced.kept.clone())
    }

    fn family(&self, name: &str, all: &[&Reported]) -> Result<Option<Family>> {
        let (mut example, mut members) = (None, Vec::new());
        for (number, reported) in (1..).zip(all) {
            (self.tell)(&format!("{name}, {number} of {}", all.len()));
            match self.member(reported, members.len() + 1, &mut example) {
                Ok(member) => members.push(member),
                Err(error) if error.kind() != ErrorKind::Input => return Err(error),
                Err(error) => {
                    self.console.warn(&format!(
                        "{} is left out: {}",
                        reported.scenario.display(),
                        error.summary()
                    ));
                }
            }
        }
        let trigger = all[0].portrait.family.to_string();
        Ok(example.map(|example| Family { name: name.into(), trigger, example, members }))
    }
}

pub(super) fn main(mut job: Job, console: &Console) -> Result<Exit> {
    let summary = Summary::read(job.dir)?;
    // A local build has no version that a scenario could name.
    for (flag, value) in summary.flags.iter().zip(summary.flags.iter().skip(1)) {
        match &**flag {
            "--provider" => {
                job.options.providers = value.parse().into_iter().chain(job.options.providers).collect()
            }
            "--cli" if job.options.cli.is_none() => job.options.cli = value.parse().ok(),
            _ => {}
        }
    }
    let mut groups = BTreeMap::<_, Vec<&Reported>>::new();
    for reported in summary.families().into_values().flatten() {
        let label = format!("{}: {}", reported.finding.kind, reported.finding.signature);
        if job.finding.is_none_or(|wanted| wanted.is_match(&label)) {
            groups.entry(reported.portrait.family).or_default().push(reported);
        }
    }
    let mut groups = Vec::from_iter(groups.into_iter().map(|(family, members)| (family.name(), members)));
    if let Some(wanted) = job.family {
        if !groups.is_empty() && !groups.iter().any(|(name, _)| name == wanted) {
            return Err(Error::input(format!(
                "{} has no finding of the family {wanted:?}",
                job.dir.display()
            ))
            .remedy(suggestion(wanted, groups.iter().map(|(name, _)| name.as_str()))));
        }
        groups.retain(|(name, _)| name == wanted);
    }
    let (store, status) = (console.store()?, console.status_line());
    let tell = |doing: &str| console::show(&status, doing);
    let has_own_file =
        summary.provider_block || summary.examples || summary.flags.iter().any(|flag| flag == "--openapi");
    let is_whole = summary.whole_provider && !has_own_file;
    let work = Work { job: &job, is_whole, store: &store, console, tell: &tell };
    let families = groups.iter().filter_map(|(name, members)| work.family(name, members).transpose());
    let mut families = families.collect::<Result<Vec<Family>>>()?;
    drop(status);
    let warnings = match &mut families[..] {
        [] => {
            console.print("The folder has no confirmed finding to report, so no bundle is written.\n");
            console.json(&json!({"format": FORMAT, "families": []}));
            return Ok(Exit::Found);
        }
        [only] => Vec::from_iter(only.write(job.out, job.form)?),
        several => family::write_all(several, job.out, job.form)?,
    };
    for warning in &warnings {
        console.warn(warning);
    }
    let mut all = Vec::new();
    for family in &families {
        let own = job.out.of_family(&family.name);
        let (place, mut facts) = (if families.len() == 1 { job.out } else { &own }, family.facts());
        let (report, zip) = (place.report(), place.zip());
        console.print(&format!(
            "{}, {} in all: paste {}, and attach {}\n",
            family.trigger,
            family.members.len(),
            report.display(),
            zip.display()
        ));
        (facts["report"], facts["zip"]) = (json!(report), json!(zip));
        all.push(facts);
    }
    console.json(&json!({"format": FORMAT, "report": job.out.report(), "families": all}));
    let mut kept = Vec::from_iter(families.iter().flat_map(|it| &it.members).flat_map(|it| it.kept.clone()));
    kept.sort();
    kept.dedup();
    list_kept(&kept, console);
    Ok(Exit::Fine)
}
