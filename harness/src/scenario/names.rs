//! The words that stand for a scenario's values, and suggestions for misspelt ones.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use super::{CliName, Command, DecoyMode, Source, Target};

pub(super) const COMMANDS: [(&str, Command); 6] = [
    ("apply", Command::Apply),
    ("plan", Command::Plan),
    ("refresh", Command::Refresh),
    ("destroy", Command::Destroy),
    ("import", Command::Import),
    ("show", Command::Show),
];

pub(super) const ANSWERS: [(&str, DecoyMode); 4] = [
    ("refuse", DecoyMode::Refuse),
    ("not-found", DecoyMode::NotFound),
    ("redirect", DecoyMode::Redirect),
    ("cluster", DecoyMode::Cluster),
];

pub(super) const CLIS: [(&str, CliName); 3] =
    [("opentofu", CliName::OpenTofu), ("terraform", CliName::Terraform), ("tofu", CliName::OpenTofu)];

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(COMMANDS[*self as usize].0)
    }
}

impl fmt::Display for DecoyMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(ANSWERS[*self as usize].0)
    }
}

impl fmt::Display for CliName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(CLIS[*self as usize].0)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Target::Request { method, path } => write!(f, "{method} {path}"),
            Target::Operation(name) => f.write_str(name),
        }
    }
}

impl CliName {
    /// Reads `opentofu`, `tofu` or `terraform`.
    pub fn parse(text: &str) -> Option<Self> {
        CLIS.iter().find(|(name, _)| *name == text).map(|(_, cli)| *cli)
    }
}

impl Source {
    /// Reads `[[HOST/]NAMESPACE/]NAME`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_lowercase();
        let (host, namespace, name) = match text.split('/').collect::<Vec<_>>()[..] {
            [name] => (None, "hashicorp", name),
            [namespace, name] | ["registry.terraform.io" | "registry.opentofu.org", namespace, name] => {
                (None, namespace, name)
            }
            [host, namespace, name] => (Some(host), namespace, name),
            _ => return None,
        };
        // The parts become folder names, so none may be `..` or empty.
        let valid = |part: &str, signs: &str| {
            part.starts_with(char::is_alphanumeric)
                && part.chars().all(|c| c.is_alphanumeric() || signs.contains(c))
        };
        (valid(namespace, "-_") && valid(name, "-_") && host.is_none_or(|host| valid(host, "-.:")))
            .then(|| Self { host: host.map(Into::into), namespace: namespace.into(), name: name.into() })
    }
}

/// The remedy for a word that is not among `known`: the nearest one, or else the choice.
pub(crate) fn suggestion<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 20;
    let known: Vec<&str> = known.into_iter().collect();
    let given: String = given.to_lowercase().chars().take(200).collect();
    let nearest = known
        .iter()
        .map(|word| (strsim::osa_distance(&given, &word.to_lowercase()), *word))
        .filter(|(distance, word)| {
            *distance <= (word.len() / 3).max(1) || (given.len() >= 3 && word.starts_with(&given))
        })
        .min_by_key(|(distance, _)| *distance);
    match nearest {
        Some((_, word)) => format!("did you mean `{word}`?"),
        None if known.is_empty() => "remove it".into(),
        None => {
            let more = if known.len() > LISTED { ", …" } else { "" };
            format!("use one of: {}{more}", known[..known.len().min(LISTED)].join(", "))
        }
    }
}

/// The remedy for a path that does not exist.
pub(super) fn nearest_file(path: &Path) -> String {
    let parent = path.parent().map(|parent| Path::new(".").join(parent)).unwrap_or_default();
    let entries = parent.read_dir().into_iter().flatten().flatten();
    let names: BTreeSet<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    if names.is_empty() {
        return "check the path".into();
    }
    suggestion(&path.file_name().unwrap_or_default().to_string_lossy(), names.iter().map(String::as_str))
}
