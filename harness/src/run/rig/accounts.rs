//! The AWS profiles and Kubernetes contexts that a configuration may name, all of which lead to the fake ones.
//!
//! Such a name often comes through variables and modules. So where a configuration has the setting at all, every
//! quoted word is made a name, and nothing needs evaluating.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::environment::write;
use crate::base::json::items;
use crate::base::profile;
use crate::scenario::{Expect, Kind};

/// It is well formed, and has no private key.
const PUBLIC_KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA provoke\n";

/// The quoted words of `texts`, if one of them has one of the `settings`.
fn names<'a>(texts: &'a [String], settings: &[&str]) -> BTreeSet<&'a str> {
    let is_part_of_word = |it: char| it.is_alphanumeric() || it == '_';
    let mut words = texts.iter().flat_map(|text| text.split(|it| !is_part_of_word(it)));
    if !words.any(|word| settings.contains(&word)) {
        return BTreeSet::new();
    }
    // A bound in the pattern would repeat all of Unicode's letters that often, which is slow to compile.
    let quoted = Regex::new(r#""([\w.:@+/-]+)""#).expect("a valid regex");
    let found = texts.iter().flat_map(|text| quoted.captures_iter(text));
    found.map(|found| found.extract::<1>().1[0]).filter(|name| name.chars().count() <= 200).collect()
}

/// Adds the names in `texts` to the files under `home`, but for those whose absence the scenario `expects`.
pub(super) fn provide(home: &Path, texts: &[String], expects: &[&Expect]) -> std::io::Result<()> {
    let errors = expects.iter().filter(|expect| expect.kind.is_none());
    let patterns: Vec<Regex> =
        errors.filter_map(|it| Regex::new(it.matches.as_deref().unwrap_or_default()).ok()).collect();
    let is_expected = |error: String| patterns.iter().any(|pattern| pattern.is_match(&error));
    let mut profiles = names(texts, &["profile", "AWS_PROFILE"]);
    profiles.retain(|name| !is_expected(format!("failed to get shared config profile, {name}")));
    // The parser of the SDK for Go takes a colon for an assignment, even in a section's name.
    profiles.retain(|name| !name.contains(':'));
    add_profiles(&home.join(".aws/credentials"), profiles)?;
    // Some providers answer a missing context by dialling localhost.
    let falls_back = expects.iter().any(|expect| expect.kind == Some(Kind::Misdirected));
    let mut contexts = names(texts, &["config_context", "KUBE_CTX"]);
    contexts.retain(|name| {
        !falls_back
            && !is_expected(format!("cannot load Kubernetes client config: context {name:?} does not exist"))
    });
    add_contexts(&home.join(".kube/config"), contexts)
}

/// Writes the files of the owner's home that `texts` name and that have a stand-in, unless a step has written them: public
/// keys for SSH, and further kubeconfigs if there is a cluster.
pub(super) fn provide_files(home: &Path, texts: &[String]) -> std::io::Result<()> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""~/(\.kube(?:/\w[\w.-]*)+|\.ssh/\w[\w.-]*\.pub)""#).expect("a valid regex")
    });
    let kubeconfig = fs::read_to_string(home.join(".kube/config")).ok();
    for found in texts.iter().flat_map(|text| PATH.captures_iter(text)) {
        let text = if found[1].starts_with(".ssh") { Some(PUBLIC_KEY) } else { kubeconfig.as_deref() };
        if let Some(text) = text.filter(|_| !home.join(&found[1]).exists()) {
            write(&home.join(&found[1]), text)?;
        }
    }
    Ok(())
}

fn add_profiles(file: &Path, names: BTreeSet<&str>) -> std::io::Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let keys = profile::all(|it| it.credentials).filter(|(name, _)| name.contains("ACCESS_KEY"));
    let keys: String = keys.map(|(name, value)| format!("{} = {value}\n", name.to_lowercase())).collect();
    let held = fs::read_to_string(file).unwrap_or_default();
    let known: BTreeSet<&str> =
        held.lines().filter_map(|line| line.strip_prefix('[')?.strip_suffix(']')).collect();
    let added: String = names.difference(&known).map(|name| format!("\n[{name}]\n{keys}")).collect();
    write(file, held + &added)
}

/// A kubeconfig that a step has written itself is left alone.
fn add_contexts(file: &Path, names: BTreeSet<&str>) -> std::io::Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let mut config: Value =
        fs::read(file).ok().and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default();
    let Some(own) = items(&config["contexts"]).first().filter(|first| first["name"] == "provoke") else {
        return Ok(());
    };
    let others = names.iter().filter(|name| **name != "provoke");
    let others = others.map(|name| json!({"name": name, "context": own["context"]}));
    config["contexts"] = [own.clone()].into_iter().chain(others).collect();
    write(file, config.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_up_to_200_letters_of_any_script() {
        let [longest, too_long] = [200, 201].map(|length| "é".repeat(length));
        let texts = [format!(r#"profile = var.p ? "{too_long}" : "{longest}" # "two words" "dev""#)];
        assert_eq!(names(&texts, &["profile"]), BTreeSet::from(["dev", &longest]));
        assert_eq!(names(&texts, &["config_context"]), BTreeSet::new());
    }
}
