//! The words of a literal, and a neutral stand-in of the same form for each.
//!
//! A literal is taken word by word, so that an ARN can keep its frame and lose its account. A word has one stand-in
//! everywhere, so that two literals which agreed still agree.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use base64::prelude::*;
use regex::{Captures, Regex};

/// The words that formats, the CLIs and provoke bring with them. They say nothing of the user.
static PUBLIC: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("public_words.txt").split_whitespace().collect());

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        // Escapes, the verbs of `format`, redaction's stand-ins and the names of the mock cluster's credentials.
        r"(?<fixed>\\[nrt]|%(?:2[0-9A-F]|3[A-F]|40)|%0?[0-9]?[sdvq]\b|redacted-[0-9]+|\{cluster\.[a-z_64]+\})",
        r"-----BEGIN [A-Z ]+-----[^-]+-----END [A-Z ]+-----",
        r"://(?<host>[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,})\b",
        r"\b(?:[0-9]{1,3}\.){3}[0-9]{1,3}\b/?",
        AWS_REGION,
        GOOGLE_REGION,
        r"[A-Za-z0-9+/]{64,}={0,2}",
        r"[[:alnum:][^\x00-\x7f]]+",
    ];
    Regex::new(&forms.join("|")).expect("valid")
});
const AWS_REGION: &str =
    r"\b(?:us|eu|ap|ca|sa|me|af|il|mx)-(?:central|(?:north|south)?(?:east|west)|north|south)-[0-9]";
const GOOGLE_REGION: &str = r"\b(?:us|europe|asia|australia|(?:north|south)america|me|africa)-(?:central|(?:north|south)?(?:east|west)|north|south)[0-9]+";
/// A host in these domains is a vendor's, and only some of its words may be the user's.
const VENDORS: [&str; 5] =
    [".amazonaws.com", ".googleapis.com", ".ionos.com", ".linode.com", ".provoke.test"];

/// The stand-in for a word whose form has only one.
fn only_stand_in(word: &str) -> Option<&'static str> {
    static REGIONS: LazyLock<[(Regex, &str); 2]> = LazyLock::new(|| {
        [(AWS_REGION, "us-east-1"), (GOOGLE_REGION, "us-central1")]
            .map(|(form, neutral)| (Regex::new(&format!("^{form}$")).expect("valid"), neutral))
    });
    REGIONS.iter().find(|(form, _)| form.is_match(word)).map(|(_, neutral)| *neutral)
}

fn is_public(word: &str) -> bool {
    word.len() == 1 || PUBLIC.contains(&*word.to_lowercase()) || only_stand_in(word) == Some(word)
}

/// `text` with what `change` gives for each of the user's words in it.
pub(super) fn replace(text: &str, change: &mut dyn FnMut(&str) -> Option<String>) -> String {
    // A size, a duration or a version is too short to be a secret, and is often needed.
    static QUANTITY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^-?[0-9]{1,3}(\.[0-9]{1,3}){0,2}[a-zA-Z]{0,2}$").expect("valid"));
    if QUANTITY.is_match(text) {
        return text.into();
    }
    let changed =
        TOKEN.replace_all(text, |found: &Captures| match found.name("host").map(|it| it.as_str()) {
            Some(host) if VENDORS.iter().any(|domain| host.ends_with(domain)) => {
                format!("://{}", replace(host, change))
            }
            _ if found.name("fixed").is_some() || is_public(&found[0]) => found[0].into(),
            _ => change(&found[0]).unwrap_or_else(|| found[0].into()),
        });
    changed.into()
}

/// The user's words in `text`.
pub(crate) fn words_in(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    replace(text, &mut |word| {
        words.push(word.to_string());
        None
    });
    words
}

/// The `number`th word of the same length and kind of characters as `word`. Nothing else of `word` shows in it.
fn like(word: &str, number: usize) -> String {
    if word.starts_with("://") {
        return format!("://host{number}.example");
    }
    if word.starts_with(|it: char| it.is_ascii_digit()) && word.contains('.') {
        let end = if word.ends_with('/') { "0/" } else { "1" };
        return format!("10.{}.{}.{end}", number % 256, number / 256);
    }
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let decoded =
        BASE64_STANDARD_NO_PAD.decode(word).ok().filter(|it| it.len() > 5 && it.iter().all(is_text));
    if let Some(decoded) = decoded {
        return BASE64_STANDARD_NO_PAD.encode(format!("{number:x>width$}", width = decoded.len()));
    }
    let (length, has) = (word.chars().count(), |class: fn(char) -> bool| word.contains(class));
    if !has(|it| !it.is_ascii_digit()) {
        return format!("1{number:0width$}", width = length - 1);
    }
    let neutral = if has(|it| it.is_ascii_digit()) {
        let letter = if has(|it| !it.is_ascii_hexdigit()) { "x" } else { "a" };
        let number = number.to_string();
        letter.repeat(length.saturating_sub(number.len()).max(1)) + &number
    } else {
        let digits = std::iter::successors(Some(number - 1), |rest| Some(rest / 26).filter(|it| *it > 0));
        let letters = String::from_iter(digits.map(|digit| char::from(b'a' + (digit % 26) as u8)));
        "x".repeat(length.saturating_sub(letters.len()).max(1)) + &letters
    };
    match (has(char::is_uppercase), has(char::is_lowercase)) {
        (true, false) => neutral.to_uppercase(),
        (true, true) => neutral[..1].to_uppercase() + &neutral[1..],
        (false, _) => neutral,
    }
}

/// No stand-in is another of the words, and only regions share one.
pub(super) fn stand_ins(words: &BTreeSet<String>) -> BTreeMap<String, String> {
    let (mut taken, mut counts) =
        (HashSet::<String>::from_iter(words.clone()), HashMap::<String, usize>::new());
    let mut stand_in = |word: &String| {
        let count = counts.entry(like(word, 1)).or_default();
        loop {
            *count += 1;
            let neutral = like(word, *count);
            if taken.insert(neutral.clone()) {
                return neutral;
            }
        }
    };
    words
        .iter()
        .map(|word| (word.clone(), only_stand_in(word).map_or_else(|| stand_in(word), Into::into)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn neutral(text: &str) -> String {
        let all = stand_ins(&words_in(text).into_iter().collect());
        replace(text, &mut |word| all.get(word).cloned())
    }

    #[test]
    fn a_stand_in_has_the_form_of_its_word_and_a_format_keeps_its_frame() {
        for (text, expected) in [
            ("arn:aws:iam::210987654321:role/Payments", "arn:aws:iam::100000000001:role/Xxxxxxxa"),
            ("subnet-0abc12 in eu-west-2b", "subnet-aaaaa1 in us-east-1b"),
            ("projects/acme/zones/europe-west1-b/acme", "projects/xxxa/zones/us-central1-b/xxxa"),
            ("203.0.113.7 198.51.100.64/28 0.0.0.0/0", "10.1.0.1 10.1.0.0/11 0.0.0.0/0"),
            (
                "https://git.acme.io/x https://acme.s3.amazonaws.com",
                "https://host1.example/x https://xxxa.s3.amazonaws.com",
            ),
            ("%s-Zq7pass!\\nПароль", "%s-Xxxxxx1!\\nXxxxxa"),
            ("aHVudGVyMg==", "eHh4eHh4MQ=="),
            ("30m", "30m"),
            ("555-867-5309", "101-102-1001"),
            ("{cluster.ca_certificate_base64} redacted-001", "{cluster.ca_certificate_base64} redacted-001"),
        ] {
            assert_eq!(neutral(text), expected);
        }
    }

    #[test]
    fn no_two_words_share_a_stand_in_and_none_stands_for_itself() {
        let words = BTreeSet::from_iter((10..100).flat_map(|it| [it.to_string(), format!("x{it}")]));
        let all = BTreeSet::from_iter(stand_ins(&words).into_values());
        assert!(all.len() == words.len() && all.is_disjoint(&words));
    }
}
