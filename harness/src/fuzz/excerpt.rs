//! The few lines of HCL that cause a finding. They go into the summary and the page, which are passed around, so
//! they hold none of the strings in the user's own folder.

use serde_json::Value;

use super::case::{Case, Event};
use super::survey::Subject;
use super::whole::LABEL;
use crate::plugin::render;
use crate::scenario::{Change, Fault, Outside};

const HIDDEN: &str = "…";

pub(super) fn of(case: &Case, subject: Option<&Subject>) -> String {
    // A folder's strings come back in replies, and an earlier run's case may hold some that the folder no longer has.
    let is_private = subject.is_none_or(|subject| subject.is_written);
    let hidden = |value: &Value| if is_private { without_texts(value) } else { value.clone() };
    let configuration = subject.zip(case.create()).map(|(subject, before)| {
        let after = case.update().unwrap_or(before);
        let is_changed =
            |name: &str| before[name] != subject.config[name] || after[name] != subject.config[name];
        let shown = |config: &Value| {
            let changed = config.as_object().into_iter().flatten().filter(|(name, _)| is_changed(name));
            changed.map(|(name, value)| (name.clone(), hidden(value))).collect::<Value>()
        };
        let lines = render::body(&subject.schema, &shown(before), &shown(after));
        let mode = if subject.is_data() { "data" } else { "resource" };
        let rest = subject.is_written.then(|| "# With what it requires from your configuration.".to_string());
        let head = format!("{mode} \"{}\" \"{LABEL}\"", subject.resource_type);
        render::block(&head, rest.into_iter().chain(lines).collect()).join("\n") + "\n"
    });
    let mut faults = case.faults().to_vec();
    for edit in faults.iter_mut().flat_map(|fault| &mut fault.effect.edits) {
        if let Change::Set(value) = &mut edit.change {
            *value = hidden(value);
        }
    }
    let outside = subject.zip(case.event()).and_then(|(subject, event)| {
        let event = match event {
            Event::Changed { path, value } => &Event::Changed { path: path.clone(), value: hidden(value) },
            other => other,
        };
        Some(
            Outside::Object {
                resource: format!("{}.{LABEL}", subject.resource_type),
                change: event.outside()?,
            }
            .to_hcl(),
        )
    });
    Vec::from_iter(configuration.into_iter().chain(outside).chain(faults.iter().map(Fault::to_hcl)))
        .join("\n")
}

fn without_texts(value: &Value) -> Value {
    match value {
        Value::String(text) if !text.is_empty() => HIDDEN.into(),
        Value::Array(items) => items.iter().map(without_texts).collect(),
        Value::Object(fields) => fields.iter().map(|(name, it)| (name.clone(), without_texts(it))).collect(),
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fuzz::case::Verb;
    use crate::plugin::schema::example;

    #[test]
    fn it_has_what_the_case_changes_and_no_string_of_the_users() {
        let config = json!({"name": "secret", "rule": [{"mode": "secret too"}]});
        let subject = Subject {
            resource_type: "a_b".into(),
            schema: example().into(),
            is_written: true,
            config,
            ..Subject::default()
        };
        let case = Case::new(
            "a",
            [Verb::Create(json!({"name": "secret", "rule": [{"mode": "secret too", "zone": ""}]}))],
        );
        let expected = "resource \"a_b\" \"main\" {\n  # With what it requires from your configuration.\n  rule {\n    \
                        mode = \"…\"\n    zone = \"\"\n  }\n}\n";
        assert_eq!(of(&case, Some(&subject)), expected);
        let before_a_rotation = Case::new("a", [Verb::Create(json!({"name": "Zq1"}))]);
        assert!(of(&before_a_rotation, Some(&subject)).contains("name = \"…\""));
    }

    #[test]
    fn a_fault_has_no_string_of_a_reply() {
        let fault = "fault {\noperation = \"x.Get\"\nset = { \"$.env\" = [{ value = \"Zq1\" }] }\n}";
        let text =
            of(&Case::replay("a").with_faults(crate::scenario::parse_faults("test", fault).unwrap()), None);
        assert!(text.contains("$.env") && !text.contains("Zq"), "{text}");
    }
}
