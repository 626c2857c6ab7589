//! The few lines of HCL that cause a finding. They go into the summary and the page, which are passed around, so
//! they hold none of the values in the user's own folder.

use serde_json::Value;

use super::case::Case;
use super::config::render;
use super::survey::Subject;
use super::whole::LABEL;
use crate::scenario::Fault;

const HIDDEN: &str = "…";

pub(super) fn of(case: &Case, subject: Option<&Subject>) -> String {
    let configuration = subject.zip(case.create()).map(|(subject, before)| {
        let mut own = Vec::new();
        collect_texts(&subject.config, &mut own);
        let shown = |config: &Value| {
            let after = case.update().unwrap_or(before);
            let is_changed =
                |name: &str| before[name] != subject.config[name] || after[name] != subject.config[name];
            let changed = config.as_object().into_iter().flatten().filter(|(name, _)| is_changed(name));
            changed.map(|(name, value)| (name.clone(), without(value, &own))).collect::<Value>()
        };
        let lines = render::body(&subject.schema, &shown(before), &shown(case.update().unwrap_or(before)));
        let mode = if subject.is_data() { "data" } else { "resource" };
        let rest = subject.is_written.then(|| "# With what it requires from your configuration.".to_string());
        let head = format!("{mode} \"{}\" \"{LABEL}\"", subject.resource_type);
        render::block(&head, rest.into_iter().chain(lines).collect()).join("\n") + "\n"
    });
    Vec::from_iter(configuration.into_iter().chain(case.faults().iter().map(Fault::to_hcl))).join("\n")
}

fn collect_texts<'a>(value: &'a Value, texts: &mut Vec<&'a str>) {
    match value {
        Value::String(text) if !text.is_empty() => texts.push(text),
        Value::Array(items) => items.iter().for_each(|item| collect_texts(item, texts)),
        Value::Object(fields) => fields.values().for_each(|field| collect_texts(field, texts)),
        _ => {}
    }
}

fn without(value: &Value, texts: &[&str]) -> Value {
    match value {
        Value::String(text) if texts.contains(&text.as_str()) => HIDDEN.into(),
        Value::Array(items) => items.iter().map(|item| without(item, texts)).collect(),
        Value::Object(fields) => fields.iter().map(|(name, it)| (name.clone(), without(it, texts))).collect(),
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
    }
}
