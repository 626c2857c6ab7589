//! The chart repositories that a configuration may use. A name or a URL often comes through variables and modules, so
//! every quoted one counts, and nothing needs evaluating.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use crate::gateway::charts::Repository;
use crate::store::Store;

/// The quoted URLs on the lines that seem to be about charts. A description may mention one in passing.
fn urls_in(code: &str) -> BTreeSet<Url> {
    static URL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""(https?://[^"\s$]+)""#).expect("valid"));
    static ABOUT_CHARTS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)repository|repo(_?url)?\b|chart|helm|\.github\.io").expect("valid")
    });
    static DEFAULT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\s*default\s*=").expect("valid"));
    let (mut urls, mut variable) = (BTreeSet::new(), "");
    for line in code.lines() {
        if line.starts_with("variable ") {
            variable = line;
        }
        if ABOUT_CHARTS.is_match(line) || (DEFAULT.is_match(line) && ABOUT_CHARTS.is_match(variable)) {
            urls.extend(URL.captures_iter(line).filter_map(|found| Url::parse(&found[1]).ok()));
        }
    }
    urls.retain(|url| !url.path().ends_with(".git"));
    urls
}

/// A repository that cannot be had is no error, since the run may not ask for it. A gap then gives the reason.
pub(super) fn gather(code: &str, store: &Store) -> Vec<Repository> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""([\w.+*^~<>=, -]+)""#).expect("valid"));
    let urls = urls_in(code);
    if urls.is_empty() {
        return Vec::new();
    }
    let words: BTreeSet<String> = WORD.captures_iter(code).map(|found| found[1].into()).collect();
    let fetch = |url: Url| {
        let files = store.charts(&url, &words).map_err(|error| error.summary());
        let files = files.map(|files| files.into_iter().map(|(url, file)| (url.into(), file)).collect());
        Repository { url: url.into(), files }
    };
    std::thread::scope(|scope| {
        let fetching = Vec::from_iter(urls.into_iter().map(|url| scope.spawn(move || fetch(url))));
        fetching.into_iter().filter_map(|thread| thread.join().ok()).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_url_that_seems_to_hold_charts_is_fetched() {
        let code = r#"
repository = try(var.a.repository, "http://127.0.0.1:8879")
variable "chart_source" {
  description = "A repository such as https://b.test"
  default     = "https://c.test/stable"
}
variable "webhook" {
  default = "https://d.test/deploy"
}
repoURL = "https://e.test/a.git"
repository = "https://${var.host}/charts"
"#;
        let found = Vec::from_iter(urls_in(code).into_iter().map(String::from));
        assert_eq!(found, ["http://127.0.0.1:8879/", "https://c.test/stable"]);
    }
}
