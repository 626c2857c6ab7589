//! Fake credentials for the AWS profiles that a configuration may name.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::cloud::CREDENTIALS;

static MENTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(profile|AWS_PROFILE)\b").expect("a regex"));
static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""([\w.@+/-]{1,100})""#).expect("a regex"));

/// The text of `~/.aws/credentials`, if any of `texts` speaks of a profile. The name often comes through variables
/// and modules, so every quoted word gets a profile, and nothing needs evaluating.
pub(super) fn credentials(texts: &[String]) -> Option<String> {
    texts.iter().find(|text| MENTION.is_match(text))?;
    let quoted =
        texts.iter().flat_map(|text| NAME.captures_iter(text)).map(|found| found.extract::<1>().1[0]);
    let keys = CREDENTIALS.iter().filter(|(name, _)| name.contains("ACCESS_KEY"));
    let keys: String = keys.map(|(name, value)| format!("{} = {value}\n", name.to_lowercase())).collect();
    let names: BTreeSet<&str> = quoted.chain(["default"]).collect();
    Some(names.into_iter().map(|name| format!("[{name}]\n{keys}")).collect())
}
