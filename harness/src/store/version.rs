//! Orders the versions of releases.

use semver::{Prerelease, Version};

use crate::scenario::Constraints;

/// How many versions a message names on each side of one that does not exist.
const NEIGHBOURS: usize = 2;

/// A key that sorts versions by age. Missing numbers count as zero.
pub(super) fn order(version: &str) -> Version {
    Version::parse(version).unwrap_or_else(|_| {
        let (numbers, pre) = version.split_once('-').unwrap_or((version, ""));
        let number = |place| numbers.split('.').nth(place).and_then(|part| part.parse().ok()).unwrap_or(0);
        Version {
            pre: Prerelease::new(pre).unwrap_or_default(),
            ..Version::new(number(0), number(1), number(2))
        }
    })
}

/// Whether `text` reads as a version and is safe in a file name.
pub(super) fn is_version(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c))
}

/// The newest of `items` that `wanted` allows. Of equals, the first wins.
pub(super) fn newest<T>(
    items: impl IntoIterator<Item = T>,
    wanted: &Constraints,
    version: impl Fn(&T) -> &str,
) -> Option<T> {
    let allowed = items.into_iter().filter(|item| wanted.allows(version(item)));
    allowed.min_by_key(|item| std::cmp::Reverse(order(version(item))))
}

pub(super) fn ascending(mut versions: Vec<String>) -> Vec<String> {
    versions.sort_by_cached_key(|version| (order(version), version.clone()));
    versions.dedup();
    versions
}

/// The versions on either side of the first one that `wanted` mentions.
pub(super) fn nearest(versions: Vec<String>, wanted: &Constraints) -> Vec<String> {
    let versions = ascending(versions);
    let text = wanted.to_string();
    let mentioned = text.split(|c: char| " ,<>=~!".contains(c)).find(|word| is_version(word)).map(order);
    let place =
        mentioned.map_or(versions.len(), |at| versions.partition_point(|version| order(version) < at));
    versions.into_iter().take(place + NEIGHBOURS).skip(place.saturating_sub(NEIGHBOURS)).collect()
}
