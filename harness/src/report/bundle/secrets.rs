//! Takes the secrets out of a scenario's folder and out of its runs.

use std::fs;
use std::path::Path;

use super::sensitive::Sensitive;
use crate::error::{Context, Result};
use crate::oracle::outcome::Outcome;
use crate::plugin::Memory;
use crate::plugin::protocol::SCHEMA;
use crate::redact::Redactor;
use crate::scenario::{Scenario, read_text};
use crate::shrink::{files_under, is_configuration};
use crate::store::Store;

pub(super) struct Secrets {
    pub redactor: Redactor,
    sensitive: Sensitive,
}

impl Secrets {
    /// Learns from a scenario that is saved whole, and from a run of it.
    pub fn of(scenario: &Scenario, outcome: &Outcome, store: &Store) -> Result<Self> {
        let (mut redactor, mut sensitive) = (Redactor::default(), Sensitive::default());
        std::env::home_dir().inspect(|home| redactor.learn_home(home));
        for binary in &outcome.trace.binaries {
            let memory = Memory(store.cache_dir().join("schemas").join(&binary.sha256));
            sensitive.add_schema(&binary.name, &memory.get(SCHEMA).unwrap_or_default());
        }
        let files = files_under(&scenario.dir)?;
        let texts: Vec<_> =
            files.iter().filter_map(|file| Some((file, read_text(&scenario.dir.join(file)).ok()?))).collect();
        let is_read_by_cli = |file: &Path| {
            let mut named = scenario.steps.iter().flat_map(|step| &step.var_files).chain(&scenario.state);
            is_configuration(file)
                || file.to_string_lossy().contains(".tfvars")
                || named.any(|it| it.ends_with(file))
        };
        loop {
            let known = sensitive.variables.len();
            let read = texts.iter().filter(|(file, _)| is_read_by_cli(file));
            read.for_each(|(_, text)| sensitive.learn_file(text, &mut redactor));
            if sensitive.variables.len() == known {
                break;
            }
        }
        for step in &outcome.scenario.steps {
            step.variables
                .iter()
                .for_each(|(name, value)| sensitive.learn_variable(name, value, &mut redactor));
            for (name, value) in &step.env {
                let name = name.strip_prefix("TF_VAR_").unwrap_or(name);
                sensitive.learn_variable(name, &value.as_str().into(), &mut redactor);
            }
        }
        texts.iter().for_each(|(_, text)| redactor.learn_text(text));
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
            trace.traffic.exchanges.iter().for_each(|exchange| self.redactor.learn_exchange(exchange));
            self.redactor.learn_text(&trace.debug_log);
        }
    }

    /// Rewrites a folder of provoke's own.
    pub fn scrub_folder(&mut self, dir: &Path) -> Result<()> {
        for path in files_under(dir)?.iter().map(|file| dir.join(file)) {
            let failed = format!("cannot redact {}", path.display());
            let mut bytes = fs::read(&path).or_machine(&failed)?;
            // A secret in UTF-16 would go unseen.
            if bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]) {
                bytes = read_text(&path).map_or(bytes, String::into_bytes);
            }
            fs::write(&path, self.redactor.bytes(&bytes)).or_machine(&failed)?;
        }
        Ok(())
    }

    /// Covers all of a run that a bundle shows. That is done before any text is escaped or cut.
    pub fn scrub(&mut self, outcome: &mut Outcome) {
        let mut texts: Vec<&mut String> = Vec::new();
        for trace in &mut outcome.trace.steps {
            trace.traffic.exchanges.iter_mut().for_each(|exchange| self.redactor.exchange(exchange));
            texts.extend([&mut trace.output, &mut trace.debug_log]);
            texts.extend(trace.deaths.iter_mut().map(|death| &mut death.stderr));
            texts.extend(trace.stop.iter_mut().flat_map(|stop| &mut stop.cli_dump));
        }
        for verdict in &mut outcome.verdicts {
            texts.extend(&mut verdict.errors);
            for finding in verdict.findings.iter_mut().chain(&mut verdict.notes) {
                texts.extend(finding.evidence.iter_mut().chain(&mut finding.location));
                texts.push(&mut finding.signature);
            }
        }
        texts.into_iter().for_each(|text| *text = self.redactor.text(text));
    }
}
