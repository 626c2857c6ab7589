//! What the plan that the CLI prints says of a resource. It has the last word on whether something changes, since
//! the CLI applies `ignore_changes` after the provider has answered, and only it knows which values to hide.

use crate::trace::PlannedChange;
use crate::trace::transition::{AttributeChange, ChangeKind, Transition};

const FORCES: &str = "# forces replacement";

impl PlannedChange {
    pub(super) fn is_create_or_delete(&self) -> bool {
        self.action.starts_with("will be created") || self.action.starts_with("will be destroyed")
    }

    pub(super) fn is_triggered_by_another(&self) -> bool {
        self.action.contains("replace_triggered_by")
    }

    /// The line that shows why a replacement is needed comes first.
    pub(super) fn line_for(&self, path: &str) -> Option<&String> {
        let lines = self.lines.iter().filter(|(other, _)| other == path).map(|(_, line)| line);
        lines.min_by_key(|line| !line.ends_with(FORCES))
    }

    /// Stands in for the transition where there is none: under `--plain`, and for the CLI's own resources.
    pub(super) fn as_transition(&self) -> Transition {
        let mut transition = Transition::default();
        for (path, line) in &self.lines {
            let is_within = |outer: &String| path == outer || path.starts_with(&format!("{outer}."));
            let kind = if line.contains("(known after apply)") || self.unknown.iter().any(is_within) {
                ChangeKind::Unknown
            } else if line.ends_with("= {}") || line.ends_with("= []") {
                ChangeKind::Filled
            } else {
                ChangeKind::Value
            };
            transition.changes.push(AttributeChange { path: path.clone(), kind, value: Default::default() });
            if line.ends_with(FORCES) {
                transition.replacing.push(path.clone());
            }
        }
        transition
    }
}
