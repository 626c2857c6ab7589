//! The words in the names of operations, shapes and fields, in one spelling.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;

pub(super) type Words = Arc<[String]>;

/// Names also come from requests, so a memo must not grow without end.
const MOST_REMEMBERED: usize = 50_000;

/// What has been worked out from each name. The engine asks about the same few names for every request.
#[derive(Default)]
pub(super) struct Memo<T>(RefCell<HashMap<Box<str>, T>>);

impl<T: Clone> Memo<T> {
    pub fn get(&self, name: &str, work_out: fn(&str) -> T) -> T {
        if let Some(known) = self.0.borrow().get(name) {
            return known.clone();
        }
        let (value, mut all) = (work_out(name), self.0.borrow_mut());
        if all.len() == MOST_REMEMBERED {
            all.clear();
        }
        all.insert(name.into(), value.clone());
        value
    }
}

/// Words that vendors use for one another.
const SAME: [(&str, &str); 7] = [
    ("identifier", "id"),
    ("configuration", "config"),
    ("attached", "attachment"),
    ("associated", "association"),
    ("tagging", "tag"),
    ("indice", "index"),
    ("information", "info"),
];

pub(super) fn singular(word: &str) -> String {
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    match word {
        _ if word.len() < 3 || ends(&["ss", "tatus", "bus", "pus", "sis", "alias", "dns"]) => word.into(),
        _ if ends(&["ies"]) => format!("{}y", &word[..word.len() - 3]),
        _ if ends(&["yses"]) => format!("{}is", &word[..word.len() - 2]),
        _ if ends(&["sses", "xes", "tches", "nches", "shes", "tatuses", "buses", "aliases"]) => {
            word[..word.len() - 2].into()
        }
        _ => word.strip_suffix('s').unwrap_or(word).into(),
    }
}

/// `DBClusterARNs` as `DB`, `Cluster` and `ARNs`.
pub(super) fn split(name: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for run in name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|run| !run.is_empty()) {
        let (bytes, mut start) = (run.as_bytes(), 0);
        let is_lower = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
        for at in (1..bytes.len()).filter(|at| bytes[*at].is_ascii_uppercase()) {
            let ends_plural = bytes.get(at + 1) == Some(&b's') && !is_lower(at + 2);
            if !bytes[at - 1].is_ascii_uppercase() || (is_lower(at + 1) && !ends_plural) {
                parts.push(&run[start..at]);
                start = at;
            }
        }
        parts.push(&run[start..]);
    }
    parts
}

/// `DBClusterIdentifiers` as `db`, `cluster` and `id`.
pub(super) fn words(name: &str) -> Words {
    thread_local!(static KNOWN: Memo<Words> = Memo::default());
    KNOWN.with(|known| known.get(name, spell))
}

fn spell(name: &str) -> Words {
    let word = |part: &str| {
        let word = singular(&part.to_ascii_lowercase());
        SAME.iter().find(|(other, _)| *other == word).map_or(word, |(_, same)| same.to_string())
    };
    split(name).into_iter().map(word).collect()
}

/// The same for `SubnetIds`, `subnet-id` and `subnetIdentifier`.
pub(super) fn stem(name: &str) -> String {
    words(name).concat()
}

/// The letters of the words, as if they were joined.
pub(super) fn letters<'a>(words: impl IntoIterator<Item = &'a String>) -> impl Iterator<Item = u8> {
    words.into_iter().flat_map(|word| word.bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_the_same_words_however_it_is_spelt() {
        for (name, expected) in [
            ("DBClusterIdentifiers", "db cluster id"),
            ("ListWebACLs", "list web acl"),
            ("attachment.vpc-id", "attachment vpc id"),
            ("KeyAliases", "key alias"),
            ("IpAddresses", "ip address"),
            ("S3PoliciesV2", "s3 policy v2"),
            ("Status", "status"),
            ("é", ""),
        ] {
            assert_eq!(words(name).join(" "), expected);
        }
    }
}
