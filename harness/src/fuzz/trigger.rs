//! Says what a shrunk case does to the start's configuration, which a run of its scenario cannot know.

use serde_json::Value;

use super::case::{Case, Verb};
use super::survey::Subject;
use crate::oracle::cause::some_of;
use crate::plugin::oddities;
use crate::plugin::schema::Node;

/// `None` if the case has no configuration that differs.
pub(super) fn of_configuration(case: &Case, subject: &Subject) -> Option<String> {
    let create = case.create()?;
    // Shrinking takes out of the start whatever is not needed, so what a create lacks says nothing.
    let at_create = match subject.is_written {
        true => changes(&subject.schema, &subject.config, create, false),
        false => beyond_the_required(&subject.schema, create),
    };
    let mut parts = Vec::new();
    if !at_create.is_empty() {
        parts.push(some_of(&at_create, ", "));
    }
    if case.has(&Verb::Import) {
        parts.push("an import".into());
    }
    if let Some(update) = case.update() {
        let at_update = changes(&subject.schema, create, update, true);
        if !at_update.is_empty() {
            parts.push(format!("an update in which {}", some_of(&at_update, ", ")));
        }
    }
    (!parts.is_empty()).then(|| parts.join(", then "))
}

/// What is odd in a configuration that provoke has made up whole, or else what it sets and need not.
fn beyond_the_required(schema: &Node, config: &Value) -> Vec<String> {
    let odd = oddities::oddities(schema, config);
    let is_required = |name: &str| schema.child(name).is_some_and(|it| it.required && it.leaf.is_some());
    let fields = config.as_object().into_iter().flatten();
    let required =
        fields.filter(|(name, _)| is_required(name)).map(|(name, it)| (name.clone(), it.clone())).collect();
    if odd.is_empty() { changes(schema, &required, config, false) } else { oddities::texts(odd) }
}

fn changes(schema: &Node, before: &Value, after: &Value, with_removals: bool) -> Vec<String> {
    let mut found = Vec::new();
    for child in schema.children.iter() {
        let (name, before, after) = (&child.name, &before[&child.name], &after[&child.name]);
        let mut odd = oddities::of_child(child, after);
        odd.retain(|oddity| !oddities::of_child(child, before).contains(oddity));
        match &child.elements(after)[..] {
            _ if before == after => {}
            _ if child.is_absent(after) && with_removals => found.push(format!("{name} is left out")),
            _ if child.is_absent(after) => {}
            _ if !odd.is_empty() => found.extend(oddities::texts(odd)),
            [only] if child.leaf.is_none() && child.elements(before).len() < 2 => {
                let before = child.elements(before).pop().unwrap_or(&Value::Null);
                found.extend(
                    changes(child, before, only, with_removals).iter().map(|inner| format!("{name}.{inner}")),
                );
            }
            _ if child.is_absent(before) => found.push(format!("{name} is set")),
            _ => found.push(format!("{name} has another value")),
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::plugin::schema::example;

    #[test]
    fn only_what_the_case_adds_or_updates_is_named() {
        let start = json!({"name": "a", "tags": ["t"]});
        let subject = Subject {
            schema: example().into(),
            is_written: true,
            config: start.clone(),
            ..Subject::default()
        };
        let of = |verbs: Vec<Verb>| of_configuration(&Case::new("a", verbs), &subject);
        assert_eq!(of(vec![Verb::Create(json!({"name": "a"}))]), None);
        assert_eq!(of(vec![Verb::Create(json!({"name": "a", "tags": [null]}))]).unwrap(), "tags = [null]");
        let ruled = json!({"name": "a", "rule": [{"mode": "secret"}]});
        assert_eq!(of(vec![Verb::Create(ruled.clone())]).unwrap(), "rule.mode is set");
        assert_eq!(
            of(vec![Verb::Create(start), Verb::Update(ruled)]).unwrap(),
            "an update in which tags is left out, rule.mode is set"
        );
    }
}
