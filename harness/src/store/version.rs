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

fn mentioned(wanted: &Constraints) -> Option<Version> {
    wanted.to_string().split(|c: char| " ,<>=~!".contains(c)).find(|word| is_version(word)).map(order)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    Patch(u64),
    Minor(u64),
    Major(u64),
}

/// The one that differs least from the first version that `wanted` mentions. Of two that differ alike, the newer.
pub(super) fn closest(versions: Vec<String>, wanted: &Constraints) -> Option<String> {
    let to = mentioned(wanted)?;
    let distance = |version: &String| {
        let it = order(version);
        if it.major != to.major {
            Distance::Major(it.major.abs_diff(to.major))
        } else if it.minor != to.minor {
            Distance::Minor(it.minor.abs_diff(to.minor))
        } else {
            Distance::Patch(it.patch.abs_diff(to.patch))
        }
    };
    nearest_on_each_side(versions, wanted, 1).into_iter().rev().min_by_key(distance)
}

/// The versions on either side of the first one that `wanted` mentions.
pub(super) fn nearest(versions: Vec<String>, wanted: &Constraints) -> Vec<String> {
    nearest_on_each_side(versions, wanted, NEIGHBOURS)
}

fn nearest_on_each_side(versions: Vec<String>, wanted: &Constraints, count: usize) -> Vec<String> {
    let versions = ascending(versions);
    let place = mentioned(wanted)
        .map_or(versions.len(), |at| versions.partition_point(|version| order(version) < at));
    versions.into_iter().take(place + count).skip(place.saturating_sub(count)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closest_version_keeps_as_many_leading_numbers_as_it_can() {
        let all = Vec::from_iter("3.2.1 3.2.3 3.9.0 4.0.0 4.8.0 4.9.5 6.1.0".split(' ').map(String::from));
        for (wanted, expected) in [
            ("3.2.2", "3.2.3"),
            ("3.70.0", "3.9.0"),
            ("~> 4.2.0", "4.0.0"),
            ("4.9.0", "4.9.5"),
            ("9.0.0", "6.1.0"),
        ] {
            assert_eq!(closest(all.clone(), &Constraints::parse(wanted).unwrap()).unwrap(), expected);
        }
    }
}
