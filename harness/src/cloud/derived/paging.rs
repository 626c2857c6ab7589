//! One page of a list. A token is the position of the page's first element.

use serde_json::Value;

use crate::cloud::words::{Memo, stem};

const SIZES: [&str; 8] =
    ["maxresult", "maxitem", "maxrecord", "maxkey", "limit", "pagesize", "perpage", "maximumresult"];
const TOKENS: [&str; 9] = [
    "nexttoken",
    "nextpagemarker",
    "marker",
    "nextmarker",
    "pagetoken",
    "nextpagetoken",
    "continuationtoken",
    "nextcontinuationtoken",
    "paginationtoken",
];

pub(crate) fn is_token(name: &str) -> bool {
    thread_local!(static KNOWN: Memo<bool> = Memo::default());
    KNOWN.with(|known| known.get(name, |name| TOKENS.contains(&&*stem(name))))
}

pub(super) fn is_size(name: &str) -> bool {
    SIZES.contains(&&*stem(name))
}

/// The elements that the request's `parameters` ask for, and the token of the next page if there is one.
pub(super) fn page(mut all: Vec<Value>, parameters: &Value) -> (Vec<Value>, Option<String>) {
    let number = |is_meant: fn(&str) -> bool| {
        let (_, given) = parameters.as_object()?.iter().find(|(name, _)| is_meant(name))?;
        given.as_u64().or_else(|| given.as_str()?.parse().ok()).map(|number| number as usize)
    };
    let start = number(is_token).unwrap_or(0).min(all.len());
    let end = start.saturating_add(number(is_size).filter(|size| *size > 0).unwrap_or(usize::MAX));
    let next = (end < all.len()).then(|| end.to_string());
    all.truncate(end);
    (all.split_off(start), next)
}
