//! A kind of object, as the words of its name.

use std::sync::Arc;

use crate::cloud::words::{Memo, Words, words};

const PREPOSITIONS: [&str; 7] = ["for", "by", "in", "of", "from", "to", "with"];
/// Words that name a form of an object, and no other object.
const FORMS: [&str; 22] = [
    "summary",
    "detail",
    "description",
    "info",
    "list",
    "set",
    "item",
    "result",
    "response",
    "output",
    "request",
    "input",
    "data",
    "metadata",
    "entry",
    "specification",
    "update",
    "new",
    "property",
    "type",
    "record",
    "entity",
];

#[derive(Debug, Clone, Default)]
pub(super) struct Kind {
    pub words: Words,
    /// The words in order, since operations on one kind put them differently.
    pub key: Arc<str>,
}

/// The ways in which a field can stand for an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Id,
    Arn,
    Name,
}

impl Kind {
    pub fn named(name: &str) -> Self {
        thread_local!(static KNOWN: Memo<Kind> = Memo::default());
        KNOWN.with(|known| known.get(name, Self::new))
    }

    fn new(name: &str) -> Self {
        let mut words = words(name).to_vec();
        words.retain(|word| !PREPOSITIONS.contains(&word.as_str()));
        let mut sorted = words.clone();
        sorted.sort();
        sorted.dedup();
        Self { words: words.into(), key: sorted.join(" ").into() }
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    pub fn includes(&self, words: &[String]) -> bool {
        words.iter().all(|word| self.has(word))
    }

    /// Whether `words` are its name or a short form of it, as `group` is of `security group`.
    pub fn is_called(&self, words: &[String]) -> bool {
        let mut endings = self.words.iter().rev().filter(|word| !is_version(word));
        let is_among = |word: Option<&String>| word.is_some_and(|word| words.contains(word));
        // A service's id is that of its `service config` too.
        let is_config = self.words.len() > 2 && self.words.last().is_some_and(|last| last == "config");
        !words.is_empty()
            && self.includes(words)
            && (is_among(endings.next()) || (is_config && is_among(endings.next())))
    }

    /// How a field with this name stands for an object of this kind, if it does.
    pub fn naming(&self, name: &[String]) -> Option<Naming> {
        let naming = |word: &str| match word {
            "id" => Some(Naming::Id),
            "arn" => Some(Naming::Arn),
            "name" => Some(Naming::Name),
            _ => None,
        };
        let end = name.iter().rposition(|word| naming(word).is_none() && word != "or" && word != "list");
        let (owner, ending) = name.split_at(end.map_or(0, |at| at + 1));
        match ending.first().and_then(|word| naming(word)) {
            Some(naming) => {
                (owner.is_empty() || owner == ["resource"] || self.is_called(owner)).then_some(naming)
            }
            None => (self.is_called(owner) && owner != ["description"]).then_some(Naming::Name),
        }
    }

    /// `name` without the words that only repeat the kind, or that name a form.
    pub fn core<'a>(&self, name: &'a [String]) -> impl Iterator<Item = &'a String> + use<'a> {
        let own = name.iter().take(name.len().saturating_sub(1)).take_while(|word| self.has(word)).count();
        let is_telling = |word: &String| !is_form(word) || word == "type" || word == "description";
        let has_telling = name[own..].iter().any(is_telling);
        name[own..].iter().filter(move |word| !has_telling || is_telling(word))
    }

    pub fn shared(&self, words: &[String]) -> usize {
        words.iter().filter(|word| self.has(word)).count()
    }
}

fn is_version(word: &str) -> bool {
    word.len() == 2 && word.starts_with('v')
}

pub(super) fn is_form(word: &str) -> bool {
    FORMS.contains(&word)
}

/// The words of a name that say what it is about.
pub(super) fn subject(name: &str) -> Words {
    thread_local!(static KNOWN: Memo<Words> = Memo::default());
    let telling = |name: &str| words(name).iter().filter(|word| !is_form(word)).cloned().collect();
    KNOWN.with(|known| known.get(name, telling))
}
