//! Writes a case as a scenario.

use std::path::Path;

use super::case::{Case, Event, Verb};
use super::case_result::Symptom;
use super::copies::{COPIES, renamed};
use super::survey::{Subject, Survey, Target};
use super::worker::{REAL_TIME, SLOW_FACTOR};
use super::{sources, start_findings, trigger, whole};
use crate::base::error::{Context, Result};
use crate::cloud::model::learnt::{self, Learnt};
use crate::oracle::Finding;
use crate::plugin::render::{self, VARIABLE};
use crate::run::Job;
use crate::scenario::{
    Cli, CliName, Command, Fault, Kind, Outside, Provider, Scenario, Step, Target as About, copy_folder,
    hcl_value,
};

/// The folder of the second configuration, for a resource in a module, which no variable reaches.
const CHANGED_CONFIG: &str = "changed";
const SHAPES: &str = "shapes.json";

/// The ways to write a case, from the one that reads best to the one that is most like the case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// Without the resources that are not needed, and with faults that are in force all through the step.
    Bare,
    /// Its faults let the step's earlier requests through.
    Pruned,
    /// With every resource, and faults that name their paths.
    Exact,
}

pub(super) struct Draft<'a> {
    pub job: &'a Job,
    pub survey: &'a Survey,
    pub case: &'a Case,
    pub symptom: &'a Symptom,
}

impl Draft<'_> {
    /// Writes the scenario, with no `expect` yet, into the empty folder `dir`. `None` if it cannot be written.
    pub fn write(&self, style: Style, dir: &Path) -> Result<Option<Scenario>> {
        let mut scenario = self.pinned();
        scenario.save(dir)?;
        // A module that nothing calls may have a resource of the subject's name.
        Scenario { dir: dir.into(), ..scenario.clone() }.remove_unread_files()?;
        let subject = self.survey.subject(&self.case.aim);
        if let Some(subject) = subject.filter(|subject| !subject.is_written) {
            whole::write(dir, &self.job.providers[0].source, &self.survey.provider_settings, subject)?;
            self.add_guesses(&mut scenario, dir)?;
        }
        let name = subject.map_or(&self.case.aim, |subject| &subject.target);
        let target = self.survey.targets.iter().find(|target| target.name == *name);
        let whole_step = start_findings::step_of(self.case)
            .and_then(|name| self.survey.steps.iter().position(|step| step.name == name));
        let Some(index) = subject.map(|it| it.step).or(target.map(|it| it.step)).or(whole_step) else {
            return Ok(None);
        };
        let changes_state = |step: &&Step| {
            matches!(step.command, Command::Apply | Command::Destroy)
                || step.config.is_some()
                || !step.outside.is_empty()
        };
        scenario.steps = self.survey.steps[..index].iter().filter(changes_state).cloned().collect();
        let mut step = self.survey.steps[index].clone();
        let config = scenario.steps.iter().chain([&step]).filter_map(|step| step.config.as_ref()).next_back();
        let config = config.map_or(dir.into(), |config| dir.join(config));
        let names_resources =
            scenario.steps.iter().chain([&step]).any(|it| !it.targets.is_empty() || !it.replace.is_empty());
        // Only the call that creates or reads is a target, and so has requests before it that are known.
        let counted = target.filter(|_| self.case.faulted_position() == 0);
        let faults = self.case.faults().iter().map(|fault| in_step(fault, counted, style)).collect();
        let wanted = match (subject, self.case.create()) {
            (Some(subject), Some(before)) => {
                let count = (self.event() == Some(&Event::Multiplied)).then_some(COPIES);
                let numbered = |name: &str| {
                    let quoted = hcl_value(&format!("{name}-").into());
                    render::expression_of(format!("{}${{count.index}}\"", &quoted[..quoted.len() - 1]))
                };
                let before = &if count.is_some() { renamed(before, &numbered) } else { before.clone() };
                let after = self.case.update().unwrap_or(before);
                let in_module = subject.name.starts_with("module.") && before != after;
                if in_module {
                    copy_folder(&config, &dir.join(CHANGED_CONFIG))?;
                    sources::configure(&dir.join(CHANGED_CONFIG), subject, after, after, None)?;
                }
                if !sources::configure(
                    &config,
                    subject,
                    before,
                    if in_module { before } else { after },
                    count,
                )? {
                    return Ok(None);
                }
                scenario.steps.extend(self.lifecycle(subject, step, faults, in_module));
                Some(sources::reference_of(subject)).filter(|_| !subject.name.starts_with("module."))
            }
            _ => {
                step.faults = faults;
                self.fit_to_finding(&mut step, target);
                scenario.steps.push(step);
                target.and_then(|target| target.reference.clone())
            }
        };
        if let (Some(Event::Upgraded), [earlier @ .., _]) = (self.event(), &mut scenario.steps[..]) {
            for step in earlier {
                step.versions.extend(self.job.upgrade_from.clone());
            }
        }
        if let Some(wanted) = wanted.filter(|_| style != Style::Exact && !names_resources) {
            sources::prune(&config, &wanted)?;
        }
        if let (Kind::Stall, Some(last)) = (self.symptom.finding.kind, scenario.steps.last_mut()) {
            last.budget.stop_after_real_time = Some(2 * REAL_TIME);
        }
        let scenario = Scenario { dir: dir.into(), name: dir.display().to_string(), ..scenario };
        scenario.remove_unread_files()?;
        Ok(Some(scenario))
    }

    /// Turns conventions off if the case does without them, and otherwise writes what is known of its operations.
    fn add_guesses(&self, scenario: &mut Scenario, dir: &Path) -> Result<()> {
        let mut known = self.survey.guessed_at_start.clone();
        known.extend(self.symptom.guessed.clone());
        scenario.conventions = !known.is_empty();
        known.retain(|_, it| **it != Learnt::default());
        if !known.is_empty() {
            std::fs::write(dir.join(SHAPES), learnt::to_text(known)).or_machine("cannot write a scenario")?;
            scenario.shapes = Some(SHAPES.into());
        }
        Ok(())
    }

    /// That of the case, unless the finding came before it.
    fn event(&self) -> Option<&Event> {
        self.case.event().filter(|_| self.symptom.operation > 0)
    }

    /// The scenario that was fuzzed, with the versions that ran.
    fn pinned(&self) -> Scenario {
        let Job { scenario, cli, providers, .. } = self.job;
        let version = |binary: &crate::trace::Binary| {
            Some(binary.version.clone()).filter(|it| !it.starts_with("0.0.0"))
        };
        let providers = providers.iter().filter_map(|provider| {
            let stated = || {
                scenario.providers.iter().find(|it| it.source == provider.source).map(|it| it.version.clone())
            };
            Some(Provider {
                source: provider.source.clone(),
                version: version(&provider.binary).or_else(stated)?,
                fixed_in: None,
            })
        });
        Scenario {
            title: "A finding".into(),
            report: None,
            nightly: false,
            scale: None,
            cli: CliName::parse(&cli.name).map(|name| Cli { name, version: version(cli), fixed_in: None }),
            providers: providers.collect(),
            ..scenario.clone()
        }
    }

    fn fit_to_finding(&self, step: &mut Step, target: Option<&Target>) {
        match (self.symptom.finding.kind, target) {
            // A plan writes no state, and so loses nothing.
            (Kind::StateMismatch, Some(_)) if step.command == Command::Plan => {
                (step.command, step.name) = (Command::Refresh, format!("{} (refresh)", step.name));
            }
            (Kind::SlowPath, Some(target)) => {
                let healthy = self.survey.requests[target.step];
                step.budget.requests =
                    Some((healthy + (SLOW_FACTOR - 1) * target.exchanges.len() - 1) as u64);
            }
            _ => {}
        }
    }

    /// A step for each operation, up to the one in which the finding came.
    fn lifecycle(&self, subject: &Subject, create: Step, faults: Vec<Fault>, in_module: bool) -> Vec<Step> {
        let mut steps = vec![create];
        for operation in self.case.program.iter().take(self.symptom.operation + 1).skip(1) {
            let Step { variables, var_files, env, targets, .. } = steps[steps.len() - 1].clone();
            let command = operation.verb.command();
            let mut name = if command == Command::Apply { "change".into() } else { command.to_string() };
            if self.survey.steps[..=subject.step].iter().any(|step| step.name == name) {
                name += " again";
            }
            let mut step = Step { name, command, variables, var_files, env, targets, ..Step::default() };
            match &operation.verb {
                Verb::Import => (step.address, step.targets) = (Some(subject.name.clone()), Vec::new()),
                Verb::Update(_) if in_module => step.config = Some(CHANGED_CONFIG.into()),
                Verb::Update(config) if Some(config) != self.case.create() => {
                    step.variables.insert(VARIABLE.into(), true.into());
                }
                Verb::PlanAfter(event) => {
                    let resource = subject.name.clone();
                    step.outside.extend(event.outside().map(|change| Outside::Object { resource, change }));
                }
                _ => {}
            }
            step.budget.requests = self.symptom.most_requests.filter(|_| !operation.faults.is_empty());
            steps.push(step);
        }
        if let Some(faulted) = steps.get_mut(self.case.faulted_position()) {
            // The faults count the requests of the delete, and not those of a refresh before it.
            faulted.skip_refresh |= faulted.command == Command::Destroy && !faults.is_empty();
            faulted.faults = faults;
        }
        steps
    }

    /// The finding, with what the case does to the configuration in its trigger.
    pub fn with_trigger(&self, finding: &Finding) -> Finding {
        // Such a finding names its attribute itself.
        let has_own = finding.kind.needs_format_2() || self.event().is_some();
        let subject = self.survey.subject(&self.case.aim).filter(|_| !has_own);
        // Only the search has tried which field a derived reply must lack.
        let is_thin = !self.symptom.fillings.is_empty();
        let of_reply = if is_thin { &self.symptom.finding.trigger } else { &finding.trigger };
        let trigger = match subject.and_then(|subject| trigger::of_configuration(self.case, subject)) {
            Some(changes) if self.case.faults().is_empty() && !is_thin => changes,
            Some(changes) => format!("{of_reply}, after {changes}"),
            None => of_reply.clone(),
        };
        Finding { trigger, ..finding.clone() }
    }
}

/// A fault that counts within one call, as one that counts within that call's step.
fn in_step(fault: &Fault, target: Option<&Target>, style: Style) -> Fault {
    let is_about = |seen: &&super::survey::RecordedExchange| fault.target == seen.target();
    let Some(seen) = target.into_iter().flat_map(|target| &target.exchanges).find(is_about) else {
        return fault.clone();
    };
    let is_lasting = fault.after == 0 && fault.times.is_none();
    let after = if style == Style::Bare && is_lasting { 0 } else { fault.after + seen.earlier };
    let one_path =
        target.into_iter().flat_map(|it| &it.exchanges).filter(is_about).all(|other| other.path == seen.path);
    let target = match style {
        Style::Exact if one_path && seen.path != "/" => {
            About::Request { method: seen.method.clone(), path: seen.path.clone() }
        }
        _ => fault.target.clone(),
    };
    Fault { target, after, ..fault.clone() }
}
