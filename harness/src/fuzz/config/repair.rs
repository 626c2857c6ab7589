//! From a refused configuration to others that may get through.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::guesses::{Guesses, stem};
use super::tree::{get, with};
use crate::fuzz::case_result::ProviderError;
use crate::plugin::schema::Node;

/// How many values are tried for an attribute that is blamed, and for one that is added.
const BLAMED_VALUES: usize = 6;
const ADDED_VALUES: usize = 3;

/// What each kind of move costs, before its distance from the focus is added. The cheapest is tried first.
const CHANGE_BLAMED: usize = 0;
const ADD_OR_DROP_NAMED: usize = 1;
const FILL_BLAMED_BLOCK: usize = 2;
const DROP_UNNAMED: usize = 5;
const CHANGE_FOCUS: usize = 6;
const CHANGE_SUSPECT: usize = 12;
const ADD_INNER_BLOCK: usize = 14;
const ADD_INNER_VALUE: usize = 16;
const ADD_SIBLING: usize = 22;

/// An attempt to set the attribute or block at `focus`.
pub(super) struct Attempt<'a> {
    pub schema: &'a Node,
    pub guesses: &'a Guesses,
    /// The user's own configuration, which is known to work.
    pub base: &'a Value,
    pub focus: &'a [String],
}

/// A refusal without the documents that it quotes, whose keys would count as mentions.
fn without_documents(text: &str) -> Cow<'_, str> {
    static DOCUMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"value: [\w.&*\[\]]*[{\[].*?[}\]]: ").expect("valid"));
    DOCUMENT.replace_all(text, "value: ")
}

/// A refusal without the values in it, so that two of the same kind are equal.
pub(super) fn gist(errors: &[ProviderError]) -> String {
    static VALUES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""[^"]*"|(?:got:? |\()\S+|\d+"#).expect("valid"));
    let plain =
        |refusal: &ProviderError| VALUES.replace_all(&without_documents(&refusal.text), "").into_owned();
    Vec::from_iter(errors.iter().map(plain).collect::<BTreeSet<_>>()).concat()
}

/// What the errors say from where they first name an attribute, or all of it if they do not.
fn about<'a>(name: &str, text: &'a str) -> &'a str {
    let word = name.rsplit('_').next().unwrap_or(name);
    let start = text.to_ascii_lowercase().find(&format!("{word}:")).unwrap_or(0);
    &text[start..]
}

/// The stems of the words in the errors, and of each two in a row.
fn mentions(errors: &[ProviderError]) -> BTreeSet<String> {
    let mut stems = BTreeSet::new();
    for refusal in errors {
        let text = without_documents(&refusal.text);
        let words: Vec<&str> =
            text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty()).collect();
        stems.extend(
            words.iter().map(|word| stem(word)).chain(words.windows(2).map(|pair| stem(&pair.concat()))),
        );
        stems.extend(refusal.attribute.last().map(|name| stem(name)));
    }
    stems
}

impl Attempt<'_> {
    /// The blocks of `config` in which the fault may lie, nearest to the focus first.
    fn scopes(&self, config: &Value) -> Vec<Vec<String>> {
        let mut within = vec![self.focus.to_vec()];
        let mut next = 0;
        while let Some(path) = within.get(next).cloned() {
            within.extend(
                self.children(&path)
                    .filter(|(path, _)| get(self.schema, config, path).is_some())
                    .map(|(path, _)| path),
            );
            next += 1;
        }
        let around = (0..self.focus.len()).rev().map(|depth| self.focus[..depth].to_vec());
        within.into_iter().rev().chain(around).collect()
    }

    fn children(&self, path: &[String]) -> impl Iterator<Item = (Vec<String>, &Node)> + use<'_> {
        let path = path.to_vec();
        let settable = self.schema.at(&path).into_iter().flat_map(Node::settable);
        settable.map(move |child| ([&path[..], std::slice::from_ref(&child.name)].concat(), child))
    }

    /// The next configurations to try, likeliest first.
    pub fn moves(&self, config: &Value, errors: &[ProviderError]) -> Vec<Value> {
        static CONFLICT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)conflict|only one|more than|can ?not|can't|may not|must not|forbidden|not allowed|exclusive|both").expect("valid")
        });
        let text = errors.iter().map(|refusal| refusal.text.as_str()).collect::<Vec<_>>().join("\n");
        let (mentioned, conflicts) = (mentions(errors), CONFLICT.is_match(&text));
        let (mut ranked, is_start) = (Vec::<(usize, Value)>::new(), self.focus.is_empty());
        // A server lists all that is missing, and wants all of it.
        let (mut completed, mut added) = (config.clone(), BTreeSet::new());
        for (distance, scope) in self.scopes(config).iter().enumerate() {
            let is_near = scope.len() + 1 >= self.focus.len();
            let is_blamed_and_empty = is_start
                && scope.last().is_some_and(|name| mentioned.contains(&stem(name)))
                && self.children(scope).all(|(path, _)| get(self.schema, config, &path).is_none());
            for (path, node) in self.children(scope) {
                let held = get(self.schema, config, &path);
                let is_ours = held.is_some() && held != get(self.schema, self.base, &path);
                let is_named = mentioned.contains(&stem(&node.name));
                let parent = scope.last().map_or("", String::as_str);
                // Later values of one attribute come after the first values of others.
                let mut offer = |rank: usize, values: Vec<Value>, most: usize| {
                    let others =
                        values.into_iter().filter(|value| Some(value) != held).take(most).enumerate();
                    ranked.extend(others.map(|(nth, it)| {
                        (rank + distance + 2 * nth, with(self.schema, config, &path, Some(it)))
                    }));
                };
                let values = |refusal| self.guesses.values(node, parent, refusal);
                let is_quoted = || {
                    held.and_then(Value::as_str).is_some_and(|value| value.len() > 2 && text.contains(value))
                };
                let choices = || self.guesses.choices(node, parent).len();
                if held.is_none()
                    && is_named
                    && is_near
                    && !scope.is_empty()
                    && !conflicts
                    && added.insert(&node.name)
                {
                    completed = with(self.schema, &completed, &path, values("").into_iter().next());
                }
                match held {
                    Some(_) if node.leaf.is_none() => {}
                    // All the guesses of a start are alike, and a server quotes the name of what it refuses.
                    Some(_) if is_start && !is_named && is_quoted() => offer(CHANGE_SUSPECT, values(""), 1),
                    Some(_) if is_ours && (is_named || is_quoted()) => {
                        offer(CHANGE_BLAMED, values(about(&node.name, &text)), BLAMED_VALUES)
                    }
                    Some(_) if path == self.focus => {
                        offer(CHANGE_FOCUS, values(about(&node.name, &text)), ADDED_VALUES)
                    }
                    Some(_) if is_named && is_near => offer(CHANGE_SUSPECT, values(""), 1),
                    None if is_named => {
                        offer(ADD_OR_DROP_NAMED, values(""), choices().clamp(1, ADDED_VALUES))
                    }
                    None if is_blamed_and_empty => offer(FILL_BLAMED_BLOCK, values(""), 1),
                    None if scope.len() >= self.focus.len() => offer(
                        if node.leaf.is_none() { ADD_INNER_BLOCK } else { ADD_INNER_VALUE },
                        values(""),
                        1,
                    ),
                    None if is_near && !scope.is_empty() => {
                        offer(ADD_SIBLING, values(""), choices().clamp(1, ADDED_VALUES))
                    }
                    _ => {}
                }
                let may_go = held.is_some() && !node.required && !self.focus.starts_with(&path);
                if may_go && conflicts && (is_named || (is_ours && is_near)) {
                    ranked.push((
                        if is_named { ADD_OR_DROP_NAMED } else { DROP_UNNAMED } + distance,
                        with(self.schema, config, &path, None),
                    ));
                }
            }
        }
        if added.len() > 1 {
            ranked.push((CHANGE_BLAMED, completed));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, config)| config).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::plugin::schema::example;

    fn first_move(config: Value, text: &str) -> Value {
        let (base, focus) = (json!({"name": "a", "tags": ["t"]}), ["rule".into()]);
        let attempt =
            Attempt { schema: &example(), guesses: &Guesses::default(), base: &base, focus: &focus };
        attempt.moves(&config, &[ProviderError { text: text.into(), attribute: Vec::new() }]).remove(0)
    }

    #[test]
    fn a_refusal_says_what_to_change_add_or_remove() {
        let config = json!({"name": "a", "tags": ["t"], "rule": [{"mode": "example"}]});
        let first = |text| first_move(config.clone(), text);
        assert_eq!(
            first("expected rule.0.mode to be one of [FAST SLOW], got example")["rule"],
            json!([{"mode": "FAST"}])
        );
        assert_eq!(
            first("spec.rules[0].zone: Required value")["rule"],
            json!([{"mode": "example", "zone": "example"}])
        );
        assert_eq!(first("\"rule\": conflicts with tags").get("tags"), None);
    }
}
