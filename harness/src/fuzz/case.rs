//! One thing for the fuzzer to try: a program of operations on one resource.

use std::fmt;

use arbitrary::{Arbitrary, Unstructured};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::scenario::{Change, Command, Edit, Fault, ObjectChange};

pub(super) const MOST_PICKS: usize = 8;

/// One thing for the fuzzer to try. Every engine makes these, and one executor runs them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// The name of a target, whose call is made again, or of a subject, whose life is played anew.
    pub(crate) aim: String,
    pub(crate) program: Vec<Operation>,
    /// Choices still to be made from a survey: the aim, then single changes. An engine that knows only numbers
    /// fills in these alone.
    #[serde(skip)]
    pub(crate) picks: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Operation {
    pub verb: Verb,
    /// In force for the call that does the operation's work.
    pub faults: Vec<Fault>,
}

/// Each is what one step of a scenario does to the resource.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Verb {
    /// Makes the target's call again, byte for byte.
    Replay,
    /// Creates the subject with this configuration, or reads it if it is a data source.
    Create(Value),
    Import,
    Update(Value),
    /// Refreshes and plans, which must show no changes.
    Plan,
    /// Refreshes and plans when something has happened since the create.
    PlanAfter(Event),
    Destroy,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Event {
    /// Someone else has set a field of the object.
    Changed {
        path: String,
        value: Value,
    },
    Deleted,
    /// The create was on the release of `--upgrade-from`.
    Upgraded,
    /// There are many resources like it.
    Multiplied,
}

impl Event {
    pub(super) fn outside(&self) -> Option<ObjectChange> {
        match self {
            Self::Changed { path, value } => Some(ObjectChange::Edit(vec![Edit {
                path: path.clone(),
                change: Change::Set(value.clone()),
            }])),
            Self::Deleted => Some(ObjectChange::Delete),
            Self::Upgraded | Self::Multiplied => None,
        }
    }
}

impl Verb {
    pub(super) fn command(&self) -> Command {
        match self {
            Self::Replay | Self::Create(_) | Self::Update(_) => Command::Apply,
            Self::Import => Command::Import,
            Self::Plan | Self::PlanAfter(_) => Command::Plan,
            Self::Destroy => Command::Destroy,
        }
    }

    pub(super) fn config(&self) -> Option<&Value> {
        match self {
            Self::Create(config) | Self::Update(config) => Some(config),
            _ => None,
        }
    }
}

impl Case {
    pub(super) fn new(aim: &str, verbs: impl IntoIterator<Item = Verb>) -> Self {
        let program = verbs.into_iter().map(|verb| Operation { verb, faults: Vec::new() }).collect();
        Self { aim: aim.into(), program, picks: Vec::new() }
    }

    pub(super) fn replay(aim: &str) -> Self {
        Self::new(aim, [Verb::Replay])
    }

    pub(super) fn has(&self, verb: &Verb) -> bool {
        self.program.iter().any(|operation| operation.verb == *verb)
    }

    pub(super) fn event(&self) -> Option<&Event> {
        self.program
            .iter()
            .find_map(|it| if let Verb::PlanAfter(event) = &it.verb { Some(event) } else { None })
    }

    /// The configuration that it creates.
    pub(super) fn create(&self) -> Option<&Value> {
        self.program.first()?.verb.config()
    }

    /// The position of the operation that changes the configuration. An apply after an import may change nothing.
    fn update_position(&self) -> Option<usize> {
        let is_update = |operation: &Operation| match &operation.verb {
            Verb::Update(config) => {
                Some(config) != self.create() || !self.has(&Verb::Import) || !operation.faults.is_empty()
            }
            _ => false,
        };
        self.program.iter().position(is_update)
    }

    /// The configuration that it changes to.
    pub(super) fn update(&self) -> Option<&Value> {
        self.program[self.update_position()?].verb.config()
    }

    pub(super) fn configs_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.program.iter_mut().filter_map(|operation| match &mut operation.verb {
            Verb::Create(config) | Verb::Update(config) => Some(config),
            _ => None,
        })
    }

    /// The position of the operation to which the search gives faults: the one that has some, or else the update,
    /// or else the first.
    pub(super) fn faulted_position(&self) -> usize {
        let faulted = self.program.iter().rposition(|operation| !operation.faults.is_empty());
        faulted.or_else(|| self.update_position()).unwrap_or(0)
    }

    pub(super) fn faults(&self) -> &[Fault] {
        self.program.get(self.faulted_position()).map_or(&[], |operation| &operation.faults)
    }

    pub(super) fn with_faults(self, faults: Vec<Fault>) -> Self {
        let at = self.faulted_position();
        self.with_faults_at(at, faults)
    }

    pub(super) fn with_faults_at(mut self, at: usize, faults: Vec<Fault>) -> Self {
        self.program[at].faults = faults;
        self
    }

    /// Whether it has an error status, which a provider may retry for long, and which leaves no reply to change.
    pub(super) fn has_error_status(&self) -> bool {
        self.faults().iter().any(Fault::refuses)
    }
}

/// A program as a few settings, which is how the corpus keeps it and how a combination varies it. Its
/// operations are in a fixed order: create, import, update, plan and destroy.
#[derive(Debug, Clone, Default)]
pub(super) struct Outline {
    pub faults: Vec<Fault>,
    /// The operation that has the faults, if that is not the update or the create.
    pub faulted: Option<Command>,
    /// Without it, the program is one replay.
    pub create: Option<Value>,
    pub import: bool,
    pub update: Option<Value>,
    pub replan: bool,
    /// What happens before one more plan.
    pub event: Option<Event>,
    pub destroy: bool,
}

impl Outline {
    pub fn of(case: &Case) -> Self {
        Self {
            faults: case.faults().into(),
            faulted: case
                .program
                .get(case.faulted_position())
                .map(|it| it.verb.command())
                .filter(|it| *it != Command::Apply),
            create: case.create().cloned(),
            import: case.has(&Verb::Import),
            update: case.update().cloned(),
            replan: case.has(&Verb::Plan),
            event: case.event().cloned(),
            destroy: case.has(&Verb::Destroy),
        }
    }

    pub fn case(self, aim: &str) -> Case {
        let Some(create) = self.create else { return Case::replay(aim).with_faults(self.faults) };
        let mut verbs = vec![Verb::Create(create.clone())];
        if self.import {
            verbs.push(Verb::Import);
        }
        let faulted = if self.update.is_some() { verbs.len() } else { 0 };
        if self.import || self.update.is_some() {
            verbs.push(Verb::Update(self.update.unwrap_or(create)));
        }
        if self.replan {
            verbs.push(Verb::Plan);
        }
        verbs.extend(self.event.map(Verb::PlanAfter));
        if self.destroy {
            verbs.push(Verb::Destroy);
        }
        let faulted = verbs.iter().position(|verb| Some(verb.command()) == self.faulted).unwrap_or(faulted);
        Case::new(aim, verbs).with_faults_at(faulted, self.faults)
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.aim)?;
        for operation in &self.program {
            match &operation.verb {
                Verb::Replay => {}
                Verb::Create(config) => write!(f, "; create {config}")?,
                Verb::Update(config) => write!(f, "; update {config}")?,
                Verb::PlanAfter(event) => write!(f, "; plan after {}", serde_json::json!(event))?,
                verb => write!(f, "; {}", verb.command())?,
            }
            for fault in &operation.faults {
                write!(f, "; {fault}")?;
            }
        }
        Ok(())
    }
}

impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let mut picks = vec![u8::arbitrary(bytes)?.into()];
        while !bytes.is_empty() && picks.len() <= MOST_PICKS {
            picks.push(u16::arbitrary(bytes)?.into());
        }
        Ok(Self { picks, ..Self::default() })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::scenario::parse_faults;

    #[test]
    fn every_outline_is_a_program_that_gives_the_same_outline() {
        let faults = parse_faults("test", "fault {\noperation = \"x.Get\"\nstatus = 500\n}").unwrap();
        for bits in 0..32 {
            let has = |bit: u32| bits & (1 << bit) != 0;
            let outline = Outline {
                event: None,
                faults: if has(0) { faults.clone() } else { Vec::new() },
                faulted: None,
                create: Some(json!({"n": 1})),
                import: has(1),
                update: has(2).then(|| json!({"n": 2})),
                replan: has(3),
                destroy: has(4),
            };
            let case = outline.clone().case("a");
            assert_eq!(format!("{:?}", Outline::of(&case)), format!("{outline:?}"));
            let faulted = case.program.iter().find(|operation| !operation.faults.is_empty());
            assert_eq!(faulted.is_some_and(|it| matches!(it.verb, Verb::Update(_))), has(0) && has(2));
        }
    }

    #[test]
    fn a_fault_stays_on_an_import_a_plan_or_a_destroy() {
        let faults = parse_faults("test", "fault {\noperation = \"x.Get\"\nreset = true\n}").unwrap();
        let verbs =
            [Verb::Create(json!({})), Verb::Import, Verb::Update(json!({"n": 1})), Verb::Plan, Verb::Destroy];
        for at in 1..verbs.len() {
            let case = Case::new("a", verbs.clone()).with_faults_at(at, faults.clone());
            assert_eq!(Outline::of(&case).case("a"), case);
        }
    }

    #[test]
    fn a_fault_stays_on_an_apply_that_follows_an_import_and_changes_no_setting() {
        let mut case = Case::new("a", [Verb::Create(json!({})), Verb::Import, Verb::Update(json!({}))]);
        case.program[2].faults =
            parse_faults("test", "fault {\noperation = \"x.Put\"\nreset = true\n}").unwrap();
        assert_eq!(Outline::of(&case).case("a"), case);
    }
}
