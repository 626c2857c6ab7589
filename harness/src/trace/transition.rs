//! One operation on one resource. The tap and the fuzzer's executor both record it in this form.
//!
//! Its diagnostics are those of its [`Call`](super::Call), and its exchanges are those that the call spans.

use serde::{Deserialize, Serialize};

use super::value::Packed;

/// A value that the operation does not have is null.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Transition {
    pub config: Packed,
    pub prior: Packed,
    pub planned: Packed,
    pub new: Packed,
    /// The attributes for whose change the provider would replace the resource, such as `rule.mode`.
    pub replacing: Vec<String>,
    /// Whether the provider's SDK is one from which the CLI takes a result that departs from the plan.
    pub is_legacy: bool,
    /// From the prior value to the planned one.
    pub changes: Vec<AttributeChange>,
    /// From the planned value to the new one, where the CLI would reject that.
    pub departures: Vec<AttributeChange>,
    /// If the call got no answer, what is empty, null or unknown in its configuration, such as `ids = [null]`.
    pub oddities: Vec<String>,
    pub secrets: Vec<Secret>,
}

/// A value that the schema marks sensitive, and that the configuration does not also hold in the open.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Secret {
    pub path: String,
    pub text: String,
    /// The attributes of its resource that hold it, and are not marked.
    pub shown_in: Vec<String>,
}

impl Transition {
    pub fn id(&self) -> Option<String> {
        self.prior.id().or_else(|| self.new.id())
    }
}

/// An attribute or a block on which two values disagree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct AttributeChange {
    /// The names on the way to it, such as `rule.mode`.
    pub path: String,
    pub kind: ChangeKind,
    /// What it becomes.
    pub value: Packed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ChangeKind {
    Value,
    /// A list has the same elements in another order.
    Order,
    /// The two agree in all that is known of them.
    Unknown,
    /// Null becomes an empty collection.
    Filled,
}

impl ChangeKind {
    /// Whether it mostly comes of another change. SDKv2 turns null into empty wherever a resource has one.
    pub fn follows_from_others(self) -> bool {
        matches!(self, Self::Unknown | Self::Filled)
    }
}

/// Whether one of two paths is the other or lies within it.
pub(crate) fn overlap(one: &str, other: &str) -> bool {
    one.split('.').zip(other.split('.')).all(|(one, other)| one == other)
}
