//! Findings with one shape of trigger are one family, and usually take one kind of fix.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::case::{Case, Event, Verb};
use super::survey::Subject;
use crate::oracle::Finding;
use crate::plugin::oddities::{Shape, oddities};
use crate::scenario::{Change, Fault, Kind};
use crate::trace::Lapse;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Family {
    PlainConfiguration,
    EmptyBlock,
    EmptyValue,
    NullElement,
    EmptyElement,
    UnknownValue,
    Update,
    Import,
    Upgrade,
    OutsideChange,
    LostUpdate,
    SensitiveValue,
    ManyResources,
    /// A diff or an inconsistent result. They are many, and seldom as urgent as a crash.
    Diff,
    FailedRequest,
    LostReply,
    StaleRead,
    MissingField,
    ChangedReply,
    /// That of a finding which was stored without one, or with one that a later provoke has added.
    #[default]
    #[serde(other)]
    Other,
}

impl Family {
    pub(super) fn of(finding: &Finding, case: &Case, subject: Option<&Subject>) -> Self {
        if let Some(family) = case.faults().iter().map(Self::of_fault).max() {
            return family;
        }
        match (finding.kind, case.event()) {
            (Kind::PerpetualDiff | Kind::Inconsistent, _) => return Self::Diff,
            (Kind::LostUpdate, _) => return Self::LostUpdate,
            (Kind::Leak, _) => return Self::SensitiveValue,
            (Kind::UpgradeDiff, _) | (_, Some(Event::Upgraded)) => return Self::Upgrade,
            (Kind::MissedDrift, _) | (_, Some(Event::Changed { .. } | Event::Deleted)) => {
                return Self::OutsideChange;
            }
            (_, Some(Event::Multiplied)) => return Self::ManyResources,
            _ => {}
        }
        let shapes =
            subject.zip(case.update().or(case.create())).into_iter().flat_map(|(subject, config)| {
                let usual = oddities(&subject.schema, &subject.config);
                oddities(&subject.schema, config).into_iter().filter(move |it| !usual.contains(it))
            });
        // An empty block may be there only because it is required.
        match shapes.map(|oddity| oddity.shape).min_by_key(|shape| (*shape == Shape::EmptyBlock, *shape)) {
            Some(Shape::EmptyBlock) => Self::EmptyBlock,
            Some(Shape::NullElement) => Self::NullElement,
            Some(Shape::EmptyElement) => Self::EmptyElement,
            Some(Shape::EmptyValue) => Self::EmptyValue,
            Some(Shape::Unknown) => Self::UnknownValue,
            None if case.update().is_some() => Self::Update,
            None if case.has(&Verb::Import) => Self::Import,
            None => Self::PlainConfiguration,
        }
    }

    /// As the summary spells it, such as `empty-block`.
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }

    fn of_fault(Fault { effect, .. }: &Fault) -> Self {
        match () {
            () if effect.lapse == Some(Lapse::Stale) => Self::StaleRead,
            () if effect.lapse.is_some() => Self::LostReply,
            () if effect.body.is_some() && effect.status.is_none() => Self::ChangedReply,
            () if effect.edits.is_empty() => Self::FailedRequest,
            () if effect.edits.iter().any(|edit| matches!(edit.change, Change::Set(_))) => Self::ChangedReply,
            () => Self::MissingField,
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PlainConfiguration => "a configuration with ordinary values",
            Self::EmptyBlock => "an empty block",
            Self::EmptyValue => "an empty string, list or map",
            Self::NullElement => "a null in a list or map",
            Self::EmptyElement => "an empty string in a list or map",
            Self::UnknownValue => "a value that is unknown until apply",
            Self::Update => "an update",
            Self::Import => "an import",
            Self::Upgrade => "an upgrade of the provider",
            Self::OutsideChange => "a change or a delete by someone else",
            Self::LostUpdate => "an update that is never sent",
            Self::SensitiveValue => "a sensitive value",
            Self::ManyResources => "many resources of one type",
            Self::LostReply => "a write that is carried out, and whose reply is lost",
            Self::StaleRead => "a read that does not see the write before it",
            Self::Diff => "a diff, or an inconsistent result",
            Self::FailedRequest => "a request that fails",
            Self::MissingField => "a reply with a field that is missing, null or empty",
            Self::ChangedReply => "a reply with another value",
            Self::Other => "other triggers",
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::fuzz::case_result::Symptom;
    use crate::plugin::schema::example;
    use crate::scenario::parse_faults;

    #[test]
    fn the_family_is_that_of_the_fault_or_else_of_what_the_case_makes_odd() {
        let subject = Subject { schema: example().into(), config: json!({"name": ""}), ..Subject::default() };
        let of = |case: &Case| Family::of(&Symptom::example(Kind::Panic).finding, case, Some(&subject));
        let create = |config: Value| Case::new("a", [Verb::Create(config)]);
        assert_eq!(of(&create(json!({"name": ""}))), Family::PlainConfiguration);
        assert_eq!(of(&create(json!({"name": "", "rule": [{}]}))), Family::EmptyBlock);
        assert_eq!(of(&create(json!({"tags": [null], "rule": [{}]}))), Family::NullElement);
        for (effect, family) in
            [("status = 500", Family::FailedRequest), ("null = \"$.a\"", Family::MissingField)]
        {
            let faults =
                parse_faults("test", &format!("fault {{\noperation = \"x.Get\"\n{effect}\n}}")).unwrap();
            assert_eq!(of(&create(json!({"rule": [{}]})).with_faults(faults)), family);
        }
    }
}
