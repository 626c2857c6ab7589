//! What a path says by itself: which of its segments are names, and so which operation it calls.

use crate::base::http::Request;
use crate::cloud::derived::NEVER_PRESUMED;
use crate::cloud::words::{singular, split};
use crate::trace::GUESSED;

/// Parts of the names that provoke itself makes up.
const MADE_UP: [&str; 5] = ["example", "provoke", "marker", "aaa", NEVER_PRESUMED];
/// Words of a route that have digits in them.
const WITH_DIGITS: [&str; 9] = ["k8s", "oauth2", "ipv4", "ipv6", "s3", "ec2", "saml2", "i18n", "1-clicks"];
/// The first words of the POSTs that only ask.
const ASKING: [&str; 8] = ["get", "list", "search", "query", "lookup", "check", "validate", "graphql"];

pub(super) struct Path<'a> {
    /// Each segment, and whether it is surely a name.
    segments: Vec<(&'a str, bool)>,
    host: &'a str,
    /// Whether it is for Azure's Resource Manager, where collections and names take turns.
    pub is_arm: bool,
}

fn is_word(segment: &str) -> bool {
    let (bare, lower) = (segment.trim_end_matches(".json"), segment.to_lowercase());
    let is_version =
        bare.strip_prefix('v').is_some_and(|rest| rest.len() < 9 && rest.starts_with(char::is_numeric));
    let is_plain = bare.chars().all(|it| it.is_ascii_alphabetic() || "_-.$".contains(it)) && bare.len() != 1;
    (is_version || is_plain || WITH_DIGITS.contains(&bare))
        && segment.chars().all(|it| it.is_ascii_alphanumeric() || "_-.$".contains(it))
        && lower != "other"
        && !MADE_UP.iter().any(|part| lower.contains(part))
}

fn is_plural(segment: &str) -> bool {
    let lower = segment.to_lowercase();
    singular(&lower) != lower
}

fn arm_names<'a>(segments: &[&'a str]) -> Vec<(&'a str, bool)> {
    let (mut named, mut is_name) = (Vec::new(), false);
    for (at, segment) in segments.iter().enumerate() {
        // A scope of any length may stand before a namespace.
        let opens_namespace =
            *segment == "providers" && segments.get(at + 1).is_some_and(|it| it.contains('.'));
        is_name &= !opens_namespace;
        // A namespace is no name, and each of a site's `config` is a type of its own.
        let is_fixed = at > 0 && ["providers", "config"].contains(&segments[at - 1]);
        named.push((*segment, !is_word(segment) || (is_name && !is_fixed)));
        is_name = !is_name && !segment.is_empty();
    }
    named
}

impl<'a> Path<'a> {
    pub fn of(request: &'a Request) -> Self {
        let all = Vec::from_iter(request.path.split('/').skip(1));
        let is_arm = request.query.contains("api-version=")
            && (all.contains(&"providers") || all.first() == Some(&"subscriptions"));
        let segments =
            if is_arm { arm_names(&all) } else { all.iter().map(|it| (*it, !is_word(it))).collect() };
        Self { segments, host: request.host(), is_arm }
    }

    /// As in `/v2/droplets/*`, which a fault takes as it is.
    pub fn pattern(&self) -> String {
        let parts = self.segments.iter().map(|(segment, is_name)| if *is_name { "*" } else { segment });
        format!("/{}", Vec::from_iter(parts).join("/"))
    }

    fn filled(&self) -> impl DoubleEndedIterator<Item = (&'a str, bool)> {
        let bare =
            self.segments.iter().map(|(segment, is_name)| (segment.trim_end_matches(".json"), *is_name));
        bare.filter(|(segment, _)| !segment.is_empty())
    }

    pub fn parts(&self) -> Vec<&'a str> {
        self.filled().map(|(segment, _)| segment).collect()
    }

    /// Where the records have what it points to. ARM takes a path in any case.
    pub fn key(&self) -> String {
        let key = [&[GUESSED, self.host][..], &self.parts()].concat().join("/");
        if self.is_arm { format!("{GUESSED}{}", key[GUESSED.len()..].to_lowercase()) } else { key }
    }

    pub fn last(&self) -> &'a str {
        self.filled().next_back().unwrap_or_default().0
    }

    /// Whether it ends in an object's name, and not in a collection, a setting or an action.
    pub fn ends_in_a_name(&self) -> bool {
        let mut from_the_end = self.filled().rev();
        let [(last, is_name), (before, is_name_before)] =
            [(); 2].map(|()| from_the_end.next().unwrap_or_default());
        match self.is_arm {
            true => is_name || ["providers", "config"].contains(&before),
            false => {
                is_name || (!is_name_before && is_plural(before) && !is_plural(last) && !self.only_asks())
            }
        }
    }

    pub fn ends_in_a_plural(&self) -> bool {
        is_plural(self.last())
    }

    /// The last word that is no name, such as `droplets`.
    pub fn collection(&self) -> &'a str {
        let before_its_name = self.filled().rev().skip(self.ends_in_a_name().into());
        before_its_name.filter(|(_, is_name)| !is_name).map(|(segment, _)| segment).next().unwrap_or_default()
    }

    /// Whether a POST to it changes nothing.
    pub fn only_asks(&self) -> bool {
        let (last, is_name) = self.filled().next_back().unwrap_or_default();
        !is_name && split(last).first().is_some_and(|verb| ASKING.contains(verb))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::http::glob;

    #[test]
    fn an_operation_has_a_star_for_each_name_and_matches_its_own_path() {
        let group = "/subscriptions/0/resourceGroups/main/providers";
        let any = "/subscriptions/*/resourceGroups/*/providers";
        for (url, pattern, ends_in_a_name, collection) in [
            ("/v2/droplets", "/v2/droplets", false, "droplets"),
            ("/v2/droplets/123/actions/", "/v2/droplets/*/actions/", false, "actions"),
            ("/repos/example/other", "/repos/*/*", true, "repos"),
            ("/v2/k8s/clusters/live", "/v2/k8s/clusters/live", true, "clusters"),
            ("/users/7.json", "/users/*", true, "users"),
            ("/a%20b/**", "/*/*", true, ""),
            (&format!("{group}/A.B/sites/main?api-version=1"), &format!("{any}/A.B/sites/*"), true, "sites"),
            (
                &format!("{group}/A.B/sites/a/config/web?api-version=1"),
                &format!("{any}/A.B/sites/*/config/web"),
                true,
                "config",
            ),
            (
                &format!("{group}/A.B/sites/a/listKeys?api-version=1"),
                &format!("{any}/A.B/sites/*/listKeys"),
                false,
                "listKeys",
            ),
            ("/example/providers/A.B/locks/main?api-version=1", "/*/providers/A.B/locks/*", true, "locks"),
        ] {
            let request = Request::new("GET", &format!("https://api.test{url}"), "");
            let path = Path::of(&request);
            assert_eq!(
                (&*path.pattern(), path.ends_in_a_name(), path.collection()),
                (pattern, ends_in_a_name, collection)
            );
            assert!(glob(pattern, &request.path), "{url}");
        }
    }
}
