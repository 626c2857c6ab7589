//! Takes the secrets out of a scenario's folder and out of its runs.

use std::fs;
use std::path::Path;

use super::schemas;
use crate::base::error::{Context, Error, Result};
use crate::oracle::outcome::Outcome;
use crate::redact::{Files, Redactor, Sensitive, is_example, leave_out_archives};
use crate::report::text::line;
use crate::scenario::{Scenario, files_under};
use crate::store::Store;

pub(super) struct Secrets {
    pub redactor: Redactor,
    sensitive: Sensitive,
}

fn read_folder(dir: &Path) -> Result<Files> {
    let read = |file| fs::read(dir.join(&file)).map(|bytes| (file, bytes));
    files_under(dir)?
        .into_iter()
        .map(read)
        .collect::<Result<_, _>>()
        .or_machine("cannot read the scenario's copy")
}

impl Secrets {
    /// Learns from a scenario that is saved whole, and from a run of it. It removes the archives that it cannot search.
    pub fn of(scenario: &Scenario, outcome: &Outcome, store: &Store) -> Result<Self> {
        let (mut redactor, mut sensitive) = (Redactor::default(), Sensitive::default());
        for binary in &outcome.trace.binaries {
            sensitive.add_schema(&binary.name, &schemas::of(binary, store));
        }
        let mut files = read_folder(&scenario.dir)?;
        for archive in leave_out_archives(&mut files) {
            fs::remove_file(scenario.dir.join(archive)).or_machine("cannot leave out an archive")?;
        }
        let unread = scenario.unread_files()?;
        files.retain(|file, _| !unread.contains(file) || !is_example(file));
        // The steps that are cut off may name a secret that the files hold too.
        let steps = outcome.scenario.steps.clone();
        redactor.learn_folder(&Scenario { steps, ..scenario.clone() }, &files, &mut sensitive);
        // The run is not part of the bundle, but it shows which of the folder's values are sent as secrets.
        let mut secrets = Self { redactor, sensitive };
        secrets.learn(outcome);
        Ok(secrets)
    }

    pub fn learn(&mut self, outcome: &Outcome) {
        for trace in &outcome.trace.steps {
            for instance in &trace.state {
                self.sensitive.learn_attributes(
                    &instance.resource_type,
                    &instance.attributes,
                    &mut self.redactor,
                );
            }
            for exchange in &trace.traffic.exchanges {
                self.redactor.learn_exchange(exchange);
            }
            self.redactor.learn_text(&trace.debug_log);
        }
    }

    /// The error for a scenario that has lost its finding, perhaps with its secrets.
    pub fn does_not_reproduce(&mut self, why: &str) -> Error {
        let replaced: Vec<String> = self.redactor.replaced().into_iter().map(|it| it.what).collect();
        let why = line(&self.redactor.text(why), 600);
        let error = Error::input(format!(
            "no bundle is written, because its scenario does not show the finding again: {why}"
        ));
        let chance = "a finding that comes and goes needs more --runs, or --shrink-time 0s";
        match &replaced[..] {
            [] => error.remedy(chance),
            _ => error.remedy(format!(
                "redaction replaced {}: if the finding needs one of these values, give it under a name that is not \
                 sensitive; {chance}",
                line(&replaced.join(", "), 600)
            )),
        }
    }

    /// Rewrites a folder of provoke's own.
    pub fn scrub_folder(&mut self, dir: &Path) -> Result<()> {
        read_folder(dir)?.iter().try_for_each(|(file, bytes)| {
            fs::write(dir.join(file), self.redactor.file(file, bytes))
                .or_machine(format!("cannot redact {}", file.display()))
        })
    }

    /// Covers all of a run that a bundle shows. That is done before any text is escaped or cut.
    pub fn scrub(&mut self, outcome: &mut Outcome) {
        let mut texts: Vec<&mut String> = Vec::new();
        for trace in &mut outcome.trace.steps {
            for exchange in &mut trace.traffic.exchanges {
                self.redactor.exchange(exchange);
            }
            texts.extend([&mut trace.output, &mut trace.debug_log]);
            texts.extend(&mut trace.races);
            for drift in &mut trace.drifts {
                texts.push(&mut drift.key);
                texts.extend(drift.fields.iter_mut().map(|field| &mut field.path));
            }
            texts.extend(trace.deaths.iter_mut().map(|death| &mut death.stderr));
            texts.extend(trace.stop.iter_mut().flat_map(|stop| &mut stop.cli_dump));
        }
        for verdict in &mut outcome.verdicts {
            texts.extend(&mut verdict.errors);
            for finding in verdict.findings.iter_mut().chain(&mut verdict.notes) {
                texts.extend(
                    finding.evidence.iter_mut().chain(&mut finding.location).chain(&mut finding.excuse),
                );
                texts.extend([&mut finding.signature, &mut finding.site, &mut finding.trigger]);
            }
        }
        for text in texts {
            *text = self.redactor.text(text);
        }
    }
}
