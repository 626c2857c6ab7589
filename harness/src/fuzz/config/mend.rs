//! Answers all of a validation's errors at once. Unlike a server, a provider's validation says which attribute it
//! means, so there is nothing to search: each error adds, removes, repeats or changes one thing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::{Regex, RegexSet};
use serde_json::Value;

use super::formats::asked_for;
use super::guesses::{Guesses, stem};
use super::tree::{get, parent_name, with};
use crate::fuzz::case_result::ProviderError;
use crate::plugin::schema::{Nesting, Node};

type Path = Vec<String>;

/// No list is made longer, whatever an error asks for.
const MOST_ELEMENTS: usize = 8;

enum Complaint {
    TooFew(usize),
    Conflict,
    LacksAll,
    LacksOne,
    BadValue,
}

impl Complaint {
    fn of(text: &str) -> Self {
        static TOO_FEW: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)(?:at least|requires|minimum of) (\d+) (?:item|element|.\w+. block)")
                .expect("valid")
        });
        static KINDS: LazyLock<RegexSet> = LazyLock::new(|| {
            RegexSet::new([
                r"(?i)conflicts with|were specified|can ?not be (specified|set|configured|used)|\d attributes specified|mutually exclusive|not both",
                r"(?i)all of .* must be|configured together",
                r"(?i)(must|should|needs? to) be (specified|configured|set|provided|present|defined|assigned)|(is|are) required|marked it as required|is mandatory|missing (required|attribute)|must (specify|provide|set)|at least one of|required field|not be empty|please provide",
            ])
            .expect("valid")
        });
        if let Some(count) = TOO_FEW.captures(text).and_then(|found| found[1].parse::<usize>().ok()) {
            return Self::TooFew(count.min(MOST_ELEMENTS));
        }
        match KINDS.matches(text).iter().next() {
            Some(0) => Self::Conflict,
            Some(1) => Self::LacksAll,
            Some(_) => Self::LacksOne,
            None => Self::BadValue,
        }
    }
}

/// Something that a configuration sets, or could set in a block that it has.
struct Settable<'a> {
    path: Path,
    node: &'a Node,
    held: Option<Value>,
}

fn places<'a>(node: &'a Node, config: &Value, path: &[String], found: &mut Vec<Settable<'a>>) {
    // SDKv2 says that `id` can be set, and then refuses it.
    for child in node.settable().filter(|it| !(path.is_empty() && it.name == "id" && it.computed)) {
        let (path, held) = ([path, std::slice::from_ref(&child.name)].concat(), config.get(&child.name));
        found.push(Settable { path: path.clone(), node: child, held: held.cloned() });
        if let Some(first) =
            held.filter(|_| child.leaf.is_none()).and_then(|it| child.elements(it).first().copied())
        {
            places(child, first, &path, found);
        }
    }
}

/// The paths that a message spells, such as `a.0.b` or `a[0].b.<.c`, in which `<` goes up.
fn spelt(text: &str) -> Vec<Vec<&str>> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\b[a-z][a-z0-9_]*\b(?:\.[a-z0-9_<]+|\[(?:\d+|\*|Value\(.*?\))\])*").expect("valid")
    });
    static INDEX: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\[(?:\d+|\*|Value\(.*?\))\]|\.").expect("valid"));
    let names = |path| {
        let mut names = Vec::new();
        for part in INDEX.split(path) {
            match part {
                "<" => drop(names.pop()),
                _ if part.starts_with(char::is_alphabetic) => names.push(part),
                _ => {}
            }
        }
        names
    };
    PATH.find_iter(text).map(|found| names(found.as_str())).filter(|names| !names.is_empty()).collect()
}

/// One search for a valid configuration. It remembers what it has tried, and never tries that again.
pub(crate) struct Mender<'a> {
    schema: &'a Node,
    guesses: &'a Guesses,
    /// What the configuration is for. It is never removed, and if it is an attribute never changed.
    focus: &'a [String],
    refused: BTreeMap<Path, Vec<Value>>,
    /// What has been added or removed.
    moved: BTreeSet<Path>,
    /// What was added last. It was asked for, so of two that conflict the other goes.
    newest: Option<Path>,
    /// The lists that need several elements.
    counts: BTreeMap<Path, usize>,
}

impl<'a> Mender<'a> {
    pub fn new(schema: &'a Node, guesses: &'a Guesses, focus: &'a [String]) -> Self {
        let (refused, moved, counts) = Default::default();
        Self { schema, guesses, focus, refused, moved, newest: None, counts }
    }

    /// The next configuration to try, if there is one.
    pub fn mend(&mut self, config: &Value, errors: &[ProviderError]) -> Option<Value> {
        let mut all = Vec::new();
        places(self.schema, config, &[], &mut all);
        let (mut edits, mut mended) = (BTreeMap::<Path, Option<Value>>::new(), config.clone());
        for error in errors {
            let named = self.named(error, &all);
            let complaint = Complaint::of(&error.text);
            // Each member of a group makes the same complaint, and one answer does for all.
            if matches!(complaint, Complaint::BadValue)
                || !named.iter().any(|it| edits.contains_key(&it.path))
            {
                for (path, value) in self.answer(complaint, error, &named, &all) {
                    edits.entry(path).or_insert(value);
                }
            }
        }
        // Inner ones come first, so that none brings back a block that is removed.
        for (path, value) in edits.into_iter().rev() {
            mended = with(self.schema, &mended, &path, value);
        }
        for (path, count) in self.counts.iter().rev() {
            if let Some(repeated) = self.repeated(&mended, path, *count) {
                mended = with(self.schema, &mended, path, Some(repeated));
            }
        }
        (mended != *config).then_some(mended)
    }

    /// The places that an error is about: its own first, and then those in its message.
    fn named<'p>(&self, error: &ProviderError, all: &'p [Settable<'a>]) -> Vec<&'p Settable<'a>> {
        let near = if error.attribute.is_empty() { self.focus } else { &error.attribute };
        let shared =
            |place: &&Settable| place.path.iter().zip(near).take_while(|(one, other)| one == other).count();
        let mut named = Vec::from_iter(all.iter().find(|place| place.path == error.attribute));
        for names in spelt(&error.text) {
            let fits = |place: &&Settable| {
                place.path.len() >= names.len()
                    && place.path.iter().rev().zip(names.iter().rev()).all(|(a, b)| a == b)
            };
            let nearest =
                all.iter().filter(fits).min_by_key(|it| (std::cmp::Reverse(shared(it)), it.path.len()));
            named.extend(nearest.filter(|place| named.iter().all(|other| other.path != place.path)));
        }
        // A vendor's SDK checks a request before it sends it, and spells the names in its own way.
        static FIELD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\.([A-Z]\w+)").expect("valid"));
        static IN_GO: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\b([A-Z][a-z]+[A-Z]\w+)").expect("valid"));
        let in_go =
            IN_GO.captures_iter(&error.text).filter(|_| named.is_empty() && error.text.contains("must be"));
        let fields: Vec<String> =
            FIELD.captures_iter(&error.text).chain(in_go).map(|found| stem(&found[1])).collect();
        named.extend(
            all.iter().filter(|it| {
                it.held.is_none() && !fields.is_empty() && fields.contains(&stem(&it.node.name))
            }),
        );
        named
    }

    fn answer(
        &mut self,
        complaint: Complaint,
        error: &ProviderError,
        named: &[&Settable],
        all: &[Settable],
    ) -> Vec<(Path, Option<Value>)> {
        let mut lacking: Vec<&Settable> =
            named.iter().copied().filter(|it| it.held.is_none() && !self.moved.contains(&it.path)).collect();
        // An attribute is less likely than a block to bring errors of its own.
        lacking.sort_by_key(|it| {
            (!self.guesses.has_example(it.node), it.node.deprecated, it.node.leaf.is_none())
        });
        match complaint {
            Complaint::TooFew(count) => {
                let Some(list) = named.iter().find(|it| it.path.starts_with(&error.attribute)) else {
                    return Vec::new();
                };
                self.counts.insert(list.path.clone(), count);
                Vec::from_iter(list.held.is_none().then(|| self.add(list)))
            }
            Complaint::Conflict => {
                let may_go = |it: &&&Settable| {
                    it.held.is_some() && !it.node.required && !self.focus.starts_with(&it.path)
                };
                let gone = named
                    .iter()
                    .filter(may_go)
                    .max_by_key(|it| (it.path.len(), Some(&it.path) != self.newest.as_ref()));
                self.moved.extend(gone.map(|it| it.path.clone()));
                Vec::from_iter(gone.map(|it| (it.path.clone(), None)))
            }
            Complaint::LacksAll => lacking.into_iter().map(|place| self.add(place)).collect(),
            Complaint::LacksOne if !lacking.is_empty() => vec![self.add(lacking[0])],
            Complaint::LacksOne if let Some(path) = self.within_a_missing_block(&error.text) => {
                self.moved.insert(path.clone());
                let node = self.schema.at(&path).expect("it was found there");
                vec![(path.clone(), self.guesses.values(node, parent_name(&path), "").into_iter().next())]
            }
            _ => {
                let changed = self.change(error, named, all).or_else(|| self.supply(error, lacking.first()?));
                Vec::from_iter(
                    changed
                        .or_else(|| Some(self.add(lacking.first().filter(|it| it.path == error.attribute)?))),
                )
            }
        }
    }

    /// The first path from the top that a message spells, and that has not been tried.
    fn within_a_missing_block(&self, text: &str) -> Option<Path> {
        let mut paths =
            spelt(text).into_iter().map(|names| Vec::from_iter(names.into_iter().map(String::from)));
        paths.find(|path| path.len() > 1 && self.schema.at(path).is_some() && !self.moved.contains(path))
    }

    fn add(&mut self, place: &Settable) -> (Path, Option<Value>) {
        self.moved.insert(place.path.clone());
        self.newest = Some(place.path.clone());
        (place.path.clone(), self.guesses.values(place.node, parent_name(&place.path), "").into_iter().next())
    }

    /// A value for an attribute that is not set, if an error gives the path that it should hold.
    fn supply(&mut self, error: &ProviderError, place: &Settable) -> Option<(Path, Option<Value>)> {
        let is_text = place.node.leaf.as_ref().is_some_and(|kind| kind == "string");
        let path = asked_for(&error.text, "").into_iter().find(|it| it.contains('/') && is_text)?;
        self.moved.insert(place.path.clone());
        Some((place.path.clone(), Some(path.into())))
    }

    /// Another value for the attribute that is blamed. An error's path stops at a set, and some have none.
    fn change(
        &mut self,
        error: &ProviderError,
        named: &[&Settable],
        all: &[Settable],
    ) -> Option<(Path, Option<Value>)> {
        let is_suspect = |it: &&Settable| {
            it.held.is_some() && it.node.leaf.is_some() && it.path.starts_with(&error.attribute)
        };
        let is_quoted = |it: &&Settable| {
            first_text(it.held.as_ref()).is_some_and(|text| text.len() > 2 && error.text.contains(text))
        };
        let mut suspects: Vec<&Settable> = named.iter().copied().filter(is_suspect).collect();
        suspects.sort_by_key(|it| std::cmp::Reverse(it.path.len()));
        let is_unparsed = |it: &&Settable| {
            first_text(it.held.as_ref()).is_some_and(|text| error.text.contains(&format!("parsing {text:?}")))
        };
        if error.attribute.is_empty() && all.iter().filter(is_suspect).any(|it| is_unparsed(&it)) {
            suspects = all.iter().filter(is_suspect).filter(is_unparsed).collect();
        }
        // An error with no path may quote a name only to say which object it is about.
        if suspects.is_empty()
            && (!error.attribute.is_empty() || error.text.to_lowercase().contains("invalid"))
        {
            suspects.extend(all.iter().filter(is_suspect).filter(is_quoted));
        }
        if suspects.is_empty() && !error.attribute.is_empty() {
            suspects.extend(all.iter().filter(is_suspect));
        }
        if suspects.first()?.path == self.focus {
            return None;
        }
        let tries = |it: &&Settable| self.refused.get(&it.path).map_or(0, Vec::len);
        let is_named = |it: &&Settable| named.iter().any(|other| other.path == it.path);
        let place = match suspects.first().filter(|it| is_named(it)) {
            Some(place) => place,
            None => suspects.iter().copied().filter(|it| it.path != self.focus).min_by_key(tries)?,
        };
        let refused = self.refused.entry(place.path.clone()).or_default();
        refused.extend(place.held.clone());
        let held = first_text(place.held.as_ref()).unwrap_or_default();
        let values = self.guesses.values_in_place_of(place.node, parent_name(&place.path), &error.text, held);
        Some((place.path.clone(), Some(values.into_iter().find(|value| !refused.contains(value))?)))
    }

    /// The list at `path` with `count` elements, which differ if they can, as those of a set must.
    fn repeated(&self, config: &Value, path: &[String], count: usize) -> Option<Value> {
        let first = get(self.schema, config, path)?.as_array()?.first()?;
        let node = self.schema.at(path)?;
        let is_set = node.nesting == Nesting::Set || node.leaf.as_ref().is_some_and(|kind| kind[0] == "set");
        let repeated: Vec<Value> = (0..count.max(1))
            .map(|nth| if nth > 0 && is_set { another(first, nth) } else { first.clone() })
            .collect();
        // The CLI would take equal elements of a set for one.
        (!is_set || repeated.get(1) != Some(first)).then(|| repeated.into())
    }
}

fn first_text(value: Option<&Value>) -> Option<&str> {
    match value? {
        Value::Array(items) => first_text(items.first()),
        value => value.as_str(),
    }
}

/// Like `value`, with other numbers and names. A string with capitals is taken for one of a few choices, and stays.
fn another(value: &Value, nth: usize) -> Value {
    match value {
        Value::Number(number) => {
            number.as_u64().map_or(value.clone(), |it| it.saturating_add(nth as u64).into())
        }
        Value::String(text) => match text.strip_suffix(|last: char| last.is_ascii_digit()) {
            Some(rest) => format!("{rest}{}", nth + 1).into(),
            None if text.contains(char::is_uppercase) => value.clone(),
            None => format!("{text}{nth}").into(),
        },
        Value::Object(fields) => fields.iter().map(|(name, it)| (name.clone(), another(it, nth))).collect(),
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::plugin::schema::example;

    fn mend(config: Value, focus: &str, errors: &[(&str, &str)]) -> Option<Value> {
        let path = |text: &str| Vec::from_iter(text.split_terminator('.').map(String::from));
        let errors =
            errors.iter().map(|(at, text)| ProviderError { text: text.to_string(), attribute: path(at) });
        Mender::new(&example(), &Guesses::default(), &path(focus)).mend(&config, &Vec::from_iter(errors))
    }

    #[test]
    fn every_error_of_one_validation_is_answered_and_a_group_only_once() {
        let errors = [
            ("name", "expected length of name to be in the range (3 - 9), got a"),
            ("rule", "\"rule\": one of `rule,tags` must be specified"),
            ("tags", "\"tags\": one of `rule,tags` must be specified"),
        ];
        assert_eq!(
            mend(json!({"name": "a"}), "", &errors).unwrap(),
            json!({"name": "aaa", "tags": ["example"]})
        );
    }

    #[test]
    fn a_path_that_stops_at_a_set_goes_on_in_the_message() {
        let config = json!({"name": "a", "rule": [{"mode": "a", "zone": "a"}]});
        let errors = [("rule", r#"expected rule.0.zone to be one of ["EAST" "WEST"], got a"#)];
        assert_eq!(mend(config, "", &errors).unwrap()["rule"], json!([{"mode": "a", "zone": "EAST"}]));
        assert_eq!(spelt("one of [rule[0].port.<.zone]")[2], ["rule", "zone"]);
    }

    #[test]
    fn the_focus_is_neither_removed_nor_changed() {
        let config = json!({"name": "a", "tags": [null], "rule": [{"mode": "a"}]});
        let conflict = [("tags", "\"tags\": conflicts with rule")];
        assert_eq!(mend(config.clone(), "tags", &conflict).unwrap(), json!({"name": "a", "tags": [null]}));
        assert_eq!(mend(config, "tags", &[("tags", "Null value found in list value")]), None);
    }

    #[test]
    fn a_list_that_is_too_short_gets_elements_that_differ() {
        let errors = [("tags", "Attribute tags requires 2 item minimum, but config has only 1 declared.")];
        assert_eq!(
            mend(json!({"tags": ["example"]}), "", &errors).unwrap()["tags"],
            json!(["example", "example1"])
        );
    }
}
